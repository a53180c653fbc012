"""The `learning-control` program.

Each public module of this package is a command, which its function `command` declares for Typer.
That function's docstring is the command's help. Each subpackage is a group of commands, and the
modules whose names begin with an underscore hold what several commands share.

A command imports the code that does its work inside its function. Every command is loaded at each
start, and importing NumPy, SciPy and rclpy for all of them would take over a second.
"""

from learning_control.cli._main import build_app, main

__all__ = ["build_app", "main"]
