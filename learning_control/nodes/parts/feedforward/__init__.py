"""Parts of the feedforward node."""
