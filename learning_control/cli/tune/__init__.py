"""Search for the best parameters by Bayesian optimisation.

Example: learning-control tune slip --gait walk
"""
