"""What a belief expects to see, beside what was seen."""

import math
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.errors import KeywordError
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import column, name_of, one_number
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.curves import MOST_STEMS, Curve, Frame
from conjugate.tools import Array, Rows, censored, predictive, quiet, read_rows, require_single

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
    if rows:
        shares = np.broadcast_to(1.0 if rows.weights is None else rows.weights, len(rows))
        rows, shares = rows[shares > 0], shares[shares > 0] / shares.sum()
    if rows:
        whole = predictive(rows.prior, _typical_covariates(rows, shares))
    else:
        whole = belief.predictive(**covariates)
    marginal, path = one_number(whole, on)
    label = "predictive, averaged over rows" if marginal.batch_shape else "predictive"

    curve, ax = Curve(marginal), canvas.axes(ax)
    frame, top = Frame.around(ax, [curve]), 0.0
    if rows:
        x = column(whole, rows.x, path)
        x = ranges.nearest_turn(x, np.mean(curve.support), marginal.period)
        frame = _with_data(curve, frame, x)
        top = _histogram(ax, curve, frame, x, shares, censored(belief, rows))
    top = max(top, curve.draw(ax, frame, label, **canvas.style(len(ax.lines))))
    return frame.finish(ax, curve, top, name_of(whole, path, "observation"))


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


def _with_data(curve: Curve, frame: Frame, x: Array) -> Frame:
    """A frame that also holds the middle of the data, and all of it unless some is far out."""
    if frame.log:
        shown = np.append(x[x > 0], frame.span)
        return attrs.evolve(frame, span=(shown.min(), shown.max()))
    middle = ranges.hull([frame.span, tuple(np.quantile(x, [0.05, 0.95], method="nearest"))])
    low, high = ranges.fenced(min(x.min(), middle[0]), *middle, max(x.max(), middle[1]))
    span = (np.floor(low), np.ceil(high)) if curve.discrete else (low, high)
    return attrs.evolve(frame, span=span)


def _histogram(ax: Axes, curve: Curve, frame: Frame, x: Array, shares: Array, cut: Any) -> float:
    """Draw the data on the curve's scale, say what is left out, and return the greatest height."""
    (low, high), bins = frame.span, int(np.clip(2 * math.sqrt(len(x)), 10, 80))
    if curve.discrete:
        width = 1 if high - low < MOST_STEMS else np.ceil((high - low + 1) / bins)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.unique(ranges.spaced(frame.span, bins + 1, frame.log))
    zero = (x == 0) & (curve.atom > 0)
    beyond = ((x < edges[0]) | (x > edges[-1])) & ~zero
    widths = np.diff(np.log10(edges) if frame.log and not curve.discrete else edges)
    heights = np.histogram(x, edges, weights=np.where(cut | zero, 0, shares))[0] / widths
    notes = {
        f"{shares[zero].sum():.1%} exactly 0": zero,
        f"{beyond.sum():,} out of view": beyond,
        f"{np.sum(cut):,} censored, not drawn": cut,
    }
    label = "; ".join(["data", *[note for note, rows in notes.items() if rows.any()]])
    ax.stairs(heights, edges, fill=True, color=canvas.ORANGE, alpha=0.5, linewidth=0, label=label)
    return float(heights.max())
