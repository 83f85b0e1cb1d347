"""The user's dictionary: its entries, their words, and the report on them."""
