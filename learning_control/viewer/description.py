"""The parts from which `views` describes a demo's page: plots, buttons, drag points and camera.

A "figure" is a value that a node reports on /diagnostics, such as `tip_error_mm`. It is text.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from learning_control.nodes.demos import Demo, find_demo

NUMBERS_TYPE = "std_msgs/msg/Float64MultiArray"

Figures = Mapping[str, str]
"""What the nodes report on /diagnostics, by key."""


@dataclass(frozen=True)
class Curve:
    """One line of a plot: a number from a slow topic (50 Hz at most).

    Attributes:
        label: Its entry in the legend.
        topic: Relative to the demo's namespace.
        message_type: Such as "sensor_msgs/msg/JointState".
        field: Its place in the message as rqt_plot writes it, such as "effort[0]" or "point/x".
        dashed: Whether the line is dashed.
        colour: A name from the charts' palette, such as "purple"; by default the next one.
        dotted: Whether it is drawn as points, with no line.
    """

    label: str
    topic: str
    message_type: str
    field: str
    dashed: bool = False
    colour: str = ""
    dotted: bool = False

    @property
    def is_list(self) -> bool:
        """Whether each message holds the whole curve, and not one sample of it."""
        return self.message_type == NUMBERS_TYPE and self.field == "data"


@dataclass(frozen=True)
class Plot:
    """Curves that share their axes.

    Attributes:
        title, unit: What the y axis shows.
        curves: Its lines.
        seconds: How much of the past it shows.
        logarithmic: Whether the y axis is logarithmic.
        numbered: What the x axis counts, such as "evaluation", if it does not show time.
        is_optional: Whether its topics may never be published.
    """

    title: str
    unit: str
    curves: tuple[Curve, ...]
    seconds: float = 6.0
    logarithmic: bool = False
    numbered: str = ""
    is_optional: bool = False

    @property
    def label(self) -> str:
        """The title with its unit."""
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class DragPoint:
    """A point of the scene that the user can drag.

    Attributes:
        topic: Where its position is published, as PointStamped.
        shape: The name of the marker on which it sits.
        is_held: Whether the position is published again and again until the user lets go.
    """

    topic: str
    shape: str
    is_held: bool = False


class Call(NamedTuple):
    """A button's step that calls the Trigger `service` of `node`."""

    node: str
    service: str


class Set(NamedTuple):
    """A button's step that sets the parameter `name` of `node` to `value`."""

    node: str
    name: str
    value: Any


class Pause(NamedTuple):
    """A button's step that waits for `seconds` on the nodes' clock."""

    seconds: float


class Await(NamedTuple):
    """A button's step that waits until `figure` has `value`.

    After `seconds` on the nodes' clock, the press is refused with `advice`.
    """

    figure: str
    value: str
    advice: str
    seconds: float = 5.0


ButtonStep = Call | Set | Pause | Await


class Button:
    """A button that takes its `steps` in order, and stops at the first that is refused."""

    def __init__(self, label: str, *steps: ButtonStep) -> None:
        self.label = label
        self.steps = steps


class ButtonRow:
    """Buttons that stand side by side, after a label."""

    def __init__(self, label: str, *buttons: Button) -> None:
        self.label = label
        self.buttons = buttons


@dataclass(frozen=True)
class Score:
    """A figure whose values from before the last changes stay on the page.

    Attributes:
        figure: Its key on /diagnostics.
        unit: Its unit, as it is shown.
        title: Says above its values what they are.
        settling: The seconds after a change in which it is not measured. The default covers
            the blend into a new model, the monitor's window and the wait for its report.
        seconds: The page shows its RMS over this long; with 0, its last value.
        conditions: Figures that count as settings, and overrule a parameter of the same name.
        ignores: Parameters that do not bear on it.
        is_meaningful: Whether it means anything at present, given all the figures.
    """

    figure: str
    unit: str
    title: str
    settling: float = 4.5
    seconds: float = 10.0
    conditions: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    is_meaningful: Callable[[Figures], bool] = lambda figures: True


@dataclass(frozen=True)
class View:
    """How one demo is shown.

    Attributes:
        name: The demo's.
        scores: The page shows the last of these whose figure is being reported.
        plots, drag_points, button_rows: What else the page has.
        centre: The point (x, y, z) in m at which the camera looks.
        span: About how many metres the camera shows.
        planar: Whether the camera looks squarely at the x-z plane.
        has_description: Whether a node publishes robot_description.
        legend: Labels for markers, by their names.
        readings: Templates for figures, such as "error {tip_error_mm} mm".
        hidden_parameters: Live parameters that get no control, since a button sets them or they
            do nothing in this demo.
        is_story: Whether the buttons lead the way, so that the parameters start folded away.
    """

    name: str
    scores: tuple[Score, ...]
    plots: tuple[Plot, ...] = ()
    drag_points: tuple[DragPoint, ...] = ()
    button_rows: tuple[ButtonRow, ...] = ()
    centre: tuple[float, float, float] = (0.0, 0.0, 0.5)
    span: float = 2.0
    planar: bool = True
    has_description: bool = False
    legend: Mapping[str, str] = field(default_factory=dict)
    readings: tuple[str, ...] = ()
    hidden_parameters: tuple[str, ...] = ()
    is_story: bool = False

    @property
    def time_plots(self) -> list[Plot]:
        """The plots that rqt_plot shows: those over time, whose topics are sure to come."""
        return [plot for plot in self.plots if not (plot.numbered or plot.is_optional)]

    @property
    def is_clickable(self) -> bool:
        """Whether a click in RViz can stand for dragging the first of `drag_points`."""
        return bool(self.drag_points) and not self.drag_points[0].is_held

    @property
    def demo(self) -> Demo:
        """The demo that it shows."""
        return find_demo(self.name)
