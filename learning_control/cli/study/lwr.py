"""`learning-control study lwr`."""

from learning_control.cli.study._computed_torque import command_for

command = command_for("lwr", "locally weighted regression")
