"""Whether a family's text is true: each formula is evaluated beside the family's own code."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.errors import ConjugateError, FamilyDefinitionError
from conjugate.teaching.derivation import formulas
from conjugate.teaching.derivation.account import covariates_of, in_figures
from conjugate.teaching.derivation.algebra import Algebra
from conjugate.teaching.derivation.formulas import PRIME, ROWS, Formula, Values, evaluate, parse
from conjugate.teaching.derivation.text import blamed_on, derivation_of
from conjugate.tools import Rows, Seed

_WEIGHTS = np.array([1.0, 0.5, 2.0, 1.5, 1.0])

Claim = tuple[str, Formula, Values, Any]
"""The name of a line, its formula, the values of the symbols, and what the family itself gives."""


@tools.quiet
def check_derivation(prior: ConjugatePair, *, rng: Seed = 0, **covariates: Any) -> None:
    """Raise `FamilyDefinitionError`, naming the line, if a formula of ``derivation`` is false.

    A family with no text passes.

    Parameters
    ----------
    prior
        A proper belief of the family, with moderate numbers. The formulas are evaluated as they
        are written, without logarithms, and one that floats cannot evaluate is not judged.
    rng
        The seed of five simulated rows, which are given unequal weights.
    **covariates
        Those of the five rows.

    Examples
    --------
    >>> from conjugate_families import GammaExponential
    >>> check_derivation(GammaExponential(shape=5, rate=3), censored=[0, 1, 0, 0, 1])
    """
    tools.require_single("prior", prior)
    if not derivation_of(type(prior)):
        return
    random = tools.generator(rng)
    _, data = prior.simulate(len(_WEIGHTS), rng=random, **covariates)
    rows = tools.read_rows(prior, data, None, "raise", covariates)
    summary = prior.summarize(data, weights=_WEIGHTS, **covariates)
    update = Algebra(prior, prior.update(summary), in_figures(summary.statistics), summary.count)
    with blamed_on(type(prior)):
        for line, formula, values, real in _claims(update, rows, random):
            # Whatever a nudge to the symbols changes, their rounding may have changed too.
            nudged = {name: _nudged(it, random) for name, it in values.items()}
            with suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
                stated = evaluate(formula, values)
                noise = np.nan_to_num(np.max(np.abs(evaluate(formula, nudged) - stated)))
                slack = noise + 1e-10 * np.max(np.abs(real))
                if np.isfinite(slack) and not np.allclose(stated, real, rtol=1e-7, atol=slack):
                    raise FamilyDefinitionError(f"{line} gives {stated}, not {real}")


def _nudged(value: Any, random: np.random.Generator) -> Any:
    if isinstance(value, float | np.ndarray):
        return value * (1 + 1e-12 * random.random(np.shape(value)))
    return value


def _claims(update: Algebra, rows: Rows, random: np.random.Generator) -> Iterator[Claim]:
    prior, posterior, text, values = update.prior, update.posterior, update.text, update.values
    each = [{"x": rows.x[i], **covariates_of(rows, i)} for i in range(len(rows))]
    with_rows = {**values, ROWS: list(zip(_WEIGHTS, each, strict=True))}
    for name, definition in text.definitions.items():
        yield f"data: {name}", definition, with_rows, values[name]
    for name, formula in text.update.items():
        yield f"update: {name}'", formula, values, values[name + PRIME]

    # The likelihood lacks its constants, so it is judged by its ratio at two values of theta.
    at_first = formulas.replaced(
        text.likelihood, {name: parse(f"first_{name}") for name in text.belief}
    )
    ratio = formulas.replaced(parse("a / b"), {"a": text.likelihood, "b": at_first})
    first = None
    for _ in range(4):
        theta = posterior.parameter.rvs(random_state=random)
        parts = theta.values() if isinstance(theta, dict) else [theta]
        at = {**values, **dict(zip(text.belief, parts, strict=False))}
        yield "prior", text.prior, at, np.exp(prior.parameter.log_density(theta))
        logs = tools.log_likelihoods(prior, theta, rows)
        for row, log in zip(each, logs, strict=True):
            yield "row", text.row, at | row, np.exp(log)
        first = first or ({f"first_{name}": at[name] for name in text.belief}, logs)
        yield "likelihood, as a ratio,", ratio, at | first[0], np.exp(_WEIGHTS @ (logs - first[1]))
        density = np.exp(posterior.parameter.log_density(theta))
        yield "update, put into the prior's formula,", text.primed(text.prior), at, density

    if text.predictive:
        for i, row in enumerate(each):
            with suppress(ConjugateError):  # the family cannot say
                predictive = tools.predictive(posterior, covariates_of(rows, i))
                real = np.exp(predictive.log_density(row["x"]))
                yield "predictive", text.primed(text.predictive), {**values, **row}, real
    if text.average:
        before, after = (update.marginals(it.parameter)[0][1].mean() for it in (prior, posterior))
        yield "average: the prior's mean", text.average["A"], values, before
        numbers = {name: evaluate(it, values) for name, it in text.average.items()}
        if np.isfinite(numbers["B"]).all():  # five rows may be too few for an estimate
            real = np.dot(numbers["a"] + numbers["b"], after)
            yield "average", formulas.replaced(parse("a @ A + b @ B"), text.average), values, real
