"""Distributions are values: they compare, change one field at a time, pickle and print."""

import pickle
import subprocess
import sys

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from conjugate import notation
from conjugate import probability as pr
from conjugate.errors import InvalidDataError, InvalidPriorError
from conjugate_families import BetaBernoulli, GammaPoisson, LinearRegression

SCALE = np.diag([4.0, 9.0])
MAKERS = {  # each takes one positive number
    "beta": lambda a: pr.Beta([a, 2], 3),
    "lomax": lambda a: pr.Lomax(a, 2),
    "exponential": pr.Exponential,
    "weibull": lambda a: pr.Weibull(a, 2),
    "pareto": lambda a: pr.Pareto(a, 2),
    "uniform-pareto": lambda a: pr.UniformPareto(a, 2),
    "uniform": lambda a: pr.Uniform(0, a),
    "angle": lambda a: pr.VonMisesPredictive(1, a, 2),
    "reciprocal": lambda a: pr.Reciprocal(pr.Gamma(a, 1)),
    "log-t": lambda a: pr.Exp(pr.StudentT(a)),
    "shifted": lambda a: pr.Shifted(pr.NegativeBinomial(a, 2)),
    "categorical": lambda a: pr.Categorical([1 / a, 1 - 1 / a], [5, 1]),
    "dirichlet": lambda a: pr.Dirichlet([a, 1], ["x", "y"]),
    "counts": lambda a: pr.DirichletMultinomial(4, [a, 1]),
    "t": lambda a: pr.MultivariateT(a, [0, 1], SCALE, ["x", "y"]),
    "wishart": lambda a: pr.InverseWishart(5, a * SCALE),
    "joint": lambda a: pr.MeanAndCovariance([0, 1], a, 5, SCALE),
    "independent": lambda a: pr.Independent({"a": pr.Poisson(a), "b": pr.Dirichlet([1, 2])}),
    "mixture": lambda a: pr.MixtureOf([pr.Gamma(a, 1), pr.Gamma(9, 1)], [0.3, 0.7]),
    "categories": lambda a: pr.MixtureOf([MAKERS["categorical"](it) for it in (a, 9)], [0.3, 0.7]),
    "zero-inflated": lambda a: pr.ZeroInflated(1 / a, pr.Gamma(2, 1)),
    "numeric": lambda a: GammaPoisson(shape=a, rate=1).predictive(method="numeric"),
    "numeric-joint": lambda a: (
        LinearRegression.reference(1)
        .update([1, 2, a, 7], design=np.ones((4, 1)))
        .predictive(design=[1.0], method="numeric")
    ),
    "scipy": lambda a: pr.adapt(stats.gamma([a, 1], scale=2)),
    "scipy-new": lambda a: pr.adapt(stats.Normal(mu=a, sigma=2)),
    "scipy-list": lambda a: pr.adapt(stats.rv_discrete(values=([0.5, a], [0.5, 0.5]))()),
    "scipy-vector": lambda a: pr.adapt(stats.multivariate_normal([0, 0], a * SCALE)),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_equality_is_by_value(make):
    assert make(3.0) == make(3.0) != make(4.0)
    assert make(3.0) != "text"
    assert len({make(3.0), make(3.0), make(4.0)}) == 2


def test_copies_answer_alike_even_after_use(make):
    original = make(3.0)
    x = original.centre()
    height = original.log_density(x)
    for twin in pickle.loads(pickle.dumps(original)), attrs.evolve(original):
        assert_array_equal(twin.log_density(x), height)
        assert twin == make(3.0)


def test_fields_cannot_be_assigned(make):
    distribution = make(3.0)
    with pytest.raises(AttributeError):
        setattr(distribution, distribution.parameters[0], 1.0)


def test_evolve_changes_only_the_named_field_and_checks_it():
    changed = attrs.evolve(pr.InverseWishart(5, SCALE), df=4)
    assert_allclose(changed.mean(), SCALE)
    assert attrs.evolve(pr.Pareto(2, 3), shape=1).sf(6) == pytest.approx(0.5)
    assert attrs.evolve(pr.Beta(1, 1), alpha=[1, 2]).batch_shape == (2,)
    zero = attrs.evolve(pr.ZeroInflated(0.5, pr.Gamma(2, 1)), probability_nonzero=0.1)
    assert zero.pmf(0) == pytest.approx(0.9)
    with pytest.raises(InvalidPriorError, match="alpha"):
        attrs.evolve(pr.Beta(1, 1), alpha=-1)


@pytest.mark.parametrize("name", ["lomax", "log-t", "angle", "categorical", "mixture", "numeric"])
def test_scipy_forms_pickle(name):
    distribution = MAKERS[name](3.0)
    twin = pickle.loads(pickle.dumps(distribution.to_scipy()))
    assert twin.cdf(2.0) == pytest.approx(distribution.cdf(2.0))


def test_the_seed_has_two_names(make):
    distribution = make(3.0)
    assert str(distribution.rvs(rng=5)) == str(distribution.rvs(random_state=5))
    with pytest.raises(InvalidDataError, match="only one"):
        distribution.rvs(None, 1, rng=1)


def test_a_frame_that_is_edited_leaves_the_distribution_alone():
    frame = pd.DataFrame({"a": [2.0, 6.0]})
    beta = pr.Beta(frame["a"], 2)
    frame.loc[0, "a"] = 100.0
    assert beta.mean().tolist() == [0.5, 0.75]


@pytest.mark.parametrize("unimodal", [False, True])
def test_a_subclass_with_a_plain_constructor(unimodal):
    class Ramp(pr.Continuous):
        parameters = ("top",)

        def __init__(self, top):
            self.top, self.unimodal = top, unimodal

        def support(self):
            return 0 * self.top, self.top

        def log_density(self, x):
            return pr.where((x > 0) & (x < self.top), pr.log(2 * x / self.top**2), -np.inf)

        def log_tail(self, x, upper):
            below = np.clip(x / self.top, 0, 1) ** 2
            return pr.log1p(-below) if upper else pr.log(below)

        def centre(self):
            return self.top / 2

        def draw(self, shape, rng):
            return self.top * np.sqrt(rng.random(shape))

    assert Ramp(3) == Ramp(3.0) != Ramp(4)
    assert [Ramp(3).mean(), Ramp(3).ppf(0.25), Ramp(3).mode()] == pytest.approx([2, 1.5, 3])
    assert Ramp(3).interval(0.75) == pytest.approx((3 * 0.125**0.5, 3 * 0.875**0.5))
    assert_allclose(Ramp(3).hdi(0.75), [(1.5, 3)], rtol=1e-7)
    assert_allclose(Ramp(np.array([3.0, 6.0])).expect(lambda x: x > 1.5), [0.75, 0.9375])


def test_a_subclass_whose_arithmetic_overflows_far_out():
    class Heavy(pr.Continuous):  # P(X > x) = (1 + x^2)^-0.001
        def support(self):
            return 0.0, np.inf

        def log_density(self, x):
            return np.log(0.002 * x) - 1.001 * np.log1p(x**2)

        def log_tail(self, x, upper):
            log_sf = -0.001 * np.log1p(x**2)
            return log_sf if upper else np.log(-np.expm1(log_sf))

        def centre(self):
            return 1.0

        def draw(self, shape, rng):
            return self.isf(rng.random(shape))

    assert Heavy().median() == pytest.approx(2.0**500, rel=1e-8)


def test_many_labels_print_briefly_and_are_walked_quickly():
    labels = [f"word {index}" for index in range(20_000)]
    shares = pr.Dirichlet(np.ones(len(labels)), labels)
    assert len(repr(shares) + repr(pr.Categorical(shares.mean(), labels))) < 400
    *_, (path, last) = shares.marginals()
    assert (path, last) == (("word 19999",), pr.Beta(1, 19_999))


def test_marginals_are_those_that_their_paths_name(make):
    distribution = make(3.0)
    for path, part in distribution.marginals():
        assert part == (distribution.marginal(*path) if path else distribution)


def test_the_paths_of_a_mixture_of_joints():
    parts = [pr.MeanAndCovariance([m, 1], 2, 5, SCALE, labels=["x", "y"]) for m in (0, 4)]
    found = dict(pr.MixtureOf(parts, [0.5, 0.5]).marginals())
    assert list(found) == [(name, label) for name in ("mean", "covariance") for label in "xy"]
    assert found["mean", "x"].mean() == pytest.approx(2)


def test_angles_turn_toward_a_value():
    angles = pr.MixtureOf([pr.VonMises(3.1, 50), pr.VonMises(-3.1, 50)], [0.5, 0.5])
    assert angles.period == 2 * np.pi
    assert angles.near(3).mean() == pytest.approx(np.pi)
    assert angles.near(3).pdf(1) == pytest.approx(angles.pdf(1))
    plain = pr.Normal(9, 1)
    assert (plain.period, plain.near(0)) == (None, plain)


@pytest.mark.parametrize(
    ("distribution", "text"),
    [
        (pr.Shifted(pr.Poisson(2)), "1 + Poisson(mean_count = 2)"),
        (pr.Exp(pr.Normal(0, 1)), "exp(Normal(loc = 0, scale = 1))"),
        (pr.Exp(pr.Exponential(3), 2), "2 × exp(Exponential(rate = 3))"),
        (pr.Scaled(pr.Exponential(3), 2, -1), "2 × Exponential(rate = 3) - 1"),
        (pr.Scaled(pr.Scaled(pr.Exponential(3), 1, 5), 2), "2 × (5 + Exponential(rate = 3))"),
        (pr.Power(pr.Exponential(3), 0.5), "(Exponential(rate = 3))^0.5"),
        (pr.Reciprocal(pr.Exponential(3)), "1 / (Exponential(rate = 3))"),
        (pr.Pareto(2, 3), "Pareto(shape = 2, scale = 3)"),
        (pr.Weibull(2, 3), "Weibull(shape = 2, rate = 3)"),
    ],
)
def test_transforms_are_written_as_formulas(distribution, text):
    assert notation.written(distribution).plain == text


def test_a_large_batch_needs_no_thread():
    script = """
import atexit, numpy as np
from conjugate.probability import Beta
atexit.register(lambda: print(Beta(np.ones(40_000), 1).interval(0.5)[0].mean().round(9)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0.25\n", "")


def test_a_belief_gives_equal_distributions():
    belief = BetaBernoulli(alpha=[1, 2], beta=3)
    assert belief.parameter == belief.parameter
    assert belief.predictive() == belief.predictive()
