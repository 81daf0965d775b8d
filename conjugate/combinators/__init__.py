"""Pairs built from other pairs."""
