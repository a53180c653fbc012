"""How each demo is shown. The page and the desktop's windows both read this table."""

from dataclasses import replace

from learning_control.errors import choose
from learning_control.nodes.demos import Demo
from learning_control.viewer.description import (
    NUMBERS_TYPE,
    Await,
    Button,
    Call,
    Curve,
    Handle,
    Pause,
    Plot,
    Row,
    Score,
    Set,
    View,
)

_JOINTS, _NUMBER = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64"
_WRENCH = "geometry_msgs/msg/WrenchStamped"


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
_ENABLE = Call("pd_feedback", "enable")
_POWER = Row("1 Power", Button("Enable", _ENABLE), Button("Stop", Call("pd_feedback", "stop")))
_TRACKING = Await("moving", "True", "the arm does not track; press Enable")
_HOLD = Set("trajectory_publisher", "shape", "hold")
_REST_SECONDS = 1.0  # for a motion to end, since guide judges the model on an arm at rest
_STORY = (
    _POWER,
    Row(
        "2 Learn",
        Button("Excite", Set("trajectory_publisher", "shape", "excitation")),
        Button(
            "Learn",
            Await("shape", "excitation", "press Excite first"),
            Await("preparing", "False", "the motion is still being designed", seconds=60.0),
            Call("feedforward", "learn"),
        ),
    ),
    Row(
        "3 Compare",
        Button("Before", Set("feedforward", "model", "nominal")),
        Button("After", Set("feedforward", "model", "gpr")),
    ),
    Row(
        "4 Touch",
        Button("Push", Call("mujoco_driver", "shove")),
        Button("Guide", _ENABLE, _HOLD, Pause(_REST_SECONDS), Call("pd_feedback", "guide")),
    ),
    Row(
        "5 Teach",
        Button("Record", Await("state", "guiding", "press Guide first"), Call("teacher", "record")),
        Button("Teach", Call("teacher", "teach")),
        Button("Play", _ENABLE, _TRACKING, Call("teacher", "play")),
    ),
)
_FELT = tuple(
    Curve(axis, "external_wrench", _WRENCH, f"wrench/force/{axis}") for axis in ("x", "y", "z")
)
_WORKCELL = replace(
    _HARDWARE,
    name="workcell",
    score=replace(
        _TIP_ERROR,
        ignores=("shape", "push", "collision_threshold", "allowed_force"),
        counts=lambda figures: (
            figures.get("shape") == "excitation" and figures.get("preparing") == "False"
        ),
    ),
    plots=(
        _ROBOT.plots[0],
        Plot("Force that the model feels", "N", _FELT, seconds=8.0, is_optional=True),
        *_ROBOT.plots[1:],
    ),
    rows=_STORY,
    handles=(Handle("hand", "tool", is_held=True),),
    legend={
        **_ROBOT.legend,
        "table": "table",
        "demonstration 1": "shown",
        "primitive": "taught",
    },
    readings=("{state}", *_ROBOT.readings),
    is_story=True,
)
_PEAK_FORCE = Score(
    "peak_force",
    "N",
    settling=0.0,
    seconds=0.0,
    ignores=("playing",),
    counts=lambda figures: figures.get("trials") != "0",
)
_TRIALS = ("trials done {trials}", "last peak {peak_force} N", "final {final_force} N")
_WORKCELL_WITH_PLAYER = replace(
    _WORKCELL,
    score=_PEAK_FORCE,
    plots=_ROBOT.plots,
    rows=(
        _POWER,
        Row(
            "2 Motion",
            Button("Play", Set("primitive_player", "playing", True)),
            Button("Pause", Set("primitive_player", "playing", False)),
        ),
    ),
    handles=(*_WORKCELL.handles, Handle("goal", "goal"), Handle("obstacle", "obstacle")),
    legend={**_WORKCELL.legend, "glass": "glass", "goal": "goal", "obstacle": "obstacle"},
    readings=(*_WORKCELL.readings, *_TRIALS),
    without_control=("playing",),
    is_story=False,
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
    centre=(0.0, 0.0, 0.5),
    span=1.7,
    legend={
        "demonstration 1": "taught",
        "desired path": "desired path",
        "bounds": "bounds",
        "start": "start",
        "goal": "goal",
        "obstacle": "obstacle",
    },
)

_FORCES = (
    Curve("actual", "plot/force", _WRENCH, "wrench/force/z"),
    Curve("wanted", "plot/desired", _JOINTS, "effort[1]", dashed=True),
)
_HEIGHTS = (
    Curve("commanded", "plot/desired", _JOINTS, "position[1]"),
    Curve("table", "table", "geometry_msgs/msg/PointStamped", "point/z", dashed=True),
)
_PLACING = View(
    "placing",
    _PEAK_FORCE,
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
    readings=_TRIALS,
)

VIEWS = {
    view.name: view
    for view in (_ARM, _HARDWARE, _PENDULUM, _PLACING, _PRIMITIVES, _ROBOT, _SLIP, _WORKCELL)
}


def view_of(demo: Demo) -> View:
    """The workcell with the player in place of its publisher has other things to press."""
    if demo.name == "workcell" and "primitive_player" in demo.nodes:
        return _WORKCELL_WITH_PLAYER
    return find_view(demo.name)


def find_view(name: str) -> View:
    return VIEWS[choose(name, VIEWS, "demo")]
