"""What the look of a demo is made of: plots, a camera, and what can be dragged or pressed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from learning_control.nodes.demos import Demo, find_demo

NUMBERS_TYPE = "std_msgs/msg/Float64MultiArray"


@dataclass(frozen=True)
class Curve:
    """One number of a slow topic (50 Hz at most). `field` is such as "effort[0]" or "point/x"."""

    label: str
    topic: str
    message_type: str  # such as "sensor_msgs/msg/JointState"
    field: str
    dashed: bool = False
    colour: str = ""  # such as "purple"; by default, the next of the palette
    dotted: bool = False

    @property
    def is_list(self) -> bool:
        return self.message_type == NUMBERS_TYPE and self.field == "data"


@dataclass(frozen=True)
class Plot:
    """The page shows the last `seconds`; or, if it says what is `numbered`, each curve's list."""

    title: str
    unit: str
    curves: tuple[Curve, ...]
    seconds: float = 6.0
    logarithmic: bool = False
    numbered: str = ""  # such as "evaluation"
    is_optional: bool = False  # whether its topics may never come

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Handle:
    """A point to drag: it sits on the marker named `shape` and sends PointStamped to `topic`.

    One that `is_held` sends its place again and again until it is let go.
    """

    topic: str
    shape: str
    is_held: bool = False


class Call(NamedTuple):
    """Call a Trigger service."""

    node: str
    service: str


class Set(NamedTuple):
    """Set a live parameter."""

    node: str
    name: str
    value: Any


class Pause(NamedTuple):
    seconds: float


class Await(NamedTuple):
    """Wait until a figure of /diagnostics has this value; after `seconds`, refuse with `advice`."""

    figure: str
    value: str
    advice: str
    seconds: float = 5.0


class Button:
    """Takes its `steps` in order, and ends at the first that is refused."""

    def __init__(self, label: str, *steps: Call | Set | Pause | Await) -> None:
        self.label, self.steps = label, steps


class Row:
    """Buttons that belong together."""

    def __init__(self, label: str, *buttons: Button) -> None:
        self.label, self.buttons = label, buttons


@dataclass(frozen=True)
class Score:
    """The figure of /diagnostics that is kept from before each change.

    Attributes:
        settling: The seconds after a change for which it still tells of the time before.
        seconds: It is the RMS over so many; with 0, the last value.
        conditions: Figures that count as settings, and overrule a setting of their name.
        ignores: Settings that do not bear on it.
        counts: Whether it means anything, given all the figures.
    """

    figure: str
    unit: str
    settling: float = 4.5
    seconds: float = 10.0
    conditions: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    counts: Callable[[Mapping[str, str]], bool] = bool


@dataclass(frozen=True)
class View:
    """The look of the demo called `name`.

    Attributes:
        centre, span: The camera looks at this point and shows about this many metres.
        planar: Whether it looks squarely at the x-z plane.
        described: Whether a node publishes robot_description.
        legend: Labels for markers, by name.
        readings: Templates for figures of /diagnostics.
        without_control: Live parameters for which a button stands, or that do nothing here.
        is_story: Whether the buttons lead the way, and the parameters start folded away.
    """

    name: str
    score: Score
    plots: tuple[Plot, ...] = ()
    handles: tuple[Handle, ...] = ()
    rows: tuple[Row, ...] = ()
    centre: tuple[float, float, float] = (0.0, 0.0, 0.5)
    span: float = 2.0
    planar: bool = True
    described: bool = False
    legend: Mapping[str, str] = field(default_factory=dict)
    readings: tuple[str, ...] = ()
    without_control: tuple[str, ...] = ()
    is_story: bool = False

    @property
    def time_plots(self) -> list[Plot]:
        """Those that rqt_plot can show, and wait for."""
        return [plot for plot in self.plots if not (plot.numbered or plot.is_optional)]

    @property
    def is_clickable(self) -> bool:
        """Whether a click in RViz can stand for dragging the first handle."""
        return bool(self.handles) and not self.handles[0].is_held

    @property
    def demo(self) -> Demo:
        return find_demo(self.name)
