"""A belief's hyperparameters as one vector of unconstrained coordinates."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np
from scipy.special import expit, log_softmax, logit

from conjugate import ConjugatePair, Mixture, Real
from conjugate.domains import DIMENSION, DegreesOfFreedom, Domain, Interval, PositiveDefinite
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.tools import Array, hyperparameters, map_hyperparameters

MAX_COORDINATES = 100


@attrs.frozen
class Transform:
    """From a hyperparameter to its coordinates, and back."""

    forward: Callable[[Any], Array]
    inverse: Callable[[Array], Array]
    is_location: Any = False  # in the data's units, so that no step is large or small by itself


class Coordinates:
    """Coordinates for the beliefs that have the family and the constants of `start`.

    `units` has an entry for each hyperparameter: how much one observation adds to it, or 0.
    """

    def __init__(self, start: ConjugatePair, units: Iterable[Real]) -> None:
        self._start, self._pieces, self.names = start, [], []
        self.is_location: Array = np.zeros(0, bool)
        for (owner, field, value), unit in zip(hyperparameters(start), units, strict=True):
            name = field.keyword if owner is start else f"{type(owner).__name__}.{field.keyword}"
            if (transform := _transform(owner, field.domain, unit)) is None:
                raise UnsupportedError(f"`fit_prior` cannot vary `{name}` continuously")
            if isinstance(field.domain, PositiveDefinite):
                name = f"Cholesky factor of {'1 / ' if field.domain.inverted else ''}{name}"
            shape = np.shape(transform.forward(value))
            self.names += [f"{name}{list(index)}" if index else name for index in np.ndindex(shape)]
            self.is_location = np.append(self.is_location, np.full(shape, transform.is_location))
            self._pieces.append((transform, shape, len(self.names)))
        if len(self.names) > MAX_COORDINATES:
            raise TooLargeError(
                f"`start` has {len(self.names):,} numbers to fit; the limit is {MAX_COORDINATES}"
            )

    def point(self, belief: ConjugatePair) -> Array:
        """The coordinates of a belief. Those of an improper one may not be finite."""
        pairs = zip(self._pieces, hyperparameters(belief), strict=True)
        return np.hstack([np.ravel(it.forward(value)) for (it, _, _), (_, _, value) in pairs])

    def belief(self, point: Array) -> ConjugatePair:
        """The belief at these coordinates."""
        values = (
            transform.inverse(point[end - math.prod(shape) : end].reshape(shape))
            for transform, shape, end in self._pieces
        )
        return map_hyperparameters(
            lambda own_axes, _: np.array(next(values)) if own_axes else float(next(values)),
            self._start,
        )


def _transform(owner: Any, domain: Domain, unit: Real) -> Transform | None:
    if isinstance(owner, Mixture):  # its log probabilities
        return Transform(lambda x: x[:-1] - x[-1], lambda u: log_softmax(np.append(u, 0.0)))
    if isinstance(domain, PositiveDefinite):
        return _triangular(owner.known[domain.axes[0]])
    if isinstance(domain, DegreesOfFreedom):
        domain = Interval(low=owner.known[DIMENSION] - 1)
    if not isinstance(domain, Interval) or domain.whole:
        return None
    low, high = domain.low, domain.high
    if period := domain.period:
        return Transform(np.asarray, lambda u: u - period * np.round(u / period))
    if np.isfinite(low) and np.isfinite(high):
        width = high - low
        return Transform(lambda x: logit((x - low) / width), lambda u: low + width * expit(u))
    if np.isfinite(low):
        return Transform(lambda x: np.log(x - low), lambda u: low + np.exp(u))
    if np.isfinite(high):
        return Transform(lambda x: -np.log(high - x), lambda u: high - np.exp(-u))
    if np.all(unit > 0):
        # A total of either sign grows with the prior's strength, so it too needs a log scale.
        return Transform(lambda x: np.arcsinh(x / unit), lambda u: unit * np.sinh(u))
    return Transform(np.asarray, np.asarray, is_location=True)


def _triangular(size: int) -> Transform:
    """For a Cholesky factor: the logs of its diagonal, and the other entries relative to that."""
    rows, columns = np.triu_indices(size)
    is_above = rows < columns

    def forward(factor: Array) -> Array:
        diagonal = factor[rows, rows]
        return np.where(is_above, factor[rows, columns] / diagonal, np.log(np.abs(diagonal)))

    def inverse(u: Array) -> Array:
        factor = np.zeros((size, size))
        factor[rows, columns] = np.where(is_above, u, 1.0)
        return factor * np.exp(u[~is_above, None])

    return Transform(forward, inverse, is_location=is_above)
