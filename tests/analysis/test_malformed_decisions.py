"""Whatever comparing, stopping and planning are given, they answer or raise a ConjugateError."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import conjugate as cj
from tests.examples import EXAMPLES
from tests.test_malformed_input import QUICK, answers_or_refuses, anything, good_rows, spoiled

ON = {
    "BetaBinomial": None,
    "GammaPoisson": None,
    "NormalInverseGamma": "mean",
    "DirichletCategorical": "red",
    "LinearRegression": ("coefficients", 1),
    "Hurdle": "occurrence",
}
FLAT = EXAMPLES["BetaBernoulli"][0]
some_examples = pytest.mark.parametrize("name", ON)
OFTEN = settings(QUICK, max_examples=2 * QUICK.max_examples)


def assert_shares(*shares, complete=True):
    assert all(0 <= share <= 1 for share in shares)
    assert not complete or sum(shares) == pytest.approx(1)


def assert_characteristics(found):
    if found:
        assert_shares(found.prob_accept, found.prob_reject, found.prob_undecided)
        assert found.expected_n >= 0
        assert "nan" not in str(found)


def assert_outcome(outcome):
    if outcome:
        assert len(outcome.path) == len(outcome.scores) == len(outcome.totals) == outcome.n + 1
        assert not np.isnan(outcome.scores).any()
        assert outcome.decision in str(outcome)


@some_examples
@QUICK
@given(st.data())
def test_compare(name, chosen):
    prior = EXAMPLES[name][0]
    good = {"arms": [prior] * 2, "best": "max", "on": ON[name], "rng": 0, "draws": 1000}
    if result := answers_or_refuses(cj.compare, **spoiled(chosen.draw, good)):
        assert_shares(*result.prob_best.values())
        assert all(loss >= 0 for loss in result.expected_loss.values())


@OFTEN
@given(anything, st.sampled_from([None, np.sqrt]))
def test_questions_about_a_comparison(value, on):
    result = cj.compare([FLAT] * 2, on=on, rng=0, draws=1000)
    answers_or_refuses(result.difference, value, 1)
    answers_or_refuses(result.prob_tie, 0, 1, value)
    answers_or_refuses(result.prob_best.__getitem__, value)
    for law in result.difference(0, 1), result.ratio(0, 1):
        for method in law.pdf, law.cdf, law.logsf:
            answers_or_refuses(method, value)
    answers_or_refuses(result.difference(0, 1).interval, value)
    answers_or_refuses(cj.compare, [FLAT, value])


@OFTEN
@given(anything)
def test_functions_that_give_anything(value):
    if result := answers_or_refuses(cj.compare, [FLAT] * 2, on=lambda _: value, rng=0, draws=1000):
        assert result.prob_best[0] == 0.5
        assert result.expected_loss[0] >= 0
    if plan := answers_or_refuses(cj.optimal_stopping, FLAT, lambda _: value, 1, 2):
        assert plan.value == pytest.approx(max(float(value), 0))


@some_examples
@QUICK
@given(st.data())
def test_stopping_rules(name, chosen):
    prior, covariates = EXAMPLES[name]
    good = {"below": 0.4, "confidence": 0.8, "max_n": 3, "on": ON[name]}
    future = covariates(3) | {"prior": prior, "theta": prior.parameter.centre()}
    options = future | {"rng": 0, "method": "auto", "simulations": 20}
    if rule := answers_or_refuses(cj.StoppingRule, **spoiled(chosen.draw, good)):
        assert_outcome(answers_or_refuses(rule.run, prior, **good_rows(name)))
        assert_characteristics(answers_or_refuses(rule.operating_characteristics, **options))
        answers_or_refuses(rule.boundary, prior, **covariates(3))
    rule = cj.StoppingRule(**good)
    rows = spoiled(chosen.draw, good_rows(name) | {"missing": "drop"})
    assert_outcome(answers_or_refuses(rule.run, prior, **rows))
    if isinstance(rows["data"], list | np.ndarray) and getattr(rows["data"], "ndim", 1):
        assert_outcome(answers_or_refuses(rule.run, prior, **rows | {"data": iter(rows["data"])}))
    options = spoiled(chosen.draw, options | dict.fromkeys(prior.covariates, 1) | covariates(3))
    assert_characteristics(answers_or_refuses(rule.operating_characteristics, **options))
    given = {key: options[key] for key in prior.covariates}
    answers_or_refuses(str, answers_or_refuses(rule.boundary, options["prior"], **given))


@OFTEN
@given(st.data(), anything)
def test_optimal_plans(chosen, theta):
    good = {"prior": FLAT, "payoff": lambda p: 0.4 - p, "cost": 1e-4, "max_n": 3, "trials": 1}
    if plan := answers_or_refuses(cj.optimal_stopping, **spoiled(chosen.draw, good)):
        assert plan.value >= plan.value_without_data >= 0
    plan = cj.optimal_stopping(**good)
    rows = spoiled(chosen.draw, good_rows("BetaBernoulli") | {"missing": "drop"})
    assert_outcome(answers_or_refuses(plan.run, **rows))
    assert_characteristics(answers_or_refuses(plan.operating_characteristics, theta))


@some_examples
@QUICK
@given(st.data(), anything)
def test_plans_for_two_arms(name, chosen, value):
    prior, covariates = EXAMPLES[name]
    theta = prior.parameter.centre()
    good = {"prior": prior, "theta": [theta] * 2, "max_n": 4, "look_every": 2, "on": ON[name]}
    good |= {"confidence": 0.8, "probability": 0.5, "best": "max", "simulations": 10, "rng": 0}
    good |= dict.fromkeys(prior.covariates, 1) | covariates(4)
    for options in spoiled(chosen.draw, good), good | {"theta": [theta, value]}:
        if plan := answers_or_refuses(cj.plan_comparison, **options):
            assert_shares(*plan.prob_winner.values(), plan.prob_false_winner, complete=False)
            assert "nan" not in str(plan)
            answers_or_refuses(plan.n_for, value)
