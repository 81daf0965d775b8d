"""Empirical Bayes: fitting the prior that many groups share."""
