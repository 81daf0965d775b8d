"""Each row as predicted without it: from all the other rows, or from the earlier ones.

The rows are halved again and again, and each half is absorbed on behalf of the other. Nothing is
subtracted, so a wild row leaves no trace in its own prediction.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.criticism.sample import Sample
from conjugate.analysis.series import each_row, no_data
from conjugate.statistics import Pool, concatenate
from conjugate.tools import Array, Rows

MAX_INTEGRATED, INTEGRATED_AT_ONCE = 2000, 16
"""How many rows get a predictive by quadrature: in all, and at a time."""

LARGE = 1000
"""Beliefs that hold more numbers than this gain nothing from being worked on as a batch."""

BATCH = 2**17
"""How many numbers a batch of smaller beliefs may hold."""


def leave_one_out(prior: ConjugatePair, rows: Rows) -> Array | None:
    """Each row's weighted log predictive density given the others, if all of those are proper."""
    scores = []
    for beliefs, own in _given_the_others(prior, rows, _batch_size(prior)):
        if not tools.proper_members(beliefs, own.shape).all():
            return None
        scores.append(tools.log_scores(beliefs, attrs.evolve(own, weights=None)))
    return np.asarray(np.concatenate(scores) * (1.0 if rows.weights is None else rows.weights))


def sequential_pit(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The places of some rows, and where each fell in the distribution predicted from earlier ones.

    Under the model these values are independent and uniform. Rows that follow an improper belief
    have none, and without a closed-form predictive only `MAX_INTEGRATED` rows are used.
    """
    rows, stride, at_once = sample.rows, 1, len(sample.rows)
    if sample.posterior.closed_form_predictive(**rows[:1].covariates) is None:
        stride, at_once = -(-len(rows) // MAX_INTEGRATED), INTEGRATED_AT_ONCE
    places, values = [np.zeros(0, np.intp)], [rows.x[:0]]
    for beliefs, here in _given_the_earlier(prior, rows, np.arange(len(rows)), _batch_size(prior)):
        is_wanted = tools.proper_members(beliefs, here.shape) & (here % stride == stride - 1)
        wanted = np.flatnonzero(is_wanted)
        for start in range(0, len(wanted), at_once):
            some = wanted[start : start + at_once]
            part = Sample(rows[here[some]], sample.posterior)
            chosen = beliefs if len(some) == len(here) else beliefs[some]
            places.append(here[some])
            values.append(part.transform(tools.predictive(chosen, part.covariates), rng))
    return np.concatenate(places), np.concatenate(values)


def after(belief: ConjugatePair, rows: Rows) -> ConjugatePair:
    """The belief updated with rows that have been read already."""
    if len(rows) > 2:
        return tools.absorb(belief, tools.summarize_rows(belief, rows).statistics.value)
    for row in range(len(rows)):  # so few are quicker to absorb than to pool
        belief = tools.absorb(belief, tools.row_statistics(belief, rows)[row].value)
    return belief


def _batch_size(belief: ConjugatePair) -> int:
    cells = tools.cells(belief)
    return 1 if cells > LARGE else BATCH // cells


def _given_the_others(
    belief: ConjugatePair, rows: Rows, batch_size: int
) -> Iterator[tuple[ConjugatePair, Rows]]:
    """Some rows at a time, with the belief that each meets once all the rest are absorbed."""
    if len(rows) == 1:
        yield belief, rows
    elif len(rows) <= batch_size:
        others = _before_each(belief, rows).merge(_before_each(belief, rows[::-1])[::-1])
        yield tools.absorb(belief, others.value, rows.shape), rows
    else:
        first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        yield from _given_the_others(after(belief, second), first, batch_size)
        yield from _given_the_others(after(belief, first), second, batch_size)


def _given_the_earlier(
    belief: ConjugatePair, rows: Rows, places: Array, batch_size: int
) -> Iterator[tuple[ConjugatePair, Array]]:
    """Some rows' places at a time, with the belief that each meets after the rows before it."""
    if len(rows) == 1:
        yield belief, places
    elif len(rows) <= batch_size:
        yield tools.absorb(belief, _before_each(belief, rows).value, rows.shape), places
    else:
        half = len(rows) // 2
        midway = after(belief, rows[:half])
        if midway.is_proper:  # or else no belief before it is
            yield from _given_the_earlier(belief, rows[:half], places[:half], batch_size)
        yield from _given_the_earlier(midway, rows[half:], places[half:], batch_size)


def _before_each(belief: ConjugatePair, rows: Rows) -> Pool:
    """For each row, the statistics of all the rows before it."""
    return concatenate([no_data(belief), each_row(belief, rows[:-1])]).scan(len(rows))
