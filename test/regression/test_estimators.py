import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.utils.estimator_checks import check_estimator

from learning_control import InputError
from learning_control.regression import GPR, LWR
from learning_control.regression.local import LocalRegression

both = pytest.mark.parametrize("estimator", [GPR(), LWR()], ids=["gpr", "lwr"])


def sample(rows, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 2))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + noise * rng.standard_normal(rows)


@both
@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks(estimator):
    check_estimator(estimator)


@both
def test_learns_a_function_and_knows_its_error(estimator):
    x, truth = sample(300, seed=1, noise=0.0)
    model = clone(estimator).fit(*sample(400))
    mean, std = model.predict(x, return_std=True)
    assert np.std(mean - truth) < 0.06
    assert np.mean(np.abs(mean - truth) < 2 * std) > 0.85
    assert model.noise_variance_ == pytest.approx(0.01, rel=0.4)
    far, far_std = model.predict([[30.0, 0.0]], return_std=True)
    assert abs(far) < 15 and far_std > 5 * std.mean()


def test_classic_leave_one_out(outside_data):
    data = loadmat(outside_data / "course" / "doublependulumdata.mat")
    x, y = np.hstack([data["q"], data["qDot"], data["qDDot"]]), data["tau"]
    lwr = LWR(100, metric=[200, 200, 10, 10, 1, 1], ridge=0).fit(x, y)
    gpr = GPR(mean="zero", length_scale=30, signal_variance=20, noise=1).fit(x, y)
    assert np.median(lwr.leave_one_out() ** 2) ** 0.5 == pytest.approx(0.7276, abs=1e-3)
    assert np.mean(gpr.leave_one_out() ** 2) ** 0.5 == pytest.approx(2.0850, abs=1e-3)


def test_inducing_points_give_the_exact_process():
    (x, y), (queries, _) = sample(1000), sample(200, seed=1)
    ours = GPR(mean="zero", length_scale=[1, 2], signal_variance=2, noise=0.01).fit(x, y)
    exact = GaussianProcessRegressor(2.0 * RBF([1, 2]), alpha=0.01, optimizer=None).fit(x, y)
    (mean, std), (exact_mean, exact_std) = (m.predict(queries, True) for m in (ours, exact))
    assert len(ours.model_.points) < 200
    np.testing.assert_allclose(mean, exact_mean, atol=1e-3)
    np.testing.assert_allclose(std, exact_std, rtol=0.01)


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (LWR(0.3, metric=1.0, ridge=0.1, mean="zero"), 50),
        (GPR(mean="zero", length_scale=1.0, signal_variance=1.0, noise=0.01), 50),
        (GPR(mean="zero", length_scale=1.0, signal_variance=1.0, noise=0.01), 4100),
    ],
)
def test_leave_one_out_equals_refitting(estimator, rows):
    x, y = sample(rows)
    expected = y[0] - clone(estimator).fit(x[1:], y[1:]).predict(x[:1])[0]
    assert clone(estimator).fit(x, y).leave_one_out()[0] == pytest.approx(expected, abs=1e-4)


@both
@settings(max_examples=12)
@given(st.integers(1, 5), st.integers(1, 3), st.sampled_from([None, 0.0, 7.0]))
def test_variance_is_finite_on_degenerate_data(estimator, rows, repeats, constant):
    x, y = (np.repeat(part, repeats, axis=0) for part in sample(rows))
    model = clone(estimator).fit(x, y if constant is None else np.full_like(y, constant))
    mean, std = model.predict(np.vstack([x, x + 1e6]), return_std=True)
    assert np.isfinite([mean, std]).all() and (std >= 0).all()


@both
@settings(max_examples=5)
@given(st.integers(0, 100))
def test_a_thousand_times_y_gives_a_million_times_the_variance(estimator, seed):
    x, y = sample(40, seed)
    plain, scaled = (clone(estimator).fit(x, k * y).predict(x + 0.1, True)[1] for k in (1, 1000))
    np.testing.assert_allclose(scaled**2, 1e6 * plain**2, rtol=1e-3)


@pytest.mark.parametrize(
    "estimator", [LWR(-1.0), LWR(metric=[1, 2, 3]), GPR(noise=np.nan), GPR("cubic"), GPR(mean="?")]
)
def test_bad_settings_are_named(estimator):
    with pytest.raises(InputError, match=r"bandwidth|metric|noise|kernel|mean"):
        estimator.fit(*sample(5))


@given(st.integers(0, 99), st.sampled_from([0.003, 0.3, 30.0]), st.sampled_from([0.01, 1.0]))
def test_lwr_gives_a_batch_what_it_gives_each_query(seed, bandwidth, ridge):
    random = np.random.default_rng(seed)
    x = 1e4 + random.normal(size=(700, 3))
    local = LocalRegression(x, np.sin(x[:, :2]), np.ones(3), bandwidth, ridge, np.ones(2))
    queries = np.vstack([x[:20] + 0.01, 1e4 + random.normal(0, 5, (20, 3)), [[1e9, 0, 0]]])
    singly = np.array([local.predict(query) for query in queries]).transpose(1, 0, 2)
    np.testing.assert_allclose(local.predict(queries), singly, rtol=1e-6, atol=1e-8)
    rows = np.arange(0, 700, 17)
    singly = [local.leave_one_out(row[None], gap=9)[0] for row in rows]
    np.testing.assert_allclose(local.leave_one_out(rows, gap=9), singly, atol=1e-8)


@both
def test_the_short_ways_change_no_result_and_let_no_bad_query_through(estimator):
    x, y = sample(80)
    model = clone(estimator).fit(x, y)
    np.testing.assert_allclose(model.predict(x), model.predict(x.tolist(), return_std=True)[0])
    for bad in (np.array([[np.nan, 0.0]]), np.zeros((1, 3)), np.zeros(2), np.zeros((0, 2))):
        with pytest.raises(ValueError):
            model.predict(bad)
