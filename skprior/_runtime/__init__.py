"""Threads, the training loop, checks and safe writes."""
