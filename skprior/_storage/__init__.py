"""The model file: ``skprior.save`` and ``skprior.load``."""
