"""From the text that users bring to arrays of vocabulary rows."""
