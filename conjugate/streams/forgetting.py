"""The options by which a stream forgets, turned into its first clock and memory."""

import datetime as dt
from typing import Any, TypeAlias

import numpy as np

from conjugate.data.reader import no_rows
from conjugate.data.times import nanoseconds
from conjugate.domains import positive, read_number, real
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import plain, whole_number
from conjugate.protocol import Family
from conjugate.streams.clock import Clock
from conjugate.streams.fading import Fading
from conjugate.streams.window import Newer, Older, Run, Window
from conjugate.summary import summarize_rows

Duration: TypeAlias = dt.timedelta | np.timedelta64
Memory: TypeAlias = Fading | Window


def start(prior: Family, discount: Any, window: Any, half_life: Any) -> tuple[Clock, Memory]:
    """The clock and the memory of a stream that has seen nothing."""
    options = {"discount": discount, "window": window, "half_life": half_life}
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise InvalidDataError(f"give {given[0]} or {given[1]}, not both")
    batch = prior.batch_shape
    nothing = summarize_rows(prior, no_rows(prior)).statistics.expanded(batch).map(plain)
    if window is not None:
        if isinstance(window, Duration):
            clock, length = Clock(("naive", "zoned"), in_order=True), _length("window", window)
        else:  # no stream has 2**61 rows, and array indices hold little more
            clock, length = Clock(), min(whole_number("window", window, least=1), 2**61)
        empty = Run(nothing.as_row()[:0], np.arange(0))
        return clock, Window(length, batch, Older.of(empty, nothing), Newer(nothing))
    if isinstance(half_life, Duration):
        clock, factor, period = (
            Clock(("naive", "zoned")),
            0.5,
            float(_length("half_life", half_life)),
        )
    elif half_life is not None:
        clock, factor, period = (
            Clock(("number",)),
            0.5,
            read_number("half_life", half_life, positive),
        )
    else:
        factor = 1.0 if discount is None else read_number("discount", discount, real)
        clock, period = Clock(), 1.0
    if not 0 < factor <= 1:
        raise InvalidDataError(f"discount is {discount!r}, but must be above 0 and at most 1")
    if factor < 1 and not nothing.can_fade:
        raise InvalidDataError(
            f"{prior.schema.name} keeps a maximum, which cannot fade: use window, not {given[0]}"
        )
    return clock, Fading(nothing, len(batch), factor, period)


def _length(name: str, duration: Duration) -> int:
    if (length := nanoseconds(duration)) <= 0:
        raise InvalidDataError(f"{name} is {duration!r}, but must be a fixed duration above 0")
    return length
