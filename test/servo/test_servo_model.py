"""`ServoModel` on arms in MuJoCo, its file, and its commands."""

import json
from pathlib import Path

import numpy as np
import pytest

from learning_control import InputError, Log, ServoModel, read_log, read_logs
from learning_control.cli import build_app
from learning_control.logs import write_csv
from learning_control.servo import corrected_trajectory

pytest.importorskip("mujoco", reason="MuJoCo is not installed")
from support.servo_arms import ServoArm, best_shift_error, error  # isort: skip

pytestmark = pytest.mark.xdist_group("servo_model")
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def arm():
    return ServoArm()


@pytest.fixture(scope="module")
def log(arm):
    return arm.sines(20)


@pytest.fixture(scope="module")
def model(arm, log):
    return ServoModel.fit(log, arm.urdf)


def lagging(seconds=8.0, step=0.01, lag=0.05, sag=0.02):
    """A log of one joint, whose command is exactly position + lag velocity + sag."""
    time = np.arange(0.0, seconds, step)
    position = np.sin(2 * time) + 0.3 * np.sin(5.3 * time)
    velocity = 2 * np.cos(2 * time) + 1.59 * np.cos(5.3 * time)
    return Log(position, time=time, command=position + lag * velocity + sag)


def run(*arguments):
    assert not build_app()(list(map(str, arguments)), standalone_mode=False)


def test_a_new_motion_is_followed_twenty_times_better(arm, log, model):
    time, wanted = arm.task()
    plain = arm.play(wanted)[1]
    learned = error(wanted, arm.play(model.commands(time, wanted))[1])
    assert learned < error(wanted, plain) / 50
    assert learned < best_shift_error(wanted, plain) / 30
    without_urdf = ServoModel.fit(log).commands(time, wanted)
    assert error(wanted, arm.play(without_urdf)[1]) < error(wanted, plain) / 15


@pytest.mark.parametrize("flaw", [{"backlash": 0.006}, {"integral_rate": 3.0}, {"delay": 0.1}])
def test_backlash_an_integrator_and_a_long_delay_are_learned(flaw):
    arm = ServoArm("so101", encoder_bits=12, **flaw)
    model, (time, wanted) = ServoModel.fit(arm.sines(15), arm.urdf), arm.task()
    plain, learned = (arm.play(u)[1] for u in (wanted, model.commands(time, wanted)))
    assert error(wanted, learned) < error(wanted, plain) / 15
    assert bool(model.integral_rate) == ("integral_rate" in flaw)


def test_a_joint_that_only_sags_in_the_log_is_still_moved_by_its_commands(arm, log):
    held = log.command[:1000].copy()
    held[:, 1] = arm.home[1]
    sagging = Log(arm.play(held)[0], time=log.time[:1000], names=log.names, command=held)
    model, (time, wanted) = ServoModel.fit(sagging, arm.urdf), arm.task()
    assert model.summary["moved"] == [True, False, True, True, True, True]
    learned, plain = (arm.play(u)[1][:, 1] for u in (model.commands(time, wanted), wanted))
    assert error(wanted[:, 1], learned) < 0.7 * error(wanted[:, 1], plain)


def test_any_unit_gives_the_same_commands(arm, log):
    log, (time, wanted) = log.joints(log.names[:3]), arm.task()

    def in_steps(angle):
        return 2048 + 651.9 * angle

    stepped = log.replace(position=in_steps(log.position), command=in_steps(log.command))
    expected = in_steps(ServoModel.fit(log).commands(time, wanted[:, :3]))
    found = ServoModel.fit(stepped).commands(time, in_steps(wanted[:, :3]))
    np.testing.assert_allclose(found, expected, atol=0.01)
    with pytest.raises(InputError, match="a URDF needs radians"):
        ServoModel.fit(stepped, arm.urdf)


def test_commands_do_not_depend_on_the_times_that_are_asked_for():
    model = ServoModel.fit(lagging())
    uneven = np.sort(np.random.default_rng(0).uniform(0, 3, 900))
    for time in (np.arange(0, 3, 0.001), np.arange(0, 3, 1 / 30), 1.7e9 + uneven):
        phase = 3 * (time - time[0])
        expected = np.sin(phase) + 0.15 * np.cos(phase) + 0.02
        inner = slice(len(time) // 10, -len(time) // 10)
        found = model.commands(time, np.sin(phase))
        np.testing.assert_allclose(found[inner, 0], expected[inner], atol=1e-3)
    assert model.commands([5.0], [[0.3]]) == pytest.approx(0.32, abs=1e-3)


def test_the_last_command_of_a_path_that_brakes_hard_is_that_of_rest(arm, model):
    time = np.linspace(0.0, 0.5, 51)
    wanted = arm.home + 5 * (time[:, None] - 0.5) ** 2
    resting = model.commands(np.arange(151) / 100, np.vstack([wanted, *[arm.home] * 100]))
    np.testing.assert_allclose(model.commands(time, wanted)[-1], resting[-1], atol=1e-5)


def test_a_command_that_is_logged_while_it_is_held_counts_from_when_it_was_sent():
    log = lagging(step=0.002)
    held = log.replace(command=log.command[np.arange(len(log)) // 10 * 10])
    assert ServoModel.fit(held).summary["lag"] == pytest.approx([0.05], abs=0.001)


@pytest.mark.parametrize("centre", [np.pi, 2 * np.pi])
def test_wrapped_states_may_have_commands_that_count_turns(centre):
    log = lagging()
    wrapped = (centre + log.position + np.pi) % (2 * np.pi) - np.pi
    model = ServoModel.fit(log.replace(position=wrapped, command=centre + log.command))
    assert model.commands([0.0], [[centre]]) == pytest.approx(centre + 0.02, abs=1e-3)


def test_corrections_shrink_where_the_model_is_unsure_and_keep_to_a_limit():
    log = lagging()
    still = np.zeros_like(log.position)
    both = Log(
        np.hstack([log.position, still]), time=log.time, command=np.hstack([log.command, still])
    )
    model, time = ServoModel.fit(both), np.arange(0, 2, 0.01)
    assert model.summary["moved"] == [True, False]
    states = np.array([[[0.0, 0.0], [1.0, 0.0], [0.0, 0.0]], [[0.0, 1.0], [0.0, 3.0], [0.0, 0.0]]])
    seen, unseen = model.confidence(model.regressor.terms(states, np.zeros((2, 2, 4))))
    assert seen[0] > 0.99
    assert unseen[1] < 0.5
    wanted = np.column_stack([np.sin(3 * time), 0 * time])
    assert np.abs(model.commands(time, wanted, limit=0.03) - wanted).max() == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda log: log.replace(command=None), "no commanded positions"),
        (lambda log: log.replace(command=log.position), "commands equal its positions"),
        (lambda log: log.replace(command=-log.command), "does not follow its command"),
        (lambda log: log.replace(command=np.degrees(log.command)), "does not follow its command"),
        (lambda log: log.replace(position=0 * log.position), "never moves"),
        (lambda log: log.replace(time=None), "has no time"),
        (lambda log: log.rows(slice(100)), "record 30 s or more"),
        (lambda log: [], "no log"),
    ],
)
def test_a_log_that_cannot_teach_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        ServoModel.fit(change(lagging()))


def test_joints_and_rows_without_commands_are_left_out():
    log = lagging()
    command = np.hstack([log.command, np.nan * log.command])
    command[:200] = np.nan
    position = np.hstack([log.position, 0 * log.position])
    model = ServoModel.fit(Log(position, time=log.time, names=["arm", "finger"], command=command))
    assert model.names == ("arm",)
    assert "finger had no commands" in model.summary["notes"][0]


@pytest.mark.parametrize(
    ("time", "wanted", "words"),
    [
        ([0, 1], np.zeros((2, 5)), "must be .samples, joints."),
        ([1, 0], np.zeros((2, 6)), "time must rise"),
        ([0, 1], np.full((2, 6), np.nan), "must be finite"),
        ([0, 1e9], np.zeros((2, 6)), "in seconds"),
    ],
)
def test_a_bad_path_is_refused(model, time, wanted, words):
    with pytest.raises(InputError, match=words):
        model.commands(time, wanted)


def test_the_file_gives_the_same_commands_and_damage_is_named(arm, model, tmp_path):
    model.save(path := tmp_path / "servo.npz")
    loaded = ServoModel.load(path)
    np.testing.assert_array_equal(loaded.commands(*arm.task()), model.commands(*arm.task()))
    with np.load(path) as members:
        np.savez(tmp_path / "short.npz", **{**members, "weights": members["weights"][:, :-1]})
    with pytest.raises(InputError, match=r"short\.npz: is cut off, damaged"):
        ServoModel.load(tmp_path / "short.npz")
    with pytest.raises(InputError, match="give a servo model file"):
        ServoModel.load(SAMPLES / "model_v1.npz")


@pytest.mark.parametrize("name", ["servo_v1", "servo_urdf_v1"])
def test_version_1_opens_and_gives_the_commands_that_it_gave(name):
    stored = json.loads((SAMPLES / "servo_commands_v1.json").read_text())
    commands = ServoModel.load(SAMPLES / f"{name}.npz").commands(stored["time"], stored["wanted"])
    np.testing.assert_allclose(commands, stored[name], atol=1e-7)


def test_a_sparse_plan_is_filled_in_corrected_and_kept_within_the_limits(arm, model):
    _, wanted = arm.task()
    poses = np.column_stack([wanted[[0, 150, 300]], [0.0, 0.01, 0.02]])[:, ::-1]
    names = (*model.names, "finger")[::-1]
    plan = Log(poses, velocity=0 * poses, time=[0.0, 1.5, 3.0], names=names)
    corrected = corrected_trajectory(model, plan)
    assert corrected.names == names
    assert corrected.position[::150, 0] == pytest.approx([0.0, 0.01, 0.02])
    assert not corrected.velocity[[0, -1]].any()
    reached = arm.play(corrected.joints(model.names).position)[1]
    assert np.abs(reached[[150, 300]] - wanted[[150, 300]]).max() < 0.003

    limits = model.regressor.robot.limits
    to_the_limit = np.array([arm.home, arm.home])
    to_the_limit[1, 2] = limits.upper[2]
    fast = corrected_trajectory(model, Log(to_the_limit, time=[0.0, 0.85], names=model.names))
    assert fast.position[:, 2].max() <= limits.upper[2]
    assert np.diff(fast.position[:, 2]).max() <= 1.0501 * 0.01 * limits.velocity[2]
    with pytest.raises(InputError, match="units differ"):
        corrected_trajectory(model, plan.replace(position=np.degrees(poses)))


def test_the_commands_fit_and_correct(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(log := lagging(), "log.csv")
    write_csv(log.replace(command=None), "plan.csv")
    run("fit", "log.csv", "--servo", "-o", "servo.npz", "--json")
    assert json.loads(capsys.readouterr().out)["lag"] == pytest.approx([0.05], abs=0.001)
    run("correct", "servo.npz", "plan.csv", "-o", "corrected.csv")
    found = read_log("corrected.csv").position
    np.testing.assert_allclose(found[30:-30], log.command[30:-30], atol=1e-3)
    for output, words in (("plan.csv", "also an input"), ("corrected.csv", "exists already")):
        with pytest.raises(InputError, match=words):
            run("correct", "servo.npz", "plan.csv", "-o", output)
    for row, words in ((",1,1", "lose a point"), ("1,,1", "empty cells")):
        Path("holed.csv").write_text(f"time_s,position:a,position:b\n0,0,0\n{row}\n2,1,1\n")
        with pytest.raises(InputError, match=words):
            run("correct", "servo.npz", "holed.csv", "-o", "other.csv")
    rows = [f'{time},"[a, b]","[{a}, 1]"' for time, a in ((0, 0), (1, "x"), (2, 1), (3, 1))]
    Path("messages.csv").write_text("\n".join(["time_s,name,position", *rows, ""]))
    with pytest.raises(InputError, match="lose a point"):
        run("correct", "servo.npz", "messages.csv", "-o", "other.csv")
    with pytest.raises(InputError, match="are for torques"):
        run("fit", "log.csv", "--servo", "--method=lwr", "-o", "other.npz")


def test_the_real_so101_with_one_episode_left_out(outside_data):
    pytest.importorskip("pyarrow")
    episodes = [log.joints(log.names[:5]) for log in read_logs([outside_data / "lerobot"])]
    errors = []
    for left_out in episodes:
        model = ServoModel.fit([log for log in episodes if log is not left_out])
        errors.append(model.commands(left_out.time, left_out.position) - left_out.command)
    assert np.sqrt(np.mean(np.vstack(errors) ** 2)) <= 1.3
