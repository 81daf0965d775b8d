"""The names of groups and categories in JSON, which come back equal and of their own type."""

import datetime as dt
import sys
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from conjugate.errors import MissingExtraError, UnsupportedError
from conjugate.saving.values import Node

_MICROSECOND = dt.timedelta(microseconds=1)

# Labels that JSON has no word for: tag, type, and the ways to and from text.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "microseconds": (
        dt.timedelta,
        lambda span: str(span // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
}


def write_label(label: Any) -> Any:
    """A label in a form that comes back equal to it."""
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, str | int):
        return label
    if isinstance(label, tuple):
        return list(map(write_label, label))
    for tag, (kind, to_text, from_text) in _TAGGED.items():
        if isinstance(label, kind) and from_text(text := to_text(label)) == label:
            return {tag: text}
    if pandas := sys.modules.get("pandas"):
        if isinstance(label, pandas.Interval):
            return {"interval": write_label((label.left, label.right, label.closed))}
        if isinstance(label, pandas.Period):
            return {"period": write_label((label.ordinal, label.freqstr))}
    raise UnsupportedError(
        f"the label {label!r} cannot be saved: use strings, numbers, dates, or tuples of them"
    )


def read_labels(node: Node) -> tuple[Any, ...]:
    """A list of labels."""
    if isinstance(node.value, list) and set(map(type, node.value)) <= {str, int}:
        return tuple(node.value)
    return tuple(map(_read_label, node.members()))


def _read_label(node: Node) -> Any:
    if isinstance(node.value, str | int):
        return node.value
    if isinstance(node.value, list):
        return read_labels(node)
    if isinstance(node.value, dict) and len(node.value) == 1:
        [tag] = node.value
        with suppress(KeyError, ValueError, TypeError, ArithmeticError):
            if tag in ("interval", "period"):
                label = _of_pandas(tag, *read_labels(node[tag]))
            else:
                label = _TAGGED[tag][2](node[tag].text())
            if label == label:
                return label
    node.refuse("a label")


def _of_pandas(tag: str, *parts: Any) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise MissingExtraError(f"a label that is a pandas {tag} needs pandas") from error
    if tag == "period":
        ordinal, frequency = parts
        return pd.Period(ordinal=ordinal, freq=frequency)
    left, right, closed = parts
    as_end = {dt.datetime: pd.Timestamp, dt.timedelta: pd.Timedelta}.get(type(left), lambda it: it)
    return pd.Interval(as_end(left), as_end(right), closed)
