"""Streams and trajectories against one weighted update for each step."""

import copy
import itertools
import pickle
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import conjugate as cj
from conjugate_families import BetaBernoulli, DirichletCategorical, GammaPoisson, LinearRegression
from tests.plugins import GammaMaxwell

PRIOR = GammaPoisson(shape=2, rate=0.5)
COUNTS = np.random.default_rng(0).poisson(4, 60)
EXPOSURES = np.random.default_rng(1).choice([1, 0.5, 3], 60)
FORGETTING = [{}, {"discount": 0.9}, {"window": 1}, {"window": 7}, {"window": 1000}]


def after(n, discount=1.0, window=np.inf):
    age = np.arange(n)[::-1]
    return PRIOR.update(COUNTS[:n], exposure=EXPOSURES[:n], weights=discount**age * (age < window))


@pytest.mark.parametrize("options", FORGETTING)
def test_trajectory(options):
    expected = cj.stack([after(n, **options) for n in range(61)])
    assert cj.allclose(PRIOR.trajectory(COUNTS, exposure=EXPOSURES, **options), expected, 1e-13)


@pytest.mark.parametrize("options", FORGETTING)
@pytest.mark.parametrize("look_every", [1, 13, 60])
def test_each_row_is_scored_by_the_posterior_just_before_it(options, look_every):
    stream, score = cj.SequentialUpdater(PRIOR, **options), 0
    for n, (x, exposure) in enumerate(zip(COUNTS, EXPOSURES, strict=True)):
        score += after(n, **options).predictive(exposure=exposure).logpmf(x)
        given = {} if exposure == 1 else {"exposure": exposure}
        stream.extend([x], **given) if n % 17 == 0 else stream.observe(x, **given)
        if n % look_every == 0:
            assert cj.allclose(stream.posterior, after(n + 1, **options), 1e-13)
    assert (stream.count, stream.log_evidence) == (60, pytest.approx(score, rel=1e-12))
    assert cj.allclose(stream.posterior, after(60, **options), 1e-13)


@pytest.mark.parametrize("options", FORGETTING)
def test_a_long_stream_stays_small(options):
    flips = np.random.default_rng(2).integers(0, 2, 200_000)
    prior = BetaBernoulli(alpha=2, beta=3)
    stream = cj.SequentialUpdater(prior, **options)
    for x in flips[:3000].tolist():
        stream.observe(x)
    assert len(pickle.dumps(stream)) < 100_000
    stream.extend(flips[3000:])
    assert len(pickle.dumps(stream)) < 100_000
    assert stream.count == len(flips)
    assert cj.allclose(stream.posterior, prior.trajectory(flips, **options)[-1])


@pytest.mark.parametrize("options", FORGETTING)
def test_a_batch_streams_as_its_members_do(options):
    priors, data = GammaPoisson(shape=[1, 2, 3], rate=2), COUNTS.reshape(20, 3)
    stream = cj.SequentialUpdater(priors, **options)
    stream.extend(data[:-1])
    stream.observe(data[-1])
    for member, prior in enumerate(priors):
        alone = cj.SequentialUpdater(prior, **options)
        alone.extend(data[:, member])
        assert cj.allclose(stream.posterior[member], alone.posterior)
        assert stream.log_evidence[member] == pytest.approx(alone.log_evidence, rel=1e-12)


@pytest.mark.parametrize("bad", [0.5, -1, 2, float("nan"), "1", 1 + 0j, None, [0, 1]])
def test_a_refused_observation_changes_nothing(bad):
    stream = cj.SequentialUpdater(BetaBernoulli(alpha=1, beta=1))
    stream.observe(0)
    stream.observe(1)
    with pytest.raises(cj.InvalidDataError):
        stream.observe(bad)
    assert (stream.count, stream.posterior.alpha) == (2, 2)
    assert stream.log_evidence == pytest.approx(np.log(1 / 6))


def test_a_stream_does_not_hold_the_callers_array():
    data, stream = np.array([1.0, 2.0]), cj.SequentialUpdater(PRIOR, window=3)
    stream.extend(data)
    data[:] = 100
    stream.extend([3, 4])
    assert stream.posterior == PRIOR.update([2, 3, 4])


def test_an_improper_stream_has_a_posterior_but_no_evidence():
    stream = cj.SequentialUpdater(GammaPoisson.reference(), discount=0.5)
    stream.extend([4, 1])
    assert stream.posterior == GammaPoisson(shape=3.5, rate=1.5)
    with pytest.raises(cj.ImproperPriorError):
        _ = stream.log_evidence


@pytest.mark.parametrize(
    "options",
    [
        {"discount": 0},
        {"discount": 1.1},
        {"window": 0},
        {"window": 2.5},
        {"discount": 1, "window": 2},
        {"window": 2, "half_life": 2},
    ],
)
def test_bad_options(options):
    with pytest.raises(cj.InvalidDataError, match=next(iter(options))):
        cj.SequentialUpdater(PRIOR, **options)


def test_a_copy_goes_its_own_way():
    stream = cj.SequentialUpdater(BetaBernoulli(alpha=1, beta=1))
    stream.observe(1)
    twin = copy.copy(stream)
    twin.observe(0)
    assert (stream.posterior.beta, twin.posterior.beta, twin.count) == (1, 2, 2)


@pytest.mark.parametrize("options", FORGETTING[:4])
def test_rows_scored_together_score_as_they_do_alone(options):
    """This family has no closed predictive, and the caller fills one array again and again."""
    line = LinearRegression(mean=[0, 0], precision=np.eye(2), alpha=2, beta=2)
    for prior in (GammaMaxwell(shape=2, rate=1), line):
        eager, lazy = (cj.SequentialUpdater(prior, **options) for _ in range(2))
        given, score = {"design": np.ones(2)} if prior is line else {}, 0
        for x, weight in zip(COUNTS[:20] + 0.5, EXPOSURES, strict=False):
            for design in given.values():
                design[1] = x * weight
            score += eager.posterior.log_evidence(x, weights=weight, **given)
            for stream in (eager, lazy):
                stream.observe(x, weights=weight, **given)
            assert eager.log_evidence == pytest.approx(score, rel=1e-11)
        assert lazy.log_evidence == pytest.approx(score, rel=1e-11)


@pytest.mark.parametrize("size", [1, 3, 300])
@pytest.mark.parametrize("error", [cj.ConvergenceError, ZeroDivisionError])
def test_a_row_that_cannot_be_scored_costs_only_the_score(monkeypatch, error, size):
    def fail(*_, **__):
        raise error("the cause")

    stream = cj.SequentialUpdater(PRIOR, discount=0.5)
    with monkeypatch.context() as patch:
        patch.setattr(GammaPoisson, "closed_form_predictive", fail)
        for _ in range(300 // size):
            stream.extend([1] * size)
    with pytest.raises(cj.ConvergenceError, match="the cause"):
        _ = stream.log_evidence
    for each in (stream, cj.loads(cj.dumps(stream))):
        assert (each.count, each.posterior) == (300, GammaPoisson(shape=4, rate=2.5))
        with pytest.raises(cj.ConvergenceError, match="some row"):
            _ = each.log_evidence


@pytest.mark.parametrize("options", FORGETTING[:4])
def test_short_blocks_wait_to_be_scored_in_arrays_of_their_own(options, monkeypatch):
    stream, reused = cj.SequentialUpdater(PRIOR, **options), np.empty((2, 5))
    with monkeypatch.context() as patch:
        for method in "likelihood", "closed_form_predictive":
            patch.setattr(GammaPoisson, method, None)
        for row in range(0, 60, 6):
            stream.observe(COUNTS[row], exposure=EXPOSURES[row])
            reused[:] = COUNTS[row + 1 : row + 6], EXPOSURES[row + 1 : row + 6]
            stream.extend(reused[0], exposure=reused[1])
    each = [after(n, **options).log_evidence(COUNTS[n], exposure=EXPOSURES[n]) for n in range(60)]
    assert stream.log_evidence == pytest.approx(sum(each), rel=1e-12)


@pytest.mark.parametrize("options", [{}, {"window": 100}])
def test_another_thread_reads_only_states_that_existed(options):
    prior, seen = BetaBernoulli(alpha=1, beta=1), []
    stream = cj.SequentialUpdater(prior, **options)
    writer = threading.Thread(target=lambda: [stream.observe(1) for _ in range(5000)])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        writer.start()
        while writer.is_alive():
            seen += [copy.copy(stream), cj.loads(cj.dumps(stream)), copy.deepcopy(stream)]
    finally:
        sys.setswitchinterval(interval)
    held = np.minimum(np.arange(5001), options.get("window", 5000))
    scores = np.r_[0, np.log((held + 1) / (held + 2)).cumsum()]
    assert stream.count == 5000
    for each in [stream, *seen]:
        assert each.posterior.alpha == 1 + held[each.count]
        assert each.log_evidence == pytest.approx(scores[each.count], rel=1e-10)


@pytest.mark.parametrize("container", [np.array, list, iter])
def test_a_trajectory_past_the_limit_is_refused_before_any_work(container):
    prior, data = DirichletCategorical(alpha=np.ones(5000)), container([0] * 101_000)
    tracemalloc.start()
    try:
        with pytest.raises(cj.TooLargeError, match="trajectory"):
            prior.trajectory(data)
        assert tracemalloc.get_traced_memory()[1] < 2e7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("data", [range(10**12), itertools.repeat(1, 10**12)])
def test_a_trajectory_is_refused_by_the_length_of_data_that_are_not_yet_made(data):
    with pytest.raises(cj.TooLargeError, match="trajectory"):
        PRIOR.trajectory(data)


def test_a_stream_adopts_the_names_of_its_first_table():
    table = pd.DataFrame({"const": 1.0, "x": np.arange(6.0)})
    prior = LinearRegression.reference(2)
    stream = cj.SequentialUpdater(prior, window=5)
    stream.extend(COUNTS[:3], design=table[:3])
    stream = cj.loads(cj.dumps(stream))
    stream.extend(COUNTS[3:5], design=table[3:5][["x", "const"]])
    stream.observe(COUNTS[5], design={"x": 5, "const": 1})
    assert cj.allclose(stream.posterior, prior.update(COUNTS[1:6], design=table[1:]))
    assert prior.trajectory(COUNTS[:6], design=table).labels == ("const", "x")
