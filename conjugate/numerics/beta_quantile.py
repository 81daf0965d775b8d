"""Quantiles of the beta distribution.

scipy's `betaincinv` is sometimes far out (at a shape of exactly 1000, for one), cannot return
1 - x, and takes several times as long as `betainc`. So no answer of it is taken unchecked,
and arrays do without it.
"""

import numpy as np
from scipy.special import betainc, cython_special, gammaln, ndtri

from conjugate.numerics.arrays import Real
from conjugate.numerics.branches import branch, patch
from conjugate.numerics.incomplete import FAINT, LARGE, float_betainc, log_beta_tail
from conjugate.numerics.special import log_beta, log_beta_kernel

_betaincinv = cython_special.betaincinv["double"]


def checked_quantile(a: float, b: float, p: float) -> float:
    """scipy's x with I_x(a, b) = p, or NaN unless `betainc` confirms it."""
    if a >= 0.1 and b >= 0.1 and (a < LARGE or b < LARGE) and p > FAINT:
        x: float = _betaincinv(a, b, p)
        if abs(float_betainc(a, b, x) - p) < 1e-11 * p:
            return x
    return np.nan


def logit_quantile(a: Real, b: Real, p: Real) -> Real:
    """The logit of that x, for p <= 1/2; NaN where a few steps from a good guess do not settle."""
    return _refine(first_guess(a, b, p), a, b, p, attempts=3)


def first_guess(a: Real, b: Real, p: Real) -> Real:
    """Abramowitz and Stegun's 26.5.22, or the power law at an end if a shape is small."""
    z, r, s = -ndtri(p), np.divide(1, 2 * a - 1), np.divide(1, 2 * b - 1)
    h, skew = 2 / (r + s), (z * z - 3) / 6
    u = 2 * (s - r) * (skew + 5 / 6 - 2 / (3 * h)) - 2 * z * np.sqrt(h + skew) / h
    return patch(u + np.log(a / b), (a < 1) | (b < 1) | (z * z > 8 * a), _power_law, a, b, p)


def _power_law(a: Real, b: Real, p: Real) -> Real:
    log_area, middle = log_beta(a, b), np.log(a / b)
    from_zero = (np.log(a) + np.log(p) + log_area) / a
    from_one = -(np.log(b) + np.log1p(-p) + log_area) / b
    return np.where(from_zero < middle, from_zero, np.maximum(from_one, middle))


def _ordinary_step(a: Real, b: Real, x: Real, y: Real, p: Real) -> Real:
    """Newton's step in the logit. It is small, so the textbook density has digits enough."""
    log_area = gammaln(a) + gammaln(b) - gammaln(a + b)
    return (p - betainc(a, b, x)) * np.exp(log_area - a * np.log(x) - b * np.log(y))


def _careful_step(a: Real, b: Real, x: Real, y: Real, p: Real) -> Real:
    miss = -np.expm1(log_beta_tail(a, b, x, y, False) - np.log(p))
    return miss * np.exp(np.log(p) - log_beta_kernel(a, b, x, y))


def _refine(u: Real, a: Real, b: Real, p: Real, attempts: int) -> Real:
    """Step by four terms of the inverse function's Taylor series: the error is of fifth order."""
    y = 1 / (1 + (odds := np.exp(u)))
    x = odds * y
    slope, curvature = a * y - b * x, (a + b) * x * y
    is_ordinary = (a + b < LARGE) & (p > FAINT) & (y > 0.01)
    h = branch(is_ordinary, _ordinary_step, _careful_step, a, b, x, y, p)
    third = (2 * slope * slope + curvature) / 6
    fourth = (curvature * (y - x - 7 * slope) - 6 * slope * slope * slope) / 24
    u = u + h * (1 + h * (-slope / 2 + h * (third + h * fourth)))
    unsettled = ~(abs(h) * (abs(slope) + np.sqrt(curvature) + 1) < 0.01) | (abs(u) > 690)
    if attempts == 1:
        return np.where(unsettled, np.nan, u)
    return patch(u, unsettled, _refine, u, a, b, p, attempts - 1)
