"""Steps of prose and equations, laid out for a terminal and as Markdown."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from conjugate import ConjugatePair
from conjugate.notation import Math, fill, join, typed, written

WIDTH = 88
_GLUE = "\0"  # a space in a formula or a label, at which no line may break

# How the signs of a template are spelt in LaTeX. Other words are set upright.
_COMMANDS = {"∝": "propto", "~": "sim", "|": "mid", "×": "times", "→": "to", "·": "cdot"}
_COMMANDS |= {"Σ": "sum", "Π": "prod", "∫": "int", "log": "log", "...": "ldots", "π": "pi"}
_UPRIGHT = r"d(?=\(?#)|E|[a-z]{2,}| [a-z]{2,} [a-z][a-z ]*"
_TOKEN = re.compile("|".join([*map(re.escape, _COMMANDS), _UPRIGHT]))

Equation = tuple[Math, Math]
"""A left side, and the relation and right side that follow it."""


class Line(NamedTuple):
    """A paragraph, an equation, or some words of a paragraph."""

    plain: str
    markdown: str


class Step(NamedTuple):
    """One stage of a derivation."""

    title: str
    lines: Sequence[Line]


def math(template: str, *pieces: Any) -> Math:
    """A formula from its plain spelling, with the pieces in place of ``#1``, ``#2`` and so on.

    Examples
    --------
    >>> math("p(x | data) ∝ #1", 0.5).latex
    'p(x \\\\mid \\\\text{data}) \\\\propto 0.5'
    """

    def spell(token: re.Match[str]) -> str:
        return f"\\{_COMMANDS[token[0]]}" if token[0] in _COMMANDS else rf"\text{{{token[0]}}}"

    latex = re.sub(r"([_^])(#\d|w_i)", r"\1{\2}", _TOKEN.sub(spell, template))
    return fill(template, latex, *map(written, pieces))


def equation(template: str, *pieces: Any) -> Equation:
    """As `math`. Equations are lined up at the ``&``, which may come first to carry one on."""
    left, right = template.split("&")
    return math(left.strip(), *pieces), math(right, *pieces)


def equal(*sides: Math) -> Math:
    """``a = b = c``, without a side that only repeats an earlier one."""
    return join(dict.fromkeys(sides), " = ", " = ")


def display(*equations: Equation) -> Line:
    """Equations, one under another."""
    width = max(len(left.plain) for left, _ in equations)
    plain = "\n".join(f"    {left.plain:>{width}} {right.plain}" for left, right in equations)
    latex = " \\\\\n".join(f"{left.latex} &{right.latex}" for left, right in equations)
    return Line(plain, f"$$\n\\begin{{aligned}}\n{latex}\n\\end{{aligned}}\n$$")


def labels(*texts: Any) -> Line:
    """Users' own texts. In a code span, neither Markdown nor a typesetter of LaTeX reads them."""
    plains, spans = [typed(it).plain for it in texts], []
    for plain in plains:
        fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
        padding = " " if plain.strip("` ") != plain or not plain else ""
        spans.append(fence + padding + plain + padding + fence)
    return Line(", ".join(it.replace(" ", _GLUE) for it in plains), ", ".join(spans))


def say(template: str, *pieces: Any) -> Line:
    """A paragraph, with words, labels, mathematics or numbers in place of ``#1`` and so on."""
    parts = re.split(r"#(\d)", template)
    return paragraph([pieces[int(it) - 1] if k % 2 else it for k, it in enumerate(parts)])


def paragraph(pieces: Sequence[Any]) -> Line:
    """Words, labels, mathematics and numbers, one after another."""
    plain, markdown = map("".join, zip(*map(_inline, pieces), strict=True))
    wrapped = textwrap.fill(plain, WIDTH, break_long_words=False, break_on_hyphens=False)
    return Line(wrapped.replace(_GLUE, " "), markdown)


def _inline(piece: Any) -> Line:
    if isinstance(piece, Line):
        return piece
    if isinstance(piece, str):
        escaped = re.sub(r"([\\`*_\[\]])", r"\\\1", html.escape(piece, quote=False))
        return Line(piece, escaped.replace("$", "`$`"))
    plain, latex = written(piece)
    return Line(plain.replace(" ", _GLUE), f"${latex}$")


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
        return say("From prior to posterior: #1", labels(type(self.prior).__name__))

    def __repr__(self) -> str:
        blocks = [self._title.plain]
        for place, step in enumerate(self.steps, 1):
            body = textwrap.indent("\n".join(it.plain for it in step.lines), "   ")
            blocks.append(f"{place}. {step.title}\n{body}")
        return "\n\n".join(blocks)

    def _repr_markdown_(self) -> str:
        return self.markdown
