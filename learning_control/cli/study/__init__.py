"""Run a classic experiment, and write its figures.

The studies need no ROS.

Example: learning-control study gpr --out out/gpr
"""
