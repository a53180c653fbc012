"""A glass is set down more gently with each trial."""

from learning_control.nodes.demos.description import Argument, Curve, Demo, Plot

_JOINTS = "sensor_msgs/msg/JointState"

DEMO = Demo(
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
    plots=(
        Plot(
            "Force on the glass",
            "N",
            (
                Curve("actual", "plot/force", "geometry_msgs/msg/WrenchStamped", "wrench/force/z"),
                Curve("wanted", "plot/desired", _JOINTS, "effort[1]", dashed=True),
            ),
            seconds=20.0,
        ),
        Plot(
            "Height",
            "m",
            (
                Curve("commanded", "plot/desired", _JOINTS, "position[1]"),
                Curve("table", "table", "geometry_msgs/msg/PointStamped", "point/z", dashed=True),
            ),
            seconds=20.0,
        ),
    ),
    centre=(0.33, 0.0, 0.16),
    span=0.8,
    legend={"table": "table", "shown table": "table and path as shown", "glass": "glass"},
    readings=("trials done {trials}", "last peak {peak_force} N", "final {final_force} N"),
)
