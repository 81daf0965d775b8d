"""Distributions that are known only by a log density, perhaps without its constant."""
