"""A package, so that no installed one named ``tests`` can stand in for this folder."""
