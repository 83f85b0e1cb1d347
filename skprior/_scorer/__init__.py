"""``ConceptScorer``: anchors are the prior, and coded documents the data."""
