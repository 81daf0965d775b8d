"""Published examples, and formulas that released libraries have had wrong."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import conjugate as cj
import conjugate_families as cf


def test_placenta_previa():
    """Gelman et al., Bayesian Data Analysis, 3rd edition, section 2.4."""
    theta = cf.BetaBinomial(alpha=1, beta=1).update(437, trials=980).parameter
    assert theta.interval(0.95) == approx((0.415065492455, 0.477199770629), abs=1e-12)
    assert theta.cdf(0.485) == approx(0.992825988561, abs=1e-12)


def test_euro_coin():
    """MacKay, Information Theory, Inference, and Learning Algorithms."""
    flat = cf.BetaBernoulli(alpha=1, beta=1)
    of_sequence = flat.log_evidence([1] * 140 + [0] * 110)
    assert of_sequence == approx(-174.027614056153, abs=1e-11)
    assert flat.log_evidence(140, trials=250) == approx(-5.525452939132, abs=1e-11)
    assert math.exp(of_sequence) * 2**250 == approx(0.476723359161, abs=1e-11)


def test_asthma_mortality():
    """Gelman et al., Bayesian Data Analysis, 3rd edition."""
    posterior = cf.GammaPoisson(shape=3, rate=5).update(30, exposure=20)
    assert posterior == cf.GammaPoisson(shape=33, rate=25)
    assert posterior.parameter.sf(1) == approx(0.928543968760, abs=1e-12)


@pytest.mark.parametrize(
    "prior",
    [cf.GammaExponential(shape=3, rate=300), cf.GammaWeibull(shape=3, rate=300, known_shape=1)],
)
def test_lung_cancer_survival(prior, shared_data):
    """The data of Loprinzi et al. (1994); the figures are recomputed at high precision."""
    lung = pd.read_csv(shared_data("lung.csv"))
    censored = lung["status"] == 1
    posterior = prior.update(lung["time"], censored=censored)
    assert (posterior.shape, posterior.rate) == (168, 69893)
    assert posterior.predictive().sf(365) == approx(0.416837772447, abs=1e-12)
    evidence = prior.log_evidence(lung["time"], censored=censored)
    assert evidence == approx(-1166.391489706664, abs=1e-9)


def test_iq():
    """Albert, Bayesian Computation with R."""
    prior = cf.NormalKnownVariance(mean=100, sd=12.16, noise_sd=15)
    for data in [[125, 150, 141, 144], prior.summary_from(count=4, mean=140)]:
        posterior = prior.update(data)
        assert posterior.mean == approx(128.976834695633, abs=1e-11)
        assert posterior.sd == approx(6.383468789830, abs=1e-11)


def test_speed_of_light(shared_data):
    """Newcomb's data in Bayesian Data Analysis, 3rd edition, which rounds the top end to 28.8."""
    times = pd.read_csv(shared_data("newcomb.csv"))["dat"]
    prior = cf.NormalInverseGamma.reference()
    for data in [times, prior.summary_from(count=66, mean=times.mean(), sd=times.std())]:
        posterior = prior.update(data)
        interval = posterior.parameter.marginal("mean").interval(0.95)
        assert interval == approx((23.570590683774, 28.853651740468), abs=1e-11)
    # No replicate of the experiment should come near the least value that he saw.
    assert 66 * posterior.predictive().cdf(times.min()) < 1e-5


def test_robust_mixture_prior():
    """The documentation of RBesT."""
    parts = [cf.BetaBinomial(alpha=4, beta=10), cf.BetaBinomial(alpha=1, beta=1)]
    posterior = cj.Mixture(components=parts, probabilities=[0.5, 0.5]).update(18, trials=20)
    assert posterior.probabilities == approx([0.002672947759, 0.997327052241], abs=1e-12)
    assert posterior.parameter.interval(0.95) == approx((0.692776303935, 0.969479514050), abs=1e-11)


def test_exponential_waits_add_their_number_to_the_shape():
    posterior = cf.GammaExponential(shape=1, rate=1).update([4, 6])
    assert posterior == cf.GammaExponential(shape=3, rate=11)


def test_poisson_predictive_shares_one_rate_over_the_exposure():
    assert cf.GammaPoisson(shape=2, rate=1).predictive(exposure=10).var() == approx(220)


def test_poisson_predictive_keeps_the_digits_of_a_huge_rate():
    predictive = cf.GammaPoisson(shape=3e16, rate=1e16).predictive()
    assert predictive.sf(0) == approx(-math.expm1(-3), rel=1e-12)


def test_geometric_predictive_starts_at_one_and_sums_to_one():
    predictive = cf.BetaGeometric(alpha=1, beta=1).predictive()
    assert predictive.pmf([0, 1, 2]) == approx([0, 1 / 2, 1 / 6])
    assert predictive.pmf(np.arange(1000)).sum() == approx(1 - 1 / 1000, rel=1e-10)


def test_bernoulli_predictive_is_the_chance_of_success():
    assert cf.BetaBernoulli(alpha=2, beta=5).predictive().pmf(1) == approx(2 / 7)


def test_von_mises_concentrations_add():
    assert (
        cf.VonMises(direction=0, concentration=1, noise_concentration=2).update(0).concentration
        == 3
    )


def test_finite_lot():
    unseen = cf.BetaBinomial(alpha=1, beta=1).update(2, trials=10).predictive(trials=90)
    assert 2 + unseen.mean() == approx(24.5)
    # By Bayes' rule on the lot's total, with a hypergeometric likelihood and a flat prior.
    ways = np.array(
        [math.comb(total, 2) * math.comb(100 - total, 8) for total in range(101)], float
    )
    assert unseen.pmf(np.arange(101) - 2) == approx(ways / ways.sum(), rel=1e-10)


def test_twelve_of_twelve():
    assert cf.BetaBernoulli(alpha=1, beta=1).log_evidence([1] * 12) == approx(-math.log(13))
