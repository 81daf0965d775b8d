"""The steps that a family's text makes possible: from the model to the posterior's form."""

import ast
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate.errors import ConjugateError
from conjugate.notation import Math, fill, join, number, typed, written
from conjugate.teaching.derivation import accounts, formulas
from conjugate.teaching.derivation.formulas import PRIME, Formula, Values, evaluate, symbols
from conjugate.teaching.derivation.page import (
    DATA,
    EQUALS,
    FOLLOWS,
    PROPORTIONAL,
    TIMES,
    Line,
    Row,
    Step,
    display,
    equal,
    expectation,
    given,
    p,
    say,
)
from conjugate.teaching.derivation.text import FamilyText
from conjugate.teaching.derivation.typesetting import Typesetter
from conjugate.teaching.derivation.working import Working

_set = Typesetter()
_ROOM = 60  # characters to the right of a relation


@attrs.frozen(slots=False)
class Algebra:
    """An update, worked in a family's own symbols."""

    working: Working
    text: FamilyText

    @cached_property
    def values(self) -> Values:
        """What each symbol stands for."""
        return self.working.values(self.text)

    @property
    def unknown(self) -> Math:
        """The unknown, or a list of them."""
        return join(map(_name, self.text.belief))

    @property
    def first_unknown(self) -> Math:
        """The unknown whose mean is discussed."""
        return _name(next(iter(self.text.belief)))

    @property
    def observation(self) -> Math:
        """x, as the model's line has it."""
        return _set(self.text.model[0])

    @property
    def _set_row(self) -> Typesetter:
        return Typesetter({"x", *self.working.prior.covariates}, self.working.weighted)

    def model(self) -> list[Line]:
        """The two distributions, and the prior's numbers."""
        text, prior = self.text, self.working.prior
        likelihood = given(self.observation, self.unknown), FOLLOWS, _set(text.model[1])
        laws = [(self._head(name), FOLLOWS, _set(law)) for name, law in text.belief.items()]
        mentioned = set().union(*map(symbols, [text.prior, text.row, *text.update.values()]))
        settings = [
            (_name(name), EQUALS, self._setting(name, value))
            for name, value in text.values(prior).items()
            if name in mentioned and (name in text.let or name not in self._renamed)
        ]
        lines = [display(likelihood, *laws), say("with"), display(*settings)]
        return lines + ([self._sentence(text.note)] if text.note else [])

    @property
    def _renamed(self) -> set[str]:
        return {it.id for it in self.text.let.values() if isinstance(it, ast.Name)}

    def _setting(self, name: str, value: Any) -> Math:
        source = self.text.let.get(name)
        return equal(*([typed(ast.unparse(source))] if source else []), written(value))

    def _head(self, name: str, *conditions: Math) -> Math:
        """An unknown, given the others on which its distribution depends."""
        others = [it for it in self.text.belief if it in symbols(self.text.belief[name])]
        return given(_name(name), *map(_name, others), *conditions)

    def statistics(self) -> Line:
        """Each sufficient statistic, with its definition."""
        rows = [
            (_name(name), EQUALS, equal(self._set_row(definition), written(self.values[name])))
            for name, definition, _ in self.text.data
        ]
        return display(*rows)

    def steps(self) -> list[Step]:
        """Prior times likelihood, without its constants, is the prior's form again."""
        text, posterior = self.text, p(self.unknown, DATA)
        row = fill("[#1]", r"\left[#1\right]", self._set_row(text.row))
        term = p(Math("x_i", "x_i"), self.unknown)
        if self.working.weighted:
            row, term = (fill("#1^w_i", "#1^{w_i}", it) for it in (row, term))
        product = Math("Π_i #1", r"\prod_i #1")
        prior = text.prior if self.working.prior.is_proper else text.kernel
        in_full = display(
            (
                posterior,
                PROPORTIONAL,
                fill("#1 · #2", r"#1 #2", p(self.unknown), fill(*product, term)),
            ),
            (None, EQUALS if self.working.prior.is_proper else PROPORTIONAL, _set.factor(prior)),
            (None, TIMES, fill(*product, row)),
        )
        without_constants = display(
            *_product(posterior, PROPORTIONAL, text.kernel, text.likelihood),
            *self._in_numbers(text.kernel, text.likelihood),
        )
        form = text.primed(text.kernel)
        recognised = display((posterior, PROPORTIONAL, _set(form)), *self._in_numbers(form))
        independent = "The rows are independent given ", self.unknown, ", so their terms multiply."
        powers = " A weight is a power on its row's term." * self.working.weighted
        dropped = "A factor without ", self.unknown, " only scales the curve, so it can go."
        return [
            Step("Prior × likelihood", [say("Bayes' rule. ", *independent, powers), in_full]),
            Step("Drop the constants", [say(*dropped), without_constants]),
            Step(
                "Recognise the form",
                [
                    say("Collected, the factors have the prior's form, with new values:"),
                    recognised,
                    say("where"),
                    self.updates(),
                ],
            ),
        ]

    def _in_numbers(self, *factors: Formula) -> list[Row]:
        """The rows that repeat a product with numbers in, unless matrices would stay symbols."""
        worked = [formulas.worked_out(it, self.values) for it in factors]
        if any(symbols(it) & {*self.values} for it in worked):
            return []
        return _product(None, EQUALS, *worked)

    def updates(self) -> Line:
        """Each new hyperparameter: its formula, the arithmetic, and the library's own result."""
        rows: list[Row] = []
        for name, formula in self.text.update.items():
            result, sides = self.values[name + PRIME], []
            if np.isfinite(evaluate(formula, self.values)).all():  # 0 / 0 would explain nothing
                sides.append(_set(formula))
                if all(np.ndim(self.values[it]) < 2 for it in symbols(formula) - {"pi"}):
                    sides.append(_set(formulas.with_numbers(formula, self.values)))
            rows += _chain(_name(name + PRIME), *sides, written(result))
        return display(*rows)

    def posterior(self) -> Line:
        """The posterior by name."""
        rows: list[Row] = []
        for name, law in self.text.belief.items():
            law = self.text.primed(law)
            has_matrix = any(np.ndim(self.values.get(it, 0)) > 1 for it in symbols(law))
            worked = law if has_matrix else formulas.worked_out(law, self.values, arrays=True)
            rows.append((self._head(name, DATA), FOLLOWS, equal(_set(law), _set(worked))))
        return display(*rows)

    def marginals(self) -> list[tuple[Math, Any]]:
        """Each unknown, with its own posterior."""
        parts = [it for _, it in accounts.marginals(self.working.posterior.parameter)]
        return list(zip(map(_name, self.text.belief), parts, strict=False))

    def predictive(self) -> Math | None:
        """What the predictive integral comes to."""
        formula = self.text.predictive
        return _set(self.text.primed(formula)) if formula else None

    def worth(self) -> list[Line]:
        """The prior in pseudo-observations."""
        if not self.text.worth:
            return []
        if not self.working.prior.is_proper:  # it can be worth -1 observations, which says little
            stated = [it for it in self.text.worth if not isinstance(it, str)]
            figures = [evaluate(it, self.values) for it in stated if symbols(it) <= {*self.values}]
            if not all(0 <= it < np.inf for it in figures if not np.ndim(it)):
                return []
        return [self._sentence(["The prior is worth ", *self.text.worth])]

    def _sentence(self, pieces: list[str | Formula]) -> Line:
        return say(*[it if isinstance(it, str) else self._figure(it) for it in pieces])

    def _figure(self, formula: Formula) -> Math:
        if symbols(formula) <= {*self.values}:
            return equal(_set(formula), written(evaluate(formula, self.values)))
        return _set(formula)

    def average(self) -> list[Line]:
        """The posterior mean as a weighted average, if for these numbers it is one."""
        terms = [[evaluate(it, self.values) for it in clause] for clause in self.text.average]
        if not terms or not self.working.posterior.is_proper:
            return []
        (prior_mean, prior_weight), (estimate, weight) = terms
        unknown, marginal = self.marginals()[0]
        try:
            mean = marginal.mean()
        except ConjugateError:
            return []
        expected = expectation(unknown, DATA)
        if not np.any(prior_weight):
            alone = "The prior carries no weight: the posterior mean is the data's own estimate."
            estimated = _chain(expected, _set(self.text.average[1][0]), written(mean))
            return [say(alone), display(*estimated)] if _agree(estimate, mean, mean) else []
        if np.ndim(weight) == 2:
            share = formulas.FUNCTIONS["inv"](prior_weight + weight) @ prior_weight
            rest = np.eye(len(share)) - share
        elif min(prior_weight, weight) >= 0:
            share, rest = np.divide([prior_weight, weight], prior_weight + weight)
        else:
            return []
        average = np.dot(share, prior_mean) + np.dot(rest, estimate)
        if not _agree(average, mean, np.abs(average) + np.abs(prior_mean)):
            return []
        return self._averaged(expected, mean, share, rest, prior_mean, estimate)

    def _averaged(self, expected: Math, mean: Any, *figures: Any) -> list[Line]:
        (prior_mean, prior_weight), (estimate, weight) = self.text.average
        share, rest, prior_value, data_value = figures
        is_matrix = np.ndim(share) == 2
        names = {"a": prior_weight, "b": weight, "A": prior_mean, "E": estimate}
        numbers = {"w": share, "r": rest, "A": prior_value, "E": data_value}

        def filled(template: str) -> Math:
            return _set(formulas.replaced(formulas.parse(template), names))

        if is_matrix:
            shares = _chain(_name("W"), filled("inv(a + b) @ a"), written(share))
            sides = [filled("W @ A + (I - W) @ E")]
        else:
            shares = _chain(_name("W"), filled("a / (a + b)"), number(share))
            arithmetic = formulas.with_numbers(formulas.parse("w * A + r * E"), numbers)
            sides = [filled("W * A + (1 - W) * E"), _set(arithmetic)]
        prior = self.working.prior
        first = accounts.marginals(prior.parameter)[0][1] if prior.is_proper else None
        has_mean = first is not None and np.isfinite(first.mean()).all()
        words: list[str | Math] = [
            "The posterior mean",
            *[" of ", self.first_unknown] * (len(self.text.belief) > 1),  # type: ignore[list-item]
            " is a weighted average of the prior's ",
            "mean, " if has_mean else "centre, ",
            self._figure(prior_mean),
            ", and the data's own estimate, ",
            self._figure(estimate),
            ". The prior's share is " + "the matrix " * is_matrix,
            _name("W"),
            ":",
        ]
        return [say(*words), display(*shares, *_chain(expected, *sides, written(mean)))]


def _name(name: str) -> Math:
    return _set(ast.Name(name))


def _chain(left: Math, *sides: Math) -> list[Row]:
    """``left = a = b``, on one row if that is short and otherwise a row for each side."""
    if len((whole := equal(*sides)).plain) <= _ROOM:
        return [(left, EQUALS, whole)]
    return [(None if k else left, EQUALS, it) for k, it in enumerate(dict.fromkeys(sides))]


def _product(left: Math | None, relation: Math, *factors: Formula) -> list[Row]:
    """Factors on one row if that is short, and otherwise a row for each."""
    first, *others = pieces = list(map(_set.factor, factors))
    if len((whole := join(pieces, "  ×  ", r" \;\times\; ")).plain) <= _ROOM:
        return [(left, relation, whole)]
    return [(left, relation, first), *[(None, TIMES, it) for it in others]]


def _agree(stated: Any, real: Any, size: Any) -> bool:
    """To the digits that are shown. Whatever is infinite or undefined agrees with nothing."""
    slack = 1e-7 * np.abs(size) + 1e-12 * np.max(np.abs(size))
    return bool(np.all(np.abs(stated - real) <= slack) and np.isfinite(slack).all())
