"""Pushing and guiding the workcell's arm, in lockstep."""

import numpy as np

from support.lockstep import Workcell  # isort: skip

from geometry_msgs.msg import WrenchStamped


def state_of(cell):
    return cell.nodes["pd_feedback"].status()["state"]


def random_pose(cell, random, home, swing=0.7):
    limits, margin = cell.arm.limits, 0.2
    pose = home + random.uniform(-swing, swing, len(home))
    return np.clip(pose, limits.lower + margin, limits.upper - margin)


def unit_vector(random):
    vector = random.standard_normal(3)
    return vector / np.linalg.norm(vector)


def start_move(cell, goal, seconds):
    """Send a goal, and run until the arm is a quarter of the time into the move."""
    cell.send([goal], [seconds])
    cell.run(seconds / 4)


def force_read(cell, force, seconds=0.4):
    """The mean force (3,) that the observer reads in the second half of a push of `force`."""
    wrenches = cell.watch(WrenchStamped, "external_wrench")
    cell.arm.push = force
    cell.run(seconds / 2)
    wrenches.clear()
    cell.run(seconds / 2)
    cell.arm.push = np.zeros(3)
    return np.mean([(m.wrench.force.x, m.wrench.force.y, m.wrench.force.z) for m in wrenches], 0)


def seconds_to_brake(cell, force, longest=0.3):
    """From the start of a push to the hold's first command reaching the arm; inf if none does."""
    cell.arm.push = force
    is_tracking = cell.record(lambda: cell.is_enabled, longest)
    cell.arm.push = np.zeros(3)
    return np.inf if is_tracking.all() else (is_tracking.sum() + 1) / 1000 + cell.arm.delay


def guide(cell):
    response = cell.call("pd_feedback/guide")
    assert response.success, response.message


def drift(cell, seconds):
    """The farthest that the tool gets from where it is, in mm."""
    start = cell.arm.tool
    places = cell.record(lambda: cell.arm.tool, seconds)
    return 1000 * float(np.linalg.norm(places - start, axis=1).max())


def travel_under(cell, force, seconds):
    """How far in mm a `force` (3,) takes the tool along itself."""
    start, cell.arm.push = cell.arm.tool, force
    cell.run(seconds)
    cell.arm.push = np.zeros(3)
    return 1000 * float((cell.arm.tool - start) @ force / np.linalg.norm(force))


def enabled(assignments=(), **arguments):
    cell = Workcell(assignments, **arguments)
    cell.enable(0.3)
    return cell
