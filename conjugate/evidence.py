"""How probable the data were, for any family.

Bayes' rule, rearranged, holds at every value t of the unknown:

    p(x) = p(x | t) p(t) / p(t | x)

At the posterior's centre no term is larger than it need be, so nothing cancels. The textbook
ratio of normalising constants is wrong in the third decimal at counts of 1e12.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjugate.data.rows import Rows
from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Real, plain
from conjugate.probability import adapt
from conjugate.statistics import AllRows
from conjugate.summary import contributions, summarize_blocks

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair


def log_likelihoods(belief: ConjugatePair, theta: Real, rows: Rows) -> Real:
    """Each row's weighted term of the log likelihood at ``theta``."""
    terms = belief.log_likelihood(theta, rows.x, **rows.covariates)
    if rows.weights is None:
        return terms
    return np.where(rows.weights > 0, terms, 0.0) * rows.weights


def is_whole(
    belief: ConjugatePair, theta: Real, x: Real, covariates: Mapping[str, Real], rtol: float = 1e-5
) -> Real:
    """Whether each row's term at ``theta`` is the density at x, as a censored row's is not."""
    density = adapt(belief.likelihood(theta, **covariates)).log_density(x)
    return np.isclose(belief.log_likelihood(theta, x, **covariates), density, rtol=rtol)


def log_evidence(prior: ConjugatePair, blocks: Sequence[Rows]) -> Real:
    """The log probability of all these rows."""
    prior.require_proper()
    summary = summarize_blocks(prior, blocks)
    posterior = prior.update(summary)
    with np.errstate(all="ignore"):
        if prior.overrides("closed_form_log_evidence"):
            return _vetted(prior.closed_form_log_evidence(posterior, **summary.statistics.value))
        theta, total = _centre_and_log_ratio(prior, posterior)
        for rows in blocks:
            total = total + AllRows(len(rows)).sum(log_likelihoods(prior, theta, rows))
        return _vetted(total)


def log_scores(beliefs: ConjugatePair, rows: Rows) -> Real:
    """The log probability of each row alone. The batch of beliefs broadcasts against the rows.

    They must be proper, and may come straight from ``absorb``.
    """
    with np.errstate(all="ignore"):
        is_density = rows.weights is None and not beliefs.overrides("log_likelihood")
        if is_density and (predictive := beliefs.closed_form_predictive(**rows.covariates)):
            return _vetted(adapt(predictive).log_density(rows.x))
        return log_scores_by_bayes(beliefs, rows)


def log_scores_by_bayes(beliefs: ConjugatePair, rows: Rows) -> Real:
    """``log_scores``, without a closed-form predictive."""
    with np.errstate(all="ignore"):
        statistics = contributions(beliefs, rows).value
        after = beliefs.absorb(**statistics)
        if beliefs.overrides("closed_form_log_evidence"):
            return _vetted(beliefs.closed_form_log_evidence(after, **statistics))
        theta, log_ratio = _centre_and_log_ratio(beliefs, after)
        return _vetted(log_likelihoods(beliefs, theta, rows) + log_ratio)


def _centre_and_log_ratio(prior: ConjugatePair, posterior: ConjugatePair) -> tuple[Real, Real]:
    after = posterior.parameter
    theta = after.centre()
    return theta, prior.parameter.log_density(theta) - after.log_density(theta)


def _vetted(log_probability: Real) -> Real:
    if np.isnan(log_probability).any():
        raise ConvergenceError("the log probability of the data is beyond the range of a float")
    return plain(log_probability)
