"""Robots that learn to move."""
