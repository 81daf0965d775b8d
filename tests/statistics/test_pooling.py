"""Each kind of pooling against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

import conjugate as cj
from conjugate.statistics import AllRows, Bundle, EachGroup, Maximum, Moments, Sum, Tally
from conjugate_families import NormalInverseGamma


def statistics(x):
    return Bundle(
        {
            "total": Sum(x),
            "rows": Sum(1),
            "pairs": Sum(np.stack([x, -x], axis=-1)),
            "moments": Moments(x),
            "parity": Tally(x // 1 % 2, 2),
        }
    )


def assert_exact(pool, x, weights):
    found = pool.value
    pairs = [(Fraction(value), Fraction(w)) for value, w in zip(x, weights, strict=True)]
    count, total = sum(w for _, w in pairs), sum(v * w for v, w in pairs)
    squares = sum(w * (v - total / count) ** 2 for v, w in pairs) if count else 0
    odd = sum(w for v, w in pairs if v // 1 % 2)
    wanted = [count, count, total, total, -total, squares, count - odd, odd]
    moments = found["moments"]
    got = [found["rows"], moments.count, found["total"], *found["pairs"], moments.squares]
    np.testing.assert_allclose([*got, *found["parity"]], np.array(wanted, float), rtol=1e-11)
    if count:
        assert moments.mean == pytest.approx(float(total / count), rel=1e-13)


@pytest.fixture(params=[0.5, 30.0, 1e9])
def x(request):
    return request.param + np.random.default_rng(1).normal(size=75)


def test_reducing(x):
    assert_exact(statistics(x).pooled(AllRows(len(x))), x, np.ones(len(x)))


def test_weighting_and_merging(x):
    weights = np.random.default_rng(2).choice([0, 0.25, 3], len(x))
    each = statistics(x).scaled(weights)
    halves = each[:20].pooled(AllRows(20)).merge(each[20:].pooled(AllRows(55)))
    assert_exact(halves, x, weights)


@pytest.mark.parametrize("as_batch", [False, True])
def test_grouping_with_an_empty_group(x, as_batch):
    codes = np.random.default_rng(3).choice(5, len(x), p=[0.7, 0, 0.2, 0.03, 0.07])
    over = EachGroup(codes, 5)
    groups = over.pool_as_batch(statistics(x)) if as_batch else statistics(x).pooled(over)
    for group in range(5):
        assert_exact(groups[group], x, 1.0 * (codes == group))


@pytest.mark.parametrize("fades", [[1.0], [0.75], [0.5, 1, 0.25, 0, 1, 1, 0.75]])
def test_scanning(x, fades):
    each = np.resize(fades, len(x))
    totals = statistics(x).expanded(x.shape).scan(len(x), each if len(fades) > 1 else fades[0])
    for row in range(len(x)):
        weights = [np.prod(each[earlier + 1 : row + 1]) for earlier in range(row + 1)]
        assert_exact(totals[row], x[: row + 1], weights)


def test_merging_lone_numbers(x):
    total = statistics(np.zeros(0)).pooled(AllRows(0))
    for value in x.tolist():
        total = total.scaled(0.75).merge(statistics(value).scaled(3.0))
    assert_exact(total, x, 3 * 0.75 ** np.arange(len(x))[::-1])


@pytest.mark.parametrize("run", [1, 3, 75])
@pytest.mark.parametrize("window", [1, 2, 7, 70, 10**30])
def test_an_outlier_leaves_no_trace_in_a_window(window, run):
    x = np.random.default_rng(4).normal(5, size=150)
    x[9], prior = 1e12, NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1)
    stream, path = cj.SequentialUpdater(prior, window=window), prior.trajectory(x, window=window)
    for end in range(run, len(x) + 1, run):
        stream.extend(x[end - run : end])
        expected = prior.update(x[max(end - window, 0) : end])
        assert cj.allclose(stream.posterior, expected, 1e-12)
        assert cj.allclose(path[end], expected, 1e-12)


def test_a_faded_outlier_does_not_blur_the_mean():
    x = np.r_[1e12, np.random.default_rng(5).normal(3, size=255)]
    last = Moments(x).expanded(x.shape).scan(len(x), 0.5)[-1]
    assert last.mean == pytest.approx(
        np.average(x[1:], weights=0.5 ** np.arange(254, -1, -1.0)), rel=1e-13
    )


def test_weight_zero_removes_a_row_from_a_maximum():
    each = Maximum(np.array([3.0, 9.0, 4.0])).scaled(np.array([0.1, 0, 2]))
    assert each.pooled(AllRows(3)).value == 4
    assert each.expanded((3,)).scan(3).value.tolist() == [3, 3, 4]
    assert each.pooled(EachGroup(np.array([0, 1, 0]), 3)).value.tolist() == [4, -np.inf, -np.inf]


def test_identical_values_have_no_spread():
    assert Moments(np.full(300, 0.1)).pooled(AllRows(300)).squares == 0
