"""The textbook evidence of each family of single numbers, in mpmath, and cases to try it on.

The library never takes a ratio of normalising constants, so these are independent of it.
A row is a dict of ``x``, its weight ``w`` and its covariates.
"""

import mpmath as mp
import numpy as np

import conjugate_families as cf
from tests.probability.sweep import any_shape, log_beta, log_uniform

DIGITS = 80


def exact_log_evidence(prior, x, weights=1.0, **covariates):
    """log p(x), taking every float as exact."""
    columns = dict(zip(["x", "w", *covariates], [x, weights, *covariates.values()], strict=True))
    table = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, columns.values())))
    with mp.workdps(DIGITS):
        rows = [dict(zip(columns, map(mp.mpf, row), strict=True)) for row in table.tolist()]
        fields = {name: mp.mpf(getattr(prior, name)) for name in prior.schema.fields}

        def total(term):
            return mp.fsum(row["w"] * term(_Row(row)) for row in rows if row["w"])

        return EVIDENCE[type(prior)](total, rows=rows, **fields)


class _Row:
    trials = exposure = 1
    censored = 0
    row_sd = None

    def __init__(self, values):
        self.__dict__.update(values)


def _log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def _beta(alpha, beta, successes, failures):
    return log_beta(alpha + successes, beta + failures) - log_beta(alpha, beta)


def _gamma(shape, rate, events, exposure):
    after = mp.loggamma(shape + events) - (shape + events) * mp.log(rate + exposure)
    return after - mp.loggamma(shape) + shape * mp.log(rate)


def _binomial(total, alpha, beta, **_):
    ways = total(lambda r: _log_choose(r.trials, r.x))
    return ways + _beta(alpha, beta, total(lambda r: r.x), total(lambda r: r.trials - r.x))


def _geometric(total, alpha, beta, **_):
    return _beta(alpha, beta, total(lambda r: 1), total(lambda r: r.x - 1))


def _negative_binomial(total, alpha, beta, **_):
    ways = total(lambda r: _log_choose(r.x + r.successes - 1, r.x))
    return ways + _beta(alpha, beta, total(lambda r: r.successes), total(lambda r: r.x))


def _poisson(total, shape, rate, **_):
    base = total(lambda r: r.x * mp.log(r.exposure) - mp.loggamma(r.x + 1))
    return base + _gamma(shape, rate, total(lambda r: r.x), total(lambda r: r.exposure))


def _exponential(total, shape, rate, **_):
    return _gamma(shape, rate, total(lambda r: 1 - r.censored), total(lambda r: r.x))


def _weibull(total, shape, rate, known_shape, **_):
    k = known_shape
    base = total(lambda r: (1 - r.censored) * mp.log(k * r.x ** (k - 1)))
    return base + _gamma(shape, rate, total(lambda r: 1 - r.censored), total(lambda r: r.x**k))


def _gamma_gamma(total, shape, rate, known_shape, **_):
    base = total(lambda r: (known_shape - 1) * mp.log(r.x) - mp.loggamma(known_shape))
    return base + _gamma(shape, rate, total(lambda r: known_shape), total(lambda r: r.x))


def _inverse_gamma(total, shape, rate, known_shape, **_):
    base = total(lambda r: -(known_shape + 1) * mp.log(r.x) - mp.loggamma(known_shape))
    return base + _gamma(shape, rate, total(lambda r: known_shape), total(lambda r: 1 / r.x))


def _pareto(total, shape, rate, minimum, **_):
    exposure = total(lambda r: mp.log(r.x / minimum))
    return _gamma(shape, rate, total(lambda r: 1), exposure) - total(lambda r: mp.log(r.x))


def _known_mean(total, shape, scale, known_mean, **_):
    n, squares = total(lambda r: 1), total(lambda r: (r.x - known_mean) ** 2)
    return _gamma(shape, scale, n / 2, squares / 2) - n / 2 * mp.log(2 * mp.pi)


def _known_variance(total, mean, sd, noise_sd, **_):
    def precision(row):
        return (row.row_sd or noise_sd) ** -2

    after = sd**-2 + total(precision)
    pull = total(lambda r: precision(r) * (r.x - mean))
    squares = total(lambda r: precision(r) * (r.x - mean) ** 2) - pull**2 / after
    base = total(lambda r: mp.log(precision(r) / (2 * mp.pi)))
    return (base - squares - mp.log(after * sd**2)) / 2


def _normal(total, mean, kappa, alpha, beta, transform=lambda x: x, **_):
    n, pull = total(lambda r: 1), total(lambda r: transform(r.x) - mean)
    squares = total(lambda r: (transform(r.x) - mean) ** 2) - pull**2 / (kappa + n)
    base = mp.log(kappa / (kappa + n)) - n * mp.log(2 * mp.pi)
    return base / 2 + _gamma(alpha, beta, n / 2, squares / 2)


def _log_normal(total, log_mean, **rest):
    return _normal(total, log_mean, transform=mp.log, **rest) - total(lambda r: mp.log(r.x))


def _uniform(total, shape, scale, rows):
    after, bound = shape + total(lambda r: 1), max(scale, *[row["x"] for row in rows if row["w"]])
    return mp.log(shape / after) + shape * mp.log(scale) - after * mp.log(bound)


def _von_mises(total, direction, concentration, noise_concentration, **_):
    def log_area(k):
        return mp.log(2 * mp.pi * mp.besseli(0, k))

    arrow = concentration * mp.expj(direction) + noise_concentration * total(lambda r: mp.expj(r.x))
    noise = total(lambda r: 1) * log_area(noise_concentration)
    return log_area(abs(arrow)) - log_area(concentration) - noise


EVIDENCE = {
    cf.BetaBernoulli: _binomial,
    cf.BetaBinomial: _binomial,
    cf.BetaGeometric: _geometric,
    cf.BetaNegativeBinomial: _negative_binomial,
    cf.GammaPoisson: _poisson,
    cf.GammaExponential: _exponential,
    cf.GammaWeibull: _weibull,
    cf.GammaGamma: _gamma_gamma,
    cf.GammaInverseGamma: _inverse_gamma,
    cf.GammaPareto: _pareto,
    cf.NormalKnownMean: _known_mean,
    cf.NormalKnownVariance: _known_variance,
    cf.NormalInverseGamma: _normal,
    cf.LogNormal: _log_normal,
    cf.ParetoUniform: _uniform,
    cf.VonMises: _von_mises,
}


def wide_case(family, rng, n):
    """A prior from anywhere in the promised range, with n rows that it expects or that it does not.

    Data that agree with a sharp prior are the hard case: huge terms then cancel to a small answer.
    """
    draw = _Draws(rng, n)
    prior = family(**{name: draw.field(family, name) for name in family.schema.fields})
    covariates = {name: draw.covariate(name) for name in family.covariates}
    source = prior
    if rng.random() < 0.35:
        source = prior.replace(
            **{it: draw.field(family, it) for it in prior.schema.hyperparameters}
        )
    theta = source.parameter.rvs(random_state=rng) if rng.random() < 0.5 else None
    theta = source.parameter.centre() if theta is None or not _is_tame(theta) else theta
    x = source.likelihood(theta, **covariates).rvs(n, rng)
    return prior, _within_range(prior, x), covariates


def _is_tame(theta):
    values = theta.values() if isinstance(theta, dict) else [theta]
    return all(1e-15 < abs(value) < 1e15 for value in values)


def _within_range(prior, x):
    domain = prior.observation
    if domain.whole:
        return np.minimum(x, 1e12)
    if domain.low < 0:
        return x
    reach = 1e30 ** min(1 / prior.known_shape if type(prior) is cf.GammaWeibull else 1, 1)
    return np.clip(x, 1 / reach, reach)


class _Draws:
    def __init__(self, rng, n):
        self.rng, self.n, self.is_sharp = rng, n, rng.random() < 0.5

    def field(self, family, name):
        rng = self.rng
        if name in ("mean", "known_mean"):
            return float(rng.choice([0, 1e9, -1e9]) + rng.normal(0, 10))
        if name in ("direction", "log_mean"):
            return rng.uniform(-7, 7)
        if name == "known_shape" and family is cf.GammaWeibull:
            return log_uniform(rng, 0.05, 50)
        if name == "beta" and family is cf.LogNormal:
            # log x is rounded at 1e-15, so values must differ before their sixth digit.
            return log_uniform(rng, 1e2, 1e12) if self.is_sharp else log_uniform(rng, 1e-6, 1e3)
        if name == "alpha" and family is cf.LogNormal and not self.is_sharp:
            return log_uniform(rng, 1e-6, 1e4)
        if name in ("sd", "noise_sd", "minimum"):
            return log_uniform(rng, 1e-6, 1e6)
        return any_shape(rng)

    def covariate(self, name):
        if name == "censored":
            return self.rng.random(self.n) < 0.3
        if name in ("row_sd", "exposure"):
            return log_uniform(self.rng, 1e-5, 1e5) * self.rng.uniform(0.1, 10, self.n)
        return np.ceil([any_shape(self.rng) for _ in range(self.n)])
