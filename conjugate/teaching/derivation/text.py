"""Reading the few lines in which a family states its mathematics: its ``derivation``."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.errors import FamilyDefinitionError, suggest
from conjugate.statistics import Bundle, Moments, Pool, VectorMoments
from conjugate.teaching.derivation import formulas
from conjugate.teaching.derivation.formulas import (
    PRIME,
    Formula,
    Values,
    evaluate,
    look_up,
    parse,
    symbols,
)
from conjugate.tools import LeastSquares, Triangle

_REQUIRED = ("model", "belief", "prior", "row", "data", "likelihood", "update")
_OPTIONAL = ("let", "predictive", "worth", "average", "note")
_MATHEMATICS = ("statistics", "absorb", "parameter", "likelihood", "log_likelihood")


class Statistic(NamedTuple):
    """``symbol = definition = source``: a sum over the rows, and where the library holds it."""

    symbol: str
    definition: Formula
    source: Formula


@attrs.frozen
class FamilyText:
    """A family's lines, parsed. docs/derivation-language.md says what each one means."""

    let: dict[str, Formula]
    model: tuple[Formula, Formula]
    belief: dict[str, Formula]
    prior: Formula
    row: Formula
    data: list[Statistic]
    likelihood: Formula
    update: dict[str, Formula]
    predictive: Formula | None
    average: dict[str, Formula]  # the prior's mean A by its weight a, and the estimate B by b
    worth: list[str | Formula]
    note: list[str | Formula]

    @property
    def kernel(self) -> Formula:
        """The prior's density without its constants."""
        return formulas.kernel(self.prior, self.belief)

    def primed(self, formula: Formula) -> Formula:
        """A formula about the prior, turned into one about the posterior."""
        return formulas.replaced(formula, {name: ast.Name(name + PRIME) for name in self.update})

    def constants(self, belief: ConjugatePair) -> dict[str, Any]:
        """What the symbols stand for in one belief."""
        sizes = {name: float(it) for name, it in belief.known.items() if type(it) is int}
        named = [name for it in self.let.values() for name in sorted(symbols(it))]
        values = sizes | fields_of(belief)
        values |= {name: getattr(belief, name) for name in named if hasattr(belief, name)}
        for name, formula in self.let.items():
            values[name] = evaluate(formula, values)
        return values

    def values(self, prior: ConjugatePair, statistics: Values, posterior: ConjugatePair) -> Values:
        """What the symbols stand for in one update."""
        values, after = self.constants(prior), self.constants(posterior)
        values |= {it.symbol: evaluate(it.source, {**values, **statistics}) for it in self.data}
        values |= {name + PRIME: look_up(name, after, "hyperparameter") for name in self.update}
        # A misspelt symbol would otherwise be displayed as if it were one more unknown.
        known = values | dict.fromkeys(["x", "pi", *self.belief, *prior.covariates])
        for formula in filter(None, [self.prior, self.row, self.likelihood, self.predictive]):
            for name in sorted(symbols(formula)):
                look_up(name, known, "symbol")
        return values


def fields_of(belief: ConjugatePair) -> dict[str, Any]:
    """The arguments of a belief's constructor."""
    return {it.keyword: getattr(belief, it.keyword) for it in belief.schema.fields.values()}


def in_figures(pool: Pool) -> Any:
    """A pooled statistic as a textbook has it: sums of products in place of triangular factors."""
    if isinstance(pool, Bundle):
        return {name: in_figures(it) for name, it in pool.pools.items()}
    if isinstance(pool, Moments):
        return {"count": pool.count, "mean": pool.mean, "squares": pool.squares}
    if isinstance(pool, VectorMoments):
        factor = pool.factor if np.ndim(pool.factor) == 2 else np.zeros((1, len(pool.mean)))
        return {"count": pool.count, "mean": pool.mean, "scatter": factor.T @ factor}
    if isinstance(pool, LeastSquares | Triangle):
        products = pool.value.T @ pool.value
        return {"gram": products[:-1, :-1], "cross": products[:-1, -1], "squares": products[-1, -1]}
    return pool.value


@contextmanager
def blamed_on(family: type) -> Iterator[None]:
    """Say whose text it is that cannot be read."""
    try:
        yield
    except FamilyDefinitionError as error:
        raise FamilyDefinitionError(f"{family.__name__}.derivation: {error}") from None


def derivation_of(family: type) -> list[Any]:
    """The texts of a class and its bases, oldest first: none if its mathematics are newer."""
    texts: list[Any] = []
    for base in family.__mro__:
        if vars(base).get("derivation"):
            texts.insert(0, vars(base)["derivation"])
        elif not texts and any(name in vars(base) for name in _MATHEMATICS):
            break
    return texts


def read_text(texts: list[Any], theta: str = "theta") -> FamilyText:
    """Each text's lines over those of the earlier ones, perhaps with another name for theta."""
    lines: dict[str, str] = {}
    for text in texts:
        own = {key: re.sub(r"\btheta\b", theta, it) for key, it in _lines(text).items()}
        lines |= own | {"let": "; ".join(filter(None, [lines.get("let"), own.get("let")]))}
    if absent := [key for key in _REQUIRED if not lines.get(key)]:
        raise FamilyDefinitionError(f"it needs a line for each of {', '.join(absent)}")
    average = _clauses(lines, "average", r"\bby\b", "value by weight")
    if len(average) not in (0, 2):
        raise FamilyDefinitionError("average must have two clauses: the prior's, then the data's")
    update = _named(_clauses(lines, "update", "=", "symbol' = formula"))
    return FamilyText(
        let=_named(_clauses(lines, "let", "=", "symbol = formula")),
        model=_clauses(lines, "model", "~", "x ~ Distribution(...)")[0],
        belief=_named(_clauses(lines, "belief", "~", "unknown ~ Distribution(...)")),
        prior=parse(lines["prior"]),
        row=parse(lines["row"]),
        data=[_statistic(it) for it in lines["data"].split(";")],
        likelihood=parse(lines["likelihood"]),
        update={name.removesuffix(PRIME): it for name, it in update.items()},
        predictive=parse(lines["predictive"]) if lines.get("predictive") else None,
        average=dict(zip("AaBb", chain(*average), strict=False)),
        worth=_sentence(lines.get("worth", "")),
        note=_sentence(lines.get("note", "")),
    )


def _lines(text: Any) -> dict[str, str]:
    """Each ``key: text``. A line that starts with no key continues the one before."""
    if not isinstance(text, str):
        raise FamilyDefinitionError(f"it is {text!r:.80}, but must be a string")
    before, *pieces = re.split(r"^\s*(\w+):", text, flags=re.MULTILINE)
    if before.strip():
        raise FamilyDefinitionError(f"{before.strip()!r:.80} must start with a key, as in 'prior:'")
    keys = _REQUIRED + _OPTIONAL
    for key in pieces[::2]:
        if key not in keys:
            raise FamilyDefinitionError(f"there is no line {key!r}; {suggest(key, keys)}")
        if pieces[::2].count(key) > 1:
            raise FamilyDefinitionError(f"two lines start with '{key}:'")
    return {key: " ".join(it.split()) for key, it in zip(pieces[::2], pieces[1::2], strict=True)}


def _clauses(
    lines: dict[str, str], key: str, sign: str, form: str
) -> list[tuple[Formula, Formula]]:
    clauses = []
    for clause in lines[key].split(";") if lines.get(key) else []:
        if len(sides := _sides(clause, sign)) != 2:
            raise FamilyDefinitionError(f"{key} has {clause.strip()!r}, but must have {form!r}")
        clauses.append((sides[0], sides[1]))
    return clauses


def _sides(clause: str, sign: str) -> list[Formula]:
    return [parse(it) for it in re.split(f"(?<![<>]){sign}", clause)]


def _named(clauses: list[tuple[Formula, Formula]]) -> dict[str, Formula]:
    return {ast.unparse(name): formula for name, formula in clauses}


def _statistic(clause: str) -> Statistic:
    match _sides(clause, "="):
        case [ast.Name(name), definition, source]:
            return Statistic(name, definition, source)
        case [ast.Name(name) as source, definition]:
            return Statistic(name, definition, source)
    raise FamilyDefinitionError(
        f"data has {clause.strip()!r}, but must have 'symbol = sum(...) = statistic'"
    )


def _sentence(text: str) -> list[str | Formula]:
    """Words, with formulas in braces."""
    pieces = re.split(r"\{(.*?)\}", text)
    return [parse(it) if place % 2 else it for place, it in enumerate(pieces) if it]
