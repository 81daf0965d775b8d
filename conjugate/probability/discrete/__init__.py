"""Distributions of one count or one category."""
