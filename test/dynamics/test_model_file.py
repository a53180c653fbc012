import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics, Log, read_log
from learning_control.logs import write_csv
from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, noisy_log, waves

SAMPLES = Path(__file__).parents[1] / "samples"
# What release 0.1.1 itself predicted with each of its files.
RELEASED = json.loads((SAMPLES / "model_predictions_v1.json").read_text())
ARM, STATE = arm_urdf("zy"), waves(2, seed=0, rows=60)
LOG = noisy_log(STATE, arm_torque(UrdfRobot(ARM), STATE), 0.1)


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "lwr"}, {"urdf": ARM}, {"classic": 30}, {"method": "lwr", "classic": 100}],
    ids=["gpr", "lwr", "urdf", "classic gpr", "classic lwr"],
)
def test_a_loaded_model_is_the_saved_one(tmp_path, options):
    model = InverseDynamics.fit(LOG, **options)
    model.save(tmp_path / "model")
    loaded = InverseDynamics.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict(*STATE), model.predict(*STATE), rtol=1e-9)
    np.testing.assert_array_equal(loaded.noise_variance, model.noise_variance)
    assert (loaded.names, loaded.summary) == (model.names, model.summary)


@pytest.mark.parametrize("name", RELEASED)
def test_version_1_predicts_and_learns_as_it_did_also_after_saving(tmp_path, name):
    InverseDynamics.load(SAMPLES / name).save(tmp_path / "again.npz")
    states = np.array([[0.3, -0.5, 0.01, 0.4, 1, -2], [9, -7, 3, 0, 0, 5], [0.1, 0.2, 0, 0, 0, 0]])
    state, expected = np.hsplit(states, 3), RELEASED[name]
    for path in (SAMPLES / name, tmp_path / "again.npz"):
        model = InverseDynamics.load(path)
        assert model.names == ("joint1", "joint2")
        assert model.includes_gravity == (name != "model_urdf_v1.npz")
        for found in (model.predict(*state), model.predict_motion(Log(*state, time=[0, 1, 2]))):
            np.testing.assert_allclose(found, [expected["torque"], expected["variance"]], 1e-7)
        assert all(link.mass.value > 0 for link in model.parameters().links.values())
        for _ in range(3):
            model.update(*np.split(states[0], 3), [2.0, -3.0])
        np.testing.assert_allclose(model.predict(*state)[0], expected["torque_after_updates"], 1e-7)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 3}, {}, "newer than this release"),
        ({"names": ["a", "b", "c"]}, {}, "damaged"),
        ({"bodies": {"kind": "urdf", "text": "arm.urdf"}}, {}, "not XML"),
        ({"bodies": {"kind": "urdf", "text": "<robot><xacro:if/></robot>"}}, {}, "is a xacro"),
        ({}, {"parameters.mean": np.zeros(3)}, "damaged"),
        ({}, {"parameters.drift": np.zeros(3)}, "damaged"),
        ({}, {"calibration.noise": np.array([np.nan, 1.0])}, "must be finite"),
        ({}, {"calibration.noise": np.array([print, 1.0])}, "damaged"),
    ],
)
def test_altered_files_are_refused(tmp_path, header, arrays, message):
    with np.load(SAMPLES / "model_v1.npz") as sample:
        text = json.dumps(json.loads(str(sample["header"])) | header)
        np.savez(tmp_path / "model.npz", **{**sample, "header": text, **arrays})
    with pytest.raises(InputError, match=f"model.npz: .*{message}"):
        InverseDynamics.load(tmp_path / "model.npz")


def test_a_model_keeps_its_effort_scale_and_its_parameters_before_updates(tmp_path):
    write_csv(LOG.replace(effort=LOG.effort / [2.0, -4.0]), tmp_path / "amperes.csv")
    log = read_log(tmp_path / "amperes.csv", effort_scale="2,-4").joints(["joint2", "joint1"])
    model = InverseDynamics.fit(log)
    fitted = model.predictor.parameters.mean.copy()
    model.update(log.position, log.velocity, log.acceleration, log.effort + 3.0)
    model.save(tmp_path / "model.npz")
    loaded = InverseDynamics.load(tmp_path / "model.npz")
    assert loaded.effort_scale.tolist() == [-4.0, 2.0]
    assert loaded.predictor.parameters.initial_mean.tolist() == fitted.tolist()
    assert loaded.predictor.parameters.mean.tolist() != fitted.tolist()


def test_predicting_needs_only_numpy_and_scipy():
    code = (
        "import sys; from learning_control import InverseDynamics;"
        "InverseDynamics.load(sys.argv[1]).predict([0, 0], [0, 0], [0, 0]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, SAMPLES / "model_v1.npz"]
    modules = set(subprocess.check_output(command, text=True).split())
    assert "learning_control.regression.gaussian_process" in modules
    assert not modules & {"sklearn", "pandas", "pinocchio", "matplotlib", "numba", "scipy.optimize"}
