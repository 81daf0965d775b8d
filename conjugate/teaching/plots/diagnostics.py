"""Where one model does not explain the data: failed checks, and change points."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from conjugate.analysis.criticism.checking import CheckReport
from conjugate.analysis.segments.segmentation import Segmentation
from conjugate.domains import Category
from conjugate.errors import InvalidDataError, UnknownNameError, UnsupportedError, suggest
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import require
from conjugate.teaching.plots.canvas import Axes
from conjugate.tools import Array, quiet

MOST_BARS = 2000
"""Of a long series, the probability of a change is drawn at the rows where it is highest."""


@quiet
def plot_check(report: CheckReport, ax: Axes | None = None, *, statistic: Any = None) -> Axes:
    """Draw a statistic of the data among the same statistic of the replicates.

    Parameters
    ----------
    report
        What `check` returns.
    ax
        The axes to draw on. Without them, a new figure is made.
    statistic
        One of those in the report. By default it is the one in which the data are most unusual.
        ``"pit"`` draws the histogram of the PIT values, which is flat for a good model.
        ``"rows"`` draws how well the other rows predict each one.

    Examples
    --------
    >>> import conjugate as cj
    >>> report = cj.check(cj.family("gamma-poisson")(shape=1, rate=1), [0, 9, 0, 14], rng=1)
    >>> plot_check(report, statistic="sd").get_xlabel()
    'sd'
    """
    require("report", report, CheckReport, "check")
    p, names = report.predictive_p, {str(it): it for it in [*report.predictive_p, "pit", "rows"]}
    if statistic is None:
        statistic = max(p, key=lambda name: abs(p[name] - 0.5), default="pit")
    if str(statistic) not in names:
        raise UnknownNameError(f"there is no statistic {statistic!r}; {suggest(statistic, names)}")
    if (statistic := names[str(statistic)]) not in p:
        return _draw_pit(report.pit, ax) if statistic == "pit" else _draw_scores(report, ax)
    replicated, observed = report.replicated[statistic], report.observed[statistic]
    values = replicated[np.isfinite(replicated)]
    if not len(values):
        raise UnsupportedError(f"no replicate has a finite value of {statistic!r}")
    edges = _bin_edges(values)

    ax = canvas.axes(ax)
    shares = np.histogram(values, edges)[0] / len(replicated)
    beyond = round(len(replicated) * (1 - shares.sum()))
    label = f"{len(replicated):,} replicates" + (f"; {beyond:,} out of view" if beyond else "")
    ax.stairs(shares, edges, fill=True, color=canvas.SKY, label=label)
    label = f"data: {observed:.4g}; P(replicate > data) {canvas.equals(p[statistic])}"
    canvas.upright(ax, observed, color=canvas.RED, linewidth=2, label=label)
    shown = np.append(edges, observed) if np.isfinite(observed) else edges
    canvas.set_range(ax, "x", *ranges.view((shown.min(), shown.max())))
    ax.set_ylim(0, 1.3 * shares.max())
    return canvas.finish(ax, str(statistic), "share of the replicates")


def _bin_edges(values: Array) -> Array:
    """About 40 bins. Where the values are evenly spaced, each bin holds as many of them."""
    low, high = ranges.of_sample(values)
    step = np.diff(np.unique(values)).min(initial=np.inf)
    if low == high:
        return np.asarray(low + np.array([-0.5, 0.5]) * min(step, abs(low) / 10 or 1))
    if (high - low) / step > 1000:
        return np.unique(np.linspace(low, high, 41))
    low, width = values[values >= low].min(), step * np.ceil((high - low) / step / 40)
    return np.asarray(low - step / 2 + width * np.arange((high - low + step / 2) // width + 2))


def _draw_pit(pit: Array | None, ax: Axes | None) -> Axes:
    if pit is None or not len(pit):
        raise UnsupportedError("this report has no PIT values: its notes say why")
    ax = canvas.axes(ax)
    heights, edges = np.histogram(pit, min(20, len(pit) // 20 + 4), (0, 1), density=True)
    ax.stairs(heights, edges, fill=True, color=canvas.SKY, label="data")
    ax.plot([0, 1], [1, 1], "--", color=canvas.BLACK, label="expected")
    ax.set(xlim=(0, 1), ylim=(0, 1.3 * heights.max()))
    return canvas.finish(ax, "PIT: where a row fell in its predictive", "density")


def _draw_scores(report: CheckReport, ax: Axes | None) -> Axes:
    scores, rows, index = report.loo_scores, report.positions, report.index
    if scores is None or not np.isfinite(scores).any():
        raise UnsupportedError("this report has no leave-one-out scores: its notes say why")
    ax, worst = canvas.axes(ax), rows[np.nanargmin(scores)]
    x, name = canvas.place_rows(ax, index, rows[-1] + 1 if index is None else len(index))
    _draw_series(ax, x[rows], scores)
    label = f"least expected: {name} {worst if index is None else index[worst]}"
    canvas.upright(ax, x[worst], color=canvas.RED, label=label)
    return canvas.finish(ax, name, "log p(row | the other rows)")


def _draw_series(ax: Axes, x: Array, y: Array) -> None:
    size = np.clip(60 / np.sqrt(len(y)), 0.5, 5)
    ax.plot(x, y, "o", color=canvas.BLUE, ms=size, mew=0, rasterized=len(y) > 5000, label="data")


@quiet
def plot_changepoints(
    segmentation: Segmentation, ax: Axes | None = None, *, on: Any = None
) -> Axes:
    """Draw the series, its most probable segments, and each row's probability of starting one.

    Parameters
    ----------
    segmentation
        What `changepoints` returns.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        The element to show, where an observation is a vector. By default it is the first.

    Examples
    --------
    >>> import conjugate as cj
    >>> found = cj.changepoints(cj.family("gamma-poisson")(shape=1, rate=0.1), [2, 1, 14, 11])
    >>> plot_changepoints(found).get_xlabel()
    'row'
    """
    require("segmentation", segmentation, Segmentation, "changepoints")
    y, name, domain = segmentation.data, "observation", segmentation.prior.observation
    is_labelled = isinstance(domain, Category) or y.ndim > 1  # else any labels are a design's
    labels = segmentation.prior.known.get("labels") if is_labelled else None
    if np.isnan(y).all():
        raise InvalidDataError("the segmentation has no rows, so there is nothing to draw")
    k = 0
    if y.ndim > 1:
        y = y.reshape(len(y), -1)
        choices = [*(labels or ()), *range(y.shape[1])]
        if on is not None and not (isinstance(on, Hashable) and on in choices):
            raise UnknownNameError(f"there is no element {on!r:.60}; {suggest(on, choices)}")
        k = 0 if on is None else choices.index(on) % y.shape[1]
        y, name, labels = y[:, k], f"{name}[{choices[k]}]", None
    elif on is not None:
        raise UnknownNameError(f"on is {on!r}, but each observation is one number")
    starts, probability = list(segmentation.starts), segmentation.probability
    rows = np.sort(1 + np.argsort(probability[1:])[-MOST_BARS:])

    ax = canvas.axes(ax)
    x, rows_name = canvas.place_rows(ax, segmentation.index, len(y))
    _draw_series(ax, x, y)
    if not labels and not getattr(domain, "period", None):
        _draw_means(ax, x, y, segmentation, k)
    if len(starts) > 1:
        canvas.upright(ax, x[starts[1:]], label="start")
    # The probabilities have a strip of their own beneath the data, and a scale on the right.
    low, high = ranges.view((np.nanmin(y), np.nanmax(y)))
    if labels:
        canvas.name_ticks(ax.yaxis, labels)
    else:
        canvas.set_range(ax, "y", low, high)
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    unit, floor = (high - low) / 3, low - (high - low) / 2.7
    ax.set(xmargin=0.01, ylim=(floor, high + 0.7 * unit))
    tops = floor + unit * probability[rows]
    ax.vlines(x[rows], floor, tops, canvas.RED, linewidth=2.5, label="P(start)", zorder=3)
    scale: Any = (lambda height: (height - floor) / unit, lambda p: floor + unit * p)
    right = ax.secondary_yaxis("right", functions=scale)
    right.set_ticks([0, 0.5, 1], ["0", "0.5", "1"])
    right.set_ylabel("probability", loc="bottom")
    return canvas.finish(ax, rows_name, name, "upper center", columns=4)


def _draw_means(ax: Axes, x: Array, y: Array, segmentation: Segmentation, element: int) -> None:
    """Each segment's level or, where covariates move the mean within one, the fitted means."""
    starts, style = segmentation.starts, dict[str, Any](color=canvas.BLACK, zorder=3)
    if segmentation.prior.covariates:
        fitted = segmentation.fitted.reshape(len(y), -1)[:, element]
        if np.any(np.fmax.reduceat(fitted, starts) > np.fmin.reduceat(fitted, starts)):
            kept = np.flatnonzero(~np.isnan(fitted))
            for segment, rows in enumerate(np.split(kept, np.searchsorted(kept, starts[1:]))):
                ax.plot(x[rows], fitted[rows], label=None if segment else "fitted mean", **style)
            return
    means = np.add.reduceat(np.nan_to_num(y), starts) / np.add.reduceat(~np.isnan(y), starts)
    ax.hlines(means, x[starts], x[[*starts[1:], -1]], label="mean", **style)
