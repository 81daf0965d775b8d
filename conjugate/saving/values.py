"""Numbers, arrays and labels in JSON, and a reader that trusts none of them."""

from __future__ import annotations

import datetime as dt
import math
import reprlib
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from typing import Any, NoReturn
from uuid import UUID

import attrs
import numpy as np

from conjugate.errors import InvalidDataError, InvalidFileError, UnsupportedError
from conjugate.numeric import MAX_CELLS, Real, Shape

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}
_MAX_AXES = 32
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


def write_real(value: Real) -> Any:
    """A float as a number, or an array as its shape and its values. ``repr`` keeps every bit."""
    array = np.asarray(value, float)
    if np.isnan(array).any():
        raise InvalidDataError("what is being saved has overflowed to NaN, and would not load")
    flat = array.ravel().tolist()
    if np.isinf(array).any():
        flat = [repr(number) if math.isinf(number) else number for number in flat]
    return {"shape": list(array.shape), "values": flat} if array.ndim else flat[0]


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
    raise UnsupportedError(
        f"the label {label!r} cannot be saved: use strings, numbers, dates, or tuples of them"
    )


@attrs.frozen
class Node:
    """A value in a document, with its place. Each method returns what it asks for, or raises."""

    value: Any
    place: str

    def refuse(self, allowed: str) -> NoReturn:
        """Raise an error that says what should have been here."""
        raise InvalidFileError(f"{self.place} is {reprlib.repr(self.value)}, but must be {allowed}")

    def __getitem__(self, key: str) -> Node:
        if not isinstance(self.value, dict) or key not in self.value:
            self.refuse(f'an object with the key "{key}"')
        return Node(self.value[key], f"{self.place}.{key}")

    def has(self, key: str) -> bool:
        """Whether this is an object with that key."""
        return isinstance(self.value, dict) and key in self.value

    def require_keys(self, keys: Iterable[str]) -> None:
        """Refuse anything but an object with exactly these keys."""
        if not isinstance(self.value, dict) or self.value.keys() != set(keys := list(keys)):
            self.refuse(f"an object with the keys {keys}")

    def members(self) -> list[Node]:
        """The elements of a list."""
        if not isinstance(self.value, list):
            self.refuse("a list")
        return [Node(it, f"{self.place}[{index}]") for index, it in enumerate(self.value)]

    def choice(self, choices: Collection[Any]) -> Any:
        """One of a few strings, booleans or null."""
        if not isinstance(self.value, str | bool | None) or self.value not in choices:
            self.refuse(f"one of {list(choices)}")
        return self.value

    def text(self) -> str:
        """A string."""
        return self.value if isinstance(self.value, str) else self.refuse("a string")

    def whole(self, least: int = 0, most: int = 2**62) -> int:
        """An integer within these bounds."""
        if type(self.value) is not int or not least <= self.value <= most:
            self.refuse(f"a whole number from {least} to {most}")
        return self.value

    def real(self, shape: Shape | None = None) -> Real:
        """A float, or a new array of them, of this shape if one is given. Never NaN."""
        found = self._array() if isinstance(self.value, dict) else self._floats([self.value])[0]
        if shape is not None and found.shape != shape:
            self.refuse(f"an array of shape {shape}" if shape else "a number")
        return found if found.ndim else float(found)

    def label(self) -> Any:
        """A hashable name."""
        if isinstance(self.value, str | int):
            return self.value
        if isinstance(self.value, list):
            return self.labels()
        for tag, (_, _, from_text) in _TAGGED.items():
            if self.has(tag) and len(self.value) == 1:
                try:
                    if (label := from_text(self[tag].text())) == label:
                        return label
                except (ValueError, ArithmeticError):
                    break
        self.refuse("a label")

    def labels(self) -> tuple[Any, ...]:
        """A list of labels."""
        if isinstance(self.value, list) and set(map(type, self.value)) <= {str, int}:
            return tuple(self.value)
        return tuple(member.label() for member in self.members())

    def _array(self) -> Real:
        self.require_keys(["shape", "values"])
        shape, values = [size.whole() for size in self["shape"].members()], self["values"]
        if len(shape) > _MAX_AXES or math.prod(filter(None, shape)) > MAX_CELLS:
            self["shape"].refuse(f"at most {_MAX_AXES} axes and {MAX_CELLS:,} numbers")
        if not isinstance(values.value, list) or len(values.value) != math.prod(shape):
            values.refuse(f"a list of {math.prod(shape)} numbers")
        return values._floats(values.value).reshape(shape)

    def _floats(self, values: list[Any]) -> Real:
        if str in (kinds := set(map(type, values))):
            values = [_INFINITIES.get(it) if type(it) is str else it for it in values]
            kinds = set(map(type, values))
        try:
            if kinds <= {float, int}:
                return np.array(values, float)
        except OverflowError:
            pass
        self.refuse('made of floats, "inf" or "-inf"')
