"""The names that come with data: those of a table's columns, and pandas' index of its rows."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np

from conjugate.data.columns import Source, as_array, is_frame, library_of, type_of
from conjugate.errors import InvalidDataError, suggest

_CATEGORICAL_TYPES = ("category", "dictionary", "Categorical", "Enum")


def index_of(value: Any) -> Any:
    """The index of a pandas column or table, or else None."""
    index = getattr(value, "index", None)
    return index if library_of(index) == "pandas" else None


def indexes_in(given: Any, name: str) -> dict[str, Any]:
    """The pandas index of an argument, or that of each column in a dict, by name."""
    parts = {name: given}
    if isinstance(given, Mapping):
        parts = {f"{name}[{key!r}]": column for key, column in given.items()}
    return {name: index for name, it in parts.items() if (index := index_of(it)) is not None}


def require_same_order(indexes: Mapping[str, Any]) -> None:
    """Refuse pandas indexes that hold the same labels in different orders."""
    (first_name, first), *others = indexes.items()
    for name, other in others:
        if first.equals(other) or first.nlevels != other.nlevels:
            continue
        if set(first) == set(other):
            raise InvalidDataError(
                f"the indexes of {first_name} and {name} hold the same labels in different orders, "
                f"so their rows would be paired wrongly: reindex {name}, or pass plain arrays",
                argument=name,
            )


def unpacked(given: Any) -> Any:
    """Vectors in a container whose names can be seen: a list, a dict or a table."""
    if isinstance(given, Iterator | deque | ValuesView):
        return list(given)
    if hasattr(type(given), "_asdict"):  # a named tuple, as `itertuples` gives
        return given._asdict()
    if str(type_of(given)).startswith("Struct"):
        return given.struct.unnest()
    return given


def keys_of(given: Any) -> Any:
    """The column names of a table, or the keys of a dict or a pandas Series. Otherwise None."""
    if is_frame(given):
        return given.column_names if library_of(given) == "pyarrow" else _listed(given.columns)
    if isinstance(given, Mapping):
        return list(given)
    index = index_of(given)
    if index is None or (given.dtype == object and as_array(given, Source("data")).ndim > 1):
        return None  # the index of a column of whole vectors numbers its rows
    return _listed(index)


def _listed(keys: Any) -> Sequence[Any]:
    """A list, or a range for pandas' own numbering."""
    if hasattr(keys, "step"):
        return range(keys.start, keys.stop, keys.step)
    return keys if isinstance(keys, list) else list(keys.tolist())


def is_numbered(keys: Any) -> bool:
    """Whether these are pandas' default numbers, which say nothing but the position."""
    if getattr(keys, "step", 0) > 0:
        return True
    return all(type(key) is int for key in keys) and sorted(keys) == list(range(len(keys)))


def own_names(given: Any) -> tuple[Any, ...] | None:
    """The names of the elements of these vectors, for a belief without labels to adopt."""
    if _holds_records(given):
        return own_names(unpacked(next((it for it in given if _is_record(type(it))), given[0])))
    keys = keys_of(given)
    return None if keys is None or is_numbered(keys) else tuple(keys)


def by_name(given: Any, labels: Sequence[Any] | None, source: Source) -> Any:
    """Vectors with their elements in the order of the labels. Unnamed ones stay as they are."""
    if _holds_records(given := unpacked(given)):
        labels = labels or own_names(given)
        return [by_name(row, labels, source) for row in given]
    if (keys := keys_of(given)) is None:
        return given
    order, values = _order(keys, labels, source), _side_by_side(given, source)
    source.columns = order
    return values if order is None else values[..., order]


def matrix_by_name(given: Any, labels: Sequence[Any] | None, source: Source) -> Any:
    """`by_name` for a square table. If its rows have no names, they follow its columns."""
    if isinstance(given, Mapping):
        raise source.fault("is a dict, but must be a list of rows, or a data frame")
    values, index = by_name(given, labels, source), index_of(given)
    if not is_frame(given) or values.shape[0] != values.shape[1]:
        return values
    has_names = index is not None and _go_by_name(_listed(index), labels)
    order = _order(_listed(index), labels, source) if has_names else source.columns
    return values if order is None else values[order]


def _go_by_name(keys: Any, labels: Sequence[Any] | None) -> bool:
    return labels is not None and (not is_numbered(keys) or set(keys) == set(labels))


def _order(keys: Any, labels: Any, source: Source) -> list[int] | None:
    """Where each label is among the keys, or None if nothing has to move."""
    if not _go_by_name(keys, labels) or list(keys) == list(labels):
        return None
    place = {key: position for position, key in enumerate(keys)}
    if len(place) < len(keys):
        raise source.fault(f"is keyed by {keys!r:.200}, which repeats a name")
    for extra in place.keys() - set(labels):
        raise source.fault(f"is keyed by {extra!r}, which is no label; {suggest(extra, labels)}")
    for absent in set(labels) - place.keys():
        raise source.fault(f"has nothing named {absent!r}, which is one of the labels")
    return [place[label] for label in labels]


def tally_by_name(
    given: Any, labels: Sequence[Any] | None, size: int | None, source: Source
) -> Any:
    """`by_name` for counts of categories: a dict or a Series may leave out those never seen."""
    if _holds_records(given := unpacked(given)):
        return [tally_by_name(row, labels, size, source) for row in given]
    if (keys := keys_of(given)) is None:
        return given
    categories = labels or range(size or len(keys))
    if is_frame(given):
        return by_name(given, categories if set(keys) == set(categories) else labels, source)
    is_in_order = list(keys) == list(range(len(keys)))
    if is_in_order and not labels and hasattr(keys, "step"):
        return given  # pandas' default numbers, so a short row has no zeros left out
    if is_in_order and len(keys) == len(categories) and not set(keys) & set(categories):
        return given
    if not set(keys) <= set(categories) or len(set(keys)) < len(keys):
        advice = "" if labels else ". To name them, give labels"
        raise source.fault(
            f"is keyed by {list(keys)!r:.200}, but each key must be a different one of the "
            f"categories {list(categories)!r:.200}{advice}"
        )
    found = dict(given.items())
    nothing = np.zeros(as_array(next(iter(found.values()), 0), source).shape)
    return _side_by_side({name: found.get(name, nothing) for name in categories}, source)


def refuse_categorical(given: Any, source: Source) -> None:
    """Refuse a categorical column where vectors of numbers are wanted: its codes are no sizes."""
    if is_frame(given):
        types = given.schema.types if library_of(given) == "pyarrow" else given.dtypes
        columns = list(zip(keys_of(given), types, strict=True))
    elif isinstance(given, Mapping):
        columns = [(name, type_of(column)) for name, column in given.items()]
    else:
        columns = [(getattr(given, "name", None) or source.name, type_of(given))]
    for name, kind in columns:
        if library_of(kind) and str(kind).startswith(_CATEGORICAL_TYPES):
            raise source.fault(
                f"has the categorical column {name!r}: encode it as columns of 0 and 1, "
                "as pandas.get_dummies does"
            )


def _holds_records(given: Any) -> bool:
    """Whether this is a list of rows that each carry their own names."""
    if type(given) not in (list, tuple) or not given:
        return False
    return any(map(_is_record, set(map(type, given)))) or _holds_records(given[0])


def _is_record(kind: type) -> bool:
    return issubclass(kind, Mapping) or hasattr(kind, "iloc") or hasattr(kind, "_asdict")


def _side_by_side(given: Any, source: Source) -> Any:
    """A table, a Series or a dict as an array, with its keys along the last axis."""
    if not isinstance(given, Mapping):
        return as_array(given, source)
    columns = [as_array(column, source) for column in given.values()]
    if len(shapes := {column.shape for column in columns}) != 1:
        raise source.fault(f"must have columns of one shape, but has different shapes: {shapes}")
    return np.moveaxis(as_array(columns, source), 0, -1)
