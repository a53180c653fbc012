"""An arm's first day without a terminal: what `setup` suggests for a Workcell, and its logs."""

import numpy as np

from support.lockstep import Workcell  # isort: skip

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from learning_control import Log
from learning_control.commissioning import Controller, Survey, suggest_parameters
from learning_control.nodes.runtime.messages import nanoseconds
from support.rig import urdf_of


def recorded(cell, seconds):
    """Each state of the next `seconds`, with the last command that was sent before it."""
    states = cell.watch(JointState, "joint_states")
    commands = cell.watch(Float64MultiArray, "mujoco_driver/commands")
    cell.run(0.05)
    states.clear()
    joints, sent = len(cell.arm.names), []
    for _ in range(round(1000 * seconds)):
        last = commands[-1].data if commands else np.full(joints, np.nan)
        cell.run(0.001)
        sent += [last] * (len(states) - len(sent))
    rows = np.array([(m.position, m.velocity, m.effort) for m in states])[:, :, :joints]
    time = np.array([nanoseconds(message.header.stamp) for message in states]) / 1e9
    return Log(*rows[:, :2].swapaxes(0, 1), None, rows[:, 2], time, cell.arm.names, sent)


def suggested(assignments, arm, log=None, **given):
    """The launch arguments that `setup` derives for the Workcell with these arguments, `arm`."""
    with Workcell(assignments, **arm) as cell:
        survey = Survey("", Controller("", interface="effort"), recorded(cell, 0.5))
        urdf = urdf_of(cell)
    stated = {"compensates_gravity": False, "geared": True, **given}
    entries = suggest_parameters(survey, stated, urdf, log)
    numbers = (entry for entry in entries if isinstance(entry.value, float | np.ndarray))
    return {
        name: ",".join(map(str, np.ravel(value)))
        for name, value, _ in numbers
        if name != "stopped_velocity_tolerance"
    }
