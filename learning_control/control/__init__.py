"""References, control laws, feedforward and the supervisor of a real arm, all free of ROS.

A `Trajectory` is the reference, a control law such as `PD` follows it, and `track` simulates the
two together. The folders hold the rest of what the nodes run:

- `reference/` checks and plays what a user asks for, and `excitation/` designs motion to fit to.
- `feedforward/` adds what a model predicts, and `practice/` what repeating a motion has taught.
- `safety/` decides each command to a real arm, and `contact/` feels what touches it.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.control.closed_loop import desired_states, tip_error, track
    from learning_control.control.contact.observer import Observation, TorqueObserver
    from learning_control.control.excitation import Excitation, design_excitation
    from learning_control.control.feedforward.drives import Drives
    from learning_control.control.feedforward.sources import (
        Blend,
        FeedforwardSource,
        LearnedFeedforward,
        NoFeedforward,
        PhysicsFeedforward,
    )
    from learning_control.control.gains import gain_margin, least_inertias, stable_gains
    from learning_control.control.impedance import CartesianImpedance
    from learning_control.control.laws import PD, ControlLaw, Gains, Setpoint
    from learning_control.control.practice.iterative_learning import IterativeLearner, TrialOutcome
    from learning_control.control.practice.repertoire import Repertoire
    from learning_control.control.reference.feasibility import Headroom, MotionCheck
    from learning_control.control.reference.player import Player
    from learning_control.control.reference.waypoints import read_motion, starting_from
    from learning_control.control.safety.command_interface import CommandInterface, SafetySettings
    from learning_control.control.safety.position_interface import PositionInterface
    from learning_control.control.safety.supervisor import TRANSITIONS, Event, State, Supervisor
    from learning_control.control.safety.torque_interface import TorqueInterface
    from learning_control.control.tasks import circle, figure_of_eight
    from learning_control.control.trajectory import Trajectory, at_rest, minimum_jerk

__all__ = [
    "PD",
    "TRANSITIONS",
    "Blend",
    "CartesianImpedance",
    "CommandInterface",
    "ControlLaw",
    "Drives",
    "Event",
    "Excitation",
    "FeedforwardSource",
    "Gains",
    "Headroom",
    "IterativeLearner",
    "LearnedFeedforward",
    "MotionCheck",
    "NoFeedforward",
    "Observation",
    "PhysicsFeedforward",
    "Player",
    "PositionInterface",
    "Repertoire",
    "SafetySettings",
    "Setpoint",
    "State",
    "Supervisor",
    "TorqueInterface",
    "TorqueObserver",
    "Trajectory",
    "TrialOutcome",
    "at_rest",
    "circle",
    "design_excitation",
    "desired_states",
    "figure_of_eight",
    "gain_margin",
    "least_inertias",
    "minimum_jerk",
    "read_motion",
    "stable_gains",
    "starting_from",
    "tip_error",
    "track",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Blend": "feedforward.sources",
        "CartesianImpedance": "impedance",
        "CommandInterface": "safety.command_interface",
        "ControlLaw": "laws",
        "Drives": "feedforward.drives",
        "Event": "safety.supervisor",
        "Excitation": "excitation",
        "FeedforwardSource": "feedforward.sources",
        "Gains": "laws",
        "Headroom": "reference.feasibility",
        "IterativeLearner": "practice.iterative_learning",
        "LearnedFeedforward": "feedforward.sources",
        "MotionCheck": "reference.feasibility",
        "NoFeedforward": "feedforward.sources",
        "Observation": "contact.observer",
        "PD": "laws",
        "PhysicsFeedforward": "feedforward.sources",
        "Player": "reference.player",
        "PositionInterface": "safety.position_interface",
        "Repertoire": "practice.repertoire",
        "SafetySettings": "safety.command_interface",
        "Setpoint": "laws",
        "State": "safety.supervisor",
        "Supervisor": "safety.supervisor",
        "TRANSITIONS": "safety.supervisor",
        "TorqueInterface": "safety.torque_interface",
        "TorqueObserver": "contact.observer",
        "Trajectory": "trajectory",
        "TrialOutcome": "practice.iterative_learning",
        "at_rest": "trajectory",
        "circle": "tasks",
        "design_excitation": "excitation",
        "desired_states": "closed_loop",
        "figure_of_eight": "tasks",
        "gain_margin": "gains",
        "least_inertias": "gains",
        "minimum_jerk": "trajectory",
        "read_motion": "reference.waypoints",
        "stable_gains": "gains",
        "starting_from": "reference.waypoints",
        "tip_error": "closed_loop",
        "track": "closed_loop",
    },
)
