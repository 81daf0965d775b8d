"""A belief's hyperparameters as one point in a space with no boundaries."""

from __future__ import annotations

from collections.abc import Callable

import attrs
import numpy as np
from scipy.special import expit, log_softmax, logit

from conjugate import ConjugatePair, Real, tools
from conjugate.domains import Domain, Interval
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.tools import Array, LogShares

MAX_COORDINATES = 100


@attrs.frozen
class Chart:
    """The way from a domain to the whole real line, and back."""

    outward: Callable[[Array], Array]
    back: Callable[[Array], Array]
    is_location: bool = False  # in the data's units, so that no step is large or small by itself


class Hyperspace:
    """Coordinates for the beliefs that have the family and constants of ``start``."""

    def __init__(self, start: ConjugatePair) -> None:
        self._start, self._charts, self.names = start, [], []
        sizes = []
        for owner, field, value in tools.hyperparameters(start):
            if (chart := _chart(field.domain)) is None:
                raise UnsupportedError(
                    f"fit_prior needs hyperparameters that are numbers or vectors, unlike the "
                    f"{field.keyword} of {owner.schema.name}"
                )
            with np.errstate(all="ignore"):
                sizes.append(chart.outward(np.ravel(value)).size)
            name = field.keyword if owner is start else f"{owner.schema.name}.{field.keyword}"
            self.names += [f"{name}[{i}]" for i in range(sizes[-1])] if np.ndim(value) else [name]
            self._charts.append(chart)
        if len(self.names) > MAX_COORDINATES:
            raise TooLargeError(
                f"start has {len(self.names):,} numbers to fit; the limit is {MAX_COORDINATES}"
            )
        self._cuts = np.cumsum(sizes)[:-1]
        self.is_location: Array = np.repeat([it.is_location for it in self._charts], sizes)

    def point(self, belief: ConjugatePair) -> Array:
        """The coordinates of a belief. Some of an improper one's are not finite."""
        pairs = zip(self._charts, tools.hyperparameters(belief), strict=True)
        return np.concatenate([chart.outward(np.ravel(leaf[2])) for chart, leaf in pairs])

    def belief(self, point: Array) -> ConjugatePair:
        """The belief at these coordinates."""
        pieces = zip(self._charts, np.split(point, self._cuts), strict=True)

        def next_value(own_axes: int, _: Real) -> Real:
            chart, coordinates = next(pieces)
            values = np.array(chart.back(coordinates))
            return values if own_axes else float(values[0])

        return tools.map_hyperparameters(next_value, self._start)


def _chart(domain: Domain) -> Chart | None:
    if isinstance(domain, LogShares):
        return Chart(lambda logs: logs[:-1] - logs[-1], lambda u: log_softmax(np.append(u, 0.0)))
    if not isinstance(domain, Interval) or domain.whole or len(domain.axes) > 1:
        return None
    low, high = domain.low, domain.high
    if period := domain.period:
        return Chart(np.asarray, lambda u: u - period * np.round(u / period))
    if np.isfinite(low) and np.isfinite(high):
        width = high - low
        return Chart(lambda x: logit((x - low) / width), lambda u: low + width * expit(u))
    if np.isfinite(low):
        return Chart(lambda x: np.log(x - low), lambda u: low + np.exp(u))
    if np.isfinite(high):
        return Chart(lambda x: -np.log(high - x), lambda u: high - np.exp(-u))
    return Chart(np.asarray, np.asarray, is_location=True)
