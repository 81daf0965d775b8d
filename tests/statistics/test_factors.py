"""The two poolings that hold triangular factors, against plain sums of products."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjugate.numerics.triangular import gram
from conjugate.statistics import AllRows, EachGroup, LeastSquares, VectorMoments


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
