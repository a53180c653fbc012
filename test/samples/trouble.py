"""Plug-ins that go wrong in each way, and one that wraps our own Gaussian process."""

import json
import os
import time

import numpy as np

from learning_control import InverseDynamics, Log


class OurGaussianProcess:
    def fit(self, states, torques):
        self.model = InverseDynamics.fit(Log(*np.hsplit(states, 3), torques))

    def predict(self, states, return_std=False):
        torque, variance = self.model.predict(*np.hsplit(states, 3))
        return (torque, np.sqrt(variance)) if return_std else torque


class SlowLearner:
    """A linear fit that hangs far from its data."""

    def fit(self, states, torques):
        features = np.column_stack([np.ones(len(states)), states])
        solution, *_ = np.linalg.lstsq(features, torques, rcond=None)
        self.offset, self.slopes = solution[0], solution[1:]

    def predict(self, states):
        time.sleep(0.005 if np.abs(states).max() < 90 else 100)
        return self.offset + states @ self.slopes


class ExitingLearner(SlowLearner):
    def fit(self, states, torques):
        os._exit(1)


class FadingLearner:
    """It gives ever so little torque, and NaN from its 400th prediction on."""

    def fit(self, states, torques):
        self.joints, self.calls = torques.shape[1], 0

    def predict(self, states):
        self.calls += 1
        return np.full((len(states), self.joints), 0.01 if self.calls < 400 else np.nan)


class RaisingLaw:
    def command(self, time, state, reference, model):
        return {}["gain"]


class NanLaw:
    def command(self, time, state, reference, model):
        return np.nan * state.position


class ShortLaw:
    def command(self, time, state, reference, model):
        return [0.0]


class ForgetfulLaw:
    def command(self, time, state, reference, model):
        pass


class TensorLaw:
    """Its result refuses to become an array, as a PyTorch tensor with a gradient does."""

    def command(self, time, state, reference, model):
        return self

    def __array__(self, *arguments, **options):
        raise RuntimeError("it requires grad")


class LibraryLaw:
    def command(self, time, state, reference, model):
        return json.loads("")


class SleepingLaw:
    def command(self, now, state, reference, model):
        while True:
            try:
                time.sleep(100)
            except Exception:
                continue


class WildLaw:
    def command(self, time, state, reference, model):
        state.position[:] = reference.position[:] = 0.0
        return 1e5 * (-1.0) ** np.arange(len(state.position))
