"""`compare` by simulation: functions of the unknown, and losses that are infinite."""

import math

import numpy as np
import pytest

import conjugate as cj
from conjugate_families import DirichletCategorical, GammaExponential, LogNormal
from tests.analysis.test_comparing import answers, beta, gamma, normal, student
from tests.plugins import GammaMaxwell


def log_normal(alpha):
    return LogNormal(log_mean=3, kappa=2 * alpha, alpha=alpha, beta=alpha)


def shop(sales, amount):
    return cj.Hurdle(occurrence=beta(1 + sales, 1001 - sales), amount=amount)


def spending(sales):
    return GammaExponential(shape=sales, rate=20 * sales)


def assert_within_errors(result, exact):
    found = [*result.prob_best.values(), *result.expected_loss.values()]
    errors = np.array([*result.prob_best_se.values(), *result.expected_loss_se.values()])
    assert np.all(np.abs(found - exact) < 4 * errors)
    assert np.all(errors < 0.03 * exact)


@pytest.mark.parametrize("best", ["max", "min"])
def test_a_function_agrees_with_quadrature(best):
    arms = [student(8), student(12, 0.5), student(9, 0.2)]
    result = cj.compare(arms, best, lambda theta: theta["mean"], rng=0)
    assert_within_errors(result, answers(arms, best=best, on="mean"))
    assert result == cj.compare(arms, best, lambda theta: theta["mean"], rng=0)


def test_a_plugin_and_a_mixture():
    parts = [GammaMaxwell(shape=3, rate=2), GammaMaxwell(shape=9, rate=4)]
    arms = [cj.Mixture(components=parts, probabilities=[0.3, 0.7]), parts[0]]
    assert_within_errors(cj.compare(arms, on=lambda theta: theta, rng=0), answers(arms))


@pytest.mark.parametrize(
    "on", [lambda p: p[0], lambda p: p[..., 0], lambda p: p[:, 0], lambda p: float(p[0])]
)
def test_a_function_may_be_written_for_one_value_or_many(on):
    arms = [DirichletCategorical(alpha=[2, 3, 4]), DirichletCategorical(alpha=[3, 3, 4])]
    assert_within_errors(cj.compare(arms, on=on, rng=0, draws=10_000), answers(arms, on=0))


def test_a_hurdle_ranks_by_expected_value():
    result = cj.compare([shop(50, spending(50)), shop(60, spending(60))], rng=0)
    rng, count = np.random.default_rng(1), 2_000_000
    a, b = (rng.beta(1 + n, 1001 - n, count) / rng.gamma(n, 1 / (20 * n), count) for n in (50, 60))
    expected = [np.mean(a > b), np.mean(b > a), np.mean((b - a).clip(0)), np.mean((a - b).clip(0))]
    assert_within_errors(result, np.array(expected))
    difference, ratio = result.difference(1, 0), result.ratio(1, 0)
    assert difference.sf(0) == pytest.approx(result.prob_best[1])
    assert abs(difference.mean() - np.mean(b - a)) < 4 * difference.mean_se()
    assert abs(ratio.cdf(1.2) - np.mean(b / a <= 1.2)) < 4 * ratio.cdf_se(1.2)
    assert ratio.interval(0.9) == pytest.approx(np.quantile(b / a, [0.05, 0.95]), rel=0.01)
    assert ratio.pdf(1.2) == pytest.approx(np.mean(abs(b / a - 1.2) < 0.01) / 0.02, rel=0.05)


@pytest.mark.parametrize("alpha", [1e-3, 1, 5000])
def test_log_normal_revenue_has_an_infinite_loss(alpha):
    arms = {"sales": shop(50, log_normal(25)), "none": shop(0, log_normal(alpha))}
    result = cj.compare(arms, rng=0, draws=10_000)
    assert list(result.expected_loss.values()) == [math.inf] * 2
    assert sum(result.prob_best.values()) == pytest.approx(1)
    assert "no finite mean" in str(result)
    assert math.isfinite(result.distributions["sales"].median())
    assert result.ratio("sales", "none").mean() == math.inf


def test_draws_that_overflow_alike_widen_the_error():
    result = cj.compare([shop(0, log_normal(1e-3))] * 2, rng=0, draws=10_000)
    assert result.prob_best_se[0] > 0.4
    assert "overflow" in str(result)
    assert not np.isnan(result.difference(0, 1).interval(0.5)).any()


def test_only_the_rivals_of_a_heavy_arm_lose_infinitely():
    result = cj.compare([shop(50, spending(50)), shop(0, spending(1))], rng=0, draws=10_000)
    assert np.isinf(list(result.expected_loss.values())).tolist() == [True, False]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("arm", "on", "is_infinite"),
    [
        (log_normal(5000), lambda t: np.exp(t["log_mean"] + t["log_variance"] / 2), True),
        (log_normal(5000), lambda t: np.exp(t["log_mean"]), True),
        (log_normal(3), lambda t: t["log_mean"] + t["log_variance"] / 2, False),
        (student(0.8), lambda t: t["mean"], True),
        (student(0.8), lambda t: t["mean"] / np.sqrt(t["variance"]), False),
        (student(6), lambda t: 1 / t["mean"], True),
        (beta(3, 1), lambda p: p / (1 - p), True),
        (beta(3, 1.5), lambda p: p / (1 - p), False),
        (beta(1e-3, 1), lambda p: p, False),
        (gamma(3, 0.9), np.exp, True),
        (gamma(3, 2), np.exp, False),
        (normal(0, 2), np.exp, False),
        (DirichletCategorical(alpha=[1e-4, 2, 3]), lambda p: p[0], False),
        (DirichletCategorical(alpha=[0.5, 2, 3]), lambda p: p[1] / p[0], True),
    ],
)
def test_whether_a_function_has_a_mean(arm, on, is_infinite, seed):
    result = cj.compare([arm, arm], on=on, rng=seed, draws=20_000)
    assert math.isinf(result.expected_loss[0]) == is_infinite


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": np.log}, "on is nan at theta = -"),
        ({"on": lambda theta: "high"}, "one real number"),
        ({"on": lambda theta: theta["mean"]}, "one real number"),
        ({"on": abs, "draws": 5}, "draws is 5"),
        ({"on": abs, "draws": 10**10}, "limit"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(cj.ConjugateError, match=message):
        cj.compare([normal(0, 1)] * 2, rng=0, **options)


@pytest.mark.parametrize(
    ("on", "share"),
    [
        (lambda p: np.argmax(p) == 0, 1 / 3),
        (lambda p: p.max() > 0.5, 3 * 0.5**2),
        (lambda p: p.min() < 0.3, 1 - 0.1**2),
        (lambda p: p[0] * np.all(p > 0.32) > 0, 0.04**2),
        (lambda p: np.sum(p > 0.9), 3 * 0.1**2),
    ],
)
def test_a_function_that_reduces_over_one_value_is_not_reduced_over_the_draws(on, share):
    """Flat shares are uniform on a triangle, so each event is an area."""
    flat = DirichletCategorical(alpha=[1, 1, 1])
    for law in cj.compare([flat] * 2, on=on, rng=0, draws=20_000).distributions.values():
        assert abs(law.draws.mean() - share) < 4 * math.sqrt(share * (1 - share) / 20_000)
