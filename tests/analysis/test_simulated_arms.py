"""`compare` by simulation: functions of the unknown, and losses that are infinite."""

import math

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
from conjugate_families import (
    DirichletCategorical,
    GammaExponential,
    LogNormal,
    NormalKnownVariance,
)
from tests.analysis.test_comparing import answers, beta, gamma, normal, student
from tests.examples import EXAMPLES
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


@pytest.mark.parametrize(("on", "vectorized"), [(lambda p: p[0], False), (lambda p: p[:, 0], True)])
def test_a_function_takes_one_value_unless_it_is_vectorized(on, vectorized):
    arms = [DirichletCategorical(alpha=[2, 3, 4]), DirichletCategorical(alpha=[3, 3, 4])]
    result = cj.compare(arms, on=on, rng=0, draws=10_000, vectorized=vectorized)
    assert_within_errors(result, answers(arms, on=0))


def test_a_rare_term_is_not_lost():
    flat = DirichletCategorical(alpha=[1, 1, 1])
    result = cj.compare([flat] * 2, on=lambda p: p[0] + 1000 * (min(p) > 0.325), rng=0)
    arm = result.distributions[0]
    assert abs(arm.mean() - (1 / 3 + 1000 * 0.025**2)) < 4 * arm.mean_se() < 0.4


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_expected_value_is_the_mean_of_an_observation(name):
    prior, covariates = EXAMPLES[name]
    theta, data = prior.simulate(4000, rng=0, **covariates(4000))
    arms = [prior.update(data, **covariates(4000))] * 2
    if np.ndim(data) > 1 or np.asarray(data).dtype.kind in "OU" or "design" in prior.covariates:
        with pytest.raises(cj.UnsupportedError):
            cj.compare(arms, on="expected_value")
        return
    result = cj.compare(arms, on="expected_value", rng=0, draws=1000)
    given = dict.fromkeys({"trials", "successes"} & set(prior.covariates), 1)
    given |= {"row_sd": 1} if "row_sd" in prior.covariates else {}
    truth = cj.probability.adapt(prior.likelihood(theta, **given)).mean()
    low, high = result.distributions[0].interval(0.999)
    assert low <= truth <= high


def test_star_ratings_rank_by_their_mean_and_families_may_differ():
    stars = DirichletCategorical(alpha=[1] * 5, labels=[1, 2, 3, 4, 5])
    arms = {"stars": stars.update([5] * 80 + [4] * 15 + [1] * 5), "counts": gamma(400, 100)}
    result = cj.compare(arms, on="expected_value", rng=0, draws=1000)
    assert result.to_frame()["mean"].tolist() == pytest.approx([480 / 105, 4])
    assert result.leader == "stars"


def test_a_batch_agrees_with_quadrature():
    arms = [beta([30, 40, 50], 70), beta(40, 70)]
    exact, found = cj.compare(arms), cj.compare(arms, on="expected_value", rng=0, draws=20_000)
    for arm in 0, 1:
        assert np.all(
            abs(found.prob_best[arm] - exact.prob_best[arm]) < 4 * found.prob_best_se[arm]
        )
        gaps = abs(found.capped_loss[arm] - exact.capped_loss[arm])
        assert np.all(gaps < 4 * found.expected_loss_se[arm])
    lift, q = found.lift(0, 1), np.array([[0.1], [0.8]])
    assert np.all(abs(lift.cdf(x := exact.lift(0, 1).ppf(q)) - q) < 4 * lift.cdf_se(x))
    assert lift.ppf(q) == pytest.approx(x, abs=0.015)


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
    assert all(0 <= loss < math.inf for loss in result.capped_loss.values())
    assert math.isfinite(result.distributions["sales"].median())
    assert result.ratio("sales", "none").mean() == math.inf


def test_infinite_draws_are_capped_where_the_finite_ones_end():
    def on(p):
        return np.where(p > 0.9, np.inf, p)

    result = cj.compare([beta(1, 1)] * 2, on=on, rng=0, vectorized=True)
    # For uniform arms clipped at c, the loss is the integral of x (1 - x) from 0 to c.
    assert result.capped_loss[0] == pytest.approx(0.9**2 / 2 - 0.9**3 / 3, abs=0.003)


def test_a_quantity_that_meets_the_mean_at_one_point_is_not_taken_for_it():
    class Distance(NormalKnownVariance):
        def quantity(self, theta):
            return abs(theta)

    arms = [Distance(mean=0, sd=sd, noise_sd=1) for sd in (1, 3)]
    found = cj.compare(arms, rng=0, draws=10_000).prob_best[1]
    assert found == pytest.approx(math.atan(3) / (math.pi / 2), abs=0.02)


def test_an_empty_batch_prints():
    assert "2 arms" in str(cj.compare([beta(np.ones(0), 1), beta(1, 1)], on="expected_value"))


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
    ("arm", "on", "is_heavy"),
    [
        (normal(0, 3), np.exp, True),
        (normal(0, 0.5), np.exp, False),
        (student(0.8), lambda t: t["mean"], True),
        (student(0.8), lambda t: t["mean"] / np.sqrt(t["variance"]), False),
        (student(6), lambda t: 1 / t["mean"], True),
        (beta(3, 1), lambda p: p / (1 - p), True),
        (beta(3, 6), lambda p: p / (1 - p), False),
        (gamma(3, 0.9), np.exp, True),
        (DirichletCategorical(alpha=[0.5, 2, 3]), lambda p: p[:, 1] / p[:, 0], True),
        (DirichletCategorical(alpha=[1, 1, 1]), lambda p: p[:, 0] > 0.99, False),
    ],
)
def test_a_function_gets_an_estimate_and_a_note_if_its_tail_is_heavy(arm, on, is_heavy, seed):
    result = cj.compare([arm, arm], on=on, rng=seed, draws=20_000, vectorized=True)
    assert math.isfinite(result.expected_loss[0])
    assert ("draws have a heavy tail" in str(result)) == is_heavy


@pytest.mark.parametrize(("baseline", "is_heavy"), [(1, True), (30, False)])
def test_a_ratio_says_if_its_denominator_may_be_zero(baseline, is_heavy):
    result = cj.compare([beta(baseline, 40)] * 2, on="expected_value", rng=0, draws=20_000)
    assert ("heavy tail" in repr(result.ratio(0, 1))) == is_heavy
    assert ("may be zero" in str(result)) == is_heavy


def test_the_simulated_lift_of_negative_arms():
    arms = [normal(-10, 0.01), normal(-5, 0.01)]
    result = cj.compare(arms, on="expected_value", rng=0, draws=1000)
    assert result.lift(1, 0).interval(0.9) == pytest.approx([0.5, 0.5], abs=0.003)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": np.log}, "`on` is nan at theta = -"),
        ({"on": lambda theta: "high"}, "one real number"),
        ({"on": lambda theta: theta["mean"]}, "one real number"),
        ({"on": abs, "draws": 5}, "draws.? is 5"),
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


class Lot(cj.ConjugatePair):
    """How many of a lot of three are faulty, known from draws with replacement."""

    faulty: float = cj.hyperparameter(cj.domains.non_negative)
    observation = cj.domains.boolean

    def statistics(self, x):
        return {"faulty": cj.statistics.Sum(x)}

    def absorb(self, faulty):
        return self.replace(faulty=self.faulty + faulty)

    @property
    def parameter(self):
        weights = np.arange(1, 4) ** self.faulty
        return stats.rv_discrete(values=([1, 2, 3], weights / weights.sum()))()

    def likelihood(self, theta):
        return stats.bernoulli(theta / 3)


def test_a_discrete_unknown_is_simulated_and_shares_its_ties():
    result = cj.compare([Lot(faulty=0), Lot(faulty=1)], rng=0)
    assert_within_errors(result, np.array([7 / 18, 11 / 18, 11 / 18, 5 / 18]))
    assert abs(result.prob_tie(0, 1, within=0) - 1 / 3) < 0.006
