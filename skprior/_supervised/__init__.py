"""Labels in, class columns out: anchors are the prior, and labels the data."""
