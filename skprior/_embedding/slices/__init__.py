"""How documents are divided by time or by category."""
