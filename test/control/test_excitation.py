import json
from functools import partial

import numpy as np
import pytest

pin = pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control import InputError, read_log
from learning_control.control import design_excitation, tasks
from learning_control.control.excitation.criterion import DesignCriterion
from learning_control.control.reference.waypoints import read_motion
from learning_control.plants import ROBOTS, UrdfModel, UrdfRobot
from learning_control.plants.collision import Box, CollisionModel
from support.arms import arm_urdf

URDF, HOME = arm_urdf("zyy"), np.array([0.0, 0.5, 0.9])
design = partial(design_excitation, URDF, duration=5.0)


def states_of(excitation):
    return excitation.motion.along(np.arange(0, excitation.motion.duration, 0.002))


def test_the_gradient_of_the_criterion():
    information = DesignCriterion(UrdfRobot(URDF))
    states, way = np.random.default_rng(0).normal(0, 0.3, (2, 3, 20, 3))
    slope = np.sum(information.log_variance(states)[1] * way)
    above, below = (information.log_variance(states + h * way)[0] for h in (1e-5, -1e-5))
    assert slope == pytest.approx((above - below) / 2e-5, rel=1e-3)


def test_it_uses_each_limit_and_keeps_to_it():
    arm = UrdfModel(URDF)
    limits = arm.limits._replace(upper=np.array([0.0, 3, 3]), effort=np.array([200, 17.0, 200]))
    made = design(HOME, duration=10, swing=0.4, speed_share=0.25, acceleration=3, limits=limits)
    q, qd, qdd = states = states_of(made)
    assert q[:, 0].max() <= 0 and 0.38 < np.abs(q - HOME).max() <= 0.4
    assert 0.95 < np.abs(qd).max() <= 1.0 and 2.85 < np.abs(qdd).max() <= 3.0
    assert 12.5 < np.abs(arm.torque(*states)[:, 1]).max() < 0.9 * 17
    assert made.motion.knots[[0, -1]] == pytest.approx(np.array([[HOME, [0] * 3, [0] * 3]] * 2))

    slow = qd[: round(1.6 / 0.002)]
    assert np.abs(slow).max() < 0.3 and (slow.max(0) > 0.02).all() and (slow.min(0) < -0.02).all()


def test_it_leaves_far_less_variance_than_sines():
    robot, time = UrdfRobot(URDF), np.arange(0, 10, 0.1)
    motions = design(HOME, duration=10).motion, tasks.excitation(HOME, robot.limits, 10, 0.3)
    ours, sines = (DesignCriterion(robot).log_variance(one.along(time))[0] for one in motions)
    assert ours < sines - np.log(4)


def test_a_long_motion_is_smooth_between_its_laps():
    made = design_excitation(arm_urdf("y"), [0.3], duration=61.3)
    q, qd, _ = states_of(made)
    assert made.motion.duration == pytest.approx(61.3)
    assert np.diff(q, axis=0) / 0.002 == pytest.approx(qd[1:], abs=0.01)


def test_a_wide_motion_keeps_the_true_meshes_clear():
    """Pinocchio's own check of the meshes is the judge, and it does see the sines collide."""
    ur5, wall = ROBOTS["ur5"], Box((-1, 0.35, 0), (1, 0.36, 2))
    robot = UrdfRobot(ur5.urdf)
    shapes = pin.buildGeomFromUrdf(
        robot.model, str(ur5.urdf), pin.COLLISION, package_dirs=[str(ur5.urdf.parents[4])]
    )
    parts = list(shapes.geometryObjects)
    for a, b in np.ndindex(len(parts), len(parts)):
        if parts[a].parentJoint + 1 < parts[b].parentJoint:
            shapes.addCollisionPair(pin.CollisionPair(a, b))
    data = pin.GeometryData(shapes)

    def touches(q):
        touched = pin.computeCollisions(robot.model, robot.data, shapes, data, q, True)
        points = np.vstack([
            part.geometry.vertices() @ place.rotation.T + place.translation
            for part, place in zip(parts, data.oMg, strict=True)
            if part.parentJoint and hasattr(part.geometry, "vertices")
        ])  # fmt: skip
        return touched or points[:, 2].min() < 0.01 or points[:, 1].max() > 0.34

    made = design_excitation(ur5.urdf, ur5.home, swing=2.5, duration=6.0, boxes=[wall])
    assert not made.notes and made.peaks[0].max() > 1.0
    assert not any(map(touches, states_of(made)[0, ::10]))
    sines = tasks.excitation(np.array(ur5.home), robot.limits, 30.0, 2.5)
    assert any(map(touches, sines.knots[:, 0]))


def test_a_home_in_contact_is_refused_unless_the_arm_is_there():
    low = np.array([0.0, 2.6, 0.0])
    with pytest.raises(InputError, match="at home, link3 touches the floor"):
        design(low, floor=0.5)
    q = states_of(made := design(low, floor=0.5, trust_home=True))[0, ::10]
    collisions = CollisionModel(URDF, floor=0.5, itself=False)
    deepest = [collisions.distances(pose).distance.min() for pose in q]
    assert min(deepest) > deepest[0] - 0.006 and made.peaks[0].min() > 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"home": [0, 0]}, "one for each of joint1, joint2, joint3"),
        ({"home": [0, 45, 90]}, "joint2 at 45; give it in rad"),
        ({"home": [0, np.nan, 0]}, "finite"),
        ({"swing": -1}, "swing must be positive"),
        ({"duration": 1e9}, "give 3 to 600 s"),
        ({"speed_share": 25}, "up to 1"),
        ({"boxes": [Box((-2, -2, 0.7), (2, 2, 2))]}, "touches box 1"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        design(**{"home": HOME, **arguments})


def test_the_command_writes_a_motion_that_the_nodes_can_play(cli, tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    arguments = "excite --urdf arm.urdf --home=-0.1,0.5,0.9 --swing 0.2 --duration 4 -o m.csv"
    answer = json.loads(cli(*arguments.split(), "--box=1,1,0,2,2,1", "--json").stdout)
    log = read_log(tmp_path / "m.csv")
    assert log.time[-1] == 4.0 and log.position[-1] == pytest.approx([-0.1, 0.5, 0.9])
    assert answer["joints"]["joint2"]["speed"] == pytest.approx(abs(log.velocity[:, 1]).max(), 0.01)
    assert "rod from joint to joint" in answer["notes"][0]
    played = read_motion(tmp_path / "m.csv", log.names)
    assert played.along(log.time)[0] == pytest.approx(log.position, abs=1e-4)
    assert "exists already" in cli(*arguments.split(), status=2).stderr
