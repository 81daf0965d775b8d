"""Three ways to find the triangular factor of some rows, each as accurate as QR or better."""

import numpy as np

from conjugate.numerics import triangular
from conjugate.numerics.arrays import Array, Real
from conjugate.statistics.pool import share, weigh

MANY_ROWS = 500
_TOLERABLE_INFLATION = 100.0
"""How much the normal equations may magnify rounding, if they are to stand in for QR."""


def by_normal_equations(design: Array, response: Array) -> Array | None:
    """The factor of [X, y] from X'X, or None unless the columns are so unlike that it is safe.

    Forming X'X is several times quicker than QR. It magnifies rounding by the variance inflation
    of the worst column, which the factor itself reveals.
    """
    if design.ndim != 2 or len(design) < MANY_ROWS or response.shape != design.shape[:1]:
        return None
    # A sample of the rows spares most hopeless designs the cost of the attempt.
    sample = design[:: max(len(design) // (8 * design.shape[1]), 1)]
    if _safe_factor(sample.T @ sample, 3 * _TOLERABLE_INFLATION) is None:
        return None
    products = design.T @ design
    unused = products.diagonal() == 0
    if (upper := _safe_factor(products, _TOLERABLE_INFLATION)) is None or design[:, unused].any():
        return None
    fitted, total = triangular.solve(upper, response @ design, transposed=True), response @ response
    squares = total - fitted @ fitted
    if not squares * 10 * _TOLERABLE_INFLATION > total:  # a close fit: look at the residuals
        residuals = response - design @ triangular.solve(upper, fitted)
        squares = residuals @ residuals
    if not max(1e-20 * total, 1e-200) < squares < np.inf:
        return None
    factor = np.zeros((len(upper) + 1,) * 2)
    factor[:-1, :-1], factor[:-1, -1], factor[-1, -1] = upper * ~unused, fitted, np.sqrt(squares)
    return factor


def by_plain_qr(rows: Array, weight: Real) -> Array | None:
    """The factor of a few rows, or None if a column is so far from 0 that it needs `centre`."""
    if rows.ndim != 2 or not len(rows) or np.ndim(weight) > 1:
        return None
    heaviest = weight.argmax() if isinstance(weight, np.ndarray) else 0
    gaps, is_large = rows - rows[heaviest], abs(rows[heaviest]) > 1
    if type(weight) is not float or weight != 1:
        rows, gaps = weigh(rows, np.sqrt(weight)), weigh(gaps, np.sqrt(weight))
    spread = np.vecdot(gaps.T, gaps.T)
    # A column of ones has no spread either, but it has no digits to lose.
    if np.count_nonzero((spread + is_large)[spread <= 1e-4 * rows[heaviest] ** 2]):
        return None
    return triangular.triangulate(rows)


def _safe_factor(products: Array, limit: float) -> Array | None:
    """The Cholesky factor of X'X, if no inflation passes ``limit``. A zero column gets pivot 1."""
    products = products + np.diag(products.diagonal() == 0)
    sizes = products.diagonal()
    factor, failed = triangular.lapack().dpotrf(products)
    if failed or not 1e-200 < sizes.min() <= sizes.max() < 1e200:
        return None
    inverse = triangular.lapack().dtrtri(factor)[0]
    return factor if (np.vecdot(inverse, inverse) * sizes).max() <= limit else None


def centre(parts: list[Array], weight: Real, residue: Real = 0.0) -> tuple[Array, Array, Array]:
    """A rough mean, the step from it to the mean, and the factor of the scatter about the mean.

    The vectors lie along the first axis, their elements split among ``parts``. Taking the rough
    mean from data far from 0 is exact. What is left of the mean goes out in a QR decomposition
    whose first column is a constant.
    """
    count, *batch = np.broadcast_shapes(np.shape(weight), *[part.shape[:-1] for part in parts])
    weights = np.broadcast_to(weight, (count, *batch))
    starts = [_rough_mean(part, weights) for part in parts]
    ends = np.cumsum([1, *[part.shape[-1] for part in parts]])
    columns = np.empty((*batch, ends[-1], count))
    table = np.moveaxis(columns, -1, 0)
    table[..., 0] = 1.0
    for part, start, left, right in zip(parts, starts, ends, ends[1:], strict=False):
        np.subtract(part, start, out=table[..., left:right])
    if np.ndim(residue):
        table[..., 1:] += residue
    if np.ndim(weight) or weight != 1:
        table *= np.sqrt(weights)[..., None]
    if (factor := by_normal_equations(table[..., :-1], table[..., -1])) is None:
        factor = triangular.triangulate(columns.mT)
    step = share(factor[..., 0, 1:], factor[..., 0, :1])
    return np.concatenate(starts, axis=-1), step, factor[..., 1:, 1:]


def _rough_mean(rows: Array, weights: Array) -> Real:
    rows = np.broadcast_to(rows, weights.shape + rows.shape[-1:])
    if not len(rows):
        return np.zeros(rows.shape[1:])
    shares = share(weights, weights.sum(0))
    rough = shares @ rows if rows.ndim == 2 else np.einsum("i...,i...j->...j", shares, rows)
    # A column that never varies must have no scatter at all, not that of a rounding.
    heaviest = np.take_along_axis(rows, shares.argmax(0, keepdims=True)[..., None], 0)[0]
    return np.where(abs(rough - heaviest) <= 1e-9 * abs(rough), heaviest, rough)
