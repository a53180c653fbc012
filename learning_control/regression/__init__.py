"""Regression with variance. Arrays in, arrays out; nothing here knows a robot."""
