from learning_control.nodes.demos.description import Argument, Curve, Demo, Plot

_NUMBER = "std_msgs/msg/Float64"

DEMO = Demo(
    name="slip",
    summary="Bayesian optimisation finds a gait for a spring-mass walker.",
    executables=("slip_tuner",),
    arguments=(
        Argument("gait", "walk, skip or run.", ("slip_tuner.gait",)),
        Argument("acquisition", "ei, or the classic pi.", ("slip_tuner.acquisition",)),
        Argument("seed", "Another seed is another search.", ("slip_tuner.seed",)),
        Argument("folder", "Where searches are saved and resumed.", ("slip_tuner.folder",)),
    ),
    plots=(
        Plot(
            "Fitness",
            "m",
            (
                Curve("latest", "fitness", _NUMBER, "data"),
                Curve("best", "best_fitness", _NUMBER, "data", dashed=True),
            ),
            seconds=30.0,
        ),
    ),
    centre=(-0.45, 0.0, 0.75),
    span=3.6,
    legend={"trace": "path of the body", "metres": "a mark each metre"},
    readings=("{state}", "{evaluations} evaluations", "best {best_fitness} m"),
)
