"""Exact Bayesian inference with conjugate priors."""

__version__ = "0.1.0"
