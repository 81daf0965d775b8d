"""Whether the order of the rows matters: tests of drift and of dependence.

The data are compared with shuffles of themselves, not with the model. So a model that is wrong in
some other way, such as its spread, does not lead to a claim about order.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from conjugate.analysis.criticism.replicates import Replicated
from conjugate.analysis.criticism.sample import Sample
from conjugate.tools import Array

SHUFFLES = 1000

STRETCHES = 200
"""A longer series is cut into this many stretches of equal length, which are shuffled whole."""

CATEGORIES = 8
"""Categories have no size, so the commonest are followed one by one."""


class Order(NamedTuple):
    """The p-value of each test of order, and what kind of dependence there is."""

    trend: float = 1.0
    jump: float = 1.0
    volatility: float = 1.0
    dependence: float = 1.0
    alternates: bool = False
    is_local: bool = False  # neighbours are far more alike than rows further apart


def tests_of_order(sample: Sample, rng: np.random.Generator) -> Order:
    """Every test of order, each taken over all the elements of a row."""
    fitted = None
    if sample.covariates_vary or sample.censored.any():
        # At a theta drawn from the posterior, PIT values are exactly independent and uniform.
        fitted = sample.likelihood(sample.posterior.parameter.draw((), rng))
    if not (columns := _scores(sample, fitted, rng)):
        return Order()
    trend, jump = _drift(columns, rng)
    # The noise in that theta adds a trend if a covariate wanders, so the best fit must agree.
    if sample.covariates_vary and (at_centre := _scores(sample, sample.typical, rng)):
        trend, jump = np.maximum((trend, jump), _drift(at_centre, rng))
    volatility = 1.0
    if sample.shows_spread:
        volatility, _ = _drift([np.abs(it) for it in columns], rng)
    z, strongest = max(((_serial_z(it, 1), it) for it in columns), key=lambda it: abs(it[0]))
    further = np.mean([_serial_z(strongest, lag) for lag in range(4, 10)])
    dependence = 2 * len(columns) * ndtr(-abs(z))
    return Order(trend, jump, volatility, dependence, z < 0, bool(abs(z) > 3 * abs(further)))


def _scores(sample: Sample, likelihood: Any, rng: np.random.Generator) -> list[Array]:
    """Columns with a number for each row, which the model holds equally likely in any order."""
    x = sample.rows.x
    if likelihood is not None:
        x = sample.transform(likelihood, rng)
    elif sample.is_categorical:
        x = x[:, None] == np.argsort(-np.bincount(x.astype(np.intp)), kind="stable")[:CATEGORIES]
    else:
        x = sample.on_one_turn(x)
    return [_normal_scores(it) for it in x.reshape(len(x), -1).T if np.any(it != it[0])]


def _normal_scores(values: Array) -> Array:
    """The Normal quantile of each value's rank, less their mean. Ties share a middle rank."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(values))[place]
    return np.asarray(scores - scores.mean())


def _drift(columns: list[Array], rng: np.random.Generator) -> tuple[float, float]:
    """P-values against a slow change and a sudden one, from how far a running sum strays.

    The statistics are the sum (Anderson and Darling's) and the largest of the squared running
    sums, each over its variance.
    """
    length = -(-len(columns[0]) // STRETCHES)
    count = len(columns[0]) // length
    orders = np.tile(np.arange(count), (1 + SHUFFLES, 1))
    orders[1:] = rng.permuted(orders[1:], axis=1)
    steps = np.arange(1, count)
    found = np.zeros((2, len(orders)))
    for column in columns:
        sums = column[-count * length :].reshape(count, length).sum(axis=1)
        if sums.std() > 1e-9:
            running = np.cumsum(((sums - sums.mean()) / sums.std())[orders], axis=1)[:, :-1]
            squares = running**2 / (steps * (count - steps))
            found = np.maximum(found, [squares.sum(axis=1), squares.max(axis=1)])
    trend, jump = (Replicated(it[:1], it[1:]).tails()[0] for it in found)
    return trend, jump


def _serial_z(scores: Array, lag: int) -> float:
    """The correlation between rows this far apart, in standard errors.

    The products' own squares widen the error where rare values meet, as a few ones among zeros do.
    """
    variance = np.mean(scores**2)
    products = scores[lag:] * scores[:-lag] + variance / (len(scores) - 1)
    return float(products.sum() / np.sqrt(max(products @ products, len(scores) * variance**2)))
