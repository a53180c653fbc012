"""A primitive on a URDF arm that follows its reference exactly."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("daqp")
pytest.importorskip("pinocchio")

from learning_control import DMP, InputError
from learning_control.control.reference.differential_ik import CLEARANCE, DifferentialIk
from learning_control.control.trajectory import minimum_jerk
from learning_control.plants.collision import CollisionModel
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.primitives import Contact, PoseDMP, RhythmicDMP
from learning_control.primitives.playback import (
    ArmPlayback,
    IkTracker,
    JointSpace,
    PlaybackStage,
    ToolSpace,
)
from learning_control.primitives.teaching import as_landing_and_cycle, as_pose

DT, ACCELERATION = 0.01, 8.0
RISE = minimum_jerk(np.linspace(0, 1, 101))


class Arm:
    def __init__(self, name):
        example = ROBOTS[name]
        self.model, self.home = UrdfModel(example.urdf, example.joints), np.array(example.home)
        self.collisions = CollisionModel(example.urdf, self.model)
        self.tool = ToolKinematics(self.model)
        self.pose = self.tool.poses(self.home[None])[0]

    def line(self, shift, seconds=1.5):
        poses = self.pose + np.outer(RISE, [*shift, 0, 0, 0, 0])
        return PoseDMP.fit(np.linspace(0, seconds, 101), poses)

    def playback(self, primitive, contact=None, rhythm=None, **limits):
        self.limits = self.model.limits._replace(**limits)
        self.collisions.set_obstacles([])
        space = tool = ToolSpace(ToolKinematics(self.model), self.limits, self.collisions.length)
        if not isinstance(primitive, PoseDMP):
            space = JointSpace(primitive.names, self.model.names, self.limits)
        ik = DifferentialIk(self.model, self.limits, DT, ACCELERATION, False, self.collisions)
        playback = ArmPlayback(primitive, space, IkTracker(ik, tool, DT), contact, rhythm=rhythm)
        playback.task.repeat = False
        playback.rest_at(self.home)
        return playback

    def play(self, playback, each_step=lambda: None):
        """The tool's poses until it has ended. Every state must keep to every limit."""
        states = []
        while not playback.has_ended or np.abs(states[-1][1]).max() > 1e-3:
            states.append(playback.step(playback.position))
            each_step()
            assert len(states) < 3000
        self.states = q, qd, qdd = np.transpose(states, (1, 0, 2))
        assert ((self.limits.lower - 1e-9 <= q) & (q <= self.limits.upper + 1e-9)).all()
        assert (np.abs(qd) <= self.limits.velocity).all()
        assert np.abs(qdd).max() <= ACCELERATION + 1e-6
        assert (np.abs(self.model.torque(q, qd, qdd)) <= self.limits.effort).all()
        return self.tool.poses(q)

    def clearance(self, q):
        return self.collisions.distances(q, 0.1).distance[self.collisions.obstacle >= 0].min()


@pytest.fixture(scope="module")
def panda():
    return Arm("panda")


@pytest.fixture(scope="module")
def ur5():
    return Arm("ur5")


def place_obstacle(playback, centre, velocity=(0.0, 0.0, 0.0)):
    task = playback.task
    task.obstacle, task.obstacle_radius, task.obstacle_velocity = centre, 0.05, np.array(velocity)
    playback.task_changed()


def test_it_travels_to_the_start_and_follows_a_goal_that_moves(ur5):
    playback = ur5.playback(ur5.line([0, -0.3, -0.1]))
    playback.rest_at(ur5.home + 0.2)
    turn = Rotation.from_rotvec([0.4, 0, 0.5]) * Rotation.from_quat(ur5.pose[3:])
    goal = np.r_[ur5.pose[:3] - [0.1, 0.2, 0.2], turn.as_quat()]

    def move_goal():
        if playback.stage is PlaybackStage.PLAY and playback.motion.time > 0.7:
            playback.task.goal = goal
            playback.task_changed()

    poses = ur5.play(playback, move_goal)
    assert np.abs(poses[:, :3] - ur5.pose[:3]).max(axis=1).min() < 1e-3
    assert poses[-1, :3] == pytest.approx(goal[:3], abs=1e-4)
    assert (Rotation.from_quat(poses[-1, 3:]) * turn.inv()).magnitude() < 1e-3


@pytest.mark.parametrize(
    "limits", [{"velocity": np.full(7, 0.4)}, {"effort": np.array([2.0, 87, 87, 87, 12, 12, 12])}]
)
def test_a_motion_that_is_too_fast_goes_slower_along_its_path(panda, limits):
    poses = panda.play(panda.playback(panda.line([0, 0.3, 0], seconds=0.6), **limits))
    assert len(poses) * DT > 1 + 0.8
    assert np.abs(poses[:, [0, 2]] - panda.pose[[0, 2]]).max() < 0.01
    assert poses[-1, 1] == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({}, "singularity"),
        ({"upper": np.array([6, -1.2, 3, 6, 6, 6])}, "shoulder_lift_joint is at its limit"),
        ({"effort": np.array([150, 45, 150, 28, 28, 28])}, "too much torque"),
    ],
)
def test_a_goal_that_it_cannot_reach_stops_it_and_is_named(ur5, limits, reason):
    playback = ur5.playback(ur5.line([0.4, 0, 0]), **limits)
    ur5.play(playback)
    assert reason in playback.problem


def test_it_slows_where_the_wrist_passes_a_singularity(ur5):
    joints = ur5.home + np.outer(RISE, [0, 0, 0, 0, 2.2, 0])
    poses = ur5.tool.poses(joints)
    poses[:, 2] += 0.02 * RISE
    poses[:, 3:] = (
        Rotation.from_rotvec(np.outer(RISE, [0.05, 0, 0])) * Rotation.from_quat(poses[:, 3:])
    ).as_quat()
    played = ur5.play(ur5.playback(PoseDMP.fit(np.linspace(0, 2, 101), poses)))
    q, qd, _ = ur5.states
    assert np.abs(qd[np.abs(q[:, 4]) < 0.03]).max() < 0.5  # it was taught at 1.7 rad/s
    assert played[-1, :3] == pytest.approx(poses[-1, :3], abs=2e-3)


@pytest.mark.parametrize("above", [0.0, 0.12], ids=["the fingers", "the hand"])
def test_the_whole_arm_goes_round_an_obstacle(panda, above):
    playback = panda.playback(panda.line([0, 0.5, 0], seconds=2.5))
    place_obstacle(playback, panda.pose[:3] + np.array([0, 0.25, above]))
    poses = panda.play(playback)
    assert min(map(panda.clearance, panda.states[0][::5])) == pytest.approx(CLEARANCE, abs=2e-3)
    assert poses[-1, :3] == pytest.approx(playback.task.goal[:3], abs=1e-3)


def test_the_elbow_gives_way_while_the_tool_keeps_its_path(panda):
    playback = panda.playback(panda.line([0.05, 0, 0], seconds=2.0))
    elbow = panda.model.skeleton(panda.home)[3]
    place_obstacle(playback, elbow + np.array([0, 0.35, 0]), velocity=(0, -0.1, 0))
    gaps = []
    poses = panda.play(playback, lambda: gaps.append(panda.clearance(playback.position)))
    assert min(gaps) > 0.6 * CLEARANCE
    assert panda.model.skeleton(playback.position)[3, 1] < -0.04
    assert np.abs(poses[:, 1:3] - panda.pose[1:3]).max() < 2e-3


def test_joints_that_are_caught_take_a_detour_and_a_blocked_goal_is_named(ur5):
    sweep = DMP.fit(np.linspace(0, 1.5, 101), ur5.home + np.outer(RISE, 1.2 * np.eye(6)[0]))
    wrists = [ur5.model.skeleton(q)[3] for q in sweep.rollout().position[[50, -1]]]
    playback = ur5.playback(sweep)
    place_obstacle(playback, wrists[0] * [0.8, 0.8, 1.05])
    ur5.play(playback)
    assert not playback.problem
    assert playback.position == pytest.approx(sweep.goal, abs=1e-3)
    assert min(map(ur5.clearance, ur5.states[0][::5])) > 0.7 * CLEARANCE

    playback = ur5.playback(sweep)
    place_obstacle(playback, wrists[1])
    ur5.play(playback)
    assert "an obstacle is too near" in playback.problem


def test_a_rhythm_of_the_joints_is_played(ur5):
    time = np.linspace(0, 4, 201)
    rhythm = RhythmicDMP.fit(time, ur5.home + np.outer(np.sin(np.pi * time), 0.2 * np.eye(6)[0]))
    playback = ur5.playback(rhythm)
    swing = [playback.step(playback.position)[0, 0] for _ in range(500)][300:]
    assert (min(swing), max(swing)) == pytest.approx((-0.2, 0.2), abs=0.003)


def test_joints_that_were_taught_end_on_a_wall_and_wait_for_an_obstacle(ur5):
    joints = ur5.home + np.outer(RISE, 0.3 * np.eye(6)[0])
    primitive = as_pose(DMP.fit(np.linspace(0, 1, 101), joints), ur5.tool)
    wall = primitive.goal[1] - 0.01
    playback = ur5.playback(primitive, Contact((0, -1, 0), force=5.0, uncertainty=0.02))

    def feel():
        playback.force = 2000 * max(ur5.tool.poses(playback.position[None])[0, 1] - wall, 0)

    place_obstacle(playback, primitive.goal[:3])
    for _ in range(300):
        playback.step(playback.position)
    assert "waiting, since an obstacle" in playback.problem
    place_obstacle(playback, None)
    ur5.play(playback, feel)
    assert playback.practice.last_peak < 7
    assert playback.force == pytest.approx(5, rel=0.1)


def test_a_rhythm_presses_on_a_slope_takes_a_new_speed_and_stops_where_the_surface_ends(ur5):
    time = np.linspace(0, 4, 201)
    swing = RhythmicDMP.fit(time, ur5.home + np.outer(np.sin(np.pi * time), 0.1 * np.eye(6)[0]))
    contact = Contact((0, 0, 2), force=5.0, uncertainty=0.005)
    landing, cycle = as_landing_and_cycle(swing, ur5.tool, contact)
    playback = ur5.playback(landing, contact, cycle)

    def wipe(seconds, height=0.0):
        """The tool's places, on a surface that slopes by 1 in 20."""
        places = []
        for _ in range(round(seconds / DT)):
            playback.step(playback.position)
            places.append(ur5.tool.poses(playback.position[None])[0, :3] - ur5.pose[:3])
            playback.force = 2000 * max(height + places[-1][1] / 20 - places[-1][2], 0)
        return np.array(places)

    wipe(9)
    first_error = playback.practice.figures()["force_error"]
    places = wipe(8)[-200:]
    assert playback.practice.figures()["force_error"] < first_error / 3
    assert places[:, 2] == pytest.approx(places[:, 1] / 20 - 5 / 2000, abs=5e-4)

    playback.task.speed = 0.5
    assert wipe(2)[:, 2].max() > 0.02  # it comes down anew
    wipe(5)
    assert playback.practice.rhythmic_contact
    places = wipe(4, height=-1.0)
    assert "lost it" in playback.problem
    assert playback.has_ended
    assert np.ptp(places, axis=0).max() < 0.03


def test_an_arm_of_five_joints_puts_position_first():
    arm = Arm("so101")
    poses = arm.play(arm.playback(arm.line([-0.03, 0.1, 0])))
    assert poses[-1, :3] - arm.pose[:3] == pytest.approx([-0.03, 0.1, 0], abs=5e-4)


def test_it_pauses_without_a_measurement_and_refuses_a_start_out_of_reach(panda):
    playback = panda.playback(panda.line([0, 0.3, 0]))
    for _ in range(170):
        playback.step(playback.position)
    paused = np.array([playback.step(None) for _ in range(60)])
    assert np.abs(paused[0, 1]).max() > 0.3
    assert not paused[-1, 1:].any()
    playback.task.start[:3] = 400, 0, 300
    with pytest.raises(InputError, match="give metres"):
        playback.start_joints()
