"""Whether a family's text is true: each formula is evaluated beside the family's own code."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.errors import FamilyDefinitionError
from conjugate.probability import Joint
from conjugate.teaching.derivation.formulas import PRIME, ROWS, Formula, evaluate
from conjugate.teaching.derivation.text import FamilyText, blamed_on, text_of
from conjugate.teaching.derivation.working import Working
from conjugate.tools import Seed, generator, read_rows

_WEIGHTS = np.array([1.0, 0.5, 2.0, 1.5, 1.0])


def check_derivation(prior: ConjugatePair, *, rng: Seed = 0, **covariates: Any) -> None:
    """Raise `FamilyDefinitionError`, naming the line, if a formula of ``derivation`` is false.

    Parameters
    ----------
    prior
        A proper belief of the family, with moderate numbers and a finite mean: the formulas are
        evaluated as they are written, without logarithms.
    rng
        The seed of five simulated rows, which are given unequal weights.
    **covariates
        Those of the five rows.

    Examples
    --------
    >>> from conjugate_families import GammaExponential
    >>> check_derivation(GammaExponential(shape=5, rate=3), censored=[0, 1, 0, 0, 1])
    """
    random = generator(rng)
    _, data = prior.simulate(len(_WEIGHTS), rng=random, **covariates)
    working = Working.of_rows(prior, [read_rows(prior, data, _WEIGHTS, "raise", covariates)])
    with blamed_on(type(prior)), np.errstate(all="ignore"):
        if (text := text_of(type(prior))) is None:
            raise FamilyDefinitionError("there is none, or it is older than the class's methods")
        for line, stated, real in _claims(working, text, random):
            if not np.allclose(stated, real, rtol=1e-7, atol=1e-10 * np.max(np.abs(real))):
                raise FamilyDefinitionError(f"{line} gives {stated}, but the family gives {real}")


def _claims(
    working: Working, text: FamilyText, random: np.random.Generator
) -> Iterator[tuple[str, Any, Any]]:
    """Each line's name, the value that it states, and the real one."""
    prior, posterior, values = working.prior, working.posterior, working.values(text)
    (table,) = working.blocks or ()
    covariates: list[dict[str, Any]] = [
        {name: it if type(it) is float else it[row] for name, it in table.covariates.items()}
        for row in range(len(table))
    ]
    rows = [{"x": x, **own} for x, own in zip(table.x, covariates, strict=True)]
    for name, definition, _ in text.data:
        stated = evaluate(definition, {**values, ROWS: list(zip(_WEIGHTS, rows, strict=True))})
        yield f"data: {name}", stated, values[name]
    for name, formula in text.update.items():
        yield f"update: {name}'", evaluate(formula, values), values[name + PRIME]

    distribution = posterior.parameter
    is_joint = isinstance(distribution, Joint)

    def at(formula: Formula, theta: Any, row: dict[str, Any] = {}) -> Any:  # noqa: B006
        parts = [theta[name] for name in distribution.names] if is_joint else [theta]
        return evaluate(formula, {**values, **dict(zip(text.belief, parts, strict=False)), **row})

    thetas = [distribution.rvs(random_state=random) for _ in range(4)]
    gaps = []
    for theta in thetas:
        yield "prior", at(text.prior, theta), np.exp(prior.parameter.log_density(theta))
        logs = prior.log_likelihood(theta, table.x, **table.covariates)
        yield "row", [at(text.row, theta, row) for row in rows], np.exp(logs)
        gaps.append(np.log(at(text.likelihood, theta)) - _WEIGHTS @ logs)
    yield "likelihood, over its value at one point,", np.exp(np.subtract(gaps, gaps[0])), 1.0
    if text.predictive:
        for row, own in zip(rows, covariates, strict=True):
            real = np.exp(posterior.predictive(**own).log_density(row["x"]))
            yield "predictive", evaluate(text.primed(text.predictive), {**values, **row}), real
    if text.average:
        (mean, weight), (estimate, other) = (
            [evaluate(it, values) for it in c] for c in text.average
        )
        before, after = (it.parameter.mean() for it in (prior, posterior))
        if is_joint:
            before, after = before[distribution.names[0]], after[distribution.names[0]]
        yield "average: the prior's mean", mean, before
        yield (
            "average",
            np.dot(weight, mean) + np.dot(other, estimate),
            np.dot(weight + other, after),
        )
