"""How probable the data were, for any family.

Bayes' rule, rearranged, holds at every value t of the unknown:

    p(x) = p(x | t) p(t) / p(t | x)

At the posterior's centre no term is larger than it need be, so nothing cancels. The textbook
ratio of normalising constants is wrong in the third decimal at counts of 1e12.
"""

from collections.abc import Sequence

import numpy as np

from conjugate.beliefs.properness import require_proper
from conjugate.data.rows import Rows
from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, plain
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import quiet
from conjugate.probability import adapt
from conjugate.protocol import Family
from conjugate.statistics import AllRows, Bundle
from conjugate.summary import absorb, pool, row_statistics, weighted_statistics


@quiet
def log_evidence(prior: Family, blocks: Sequence[Rows]) -> Real:
    """The log probability of all these rows."""
    require_proper(prior)
    pooled = None
    for rows in blocks:
        pooled = pool(weighted_statistics(prior, rows), rows, pooled)
    statistics = Bundle(pooled or {}).value
    posterior = absorb(prior, statistics, rows.shape[1:])
    if prior.overrides("closed_form_log_evidence"):
        return _answer(prior.closed_form_log_evidence(posterior, **statistics))
    theta, total = _centre_and_log_ratio(prior, posterior)
    for rows in blocks:
        terms = log_likelihoods(prior, theta, rows)
        total = total + (AllRows(len(rows)).sum(terms) if rows.shape else terms)
    return _answer(total)


@quiet
def log_scores(beliefs: Family, rows: Rows) -> Real:
    """The log probability of each row alone. The batch of beliefs broadcasts against the rows.

    They must be proper, and may come straight from ``absorb``.
    """
    if _is_density(beliefs, rows):
        predictive = beliefs.closed_form_predictive(**rows.covariates)
        if predictive is not None:
            return _answer(adapt(predictive).log_density(rows.x))
    return log_scores_by_bayes(beliefs, rows)


@quiet
def log_scores_by_bayes(beliefs: Family, rows: Rows) -> Real:
    """`log_scores`, without a closed-form predictive."""
    statistics = row_statistics(beliefs, rows).value
    posteriors = beliefs.absorb(**statistics)
    if beliefs.overrides("closed_form_log_evidence"):
        return _answer(beliefs.closed_form_log_evidence(posteriors, **statistics))
    theta, log_ratio = _centre_and_log_ratio(beliefs, posteriors)
    return _answer(log_likelihoods(beliefs, theta, rows) + log_ratio)


def log_likelihoods(belief: Family, theta: Real, rows: Rows) -> Real:
    """Each row's weighted term of the log likelihood at ``theta``."""
    terms = belief.log_likelihood(theta, rows.x, **rows.covariates)
    return terms if rows.weights is None else where(rows.weights > 0, terms, 0.0) * rows.weights


def censored(belief: Family, rows: Rows) -> Array:
    """Which rows are censored. It raises if the family has not declared enough to tell."""
    found = np.zeros(rows.shape, bool)
    for name in belief.censoring():
        found = found | (rows.covariates[name] == 1)
    return found


def _centre_and_log_ratio(prior: Family, posterior: Family) -> tuple[Real, Real]:
    """The posterior's centre t, and log p(t) / p(t | x)."""
    after = posterior.parameter
    theta = after.centre()
    return theta, prior.parameter.log_density(theta) - after.log_density(theta)


def _is_density(belief: Family, rows: Rows) -> bool:
    """Whether each row's term is simply the density at x: not weighted, and not censored."""
    if rows.weights is not None or belief.overrides("log_likelihood"):
        return False
    for name, covariate in belief.covariates.items():
        if covariate.censors and some(rows.covariates[name] == 1):
            return False
    return True


def _answer(log_probability: Real) -> Real:
    if some(log_probability != log_probability):
        raise ConvergenceError("the log probability of the data is beyond the range of a float")
    return plain(log_probability)
