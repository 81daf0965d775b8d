"""Planning two arms, against published designs, enumeration and Normal theory."""

import pickle

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as families
from tests.analysis.test_stopping import FLAT, MIXED, WAITS
from tests.plugins import BetaTriple, GammaMaxwell

NORMAL = families.NormalKnownVariance.reference(noise_sd=1)
Z_SUM = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)


def exact_wins(prior, thetas, looks, every, stops):
    """P(each arm wins), by following every pair of totals and calling `compare` at each."""
    mass, wins = np.ones((1, 1)), np.zeros(2)
    for n in every * np.arange(1, looks + 1):
        gained = np.subtract.outer(np.arange(n + 1), np.arange(len(mass)))
        first, second = (stats.binom.pmf(gained, every, theta) for theta in thetas)
        mass = first @ mass @ second.T
        for totals in zip(*np.nonzero(mass), strict=True):
            result = cj.compare([prior.update(total, trials=n) for total in totals])
            if stops(result):
                wins[result.leader] += mass[totals]
                mass[totals] = 0
    return wins


def reaches(confidence):
    return lambda result: result.prob_best[result.leader] >= confidence


def test_the_default_is_the_textbook_sample_size():
    plan = cj.plan_comparison(FLAT, {"A": 0.19, "B": 0.182}, max_n=40_000, rng=0)
    textbook = Z_SUM**2 * (0.19 * 0.81 + 0.182 * 0.818) / 0.008**2
    assert textbook == pytest.approx(37_100, abs=50)
    assert plan.n_needed == pytest.approx(textbook, rel=0.025)
    assert plan.prob_false_winner == pytest.approx(0.05, abs=0.001)
    assert plan.confidence == pytest.approx(0.975, abs=0.002)
    assert plan.n.tolist() == [40_000]


@pytest.mark.parametrize(("rate", "expected"), [(0.6, 0.931909), (0.3, 0.060572)])
def test_a_trial_with_historical_controls(rate, expected):
    """Schmidli et al. (2014), as in RBesT's tests, which print 93.4% and 6.1%."""
    priors = {"treatment": FLAT, "control": families.BetaBernoulli(alpha=4, beta=16)}
    truths, sizes = {"control": 0.3, "treatment": rate}, {"treatment": 40, "control": 20}
    plan = cj.plan_comparison(priors, truths, max_n=sizes, confidence=0.975)
    assert plan.prob_winner["treatment"] == pytest.approx(expected, abs=5e-7)
    assert (plan.simulations, plan.prob_winner_se["treatment"]) == (0, 0)
    assert plan.expected_n == pytest.approx(sizes)
    assert "expected n of control" in str(plan)


def test_one_look_at_counts_is_exact_and_keeps_its_promises():
    plan = cj.plan_comparison(FLAT, (0.8, 0.2), max_n=14, false_winner=0.1)
    false_winner = exact_wins(FLAT, (0.8, 0.8), 1, 14, reaches(plan.confidence)).sum()
    assert 0.05 < false_winner == pytest.approx(plan.prob_false_winner)
    assert plan.prob_false_winner <= 0.1
    wins = exact_wins(FLAT, (0.8, 0.2), 1, 14, reaches(plan.confidence))
    assert list(plan.prob_winner.values()) == pytest.approx(wins, abs=1e-10)
    short, enough = (
        cj.plan_comparison(FLAT, (0.8, 0.2), max_n=n, false_winner=0.1).prob_winner[0]
        for n in (plan.n_needed - 1, plan.n_needed)
    )
    assert short < 0.8 <= enough
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_a_plugin_of_counts_is_exact_too():
    found = cj.plan_comparison(BetaTriple(alpha=1, beta=1), (0.3, 0.5), max_n=3)
    expected = cj.plan_comparison(FLAT, (0.3, 0.5), max_n=9)
    assert dict(found.prob_winner) == pytest.approx(dict(expected.prob_winner))


@pytest.mark.parametrize(("prior", "looks", "every"), [(FLAT, 6, 1), (FLAT, 3, 4), (MIXED, 2, 2)])
def test_counts_against_enumeration(prior, looks, every):
    options = {"max_n": looks * every, "look_every": every, "confidence": 0.87}
    plan = cj.plan_comparison(prior, {"A": 0.3, "B": 0.6}, simulations=20_000, rng=0, **options)
    expected = exact_wins(prior, (0.3, 0.6), looks, every, reaches(0.87))
    for arm, share in zip("AB", expected, strict=True):
        assert abs(plan.prob_winner[arm] - share) < 4 * plan.prob_winner_se[arm]
    false_winner = exact_wins(prior, (0.3, 0.3), looks, every, reaches(0.87)).sum()
    assert abs(plan.prob_false_winner - false_winner) < 4 * plan.prob_false_winner_se


def test_stopping_on_the_loss_against_enumeration():
    options = {"max_n": 12, "look_every": 4, "simulations": 20_000, "rng": 0}
    plan = cj.plan_comparison(FLAT, (0.3, 0.6), loss_below=0.02, **options)
    expected = exact_wins(FLAT, (0.3, 0.6), 3, 4, lambda it: it.expected_loss[it.leader] < 0.02)
    for arm, share in enumerate(expected):
        assert abs(plan.prob_winner[arm] - share) < 4 * plan.prob_winner_se[arm]
    assert plan.confidence is None


def test_an_infinite_loss_gives_way_to_the_capped_loss():
    prior = families.LogNormal(log_mean=0, kappa=1, alpha=2, beta=1)
    truths = [{"log_mean": mean, "log_variance": 0.25} for mean in (0, 1)]
    options = {"max_n": 30, "look_every": 15, "simulations": 40, "rng": 0}
    plan = cj.plan_comparison(prior, truths, on="expected_value", loss_below=0.01, **options)
    assert plan.prob_winner[1] > 0.9


def test_repeated_looks_at_normal_data():
    # Five z tests at the 5% level, on a growing sample: their statistics are jointly Normal.
    looks = np.arange(1, 6)
    joint = stats.multivariate_normal(cov=np.minimum.outer(looks, looks), seed=0)
    expected = 1 - joint.cdf(1.96 * looks**0.5, lower_limit=-1.96 * looks**0.5)
    options = {"max_n": 50, "look_every": 10, "confidence": 0.975, "simulations": 5000}
    plan = cj.plan_comparison(NORMAL, (0.0, 1.0), best="min", rng=0, **options)
    assert abs(plan.prob_false_winner - expected) < 4 * plan.prob_false_winner_se
    assert abs(plan.decided_by[0] - stats.norm.sf(1.96 - 5**0.5)) < 4 * plan.decided_by_se[0]
    assert (plan.n_for(0.5), plan.n_needed) == (10, 20)
    assert plan.prob_winner[0] > 0.99


def test_five_looks_get_pococks_boundary():
    """Pocock (1977): five looks at a two-sided 5% need z = 2.413."""
    plan = cj.plan_comparison(NORMAL, (0, 1), max_n=50, look_every=10, simulations=8000, rng=0)
    assert stats.norm.ppf(plan.confidence) == pytest.approx(2.413, abs=0.06)
    assert plan.prob_false_winner == pytest.approx(0.05, abs=0.001)


def test_unequal_arms_of_normal_data_need_the_textbook_size():
    plan = cj.plan_comparison(NORMAL, {"A": 0, "B": 0.4}, max_n={"A": 300, "B": 100}, rng=0)
    assert plan.n_needed["B"] == pytest.approx(Z_SUM**2 * (4 / 3) / 0.4**2, rel=0.12)
    assert plan.n_needed["A"] == pytest.approx(3 * plan.n_needed["B"], abs=2)


def test_a_wrong_winner_does_not_count():
    priors = {"A": FLAT.update(900, trials=1000), "B": FLAT}
    plan = cj.plan_comparison(priors, {"A": 0.2, "B": 0.3}, max_n=10, confidence=0.9)
    assert plan.prob_winner["A"] > 0.99
    assert plan.n_needed is None
    assert cj.plan_comparison(FLAT, (0.3, 0.3), max_n=10, confidence=0.51).n_needed is None


def test_a_function_agrees_with_quadrature():
    options = {"max_n": 60, "look_every": 20, "confidence": 0.9, "rng": 0}
    found = cj.plan_comparison(
        FLAT, (0.3, 0.5), on=lambda p: 1 - p, vectorized=True, best="min", **options
    )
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
    assert "raise `max_n`" in str(plan)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theta": 0.1}, "two arms"),
        ({"theta": {"A": 0.1, "B": 2}}, r"theta\['B'\] is 2"),
        ({"confidence": 0.4}, "confidence is 0.4"),
        ({"probability": 1}, "probability is 1"),
        ({"look_every": 0}, "look_every is 0"),
        ({"max_n": 10**9, "look_every": 1}, "raise `look_every`"),
        ({"prior": WAITS, "theta": (1e-308, 1), "look_every": 10}, "overflow"),
        ({"theta": (0.1, 0.2, 0.3)}, "two arms"),
        ({"on": "mean"}, "`on` is 'mean'"),
        ({"false_winner": 0}, "false_winner is 0"),
        ({"loss_below": -1}, "loss_below is -1"),
        ({"max_n": {0: 5, 2: 5}}, "`max_n` must have the arms"),
        ({"prior": {0: FLAT, 1: WAITS}}, "cannot be compared"),
        ({"prior": {0: FLAT.update(900, trials=900), 1: FLAT.update(0, trials=900)}}, "alone"),
        ({"look_every": 5, "simulations": 10}, "cannot measure"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(cj.ConjugateError, match=message):
        cj.plan_comparison(**{"prior": FLAT, "theta": (0.1, 0.2), "max_n": 10} | changes)


def test_a_generous_max_n_gives_the_same_size():
    plan = cj.plan_comparison(FLAT, (0.9, 0.1), max_n=10**7, best="min", simulations=100, rng=0)
    assert plan.n_needed == cj.plan_comparison(FLAT, (0.9, 0.1), max_n=20, best="min").n_needed
    assert plan.to_frame().set_index("figure")["value"]["1 wins"] == 1


def test_a_probability_equal_to_the_confidence_is_enough():
    # P(Beta(3, 1) > Beta(1, 3)) is 19/20.
    assert cj.plan_comparison(FLAT, (1, 0), max_n=2, confidence=0.95).prob_winner[0] == 1


def test_the_range_of_a_size_includes_the_noise_of_a_calibrated_confidence():
    prior = families.NormalKnownVariance(mean=0, sd=1e3, noise_sd=1)
    plan = cj.plan_comparison(prior, (0, 0.1), max_n=3000, simulations=400, rng=0)
    low, high = plan.n_needed_range
    assert low < plan.n_for(0.76) < plan.n_for(0.84) < high  # two errors of the power alone
    assert low < 2 * (1.959964 + 0.841621) ** 2 / 0.1**2 < high
