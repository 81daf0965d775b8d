"""Data not yet seen: the predictive distribution, and simulation from the model."""

from collections.abc import Mapping
from functools import partial
from math import inf
from typing import Any

import numpy as np

from conjugate.data.reader import read_covariates, shape_with
from conjugate.data.rows import Rows
from conjugate.errors import UnsupportedError
from conjugate.evidence import log_scores_by_bayes
from conjugate.numerics.arrays import Array, Real, Seed, generator, require_room, whole_number
from conjugate.numerics.quadrature import Function, log_integral
from conjugate.probability import Continuous, Distribution, adapt, compound
from conjugate.protocol import Family


def predictive(
    belief: Family, covariates: Mapping[str, Real], numeric: bool = False
) -> Distribution:
    """p(x) = the integral of p(x | theta) p(theta), given covariates that are already checked."""
    if not numeric and (closed := belief.closed_form_predictive(**covariates)) is not None:
        return adapt(closed)
    by_bayes = partial(_log_density, belief, covariates)
    return compound(
        belief.parameter,
        belief.likelihood,
        by_bayes,
        covariates,
        integral=log_predictive_integral,
        bounds=(getattr(belief.observation, "low", -inf), getattr(belief.observation, "high", inf)),
    )


def log_predictive_integral(log_likelihood: Function, posterior: Continuous, edges: Array) -> Real:
    """log p(x), where p(x) is the integral of p(x | theta) p(theta) d theta.

    `log_likelihood(theta)` is log p(x | theta). With a tail in its place, this gives that tail.
    The integral runs over u = log theta or logit theta, where floats can follow a posterior that
    crowds an end of its range. The quadrature's panels start at `edges`.
    """
    posterior_of_u, theta_at = posterior.unbounded()

    def log_integrand(u: Array) -> Real:
        return log_likelihood(theta_at(u)) + posterior_of_u.log_density(u)

    return log_integral(log_integrand, edges)


def simulate(belief: Family, n: int, rng: Seed, given: Mapping[str, Any]) -> tuple[Any, Any]:
    """One value of the unknown for each belief, then ``n`` observations given it."""
    n, random, batch = whole_number("n", n), generator(rng), belief.batch_shape
    require_room("the simulated data", n, *batch, *belief.observation.event_shape(belief.known))
    theta = belief.parameter.rvs(batch or None, random)
    likelihood = adapt(belief.likelihood(theta, **read_covariates(belief, n, given)))
    return theta, likelihood.rvs((n, *batch), random)


def _log_density(belief: Family, covariates: Mapping[str, Real], x: Real) -> Real:
    """The predictive's density by Bayes' rule, which needs no integral even for a joint unknown."""
    domain = belief.observation
    own_axes = tuple(range(-len(domain.axes), 0))
    inside = np.all(domain.contains(x, {**belief.known, **covariates}), axis=own_axes)
    for name in belief.censoring():
        if np.any(covariates[name]):
            raise UnsupportedError(
                f"where {name} is true, a row is not a whole observation, so it has no predictive "
                "density: log_evidence gives its probability"
            )
    typical = adapt(belief.likelihood(belief.parameter.centre(), **covariates)).centre()
    x = np.where(np.expand_dims(inside, own_axes), x, typical)
    shape, known = np.broadcast_shapes(inside.shape, shape_with(belief, covariates)), belief.known
    full = {
        name: np.broadcast_to(value, shape + belief.covariates[name].domain.event_shape(known))
        for name, value in covariates.items()
    }
    x = np.broadcast_to(x, shape + domain.event_shape(known))
    return np.where(inside, log_scores_by_bayes(belief, Rows(x, None, full, shape)), -np.inf)
