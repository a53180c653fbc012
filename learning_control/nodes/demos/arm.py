"""A three-link arm reaches for targets with a learned inverse."""

from learning_control.nodes.demos.description import Argument, Curve, Demo, Handle, Plot

_NODES = ("arm_controller",)
_ERROR = Curve("error", "plot/error", "std_msgs/msg/Float64", "data")
_ANGLES = tuple(
    Curve(f"joint {j + 1}", "joint_states", "sensor_msgs/msg/JointState", f"position[{j}]")
    for j in range(3)
)

DEMO = Demo(
    name="arm",
    summary="An arm reaches for targets: a direct inverse misses them, a distal teacher does not.",
    executables=_NODES,
    arguments=(
        Argument.for_all("controller", "distal, direct or manual.", _NODES),
        Argument.for_all("links", "Lengths in m of another arm, such as 0.4,0.3,0.2.", _NODES),
        Argument.for_all("model", "A file from `study arm --save`.", _NODES),
    ),
    plots=(
        Plot("Distance to the target", "mm", (_ERROR,), seconds=12.0),
        Plot("Joint angles", "rad", _ANGLES, seconds=12.0),
    ),
    handles=(Handle("target", "target", "target"),),
    centre=(0.05, 0.0, 0.0),
    span=2.4,
    described=True,
    legend={"target": "target", "miss": "miss", "trace": "tip", "workspace": "within reach"},
    readings=("controller {controller}",),
)
