"""Global PV-DBOW: document vectors from words, contexts and patterns."""
