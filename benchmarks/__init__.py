"""Speed and quality measurements; doc/evidence.rst lists their data."""
