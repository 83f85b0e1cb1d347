"""ConceptScorer and ConceptClassifier: two faces on the supervised engine."""
