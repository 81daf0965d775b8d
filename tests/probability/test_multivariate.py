"""Laws that hold for every distribution of several numbers, and the accuracy of each."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugate.errors import (
    InvalidDataError,
    InvalidPriorError,
    UnknownNameError,
    UnsupportedError,
)
from conjugate.probability import (
    Beta,
    Categorical,
    CoefficientsAndVariance,
    Covariance,
    Dirichlet,
    DirichletMultinomial,
    Independent,
    InverseWishart,
    MeanAndCovariance,
    MeanAndVariance,
    Multinomial,
    MultivariateNormal,
    MultivariateT,
)
from tests import exact_matrices as exact
from tests.exact_matrices import precisely, promised

LOC = np.array([1.0, -2.0, 0.5])
SCALE = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.7]])
PRECISION_FORM = Covariance(np.linalg.cholesky(np.linalg.inv(SCALE)).T, inverted=True)
ALPHA = np.array([2.5, 7.0, 1.5])

# Each takes a number near 1, or an array of them to make a batch.
MAKERS = {
    "normal": lambda s: MultivariateNormal(LOC, np.multiply.outer(s, SCALE)),
    "normal by precision": lambda s: MultivariateNormal(LOC, PRECISION_FORM.stretched(s)),
    "t": lambda s: MultivariateT(11 * s, LOC, SCALE),
    "inverse Wishart": lambda s: InverseWishart(19 * s, SCALE),
    "Dirichlet": lambda s: Dirichlet(np.multiply.outer(s, ALPHA)),
    "multinomial": lambda s: Multinomial(8 * s, ALPHA / 11),
    "Dirichlet-multinomial": lambda s: DirichletMultinomial(8, np.multiply.outer(s, ALPHA)),
    "mean and variance": lambda s: MeanAndVariance(3, 0.4 * s, 9, 5),
    "coefficients": lambda s: CoefficientsAndVariance(np.multiply.outer(s, LOC), SCALE, 9, 5),
    "mean and covariance": lambda s: MeanAndCovariance(LOC, 0.4 * s, 19, SCALE),
    "independent": lambda s: Independent({"p": Beta(2 * s, 5), "x": MeanAndVariance(3, s, 9, 5)}),
}
every_kind = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def leaves(value):
    if isinstance(value, dict):
        return [leaf for part in value.values() for leaf in leaves(part)]
    return [np.asarray(value)]


def log_density(law, x):
    return law.logpmf(x) if law.discrete else law.logpdf(x)


def within_error(draws, expected):
    return np.all(abs(draws.mean(0) - expected) <= 4.5 * draws.std(0) / np.sqrt(len(draws)))


@every_kind
def test_draws_match_the_moments_and_the_density(make):
    law = make(1.0)
    draws = law.rvs(40_000, random_state=1)
    for x, mean, var, sd in zip(
        *map(leaves, [draws, law.mean(), law.var(), law.std()]), strict=True
    ):
        assert within_error(x, mean)
        assert within_error((x - mean) ** 2, var)
        assert_allclose(sd**2, var)
    if hasattr(law, "cov"):
        gaps = draws - law.mean()
        assert within_error(gaps[:, None] * gaps[..., None], law.cov())
    log_densities = log_density(law, draws)
    assert within_error(-log_densities, law.entropy())
    assert log_density(law, law.mode()) >= log_densities.max() - 1e-12


@every_kind
def test_a_batch_is_its_members(make):
    sizes = np.array([1.0, 2.0])
    batch, x = make(sizes), make(1.0).rvs(random_state=0)
    assert batch.batch_shape == (2,)
    for i, member in enumerate(map(make, sizes.tolist())):
        assert log_density(batch, x)[i] == pytest.approx(log_density(member, x))
        assert type(log_density(member, x)) is type(member.entropy()) is float
        for question in "mean", "var", "mode", "entropy":
            answers = (leaves(getattr(law, question)()) for law in (batch, member))
            for of_batch, of_member in zip(*answers, strict=True):
                assert_allclose(of_batch[i], of_member)
    draws = batch.rvs((5000, 2), random_state=2)
    assert all(map(within_error, leaves(draws), leaves(batch.mean())))
    assert np.isfinite(log_density(batch, draws)).all()
    assert np.isfinite(batch.log_density(batch.centre())).all()


@every_kind
@pytest.mark.parametrize("question", ["interval", "cdf", "sf", "ppf", "hdi", "median"])
def test_a_question_about_one_number_points_to_a_marginal_that_answers_it(make, question):
    law = make(1.0)
    with pytest.raises(UnsupportedError, match=rf"\.marginal\(.+\)\.{question}"):
        getattr(law, question)(0.5)
    assert np.isfinite(law.marginal(*next(law.marginals())[0]).median())


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        *[(kind, (1,)) for kind in list(MAKERS)[:7] if kind != "inverse Wishart"],
        ("inverse Wishart", (1, 1)),
        ("mean and variance", ("mean",)),
        ("mean and variance", ("variance",)),
        ("coefficients", ("coefficients", 2)),
        ("coefficients", ("variance",)),
        ("mean and covariance", ("mean", 1)),
        ("mean and covariance", ("covariance", 2, 2)),
        ("independent", ("x", "mean")),
    ],
)
def test_marginals_match_the_draws(kind, path):
    law = MAKERS[kind](1.0)
    x = law.rvs(20_000, random_state=3)
    for step in path:
        x = x[step] if isinstance(step, str) else x[:, step]
    for point in law.marginal(*path).ppf([0.02, 0.4, 0.9]):
        assert within_error(x <= point, law.marginal(*path).cdf(point))


@pytest.mark.parametrize("kind", list(MAKERS)[:7])
def test_scipy_agrees_where_it_is_at_ease(kind):
    law = MAKERS[kind](1.0)
    x, method = law.rvs(random_state=0), "logpmf" if law.discrete else "logpdf"
    assert getattr(law.to_scipy(), method)(x) == pytest.approx(getattr(law, method)(x), rel=1e-12)
    with pytest.raises(UnsupportedError, match="batch"):
        MAKERS[kind](np.ones(2)).to_scipy()


SIZES = [1e-6, 1e-3, 0.7, 30, 9e3, 1e6, 1e9, 1e12]
UNITS = np.array([1e3, 1.0, 1e-3])


@pytest.mark.parametrize("df", SIZES)
@pytest.mark.parametrize("scale", [np.diag(UNITS**2), SCALE * np.outer(UNITS, UNITS)])
@precisely
def test_elliptical_densities_with_any_units(df, scale):
    for step in 0, 0.3, 40, 1e9, 1e200:
        x = LOC + step * UNITS * [1, -2, 0.5]
        assert MultivariateT(df, LOC, scale).logpdf(x) == promised(exact.log_t(x, df, LOC, scale))
        assert MultivariateNormal(LOC, scale).logpdf(x) == promised(exact.log_normal(x, LOC, scale))
    assert MultivariateT(df, LOC, scale).logpdf([np.inf, -np.inf, 0]) == -np.inf


@pytest.mark.parametrize("size", SIZES)
@precisely
def test_matrix_and_joint_densities(size):
    df, scale = 2 + size, (2 + size) * SCALE * np.outer(UNITS, UNITS)
    typical = MeanAndCovariance(LOC, size, df + 5, scale).rvs(4, random_state=0)
    for mean, matrix in zip(typical["mean"], typical["covariance"], strict=True):
        expected = exact.log_inverse_wishart(matrix, df, scale)
        assert InverseWishart(df, scale).logpdf(matrix) == promised(expected)
        expected += exact.log_normal(mean, LOC, exact.matrix(matrix) / size)
        found = MeanAndCovariance(LOC, size, df, scale).logpdf({"mean": mean, "covariance": matrix})
        assert found == promised(expected)

    variance = 3 * (1 + 2 / np.sqrt(size))
    of_variance = exact.log_inverse_gamma(variance, size, 3 * size)
    found = CoefficientsAndVariance(LOC, SCALE, size, 3 * size).logpdf(
        {"coefficients": LOC + 1, "variance": variance}
    )
    assert found == promised(of_variance + exact.log_normal(LOC + 1, LOC, variance * SCALE))
    found = MeanAndVariance(2, 0.25, size, 3 * size).logpdf({"mean": 3, "variance": variance})
    assert found == promised(of_variance + exact.log_normal([3], [2], [[4 * variance]]))


@pytest.mark.parametrize("sizes", list(itertools.combinations_with_replacement(SIZES[::-1], 2)))
@precisely
def test_densities_of_shares_and_counts(sizes):
    alpha = np.array([1.3, 0.4, 0.9]) * [sizes[0], *sizes]
    # Multiples of 2**-52 add up to exactly 1.
    for x in np.maximum(np.round(Dirichlet(alpha).rvs(3, random_state=0) * 2.0**52), 1) / 2.0**52:
        x[x.argmax()] += 1 - mp.fsum(x)
        powers = sum((mp.mpf(a) - 1) * mp.log(share) for a, share in zip(alpha, x, strict=True))
        assert Dirichlet(alpha).logpdf(x) == promised(powers - exact.log_multibeta(alpha))
        for trials in 0, 1, 25, 9000, 10**12:
            k = Multinomial(trials, x).rvs(random_state=1)
            powers = sum(n * mp.log(share) for n, share in zip(k, x, strict=True))
            assert Multinomial(trials, x).logpmf(k) == promised(exact.log_ways(k) + powers)
            expected = exact.log_ways(k) + exact.log_dirichlet_sequence(k, alpha)
            assert DirichletMultinomial(trials, alpha).logpmf(k) == promised(expected)


@pytest.mark.parametrize(
    "law",
    [
        Multinomial(6, [0.15, 0, 0.85]),
        Multinomial(6, [0.36, 0.33, 0.31]),
        *[DirichletMultinomial(6, a) for a in ([0.2, 0.7, 0.4], [0.5, 3, 1.8], [1, 1, 1], ALPHA)],
    ],
)
def test_counts_against_a_list_of_every_outcome(law):
    mass = law.pmf(list(itertools.product(range(-1, 8), repeat=3)))
    assert mass.sum() == pytest.approx(1, rel=1e-12)
    assert law.pmf(law.mode()) == pytest.approx(mass.max(), rel=1e-12)
    assert law.entropy() == pytest.approx(stats.entropy(mass), rel=1e-9)
    assert law.pmf([0.5, 0, 5.5]) == 0


@pytest.mark.parametrize(
    "law",
    [
        Dirichlet([1e-3, 1e-3, 2e-3]),
        Dirichlet([1e-6, 1e12]),
        DirichletMultinomial(10, [1e-3, 1e-3, 2e-3]),
        MultivariateT(1e-3, LOC, SCALE),
        InverseWishart(2.001, SCALE),
        MeanAndVariance(0, 1e-3, 1e-3, 1e3),
        MeanAndCovariance(LOC, 1e-3, 2.001, SCALE),
        CoefficientsAndVariance(LOC, SCALE, 1e-3, 1e3),
    ],
)
def test_draws_at_tiny_shapes_are_possible_values(law):
    assert np.isfinite(log_density(law, law.rvs(3000, random_state=0))).all()


def test_dirichlet_draws_at_a_tiny_shape_choose_the_right_corners():
    assert within_error(Dirichlet([1e-3, 3e-3]).rvs(20_000, random_state=0), [0.25, 0.75])


def test_counts_past_the_integers_still_add_up():
    draws = Multinomial(1e15, [0.25, 0, 0.75]).rvs(2000, random_state=0)
    assert_allclose(draws.sum(-1), 1e15)
    assert draws[:, 0].std() == pytest.approx(np.sqrt(1e15 * 3 / 16), rel=0.1)


def test_density_at_and_beyond_the_edge():
    assert Dirichlet([1, 2, 1]).pdf([0, 0.5, 0.5]) == pytest.approx(3)
    assert Dirichlet([0.5, 2]).pdf([[0, 1], [1, 0], [-1, 2], [0.5, 0.6]]).tolist() == [
        np.inf,
        0,
        0,
        0,
    ]
    impossible = [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], np.zeros((2, 2)), np.full((2, 2), np.inf)]
    assert not InverseWishart(3, np.eye(2)).pdf(impossible).any()
    joint = MeanAndCovariance([0, 0], 1, 3, np.eye(2))
    assert not joint.pdf({"mean": [0, 0], "covariance": impossible}).any()
    assert not MeanAndVariance(0, 1, 2, 3).pdf({"mean": 0, "variance": [-1, 0, np.inf]}).any()


def test_moments_that_do_not_exist_are_not_finite():
    assert not np.isfinite(MultivariateT(1, LOC, SCALE).mean()).any()
    assert not np.isfinite(MultivariateT(2, LOC, np.eye(3)).cov()).any()
    assert not np.isfinite(InverseWishart(4, SCALE).mean()).any()
    assert np.isinf(InverseWishart(6, SCALE).var()).all()


def test_entropy_tends_to_the_normal_limit():
    normal = MultivariateNormal(LOC, SCALE).entropy()
    assert MultivariateT(1e12, LOC, SCALE).entropy() == pytest.approx(normal, rel=1e-10)
    shares = Dirichlet(1e12 * ALPHA)
    normal = MultivariateNormal([0, 0], shares.cov()[:2, :2]).entropy()
    assert shares.entropy() == pytest.approx(normal, rel=1e-10)


def test_categories_by_label_and_by_index():
    coin = Categorical([[0.2, 0, 0.8], [0.5, 0.25, 0.25]], labels=["a", "b", "c"])
    assert_allclose(coin.pmf([["a"], ["b"]]), [[0.2, 0.5], [0, 0.25]])
    assert_allclose(coin.sf("a"), [0.8, 0.5])
    assert coin.mode().tolist() == ["c", "a"]
    assert within_error(coin.rvs((9000, 2), random_state=0) == "b", [0, 0.25])
    die = Categorical([0.2, 0, 0.8])
    assert_allclose(die.pmf([-1, 0, 0.5, 2, 3, np.inf]), [0, 0.2, 0, 0.8, 0, 0])
    assert_allclose(die.cdf([-1, 0, 1.5, 2, np.inf]), [0, 0.2, 0.2, 1, 1])
    assert (die.ppf(0.2), die.ppf(0.21), type(die.rvs())) == (0, 2, int)
    assert within_error(die.rvs(9000, random_state=0), die.mean())
    assert die.to_scipy().var() == pytest.approx(die.var())
    assert Categorical([1, 1e-20]).logpmf(0) == -1e-20


def test_labels_that_are_numbers_are_not_indices():
    shares = Dirichlet(ALPHA, labels=[2, 1, 6])
    assert shares.marginal(2).alpha == 2.5
    with pytest.raises(UnknownNameError):
        shares.marginal(0)
    assert Dirichlet(ALPHA, labels=["a", "b", "c"]).marginal(-1).alpha == 1.5
    assert Dirichlet([1e12, 1e-6]).marginal(0).beta == 1e-6


JOINT = MAKERS["coefficients"](1.0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: JOINT.marginal("coeficients"), UnknownNameError, "did you mean 'coefficients'"),
        (lambda: JOINT.marginal("coefficients", 3), UnknownNameError, "0 to 2"),
        (lambda: JOINT.marginal("coefficients", 0, 1), UnknownNameError, "shape"),
        (lambda: JOINT.marginal("variance", 0), UnknownNameError, "one number"),
        (lambda: JOINT.logpdf([1, 2]), InvalidDataError, "dict with the keys"),
        (lambda: JOINT.logpdf({"coefficients": [1], "variance": 1}), InvalidDataError, "coeff"),
        (lambda: JOINT.to_scipy(), UnsupportedError, "no such"),
        (lambda: Dirichlet([1, 2], ["red", "blue"]).marginal("rde"), UnknownNameError, "'red'"),
        (lambda: Categorical([1, 0], ["red", "blue"]).pmf("rde"), InvalidDataError, "'red'"),
        (lambda: Categorical([0.5, 0.6]), InvalidPriorError, "total of p is 1.1"),
        (lambda: Dirichlet(3), InvalidPriorError, "vector"),
        (lambda: Dirichlet([1, -1]), InvalidPriorError, r"alpha\[1\] is -1"),
        (lambda: Dirichlet([1, 1], ["a"]), InvalidPriorError, "2 elements"),
        (lambda: Multinomial([1, 2, 3], [[1, 0]] * 2), InvalidPriorError, "broadcast"),
        (lambda: MultivariateNormal([0, 0], SCALE), InvalidPriorError, "length 3"),
        (lambda: MultivariateNormal([0, 0], [[1, 0], [1, 1]]), InvalidPriorError, "symmetric"),
        (lambda: MultivariateT(1, [0, 0], [[1, 2], [2, 1]]), InvalidPriorError, "definite"),
        (lambda: InverseWishart(2, SCALE), InvalidPriorError, "above 2"),
        (lambda: InverseWishart(5, SCALE).marginal(0, 1), UnsupportedError, "diagonal"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
