import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from learning_control.plants import Pendulum
from learning_control.plants.description import planar_chain_urdf
from learning_control.plants.pendulum import GRAVITY

PAIRS = st.tuples(st.floats(-3, 3), st.floats(-3, 3)).map(np.array)
SIZES = st.tuples(st.floats(0.3, 3), st.floats(0.3, 3))
PENDULUMS = st.builds(Pendulum, SIZES, SIZES, st.booleans(), st.floats(0, 2))


def energy(pendulum, q, qd):
    """Summed over point masses from the geometry alone; Simpson's rule is exact for a rod."""

    def places(angles):
        base, elbow, tip = pendulum.skeleton(angles)
        return np.array([base, (base + elbow) / 2, elbow, elbow, (elbow + tip) / 2, tip, tip])

    shares = np.array([1, 4, 1]) / 6 if pendulum.rods else np.array([0, 0, 1])
    masses = np.append(np.outer(pendulum.masses, shares), pendulum.payload)
    velocity = (places(q + 1e-6 * qd) - places(q - 1e-6 * qd)) / 2e-6
    return masses @ (0.5 * (velocity**2).sum(axis=1) + GRAVITY * places(q)[:, 2])


@given(PENDULUMS, PAIRS, PAIRS)
def test_the_equations_conserve_energy(pendulum, q, qd):
    def free(time, state):
        bias = pendulum.torque(state[:2], state[2:], np.zeros(2))
        return [*state[2:], *np.linalg.solve(pendulum.inertia(state[:2]), -bias)]

    end = solve_ivp(free, (0, 0.2), [*q, *qd], "DOP853", rtol=1e-10, atol=1e-10).y[:, -1]
    assert energy(pendulum, end[:2], end[2:]) == pytest.approx(energy(pendulum, q, qd), abs=1e-5)


@given(PENDULUMS, PAIRS, PAIRS, PAIRS)
def test_a_step_inverts_the_torque(pendulum, q, qd, qdd):
    rough = pendulum.loaded(0.5, 2.0)
    position, velocity = rough.step(q, qd, rough.torque(q, qd, qdd), 0.001)
    assert position == pytest.approx(q + 0.001 * qd)
    assert (velocity - qd) / 0.001 == pytest.approx(qdd, abs=1e-6)


def test_home_is_the_classic_start():
    assert Pendulum().home == pytest.approx([0.7783, 2.0440], abs=1e-4)


def test_the_description_has_the_same_elbow():
    pytest.importorskip("pinocchio")
    from learning_control.plants import UrdfModel

    arm, q = UrdfModel(planar_chain_urdf("pendulum", (0.8, 0.6))), np.array([0.4, 1.0])
    assert arm.skeleton(q)[:2] == pytest.approx(Pendulum().skeleton(q)[:2])
