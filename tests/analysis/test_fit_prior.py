import pickle

import mpmath as mp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import optimize, stats
from scipy.special import digamma

import conjugate as cj
import conjugate_families as f
from conjugate.analysis.shrinkage import newton
from conjugate.analysis.shrinkage.coordinates import Coordinates
from tests.examples import EXAMPLES
from tests.plugins import BetaTriple, Poisson

COIN = f.BetaBernoulli(alpha=1, beta=1)
NORMAL = f.NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1)
HITS = np.array([0, 1, 2, 2, 5, 9, 3, 3])


@pytest.mark.parametrize(
    "start", [(1, 1), (1e-6, 1e6), (1e12, 1e-6), (1e11, 6e11), (1e-300, 1e-300)]
)
def test_rat_tumours_from_any_start(start, shared_data):
    """Gelman et al., Bayesian Data Analysis 3, Table 5.1: the first 70 experiments."""
    rats = pd.read_csv(shared_data("rat_tumors.csv"), comment="#")[:70]
    fitted = cj.fit_prior(f.BetaBernoulli(alpha=start[0], beta=start[1]), rats.y, trials=rats.K)
    assert (round(fitted.alpha, 4), round(fitted.beta, 4)) == (2.3048, 14.0798)


def test_the_fit_solves_the_likelihood_equations():
    def scores(a, b):
        shared = len(HITS) * (mp.digamma(a + b) - mp.digamma(a + b + 10))
        return [
            shared + sum(mp.digamma(shape + int(k)) - mp.digamma(shape) for k in counts)
            for shape, counts in [(a, HITS), (b, 10 - HITS)]
        ]

    fitted, exact = cj.fit_prior(COIN, HITS, trials=10), mp.findroot(scores, (1, 2))
    assert [fitted.alpha, fitted.beta] == pytest.approx(list(map(float, exact)), rel=1e-7)


def test_shrinkage_beats_the_raw_averages(shared_data):
    """Efron and Morris (1975): 45 at-bats, against the rest of the season."""
    players = pl.read_csv(shared_data("efron_morris.csv")).sort("name")
    groups = cj.update_groups(COIN, players, by="name", value="r", trials=45)
    shrunken = groups.with_prior(cj.fit_prior(COIN, groups)).to_frame()["mean"]
    errors = [((guess - players["p"]) ** 2).sum() for guess in (shrunken, players["r"] / 45)]
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_nearby_prior_has_more_evidence_for_the_rows(name):
    truth, covariates = EXAMPLES[name]
    if name == "Mixture":
        parts = [f.BetaBernoulli(alpha=3, beta=20), f.BetaBernoulli(alpha=20, beta=8)]
        truth = cj.Mixture(components=parts, probabilities=[0.4, 0.6])
    rng, given = np.random.default_rng(2), covariates(30)
    data = np.stack([truth.simulate(30, rng=rng, **given)[1] for _ in range(60)], axis=1)
    rows = data.reshape(30 * 60, *data.shape[2:])
    repeated = {key: np.repeat(it, 60, axis=0) if np.ndim(it) else it for key, it in given.items()}
    fitted = cj.fit_prior(truth, rows, np.tile(np.arange(60), 30), **repeated)
    assert type(fitted) is type(truth)
    assert fitted.summarize(rows, **repeated) == truth.summarize(rows, **repeated)

    def evidence(prior):
        shared = {key: it[:, None] if np.ndim(it) else it for key, it in given.items()}
        return cj.stack([prior] * 60).log_evidence(data, **shared).sum()

    space, best = Coordinates(truth, [0 for _ in cj.tools.hyperparameters(truth)]), evidence(fitted)
    assert best > evidence(truth)
    for step in 1e-4 * rng.normal(size=(6, len(space.names))):
        assert evidence(space.belief(space.point(fitted) + step)) < best + 1e-10


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (1e9, 1), (0, 1e-9), (-3e12, 1e8)])
def test_normal_means_have_a_closed_form(centre, unit):
    x = centre + unit * np.random.default_rng(0).normal(0, 2, 200)
    fitted = cj.fit_prior(f.NormalKnownVariance(mean=5, sd=1e3, noise_sd=unit), x)
    expected = f.NormalKnownVariance(mean=x.mean(), sd=(x.var() - unit**2) ** 0.5, noise_sd=unit)
    assert cj.allclose(fitted, expected, rtol=1e-6)


def test_four_hyperparameters_do_not_depend_on_the_units():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    sd = rng.gamma(4, 1 / 6, 100) ** -0.5
    x = rng.normal(rng.normal(0, sd)[groups], sd[groups])
    plain = cj.fit_prior(f.NormalInverseGamma.reference(), x, groups)
    for shift, unit in [(1e9, 1), (0, 1e-9)]:
        moved = plain.replace(mean=shift + unit * plain.mean, beta=unit**2 * plain.beta)
        assert cj.allclose(cj.fit_prior(NORMAL, shift + unit * x, groups), moved, rtol=1e-5)


def test_1e5_groups_that_all_differ():
    rng = np.random.default_rng(0)
    exposure = rng.uniform(1, 1e6, 10**5)
    x = rng.poisson(exposure * rng.gamma(4, 1e-6, 10**5))

    def scores(logs):
        shape, rate = np.exp(logs)
        of_shape = digamma(shape + x) - digamma(shape) - np.log1p(exposure / rate)
        return of_shape.mean(), np.mean(shape - rate * (shape + x) / (rate + exposure))

    fitted = cj.fit_prior(f.GammaPoisson(shape=1e-3, rate=1e-3), x, exposure=exposure)
    exact = np.exp(optimize.fsolve(scores, np.log([4, 1e6]), xtol=1e-12))
    assert [fitted.shape, fitted.rate] == pytest.approx(exact, rel=1e-5)


def test_a_dirichlet_of_many_categories_solves_its_likelihood_equations():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(50, rng.dirichlet(np.arange(1, 13) / 4, 300))
    alpha = cj.fit_prior(f.DirichletMultinomial(alpha=np.full(12, 1e5)), counts).alpha
    assert not alpha.flags.writeable
    shared = digamma(alpha.sum() + 50) - digamma(alpha.sum())
    np.testing.assert_allclose((digamma(alpha + counts) - digamma(alpha)).mean(0), shared, 1e-6)


def test_a_maximum_at_a_corner():
    """The evidence has a kink wherever the Pareto's scale passes a group's largest value."""
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 30 * (1 + rng.pareto(3, 20)), (5, 20))
    fitted = cj.fit_prior(f.ParetoUniform(shape=1, scale=1), x.ravel(), np.tile(np.arange(20), 5))

    def evidence(shape, scale):
        top = np.maximum(x.max(0), scale)
        return np.sum(np.log(shape / (shape + 5)) + shape * np.log(scale / top) - 5 * np.log(top))

    best = max(
        -optimize.minimize_scalar(lambda a, s=scale: -evidence(a, s), bounds=(0.1, 50)).fun
        for scale in x.max(0)
    )
    assert evidence(fitted.shape, fitted.scale) > best - 1e-7


def test_a_plugin_made_of_scipy_distributions():
    x = stats.betabinom(3, 2, 3).rvs(500, random_state=0)
    fitted, twin = cj.fit_prior(BetaTriple(alpha=9, beta=1), x), cj.fit_prior(COIN, x, trials=3)
    assert (fitted.alpha, fitted.beta) == pytest.approx((twin.alpha, twin.beta), rel=1e-6)


def test_every_way_of_giving_the_same_data():
    fitted = cj.fit_prior(COIN, HITS, trials=10)
    values, repeats = np.unique(HITS, return_counts=True)
    flips, names = (np.arange(10) < HITS[:, None]).ravel(), np.repeat(list("abcdefgh"), 10)
    groups = cj.update_groups(COIN, pd.DataFrame({"name": names, "x": flips}), "name", "x")
    for other in [
        cj.fit_prior(COIN, [*values, 7], trials=10, weights=[*repeats, 0]),
        cj.fit_prior(COIN, [*HITS, None], trials=10, missing="drop"),
        cj.fit_prior(COIN, flips, groups=names),
        cj.fit_prior(COIN, pl.Series(flips), groups=pl.Series(names)),
        cj.fit_prior(COIN, flips, groups=[(name, 1) for name in names]),
        cj.fit_prior(COIN, [*flips, 1], groups=[*names, None], missing="drop"),
        cj.fit_prior(
            COIN, [1, 0] * 8, np.repeat(names[::10], 2), weights=np.c_[HITS, 10 - HITS].flat
        ),
        cj.fit_prior(COIN, groups),
    ]:
        assert cj.allclose(other, fitted, rtol=1e-7)


@pytest.mark.parametrize(
    ("start", "data", "options"),
    [
        (COIN, [4, 5, 6, 5, 5], {"trials": 10}),
        (f.BetaBernoulli(alpha=1e12, beta=1e12), [4, 5, 6, 5, 5], {"trials": 10}),
        (COIN, [5, 5, 5], {"trials": 10}),
        (COIN, [0, 0, 0], {"trials": 10}),
        (COIN, [10, 10, 10], {"trials": 10}),
        (f.GammaPoisson(shape=1, rate=1), [0, 0, 0], {}),
        (f.GammaPoisson(shape=30, rate=74), [16, 5], {"exposure": [23.51261194, 10.28676772]}),
        (f.GammaPoisson(shape=1, rate=1), [100, 2001, 29], {"exposure": [1e6, 2e7, 3e5]}),
        (f.NormalKnownVariance(mean=0, sd=1, noise_sd=1), [5.1, 4.6, 5.3], {}),
        (NORMAL, [1, 2, 3, 1.1, 2, 3, 1, 2, 2.9], {"groups": [0, 0, 0, 1, 1, 1, 2, 2, 2]}),
        (f.DirichletMultinomial(alpha=[1, 1, 1]), [[3, 4, 5], [4, 4, 4], [3, 5, 4]], {}),
        (BetaTriple(alpha=1, beta=1), [1, 2] * 9, {}),
    ],
)
def test_groups_with_no_excess_spread_should_be_pooled(start, data, options):
    with pytest.raises(cj.ConvergenceError, match=r"at infinity.*pool them"):
        cj.fit_prior(start, data, **options)


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_on_chance_alone_follows_the_sample_variance(seed):
    """With equal exposures there is a maximum exactly when the variance exceeds the mean."""
    x, start = np.random.default_rng(seed).poisson(6, 50), f.GammaPoisson(shape=1, rate=1)
    if x.var() > x.mean():
        assert cj.fit_prior(start, x).parameter.mean() == pytest.approx(x.mean(), rel=1e-6)
    else:
        with pytest.raises(cj.ConvergenceError, match="pool them"):
            cj.fit_prior(start, x)


@pytest.mark.parametrize(
    ("start", "data", "options", "complaint"),
    [
        (COIN, [0, 1, 1, 0, 1], {}, "unidentified: very different values of alpha, beta"),
        (f.DirichletCategorical(alpha=[1, 1, 1]), [0, 1, 2, 2], {}, "unidentified"),
        (COIN, [3, 4], {"trials": 9, "groups": [1, 1]}, "two or more groups"),
        (COIN, [], {}, "two or more groups"),
        (COIN, [0, 10, 10, 0], {"trials": 10}, "ever smaller alpha, beta. No prior"),
        (f.DirichletMultinomial(alpha=[1] * 3), [[9, 1, 0], [2, 8, 0]], {}, r"smaller alpha\[2\]"),
        (COIN, [0, 1, 2], {"groups": [1, 1, 2]}, r"data\[2\] is 2"),
        (COIN, [0, 1, 1], {"groups": [1, np.nan, 2]}, r"groups\[1\] is missing"),
        (COIN, [0, 1, 1], {"groups": [1, 2]}, "one label for each row"),
        (COIN, [0, 1], {"groups": [1, 2], "trails": 2}, "did you mean 'trials'"),
        (cj.stack([COIN, COIN]), [0, 1], {}, "is a batch"),
        (f.DirichletCategorical(alpha=[1] * 101), [0, 1], {}, "the limit is 100"),
    ],
)
def test_other_refusals_say_why(start, data, options, complaint):
    with pytest.raises(cj.ConjugateError, match=complaint):
        cj.fit_prior(start, data, **options)


def test_a_search_that_runs_out_of_moves_raises(monkeypatch):
    monkeypatch.setattr(newton, "MAX_MOVES", 2)
    with pytest.raises(cj.ConvergenceError, match="still rising"):
        cj.fit_prior(COIN, HITS, trials=10)


def test_a_start_so_sure_that_rounding_hides_the_data():
    x, start = np.array([-1.3e9, 2.7e8]), f.NormalKnownVariance(mean=0, sd=0.009, noise_sd=1)
    fitted = cj.fit_prior(start, x, row_sd=3.5e6)
    expected = [x.mean(), (x.var() - 3.5e6**2) ** 0.5]
    assert [fitted.mean, fitted.sd] == pytest.approx(expected, rel=1e-6)


def test_a_summit_is_found_beyond_the_slope_that_leads_to_pooling():
    x, exposure = np.array([275, 8]), np.array([0.8552, 0.0531])
    fitted = cj.fit_prior(f.GammaPoisson(shape=1e4, rate=30), x, exposure=exposure)
    spread = stats.nbinom.logpmf(x, fitted.shape, fitted.rate / (fitted.rate + exposure))
    pooled = stats.poisson.logpmf(x, exposure * x.sum() / exposure.sum())
    assert spread.sum() > pooled.sum() + 0.01


def test_means_that_agree_while_variances_differ():
    x = np.outer([0.1, 1, 10, 100], [-1, 0, 1, 0.01]).ravel()
    with pytest.raises(cj.ConvergenceError, match=r"ever larger kappa\. In that respect"):
        cj.fit_prior(NORMAL, x, np.repeat(np.arange(4), 4))


@pytest.mark.parametrize("seed", range(3))
def test_groups_of_one_outcome_each_are_extreme_however_many_the_categories(seed):
    """Their evidence rises towards the product of the shares as the strength falls to 0."""
    counts = 20 * np.random.default_rng(seed).multinomial(1, np.ones(12) / 12, 200)
    with pytest.raises(cj.ConvergenceError, match=r"at infinity.*extreme enough"):
        cj.fit_prior(f.DirichletMultinomial(alpha=np.ones(12)), counts)


def test_eight_schools_have_no_maximum_and_the_error_holds_the_pooled_belief():
    """Rubin (1981), as in Gelman et al., Bayesian Data Analysis 3, 5.5."""
    effects, sd = [28, 8, -3, 7, -1, 1, 18, 12], np.array([15, 10, 16, 11, 9, 11, 10, 18])
    with pytest.raises(cj.ConvergenceError, match="few groups cannot rule out a spread") as caught:
        cj.fit_prior(f.NormalKnownVariance.reference(noise_sd=1), effects, row_sd=sd)
    pooled = pickle.loads(pickle.dumps(caught.value)).pooled
    assert pooled.mean == pytest.approx(7.686, abs=5e-4)
    assert pooled.sd == pytest.approx(np.sum(sd**-2.0) ** -0.5)


@pytest.mark.parametrize("seed", range(3))
def test_a_covariance_matrix_has_a_closed_form_or_is_singular(seed):
    """The best covariance is the sample's less the noise's, if that is positive definite."""
    x = np.random.default_rng(seed).normal(size=(30, 2)) @ [[3, 1], [0, 1.05]] + [1e3, -5]
    start = f.MultivariateNormalKnownCovariance.reference(noise_covariance=np.eye(2))
    expected = np.cov(x.T, ddof=0) - np.eye(2)
    if np.linalg.eigvalsh(expected)[0] > 0:
        np.testing.assert_allclose(cj.fit_prior(start, x).covariance, expected, rtol=1e-5)
    else:
        with pytest.raises(cj.ConvergenceError, match=r"at infinity.*no more spread"):
            cj.fit_prior(start, x)


@pytest.mark.parametrize(("shape", "scale"), [(0.3, 2), (4, 2)])
def test_an_exponential_family_equals_its_closed_form(shape, scale):
    """The Poisson's `total` is the Gamma's shape less 1, so the first one is negative."""
    rng = np.random.default_rng(0)
    x = rng.poisson(rng.gamma(shape, scale, 60))
    fitted = cj.fit_prior(Poisson.reference(), x)
    expected = cj.fit_prior(f.GammaPoisson(shape=1, rate=1), x)
    assert (fitted.total + 1, fitted.strength) == pytest.approx((expected.shape, expected.rate))


def test_groups_in_a_chunked_dictionary_column_with_nulls():
    chunks = ["a", None, "b", "a"], ["c", None, "b", "c"]
    groups = pa.chunked_array([pa.array(chunk).dictionary_encode() for chunk in chunks])
    x = [1, 9, 5, 0, 9, 3, 4, 10]
    with pytest.raises(cj.InvalidDataError, match=r"groups\[1\] is missing"):
        cj.fit_prior(COIN, x, groups, trials=10)
    fitted = cj.fit_prior(COIN, x, groups, trials=10, missing="drop")
    assert cj.allclose(fitted, cj.fit_prior(COIN, [1, 9, 19], trials=20), rtol=1e-7)
