"""The two poolings that hold triangular factors, against plain sums of products."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjugate.numerics.triangular import gram
from conjugate.statistics import (
    AllRows,
    EachGroup,
    LeastSquares,
    VectorMoments,
    combine_estimates,
    refit,
)


def products(pool):
    """The weighted sum of xx', however the pool holds it."""
    if isinstance(pool, VectorMoments):
        return gram(pool.deviations(np.zeros(3)))
    return gram(pool.value)


@pytest.mark.parametrize("kind", [VectorMoments, lambda x: LeastSquares(x[..., :2], x[..., 2])])
@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("expanded", [False, True])
def test_totals_groups_and_scans(kind, batch, weighted, expanded):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(2, size=(40, *batch, 3)), rng.integers(0, 3, (40, *batch)) * 1.0
    each = x[..., None] * x[..., None, :] * (weights[..., None, None] if weighted else 1)
    pool = kind(x).scaled(weights) if weighted else kind(x)
    pool = pool.expanded((40, *batch)) if expanded else pool
    assert_allclose(products(pool.pooled(AllRows(40))), each.sum(0))
    assert not products(pool[:0].pooled(AllRows(0))).any()
    assert_allclose(products(pool[0].merge(pool[1])), each[:2].sum(0), atol=1e-13)
    codes = rng.permutation(np.repeat([0, 1, 3, 4], [1, 30, 2, 7]))
    by_group = [each[codes == group].sum(0) for group in range(6)]
    assert_allclose(products(pool.pooled(EachGroup(codes, 6))), by_group, atol=1e-13)
    assert_allclose(products(pool.expanded((40, *batch)).scan(40)), each.cumsum(0), atol=1e-13)


@pytest.mark.parametrize("rows", [1, 3, 4, 30])
@pytest.mark.parametrize("strength", [1e-12, 1e-3, 1e6])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_a_few_rows_are_fitted_exactly_whichever_side_is_heavier(rows, strength, offset):
    rng = np.random.default_rng(rows)
    design = np.c_[np.ones(rows), offset + rng.integers(0, 99, rows), rng.normal(size=rows)]
    y, mean = rng.normal(size=rows), np.array([5.0, 0.0, -2.0])
    pooled = LeastSquares(design, y).pooled(AllRows(rows))
    fit = refit(np.sqrt(strength) * np.eye(3), mean, pooled.value)
    with mpmath.workdps(80):
        x, weight = mpmath.matrix(design), mpmath.mpf(np.sqrt(strength)) ** 2
        precision = x.T * x + weight * mpmath.eye(3)
        exact = mpmath.lu_solve(precision, x.T * mpmath.matrix(y) + weight * mpmath.matrix(mean))
        error = mpmath.matrix(fit.mean) - exact
        assert (error.T * precision * error)[0] < 1e-12  # a millionth of a standard error


def test_a_sharp_estimate_outweighs_a_vague_one_in_silence(capfd):
    fit = combine_estimates(1e-6 * np.eye(3), np.zeros(3), np.diag([1.0, 2, 3]), np.ones(3))
    assert_allclose(fit.mean, 1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("weights", [[0, 1], [1, 1]])
def test_one_row_far_from_zero_has_rank_one_however_it_is_repeated(weights):
    design, y = np.array([[1e9 + 0.3, 1e9 - 0.7]] * 2), np.full(2, 1e9 + 0.1)
    pooled = LeastSquares(design, y).scaled(np.array(weights, float)).pooled(AllRows(2))
    assert not pooled.value[1:].any()
