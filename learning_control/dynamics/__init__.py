"""Learned inverse dynamics: robot-shaped priors over the regressors."""
