"""Numbers, names and named objects, each written both as plain text and as LaTeX."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

DIGITS = 6
SHOWN = 8
"""How many elements of a vector, or rows of a matrix, are written before an ellipsis."""

_GREEK_NAMES = (
    "alpha beta gamma delta eta theta kappa lambda mu nu xi pi rho sigma tau phi psi omega "
    "Gamma Delta Theta Lambda Sigma Phi Psi Omega"
)
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδηθκλμνξπρστφψωΓΔΘΛΣΦΨΩ", strict=True))

# These are set outside \text, inside which KaTeX and MathJax read escapes differently.
_SPECIAL = {it: "\\" + it for it in "$_%#&{} "} | {
    "\\": r"{\backslash}",
    "^": r"\hat{\phantom{x}}",
    "`": r"\grave{\phantom{x}}",
    "~": r"{\sim}",
    "<": "{<}",
    ">": "{>}",
    "-": r"\text{-}",  # two in a row would become a dash
}


class Math(NamedTuple):
    """One piece of mathematics in its two spellings."""

    plain: str
    latex: str


ELLIPSIS = Math("...", r"\ldots")


def fill(plain: str, latex: str, *pieces: Math) -> Math:
    """Two templates, with the pieces in place of ``#1``, ``#2`` and so on."""
    return Math(
        re.sub(r"#(\d)", lambda it: pieces[int(it[1]) - 1].plain, plain),
        re.sub(r"#(\d)", lambda it: pieces[int(it[1]) - 1].latex, latex),
    )


def join(pieces: Iterable[Math], plain: str = ", ", latex: str = r",\ ") -> Math:
    """The pieces with a separator between them."""
    listed = list(pieces)
    return Math(plain.join(it.plain for it in listed), latex.join(it.latex for it in listed))


def bracketed(inner: Math) -> Math:
    """In parentheses that grow to fit."""
    if re.search(r"\\frac|\\begin|\\sum|\\prod|\\left", inner.latex):
        return fill("(#1)", r"\left(#1\right)", inner)
    return fill("(#1)", "(#1)", inner)


def number(value: float, digits: int = DIGITS) -> Math:
    """So many significant digits, or three decimals if that is more: 1e9 + 0.5 differs from 1e9.

    Examples
    --------
    >>> number(2.5e-9)
    Math(plain='2.5e-09', latex='2.5 \\\\times 10^{-9}')
    """
    if math.isnan(value):
        return typed("undefined")
    if math.isinf(value):
        return Math("∞", r"\infty") if value > 0 else Math("-∞", r"-\infty")
    whole_digits = len(str(int(abs(value))))
    digits = min(digits if whole_digits > 15 else max(digits, whole_digits + 3), 15)
    plain = f"{value + 0.0:.{digits}g}"
    mantissa, _, exponent = plain.partition("e")
    return Math(plain, rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else plain)


def typed(label: Any) -> Math:
    """Somebody's text, character for character."""
    text = "".join(it if it.isprintable() else repr(it)[1:-1] for it in str(label))
    pieces = re.split(f"([{re.escape(''.join(_SPECIAL))}])", text)
    return Math(text, "".join(_SPECIAL.get(it, rf"\text{{{it}}}") for it in pieces if it))


def symbol(name: str) -> Math:
    """A variable: ``alpha`` is Greek, ``xbar`` has a bar, and a longer name is an upright word."""
    if name in _GREEK:
        return Math(_GREEK[name], rf"{{\{name}}}")
    if re.fullmatch("[A-Za-z]bar", name):
        return Math(name, rf"\bar{{{name[0]}}}")
    return Math(name, name) if re.fullmatch("[A-Za-z]", name) else typed(name)


def listing(items: Sequence[Any], length: int | None = None) -> Math:
    """The first few of ``length`` values, with commas."""
    more = [ELLIPSIS] * ((len(items) if length is None else length) > SHOWN)
    return join([*map(written, items[:SHOWN]), *more])


def call(name: str, arguments: Mapping[str, Any]) -> Math:
    """``Name(keyword = value, ...)``, without the arguments that are None."""
    given = [
        fill("#1 = #2", "#1 = #2", symbol(keyword), written(value))
        for keyword, value in arguments.items()
        if value is not None
    ]
    return fill("#1#2", "#1#2", typed(name), bracketed(join(given)))


def written(value: Any) -> Math:
    """A number, an array, a label, a collection of them, or whatever has ``_notation_``."""
    if isinstance(value, Math):
        return value
    if hasattr(value, "_notation_"):
        return written(value._notation_())
    if isinstance(value, Mapping):
        named = [fill("#1: #2", r"#1\colon #2", typed(key), written(value[key])) for key in value]
        return bracketed(listing(named))
    if hasattr(value, "matrix"):  # one that is held as its factor
        return written(value.matrix())
    if isinstance(value, np.ndarray):
        if value.ndim < 2:
            return written(value[: SHOWN + 1].tolist() if value.ndim else value.item())
        return _matrix(value) if value.ndim == 2 else typed(f"an array of shape {value.shape}")
    if isinstance(value, list | tuple):
        return bracketed(listing(value))
    return number(value) if isinstance(value, float) else typed(value)


def _matrix(matrix: Any) -> Math:
    corner = matrix[: SHOWN + 1, : SHOWN + 1].astype(float)
    if len(corner) == corner.shape[1] and np.array_equal(corner, corner.T):
        # Multiplying a factor out leaves rounding errors where the matrix had zeros.
        sizes = np.sqrt(np.abs(np.nan_to_num(np.diagonal(corner), posinf=0.0, neginf=0.0)))
        corner[np.abs(corner) < np.outer(1e-14 * sizes, sizes)] = 0.0
    rows = [listing(row) for row in corner[:SHOWN].tolist()]
    cut = len(corner) > SHOWN
    plain = ", ".join([f"[{row.plain}]" for row in rows] + ["..."] * cut)
    latex = r" \\ ".join([row.latex.replace(r",\ ", " & ") for row in rows] + [r"\vdots"] * cut)
    return Math(f"[{plain}]", rf"\begin{{pmatrix}} {latex} \end{{pmatrix}}")


def for_notebook(value: Any) -> str:
    """What ``_repr_latex_`` returns."""
    return rf"$\displaystyle {written(value).latex}$"
