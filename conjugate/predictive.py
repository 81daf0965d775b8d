"""Data not yet seen: the predictive distribution, and simulation from the model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugate import shortcuts
from conjugate.data.columns import Source
from conjugate.data.reader import read_covariates
from conjugate.data.rows import Rows
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.evidence import is_whole, log_scores_by_bayes
from conjugate.lineup import event_shape, with_defaults
from conjugate.numerics.arrays import Real, Seed, Shape, generator, require_room, whole_number
from conjugate.probability import adapt, compound

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair


def predictive(belief: ConjugatePair, method: str, given: Mapping[str, Any]) -> Any:
    """p(x) = the integral of p(x | theta) p(theta): in closed form, or else by the integrator."""
    if type(method) is not str or method not in ("auto", "numeric"):
        raise InvalidDataError(f'method is {method!r}, but must be "auto" or "numeric"')
    if not shortcuts.is_ordinary(belief):
        belief.require_proper()
    if (covariates := shortcuts.plain_covariates(belief, given)) is None:
        covariates = _checked(belief, given)
    if method == "auto" and (closed := belief.closed_form_predictive(**covariates)) is not None:
        return adapt(closed)
    by_bayes = partial(_log_density, belief, covariates)
    return compound(belief.parameter, belief.likelihood, by_bayes, covariates)


def simulate(belief: ConjugatePair, n: int, rng: Seed, given: Mapping[str, Any]) -> tuple[Any, Any]:
    """One value of the unknown for each belief, then ``n`` observations given it."""
    n, random, batch = whole_number("n", n), generator(rng), belief.batch_shape
    require_room("the simulated data", n, *batch, *event_shape(belief.observation, belief.known))
    theta = belief.parameter.rvs(batch or None, random)
    likelihood = adapt(belief.likelihood(theta, **read_covariates(belief, n, given)))
    return theta, likelihood.rvs((n, *batch), random)


def _checked(belief: ConjugatePair, given: Mapping[str, Any]) -> dict[str, Real]:
    known, covariates = belief.known, {}
    for name, value in with_defaults(belief, given).items():
        domain = belief.covariates[name].domain
        covariates[name] = domain.read(value, Source(name), known)
        shape, event = np.shape(covariates[name]), event_shape(domain, known)
        if shape[len(shape) - len(event) :] != event:
            raise InvalidDataError(f"{name} has shape {shape}, but its rows must have {event}")
    _batch_shape(belief, covariates)
    return covariates


def _batch_shape(belief: ConjugatePair, covariates: Mapping[str, Real]) -> Shape:
    shape = belief.batch_shape
    for name, value in covariates.items():
        leading = np.shape(value)[: np.ndim(value) - len(belief.covariates[name].domain.axes)]
        try:
            shape = np.broadcast_shapes(shape, leading)
        except ValueError:
            raise InvalidDataError(
                f"{name} has shape {np.shape(value)}, which does not fit a batch of shape {shape}"
            ) from None
    return shape


def _log_density(belief: ConjugatePair, covariates: dict[str, Real], x: Real) -> Real:
    """The predictive's density by Bayes' rule, which needs no integral even for a joint unknown."""
    domain = belief.observation
    own_axes = tuple(range(-len(domain.axes), 0))
    inside = np.all(domain.contains(x, {**belief.known, **covariates}), axis=own_axes)
    likelihood = adapt(belief.likelihood(theta := belief.parameter.centre(), **covariates))
    x = np.where(np.expand_dims(inside, own_axes), x, likelihood.centre())
    if belief.overrides("log_likelihood") and not is_whole(belief, theta, x, covariates).all():
        raise UnsupportedError(
            f"with these values of {', '.join(covariates)}, a row is not a whole observation, "
            "so it has no predictive density: log_evidence gives its probability"
        )
    shape = np.broadcast_shapes(inside.shape, _batch_shape(belief, covariates))
    full = {
        name: np.broadcast_to(it, shape + event_shape(belief.covariates[name].domain, belief.known))
        for name, it in covariates.items()
    }
    x = np.broadcast_to(x, shape + event_shape(domain, belief.known))
    return np.where(inside, log_scores_by_bayes(belief, Rows(x, None, full, shape)), -np.inf)
