"""The full account, which a family's text makes possible."""

import ast
import re
from functools import cached_property
from typing import Any

import numpy as np

from conjugate.errors import ConjugateError
from conjugate.notation import Math, fill, join, typed, written
from conjugate.teaching.derivation import formulas, page
from conjugate.teaching.derivation.account import Account
from conjugate.teaching.derivation.formulas import PRIME, Formula, Values, evaluate, parse, symbols
from conjugate.teaching.derivation.page import Line, Step, display, equal, equation, math, say
from conjugate.teaching.derivation.text import FamilyText, derivation_of, general_text
from conjugate.teaching.derivation.typesetting import Typesetter

_set = Typesetter()
_ROOM = 60  # characters to the right of a relation


class Algebra(Account):
    """An update, worked in a family's own symbols."""

    @cached_property
    def text(self) -> FamilyText:
        """The family's own formulas, or else those of every exponential family."""
        family = type(self.prior)
        return FamilyText(derivation_of(family) or [general_text(family)], self.theta)

    @cached_property
    def values(self) -> Values:
        """What each symbol stands for."""
        return self.text.values(self.prior, self.statistics, self.posterior)

    @property
    def unknown(self) -> Math:
        return join(map(_name, self.text.belief))

    def marginals(self, distribution: Any) -> list[tuple[Math, Any]]:
        parts = [part for _, part in super().marginals(distribution)]
        if len(parts) != len(self.text.belief):  # one symbol stands for several unknowns
            return super().marginals(distribution)
        return list(zip(map(_name, self.text.belief), parts, strict=True))

    def model(self) -> list[Line]:
        text, (observation, likelihood) = self.text, self.text.model
        model = [equation("#1 | #2 &~ #3", _set(observation), self.unknown, _set(likelihood))]
        model += [equation("#1 &~ #2", self._given(k), _set(it)) for k, it in text.belief.items()]
        lines = [display(*model), say("with"), self.settings()]
        return [*lines, self._sentence(text.note)] if text.note else lines

    def settings(self) -> Line:
        """The prior's numbers, each under its short symbol if it has one."""
        text, equations = self.text, []
        mentioned = set().union(*map(symbols, [text.prior, text.row, *text.update.values()]))
        for name, value in text.constants(self.prior).items():
            if name in mentioned:
                source = [typed(ast.unparse(text.let[name]))] if name in text.let else []
                equations.append(equation("#1 &= #2", _name(name), equal(*source, written(value))))
        return display(*equations)

    def _given(self, name: str, *conditions: Math) -> Math:
        """An unknown, given the others on which its distribution depends."""
        others = [it for it in self.text.belief if it in symbols(self.text.belief[name])]
        known = [*map(_name, others), *conditions]
        return math("#1 | #2", _name(name), join(known)) if known else _name(name)

    def _set_row(self, formula: Formula) -> Math:
        return Typesetter({"x", *self.prior.covariates}, self.weighted)(formula)

    def sums(self) -> list[Line]:
        equations = []
        for name, definition in self.text.definitions.items():
            sides = equal(self._set_row(definition), written(self.values[name]))
            equations.append(equation("#1 &= #2", _name(name), sides))
        return [display(*equations)]

    def algebra(self) -> list[Step]:
        text, unknown = self.text, self.unknown
        words = "Bayes' rule. The rows are independent given #1, so their terms multiply."
        power = ""
        if self.weighted:
            words, power = words + " A weight is a power on its row's term.", "^w_i"
        relation, prior = ("=", text.prior) if self.prior.is_proper else ("∝", text.kernel)
        row = fill("[#1]", r"\left[#1\right]", self._set_row(text.row))
        product = display(
            equation(f"p(#1 | data) &∝ p(#1) · Π_i p(x_i | #1){power}", unknown),
            equation(f"&{relation} #1", _set.factor(prior)),
            equation(f"&  × Π_i #1{power}", row),
        )
        dropped = say("A factor without #1 only scales the curve, so it can go.", unknown)
        collected = say("Collected, the factors have the prior's form, with new values:")
        form = self._kernel(text.primed(text.kernel))
        return [
            Step("Prior × likelihood", [say(words, unknown), product]),
            Step("Drop the constants", [dropped, self._kernel(text.kernel, text.likelihood)]),
            Step("Recognise the form", [collected, form, say("where"), self.updates()]),
        ]

    def _kernel(self, *factors: Formula) -> Line:
        """The posterior's kernel: in symbols, then in numbers unless it holds a matrix."""
        equations = _product("p(#2 | data) &∝ #1", factors, self.unknown)
        worked = [formulas.worked_out(it, self.values) for it in factors]
        if not any(symbols(it) & {*self.values} for it in worked):
            equations += _product("&= #1", worked)
        return display(*equations)

    def updates(self) -> Line:
        """Each new hyperparameter: its formula, the arithmetic, and the library's own result."""
        equations = []
        for name, formula in self.text.update.items():
            sides = []
            if np.isfinite(evaluate(formula, self.values)).all():  # 0 / 0 would explain nothing
                sides.append(_set(formula))
                if not self._has_matrix(formula):
                    sides.append(_set(formulas.with_numbers(formula, self.values)))
            equations += _chain(_name(name + PRIME), *sides, written(self.values[name + PRIME]))
        return display(*equations)

    def _has_matrix(self, formula: Formula) -> bool:
        return any(np.ndim(self.values.get(it, 0)) > 1 for it in symbols(formula))

    def result(self) -> list[Line]:
        equations = []
        for name, prior in self.text.belief.items():
            sides = [posterior := self.text.primed(prior)]
            if not self._has_matrix(posterior):
                sides.append(formulas.worked_out(posterior, self.values, arrays=True))
            given = self._given(name, math("data"))
            equations.append(equation("#1 &~ #2", given, equal(*map(_set, sides))))
        return [display(*equations)]

    def predictive_density(self) -> Math | None:
        return _set(self.text.primed(self.text.predictive)) if self.text.predictive else None

    def primed(self, named: Math) -> Math:
        """``BetaBinomial(α = 9)`` becomes ``BetaBinomial(α' = 9)``, where α' is 9."""
        for name in self.text.update:
            value = self.values[name + PRIME]
            old, new = (math("#1 = #2", _name(it), value) for it in (name, name + PRIME))
            if re.search(rf"[( ]{re.escape(old.plain)}[,)]", named.plain):
                named = Math(*map(str.replace, named, old, new))
        return named

    def worth(self) -> list[Line]:
        """The prior in pseudo-observations, and its share in the posterior mean."""
        figures = [it for it in self.text.worth if not isinstance(it, str) and self._is_known(it)]
        sizes = [evaluate(it, self.values) for it in figures]
        # An improper prior can be worth -1 observations, which says little.
        is_telling = self.prior.is_proper or all(0 <= n < np.inf for n in sizes if not np.ndim(n))
        lines = []
        if self.text.worth and is_telling:
            lines.append(self._sentence(["The prior is worth ", *self.text.worth]))
        return lines + (self._average() or super().worth())

    def _is_known(self, formula: Formula) -> bool:
        return symbols(formula) <= {*self.values}

    def _sentence(self, pieces: list[str | Formula]) -> Line:
        return page.paragraph([it if isinstance(it, str) else self._figure(it) for it in pieces])

    def _figure(self, formula: Formula) -> Math:
        if self._is_known(formula):
            return equal(_set(formula), written(evaluate(formula, self.values)))
        return _set(formula)

    def _average(self) -> list[Line]:
        """The posterior mean as a weighted average, if for these numbers it is one."""
        average = self.text.average
        if not (average and self.count and self.posterior.is_proper):
            return []
        unknown, marginal = self.marginals(self.posterior.parameter)[0]
        try:
            mean = marginal.mean()
        except ConjugateError:
            return []
        expected = math("E[#1 | data]", unknown)
        numbers = {name: evaluate(it, self.values) for name, it in average.items()}
        if not np.any(numbers["a"]):
            words = "The prior carries no weight: the posterior mean is the data's own estimate."
            lines = [say(words), display(*_chain(expected, _set(average["B"]), written(mean)))]
            return lines if _agree(numbers["B"], mean, mean) else []
        is_matrix = np.ndim(numbers["b"]) == 2
        share, mix = map(parse, _MATRIX_AVERAGE if is_matrix else _SCALAR_AVERAGE)
        numbers |= {"W": evaluate(share, numbers), "I": np.eye(np.size(mean) if is_matrix else 1)}
        stated = evaluate(mix, numbers)
        if not _agree(stated, mean, np.abs(stated) + np.abs(numbers["A"])):
            return []
        sides = [formulas.replaced(mix, average)]
        if not is_matrix:
            if min(numbers["a"], numbers["b"]) < 0:
                return []
            numbers["R"] = numbers["b"] / (numbers["a"] + numbers["b"])
            sides.append(formulas.with_numbers(parse("W * A + R * B"), numbers))
        words = (
            "The posterior mean of #1 is a weighted average of the prior's guess, #2, and the "
            "data's own estimate, #3. The prior's share is #4:"
        )
        estimates = self._figure(average["A"]), self._figure(average["B"])
        equations = [
            *_chain(math("W"), _set(formulas.replaced(share, average)), written(numbers["W"])),
            *_chain(expected, *map(_set, sides), written(mean)),
        ]
        return [say(words, unknown, *estimates, math("W")), display(*equations)]


# The prior's share W, and the average. The prior's mean A has weight a, and the estimate B has b.
_SCALAR_AVERAGE = "a / (a + b)", "W * A + (1 - W) * B"
_MATRIX_AVERAGE = "inv(a + b) @ a", "W @ A + (I - W) @ B"


def _name(name: str) -> Math:
    return _set(ast.Name(name))


def _chain(left: Math, first: Math, *others: Math) -> list[page.Equation]:
    """``left = a = b``, on one row if that is short and otherwise a row for each side."""
    if len((whole := equal(first, *others)).plain) <= _ROOM:
        return [equation("#1 &= #2", left, whole)]
    rest = [equation("&= #1", it) for it in others if it != first]
    return [equation("#1 &= #2", left, first), *rest]


def _product(template: str, factors: Any, *pieces: Math) -> list[page.Equation]:
    """Factors in place of ``#1``: on one row if that is short, and otherwise a row for each."""
    first, *others = every = list(map(_set.factor, factors))
    if len((whole := join(every, "  ×  ", r" \;\times\; ")).plain) <= _ROOM:
        return [equation(template, whole, *pieces)]
    return [equation(template, first, *pieces), *[equation("&  × #1", it) for it in others]]


def _agree(stated: Any, real: Any, size: Any) -> bool:
    """To the digits that are shown. Whatever is infinite or undefined agrees with nothing."""
    slack = 1e-7 * np.abs(size) + 1e-12 * np.max(np.abs(size))
    return bool(np.all(np.abs(stated - real) <= slack) and np.isfinite(slack).all())
