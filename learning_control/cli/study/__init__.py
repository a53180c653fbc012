"""Run a classic experiment and write its figures.

Example: learning-control study gpr --out out/gpr
"""
