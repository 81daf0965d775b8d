"""Distributions of one number that have a density."""
