"""Steps of prose and equations, laid out for a terminal and as Markdown."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from conjugate import ConjugatePair
from conjugate.notation import Math, fill, join, typed

WIDTH = 88
_GLUE = "\0"  # a space in a formula or a label, at which no line may break
EQUALS, PROPORTIONAL, FOLLOWS = Math("=", "="), Math("∝", r"\propto"), Math("~", r"\sim")
TIMES = Math("  ×", r"\quad{}\times")
DATA = typed("data")

Row = tuple[Math | None, Math, Math]


class Line(NamedTuple):
    """A paragraph, an equation, or some words of a paragraph."""

    plain: str
    markdown: str


class Step(NamedTuple):
    """One stage of a derivation."""

    title: str
    lines: Sequence[Line]


def label(text: Any) -> Line:
    """Somebody's own text. In a code span, neither Markdown nor a typesetter of LaTeX reads it."""
    plain = typed(text).plain
    fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
    padding = " " * (not plain or plain[0] in "` " or plain[-1] in "` ")
    return Line(plain, fence + padding + plain + padding + fence)


def say(*pieces: str | Math | Line) -> Line:
    """A paragraph of words, mathematics and labels."""
    lines = list(map(_inline, pieces))
    words = "".join(it.plain for it in lines)
    wrapped = textwrap.fill(words, WIDTH, break_long_words=False, break_on_hyphens=False)
    return Line(wrapped.replace(_GLUE, " "), "".join(it.markdown for it in lines))


def _inline(piece: str | Math | Line) -> Line:
    if isinstance(piece, Math):
        piece = Line(piece.plain, f"${piece.latex}$")
    if isinstance(piece, Line):
        return Line(piece.plain.replace(" ", _GLUE), piece.markdown)
    escaped = re.sub(r"([\\`*_\[\]])", r"\\\1", html.escape(piece, quote=False))
    return Line(piece, escaped.replace("$", "`$`"))


def equal(*sides: Math) -> Math:
    """``a = b = c``, without a side that only repeats the one before."""
    kept = [it for it, before in zip(sides, (None, *sides), strict=False) if it != before]
    return join(kept, " = ", " = ")


def given(what: Math, *conditions: Math) -> Math:
    """``what | conditions``."""
    return fill("#1 | #2", r"#1 \mid #2", what, join(conditions)) if conditions else what


def p(what: Math, *conditions: Math) -> Math:
    """``p(what | conditions)``."""
    return fill("p(#1)", "p(#1)", given(what, *conditions))


def expectation(what: Math, *conditions: Math) -> Math:
    """``E[what | conditions]``."""
    return fill("E[#1]", r"\mathrm{E}[#1]", given(what, *conditions))


def display(*rows: Row) -> Line:
    """Rows of (left side, relation, right side), lined up. None carries on from the row above."""
    sides = [(left or Math("", ""), relation, right) for left, relation, right in rows]
    width = max(len(left.plain) for left, _, _ in sides)
    plain = [f"    {a.plain:>{width}} {b.plain} {c.plain}" for a, b, c in sides]
    latex = [f"{a.latex} &{b.latex} {c.latex}" for a, b, c in sides]
    aligned = "\\begin{aligned}\n" + " \\\\\n".join(latex) + "\n\\end{aligned}"
    return Line("\n".join(plain), f"$$\n{aligned}\n$$")


@attrs.frozen(repr=False, eq=False)
class Derivation:
    """What `explain` returns. It prints as plain text, and a notebook typesets it.

    Attributes
    ----------
    prior, posterior
        The beliefs before and after the data.
    steps
        Each has a ``title`` and ``lines``, and each line is both ``plain`` and ``markdown``.
    """

    prior: ConjugatePair
    posterior: ConjugatePair
    steps: tuple[Step, ...]

    @property
    def markdown(self) -> str:
        """The derivation as Markdown, with LaTeX between dollar signs."""
        blocks = [f"### {self._title.markdown}"]
        for place, step in enumerate(self.steps, 1):
            blocks += [f"#### {place}. {step.title}", *(it.markdown for it in step.lines)]
        return "\n\n".join(blocks)

    @property
    def _title(self) -> Line:
        return say("From prior to posterior: ", label(self.prior.schema.name))

    def __repr__(self) -> str:
        blocks = [self._title.plain]
        for place, step in enumerate(self.steps, 1):
            body = textwrap.indent("\n".join(it.plain for it in step.lines), "   ")
            blocks.append(f"{place}. {step.title}\n{body}")
        return "\n\n".join(blocks)

    def _repr_markdown_(self) -> str:
        return self.markdown
