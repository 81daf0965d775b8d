"""Which columns of a table play which part, and the summary of one table read that way."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.tables.grouping import Grouped, summarize_groups
from conjugate.analysis.tables.keys import as_integers, joint_key, read_key
from conjugate.domains import read_number, real
from conjugate.errors import InvalidDataError, UnknownNameError, suggest


@attrs.frozen
class Layout:
    """The arguments of `update_groups`: each is a column's name, a tuple of names, or a float."""

    by: tuple[Any, ...]
    sources: Mapping[str, Any]  # of "value", any "weights", and the covariates

    @classmethod
    def read(cls, by: Any, value: Any, others: Mapping[str, Any]) -> Layout:
        """The caller's arguments, checked."""
        sources = {"value": _names("value", value)}
        for name, given in others.items():
            if isinstance(given, int | float | np.integer | np.floating | np.bool_):
                sources[name] = read_number(name, given, real)
            elif name != "weights" or given is not None:
                sources[name] = _names(name, given)
        return cls(_as_tuple(_names("by", by)), sources)

    def changed(self, changes: Mapping[str, Any]) -> Layout:
        """The same, for a table that names some columns otherwise."""
        given = {"by": self.by, **self.sources, **changes}
        layout = Layout.read(given.pop("by"), given.pop("value"), given)
        if len(layout.by) != len(self.by):
            raise InvalidDataError(f"`by` is {layout.by}, but the groups have the keys {self.by}")
        return layout

    def find_in(self, present: list[Any]) -> list[Any]:
        """The name of every column that is read. Each must be among those present."""
        names = [name for it in (self.by, *self.sources.values()) for name in _as_tuple(it)]
        for name in names:
            if name not in present:
                raise UnknownNameError(f"there is no column {name!r}; {suggest(name, present)}")
        return list(dict.fromkeys(names))

    def summarize(self, prior: ConjugatePair, frame: nw.DataFrame[Any], missing: str) -> Grouped:
        """Each group's summary. An error about one cell has its column as its `argument`."""
        keys = [read_key(frame.get_column(it), f"column {it!r}", missing) for it in self.by]
        key = keys[0] if len(keys) == 1 else joint_key(keys)
        given = {name: _select(frame, source) for name, source in self.sources.items()}
        data, weights = given.pop("value"), given.pop("weights", None)
        try:
            return summarize_groups(prior, data, key, weights, missing, given)
        except InvalidDataError as error:
            argument = "value" if error.argument == "data" else error.argument or ""
            if not error.problem or (source := self.sources.get(argument)) is None:
                raise
            is_blank = type(source) is str and frame.get_column(source).is_null().all()
            if is_blank and missing == "drop":  # a chunk with no vector to show their shape
                return Grouped.empty(prior, len(frame))
            raise _in_table(error, argument, source) from None


def _select(frame: nw.DataFrame[Any], source: Any) -> Any:
    if type(source) is float:
        return source
    if type(source) is tuple:  # by position, since polars takes some names for patterns
        return frame[:, [frame.columns.index(name) for name in source]].to_native()
    column = frame.get_column(source)
    integers = as_integers(column)
    return column.to_native() if integers is None else integers


def _in_table(error: InvalidDataError, argument: str, source: Any) -> InvalidDataError:
    """The error with its column named, in place of the argument that the column became."""
    if type(source) is float:
        return InvalidDataError(f"{argument} {error.problem}", argument=argument)
    if not error.index:
        return InvalidDataError(f"{argument}={source!r} {error.problem}", argument=argument)
    row, *element = error.index
    if type(source) is tuple:
        source = source[element.pop(0) if element else 0]
    column = f"column {source!r}"
    return InvalidDataError(argument=column, index=(row, *element), problem=error.problem)


def _names(argument: str, given: Any) -> Any:
    if nw.dependencies.is_pandas_index(given):  # such as frame.columns[1:]
        given = given.tolist()
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not names or not all(isinstance(it, str) or type(it) is int for it in names):
        shown = f"a whole {type(given).__name__}" if getattr(given, "shape", ()) else repr(given)
        raise InvalidDataError(
            f"{argument} is {shown:.80}, but must be the name of a column, or a list of names"
        )
    if len(set(names)) < len(names):
        raise InvalidDataError(f"{argument} is {list(names)}, but must not name a column twice")
    return names if isinstance(given, list | tuple) else given


def _as_tuple(source: Any) -> tuple[Any, ...]:
    if type(source) is float:
        return ()
    return source if type(source) is tuple else (source,)
