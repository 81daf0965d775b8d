"""The distribution function and its inverse, read from the polynomials of a quadrature."""

import numpy as np
from numpy.polynomial import legendre, polynomial

from conjugate.numerics.arrays import Array, Real, column
from conjugate.numerics.roots import find_root

# Column k has the powers of s in the integral of Legendre polynomial k from -1 to s, halved.
_INTEGRALS = np.transpose([
    np.pad(legendre.leg2poly(legendre.legint(unit, lbnd=-1, scl=0.5)), (0, 20 - k))
    for k, unit in enumerate(np.eye(21))
])  # fmt: skip


class Table:
    """P(T <= t) for a batch, from what `shared_panels` found. It never calls the kernel."""

    def __init__(self, edges: Array, scales: Array, coefficients: Array) -> None:
        coefficients = coefficients * scales / (scales * coefficients[0]).sum(axis=0)
        self.edges, self.masses = edges, coefficients[0]
        self.before = np.cumsum(self.masses, axis=0) - self.masses
        self.powers = np.tensordot(_INTEGRALS, coefficients, 1)
        self.members = np.indices(self.masses.shape[1:], sparse=True)

    def cdf(self, t: Real) -> Real:
        """P(T <= t), with an absolute error near 1e-12."""
        panel = np.searchsorted(self.edges[1:-1], t)
        low, high, at = self.edges[panel], self.edges[panel + 1], (panel, *self.members)
        s = np.clip(2 * (t - low) / (high - low) - 1, -1, 1)
        return self.before[at] + polynomial.polyval(s, self.powers[:, *at], tensor=False)

    def quantile(self, p: Real) -> Real:
        """The t at which `cdf` reaches p."""
        panel = sum(before <= p for before in self.before[1:])
        at = (panel, *self.members)
        rest, powers = p - self.before[at], self.powers[:, *at]
        slopes = powers[1:] * column(np.arange(1, len(powers)), np.shape(rest))

        def miss(s: Real) -> tuple[Real, Real]:
            held = polynomial.polyval(s, powers, tensor=False)
            return held - rest, polynomial.polyval(s, slopes, tensor=False)

        s = find_root(miss, np.clip(2 * rest / self.masses[at] - 1, -0.7, 0.7), -1.0, 1.0, 1e-11)
        return self.edges[panel] + (s + 1) / 2 * (self.edges[panel + 1] - self.edges[panel])
