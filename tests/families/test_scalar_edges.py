"""No data, data far from the prior, ends of the support, and input that must be refused."""

import math
from fractions import Fraction

import numpy as np
import pytest

import conjugate as cj
import conjugate_families as cf
from tests.families.scalar_oracles import exact_log_evidence
from tests.probability.sweep import log_error

NORMAL = cf.NormalInverseGamma(mean=0.3, kappa=0.7, alpha=2.5, beta=1.9)
NOISY = cf.NormalKnownVariance(mean=0.3, sd=0.7, noise_sd=1.9)
COMPASS = cf.VonMises(direction=5.1, concentration=0.7, noise_concentration=1.9)
PRIORS = [
    cf.BetaBernoulli(alpha=0.3, beta=0.7),
    cf.BetaBinomial(alpha=0.3, beta=0.7),
    cf.BetaGeometric(alpha=0.3, beta=0.7),
    cf.BetaNegativeBinomial(alpha=0.3, beta=0.7),
    cf.GammaPoisson(shape=0.3, rate=0.7),
    cf.GammaExponential(shape=0.3, rate=0.7),
    cf.GammaGamma(shape=0.3, rate=0.7, known_shape=1.9),
    cf.GammaInverseGamma(shape=0.3, rate=0.7, known_shape=1.9),
    cf.GammaWeibull(shape=0.3, rate=0.7, known_shape=1.9),
    cf.GammaPareto(shape=0.3, rate=0.7, minimum=0.5),
    cf.NormalKnownMean(shape=0.3, scale=0.7, known_mean=1.9),
    cf.LogNormal(log_mean=0.3, kappa=0.7, alpha=2.5, beta=1.9),
    cf.ParetoUniform(shape=0.3, scale=0.7),
    NOISY,
    NORMAL,
    COMPASS,
]
BY_NAME = {prior.schema.name: prior for prior in PRIORS}


def each_of(priors):
    return pytest.mark.parametrize("prior", priors, ids=lambda it: it.schema.name)


def covariates_for(prior):
    return {name: 9 for name in ("trials", "successes") if name in prior.covariates}


def reference_like(prior):
    return prior.reference(**prior.known)


@each_of(PRIORS)
def test_no_data_gives_the_prior_back_exactly(prior):
    covariates = covariates_for(prior)
    for start in [prior, reference_like(prior)]:
        nothing = start.summarize([2, 3], weights=0, **covariates)
        with np.errstate(all="ignore"):
            assert start.absorb(**nothing.statistics.value) == start
        batch = start.update_each([2, 3], weights=[0, 1], **covariates)
        assert batch[0] == start
        assert cj.allclose(batch[1], start.update(3, **covariates))
    assert prior.log_evidence([2, 3], weights=0, **covariates) == pytest.approx(0, abs=1e-14)


@each_of(PRIORS)
def test_floats_stay_floats(prior):
    posterior = prior.update(2.0, **covariates_for(prior))
    assert {type(getattr(posterior, name)) for name in prior.schema.fields} == {float}
    assert cj.allclose(posterior, prior.update([2], **covariates_for(prior)), rtol=1e-14)


@each_of(PRIORS)
def test_likelihood_has_the_default_covariates(prior):
    theta, defaults = prior.parameter.centre(), {"trials": 1, "exposure": 1, "row_sd": 1.9}
    needed = {name: 1 for name, it in prior.covariates.items() if it.default is None}
    spelt_out = {name: defaults.get(name, 0) for name in prior.covariates} | needed
    assert repr(prior.likelihood(theta, **needed)) == repr(prior.likelihood(theta, **spelt_out))


@each_of(PRIORS)
def test_a_window_forgets_an_outlier(prior):
    covariates = dict.fromkeys(covariates_for(prior), 1e12)
    recent = [2, 5, 3, 4]
    for lead in range(4):
        last = prior.trajectory([2] * lead + [1e12, *recent], window=4, **covariates)[-1]
        assert cj.allclose(last, prior.update(recent, **covariates), rtol=1e-12)


@each_of([it for it in PRIORS if not reference_like(it).is_proper])
def test_a_reference_prior_answers_nothing_until_it_is_proper(prior):
    reference = reference_like(prior)
    for question in [reference.predictive, lambda: reference.log_evidence([2, 3])]:
        with pytest.raises(cj.ImproperPriorError):
            question()
    assert reference.update([2, 3]).is_proper
    assert cj.allclose(reference.update(2).update(3), reference.update([2, 3]))


@pytest.mark.parametrize("data", [[5], [0.1] * 3, [1e9 + 0.1] * 100])
def test_equal_values_say_nothing_about_a_variance(data):
    assert not cf.NormalInverseGamma.reference().update(data).is_proper
    assert not cf.LogNormal.reference().update(data).is_proper


def test_a_flat_prior_gives_the_standard_error():
    posterior = cf.NormalKnownVariance.reference(noise_sd=6).update(
        [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 5]
    )
    assert (posterior.mean, posterior.sd) == (1e9 + 2, 3)


def test_precisions_beyond_floats_are_refused():
    with pytest.raises(cj.InvalidDataError, match="overflows"):
        NOISY.update(1, row_sd=1e-200)
    with pytest.raises(cj.InvalidDataError, match="overflows"):
        cf.NormalKnownVariance(mean=1, sd=1e-200, noise_sd=1).update([1, 2])
    with pytest.raises(cj.ConvergenceError, match="noise_sd is 1e-170"):
        cf.NormalKnownVariance(mean=0, sd=1e-170, noise_sd=1e-170).log_evidence(1e-170)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_evidence_in_extreme_units(unit):
    prior, x = cf.NormalKnownVariance(mean=unit, sd=2 * unit, noise_sd=unit), [2 * unit, 5 * unit]
    assert log_error(prior.log_evidence(x), exact_log_evidence(prior, x)) < 1e-12


def test_squared_deviations_survive_an_offset():
    prior, x = cf.NormalInverseGamma.reference(), 1e9 + np.array([-1.0, 0, 1])
    shards = prior.summarize(x[:1]) + prior.summarize(x[1:])
    for posterior in [prior.update(x), prior.update(shards), prior.trajectory(x)[-1]]:
        assert (posterior.mean, posterior.beta) == (1e9, 1)
    assert cf.NormalKnownMean.reference(known_mean=1e9).update(x).scale == 1


@pytest.mark.parametrize("worth", [1e-12, 1.0, 1e12])
@pytest.mark.parametrize(("mean", "offset"), [(1e9, 0), (0.1, 1e9), (1e9, 1e9), (-1e9, 2e9)])
def test_prior_and_data_far_apart(mean, offset, worth):
    x = offset + np.array([0.1, 0.7, -0.2])
    exact = (Fraction(worth) * Fraction(mean) + sum(map(Fraction, x))) / (Fraction(worth) + 3)
    for prior in [
        cf.NormalInverseGamma(mean=mean, kappa=worth, alpha=2, beta=3),
        cf.NormalKnownVariance(mean=mean, sd=worth**-0.5, noise_sd=1),
    ]:
        assert prior.update(x).mean == pytest.approx(float(exact), rel=1e-14, abs=0)
        assert log_error(prior.log_evidence(x), exact_log_evidence(prior, x)) < 1e-12


def test_evidence_when_the_posterior_is_nearly_as_sharp_as_floats():
    x = 1e9 + np.array([3e-6, -1e-6, 2e-6])
    for prior in [
        cf.NormalInverseGamma(mean=1e9, kappa=4, alpha=1e6, beta=1e-6),
        cf.NormalKnownVariance(mean=1e9, sd=1e-6, noise_sd=2e-6),
    ]:
        assert log_error(prior.log_evidence(x), exact_log_evidence(prior, x)) < 1e-9


@pytest.mark.parametrize(("alpha", "beta"), [(1e12, 1e-6), (1e-6, 1e12), (1e-6, 1e-6)])
@pytest.mark.parametrize("failures", [0, 1, 1e12])
def test_waiting_for_success_that_is_nearly_certain_or_impossible(alpha, beta, failures):
    for prior, x, covariates in [
        (cf.BetaGeometric(alpha=alpha, beta=beta), failures + 1, {}),
        (cf.BetaNegativeBinomial(alpha=alpha, beta=beta), failures, {"successes": 3}),
    ]:
        exact = exact_log_evidence(prior, x, **covariates)
        assert log_error(prior.log_evidence(x, **covariates), exact) < 1e-9
        assert log_error(prior.predictive(**covariates).logpmf(x), exact) < 1e-9


def test_certain_and_impossible_success():
    prior = BY_NAME["BetaGeometric"]
    assert prior.likelihood(1.0).pmf([1, 2]).tolist() == [1, 0]
    with pytest.raises(cj.InvalidPriorError, match="inf"):
        prior.likelihood(0.0)


def test_waits_of_zero():
    prior = cf.GammaExponential(shape=2, rate=5)
    assert prior.update([0, 0], censored=[False, True]) == cf.GammaExponential(shape=3, rate=5)
    assert prior.log_evidence(0) == pytest.approx(math.log(2 / 5))
    assert prior.log_evidence(0, censored=True) == pytest.approx(0, abs=1e-14)
    assert not prior.reference().update(0).is_proper
    assert not prior.reference().update(7, censored=True).is_proper


def test_a_value_just_above_the_pareto_minimum():
    x = math.nextafter(3, 4)
    rate = cf.GammaPareto.reference(minimum=3).update(x).rate
    assert rate == pytest.approx((x - 3) / 3, rel=1e-14, abs=0)


def test_a_row_of_weight_zero_leaves_the_maximum():
    prior = cf.ParetoUniform(shape=1, scale=2)
    assert prior.update([3, 99], weights=[1, 0]) == cf.ParetoUniform(shape=2, scale=3)
    with pytest.raises(cj.InvalidDataError, match="window"):
        prior.trajectory([3], discount=0.9)


def test_angles_that_cancel_leave_a_uniform_belief():
    uniform = cf.VonMises.reference(noise_concentration=2)
    x = [0, 0, math.pi, -math.pi]
    assert uniform.update(x) == uniform
    assert uniform.predictive().pdf([-3, 0, 1]) == pytest.approx(1 / math.tau)
    assert log_error(uniform.log_evidence(x), exact_log_evidence(uniform, x)) < 1e-13
    opposed = cf.VonMises(direction=0, concentration=4, noise_concentration=2)
    assert opposed.update([math.pi, -math.pi]).concentration == 0
    assert opposed.update([math.pi, -math.pi]).parameter.pdf(1) == pytest.approx(1 / math.tau)


def test_angles_average_across_the_cut():
    posterior = cf.VonMises.reference(noise_concentration=2).update([0.1, math.tau - 0.3])
    assert posterior.direction == pytest.approx(-0.1)
    assert cj.allclose(COMPASS.update([0.5, 2]), COMPASS.update([0.5 - math.tau, 2 + math.tau]))


SCALAR_UNKNOWN = [prior for prior in PRIORS if len(prior.schema.hyperparameters) == 2]


@each_of(SCALAR_UNKNOWN)
@pytest.mark.parametrize("strength", [0.01, 1, 40, 1e9])
def test_from_mean(prior, strength):
    belief = prior.from_mean(0.3, strength, **prior.known)
    assert belief.parameter.mean() == pytest.approx(0.3, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("GammaPoisson", 4),
        ("GammaExponential", 1 / 4),
        ("GammaGamma", 1.9 / 4),
        ("GammaInverseGamma", 4 / 1.9),
        ("GammaWeibull", (1 / 4) ** (1 / 1.9)),
        ("GammaPareto", 0.5 * math.exp(1 / 4)),
        ("NormalKnownMean", 1.9 + 2),
        ("NormalKnownVariance", 4),
        ("VonMises", 4),
    ],
)
def test_strength_counts_observations(name, x):
    """Three observations, each of which points to a mean of 4, add 3 to the strength."""
    prior = BY_NAME[name]
    weak, strong = (prior.from_mean(4, strength, **prior.known) for strength in (5, 8))
    assert cj.allclose(weak.update([x] * 3), strong)


@each_of([prior for prior in SCALAR_UNKNOWN if prior not in (NOISY, COMPASS)])
@pytest.mark.parametrize("mean", [0, -1])
def test_from_mean_refuses_an_impossible_mean(prior, mean):
    with pytest.raises(cj.InvalidPriorError, match=f"has mean {mean}"):
        prior.from_mean(mean, 10, **prior.known)


@each_of(SCALAR_UNKNOWN)
@pytest.mark.parametrize(
    ("low", "high", "mass"),
    [(0.1, 0.4, 0.9), (0.001, 0.999, 0.999), (1e-6, 0.99, 0.5), (0.3, 0.3001, 0.999)],
)
def test_from_interval(prior, low, high, mass):
    unknown = prior.from_interval(low, high, mass, **prior.known).parameter
    spread = high - low if prior in (NOISY, COMPASS) else 0  # these two have no natural zero
    assert unknown.interval(mass) == pytest.approx((low, high), rel=1e-8, abs=1e-8 * spread)


SAMPLE = np.array([2.0, 7.0, 3.0, 12.0])
NORMAL_FIGURES = {"count": 4, "mean": 6, "sd": SAMPLE.std(ddof=1)}


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("BetaBernoulli", {"successes": 24, "trials": 80}),
        ("BetaGeometric", {"successes": 4, "trials": 24}),
        ("GammaPoisson", {"events": 24, "exposure": 4}),
        ("GammaExponential", {"events": 4, "exposure": 24}),
        ("ParetoUniform", {"count": 4, "maximum": 12}),
        ("NormalKnownMean", NORMAL_FIGURES),
        ("NormalKnownVariance", NORMAL_FIGURES),
        ("NormalInverseGamma", NORMAL_FIGURES),
        (
            "LogNormal",
            {"count": 4, "log_mean": np.log(SAMPLE).mean(), "log_sd": np.log(SAMPLE).std(ddof=1)},
        ),
    ],
)
def test_published_figures_stand_for_their_data(name, figures):
    prior = BY_NAME[name]
    covariates = {"trials": 20} if "trials" in prior.covariates else {}
    merged = prior.summary_from(**figures) + prior.summarize([5], **covariates)
    assert cj.allclose(prior.update(merged), prior.update([*SAMPLE, 5], **covariates))
    for figure in figures:
        for bad in [math.nan, math.inf, "4", None, [4, 4]]:
            with pytest.raises(cj.InvalidDataError, match=f"^{figure} "):
                prior.summary_from(**figures | {figure: bad})


@each_of([NORMAL, NOISY, BY_NAME["NormalKnownMean"]])
@pytest.mark.parametrize("count", [1, 3])
def test_a_published_sample_with_no_spread(prior, count):
    summary = prior.summary_from(count=count, mean=1e9, sd=0)
    assert cj.allclose(prior.update(summary), prior.update([1e9] * count))


def test_a_published_study_with_no_events():
    prior = cf.GammaExponential(shape=1, rate=2)
    summary = prior.summary_from(events=0, exposure=30)
    assert prior.update(summary) == prior.update([10, 20], censored=True)


@pytest.mark.parametrize(
    ("name", "figures", "message"),
    [
        ("NormalInverseGamma", {"count": 0, "mean": 1, "sd": 1}, "count is 0.*at least 1"),
        ("NormalInverseGamma", {"count": 2.5, "mean": 1, "sd": 1}, "count is 2.5.*whole"),
        ("LogNormal", {"count": 2, "log_mean": 1, "log_sd": -1}, "log_sd is -1.*at least 0"),
        ("BetaBernoulli", {"successes": 12, "trials": 10}, "successes is 12.*at most 10"),
        ("BetaGeometric", {"successes": 12, "trials": 10}, "trials is 10.*at least 12"),
        ("GammaPoisson", {"events": 2, "exposure": 0}, "exposure is 0.*above 0"),
    ],
)
def test_impossible_figures(name, figures, message):
    with pytest.raises(cj.InvalidDataError, match=message):
        BY_NAME[name].summary_from(**figures)


@pytest.mark.parametrize(
    ("name", "x", "covariates", "message"),
    [
        ("BetaBernoulli", 2, {}, r"data\[1\] is 2.*at most trials \(1\)"),
        ("BetaBernoulli", 0.5, {}, r"data\[1\] is 0.5.*whole"),
        ("BetaBernoulli", -1, {}, r"data\[1\] is -1.*at least 0"),
        ("BetaBinomial", 4, {"trials": [9, 3]}, r"data\[1\] is 4.*trials \(3\)"),
        ("BetaBinomial", 1, {}, "needs the covariate 'trials'"),
        ("BetaGeometric", 0, {}, r"data\[1\] is 0.*at least 1"),
        ("BetaNegativeBinomial", 1, {"successes": 0}, "successes is 0.*at least 1"),
        ("BetaNegativeBinomial", 1.5, {"successes": 2}, r"data\[1\] is 1.5.*whole"),
        ("GammaPoisson", 3, {"exposure": [1, 0]}, r"data\[1\] is 3.*exposure is 0"),
        ("GammaExponential", -1, {}, r"data\[1\] is -1.*at least 0"),
        ("GammaExponential", 1, {"censored": [1, 2]}, r"censored\[1\] is 2.*0 or 1"),
        ("GammaGamma", 0, {}, r"data\[1\] is 0.*above 0"),
        ("GammaInverseGamma", 0, {}, r"data\[1\] is 0.*above 0"),
        ("GammaInverseGamma", 1e-320, {}, "rate overflows"),
        ("GammaWeibull", 0, {}, r"data\[1\] is 0.*above 0"),
        ("GammaWeibull", 1e200, {}, "rate overflows"),
        ("GammaPareto", 0.4, {}, r"data\[1\] is 0.4.*minimum \(0.5\)"),
        ("GammaPareto", 1, {"censored": True}, "no covariate 'censored'"),
        ("NormalKnownMean", 1e200, {}, "scale overflows"),
        ("NormalKnownVariance", 1, {"row_sd": [1, 0]}, r"row_sd\[1\] is 0.*above 0"),
        ("NormalInverseGamma", 1e200, {}, "beta overflows"),
        ("LogNormal", 0, {}, r"data\[1\] is 0.*above 0"),
        ("ParetoUniform", -1, {}, r"data\[1\] is -1.*at least 0"),
    ],
)
def test_data_outside_the_support(name, x, covariates, message):
    with pytest.raises(cj.ConjugateError, match=message):
        BY_NAME[name].update([1, x], **covariates)
    if not covariates:
        with pytest.raises(cj.ConjugateError):
            BY_NAME[name].update(x)


@each_of(PRIORS)
def test_values_that_are_not_real_numbers(prior):
    for bad in [math.nan, math.inf, None, "0", 1j]:
        with pytest.raises(cj.InvalidDataError, match=r"data\[1\] is"):
            prior.update([1, bad], **covariates_for(prior))


@each_of(PRIORS)
def test_fields_out_of_range(prior):
    fields = {name: getattr(prior, name) for name in prior.schema.fields}
    for name, field in prior.schema.fields.items():
        for bad in [math.nan, math.inf] + [-1] * (field.domain.low == 0):
            with pytest.raises(cj.InvalidPriorError, match=f"^{name} is"):
                type(prior)(**fields | {name: bad})
