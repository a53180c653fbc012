"""The SLIP as it is usually written: one call of SciPy's solve_ivp for each phase."""

import math
from collections.abc import Sequence
from typing import Any

from scipy.integrate import solve_ivp

from learning_control import Slip
from learning_control.arrays import Array


def simulate(slip: Slip, state: Sequence[float], rtol: float, max_distance: float = 100.0) -> list:
    """Rows (t, x, y, vx, vy), one for each transition and a last one for the end."""
    rate, rest, gravity = slip.stiffness / slip.mass, slip.rest_length, slip.gravity
    feet = [0.0] if math.hypot(*state[:2]) <= rest else []

    def motion(_: float, body: Array) -> tuple[float, ...]:
        x, y, vx, vy = body.tolist()
        ax, ay = 0.0, -gravity
        for foot in feet:
            push = rate * (rest / math.hypot(x - foot, y) - 1)
            ax, ay = ax + push * (x - foot), ay + push * y
        return vx, vy, ax, ay

    def falling(function: Any) -> Any:
        function.terminal, function.direction = True, -1
        return function

    def lifting(foot: float) -> Any:
        return falling(lambda _, body: rest - math.hypot(body[0] - foot, body[1]))

    def landing(height: float) -> Any:
        return falling(lambda _, body: body[1] - height - 1e-13)

    ending = falling(lambda _, body: min(body[1], body[2], max_distance - body[0]))
    time, rows = 0.0, []
    while True:
        angle = slip.walk_angle if feet else slip.run_angle
        events = [ending, *map(lifting, feet)]
        if len(feet) < 2:
            events.append(landing(rest * math.sin(angle)))
        phase = solve_ivp(
            motion, (time, 500.0), state, "DOP853", events=events, rtol=rtol, atol=rtol / 100
        )
        time, state = phase.t[-1], phase.y[:, -1]
        rows.append((time, *state))
        event = next((index for index, times in enumerate(phase.t_events) if len(times)), 0)
        if event == 0:
            return rows
        if event <= len(feet):
            del feet[event - 1]
        else:
            feet.append(state[0] + rest * math.cos(angle))
