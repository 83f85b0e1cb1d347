"""Training. ``fit.py`` is its outline."""
