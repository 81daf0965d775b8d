"""Saving and loading whole objects."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from conjugate.errors import (
    InvalidDataError,
    InvalidFileError,
    InvalidPriorError,
    TooLargeError,
    UnsupportedError,
)
from conjugate.pair import ConjugatePair
from conjugate.saving.beliefs import exported, read_belief, write_belief
from conjugate.saving.envelope import MAX_DEPTH, unwrap, wrap
from conjugate.saving.files import Path, checked_path, replace_text
from conjugate.saving.labels import read_labels, write_label
from conjugate.saving.summaries import read_summary, write_statistics, write_summary
from conjugate.saving.values import Node, write_real
from conjugate.statistics import Pool
from conjugate.summary import Summary

_TOOLS = {"stream": "SequentialUpdater", "groups": "Groups", "detector": "ChangepointDetector"}
_BASIC_KINDS = ("belief", "summary", "dict", "list", "tuple")
_classes: dict[str, type["Saveable"]] = {}


class Saveable(ABC):
    """The base of a class that `save` and `load` know: ``class Mine(Saveable, kind="mine")``.

    A document names the ``kind``, and opens once the module that defines it has been imported.
    """

    __slots__ = ()
    _kind: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if kind is not None:
            is_reserved = kind in _BASIC_KINDS or _TOOLS.get(kind, cls.__name__) != cls.__name__
            if is_reserved or repr(_classes.get(kind, cls)) != repr(cls):  # a cell may be rerun
                raise InvalidDataError(f"the kind {kind!r} is taken: choose another")
            cls._kind = kind
        if "_kind" in vars(cls):  # attrs makes a class twice, the second time without keywords
            _classes[cls._kind] = cls

    @abstractmethod
    def to_record(self) -> dict[str, Any]:
        """Its whole state, as JSON values, arrays of floats, statistics and whatever saves."""

    @classmethod
    @abstractmethod
    def from_record(cls, node: Node) -> Self:
        """The object again. Whatever the node holds, the result is valid or an error is raised."""

    def save(self, path: Path) -> None:
        """Write this to a file, atomically."""
        save(self, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read one of these from a file."""
        if not isinstance(found := load(path), cls):
            raise InvalidFileError(f"{path} holds a {type(found).__name__}, not a {cls.__name__}")
        return found


def dumps(value: Any) -> str:
    """A belief, batch, summary, group result, stream or detector as versioned JSON.

    Dicts, lists and tuples of these save too. `loads` gives it back bit for bit.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> loads(dumps(BetaBernoulli(alpha=0.1, beta=2)))
    BetaBernoulli(alpha=0.1, beta=2)
    """
    try:
        return wrap(_write(value, "value"))
    except RecursionError:  # as from a list that holds itself
        raise TooLargeError(f"the document would be nested over {MAX_DEPTH} levels deep") from None


def loads(text: str | bytes) -> Any:
    """The object that `dumps` wrote. No code in the text is ever run.

    Raises
    ------
    InvalidFileError
        If the text is truncated, edited, too deeply nested or from a newer release.
    UnknownFamilyError
        If it needs a family that is not installed.
    """
    if isinstance(text, bytes | bytearray):
        text = text.decode("utf-8-sig", errors="replace")
    if not isinstance(text, str):
        raise InvalidDataError(f"text is {text!r:.80}, but must be a string; load reads a file")
    content = unwrap(text)
    try:
        return read(Node(content, "content"))
    except (InvalidDataError, InvalidPriorError) as error:
        raise InvalidFileError(f"the document is invalid: {error}") from None


def save(value: Any, path: Path) -> None:
    """Write what `dumps` does to a file, which holds its old contents until all the new are safe.

    An existing file keeps its permissions. The system's own errors come as ``OSError``.
    """
    replace_text(path, dumps(value))


def load(path: Path) -> Any:
    """The object in a file that `save` wrote. It raises as `loads` does."""
    with open(checked_path(path), "rb") as file:
        text = file.read()
    try:
        return loads(text)
    except InvalidFileError as error:
        raise InvalidFileError(f"{path}: {error}") from None


def _write(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, ConjugatePair):
        return write_belief(value)
    if isinstance(value, Summary):
        return write_summary(value)
    if isinstance(value, Saveable):
        record = value.to_record()
        if "kind" in record or not hasattr(value, "_kind"):
            raise UnsupportedError(
                f'{type(value).__name__} must give `kind="..."` as it is defined, not in its record'
            )
        return {"kind": value._kind, **_write_record(record, place)}
    if isinstance(value, dict):
        value = dict(value)  # another thread may add to the original
        items = [_write(item, f"{place}[{key!r}]") for key, item in value.items()]
        return {"kind": "dict", "keys": write_label(tuple(value)), "items": items}
    if isinstance(value, list | tuple):
        items = [_write(item, f"{place}[{index}]") for index, item in enumerate(value)]
        return {"kind": "list" if isinstance(value, list) else "tuple", "items": items}
    raise UnsupportedError(
        f"{place} is {value!r:.80}, which cannot be saved: give a belief, a summary, a group "
        "result, a stream, a change-point detector, or a dict or list of them"
    )


def _write_record(value: Any, place: str) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float | np.ndarray):
        return write_real(value)
    if isinstance(value, Pool):
        return write_statistics(value)
    if isinstance(value, list | tuple):
        return [_write_record(item, place) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _write_record(item, f"{place}.{key}") for key, item in value.items()}
    return _write(value, place)


def read(node: Node) -> Any:
    """Whatever `save` can write: a belief, a summary, a stream, and so on."""
    kind = node["kind"].text()
    if kind == "belief":
        return read_belief(node)
    if kind == "summary":
        return read_summary(node)
    if kind in ("list", "tuple"):
        items = [read(item) for item in node["items"].members()]
        return items if kind == "list" else tuple(items)
    if kind == "dict":
        keys, members = read_labels(node["keys"]), node["items"].members()
        if not len(set(keys)) == len(keys) == len(members):
            node["keys"].refuse("distinct, and one for each item")
        return dict(zip(keys, map(read, members), strict=True))
    if kind in _TOOLS:
        return exported(_TOOLS[kind]).from_record(node)
    if kind not in _classes:
        node["kind"].refuse("one of the known kinds: first import the module that defines it")
    return _classes[kind].from_record(node)
