"""Checks, Bayes factors and change points answer, or raise a ConjugateError, whatever they get."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import conjugate as cj
from tests.examples import EXAMPLES
from tests.test_malformed_input import (
    QUICK,
    answers_or_refuses,
    anything,
    every_example,
    good_rows,
    spoiled,
)

FEW = settings(QUICK, max_examples=QUICK.max_examples // 2)
policies = st.sampled_from(["raise", "drop"])


def assert_probabilities(values):
    assert np.all((np.asarray(values, float) >= 0) & (np.asarray(values, float) <= 1 + 1e-9))


def try_check(**arguments):
    if report := answers_or_refuses(cj.check, **arguments):
        assert_probabilities([*report.predictive_p.values(), *report.tests.values()])
        assert_probabilities(0 if report.pit is None else report.pit)
        answers_or_refuses(getattr, report, "loo_log_score")
        answers_or_refuses(repr, report)


def try_changepoints(**arguments):
    """Offline and online agree, wherever both answer."""
    found = answers_or_refuses(cj.changepoints, **arguments)
    if found and answers_or_refuses(repr, found):
        assert_probabilities(found.probability)
        answers_or_refuses(getattr, found, "posteriors")
    data = arguments.pop("data")
    model = {key: arguments.pop(key) for key in ("prior", "hazard", "max_run") if key in arguments}
    for method in "observe", "extend":
        if not (detector := answers_or_refuses(cj.ChangepointDetector, **model)):
            return
        answers_or_refuses(getattr(detector, method), data, **arguments)
        assert detector.run_length_probability.sum() == pytest.approx(min(detector.count, 1))
        answers_or_refuses(getattr, detector, "posterior")
        if found and detector.count:
            assert detector.log_evidence == pytest.approx(found.log_evidence, rel=1e-8)


@every_example
@FEW
@given(st.data(), policies, st.sampled_from([1, 3]))
def test_malformed_rows(name, chosen, missing, n):
    prior = EXAMPLES[name][0]
    rows = spoiled(chosen.draw, good_rows(name, n)) | {"missing": missing}
    try_check(prior=prior, rng=0, replicates=8, **rows)
    try_changepoints(prior=prior, **rows)
    for against in prior, prior.parameter.centre():
        factor = answers_or_refuses(cj.log_bayes_factor, prior, against=against, **rows)
        assert against is not prior or factor in (0, None)
    answers_or_refuses(cj.sensitivity, [prior, prior], question=repr, **rows)


@every_example
@FEW
@given(anything)
def test_malformed_value_of_the_unknown(name, against):
    prior, centre = EXAMPLES[name][0], EXAMPLES[name][0].parameter.centre()
    values = [centre | {key: against} for key in centre] if isinstance(centre, dict) else []
    for value in against, *values:
        answers_or_refuses(cj.log_bayes_factor, prior, against=value, **good_rows(name))


@settings(QUICK, max_examples=8 * QUICK.max_examples)
@given(st.data())
def test_malformed_options(chosen):
    prior, data = EXAMPLES["GammaPoisson"][0], [1, 0, 4]
    shared = {"prior": prior, "missing": "raise"}
    options = {"statistics": None, "rng": 0, "replicates": 8}
    try_check(data=data, **spoiled(chosen.draw, shared | options))
    value = chosen.draw(anything)
    try_check(prior=prior, data=data, statistics=lambda x: value, replicates=8, rng=0)
    try_changepoints(data=data, **spoiled(chosen.draw, shared | {"hazard": 0.1, "max_run": 2}))
    answers_or_refuses(cj.log_bayes_factor, data=data, against=1, **spoiled(chosen.draw, shared))
    options = {"priors": [prior], "question": lambda belief: value}
    if result := answers_or_refuses(cj.sensitivity, data=data, **spoiled(chosen.draw, options)):
        answers_or_refuses(repr, result)
        answers_or_refuses(lambda: result.range)
        answers_or_refuses(lambda: [result[chosen.draw(anything)]])
