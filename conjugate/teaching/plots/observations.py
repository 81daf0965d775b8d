"""What a belief expects to see, beside what was seen."""

import math
from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.unknowns import nearest_turn
from conjugate.errors import KeywordError
from conjugate.teaching.plots import canvas, curves, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import name_of, one_number
from conjugate.teaching.plots.curves import Frame
from conjugate.tools import Array, Rows, is_whole, position, quiet, read_rows, require_single

MOST_ROWS = 500
"""Where covariates differ by row, the predictive is averaged over at most this many rows."""


@quiet
def plot_predictive(
    belief: ConjugatePair,
    data: Any = None,
    ax: Axes | None = None,
    *,
    on: Any = None,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Axes:
    """Draw the distribution of one more observation, over a histogram of the data.

    Parameters
    ----------
    belief
        A prior or a posterior. It is not updated with the data.
    data, weights, missing
        Observations to compare it with.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        The element to show, where an observation is a vector. By default it is the first.
    **covariates
        If they differ from row to row, the curve is the average of the rows' predictives.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> plot_predictive(GammaPoisson(shape=12, rate=4), [2, 4, 3, 3]).get_ylabel()
    'probability'
    """
    require_single("belief", belief)
    if data is None and weights is not None:
        raise KeywordError("weights were given, but no data")
    rows = None if data is None else read_rows(belief, data, weights, missing, covariates)
    shares = np.zeros(0) if rows is None else _shares(rows)
    if rows is not None and shares.any():
        covariates = _typical_covariates(rows, shares)
    whole = belief.predictive(**covariates)
    law, path = one_number(whole, on)
    label = "predictive, averaged over rows" if law.batch_shape else "predictive"

    ax = canvas.axes(ax)
    overlaid, frame, top = ax.has_data(), Frame.around(ax, [law]), 0.0
    if rows is not None and shares.any():
        x = rows.x
        for step in path:
            x = x[:, position(step, x.shape[1], getattr(whole, "labels", None))]
        if ranges.is_angle(law):
            x = nearest_turn(x, np.mean(ranges.support(law)))
        frame = _with_data(law, frame, x[shares > 0])
        top = _histogram(ax, law, frame, x, shares, _is_exact(belief, rows))
    top = max(top, curves.draw(ax, law, frame, label, **canvas.style(len(ax.lines))))
    frame.show(ax, law, top, keep=overlaid)
    return canvas.finish(ax, name_of(whole, path, "observation"), frame.ylabel(law))


def _shares(rows: Rows) -> Array:
    """Each row's part of the total weight."""
    weights = np.broadcast_to(1.0 if rows.weights is None else rows.weights, len(rows))
    return np.asarray(weights / (weights.sum() or 1))


def _typical_covariates(rows: Rows, shares: Array) -> dict[str, Any]:
    """The covariates of rows that stand for them all. One that never varies is given once."""
    if len(rows) <= MOST_ROWS and np.ptp(shares) == 0:
        chosen = np.arange(len(rows))
    else:  # one row from each equal slice of the weight, in the order of the first covariate
        varying = [it.reshape(len(it), -1)[:, 0] for it in rows.covariates.values() if np.ndim(it)]
        order = np.argsort(varying[0]) if varying else np.arange(len(rows))
        places = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS
        chosen = order[np.searchsorted(shares[order].cumsum()[:-1], places)]
    return {
        name: it[0] if np.ndim(it) and (it == it[0]).all() else it
        for name, it in rows[chosen].covariates.items()
    }


def _is_exact(belief: ConjugatePair, rows: Rows) -> Array:
    """Which rows hold a value that was seen, and not a bound on it as a censored row does."""
    if not belief.overrides("log_likelihood"):
        return np.ones(len(rows), bool)
    theta = belief.parameter.rvs(random_state=0)  # at a round value, a tail may equal the density
    return np.asarray(is_whole(belief, theta, rows.x, rows.covariates))


def _with_data(law: Any, frame: Frame, x: Array) -> Frame:
    """A frame that also holds the middle of the data, and all of it unless some is far out."""
    x = x[x > 0] if frame.log else x
    if not len(x):
        return frame
    middle = np.quantile(x, [0.05, 0.95], method="nearest")
    subject = ranges.hull([frame.span, (x.min(), x.max()) if frame.log else tuple(middle)])
    if not frame.log:
        subject = ranges.fenced(min(x.min(), subject[0]), *subject, max(x.max(), subject[1]))
    low, high = subject
    return Frame((np.floor(low), np.ceil(high)) if law.discrete else (low, high), frame.log)


def _histogram(ax: Axes, law: Any, frame: Frame, x: Array, shares: Array, exact: Array) -> float:
    """Draw the data on the curve's scale, say what is left out, and return the greatest height."""
    (low, high), counted = frame.span, shares > 0
    bins = int(np.clip(2 * math.sqrt(counted.sum()), 10, 80))
    if law.discrete:
        width = 1 if high - low < curves.MOST_STEMS else np.ceil((high - low + 1) / bins)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.unique(ranges.spaced(frame.span, bins + 1, frame.log))
    zero = (x == 0) & (ranges.atom(law) > 0)
    beyond = ((x < edges[0]) | (x > edges[-1])) & ~zero
    widths = np.diff(np.log10(edges) if frame.log and not law.discrete else edges)
    heights = np.histogram(x, edges, weights=shares * (exact & ~zero))[0] / widths
    notes = {
        f"{shares[zero].sum():.1%} exactly 0": zero,
        f"{np.sum(beyond & counted):,} out of view": beyond,
        f"{np.sum(~exact & counted):,} censored, not drawn": ~exact,
    }
    label = "; ".join(["data", *[note for note, rows in notes.items() if (rows & counted).any()]])
    ax.stairs(heights, edges, fill=True, color=canvas.ORANGE, alpha=0.5, linewidth=0, label=label)
    return float(heights.max())
