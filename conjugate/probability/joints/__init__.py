"""Distributions of several named unknowns."""
