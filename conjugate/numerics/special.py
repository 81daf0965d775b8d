"""Log densities in the saddle-point form of Loader (2000).

At a shape of 1e12 the textbook formulas subtract terms of size 1e13 and keep three decimals.
Here those terms cancel on paper, and what is left to compute is small. Every function takes
floats or arrays.
"""

import math

from scipy.special import digamma, gammaln

from conjugate.numerics.arrays import Real
from conjugate.numerics.branches import branch, patch, where
from conjugate.numerics.elementwise import log, log1p

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
MODEST = 1e3
"""Up to this shape the textbook formulas, which are quicker, are good to about 1e-12."""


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
    return branch((1e-300 * x < y) & (1e-300 * y < x), _log_of_ratio, _difference_of_logs, x, y)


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


def log_gamma_kernel(shape: Real, x: Real, excess: Real = None, log_x: Real = None) -> Real:
    """log[x^shape exp(-x) / Gamma(shape)], for x >= 0.

    `excess` is shape - x, if that is known better than x; `log_x` serves where x underflows.
    """
    log_x = log(x) if log_x is None else log_x
    cancels = shape > MODEST
    if cancels is not False:
        cancels = cancels & (x > 1e-300) & (x < 1e300)
    return branch(cancels, _gamma_saddle_point, _gamma_textbook, shape, x, excess, log_x)


def _gamma_textbook(shape: Real, x: Real, _: Real, log_x: Real) -> Real:
    value = shape * log_x - x - log_gamma(shape)
    return patch(value, x == math.inf, lambda: -math.inf)


def _gamma_saddle_point(shape: Real, x: Real, excess: Real, _: Real) -> Real:
    peak = 0.5 * log(shape) - HALF_LOG_2PI - stirling_remainder(shape)
    return peak - deviance(shape, x, excess)


def log_beta_kernel(
    a: Real, b: Real, x: Real, y: Real, excess: Real = None, log_x: Real = None, log_y: Real = None
) -> Real:
    """log[x^a y^b / B(a, b)], where y = 1 - x.

    `excess` is a y - b x, if that is known better than x; the logs serve where x or y underflows.
    """
    log_x = log(x) if log_x is None else log_x
    log_y = log(y) if log_y is None else log_y
    cancels = a + b > MODEST
    if cancels is not False:
        cancels = cancels & (x > 1e-300) & (y > 1e-300)
    return branch(cancels, _beta_saddle_point, _beta_textbook, a, b, x, y, excess, log_x, log_y)


def _beta_textbook(a: Real, b: Real, x: Real, y: Real, _: Real, log_x: Real, log_y: Real) -> Real:
    return a * log_x + b * log_y - log_beta(a, b)


def _beta_saddle_point(a: Real, b: Real, x: Real, y: Real, excess: Real, *_: Real) -> Real:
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


def log_rising_by_count(a: Real, n: Real) -> Real:
    """`log_rising` for n from 0 to about 1e4: quicker, and good to 1e-10 where `a` is small too."""
    if type(a) is type(n) is float:
        if a < 1e4:
            return math.lgamma(a + n) - math.lgamma(a)
        end = a + n
        return (a - 0.5) * math.log1p(n / a) + n * (math.log(end) - 1) - n / end / a / 12
    return patch(gammaln(a + n) - gammaln(a), a >= 1e4, log_rising, a, n)


def log_beta(a: Real, b: Real) -> Real:
    """log B(a, b). scipy's `betaln` loses digits where one shape is far above the other."""
    return branch(a + b > MODEST, _log_beta_by_rising, _log_beta_by_gammas, a, b)


def _log_beta_by_gammas(a: Real, b: Real) -> Real:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


def _log_beta_by_rising(a: Real, b: Real) -> Real:
    small, large = where(a < b, a, b), where(a < b, b, a)
    return log_gamma(small) - log_rising(large, small)


def digamma_remainder(a: Real) -> Real:
    """log a - digamma(a), which is about 1 / (2 a)."""
    return branch(a > 50, _digamma_series, lambda a: log(a) - digamma(a), a)


def _digamma_series(a: Real) -> Real:
    s = 1 / (a * a)
    return 0.5 / a + s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s / 240)))
