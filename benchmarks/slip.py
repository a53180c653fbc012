"""The walker is compared with reference runs (DOP853 at rtol 1e-11), and is timed.

The peer is `solve_ivp` with DOP853 and events, at rtol 1e-9: a looser one misses 1e-8. It has no
limit on its step, which flatters it, since it then misses brief crossings in some other cases.
Speed is for 100 m of each of the walking, running and skipping references, with numba.
"""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import _slip_solve_ivp
from benchmarks._measure import OUTSIDE_DATA, ROOT, Row, seconds
from learning_control import Slip

PEER_RTOL = 1e-9
_WITHOUT_NUMBA = """
import sys
sys.modules["numba"] = None
from benchmarks.slip import time_of_three_runs
print(time_of_three_runs())
"""


def run() -> Iterator[Row]:
    cases, errors, same = _cases(), [], 0
    for case in cases:
        slip, start = _walker(case)
        result = slip.simulate(start)
        ours = [(each.time, *each.state) for each in result.transitions[:10]]
        theirs = [
            [each[key] for key in ("t", "x", "y", "vx", "vy")] for each in case["transitions"]
        ]
        energy = slip.energy(*result.sample(np.linspace(0, result.duration, 2000)))
        miss = abs(result.distance - case["distance"])
        errors.append((np.abs(np.subtract(ours, theirs)).max(), miss, np.ptp(energy) / energy[0]))
        same += result.gait == case["gait"]
    measures = {"First ten transitions": 1e-8, "Distance, m": 1e-6, "Relative energy drift": 1e-9}
    for (measure, limit), worst in zip(measures.items(), np.max(errors, axis=0), strict=True):
        yield Row(f"{measure}, worst error", f"{worst:.0e}", "", f"≤ {limit:.0e}", worst <= limit)
    yield Row("The same gait", f"{same} of {len(cases)}", "", "all", same == len(cases))

    walkers, mine = _cycles(), time_of_three_runs()
    peer = seconds(
        lambda: [_slip_solve_ivp.simulate(*each, PEER_RTOL) for each in walkers], repeat=3
    )
    shown = f"solve_ivp {1e3 * peer:.0f} ms ({peer / mine:.0f}x)"
    yield Row("Three runs of 100 m", f"{1e3 * mine:.1f} ms", shown, "≥ 200x", peer >= 200 * mine)
    plain = float(subprocess.check_output([sys.executable, "-c", _WITHOUT_NUMBA], cwd=ROOT))
    yield Row("The same without numba", f"{1e3 * plain:.0f} ms", f"{peer / plain:.1f}x")
    far = seconds(lambda: [slip.simulate(start, 1000, 5000) for slip, start in walkers])
    yield Row("Three runs of 1,000 m", f"{1e3 * far:.0f} ms")


def time_of_three_runs() -> float:
    walkers = _cycles()
    return seconds(lambda: [slip.simulate(start) for slip, start in walkers], number=5)


def _cases() -> list[dict[str, Any]]:
    return json.loads((OUTSIDE_DATA / "slip" / "reference_gaits.json").read_text())["cases"]


def _cycles() -> list[tuple[Slip, list[float]]]:
    return [_walker(case) for case in _cases() if case["name"].endswith("_cycle")]


def _walker(case: dict[str, Any]) -> tuple[Slip, list[float]]:
    given = case["params"]
    angles = math.radians(given["alpha_walk_deg"]), math.radians(given["alpha_run_deg"])
    return Slip(given["k"], *angles), list(case["initial_state"].values())
