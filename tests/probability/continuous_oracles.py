"""Each continuous distribution at random parameters, beside its textbook formulas in mpmath."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp

from conjugate import probability as pr
from tests.probability.sweep import (
    any_shape,
    log_beta,
    log_beta_tails,
    log_gamma_tails,
    log_uniform,
)


class Exact(NamedTuple):
    log_density: Callable
    log_tails: Callable
    moment: Callable | None = None  # E X^r
    entropy: Callable | None = None


def gamma(a, rate):
    a, rate = mp.mpf(a), mp.mpf(rate)
    return Exact(
        lambda x: a * mp.log(rate) + (a - 1) * mp.log(x) - rate * x - mp.loggamma(a),
        lambda x: log_gamma_tails(a, rate * x),
        lambda r: mp.rf(a, r) / rate**r if a + r > 0 else mp.inf,
        lambda: a - mp.log(rate) + mp.loggamma(a) + (1 - a) * mp.digamma(a),
    )


def beta(a, b):
    a, b, psi = mp.mpf(a), mp.mpf(b), mp.digamma
    return Exact(
        lambda x: (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b),
        lambda x: log_beta_tails(a, b, x, 1 - x),
        lambda r: mp.rf(a, r) / mp.rf(a + b, r),
        lambda: log_beta(a, b) - (a - 1) * psi(a) - (b - 1) * psi(b) + (a + b - 2) * psi(a + b),
    )


def beta_prime(a, b, s):
    a, b, s, psi = mp.mpf(a), mp.mpf(b), mp.mpf(s), mp.digamma
    constant = log_beta(a, b) + mp.log(s)
    return Exact(
        lambda x: (a - 1) * mp.log(x / s) - (a + b) * mp.log1p(x / s) - constant,
        lambda x: log_beta_tails(a, b, x / (x + s), s / (x + s)),
        lambda r: s**r * mp.rf(a, r) * mp.rf(b, -r) if -a < r < b else mp.inf,
        lambda: constant - (a - 1) * psi(a) - (b + 1) * psi(b) + (a + b) * psi(a + b),
    )


def normal(loc, scale):
    loc, scale = mp.mpf(loc), mp.mpf(scale)
    return Exact(
        lambda x: -(((x - loc) / scale) ** 2) / 2 - mp.log(scale * mp.sqrt(2 * mp.pi)),
        lambda x: _halves(x - loc, log_gamma_tails(0.5, ((x - loc) / scale) ** 2 / 2)[1]),
        lambda r: loc if r == 1 else loc**2 + scale**2,
        lambda: mp.log(scale * mp.sqrt(2 * mp.pi * mp.e)),
    )


def student(df, loc, scale):
    df, loc, scale = mp.mpf(df), mp.mpf(loc), mp.mpf(scale)
    constant = mp.log(scale * mp.sqrt(df)) + log_beta(df / 2, mp.mpf(0.5))

    def odds(x):
        return ((x - loc) / scale) ** 2 / df

    def log_tails(x):
        rest = 1 / (1 + odds(x))
        return _halves(x - loc, log_beta_tails(df / 2, 0.5, rest, odds(x) * rest)[0])

    return Exact(
        lambda x: -(df + 1) / 2 * mp.log1p(odds(x)) - constant,
        log_tails,
        lambda r: mp.inf if df <= r else loc if r == 1 else loc**2 + scale**2 * df / (df - 2),
        lambda: constant + (df + 1) / 2 * (mp.digamma((df + 1) / 2) - mp.digamma(df / 2)),
    )


def _halves(side, log_both_tails):
    outer = log_both_tails - mp.log(2)
    return (outer, mp.log1p(-mp.exp(outer)))[:: 1 if side < 0 else -1]


def power(base, exponent):
    e = mp.mpf(exponent)
    return Exact(
        lambda x: base.log_density(x ** (1 / e)) + (1 / e - 1) * mp.log(x) - mp.log(abs(e)),
        lambda x: base.log_tails(x ** (1 / e))[:: 1 if e > 0 else -1],
        lambda r: base.moment(r * e),
    )


def exponentiated(base, scale, moment):
    return Exact(
        lambda x: base.log_density(mp.log(x / scale)) - mp.log(x),
        lambda x: base.log_tails(mp.log(x / scale)),
        moment,
    )


def uniform_pareto(a, s):
    a, s = mp.mpf(a), mp.mpf(s)

    def log_tails(x):
        if x <= s:
            return mp.log(a * x / ((a + 1) * s)), mp.log1p(-a * x / ((a + 1) * s))
        return mp.log1p(-((s / x) ** a) / (a + 1)), a * mp.log(s / x) - mp.log1p(a)

    return Exact(
        lambda x: mp.log(a / (a + 1)) + a * mp.log(s) - (a + 1) * mp.log(max(x, s)),
        log_tails,
        lambda r: a * s**r / ((a - r) * (r + 1)) if r < a else mp.inf,
    )


def circular(direction, log_height, concentration):
    """Tails by quadrature over panels that double in width."""

    def area(start, f=lambda t: 1):
        top, step = log_height(start), 2 / (1 + mp.sqrt(concentration) + concentration * start)
        edges = [start]
        while edges[-1] < mp.pi and log_height(edges[-1]) > top - 45:
            edges.append(min(start + step * 3 ** len(edges), mp.pi))
        width = edges[-1] - start

        def integrand(s):
            with mp.workdps(45):
                return f(start + s * width) * mp.exp(log_height(start + s * width) - top)

        shares = [(edge - start) / width for edge in edges]
        with mp.workdps(13):
            return top, width * mp.quad(integrand, shares, method="gauss-legendre")

    def log_tails(x):
        top, value = area(abs(x - direction))
        return _halves(x - direction, top + mp.log(2 * value))

    def average(f):
        top, value = area(mp.mpf(0), f)
        return 2 * mp.exp(top) * value

    def moment(r):
        if r == 1:
            return mp.mpf(direction)
        return mp.mpf(direction) ** 2 + average(lambda t: t * t * (1 + concentration)) / (
            1 + concentration
        )

    return Exact(
        lambda x: log_height(x - direction),
        log_tails,
        moment,
        lambda: average(lambda t: -log_height(t)),
    )


def log_i0(x):
    return mp.log(mp.besseli(0, x))


def cases(rng):
    """Name -> a function giving the distribution and its oracle, at this generator's parameters."""
    a, b, s = any_shape(rng), any_shape(rng), log_uniform(rng, 1e-12, 1e12)
    loc, k = s * rng.normal() * float(rng.choice([0, 1, 1e4])), log_uniform(rng, 0.05, 50)
    angle, width, m = rng.uniform(-3.2, 3.2), log_uniform(rng, 1e-4, 10), 3 * rng.normal()
    a_, b_, s_ = mp.mpf(a), mp.mpf(b), mp.mpf(s)

    def von_mises():
        constant = mp.log(2 * mp.pi) + log_i0(a_)
        return circular(angle, lambda t: a_ * mp.cos(t) - constant, a_)

    def von_mises_predictive():
        constant = mp.log(2 * mp.pi) + log_i0(a_) + log_i0(b_)
        return circular(angle, lambda t: log_i0(abs(a_ + b_ * mp.expj(t))) - constant, min(a_, b_))

    def pareto_moment(r):
        return a_ * s_**r / (a_ - r) if r < a else mp.inf

    def log_normal_moment(r):
        return mp.exp(r * mp.mpf(m) + (r * mp.mpf(width)) ** 2 / 2)

    return {
        "beta": lambda: (pr.Beta(a, b), beta(a, b)),
        "beta-prime": lambda: (pr.BetaPrime(a, b, s), beta_prime(a, b, s)),
        "gamma": lambda: (pr.Gamma(a, s), gamma(a, s)),
        "inverse-gamma": lambda: (pr.InverseGamma(a, s), power(gamma(a, s), -1)),
        "normal": lambda: (pr.Normal(loc, s), normal(loc, s)),
        "student": lambda: (pr.StudentT(a, loc, s), student(a, loc, s)),
        "exponential": lambda: (pr.Exponential(s), gamma(1, s)),
        "lomax": lambda: (pr.Lomax(a, s), beta_prime(1, a, s)),
        "weibull": lambda: (pr.Weibull(k, s), power(gamma(1, s), 1 / mp.mpf(k))),
        "burr": lambda: (pr.Power(pr.Lomax(a, s), k), power(beta_prime(1, a, s), k)),
        "reciprocal": lambda: (
            pr.Reciprocal(pr.BetaPrime(a, b, s)),
            power(beta_prime(a, b, s), -1),
        ),
        "pareto": lambda: (pr.Pareto(a, s), exponentiated(gamma(1, a), s_, pareto_moment)),
        "log-lomax": lambda: (
            pr.Exp(pr.Lomax(a, b), s),
            exponentiated(beta_prime(1, a, b), s_, lambda r: mp.inf),
        ),
        "log-normal": lambda: (
            pr.Exp(pr.Normal(m, width)),
            exponentiated(normal(m, width), 1, log_normal_moment),
        ),
        "log-t": lambda: (
            pr.Exp(pr.StudentT(a, m, width)),
            exponentiated(student(a, m, width), 1, lambda r: mp.inf),
        ),
        "uniform-pareto": lambda: (pr.UniformPareto(a, s), uniform_pareto(a, s)),
        "von-mises": lambda: (pr.VonMises(angle, a), von_mises()),
        "von-mises-predictive": lambda: (
            pr.VonMisesPredictive(angle, a, b),
            von_mises_predictive(),
        ),
    }
