import math

import numpy as np
import pytest

from learning_control import InputError, Log
from learning_control.dynamics.checks import matched_for_fit
from learning_control.logs import check_learnable, clean, prepare
from support.logs import swing

TRUE = swing(2000, 200.0)
BARE = TRUE.replace(velocity=None, acceleration=None)


def error(prepared, truth=TRUE, quantity="acceleration"):
    """RMS, as a share of the true signal's, against the truth at the prepared rows' times."""
    log, true = prepared.joined(), getattr(truth, quantity)
    expected = np.column_stack([np.interp(log.time, truth.time, column) for column in true.T])
    return np.sqrt(np.mean((getattr(log, quantity) - expected) ** 2) / np.mean(true**2))


def noisy(log, sigma=1e-4):
    noise = np.random.default_rng(0).normal(size=(2, *log.position.shape))
    return Log(log.position + sigma * noise[0], effort=log.effort + 5 * noise[1], time=log.time)


def test_a_noise_free_log_is_not_smoothed():
    prepared = prepare(BARE.replace(time=BARE.time + 1.7e9))
    assert prepared.cutoff == math.inf
    assert prepared.repairs.counts() == {}
    np.testing.assert_allclose(
        prepared.joined().acceleration[4:-4], TRUE.acceleration[4:-4], atol=1e-4
    )
    np.testing.assert_array_equal(prepared.joined().effort, TRUE.effort)


@pytest.mark.parametrize(
    ("hertz", "rate"), [((0.5, 0.8), 200), ((0.5, 0.8), 1000), ((3, 20), 1000)]
)
def test_noise_is_removed_without_lag_or_loss(hertz, rate):
    truth = swing(10 * rate, rate, hertz)
    prepared = prepare(noisy(truth, 3e-4))
    assert error(prepared, truth) < 0.01
    assert error(prepared, truth, "effort") < 0.05
    assert error(prepared, truth, "velocity") < 0.002


def test_a_small_quick_motion_survives():
    slow, quick = swing(10_000, 1000.0), swing(10_000, 1000.0, (8, 7))
    truth = slow.replace(**{k: v + 0.01 * quick.quantities[k] for k, v in slow.quantities.items()})
    assert error(prepare(noisy(truth, 1e-5)), truth) < 0.01


def test_a_coarse_encoder_that_mostly_rests_counts_as_noisy():
    position = np.round(np.r_[BARE.position[:800], np.tile(BARE.position[800], (1200, 1))], 3)
    assert prepare(Log(position, time=BARE.time)).cutoff < 30


def test_a_complete_log_only_loses_its_bad_rows():
    rows = np.random.default_rng(0).uniform(-3.5, 3.5, (4, 300, 2))
    rows[3, 7, 0] = np.nan
    for time in (None, np.arange(300) / 100):
        prepared = prepare(Log(*rows, time=time))
        assert prepared.repairs.counts() == {"incomplete_rows": 1}
        kept = list(prepared.joined().quantities.values())
        np.testing.assert_array_equal(kept, np.delete(rows, 7, axis=1))


@pytest.mark.parametrize("log", [BARE, TRUE], ids=["bare", "complete"])
def test_faults_are_mended_and_counted(log):
    position = log.position + np.array([2.5, 0])
    position[300, 1] += 0.4
    position[:, 0] = (position[:, 0] + np.pi) % (2 * np.pi) - np.pi
    order = np.r_[0:100, 99, 100:500, 501, 500, 502:900, 1100:2000]
    prepared = prepare(log.replace(position=position).rows(order))
    assert prepared.repairs.counts() == {
        "repeated_stamps": 1,
        "rows_out_of_order": 1,
        "gaps": 1,
        "wrapped_angles": (np.abs(np.diff(position[order, 0])) > np.pi).sum(),
        "encoder_glitches": 1,
    }
    assert len(prepared.stretches) == 2
    assert error(prepared) < 1e-3
    assert np.ptp(prepared.joined().position[:, 0]) == pytest.approx(2, abs=1e-3)


def test_late_stamps_on_even_rows():
    late = BARE.time + np.r_[0, np.random.default_rng(0).uniform(0, 0.003, 1998), 0]
    prepared = prepare(BARE.replace(time=late))
    assert prepared.repairs.jittered_stamps > 1000
    assert error(prepared) < 1e-3


def test_true_stamps_on_uneven_rows():
    dense = swing(20_000, 2000.0)
    rows = np.arange(0, 19_990, 10) + np.random.default_rng(0).integers(0, 6, 1999)
    assert error(prepare(dense.replace(velocity=None, acceleration=None).rows(rows))) < 2e-3


def test_a_restarted_clock_splits_the_log():
    twice = Log.joined([BARE, BARE])
    assert [len(stretch) for stretch in prepare(twice).stretches] == [2000, 2000]
    with pytest.raises(InputError, match="starts again"):
        clean(twice, bridge_gaps=True)


def test_zeros_before_the_first_reading_are_dropped():
    position = BARE.position.copy()
    position[:2] = 0
    prepared = prepare(BARE.replace(position=position))
    assert prepared.repairs.stray_rows == 2
    assert error(prepared) < 1e-3


@pytest.mark.parametrize("velocity", [0 * TRUE.velocity, np.nan * TRUE.velocity, TRUE.position])
def test_a_useless_velocity_is_derived(velocity):
    prepared = prepare(BARE.replace(velocity=velocity))
    assert prepared.repairs.unusable_rates == 2
    assert error(prepared) < 1e-3


def test_a_demonstration_is_bridged():
    (whole,), repairs = clean(BARE.rows(np.r_[0:500, 520:2000]), bridge_gaps=True)
    assert repairs.gaps == 1
    np.testing.assert_allclose(whole.position, TRUE.position, atol=0.04)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (BARE.replace(effort=None), "has no effort"),
        (BARE.replace(effort=0 * TRUE.effort), "zero throughout"),
        (BARE.replace(effort=np.nan * TRUE.effort), "NaN throughout"),
        (BARE.replace(effort=TRUE.effort * [1, np.nan]), "NaN for joint2"),
        (BARE.replace(position=1 + 1e-4 * TRUE.position), "never moves"),
        (BARE.rows(slice(0)), "no rows"),
        (BARE.replace(time=None), "no time.*--rate"),
        (BARE.replace(time=0 * BARE.time), "time stands still"),
        (noisy(TRUE, 1e-2).rows(slice(40)), "record for longer"),
    ],
)
def test_refusals(log, reason):
    with pytest.raises(InputError, match=reason):
        check_learnable(log)
        prepare(log, cutoff=5)


def test_matching_joints():
    named = TRUE.replace(names=["hip", "knee"])
    for log, _ in matched_for_fit([named, named.joints(["knee", "hip"]), TRUE], None):
        assert log.names == named.names
        np.testing.assert_array_equal(log.effort, TRUE.effort)
    with pytest.raises(InputError, match="has the joints hip, toe, but hip, knee are needed"):
        matched_for_fit([named, TRUE.replace(names=["hip", "toe"])], None)
