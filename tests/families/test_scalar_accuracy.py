"""Evidence and predictives of the families of single numbers, against mpmath and quadrature."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

import conjugate_families as cf
from tests.families.scalar_oracles import DIGITS, EVIDENCE, exact_log_evidence, wide_case
from tests.probability.sweep import (
    any_shape,
    generators,
    log_beta_tails,
    log_error,
    noted,
    tail_error,
)

every_family = pytest.mark.parametrize("family", EVIDENCE, ids=lambda it: it.__name__)


def cases(name, family, count):
    for rng in generators(name + family.__name__, count):
        yield rng, *wide_case(family, rng, int(rng.choice([1, 2, 7])))


def first_row(covariates):
    return {name: float(column[0]) for name, column in covariates.items() if name != "censored"}


@every_family
def test_evidence(family):
    for _, prior, x, covariates in cases("evidence", family, 40):
        exact = exact_log_evidence(prior, x, **covariates)
        error = log_error(prior.log_evidence(x, **covariates), exact)
        assert noted("log evidence, scalar data", error) < 1e-9, (prior, x, covariates)


@every_family
def test_evidence_of_up_to_1e12_rows(family):
    for rng, prior, x, covariates in cases("weighted", family, 40):
        counted = covariates.get("trials", covariates.get("successes", 1))
        weights = np.minimum([any_shape(rng) for _ in x], 1e12 / counted)
        got = prior.log_evidence(x, weights=weights, **covariates)
        exact = exact_log_evidence(prior, x, weights, **covariates)
        error = noted("log evidence, up to 1e12 rows", log_error(got, exact))
        assert error < 1e-9, (prior, x, weights, covariates)


@every_family
def test_predictive_density(family):
    for _, prior, x, covariates in cases("predictive", family, 40):
        predictive = prior.predictive(**first_row(covariates))
        got = (predictive.logpmf if predictive.discrete else predictive.logpdf)(x[0])
        exact = exact_log_evidence(prior, x[0], **first_row(covariates))
        assert noted("log predictives", log_error(got, exact)) < 1e-9, (prior, x[0], covariates)


def odds_survival(a, b, odds):
    """log P(B / (1 - B) > odds), for B ~ Beta(a, b)."""
    return log_beta_tails(a, b, odds / (1 + odds), 1 / (1 + odds))[1]


def t_survival(distance, alpha, beta):
    """log P(N(0, v) > distance), for v ~ InverseGamma(alpha, beta)."""
    if not distance:
        return -mp.log(2)
    outer = odds_survival(0.5, alpha, distance**2 / (2 * beta)) - mp.log(2)
    return outer if distance > 0 else mp.log(-mp.expm1(outer))


def uniform_survival(x, shape, scale):
    if x < scale:
        return mp.log1p(-x / scale * shape / (shape + 1))
    return shape * mp.log(scale / x) - mp.log1p(shape)


LOG_SURVIVAL = {
    cf.BetaGeometric: lambda x, alpha, beta: mp.log(mp.rf(beta, x) / mp.rf(alpha + beta, x)),
    cf.GammaExponential: lambda x, shape, rate: -shape * mp.log1p(x / rate),
    cf.GammaWeibull: lambda x, shape, rate, k: -shape * mp.log1p(x**k / rate),
    cf.GammaPareto: lambda x, shape, rate, least: -shape * mp.log1p(mp.log(x / least) / rate),
    cf.GammaGamma: lambda x, shape, rate, k: odds_survival(k, shape, x / rate),
    cf.GammaInverseGamma: lambda x, shape, rate, k: odds_survival(shape, k, x * rate),
    cf.NormalKnownMean: lambda x, shape, scale, mean: t_survival(x - mean, shape, scale),
    cf.NormalKnownVariance: lambda x, m, sd, noise: mp.log(mp.ncdf((m - x) / mp.hypot(sd, noise))),
    cf.NormalInverseGamma: lambda x, m, k, a, b: t_survival(x - m, a, b * (1 + 1 / k)),
    cf.LogNormal: lambda x, m, k, a, b: t_survival(mp.log(x) - m, a, b * (1 + 1 / k)),
    cf.ParetoUniform: uniform_survival,
}


@pytest.mark.parametrize("family", LOG_SURVIVAL, ids=lambda it: it.__name__)
def test_predictive_tail(family):
    for _, prior, x, _ in cases("tail", family, 12):
        with mp.workdps(DIGITS):
            numbers = [x[0], *[getattr(prior, name) for name in prior.schema.fields]]
            exact = LOG_SURVIVAL[family](*map(mp.mpf, numbers))
            error = tail_error(prior.predictive().logsf(x[0]), exact)
            assert noted("predictive tails", error) < 1e-8, (prior, x[0])


BETA, GAMMA = {"alpha": 2.5, "beta": 4.0}, {"shape": 3.5, "rate": 1.7}
ON_UNIT, ON_HALF_LINE = stats.beta(2.5, 4), stats.gamma(3.5, scale=1 / 1.7)

# Each model as scipy spells it, which pins down the parameterisation.
MODELS = [
    (cf.BetaBinomial(**BETA), ON_UNIT, lambda x, t: stats.binom.pmf(x, 6, t), {"trials": 6}),
    (cf.BetaGeometric(**BETA), ON_UNIT, stats.geom.pmf, {}),
    (
        cf.BetaNegativeBinomial(**BETA),
        ON_UNIT,
        lambda x, t: stats.nbinom.pmf(x, 3, t),
        {"successes": 3},
    ),
    (
        cf.GammaPoisson(**GAMMA),
        ON_HALF_LINE,
        lambda x, t: stats.poisson.pmf(x, 2 * t),
        {"exposure": 2},
    ),
    (cf.GammaExponential(**GAMMA), ON_HALF_LINE, lambda x, t: stats.expon.pdf(x, 0, 1 / t), {}),
    (
        cf.GammaWeibull(**GAMMA, known_shape=0.7),
        ON_HALF_LINE,
        lambda x, t: stats.weibull_min.pdf(x, 0.7, 0, t ** (-1 / 0.7)),
        {},
    ),
    (
        cf.GammaWeibull(**GAMMA, known_shape=0.7),
        ON_HALF_LINE,
        lambda x, t: stats.weibull_min.sf(x, 0.7, 0, t ** (-1 / 0.7)),
        {"censored": True},
    ),
    (
        cf.GammaGamma(**GAMMA, known_shape=2.2),
        ON_HALF_LINE,
        lambda x, t: stats.gamma.pdf(x, 2.2, 0, 1 / t),
        {},
    ),
    (
        cf.GammaInverseGamma(**GAMMA, known_shape=2.2),
        ON_HALF_LINE,
        lambda x, t: stats.invgamma.pdf(x, 2.2, 0, t),
        {},
    ),
    (
        cf.GammaPareto(**GAMMA, minimum=0.8),
        ON_HALF_LINE,
        lambda x, t: stats.pareto.pdf(x, t, 0, 0.8),
        {},
    ),
    (
        cf.NormalKnownMean(shape=3.5, scale=1.7, known_mean=2.4),
        stats.invgamma(3.5, scale=1.7),
        lambda x, t: stats.norm.pdf(x, 2.4, np.sqrt(t)),
        {},
    ),
    (
        cf.NormalKnownVariance(mean=1, sd=2, noise_sd=9),
        stats.norm(1, 2),
        lambda x, t: stats.norm.pdf(x, t, [1, 2, 3]),
        {"row_sd": [1, 2, 3]},
    ),
    (
        cf.ParetoUniform(shape=3.5, scale=1.7),
        stats.pareto(3.5, scale=1.7),
        lambda x, t: stats.uniform.pdf(x, 0, t),
        {},
    ),
    (
        cf.VonMises(direction=1, concentration=0.6, noise_concentration=2.2),
        stats.vonmises(0.6, loc=1),
        lambda x, t: stats.vonmises.pdf(x, 2.2, t),
        {},
    ),
]


@pytest.mark.parametrize(
    ("prior", "unknown", "density", "covariates"), MODELS, ids=[it[0].schema.name for it in MODELS]
)
def test_bayes_rule_by_quadrature(prior, unknown, density, covariates):
    x = np.array([1.0, 4.0, 2.0])

    def joint(theta):
        return unknown.pdf(theta) * np.prod(density(x, theta))

    posterior = prior.update(x, **covariates).parameter
    low, high = posterior.ppf(1e-13), posterior.isf(1e-13)
    evidence = integrate.quad(joint, low, high, epsabs=0, epsrel=1e-11)[0]
    assert prior.log_evidence(x, **covariates) == pytest.approx(np.log(evidence), abs=1e-9)
    theta = posterior.ppf(0.3)
    assert posterior.pdf(theta) == pytest.approx(joint(theta) / evidence, rel=1e-9)


@pytest.mark.parametrize(
    ("family", "location", "density"),
    [
        (cf.NormalInverseGamma, "mean", stats.norm.pdf),
        (cf.LogNormal, "log_mean", lambda x, m, sd: stats.lognorm.pdf(x, sd, 0, np.exp(m))),
    ],
)
def test_joint_bayes_rule_on_a_grid(family, location, density):
    """The trapezoid rule converges geometrically on such smooth, fast-falling integrands."""
    prior, x = family(**{location: 0.3}, kappa=0.7, alpha=2.5, beta=1.9), [1.0, 4.0, 2.0]
    z, log_variance = np.meshgrid(np.arange(-8, 8, 0.05), np.arange(-4, 10, 0.05))
    variance, sd = np.exp(log_variance), np.exp(log_variance / 2)
    mean = np.clip(1 + z * sd, -300, 300)
    joint = stats.invgamma.pdf(variance, 2.5, 0, 1.9) * stats.norm.pdf(mean, 0.3, sd / 0.7**0.5)
    joint *= np.prod([density(value, mean, sd) for value in x], axis=0) * variance * sd * 0.05**2
    assert prior.log_evidence(x) == pytest.approx(np.log(joint.sum()), abs=1e-9)
    unknown = prior.update(x).parameter
    for name, values in zip(unknown.names, [mean, variance], strict=True):
        assert unknown.marginal(name).mean() == pytest.approx(np.average(values, weights=joint))
