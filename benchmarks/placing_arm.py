"""The [reference rig](guides/workcell.md#the-reference-rig) sets a glass on a MuJoCo table.

The hardware nodes run in lockstep, on joint PD and a model learned from 20 s of sines. The motion
was taught to come down 15 cm in 3 s, and the first table is 5 cm higher. The grip gives at 20 kN/m.
Forces are MuJoCo's own, each millisecond. For new heights the arm learns for two more trials at 10
cm, and only the Gaussian process is told the heights. The driver's seed is 1.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._learned_arm import SEED, learn_model
from benchmarks._measure import Row
from support import playing
from support.lockstep import Workcell

NEW_HEIGHTS = (0.062, 0.087, 0.03, 0.074, 0.115)  # m above the taught table


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        model = learn_model("panda", Path(folder), "mujoco_driver.glass=true")
        yield from with_sensor(model)
        yield from with_observer(model)


def with_sensor(model: Path) -> Iterator[Row]:
    with Workcell([*SEED, "mujoco_driver.camera=true"], primitive="place", model=model) as cell:
        taught = cell.arm.table_corners[1, 2] - 0.05

        def trial_at(height: float) -> playing.Landing:
            assert not cell.set("mujoco_driver", "table", [float(taught + height)])
            return playing.trial(cell)

        playing.start(cell)
        first, *later = (playing.trial(cell) for _ in range(5))
        for _ in range(2):
            trial_at(0.1)
        new = [trial_at(height) for height in NEW_HEIGHTS]
    figure, met = (
        f"{first.peak:.1f} N, {first.seconds:.1f} s",
        first.peak <= 10 and first.seconds <= 15,
    )
    yield Row("Wrist sensor, 2 N wanted: first trial", figure, "", "≤ 10 N, 15 s", met)
    yield Row(
        "Peak in trials 2 to 5", _listed(later, "peak"), "", "≤ 3 N by 5", later[-1].peak <= 3
    )
    met = max(one.peak for one in new) <= 3
    yield Row(
        "Peak at the first try on new heights, 3 to 11.5 cm", _listed(new, "peak"), "", "≤ 3 N", met
    )
    yield Row("Final force in those nine trials", _span(later + new, "final", "N"))
    yield Row("They touch after", _span(later + new, "touched_after", "s"))
    yield Row("They end, with the force settled, after", _span(later + new, "seconds", "s"))


def with_observer(model: Path) -> Iterator[Row]:
    sensing = {"force_topic": "external_wrench", "contact_force": 10}
    with Workcell(SEED, primitive="place", model=model, **sensing) as cell:
        playing.start(cell)
        trials = [playing.trial(cell) for _ in range(5)]
    for what in ("peak", "final"):
        met = all(abs(getattr(trial, what) - 10) <= 3 for trial in trials[2:])
        measure = f"Observer alone, 10 N wanted: {what} force in trials 1 to 5"
        yield Row(measure, _listed(trials, what), "", "10 ± 3 N by 5", met)
    yield Row("Trials 2 to 5 touch after", _span(trials[1:], "touched_after", "s"))


def _listed(trials: list[playing.Landing], force: str) -> str:
    return ", ".join(f"{getattr(trial, force):.1f}" for trial in trials) + " N"


def _span(trials: list[playing.Landing], what: str, unit: str) -> str:
    values = [getattr(trial, what) for trial in trials]
    return f"{min(values):.1f} to {max(values):.1f} {unit}"
