"""Numerical methods that know nothing of probability."""
