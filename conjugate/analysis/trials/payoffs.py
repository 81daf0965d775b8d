"""The expected payoff of accepting, for a payoff that may have steps and narrow windows."""

import numpy as np

from conjugate.analysis.functions import Map, evaluate, require_numbers
from conjugate.analysis.trials.experiment import Experiment, size
from conjugate.errors import InvalidDataError
from conjugate.probability import Continuous
from conjugate.statistics import Pool
from conjugate.tools import Array, integral, quantile_edges, quiet, widen

SEARCHED = 5000
"""The payoff is searched for steps at this many quantiles of the prior."""

MAX_JUMPS = 20
BLOCK = 256


@quiet
def expected_payoffs(experiment: Experiment, states: Pool, payoff: Map) -> Array:
    """E payoff(theta) in each of these states."""
    jumps = _jumps(experiment.prior.parameter, payoff)
    blocks = (states[start : start + BLOCK] for start in range(0, size(states), BLOCK))
    found = [_average(experiment.beliefs(it).parameter, payoff, jumps) for it in blocks]
    if not np.isfinite(payoffs := np.concatenate(found)).all():
        raise InvalidDataError("payoff has no finite expected value, so no plan is best")
    return payoffs


def _jumps(prior: Continuous, payoff: Map) -> Array:
    """Points of the line on either side of each abrupt change, which quadrature could step over."""
    line, back = prior.unbounded()
    u = line.ppf((np.arange(SEARCHED) + 0.5) / SEARCHED)
    values = evaluate("payoff", payoff, back(u), SEARCHED)
    likely = slice(SEARCHED // 100, -SEARCHED // 100)
    require_numbers("payoff", values[likely], back(u)[likely])
    changes = np.nan_to_num(np.abs(np.diff(values)), posinf=0.0)
    excess = changes[1:-1] - 4 * np.minimum(changes[:-2], changes[2:])
    largest = np.argsort(-excess)[:MAX_JUMPS]
    cells = 1 + largest[excess[largest] > 1e-9 * changes.max()]
    return np.unique(u[np.r_[cells, cells + 1]])


def _average(unknown: Continuous, payoff: Map, jumps: Array) -> Array:
    line, back = unknown.unbounded()
    edges = quantile_edges(line)
    edges = np.sort(np.concatenate([edges, widen(jumps, edges.shape[1:])]), axis=0)

    def at(u: Array) -> Array:
        return evaluate("payoff", payoff, back(u).ravel(), u.size).reshape(u.shape)

    return np.asarray(integral(at, edges, line.log_density))
