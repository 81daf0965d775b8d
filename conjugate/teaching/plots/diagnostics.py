"""Where one model does not explain the data: failed checks, and change points."""

from typing import Any

import numpy as np

from conjugate.analysis.criticism.checking import CheckReport
from conjugate.analysis.segments.segmentation import Segmentation
from conjugate.errors import InvalidDataError, UnknownNameError, UnsupportedError, suggest
from conjugate.teaching.plots import canvas, curves, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import require
from conjugate.tools import Array, position, quiet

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

    Examples
    --------
    >>> import conjugate as cj
    >>> report = cj.check(cj.family("gamma-poisson")(shape=1, rate=1), [0, 9, 0, 14], rng=1)
    >>> plot_check(report, statistic="sd").get_xlabel()
    'sd'
    """
    require("report", report, CheckReport, "check")
    p, names = report.predictive_p, {str(it): it for it in [*report.predictive_p, "pit"]}
    if statistic is None:
        statistic = max(p, key=lambda name: abs(p[name] - 0.5), default="pit")
    if str(statistic) not in names:
        raise UnknownNameError(f"there is no statistic {statistic!r}; {suggest(statistic, names)}")
    if (statistic := names[str(statistic)]) not in p:
        return _draw_pit(report.pit, ax)
    replicated, observed = report.replicated[statistic], report.observed[statistic]
    values = replicated[np.isfinite(replicated)]
    if not len(values):
        raise UnsupportedError(f"no replicate has a finite value of {statistic!r}")
    edges = _bin_edges(values)

    ax = canvas.axes(ax)
    shares = np.histogram(values, edges)[0] / len(replicated)
    beyond = round(len(replicated) * (1 - shares.sum()))
    label = f"{len(replicated):,} replicates" + f"; {beyond:,} out of view" * (beyond > 0)
    ax.stairs(shares, edges, fill=True, color=canvas.SKY, label=label)
    label = f"data: {observed:.4g}; P(replicate > data) {canvas.equals(p[statistic])}"
    curves.upright(ax, observed, color=canvas.RED, linewidth=2, label=label)
    spans = [(edges[0], edges[-1])] + [(observed, observed)] * bool(np.isfinite(observed))
    canvas.set_range(ax, "x", *ranges.view(ranges.hull(spans)))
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
    y, name, labels = segmentation.data, "observation", segmentation.prior.known.get("labels")
    if np.isnan(y).all():
        raise InvalidDataError("the segmentation has no rows, so there is nothing to draw")
    if y.ndim > 1:
        y = y.reshape(len(y), -1)
        index = 0 if on is None else position(on, y.shape[1], labels)
        y, name, labels = y[:, index], f"{name}[{labels[index] if labels else index}]", None
    elif on is not None:
        raise UnknownNameError(f"on is {on!r}, but each observation is one number")
    starts, probability = segmentation.starts, segmentation.probability
    rows = np.sort(1 + np.argsort(probability[1:])[-MOST_BARS:])

    ax = canvas.axes(ax)
    size = np.clip(60 / np.sqrt(len(y)), 0.5, 5)
    ax.plot(y, "o", color=canvas.BLUE, ms=size, mew=0, rasterized=len(y) > 5000, label="data")
    if not labels and not getattr(segmentation.prior.observation, "period", None):
        means = np.add.reduceat(np.nan_to_num(y), starts) / np.add.reduceat(~np.isnan(y), starts)
        ax.hlines(means, starts, [*starts[1:], len(y)], canvas.BLACK, zorder=3, label="mean")
    if starts[1:]:
        curves.upright(ax, starts[1:], label="start")
    # The probabilities have a strip of their own beneath the data, and a scale on the right.
    low, high = ranges.view((np.nanmin(y), np.nanmax(y)))
    if labels:
        canvas.name_ticks(ax.yaxis, labels)
    else:
        canvas.set_range(ax, "y", low, high)
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    unit, floor = (high - low) / 3, low - (high - low) / 2.7
    ax.set(xlim=(-0.5, len(y) - 0.5), ylim=(floor, high + 0.7 * unit))
    tops = floor + unit * probability[rows]
    ax.vlines(rows, floor, tops, canvas.RED, linewidth=2.5, label="P(start)", zorder=3)
    scale: Any = (lambda height: (height - floor) / unit, lambda p: floor + unit * p)
    right = ax.secondary_yaxis("right", functions=scale)
    right.set_ticks([0, 0.5, 1], ["0", "0.5", "1"])
    right.set_ylabel("probability", loc="bottom")
    canvas.whole_ticks(ax, "x")
    return canvas.finish(ax, "row", name, "upper center", columns=4)
