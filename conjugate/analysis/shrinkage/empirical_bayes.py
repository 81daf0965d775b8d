"""Empirical Bayes: the prior under which many groups' data are most probable."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, Summary, tools
from conjugate.analysis.series import each_row
from conjugate.analysis.shrinkage.coordinates import Coordinates
from conjugate.analysis.shrinkage.marginal_likelihood import MarginalLikelihood
from conjugate.analysis.shrinkage.maximum import maximize
from conjugate.analysis.shrinkage.newton import newton, quasi_newton
from conjugate.analysis.tables.grouping import summarize_groups
from conjugate.analysis.tables.groups import Groups
from conjugate.errors import ConvergenceError, InvalidDataError, KeywordError
from conjugate.statistics import AllRows, Pool
from conjugate.tools import Array, hyperparameters, quiet

Belief = TypeVar("Belief", bound=ConjugatePair)

MANY = 6  # with more hyperparameters than this, a Hessian is costly
MARGIN = 1e-8  # one point beats another if its log evidence per group is higher by this much
HEAVY = 1e70  # data with this weight leave no trace of the prior


class NoMaximumError(ConvergenceError):
    """`fit_prior` found no best prior.

    Attributes
    ----------
    pooled
        `start` updated with the data of all the groups, as if they were one.
    """

    pooled: ConjugatePair


@quiet
def fit_prior(
    start: Belief,
    data: Any,
    groups: Any = None,
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Belief:
    """The prior that maximises the product over groups of p(the group's data | prior).

    Parameters
    ----------
    start
        A belief of the family to fit. Its known constants are kept. It need not be a good guess.
    data
        The observations, or what `update_groups` returned.
    groups
        The label of each row. Without them each row is a group, and its weight repeats it.

    Raises
    ------
    NoMaximumError
        If the maximum is unidentified, is at infinity, or was not reached. The message says which.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> fit_prior(BetaBernoulli(alpha=1, beta=1), [0, 1, 2, 2, 5, 9], trials=10)
    BetaBernoulli(alpha=0.718..., beta=1.460...)
    """
    tools.require_single("start", start)
    start, statistics, repeats, size = _each_group(
        start, data, groups, weights, missing, covariates
    )
    plain = Coordinates(start, [0.0 for _ in hyperparameters(start)])
    pooled = tools.absorb(start, statistics.scaled(repeats).pooled(AllRows(len(repeats))).value)
    try:
        if len(repeats) < 2:
            raise ConvergenceError("the prior is unidentified: it takes two or more groups")
        neutral = plain.belief(np.zeros(len(plain.names)))
        coordinates = Coordinates(start, _units(neutral, statistics, size))
        evidence = MarginalLikelihood.of(coordinates, statistics, repeats)
        fitted = coordinates.belief(_best_point(evidence, start, neutral))
        return cast(Belief, fitted[None][0])  # indexing makes its arrays read-only
    except ConvergenceError as reason:
        error = NoMaximumError(f"{reason}. The error's `pooled` belief is {pooled!r:.200}")
        error.pooled = pooled
        raise error from None


def _each_group(
    start: Belief, data: Any, groups: Any, weights: Any, missing: str, covariates: Any
) -> tuple[Belief, Pool, Array, float]:
    """`start` with any labels adopted, each group's statistics and repeats, and the mean size."""
    if isinstance(data, Groups | Summary):
        if groups is not None or weights is not None or covariates:
            raise KeywordError("`data` already holds its groups, weights and covariates")
        summary = data.summary if isinstance(data, Groups) else data
        start.signature.require(summary.signature)
    elif groups is None:
        rows = tools.read_rows(start, data, weights, missing, covariates)
        repeats = np.broadcast_to(1.0 if rows.weights is None else rows.weights, rows.shape)
        statistics = each_row(rows.prior, attrs.evolve(rows, weights=None))
        return rows.prior, statistics[repeats > 0], repeats[repeats > 0], 1.0
    else:
        grouped = summarize_groups(start, data, groups, weights, missing, covariates)
        start, summary = cast(Belief, grouped.prior), grouped.summary
    if np.ndim(summary.count) != 1:
        raise InvalidDataError(f"`data` is {summary!r}, but must have a count for each group")
    present = summary.count > 0
    statistics = summary.statistics.expanded(present.shape)[present]
    return start, statistics, np.ones(present.sum()), summary.count.sum() / present.sum()


def _best_point(evidence: MarginalLikelihood, start: ConjugatePair, neutral: Belief) -> Array:
    """The highest of the points where searches end, if it is a maximum."""
    best, reason = None, None
    for point in _starts(evidence, start, neutral):
        if best is not None and evidence.gain_between(best, point) < MARGIN:
            continue
        try:
            near = quasi_newton(evidence, point) if len(point) > MANY else point
            best, reason = maximize(evidence, near)
        except ConvergenceError as error:
            best, reason = None if best is None else point, str(error)
    if reason or best is None:
        raise ConvergenceError(reason)
    return best


def _starts(evidence: MarginalLikelihood, start: ConjugatePair, neutral: Belief) -> Iterator[Array]:
    """Groups of very unequal size can make two maxima: a weak prior, and a strong one."""
    typical = evidence.statistics.scaled(evidence.shares).pooled(AllRows(len(evidence.shares)))

    def worth(groups: float) -> Array:
        """What so many typical groups say by themselves, with no prior.

        Under heavy data each hyperparameter is a power of their weight, whatever their units.
        We follow that power back.
        """
        power = 1 - np.log(groups) / np.log(HEAVY)
        belief = tools.map_hyperparameters(
            lambda _, near, far: near * np.divide(near, far) ** power, *_swamped(neutral, typical)
        )
        return np.nan_to_num(evidence.coordinates.point(belief), posinf=0.0, neginf=0.0)

    starts = [worth(1), evidence.coordinates.point(start), worth(2e4)]
    if any(owner is not start for owner, _, _ in hyperparameters(start)):
        starts[:2] = starts[1::-1]  # the data cannot tell the components of a mixture apart
    yield from starts
    weak = worth(1e-3)
    with suppress(ConvergenceError):
        yield quasi_newton(evidence, weak) if len(weak) > MANY else newton(evidence, weak).point


def _swamped(neutral: Belief, statistics: Pool) -> list[Belief]:
    """The posteriors after these statistics with a heavy weight, and with its square."""
    return [neutral.absorb(**statistics.scaled(weight).value) for weight in (HEAVY, HEAVY**2)]


def _units(neutral: ConjugatePair, statistics: Pool, size: float) -> Iterator[Real]:
    """What one row adds to each hyperparameter that is a running total, and 0 for the others."""
    near, far = map(hyperparameters, _swamped(neutral, statistics))
    for (_, field, one), (_, _, other) in zip(near, far, strict=True):
        groups = tuple(range(np.ndim(one) - len(field.domain.axes)))
        one, other = np.abs(one).mean(axis=groups), np.abs(other).mean(axis=groups)
        yield np.where(other > one * HEAVY / 2, one / HEAVY / size, 0.0)
