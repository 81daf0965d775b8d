"""Formulas as trees, so that one line of a family's text can be both displayed and evaluated.

The syntax is Python's, with ``^`` for a power and ``alpha'`` for a posterior's value. A tree is
walked here, and never given to ``eval``.
"""

import ast
import copy
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from conjugate.errors import FamilyDefinitionError, suggest
from conjugate.notation import SHOWN

Formula = ast.expr
Values = Mapping[str, Any]

PRIME = "__prime"
ROWS = "the rows"
"""The key under which values hold a ``(weight, values)`` for each row. No symbol can spell it."""


def _gamma(x: Any) -> Any:
    """Through NumPy's exp, which unlike scipy's gamma reports an overflow."""
    return special.gammasgn(x) * np.exp(special.gammaln(x))


def _beta(*shapes: Any) -> Any:
    every = np.hstack(shapes)
    return np.exp(special.gammaln(every).sum() - special.gammaln(every.sum()))


def _inverse(matrix: Any) -> Any:
    """NaN for a singular matrix, whatever the units of its rows."""
    sizes = np.sqrt(np.outer(np.diagonal(matrix), np.diagonal(matrix)))
    scaled = matrix / sizes
    if not np.isfinite(scaled).all() or np.linalg.cond(scaled) > 1e12:
        return np.full_like(scaled, np.nan)
    return np.linalg.inv(scaled) / sizes


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "abs", "trace")},
    "atan2": np.arctan2,
    "max": np.maximum,
    "min": np.minimum,
    "gamma": _gamma,
    "multigamma": lambda a, d: np.exp(special.multigammaln(a, int(d))),
    "B": _beta,
    "I0": lambda x: special.i0e(x) * np.exp(np.abs(x)),
    "factorial": lambda n: _gamma(n + 1),
    "choose": special.binom,
    "det": np.linalg.det,
    "inv": _inverse,
    "outer": lambda vector: np.outer(vector, vector),
    "onehot": lambda index, size: np.eye(int(size))[int(index)],
    "prod": np.prod,
    "total": np.sum,
}

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.MatMult: np.dot,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def parse(text: str) -> Formula:
    """The tree of a formula."""
    source = text.strip().replace("^", "**").replace("'", PRIME)
    with suppress(SyntaxError):
        if not re.search(r"[^\w\s+\-*/@.,()[\]<>=]|==|//|\b(for|if|and|or|not)\b", source):
            return ast.parse(source, mode="eval").body
    raise FamilyDefinitionError(f"{text.strip()!r} is not a formula")


def evaluate(formula: Formula, values: Values) -> Any:
    """The number or array that a formula stands for."""
    try:
        return _value(formula, values)
    except FamilyDefinitionError:
        raise
    except (TypeError, ValueError, LookupError) as error:
        spelt = ast.unparse(formula).replace(PRIME, "'")
        raise FamilyDefinitionError(f"{spelt!r} has no value: {error}") from error


def _value(formula: Formula, values: Values) -> Any:
    match formula:
        case ast.Constant(value):
            return np.asarray(value, float)[()]
        case ast.Name(name):
            return look_up(name, {"pi": np.pi, **values}, "symbol")
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(operand, values)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return 1.0 * _OPERATORS[type(op)](evaluate(left, values), evaluate(right, values))
        case ast.Attribute(matrix, "T"):
            return np.transpose(evaluate(matrix, values))
        case ast.Attribute(statistic, part):
            parts = evaluate(statistic, values)
            return look_up(part, parts if isinstance(parts, dict) else {}, "part")
        case ast.Subscript(vector, index):
            return evaluate(vector, values)[int(evaluate(index, values))]
        case ast.Call(ast.Name("sum" | "largest" | "smallest" as name), [term]):
            if ROWS not in values:
                raise FamilyDefinitionError(f"{name}(...) must be followed by '= its statistic'")
            terms = [(weight, evaluate(term, {**values, **row})) for weight, row in values[ROWS]]
            if name == "sum":
                return sum(weight * it for weight, it in terms)
            return (max if name == "largest" else min)(it for weight, it in terms if weight)
        case ast.Call(ast.Name(name), arguments):
            return look_up(name, FUNCTIONS, "function")(*[evaluate(it, values) for it in arguments])
    raise FamilyDefinitionError(f"{ast.unparse(formula)!r} has no value")


def look_up(name: str, known: Values, kind: str) -> Any:
    """``known[name]``, or an error that suggests the nearest name of this kind."""
    if name not in known:
        spelt, *choices = (it.replace(PRIME, "'") for it in (name, *known))
        raise FamilyDefinitionError(f"there is no {kind} {spelt!r}; {suggest(spelt, choices)}")
    return known[name]


def symbols(formula: Formula) -> set[str]:
    """The variables that a formula mentions."""
    nodes = list(ast.walk(formula))
    functions = {it.func for it in nodes if isinstance(it, ast.Call)}
    return {it.id for it in nodes if isinstance(it, ast.Name) and it not in functions}


def rebuilt(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """A copy in which each operand or argument has been changed."""
    result = copy.copy(formula)
    for field, child in ast.iter_fields(formula):
        if isinstance(child, list) and field != "ops":
            setattr(result, field, [change(it) for it in child])
        elif isinstance(child, ast.expr) and field != "func":
            setattr(result, field, change(child))
    return result


def replaced(formula: Formula, by: Mapping[str, Formula]) -> Formula:
    """A copy with other formulas in place of some symbols."""
    if isinstance(formula, ast.Name):
        return by.get(formula.id, formula)
    return rebuilt(formula, lambda it: replaced(it, by))


def with_numbers(formula: Formula, values: Values) -> Formula:
    """The formula with numbers in place of the symbols that have them, and nothing worked out."""
    return replaced(formula, {name: ast.Constant(it) for name, it in values.items()})


def worked_out(formula: Formula, values: Values, arrays: bool = False) -> Formula:
    """The formula with each part that has a value replaced by it: only scalars, unless asked."""
    is_distribution = isinstance(formula, ast.Call) and ast.unparse(formula.func) not in FUNCTIONS
    if not is_distribution and symbols(formula) <= {"pi", *values}:
        value = evaluate(formula, values)
        if arrays or not np.ndim(value):
            return ast.Constant(value)
    match formula:
        case ast.Call(ast.Name("prod"), [term]):
            return _spelt_out(term, values) or formula
    return rebuilt(formula, lambda it: worked_out(it, values, arrays))


def _spelt_out(term: Formula, values: Values) -> Formula | None:
    """A short product over the elements of vectors, factor by factor."""
    vectors = {name: values[name] for name in symbols(term) if np.ndim(values.get(name, 0)) == 1}
    size = max(map(len, vectors.values()), default=0)
    if not 0 < size <= SHOWN:
        return None
    factors = []
    for k in range(size):
        index = ast.Constant(float(k))
        elements = {it: ast.Subscript(ast.Name(it), index) for it in symbols(term) - {*values}}
        own = {**values, **{name: vector[k] for name, vector in vectors.items()}}
        factors.append(worked_out(replaced(term, elements), own))
    return reduce(lambda left, right: ast.BinOp(left, ast.Mult(), right), factors)


def kernel(density: Formula, unknowns: Collection[str]) -> Formula:
    """A density without those of its factors that hold no unknown."""

    def kept(formula: Formula) -> Formula | None:
        match formula:
            case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
                first, second = kept(left), kept(right)
                if second is None or (first is None and isinstance(op, ast.Mult)):
                    return first or second
                return ast.BinOp(first or ast.Constant(1.0), op, second)
        return formula if symbols(formula) & {*unknowns} else None

    return kept(density) or ast.Constant(1.0)
