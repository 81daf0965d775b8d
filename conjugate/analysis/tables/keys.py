"""Group keys as small integers, which is all that pooling by group needs."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from conjugate.errors import InvalidDataError
from conjugate.tools import Array, is_missing


@attrs.frozen(eq=False)
class Key:
    """Row i has the label ``labels[codes[i]]``, or none if its code is -1. Some may go unused."""

    codes: Array
    labels: Array
    order: Array | None = None  # the codes by rising label, unless they already rise
    has_missing: bool = False

    def compacted(self) -> Key:
        """The same with no unused label, and the others in order."""
        used = np.zeros(len(self.labels) + 1, bool)
        used[self.codes] = True
        kept = self.in_order(used[:-1])
        renumbered = np.full(len(used), -1)
        renumbered[kept] = np.arange(len(kept))
        return Key(renumbered[self.codes], self.labels[kept], has_missing=self.has_missing)

    def first_rounded(self) -> int | None:
        """The first row whose label is a float that several 64-bit integers round to."""
        if not len(self.labels) or type(self.labels[-1]) is not float:
            return None
        is_rounded = [type(it) is float and 2**53 <= abs(it) <= 2**64 for it in self.labels]
        rows = np.append(is_rounded, False)[self.codes]
        return int(rows.argmax()) if rows.any() else None

    def in_order(self, chosen: Array) -> Array:
        """The codes where this mask is true, by rising label."""
        return np.flatnonzero(chosen) if self.order is None else self.order[chosen[self.order]]


def dense_key(values: Array) -> Key | None:
    """Integers that lie close together are their own codes, with no sorting or hashing."""
    if values.dtype.kind not in "iu" or not len(values):
        return None
    low, high = int(values.min()), int(values.max())
    if high - low > len(values) + 1000 or high >= 2**62:
        return None
    codes = values.astype(np.intp, copy=False)
    low = 0 if 0 <= low <= high - low else low
    return Key(codes - low if low else codes, np.arange(low, high + 1))


def array_key(values: Array, name: str) -> Key:
    """The key of any one-dimensional array."""
    if dense := dense_key(values):
        return dense
    if values.dtype.kind == "O":
        return recoded(np.arange(len(values)), values.tolist(), name)
    labels, codes = np.unique(values, return_inverse=True)
    return Key(codes, labels) if values.dtype.kind in "biu" else recoded(codes, list(labels), name)


def recoded(codes: Array, values: Sequence[Any], name: str) -> Key:
    """The key of ``values[codes]``, where values may repeat, be missing, or be out of order."""
    try:
        if not set(map(type, values)) <= {str, int, bool, dt.date}:
            values = [_as_label(value, name) for value in values]
        labels = sorted_labels(set(values) - {None}, name)
    except TypeError as error:
        raise InvalidDataError(f"{name} must hold labels: {error}") from None
    codes = np.append(positions(values, labels), -1)[codes]
    return Key(codes, objects(labels), has_missing=bool(codes.min(initial=0) < 0))


def joint_key(keys: Sequence[Key]) -> Key:
    """One key whose labels are tuples, from keys with nothing missing."""
    codes, size = np.zeros(len(keys[0].codes), np.intp), 1
    columns: list[Array] = []
    for key in map(Key.compacted, keys):
        pairs = array_key(codes * len(key.labels) + key.codes, "the keys").compacted()
        earlier, latest = np.divmod(pairs.labels, max(len(key.labels), 1))
        codes, size = pairs.codes, len(pairs.labels)
        columns = [*(column[earlier] for column in columns), key.labels[latest]]
    labels = zip(*(column.tolist() for column in columns), strict=True)
    return Key(codes, np.fromiter(labels, object, size))


def sorted_labels(labels: Iterable[Any], name: str) -> list[Any]:
    """The labels in rising order, which only those of one kind have."""
    try:
        return sorted(labels)
    except TypeError as error:
        raise InvalidDataError(f"{name} must hold labels of one kind, but {error}") from None


def positions(wanted: Sequence[Any], labels: Sequence[Any]) -> Array:
    """Where each one is among the labels, or -1 for None."""
    index = dict(zip(labels, range(len(labels)), strict=True)) | {None: -1}
    return np.fromiter(map(index.__getitem__, wanted), np.intp, len(wanted))


def objects(values: Sequence[Any]) -> Array:
    """A one-dimensional array of these, even if they are tuples or lists."""
    return np.fromiter(values, object, len(values))


def _as_label(value: Any, name: str) -> Any:
    """The plain Python value, which is the same whichever library held it."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]") if "ns" in value.dtype.name else value
    value = value.item() if isinstance(value, np.generic) else value
    if is_missing(value):
        return None
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        raise InvalidDataError(f"{name} holds {value}, but must be rounded to microseconds")
    for conversion in ("to_pydatetime", "to_pytimedelta"):
        value = getattr(value, conversion)() if hasattr(value, conversion) else value
    if isinstance(value, dt.datetime) and value.tzinfo:
        return value.astimezone(dt.UTC)  # on a local clock, two different hours can be equal
    return value
