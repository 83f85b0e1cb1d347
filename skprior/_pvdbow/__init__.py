"""PV-DBOW on token ids: its training, inference and pooling. Knows no estimator."""
