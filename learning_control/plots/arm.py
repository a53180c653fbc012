"""The figures of the arm study."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plants.arm import Arm
from learning_control.plots.shapes import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION
from learning_control.plots.style import PHONE_WIDTH, new_figure

# For each network: its title, and what its error is measured on.
_NETWORKS = {
    "forward": ("Forward model", "of the tip, m²"),
    "direct": ("Direct inverse", "of the joint codes"),
    "distal": ("Distal teacher", "of the predicted tip, m²"),
}


def quivers(title: str, targets: Array, reached: Mapping[str, Array]) -> Figure:
    """An arrow of true length from each target to where the tip lands.

    Args:
        title: The figure's.
        targets: (n, 2) in m.
        reached: For each of two controllers, by the title of its panel, the tips (n, 2) in m.
    """
    figure, axes = new_figure(title, 1, len(reached), (10, 5.6), sharex=True, sharey=True)
    for plot, (name, tips), colour in zip(axes, reached.items(), (VERMILION, BLUE), strict=True):
        plot.plot(*targets.T, ".", color=GREY, markersize=3, label="target")
        true_length = {"angles": "xy", "scale_units": "xy", "scale": 1, "minlength": 0}
        plot.quiver(*targets.T, *(tips - targets).T, color=colour, width=0.004, **true_length)
        plot.plot([], [], "->", color=colour, markersize=4, label="to the tip reached")
        plot.update_datalim(tips)
        plot.set_title(name)
        _label_plane(plot)
        plot.legend(loc="lower left")
    return figure


def learning_curves(curves: Mapping[str, Mapping[str, Array]]) -> Figure:
    """A panel for each network. `curves[recipe][network]` is its squared error in each epoch."""
    figure, axes = new_figure("Learning curves", 1, 3, (11, 4))
    for plot, (network, (title, unit)) in zip(axes, _NETWORKS.items(), strict=True):
        for recipe, by_network in curves.items():
            curve = by_network[network]
            plot.loglog(np.arange(1, len(curve) + 1), curve, "-o", markevery=[-1], label=recipe)
        plot.set(title=title, xlabel="epoch", ylabel=f"sum of squared errors {unit}")
    axes[1].set(yscale="linear", ylim=0)  # the direct inverse's error hardly falls
    axes[0].legend()
    return figure


def averaging(arm: Arm, poses: Array) -> Figure:
    """Two `poses` (2, joints) in rad of `arm` with the same tip, and their mean, which misses."""
    figure, plot = new_figure(
        "The average of two right answers is a wrong one", size=(PHONE_WIDTH, 5)
    )
    mean = poses.mean(axis=0)
    target = arm.tip(poses[0])
    tip = arm.tip(mean)
    looks = (("one answer", BLUE, "-o"), ("another", GREEN, "-o"), ("average", VERMILION, "--o"))
    for pose, (name, colour, style) in zip((*poses, mean), looks, strict=True):
        angles = ", ".join(f"{round(angle)}°" for angle in np.degrees(pose))
        plot.plot(*arm.points(pose).T, style, color=colour, lw=3, label=f"{name}: {angles}")
    miss = f"miss: {100 * np.linalg.norm(tip - target) / arm.reach:.0f}% of reach"
    plot.plot(*np.array([target, tip]).T, ":", color=BLACK, label=miss)
    plot.plot(*target, "*", color=ORANGE, markeredgecolor=BLACK, markersize=18, label="target")
    plot.plot(0, 0, "s", color=BLACK, markersize=10, label="base")
    _label_plane(plot)
    plot.set_adjustable("datalim")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _label_plane(plot: Axes) -> None:
    plot.set(aspect="equal", xlabel="x, m", ylabel="y, m")
