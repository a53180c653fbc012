"""How each demo is shown. The page and the desktop's windows both read this table."""

from dataclasses import replace

from learning_control.errors import choose
from learning_control.nodes.demos import Demo
from learning_control.viewer.description import (
    NUMBERS_TYPE,
    Await,
    Button,
    ButtonRow,
    Call,
    Curve,
    DragPoint,
    Figures,
    Pause,
    Plot,
    Score,
    Set,
    View,
)

_JOINT_STATE = "sensor_msgs/msg/JointState"
_NUMBER = "std_msgs/msg/Float64"
_POINT = "geometry_msgs/msg/PointStamped"
_WRENCH = "geometry_msgs/msg/WrenchStamped"

TUNING_READINGS = ("tuning trial {tuning_trial} of {tuning_trials}", "best cost {tuning_best}")


# The demos that track a motion: pendulum, robot and hardware

_ERROR = Curve("error", "plot/error", _NUMBER, "data")
_ERROR_PLOT = Plot("Tip error", "mm", (_ERROR,), seconds=15.0, logarithmic=True)
_ANGLES_PLOT = Plot(
    "Joint angles",
    "rad",
    (
        Curve("actual 1", "plot/actual", _JOINT_STATE, "position[0]", colour="blue"),
        Curve(
            "desired 1", "plot/desired", _JOINT_STATE, "position[0]", dashed=True, colour="orange"
        ),
        Curve("actual 2", "plot/actual", _JOINT_STATE, "position[1]", colour="green"),
        Curve(
            "desired 2", "plot/desired", _JOINT_STATE, "position[1]", dashed=True, colour="black"
        ),
    ),
    seconds=4.0,
)
_TIP_ERROR = Score(
    "tip_error_mm", "mm", "Tip error, RMS over up to 10 s", conditions=("model", "adapted")
)
_RESET = Button("Reset", Call("feedforward", "reset"))


def _torque_plots(joint: int) -> tuple[Plot, Plot]:
    """The feedback and the torque of one `joint`, counted from 0.

    Feedback makes up what the model misses, so the model's band is drawn round that. Round the
    whole torque it would be thinner than the line.
    """
    effort = f"effort[{joint}]"
    upper_edge = f"data[{2 * joint}]"
    lower_edge = f"data[{2 * joint + 1}]"
    feedback = (
        Curve("feedback", "plot/feedback", _JOINT_STATE, effort),
        Curve(
            "the model's +2σ", "plot/band", NUMBERS_TYPE, upper_edge, dashed=True, colour="purple"
        ),
        Curve("-2σ", "plot/band", NUMBERS_TYPE, lower_edge, dashed=True, colour="purple"),
    )
    torques = (
        Curve("command", "plot/actual", _JOINT_STATE, effort),
        Curve("feedforward", "plot/desired", _JOINT_STATE, effort),
    )
    return (
        Plot(f"Feedback of joint {joint + 1}", "N m", feedback, seconds=4.0),
        Plot(f"Torque of joint {joint + 1}", "N m", torques, seconds=4.0),
    )


_PENDULUM = View(
    "pendulum",
    scores=(_TIP_ERROR,),
    button_rows=(ButtonRow("learning", _RESET),),
    plots=(_ERROR_PLOT, *_torque_plots(joint=0), _ANGLES_PLOT),
    centre=(0.1, 0.0, 0.55),
    span=1.9,
    has_description=True,
    hidden_parameters=("collision_threshold", "allowed_force"),
    legend={
        "desired path": "desired path and pose",
        "trace": "tip",
        "uncertainty 1": "torque uncertainty",
    },
    readings=("model {model}", "error {tip_error_mm} mm RMS", "{rate_hz} Hz", *TUNING_READINGS),
)
_SHOULDER_PLOTS = _torque_plots(joint=1)  # on most arms, the joint that gravity loads most
_ROBOT = replace(
    _PENDULUM,
    name="robot",
    button_rows=(
        ButtonRow("learning", Button("Learn again", Call("feedforward", "learn")), _RESET),
    ),
    plots=(_ERROR_PLOT, *_SHOULDER_PLOTS, _ANGLES_PLOT),
    centre=(0.15, 0.0, 0.35),
    span=1.4,
    planar=False,
)
_HARDWARE = replace(
    _ROBOT, name="hardware", button_rows=(), has_description=False, hidden_parameters=()
)


# The workcell


def _is_exciting(figures: Figures) -> bool:
    return figures.get("shape") == "excitation" and figures.get("preparing") == "False"


def _has_placed(figures: Figures) -> bool:
    return figures.get("trials") != "0"


_PEAK_FORCE = Score(
    "peak_force",
    "N",
    "Peak force of the latest trial",
    settling=0.0,
    seconds=0.0,
    ignores=("playing",),
    is_meaningful=_has_placed,
)
_TRIAL_READINGS = ("trials done {trials}", "last peak {peak_force} N", "final {final_force} N")

_REST_SECONDS = 1.0  # for a motion to end, since `guide` judges the model on an arm at rest
_DESIGN_SECONDS = 60.0  # for the excitation to be optimised, even on a slow machine
_REPORT_SECONDS = 1.0  # nodes report once a second, so by then a figure is up to date
_PLACING_FORCE = 12.0  # N that are no collision: the 2 N wanted, and 10 for a first touch

_ENABLE = Call("pd_feedback", "enable")
_STOP = Call("pd_feedback", "stop")
_AWAIT_STOP = Await("enabled", "False", "the controller has not stopped")
_AWAIT_NO_TABLE = Await("standby", "True", "the table is in the way; press Clear", _REPORT_SECONDS)
_POWER = ButtonRow("1 Power", Button("Enable", _ENABLE), Button("Stop", _STOP))
_STORY = (
    _POWER,
    ButtonRow(
        "2 Learn",
        Button("Excite", _AWAIT_NO_TABLE, Set("trajectory_publisher", "shape", "excitation")),
        Button(
            "Learn",
            Await("shape", "excitation", "press Excite first"),
            Await("preparing", "False", "the motion is still being designed", _DESIGN_SECONDS),
            Call("feedforward", "learn"),
        ),
    ),
    ButtonRow(
        "3 Compare",
        Button("Before", Set("feedforward", "model", "nominal")),
        Button("After", Set("feedforward", "model", "gpr")),
    ),
    ButtonRow(
        "4 Touch",
        Button("Push", Call("mujoco_driver", "shove")),
        Button(
            "Guide",
            _AWAIT_NO_TABLE,
            _ENABLE,
            Set("trajectory_publisher", "shape", "hold"),
            Pause(_REST_SECONDS),
            Call("pd_feedback", "guide"),
        ),
    ),
    ButtonRow(
        "5 Teach",
        Button("Record", Await("state", "guiding", "press Guide first"), Call("teacher", "record")),
        Button("Teach", Call("teacher", "teach")),
        Button(
            "Play",
            _AWAIT_NO_TABLE,
            _ENABLE,
            Await("moving", "True", "the arm does not track; press Enable"),
            Call("teacher", "play"),
        ),
    ),
    # The source of the reference changes only while the controller is stopped.
    ButtonRow(
        "6 Place",
        Button(
            "Place",
            _STOP,
            _AWAIT_STOP,
            Set("primitive_player", "standby", False),
            Call("mujoco_driver", "set_table"),
            Set("feedforward", "allowed_force", _PLACING_FORCE),
            _ENABLE,
            Await("ready", "True", "the arm does not track; press Place again"),
            Set("primitive_player", "playing", True),
        ),
        Button(
            "Clear",
            _STOP,
            _AWAIT_STOP,
            Set("primitive_player", "standby", True),
            Call("mujoco_driver", "clear_table"),
            Set("feedforward", "allowed_force", 0.0),
        ),
    ),
)
_FORCE_PLOT = Plot(
    "Force that the model feels",
    "N",
    tuple(Curve(axis, "external_wrench", _WRENCH, f"wrench/force/{axis}") for axis in "xyz"),
    seconds=8.0,
    is_optional=True,
)
_WORKCELL = replace(
    _HARDWARE,
    name="workcell",
    scores=(
        replace(
            _TIP_ERROR,
            ignores=("shape", "push", "collision_threshold", "allowed_force"),
            is_meaningful=_is_exciting,
        ),
        _PEAK_FORCE,
    ),
    plots=(_ERROR_PLOT, _FORCE_PLOT, *_SHOULDER_PLOTS, _ANGLES_PLOT),
    button_rows=_STORY,
    drag_points=(
        DragPoint("hand", "tool", is_held=True),
        DragPoint("goal", "goal"),
        DragPoint("obstacle", "obstacle"),
    ),
    legend={
        **_ROBOT.legend,
        "table": "table",
        "recording": "recorded",
        "primitive": "taught",
        "glass": "glass",
        "start": "start",
        "goal": "goal",
        "obstacle": "obstacle",
    },
    readings=("{state}", *_ROBOT.readings, *_TRIAL_READINGS),
    hidden_parameters=("standby", "playing", "glass"),
    is_story=True,
)
_WORKCELL_WITH_PRIMITIVE = replace(
    _WORKCELL,
    scores=(_PEAK_FORCE,),
    plots=_ROBOT.plots,
    button_rows=(
        _POWER,
        ButtonRow(
            "2 Motion",
            Button("Play", Set("primitive_player", "playing", True)),
            Button("Pause", Set("primitive_player", "playing", False)),
        ),
    ),
    is_story=False,
)


# The classroom's experiments

_ARM_ANGLES = tuple(
    Curve(f"joint {joint + 1}", "joint_states", _JOINT_STATE, f"position[{joint}]")
    for joint in range(3)
)
_ARM = View(
    "arm",
    scores=(
        Score(
            "rest_error_mm",
            "mm",
            "Miss at rest, RMS over up to 20 s",
            settling=1.5,
            seconds=20.0,
            ignores=("tour", "speed", "dwell"),
        ),
    ),
    plots=(
        Plot("Distance to the target", "mm", (_ERROR,), seconds=12.0),
        Plot("Joint angles", "rad", _ARM_ANGLES, seconds=12.0),
    ),
    drag_points=(DragPoint("target", "target"),),
    centre=(0.05, 0.0, 0.0),
    span=2.4,
    has_description=True,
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
_PLAYBACK_PARAMETERS = ("running", "pace", "evaluation", "height_change", "speed_change")
_SLIP = View(
    "slip",
    scores=(
        Score(
            "best_fitness",
            "m",
            "Best fitness: the mean distance before a fall",
            settling=1.5,
            seconds=0.0,
            ignores=_PLAYBACK_PARAMETERS,
        ),
    ),
    plots=(
        Plot("Fitness", "m", _EVALUATIONS, numbered="evaluation"),
        Plot("Fitness", "m", _FITNESS, seconds=30.0),
    ),
    button_rows=(
        ButtonRow(
            "search",
            Button("Pause", Call("slip_tuner", "pause")),
            Button("Resume", Call("slip_tuner", "resume")),
            Button("Restart", Call("slip_tuner", "start")),
        ),
    ),
    hidden_parameters=("running",),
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
    plots=(Plot("Weights in the blend", "", _WEIGHTS), _ERROR_PLOT, _ANGLES_PLOT),
    drag_points=tuple(DragPoint(name, name) for name in ("goal", "obstacle", "start")),
    centre=(0.0, 0.0, 0.5),
    span=1.7,
    hidden_parameters=(*_PENDULUM.hidden_parameters, "standby"),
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
    Curve("wanted", "plot/desired", _JOINT_STATE, "effort[1]", dashed=True),
)
_HEIGHTS = (
    Curve("commanded", "plot/desired", _JOINT_STATE, "position[1]"),
    Curve("table", "table", _POINT, "point/z", dashed=True),
)
_PLACING = View(
    "placing",
    scores=(_PEAK_FORCE,),
    button_rows=(ButtonRow("learning", Button("Forget", Call("placing_controller", "forget"))),),
    hidden_parameters=("forget",),
    plots=(
        Plot("Force on the glass", "N", _FORCES, seconds=20.0),
        Plot("Height", "m", _HEIGHTS, seconds=20.0),
    ),
    centre=(0.33, 0.0, 0.16),
    span=0.8,
    legend={"table": "table", "shown table": "table and path as shown", "glass": "glass"},
    readings=_TRIAL_READINGS,
)

_VIEWS = {
    view.name: view
    for view in (_ARM, _HARDWARE, _PENDULUM, _PLACING, _PRIMITIVES, _ROBOT, _SLIP, _WORKCELL)
}


def find_view(name: str) -> View:
    """The view of the demo called `name`.

    Raises:
        InputError: There is no such demo.
    """
    return _VIEWS[choose(name, _VIEWS, "demo")]


def view_of(demo: Demo) -> View:
    """The view of `demo` as it was launched. A workcell that only plays a primitive has its own."""
    if demo.name == "workcell" and "trajectory_publisher" not in demo.nodes:
        return _WORKCELL_WITH_PRIMITIVE
    return find_view(demo.name)
