"""Mixtures and hurdles against published figures, mpmath and their own parts."""

import mpmath
import numpy as np
import pytest

import conjugate as cj
from conjugate_families import (
    BetaBernoulli,
    BetaGeometric,
    GammaExponential,
    GammaPareto,
    GammaPoisson,
    LogNormal,
    NormalKnownVariance,
    ParetoUniform,
)

FLAT = BetaBernoulli(alpha=1, beta=1)


def mixture(*shapes, probabilities=None):
    components = [BetaBernoulli(alpha=a, beta=b) for a, b in shapes]
    even = [1 / len(shapes)] * len(shapes)
    return cj.Mixture(components=components, probabilities=probabilities or even)


def test_the_robust_prior_of_rbests_documentation():
    posterior = mixture((4, 10), (1, 1)).update(18, trials=20)
    assert posterior.probabilities == pytest.approx([0.002672947759, 0.997327052241], abs=1e-12)
    interval = posterior.parameter.interval(0.95)
    assert interval == pytest.approx((0.692776303935, 0.969479514050), abs=1e-11)


@pytest.mark.parametrize(
    "shapes",
    [
        [(1e12, 3e12), (1, 2)],
        [(1e-6, 2e-6), (5, 1), (3e11, 1e11)],
        [(9e11, 1e11), (3e8, 7e8), (3.0001e8, 7e8)],
    ],
)
@pytest.mark.parametrize(("x", "n"), [(3, 10), (3e5, 1e6), (3e11, 1e12)])
def test_probabilities_and_evidence_at_every_scale(shapes, x, n):
    prior = mixture(*shapes)
    with mpmath.workdps(60):
        terms = [
            mpmath.binomial(n, x) * mpmath.beta(a + x, b + n - x) / mpmath.beta(a, b)
            for a, b in (map(mpmath.mpf, pair) for pair in shapes)
        ]
        logs = [float(mpmath.log(term / sum(terms))) for term in terms]
        evidence = float(mpmath.log(sum(terms) / len(terms)))
    assert prior.update(x, trials=n).log_probabilities == pytest.approx(logs, rel=1e-9, abs=1e-9)
    assert prior.log_evidence(x, trials=n) == pytest.approx(evidence, rel=1e-9)


def test_a_component_of_probability_zero_has_no_effect():
    prior = mixture((90, 1), (2, 5), probabilities=[0, 1])
    alone = BetaBernoulli(alpha=2, beta=5)
    assert prior.update([1] * 40).parameter.cdf(0.8) == pytest.approx(
        alone.update([1] * 40).parameter.cdf(0.8), rel=1e-12
    )
    assert prior.log_evidence([1] * 40) == pytest.approx(alone.log_evidence([1] * 40), rel=1e-12)


def test_a_component_too_improbable_for_a_float_can_recover():
    prior = mixture((1e5, 9e5), (9e5, 1e5))
    swung = prior.update(1000, trials=1000)
    assert swung.probabilities[0] == 0
    assert swung.update(0, trials=1000).probabilities == pytest.approx([0.5, 0.5])


def test_components_whose_supports_differ():
    parts = [ParetoUniform(shape=2, scale=1), ParetoUniform(shape=50, scale=9)]
    posterior = cj.Mixture(components=parts, probabilities=[0.01, 0.99]).update([0.5, 3])
    evidence = np.array([0.01 * 2 / (4 * 3**4), 0.99 * 50 / (52 * 9**2)])
    assert posterior.probabilities == pytest.approx(evidence / evidence.sum(), rel=1e-12)


@pytest.mark.parametrize(
    ("components", "probabilities", "message"),
    [
        ([FLAT, GammaPoisson(shape=1, rate=1)], [0.5, 0.5], "GammaPoisson, not BetaBernoulli"),
        ([NormalKnownVariance(mean=0, sd=1, noise_sd=s) for s in (1, 2)], [0.5, 0.5], "noise_sd"),
        ([GammaPoisson.reference()], [1], "improper"),
        ([FLAT, FLAT], [0.5, 0.6], "sum to 1.1"),
        ([FLAT, FLAT], [1.5, -0.5], r"probabilities\[0\] is 1.5"),
        ([FLAT, FLAT], [1], "one per probability"),
        ([FLAT, 3], [0.5, 0.5], "not a belief"),
    ],
)
def test_bad_mixtures(components, probabilities, message):
    with pytest.raises(cj.InvalidPriorError, match=message):
        cj.Mixture(components=components, probabilities=probabilities)


@pytest.mark.parametrize(
    "amount",
    [
        GammaExponential(shape=3, rate=20),
        GammaPareto(shape=3, rate=2, minimum=4),
        LogNormal(log_mean=1, kappa=2, alpha=3, beta=1),
        BetaGeometric(alpha=3, beta=4),
        ParetoUniform(shape=3, scale=0.5),
    ],
)
def test_a_hurdle_is_its_two_parts(amount):
    data, prior = np.array([0, 5, 0, 0, 12, 7, 0]), cj.Hurdle(occurrence=FLAT, amount=amount)
    posterior = prior.update(data)
    assert posterior.occurrence == BetaBernoulli(alpha=4, beta=5)
    assert cj.allclose(posterior.amount, amount.update([5, 12, 7]))
    assert cj.allclose(prior.update([0, 0]).amount, amount)
    parts = FLAT.log_evidence(data > 0) + amount.log_evidence([5, 12, 7])
    assert prior.log_evidence(data) == pytest.approx(parts, rel=1e-12)
    assert posterior.predictive().cdf(0) == pytest.approx(5 / 9)
    assert posterior.predictive().sf(6) == pytest.approx(
        4 / 9 * posterior.amount.predictive().sf(6)
    )


def test_bad_hurdles():
    with pytest.raises(cj.InvalidPriorError, match="mass at zero"):
        cj.Hurdle(occurrence=FLAT, amount=GammaPoisson(shape=1, rate=1))
    waits = GammaExponential(shape=1, rate=1)
    with pytest.raises(cj.InvalidPriorError, match="0 or 1"):
        cj.Hurdle(occurrence=GammaPoisson(shape=1, rate=1), amount=waits)
    with pytest.raises(cj.InvalidDataError, match=r"data\[1\] is -3, but must be 0, or else"):
        cj.Hurdle(occurrence=FLAT, amount=waits).update([0, -3])


def test_a_mixture_of_hurdles_is_ranked_by_expected_value():
    def shop(buyers):
        occurrence = BetaBernoulli(alpha=buyers, beta=1000 - buyers)
        return cj.Hurdle(occurrence=occurrence, amount=GammaExponential(shape=500, rate=5000))

    mixed = cj.Mixture(components=[shop(100), shop(500)], probabilities=[0.25, 0.75])
    result = cj.compare({"mixed": mixed, "plain": shop(300)}, rng=0)
    assert result.prob_best["mixed"] == pytest.approx(0.75, abs=0.01)


def test_a_censored_row_is_not_passed_off_as_a_density():
    prior = cj.Hurdle(
        occurrence=BetaBernoulli(alpha=1, beta=1), amount=GammaExponential(shape=2, rate=3)
    )
    whole = prior.predictive(method="numeric").logpdf(4.0)
    assert whole == pytest.approx(np.log(0.5 * 2 * 3**2 / 7**3))
    with pytest.raises(cj.UnsupportedError, match="censored"):
        prior.predictive(method="numeric", censored=True).logpdf(4.0)


@pytest.mark.parametrize("spends", [[25, 15], []])
def test_a_hurdle_starts_from_totals(spends):
    prior = cj.Hurdle(
        occurrence=BetaBernoulli(alpha=1, beta=1), amount=GammaExponential(shape=2, rate=30)
    )
    totals = prior.summary_from(
        occurrence={"successes": len(spends), "trials": len(spends) + 3},
        amount={"events": 2, "exposure": 40} if spends else {},
    )
    assert prior.update(totals) == prior.update([0, 0, 0, *spends])
