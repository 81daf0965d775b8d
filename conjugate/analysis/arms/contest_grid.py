"""The quick route for ordinary arms: densities on one Gauss-Legendre grid, and no tail function.

Each cdf is the running integral of the polynomial through the density's values on a panel. The
route checks its own error, and gives None if that is not far below 1e-9 of every answer.
"""

import math

import numpy as np
from numpy.polynomial import legendre

from conjugate.analysis.arms.lines import LOG_SLOPES
from conjugate.analysis.functions import Map
from conjugate.probability import Continuous
from conjugate.tools import Array, exp, identity

_SIZE = 24
_ROOTS, _WEIGHTS = legendre.leggauss(_SIZE)
_NODES, _WEIGHTS = (_ROOTS + 1) / 2, _WEIGHTS / 2
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_ROOTS, _SIZE - 1))
_UP_TO = legendre.legval(_ROOTS, legendre.legint(_TO_LEGENDRE, lbnd=-1)) / 2  # values -> integrals
_DOWN_TO = _WEIGHTS[:, None] - _UP_TO
_HIGHEST = np.ascontiguousarray(_TO_LEGENDRE[-2:].T)
_LADDER = np.array([1.0, 2.2, 4, 7, 12, 20])
_TOLERANCE, _MAX_CELLS = 1e-10, 1_000_000


def quick_contest(
    lines: list[Continuous], back: Map, sign: int, top: int
) -> tuple[Array, float] | None:
    """P(best) of every arm, and the loss of arm ``top``. Call it under ``np.errstate``."""
    if not all(line.unimodal and line.support() == (-math.inf, math.inf) for line in lines):
        return None
    centres = [line.centre() for line in lines]
    widths = [
        0.4 * exp(-float(line.log_density(at))) for line, at in zip(lines, centres, strict=True)
    ]
    low = min(sign * at - 4 * width for at, width in zip(centres, widths, strict=True))
    high = max(sign * at + 4 * width for at, width in zip(centres, widths, strict=True))
    # Far from 0, rounding moves the nodes too much; a centre that is a log has rounded already.
    size = max(high, -low) + 10 * (back is not identity)
    if not (high - low < 200 * min(widths) and size < 1e5 * min(widths)):
        return None
    # Arms far apart meet in their tails, where a density falls quickly; so does a long product.
    span = (high - low) / min(widths)
    panels = math.ceil(span / min(2.5 if len(lines) < 10 else 1.5, 17 / (span - 7) ** 0.9))
    for _ in range(2):
        if len(lines) * panels * _SIZE > _MAX_CELLS:
            break
        outer = 2.5 * max(widths) * _LADDER
        inner = low + (high - low) / panels * np.arange(panels + 1)
        edges = np.concatenate([low - outer[::-1], inner, high + outer])
        if found := _on_grid(lines, back, sign, top, edges):
            return found
        panels *= 3
    return None


def _on_grid(
    lines: list[Continuous], back: Map, sign: int, top: int, edges: Array
) -> tuple[Array, float] | None:
    lengths = (edges[1:] - edges[:-1])[:, None]
    u = sign * (edges[:-1, None] + lengths * _NODES)
    heights = np.array([line.log_kernel(u) for line in lines])
    f = np.exp(heights) * lengths  # arms by panels by nodes
    f /= (f @ _WEIGHTS).sum(axis=1)[:, None, None]
    masses = f @ _WEIGHTS
    before, after = np.zeros((2, *masses.shape))
    before[:, 1:] = masses[:, :-1].cumsum(axis=1)
    after[:, :-1] = masses[:, :0:-1].cumsum(axis=1)[:, ::-1]
    cdf = np.maximum(before[..., None] + f @ _UP_TO, 1e-300)
    rivals = cdf.prod(axis=0) / cdf
    wins = f * rivals
    probabilities = (wins @ _WEIGHTS).sum(axis=1)

    log_below = np.log1p(-np.minimum(after[..., None] + f @ _DOWN_TO, 1.0))
    log_below[top] = 0.0
    beaten = -np.expm1(log_below.sum(axis=0))
    slope = np.exp(LOG_SLOPES[back](u)) * lengths
    shortfall = cdf[top] * beaten * slope
    loss = float((shortfall @ _WEIGHTS).sum())

    # A panel's running integrals are in doubt by its highest coefficients, and by what lies past
    # the ends. An answer feels that doubt in proportion to the tail at each node.
    doubt = np.abs(f @ _HIGHEST).sum(axis=2) / 100 + 1e-16 * masses
    doubt[:, 0] += f[:, 0, 0]
    doubt[:, -1] += f[:, -1, -1]
    doubt_below = doubt.cumsum(axis=1)[..., None]
    doubt_above = doubt[:, ::-1].cumsum(axis=1)[:, ::-1, None]
    relative = np.minimum(doubt_below / cdf, 1.0)
    errors = ((wins * relative.sum(axis=0)) @ _WEIGHTS + _roughness(wins)).sum(axis=1)
    felt = doubt_below[top] * beaten + cdf[top] * (doubt_above.sum(axis=0) - doubt_above[top])
    loss_error = ((felt * slope) @ _WEIGHTS + _roughness(shortfall)).sum()
    # What lies past the ends is no more than the outermost panels hold, once they hold so little.
    errors += wins[:, 0, -1] + wins[:, -1, -1]
    loss_error += shortfall[0, 0] + shortfall[-1, -1]
    if (errors < _TOLERANCE * probabilities).all() and loss_error < _TOLERANCE * loss:
        return (probabilities / probabilities.sum(), loss) if probabilities.min() > 1e-200 else None
    return None


def _roughness(values: Array) -> Array:
    """A bound on the Gauss rule's error: it is exact to twice the degree that this looks at."""
    return np.asarray(np.abs(values @ _HIGHEST).sum(axis=-1) / 100)
