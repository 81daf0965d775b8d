"""The regularised incomplete beta and gamma functions, in logs.

scipy's are used where they are right. They underflow in the far tails, and at large shapes
`gammainc` stops its series early (99% low at 1e12). There the density is integrated directly:
in log x or logit x it falls from x like exp(-slope s - curvature s^2 / 2), very nearly, and one
Gauss-Legendre rule holds that to 1e-13.

Only the tail that leads away from the mean is computed, and the other is its complement.
"""

from collections.abc import Callable

import numpy as np
from scipy import special
from scipy.special import cython_special

from conjugate.numerics.arrays import Real, plain
from conjugate.numerics.branches import branch, in_blocks, patch, where
from conjugate.numerics.elementwise import identity, log, log1p, log_complement, quiet
from conjugate.numerics.fixed_rule import gauss_rule
from conjugate.numerics.special import log_beta_kernel, log_gamma_kernel

LARGE = 1e5
"""The shape past which scipy's functions are not used."""

FAINT = 1e-200
"""The probability below which they are not: their intermediate results underflow first."""

# This takes floats without the microsecond that a ufunc spends on dispatch.
float_betainc = cython_special.betainc["double"]

_NODES, _WEIGHTS = gauss_rule(24)


@quiet
def log_gamma_tail(
    shape: Real, x: Real, upper: bool, excess: Real = None, log_x: Real = None
) -> Real:
    """log P(G > x) if `upper`, else log P(G <= x), for G ~ Gamma(shape, 1) and x >= 0.

    `excess` and `log_x` are as in `log_gamma_kernel`.
    """
    excess = shape - x if excess is None else excess
    point = shape, x, excess, log(x) if log_x is None else log_x
    outer = branch((shape > LARGE) | (x < 1e-300), _gamma_integral, _gamma_by_scipy, *point)
    return branch((excess < 0) == upper, identity, log_complement, outer)


def _gamma_by_scipy(shape: Real, x: Real, excess: Real, log_x: Real) -> Real:
    p = plain(branch(excess < 0, special.gammaincc, special.gammainc, shape, x))
    log_p = patch(log(p), p > 0.999, lambda a, x: log1p(-special.gammaincc(a, x)), shape, x)
    return patch(log_p, (p < FAINT) & (x < np.inf), _gamma_integral, shape, x, excess, log_x)


def _gamma_integral(shape: Real, x: Real, excess: Real, log_x: Real) -> Real:
    def bend(s: Real, x: Real, direction: Real) -> Real:
        return x * (np.expm1(direction * s) - direction * s)

    area = _log_area(abs(excess), x, bend, x, where(excess < 0, 1.0, -1.0))
    return where(x < np.inf, log_gamma_kernel(shape, x, excess, log_x) + area, -np.inf)


@quiet
def log_beta_tail(
    a: Real,
    b: Real,
    x: Real,
    y: Real,
    upper: bool,
    excess: Real = None,
    log_x: Real = None,
    log_y: Real = None,
) -> Real:
    """log P(B > x) if `upper`, else log P(B <= x), for B ~ Beta(a, b) and y = 1 - x.

    Giving both x and y keeps the digits of whichever is small. The rest is as in `log_beta_kernel`.
    """
    is_ordinary = type(a) is type(b) is type(x) is float and a + b < LARGE and y > 0.01
    if is_ordinary and x > 1e-300 and FAINT < (p := float_betainc(a, b, x)) < 0.999:
        return log1p(-p) if upper else log(p)
    excess = a * y - b * x if excess is None else excess
    log_x = log(x) if log_x is None else log_x
    log_y = log(y) if log_y is None else log_y
    above = excess < 0
    a, b, x, y, log_x, log_y = (  # the mirror image, which puts x below the mean
        where(above, other, one)
        for pair in ((a, b), (x, y), (log_x, log_y))
        for one, other in (pair, pair[::-1])
    )
    direct = ((a > LARGE) & (b > LARGE)) | (x < 1e-300)
    outer = branch(direct, _beta_integral, _beta_by_scipy, a, b, x, y, abs(excess), log_x, log_y)
    return branch(above == upper, identity, log_complement, outer)


def _beta_by_scipy(a: Real, b: Real, x: Real, y: Real, *rest: Real) -> Real:
    p = plain(branch(y > 0.01, _betainc_from_x, _betainc_from_y, a, b, x, y))
    log_p = patch(log(p), p > 0.999, lambda *abx: log1p(-special.betaincc(*abx)), a, b, x)
    return patch(log_p, p < FAINT, _beta_integral, a, b, x, y, *rest)


def _betainc_from_x(a: Real, b: Real, x: Real, y: Real) -> Real:
    return special.betainc(a, b, x)


def _betainc_from_y(a: Real, b: Real, x: Real, y: Real) -> Real:
    # `betaincc` is many times slower. But at whole shapes `betainc` raises a rounded 1 - y to the
    # power a, and is 5e-8 out at 1e9.
    p = 1 - special.betainc(b, a, y)
    return patch(p, (p < 0.01) | (a > LARGE), special.betaincc, b, a, y)


def _beta_integral(a: Real, b: Real, x: Real, y: Real, excess: Real, *logs: Real) -> Real:
    def bend(s: Real, n: Real, x: Real, y: Real) -> Real:
        return n * np.log1p(y * np.expm1(x * s) + x * np.expm1(-y * s))

    area = _log_area(excess, (a + b) * x * y, bend, a + b, x, y)
    return log_beta_kernel(a, b, x, y, excess, *logs) + area


def _log_area(slope: Real, curvature: Real, bend: Callable[..., Real], *args: Real) -> Real:
    """The log of the integral over s > 0 of exp(-slope s - bend(s, *args))."""
    span = 36 / (slope / 2 + np.hypot(slope / 2, np.sqrt(18.0) * np.sqrt(curvature)))

    def over_nodes(span: Real, slope: Real, *args: Real) -> Real:
        s = np.multiply.outer(_NODES, span)
        heights = np.exp(-slope * s - bend(s, *args))
        return np.log(_WEIGHTS @ heights * span)

    return in_blocks(over_nodes, span, slope, *args)
