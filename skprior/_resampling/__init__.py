"""Refits on resampled or permuted documents, and the intervals that they give."""
