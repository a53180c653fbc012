"""How each demo is shown. The page and the desktop's windows both read this table."""

from dataclasses import replace

from learning_control.errors import choose
from learning_control.viewer.description import (
    NUMBERS_TYPE,
    Button,
    Call,
    Curve,
    Handle,
    Plot,
    Row,
    Score,
    Set,
    View,
)

_JOINTS, _NUMBER = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64"


def _tracking_plots(torque_joint: int) -> tuple[Plot, ...]:
    """The error, the first two joints' angles, and one joint's torque and feedback.

    Feedback makes up what the model misses, so the band is drawn round that. Round the whole
    torque it would be thinner than the line.
    """
    effort = f"effort[{torque_joint}]"
    angles = (
        Curve(f"{label} {j + 1}", f"plot/{label}", _JOINTS, f"position[{j}]", dashed, colour)
        for j, colours in enumerate((("blue", "orange"), ("green", "black")))
        for label, dashed, colour in zip(("actual", "desired"), (False, True), colours, strict=True)
    )
    torques = (
        Curve("command", "plot/actual", _JOINTS, effort),
        Curve("feedforward", "plot/desired", _JOINTS, effort),
    )
    above, below = f"data[{2 * torque_joint}]", f"data[{2 * torque_joint + 1}]"
    feedback = (
        Curve("feedback", "plot/feedback", _JOINTS, effort),
        Curve("the model's +2σ", "plot/band", NUMBERS_TYPE, above, dashed=True, colour="purple"),
        Curve("-2σ", "plot/band", NUMBERS_TYPE, below, dashed=True, colour="purple"),
    )
    return (
        Plot("Tip error", "mm", (_ERROR,), seconds=15.0, logarithmic=True),
        Plot(f"Feedback of joint {torque_joint + 1}", "N m", feedback, seconds=4.0),
        Plot(f"Torque of joint {torque_joint + 1}", "N m", torques, seconds=4.0),
        Plot("Joint angles", "rad", tuple(angles), seconds=4.0),
    )


_ERROR = Curve("error", "plot/error", _NUMBER, "data")
_TIP_ERROR = Score("tip_error_mm", "mm", conditions=("model", "adapted"))
TUNING_READINGS = ("tuning trial {tuning_trial} of {tuning_trials}", "best cost {tuning_best}")
_RESET = Button("Reset", Call("feedforward", "reset"))

_PENDULUM = View(
    "pendulum",
    _TIP_ERROR,
    rows=(Row("learning", _RESET),),
    plots=_tracking_plots(torque_joint=0),
    centre=(0.1, 0.0, 0.55),
    span=1.9,
    described=True,
    without_control=("collision_threshold", "allowed_force"),
    legend={
        "desired path": "desired path and pose",
        "trace": "tip",
        "uncertainty 1": "torque uncertainty",
    },
    readings=("model {model}", "error {tip_error_mm} mm RMS", "{rate_hz} Hz", *TUNING_READINGS),
)
_ROBOT = replace(
    _PENDULUM,
    name="robot",
    rows=(
        Row(
            "learning",
            Button("Learn again", Call("feedforward", "learn")),
            _RESET,
        ),
    ),
    plots=_tracking_plots(torque_joint=1),
    centre=(0.15, 0.0, 0.35),
    span=1.4,
    planar=False,
)
_HARDWARE = replace(_ROBOT, name="hardware", rows=(), described=False, without_control=())
_WORKCELL = replace(
    _HARDWARE,
    name="workcell",
    rows=(
        Row(
            "Power",
            Button("Enable", Call("pd_feedback", "enable")),
            Button("Stop", Call("pd_feedback", "stop")),
        ),
        Row(
            "Learn",
            Button("Excite", Set("trajectory_publisher", "shape", "excitation")),
            Button("Learn", Call("feedforward", "learn")),
        ),
    ),
    handles=(Handle("goal", "goal"), Handle("obstacle", "obstacle")),
    legend={**_ROBOT.legend, "glass": "glass", "table": "table", "push": "push"},
    readings=("{state}", *_ROBOT.readings),
)

_ARM_ANGLES = tuple(
    Curve(f"joint {j + 1}", "joint_states", _JOINTS, f"position[{j}]") for j in range(3)
)
_ARM = View(
    "arm",
    Score("rest_error_mm", "mm", settling=1.5, seconds=20.0, ignores=("tour", "speed", "dwell")),
    plots=(
        Plot("Distance to the target", "mm", (_ERROR,), seconds=12.0),
        Plot("Joint angles", "rad", _ARM_ANGLES, seconds=12.0),
    ),
    handles=(Handle("target", "target"),),
    centre=(0.05, 0.0, 0.0),
    span=2.4,
    described=True,
    legend={"target": "target", "miss": "miss", "trace": "tip", "workspace": "within reach"},
    readings=(
        "controller {controller}",
        "miss {error_mm} mm",
        "at the last stop {rest_error_mm} mm",
    ),
)

_FITNESS = (
    Curve("latest", "fitness", _NUMBER, "data"),
    Curve("best", "best_fitness", _NUMBER, "data", dashed=True),
)
_EVALUATIONS = (Curve("fitness", "plot/evaluations", NUMBERS_TYPE, "data", dotted=True),)
_PLAYBACK = ("running", "pace", "evaluation", "height_change", "speed_change")
_SLIP = View(
    "slip",
    Score("best_fitness", "m", settling=1.5, seconds=0.0, ignores=_PLAYBACK),
    plots=(
        Plot("Fitness", "m", _EVALUATIONS, numbered="evaluation"),
        Plot("Fitness", "m", _FITNESS, seconds=30.0),
    ),
    rows=(
        Row(
            "search",
            Button("Pause", Call("slip_tuner", "pause")),
            Button("Resume", Call("slip_tuner", "resume")),
            Button("Restart", Call("slip_tuner", "start")),
        ),
    ),
    without_control=("running",),
    centre=(-0.45, 0.0, 0.75),
    span=3.6,
    legend={"trace": "path of the body", "metres": "a mark each metre"},
    readings=(
        "{evaluations} evaluations",
        "best {best_fitness} m, with stiffness {stiffness} N/m, walk angle {walk_angle_deg}° "
        "and run angle {run_angle_deg}°",
    ),
)

_WEIGHTS = tuple(
    Curve(style, "plot/weights", NUMBERS_TYPE, f"data[{index}]")
    for index, style in enumerate(("high arc", "wave", "low sweep"))
)
_PRIMITIVES = replace(
    _PENDULUM,
    name="primitives",
    plots=(Plot("Weights in the blend", "", _WEIGHTS), *_PENDULUM.plots[::3]),
    handles=tuple(Handle(name, name) for name in ("goal", "obstacle", "start")),
    centre=(0.1, 0.0, 0.5),
    span=1.7,
    legend={
        "demonstration 1": "taught",
        "desired path": "desired path",
        "start": "start",
        "goal": "goal",
        "obstacle": "obstacle",
    },
)

_FORCES = (
    Curve("actual", "plot/force", "geometry_msgs/msg/WrenchStamped", "wrench/force/z"),
    Curve("wanted", "plot/desired", _JOINTS, "effort[1]", dashed=True),
)
_HEIGHTS = (
    Curve("commanded", "plot/desired", _JOINTS, "position[1]"),
    Curve("table", "table", "geometry_msgs/msg/PointStamped", "point/z", dashed=True),
)
_PLACING = View(
    "placing",
    Score("peak_force", "N", settling=0.0, seconds=0.0, counts=lambda f: f.get("trials") != "0"),
    rows=(
        Row(
            "learning",
            Button("Forget", Call("placing_controller", "forget")),
        ),
    ),
    without_control=("forget",),
    plots=(
        Plot("Force on the glass", "N", _FORCES, seconds=20.0),
        Plot("Height", "m", _HEIGHTS, seconds=20.0),
    ),
    centre=(0.33, 0.0, 0.16),
    span=0.8,
    legend={"table": "table", "shown table": "table and path as shown", "glass": "glass"},
    readings=("trials done {trials}", "last peak {peak_force} N", "final {final_force} N"),
)

VIEWS = {
    view.name: view
    for view in (_ARM, _HARDWARE, _PENDULUM, _PLACING, _PRIMITIVES, _ROBOT, _SLIP, _WORKCELL)
}


def find_view(name: str) -> View:
    return VIEWS[choose(name, VIEWS, "demo")]
