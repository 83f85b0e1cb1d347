"""``Corpus``, the files that it is built from, its folder and its pickle."""
