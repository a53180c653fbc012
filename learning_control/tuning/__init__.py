"""Bayesian optimisation and its objectives."""
