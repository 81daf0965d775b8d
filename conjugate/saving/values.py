"""Numbers and arrays in JSON, and a reader that trusts none of them."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Iterable
from typing import Any, NoReturn

import attrs
import numpy as np

from conjugate.errors import InvalidDataError, InvalidFileError
from conjugate.numerics.arrays import MAX_CELLS, Real, Shape

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}
_MAX_AXES = 32


def write_real(value: Real) -> Any:
    """A float as a number, or an array as its shape and its values. ``repr`` keeps every bit."""
    array = np.asarray(value, float)
    if np.isnan(array).any():
        raise InvalidDataError("what is being saved has overflowed to NaN, and would not load")
    flat = array.ravel().tolist()
    if np.isinf(array).any():
        flat = [repr(number) if math.isinf(number) else number for number in flat]
    return {"shape": list(array.shape), "values": flat} if array.ndim else flat[0]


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

    def get(self, key: str) -> Node | None:
        """The value under a key, or None if it is null or absent."""
        return None if isinstance(self.value, dict) and self.value.get(key) is None else self[key]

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

    def count(self, shape: Shape | None = None) -> Real:
        """`real`, but never negative, as a total weight is."""
        if np.any((found := self.real(shape)) < 0):
            self.refuse("at least 0")
        return found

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
