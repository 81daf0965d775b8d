"""P(best) and the loss from the arms' densities alone, on fixed Gauss-Legendre panels.

Each cdf is the running integral of the polynomial through the density's values on a panel. The
polynomial's highest coefficients bound the error, so the rule knows when it is not good enough.
Arrays are by arm, member of the batch, panel and node.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from conjugate import Real
from conjugate.analysis.arms.scales import (
    LOG_SLOPES,
    cap_bounds,
    components,
    has_known_peaks,
    of_rivals,
)
from conjugate.probability import Continuous
from conjugate.tools import Array, gauss_rule

NODE_COUNT = 24
MAX_NODES = 2**20
TOLERANCE = 1e-10
_NODES, _WEIGHTS = gauss_rule(NODE_COUNT)
_ROOTS = 2 * _NODES - 1
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_ROOTS, NODE_COUNT - 1))
_UP_TO_NODE = legendre.legval(_ROOTS, legendre.legint(_TO_LEGENDRE, lbnd=-1)) / 2
_DOWN_TO_NODE = _WEIGHTS[:, None] - _UP_TO_NODE
_ERROR_RULES = np.ascontiguousarray(_TO_LEGENDRE[-2:].T) / 100


class Grid(NamedTuple):
    """Edges of panels, with -1 to 1 for the bulk: of all the arms if shared, or else of each."""

    edges: Array
    is_shared: bool


def _stretched(reach: float, count: int) -> Array:
    return np.sinh(np.linspace(-reach, reach, count))


GRIDS = [
    Grid(_stretched(2.2, 7), is_shared=True),
    Grid(_stretched(3, 13), is_shared=True),
    Grid(_stretched(3, 25), is_shared=True),
    Grid(np.sinh(1.5 * _stretched(3.7, 33)), is_shared=True),  # tails that fall like a power
    Grid(_stretched(3.5, 15), is_shared=False),  # arms that never meet
    Grid(_stretched(4, 65), is_shared=True),  # hundreds of arms
    Grid(np.sinh(1.5 * _stretched(3.7, 61)), is_shared=False),  # powers, of very different widths
    Grid(np.linspace(-14, 14, 193), is_shared=False),  # arms that meet far out in their tails
]
"""In the order in which to try them."""


def integrate(
    lines: list[Continuous], scale: str, sign: int, grid: Grid, is_capped: bool
) -> tuple[Array, Array]:
    """P(best) and the loss, by arm and member; and bounds on their errors, which may be NaN."""
    edges, rounding, is_resolved = _edges(lines, scale, sign, grid)
    ends = [end for line in lines for part in components(line) for end in part.support()]
    jumps = sign * np.array(ends).reshape(len(ends), -1)
    if is_capped:
        bounds = cap_bounds(lines, scale, sign)
        jumps = np.concatenate([jumps, *bounds])
    if len(jumps := jumps[np.isfinite(jumps).any(axis=1)]):
        inside = np.clip(jumps.T, edges[:, :1], edges[:, -1:])
        edges = np.sort(np.concatenate([edges, inside], axis=1), axis=1)
    if not is_resolved.any() or len(lines) * edges.size * NODE_COUNT > MAX_NODES:
        return (np.full((2, len(lines), len(edges)), np.nan),) * 2
    lengths = (edges[:, 1:] - edges[:, :-1])[..., None]
    u = edges[:, :-1, None] + lengths * _NODES

    density = _densities(lines, sign * u, lengths)
    span = edges[:, -1:] - edges[:, :1]
    beyond = density[..., (0, -1), (0, -1)] * span  # bounds the mass outside the grid
    density *= lengths
    cdf, sf, cdf_error, sf_error = _tails(density, beyond)
    if is_capped:
        below, above = u < bounds[0, ..., None, None], u > bounds[1, ..., None, None]
        cdf, sf = np.where(below | above, [above, below], [cdf, sf])
        cdf_error, sf_error = np.where(below | above, 0.0, [cdf_error, sf_error])

    log_rivals = of_rivals(np.where(cdf < 0.5, np.log(cdf), np.log1p(-sf)))
    slope = np.exp(np.minimum(LOG_SLOPES[scale](sign * u), 680.0)) * lengths
    wins, beaten = density * np.exp(log_rivals), -np.expm1(log_rivals) * slope
    integrands = np.array([wins, cdf * beaten])
    inherited = np.array(
        [
            wins * (cdf_error / cdf).sum(axis=0),
            cdf_error * beaten + cdf * slope * of_rivals(sf_error),
        ]
    )
    errors = (_apply(inherited, _WEIGHTS) + _rule_error(integrands)).sum(axis=-1)
    errors[0] += beyond[..., 1]
    figures = _apply(integrands, _WEIGHTS).sum(axis=-1)
    is_resolved &= beyond.max(axis=(0, 2)) < TOLERANCE
    return figures, np.where(is_resolved, errors + rounding * figures, np.nan)


def _edges(
    lines: list[Continuous], scale: str, sign: int, grid: Grid
) -> tuple[Array, Array, Array]:
    """Each member's edges, the relative error from rounding, and whether no peak is missed."""
    parts = [part for line in lines for part in components(line)]
    centres = [part.centre() for part in parts]
    heights: Real = [part.log_density(at) for part, at in zip(parts, centres, strict=True)]
    middles = sign * np.array(centres).reshape(len(parts), -1)
    widths = 0.4 * np.exp(-np.array(heights).reshape(middles.shape))  # the sd, if it were Normal
    low, high, narrowest = middles - 3 * widths, middles + 3 * widths, widths.min(axis=0)
    if grid.is_shared:
        low, high = low.min(axis=0, keepdims=True), high.max(axis=0, keepdims=True)
    half = (high - low) / 2
    edges = np.sort(np.concatenate((low + half)[..., None] + half[..., None] * grid.edges, axis=1))
    # Far from 0, rounding moves the nodes; a centre that is a log has rounded already.
    rounding = 1e-15 * (abs(middles).max(axis=0) + 10) / narrowest
    # In logs, a very wide density has a corner that is only 1 wide.
    widest = np.inf if scale == "linear" else 4.0
    return edges, rounding, ((half < len(grid.edges) * widths) & (widths < widest)).all(axis=0)


def _densities(lines: list[Continuous], u: Array, lengths: Array) -> Array:
    """The densities at the nodes: NaN if a peak that is not declared has been missed."""
    points = u.reshape(len(u), -1).T
    density = np.exp([np.asarray(line.log_kernel(points)).T for line in lines]).reshape(
        len(lines), *u.shape
    )
    totals = _apply(density * lengths, _WEIGHTS).sum(axis=-1)
    for line, total in zip(lines, totals, strict=True):
        if not has_known_peaks(line):
            total[abs(total - 1) > 1e-12] = np.nan
    return np.asarray(density / totals[..., None, None])


def _tails(terms: Array, beyond: Array) -> tuple[Array, Array, Array, Array]:
    """P(U <= node), P(U > node), and their errors. Each is summed from its own end, so that a
    small one keeps its digits."""
    masses = _apply(terms, _WEIGHTS)
    errors = _rule_error(terms) + 1e-16 * masses
    before, after = np.zeros((2, *masses.shape, 1))
    before[..., 1:, 0] = masses[..., :-1].cumsum(axis=-1)
    after[..., :-1, 0] = masses[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    cdf_error = (errors.cumsum(axis=-1) + beyond[..., :1] + 1e-305)[..., None]
    sf_error = (errors[..., ::-1].cumsum(axis=-1)[..., ::-1] + beyond[..., 1:])[..., None]
    cdf = np.maximum(before + _apply(terms, _UP_TO_NODE), cdf_error)
    sf = np.maximum(after + _apply(terms, _DOWN_TO_NODE), 0.0)
    return cdf, sf, cdf_error, sf_error


def _rule_error(terms: Array) -> Array:
    highest = np.abs(_apply(terms, _ERROR_RULES))
    return np.asarray(highest[..., 0] + highest[..., 1])


def _apply(terms: Array, rule: Array) -> Array:
    """``terms @ rule``, as one product of matrices and not one for each panel."""
    return (terms.reshape(-1, NODE_COUNT) @ rule).reshape(terms.shape[:-1] + rule.shape[1:])
