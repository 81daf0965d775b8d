"""A stream's score: the sum of each row's log probability under the belief just before it.

Scoring a row can cost far more than absorbing it, since it may take integrals. So rows wait in a
backlog until the score is read or the backlog is full, and are then scored together.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.beliefs.properness import impropriety
from conjugate.data.columns import BLOCK
from conjugate.data.rows import Rows
from conjugate.evidence import log_evidence, log_scores
from conjugate.numerics.arrays import Real, plain
from conjugate.protocol import Family
from conjugate.streams.fading import Fading
from conjugate.streams.window import Window
from conjugate.summary import absorb, row_statistics

_FEW_ROWS = 8  # up to this many lone rows are quicker scored one by one


class Score:
    """A value that never changes. Reading it only replaces the backlog by what it adds up to."""

    __slots__ = ("_parts", "forgets", "limit")

    def __init__(
        self, total: Real, forgets: bool, limit: int, backlog: Any = None, length: int = 0
    ):
        # The backlog is a linked list, (earlier backlog, beliefs, rows), so that scores share it.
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

    def plus(self, before: Any, memory: Fading | Window, rows: Rows, times: Real) -> Score:
        """The score with these rows, given the posterior and the memory from before them."""
        total, backlog, length = self._parts
        count = len(rows)
        if self.forgets and count > 1:
            totals = memory.totals(row_statistics(rows.prior, rows).expanded(rows.shape), times)
            before = absorb(rows.prior, totals[:-1].value, rows.shape)
        elif backlog and not self.forgets:
            before = None  # only the first is needed, and a belief may hold large tables
        if length + count > self.limit:
            return Score(self._add(total, (backlog, before, rows)), self.forgets, self.limit)
        backlog = backlog, before, _own_copy(rows)
        return Score(total, self.forgets, self.limit, backlog, length + count)

    def total(self) -> Real | str:
        """The sum or, if some row could not be scored, the reason."""
        total, backlog, _ = self._parts
        if backlog:
            total = self._add(total, backlog)
            self._parts = total, None, 0
        return total

    def _add(self, total: Real | str, backlog: Any) -> Real | str:
        try:
            return total if isinstance(total, str) else total + self._sum(backlog)
        except Exception as error:  # the rows were accepted, so the stream must go on
            return f"{type(error).__name__}: {error}"

    def _sum(self, backlog: Any) -> Real:
        earlier, before, rows = backlog
        if not earlier and not rows.shape:
            return log_scores(before, rows)
        lone: list[Any] = []
        blocks: list[Any] = []
        while backlog:
            backlog, before, rows = backlog
            (blocks if rows.shape else lone).append((before, rows))
        if len(lone) > _FEW_ROWS:
            beliefs, each = zip(*lone, strict=True)
            if self.forgets:
                before = batches.map_leaves(lambda _, *values: np.array(values), *beliefs)
            lone, blocks = [], [*blocks, (before, _stack(each))]
        if not self.forgets:  # by the chain rule, the sum is the evidence of the rows, in any order
            return log_evidence(before, [rows for _, rows in lone + blocks])
        of_blocks = sum(log_scores(*it).sum(axis=0) for it in blocks)
        return plain(of_blocks + sum(log_scores(*it) for it in lone))

    def __reduce__(self) -> tuple[Any, ...]:
        return Score, (self.total(), self.forgets, self.limit)  # a linked list pickles too deep


def _own_copy(rows: Rows) -> Rows:
    """The rows, with a copy of each array: the caller may fill it with the next rows."""
    for value in (rows.x, *rows.covariates.values()):
        if type(value) is not float:
            covariates = {name: plain(np.array(it)) for name, it in rows.covariates.items()}
            weights = None if rows.weights is None else plain(np.array(rows.weights))
            return Rows(plain(np.array(rows.x)), weights, covariates, rows.shape)
    return rows


def _stack(rows: tuple[Rows, ...]) -> Rows:
    weights = np.array([1.0 if row.weights is None else row.weights for row in rows])
    covariates = {
        name: np.array([row.covariates[name] for row in rows]) for name in rows[0].covariates
    }
    x = np.array([row.x for row in rows])
    return Rows(x, None if (weights == 1).all() else weights, covariates, (len(x),))
