"""MuJoCo's `sysid` as a peer: inertias, friction and armature from short rollouts of the effort."""

from typing import Any

import mujoco
import numpy as np
from mujoco import sysid

from learning_control import Log
from learning_control.arrays import Array
from learning_control.plants.urdf import UrdfRobot

ROLLOUTS, ROLLOUT_ROWS, ITERATIONS = 30, 25, 10
# The start and the upper bound of each joint's own terms, as shares of its RMS effort.
_JOINT_TERMS = {"frictionloss": (0.1, 2.0), "damping": (0.1, 2.0), "armature": (0.05, 1.0)}


def rollout_fit(robot: UrdfRobot, log: Log, states: Array) -> Array:
    """Its torques at `states` (n, 3 J), after a fit to an evenly sampled `log`."""
    spec = _driven(robot, step=float(np.diff(np.asarray(log.time)).mean()))
    parameters = _parameters(spec, robot, np.sqrt(np.mean(np.square(log.effort), axis=0)))
    residual = sysid.build_residual_fn(models_sequences=[_rollouts(spec, log)])
    found, _ = sysid.optimize(parameters, residual, "mujoco", verbose=False, max_iters=ITERATIONS)

    model = sysid.apply_param_modifiers(found, spec)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data, torque = mujoco.MjData(model), []
    for state in states:
        data.qpos, data.qvel, data.qacc = state.reshape(3, -1)
        mujoco.mj_inverse(model, data)
        torque.append(data.qfrc_inverse + model.dof_frictionloss * np.sign(data.qvel))
    return np.array(torque)


def _driven(robot: UrdfRobot, step: float) -> Any:
    """The URDF with a motor and a sensor of velocity on each joint."""
    spec = mujoco.MjSpec.from_string(robot.text)
    spec.option.timestep = step
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_LIMIT
    joint, velocity = mujoco.mjtObj.mjOBJ_JOINT, mujoco.mjtSensor.mjSENS_JOINTVEL
    for name in robot.names:
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        spec.add_sensor(name=name, type=velocity, objtype=joint, objname=name)
    return spec


def _parameters(spec: Any, robot: UrdfRobot, effort: Array) -> Any:
    model, parameters = spec.compile(), sysid.ParameterDict()
    for name, size in zip(robot.names, effort, strict=True):
        body = model.body(model.joint(name).bodyid[0]).name
        parameters.add(sysid.body_inertia_param(spec, model, body, sysid.InertiaType.Pseudo))
        for term, (start, most) in _JOINT_TERMS.items():

            def apply(changed: Any, parameter: Any, name: str = name, term: str = term) -> None:
                old = np.array(getattr(changed.joint(name), term))
                old.flat[0] = parameter.value[0]  # damping may be a polynomial's coefficients
                setattr(changed.joint(name), term, old[()])

            bounds = start * size, 1e-4 * size, most * size
            parameters.add(sysid.Parameter(f"{name}_{term}", *bounds, modifier=apply))
    return parameters


def _rollouts(spec: Any, log: Log) -> Any:
    model, starts, controls, measured = spec.compile(), [], [], []
    time = model.opt.timestep * np.arange(ROLLOUT_ROWS)
    for first in np.linspace(0, len(log) - ROLLOUT_ROWS, ROLLOUTS, dtype=int):
        piece = log.rows(slice(first, first + ROLLOUT_ROWS))
        velocity = np.asarray(piece.velocity)
        starts.append(sysid.create_initial_state(model, piece.position[0], velocity[0]))
        controls.append(sysid.TimeSeries(time, piece.effort))
        # A rollout stamps each reading with the end of the step before which it was taken.
        measured.append(sysid.TimeSeries.from_names(time[1:], velocity[:-1], model))
    names = [f"rollout {index}" for index in range(ROLLOUTS)]
    return sysid.ModelSequences("arm", spec, names, starts, controls, measured)
