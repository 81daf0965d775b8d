"""Distributions of a vector or a matrix."""
