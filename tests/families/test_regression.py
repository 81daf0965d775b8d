import csv
import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import conjugate as cj
from conjugate_families import LinearRegression, LinearRegressionKnownVariance, NormalInverseGamma
from tests import exact_matrices as exact
from tests.exact_matrices import precisely, promised

PRECISION = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.7]])
MEAN = np.array([1.0, -2.0, 0.5])
UNKNOWN = LinearRegression(mean=MEAN, precision=PRECISION, alpha=2.5, beta=7)
KNOWN = LinearRegressionKnownVariance(mean=MEAN, covariance=PRECISION, noise_sd=1.7)
REFERENCES = [LinearRegression.reference(3), LinearRegressionKnownVariance.reference(3, noise_sd=2)]


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    return design, design @ [3, -1, 2] + rng.normal(size=n)


def unix_seconds(n):
    rng = np.random.default_rng(0)
    seconds = np.arange(float(n))
    design = np.column_stack([np.ones(n), 1.7e9 + seconds, rng.normal(size=n)])
    return design, 3 + 0.5 * seconds + rng.normal(size=n)


def in_one_batch(prior, design, y):
    return prior.update(y, design=design)


def row_by_row(prior, design, y):
    for row, value in zip(design, y, strict=True):
        prior = prior.update(value, design=row)
    return prior


def in_shards(prior, design, y):
    return prior.update(sum(prior.summarize(y[i::5], design=design[i::5]) for i in range(5)))


def by_trajectory(prior, design, y):
    return prior.trajectory(y, design=design)[-1]


def by_stream(prior, design, y):
    stream = cj.SequentialUpdater(prior)
    for row, value in zip(design, y, strict=True):
        stream.observe(value, design=row)
    return stream.posterior


ROUTES = [in_one_batch, row_by_row, in_shards, by_trajectory, by_stream]
every_route = pytest.mark.parametrize("route", ROUTES)


def least_squares(design, y, precision=None, mean=None):
    """The minimiser and the minimum, from the normal equations at 120 digits."""
    p = design.shape[1]
    x, y = exact.matrix(design), exact.matrix(y)
    precision = exact.matrix(np.zeros((p, p)) if precision is None else precision)
    mean = exact.matrix(np.zeros(p) if mean is None else mean)
    b = mp.lu_solve(precision + x.T * x, precision * mean + x.T * y)
    squares = (y - x * b).T * (y - x * b) + (b - mean).T * precision * (b - mean)
    return exact.floats(b), float(squares[0])


@every_route
def test_longley_as_certified_by_nist(shared_data, route):
    lines = [line for line in shared_data("longley.csv").read_text().splitlines() if line[0] != "#"]
    table = list(csv.DictReader(lines))
    design = np.array([[1, *[float(row[f"x{j}"]) for j in range(1, 7)]] for row in table])
    y = np.array([float(row["y"]) for row in table])
    certified = [
        -3482258.63459582,
        15.0618722713733,
        -0.0358191792925910,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355,
    ]
    rtol = 1e-10 if route is in_one_batch else 1e-8
    for prior in (
        LinearRegression.reference(7),
        LinearRegressionKnownVariance.reference(7, noise_sd=3),
    ):
        assert_allclose(route(prior, design, y).mean, certified, rtol=rtol)


@every_route
@precisely
def test_unix_seconds(route):
    design, y = unix_seconds(200)
    coefficients, squares = least_squares(design, y)
    posterior = route(REFERENCES[0], design, y)
    rtol = 1e-11 if route is in_one_batch else 1e-7
    assert_allclose(posterior.mean[:2], coefficients[:2], rtol=rtol)
    assert posterior.beta == pytest.approx(squares / 2, rel=10 * rtol)


@pytest.mark.parametrize("noise", [1, 1e-3, 1e-7])
@pytest.mark.parametrize("likeness", [0, 5, 30, 1e6])
@precisely
def test_many_rows_keep_the_accuracy_of_qr(likeness, noise):
    design, _ = sample(600)
    design[:, 2] += likeness * design[:, 1]
    y = design @ [3, -1, 1 / (1 + likeness)] + noise * np.random.default_rng(1).normal(size=600)
    coefficients, squares = least_squares(design, y)
    posterior = REFERENCES[0].update(y, design=design)
    allowed = 3e-14 * (1 + likeness)
    assert_allclose(posterior.mean, coefficients, rtol=0, atol=allowed * abs(coefficients).max())
    assert 2 * posterior.beta == pytest.approx(squares, rel=allowed / noise, abs=0)


def test_the_reference_posterior_gives_the_classical_interval():
    design, y = sample(12)
    line = stats.linregress(design[:, 1], y)
    posterior = LinearRegression.reference(2).update(y, design=design[:, :2])
    expected = stats.t(10, line.slope, line.stderr).interval(0.95)
    assert posterior.parameter.marginal("coefficients", 1).interval(0.95) == pytest.approx(expected)


def test_an_intercept_alone_is_the_normal_model():
    y = sample(9)[1]
    normal = NormalInverseGamma(mean=2, kappa=0.3, alpha=1.5, beta=4)
    line = LinearRegression(mean=[2], precision=[[0.3]], alpha=1.5, beta=4)
    assert line.log_evidence(y, design=np.ones(9)) == pytest.approx(normal.log_evidence(y))
    found = line.update(y, design=np.ones((9, 1))).predictive(design=[1]).interval(0.9)
    assert found == pytest.approx(normal.update(y).predictive().interval(0.9))


@every_route
@pytest.mark.parametrize("prior", REFERENCES)
def test_the_reference_is_improper_until_the_data_suffice(prior, route):
    design, y = sample(4)
    enough = 4 if isinstance(prior, LinearRegression) else 3
    for n in range(5):
        assert route(prior, design[:n], y[:n]).is_proper == (n >= enough)
    with pytest.raises(cj.ImproperPriorError):
        route(prior, design[:2], y[:2]).predictive(design=design[0])


@every_route
def test_a_perfect_fit_leaves_the_variance_improper(route):
    design, _ = sample(20)
    posterior = route(REFERENCES[0], design, design @ [0.1, 0.2, 0.3])
    assert not posterior.is_proper
    assert_allclose(posterior.mean, [0.1, 0.2, 0.3])


def collinear(kind, n=40):
    design, y = sample(n)
    ones, u, v = design.T
    start, duration = np.round(1.7e9 + 1e4 * u), np.round(100 * abs(v))
    columns = {
        "repeated": [u, u, v],
        "sum": [u, v, 0.3 * u - 0.7 * v],
        "dummies": [ones, u > 0, u <= 0],
        "unused": [0 * u, u, v],
        "times": [start, start + duration, duration],
    }
    return np.column_stack(columns[kind]), y


@every_route
@pytest.mark.parametrize("kind", ["repeated", "sum", "dummies", "unused", "times"])
@precisely
def test_collinear_columns(kind, route):
    design, y = collinear(kind)
    # Each update may lose a rounding times the condition number, which is 1e10 for the times.
    rtol = max(1e-11, 1e-15 * np.linalg.cond(np.vstack([design, np.eye(3)])))
    assert_allclose(
        route(UNKNOWN, design, y).mean, least_squares(design, y, PRECISION, MEAN)[0], rtol=rtol
    )
    assert not any(route(prior, design, y).is_proper for prior in REFERENCES)
    # One row that breaks the tie is enough, and nothing that came before it has been lost.
    rescued = route(REFERENCES[0], design, y).update(2.0, design=[1, 5, -3])
    coefficients, squares = least_squares(np.vstack([design, [1, 5, -3]]), [*y, 2])
    assert rescued.is_proper
    assert_allclose(rescued.mean, coefficients, rtol=rtol)
    assert 2 * rescued.beta == pytest.approx(squares, rel=rtol)


@pytest.mark.parametrize("kind", ["repeated", "sum", "dummies", "unused", "times"])
def test_many_collinear_rows_stay_improper(kind):
    design, y = collinear(kind, 400_000)
    assert not REFERENCES[0].update(y, design=design).is_proper


@pytest.mark.parametrize("strength", [1e-6, 1, 1e12])
@pytest.mark.parametrize("alpha", [1e-6, 3, 1e12])
@pytest.mark.parametrize(
    ("data", "distance"),
    [(sample(7), 0), (sample(7), 1e9), (collinear("sum", 7), 0), (sample(1), 0)],
)
@precisely
def test_evidence_is_the_joint_density_of_the_responses(data, distance, alpha, strength):
    (design, y), mean, precision = data, MEAN + distance, strength * PRECISION
    x = exact.matrix(design)
    loc, spread = x * exact.matrix(mean), x * exact.matrix(precision) ** -1 * x.T + mp.eye(len(y))
    prior = LinearRegression(mean=mean, precision=precision, alpha=alpha, beta=2 * alpha)
    assert prior.log_evidence(y, design=design) == promised(
        exact.log_t(y, 2 * alpha, loc, 2 * spread)
    )
    spread = x * exact.matrix(precision) * x.T + 4 * mp.eye(len(y))
    prior = LinearRegressionKnownVariance(mean=mean, covariance=precision, noise_sd=2)
    assert prior.log_evidence(y, design=design) == promised(exact.log_normal(y, loc, spread))


# Not row by row: each belief on the way would round a mean near 1e9, as any float must.
@pytest.mark.parametrize("route", [route for route in ROUTES if route is not row_by_row])
@pytest.mark.parametrize(
    ("mean", "precision", "design", "y"),
    [
        ([2, 3, 7e8], np.diag([3.0, 7, 5e9]), [[7, 5e8, 4], [5e8, 4, 9]], [4, 9]),
        (MEAN + 1e9, PRECISION, [[1e6 + 7, 1e6 + 5, 2e6]], [1e6]),
        (
            [1e6 + 0.0031, 1e6 + 0.093],
            [[0.0021, 0.05529], [0.05529, 5.5]],
            [[1e6 + 8.6, 1e6]],
            [1e6],
        ),
        (MEAN * 1e9, 1e-24 * PRECISION, *sample(6)),
    ],
)
@precisely
def test_prior_and_rows_of_very_different_sizes(route, mean, precision, design, y):
    design, y = np.array(design, float), np.array(y, float)
    coefficients, squares = least_squares(design, y, precision, mean)
    posterior = route(LinearRegression(mean=mean, precision=precision, alpha=1, beta=1), design, y)
    assert_allclose(posterior.mean, coefficients, rtol=1e-11)
    assert posterior.beta == pytest.approx(1 + squares / 2, rel=1e-11)


@precisely
def test_evidence_on_unix_seconds():
    (design, y), precision = unix_seconds(25), np.diag([1e-18, 1, 1])
    x = exact.matrix(design)
    expected = exact.log_t(y, 4, 0 * y, x * exact.matrix(precision) ** -1 * x.T + mp.eye(25))
    prior = LinearRegression(mean=[0, 0, 0], precision=precision, alpha=2, beta=2)
    assert prior.log_evidence(y, design=design) == promised(expected)


@pytest.mark.parametrize("prior", [UNKNOWN, KNOWN])
def test_predicting_at_many_rows(prior):
    design, y = sample(6)
    predictive = prior.predictive(design=design)
    assert predictive.batch_shape == (6,)
    alone = [prior.log_evidence(y[i], design=design[i]) for i in range(6)]
    assert_allclose(predictive.logpdf(y), alone)
    assert_allclose(prior.predictive(design=design, method="numeric").logpdf(y), alone)
    path = prior.trajectory(y, design=design)
    steps = path[:-1].predictive(design=design).logpdf(y)
    assert steps.sum() == pytest.approx(prior.log_evidence(y, design=design))


@pytest.mark.parametrize("prior", [UNKNOWN, KNOWN, *REFERENCES])
@pytest.mark.parametrize("n", [30, 700])
def test_weights_discounts_and_windows(prior, n):
    design, y = sample(n)
    repeats = np.arange(n) % 3
    repeated = prior.update(y.repeat(repeats), design=design.repeat(repeats, 0))
    assert cj.allclose(prior.update(y, design=design, weights=repeats), repeated)
    faded = prior.update(y, design=design, weights=0.9 ** np.arange(n)[::-1])
    assert cj.allclose(prior.trajectory(y, design=design, discount=0.9)[-1], faded)
    y[3], design[4] = 1e12, 1e12
    latest = prior.update(y[-8:], design=design[-8:])
    assert cj.allclose(prior.trajectory(y, design=design, window=8)[-1], latest)
    assert cj.allclose(prior.update(y, design=design, weights=np.arange(n) >= n - 8), latest)


@pytest.mark.parametrize("prior", [UNKNOWN, KNOWN, *REFERENCES])
def test_batches_and_groups(prior):
    design, y = sample(30)
    batch = cj.stack([prior, prior.update(y[:5], design=design[:5])])
    responses = np.column_stack([y, -y])
    together = batch.update(responses, design=design)
    for i in range(2):
        assert cj.allclose(together[i], batch[i].update(responses[:, i], design=design))
    assert batch.update(responses, design=design, weights=np.tile([1, 0], (30, 1)))[1] == batch[1]
    assert cj.allclose(prior.update_each(y, design=design)[7], prior.update(y[7], design=design[7]))


def test_memory_does_not_grow_with_the_rows():
    peaks = []
    for n in 400_000, 1_200_000:
        design, y = unix_seconds(n)
        tracemalloc.start()
        UNKNOWN.update(y, design=design)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_matrices_are_given_and_read_whole():
    assert_allclose(UNKNOWN.precision, PRECISION)
    assert_allclose(KNOWN.covariance, PRECISION)
    assert_allclose(KNOWN.precision @ PRECISION, np.eye(3), atol=1e-15)
    assert np.isinf(REFERENCES[1].covariance.diagonal()).all()
    assert "precision=[[0, 0, 0]" in repr(REFERENCES[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: UNKNOWN.update([1, 2]), "design"),
        (lambda: UNKNOWN.update([1, 2], design=np.ones((2, 2))), "dimension"),
        (lambda: UNKNOWN.update([1, 2], design=np.ones((3, 3))), "length of data"),
        (lambda: UNKNOWN.update(1.0, design=np.array([1, np.nan, 1])), "design.*nan"),
        (lambda: UNKNOWN.update([1e200, -1e200], design=np.ones((2, 3))), "too large"),
        (lambda: KNOWN.predictive(design=[1, 2]), "design"),
        (lambda: LinearRegression.reference(0), "n_features"),
        (lambda: LinearRegressionKnownVariance.reference(2, noise_sd=0), "noise_sd"),
        (lambda: LinearRegression(mean=[0, 0], precision=PRECISION, alpha=1, beta=1), "dimension"),
        (lambda: LinearRegression(mean=MEAN, precision=-PRECISION, alpha=1, beta=1), "definite"),
        (lambda: LinearRegression(mean=MEAN, precision=np.tri(3), alpha=1, beta=1), "symmetric"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()


@precisely
def test_a_steep_discount_keeps_the_digits_of_the_light_rows():
    mean = [-200, 5e3, 92e4, 0.39]
    precision = [
        [0.07, 51.37, 0.4365, -0.09304],
        [51.37, 50000, 451.1, -156.1],
        [0.4365, 451.1, 5, -2.052],
        [-0.09304, -156.1, -2.052, 1.2],
    ]
    design = 1e9 + np.array([[0.11, 5, -4, -60], [40, 0.9, 0.6, -6], [4, 90, -80, 10]])
    y = 1e9 + np.array([90, 9, -80])
    rows, before = exact.matrix(design), exact.matrix(precision)
    weighted = rows.T * mp.diag([1e-4, 1e-2, 1])
    pull = before * exact.matrix(mean) + weighted * exact.matrix(y)
    expected = exact.floats(mp.lu_solve(before + weighted * rows, pull))
    prior = LinearRegression(mean=mean, precision=precision, alpha=40, beta=6e4)
    found = prior.trajectory(y, design=design, discount=0.01)[-1].mean
    assert found == pytest.approx(expected, rel=4e-8)  # the effect of rounding the design once
