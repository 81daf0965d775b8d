import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjugate.numerics import triangular

BATCHES = [(), (3,), (2, 1)]


def rows(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def exact_log_det(*piles):
    pile = mp.matrix(np.vstack(piles).tolist())
    return mp.log(mp.det(pile.T * pile)) / 2


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("count", [0, 1, 3, 4, 9])
def test_triangulating_keeps_the_gram_matrix(batch, count):
    a = rows(*batch, count, 4)
    factor = triangular.triangulate(a)
    assert factor.shape == (*batch, 4, 4)
    assert not np.tril(factor, -1).any()
    assert not np.signbit(triangular.diagonal(factor)).any()
    assert_allclose(triangular.gram(factor), a.mT @ a, atol=1e-13)


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("other", [(), (3,)])
def test_stacking_and_rotating_agree_with_cholesky(batch, other):
    a, v = rows(*batch, 6, 4), rows(*other, 1, 4, seed=1)
    factor = triangular.triangulate(a)
    before = factor.copy(), v.copy()
    expected = np.linalg.cholesky(a.mT @ a + v.mT @ v).mT
    assert_allclose(triangular.stack(factor, v), expected, atol=1e-13)
    assert_allclose(triangular.rotate_in(factor, v), expected, atol=1e-13)
    other = triangular.triangulate(rows(*other, 5, 4, seed=2))
    expected = np.linalg.cholesky(a.mT @ a + other.mT @ other).mT
    assert_allclose(triangular.rotate_in(factor, other), expected, atol=1e-13)
    assert not np.tril(triangular.rotate_in(factor, other), -1).any()
    assert np.array_equal(factor, before[0])
    assert np.array_equal(v, before[1])


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("other", [(), (3,), (5, 1, 1), (0, 1, 1)])
def test_solving_undoes_multiplying(batch, other):
    factor, v = triangular.triangulate(rows(*batch, 9, 4)), rows(*other, 4)
    expected = np.broadcast_to(v, (*np.broadcast_shapes(batch, other), 4))
    assert_allclose(triangular.times(factor, triangular.solve(factor, v)), expected)
    assert_allclose(
        triangular.times(factor.mT, triangular.solve(factor, v, transposed=True)), expected
    )
    assert_allclose(triangular.inverse(factor), np.linalg.inv(factor), atol=1e-14)


def test_an_empty_equation_gives_zero():
    factor = np.array([[2.0, 1, 1], [0, 0, 0], [0, 0, 4]])
    assert triangular.solve(factor, np.array([4.0, 0, 8])).tolist() == [1, 0, 2]


@pytest.mark.parametrize("row", [[1e12, -2e12, 3e12], [0, 1e12, 1e12], [1, 1e12, 7e11]])
@mp.workdps(60)
def test_a_huge_row_does_not_wash_out_the_factor(row):
    factor = triangular.triangulate(rows(5, 3))
    found = triangular.log_det(triangular.merge(factor, np.array([row], float)))
    assert found == pytest.approx(float(exact_log_det(factor, [row])), rel=1e-14)


@pytest.mark.parametrize("size", [1e-9, 1e-3, 0.3, 1e3])
@mp.workdps(60)
def test_growth_of_the_determinant_is_relatively_accurate(size):
    factor, more = triangular.triangulate(rows(5, 3)), size * rows(4, 3, seed=1)
    found = triangular.log_det_growth(factor, triangular.stack(factor, more), more)
    expected = exact_log_det(factor, more) - exact_log_det(factor)
    assert found == pytest.approx(float(expected), rel=1e-13, abs=0)


def test_dependent_columns_get_empty_rows_and_nothing_else_is_lost():
    start = 1.7e9 + np.arange(50.0) * 60
    duration = np.random.default_rng(0).integers(1, 50, 50)
    dependent = np.column_stack([start, start + duration, duration, rows(50)])
    free = np.column_stack([np.ones(50), 1.7e9 + np.arange(50) / 1000, rows(50, 2)])
    both = triangular.triangulate(np.stack([dependent, free]))
    found = triangular.drop_dependent(both)
    assert (triangular.diagonal(found) > 0).tolist() == [[True, True, False, True], [True] * 4]
    assert not found[0, 2].any()
    assert np.array_equal(found[1], both[1])
    assert triangular.length(found[0, :, 3]) == pytest.approx(np.linalg.norm(dependent[:, 3]))
    assert_allclose(triangular.drop_dependent(both[0]), found[0])


@pytest.mark.parametrize("unit", [0, 1e-200, 1, 1e200])
def test_length_survives_where_its_square_does_not(unit):
    assert triangular.length(np.array([-3.0, 4.0]) * unit) == pytest.approx(5 * unit, abs=0)
