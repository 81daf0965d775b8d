"""Reading the few lines in which a family states its mathematics: its ``derivation``."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

from conjugate import ConjugatePair, tools
from conjugate.errors import FamilyDefinitionError, suggest
from conjugate.notation import symbol
from conjugate.teaching.derivation import formulas
from conjugate.teaching.derivation.formulas import PRIME, Formula, Values, evaluate, parse, symbols

_FORMULAS = ("prior", "row", "likelihood")
_REQUIRED = ("model", "belief", *_FORMULAS, "data", "update")
_OPTIONAL = ("let", "predictive", "worth", "average", "note")
_MATHEMATICS = ("statistics", "absorb", "parameter", "likelihood", "log_likelihood")
_GENERAL = """
    let: tau = total; nu = strength
    model: x ~ ExponentialFamily(eta(theta))
    belief: theta ~ ConjugatePrior(tau, nu)
    note: PARTS The densities are {ROW_TERM}
        and {exp(tau @ eta(theta) - nu * A(theta)) / Z(tau, nu)}.
        T is the family's sufficient statistic, η its natural parameter, A its log partition
        function and h its base measure. Z is the integral that makes the prior's area 1.
    prior: exp(tau @ eta(theta) - nu * A(theta)) / Z(tau, nu)
    row: ROW_TERM
    data: S = sum(T(ROW)) = total; n = sum(COUNT) = strength
    likelihood: exp(S @ eta(theta) - n * A(theta))
    update: tau' = tau + S; nu' = nu + n
    predictive: h(ROW) * Z(tau + T(ROW), nu + COUNT) / Z(tau, nu)
    worth: {nu} observations, whose values of {T(ROW)} add up to {tau}.
"""


class FamilyText:
    """A family's lines, parsed. docs/derivation-language.md says what each one means.

    Each text's lines replace those of the earlier ones. ``theta`` is another name for theta.
    """

    def __init__(self, texts: list[Any], theta: str) -> None:
        lines = dict.fromkeys(_REQUIRED + _OPTIONAL, "")
        for text in texts:
            own = {key: re.sub(r"\btheta\b", theta, it) for key, it in _lines(text).items()}
            lines |= own | {"let": f"{lines['let']};{own.get('let', '')}"}
        if absent := [key for key in _REQUIRED if not lines[key]]:
            raise FamilyDefinitionError(f"it needs a line for each of {', '.join(absent)}")
        self.prior, self.row, self.likelihood = (parse(lines[key]) for key in _FORMULAS)
        self.predictive = parse(lines["predictive"]) if lines["predictive"] else None
        self.model = _clauses(lines["model"], "x ~ Distribution(...)")[0]
        self.let = _named(lines["let"], "symbol = formula")
        self.belief = _named(lines["belief"], "unknown ~ Distribution(...)")
        self.update = _named(lines["update"], "symbol' = formula")
        # A statistic has its definition, and its source: where the library holds it.
        data = _clauses(lines["data"], "symbol = sum(...) = statistic")
        self.definitions = {ast.unparse(it[0]): it[1] for it in data}
        self.sources = {ast.unparse(it[0]): it[2] if len(it) == 3 else it[0] for it in data}
        # The prior's mean A has the weight a, and the data's estimate B has the weight b.
        if len(average := _clauses(lines["average"], "value by weight")) not in (0, 2):
            raise FamilyDefinitionError("average must have two clauses: the prior's and the data's")
        self.average = dict(zip("AaBb", chain(*average), strict=False))
        self.worth, self.note = _sentence(lines["worth"]), _sentence(lines["note"])
        self.kernel = formulas.kernel(self.prior, self.belief)

    def primed(self, formula: Formula) -> Formula:
        """A formula about the prior, turned into one about the posterior."""
        return formulas.replaced(formula, {name: ast.Name(name + PRIME) for name in self.update})

    def constants(self, belief: ConjugatePair) -> dict[str, Any]:
        """What the symbols stand for in one belief."""
        sizes = {name: float(it) for name, it in belief.known.items() if type(it) is int}
        named = [it.keyword for it in tools.fields(belief).values()]
        named += [name for it in self.let.values() for name in sorted(symbols(it))]
        values = sizes | {name: getattr(belief, name) for name in named if hasattr(belief, name)}
        for name, formula in self.let.items():
            values[name] = evaluate(formula, values)
        return values

    def values(self, prior: ConjugatePair, statistics: Values, posterior: ConjugatePair) -> Values:
        """What the symbols stand for in one update."""
        values, after = self.constants(prior), self.constants(posterior)
        values |= {k: evaluate(it, {**values, **statistics}) for k, it in self.sources.items()}
        values |= {k + PRIME: formulas.look_up(k, after, "hyperparameter") for k in self.update}
        # A misspelt symbol would otherwise be displayed as if it were one more unknown.
        known = values | dict.fromkeys(["x", "pi", *self.belief, *prior.covariates])
        for formula in filter(None, [self.prior, self.row, self.likelihood, self.predictive]):
            for name in sorted(symbols(formula)):
                formulas.look_up(name, known, "symbol")
        return values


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


def general_text(family: Any) -> str:
    """The text of any exponential family. A row with covariates counts as c observations."""
    names = ", ".join(family.covariates)
    row, count = (f"x, {names}", f"c({names})") if names else ("x", "1")
    term = f"h(ROW) * exp(T(ROW) @ eta(theta) - {'COUNT * ' if names else ''}A(theta))"
    text = _GENERAL.replace("ROW_TERM", term).replace("ROW", row).replace("COUNT", count)
    if isinstance(family.unknown, Mapping):
        parts = ", ".join(symbol(name).plain for name in family.unknown)
        return text.replace("PARTS", f"{{theta}} is ({parts}).")
    return text.replace("PARTS", "")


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


def _clauses(line: str, form: str) -> list[list[Formula]]:
    """The sides of each clause of a line. The second word of ``form`` parts them."""
    clauses, sign = [], form.split()[1].replace("by", r"\bby\b")
    for clause in filter(str.strip, line.split(";")):
        if not 2 <= len(sides := re.split(f"(?<![<>]){sign}", clause)) <= len(re.split(sign, form)):
            raise FamilyDefinitionError(f"{clause.strip()!r} must have the form {form!r}")
        clauses.append(list(map(parse, sides)))
    return clauses


def _named(line: str, form: str) -> dict[str, Formula]:
    return {ast.unparse(name).removesuffix(PRIME): it for name, it in _clauses(line, form)}


def _sentence(text: str) -> list[str | Formula]:
    """Words, with formulas in braces."""
    pieces = re.split(r"\{(.*?)\}", text)
    return [parse(it) if place % 2 else it for place, it in enumerate(pieces) if it]
