"""Conflict between the prior and the data.

Data conflict with a prior if they put the unknown where the prior had little belief. Two measures
of that are compared with their values for data simulated from the prior, and both must be extreme:

- how low the prior density is at the posterior's centre. Alone, it would blame a U-shaped prior
  for a fair coin;
- how far the data raised the density there. Alone, it would blame a flat prior for a rare event.
"""

from __future__ import annotations

import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.criticism.replicating import CHUNK, Replicated
from conjugate.analysis.criticism.sample import Sample
from conjugate.probability import Continuous, adapt
from conjugate.tools import Array, Rows, proper_members, summarize_rows

REPLICATES = 2000

MAX_NUMBERS = 5000
"""Of more data than this, evenly spaced rows are used: by then they have settled the unknown."""


def conflict_p(prior: ConjugatePair, sample: Sample, rng: np.random.Generator) -> float:
    """The probability, under the prior, of a conflict at least as sharp as that of the data."""
    x = sample.rows.x
    if sample.censored.any():  # completed from the posterior, they are a draw from the prior
        x = sample.completed(sample.posterior.parameter.draw((), rng), x[None], rng)[0]
    whole = Rows(x, None, sample.plain_covariates, sample.rows.shape)
    rows = whole[:: -(-x.size // MAX_NUMBERS)]
    covariates = {name: it[:, None] if np.ndim(it) else it for name, it in rows.covariates.items()}

    def surprises(sets: Array) -> Array:
        return _surprises(prior, Rows(sets, None, covariates, sets.shape[:2]))

    parameter, replicated = prior.parameter, []
    step = max(4 * CHUNK // (rows.x.size * tools.cells(prior)), 8)
    for start in range(0, REPLICATES, step):
        size = min(step, REPLICATES - start)
        law = adapt(prior.likelihood(parameter.draw((size,), rng), **covariates))
        replicated.append(surprises(law.draw((len(rows), size), rng)))
    rarity, gain = surprises(rows.x[:, None])
    # Under Jeffreys' prior all data gain alike, and the last 1% must not rank them.
    gain -= np.minimum(0.01 * np.abs(gain), 0.05)
    pairs = zip((rarity, gain), np.hstack(replicated), strict=True)
    return max(Replicated(*pair).tails()[0] for pair in pairs)


def is_level(prior: ConjugatePair, posterior: ConjugatePair) -> bool:
    """Whether on its log or logit scale the prior is nearly at its peak where the data point.

    Gamma(0.001, 0.001) puts 99% of its mass next to 0, so it finds any ordinary count improbable.
    Yet it is flat around that count, and does not pull the posterior.
    """
    before, after = prior.parameter, posterior.parameter
    if not isinstance(before, Continuous):
        return False
    (line, back), (later, later_back) = before.unbounded(), after.unbounded()
    if back is not later_back or not line.unimodal:
        return False
    there, after_data = (law.log_density(later.centre()) for law in (line, later))
    # A strong prior holds the posterior near its peak too, but then the data add little.
    return bool(line.log_density(line.mode()) - there < 1 and after_data - there > np.log(10))


def _surprises(prior: ConjugatePair, sets: Rows) -> Array:
    """Both measures, for each column of rows. Data that overflow are the most surprising."""
    pooled = summarize_rows(prior, sets).statistics.expanded(sets.shape[1:])
    usable = proper_members(prior.absorb(**pooled.value), sets.shape[1:])
    found = np.full((2, len(usable)), np.inf)
    if usable.any():
        after = prior.absorb(**pooled[usable].value).parameter
        centre = after.centre()
        rarity = -prior.parameter.log_density(centre)
        # Rounded, so that a flat density ties with itself.
        found[:, usable] = np.round([rarity, rarity + after.log_density(centre)], 9)
    return found
