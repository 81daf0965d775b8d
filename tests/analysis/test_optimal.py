"""Optimal stopping, against the published value and a plain recursion over all histories."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as families
from tests.analysis.test_stopping import FLAT, MIXED, PRIOR, by_enumeration, figures
from tests.plugins import BetaTriple, GammaMaxwell


def profit(theta):
    return 1e6 * (0.3 - theta)


@pytest.fixture(scope="module")
def plan():
    return cj.optimal_stopping(PRIOR, payoff=profit, cost=20, max_n=200)


def worth(belief, expected_payoff, cost, left):
    now = max(expected_payoff(belief), 0)
    if not left:
        return now
    chance = belief.predictive().pmf
    later = sum(
        chance(x) * worth(belief.update(x), expected_payoff, cost, left - 1) for x in (0, 1)
    )
    return max(now, later - cost)


def test_the_pencil_factory(plan):
    assert plan.value == pytest.approx(4520.224489655, abs=1e-8)
    assert plan.value_without_data == 0
    assert "0 to 57" in str(plan)


def test_two_thousand_steps_are_worth_more(plan):
    assert (
        plan.value
        < cj.optimal_stopping(PRIOR, profit, 20, 2000, vectorized=True).value
        < plan.value + 100
    )


@pytest.mark.parametrize("prior", [FLAT, MIXED])
@pytest.mark.parametrize(
    ("payoff", "expected_payoff"),
    [
        (profit, lambda belief: profit(belief.parameter.mean())),
        (lambda t: 1e5 if t < 0.3 else -1e5, lambda belief: 2e5 * belief.parameter.cdf(0.3) - 1e5),
    ],
)
def test_the_value_equals_a_search_of_every_history(prior, payoff, expected_payoff):
    expected = worth(prior, expected_payoff, 2000, 6)
    assert cj.optimal_stopping(prior, payoff, 2000, 6).value == pytest.approx(expected, rel=1e-8)


def test_following_the_plan_earns_its_value():
    short, earned = cj.optimal_stopping(FLAT, profit, 2000, 7), 0
    for data in itertools.product([0, 1], repeat=7):
        outcome, mean = short.run(data), FLAT.update(data).parameter.mean()
        gain = profit(mean) * (outcome.decision == "accept") - 2000 * outcome.n
        earned += np.exp(FLAT.log_evidence(data)) * gain
    assert earned == pytest.approx(short.value)
    expected = by_enumeration(short.run, stats.bernoulli(0.2).pmf, [0, 1], 7)
    assert figures(short.operating_characteristics(0.2)) == pytest.approx(expected)


def test_a_plugin_with_no_closed_forms():
    found = cj.optimal_stopping(BetaTriple(alpha=5, beta=5), profit, 60, 30)
    expected = cj.optimal_stopping(PRIOR, profit, 60, 30, trials=3)
    assert found.value == pytest.approx(expected.value, rel=1e-9)
    assert found.run([0] * 30).n == expected.run([0] * 30).n


def test_a_run_stops_on_the_boundary(plan):
    outcome = plan.run(itertools.repeat(0))
    assert outcome.decision == "accept"
    assert outcome.n == np.flatnonzero(plan.boundary.accept[:, 0] == 0)[0]
    assert outcome.posterior == PRIOR.update([0] * outcome.n)
    assert outcome.scores == pytest.approx(profit(outcome.path.parameter.mean()))
    assert plan.run([0, None, 1], weights=[1e12, 1, 1], missing="drop") == outcome
    assert plan.run([0, 0]).decision == "undecided"


def test_a_payoff_written_with_math_may_fail_at_an_end_of_the_support():
    prior = families.BetaBernoulli.reference()
    found = cj.optimal_stopping(prior, lambda theta: -math.log(theta), 1, 3)
    assert found.value == pytest.approx(math.log(4), rel=1e-9)
    assert found == cj.optimal_stopping(prior, lambda theta: -math.log(theta), 1, 3)


def test_dear_observations_are_not_bought():
    outcome = cj.optimal_stopping(PRIOR, profit, 1e6, 10).run([0, 0])
    assert (outcome.decision, outcome.n, outcome.posterior) == ("reject", 0, PRIOR)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior": families.GammaPoisson(shape=1, rate=1)}, "finite support"),
        ({"prior": GammaMaxwell(shape=1, rate=1)}, "finite support"),
        ({"prior": families.DirichletCategorical(alpha=[1, 1])}, "scalar unknown"),
        ({"payoff": 3}, "`payoff` must give"),
        ({"payoff": lambda theta: np.log(theta - 0.5)}, "`payoff` is nan"),
        ({"prior": FLAT, "payoff": lambda theta: 1 / theta}, "no finite expected value"),
        ({"cost": -1}, "cost is -1"),
        ({"max_n": 2.5}, "max_n is 2.5"),
        ({"max_n": 10**9}, "Lower `max_n`"),
        ({"max_n": 200, "trials": 1000}, "Lower `max_n`"),
        ({"max_n": 2, "trials": [1, 2]}, "one number"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(cj.ConjugateError, match=message):
        cj.optimal_stopping(**{"prior": PRIOR, "payoff": profit, "cost": 20, "max_n": 5} | changes)


def test_rows_must_be_those_that_were_planned_for(plan):
    with pytest.raises(cj.InvalidDataError, match="`trials` is 5, but the plan was made for 1"):
        plan.run([0], trials=5)
    with pytest.raises(cj.InvalidDataError, match="whole numbers"):
        plan.run([0], weights=0.5)


@pytest.mark.parametrize("low", [0.05, 0.3, 0.71])
def test_a_narrow_window_of_payoff_is_found(low):
    def payoff(theta):
        return 1e5 if low < theta < low + 0.002 else -100

    def expected_payoff(belief):
        below, within = stats.beta.cdf([low, low + 0.002], belief.alpha, belief.beta)
        return 100_100 * (within - below) - 100

    prior = families.BetaBernoulli(alpha=2, beta=3)
    exact = worth(prior, expected_payoff, 0.1, 5)
    assert exact > 1
    assert cj.optimal_stopping(prior, payoff, 0.1, 5).value == pytest.approx(exact, rel=1e-7)


def test_breakpoints_declare_a_window_too_narrow_to_find():
    def payoff(theta):
        return 1e9 * ((theta > 0.3) & (theta < 0.300001)) - 1

    plan = cj.optimal_stopping(FLAT, payoff, 1e9, 2, breakpoints=[0.3, 0.300001], vectorized=True)
    assert plan.value == pytest.approx(999, rel=1e-8)


def test_frames(plan):
    assert plan.to_frame().loc[60, ["go_on_low", "go_on_high"]].tolist() == [10, 22]
    found = plan.operating_characteristics([0.2, 0.4]).to_frame()
    assert found["prob_wrong"][1] == plan.operating_characteristics(0.4).prob_accept
    assert plan.run([None, 0, 1], weights=2, missing="drop").positions.tolist() == [1, 1, 2, 2]
