"""A belief that keeps up with a stream of observations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Self

import numpy as np

from conjugate import evidence, shortcuts
from conjugate.beliefs import batches
from conjugate.data.reader import read_blocks
from conjugate.domains import Interval
from conjugate.numerics.arrays import Real, plain
from conjugate.numerics.elementwise import quiet
from conjugate.protocol import Belief
from conjugate.saving import Node, Saveable, streams
from conjugate.shortcuts import MISSING_POLICIES, PLAIN_TYPES, as_one_row
from conjugate.statistics import Bundle, Pool
from conjugate.streams.forgetting import blank_memory, fitting, follow
from conjugate.streams.memory import Fading, Memory
from conjugate.summary import absorb, summarize_rows

BUFFER = 8192
"""Lone observations wait until there are this many, since arrays process them far faster."""


class StreamState(NamedTuple, Generic[Belief]):
    """Where a stream stands. It is replaced whole, so refused data leave no trace."""

    memory: Memory
    posterior: Belief
    rows: int
    log_evidence: Real


class Buffered:
    """An object with a buffer that reading ``state`` empties, and setting ``state`` replaces."""

    state: Any

    def __copy__(self) -> Self:
        twin, state = object.__new__(type(self)), self.state
        twin.__dict__.update(self.__dict__)
        twin.state = state  # which gives it a buffer of its own
        return twin


class SequentialUpdater(Buffered, Saveable, Generic[Belief], kind="stream"):
    """Condition on observations as they arrive, in constant memory, or O(window).

    Parameters
    ----------
    prior
        The belief before any data. It never fades.
    discount
        In (0, 1]. The newest row has weight 1, and one k steps older has ``discount ** k``.
    window
        Keep only this many of the latest rows.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> stream = SequentialUpdater(BetaBernoulli(alpha=5, beta=5), window=3)
    >>> stream.extend([1, 1, 0])
    >>> stream.observe(0)
    >>> stream.posterior, stream.count
    (BetaBernoulli(alpha=6, beta=7), 4)
    """

    def __init__(
        self, prior: Belief, discount: float | None = None, window: int | None = None
    ) -> None:
        batches.require_belief("prior", prior)
        self._prior, self._options = prior, (discount, window)
        no_evidence = plain(np.zeros(prior.batch_shape))
        self.state = StreamState(blank_memory(prior, discount, window), prior, 0, no_evidence)
        self._is_batch = bool(prior.batch_shape)
        # A number between two accepted ones needs no other check, if the domain is an interval.
        self._lowest, self._highest = math.inf, -math.inf
        self._whole = getattr(prior.observation, "whole", False)

    @property
    def prior(self) -> Belief:
        """The belief before any data."""
        return self._prior

    @property
    def discount(self) -> float | None:
        """The factor by which each step fades the older rows, if there is one."""
        return self._options[0]

    @property
    def window(self) -> int | None:
        """How many of the latest rows are kept, if not all."""
        return self._options[1]

    @property
    def count(self) -> int:
        """The number of rows seen, those forgotten included."""
        return self._state.rows + len(self._waiting)

    @property
    def posterior(self) -> Belief:
        """The belief now."""
        return self._peek() or self.state.posterior

    @property
    def log_evidence(self) -> Real:
        """The sum of each row's log probability under the posterior just before it."""
        self._prior.require_proper()
        return plain(np.array(self.state.log_evidence))

    @property
    def state(self) -> StreamState[Belief]:
        """Everything that the stream has learnt, with no observation left waiting."""
        if self._waiting:
            covariates = {}
            if given := self._waiting_covariates:
                defaults = shortcuts.plain_covariates(self._prior, {}) or {}
                rows = [defaults | given.get(row, {}) for row in range(len(self._waiting))]
                covariates = {name: [row[name] for row in rows] for name in rows[0]}
            self.state = self._after(self._state, np.array(self._waiting), covariates=covariates)
        return self._state

    @state.setter
    def state(self, state: StreamState[Belief]) -> None:
        self._state = state
        self._waiting: list[float] = []
        self._waiting_covariates: dict[int, dict[str, float]] = {}
        self._peeked: tuple[int, Pool] | None = None

    def observe(
        self, x: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> None:
        """Take one observation. If it is refused, nothing changes."""
        is_plain = type(x) in PLAIN_TYPES and weights is None and type(missing) is str
        if is_plain and missing in MISSING_POLICIES:
            familiar = self._lowest <= x <= self._highest and not (self._whole and x % 1)
            if (familiar and not covariates) or self._can_wait(x, covariates):
                self._waiting.append(x)
                if len(self._waiting) >= BUFFER:
                    _ = self.state
                return
        x, weights, covariates = as_one_row(self._prior, x, weights, covariates)
        self.state = self._after(self.state, x, weights, missing, covariates)

    def extend(
        self, xs: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> None:
        """Take many observations, oldest first. If any is refused, nothing changes."""
        self.state = self._after(self.state, xs, weights, missing, covariates)

    def to_record(self) -> dict[str, Any]:
        return streams.write_stream(self)

    @classmethod
    def from_record(cls, node: Node) -> Self:
        return streams.read_stream(cls, node)

    def __repr__(self) -> str:
        return f"<SequentialUpdater after {self.count} rows: {self.posterior!r}>"

    def _can_wait(self, x: float, covariates: dict[str, Any]) -> bool:
        """Whether the observation is sure to be accepted later. If so, prepare to buffer it."""
        if self._is_batch or not (pools := shortcuts.lone_statistics(self._prior, x, covariates)):
            return False
        if not shortcuts.is_moderate(each := Bundle(pools)):
            return False
        quiet(absorb)(self._prior, each.value)
        if covariates:
            filled = shortcuts.plain_covariates(self._prior, covariates)
            self._waiting_covariates[len(self._waiting)] = filled or {}
        elif isinstance(self._prior.observation, Interval):
            self._lowest, self._highest = min(self._lowest, float(x)), max(self._highest, float(x))
        return True

    def _peek(self) -> Belief | None:
        """The posterior with a few waiting rows merged in as floats, but not yet scored."""
        memory, waiting = self._state.memory, self._waiting
        if not waiting or not isinstance(memory, Fading):
            return None
        merged, total = self._peeked or (0, memory.total.map(plain))
        if len(waiting) - merged > 32:
            return None
        for row in range(merged, len(waiting)):
            given = self._waiting_covariates.get(row, {})
            pools = shortcuts.lone_statistics(self._prior, waiting[row], given) or {}
            total = total.faded(memory.discount).merge(Bundle(pools))
        self._peeked = len(waiting), total
        return quiet(absorb)(self._prior, total.value)

    def _after(
        self,
        state: StreamState[Belief],
        xs: Any,
        weights: Any = None,
        missing: str = "raise",
        covariates: Mapping[str, Any] = {},
    ) -> StreamState[Belief]:
        prior, (memory, belief, count, log_evidence) = self._prior, state
        forgets = self.window is not None or self.discount not in (None, 1)
        blocks = read_blocks(prior, xs, weights, missing, covariates)
        if not forgets and isinstance(memory, Fading):
            for rows in filter(len, fitting(prior, blocks)):
                pooled = summarize_rows(prior, rows).statistics
                with np.errstate(all="ignore"):
                    memory = Fading(memory.total.merge(pooled))
                if prior.is_proper:
                    log_evidence = log_evidence + evidence.log_evidence(belief, [rows])
                belief, count = quiet(absorb)(prior, memory.total.value), count + len(rows)
            return StreamState(memory, belief, count, log_evidence)
        for rows, path, memory in follow(prior, state.memory, blocks):  # noqa: B007
            if prior.is_proper:
                before = batches.concatenate([belief[None], path[:-1]]) if len(rows) > 1 else belief
                log_evidence = log_evidence + evidence.log_scores(before, rows).sum(axis=0)
            belief, count = batches.map_leaves(_last, path), count + len(rows)
        return StreamState(memory, batches.settled(belief), count, log_evidence)


def _last(own_axes: int, values: Real) -> Real:
    return values[-1].copy()
