"""The class columns of ``supervised=True``: linear models of terms and vectors."""
