"""A belief's hyperparameters as one vector of unconstrained coordinates."""

from collections.abc import Callable, Iterable

import attrs
import numpy as np
from scipy.special import expit, log_softmax, logit

from conjugate import ConjugatePair, Mixture, Real
from conjugate.domains import Domain, Interval
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.tools import Array, hyperparameters, map_hyperparameters

MAX_COORDINATES = 100


@attrs.frozen
class Transform:
    """From a hyperparameter to its coordinates, and back."""

    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    is_location: bool = False  # in the data's units, so that no step is large or small by itself


class Coordinates:
    """Coordinates for the beliefs that have the family and the constants of `start`.

    `units` has an entry for each hyperparameter: how much one observation adds to it, or 0.
    """

    def __init__(self, start: ConjugatePair, units: Iterable[Real]) -> None:
        self._start, self._transforms, self._shapes, self.names = start, [], [], []
        for (owner, field, value), unit in zip(hyperparameters(start), units, strict=True):
            family = type(owner).__name__
            transform = LOG_RATIOS if isinstance(owner, Mixture) else _transform(field.domain, unit)
            if transform is None:
                raise UnsupportedError(
                    f"`fit_prior` cannot fit the `{field.keyword}` of {family}, which is not made "
                    "of numbers that each vary freely in an interval"
                )
            name = field.keyword if owner is start else f"{family}.{field.keyword}"
            shape = np.shape(transform.forward(np.asarray(value)))
            self.names += [f"{name}{list(index)}" if index else name for index in np.ndindex(shape)]
            self._transforms.append(transform)
            self._shapes.append(shape)
        if len(self.names) > MAX_COORDINATES:
            raise TooLargeError(
                f"`start` has {len(self.names):,} numbers to fit; the limit is {MAX_COORDINATES}"
            )
        sizes = [int(np.prod(shape)) for shape in self._shapes]
        self._splits = np.cumsum(sizes)[:-1]
        self.is_location: Array = np.repeat([it.is_location for it in self._transforms], sizes)

    def point(self, belief: ConjugatePair) -> Array:
        """The coordinates of a belief. Those of an improper one may not be finite."""
        pairs = zip(self._transforms, hyperparameters(belief), strict=True)
        return np.hstack([np.ravel(it.forward(np.asarray(value))) for it, (_, _, value) in pairs])

    def belief(self, point: Array) -> ConjugatePair:
        """The belief at these coordinates."""
        pieces = zip(self._transforms, self._shapes, np.split(point, self._splits), strict=True)
        values = (transform.inverse(piece.reshape(shape)) for transform, shape, piece in pieces)
        return map_hyperparameters(
            lambda own_axes, _: np.array(next(values)) if own_axes else float(next(values)),
            self._start,
        )


LOG_RATIOS = Transform(lambda logs: logs[:-1] - logs[-1], lambda u: log_softmax(np.append(u, 0.0)))
"""For the log probabilities of a mixture's components."""


def _transform(domain: Domain, unit: Real) -> Transform | None:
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
