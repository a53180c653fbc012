"""Recordings of joints: reading, cleaning and differentiating them."""
