"""What is stored of BootstrapEmbedding, and how older states are brought up to date."""

from skprior._base.stored import Schema

SCHEMA = Schema(("estimator_", "resampled_scores_", "n_units_"))
