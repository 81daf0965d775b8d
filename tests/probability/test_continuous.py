"""What every continuous distribution must do, and the cases where obvious code goes wrong."""

import math
import pickle
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from conjugate import probability as pr
from conjugate.errors import InvalidDataError, InvalidPriorError, TooLargeError
from tests.probability.continuous_oracles import cases
from tests.probability.sweep import generators, log_beta_tails, log_gamma_tails, tail_error

MAKERS = {  # each takes two positive parameters
    "beta": pr.Beta,
    "beta-prime": lambda a, b: pr.BetaPrime(b, a, 1.5),
    "gamma": pr.Gamma,
    "inverse-gamma": pr.InverseGamma,
    "normal": pr.Normal,
    "student": lambda a, b: pr.StudentT(a, -1.0, b),
    "exponential": lambda a, b: pr.Exponential(a / b),
    "lomax": pr.Lomax,
    "weibull": pr.Weibull,
    "pareto": pr.Pareto,
    "uniform": lambda a, b: pr.Uniform(-a, b),
    "uniform-pareto": pr.UniformPareto,
    "von-mises": pr.VonMises,
    "von-mises-predictive": lambda a, b: pr.VonMisesPredictive(1.0, a, b),
    "log-normal": lambda a, b: pr.Exp(pr.Normal(a, 1 / b)),
    "burr": lambda a, b: pr.Power(pr.Lomax(a, 2.0), 1 / b),
    "reciprocal": lambda a, b: pr.Reciprocal(pr.BetaPrime(a, b, 3.0)),
    "root-of-beta": lambda a, b: pr.Power(pr.Beta(a, b), 0.5),
    "mirrored": lambda a, b: pr.Scaled(pr.Gamma(a, b), -2.0, 1.0),
    "percent": lambda a, b: pr.Scaled(pr.Beta(a, b), 100.0),
    "log-gamma": lambda a, b: pr.Gamma(a, b).unbounded()[0],
    "logit-beta": lambda a, b: pr.Beta(a, b).unbounded()[0],
}
SUMMARIES = "mean", "var", "std", "median", "mode", "entropy"
AT_POINTS = "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf"


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


@pytest.fixture
def law(make):
    return make(6.5, 2.5)


def test_scalar_questions_get_plain_floats(law):
    answers = [getattr(law, name)() for name in SUMMARIES]
    answers += [getattr(law, name)(np.float32(0.25)) for name in (*AT_POINTS, "ppf", "isf")]
    answers += [*law.support(), *law.interval(0.9), *law.hdi(0.9)[0], law.rvs(), law.expect(np.cos)]
    assert {type(answer) for answer in answers} == {float}


def test_a_batch_is_its_members(make):
    a, b = np.array([[2.5], [40.0]]), np.array([1.5, 3.0, 7.0])
    batch = make(a, b)
    questions = [lambda d, name=name: getattr(d, name)() for name in SUMMARIES]
    questions += [lambda d, name=name: getattr(d, name)(0.7) for name in (*AT_POINTS, "ppf", "isf")]
    questions += [lambda d: d.support()[0], lambda d: d.interval(0.8)[1]]
    for ask in questions:
        members = [[ask(make(float(i), float(j))) for j in b] for i in a[:, 0]]
        np.testing.assert_allclose(ask(batch), members, rtol=1e-7, strict=True)
    assert batch.rvs().shape == batch.batch_shape == (2, 3)
    assert batch.rvs((4, 2, 3)).shape == batch.ppf(np.full((4, 1, 1), 0.3)).shape == (4, 2, 3)


def test_empty_arrays_give_empty_answers(make, law):
    empty = make(np.ones(0), 2.0)
    for name in (*AT_POINTS, "ppf", "isf"):
        assert getattr(law, name)([]).shape == getattr(empty, name)(0.5).shape == (0,)


def test_summaries_agree_with_the_density(law):
    def average(f):
        edges = [law.support()[0], *law.ppf([0.01, 0.5, 0.99]), law.support()[1]]
        return sum(
            integrate.quad(lambda x: f(x) * law.pdf(x), *part)[0] for part in pairwise(edges)
        )

    mean = law.mean()
    assert average(lambda x: x) == pytest.approx(mean, rel=1e-6)
    assert average(lambda x: (x - mean) ** 2) == pytest.approx(law.var(), rel=1e-6)
    assert average(lambda x: -law.logpdf(x) if law.pdf(x) else 0) == pytest.approx(law.entropy())
    assert law.expect(lambda x: x * x) == pytest.approx(law.var() + mean**2, rel=1e-8)


def test_draws_follow_the_cdf(law):
    assert stats.kstest(law.rvs(20_000, random_state=1), law.cdf).pvalue > 1e-3


def test_scipy_twin_is_the_same_law(law):
    twin, x = law.to_scipy(), law.ppf([0.1, 0.6])
    np.testing.assert_allclose([twin.cdf(x), twin.pdf(x)], [[0.1, 0.6], law.pdf(x)], rtol=1e-9)
    assert (twin.mean(), twin.var()) == pytest.approx((law.mean(), law.var()))
    assert twin.rvs(3, random_state=0).shape == (3,)


def test_ends_of_the_support(law):
    low, high = law.support()
    assert law.interval(1) == (law.isf(1), law.ppf(1)) == (low, high)
    assert law.cdf([-np.inf, low - 1, low, high, high + 1, np.inf]).tolist() == [0, 0, 0, 1, 1, 1]
    assert (law.sf(low), law.sf(high)) == (1, 0)
    if not hasattr(law, "direction"):
        assert law.pdf([-np.inf, low - 1, high + 1, np.inf]).tolist() == [0, 0, 0, 0]


def test_unbounded_is_the_same_law(law):
    line, back = law.unbounded()
    p = np.array([1e-6, 0.3, 0.99])
    np.testing.assert_allclose(back(line.ppf(p)), law.ppf(p), rtol=1e-9)
    area = integrate.quad(line.pdf, *line.ppf([0.1, 0.7]))[0]
    assert area == pytest.approx(0.6)
    assert np.ptp(line.log_kernel(line.ppf(p)) - line.logpdf(line.ppf(p))) < 1e-10


def test_survives_pickling_and_prints_its_parameters(law):
    assert pickle.loads(pickle.dumps(law)).cdf(0.7) == law.cdf(0.7)
    assert repr(pr.Exp(pr.Normal(1, 2))) == "Exp(base=Normal(loc=1.0, scale=2.0), scale=1.0)"


@pytest.mark.parametrize("name", cases(np.random.default_rng(0)))
def test_no_nan_or_warning_at_any_float(name):
    xs = [sign * x for x in (0.0, 5e-324, 1e-200, 1.0, 1e200, 1.7e308) for sign in (1, -1)]
    xs += [] if "mises" in name else [math.inf, -math.inf]
    masses = [0.0, 5e-324, 1e-250, 0.5, 1 - 2.0**-53, 1.0]
    for rng in generators(name, 5):
        law, _ = cases(rng)[name]()
        for method in law.logpdf, law.logcdf, law.logsf:
            assert not np.isnan([method(xs), [method(x) for x in xs]]).any(), (law, method)
        for method in law.ppf, law.isf:
            assert not np.isnan([method(masses), [method(p) for p in masses]]).any(), law
        assert np.isfinite(law.logpdf([law.centre(), *law.rvs(200, random_state=rng)])).all(), law
        if name != "log-t" or law.base.df > 5:  # else its region may end beyond the floats
            assert not np.isnan([*law.hdi(0.1), *law.hdi(0.95)]).any(), law


def test_beta_interval_at_a_shape_of_exactly_1000():
    for alpha in 1000, np.array([1000.0]):
        low, high = pr.Beta(alpha, 1e9).interval(0.95)
        assert (low, high) == pytest.approx((9.390e-7, 1.063e-6), rel=1e-4)


@pytest.mark.parametrize("large", [1e4, 1e5, 1e7, 1e9, 2e9])
@pytest.mark.parametrize("small", [1, 2, 7, 39, 40, 1000])
def test_beta_tails_and_quantiles_at_whole_shapes(small, large):
    masses = [1e-5, 0.02, 0.3, 0.49, 0.51, 0.7, 0.98]
    law = pr.Beta(small, large)
    for p, x in zip(masses * 2, [*law.ppf(masses), *map(law.ppf, masses)], strict=True):
        with mp.workdps(60):
            below, above = log_beta_tails(small, large, x, 1 - mp.mpf(x))
        assert max(tail_error(law.logcdf(x), below), tail_error(law.logsf(x), above)) < 1e-9
        assert tail_error(math.log(p), below) < 1e-9


def test_intervals_of_many_betas_cut_off_their_tails():
    a, b = np.exp(np.random.default_rng(0).uniform(-1, 8, (2, 40_000)))
    low, high = pr.Beta(a, b).interval(0.9)
    np.testing.assert_allclose([stats.beta.cdf(low, a, b), stats.beta.sf(high, a, b)], 0.05, 1e-8)


def test_tails_that_scipy_gets_wrong():
    assert pr.Gamma(1e9, 1).cdf(1e9 - 5 * 1e9**0.5) == pytest.approx(2.86e-7, rel=2e-3)
    assert pr.Beta(3e4, 7e4).logcdf(0.2) == pytest.approx(-2821.91, abs=0.005)
    assert pr.Pareto(1000, 1).logpdf(10) == pytest.approx(-2297.98, abs=0.005)
    assert pr.StudentT(2, 0, 1).logsf(1e200) == pytest.approx(math.log(0.5) - 400 * math.log(10))


def test_log_densities_at_shape_1e12():
    with mp.workdps(60):
        a, b, x, z = mp.mpf(1e12), mp.mpf(3e11), mp.mpf(0.769232), mp.mpf(1.000005e12 / 7)
        beta = (a - 1) * mp.log(x) + (b - 1) * mp.log(1 - x) - mp.log(mp.beta(a, b))
        gamma = a * mp.log(7) + (a - 1) * mp.log(z) - 7 * z - mp.loggamma(a)
    assert pr.Beta(1e12, 3e11).logpdf(float(x)) == pytest.approx(float(beta), abs=1e-12)
    assert pr.Gamma(1e12, 7).logpdf(float(z)) == pytest.approx(float(gamma), abs=1e-12)


@pytest.mark.parametrize("law", [pr.Gamma(1e-3, 2), pr.Beta(1e-3, 2e-3), pr.InverseGamma(1e-3, 2)])
def test_tiny_shapes_keep_their_spread_on_the_line(law):
    line, _ = law.unbounded()
    assert stats.kstest(line.rvs(20_000, random_state=0), line.cdf).pvalue > 1e-3
    assert line.cdf(line.ppf(1e-9)) == pytest.approx(1e-9, rel=1e-9)
    assert np.isfinite(law.logpdf(law.rvs(20_000, random_state=0))).all()


@pytest.mark.parametrize("u", [-1e7, -2000.0, -730.0, -40.0, 3.0, 600.0])
@pytest.mark.parametrize("shape", [1e-6, 1e-3, 4.0, 1e7])
def test_tails_on_the_line_where_x_itself_rounds_to_an_end(shape, u):
    with mp.workdps(60):
        odds = mp.exp(u)
        pairs = [
            (pr.Gamma(shape, 3), log_gamma_tails(shape, 3 * odds)),
            (pr.Beta(shape, 2e-3), log_beta_tails(shape, 2e-3, odds / (1 + odds), 1 / (1 + odds))),
        ]
    for law, (below, above) in pairs:
        line, _ = law.unbounded()
        assert max(tail_error(line.logcdf(u), below), tail_error(line.logsf(u), above)) < 1e-8


def test_pareto_tail_just_above_the_minimum():
    x = np.nextafter(3.0, 4)
    assert pr.Exp(pr.Lomax(5, 2), 3).cdf(x) == pytest.approx(2.5 * (x - 3) / 3, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("law", "density"),
    [
        (pr.Gamma(1, 3), 3),
        (pr.Gamma(0.5, 3), math.inf),
        (pr.Gamma(2, 3), 0),
        (pr.Beta(1, 4), 4),
        (pr.BetaPrime(1, 4, 2), 2),
        (pr.Weibull(1, 3), 3),
        (pr.Weibull(0.9, 3), math.inf),
        (pr.Power(pr.Lomax(4, 2), 1), 2),
        (pr.UniformPareto(3, 2), 3 / 8),
        (pr.Exp(pr.Normal(0, 1)), 0),
    ],
)
def test_density_at_zero_is_its_limit(law, density):
    assert law.pdf(0) == pytest.approx(density)


def test_moments_that_do_not_exist_are_as_in_scipy():
    for shape in 0.5, 1, 1.5, 2:
        for law in pr.StudentT(shape), pr.Pareto(shape, 2), pr.Lomax(shape, 2):
            np.testing.assert_allclose([law.mean(), law.var()], law.to_scipy().stats())


def test_von_mises_is_periodic_and_flat_at_zero_concentration():
    law = pr.VonMises(3.0, 4.0)
    np.testing.assert_allclose(law.pdf([-3.0, 40.0]), stats.vonmises(4.0, 3.0).pdf([-3.0, 40.0]))
    for flat in pr.VonMises(1, 0), pr.VonMisesPredictive(1, 0, 5), pr.VonMisesPredictive(1, 0, 0):
        assert (flat.pdf(9), flat.ppf(0.75)) == pytest.approx((0.5 / math.pi, 1 + math.pi / 2))


@pytest.mark.parametrize("bad", ["0.5", None, 1j, math.nan, [0.5, None], [[0.5], []], {}, b"1"])
def test_what_is_no_real_number_is_refused(bad):
    law = pr.Beta(2, 3)
    for name in (*AT_POINTS, "ppf", "isf", "interval", "hdi"):
        with pytest.raises(InvalidDataError, match=r"must be|not a rectangular"):
            getattr(law, name)(bad)


@pytest.mark.parametrize("bad", [0, -1.0, math.inf, math.nan, "2", None, 10**400, [1, -1]])
@pytest.mark.parametrize("kind", [pr.Beta, pr.Gamma, pr.Normal, pr.Pareto, pr.Weibull, pr.Lomax])
def test_invalid_parameters_are_refused(kind, bad):
    with pytest.raises(InvalidPriorError, match=kind.parameters[1]):
        kind(2.0, bad)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pr.Beta(2, 3).ppf([0.5, 1.5]), InvalidDataError, r"q\[1\] is 1.5"),
        (lambda: pr.Beta(2, 3).interval(95), InvalidDataError, "mass is 95"),
        (lambda: pr.Beta(2, 3).cdf([0.5, "a"]), InvalidDataError, r"x\[1\] is 'a'"),
        (lambda: pr.Beta(2, 3).cdf(np.ma.masked_equal([1, 2], 2)), InvalidDataError, r"x\[1\]"),
        (lambda: pr.Beta([2, 3], 3).cdf([0.1, 0.2, 0.3]), InvalidDataError, "broadcast"),
        (lambda: pr.Beta([2, 3], 3).rvs(1), InvalidDataError, "batch shape"),
        (lambda: pr.Beta(2, 3).rvs(-1), InvalidDataError, "size"),
        (lambda: pr.Beta(2, 3).rvs(10**12), TooLargeError, "limit"),
        (lambda: pr.Beta([2, 3], [1, 2, 3]), InvalidPriorError, "broadcast"),
        (lambda: pr.Uniform(2, 2), InvalidPriorError, "high - low"),
        (lambda: pr.Power(pr.Normal(0, 1), 2), InvalidPriorError, "negative"),
        (lambda: pr.Scaled(pr.Normal(0, 1), 0), InvalidPriorError, "factor"),
        (lambda: pr.Exp(3), InvalidPriorError, "base"),
    ],
)
def test_errors_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_callers_arrays_are_not_aliased():
    alpha = np.array([2.0, 6.0])
    law = pr.Beta(alpha, 2)
    alpha[:] = 1
    assert law.mean().tolist() == [0.5, 0.75]
