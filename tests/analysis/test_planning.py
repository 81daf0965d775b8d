"""Planning two arms, against enumeration and against Normal theory."""

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as families
from conjugate.analysis.trials.decisions import verdicts
from conjugate.analysis.trials.lead_screen import lead_verdicts
from conjugate.probability import Gamma
from tests.analysis.test_stopping import FLAT, MIXED, WAITS
from tests.plugins import GammaMaxwell


def exact_wins(prior, thetas, looks, every, confidence):
    """P(each arm wins), by following every pair of totals and calling `compare` at each."""
    mass, wins = np.ones((1, 1)), np.zeros(2)
    for n in every * np.arange(1, looks + 1):
        gained = np.subtract.outer(np.arange(n + 1), np.arange(len(mass)))
        first, second = (stats.binom.pmf(gained, every, theta) for theta in thetas)
        mass = first @ mass @ second.T
        for totals in zip(*np.nonzero(mass), strict=True):
            result = cj.compare([prior.update(total, trials=n) for total in totals])
            if result.prob_best[result.leader] >= confidence:
                wins[result.leader] += mass[totals]
                mass[totals] = 0
    return wins


@pytest.mark.parametrize(("prior", "looks", "every"), [(FLAT, 6, 1), (FLAT, 3, 4), (MIXED, 2, 2)])
def test_counts_against_enumeration(prior, looks, every):
    options = {"max_n": looks * every, "look_every": every, "confidence": 0.87}
    plan = cj.plan_comparison(prior, {"A": 0.3, "B": 0.6}, simulations=20_000, rng=0, **options)
    expected = exact_wins(prior, (0.3, 0.6), looks, every, 0.87)
    for arm, share in zip("AB", expected, strict=True):
        assert abs(plan.prob_winner[arm] - share) < 4 * plan.prob_winner_se[arm]
    false_winner = exact_wins(prior, (0.3, 0.3), looks, every, 0.87).sum()
    assert abs(plan.prob_false_winner - false_winner) < 4 * plan.prob_false_winner_se


def test_repeated_looks_at_normal_data():
    # Five z tests at the 5% level, on a growing sample: their statistics are jointly Normal.
    looks = np.arange(1, 6)
    joint = stats.multivariate_normal(cov=np.minimum.outer(looks, looks), seed=0)
    expected = 1 - joint.cdf(1.96 * looks**0.5, lower_limit=-1.96 * looks**0.5)
    prior = families.NormalKnownVariance.reference(noise_sd=1)
    options = {"max_n": 50, "look_every": 10, "confidence": 0.975, "simulations": 20_000}
    plan = cj.plan_comparison(prior, (0.0, 1.0), best="min", rng=0, **options)
    assert abs(plan.prob_false_winner - expected) < 4 * plan.prob_false_winner_se
    assert abs(plan.decided_by[0] - stats.norm.sf(1.96 - 5**0.5)) < 4 * plan.decided_by_se[0]
    assert (plan.n_for(0.5), plan.n_needed) == (10, 20)
    assert plan.prob_winner[0] > 0.99


def test_a_function_agrees_with_quadrature():
    options = {"max_n": 60, "look_every": 20, "confidence": 0.9, "rng": 0}
    found = cj.plan_comparison(FLAT, (0.3, 0.5), on=lambda p: 1 - p, best="min", **options)
    expected = cj.plan_comparison(FLAT, (0.3, 0.5), simulations=20_000, **options)
    assert np.all(abs(found.decided_by - expected.decided_by) < 4 * found.decided_by_se)
    assert abs(found.prob_winner[1] - expected.prob_winner[1]) < 4 * found.prob_winner_se[1]
    assert (
        abs(found.prob_false_winner - expected.prob_false_winner) < 4 * found.prob_false_winner_se
    )
    assert expected == cj.plan_comparison(FLAT, (0.3, 0.5), simulations=20_000, **options)


def test_a_plugin():
    # After one observation each, P(first is larger) is a Beta(2.5, 2.5) tail in the two rates.
    plan = cj.plan_comparison(GammaMaxwell(shape=1, rate=1), (1, 4), max_n=1, confidence=0.7, rng=0)
    a, b = (
        1 + stats.maxwell(0, sd).rvs(100_000, seed) ** 2 / 2 for seed, sd in enumerate([1, 0.5])
    )
    expected = np.mean(stats.beta(2.5, 2.5).cdf(a / (a + b)) >= 0.7)
    assert abs(plan.prob_winner[1] - expected) < 4 * plan.prob_winner_se[1]
    assert plan.n_needed is None
    assert "raise max_n" in str(plan)


@pytest.mark.parametrize("confidence", [0.55, 0.95, 0.9999])
def test_the_cheap_tests_never_change_a_verdict(confidence):
    rng, count = np.random.default_rng(0), 4000
    a, b = 10 ** rng.uniform(-1, 4, (2, count))
    share = stats.beta(a, b).ppf(
        stats.norm.cdf(stats.norm.ppf(confidence) + rng.normal(size=count) / 3)
    )
    share = np.clip(share, 1e-12, 1 - 1e-12)

    def lines(pairs):
        laws = Gamma(b[pairs], 1 - share[pairs]), Gamma(a[pairs], share[pairs])
        return [law.logarithm() for law in laws]

    expected = verdicts(stats.beta(a, b).logcdf(share), confidence)
    assert lead_verdicts(lines, count, confidence).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theta": 0.1}, "two arms"),
        ({"theta": {"A": 0.1, "B": 2}}, r"theta\['B'\] is 2"),
        ({"confidence": 0.4}, "confidence is 0.4"),
        ({"probability": 1}, "probability is 1"),
        ({"look_every": 0}, "look_every is 0"),
        ({"max_n": 10**9, "look_every": 1}, "raise look_every"),
        ({"prior": WAITS, "theta": (1e-308, 1), "look_every": 10}, "overflow"),
        ({"theta": (0.1, 0.2, 0.3)}, "two arms"),
        ({"on": "mean"}, "no marginals"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(cj.ConjugateError, match=message):
        cj.plan_comparison(**{"prior": FLAT, "theta": (0.1, 0.2), "max_n": 10} | changes)
