"""Results that print as tables, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import Any

import attrs
import numpy as np

from conjugate.tools import Array

SHOWN_ROWS = 40


@attrs.frozen
class Table:
    """A title, rows under a header, and remarks in plain words."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    notes: Sequence[str] = ()
    total_rows: int | None = None  # if `rows` holds only the first SHOWN_ROWS

    def cells(self) -> list[list[str]]:
        """The header and the rows that are shown, as text."""
        shown = [self.header, *self.rows[:SHOWN_ROWS]]
        return [[f"{it:.6g}" if isinstance(it, float) else str(it) for it in row] for row in shown]

    def remarks(self) -> list[str]:
        """The notes, and how many rows were left out."""
        hidden = (self.total_rows or len(self.rows)) - SHOWN_ROWS
        return [f"... and {hidden:,} more rows"] * (hidden > 0) + list(self.notes)


class Result(ABC):
    """The base of every result. Declare a subclass with ``@attrs.frozen(repr=False)``."""

    __slots__ = ()

    @abstractmethod
    def table(self) -> Table:
        """What to show."""

    def __repr__(self) -> str:
        table = self.table()
        cells = table.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in cells
        ]
        return "\n".join([table.title, *filter(None, lines), *table.remarks()])

    def _repr_html_(self) -> str:
        table = self.table()
        header, *rows = table.cells()
        body = "".join(f"<tr>{_tagged('td', row)}</tr>" for row in rows)
        # The classes keep a notebook from typesetting a label that holds dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{_tagged("strong", [table.title])}'
            f"<table><thead><tr>{_tagged('th', header)}</tr></thead><tbody>{body}</tbody></table>"
            f"{_tagged('p', table.remarks())}</div>"
        )


def _tagged(tag: str, texts: Sequence[str]) -> str:
    style = ' style="padding:0.1em 0.6em;text-align:right"' * (tag in ("th", "td"))
    return "".join(f"<{tag}{style}>{escape(text)}</{tag}>" for text in texts)


def share_error(share: Any, count: Any) -> Any:
    """The standard error of a share of ``count`` trials. It is not 0 just because none was seen."""
    share = np.clip(share, 1 / (count + 1), count / (count + 1))
    return np.sqrt(share * (1 - share) / count)


def frozen(values: Any) -> Array:
    """The array, made read-only for a result to hold."""
    array = np.asarray(values)
    array.setflags(write=False)
    return array


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return list(first) == list(second) and _same((*first.values(),), (*second.values(),))
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if np.shape(first) != np.shape(second):
        return False
    return bool(np.all((first == second) | ((first != first) & (second != second))))


BY_VALUE = attrs.cmp_using(_same)
"""``==`` for a field that holds arrays. NaN equals NaN."""
