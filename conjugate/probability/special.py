"""Log densities in the saddle-point form of Loader (2000).

At a shape of 1e12 the textbook formulas subtract terms of size 1e13 and keep three decimals.
Here those terms cancel on paper, and what is left to compute is small. Every function takes
floats or arrays.
"""

import math

from scipy.special import gammaln

from conjugate.numeric import Real
from conjugate.probability.elementwise import branch, log, log1p, patch, where

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


def log_gamma(x: Real) -> Real:
    """log Gamma(x), for x > 0."""
    return math.lgamma(x) if type(x) is float and 0 < x < 1e300 else gammaln(x)


def stirling_remainder(n: Real) -> Real:
    """log Gamma(n) - [(n - 1/2) log n - n + log sqrt(2 pi)], for n > 0. The same for log n!."""
    return branch(n > 15, _stirling_series, _stirling_difference, n)


def _stirling_series(n: Real) -> Real:
    r = 1 / n
    s = r * r
    return r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188))))


def _stirling_difference(n: Real) -> Real:
    return log_gamma(n) - (n - 0.5) * log(n) + n - HALF_LOG_2PI


def deviance(count: Real, mean: Real, excess: Real = None) -> Real:
    """count log(count / mean) + mean - count, for finite count >= 0 and mean >= 0.

    Pass ``excess = count - mean`` if it is known better than the subtraction would give it.
    """
    if excess is None:
        excess = count - mean
    near = abs(excess) < 0.02 * count
    return branch(near, _deviance_series, _deviance_directly, count, mean, excess)


def _deviance_series(count: Real, mean: Real, excess: Real) -> Real:
    v = excess / (count + mean)
    s = v * v
    return v * (excess + 2 * count * s * (1 / 3 + s * (1 / 5 + s / 7)))


def _deviance_directly(count: Real, mean: Real, excess: Real) -> Real:
    return where(count > 0, count * log_ratio(count, mean), 0.0) - excess


def log_ratio(x: Real, y: Real) -> Real:
    """log(x / y) for x, y >= 0, even where the ratio itself overflows."""
    return branch((x < 1e300 * y) & (y < 1e300 * x), _log_of_ratio, _difference_of_logs, x, y)


def _log_of_ratio(x: Real, y: Real) -> Real:
    return log(x / y)


def _difference_of_logs(x: Real, y: Real) -> Real:
    return log(x) - log(y)


def product_difference(a: Real, b: Real, c: Real, d: Real) -> Real:
    """a b - c d, to full precision however nearly the two cancel (Dekker, 1971)."""
    error = _product_error(a, b) - _product_error(c, d)
    return a * b - c * d + where(abs(error) < math.inf, error, 0.0)


def _product_error(a: Real, b: Real) -> Real:
    """What rounding drops from a b. Halves of 26 bits multiply exactly."""
    a_split, b_split = a * 134217729.0, b * 134217729.0
    a_high, b_high = a_split - (a_split - a), b_split - (b_split - b)
    a_low, b_low = a - a_high, b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


def log_gamma_kernel(shape: Real, x: Real, excess: Real = None) -> Real:
    """log[x^shape exp(-x) / Gamma(shape)], for finite x >= 0. `excess` is shape - x."""
    peak = 0.5 * log(shape) - HALF_LOG_2PI - stirling_remainder(shape)
    return peak - deviance(shape, x, excess)


def log_beta_kernel(a: Real, b: Real, x: Real, y: Real, excess: Real = None) -> Real:
    """log[x^a y^b / B(a, b)], where y = 1 - x. `excess` is a y - b x."""
    n = a + b
    if excess is None:
        excess = a * y - b * x
    remainders = stirling_remainder(n) - stirling_remainder(a) - stirling_remainder(b)
    peak = 0.5 * log(a / n * b) - HALF_LOG_2PI + remainders
    return peak - deviance(a, n * x, excess) - deviance(b, n * y, -excess)


def log_rising(a: Real, n: Real) -> Real:
    """log[Gamma(a + n) / Gamma(a)], for a > 0 and a + n > 0. It keeps its digits where n << a."""
    growth = patch(log1p(n / a), n < -0.5 * a, log_ratio, a + n, a)
    remainders = stirling_remainder(a + n) - stirling_remainder(a)
    return (a - 0.5) * growth + n * (log(a + n) - 1) + remainders


def log_beta(a: Real, b: Real) -> Real:
    """log B(a, b). scipy's `betaln` loses digits where one shape is far above the other."""
    small, large = where(a < b, a, b), where(a < b, b, a)
    return log_gamma(small) - log_rising(large, small)
