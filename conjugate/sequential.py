"""A belief that keeps up with a stream of observations."""

from collections.abc import Iterable
from typing import Any, Generic, Self

from conjugate.beliefs.batches import require_belief
from conjugate.data.reader import read_blocks, read_row
from conjugate.data.rows import Rows
from conjugate.numerics.arrays import Real
from conjugate.numerics.elementwise import quiet
from conjugate.protocol import Belief
from conjugate.saving import Node, Saveable, streams
from conjugate.streams.clock import Clock
from conjugate.streams.state import Duration, State, start
from conjugate.streams.trajectory import in_pieces
from conjugate.summary import absorb, row_statistics


def step(state: State[Belief], rows: Rows, times: Real, clock: Clock) -> State[Belief]:
    """The state after one row, or a block of them: score, fade, merge, absorb."""
    prior, score = rows.prior, state.score
    if score is not None:
        score = score.plus(state.posterior, state.memory, rows, times)
    memory = state.memory.faded(clock.now)
    memory = memory.merged(row_statistics(prior, rows), times)
    posterior = absorb(prior, memory.total.value)
    return State(prior, clock, memory, posterior, score)


class SequentialUpdater(Saveable, Generic[Belief], kind="stream"):
    """Condition on observations as they arrive, in constant memory, or O(rows in the window).

    While one thread feeds a stream, others may read, copy or save it.

    Parameters
    ----------
    prior
        The belief before any data. It never fades.
    discount
        In (0, 1]. The newest row has weight 1, and one k steps older has ``discount ** k``.
    window
        Keep only this many of the latest rows or, for a timedelta, those younger than that.
    half_life
        A row has weight ``2 ** (-age / half_life)``. A timedelta, or a number if times are numbers.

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
        self,
        prior: Belief,
        discount: float | None = None,
        window: int | Duration | None = None,
        half_life: float | Duration | None = None,
    ) -> None:
        require_belief("prior", prior)
        self._options = discount, window, half_life
        self._state = start(prior, discount, window, half_life)

    def observe(
        self,
        x: Any,
        *,
        at: Any = None,
        weights: Any = None,
        missing: str = "raise",
        **covariates: Any,
    ) -> None:
        """Take one observation, made at the time ``at``. If it is refused, nothing changes."""
        self._take([read_row(self._state.prior, x, weights, missing, covariates)], at)

    def extend(
        self,
        xs: Any,
        *,
        at: Any = None,
        weights: Any = None,
        missing: str = "raise",
        **covariates: Any,
    ) -> None:
        """Take many observations, oldest first. If any is refused, nothing changes."""
        blocks = read_blocks(self._state.prior, xs, weights, missing, covariates)
        score = self._state.score
        self._take(in_pieces(blocks) if score and score.forgets else blocks, at)

    @quiet
    def _take(self, blocks: Iterable[Rows], at: Any) -> None:
        state = self._state
        for rows, times, clock in state.clock.follow(blocks, at):
            state = step(state, rows, times, clock)
        self._state = state

    @property
    def posterior(self) -> Belief:
        """The belief after the latest row."""
        return self._state.posterior

    @quiet
    def posterior_at(self, at: Any) -> Belief:
        """The belief at a later time, if no more rows come. The stream does not change."""
        prior, clock, memory, _, _ = self._state
        return absorb(prior, memory.faded(clock.later(at)).total.value)

    @property
    def log_evidence(self) -> Real:
        """The sum of each row's log probability under the posterior just before it."""
        return self._state.log_evidence()

    @property
    def count(self) -> int:
        """The number of rows seen, those forgotten included."""
        return self._state.clock.rows

    @property
    def prior(self) -> Belief:
        """The belief before any data."""
        return self._state.prior

    @property
    def discount(self) -> float | None:
        """The factor by which each step fades the older rows, if there is one."""
        return self._options[0]

    @property
    def window(self) -> int | Duration | None:
        """How many of the latest rows are kept, or for how long, if not all."""
        return self._options[1]

    @property
    def half_life(self) -> float | Duration | None:
        """The time in which a row loses half of its weight, if there is one."""
        return self._options[2]

    def to_record(self) -> dict[str, Any]:
        return streams.write_stream(self._state, *self._options)

    @classmethod
    def from_record(cls, node: Node) -> Self:
        stream = cls(*streams.read_arguments(node))
        stream._state = streams.read_state(node, stream._state)
        return stream

    def __repr__(self) -> str:
        state = self._state
        return f"<SequentialUpdater after {state.clock.rows} rows: {state.posterior!r}>"
