"""A formula's tree as plain text and as LaTeX, with the brackets that each needs."""

import ast
import re
from collections.abc import Collection

import attrs
import numpy as np

from conjugate.notation import Math, bracketed, fill, join, symbol, typed, written
from conjugate.teaching.derivation.formulas import PRIME, Formula
from conjugate.teaching.derivation.page import math

# How tightly an expression holds together.
_SUM, _BIG_OPERATOR, _PRODUCT, _POWER, _ATOM = range(5)

_COMPARISONS = {
    ast.Lt: Math("<", r"\lt"),
    ast.LtE: Math("≤", r"\le"),
    ast.Gt: Math(">", r"\gt"),
    ast.GtE: Math("≥", r"\ge"),
}
_FUNCTION_NAMES = {
    "gamma": Math("Γ", r"\Gamma"),
    "eta": symbol("eta"),
    "I0": Math("I0", "I_0"),
    "trace": Math("tr", r"\operatorname{tr}"),
    **{it: Math(it, "\\" + it) for it in ("exp", "log", "sin", "cos", "max", "min")},
}
# Functions with a notation of their own: its two spellings, how tightly each argument must hold
# together, and how tightly the whole then does.
_NOTATIONS = {
    "sqrt": ("sqrt(#1)", r"\sqrt{#1}", _SUM, _ATOM),
    "abs": ("|#1|", r"\left\lvert #1\right\rvert", _SUM, _ATOM),
    "det": ("det(#1)", r"\left\lvert #1\right\rvert", _SUM, _ATOM),
    "choose": ("C(#1, #2)", r"\binom{#1}{#2}", _SUM, _ATOM),
    "multigamma": ("Γ_#2(#1)", r"\Gamma_{#2}\left(#1\right)", _SUM, _ATOM),
    "onehot": ("onehot(#1)", r"\text{onehot}(#1)", _SUM, _ATOM),
    "inv": ("#1^(-1)", "{#1}^{-1}", _ATOM, _POWER),
    "outer": ("#1 · #1ᵀ", r"#1\,{#1}^{\top}", _ATOM, _PRODUCT),
    "factorial": ("#1!", "#1!", _ATOM, _POWER),
    "sum": ("Σ_i #1", r"\sum_i #1", _PRODUCT, _BIG_OPERATOR),
    "largest": ("max_i #1", r"\max_i #1", _PRODUCT, _BIG_OPERATOR),
    "smallest": ("min_i #1", r"\min_i #1", _PRODUCT, _BIG_OPERATOR),
    "prod": ("Π_k #1", r"\prod_k #1", _PRODUCT, _BIG_OPERATOR),
    "total": ("Σ_k #1", r"\sum_k #1", _PRODUCT, _BIG_OPERATOR),
}


@attrs.frozen
class Typesetter:
    """Writes formulas. Symbols in ``per_row`` get the subscript i, and sums may have weights."""

    per_row: Collection[str] = ()
    weighted: bool = False
    element: str = ""  # the subscript inside a product or a sum over the elements of vectors
    is_small: bool = False  # in an exponent, where a stacked fraction cannot be read

    def __call__(self, formula: Formula) -> Math:
        return self._set(formula)[0]

    def factor(self, formula: Formula) -> Math:
        """The formula, fit to stand in a product."""
        return self._held(formula, _BIG_OPERATOR)

    def _held(self, formula: Formula, needed: int, leads: bool = False) -> Math:
        """Bracketed if it holds together less than is needed, or has a sign in mid-formula."""
        piece, strength = self._set(formula)
        has_stray_sign = piece.plain.startswith("-") and not leads
        return bracketed(piece) if strength < needed or has_stray_sign else piece

    def _set(self, formula: Formula) -> tuple[Math, int]:
        match formula:
            case ast.Constant(value):
                piece = written(np.asarray(value, float))
                return piece, _PRODUCT if r"\times" in piece.latex else _ATOM
            case ast.Name(name):
                return self._name(name), _ATOM
            case ast.UnaryOp(ast.USub(), operand):
                return fill("-#1", "-#1", self._held(operand, _PRODUCT)), _PRODUCT
            case ast.BinOp(left, op, right):
                return self._operation(left, op, right)
            case ast.Compare(left, [op], [right]):
                pieces = self(left), _COMPARISONS[type(op)], self(right)
                return fill("1[#1 #2 #3]", r"\mathbf{1}[#1 #2 #3]", *pieces), _ATOM
            case ast.Attribute(matrix, "T"):
                return fill("#1ᵀ", r"{#1}^{\top}", self._held(matrix, _ATOM)), _POWER
            case ast.Subscript(vector, index):
                return fill("#1[#2]", "#1_{#2}", self._held(vector, _ATOM), self(index)), _ATOM
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments)
        return typed(ast.unparse(formula)), _ATOM

    def _name(self, name: str) -> Math:
        piece = symbol(name.removesuffix(PRIME))
        if name.endswith(PRIME):
            piece = fill("#1'", "{#1'}", piece)
        subscript = "i" + self.element if name in self.per_row else self.element
        return fill(f"#1_{subscript}", f"#1_{{{subscript}}}", piece) if subscript else piece

    def _operation(self, left: Formula, op: ast.operator, right: Formula) -> tuple[Math, int]:
        if isinstance(op, ast.Add | ast.Sub):
            template = "#1 + #2" if isinstance(op, ast.Add) else "#1 - #2"
            return fill(template, template, self(left), self._held(right, _BIG_OPERATOR)), _SUM
        if isinstance(op, ast.Pow):
            base, small = self._held(left, _ATOM), attrs.evolve(self, is_small=True)
            plain = f"{base.plain}^{small._held(right, _ATOM).plain}"
            return Math(plain, f"{base.latex}^{{{small(right).latex}}}"), _POWER
        if isinstance(op, ast.Div):
            return self._quotient(left, right), _PRODUCT
        first = self._held(left, _PRODUCT, leads=True)
        second = self._held(right, _PRODUCT)
        has_word = r"\text" in first.latex[-20:] or second.latex.startswith(r"\text")
        needs_dot = has_word or re.match(r"\d|\\frac|\\infty", second.latex)
        return fill("#1 · #2", r"#1 \cdot #2" if needs_dot else r"#1\,#2", first, second), _PRODUCT

    def _quotient(self, above: Formula, below: Formula) -> Math:
        is_nested = isinstance(above, ast.BinOp) and isinstance(above.op, ast.Div)
        first = self._held(above, _ATOM if is_nested else _PRODUCT, leads=True)
        slashed = fill("#1 / #2", "#1 / #2", first, self._held(below, _POWER))
        if self.is_small:
            return slashed
        top, bottom = self(above), self(below)
        if isinstance(above, ast.Call) and top.plain.startswith("exp("):  # too tall to stack
            return fill(slashed.plain, r"\frac{1}{#2}\,#1", top, bottom)
        if isinstance(above, ast.UnaryOp):
            return fill(slashed.plain, r"-\frac{#1}{#2}", self(above.operand), bottom)
        return fill(slashed.plain, r"\frac{#1}{#2}", top, bottom)

    def _call(self, name: str, arguments: list[Formula]) -> tuple[Math, int]:
        if name in _NOTATIONS and f"#{len(arguments) + 1}" not in _NOTATIONS[name][0]:
            plain, latex, needed, strength = _NOTATIONS[name]
            inner = attrs.evolve(self, element="k") if name in ("prod", "total") else self
            pieces = [inner._held(it, needed, leads=needed == _SUM) for it in arguments]
            if name == "sum" and self.weighted:
                pieces = [math("w_i") if pieces[0].plain == "1" else math("w_i · #1", pieces[0])]
            return fill(plain, latex, *pieces), strength
        pieces = list(map(self, arguments))
        title = _FUNCTION_NAMES.get(name) or Math(name, rf"\mathrm{{{name}}}".replace("_", r"\_"))
        is_one_vector = [np.ndim(getattr(it, "value", 0)) for it in arguments] == [1]
        inside = pieces[0] if is_one_vector else bracketed(join(pieces))
        return fill("#1#2", "#1#2", title, inside), _ATOM
