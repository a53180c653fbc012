"""The pendulum tracks a blend of taught motions, to a goal and round an obstacle that both move."""

from learning_control.nodes.demos import pendulum
from learning_control.nodes.demos.description import Argument, Curve, Demo, Handle, Plot

_WEIGHTS = tuple(
    Curve(style, "plot/weights", "std_msgs/msg/Float64MultiArray", f"data[{index}]")
    for index, style in enumerate(("high arc", "wave", "low sweep"))
)

DEMO = Demo(
    name="primitives",
    summary="A pendulum plays a blend of three taught reaches, and avoids an obstacle.",
    executables=("pendulum_simulator", "primitive_player", "feedforward", "pd_feedback", "monitor"),
    apart=(
        ("pendulum_simulator",),
        ("primitive_player", "monitor"),
        ("feedforward",),
        ("pd_feedback",),
    ),
    arguments=(
        Argument("primitive", "A file from `teach`.", ("primitive_player.primitive",)),
        *(argument for argument in pendulum.ARGUMENTS if argument.name != "shape"),
    ),
    plots=(Plot("Weights in the blend", "", _WEIGHTS), *pendulum.tracking_plots()[:2]),
    handles=(
        Handle("Goal", "goal", "goal"),
        Handle("Obstacle", "obstacle", "obstacle"),
        Handle("Start", "start", "start"),
    ),
    centre=(0.1, 0.0, 0.5),
    span=1.7,
    described=True,
    legend={
        "demonstration 1": "taught",
        "desired path": "desired path",
        "start": "start",
        "goal": "goal",
        "obstacle": "obstacle",
    },
    readings=pendulum.READINGS,
)
