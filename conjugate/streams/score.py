"""A stream's score: the sum of each row's log probability under the belief just before it.

Scoring a row can cost far more than absorbing it, since it may take integrals. So lone rows wait
in a backlog until the score is read or the backlog is full, and are then scored together.
"""

from __future__ import annotations

import math
from itertools import starmap
from typing import Any

import numpy as np

from conjugate import evidence
from conjugate.beliefs import batches
from conjugate.beliefs.properness import impropriety
from conjugate.data.rows import BLOCK, Rows
from conjugate.errors import ConjugateError
from conjugate.numerics.arrays import Real, plain
from conjugate.protocol import Family
from conjugate.streams.fading import Fading
from conjugate.streams.window import Window
from conjugate.summary import absorb, row_statistics

_FEW_ROWS = 8


class Score:
    """A value that never changes. Reading it only replaces the backlog by what it adds up to."""

    __slots__ = ("_parts", "forgets", "limit")

    def __init__(
        self, total: Real, forgets: bool, limit: int, backlog: Any = None, length: int = 0
    ):
        # The backlog is a linked list, (earlier backlog, belief, row), so that scores share it.
        self._parts, self.forgets, self.limit = (total, backlog, length), forgets, limit

    @classmethod
    def starting(cls, prior: Family, forgets: bool) -> Score | None:
        """The score of no rows, if the prior is proper."""
        if impropriety(prior):
            return None
        total = plain(np.zeros(prior.batch_shape))
        # Without forgetting, two integrals serve for a whole backlog, so a long one pays.
        limit = 256 if forgets or prior.overrides("closed_form_predictive") else 4096
        return cls(total, forgets, min(limit, BLOCK // max(batches.cells(prior), 1)))

    def plus(self, belief: Family, memory: Fading | Window, rows: Rows, times: Real) -> Score:
        """The score with these rows. The belief and the memory are those from before them."""
        if not rows.shape:
            total, backlog, length = self._parts
            if length >= self.limit:
                total, backlog, length = self.total(), None, 0
            backlog = backlog, belief, _own_copy(rows)
            return Score(total, self.forgets, self.limit, backlog, length + 1)
        if self.forgets and len(rows) > 1:
            totals = memory.totals(row_statistics(rows.prior, rows).expanded(rows.shape), times)
            beliefs = absorb(rows.prior, totals[:-1].value, rows.shape)
            more = evidence.log_scores(beliefs, rows).sum(axis=0)
        else:  # by the chain rule, the sum is the evidence of all the rows
            more = evidence.log_evidence(belief, [rows])
        return Score(plain(self.total() + more), self.forgets, self.limit)

    def total(self) -> Real:
        """The sum, which is NaN if some row in the backlog proves impossible to score."""
        total, backlog, _ = self._parts
        if backlog is not None:
            waiting = []
            while backlog is not None:
                backlog, belief, row = backlog
                waiting.append((belief, row))
            try:
                total += self._score(waiting[::-1])
            except ConjugateError:  # the rows were accepted, so the stream must go on
                total = math.nan
            self._parts = total, None, 0
        return total

    def _score(self, waiting: list[tuple[Family, Rows]]) -> float:
        if len(waiting) <= _FEW_ROWS:
            return float(sum(starmap(evidence.log_scores, waiting)))
        beliefs, rows = zip(*waiting, strict=True)
        if not self.forgets:
            return float(evidence.log_evidence(beliefs[0], [_stack(rows)]))
        stacked = batches.map_leaves(lambda _, *values: np.array(values), *beliefs)
        return float(evidence.log_scores(stacked, _stack(rows)).sum())

    def __reduce__(self) -> tuple[Any, ...]:
        return Score, (self.total(), self.forgets, self.limit)  # a linked list pickles too deep


def _own_copy(row: Rows) -> Rows:
    """The row, with a copy of each vector: the caller may fill its array with the next row."""
    for value in (row.x, *row.covariates.values()):
        if type(value) is not float:
            covariates = {name: plain(np.array(it)) for name, it in row.covariates.items()}
            return Rows(plain(np.array(row.x)), row.weights, covariates, (), row.prior)
    return row


def _stack(rows: tuple[Rows, ...]) -> Rows:
    weights = np.array([1.0 if row.weights is None else row.weights for row in rows])
    covariates = {
        name: np.array([row.covariates[name] for row in rows]) for name in rows[0].covariates
    }
    x = np.array([row.x for row in rows])
    return Rows(x, None if (weights == 1).all() else weights, covariates, (len(x),), rows[0].prior)
