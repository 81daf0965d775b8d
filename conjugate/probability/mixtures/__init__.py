"""Averages of distributions: over a few components, or over an unknown."""
