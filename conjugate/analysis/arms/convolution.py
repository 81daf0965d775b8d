"""The distribution of Y = Y1 - Y2, for independent Y1 and Y2, as a Fourier series.

The Fourier coefficients of a sum's density are the products of those of its terms. A smooth
density needs only a few dozen, and the size of the highest ones bounds the error.
"""

from collections.abc import Callable
from functools import reduce
from math import sqrt, tau
from typing import Any

import numpy as np
from scipy.special import ndtri

from conjugate import Real
from conjugate.analysis.arms.scales import (
    LOG_SLOPES,
    TO_THE_LINE,
    components,
    has_known_peaks,
    on_the_line,
)
from conjugate.tools import Array, find_root, require_room

_POINT_COUNTS = (64, 256, 1024, 4096)
_MAX_TERMS, _BLOCK = 512, 2**15
_NEGLIGIBLE = 1e-15
_FREQUENCIES = 1j * tau * np.arange(1, _MAX_TERMS + 1)


class FourierSeries:
    """A series for each member of a flat batch, in z = (y - start) / period, from 0 to 1.

    ``pair(positions)`` gives the two arms' distributions for some members. Y1 and Y2 are those
    arms, or their logs. The methods take flat arrays, and the member that each element is about.

    Attributes
    ----------
    error
        A bound on the absolute error of each member's cdf: large or NaN if the series is no use.
    peak
        A bound on the density of z, by which ``error`` grows in a density.
    """

    def __init__(self, pair: Callable[[Array], list[Any]], size: int, in_logs: bool) -> None:
        require_room("the differences of the arms", size, 2 * _MAX_TERMS)
        self.coefficients = np.zeros((size, _MAX_TERMS), complex)
        (self.error, self.peak), self.terms = np.full((2, size), np.nan), np.ones(size, int)
        ends = np.array([_bulk(arm) for arm in pair(np.arange(size))]).reshape(2, 2, size)
        (low, high), (least, most) = np.log(ends) if in_logs else ends
        length = np.maximum(high - low, most - least)
        self.start, self.period, self.in_logs = low - most, 2 * length, in_logs

        pending = np.flatnonzero(np.isfinite(length))
        for count in _POINT_COUNTS:
            for at in range(0, len(pending), _BLOCK // count):
                block = pending[at : at + _BLOCK // count]
                offsets = np.arange(count)[:, None] * (step := length[block] / count)
                y = np.array([low[block] + offsets, most[block] - offsets])
                self._transform(block, pair(block), y, step)
            if not len(pending := pending[self.error[pending] > 1e-12]):
                break

    def _transform(self, block: Array, arms: list[Any], y: Array, step: Array) -> None:
        """Fill in these members, from each arm's density at its evenly spaced points ``y``."""
        (lines, scale), count = on_the_line(arms), y.shape[1]
        u = TO_THE_LINE[scale](np.exp(y) if self.in_logs else y)
        dy_du = np.exp(LOG_SLOPES[scale](u) - y if self.in_logs else LOG_SLOPES[scale](u))
        kernels = np.exp(np.array([lines[0].log_kernel(u[0]), lines[1].log_kernel(u[1])]))
        is_inside = np.isfinite(u)
        masses = np.where(is_inside, step * kernels / dy_du, 0.0).swapaxes(1, 2)
        totals = masses.sum(axis=-1, keepdims=True)
        spectra = np.fft.rfft(masses / totals, 2 * count)  # padded, so that Y does not wrap around
        sizes = abs(product := spectra[0, :, 1:] * spectra[1, :, 1:])
        error = abs(spectra[..., -count // 16 :]).max(axis=-1).sum(axis=0) + 5 * _NEGLIGIBLE
        # Rounding moves each point, which matters for a narrow arm that is far from 0.
        slips = np.where(is_inside, kernels * (abs(u) + (abs(y) + self.in_logs) / dy_du), 0.0)
        error += 1e-16 * (slips.max(axis=1) / totals[..., 0]).sum(axis=0)
        for line, total in zip(lines, totals, strict=True):
            if not has_known_peaks(line):
                error += abs(total[:, 0] - 1)
        self.error[block] = error + sizes[:, _MAX_TERMS:].sum(axis=1)
        self.peak[block] = 2 * abs(spectra).sum(axis=-1).max(axis=0)
        self.terms[block] = count - (sizes[:, ::-1] > _NEGLIGIBLE).argmax(axis=1)
        self.coefficients[block, :count] = product[:, :_MAX_TERMS]

    def cdf_and_density(self, y: Array, members: Array) -> tuple[Array, Array]:
        """P(Y <= y), and the density of Y."""
        period = self.period[members]
        z = np.minimum(np.maximum((y - self.start[members]) / period, 0.0), 1.0)
        cdf, density = self._sums(members)(z)
        return cdf, density / period

    def ppf(self, q: Array, members: Array, tolerance: float) -> Array:
        """Quantiles of Y: NaN where the tail is not known to this relative ``tolerance``."""
        is_exact = self.error[members] < tolerance * np.minimum(q, 1 - q)
        y = np.full(len(q), np.nan)
        if is_exact.any():
            y[is_exact] = self._solve(q[is_exact], members[is_exact])
        return y

    def _solve(self, q: Array, members: Array) -> Array:
        """Newton's method on the Normal score, from the Normal that the first term implies."""
        if len(q) == 1:  # the root finder is several times quicker with a float
            q, members = q[0], members[0]
        sums, score, first = self._sums(members), ndtri(q), self.coefficients[members, 0]

        def miss(z: Array) -> tuple[Array, Array]:
            cdf, density = sums(z)
            found = ndtri(np.minimum(np.maximum(cdf, 1e-16), 1 - 1e-16))
            return found - score, density * sqrt(tau) * np.exp(found * found / 2)

        guess = (-np.angle(first) % tau + score * np.sqrt(-2 * np.log(abs(first)))) / tau
        z = find_root(miss, np.minimum(np.maximum(guess, 0.01), 0.99), 0.0, 1.0, tolerance=1e-6)
        return np.asarray(self.start[members] + z * self.period[members])

    def _sums(self, members: Array) -> Callable[[Array], tuple[Array, Array]]:
        """The cdf and the density as a function of z."""
        frequencies = _FREQUENCIES[: self.terms[members].max()]
        of_density = 2 * self.coefficients[members, : len(frequencies)]
        of_cdf = of_density / frequencies
        constant = of_cdf.real.sum(axis=-1)

        def sums(z: Array) -> tuple[Array, Array]:
            waves = np.exp(np.multiply.outer(-z, frequencies))  # vecdot takes their conjugates
            cdf = z - constant + np.vecdot(waves, of_cdf).real
            return cdf, 1 + np.vecdot(waves, of_density).real

        return sums


def _bulk(arm: Any) -> tuple[Array, Array]:
    """The ends of a range that leaves out a negligible share of each component."""
    parts: Real = components(arm)
    low = reduce(np.minimum, [part.quantile(_NEGLIGIBLE, False) for part in parts])
    return low, reduce(np.maximum, [part.quantile(_NEGLIGIBLE, True) for part in parts])
