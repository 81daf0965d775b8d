"""The order in which a derivation is told."""

from typing import Any

import numpy as np

from conjugate import ConjugatePair, Hurdle, Mixture, Summary
from conjugate.errors import InvalidPriorError, UnsupportedError
from conjugate.notation import Math
from conjugate.teaching.derivation import accounts, combined
from conjugate.teaching.derivation.algebra import Algebra
from conjugate.teaching.derivation.page import (
    DATA,
    FOLLOWS,
    Derivation,
    Line,
    Step,
    display,
    given,
    say,
)
from conjugate.teaching.derivation.text import blamed_on, text_of
from conjugate.teaching.derivation.working import Working
from conjugate.tools import quiet, read_blocks


@quiet
def explain(
    prior: ConjugatePair,
    data: Any,
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Derivation:
    """The derivation of ``prior.update(data)``, as at a blackboard, with these numbers.

    Parameters
    ----------
    prior
        One belief of any family. One that supplies no ``derivation`` gets a shorter account.
    data, weights, missing, **covariates
        As for ``update``. The data may be a `Summary`.

    Returns
    -------
    Derivation
        It prints as plain text, ``.markdown`` has LaTeX, and a notebook typesets it.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> print(explain(BetaBernoulli(alpha=5, beta=5), [1] * 4 + [0] * 26))
    From prior to posterior: BetaBernoulli
    ...
           α' = α + s = 5 + 4 = 9
           β' = β + f = 5 + 26 = 31
    ...
    """
    if not isinstance(prior, ConjugatePair):
        raise InvalidPriorError(f"prior is {prior!r:.80}, but must be a belief")
    if shape := prior.batch_shape or (np.shape(data.count) if isinstance(data, Summary) else ()):
        raise UnsupportedError(
            f"a derivation is about one belief, but this is a batch of shape {shape}: "
            f"explain one member, such as prior[{', '.join('0' * len(shape))}], with its own data"
        )
    if isinstance(data, Summary):
        working = Working.of_summary(prior, data, weights=weights, missing=missing, **covariates)
    else:
        blocks = list(read_blocks(prior, data, weights, missing, covariates))
        working = Working.of_rows(prior, blocks)
    return Derivation(prior, working.posterior, tuple(_steps(working)))


def _steps(working: Working, is_part: bool = False) -> list[Step]:
    """A part of a combined belief leaves the rows and the predictive to the whole."""
    if isinstance(working.prior, Mixture):
        steps = combined.mixture(working, _part_steps)
    elif isinstance(working.prior, Hurdle):
        steps = combined.hurdle(working, _part_steps)
    else:
        with blamed_on(type(working.prior)):
            return _of_family(working, is_part)
    if not is_part:
        steps.insert(1, Step("The data", _data(working)))
        steps[-1] = Step(steps[-1].title, [*steps[-1].lines, *accounts.log_evidence(working)])
        steps += _predictive(working, accounts.THETA, None)
    return steps


def _part_steps(working: Working) -> list[Step]:
    return _steps(working, is_part=True)


def _of_family(working: Working, is_part: bool) -> list[Step]:
    text = text_of(type(working.prior))
    algebra = Algebra(working, text) if text else None
    model = algebra.model() if algebra else accounts.model(working.prior)
    steps = [Step("The model", model + accounts.caveats(working.prior))]
    data = _data(working) if not is_part or not working.count else []
    if working.count:
        data.append(say("All that the rows say about the unknown is in these statistics:"))
        data.append(algebra.statistics() if algebra else accounts.statistics(working))
    steps.append(Step("The data", data))
    if working.count:
        steps += (
            algebra.steps() if algebra else [Step("Prior × likelihood", accounts.updates(working))]
        )
    steps.append(Step("The posterior", _posterior(working, algebra)))
    if not is_part:
        unknown = algebra.unknown if algebra else accounts.THETA
        steps += _predictive(working, unknown, algebra.predictive() if algebra else None)
    worth = algebra.worth() if algebra else []
    if working.count:
        first = algebra.first_unknown if algebra else None
        worth += (algebra.average() if algebra else []) or accounts.shift(working, first)
    return steps + [Step("What the prior is worth", worth)] * bool(worth)


def _data(working: Working) -> list[Line]:
    if not working.count:
        return [
            say("No row counts, so the likelihood is 1 and the posterior is the prior, unchanged.")
        ]
    return accounts.data(working)


def _posterior(working: Working, algebra: Algebra | None) -> list[Line]:
    if not working.posterior.is_proper:
        return [
            say(
                "The posterior is still improper: it is no distribution, so it has no mean, "
                "interval or predictive. It needs more data, or a proper prior."
            )
        ]
    distribution = working.posterior.parameter
    parts: Any
    if algebra:
        named, parts = algebra.posterior(), algebra.marginals()
    else:
        named = display((given(accounts.THETA, DATA), FOLLOWS, accounts.law(distribution)))
        parts = accounts.marginals(distribution)
    figures = [line for name, part in parts for line in accounts.figures(name, part)]
    if len(parts) > 1 and figures:
        figures.insert(0, say("For each unknown alone, with the rest averaged out:"))
    return [named, *figures, *accounts.log_evidence(working)]


def _predictive(working: Working, unknown: Math, result: Math | None) -> list[Step]:
    if not working.posterior.is_proper:
        return []
    return [Step("The predictive", accounts.predictive(working, unknown, result))]
