import numpy as np
import pytest
from scipy.io import savemat

from learning_control import InputError
from learning_control.kinematics import read_arm_data
from learning_control.plants import Arm

RNG = np.random.default_rng(0)
Q = Arm().random_poses(200, RNG)
QNET = np.cos(Q + np.array([np.pi / 2, 0, 0]))
CLASSIC = {"train_x": Arm().tip(Q), "train_q": Q, "train_qnet": QNET}
W1, W2 = RNG.normal(size=(6, 4)), RNG.normal(size=(2, 7))


@pytest.fixture
def read(tmp_path):
    def saved(variables):
        savemat(tmp_path / "arm.mat", {k: v for k, v in variables.items() if v is not None})
        return read_arm_data(tmp_path / "arm.mat")

    return saved


@pytest.mark.parametrize(
    "variables",
    [
        CLASSIC,
        {name: value.T for name, value in CLASSIC.items()},
        {name: value.round(4).astype(np.float32) for name, value in CLASSIC.items()},
        {"recording": CLASSIC, "note": "Tuesday"},
    ],
    ids=["rows", "columns", "rounded", "struct"],
)
def test_pairs_are_read_however_they_were_saved(read, variables):
    samples, forward = read(variables)
    np.testing.assert_allclose(samples.joints, Q, atol=1e-4)
    np.testing.assert_allclose(samples.tips, CLASSIC["train_x"], atol=1e-4)
    np.testing.assert_array_equal(samples.upper, Arm().upper)
    assert forward is None


def test_without_qnet_the_limits_are_those_seen(tmp_path):
    np.savez(tmp_path / "arm.npz", train_x=CLASSIC["train_x"], train_q=Q - 1)
    np.testing.assert_allclose(read_arm_data(tmp_path / "arm.npz").samples.lower, Q.min(axis=0) - 1)


@pytest.mark.parametrize("unit", [np.tanh, lambda u: 1 / (1 + np.exp(-u))])
@pytest.mark.parametrize("bias_first", [False, True])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_the_layout_of_a_forward_model_is_found_from_the_pairs(read, unit, bias_first, turn):
    def with_bias(signal):
        return np.insert(signal, 0 if bias_first else signal.shape[1], 1, axis=1)

    tips = with_bias(unit(with_bias(QNET) @ W1.T)) @ W2.T
    data = read(CLASSIC | {"train_x": tips, "fwd_Weight1": turn(W1), "fwd_Weight2": turn(W2)})
    np.testing.assert_allclose(data.forward(QNET), tips, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_x": None}, "has no train_x.*found: train_q"),
        ({"train_q": Q[:150]}, r"train_x is \(200, 2\) and train_q \(150, 3\)"),
        ({"train_q": np.degrees(Q)}, "give radians"),
        ({"train_q": Q * [1, np.nan, 1]}, "train_q must be finite"),
        ({"train_q": Q * [1, 0, 1]}, "joint 2 never moves"),
        ({"train_q": Q - 1}, "leaves the ranges"),
        ({"train_q": ["one", "two"]}, "train_q must be an array of numbers"),
        ({"train_qnet": np.cos(Q)}, r"train_qnet\(1, 1\) is"),
        ({"train_qnet": QNET[:, :2]}, r"train_qnet is \(200, 2\)"),
        ({name: value[:10] for name, value in CLASSIC.items()}, "has 10 pairs"),
        ({"fwd_Weight1": W1}, "has no fwd_Weight2"),
        ({"fwd_Weight1": W1, "fwd_Weight2": W2[:, 1:]}, r"\(2, 6\); give .*hidden \+ 1"),
        ({"fwd_Weight1": W1, "fwd_Weight2": W2}, "misses train_x by"),
    ],
)
def test_a_mismatch_is_named(read, change, message):
    with pytest.raises(InputError, match=f"arm.mat: .*{message}"):
        read(CLASSIC | change)


@pytest.mark.parametrize("name", ["arm.mat", "arm.npz", "arm.csv"])
@pytest.mark.parametrize("content", [b"", b"q1,q2,x,y\n" * 30])
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_arm_data(tmp_path / name)
