"""Beliefs made of beliefs: each part has its own derivation, and a few lines join them."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from conjugate.notation import SHOWN, Math, fill, number, typed, written
from conjugate.teaching.derivation import accounts
from conjugate.teaching.derivation.accounts import THETA, X
from conjugate.teaching.derivation.page import (
    DATA,
    EQUALS,
    PROPORTIONAL,
    Step,
    display,
    equal,
    expectation,
    p,
    say,
)
from conjugate.teaching.derivation.working import Working

Teller = Callable[[Working], list[Step]]

_K, _SHARE, _NEW_SHARE = Math("k", "k"), Math("π_k", r"\pi_k"), Math("π'_k", r"\pi'_k")


def mixture(working: Working, steps_of: Teller) -> list[Step]:
    """Each component updates alone, and gains probability in proportion to its evidence."""
    prior: Any = working.prior
    posterior: Any = working.posterior
    parts = [
        attrs.evolve(working, prior=first, posterior=second)
        for first, second in zip(prior.components, posterior.components, strict=True)
    ]
    shares, new_shares = prior.probabilities, posterior.probabilities
    components = [
        (typed(f"component {k}"), EQUALS, accounts.fields_of(part.prior))
        for k, part in enumerate(parts[:SHOWN])
    ]
    model = [
        say(f"The prior is a mixture of {len(parts)} components, which share a likelihood:"),
        display(
            (p(THETA), EQUALS, _summed(_SHARE, p(THETA, _K))),
            (Math("π", r"\pi"), EQUALS, written(shares)),
            *components,
        ),
        say("Each component is first worked as if it were the whole prior."),
    ]
    steps = [Step("The mixture", model), *_titled("Component 0", steps_of(parts[0]))]
    for k, part in enumerate(parts[1:SHOWN], 1):
        lines = [
            say("The same algebra gives:"),
            accounts.changes(part),
            *accounts.log_evidence(part),
        ]
        steps.append(Step(f"Component {k}", lines))
    gains = np.exp(posterior.log_probabilities - prior.log_probabilities)
    gain = fill("#1 / #2", r"\frac{#1}{#2}", p(DATA, _K), p(DATA))
    lines = [
        say(
            "A component's prior times the likelihood is its own posterior times its evidence. "
            "So the posterior is a mixture too, and favours what predicted the data better:"
        ),
        display(
            (p(THETA, DATA), EQUALS, _summed(_NEW_SHARE, p(THETA, _K, DATA))),
            (_NEW_SHARE, EQUALS, fill("#1 · #2", r"#1\,#2", _SHARE, gain)),
            *[
                (fill("π'_#1", r"\pi'_{#1}", number(k)), EQUALS, _gained(*it))
                for k, it in enumerate(zip(shares[:SHOWN], gains, new_shares, strict=False))
            ],
        ),
    ]
    for name, marginal in accounts.marginals(posterior.parameter):
        lines += accounts.figures(name, marginal)
    average = _summed(_NEW_SHARE, expectation(THETA, _K, DATA))
    lines += [
        say(
            "A mixture is worth no fixed number of observations. Its mean averages the components':"
        ),
        display((expectation(THETA, DATA), EQUALS, average)),
    ]
    return [*steps, Step("The posterior of the mixture", lines)]


def _summed(share: Math, density: Math) -> Math:
    return fill("Σ_k #1 · #2", r"\sum_k #1\,#2", share, density)


def _gained(share: float, gain: float, new_share: float) -> Math:
    if not share or not np.isfinite(gain):
        return number(new_share)
    return equal(fill("#1 · #2", r"#1 \cdot #2", number(share), number(gain)), number(new_share))


def hurdle(working: Working, steps_of: Teller) -> list[Step]:
    """The likelihood splits in two, so each part learns by itself."""
    occurrence, amount = (
        fill("#1_#2", "#1_{#2}", THETA, typed(it)) for it in ("occurrence", "amount")
    )
    zero, nonzero = Math("x = 0", "x = 0"), Math("x ≠ 0", r"x \ne 0")
    product = Math("#1 · #2", r"#1\,#2")
    model = [
        say("x is either 0 or an amount. One unknown is the probability that it is not 0:"),
        display(
            (p(zero, THETA), EQUALS, fill("1 - #1", "1 - #1", occurrence)),
            (
                p(X, THETA),
                EQUALS,
                fill(
                    "#1 · #2 for #3",
                    r"#1\,#2 \quad\text{for } #3",
                    occurrence,
                    p(X, amount),
                    nonzero,
                ),
            ),
            (p(THETA), EQUALS, fill(*product, p(occurrence), p(amount))),
        ),
        say(
            "The likelihood and the prior each split into a factor for either unknown, so the two "
            "parts update separately. For the occurrence, x stands for 1 if the row is not 0, and "
            "0 if it is. For the amount, only the rows that are not 0 count."
        ),
    ]
    steps = [Step("The hurdle", model)]
    for name in ("occurrence", "amount"):
        prior, posterior = getattr(working.prior, name), getattr(working.posterior, name)
        count = working.count * (name == "occurrence" or prior != posterior)
        part = Working(prior, posterior, working.statistics[name], count, None, working.weighted)
        steps += _titled(name.capitalize(), steps_of(part))
    joined = [
        say("The two unknowns are still independent:"),
        display(
            (
                p(THETA, DATA),
                EQUALS if working.posterior.is_proper else PROPORTIONAL,
                fill(*product, p(occurrence, DATA), p(amount, DATA)),
            )
        ),
    ]
    return [*steps, Step("The posterior of both parts", joined)]


def _titled(part: str, steps: list[Step]) -> list[Step]:
    return [Step(f"{part}: {it.title[0].lower()}{it.title[1:]}", it.lines) for it in steps]
