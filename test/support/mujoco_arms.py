"""Logs of random arms from MuJoCo's inverse dynamics, which shares no code with the learner."""

from importlib.metadata import distribution
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np

from learning_control import Log

PUBLISHED = [
    "panda_description/urdf/panda.urdf",
    "ur_description/urdf/ur3_robot.urdf",
    "ur_description/urdf/ur5_robot.urdf",
    "ur_description/urdf/ur10_robot.urdf",
    "xarm_description/urdf/xarm7.urdf",
    "z1_description/urdf/z1.urdf",
    "so_arm_description/urdf/so101.urdf",
]
MOUNTINGS = {"floor": 0.5, "wall": 0.12, "ceiling": 0.16, "tilted": 0.12, "compensated": 0.1}
RATE = 100.0


class Simulated(NamedTuple):
    """`shows` (joints,) is where gravity and inertia exceed friction, and 5% of their largest."""

    urdf: str
    log: Log
    mounting: str
    shows: np.ndarray


def simulated(seed, mounting=None, payload=0.3):
    """An arm that is up to 30% off its URDF and has a payload, and a log of its motion."""
    rng = np.random.default_rng(seed)
    urdf = _published_urdf(rng) if rng.random() < 0.5 else random_urdf(rng)
    mounting = mounting or rng.choice(list(MOUNTINGS), p=list(MOUNTINGS.values()))
    model = mujoco.MjSpec.from_string(urdf).compile()
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_LIMIT
    model.opt.gravity = 9.81 * _down(mounting, rng)
    model.dof_damping, model.dof_frictionloss = 0.0, 0.0
    time = np.arange(0.0, rng.uniform(6, 20), 1 / RATE)
    delay = rng.uniform(0.0, 0.01)
    motion = _motion(model, rng)
    state = motion(time - delay)

    _make_inexact(model, rng)
    carried = _inverse(model, state[0], *0 * state[1:]) if mounting == "compensated" else 0.0
    _add_payload(model, payload, rng)
    rigid = _inverse(model, *state) - carried
    size = _rms(rigid) + 0.03 * _rms(rigid).max()
    share = rng.choice([0.0, 0.1, 0.4]) * rng.uniform(0.3, 1.0, (3, model.nv))
    model.dof_frictionloss, model.dof_damping = share[0] * size, share[1] * size
    model.dof_armature = share[2] * size / 3
    mujoco.mj_setConst(model, mujoco.MjData(model))
    effort = _inverse(model, *state) - carried
    noise = rng.uniform(0.002, 0.03) * size
    shows = _rms(rigid) > np.maximum(_rms(effort - rigid), 0.05 * _rms(rigid).max())

    effort += noise * rng.standard_normal(effort.shape) + noise * rng.standard_normal(model.nv)
    position = np.round(motion(time)[0] / 5e-5) * 5e-5  # 17-bit encoders
    names = [model.joint(joint).name for joint in range(model.njnt)]
    return Simulated(urdf, Log(position, effort=effort, time=time, names=names), mounting, shows)


def with_fault(arm, kind, seed, anywhere=False):
    """The log with a fault on joints that show it, and their names; None if there are none."""
    rng, log = np.random.default_rng([seed, 1]), arm.log
    count = 2 if kind in ("swapped", "two reversed") else 1
    joints = rng.permutation(np.flatnonzero(arm.shows | anywhere))[:count]
    if len(joints) < count:
        return None
    position, effort = log.position.copy(), log.effort.copy()
    if kind in ("reversed", "two reversed"):
        effort[:, joints] *= -1
    elif kind == "amperes":
        effort[:, joints] /= rng.uniform(5, 15)
    elif kind == "swapped":
        position[:, joints], effort[:, joints] = position[:, joints[::-1]], effort[:, joints[::-1]]
    elif kind == "all reversed":
        effort *= -1
    elif kind == "all in amperes":
        effort /= rng.uniform(8, 13) * rng.uniform(0.85, 1.15, len(log.names))
    elif kind == "each in amperes of its own drive":
        effort /= rng.uniform(4, 15, len(log.names))
    elif kind == "all in milliamperes":
        effort *= 1000 / rng.uniform(8, 13) / rng.uniform(0.85, 1.15, len(log.names))
    elif kind == "all unsigned":
        effort = np.abs(effort)
    elif kind == "axis reversed":
        position[:, joints] *= -1
        effort[:, joints] *= -1
    return log.replace(position=position, effort=effort), [log.names[joint] for joint in joints]


def roughened(urdf, kind, seed):
    """The URDF with "no inertias", or with one link "six times heavier" or "six times lighter"."""
    root = ElementTree.fromstring(urdf)
    if kind == "no inertias":
        for link in root.findall("link"):
            link[:] = []
    else:
        moving = [
            j.find("child").get("link") for j in root.findall("joint") if j.get("type") != "fixed"
        ]
        link = np.random.default_rng([seed, 2]).choice(moving)
        mass = root.find(f"link[@name='{link}']/inertial/mass")
        mass.set("value", str(float(mass.get("value")) * (6 if "heavier" in kind else 1 / 6)))
    return ElementTree.tostring(root, encoding="unicode")


def _rms(values):
    return np.sqrt(np.mean(values**2, axis=0))


def _down(mounting, rng):
    tilt = {"wall": np.pi / 2, "ceiling": np.pi, "tilted": rng.uniform(0.1, 1.2)}.get(mounting, 0.0)
    heading = rng.uniform(0, 2 * np.pi)
    return np.array([np.sin(tilt) * np.cos(heading), np.sin(tilt) * np.sin(heading), -np.cos(tilt)])


def _published_urdf(rng):
    """One from example-robot-data, without its meshes, and with its gripper fixed."""
    name = rng.choice(PUBLISHED)
    folder = distribution("example-robot-data").locate_file("cmeel.prefix/share")
    root = ElementTree.parse(folder / "example-robot-data" / "robots" / name).getroot()
    root[:] = [part for part in root if part.tag in ("link", "joint")]
    for link in root.findall("link"):
        link[:] = link.findall("inertial")
    for joint in root.findall("joint"):
        if any(word in joint.get("name").lower() for word in ("finger", "gripper", "knuckle")):
            joint.set("type", "fixed")
            joint[:] = [part for part in joint if part.tag != "mimic"]
    return ElementTree.tostring(root, encoding="unicode")


def random_urdf(rng):
    """Two to seven joints about x, y or z, of which one in twenty slides."""
    parts = ['<robot name="random"><link name="link0"/>']
    mass, length = rng.uniform(0.5, 15), rng.uniform(0.15, 0.6)
    reach = np.array([0.0, 0.0, 0.1])
    for index in range(rng.integers(2, 8)):
        axis = np.eye(3)[rng.choice(3, p=[0.1, 0.3, 0.6] if index == 0 else [0.2, 0.6, 0.2])]
        kind, limit = ("prismatic", 0.3) if rng.random() < 0.05 else ("revolute", 3.0)
        origin, reach = reach, length * (np.eye(3)[rng.choice([0, 2])] + rng.normal(0, 0.1, 3))
        inertia = mass * length**2 / 12 * rng.uniform(0.6, 1.0, 3)
        parts.append(
            f'<link name="link{index + 1}"><inertial><origin xyz="{_text(reach / 2)}"/>'
            f'<mass value="{mass}"/><inertia ixx="{inertia[0]}" iyy="{inertia[1]}" '
            f'izz="{inertia[2]}" ixy="0" ixz="0" iyz="0"/></inertial></link>'
            f'<joint name="axis{index + 1}" type="{kind}"><parent link="link{index}"/>'
            f'<child link="link{index + 1}"/><origin xyz="{_text(origin)}"/>'
            f'<axis xyz="{_text(axis)}"/>'
            f'<limit lower="{-limit}" upper="{limit}" effort="500" velocity="4"/></joint>'
        )
        mass, length = mass * rng.uniform(0.5, 1.0), length * rng.uniform(0.6, 1.0)
    return "".join([*parts, "</robot>"])


def _text(vector):
    return " ".join(map(str, vector))


def _make_inexact(model, rng):
    off = rng.uniform(-0.3, 0.3, (model.nbody, 5))
    model.body_mass *= 1 + off[:, 0]
    model.body_inertia *= 1 + off[:, 1:2]
    model.body_ipos += off[:, 2:] * np.linalg.norm(model.body_ipos, axis=1)[:, None] / np.sqrt(3)
    model.body_sameframe, model.body_simple, model.dof_simplenum = 0, 0, 0
    mujoco.mj_setConst(model, mujoco.MjData(model))


def _add_payload(model, most, rng):
    """Up to `most` of the moving mass, within about 10 cm of the last link's centre."""
    last = model.jnt_bodyid[-1]
    own, payload = (
        model.body_mass[last],
        rng.uniform(0, most) * model.body_subtreemass[model.jnt_bodyid[0]],
    )
    offset = rng.normal(0, 0.05, 3)
    model.body_ipos[last] += offset * payload / (own + payload)
    model.body_inertia[last] += offset @ offset * own * payload / (own + payload) + 1e-3 * payload
    model.body_mass[last] += payload
    mujoco.mj_setConst(model, mujoco.MjData(model))


def _motion(model, rng):
    """A function of time to (q, qd, qdd): four sines a joint, slow or brisk, within limits."""
    lower, upper = np.where(model.jnt_limited[:, None], model.jnt_range, [-3, 3]).clip(-3, 3).T
    swing = np.minimum(rng.uniform(0.4, 1.5), 0.45 * (upper - lower))
    centre = rng.uniform(lower + swing, upper - swing)
    rate = 2 * np.pi * rng.uniform(0.2, 0.8) * rng.uniform(0.15, 1.0, (4, model.nv))
    start = rng.uniform(0, 2 * np.pi, rate.shape)
    size = swing / rate / (1 / rate).sum(axis=0)

    def state(time):
        phase = rate * time[:, None, None] + start
        sine, cosine = size * np.sin(phase), size * np.cos(phase)
        return np.array([centre + sine.sum(1), (rate * cosine).sum(1), -(rate**2 * sine).sum(1)])

    return state


def _inverse(model, q, qd, qdd):
    data, torque = mujoco.MjData(model), np.empty_like(q)
    for row, (data.qpos, data.qvel, data.qacc) in enumerate(zip(q, qd, qdd, strict=True)):
        mujoco.mj_inverse(model, data)
        torque[row] = data.qfrc_inverse
    return torque
