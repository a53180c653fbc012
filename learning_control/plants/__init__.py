"""The physics of the simulated robots."""
