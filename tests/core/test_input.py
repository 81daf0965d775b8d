"""Data as people hold it gives the clean answer, and bad data an error that names the cause."""

from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import conjugate as cj
from conjugate_families import BetaBernoulli, GammaPoisson, LinearRegression, NormalKnownMean

COIN, RATE = BetaBernoulli(alpha=2, beta=5), GammaPoisson(shape=2, rate=1)
FLIPS = [1, 0, 1, 1]


@pytest.mark.parametrize("repeats", [1, 20_000])
@pytest.mark.parametrize(
    "hold",
    [
        tuple,
        iter,
        deque,
        lambda x: dict(enumerate(x)).values(),
        lambda x: list(map(Decimal, x)),
        lambda x: list(map(Fraction, x)),
        *[lambda x, t=t: np.array(x, t) for t in (bool, "u1", "i1", ">i4", "f2", "f4", object)],
        np.ma.array,
        *[lambda x, t=t: pd.Series(x).astype(t) for t in ("Int8", "boolean", "category")],
        pl.Series,
        lambda x: pl.Series(x, dtype=pl.Int128),
        lambda x: pl.Series(x).cast(pl.Boolean),
        lambda x: pa.array(x).cast(pa.bool_()),
        lambda x: pa.chunked_array([x[:1], x[1:]]),
    ],
)
def test_any_container(hold, repeats):
    expected = BetaBernoulli(alpha=2 + 3 * repeats, beta=5 + repeats)
    assert COIN.update(hold(FLIPS * repeats)) == expected


def test_small_types_do_not_overflow():
    assert RATE.update(np.array([200] * 3, np.uint8)).shape == 602
    assert COIN.update(np.uint8(200), trials=np.uint8(250), weights=np.uint8(2)).alpha == 402


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 0],
        [1, float("nan"), 0],
        [1, pd.NA, 0],
        np.ma.array([1, 7, 0], mask=[0, 1, 0]),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([1, None, 0], dtype="Int64"),
        pl.Series([True, None, False]),
        pa.array([1, None, 0]),
    ],
)
def test_missing_values(data):
    with pytest.raises(cj.InvalidDataError, match=r'data\[1\] is missing.*missing="drop"'):
        COIN.update(data)
    assert COIN.update(data, missing="drop") == COIN.update([1, 0])
    assert COIN.update([1, 5, 0], weights=data, missing="drop", trials=9).alpha == 3


@pytest.mark.parametrize(
    ("belief", "data", "keywords", "message"),
    [
        (COIN, 2, {}, r"data is 2, .* at most trials \(1\)"),
        (COIN, [0, 0.5], {}, r"data\[1\] is 0.5, but must be a whole number"),
        (COIN, [0, 1, -1], {}, r"data\[2\] is -1, .* at least 0"),
        (COIN, np.r_[np.zeros(70_000, int), 2], {}, r"data\[70000\] is 2"),
        (COIN, [0] * 70_000 + [2], {}, r"data\[70000\] is 2"),
        (COIN, [None, 3], {"missing": "drop"}, r"data\[1\] is 3"),
        (COIN, [np.inf], {"missing": "drop"}, r"data\[0\] is inf"),
        (COIN, None, {}, "data is missing"),
        (COIN, "0", {}, "data is '0', but must be a real number"),
        (COIN, [1, "0"], {}, r"data\[1\] is '0'"),
        (COIN, pd.Series(["1", "0", "unknown"]), {}, r"data\[2\] is 'unknown'"),
        (COIN, np.array(["1"]), {}, r"data\[0\] is '1'"),
        (COIN, [1, 1 + 0j], {}, r"data\[1\] is \(1\+0j\)"),
        (COIN, np.array([1], "m8[s]"), {}, "must be a real number"),
        (COIN, {0, 1}, {}, "data is a set"),
        (COIN, [[1, 0], [1]], {}, "not a rectangular array"),
        (COIN, [[1, 0], [1, 1]], {}, r"shape \(2, 2\)"),
        (COIN, [3, 7], {"trials": [3, 5]}, r"data\[1\] is 7, .* trials \(5\)"),
        (COIN, [1, 1], {"trials": [3, 2.5]}, r"trials\[1\] is 2.5"),
        (COIN, [1, 1], {"trials": [3]}, r"trials has shape \(1,\).*length of data is 2"),
        (COIN, [1, 1], {"weights": [1, -2]}, r"weights\[1\] is -2"),
        (COIN, 1, {"weights": -2}, "weights is -2"),
        (COIN, 1, {"trails": 3}, "no covariate 'trails'; did you mean 'trials'"),
        (COIN, 1, {"missing": "skip"}, "missing is 'skip'"),
        (RATE, [0, 3], {"exposure": 0}, r"data\[1\] is 3, .* 0 where exposure is 0"),
        (RATE, 3, {"exposure": -1}, "exposure is -1"),
        (RATE, [1e308, 1e308], {}, "too large"),
        (RATE, 10**400, {}, "no float can"),
    ],
)
def test_bad_data(belief, data, keywords, message):
    stream = cj.SequentialUpdater(belief)
    stream.observe(1)
    for call in belief.update, belief.log_evidence, belief.trajectory, stream.extend:
        with pytest.raises(cj.InvalidDataError, match=message):
            call(data, **keywords)
    assert (stream.posterior, stream.count) == (belief.update(1), 1)


def test_no_events_in_no_exposure_is_fine():
    assert RATE.update([0, 3], exposure=[0, 2]) == RATE.update(3, exposure=2)
    assert RATE.log_evidence(0, exposure=0) == 0


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf, None, "1", 1j, [1, -1], [[1], [2, 3]]])
def test_bad_hyperparameters(bad):
    with pytest.raises(cj.InvalidPriorError, match="beta"):
        BetaBernoulli(alpha=1, beta=bad)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BetaBernoulli(1, 1), "by keyword"),
        (lambda: BetaBernoulli(alpha=1), "needs the keyword 'beta'"),
        (lambda: BetaBernoulli(alfa=1, beta=1), "did you mean 'alpha'"),
        (lambda: BetaBernoulli(alpha=[1, 2], beta=[1, 2, 3]), "do not broadcast"),
        (lambda: COIN.replace(gamma=1), "gamma"),
        (lambda: COIN.predictive(trials=-1), "trials is -1"),
        (lambda: COIN.predictive(method="exact"), "method"),
        (lambda: COIN.simulate(-1), "n is -1"),
        (lambda: COIN.simulate(10**12), "limit"),
        (lambda: COIN.from_interval(0.5, 0.2), "low is 0.5"),
        (lambda: COIN.from_interval(0.5, 1.2), "high is 1.2"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()


@pytest.mark.parametrize(
    ("y", "design", "place"),
    [(1.0, [1, np.inf], r"design\[1\]"), ([1, 2], [[1, 1], [np.inf, 1]], r"design\[1, 0\]")],
)
def test_positions_are_those_of_the_argument_as_given(y, design, place):
    with pytest.raises(cj.InvalidDataError, match=f"{place} is inf"):
        LinearRegression.reference(2).update(y, design=design)


def test_weight_zero_removes_a_row_that_would_overflow():
    prior = NormalKnownMean(shape=2, scale=1, known_mean=0)
    assert prior.update([1e200, 3], weights=[0, 1]) == prior.update(3)


def test_a_masked_element_in_a_list():
    flips = list(np.ma.array([1, 1, 0], mask=[0, 1, 0]))
    assert COIN.update(flips, missing="drop") == BetaBernoulli(alpha=3, beta=6)


def test_empty_data_need_no_covariates():
    prior = LinearRegression.reference(2)
    assert prior.update([]) == prior


def test_a_duration_is_neither_a_seed_nor_an_index():
    with pytest.raises(cj.InvalidDataError, match="random seed"):
        COIN.simulate(1, rng=np.timedelta64(1, "s"))
    with pytest.raises(cj.InvalidDataError, match="no element"):
        cj.family("dirichlet-categorical").reference(2).parameter.marginal(np.timedelta64(1, "s"))
