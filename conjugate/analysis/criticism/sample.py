"""The data as a model check sees them: unweighted rows, of which some may be only bounds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.series import read_series
from conjugate.errors import InvalidDataError, TooLargeError, UnsupportedError
from conjugate.probability import Univariate, adapt
from conjugate.tools import Array, Rows, log_likelihoods, summarize_rows

MAX_REPEATS = 10_000_000
"""The most rows that whole-number weights may stand for."""


@attrs.frozen(eq=False)
class Sample:
    """Rows that the model could have produced, and the posterior after them."""

    rows: Rows
    origins: Array  # where each was among the rows as given
    weights: Real | None  # fractional ones, which no sampling model explains
    posterior: ConjugatePair
    censored: Array
    is_above: bool  # whether a censored row's true value is above its x, or else below
    plain_covariates: dict[str, Real]  # those of the same rows, had none been censored
    notes: list[str]

    def completed(self, theta: Real, x: Array, rng: np.random.Generator) -> Array:
        """Copies of the data along a first axis, each censored value drawn given theta."""
        bounds = self.rows[self.censored]
        law: Any = adapt(self.posterior.likelihood(theta, **bounds.covariates))
        beyond = np.exp(law.log_tail(bounds.x, self.is_above))
        tail = np.maximum(beyond * rng.random((len(x), len(bounds))), np.finfo(float).tiny)
        further = np.maximum if self.is_above else np.minimum
        x = np.array(x)
        x[:, self.censored] = further(law.quantile(tail, self.is_above), bounds.x)
        return x


def read_sample(
    prior: ConjugatePair,
    data: Any,
    weights: Any,
    missing: str,
    covariates: Mapping[str, Any],
    rng: np.random.Generator,
) -> Sample:
    """Read the data, spell out repeats, and find the censored rows."""
    rows = read_series(prior, data, weights, missing, covariates)
    if not len(rows):
        raise InvalidDataError("data has no rows, but a check needs at least one")
    origins = rows.positions
    weights, rows, notes = rows.weights, attrs.evolve(rows, weights=None), []
    if weights is not None and np.all(weights % 1 == 0):
        repeats = _repeats(np.broadcast_to(weights, rows.shape), rng)
        rows, origins, weights = rows[repeats], origins[repeats], None
        notes.append("Weights were read as repeats and shuffled, so order could not be checked.")
    elif weights is not None:
        notes.append(
            "No data are drawn with fractional weights, so the tests count each row once. "
            "Only the leave-one-out score uses the weights."
        )
    posterior = prior.update(summarize_rows(prior, rows))
    posterior.require_proper()
    censored, is_above, plain_covariates = _censoring(posterior, rows, rng)
    if censored.any():
        notes.append(
            f"{censored.sum():,} of the rows are censored. Their values were drawn from the "
            "model, which makes the tests milder and assumes that censoring is uninformative."
        )
    return Sample(rows, origins, weights, posterior, censored, is_above, plain_covariates, notes)


def _repeats(weights: Array, rng: np.random.Generator) -> Array:
    if (total := weights.sum()) > MAX_REPEATS:
        raise TooLargeError(
            f"weights stand for {total:,.0f} rows, but a check takes at most {MAX_REPEATS:,}"
        )
    return rng.permutation(np.repeat(np.arange(len(weights)), weights.astype(np.intp)))


def _censoring(
    belief: ConjugatePair, rows: Rows, rng: np.random.Generator
) -> tuple[Array, bool, dict[str, Real]]:
    """A row is censored if its term of the likelihood is a tail, where others have a density.

    A random theta tells them apart: at a round one, such as a rate of 1, the two may be equal.
    """
    if not belief.overrides("log_likelihood"):
        return np.zeros(len(rows), bool), True, rows.covariates
    theta = belief.parameter.draw((), rng)
    law = adapt(belief.likelihood(theta, **rows.covariates))
    terms, density = log_likelihoods(belief, theta, rows), law.log_density(rows.x)
    censored = ~_agree(terms, density)
    if not censored.any():
        return censored, True, rows.covariates
    defaults = {name: it.default for name, it in belief.covariates.items()}
    resets = [{name: float(it)} for name, it in defaults.items() if isinstance(it, int | float)]
    for is_above in (True, False) if isinstance(law, Univariate) else ():
        if _agree(terms, law.log_tail(rows.x, is_above))[censored].all():  # type: ignore[attr-defined]
            for plain in (rows.covariates | reset for reset in resets):
                if _agree(belief.log_likelihood(theta, rows.x, **plain), density).all():
                    return censored, is_above, plain
    raise UnsupportedError(
        f"the likelihood of data[{censored.argmax()}] is neither a density nor a tail that a "
        "covariate switches on, so there is no telling how to replicate that row"
    )


def _agree(first: Real, second: Real) -> Array:
    return np.asarray(np.isclose(first, second, rtol=1e-7, atol=1e-7))


def on_one_turn(belief: ConjugatePair, x: Array, centre: Real) -> Array:
    """Angles as the values nearest to ``centre``; other observations as they are."""
    period = getattr(belief.observation, "period", None)
    return x - period * np.round((x - centre) / period) if period else x
