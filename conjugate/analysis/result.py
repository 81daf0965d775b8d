"""Results that print as tables, in a terminal and in a notebook, and turn into data frames."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import Any

import attrs
import numpy as np

from conjugate.analysis.frames import build_frame
from conjugate.tools import Array

SHOWN_ROWS = 40
# Control characters, line separators, marks that reverse the text, and halves of a character.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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
        return [list(map(_as_text, row)) for row in [self.header, *self.rows[:SHOWN_ROWS]]]

    def remarks(self) -> list[str]:
        """How many rows were left out, and the notes."""
        notes = list(map(_as_text, self.notes))
        hidden = (self.total_rows or len(self.rows)) - SHOWN_ROWS
        return [f"... and {counted(hidden, 'more row')}", *notes] if hidden > 0 else notes


class Result(ABC):
    """The base of every result. Declare a subclass with ``@attrs.frozen(repr=False)``.

    A result of data that came in a table has a field `library`, which names that table's package.
    """

    __slots__ = ()
    library: str | None = None

    @abstractmethod
    def table(self) -> Table:
        """What to show."""

    def columns(self) -> dict[str, Any]:
        """Every row, by column. Override this if `table` leaves rows out, or formats numbers."""
        table = self.table()
        return {name: [row[i] for row in table.rows] for i, name in enumerate(table.header)}

    def to_frame(self, library: str | None = None) -> Any:
        """The whole table, in "pandas", "polars" or "pyarrow".

        The default is the library that the data came from, or else pandas.
        """
        return build_frame(self.columns(), self.library if library is None else library)

    def __repr__(self) -> str:
        table = self.table()
        cells = table.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in cells
        ]
        return "\n".join([_as_text(table.title), *filter(None, lines), *table.remarks()])

    def _repr_html_(self) -> str:
        table = self.table()
        header, *rows = table.cells()
        style = ' style="padding:0.1em 0.6em;text-align:right"'
        body = "".join(f"<tr>{_tagged('td', row, style)}</tr>" for row in rows)
        # The classes keep a notebook from typesetting a label that holds dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"{_tagged('strong', [_as_text(table.title)])}"
            f"<table><thead><tr>{_tagged('th', header, style)}</tr></thead>"
            f"<tbody>{body}</tbody></table>{_tagged('p', table.remarks())}</div>"
        )


def _as_text(value: Any) -> str:
    """A number to six digits, or text on one line, with control characters written as escapes."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def _tagged(tag: str, texts: Sequence[str], style: str = "") -> str:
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
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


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
