import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control import InputError, Slip

WALKER = Slip(13500, math.radians(67), math.radians(60)), (0, 0.97, 1.2, 0)
RUNNER = Slip(20000, math.radians(50), math.radians(68)), (0, 1.02, 5, 0)
SKIPPER = Slip(9000, math.radians(61), math.radians(88)), (0, 0.95, 1.6, 0)


def reference_cases(folder):
    for case in json.loads((folder / "slip" / "reference_gaits.json").read_text())["cases"]:
        given = case["params"]
        angles = math.radians(given["alpha_walk_deg"]), math.radians(given["alpha_run_deg"])
        yield Slip(given["k"], *angles), list(case["initial_state"].values()), case


def energy_drift(slip, run):
    energy = slip.energy(*run.sample(np.linspace(0, run.duration, 50)))
    return np.ptp(energy) / energy[0]


def test_runs_match_the_reference(outside_data):
    for slip, start, case in reference_cases(outside_data):
        run = slip.simulate(start)
        assert (run.gait, len(run.transitions)) == (case["gait"], case["n_transitions"])
        assert run.distance == pytest.approx(case["distance"], abs=1e-6)
        assert run.duration == pytest.approx(case["end"]["t"], abs=1e-6)
        assert energy_drift(slip, run) < 1e-9
        for ours, theirs in zip(run.transitions[:10], case["transitions"], strict=True):
            assert ours.kind == theirs["kind"]
            expected = [theirs[name] for name in ("t", "x", "y", "vx", "vy")]
            assert [ours.time, *ours.state] == pytest.approx(expected, abs=1e-8)


def test_limit_cycles_match_the_reference(outside_data):
    for slip, start, case in reference_cases(outside_data):
        if expected := case.get("limit_cycle_from_taylor"):
            cycle = slip.limit_cycle(start)
            assert (cycle.gait, 2 * cycle.steps) == (case["gait"], expected["period"])
            assert cycle.period == pytest.approx(expected["period_s"], abs=1e-7)
            assert cycle.stride == pytest.approx(expected["stride_m"], abs=1e-7)
            assert cycle.max_multiplier == pytest.approx(expected["max_multiplier"], abs=1e-3)


@pytest.mark.parametrize(("gait", "case"), [("walk", WALKER), ("run", RUNNER), ("skip", SKIPPER)])
def test_each_gait_reaches_the_cap(gait, case):
    slip, start = case
    run = slip.simulate(start, max_distance=20)
    assert (run.gait, run.ending, run.fell) == (gait, "distance_cap", False)
    assert run.distance == pytest.approx(20)
    assert run.steps == sum(not t.kind.endswith(("lifts", "flight")) for t in run.transitions)


def test_flight_is_a_parabola_that_ends_at_the_leg_angle():
    slip, start = RUNNER
    run = slip.simulate(start, max_distance=3)
    landing = math.sqrt(2 * (1.02 - math.sin(slip.run_angle)) / 9.81)
    assert run.transitions[0].time == pytest.approx(landing, abs=1e-13)
    states, feet = run.sample([0.1, landing + 0.01])
    assert states[0] == pytest.approx([0.5, 1.02 - 9.81 * 0.005, 5, -0.981])
    assert np.isnan(feet[0]).all()
    assert feet[1, 0] == pytest.approx(5 * landing + math.cos(slip.run_angle))


@pytest.mark.parametrize(("margin", "lands"), [(1e-12, True), (-1e-12, False)])
def test_the_briefest_crossing_counts(margin, lands):
    slip, _ = RUNNER
    climb = math.sqrt(2 * 9.81 * (math.sin(slip.run_angle) + margin - 0.8))
    assert (slip.simulate((2, 0.8, 1, climb), max_distance=5).steps > 0) == lands


def test_a_start_at_rest_length_lifts_only_if_the_leg_extends():
    slip, _ = WALKER
    assert slip.simulate((0, 1, 4, 0), max_distance=1).transitions[0].time < 1e-9
    assert slip.simulate((0, 1, 1, 0), max_distance=1).transitions[0].time > 0.05


def test_limits_and_starts_that_have_already_ended():
    slip, start = WALKER
    run = slip.simulate(start, max_time=2)
    assert (run.ending, run.duration) == ("time_cap", pytest.approx(2))
    assert slip.simulate((0, 0.97, 0, 0)).ending == "fall_backward"
    assert slip.simulate((0, -1, 1, 0)).distance == 0
    assert slip.simulate(start, max_distance=0).gait == "walk"


def test_the_multiplier_is_the_rate_at_which_a_run_settles():
    slip, start = RUNNER
    changes = np.diff([t.state[3] for t in slip.simulate(start, 20).transitions[::2]])
    cycle = slip.limit_cycle(start)
    assert cycle.stable
    assert cycle.multipliers == pytest.approx([changes[9] / changes[8]], abs=1e-4)


def test_an_unstable_cycle_is_found_from_a_run_that_falls():
    slip, start = Slip(2800, math.radians(49.9), math.radians(57.2)), (0, 0.95, 3.5, 0)
    cycle = slip.limit_cycle(start)
    assert slip.simulate(start).fell
    assert not cycle.stable
    (first, last), _ = cycle.run.sample([0, cycle.period])
    assert last - first == pytest.approx([cycle.stride, 0, 0, 0], abs=1e-9)
    assert slip.limit_cycle((0, 0.5, 0.1, 0)) is None


@given(
    st.floats(1e3, 5e4), st.floats(0.7, 1.57), st.floats(0.7, 1.57),
    st.floats(0.8, 1.2), st.floats(0.1, 8), st.floats(-1, 1),
)  # fmt: skip
def test_energy_is_conserved(stiffness, walk_angle, run_angle, y, vx, vy):
    slip = Slip(stiffness, walk_angle, run_angle)
    assert energy_drift(slip, slip.simulate((0, y, vx, vy), max_distance=10)) < 1e-9


def test_plain_python_gives_the_same_run():
    slip, start = SKIPPER
    script = f"from learning_control import Slip; print({slip}.simulate({start}, 5).duration)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    assert float(printed) == pytest.approx(slip.simulate(start, 5).duration, abs=1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Slip(1e4, 67, 60), "radians"),
        (lambda: Slip(math.nan, 1, 1), "stiffness must be positive"),
        (lambda: Slip(1e300, 1, 1), "at most"),
        (lambda: Slip(1e4, 1, 1).simulate((0.97, 1.2)), "four numbers"),
        (lambda: Slip(1e4, 1, 1).simulate((0, math.nan, 1, 0)), "finite"),
        (lambda: Slip(1e4, 1, 1).simulate((0, 1, 1e200, 0)), "at most"),
        (lambda: Slip(1e4, 1, 1).simulate((0, 1, 1, 0), max_time=math.inf), "max_time"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
