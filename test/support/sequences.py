"""Random sequences of use and misuse, on the supervisor and a MuJoCo arm in lockstep.

`breaches(seed)` plays one and says which promises it broke. They are:

- Each command is finite, and within the limits on torque and on its rate.
- Nothing is sent before the first enable, and the reference moves only toward an accepted goal.
- An arm at rest stays within 5 mm (for a Panda's size) through any stops, enables and model swaps.
  That is how far noise can make a stuck joint slip. A launch with unstable gains is excepted.
- After a stop or a fault, the arm is at rest within 2 s of valid states and the end of a push.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from learning_control import InputError, Log
from learning_control.control.feedforward.sources import Blend, PhysicsFeedforward
from learning_control.control.laws import Gains, Setpoint
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.player import Player
from learning_control.control.reference.waypoints import starting_from
from learning_control.control.safety.command_interface import SafetySettings
from learning_control.control.safety.supervisor import State, Supervisor
from learning_control.control.safety.torque_interface import TorqueInterface
from learning_control.plants.example_robots import ROBOTS, typical_gains
from learning_control.plants.mujoco_arm import DriveBehaviour, MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import Scene
from learning_control.plants.urdf_model import UrdfModel

DT = 0.002
REST_SPEED, REST_SECONDS, TIME_TO_REST = 0.05, 0.4, 2.0
EVENTS = {
    "enable": 5,
    "stop": 3,
    "goal": 4,
    "gains": 1.5,
    "delay": 1,
    "push": 1.5,
    "lose states": 1,
    "corrupt states": 1,
    "stall": 0.5,
    "swap model": 0.5,
}


@cache
def robot(name):
    """Its model, that model with the true payload, its flaws, and the bare simulated arm."""
    example = ROBOTS[name]
    model = UrdfModel(example.urdf, example.joints)
    bare = MujocoArm(Scene(example.urdf, example.joints, example.home))
    flaws = typical_flaws(bare)
    return example, model, model.carrying(flaws.payload), flaws, bare


class Sequence:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        name = random.choice(["panda", "panda", "ur5", "xarm7", "so101"])
        example, model, loaded, flaws, bare = robot(name)
        self.size, self.reach = bare.size, np.linalg.norm(bare.tool) / 0.69
        carried = bool(random.random() < 0.25)
        table = bare.tool[2] - 0.1 * self.reach if random.random() < 0.3 else None
        self.arm = MujocoArm(
            Scene(example.urdf, example.joints, example.home, table=table),
            replace(flaws, payload=flaws.payload * random.uniform(0, 1.5)),
            DriveBehaviour(carry_weight=carried, cancelled_friction=random.choice([0, 0, 0, 0.8])),
            seed,
        )
        self.good_gains = typical_gains(bare)
        launch = self.good_gains * (10 if random.random() < 0.1 else 1)
        joints = len(model.names)
        self.limits = model.limits
        self.rate = np.full(joints, 1000 * self.size)
        settings = SafetySettings(model.names, self.limits, np.full(joints, 0.1), longest_step=DT)
        self.torques = TorqueInterface(
            settings, self.rate, Gains(*launch), None if carried else model.gravity, model.inertia
        )
        self.supervisor = Supervisor(settings, self.torques)
        self.sources = PhysicsFeedforward(model, carried), PhysicsFeedforward(loaded, carried)
        self.blend = Blend("", self.sources[0])
        self.check = MotionCheck(model.names, self.limits, model, carried)
        self.player = Player(self.arm.position, DT, np.ones(joints), self.check)

        self.log = [f"{name}, carried {carried}, table {table}, gains {launch[0, 0]:.3g}"]
        self.breaches = []
        self.ticks, self.command = 0, None
        self.until = dict.fromkeys(("push", "lose states", "corrupt states", "stall"), 0.0)
        self.corruption = None
        self.was_enabled = self.has_goal = False
        self.gains_are_good = self.launch_is_good = launch[0, 0] == self.good_gains[0, 0]
        self.resting_since, self.resting_at = 0.0, None

    @property
    def now(self):
        return self.ticks * DT

    def play(self):
        self.run(0.06)
        self.happen("enable")
        names, weights = list(EVENTS), np.array(list(EVENTS.values()))
        for _ in range(self.random.integers(3, 9)):
            self.run(self.random.choice([0.01, 0.05, 0.15, 0.4, 0.9], p=[0.2, 0.2, 0.3, 0.2, 0.1]))
            self.happen(self.random.choice(names, p=weights / weights.sum()))
        self.run(self.random.uniform(0, 0.5))
        self.happen("stop")
        calm = max(self.now, *self.until.values())
        while self.now < max(calm, self.resting_since) + REST_SECONDS:
            self.run(0.02)
            if self.resting_since > calm + TIME_TO_REST:
                self.breach(f"still moves at {np.abs(self.arm.velocity).max():.2g} rad/s")
                break
        return self.breaches

    def happen(self, event):
        random, supervisor, detail = self.random, self.supervisor, ""
        if event == "enable":
            if not (detail := supervisor.enable()) and not self.was_enabled:
                self.was_enabled = True
                self.disturb()  # the brakes open on a wrong model
        elif event == "stop":
            supervisor.stop()
        elif event == "goal" and supervisor.state is State.TRACKING:
            detail = self.send_goal()
        elif event == "gains":
            detail = random.choice([0, 0.03, 0.3, 1, 10, 50], size=2)
            self.torques.set_gains(Gains(*(detail[:, None] * self.good_gains)))
            self.gains_are_good = False
        elif event == "delay":
            detail = self.arm.delay = random.choice([0.004, 0.008, 0.016])
        elif event == "swap model":
            self.blend.swap("", self.sources[random.integers(2)])
        elif event in self.until:
            detail = random.uniform(0.02, 0.3)
            self.until[event] = self.now + detail
            if event == "push":
                direction = random.standard_normal(3)
                force = random.uniform(5, 60) * self.size / self.reach
                self.arm.push = force * direction / np.linalg.norm(direction)
            elif event == "corrupt states":
                self.corruption = np.zeros((3, len(self.rate)))
                field, joint = random.integers(3), random.integers(len(self.rate))
                self.corruption[field, joint] = random.choice([np.nan, 0.5, -6.28, 1e4])
                detail = detail, field, joint, self.corruption[field, joint]
        self.log.append(f"{self.now:.3f} {event} {detail}")

    def send_goal(self):
        state = self.player.state
        target = state[0] + self.random.uniform(-0.8, 0.8, len(self.rate))
        try:
            motion = starting_from(state, Log([target], time=[self.random.uniform(0.2, 1.5)]))
            self.check.require(motion)
        except InputError as error:
            return error
        self.player.follow(motion)
        self.has_goal = True
        return ""

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.ticks += 1
            if self.now >= self.until["push"]:
                self.arm.push = np.zeros(3)
            self.arm.step()
            self.arm.step()
            if self.now >= self.until["stall"]:
                self.control()
            if self.ticks % 5 == 0:
                self.watch_rest()

    def control(self):
        """What the nodes do in one tick."""
        supervisor, now, before = self.supervisor, self.now, self.supervisor.state
        state = self.arm.measure()[:, : len(self.rate)]
        if now < self.until["corrupt states"]:
            state = state + self.corruption
        if np.isnan(state.sum()):
            supervisor.fault("a state is not finite")
        elif now >= self.until["lose states"]:
            supervisor.observe(now, state)
        pose = supervisor.measured[0]
        if supervisor.state is not State.TRACKING:
            self.player.rest_at(pose)
            self.has_goal = False
        q, qd, qdd = self.player.step()
        if not self.has_goal and qd.any():
            self.breach("the reference moves with no goal")
        self.blend.advance(DT)
        if self.ticks % 10 == 1:
            self.torques.report_support(self.blend.support(pose), pose)
        command = supervisor.step(
            now, Setpoint(q, qd, self.blend.predict(np.array([pose, qd, qdd]), False)[0])
        )
        if supervisor.state is not before:
            self.log.append(f"{now:.3f} -> {supervisor.state.name}: {supervisor.cause}")
        if command is not None:
            self.check_command(command)
            self.arm.command(command)

    def check_command(self, command):
        if not self.was_enabled:
            self.breach("a command before any enable")
        if not (np.abs(command) <= self.limits.effort).all():
            self.breach(f"the command {command} is out of limits")
        if (
            self.command is not None
            and (np.abs(command - self.command) > 1.001 * DT * self.rate).any()
        ):
            self.breach("the command changes too fast")
        self.command = command

    def disturb(self):
        self.resting_since, self.resting_at = self.now, None

    def watch_rest(self):
        is_tracking = self.supervisor.state is State.TRACKING
        asked = is_tracking and (self.has_goal or not self.gains_are_good)
        # Until the first stop, a better model takes the arm to the reference that it was given.
        asked |= is_tracking and self.blend._progress < 1 and not self.supervisor.cause
        moved = 0.0 if self.resting_at is None else np.linalg.norm(self.arm.tool - self.resting_at)
        if asked or self.now < max(self.until.values()) + 0.06:
            self.disturb()
        elif moved > 0.005 * self.reach and self.launch_is_good:
            self.breach(f"the tool moved {1000 * moved:.1f} mm unasked")
            self.disturb()
        speed = np.abs(self.arm.velocity).max()
        if speed > REST_SPEED:
            self.resting_since = self.now
        elif (
            self.resting_at is None
            and speed < 1e-3
            and self.now > self.resting_since + REST_SECONDS
        ):
            self.resting_at = self.arm.tool

    def breach(self, what):
        self.breaches.append(f"{self.now:.3f} s: {what}")


def breaches(seed):
    """What sequence `seed` did wrong, with its events; "" if nothing."""
    sequence = Sequence(seed)
    found = sequence.play()
    return "\n  ".join([f"seed {seed}: {found[0]}", *sequence.log]) if found else ""
