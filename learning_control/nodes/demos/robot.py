"""Any URDF arm in simulation: excite it, learn from that motion, and track better."""

from learning_control.nodes.demos.description import Argument, Demo
from learning_control.nodes.demos.pendulum import (
    ARGUMENTS,
    CONTROL,
    LEGEND,
    READINGS,
    tracking_plots,
)
from learning_control.nodes.demos.pendulum import DEMO as PENDULUM

_NODES = ("robot_simulator", *CONTROL, "monitor")

DEMO = Demo(
    name="robot",
    summary="An arm learns its unknown payload and friction.",
    executables=_NODES,
    apart=(("robot_simulator",), *PENDULUM.apart[1:]),
    arguments=(
        Argument.for_all("urdf", "The arm; by default a small one of ours.", _NODES),
        Argument.for_all("joints", "The joints that move; by default all.", _NODES),
        Argument("payload", "In kg.", ("robot_simulator.payload",)),
        *ARGUMENTS,
    ),
    plots=tracking_plots(torque_joint=1),
    centre=(0.15, 0.0, 0.35),
    span=1.4,
    described=True,
    planar=False,
    legend=LEGEND,
    readings=READINGS,
)
