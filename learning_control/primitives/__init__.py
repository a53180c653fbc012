"""Movement primitives."""
