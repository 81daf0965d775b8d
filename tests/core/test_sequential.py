"""Streams and trajectories against one weighted update for each step."""

import copy
import pickle

import numpy as np
import pytest

import conjugate as cj
from conjugate.sequential import BUFFER
from conjugate_families import BetaBernoulli, GammaPoisson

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
    for x in flips[: 3 * BUFFER].tolist():
        stream.observe(x)
    assert len(pickle.dumps(stream)) < 100_000
    stream.extend(flips[3 * BUFFER :])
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
