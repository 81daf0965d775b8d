"""Change points, against enumeration, against a plain recursion, and online against offline."""

import copy
import itertools
import pickle
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import betaln, logsumexp

import conjugate as cj
import conjugate_families as f
from conjugate.analysis.segments import scores
from tests.examples import EXAMPLES
from tests.plugins import BetaTriple

NORMAL = f.NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1)
COIN = f.BetaBernoulli(alpha=2, beta=1)


def part(columns, index):
    return {name: it[index] if np.ndim(it) else it for name, it in columns.items()}


def two_regimes(prior, n, columns):
    halves = [prior.simulate(n, rng=seed, **columns)[1] for seed in (1, 2)]
    return np.concatenate([halves[0][: n // 2], halves[1][n // 2 :]])


def steps(lengths, means, seed=0):
    return np.repeat(means, lengths) + np.random.default_rng(seed).normal(size=sum(lengths))


def enumerated(prior, data, hazard, **columns):
    """(log evidence, P(start), best starts) from every segmentation, one at a time."""
    n = len(data)
    score = {
        (a, b): prior.log_evidence(data[a:b], **part(columns, slice(a, b)))
        for a, b in itertools.combinations(range(n + 1), 2)
    }
    flags = np.array([(1, *rest) for rest in itertools.product([0, 1], repeat=n - 1)])
    logs = np.array(
        [
            sum(score[pair] for pair in itertools.pairwise([*np.flatnonzero(row), n]))
            + np.log(np.where(row[1:], hazard, 1 - hazard)).sum()
            for row in flags
        ]
    )
    total = logsumexp(logs)
    return total, np.exp(logs - total) @ flags, np.flatnonzero(flags[logs.argmax()]).tolist()


def assert_enumerates(prior, data, hazard=0.3, **columns):
    log_evidence, probability, starts = enumerated(prior, data, hazard, **columns)
    found = cj.changepoints(prior, data, hazard, **columns)
    assert found.log_evidence == pytest.approx(log_evidence, rel=1e-9)
    np.testing.assert_allclose(found.probability, probability, atol=1e-9)
    assert found.starts == starts
    for (a, b), posterior in zip(found.segments, found.posteriors, strict=True):
        assert cj.allclose(posterior, prior.update(data[a:b], **part(columns, slice(a, b))))
    detector = cj.ChangepointDetector(prior, hazard)
    for row, x in enumerate(data):
        detector.observe(x, **part(columns, row))
    assert detector.log_evidence == pytest.approx(log_evidence, rel=1e-9)
    assert detector.run_length_probability[0] == pytest.approx(probability[-1], abs=1e-9)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_agrees_with_enumeration(name):
    prior, covariates = EXAMPLES[name]
    assert_enumerates(prior, two_regimes(prior, 7, covariates(7)), **covariates(7))


def test_frozen_scipy_distributions_serve():
    assert_enumerates(BetaTriple(alpha=1, beta=2), np.array([0, 0, 1, 3, 3]))


def test_censored_and_weighted_rows_agree_with_enumeration():
    waits = np.array([0.1, 0.3, 0.2, 9.0, 14.0, 6.0])
    censored, weights = np.array([0, 0, 1, 1, 0, 1]), np.array([1, 2, 0.5, 1, 3, 1])
    assert_enumerates(f.GammaExponential(shape=1, rate=1), waits, censored=censored)
    assert_enumerates(
        f.GammaExponential(shape=1, rate=1), waits, censored=censored, weights=weights
    )
    assert_enumerates(NORMAL, waits, weights=weights)


@pytest.mark.parametrize("hazard", [1e-300, 0.01, 1 - 1e-12])
def test_changes_too_sharp_for_a_float_ratio(hazard):
    prior = f.NormalKnownVariance(mean=0, sd=100, noise_sd=0.1)
    assert_enumerates(prior, np.array([0, 0.1, 90, 90.3, -50, 7, 7.1, 7.6, 300]), hazard)


def test_nile_cobb_1978(shared_data):
    flow = np.genfromtxt(shared_data("nile.csv"), delimiter=",", names=True)["value"]
    found = cj.changepoints(NORMAL, (flow - flow.mean()) / flow.std(), hazard=0.01)
    assert found.starts == [0, 28]
    assert found.log_evidence == pytest.approx(-126.624181190538, abs=1e-10)
    assert "2 segments in 100 rows" in repr(found)


def test_many_cohorts_and_tiles_agree_with_the_textbook_recursion(monkeypatch):
    monkeypatch.setattr(scores, "TILE_ROWS", 300)
    flips = np.random.default_rng(3).random(520) < np.repeat([0.1, 0.8, 0.4, 0.95], 130)
    n, hazard, heads = len(flips), 0.02, np.append(0, np.cumsum(flips))
    a, b = np.triu_indices(n + 1, 1)
    segment = np.full((n + 1, n + 1), -np.inf)
    wins = heads[b] - heads[a]
    segment[a, b] = betaln(2 + wins, 1 + b - a - wins) - betaln(2, 1)
    segment[a, b] += (b - a - 1) * np.log1p(-hazard) + (a > 0) * np.log(hazard)
    before, after, best, last = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1), [0]
    for t in range(1, n + 1):
        before[t] = np.logaddexp.reduce(before + segment[:, t])
        after[n - t] = np.logaddexp.reduce(after + segment[n - t])
        last.append(np.argmax(best + segment[:, t]))
        best[t] = np.max(best + segment[:, t])
    for max_run in None, n, 10**30:
        found = cj.changepoints(COIN, flips, hazard, max_run)
        assert found.log_evidence == pytest.approx(before[n], rel=1e-12)
        np.testing.assert_allclose(found.probability, np.exp(before + after - before[n])[:n], 1e-9)
        assert all(last[stop] == start for start, stop in found.segments)


@pytest.mark.parametrize("max_run", [1, 20, 200])
@pytest.mark.parametrize("prior", [NORMAL, COIN], ids=["normal", "coin"])
def test_a_limit_makes_no_change_point_of_a_quiet_stretch(prior, max_run):
    noise = np.random.default_rng(max_run).normal(size=12_000)
    found = cj.changepoints(prior, noise if prior is NORMAL else noise > 0.5, max_run=max_run)
    assert found.starts == [0]
    assert found.probability[1:].max() < 0.25


@pytest.mark.parametrize(("max_run", "nats"), [(100, 0.5), (400, 0.05)])
def test_a_limit_stays_close_to_the_exact_answer(max_run, nats):
    data = steps([700, 60, 900, 340], [0, 3, 1, -0.5])
    exact, limited = (cj.changepoints(NORMAL, data, 0.002, it) for it in (None, max_run))
    assert limited.starts == exact.starts
    np.testing.assert_allclose(exact.starts, [0, 700, 760, 1660], atol=5)
    assert limited.log_evidence == pytest.approx(exact.log_evidence, abs=nats)
    np.testing.assert_allclose(limited.probability, exact.probability, atol=0.05)


def test_under_a_limit_the_expected_changes_are_the_slope_of_the_evidence():
    """d log p / d logit(h) = E[changes] - (n - 1) h, if the backward pass retraces the forward."""
    data, hazard, step = steps([450, 300, 450], [0, 1, 0.7]), 0.01, 1e-6
    low, high = (cj.changepoints(NORMAL, data, hazard + it, 50) for it in (-step, step))
    slope = (high.log_evidence - low.log_evidence) / (2 * step) * hazard * (1 - hazard)
    changes = cj.changepoints(NORMAL, data, hazard, 50).probability[1:].sum()
    assert changes == pytest.approx(slope + (len(data) - 1) * hazard, rel=1e-6)


@pytest.mark.parametrize(
    "name",
    [
        "NormalInverseGamma",
        "DirichletCategorical",
        "NormalInverseWishart",
        "LinearRegression",
        "ParetoUniform",
        "GammaMaxwell",
        "Mixture",
        "Hurdle",
    ],
)
def test_any_split_of_the_stream_gives_the_offline_answer(name):
    prior, covariates = EXAMPLES[name]
    columns = covariates(430)
    data = two_regimes(prior, 430, columns)
    found = cj.changepoints(prior, data, max_run=30, **columns)
    detector = cj.ChangepointDetector(prior, max_run=30)
    for a, b in itertools.pairwise([0, 1, 45, 199, 202, 202, 260, 430]):
        detector.extend(data[a:b], **part(columns, slice(a, b)))
        if name != "GammaMaxwell":  # saving needs a registered family
            detector = cj.loads(cj.dumps(detector))
    lengths = detector.run_length_probability
    assert detector.log_evidence == pytest.approx(found.log_evidence, rel=1e-10)
    assert (detector.count, len(lengths), lengths.sum()) == (430, 31, pytest.approx(1))
    assert lengths[0] == pytest.approx(found.probability[-1], abs=1e-9)


@pytest.mark.parametrize("asked_every", [1, 10**6])
def test_one_row_at_a_time_is_the_same_as_all_at_once(asked_every):
    data = steps([730, 170], [0, 2])
    one, many = (cj.ChangepointDetector(NORMAL, max_run=40) for _ in range(2))
    for row, x in enumerate(data):
        one.observe(x)
        assert one.count == row + 1
        if row % asked_every == 0:
            assert one.run_length <= row
    many.extend(data)
    np.testing.assert_allclose(one.run_length_probability, many.run_length_probability, 1e-8)
    assert one.run_length == many.run_length == pytest.approx(169, abs=3)
    assert cj.allclose(one.posterior, NORMAL.update(data[-one.run_length - 1 :]))


def test_the_detector_keeps_a_long_run_in_bounded_memory():
    detector, data = cj.ChangepointDetector(NORMAL, max_run=50), steps([20_000], [0])
    sizes = []
    for piece in np.split(data, 4):
        detector.extend(piece)
        sizes.append(len(pickle.dumps(detector)))
    assert detector.run_length == 19_999
    assert detector.run_length_probability[50] > 0.8
    assert max(sizes) < 20_000


def test_single_observations_do_not_pile_up():
    detector = cj.ChangepointDetector(COIN, max_run=50)
    for _ in range(3000):
        detector.observe(1)
    assert len(pickle.dumps(detector)) < 20_000
    assert detector.posterior == COIN.update([1] * 3000)


def test_a_row_that_no_segment_can_hold_is_refused_when_it_comes():
    with pytest.raises(cj.ConjugateError, match="float"):
        cj.ChangepointDetector(f.NormalKnownVariance(mean=0, sd=1e-150, noise_sd=1e-150)).observe(
            1e20
        )


def test_offline_memory_is_not_quadratic():
    tracemalloc.start()
    assert len(cj.changepoints(NORMAL, steps([8000], [0]), max_run=50).probability) == 8000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8000 * 400


def test_dropped_and_weightless_rows_keep_their_places():
    data = steps([6, 6], [0, 9])
    clean = cj.changepoints(NORMAL, data)
    dropped = cj.changepoints(NORMAL, np.insert(data, 0, np.nan), missing="drop")
    padded = cj.changepoints(NORMAL, np.insert(data, 0, 1e6), weights=[0] + [1] * 12)
    assert clean.log_evidence == dropped.log_evidence == padded.log_evidence
    assert (clean.starts, dropped.starts, padded.starts) == ([0, 6], [0, 7], [0, 7])
    np.testing.assert_array_equal(padded.probability[2:], clean.probability[1:])
    assert dropped == padded


def with_gaps():
    data = steps([60, 400], [0, 9])
    data[10:30] = data[200:203] = np.nan
    return data


def test_change_points_count_the_callers_rows_and_show_their_dates():
    days = pd.date_range("2024-01-01", periods=460, name="day", tz="Europe/Oslo")
    found = cj.changepoints(NORMAL, pd.Series(with_gaps(), days), missing="drop")
    assert found.segments == [(0, 60), (60, 460)]
    assert (found.probability.shape, found.probability[10:30].max()) == ((460,), 0)
    np.testing.assert_array_equal(found.data, with_gaps())
    assert "2024-03-01" in repr(found)
    assert found.to_frame().to_dict("list") == {
        "day": [days[0], days[60]],
        "start": [0, 60],
        "rows": [60, 400],
        "probability": [1, found.probability[60]],
    }
    assert found.to_frame("polars")["day"].to_list() == [days[0], days[60]]


def test_a_frame_has_every_segment_in_the_library_of_the_data():
    data = pl.Series(steps([8] * 50, [0, 30] * 25))
    frame = cj.changepoints(f.NormalKnownVariance(mean=0, sd=30, noise_sd=1), data).to_frame()
    assert isinstance(frame, pl.DataFrame)
    assert frame["start"].to_list() == list(range(0, 400, 8))


@pytest.mark.parametrize("size", [1, 5, 45, 460])
def test_the_start_of_the_current_segment_counts_the_callers_rows(size):
    detector, data = cj.ChangepointDetector(NORMAL, max_run=20), with_gaps()
    for first in range(0, 460, size):
        take = detector.observe if size == 1 else detector.extend
        take(data[first : first + size], missing="drop")
        if first % 90 == 0:
            detector = cj.loads(cj.dumps(detector))
    assert (detector.start, detector.count, detector.run_length) == (60, 437, 396)
    assert cj.allclose(detector.posterior, NORMAL.update(data[60:], missing="drop"))


def test_named_columns_match_by_name():
    prior, covariates = EXAMPLES["LinearRegression"]
    design = pd.DataFrame(covariates(30)["design"]).add_prefix("x")
    y = two_regimes(prior, 30, {"design": design.to_numpy()})
    found, detector = cj.changepoints(prior, y, design=design), cj.ChangepointDetector(prior)
    detector.extend(y[:15], design=design[:15])
    detector.extend(y[15:29], design=design.iloc[15:29, ::-1])
    detector.observe(y[29], design=design.iloc[29, ::-1])
    assert detector.posterior.labels == found.posteriors.labels == tuple(design.columns)
    assert detector.log_evidence == pytest.approx(found.log_evidence, rel=1e-10)


def test_a_limit_leaves_a_quiet_series_in_one_piece():
    prior, counts = f.GammaPoisson(shape=1, rate=0.1), np.random.default_rng(3).poisson(3, 6000)
    detector = cj.ChangepointDetector(prior)
    detector.extend(counts[:5600])
    assert detector.run_length == 5599
    assert detector.posterior.parameter.interval(0.95) == pytest.approx((2.96, 3.05), abs=0.005)


@pytest.mark.parametrize("faint_change", [0, 0.3])
@pytest.mark.parametrize("prior", [NORMAL, COIN], ids=["normal", "coin"])
def test_a_limit_finds_the_run_that_the_exact_detector_finds(prior, faint_change):
    data = steps([1000, 1000], [0, faint_change], seed=5)
    exact, limited = (cj.ChangepointDetector(prior, 0.003, it) for it in (None, 100))
    for piece in np.split(data if prior is NORMAL else data > 0, 4):
        exact.extend(piece)
        limited.extend(piece)
        assert limited.start == pytest.approx(exact.start, abs=30)
    assert exact.start == (pytest.approx(1000, abs=150) if faint_change else 0)
    assert limited.log_evidence == pytest.approx(exact.log_evidence, abs=0.3)


def test_another_thread_may_read_copy_and_save():
    data, detector = steps([150, 150], [0, 3]), cj.ChangepointDetector(NORMAL, max_run=20)
    alone, evidence = copy.copy(detector), [0.0]
    for x in data:
        alone.observe(x)
        evidence.append(alone.log_evidence)
    writer = threading.Thread(target=lambda: [detector.observe(x) for x in data])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        writer.start()
        while writer.is_alive():
            for seen in copy.copy(detector), cj.loads(cj.dumps(detector)):
                assert seen.log_evidence == evidence[seen.count]
    finally:
        writer.join()
        sys.setswitchinterval(interval)
    assert cj.dumps(detector) == cj.dumps(alone)


def test_later_changes_to_the_data_do_not_reach_the_result():
    data = steps([20, 20], [0, 9])
    found = cj.changepoints(NORMAL, data)
    data[:] = 0
    assert pickle.loads(pickle.dumps(found)).starts == [0, 20]


def test_no_rows_and_one_row():
    nothing, one = cj.changepoints(NORMAL, []), cj.changepoints(NORMAL, 0.5)
    assert (nothing.starts, nothing.log_evidence, len(nothing.probability)) == ([], 0, 0)
    assert (one.starts, one.probability.tolist()) == ([0], [1])
    assert one.log_evidence == pytest.approx(NORMAL.log_evidence(0.5))
    detector = cj.loads(cj.dumps(cj.ChangepointDetector(NORMAL)))
    assert (detector.log_evidence, len(detector.run_length_probability)) == (0, 0)
    assert (detector.posterior, detector.run_length) == (NORMAL, 0)
    assert "0 segments" in repr(nothing)


def test_a_wild_row_does_not_cost_later_rows_their_digits():
    prior = f.NormalKnownVariance(mean=0, sd=3, noise_sd=1)
    calm = steps([30], [0])
    fresh, hit = cj.ChangepointDetector(prior), cj.ChangepointDetector(prior)
    fresh.extend(calm)
    hit.extend([0, 1e9, *calm])
    np.testing.assert_allclose(hit.run_length_probability[:30], fresh.run_length_probability)
    with pytest.raises(cj.ConvergenceError, match=r"data\[1\]"):
        _ = cj.changepoints(prior, [0, 1e9, *calm]).starts


@pytest.mark.parametrize("bad", [np.nan, "1", 1e200, [1, 2]])
def test_a_refused_observation_changes_nothing(bad):
    detector = cj.ChangepointDetector(NORMAL, max_run=5)
    detector.extend(steps([200], [0]))
    before = cj.dumps(detector)
    with pytest.raises(cj.InvalidDataError):
        detector.observe(bad)
    for good in 1, 20:
        with pytest.raises(cj.InvalidDataError):
            detector.extend([0.0] * good + [bad])
    assert cj.dumps(detector) == before


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [({"hazard": it}, cj.InvalidDataError, "hazard") for it in (0, 1, -0.1, 100, np.nan, "0.1")]
    + [({"max_run": it}, cj.InvalidDataError, "max_run") for it in (0, -1, 2.5, True)]
    + [
        ({"prior": f.NormalInverseGamma.reference()}, cj.ImproperPriorError, "improper"),
        ({"prior": cj.stack([NORMAL, NORMAL])}, cj.InvalidPriorError, "batch"),
        ({"prior": [1, 2]}, cj.InvalidPriorError, "belief"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        cj.changepoints(**{"prior": NORMAL, "data": [1, 2], **arguments})
    with pytest.raises(error, match=words):
        cj.ChangepointDetector(**{"prior": NORMAL, **arguments})


@pytest.mark.parametrize("max_run", [None, 10**6])
def test_too_large_a_run_is_refused_at_once(max_run):
    with pytest.raises(cj.TooLargeError, match="max_run"):
        cj.changepoints(NORMAL, np.zeros(10**6), max_run=max_run)
    with pytest.raises(cj.TooLargeError, match="max_run"):
        cj.ChangepointDetector(NORMAL, max_run=max_run).extend(np.zeros(10**6))


def test_a_large_belief_is_refused_sooner():
    with pytest.raises(cj.TooLargeError, match="max_run of at most 4,000"):
        cj.changepoints(f.DirichletCategorical(alpha=np.ones(400)), np.zeros(5000))


def test_progress_is_shown_on_request(capsys):
    cj.changepoints(NORMAL, [1, 2, 3], progress=True)
    assert "change points" in capsys.readouterr().err


def test_a_saved_detector_carries_on_bit_for_bit(tmp_path):
    data, detector = steps([330, 120], [0, 2]), cj.ChangepointDetector(NORMAL, 0.02, 60)
    detector.extend(data[:300])
    detector.save(tmp_path / "detector.json")
    loaded = cj.ChangepointDetector.load(tmp_path / "detector.json")
    for each in detector, loaded:
        each.observe(data[300])
        each.extend(data[301:])
    assert cj.dumps(loaded) == cj.dumps(detector)
    assert (loaded.prior, loaded.hazard, loaded.max_run) == (NORMAL, 0.02, 60)


def test_a_copy_of_a_detector_goes_its_own_way():
    prior = f.GammaPoisson(shape=1, rate=1)
    detector = cj.ChangepointDetector(prior)
    detector.observe(1)
    twin = copy.copy(detector)
    twin.observe(7)
    assert (detector.count, twin.count) == (1, 2)
    assert detector.log_evidence == pytest.approx(np.log(1 / 4))
