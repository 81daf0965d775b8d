"""Which columns of a table play which part, and the summary of one table read that way."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import attrs

from conjugate import ConjugatePair
from conjugate.analysis.tables import frames
from conjugate.analysis.tables.grouping import Grouped, RowError, pool_by_group
from conjugate.domains import Category
from conjugate.errors import InvalidDataError
from conjugate.shortcuts import as_float
from conjugate.tools import event_shape, with_defaults


class CellError(RowError):
    """A `RowError` that names a column of the caller's table."""

    def __str__(self) -> str:
        column, row, rest = self.args
        return f"column {column!r}, row {row}{rest}"


@attrs.frozen
class Layout:
    """A source is a column's name, a tuple of names for a vector, or a float for every row."""

    by: Any
    sources: Mapping[str, Any]  # of "data", any "weights", and the covariates

    @classmethod
    def read(cls, prior: ConjugatePair, by: Any, value: Any, others: Mapping[str, Any]) -> Layout:
        """The caller's arguments, checked against the family."""
        covariates = {name: it for name, it in others.items() if name != "weights"}
        with_defaults(prior, covariates, observed=True)
        sources = {"data": _by_label(_names("value", value), prior)}
        for name, given in others.items():
            number = as_float(given)
            if name != "weights" or given is not None:
                sources[name] = _names(name, given) if number is None else number
        domains = {name: it.domain for name, it in prior.covariates.items()}
        domains["data"] = prior.observation
        for name, source in sources.items():
            shape = event_shape(domains[name], prior.known) if name in domains else ()
            if type(source) is tuple and shape != (len(source),):
                wanted = f"{shape[0]} columns" if shape else "one column, and not in a list"
                argument = "value" if name == "data" else name
                raise InvalidDataError(f"{argument} is {list(source)}, but must name {wanted}")
        keys = _names("by", by)
        if type(keys) is tuple and len(set(keys)) < len(keys):
            raise InvalidDataError(f"by is {list(keys)}, but must not name a column twice")
        return cls(keys[0] if type(keys) is tuple and len(keys) == 1 else keys, sources)

    def changed(self, prior: ConjugatePair, changes: Mapping[str, Any]) -> Layout:
        """The same, for a table that names some columns otherwise."""
        others = dict(self.sources)
        given = {"by": self.by, "value": others.pop("data")} | others | dict(changes)
        layout = Layout.read(prior, given.pop("by"), given.pop("value"), given)
        if len(layout.keys) != len(self.keys):
            raise InvalidDataError(f"by is {layout.by!r}, but the groups have the keys {self.keys}")
        return layout

    @property
    def keys(self) -> list[Any]:
        """The names of the key columns."""
        return _listed(self.by)

    @property
    def names(self) -> list[Any]:
        """The name of every column that is read."""
        listed = [name for it in (self.by, *self.sources.values()) for name in _listed(it)]
        return list(dict.fromkeys(listed))

    def summarize(self, prior: ConjugatePair, frame: Any, missing: str) -> Grouped:
        """Each group's summary, from a narwhals frame in memory."""
        keys = {f"by[{i}]": frames.read_key(frame.get_column(it)) for i, it in enumerate(self.keys)}
        columns = {name: _read(frame, source) for name, source in self.sources.items()}
        try:
            return pool_by_group(prior, keys if len(keys) > 1 else keys["by[0]"], columns, missing)
        except RowError as error:
            sources = dict(zip(keys, self.keys, strict=True), groups=self.by, **self.sources)
            raise _in_table(error, sources, frame, prior) from None


def _read(frame: Any, source: Any) -> Any:
    if type(source) is tuple:
        return [_read(frame, name) for name in source]
    return source if type(source) is float else frames.read_values(frame.get_column(source))


def _in_table(
    error: RowError, sources: Mapping[str, Any], frame: Any, prior: ConjugatePair
) -> InvalidDataError:
    """The error with its column named, in place of the argument that the column became."""
    argument, row, rest = error.args
    element, _, complaint = rest.partition("]")
    column = sources.get(argument, argument)
    if type(column) is tuple and element:
        column, element = column[int(element[1:])], ""
    if type(column) is float:
        return InvalidDataError(f"{argument}{complaint}")
    is_label = argument == "data" and isinstance(prior.observation, Category)
    if column in frame.columns and not is_label and "is missing" not in complaint:
        complaint += _stray_word(_read(frame, column), row)
    return CellError(column, row, (f", element{element[1:]}" if element else "") + complaint)


def _stray_word(values: Any, row: int) -> str:
    """One word in a file makes text of a whole column of numbers, so say which word it was."""
    if isinstance(values[row], str):
        for distance, value in enumerate(values[row:]):
            try:
                float(value if isinstance(value, str) else 0)
            except ValueError:
                return f"; {distance} rows on is {value!r:.80}, which is no number" * (distance > 0)
    return ""


def _names(argument: str, given: Any) -> Any:
    if (pandas := sys.modules.get("pandas")) and isinstance(given, pandas.Index):  # frame.columns
        given = given.tolist()
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not names or not all(isinstance(it, str) or type(it) is int for it in names):
        shown = f"a whole {type(given).__name__}" if getattr(given, "shape", ()) else repr(given)
        raise InvalidDataError(
            f"{argument} is {shown:.80}, but must be the name of a column, or a list of names"
        )
    return names if isinstance(given, list | tuple) else given


def _by_label(names: Any, prior: ConjugatePair) -> Any:
    """Columns that are named for the belief's labels are read by name, in whatever order."""
    labels = prior.known.get("labels") or ()
    if type(names) is not tuple or not set(names) & set(labels):
        return names
    if set(names) != set(labels) or len(names) != len(labels):
        raise InvalidDataError(
            f"value is {list(names)}, but must name all of the labels {list(labels)}, or none"
        )
    return tuple(labels)


def _listed(source: Any) -> list[Any]:
    return [] if type(source) is float else list(source) if type(source) is tuple else [source]
