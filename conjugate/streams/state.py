"""All that a stream knows at one moment, and where its options make it start."""

import datetime as dt
from typing import Any, Generic, NamedTuple, TypeAlias

import numpy as np

from conjugate.beliefs.properness import impropriety
from conjugate.data.reader import no_rows
from conjugate.data.times import nanoseconds
from conjugate.domains import positive, read_number, real
from conjugate.errors import ConvergenceError, ImproperPriorError, InvalidDataError
from conjugate.numerics.arrays import Real, plain, whole_number
from conjugate.protocol import Belief
from conjugate.streams.clock import Clock
from conjugate.streams.fading import Fading
from conjugate.streams.score import Score
from conjugate.streams.window import Newer, Older, Run, Window
from conjugate.summary import summarize_rows

Duration: TypeAlias = dt.timedelta | np.timedelta64
_DATES = ("naive", "zoned")


class State(NamedTuple, Generic[Belief]):
    """It is replaced whole, so refused data leave no trace, and a reader never sees half a step."""

    prior: Belief
    clock: Clock
    memory: Fading | Window
    posterior: Belief
    score: Score | None  # an improper prior has none

    def log_evidence(self) -> Real:
        """The score, or an error that says why there is none."""
        if self.score is None:
            raise ImproperPriorError(
                f"there is no score, as the prior is improper: {impropriety(self.prior)}"
            )
        if isinstance(total := self.score.total(), str):
            raise ConvergenceError(f"there is no score, as some row could not be scored. {total}")
        return total if type(total) is float else total.copy()


def start(prior: Belief, discount: Any, window: Any, half_life: Any) -> State[Belief]:
    """The state of a stream that has seen nothing."""
    options = {"discount": discount, "window": window, "half_life": half_life}
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise InvalidDataError(f"give {given[0]} or {given[1]}, not both")
    batch = prior.batch_shape
    nothing = summarize_rows(prior, no_rows(prior)).statistics.expanded(batch).map(plain)
    if window is not None:
        if isinstance(window, Duration):
            clock, length = Clock(_DATES, in_order=True), _length("window", window)
        else:  # no stream has 2**61 rows, and array indices hold little more
            clock, length = Clock(), min(whole_number("window", window, least=1), 2**61)
        empty = Run(nothing.as_row()[:0], np.arange(0))
        sliding = Window(length, batch, Older.of(empty, nothing), Newer(nothing))
        return State(prior, clock, sliding, prior, Score.starting(prior, forgets=True))
    clock, factor, period = Clock(), 1.0, 1.0
    if isinstance(half_life, Duration):
        clock, factor, period = Clock(_DATES), 0.5, float(_length("half_life", half_life))
    elif half_life is not None:
        clock, factor = Clock(("number",)), 0.5
        period = read_number("half_life", half_life, positive)
    elif discount is not None:
        factor = read_number("discount", discount, real)
    if not 0 < factor <= 1:
        raise InvalidDataError(f"discount is {discount!r}, but must be above 0 and at most 1")
    if factor < 1 and not nothing.can_fade:
        raise InvalidDataError(
            f"{prior.schema.name} keeps a maximum, which cannot fade: use window, not {given[0]}"
        )
    fading = Fading(nothing, len(batch), factor, period)
    return State(prior, clock, fading, prior, Score.starting(prior, forgets=factor < 1))


def _length(name: str, duration: Duration) -> int:
    if (length := nanoseconds(duration)) <= 0:
        raise InvalidDataError(f"{name} is {duration!r}, but must be a fixed duration above 0")
    return length
