"""Figures, animations, and the shapes that they share with the markers."""
