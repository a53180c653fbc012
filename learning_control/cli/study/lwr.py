"""`learning-control study lwr`: computed torque with locally weighted regression."""

from learning_control.cli.study._computed_torque import make_command

command = make_command("lwr", "Locally weighted regression")
