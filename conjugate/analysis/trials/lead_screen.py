"""Whether one arm leads another with some confidence, for many pairs of arms at once.

Only the side of the threshold matters, so most pairs are settled far more cheaply than by an
integral good to 1e-9. Each test passes on the pairs that are too close for it to call.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from conjugate.analysis.trials.decisions import verdicts
from conjugate.probability import Continuous
from conjugate.tools import Array, log_integral, quantile_edges, quiet

Lines = Callable[[Array], list[Continuous]]
"""The two arms' laws on the real line, for the pairs with these indices."""

_STEP = 0.2
_MARKS = np.arange(-20, 21)[:, None] * _STEP


@quiet
def lead_verdicts(lines: Lines, count: int, confidence: float) -> Array:
    """ACCEPT where P(first > second) >= confidence, REJECT where the reverse is, else CONTINUE."""
    lead, unsettled = np.empty(count), np.arange(count)
    for test in _as_normals, _by_trapezoid, _by_quadrature:
        if len(unsettled):
            first, second = lines(unsettled)
            lead[unsettled], is_clear = test(first, second, confidence)
            unsettled = unsettled[~is_clear]
    return verdicts(np.log(np.clip(lead, 0, 1)), confidence)


def _bulk(line: Continuous) -> tuple[Array, Array]:
    """The centre, and the standard deviation of a Normal with the same density there."""
    centre = line.centre()
    return centre, np.exp(-line.log_density(centre)) / np.sqrt(2 * np.pi)


def _as_normals(first: Continuous, second: Continuous, confidence: float) -> tuple[Array, Array]:
    needed = ndtri(confidence)
    reach = max(needed + 0.5, 2.0)
    (a, a_sd), (b, b_sd) = bulks = _bulk(first), _bulk(second)
    misfit = 0.0
    for line, (centre, sd) in zip((first, second), bulks, strict=True):
        heights = line.log_density(centre + np.array([[-reach], [reach]]) * sd)
        away = np.abs(heights + np.log(sd * np.sqrt(2 * np.pi)) + reach**2 / 2).max(axis=0)
        misfit = np.maximum(misfit, away if line.unimodal else np.inf)
    # A skew that moves the log density by e at `reach` moves z by less than e.
    z = (a - b) / np.hypot(a_sd, b_sd)
    return ndtr(z), (misfit < 0.5) & (np.abs(np.abs(z) - needed) > 1.5 * misfit + 0.01)


def _by_trapezoid(first: Continuous, second: Continuous, confidence: float) -> tuple[Array, Array]:
    """Average the wider arm's tail over the narrower, and compare with every other node alone."""
    (a, a_sd), (b, b_sd) = _bulk(first), _bulk(second)
    over_first, sd = a_sd < b_sd, np.minimum(a_sd, b_sd)
    u = np.where(over_first, a, b) + sd * np.sinh(_MARKS)
    weights = np.exp(np.where(over_first, first.log_density(u), second.log_density(u)))
    weights *= _STEP * sd * np.cosh(_MARKS)
    terms = weights * np.exp(
        np.where(over_first, second.log_tail(u, False), first.log_tail(u, True))
    )
    lead = terms.sum(axis=0)
    error = np.abs(lead - 2 * terms[::2].sum(axis=0)) + np.abs(1 - weights.sum(axis=0))
    return lead, np.abs(np.abs(lead - 0.5) + 0.5 - confidence) > 3 * error + 1e-9


def _by_quadrature(first: Continuous, second: Continuous, _: float) -> tuple[Array, Array]:
    edges = quantile_edges(first, second)
    lead = np.exp(log_integral(lambda u: first.log_density(u) + second.log_tail(u, False), edges))
    return lead, np.ones(len(lead), bool)
