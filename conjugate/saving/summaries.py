"""Statistics and summaries in a document.

A document never names a kind of statistic. The family supplies one for no data, and the saved
numbers are put into its parts, so a plugin's own kinds need no registry.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.beliefs.batches import Beliefs
from conjugate.data.reader import no_rows
from conjugate.data.schema import Field, Signature
from conjugate.errors import InvalidDataError, TooLargeError
from conjugate.numerics.arrays import Real, Shape
from conjugate.pair import ConjugatePair
from conjugate.saving import beliefs
from conjugate.saving.values import Node, write_real
from conjugate.statistics import Bundle, Pool
from conjugate.summary import Summary, summarize_rows

MAX_FIELD = 10_000_000
"""The most numbers in one hyperparameter of a family whose summary is loaded."""


def write_statistics(pool: Pool) -> dict[str, Any]:
    """Pooled or expanded statistics, part by part."""
    if isinstance(pool, Bundle):
        return {name: write_statistics(inner) for name, inner in pool.pools.items()}
    parts = {name: getattr(pool, name) for name in _part_names(pool)}
    if any(np.isposinf(part).any() for part in parts.values()):
        raise InvalidDataError("the data are too large: a statistic overflows a float")
    return {name: write_real(part) for name, part in parts.items()}


def read_statistics(node: Node, belief: ConjugatePair, shape: Shape, exact: bool = True) -> Pool:
    """Statistics of the belief's family, for rows and a batch of this shape.

    Unless ``exact``, a part may be left to broadcast against the shape.
    """
    with np.errstate(all="ignore"):
        pool = _read_parts(node, _no_statistics(belief), shape, exact)
        if not _keeps_proper(belief, pool.expanded(shape)):
            node.refuse("statistics that some data could have")
    return pool


def write_summary(summary: Summary) -> dict[str, Any]:
    """A summary, with what identifies its likelihood."""
    statistics = summary.statistics if np.ndim(summary.count) else summary.statistics.expanded(())
    return {
        **_write_signature(summary.signature),
        "count": write_real(summary.count),
        "statistics": write_statistics(statistics),
    }


def read_summary(node: Node) -> Summary:
    """A summary that any belief of its family can absorb."""
    belief, count = _stand_in(_read_signature(node)), node["count"].count()
    statistics = read_statistics(node["statistics"], belief, np.shape(count), exact=False)
    return Summary(belief.signature, statistics, count)


def _write_signature(signature: Signature) -> dict[str, Any]:
    family: Any = signature.family
    fields = family.schema.fields
    known: dict[str, Any] = {}
    for name, value in signature.known.items():
        if isinstance(value, Signature):
            known[name] = _write_signature(value)
        else:
            known[name] = beliefs.write_field(fields[name], value) if name in fields else int(value)
    return {"kind": "summary", **beliefs.write_family(family), "known": known}


def _read_signature(node: Node) -> Signature:
    node["kind"].choice(["summary"])
    family = beliefs.read_family(node)
    entries = beliefs.with_labels(node["known"], family)
    known: dict[str, Any] = {}
    for name, field in family.schema.fields.items():
        if type(field.domain) is Beliefs:
            known[name] = _read_signature(entries[name])
        elif field.is_constant:
            known[name] = beliefs.read_field(field, entries[name])
        known |= {axis: entries[axis].whole(least=1) for axis in field.domain.axes}
    entries.require_keys(known)
    return Signature(family, known)


def _no_statistics(belief: ConjugatePair) -> Pool:
    """The statistics of no data, with every part at its full size, for one member of a batch."""
    lone = _stand_in(belief.signature) if belief.batch_shape else belief
    return summarize_rows(lone, no_rows(lone)).statistics.expanded(())


def _stand_in(signature: Signature) -> ConjugatePair:
    """A belief with this likelihood, so weak that a negative total would make it improper."""
    family: Any = signature.family
    held = {name: _weakest_value(it, name, signature) for name, it in family.schema.fields.items()}
    belief = beliefs.assembled(family, held)
    if any(isinstance(it, Signature) for it in signature.known.values()):
        belief.validate()
    return belief


def _weakest_value(field: Field, name: str, signature: Signature) -> Any:
    if name in signature.known:
        known = signature.known[name]
        return _stand_in(known) if isinstance(known, Signature) else known
    shape = [signature.known[axis] for axis in field.domain.axes]
    if np.prod(shape, dtype=float) > MAX_FIELD:
        raise TooLargeError(
            f"{field.keyword} has shape {shape}; the limit is {MAX_FIELD:,} numbers"
        )
    value = max(getattr(field.domain, "low", 0.0), 0.0) + 1e-6
    return value * (np.eye(*shape) if len(shape) == 2 else np.ones(shape)) if shape else value


def _keeps_proper(belief: ConjugatePair, pool: Pool) -> bool:
    """Whether the statistics leave each allowed hyperparameter allowed, overflow aside."""
    after = batches.leaves(belief.absorb(**pool.value))
    for (owner, field, old), (_, _, new) in zip(batches.leaves(belief), after, strict=True):
        was, now = (field.domain.contains(it, owner.known) for it in (old, new))
        if np.all(was) and not np.all(now | ~np.isfinite(new)):
            return False
    return True


def _read_parts(node: Node, blank: Pool, shape: Shape, exact: bool) -> Pool:
    if isinstance(blank, Bundle):
        node.require_keys(blank.pools)
        return Bundle(
            {key: _read_parts(node[key], it, shape, exact) for key, it in blank.pools.items()}
        )
    node.require_keys(_part_names(blank))
    pool = blank.map(lambda part: part)
    for name in _part_names(blank):
        nothing, part = getattr(blank, name), node[name].real()
        full = shape + np.shape(nothing)
        if np.shape(part) != full and (exact or not _broadcasts(part, shape, np.shape(nothing))):
            node[name].refuse(f"of shape {full}")
        if not np.all(np.isfinite(part) | (part == nothing)):
            node[name].refuse("finite")
        setattr(pool, name, part)
    return pool


def _broadcasts(part: Real, shape: Shape, own: Shape) -> bool:
    given = np.shape(part)
    if len(given) != len(shape + own):
        return not given and not own
    fits = all(size in (1, full) for size, full in zip(given, shape, strict=False))
    return fits and given[len(shape) :] == own


def _part_names(pool: Pool) -> Iterator[str]:
    """The slots that hold numbers to be pooled, as against settings."""
    marked = pool.map(lambda _: ...)
    return (name for name in pool.__slots__ if getattr(marked, name) is ...)
