"""A stream in a document: its options, where it stands and what it remembers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import numpy as np

from conjugate.beliefs import batches
from conjugate.numerics.arrays import Shape
from conjugate.pair import ConjugatePair
from conjugate.saving.beliefs import read_belief
from conjugate.saving.summaries import read_statistics
from conjugate.saving.values import Node
from conjugate.streams.memory import Fading, Memory, Sliding

if TYPE_CHECKING:
    from conjugate.sequential import SequentialUpdater

Stream = TypeVar("Stream", bound="SequentialUpdater[Any]")


def write_stream(stream: SequentialUpdater[Any]) -> dict[str, Any]:
    """All that a stream needs in order to carry on."""
    memory, posterior, count, log_evidence = stream.state
    return {
        "prior": stream.prior,
        "discount": None if stream.discount is None else float(stream.discount),
        "window": memory.window if isinstance(memory, Sliding) else None,
        "count": int(count),
        "log_evidence": log_evidence,
        "posterior": posterior,
        "memory": _write_memory(memory, stream.prior.batch_shape),
    }


def read_stream(cls: type[Stream], node: Node) -> Stream:
    """A stream that goes on as the saved one does."""
    prior, posterior = read_belief(node["prior"]), read_belief(node["posterior"])
    if not batches.alike(prior, posterior) or prior.is_proper > posterior.is_proper:
        node["posterior"].refuse("a belief that the prior could become")
    discount = None if node["discount"].value is None else node["discount"].real(())
    window = None if node["window"].value is None else node["window"].whole(least=1)
    stream, count = cls(prior, discount, window), node["count"].whole()
    stream.state = stream.state._replace(
        memory=_read_memory(node["memory"], stream.state.memory, prior, count),
        posterior=posterior,
        rows=count,
        log_evidence=node["log_evidence"].real(prior.batch_shape),
    )
    return stream


def _write_memory(memory: Memory, batch: Shape) -> dict[str, Any]:
    if isinstance(memory, Fading):
        return {"total": (memory.total.expanded(batch))}
    # The newest rows' total could be worked out again, but not to the same last bit.
    return {
        "rows": (memory.held()[0]),
        "newest": sum(length for _, length in memory.newer),
        "total": (memory.newer_total.expanded(batch)),
    }


def _read_memory(node: Node, blank: Memory, prior: ConjugatePair, count: int) -> Memory:
    total = read_statistics(node["total"], prior, prior.batch_shape).expanded(prior.batch_shape)
    if isinstance(blank, Fading):
        return Fading(total, blank.discount)
    length = min(count, blank.window)
    rows = read_statistics(node["rows"], prior, (length, *prior.batch_shape))
    newest = node["newest"].whole(most=length)
    older = length - newest
    with np.errstate(all="ignore"):
        memory = Sliding.holding(blank.window, rows[:older], older, blank.newer_total)
    newer = ((rows[older:], newest),) if newest else ()
    return attrs.evolve(memory, newer=newer, newer_total=total)
