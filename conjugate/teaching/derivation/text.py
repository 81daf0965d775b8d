"""Reading the few lines in which a family states its mathematics: its ``derivation``."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import attrs

from conjugate import ConjugatePair
from conjugate.errors import FamilyDefinitionError, suggest
from conjugate.teaching.derivation import formulas
from conjugate.teaching.derivation.formulas import PRIME, Formula, parse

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
    """A family's lines, parsed. docs/plugins.md says what each one means."""

    let: dict[str, Formula]
    model: tuple[Formula, Formula]
    belief: dict[str, Formula]
    prior: Formula
    row: Formula
    data: list[Statistic]
    likelihood: Formula
    update: dict[str, Formula]
    predictive: Formula | None
    average: list[tuple[Formula, Formula]]
    worth: list[str | Formula]
    note: list[str | Formula]

    @property
    def kernel(self) -> Formula:
        """The prior's density without its constants."""
        return formulas.kernel(self.prior, self.belief)

    def primed(self, formula: Formula) -> Formula:
        """A formula about the prior, turned into one about the posterior."""
        return formulas.primed(formula, self.update)

    def values(self, belief: ConjugatePair) -> dict[str, Any]:
        """What the symbols stand for in a belief."""
        named = [it.keyword for it in belief.schema.fields.values()]
        named += [name for it in self.let.values() for name in sorted(formulas.symbols(it))]
        fields = {name: getattr(belief, name) for name in named if hasattr(belief, name)}
        sizes = {name: float(it) for name, it in belief.known.items() if type(it) is int}
        values = sizes | fields
        return values | {name: formulas.evaluate(it, values) for name, it in self.let.items()}


@contextmanager
def blamed_on(family: type) -> Iterator[None]:
    """Say whose text it is that cannot be read."""
    try:
        yield
    except FamilyDefinitionError as error:
        raise FamilyDefinitionError(f"{family.__name__}.derivation: {error}") from None


def text_of(family: type) -> FamilyText | None:
    """A class's lines over those of its bases, or None if they cannot be about its mathematics."""
    written = [it for it in family.__mro__ if vars(it).get("derivation")]
    if not written:
        return None
    newer = family.__mro__[: family.__mro__.index(written[0])]
    if any(name in vars(it) for it in newer for name in _MATHEMATICS):
        return None
    lines: dict[str, str] = {}
    for base in reversed(written):
        own = _lines(vars(base)["derivation"])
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
        average=average,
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
