"""Derivations, plots and the explorer."""
