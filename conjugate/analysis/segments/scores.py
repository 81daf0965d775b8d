"""The log probability of every stretch of rows that could be a segment.

The loop is over run length, and each step is an array over time. All runs of one length have the
same count, which stays a float, so the gamma functions of a predictive are computed once a step.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from conjugate import ConjugatePair, Real, tools
from conjugate.analysis.extras import tracked
from conjugate.analysis.segments.model import Model
from conjugate.analysis.segments.runs import Runs
from conjugate.analysis.series import each_row
from conjugate.statistics import AllRows, Pool
from conjugate.tools import Array, Rows

TILE_ROWS = 24_000  # starts scored together: enough to hide Python's overhead, few enough to cache
TILE_CELLS = 12_000_000  # the most scores held at once
BELIEF_CELLS = 2**20  # the most hyperparameters held at once


class Cohort(NamedTuple):
    """The runs that start at rows `first` to `stop - 1`."""

    first: int
    stop: int
    scores: Array  # [i, j] is log p(rows first + i, ..., first + j), or -inf where j < i
    prefixes: Pool  # the statistics of the cohort's first 0, 1, ... rows
    statistics: Pool  # of each run's rows, as far as its scores go


def cohorts(
    model: Model, rows: Rows, seen: int, progress: bool, backward: bool = False
) -> Iterator[Cohort]:
    """Each cohort, scored until it is pruned. `seen` rows came before these."""
    n, size = len(rows), model.cohort_size
    if not n:
        return
    edges = np.array([0, *range(size - seen % size, n, size), n])
    count, lengths = len(edges) - 1, min(model.lifetime + size, n)
    room = min(TILE_ROWS, TILE_CELLS // lengths, BELIEF_CELLS // tools.cells(model.prior))
    tiles = np.array_split(np.arange(count), -(-count // max(room // size, 1)))
    table = np.empty((lengths, min(len(tiles[0]) * size, n)))
    order = slice(None, None, -1 if backward else 1)
    for tile in tracked(tiles[order], progress, "change points"):
        origin, end = edges[tile[0]], edges[tile[-1] + 1]
        _score_by_length(table[:, : end - origin], model.prior, rows[origin : end + lengths])
        prefixes, statistics = _cohort_statistics(model, rows, edges[tile[0] :], len(tile))
        for index in tile[order]:
            first, stop, column = int(edges[index]), int(edges[index + 1]), index - tile[0]
            span = min(stop + model.lifetime, n) - first
            scores = _by_last_row(table[:span, first - origin : stop - origin])
            own = prefixes[: stop - first + 1, column], statistics[: stop - first, column]
            yield Cohort(first, stop, scores, *own)


def continue_runs(
    prior: ConjugatePair, runs: Runs, rows: Rows, prefixes: Pool
) -> tuple[Array, Runs]:
    """The log weight of each run after each of these rows, and the runs after the last."""
    step = max(BELIEF_CELLS // (len(runs.starts) * tools.cells(prior)), 1)
    scores = np.empty((len(runs.starts), len(rows)))
    for start in range(0, len(rows), step):
        merged = runs.statistics[:, None].merge(prefixes[None, start : start + step + 1])
        before = prior.absorb(**merged[:, :-1].value)
        scores[:, start : start + step] = tools.log_scores(before, rows[start : start + step])
    paths = np.cumsum(scores, axis=1) + runs.log_weights[:, None]
    return paths, runs._replace(log_weights=paths[:, -1], statistics=merged[:, -1])


def _score_by_length(table: Array, prior: ConjugatePair, rows: Rows) -> None:
    """Set `table[r, s]` to log p(rows s, ..., s + r), wherever those rows exist."""
    each, beliefs, width = tools.row_statistics(prior, rows), prior, table.shape[1]
    for length in range(min(len(table), len(rows))):
        if length + width > len(rows):
            width = len(rows) - length
            beliefs = tools.map_hyperparameters(partial(_first, width), beliefs)
        window = slice(length, length + width)
        so_far = table[length - 1, :width] if length else 0.0
        np.add(so_far, tools.log_scores(beliefs, rows[window]), out=table[length, :width])
        beliefs = beliefs.absorb(**each[window].value)


def _first(count: int, own_axes: int, value: Real) -> Real:
    """The first members of a hyperparameter. One that all the members share stays as it is."""
    return value[:count] if np.ndim(value) > own_axes else value


def _by_last_row(by_length: Array) -> Array:
    """Transpose, and shift each run to the right by its start."""
    span, size = by_length.shape
    padded = np.empty((size, size + span))
    padded[:, :size] = -np.inf
    down, across = padded.strides
    as_strided(padded, (size, span), (down + across, across))[:] = by_length.T
    return padded[:, :span]


def _cohort_statistics(model: Model, rows: Rows, edges: Array, count: int) -> tuple[Pool, Pool]:
    """`Cohort.prefixes` and `Cohort.statistics` of the first `count` cohorts, a column for each.

    Rows of weight 0 pad the columns, and make up a first row and a last column of no data.
    """
    later = min(model.lifetime // model.cohort_size, len(edges) - 1)  # cohorts that a run crosses
    origin = edges[0]
    edges = edges[: count + later + 1] - origin
    layout = np.arange(-1, np.diff(edges).max())[:, None] + edges
    present = (layout >= edges) & (layout < np.append(edges[1:], 0))
    each = each_row(model.prior, rows[origin : origin + edges[-1]])
    columns = each[layout * present].scaled(present * 1.0)
    suffixes = columns[:0:-1].scan(len(layout) - 1)[::-1]
    ahead = np.minimum(np.arange(1, later + 1)[:, None] + np.arange(count), len(edges) - 1)
    rest = suffixes[0][ahead].pooled(AllRows(later)).expanded((count,)).as_row()
    return columns[:, :count].scan(len(layout)), suffixes[:, :count].merge(rest)
