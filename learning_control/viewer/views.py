"""How each demo is shown: its plots, its camera, and what can be dragged or pressed.

The page and the desktop's windows both read this table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from learning_control.errors import choose
from learning_control.nodes.demos import Demo, find_demo

_JOINTS, _NUMBER = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64"


@dataclass(frozen=True)
class Curve:
    """One number of a slow topic (50 Hz at most). `field` is such as "effort[0]" or "point/x"."""

    label: str
    topic: str
    message_type: str  # such as "sensor_msgs/msg/JointState"
    field: str
    dashed: bool = False
    colour: str = ""  # such as "purple"; by default, the next of the palette


@dataclass(frozen=True)
class Plot:
    """The page shows the last `seconds`."""

    title: str
    unit: str
    curves: tuple[Curve, ...]
    seconds: float = 6.0
    logarithmic: bool = False

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Handle:
    """A point to drag: it sits on the marker named `shape` and sends PointStamped to `topic`."""

    label: str
    topic: str
    shape: str


@dataclass(frozen=True)
class Button:
    """Calls the Trigger `service` of `node`."""

    label: str
    node: str
    service: str


@dataclass(frozen=True)
class View:
    """The look of the demo called `name`.

    Attributes:
        centre, span: The camera looks at this point and shows about this many metres.
        planar: Whether it looks squarely at the x-z plane.
        described: Whether a node publishes robot_description.
        legend: Labels for markers, by name.
        readings: Templates for figures of /diagnostics.
    """

    name: str
    plots: tuple[Plot, ...] = ()
    handles: tuple[Handle, ...] = ()
    buttons: tuple[Button, ...] = ()
    centre: tuple[float, float, float] = (0.0, 0.0, 0.5)
    span: float = 2.0
    planar: bool = True
    described: bool = False
    legend: Mapping[str, str] = field(default_factory=dict)
    readings: tuple[str, ...] = ()

    @property
    def demo(self) -> Demo:
        return find_demo(self.name)


def _tracking_plots(torque_joint: int) -> tuple[Plot, ...]:
    """The error, the first two joints' angles, and one joint's torque with its band."""
    effort = f"effort[{torque_joint}]"
    angles = (
        Curve(f"{label} {j + 1}", f"plot/{label}", _JOINTS, f"position[{j}]", dashed, colour)
        for j, colours in enumerate((("blue", "orange"), ("green", "black")))
        for label, dashed, colour in zip(("actual", "desired"), (False, True), colours, strict=True)
    )
    torques = (
        Curve("command", "plot/actual", _JOINTS, effort),
        Curve("feedforward", "plot/desired", _JOINTS, effort),
        Curve("+2σ", "plot/upper", _JOINTS, effort, dashed=True, colour="purple"),
        Curve("-2σ", "plot/lower", _JOINTS, effort, dashed=True, colour="purple"),
    )
    return (
        Plot("Tip error", "mm", (_ERROR,), seconds=15.0, logarithmic=True),
        Plot("Joint angles", "rad", tuple(angles), seconds=4.0),
        Plot(f"Torque of joint {torque_joint + 1}", "N m", torques, seconds=4.0),
    )


_ERROR = Curve("error", "plot/error", _NUMBER, "data")

_PENDULUM = View(
    "pendulum",
    plots=_tracking_plots(torque_joint=0),
    centre=(0.1, 0.0, 0.55),
    span=1.9,
    described=True,
    legend={"desired path": "desired path", "trace": "tip", "uncertainty 1": "torque uncertainty"},
    readings=("model {model}", "error {tip_error_mm} mm RMS", "{rate_hz} Hz"),
)
_ROBOT = replace(
    _PENDULUM,
    name="robot",
    plots=_tracking_plots(torque_joint=1),
    centre=(0.15, 0.0, 0.35),
    span=1.4,
    planar=False,
)
_HARDWARE = replace(_ROBOT, name="hardware", described=False)
_WORKCELL = replace(
    _HARDWARE,
    name="workcell",
    buttons=(Button("Enable", "pd_feedback", "enable"), Button("Stop", "pd_feedback", "stop")),
    legend={**_ROBOT.legend, "table": "table", "push": "push"},
    readings=("{state}", *_ROBOT.readings),
)

_ARM_ANGLES = tuple(
    Curve(f"joint {j + 1}", "joint_states", _JOINTS, f"position[{j}]") for j in range(3)
)
_ARM = View(
    "arm",
    plots=(
        Plot("Distance to the target", "mm", (_ERROR,), seconds=12.0),
        Plot("Joint angles", "rad", _ARM_ANGLES, seconds=12.0),
    ),
    handles=(Handle("target", "target", "target"),),
    centre=(0.05, 0.0, 0.0),
    span=2.4,
    described=True,
    legend={"target": "target", "miss": "miss", "trace": "tip", "workspace": "within reach"},
    readings=("controller {controller}",),
)

_FITNESS = (
    Curve("latest", "fitness", _NUMBER, "data"),
    Curve("best", "best_fitness", _NUMBER, "data", dashed=True),
)
_SLIP = View(
    "slip",
    plots=(Plot("Fitness", "m", _FITNESS, seconds=30.0),),
    centre=(-0.45, 0.0, 0.75),
    span=3.6,
    legend={"trace": "path of the body", "metres": "a mark each metre"},
    readings=("{state}", "{evaluations} evaluations", "best {best_fitness} m"),
)

_WEIGHTS = tuple(
    Curve(style, "plot/weights", "std_msgs/msg/Float64MultiArray", f"data[{index}]")
    for index, style in enumerate(("high arc", "wave", "low sweep"))
)
_PRIMITIVES = replace(
    _PENDULUM,
    name="primitives",
    plots=(Plot("Weights in the blend", "", _WEIGHTS), *_PENDULUM.plots[:2]),
    handles=tuple(Handle(name.title(), name, name) for name in ("goal", "obstacle", "start")),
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
