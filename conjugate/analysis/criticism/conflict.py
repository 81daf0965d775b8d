"""Conflict between the prior and the data.

Data conflict with a prior if they put the unknown where the prior had little belief. Two measures
of that are compared with their values for data simulated from the prior, and both must be extreme:

- how low the prior density is at the posterior's centre. Alone, it would blame a U-shaped prior
  for a fair coin;
- how far the data raised the density there. Alone, it would blame a flat prior for a rare event.
"""

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.criticism.held_out import LARGE
from conjugate.analysis.criticism.replicates import Replicated
from conjugate.analysis.criticism.sample import Sample
from conjugate.probability import Continuous, adapt
from conjugate.tools import Array, Rows

MOST_SETS, FEWEST_SETS = 2000, 250

MAX_NUMBERS = 5000
"""Of more data than this, evenly spaced rows are used: by then they have settled the unknown."""


def prior_conflict(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator
) -> tuple[float, float]:
    """The prior probability of a conflict at least as sharp as the data's, and its error."""
    # With censored values drawn from the posterior, the data are still a draw from the prior.
    x = sample.completed(sample.posterior.parameter.draw((), rng), 1, rng)[0]
    whole = attrs.evolve(sample.rows, x=x, covariates=sample.covariates)
    rows, cells = whole[:: -(-x.size // MAX_NUMBERS)], tools.cells(prior)
    affordable = 0 if sample.is_costly else MOST_SETS * LARGE // cells
    count = max(min(MOST_SETS, affordable), FEWEST_SETS)
    step = 1 if cells > LARGE else max(2**20 // (rows.x.size * cells), 8)
    sizes = [min(step, count - start) for start in range(0, count, step)]
    replicated = np.hstack([_surprises(prior, _simulated(prior, rows, it, rng)) for it in sizes])
    rarity, gain = _surprises(prior, rows)
    # Under Jeffreys' prior all data gain alike, and the last 1% must not rank them.
    gain -= np.minimum(0.01 * np.abs(gain), 0.05)
    p = max(Replicated(*pair).tails()[0] for pair in zip((rarity, gain), replicated, strict=True))
    return p, float(np.sqrt(p * (1 - p) / count))


def is_merely_vague(prior: ConjugatePair, posterior: ConjugatePair) -> bool:
    """Whether on its log or logit scale the prior is nearly at its peak where the data point.

    Gamma(0.001, 0.001) puts 99% of its mass next to 0, so it finds any ordinary count improbable.
    Yet it is flat around that count, and does not pull the posterior.
    """
    before, after = prior.parameter, posterior.parameter
    if not isinstance(before, Continuous) or not isinstance(after, Continuous):
        return False
    (line, back), (later, later_back) = before.unbounded(), after.unbounded()
    if back is not later_back or not line.unimodal:
        return False
    there, after_data = (it.log_density(later.centre()) for it in (line, later))
    # A strong prior holds the posterior near its peak too, but then the data add little.
    return bool(line.log_density(line.mode()) - there < 1 and after_data - there > np.log(10))


def _simulated(prior: ConjugatePair, rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """Data sets from the prior with these rows' covariates: a batch, if there are several."""
    batch, covariates = (count,) if count > 1 else (), rows.covariates
    if batch:
        covariates = {name: it[:, None] if np.ndim(it) else it for name, it in covariates.items()}
    likelihood = adapt(prior.likelihood(prior.parameter.draw(batch, rng), **covariates))
    shape = (len(rows), *batch)
    return attrs.evolve(rows, x=likelihood.draw(shape, rng), covariates=covariates, shape=shape)


def _surprises(prior: ConjugatePair, sets: Rows) -> Array:
    """Both measures, for each data set. Data that overflow are the most surprising."""
    batch = sets.shape[1:]
    pooled = tools.summarize_rows(prior, sets).statistics.expanded(batch)
    posteriors = prior.absorb(**pooled.value)
    usable = tools.proper_members(posteriors, batch or (1,))
    found = np.full((2, len(usable)), np.inf)
    if usable.any():
        after = (posteriors if usable.all() else prior.absorb(**pooled[usable].value)).parameter
        centre = after.centre()
        rarity = -prior.parameter.log_density(centre)
        # Rounded, so that a flat density ties with itself.
        found[:, usable] = np.round(np.vstack([rarity, rarity + after.log_density(centre)]), 9)
    return found
