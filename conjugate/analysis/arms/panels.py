"""Many positive integrals on one shared grid, each to its own relative accuracy."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre
from scipy.special import logsumexp

from conjugate.errors import ConvergenceError
from conjugate.tools import Array

_DEGREE = 20
_NODES = (np.r_[-1, legendre.Legendre.basis(_DEGREE).deriv().roots().real, 1] + 1) / 2
_ROUNDS, _MAX_PANELS, _BLOCK = 40, 20_000, 200_000
UNDERFLOW = -800.0
"""The log of a number that is 0 as a float, with some room for a peak between two nodes."""


def log_integrals(log_f: Callable[[Array], Array], edges: Array, count: int) -> Array:
    """The log integrals, from the first edge to the last, of ``count`` rows of exp(log_f(u)).

    A panel is quartered while it holds too much of the error of any one of them.
    """
    low, high = edges[:-1], edges[1:]
    values, errors = _measure(log_f, low, high, count)
    for attempt in range(_ROUNDS):
        totals = logsumexp(values, axis=1)
        shares = np.exp(errors - np.maximum(totals, UNDERFLOW)[:, None])[totals > UNDERFLOW]
        # What is left after a few rounds is the integrand's rounding, which averages out.
        allowed = 1e-10 if attempt < 3 else 1e-9
        failing = shares[np.linalg.norm(shares, axis=1) > allowed]
        if not failing.size:
            return np.asarray(totals)
        least = np.maximum(allowed / np.sqrt(len(low)), failing.max(axis=1, keepdims=True) / 1e6)
        split = (failing >= least).any(axis=0)
        if len(low) + 3 * split.sum() > len(edges) + _MAX_PANELS:
            break
        cuts = np.linspace(low[split], high[split], 5)
        starts, ends = cuts[:-1].ravel(), cuts[1:].ravel()
        finer = _measure(log_f, starts, ends, count)
        low, high = np.r_[low[~split], starts], np.r_[high[~split], ends]
        values, errors = np.concatenate([np.stack([values, errors])[..., ~split], finer], axis=-1)
    raise ConvergenceError("the arms are too narrow or too rough to be compared to 1e-9")


def _measure(log_f: Callable[[Array], Array], low: Array, high: Array, count: int) -> Array:
    """The logs of the integrals over each panel, and of their errors."""
    if len(low) > 1 and len(low) * count * _DEGREE > _BLOCK:
        halves = zip(np.array_split(low, 2), np.array_split(high, 2), strict=True)
        return np.concatenate([_measure(log_f, *half, count) for half in halves], axis=-1)
    low, high = low[:, None], high[:, None]
    width = high - low
    u = low + width * _NODES
    # The outer nodes sit just inside, so that a jump is seen within a panel but not at its edge.
    u[:, :1] = low + np.minimum(4 * np.spacing(abs(low)), width / 500)
    u[:, -1:] = high - np.minimum(4 * np.spacing(abs(high)), width / 500)
    # Near 1e9 rounding moves a node by 1e-7, so the rule is made for where the nodes really are.
    places = np.where((np.diff(u) > 0).all(axis=1, keepdims=True), (u - low) / width, _NODES)
    rules = np.linalg.inv(legendre.legvander(2 * places - 1, _DEGREE))[:, [0, -2, -1]]
    heights = log_f(u.ravel()).reshape(count, *u.shape)
    if not (heights < np.inf).all():
        raise ConvergenceError("an arm's density or tail is not a number where it is needed")
    top = np.maximum(heights.max(axis=-1), -1e300)
    mean, *highest = np.einsum("prn,cpn->rcp", rules, np.exp(heights - top[..., None]))
    parts = np.stack([abs(mean), np.abs(highest).sum(axis=0) / 4])
    return np.asarray(np.log(parts) + top + np.log(width[:, 0]))
