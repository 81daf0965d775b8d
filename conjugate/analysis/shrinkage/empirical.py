"""Empirical Bayes: the prior under which many groups' data are most probable."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary, tools
from conjugate.analysis.series import each_row
from conjugate.analysis.shrinkage.climbing import climb
from conjugate.analysis.shrinkage.hyperspace import Hyperspace
from conjugate.analysis.shrinkage.marginal import Marginal
from conjugate.analysis.shrinkage.summit import NoMaximumError, summit
from conjugate.analysis.tables.grouping import pool_by_group, require_policy
from conjugate.analysis.tables.groups import Groups
from conjugate.analysis.tables.keys import array_key
from conjugate.errors import ConvergenceError, InvalidDataError, KeywordError
from conjugate.statistics import Pool
from conjugate.tools import Array, Belief, Rows, Source, as_array, read_rows, require_single

SAMPLE = 2000
"""Among many groups, the search finds its way on a sample of this size, and ends on them all."""

MANY = 6
"""With more hyperparameters than this, it is costly to measure how each pair of them interacts."""

MARGIN = 1e-8
"""One point beats another if its log evidence per group is higher by this much."""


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
    ConvergenceError
        If the maximum is unidentified, is at infinity, or was not reached. The message says which.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> fit_prior(BetaBernoulli(alpha=1, beta=1), [0, 1, 2, 2, 5, 9], trials=10)
    BetaBernoulli(alpha=0.718..., beta=1.460...)
    """
    require_single("start", start)
    space = Hyperspace(start)
    statistics, repeats = _each_group(start, data, groups, weights, missing, covariates)
    if (present := repeats > 0).sum() < 2:
        raise ConvergenceError(
            f"the prior is unidentified: it takes two or more groups with data, not {present.sum()}"
        )
    with np.errstate(all="ignore"):
        surface = Marginal.of(space, statistics[present], repeats[present])
        tools.absorb(space.belief(np.zeros(len(space.names))), surface.statistics.value)
        fitted: Any = tools.settled(space.belief(_best_point(surface, start)))
    fitted.validate()
    return fitted  # type: ignore[no-any-return]


def _each_group(
    start: ConjugatePair, data: Any, groups: Any, weights: Any, missing: str, covariates: Any
) -> tuple[Pool, Array]:
    """The statistics of each group, and how many times it counts."""
    require_policy(start, missing)
    if isinstance(data, Groups | Summary):
        if groups is not None or weights is not None or covariates:
            raise KeywordError("data already holds its groups, weights and covariates")
        summary = data.summary if isinstance(data, Groups) else data
        start.signature.require(summary.signature)
    elif groups is None:
        rows = read_rows(start, data, weights, missing, covariates)
        each = each_row(start, Rows(rows.x, None, rows.covariates, rows.shape))
        repeats = np.broadcast_to(1.0 if rows.weights is None else rows.weights, rows.shape)
        return each, repeats
    else:
        summary = _grouped(start, data, groups, {"weights": weights, **covariates}, missing)
    if np.ndim(summary.count) != 1:
        raise InvalidDataError(f"data is {summary!r}, but must have a count for each group")
    return summary.statistics.expanded(summary.count.shape), 1.0 * (summary.count > 0)


def _grouped(start: ConjugatePair, data: Any, groups: Any, others: Any, missing: str) -> Summary:
    labels = as_array(groups, Source("groups"))
    if labels.ndim == 2:  # several keys side by side
        labels = np.fromiter(map(tuple, labels.tolist()), object)
    data = as_array(start.observation.arrange(data, Source("data"), start.known), Source("data"))
    given = {"data": data, **others}
    columns = {name: as_array(it, Source(name)) for name, it in given.items() if it is not None}
    for name, column in columns.items():
        if labels.ndim != 1 or (
            (column.ndim or name == "data") and column.shape[:1] != labels.shape
        ):
            raise InvalidDataError(
                f"groups has shape {labels.shape} and {name} has shape {column.shape}, "
                "but there must be one label for each row"
            )
    columns = {name: it if it.ndim else it[()] for name, it in columns.items()}
    return pool_by_group(start, array_key(labels, "groups"), columns, missing).summary


def _best_point(surface: Marginal, start: ConjugatePair) -> Array:
    """The highest of the places where searches end, if it is a maximum."""
    few = surface.sample(SAMPLE) if len(surface.shares) > 2 * SAMPLE else surface
    best: Array | None = None
    failure: ConvergenceError | None = None
    for point in _starts(surface, few, start):
        if best is not None and surface.rise(best, point) < MARGIN:
            continue
        try:
            best, failure = _search(surface, few, point), None
        except NoMaximumError as verdict:
            best, failure = verdict.point, verdict
        except ConvergenceError as trouble:
            best, failure = None if best is None else point, trouble
    if failure or best is None:
        raise ConvergenceError(str(failure))
    return best


def _starts(surface: Marginal, few: Marginal, start: ConjugatePair) -> Iterator[Array]:
    """Groups of very unequal size can make two summits: a weak prior's, and a strong one's."""
    typical, stronger = _start_from_data(surface)
    given = surface.space.point(start)
    # A start from the data cannot tell the components of a mixture apart.
    has_parts = any(owner is not start for owner, _, _ in tools.hyperparameters(start))
    yield from (given, typical) if has_parts else (typical, given)
    yield typical + 10 * stronger
    axes = 0.01 * stronger[None] if len(given) > MANY and stronger.any() else None
    with suppress(ConvergenceError):
        yield climb(few, typical - 7 * stronger, axes, hasty=True).point


def _search(surface: Marginal, few: Marginal, point: Array) -> Array:
    axes, hasty, is_large = None, False, few is not surface
    if is_large or len(point) > MANY:
        with suppress(ConvergenceError):  # it is for all the groups to say why there is no maximum
            found = climb(few, point, hasty=True)
            found = summit(few, found.point, found.axes) if is_large else found
            point, axes, hasty = found.point, found.axes, is_large
    return summit(surface, point, axes, hasty=hasty).point


def _start_from_data(surface: Marginal) -> tuple[Array, Array]:
    """What one typical group says by itself, and the step that makes that e times stronger.

    A bland prior is swamped with w such groups, and with w squared. By then each coordinate is
    linear in log w, whatever the data's units, and the line is followed back to w = 1.
    """
    space, typical = surface.space, surface.typical()
    bland = space.belief(np.zeros(len(space.names)))
    near, far = (space.point(bland.absorb(**typical.scaled(w).value)) for w in (1e70, 1e140))
    point, step = np.nan_to_num([near + (near - far), far - near], posinf=0.0, neginf=0.0)
    return point, step / np.log(1e70)
