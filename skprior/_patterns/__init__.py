"""Mining of word sets that occur together."""
