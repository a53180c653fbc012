import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

from learning_control import InputError
from learning_control.regression import (
    GaussianProcess,
    Hyperparameters,
    LogNormal,
    Priors,
)
from learning_control.regression.kernels import KERNELS
from learning_control.regression.likelihood import likelihood_and_gradient
from learning_control.regression.prior_mean import MEANS

GIVEN = Hyperparameters(np.array([0.7, 1.5, 3.0]), 2.0, 0.05)
PEERS = {
    "squared_exponential": RBF(GIVEN.length_scales),
    "matern32": Matern(GIVEN.length_scales, nu=1.5),
    "matern52": Matern(GIVEN.length_scales, nu=2.5),
}


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 3))
    y = np.column_stack([np.sin(2 * x[:, 0]) + x[:, 1], 5 * np.cos(x[:, 0]) * x[:, 1]])
    return x, y + 0.1 * rng.standard_normal(y.shape)


def held(kernel="squared_exponential"):
    return GaussianProcess(
        kernel, "zero", scale_outputs=False, max_iterations=0, hyperparameters=GIVEN
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_agrees_with_scikit_learn(kernel):
    (x, y), (queries, _) = sample(40), sample(9, seed=1)
    ours = held(kernel).fit(x, y)
    peer = GaussianProcessRegressor(2.0 * PEERS[kernel], alpha=0.05, optimizer=None).fit(x, y)
    np.testing.assert_allclose(ours.predict(queries), peer.predict(queries, True), atol=1e-8)
    assert ours.log_marginal_likelihood == pytest.approx(peer.log_marginal_likelihood_value_)


@pytest.mark.parametrize("kernel", KERNELS.values())
def test_likelihood_gradient_matches_finite_differences(kernel):
    data, at = (kernel, *sample(30)), GIVEN.logarithms(3)
    numeric = approx_fprime(at, lambda point: likelihood_and_gradient(point, *data)[0], 1e-7)
    np.testing.assert_allclose(likelihood_and_gradient(at, *data)[1], numeric, rtol=1e-4)


def test_finds_the_noise_and_the_input_that_does_not_matter():
    x, y = sample(150)
    gp = GaussianProcess().fit(x, y[:, 0])
    assert gp.noise_variance == pytest.approx(0.01, rel=0.3)
    assert gp.hyperparameters.length_scales[2] > 20 * gp.hyperparameters.length_scales[0]


def test_priors_and_fixed_noise_hold():
    priors = Priors(length_scales=LogNormal(0.5, width=1e-3))
    found = GaussianProcess(noise=0.2, priors=priors).fit(*sample(30)).hyperparameters
    np.testing.assert_allclose(found.length_scales, 0.5, rtol=0.01)
    assert found.noise == pytest.approx(0.2)


def test_a_refit_starts_where_the_last_ended():
    gp = GaussianProcess(max_iterations=2)
    first, second = (gp.fit(*sample(40)).log_marginal_likelihood for _ in range(2))
    assert second > first + 1


def test_leave_one_out_equals_refitting():
    x, y = sample(20)
    without_first = held().fit(x[1:], y[1:]).predict(x[:1])[0][0]
    np.testing.assert_allclose(held().fit(x, y).leave_one_out()[0], y[0] - without_first)


def test_a_linear_mean_extrapolates():
    x = np.linspace(0, 1, 5)[:, None]
    mean, _ = GaussianProcess(mean="linear").fit(x, 3 * x[:, 0] + 1).predict([[10.0]])
    assert mean == pytest.approx([31.0])


@given(
    st.sampled_from(list(KERNELS)),
    st.sampled_from(MEANS),
    st.integers(1, 6),
    st.integers(1, 3),
    st.sampled_from([None, 0.0, 7.0]),
)
def test_variance_is_finite_on_degenerate_data(kernel, mean, rows, repeats, constant):
    x, y = (np.tile(part, (repeats, 1)) for part in sample(rows))
    y = y if constant is None else np.full_like(y, constant)
    for noise in (None, 0.0):
        results = GaussianProcess(kernel, mean, noise).fit(x, y).predict(x + 0.1)
        assert all(np.isfinite(result).all() for result in results)
        assert (results[1] >= 0).all()


@given(st.integers(0, 100), st.sampled_from(MEANS))
def test_units_of_y_do_not_matter(seed, mean):
    x, y = sample(25, seed)
    plain, scaled = (GaussianProcess(mean=mean).fit(x, y * k).predict(x + 0.1) for k in (1, 1000))
    np.testing.assert_allclose(np.multiply(plain, 1000), scaled, rtol=0.01, atol=1)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="matern32"):
        GaussianProcess("cubic").fit(*sample(3))
    with pytest.raises(InputError, match="y must be finite"):
        GaussianProcess().fit([[0.0]], [np.nan])
