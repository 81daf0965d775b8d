"""Tails, quantiles and draws, read from the polynomials that the quadrature of a kernel found."""

from typing import Any

import numpy as np
from numpy.polynomial import legendre, polynomial

from conjugate.numerics.arrays import Array, Real, column
from conjugate.numerics.quadrature import Function
from conjugate.numerics.roots import find_root
from conjugate.probability.kernels.area import Area
from conjugate.probability.kernels.kernel import SMALL_TAIL, Kernel
from conjugate.probability.kernels.scale import Scale

# Column k has the powers of s in the integral of Legendre polynomial k from -1 to s, halved.
_INTEGRALS = np.transpose(
    [
        np.pad(legendre.leg2poly(legendre.legint([0] * k + [1], lbnd=-1) / 2), (0, 20 - k))
        for k in range(21)
    ]
)


class Table:
    """The distribution function of an `Area`. Only a small tail calls the kernel again.

    `missing` is the probability that lies too near the upper end for the area to include it.
    """

    def __init__(self, area: Area, missing: Real = 0.0) -> None:
        self.area, self.missing, self.edges = area, missing, area.panels.edges
        coefficients = area.panels.coefficients * area.panels.scales * (1 - missing)
        self.masses, self.powers = coefficients[0], np.tensordot(_INTEGRALS, coefficients, 1)
        self.before = np.cumsum(self.masses, axis=0) - self.masses
        self.members = np.indices(area.shape, sparse=True)

    def cdf(self, x: Real) -> Real:
        """P(X <= x), with a small absolute error."""
        t = self.area.to_standard(x)
        panel = np.searchsorted(self.edges[1:-1], t)
        low, high = self.edges[panel], self.edges[panel + 1]
        at: Any = (panel, *self.members)
        s = np.clip(2 * (t - low) / (high - low) - 1, -1, 1)
        return self.before[at] + polynomial.polyval(s, self.powers[:, *at], tensor=False)

    def invert(self, p: Real) -> Real:
        """The t at which `cdf` reaches p."""
        panel = sum(before <= p for before in self.before[1:])
        at = (panel, *self.members)
        rest, powers = p - self.before[at], self.powers[:, *at]
        slopes = powers[1:] * column(np.arange(1, len(powers)), np.shape(rest))

        def miss(s: Real) -> tuple[Real, Real]:
            held = polynomial.polyval(s, powers, tensor=False)
            return held - rest, polynomial.polyval(s, slopes, tensor=False)

        s = find_root(miss, np.clip(2 * rest / self.masses[at] - 1, -0.7, 0.7), -1.0, 1.0, 1e-12)
        return self.edges[panel] + (s + 1) / 2 * (self.edges[panel + 1] - self.edges[panel])

    def log_small_tail(self, x: Real, upper: bool) -> Real:
        """A log tail from an integral of its own."""
        return self._log_beyond(self.area.to_standard(x), upper)[0]

    def _log_beyond(self, t: Array, upper: bool) -> tuple[Real, Real]:
        """The log tail and the log density at t."""
        area, distance, sign = self.area, np.sinh(t), 1 if upper else -1
        height = np.fmax(area.log_height(distance), -np.inf)

        def terms(further: Array, strict: bool) -> list[Real]:
            return [area.log_height(distance + sign * further)]

        beyond = Kernel(terms, np.shape(height), is_cheap=area.kernel.is_cheap)
        log_area = Area(beyond, Scale(0.0, np.inf), coarse=True).log_total
        log_area = np.where(height < -1e12, height, log_area)  # the same, to all of its digits
        log_tail = log_area - area.panels.log_total
        if upper and np.any(self.missing):
            log_tail = np.log(np.exp(log_tail) * (1 - self.missing) + self.missing)
        return log_tail, height + np.log(np.cosh(t)) - area.panels.log_total

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        """The t that cuts off a tail of probability p."""
        start = np.maximum(p, 1e-11) + np.zeros(self.area.shape)
        t, sign = self.invert(1 - start if upper else start), -1 if upper else 1

        def miss(t: Real) -> tuple[Real, Real]:
            log_tail, log_density = self._log_beyond(t, upper)
            error = np.where(p < SMALL_TAIL, sign * (log_tail - np.log(p)), 0.0)
            return error, np.exp(log_density - log_tail)

        return find_root(miss, t, -700.0, 700.0, 1e-6) if np.any(p < SMALL_TAIL) else t

    def draw(self, shares: Array) -> Real:
        """A value for each uniform number, and never an end."""
        x, scale = self.area.from_standard(self.invert(shares)), self.area.scale
        return np.clip(x, np.nextafter(scale.low, np.inf), np.nextafter(scale.high, -np.inf))

    def moment(self, power: int, about: Real) -> Real:
        """E (X - about)^power, where an odd power must be about the peak.

        It is NaN unless the integrand is seen to die away, or to grow.
        """
        area = self.area
        unit = np.abs(area.from_standard(1.0) - area.peak) + np.abs(about - area.peak)

        def log_integrand(t: Array) -> Real:
            size = np.abs(area.from_standard(t) - about) / unit
            return area.log_standard(t) + power * np.log(np.where(size < np.inf, size, np.nan))

        is_infinite = np.False_
        if area.scale.has_low and not area.scale.has_high:
            is_infinite = self._never_falls(log_integrand)
            if is_infinite.all():
                return np.full(area.shape, np.inf)
        edges, scales, coefficients, log_total = area.integrate(log_integrand)
        signs = column(np.sign(edges[:-1] + edges[1:]) ** power, area.shape)
        signed = (signs * scales * coefficients[0]).sum(axis=0)
        moment = unit**power * signed * np.exp(log_total - area.panels.log_total)
        at_end = np.where(self.missing == 0, 0.0, area.scale.high - about) ** power
        moment = (1 - self.missing) * moment + self.missing * at_end
        return np.where(is_infinite, np.inf, np.where(np.isfinite(moment), moment, np.nan))

    def _never_falls(self, log_integrand: Function) -> Real:
        """Whether an integrand over log x is level or rising, as far out as it can be computed."""

        def steps(x: Real) -> Real:
            t = self.area.to_standard(x)
            return np.diff(log_integrand(t) - np.log(np.cosh(t)), axis=0)

        (far,) = steps(column([1e200, 1e250], self.area.shape))
        if not np.isnan(far).any():
            return far > -1e-6
        near, further = steps(column([1e12, 1e14, 1e16], self.area.shape) * self.area.peak)
        is_a_power = np.abs(further - near) < 1e-3
        return np.where(np.isnan(far), is_a_power & (further > -1e-5), far > -1e-6)
