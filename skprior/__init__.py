"""Text embeddings whose dimensions mean something, for scikit-learn."""

__version__ = "0.1.0"
