"""Bernoulli word embeddings with informative priors, static and dynamic."""
