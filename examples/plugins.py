"""A learner and two control laws, to copy and to beat.

learning-control compare --plugins examples/plugins.py
learning-control demo pendulum --set plugins=examples/plugins.py --set model=TrigonometricRidge
learning-control demo pendulum --set plugins=examples/plugins.py --set law=ComputedTorque
"""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import RidgeCV


class TrigonometricRidge(RegressorMixin, BaseEstimator):
    """Ridge regression on the terms that the torques of a planar arm are made of.

    Each is 1, qdd_i or qd_i qd_j, times a sine or cosine of a joint's angle or of a link's.
    """

    def fit(self, states, torques):
        """`states` (n, 3 joints) are q, qd and qdd side by side, and `torques` are (n, joints)."""
        features = _features(states)
        self.scale_ = features.std(axis=0) + 1e-9  # the constant feature has no spread
        self.ridge_ = RidgeCV(np.logspace(-4, 3, 8)).fit(features / self.scale_, torques)
        return self

    def predict(self, states):
        """The torques (n, joints) in N m."""
        # By hand, since scikit-learn's checks of its input take longer than the product.
        return _features(states) / self.scale_ @ self.ridge_.coef_.T + self.ridge_.intercept_


def _features(states):
    """(n, features): each function of the pose, times each function of the motion."""
    q, qd, qdd = np.split(states, 3, axis=1)
    ones = np.ones((len(states), 1))
    angles = np.hstack([q[:, 1:], np.cumsum(q, axis=1)])
    of_pose = np.hstack([ones, np.sin(angles), np.cos(angles)])
    first, second = np.triu_indices(q.shape[1])
    of_motion = np.hstack([ones, qdd, qd[:, first] * qd[:, second]])
    return (of_pose[:, :, None] * of_motion[:, None, :]).reshape(len(states), -1)


class ComputedTorque:
    """tau = tau_ff + M(q) (w² e + 2 w e'), which gives each joint the same bandwidth w.

    e is the reference minus the position, and tau_ff is what the learner in use predicts.
    """

    bandwidth = 30.0  # rad/s

    def command(self, time, state, reference, model):
        error = reference.position - state.position
        error_rate = reference.velocity - state.velocity
        correction = self.bandwidth**2 * error + 2 * self.bandwidth * error_rate
        return reference.feedforward + model.inertia(state.position) @ correction


class AdaptiveScale:
    """Adapts a scale on each joint's nominal torque, after Slotine and Li (1987).

        s = e' + λ e
        tau = (1 + θ) Y + λ M(q) s,   θ' = γ Y s

    Y is the model's torque for the reference's acceleration plus λ e'. It uses no learner.
    """

    bandwidth = 25.0  # λ, in rad/s
    adaptation = 20.0  # γ, in 1/rad, once it is divided by the size of the torque
    scale_limits = (-0.5, 2.0)  # of θ, so that it cannot drift to a torque of the wrong sign

    def reset(self):
        """Called before the first command of each run."""
        self.scale = 0.0  # θ
        self.last_time = 0.0

    def command(self, time, state, reference, model):
        error_rate = reference.velocity - state.velocity
        sliding = error_rate + self.bandwidth * (reference.position - state.position)
        wanted = reference.acceleration + self.bandwidth * error_rate
        nominal = model.torque(state.position, state.velocity, wanted)

        dt = time - self.last_time
        self.last_time = time
        gain = self.adaptation / max(np.linalg.norm(nominal), 1e-3)
        self.scale = np.clip(self.scale + dt * gain * nominal * sliding, *self.scale_limits)

        feedback = self.bandwidth * model.inertia(state.position) @ sliding
        return (1 + self.scale) * nominal + feedback
