"""A stream in a document: its options, where it stands and what it remembers."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.data.times import as_ticks, nanoseconds
from conjugate.numerics.arrays import Shape
from conjugate.numerics.elementwise import quiet
from conjugate.saving.beliefs import read_belief
from conjugate.saving.summaries import read_statistics
from conjugate.saving.values import Node
from conjugate.streams.clock import Clock
from conjugate.streams.fading import Fading
from conjugate.streams.score import Score
from conjugate.streams.state import Duration, State
from conjugate.streams.window import Newer, Older, Run, Window


def write_stream(state: State[Any], discount: Any, window: Any, half_life: Any) -> dict[str, Any]:
    """All that a stream needs in order to carry on."""
    prior, clock, memory, posterior, score = state
    total = score.total() if score else np.zeros(prior.batch_shape)
    record = {
        "prior": prior,
        "discount": None if discount is None else float(discount),
        "window": _write_length(window, int),
        "count": clock.rows,
        "log_evidence": None if isinstance(total, str) else total,
        "posterior": posterior,
        "memory": _write_memory(memory, clock, prior.batch_shape),
    }
    if half_life is not None:
        record["half_life"] = _write_length(half_life, float)
    if clock.kinds and clock.rows:
        record["clock"] = {"kind": clock.kinds[0], "now": clock.now}
    return record


def read_arguments(node: Node) -> tuple[Any, ...]:
    """The prior, the discount, the window and the half-life."""
    options = [_read_option(node.get(name)) for name in ("discount", "window", "half_life")]
    return read_belief(node["prior"]), *options


@quiet
def read_state(node: Node, blank: State[Any]) -> State[Any]:
    """Where the saved stream stands. The blank is that of a new stream with its arguments."""
    prior, posterior = blank.prior, read_belief(node["posterior"])
    if not batches.alike(prior, posterior) or prior.is_proper > posterior.is_proper:
        node["posterior"].refuse("a belief that the prior could become")
    clock = _read_clock(node, blank.clock)
    memory = _read_memory(node["memory"], blank, clock)
    saved = node.get("log_evidence")
    total = saved.real(prior.batch_shape) if saved else "That was before it was saved"
    score = blank.score and Score(total, blank.score.forgets, blank.score.limit)
    return State(prior, clock, memory, posterior, score)


def _write_length(length: Any, as_number: type) -> Any:
    if isinstance(length, Duration):
        return {"nanoseconds": nanoseconds(length)}
    return None if length is None else as_number(length)


def _read_option(node: Node | None) -> Any:
    if node is None or not isinstance(node.value, dict):
        return node and node.value  # the stream checks it, as it does a caller's
    length = node["nanoseconds"].whole(most=nanoseconds(dt.timedelta.max))
    if length % 1000:
        return np.timedelta64(node["nanoseconds"].whole(most=2**63 - 1), "ns")
    return dt.timedelta(microseconds=length // 1000)


def _read_clock(node: Node, blank: Clock) -> Clock:
    if not (count := node["count"].whole(most=2**61)):
        return blank
    if not blank.kinds:
        return blank._replace(rows=count, now=count)
    kind, now = node["clock"]["kind"].choice(blank.kinds), node["clock"]["now"]
    ticks = now.value if kind == "number" else now.whole(-(10**40), 10**40)
    if not math.isfinite(now.real(())):
        now.refuse("a time")
    return blank._replace(kinds=(kind,), rows=count, now=ticks)


def _write_memory(memory: Fading | Window, clock: Clock, batch: Shape) -> dict[str, Any]:
    if isinstance(memory, Fading):
        return {"total": memory.total.expanded(batch)}
    # The newest rows' total could be worked out again, but not to the same last bit.
    held, newest = memory.held(), sum(map(len, memory.newer.as_runs()))
    record = {"rows": held.rows, "newest": newest, "total": memory.newer.total.expanded(batch)}
    if clock.kinds:
        record["ages"] = [clock.now - time for time in held.times.tolist()]
    return record


def _read_memory(node: Node, blank: State[Any], clock: Clock) -> Fading | Window:
    prior, memory = blank.prior, blank.memory
    total = read_statistics(node["total"], prior, prior.batch_shape)
    if isinstance(memory, Fading):
        return memory._replace(total=total, now=clock.now)
    ages: Sequence[int] = range(min(clock.rows, memory.length))[::-1]
    if clock.kinds:
        ages = [it.whole(most=memory.length - 1) for it in node["ages"].members()]
        if ages != sorted(ages, reverse=True) or len(ages) > clock.rows:
            node["ages"].refuse("in falling order, and no more than the rows seen")
    rows = read_statistics(node["rows"], prior, (len(ages), *prior.batch_shape))
    held = Run(rows, as_ticks([clock.now - age for age in ages]))
    split = len(held) - node["newest"].whole(most=len(held))
    older = Older.of(held[:split], memory.older.nothing)
    newer = Newer(total, held.times.item(split), (held[split:],)) if held[split:] else memory.newer
    return memory._replace(older=older, newer=newer, now=clock.now)
