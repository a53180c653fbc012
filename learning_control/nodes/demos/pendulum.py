"""Learned computed-torque control of the two-link pendulum."""

from learning_control.nodes.demos.description import Argument, Curve, Demo, Plot

_JOINTS = "sensor_msgs/msg/JointState"
CONTROL = ("trajectory_publisher", "feedforward", "pd_feedback")
ARGUMENTS = (
    Argument("model", "gpr, lwr, exact, nominal, none or a model file.", ("feedforward.model",)),
    Argument("data", "The log that gpr and lwr learn from.", ("feedforward.data",)),
    Argument("online", "Keep learning while moving.", ("feedforward.online",)),
    Argument("kp", "N m/rad: one value, or a list with one for each joint.", ("pd_feedback.kp",)),
    Argument("kd", "N m s/rad, likewise.", ("pd_feedback.kd",)),
    Argument("shape", "The motion, or a file.", ("trajectory_publisher.shape",)),
)
LEGEND = {"desired path": "desired path", "trace": "tip", "uncertainty 1": "torque uncertainty"}
READINGS = ("model {model}", "error {tip_error_mm} mm RMS", "{rate_hz} Hz")


def tracking_plots(torque_joint: int = 0) -> tuple[Plot, ...]:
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
    error = Curve("error", "plot/error", "std_msgs/msg/Float64", "data")
    return (
        Plot("Tip error", "mm", (error,), seconds=15.0, logarithmic=True),
        Plot("Joint angles", "rad", tuple(angles), seconds=4.0),
        Plot(f"Torque of joint {torque_joint + 1}", "N m", torques, seconds=4.0),
    )


DEMO = Demo(
    name="pendulum",
    summary="A pendulum tracks a circle on learned torques.",
    executables=("pendulum_simulator", *CONTROL, "monitor"),
    apart=(
        ("pendulum_simulator",),
        ("trajectory_publisher", "monitor"),
        *((n,) for n in CONTROL[1:]),
    ),
    arguments=ARGUMENTS,
    plots=tracking_plots(),
    centre=(0.1, 0.0, 0.55),
    span=1.9,
    described=True,
    legend=LEGEND,
    readings=READINGS,
)
