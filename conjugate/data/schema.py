"""A family's declarations, gathered once: what its constructor and its summaries must match."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs
import numpy as np

from conjugate.data import names
from conjugate.data.columns import Source
from conjugate.domains import DIMENSION, Category, Domain, Interval, Known, PerCategory
from conjugate.errors import InvalidDataError, InvalidPriorError, KeywordError, suggest
from conjugate.numerics.arrays import Real


@attrs.frozen
class Field:
    """The declaration of one attribute of a belief."""

    domain: Domain
    is_constant: bool = False
    spread: Callable[[Any], Real] | None = None
    keyword: str = ""  # its name in the constructor
    default: Any = ...  # an ellipsis if there is none

    def read(self, given: Any, known: Known) -> Any:
        """The constructor's argument, checked."""
        value = self.domain.read(given, Source(self.keyword, InvalidPriorError), known)
        if self.is_constant and isinstance(value, np.ndarray):
            value.flags.writeable = False
            if value.ndim != len(self.domain.axes):
                raise InvalidPriorError(
                    f"{self.keyword} has shape {value.shape}, but a known constant has one value "
                    "for the whole of a batch"
                )
        return value

    def read_held(self, given: Any, name: str, known: Known) -> Any:
        """A value in the form in which it is held, as ``attrs.evolve`` passes it on."""
        source = Source(name, InvalidPriorError)
        value = Interval(axes=self.domain.axes).read_unchecked(given, source, known)
        self.domain.check(value, source, known)
        return value


class Schema:
    """The fields of one family, sorted in the ways that every call needs."""

    def __init__(self, name: str, fields: dict[str, Field], has_conditions: bool = False) -> None:
        self.name, self.fields = name, fields
        self.has_conditions = has_conditions  # whether properness is more than the domains
        self.statistics_are_checked = False  # which takes a belief, so waits for the first data
        self.constants = {name: it for name, it in fields.items() if it.is_constant}
        self.hyperparameters = {name: it for name, it in fields.items() if not it.is_constant}
        self.sized = {name: it.domain.axes for name, it in fields.items() if it.domain.axes}
        # Where to read the length of each named axis: the field, and the axis's place in its shape.
        places = {
            axis: (axis, name, position - len(axes))
            for name, axes in sorted(self.sized.items(), key=lambda it: it[0] != "labels")
            for position, axis in enumerate(axes)
        }
        self.axes = list(places.values())
        bounds = [
            (name, it.domain.least, it.domain.most)
            for name, it in self.hyperparameters.items()
            if isinstance(it.domain, Interval) and not it.domain.axes
        ]
        # The range of each hyperparameter, or nothing unless all of them are single numbers.
        self.bounds = bounds if len(bounds) == len(self.hyperparameters) else []

    def read(self, given: Mapping[str, Any], trusted: bool = False) -> dict[str, Any]:
        """The constructor's arguments, checked. If ``trusted``, only the constants are."""
        keywords = [field.keyword for field in self.fields.values()]
        self.require_keywords(given.keys() - self.fields.keys(), keywords)
        values: dict[str, Any] = dict.fromkeys(self.fields)
        if "labels" in self.constants and given.get("labels") is None:
            given = {**given, "labels": self._names_in(given)}
        # Labels put a vector in order, and the size of a matrix can bound a number.
        for name in dict.fromkeys([*self.constants, *self.sized, *self.fields]):
            field, known = self.fields[name], values | self.axis_lengths(values)
            if trusted and not field.is_constant and name in given:
                values[name] = given[name]
            elif field.keyword in given:
                values[name] = field.read(given[field.keyword], known)
            elif name in given:
                values[name] = field.read_held(given[name], name, known)
            elif field.default is not ...:
                values[name] = field.read(field.default, known)
            else:
                raise KeywordError(f"{self.name} needs the keyword {field.keyword!r}")
        self.axis_lengths(values)
        return values

    def require_keywords(self, given: Collection[str], allowed: Collection[str]) -> None:
        """Refuse the first keyword that is not allowed."""
        for keyword in given:
            if keyword not in allowed:
                raise KeywordError(f"{self.name} takes no {keyword!r}; {suggest(keyword, allowed)}")

    def axis_lengths(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The length of each named axis, on which all the fields must agree."""
        lengths: dict[str, Any] = {}
        for name, axes in self.sized.items():
            if (value := values[name]) is None:
                continue
            shape = (len(value),) if type(value) is tuple else np.shape(value)[-len(axes) :]
            for axis, length in zip(axes, shape, strict=True):
                if lengths.setdefault(axis, length) != length:
                    raise InvalidPriorError(
                        f"{self.fields[name].keyword} has {axis} {length}, "
                        f"but an earlier field or axis has {lengths[axis]}"
                    )
        return lengths

    def _names_in(self, given: Mapping[str, Any]) -> tuple[Any, ...] | None:
        """The names of the first vector that has them. Categories are named only by labels."""
        for field in self.fields.values():
            is_vector = field.domain.axes[-1:] == (DIMENSION,) and field.keyword != "labels"
            if not is_vector or isinstance(field.domain, PerCategory):
                continue
            if found := names.own_names(given.get(field.keyword)):
                return found
        return None


@attrs.frozen(eq=False)
class Signature:
    """What two beliefs must share for a summary made by one to suit the other."""

    family: type
    known: Mapping[str, Any]

    def difference(self, other: Signature) -> str | None:
        """The first difference, as "theirs, not mine", if there is one."""
        if self.family is not other.family and repr(self.family) != repr(other.family):
            return f"{other.family.__name__}, not {self.family.__name__}"  # a rerun cell is alike
        for name, mine in self.known.items():
            theirs = other.known.get(name)
            if isinstance(mine, Signature) and isinstance(theirs, Signature):
                if inner := mine.difference(theirs):
                    return f"{name} {inner}"
            elif not same_constant(self.family, name, mine, theirs):
                return f"{name} {theirs!r:.200}, not {mine!r:.200}"
        return None

    def require(self, other: Signature) -> Signature:
        """Refuse a signature that differs. Otherwise return whichever of the two has labels."""
        if difference := self.difference(other):
            if self.labels and other.labels != self.labels:
                difference += ": summarize with a prior that has the labels"
            raise InvalidDataError(f"the summary is for {difference}")
        return self if self.labels else other

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The names of the columns or categories, those of a combinator's parts included."""
        inner = [part.labels for part in self.known.values() if isinstance(part, Signature)]
        return self.known.get("labels") or next(filter(None, inner), None)


def same_constant(family: type, name: str, one: Any, other: Any) -> bool:
    """Whether two values of a known constant suit each other, be they numbers, arrays or labels."""
    if name == "labels" and (one is None or other is None):
        # Unnamed columns go by position, but a category's index is not its label.
        return one is other or not isinstance(getattr(family, "observation", None), Category)
    return bool(np.array_equal(one, other) if isinstance(one, np.ndarray) else one == other)
