"""The calls that every belief has, on the two reference families."""

import copy
import math
import pickle
import tracemalloc

import attrs
import mpmath
import numpy as np
import pytest

import conjugate as cj
from conjugate_families import BetaBernoulli, GammaPoisson

PENCILS = [1] * 4 + [0] * 26
PRIOR = BetaBernoulli(alpha=5, beta=5)
ARMS = BetaBernoulli(alpha=[1, 2, 3], beta=4)


def test_the_pencil_factory():
    posterior = PRIOR.update(PENCILS)
    assert posterior == BetaBernoulli(alpha=9, beta=31)
    assert repr(posterior) == "BetaBernoulli(alpha=9, beta=31)"
    answers = [
        posterior.parameter.cdf(0.3),
        *posterior.parameter.interval(0.95),
        posterior.predictive(trials=100).sf(29),
        posterior.predictive(trials=100, method="numeric").sf(29),
        PRIOR.log_evidence(PENCILS),
    ]
    exact = [0.869884668831555, 0.111336941104147, 0.364644240695119, 0.18061790566643]
    assert answers == pytest.approx([*exact, exact[-1], -14.9232011896825], rel=1e-10)
    assert {type(answer) for answer in [*answers, posterior.alpha]} == {float}


def test_placenta_previa_from_bayesian_data_analysis():
    theta = BetaBernoulli(alpha=1, beta=1).update(437, trials=980).parameter
    assert theta.interval(0.95) == pytest.approx((0.415065492455, 0.477199770629), abs=1e-12)
    assert theta.cdf(0.485) == pytest.approx(0.992825988561, abs=1e-12)


def test_mackays_euro_coin():
    flat = BetaBernoulli(alpha=1, beta=1)
    as_count = flat.log_evidence(140, trials=250)
    assert flat.log_evidence([1] * 140 + [0] * 110) == pytest.approx(-174.027614056153, abs=1e-11)
    assert as_count == pytest.approx(-5.525452939132, abs=1e-11)
    fair = flat.likelihood(0.5, trials=250).logpmf(140)
    assert math.exp(as_count - fair) == pytest.approx(0.476723359161, abs=1e-11)


def test_asthma_mortality_from_bayesian_data_analysis():
    posterior = GammaPoisson(shape=3, rate=5).update(30, exposure=20)
    assert posterior == GammaPoisson(shape=33, rate=25)
    assert posterior.parameter.sf(1) == pytest.approx(0.928543968760, abs=1e-12)


@pytest.mark.parametrize(("a", "b"), [(1e-6, 3e-6), (2.5, 7), (3e11, 7e11), (1e12, 1e-6)])
@pytest.mark.parametrize(("x", "n"), [(0, 5), (5, 5), (3e11, 1e12), (1e12, 1e12)])
def test_evidence_at_every_scale(a, b, x, n):
    found = BetaBernoulli(alpha=a, beta=b).log_evidence(x, trials=n)
    with mpmath.workdps(60):
        a, b, x, n = map(mpmath.mpf, (a, b, x, n))
        ratio = mpmath.beta(a + x, b + n - x) / mpmath.beta(a, b)
        exact = float(mpmath.log(mpmath.binomial(n, x) * ratio))
    assert found == pytest.approx(exact, rel=1e-9, abs=1e-9)


def test_a_belief_is_a_value():
    assert len({PRIOR, BetaBernoulli(alpha=5.0, beta=np.int8(5)), ARMS, copy.deepcopy(ARMS)}) == 2
    assert (ARMS[::-1] == ARMS) is False
    assert GammaPoisson(shape=5, rate=5) != PRIOR
    assert ARMS[:0]
    assert attrs.evolve(PRIOR, beta=2) == BetaBernoulli(alpha=5, beta=2)
    with pytest.raises(AttributeError):
        PRIOR.alpha = 1
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(ARMS)).alpha[0] = 1


def test_arrays_are_neither_changed_nor_aliased():
    alpha, trials = np.array([1.0, 2.0]), np.array([3.0, 4.0])
    belief = BetaBernoulli(alpha=alpha, beta=alpha)
    predictive = belief.predictive(trials=trials)
    alpha[:] = trials[:] = 9
    assert belief == BetaBernoulli(alpha=[1, 2], beta=[1, 2])
    assert predictive.mean().tolist() == [1.5, 2]


def test_batches():
    assert (ARMS.batch_shape, len(ARMS), ARMS.beta.tolist()) == ((3,), 3, [4, 4, 4])
    assert cj.stack(list(ARMS)) == ARMS
    assert ARMS[-1] == BetaBernoulli(alpha=3, beta=4)
    assert ARMS.update(1) == ARMS.update([[1]]) == BetaBernoulli(alpha=[2, 3, 4], beta=4)
    both = ARMS.update([[1, 0, 0], [1, 1, 0]], trials=[1, 5], weights=[2, 1])
    assert both == BetaBernoulli(alpha=[4, 3, 3], beta=[8, 10, 11])
    assert ARMS.log_evidence([[1, 0, 0]]) == pytest.approx(np.log([1 / 5, 4 / 6, 4 / 7]))
    with pytest.raises(cj.InvalidDataError, match=r"update_each.*data\[:, None\]"):
        ARMS.update([1, 0, 1])
    with pytest.raises(IndexError):
        ARMS[3]
    with pytest.raises(cj.InvalidPriorError, match=r"beliefs\[1\]"):
        cj.stack([PRIOR, GammaPoisson(shape=1, rate=1)])


def test_update_each():
    assert PRIOR.update_each([1, 3], trials=[2, 3]) == BetaBernoulli(alpha=[6, 8], beta=[6, 5])
    assert ARMS.update_each([1, 0, 1]) == BetaBernoulli(alpha=[2, 2, 4], beta=[4, 5, 4])
    assert ARMS.update_each([1, None, 1], missing="drop")[1] == ARMS[1]
    with pytest.raises(cj.InvalidDataError, match="shape"):
        ARMS.update_each([1, 0])


def test_a_missing_value_costs_only_its_own_belief_a_row():
    found = ARMS.update([[1, np.nan, 0], [1, 1, None]], missing="drop")
    assert found == BetaBernoulli(alpha=[3, 3, 3], beta=[4, 4, 5])


def test_shards_count_the_prior_once():
    shards = [pickle.loads(pickle.dumps(PRIOR.summarize(PENCILS[i::3]))) for i in range(3)]
    assert sum(shards) == PRIOR.summarize(PENCILS)
    assert ARMS.update(sum(shards))[0] == BetaBernoulli(alpha=5, beta=30)
    with pytest.raises(cj.InvalidDataError, match="BetaBernoulli, not GammaPoisson"):
        GammaPoisson(shape=1, rate=1).update(shards[0])


def test_no_data_changes_nothing():
    for nothing in [], np.zeros(0, int), iter(()), PRIOR.summarize([]):
        assert PRIOR.update(nothing) is PRIOR
    assert ARMS.update([]) is ARMS
    assert PRIOR.update([None], missing="drop") == PRIOR.update([1], weights=0) == PRIOR
    assert PRIOR.log_evidence([]) == 0
    assert list(PRIOR.trajectory([])) == [PRIOR]


def test_an_improper_prior_updates_but_answers_nothing():
    vague = GammaPoisson.reference()
    assert not vague.is_proper
    assert vague.update(3, exposure=2) == GammaPoisson(shape=3.5, rate=2)
    path = vague.trajectory([1, 2])
    assert (path[0], path.is_proper, path[1:].is_proper) == (vague, False, True)
    for ask in (
        lambda: vague.parameter,
        vague.predictive,
        lambda: vague.log_evidence([1]),
        lambda: vague.simulate(1),
        lambda: path.parameter,
        lambda: PRIOR.replace(alpha=-1.0).parameter,
    ):
        with pytest.raises(cj.ImproperPriorError):
            ask()


def test_simulation_follows_the_model():
    theta, data = GammaPoisson(shape=[5, 50], rate=2).simulate(4000, rng=1, exposure=3)
    assert data.shape == (4000, 2)
    assert data.mean(axis=0) == pytest.approx(3 * theta, rel=0.03)
    theta, data = PRIOR.simulate(3, rng=1, trials=[0, 1, 10**9])
    assert data[0] == 0
    assert data[2] / 1e9 == pytest.approx(theta, abs=1e-4)


@pytest.mark.parametrize("family", [BetaBernoulli, GammaPoisson])
@pytest.mark.parametrize(
    ("low", "high", "mass"),
    [(0.1, 0.3, 0.9), (1e-9, 0.999, 0.5), (0.3, 0.30001, 0.99), (1e-12, 2e-12, 0.9)],
)
def test_from_interval(family, low, high, mass):
    found = family.from_interval(low, high, mass).parameter
    assert (found.cdf(low), found.sf(high)) == pytest.approx([(1 - mass) / 2] * 2, rel=1e-6)


def test_from_mean():
    assert BetaBernoulli.from_mean(0.25, 20) == BetaBernoulli(alpha=5, beta=15)
    with pytest.raises(cj.InvalidPriorError, match=r"mean 1\.5"):
        BetaBernoulli.from_mean(1.5, 20)


@pytest.mark.parametrize(
    "make",
    [lambda n: np.full(n, 2, np.uint8), lambda n: [2] * n, lambda n: (2 for _ in range(n))],
)
def test_an_update_takes_memory_for_one_block_only(make):
    data = make(1_000_000)
    tracemalloc.start()
    posterior = GammaPoisson(shape=1, rate=1).update(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert posterior == GammaPoisson(shape=2_000_001, rate=1_000_001)
    assert peak < 4e6


def test_statistics_that_read_a_hyperparameter_are_not_shared_between_beliefs():
    class InUnits(GammaPoisson):
        unit: float = cj.hyperparameter(cj.domains.positive)

        def statistics(self, x, exposure):
            return super().statistics(x, exposure * self.unit)

    rates = [InUnits(shape=1, rate=1, unit=unit).update(3).rate for unit in (2, 5)]
    assert rates == [3, 6]


@pytest.mark.parametrize("shapes", [2.0, [2.0], np.arange(1.0, 101)])
def test_update_each_in_blocks(shapes, monkeypatch):
    monkeypatch.setattr("conjugate.beliefs.each.BLOCK", 1)
    counts = np.arange(100) % 7
    each = GammaPoisson(shape=shapes, rate=3).update_each(counts, exposure=counts + 1)
    assert each == GammaPoisson(shape=shapes + counts, rate=4 + counts)
