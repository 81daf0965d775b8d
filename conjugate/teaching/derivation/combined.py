"""Beliefs made of beliefs: each part has its own account, and a few lines join them."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, ExponentialFamily, Hurdle, Mixture
from conjugate.notation import SHOWN, Math, join
from conjugate.teaching.derivation.account import Account
from conjugate.teaching.derivation.algebra import Algebra
from conjugate.teaching.derivation.page import Line, Step, display, equation, math, say
from conjugate.teaching.derivation.text import derivation_of


def account_of(prior: ConjugatePair, **update: Any) -> Account:
    """The fullest account that can be given of this kind of belief."""
    if isinstance(prior, Mixture):
        return OfMixture(prior, **update)
    if isinstance(prior, Hurdle):
        return OfHurdle(prior, **update)
    has_text = isinstance(prior, ExponentialFamily) or derivation_of(type(prior))
    return Algebra(prior, **update) if has_text else Account(prior, **update)


class Combined(Account):
    """An account that leaves the statistics and the prior's worth to its parts."""

    prior: Any
    posterior: Any

    def part(self, **changes: Any) -> Account:
        """The account of one part."""
        changes["is_part"] = True
        return account_of(**attrs.asdict(self, recurse=False) | changes)

    def sums(self) -> list[Line]:
        return []

    def worth(self) -> list[Line]:
        return []


class OfMixture(Combined):
    """Each component updates alone, and gains probability in proportion to its evidence."""

    @cached_property
    def parts(self) -> list[Account]:
        """The first few components."""
        pairs = zip(self.prior.components[:SHOWN], self.posterior.components, strict=False)
        return [self.part(prior=before, posterior=after) for before, after in pairs]

    @property
    def unknown(self) -> Math:
        return self.parts[0].unknown

    def marginals(self, distribution: Any) -> list[tuple[Math, Any]]:
        return self.parts[0].marginals(distribution)

    def model(self) -> list[Line]:
        words = "The prior is a mixture of #1 components, which share a likelihood:"
        equations = [equation("p(#1) &= Σ_j π_j · p(#1 | j)", self.unknown)]
        equations.append(equation("π &= #1", self.prior.probabilities))
        for j, part in enumerate(self.parts):
            equations.append(equation("j = #1 &: #2", j, part.prior))
        return [say(words, len(self.prior.components)), display(*equations)]

    def algebra(self) -> list[Step]:
        steps = _titled("Component 0", self.parts[0].steps())
        for j, part in enumerate(self.parts[1:], 1):
            lines = [say("The same algebra gives:"), part.updates(), *part.evidence()]
            steps.append(Step(f"Component {j}", lines))
        return steps

    def result(self) -> list[Line]:
        words = (
            "A component's prior times the likelihood is its own posterior times its evidence. "
            "So the posterior is a mixture too, and favours what predicted the data better:"
        )
        equations = [equation("p(#1 | data) &= Σ_j π'_j · p(#1 | j, data)", self.unknown)]
        equations.append(equation("π'_j &= π_j · p(data | j) / p(data)"))
        for j in range(len(self.parts)):
            old, new = self.prior.probabilities[j], self.posterior.probabilities[j]
            template = "π'_#1 &= #2 · #3 = #4" if np.isfinite(new / old) else "π'_#1 &= #4"
            equations.append(equation(template, j, old, new / old, new))
        return [say(words), display(*equations)]

    def predictive_density(self) -> Math:
        return math("Σ_j π'_j · p(x | j, data)")

    def predictive_by_name(self, predictive: Any) -> list[Line]:
        return []


class OfHurdle(Combined):
    """The likelihood splits in two, so each part learns by itself."""

    @cached_property
    def parts(self) -> dict[str, Account]:
        """The occurrence, whose unknown is called psi, and the amount."""
        parts = {}
        for name, theta in {"occurrence": "psi", "amount": self.theta}.items():
            prior, posterior = getattr(self.prior, name), getattr(self.posterior, name)
            own = {"statistics": self.statistics[name], "rows": None, "theta": theta}
            count = self.count if prior != posterior else 0.0
            parts[name] = self.part(prior=prior, posterior=posterior, count=count, **own)
        return parts

    @property
    def unknown(self) -> Math:
        return join(part.unknown for part in self.parts.values())

    def marginals(self, distribution: Any) -> list[tuple[Math, Any]]:
        each = [part.marginals(distribution.marginal(name)) for name, part in self.parts.items()]
        return each[0] + each[1]

    def model(self) -> list[Line]:
        unknowns = [part.unknown for part in self.parts.values()]
        model = display(
            equation("p(x = 0 | #1, #2) &= 1 - #1", *unknowns),
            equation("p(x | #1, #2) &= #1 · p(x | #2) for any other x", *unknowns),
            equation("p(#1, #2) &= p(#1) · p(#2)", *unknowns),
        )
        split = say(
            "The likelihood and the prior each split into two factors, so the parts update "
            "separately, each with hyperparameters of its own. For the occurrence, x stands for 1 "
            "if the row is not 0, and 0 if it is. For the amount, only rows that are not 0 count."
        )
        return [say("x is an amount with probability #1, and else 0:", unknowns[0]), model, split]

    def algebra(self) -> list[Step]:
        occurrence, amount = (part.steps() for part in self.parts.values())
        return _titled("Occurrence", occurrence) + _titled("Amount", amount)

    def result(self) -> list[Line]:
        unknowns = [part.unknown for part in self.parts.values()]
        product = equation("p(#1, #2 | data) &= p(#1 | data) · p(#2 | data)", *unknowns)
        return [say("The two parts are still independent:"), display(product)]

    def predictive_by_name(self, predictive: Any) -> list[Line]:
        occurs = self.posterior.occurrence.parameter.mean()
        named = self.parts["amount"].predictive_by_name(predictive.amount)
        words = "x is an amount with probability #1." + (" If it is:" if named else "")
        return [say(words, occurs), *named]


def _titled(part: str, steps: list[Step]) -> list[Step]:
    return [Step(f"{part}: {it.title[0].lower()}{it.title[1:]}", it.lines) for it in steps]
