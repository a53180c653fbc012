"""Trajectory, feedforward and PD for a real arm, with a watchdog in a process of its own."""

from learning_control.nodes.demos.description import Argument, Demo
from learning_control.nodes.demos.pendulum import CONTROL, LEGEND, READINGS, tracking_plots

_COMMANDING = ("pd_feedback", "watchdog")
_LIMITED = ("trajectory_publisher", *_COMMANDING)
_ALL = (*CONTROL, "watchdog", "monitor")
_APART = (("trajectory_publisher", "feedforward", "hardware_feedback"), ("watchdog",), ("monitor",))

DEMO = Demo(
    name="hardware",
    summary="A real arm. Nothing is sent until it is enabled.",
    executables=tuple(executable for group in _APART for executable in group),
    apart=_APART,
    always_apart=True,
    node_names={"hardware_feedback": "pd_feedback"},
    arguments=(
        Argument.for_all("urdf", "The arm's URDF: its limits and nominal model.", _ALL),
        Argument.for_all("joints", "The joints in the order of the arm's controller.", _ALL),
        Argument.for_all("state_topic", "The arm's JointState; by default joint_states.", _ALL),
        Argument.for_all("command_topic", "Where it takes torques. Required.", _COMMANDING),
        Argument.for_all("command_type", "array (the default) or joint_state.", _COMMANDING),
        Argument.for_all("compensates_gravity", "true or false. Required.", ("feedforward",)),
        Argument.for_all("model", "A model file, nominal (the default) or none.", ("feedforward",)),
        Argument.for_all("online", "Keep learning while moving.", ("feedforward",)),
        Argument.for_all("effort_scale", "N m per unit of effort, for online.", ("feedforward",)),
        Argument.for_all("kp", "N m/rad, one value or a list. Required.", _COMMANDING),
        Argument.for_all("kd", "N m s/rad. Required.", _COMMANDING),
        Argument.for_all("torque_rate_limit", "N m/s. Required.", _COMMANDING),
        Argument.for_all("error_limit", "Tracking error in rad. Required.", ("pd_feedback",)),
        Argument.for_all("torque_limit", "N m; by default the URDF's.", _LIMITED),
        Argument.for_all("velocity_limit", "rad/s; by default the URDF's.", _LIMITED),
        Argument.for_all("position_min", "rad; by default the URDF's.", _LIMITED),
        Argument.for_all("position_max", "rad; by default the URDF's.", _LIMITED),
        Argument.for_all("swing", "The excitation's amplitude; by default 0.3 rad.", CONTROL[:1]),
        Argument.for_all("timeout", "When a state is stale; by default 0.05 s.", _COMMANDING),
        Argument.for_all("rate", "Commands a second; by default 1000.", _ALL[:-1]),
        Argument.for_all("look_ahead", "The arm's delay in s.", (CONTROL[0], "pd_feedback")),
    ),
    plots=tracking_plots(torque_joint=1),
    centre=(0.15, 0.0, 0.35),
    span=1.4,
    planar=False,
    legend=LEGEND,
    readings=READINGS,
)
