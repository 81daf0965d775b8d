"""Model checks, against brute force, exact distributions and data with known faults."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from conjugate.analysis.criticism import checking, held_out, verdicts
from tests.analysis.alarm_rates import COUNTS, FLAT, NORMAL, SOUND, UNSOUND, alarms
from tests.examples import EXAMPLES
from tests.plugins import BetaTriple, GammaMaxwell

PENCILS = np.random.default_rng(0).permutation([1] * 4 + [0] * 26)


def part(columns, index):
    return {name: it[index] if np.ndim(it) else it for name, it in columns.items()}


def brute_force_scores(prior, data, **columns):
    scores = []
    for row in range(len(data)):
        others, own = np.arange(len(data)) != row, slice(row, row + 1)
        belief = prior.update(data[others], **part(columns, others))
        scores.append(belief.log_evidence(data[own], **part(columns, own)))
    return scores


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_gets_a_full_report(name, monkeypatch):
    monkeypatch.setattr(held_out, "BLOCK", 1)
    prior, covariates = EXAMPLES[name]
    columns = covariates(35)
    data = prior.simulate(35, rng=1, **columns)[1]
    report = cj.check(prior, data, rng=0, replicates=200, **columns)
    np.testing.assert_allclose(report.loo_scores, brute_force_scores(prior, data, **columns), 1e-8)
    assert report.loo_log_score == pytest.approx(report.loo_scores.sum())
    assert report.pit.shape == np.shape(data)
    assert np.all((report.pit >= 0) & (report.pit <= 1))
    assert all(0 <= p <= 1 for p in [*report.predictive_p.values(), report.prior_conflict_p])
    np.testing.assert_array_equal(report.data, data)
    assert report.ok
    assert "nothing looks wrong" in repr(report)


@pytest.mark.parametrize(
    "name", ["NormalInverseGamma", "GammaPoisson", "GammaMaxwell", "Mixture", "Hurdle"]
)
def test_pit_is_the_predictive_cdf_with_atoms_spread(name):
    prior, _ = EXAMPLES[name]
    data = prior.simulate(12, rng=2)[1]
    laws = [prior.update(data[:row]).predictive() for row in range(12)]
    low, high = ([law.cdf(x - gap) for law, x in zip(laws, data, strict=True)] for gap in (1e-9, 0))
    pit = cj.check(prior, data, rng=0, replicates=10).pit
    assert np.all((pit > np.array(low) - 1e-8) & (pit < np.array(high) + 1e-8))


@pytest.mark.parametrize(
    "name",
    ["BetaBernoulli", "Hurdle", "VonMises", "DirichletMultinomial", "censored waits"],
)
def test_pit_is_uniform_under_the_model(name):
    prior, data, columns = SOUND[name](3000, np.random.default_rng(5))
    pit = cj.check(prior, data, rng=0, replicates=10, **columns).pit
    assert stats.kstest(pit.reshape(3000, -1)[:, 0], "uniform").pvalue > 0.01


def test_predictive_p_counts_ties_half():
    report = cj.check(f.BetaBernoulli(alpha=5, beta=5), PENCILS, rng=0, replicates=40_000)
    total = stats.betabinom(30, 9, 31)
    assert list(report.predictive_p) == ["mean", "sd", "min", "max", "lag1"]
    exact = {
        "mean": total.sf(4) + total.pmf(4) / 2,
        "sd": total.cdf(25) - total.cdf(4) + (total.pmf(4) + total.pmf(26)) / 2,
        "max": total.sf(0) / 2,
    }
    for name, p in exact.items():
        assert abs(report.predictive_p[name] - p) < 4 * report.standard_error[name] < 0.01


def test_the_default_statistics_are_what_their_names_say():
    def lag1(x):
        centred = x - x.mean()
        return centred[1:] @ centred[:-1] / (centred @ centred)

    data = 1e9 + np.random.default_rng(0).normal(size=20)
    own = {"mean": np.mean, "sd": lambda x: x.std(ddof=1), "min": min, "max": max, "lag1": lag1}
    ours, theirs = (cj.check(NORMAL, data, it, rng=3, replicates=300) for it in (None, own))
    assert ours.observed == pytest.approx(theirs.observed)
    assert ours.predictive_p == pytest.approx(theirs.predictive_p)


def test_own_statistics_see_labels_and_can_fail_the_check():
    prior = f.DirichletCategorical(alpha=[1, 1, 1], labels=["a", "b", "c"])

    def mirrored(x):
        return np.mean(x == x[::-1])

    half = np.random.default_rng(0).choice(["a", "b", "c"], 20)
    report = cj.check(prior, [*half, *half[::-1]], [mirrored, "mean"], rng=0)
    assert list(report.predictive_p) == ["mirrored", "mean"]
    assert "The mirrored of the data, 1, is higher" in report.problems[0]


def test_newcomb_bda3(shared_data):
    times = np.genfromtxt(shared_data("newcomb.csv"), delimiter=",", names=True)["dat"]
    report = cj.check(NORMAL, times, rng=0)
    assert not report.ok
    assert report.predictive_p["min"] > 0.999
    assert 0.4 < report.predictive_p["sd"] < 0.6
    assert "The min of the data, -44, is lower" in repr(report)
    assert report.prior_conflict_p is None
    assert report.pit_rows.tolist() == list(range(2, 66))
    assert report.loo_log_score == pytest.approx(sum(brute_force_scores(NORMAL, times)))
    assert cj.check(NORMAL, times[times > 0], rng=0).ok


WORDS = [
    "overdispersed",
    "drift",
    "drift",
    "drift",
    "outliers",
    "independent",
    "spread",
    "outliers",
    "drift",
]


@pytest.mark.parametrize(("case", "word"), list(zip(UNSOUND, WORDS, strict=True)))
def test_faults_are_found_and_named(case, word):
    prior, data, columns = UNSOUND[case](300, np.random.default_rng(0))
    assert word in " ".join(cj.check(prior, data, rng=0, **columns).problems)


def test_a_prior_in_conflict_is_not_mistaken_for_drift():
    prior = f.NormalKnownVariance(mean=0, sd=1, noise_sd=1)
    (problem,) = cj.check(prior, np.random.default_rng(1).normal(6, 1, 20), rng=0).problems
    assert "prior conflicts" in problem


def test_an_outlier_is_named_by_its_place_among_the_rows_as_given():
    data = [5, 5, *np.random.default_rng(0).normal(size=40), 30]
    for weight in 1, 3:
        report = cj.check(NORMAL, data, weights=[0, 0, *[weight] * 40, 1], rng=0)
        assert "row 42 is too high" in " ".join(report.problems)


def test_more_replicates_are_drawn_when_the_verdict_hangs_on_them(monkeypatch):
    monkeypatch.setattr(checking, "SIMULATED", 1)
    half = np.random.default_rng(0).normal(size=20)
    report = cj.check(NORMAL, [*half, *half], lambda x: np.mean(x[:20] == x[20:]), rng=0)
    assert (report.ok, report.replicates) == (False, verdicts.replicates_needed(1))
    assert cj.check(NORMAL, half, "mean", rng=0).replicates == checking.FEWEST_REPLICATES


def test_false_alarms_are_rare():
    names = ["BetaBernoulli", "GammaPoisson", "censored waits", "Normal, reference prior", "Hurdle"]
    assert sum(verdicts.SHARES.values()) <= 1
    assert sum(alarms(SOUND[name], 20, runs=24) for name in names) <= 0.05 * 120


def test_prior_conflict():
    wary = cj.check(f.BetaBernoulli(alpha=5, beta=5), PENCILS, rng=0)
    exact = 2 * stats.betabinom(30, 5, 5).cdf(4)
    assert wary.prior_conflict_p == pytest.approx(exact, abs=4 * wary.prior_conflict_standard_error)
    sure = cj.check(f.BetaBernoulli(alpha=90, beta=10), PENCILS, rng=0)
    assert sure.prior_conflict_p < 0.001
    assert "prior conflicts" in sure.problems[0]


def test_a_vague_prior_is_not_blamed():
    fair = np.random.default_rng(0).permutation([0, 1] * 150)
    assert cj.check(FLAT, [0] * 300, rng=0).prior_conflict_p == 1
    assert cj.check(f.BetaBernoulli.reference(), fair, rng=0).prior_conflict_p > 0.2


@pytest.mark.parametrize(
    "prior",
    [
        f.NormalInverseGamma(mean=0, kappa=1e-3, alpha=1e-3, beta=1e-3),
        f.GammaExponential(shape=1e-3, rate=1e-3),
        f.LogNormal(log_mean=0, kappa=1e-3, alpha=1e-3, beta=1e-3),
        f.GammaPareto(shape=1e-3, rate=1e-3, minimum=0.1),
    ],
)
def test_priors_whose_data_overflow_give_numbers(prior):
    report = cj.check(prior, [1.2, 0.7], rng=0)
    assert not np.isnan([*report.predictive_p.values(), *report.tests.values()]).any()
    assert report.ok


def test_a_wild_row_leaves_no_trace_in_its_own_prediction():
    data = np.array([1.0, 2.0, 1e12, 1.5, 3.0])
    scores = cj.check(NORMAL, data, rng=0, replicates=10).loo_scores
    np.testing.assert_allclose(scores, brute_force_scores(NORMAL, data), rtol=1e-12)


def test_what_an_improper_prior_cannot_give_is_none_with_a_note():
    report = cj.check(NORMAL, [1.0, 2.0], rng=0)
    assert (report.prior_conflict_p, report.loo_log_score, len(report.pit)) == (None, None, 0)
    assert len(report.notes) == 3
    with pytest.raises(cj.ImproperPriorError):
        cj.check(NORMAL, [1.0])


def test_regression_from_the_reference_prior_finds_a_missing_curve():
    rng, time = np.random.default_rng(0), np.linspace(-1, 1, 80)
    design, noise = np.c_[np.ones(80), time], rng.normal(size=80)
    prior = f.LinearRegression.reference(2)
    assert cj.check(prior, 9 * time + noise, design=design, rng=0).ok
    assert not cj.check(prior, 6 * time**2 + noise, design=design, rng=0).ok


def test_vectors_with_the_wrong_correlation_are_found():
    prior = f.MultivariateNormalKnownCovariance(
        mean=[0, 0], covariance=np.eye(2), noise_covariance=[[1, 0.8], [0.8, 1]]
    )
    report = cj.check(prior, np.random.default_rng(0).normal(size=(50, 2)), rng=0)
    assert report.tests["spread"] < 0.05
    assert "min[1]" in report.predictive_p


def test_angles_may_be_given_on_any_turn():
    prior = f.VonMises(direction=3, concentration=2, noise_concentration=3)
    angles = prior.simulate(60, rng=0)[1]
    turned = angles + 2 * np.pi * np.random.default_rng(0).integers(-3, 3, 60)
    first, second = (cj.check(prior, it, rng=0, replicates=300) for it in (angles, turned))
    assert first.predictive_p == pytest.approx(second.predictive_p)
    np.testing.assert_allclose(first.pit, second.pit)


def test_censored_rows_are_completed_and_not_taken_for_events():
    prior, rng = f.GammaExponential(shape=2, rate=2), np.random.default_rng(0)
    waits = rng.exponential(size=200)
    seen, censored = np.minimum(waits, 0.8), waits > 0.8
    report = cj.check(prior, seen, censored=censored, rng=0)
    assert report.ok
    assert "censored" in report.notes[0]
    assert not cj.check(prior, seen, rng=0).ok
    expected = brute_force_scores(prior, seen, censored=censored)
    np.testing.assert_allclose(report.loo_scores, expected, rtol=1e-9)
    wearing = rng.weibull(3, 200)
    assert not cj.check(prior, np.minimum(wearing, 1.1), censored=wearing > 1.1, rng=0).ok


def test_whole_weights_are_repeats_and_zero_removes_a_row():
    table = cj.check(FLAT, [0, 1, 1], weights=[260, 40, 0], rng=0)
    assert table.ok
    assert table.loo_log_score == pytest.approx(cj.check(FLAT, [0] * 260 + [1] * 40).loo_log_score)
    with pytest.raises(cj.TooLargeError, match="weights"):
        cj.check(FLAT, [0, 1], weights=1e9)


def test_fractional_weights_reach_only_the_score():
    data, weights = np.array([3, 5, 4, np.nan]), np.array([0.5, 1, 2.5, 1])
    report = cj.check(COUNTS, data, weights=weights, missing="drop", rng=0)
    others = COUNTS.update([5, 4], weights=[1, 2.5])
    assert report.loo_scores[0] == pytest.approx(0.5 * others.predictive().logpmf(3))
    assert "fractional" in report.notes[0]


def test_a_family_of_scipy_distributions_is_checked():
    assert not cj.check(BetaTriple(alpha=1, beta=1), [0, 3] * 20, rng=0).ok


def test_quadrature_is_spent_on_some_rows_only(monkeypatch):
    monkeypatch.setattr(held_out, "MAX_INTEGRATED", 10)
    prior = GammaMaxwell(shape=5, rate=3)
    report = cj.check(prior, prior.simulate(50, rng=0)[1], rng=0, replicates=50)
    assert report.pit_rows.tolist() == list(range(0, 50, 5))
    assert "quadrature" in report.notes[0]


def test_many_rows_take_bounded_memory_and_an_outlier_is_still_found():
    data = np.random.default_rng(0).normal(size=100_000)
    data[70_000] = 9
    tracemalloc.start()
    report = cj.check(NORMAL, data, rng=0, replicates=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * data.nbytes
    assert "row 70000 is too high" in report.problems[0]
    assert "beyond every replicate in max" in report.notes[-1]


def test_a_seed_fixes_the_report_and_names_stay_text():
    first, second = (cj.check(FLAT, PENCILS, {"<b>": np.sum}, rng=7) for _ in range(2))
    assert repr(first) == repr(second)
    assert "&lt;b&gt;" in first._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"data": []}, "no rows"),
        ({"data": [0, 2]}, r"data\[1\]"),
        ({"data": FLAT.summarize([1])}, "Summary"),
        ({"prior": cj.stack([FLAT, FLAT])}, "batch"),
        ({"prior": "flat"}, "belief"),
        ({"statistics": 3}, "statistics"),
        ({"statistics": ["meen"]}, "did you mean 'mean'"),
        ({"statistics": {"all": lambda x: x}}, "one number"),
        ({"statistics": {"void": lambda x: np.nan}}, "one number"),
        ({"replicates": 0}, "replicates"),
        ({"replicates": 10**12}, "limit"),
        ({"rng": "seed"}, "seed"),
        ({"trails": 3}, "trials"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(cj.ConjugateError, match=words):
        cj.check(**{"prior": FLAT, "data": [0, 1], **arguments})


def test_a_vague_prior_is_no_conflict_though_it_finds_the_data_improbable():
    vague, counts = f.GammaPoisson(shape=1e-3, rate=1e-3), np.random.default_rng(0).poisson(50, 40)
    report = cj.check(vague, counts, rng=0)
    assert report.prior_conflict_p < 0.005
    assert report.ok
    assert "so vague" in str(report)
    pulling = f.GammaPoisson(shape=1e-3, rate=1)
    assert "prior conflicts" in cj.check(pulling, counts, rng=0).problems[0]
    unmoved = f.NormalKnownVariance(mean=0, sd=0.01, noise_sd=1)
    assert "prior conflicts" in cj.check(unmoved, [20.0], rng=0).problems[0]


def test_results_are_equal_by_value():
    def results(data):
        return (
            cj.check(FLAT, data, rng=0, replicates=50),
            cj.changepoints(FLAT, data, weights=[1, 0, 1, 1]),
            cj.sensitivity([FLAT] * 2, data, lambda it: {"cdf": it.parameter.cdf([0.1, 0.5])}),
        )

    for first, again, other in zip(*map(results, [[0, 1, 1, 0]] * 2 + [[0, 1, 1, 1]]), strict=True):
        assert first == again
        assert first != other
