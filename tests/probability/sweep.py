"""Seeded sweeps against mpmath, and oracles that stay right at any shape.

``SWEEP=20 pytest tests/probability`` runs twenty times as many cases as the usual slice.
"""

import os
import zlib
from collections import defaultdict

import mpmath as mp
import numpy as np

DIGITS = 60
WIDTH = int(os.environ.get("SWEEP", "1"))
ERRORS = defaultdict(list)


def noted(what, error):
    """Pass an error on, and keep it for the table that ends a widened run."""
    ERRORS[what].append(float(error))
    return error


def generators(name, count):
    """A generator for each case of a sweep. A wider sweep begins with the same cases."""
    seed = zlib.crc32(name.encode())
    return [np.random.default_rng([seed, case]) for case in range(count * WIDTH)]


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def any_shape(rng):
    """A shape from 1e-6 to 1e12: often an ordinary one, a round one or one at an end."""
    ordinary, round_one = log_uniform(rng, 0.1, 3e3), 10.0 ** rng.integers(-6, 13)
    wide = log_uniform(rng, 1e-6, 1e12), log_uniform(rng, 1e-6, 1e12)
    return float(rng.choice([ordinary, round_one, *wide, rng.choice([1e-6, 0.5, 1, 2, 1e12])]))


def log_error(got, exact):
    """The error of a log density, in the units of the promise: max(1, |value|)."""
    if got == float(exact):
        return 0.0
    return float(abs(got - exact) / max(1, abs(exact)))


def tail_error(log_got, log_exact):
    """The relative error of a probability or, once that underflows, of its log."""
    if log_exact < -745:
        return log_error(log_got, log_exact)
    return float(abs(log_got - log_exact))


def log_gamma_tails(a, x):
    """log P(G <= x) and log P(G > x) for G ~ Gamma(a, 1). mpmath's own stalls at large shapes."""
    a, x = mp.mpf(a), mp.mpf(x)
    kernel = a * mp.log(x) - x - mp.loggamma(a)
    if a > 1e4 and abs(x - a) < 3 * mp.sqrt(a):
        below = _area_below(lambda u: a * u - mp.exp(u), mp.log(x), 1 / mp.sqrt(a))
        return _both(kernel + mp.log(below))
    if x < a + 3:
        value = _fraction(a, lambda n: ((n // 2 if n % 2 == 0 else -a - n // 2) * x, a + n))
        return _both(kernel - mp.log(value))
    value = _fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a))
    return _both(kernel - mp.log(value))[::-1]


def log_beta_tails(a, b, x, y):
    """log P(B <= x) and log P(B > x) for B ~ Beta(a, b), where y = 1 - x."""
    a, b, x, y = map(mp.mpf, (a, b, x, y))
    if x * (b + 1) > y * (a + 1):
        return log_beta_tails(b, a, y, x)[::-1]
    kernel = a * mp.log(x) + b * mp.log(y) - log_beta(a, b)
    sd = mp.sqrt(1 / a + 1 / b)
    if min(a, b) > 1e4 and abs(mp.log(x * b / (y * a))) < 3 * sd:
        below = _area_below(lambda u: a * u - (a + b) * mp.log1p(mp.exp(u)), mp.log(x / y), sd)
        return _both(kernel + mp.log(below))

    def term(n):
        m = n // 2
        top = m * (b - m) if n % 2 == 0 else -(a + m) * (a + b + m)
        return top * x / ((a + n - 1) * (a + n)), 1

    return _both(kernel - mp.log(a * _fraction(mp.mpf(1), term)))


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def _both(log_p):
    return log_p, mp.log(-mp.expm1(log_p))


def _area_below(log_f, u, sd):
    top = log_f(u)
    with mp.workdps(35):
        return sd * mp.quad(
            lambda s: mp.exp(log_f(u - s * sd) - top), [0, 4, 8, 16], method="gauss-legendre"
        )


def _fraction(first, term):
    """first + a1 / (b1 + a2 / (b2 + ...)), where term(n) = (an, bn), by Lentz's method."""
    value, c, d, settled = first, first, 0, 0
    for n in range(1, 100_000):
        top, bottom = term(n)
        c, d = bottom + top / c, 1 / (bottom + top * d)
        value *= c * d
        settled = settled + 1 if abs(c * d - 1) < 1e-25 else 0
        if settled == 2 or top == 0:
            return value
    raise AssertionError("the oracle's continued fraction did not converge")
