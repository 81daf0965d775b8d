"""Whatever a public call is given, it answers or raises a ConjugateError.

It never returns NaN, leaks a warning or fails with some other exception.
"""

import datetime
import inspect
import os
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import conjugate as cj
from conjugate.beliefs import batches
from conjugate.probability import Univariate
from tests.examples import EXAMPLES

QUICK = settings(
    max_examples=25 * int(os.environ.get("SWEEP", 1)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
ODDITIES = [
    *(0, 1, 2, 3, 0.5, -1, -0.0, True, 5e-324, 1e-200, 1e15, 1e200, 1.7e308, 10**30, 10**400),
    *(np.nan, np.inf, -np.inf, None, pd.NA, pd.NaT, Decimal("NaN"), Decimal(1), np.float32(1)),
    *("", "1", "red", b"1", 1j, datetime.date(2020, 1, 1), np.timedelta64(1, "s"), len, ...),
    *((), {}, {1}, {"red": 1}, range(3), np.zeros((0, 3)), np.ones(3), np.eye(3)),
]
scalars = st.sampled_from(ODDITIES)
shapes = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
anything = st.one_of(
    scalars,
    st.lists(scalars | st.lists(scalars, max_size=3), max_size=3),
    hnp.arrays(float, shapes, elements=st.sampled_from([0, 1, 2, 3, 1e-300, 1e300, np.nan])),
    hnp.arrays(hnp.scalar_dtypes() | hnp.unicode_string_dtypes(), shapes),
)
every_example = pytest.mark.parametrize("name", EXAMPLES)


def answers_or_refuses(call, *args, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            result = call(*args, **keywords)
        except cj.ConjugateError:
            return None
    if isinstance(result, cj.ConjugatePair):
        assert not any(np.isnan(value).any() for _, _, value in batches.leaves(result))
    elif isinstance(result, float | np.ndarray) and np.asarray(result).dtype == float:
        assert not np.isnan(result).any()
    return result


def spoiled(draw, arguments):
    """Good arguments, with one or two of them replaced."""
    names = draw(st.lists(st.sampled_from(list(arguments)), min_size=1, max_size=2, unique=True))
    return arguments | {name: draw(anything, label=name) for name in names}


def good_rows(name, n=3):
    prior, covariates = EXAMPLES[name]
    given = covariates(n)
    every = {key: it.default for key, it in prior.covariates.items() if type(it.default) is int}
    return every | given | {"data": prior.simulate(n, rng=0, **given)[1], "weights": None}


@every_example
@QUICK
@given(st.data(), st.sampled_from(["raise", "drop"]), st.booleans())
def test_calls_that_take_data(name, chosen, missing, batched):
    prior = EXAMPLES[name][0]
    prior = cj.stack([prior] * 3) if batched else prior
    keywords = spoiled(chosen.draw, good_rows(name))
    data = keywords.pop("data")
    keywords["missing"] = missing
    for call in prior.update, prior.update_each, prior.log_evidence, prior.trajectory:
        answers_or_refuses(call, data, **keywords)
    for window in None, 2:
        stream = cj.SequentialUpdater(prior, window=window)
        answers_or_refuses(stream.observe, data, **keywords)
        answers_or_refuses(stream.extend, data, **keywords)
        assert answers_or_refuses(getattr, stream, "posterior")
        answers_or_refuses(getattr, stream, "log_evidence")


@every_example
@QUICK
@given(st.data())
def test_ways_to_make_a_belief(name, chosen):
    prior = EXAMPLES[name][0]
    family, fields = type(prior), prior.schema.fields.values()
    good = {it.keyword: getattr(prior, it.keyword) for it in fields}
    constants = {it.keyword: good[it.keyword] for it in fields if it.is_constant}
    if belief := answers_or_refuses(family, **spoiled(chosen.draw, good)):
        answers_or_refuses(repr, belief)
        answers_or_refuses(cj.allclose, belief, prior)
        answers_or_refuses(belief.update, **good_rows(name))
        answers_or_refuses(belief.log_evidence, **good_rows(name))
    for make, arguments in (
        (family.from_mean, {"mean": 0.4, "strength": 9}),
        (family.from_interval, {"low": 0.2, "high": 0.4, "mass": 0.9}),
    ):
        answers_or_refuses(make, **spoiled(chosen.draw, arguments | constants))
    size = {"dimension", "n_features"} & inspect.signature(family.reference).parameters.keys()
    if arguments := constants | dict.fromkeys(size, 3):
        answers_or_refuses(family.reference, **spoiled(chosen.draw, arguments))


@every_example
@QUICK
@given(st.data(), anything)
def test_questions(name, chosen, value):
    prior, covariates = EXAMPLES[name]
    answers_or_refuses(prior.predictive, **spoiled(chosen.draw, covariates(1) | {"method": "auto"}))
    options = spoiled(chosen.draw, covariates(2) | {"n": 2, "rng": 0})
    answers_or_refuses(prior.simulate, **options)
    for law in prior.parameter, prior.predictive(**covariates(1)):
        methods = ["logpmf" if law.discrete else "logpdf", "rvs"]
        methods += ["cdf", "logsf", "ppf", "isf", "interval"] * isinstance(law, Univariate)
        for method in methods:
            answers_or_refuses(getattr(law, method), value)


@pytest.mark.parametrize("size", [1e-100, 1e100, 1e200, 1e306, 1.7e308])
@pytest.mark.parametrize("name", ["BetaBinomial", "GammaPoisson", "GammaGamma", "VonMises"])
def test_hyperparameters_near_the_ends_of_the_floats(name, size):
    prior, covariates = EXAMPLES[name]
    vast = prior.replace(**dict.fromkeys(prior.schema.hyperparameters, np.array([size])))
    for make in lambda: vast.parameter, lambda: vast.predictive(**covariates(1)):
        if law := answers_or_refuses(make):
            answers_or_refuses(law.cdf, 0.5)
            answers_or_refuses(law.mean)


@QUICK
@given(anything, anything)
def test_the_rest(one, other):
    prior = EXAMPLES["BetaBernoulli"][0]
    for call in cj.stack, cj.family, cj.register, cj.SequentialUpdater, cj.loads, cj.dumps:
        answers_or_refuses(call, one)
    answers_or_refuses(cj.stack([prior] * 3).__getitem__, one)
    answers_or_refuses(cj.allclose, prior, one)
    answers_or_refuses(cj.allclose, prior, prior, one)
    answers_or_refuses(prior.trajectory, [1, 0], discount=one)
    answers_or_refuses(prior.trajectory, [1, 0], window=one)
    answers_or_refuses(prior.update, 1, missing=one)
    answers_or_refuses(cj.SequentialUpdater(prior).observe, 1, missing=one)
    answers_or_refuses(prior.summarize([1]).__add__, one)
    answers_or_refuses(EXAMPLES["LogNormal"][0].summary_from, count=one, log_mean=1, log_sd=other)
