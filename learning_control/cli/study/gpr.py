"""`learning-control study gpr`."""

from learning_control.cli.study._computed_torque import command_for

command = command_for("gpr", "Gaussian process regression")
