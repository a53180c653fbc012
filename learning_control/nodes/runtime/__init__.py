"""What all nodes share: the fixed-rate loop, parameters, messages and diagnostics."""
