"""The table of demos. Each has a launch file and a parameter file of its name."""

from collections.abc import Collection
from dataclasses import replace

from learning_control.errors import choose
from learning_control.nodes.demos import hardware, workcell
from learning_control.nodes.demos.description import Argument, Demo
from learning_control.nodes.demos.playing import TEACHER, offering_player

_CONTROL = ("trajectory_publisher", "feedforward", "pd_feedback")
_TORQUES_APART = (("feedforward",), ("pd_feedback",))
_CONTROL_APART = (("trajectory_publisher", "monitor"), *_TORQUES_APART)
_PLUGINS = Argument.for_all(
    "plugins", "A Python file or module of learners and laws.", ("feedforward", "pd_feedback")
)
_CONTROL_ARGUMENTS = (
    Argument("model", "gpr, lwr, exact, nominal, none or a model file.", ("feedforward.model",)),
    Argument("data", "The log that gpr and lwr learn from.", ("feedforward.data",)),
    Argument("online", "Keep learning while moving.", ("feedforward.online",)),
    _PLUGINS,
    Argument("law", "pd (the default), or a control law of plugins.", ("pd_feedback.law",)),
    Argument("kp", "N m/rad: one value, or a list with one for each joint.", ("pd_feedback.kp",)),
    Argument("kd", "N m s/rad, likewise.", ("pd_feedback.kd",)),
)
_SHAPE = Argument("shape", "The motion, or a file.", ("trajectory_publisher.shape",))

_PENDULUM = Demo(
    name="pendulum",
    summary="A pendulum tracks a circle on learned torques.",
    executables=("pendulum_simulator", *_CONTROL, "monitor"),
    apart=(("pendulum_simulator",), *_CONTROL_APART),
    arguments=(*_CONTROL_ARGUMENTS, _SHAPE),
)

_ROBOT_NODES = ("robot_simulator", *_CONTROL, "monitor")
_ROBOT = Demo(
    name="robot",
    summary="An arm learns its unknown payload and friction.",
    executables=_ROBOT_NODES,
    apart=(("robot_simulator",), *_CONTROL_APART),
    arguments=(
        Argument.for_all("urdf", "The arm; by default a small one of ours.", _ROBOT_NODES),
        Argument.for_all("joints", "The joints that move; by default all.", _ROBOT_NODES),
        Argument("payload", "In kg.", ("robot_simulator.payload",)),
        *_PENDULUM.arguments,
    ),
)

# The groups of the hardware's nodes that one launch argument goes to.
_PUBLISHER = ("trajectory_publisher",)
_FEEDFORWARD = ("feedforward",)
_FEEDBACK = ("pd_feedback",)
_COMMANDING = ("pd_feedback", "watchdog")
_LIMITED = ("trajectory_publisher", *_COMMANDING)
_TIMED = (*_CONTROL, "watchdog")
_ALL = (*_TIMED, "monitor")
# The executables of the controller's process. The watchdog must have one of its own.
_CONTROLLER = ("trajectory_publisher", "feedforward", "hardware_feedback")
_HARDWARE = Demo(
    name="hardware",
    summary="A real arm. Nothing is sent until it is enabled.",
    executables=(*_CONTROLLER, "watchdog", "monitor"),
    apart=(_CONTROLLER, ("watchdog",), ("monitor",)),
    always_apart=True,
    node_names={"hardware_feedback": "pd_feedback"},
    complete=hardware.complete,
    arguments=(
        Argument.for_all("urdf", "The arm's URDF: its limits and nominal model.", _ALL),
        Argument.for_all("joints", "In the controller's order. Required for arrays.", _ALL),
        Argument.for_all("state_topic", "The arm's JointState; by default joint_states.", _ALL),
        Argument.for_all("command_topic", "Where it takes commands. Required.", _COMMANDING),
        Argument.for_all("command_interface", "effort (the default) or position.", _TIMED),
        Argument.for_all("command_type", "array (the default) or joint_state.", _COMMANDING),
        Argument.for_all("compensates_gravity", "true or false. Required for torques.", _TIMED),
        Argument.for_all("drive_payload", "The kg that they carry; else measured.", _FEEDFORWARD),
        Argument.for_all("compensates_friction", "From 0 to 1; else measured.", _FEEDFORWARD),
        Argument.for_all("model", "A model file, nominal (the default) or none.", _FEEDFORWARD),
        Argument.for_all("allow_untrusted_model", "Run it despite its verdict.", _FEEDFORWARD),
        Argument.for_all("online", "Keep learning while moving.", _FEEDFORWARD),
        Argument.for_all("effort_scale", "N m per unit of effort; else the model's.", _FEEDFORWARD),
        Argument.for_all("collision_threshold", "In σ; by default 6, and 0 is off.", _FEEDFORWARD),
        Argument.for_all("allowed_force", "N at the tool that is no collision.", _FEEDFORWARD),
        Argument.for_all(
            "tool_frame", "The tool's link; by default the tip.", (*_FEEDFORWARD, *_FEEDBACK)
        ),
        Argument.for_all("kp", "N m/rad, one value or a list. Required for torques.", _COMMANDING),
        Argument.for_all("kd", "N m s/rad. Required for torques.", _COMMANDING),
        _PLUGINS,
        Argument.for_all("data", "The log that gpr, lwr and plug-ins learn from.", _FEEDFORWARD),
        Argument.for_all("law", "pd (the default), impedance or a plug-in.", _FEEDBACK),
        Argument.for_all("stiffness", "For impedance: N/m and N m/rad.", _FEEDBACK),
        Argument.for_all("torque_rate_limit", "N m/s. Required for torques.", _LIMITED),
        Argument.for_all("error_limit", "Tracking error in rad. Required.", _FEEDBACK),
        Argument.for_all("correction_limit", "For positions; else error_limit.", _COMMANDING),
        Argument.for_all("torque_limit", "N m; by default the URDF's.", _TIMED),
        Argument.for_all("velocity_limit", "rad/s; by default the URDF's.", _LIMITED),
        Argument.for_all("position_min", "rad; by default the URDF's.", _LIMITED),
        Argument.for_all("position_max", "rad; by default the URDF's.", _LIMITED),
        Argument.for_all("swing", "The excitation's amplitude; by default 0.3 rad.", _PUBLISHER),
        Argument.for_all("excitation_speed", "Its share of the speed limit; 0.25.", _PUBLISHER),
        Argument.for_all("excitation_acceleration", "By default 2 rad/s².", _PUBLISHER),
        Argument.for_all("floor", "The height that the arm stays above; 0 m.", _PUBLISHER),
        Argument.for_all("boxes", "Obstacles: two corners x, y, z each.", _PUBLISHER),
        Argument.for_all("practice", "learn or replay, for motions that recur.", _PUBLISHER),
        Argument.for_all("practice_file", "Where their corrections are kept.", _PUBLISHER),
        Argument.for_all("timeout", "When a state is stale; by default 0.05 s.", _COMMANDING),
        Argument.for_all("rate", "Commands a second; by default 1000.", _TIMED),
        Argument.for_all("look_ahead", "The arm's delay in s.", _CONTROL),
    ),
)

_WORKCELL = replace(
    _HARDWARE,
    name="workcell",
    summary="The hardware nodes drive an arm in MuJoCo.",
    executables=(workcell.DRIVER, *_HARDWARE.executables, TEACHER),
    apart=((workcell.DRIVER,), _CONTROLLER, ("watchdog",), (TEACHER, "monitor")),
    arguments=workcell.arguments(_HARDWARE.arguments),
    namespace="/workcell",
    isolated=True,
    complete=workcell.complete,
)

_ARM = Demo(
    name="arm",
    summary="An arm reaches for targets: a direct inverse misses them, a distal teacher does not.",
    executables=("arm_controller",),
    arguments=tuple(
        Argument.for_all(name, description, ("arm_controller",))
        for name, description in (
            ("controller", "distal, direct or manual."),
            ("links", "Lengths in m of another arm, such as 0.4,0.3,0.2."),
            ("model", "A file from `study arm --save`."),
        )
    ),
)

_SLIP = Demo(
    name="slip",
    summary="Bayesian optimisation finds a gait for a spring-mass walker.",
    executables=("slip_tuner",),
    arguments=(
        Argument("gait", "walk, skip or run.", ("slip_tuner.gait",)),
        Argument("acquisition", "ei, or the classic pi.", ("slip_tuner.acquisition",)),
        Argument("seed", "Another seed is another search.", ("slip_tuner.seed",)),
        Argument("folder", "Where searches are saved and resumed.", ("slip_tuner.folder",)),
    ),
)

_PRIMITIVES = Demo(
    name="primitives",
    summary="A pendulum plays a blend of three taught reaches, and avoids an obstacle.",
    executables=("pendulum_simulator", "primitive_player", "feedforward", "pd_feedback", "monitor"),
    apart=(("pendulum_simulator",), ("primitive_player", "monitor"), *_TORQUES_APART),
    arguments=(
        Argument("primitive", "A file from `teach`.", ("primitive_player.primitive",)),
        *_CONTROL_ARGUMENTS,
    ),
)

_PLACING = Demo(
    name="placing",
    summary="A robot learns from force to set a glass on a table that is higher than it was shown.",
    executables=("table_simulator", "placing_controller"),
    apart=(("table_simulator",), ("placing_controller",)),
    arguments=(
        Argument(
            "height", "The table's height above the shown one, in m.", ("table_simulator.height",)
        ),
        Argument("stiffness", "The table's stiffness in N/m.", ("table_simulator.stiffness",)),
    ),
)

DEMOS = {
    demo.name: demo
    for demo in (_ARM, _HARDWARE, _PENDULUM, _PLACING, _PRIMITIVES, _ROBOT, _SLIP, _WORKCELL)
}
DEMOS["hardware"] = offering_player(_HARDWARE)
DEMOS["workcell"] = offering_player(_WORKCELL, on_standby=True)
NAMES = tuple(DEMOS)


def find_demo(name: str) -> Demo:
    """The demo of this name. An unknown one raises InputError."""
    return DEMOS[choose(name, DEMOS, "demo")]


def recognise_demo(nodes: Collection[str]) -> Demo | None:
    """The demo whose nodes are most like these, if they have any in common."""

    def likeness(demo: Demo) -> float:
        """The share of all the names that both have (Jaccard's index)."""
        return len(set(nodes) & set(demo.nodes)) / len(set(nodes) | set(demo.nodes))

    best = max((demo.running_as(nodes) for demo in DEMOS.values()), key=likeness)
    return best if likeness(best) else None
