"""What the world does to an arm, as its learned model shows it.

The `observer` estimates the external torque, from which `collisions` are detected and a `payload`
is weighed.
"""
