"""`learning-control study gpr`: computed torque with a Gaussian process."""

from learning_control.cli.study._computed_torque import make_command

command = make_command("gpr", "Gaussian process regression")
