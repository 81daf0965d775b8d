"""Saving and loading whole objects."""

from abc import ABC, abstractmethod
from typing import Any, Self

import conjugate
from conjugate.errors import (
    ImproperPriorError,
    InvalidDataError,
    InvalidFileError,
    InvalidPriorError,
    UnsupportedError,
)
from conjugate.pair import ConjugatePair
from conjugate.saving.beliefs import read_belief, write_belief
from conjugate.saving.envelope import sealed, unsealed
from conjugate.saving.files import Path, checked_path, replace_text
from conjugate.saving.summaries import read_summary, write_summary
from conjugate.saving.values import Node
from conjugate.summary import Summary

KINDS = {"stream": "SequentialUpdater", "groups": "Groups", "detector": "ChangepointDetector"}
"""The kinds that bring their own encoding, each with its public name in ``conjugate``."""


class Saveable(ABC):
    """A class that writes its own part of a document. It is listed in `KINDS`."""

    __slots__ = ()

    @abstractmethod
    def to_record(self) -> dict[str, Any]:
        """Its whole state as JSON values, made with the ``write_`` functions of this package."""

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

    `loads` gives it back bit for bit.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> loads(dumps(BetaBernoulli(alpha=0.1, beta=2)))
    BetaBernoulli(alpha=0.1, beta=2)
    """
    if isinstance(value, ConjugatePair):
        return sealed(write_belief(value))
    if isinstance(value, Summary):
        return sealed(write_summary(value))
    if isinstance(value, Saveable):
        for kind, public_name in KINDS.items():
            if isinstance(value, getattr(conjugate, public_name)):
                return sealed({"kind": kind, **value.to_record()})
    raise UnsupportedError(
        f"{value!r:.80} cannot be saved: give a belief, a summary, a group result, a stream "
        "or a change-point detector"
    )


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
    node = Node(unsealed(text), "content")
    try:
        kind = node["kind"].choice(["belief", "summary", *KINDS])
        if kind in KINDS:
            return getattr(conjugate, KINDS[kind]).from_record(node)
        return read_belief(node) if kind == "belief" else read_summary(node)
    except (InvalidDataError, InvalidPriorError, ImproperPriorError) as error:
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
