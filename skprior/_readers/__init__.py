"""Opening files, and the tables and JSON that corpora and dictionaries come in."""
