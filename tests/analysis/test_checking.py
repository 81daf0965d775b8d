"""Model checks, against brute force, exact distributions and data with known faults."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import integrate, stats

import conjugate as cj
import conjugate_families as f
from conjugate import domains
from conjugate.analysis.criticism import held_out, verdicts
from conjugate.analysis.criticism.sample import Sample
from tests.analysis.alarm_rates import COUNTS, FLAT, HARD, NORMAL, SOUND, UNSOUND, alarms
from tests.examples import EXAMPLES
from tests.plugins import BetaTriple, GammaMaxwell
from tests.testing.strangers import MarkovChain, Waits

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


def test_a_wide_regression_is_held_out_row_by_row():
    rng = np.random.default_rng(0)
    design, data, prior = (
        rng.normal(size=(45, 35)),
        rng.normal(size=45),
        f.LinearRegression.reference(35),
    )
    report = cj.check(prior, data, design=design, rng=0, replicates=10)
    np.testing.assert_allclose(
        report.loo_scores, brute_force_scores(prior, data, design=design), 1e-8
    )
    assert report.pit_rows.tolist() == list(range(36, 45))
    before = prior.update(data[:40], design=design[:40])
    assert report.pit[4] == pytest.approx(before.predictive(design=design[40]).cdf(data[40]))


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_gets_a_full_report(name, monkeypatch):
    monkeypatch.setattr(held_out, "BATCH", 40)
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
    assert "The mirrored of the data, 1, is higher" in report.problems[-1]


def test_newcomb_bda3(shared_data):
    times = np.genfromtxt(shared_data("newcomb.csv"), delimiter=",", names=True)["dat"]
    report = cj.check(NORMAL, times, rng=0)
    assert not report.ok
    assert report.predictive_p["min"] > 0.999
    assert 0.4 < report.predictive_p["sd"] < 0.6
    assert "The min of the data, -44, is lower" in report.problems[0]
    assert report.prior_conflict_p is None
    assert report.pit_rows.tolist() == list(range(2, 66))
    assert report.loo_log_score == pytest.approx(sum(brute_force_scores(NORMAL, times)))
    assert cj.check(NORMAL, times[times > 0], rng=0).ok


FIRST_WORDS = [
    "overdispersed",
    "data drift:",
    "data drift:",
    "data drift:",
    "outliers",
    "not independent",
    "spread of the data drifts",
    "outliers",
    "data drift:",
]


@pytest.mark.parametrize(("case", "words"), list(zip(UNSOUND, FIRST_WORDS, strict=True)))
def test_faults_are_found_and_named_first(case, words):
    prior, data, columns = UNSOUND[case](300, np.random.default_rng(0))
    assert words in cj.check(prior, data, rng=0, replicates=500, **columns).problems[0]


@pytest.mark.parametrize("name", HARD)
def test_sound_models_with_many_parts_or_lagged_covariates_pass(name):
    assert alarms(HARD[name], 200, runs=4, replicates=400) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_overdispersed_counts_are_blamed_for_nothing_in_their_order(seed):
    rng = np.random.default_rng(seed)
    exposure = rng.uniform(1, 3, 100) if seed % 2 else 1.0
    counts = rng.poisson(rng.gamma(0.7, 10, 100) * exposure)
    report = cj.check(COUNTS, counts, exposure=exposure, rng=0, replicates=500)
    assert "overdispersed" in report.problems[0]
    assert report.tests["drift"] > 0.05 < report.tests["dependence"]
    assert "lag1" not in " ".join(report.problems)


@pytest.mark.parametrize(
    ("data", "trials"), [([18], 20), (np.random.default_rng(0).permutation([1] * 18 + [0] * 2), 1)]
)
def test_one_count_can_show_only_a_conflict_with_the_prior(data, trials):
    report = cj.check(f.BetaBernoulli(alpha=20, beta=80), data, trials=trials, rng=0)
    assert [concern for concern, p in report.tests.items() if p <= 0.05] == ["prior"]
    assert len(report.problems) == 1


def test_a_conflict_neither_invents_nor_hides_a_fault_of_the_likelihood():
    prior, counts = f.GammaPoisson(shape=100, rate=100), np.random.default_rng(0).poisson(9, 60)
    assert len(cj.check(prior, counts, rng=0, replicates=500).problems) == 1
    counts[40] = 500
    assert "row 40 is too high" in cj.check(prior, counts, rng=0, replicates=500).problems[1]


def test_counts_that_are_too_regular_are_called_underdispersed_first():
    counts = np.random.default_rng(0).binomial(6, 0.8, 100)
    assert "underdispersed" in cj.check(COUNTS, counts, rng=0, replicates=1000).problems[0]


def test_one_wild_count_is_an_outlier_before_it_is_overdispersion():
    counts = np.random.default_rng(0).poisson(5, 80)
    counts[50] = 60
    assert "row 50 is too high" in cj.check(COUNTS, counts, rng=0, replicates=500).problems[0]


def test_a_late_jump_and_a_drift_in_a_long_series_are_found():
    rng = np.random.default_rng(0)
    for means in np.where(np.arange(200) < 190, 0, 2), np.linspace(0, 0.15, 20_000):
        assert "drift:" in cj.check(NORMAL, rng.normal(means), rng=0, replicates=50).problems[0]


def test_residuals_show_dependence_that_the_covariates_do_not_explain():
    rng = np.random.default_rng(0)
    design, noise = rng.normal(size=(150, 2)), rng.normal(size=151)
    data = design @ [30, -20] + noise[1:] + 0.7 * noise[:-1]
    report = cj.check(f.LinearRegression.reference(2), data, design=design, rng=0, replicates=500)
    assert "neighbours resemble" in report.problems[0]
    assert report.observed["lag1"] == pytest.approx(0.47, abs=0.2)
    assert report.observed["max"] == data.max()


@pytest.mark.parametrize("labels", [[1, 0], ["a", "b"]])
def test_labels_of_a_covariate_change_nothing(labels):
    states, alpha = np.random.default_rng(0).integers(2, size=31), [[1, 5], [2, 1]]
    plain, named = (
        cj.check(MarkovChain(alpha=alpha, labels=names), x[1:], previous=x[:-1], rng=0)
        for names, x in [(None, states), (labels, np.array(labels)[states])]
    )
    np.testing.assert_array_equal(plain.pit, named.pit)
    assert plain.tests == named.tests


def test_positions_count_the_callers_rows_and_show_the_index():
    values = np.random.default_rng(0).normal(size=80)
    values[10:30], values[60] = np.nan, 12
    series = pd.Series(values, [f"lot {it}" for it in range(80)])
    report = cj.check(NORMAL, series, missing="drop", rng=0, replicates=200)
    assert "row 60 (lot 60) is too high" in report.problems[0]
    assert report.pit_rows[report.pit.argmax()] == 60
    assert report.index[report.positions[report.loo_scores.argmin()]] == "lot 60"
    np.testing.assert_array_equal(report.data, values[report.positions])


def test_the_frame_holds_numbers_in_the_library_of_the_data():
    report = cj.check(FLAT, pl.Series(PENCILS), rng=0, replicates=50)
    assert isinstance(report, cj.CheckReport)
    assert isinstance(frame := report.to_frame(), pl.DataFrame)
    assert dict(frame["statistic", "predictive_p"].rows()) == report.predictive_p


def test_a_vectorized_statistic_gets_many_data_sets_at_once():
    singly = cj.check(FLAT, PENCILS, {"first": lambda x: x[0]}, rng=0, replicates=300)
    together = {"first": lambda sets: sets[:, 0]}
    assert cj.check(FLAT, PENCILS, together, rng=0, replicates=300, vectorized=True) == singly


def test_censoring_on_both_sides_is_read_from_its_declaration():
    class Gauge(f.GammaExponential):
        covariates = {
            "censored": cj.Covariate(domains.boolean, default=False, censors="right"),
            "early": cj.Covariate(domains.boolean, default=False, censors="left"),
        }

        def statistics(self, x, censored, early):  # an early failure counts as half of its bound
            return super().statistics(x * (1 - early / 2), censored)

        def likelihood(self, theta, censored, early):
            return super().likelihood(theta)

        def closed_form_predictive(self, censored, early):
            return super().closed_form_predictive(censored)

    waits = np.random.default_rng(0).exponential(size=600)
    flags = {"censored": waits > 1.5, "early": waits < 0.2}
    report = cj.check(Gauge(shape=2, rate=2), waits.clip(0.2, 1.5), rng=0, replicates=200, **flags)
    assert stats.kstest(report.pit, "uniform").pvalue > 0.01
    assert report.observed["min"] < 0.01
    assert report.observed["max"] > 4


def test_a_log_likelihood_that_declares_no_censoring_is_refused_with_the_fix():
    class Secretive(BetaTriple):
        def log_likelihood(self, theta, x):
            return stats.binom.logsf(x - 1, 3, theta)

    with pytest.raises(cj.UnsupportedError, match="censors="):
        cj.check(Secretive(alpha=1, beta=1), [1, 2])


def test_a_prior_in_conflict_is_not_mistaken_for_drift():
    prior = f.NormalKnownVariance(mean=0, sd=1, noise_sd=1)
    (problem,) = cj.check(prior, np.random.default_rng(1).normal(6, 1, 20), rng=0).problems
    assert "prior conflicts" in problem


def test_an_outlier_is_named_by_its_place_among_the_rows_as_given():
    data = [5, 5, *np.random.default_rng(0).normal(size=40), 30]
    for weight in 1, 3:
        report = cj.check(NORMAL, data, weights=[0, 0, *[weight] * 40, 1], rng=0)
        assert "row 42 is too high" in " ".join(report.problems)


def test_many_statistics_need_no_more_replicates_than_one():
    half = np.random.default_rng(0).normal(size=20)
    statistics = {row: lambda x, row=row: x[row] for row in range(20)}
    statistics["echo"] = lambda x: np.corrcoef(x[:20], x[20:])[0, 1]
    report = cj.check(NORMAL, [*half, *half], statistics, rng=0, replicates=160)
    assert [it for it in report.problems if "than the model would" in it] == [report.problems[-1]]
    assert report.problems[-1].startswith("The echo of the data, 1, is higher")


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


def test_a_mixture_of_angles_on_different_turns_has_the_pit_of_its_density():
    parts = [f.VonMises(direction=it, concentration=8, noise_concentration=0.7) for it in (2, 10.5)]
    prior = cj.Mixture(components=parts, probabilities=[0.3, 0.7])
    centre = (predictive := prior.predictive()).centre()
    expected = integrate.quad(predictive.pdf, predictive.support()[0], centre + 1)[0]
    assert cj.check(prior, [centre + 1 - 4 * np.pi], rng=0).pit[0] == pytest.approx(expected)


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


def test_an_exponential_family_gets_the_report_of_its_closed_form():
    waits, closed = (
        np.random.default_rng(0).exponential(size=22),
        f.GammaExponential(shape=3, rate=2),
    )
    ours, theirs = (
        cj.check(it, waits, rng=0, replicates=50) for it in (Waits(total=2, strength=2), closed)
    )
    np.testing.assert_allclose(ours.pit, theirs.pit, atol=1e-8)
    np.testing.assert_allclose(ours.loo_scores, theirs.loo_scores, atol=1e-8)


def test_pit_values_by_rank_are_near_the_exact_ones(monkeypatch):
    prior = GammaMaxwell(shape=5, rate=3)
    data = prior.simulate(40, rng=0)[1]
    exact = cj.check(prior, data, rng=0, replicates=10).pit
    monkeypatch.setattr(Sample, "is_costly", True)
    gaps = cj.check(prior, data, rng=0, replicates=10).pit - exact
    assert 0 < np.abs(gaps).max() < 4 * 0.5 / 199**0.5
    assert abs(gaps.mean()) < 0.02


def test_quadrature_is_spent_on_some_rows_only(monkeypatch):
    monkeypatch.setattr(held_out, "MAX_INTEGRATED", 10)
    prior = GammaMaxwell(shape=5, rate=3)
    report = cj.check(prior, prior.simulate(50, rng=0)[1], rng=0, replicates=50)
    assert report.pit_rows.tolist() == list(range(4, 50, 5))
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
    assert "beyond every replicate in max" in report.notes[0]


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


def test_a_statistic_can_fail_however_large_the_data():
    data = np.random.default_rng(0).standard_t(5, 400_000)
    report = cj.check(NORMAL, data, {"max": np.max}, rng=0)
    assert report.tests["statistics"] < 0.05
