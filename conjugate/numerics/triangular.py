"""Linear algebra on triangular factors, for one matrix or a batch of them.

A *factor* of a symmetric matrix M is the upper triangular R, with no negative number on its
diagonal, such that R'R = M. Forming M squares the condition number, so it is never a step on
the way to an answer. A lone matrix goes straight to LAPACK, which is several times quicker than
``numpy.linalg``; a batch is vectorised over its members, with a loop over columns at most.
"""

from functools import cache
from typing import Any

import numpy as np

from conjugate.numerics.arrays import Array, Real

# A column is dependent if cancelling it against the earlier ones leaves less than this share
# of what was cancelled. Rounding leaves about 1e-15; milliseconds in Unix time leave 1e-12.
_NEGLIGIBLE = 2.0**-45
_MOST_TO_ROTATE = 256  # columns; past this, rotations in NumPy take seconds, and QR must do


@cache
def lapack() -> Any:
    """``scipy.linalg.lapack``, loaded at first use because importing it is slow."""
    from scipy.linalg import lapack

    return lapack


def diagonal(matrix: Array) -> Array:
    """The diagonal of each matrix."""
    return matrix.diagonal(0, -2, -1)


def gram(rows: Array) -> Array:
    """R'R, the matrix that a factor stands for."""
    product: Array = rows.mT @ rows
    return product


def log_det(factor: Array) -> Real:
    """log |R|, which is half of log |R'R|."""
    return np.log(diagonal(factor)).sum(-1)


def is_singular(factor: Array) -> Real:
    """Whether each factor has a zero on its diagonal."""
    return ~diagonal(factor).all(-1)


def length(vectors: Array) -> Real:
    """The Euclidean length along the last axis, even where its square leaves the floats."""
    with np.errstate(over="ignore"):
        squared = np.einsum("...i,...i->...", vectors, vectors)
        if np.all((squared > 1e-280) & (squared < 1e280)):
            return np.sqrt(squared)
        return np.hypot.reduce(vectors, axis=-1, initial=0.0)


def times(matrix: Array, vectors: Array) -> Array:
    """Mv for each vector v along the last axis."""
    product: Array = (
        vectors @ matrix.T if matrix.ndim == 2 else np.vecdot(matrix, vectors[..., None, :])
    )
    return product


def solve(factor: Array, vectors: Array, *, transposed: bool = False) -> Array:
    """The x with Rx = v, or R'x = v, for each vector v along the last axis.

    Where R has a zero on its diagonal the equation says nothing, and that element of x is 0.
    """
    size = factor.shape[-1]
    if factor.ndim == 2 and vectors.size:
        columns = vectors if vectors.ndim == 1 else vectors.reshape(-1, size).T
        found, singular = lapack().dtrtrs(factor, columns, 0, transposed)
        if not singular:
            return found if vectors.ndim == 1 else found.T.reshape(vectors.shape)  # type: ignore[no-any-return]
    matrix = factor.mT if transposed else factor
    x = np.zeros(np.broadcast_shapes(factor.shape[:-1], vectors.shape))
    for j in range(size) if transposed else reversed(range(size)):
        rest = vectors[..., j] - np.einsum("...i,...i->...", matrix[..., j, :], x)
        np.divide(rest, matrix[..., j, j], out=x[..., j], where=matrix[..., j, j] != 0)
    return x


def inverse(factor: Array) -> Array:
    """The inverse of R, which is upper triangular too."""
    members = factor if factor.ndim == 2 else factor[..., None, :, :]
    return solve(members, np.eye(factor.shape[-1])).mT


def cholesky(matrix: Array) -> Array:
    """The factor of each matrix, with NaN in it if the matrix is not positive definite."""
    factor = np.zeros(matrix.shape)
    with np.errstate(all="ignore"):
        for j in range(matrix.shape[-1]):
            explained = np.einsum("...i,...ij->...j", factor[..., :j, j], factor[..., :j, j:])
            row = matrix[..., j, j:] - explained
            factor[..., j, j:] = row / np.sqrt(row[..., :1])
    return factor


def triangulate(rows: Array) -> Array:
    """The factor of A'A for the rows of A: the R of A = QR, square however few the rows are."""
    *batch, count, size = rows.shape
    if not batch:
        return stack(np.zeros((size, size)), rows)
    if count < size:
        rows = np.concatenate([rows, np.zeros((*batch, size - count, size))], axis=-2)
    return _upright(np.asarray(np.linalg.qr(rows, mode="r")))


def stack(factor: Array, rows: Array) -> Array:
    """The factor of R'R + A'A: the rows of A go under R, and the pile is made triangular again."""
    if factor.ndim == rows.ndim == 2:
        if not len(rows):
            return factor
        return _upright(lapack().dtpqrt(0, min(len(factor), 8), factor, rows)[0])
    return triangulate(pile(factor, rows))


def pile(*parts: Array) -> Array:
    """The rows of several matrices, one under another. Their batches broadcast."""
    batch = np.broadcast_shapes(*[part.shape[:-2] for part in parts])
    return np.concatenate([np.broadcast_to(it, batch + it.shape[-2:]) for it in parts], axis=-2)


def rotate_in(factor: Array, rows: Array) -> Array:
    """`stack` by Givens rotations, for one row or the rows of an upper triangle.

    It is slower, but a small row keeps its digits beside one many orders of magnitude larger.
    """
    batch, size = np.broadcast_shapes(factor.shape[:-2], rows.shape[:-2]), factor.shape[-1]
    factor, rows = (np.broadcast_to(it, batch + it.shape[-2:]).copy() for it in (factor, rows))
    for step in range(size):
        # Row i now starts at column i + step, and meets the row of R that starts there.
        lower = rows[..., : size - step, step:]
        upper = factor[..., step : step + lower.shape[-2], step:]
        pivot, entry = diagonal(upper)[..., None], diagonal(lower)[..., None]
        radius = np.hypot(pivot, entry)
        idle = radius == 0
        cosine, sine = (pivot + idle) / (radius + idle), entry / (radius + idle)
        upper[...], lower[...] = cosine * upper + sine * lower, cosine * lower - sine * upper
        np.einsum("...ii->...i", lower[..., : lower.shape[-2]])[...] = 0.0
    return factor


def merge(factor: Array, rows: Array) -> Array:
    """`stack` for one row or an upper triangle, redone by `rotate_in` where it has lost digits.

    Reflections err by a rounding of each column's length, which shows if its pivot is far smaller.
    """
    both = stack(factor, rows)
    if factor.shape[-1] <= _MOST_TO_ROTATE:
        cancelled = (diagonal(both) < 1e-3 * np.abs(both).max(-2)).any(-1)
        if cancelled.any():
            parts = [np.broadcast_to(it, both.shape[:-2] + it.shape[-2:]) for it in (factor, rows)]
            both[cancelled] = rotate_in(*[part[cancelled] for part in parts])
    return both


def drop_dependent(factor: Array, where: Real = True) -> Array:
    """The same factor, with a row of zeros for each column that the earlier columns explain.

    Rounding leaves such a column a tiny pivot, which would pass for information. Only the
    members of a batch at which `where` is true are looked at.
    """
    if not np.any(where):
        return factor
    factor = factor.copy()
    sizes = length(factor.mT)
    for j in range(factor.shape[-1]):
        cancelled = sizes[..., j]
        if j:
            combination = solve(factor[..., :j, :j], factor[..., :j, j])
            cancelled = cancelled + np.vecdot(np.abs(combination), sizes[..., :j])
        dependent = where & (factor[..., j, j] <= _NEGLIGIBLE * cancelled) & (cancelled < np.inf)
        if np.any(dependent):
            # The rest of the row is real information about the later columns.
            rest = np.where(dependent[..., None], factor[..., j, j + 1 :], 0.0)
            factor[..., j, :] = np.where(dependent[..., None], 0.0, factor[..., j, :])
            if rest.any():
                factor[..., j + 1 :, j + 1 :] = stack(
                    factor[..., j + 1 :, j + 1 :], rest[..., None, :]
                )
    return factor


def log_det_growth(before: Array, after: Array, rows: Array) -> Real:
    """log |after| - log |before|, where `after` is `before` with these rows stacked under it.

    It has a small relative error even when the rows are slight, so that it can be multiplied
    by a large count.
    """
    difference = np.log(diagonal(after) / diagonal(before)).sum(-1)
    slight = difference < 0.1
    whitened = solve(before[..., None, :, :], rows, transposed=True)
    stretches = np.linalg.svdvals(np.where(slight[..., None, None], whitened, 0.0))
    return np.where(slight, np.log1p(stretches**2).sum(-1) / 2, difference)


def _upright(factor: Array) -> Array:
    """Turn over each row whose diagonal element is negative, which leaves R'R as it was."""
    factor *= np.copysign(1.0, diagonal(factor))[..., None]
    factor += 0.0  # -0.0 becomes 0.0
    return factor
