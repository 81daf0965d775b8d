"""Several beliefs side by side: the arms of an experiment, or the groups of a table."""

from itertools import islice
from typing import Any

import numpy as np

from conjugate import tools
from conjugate.analysis.arms.comparing import Comparison, Comparisons, compare
from conjugate.analysis.arms.reading import read_arms
from conjugate.analysis.tables.groups import Groups
from conjugate.analysis.unknowns import function_of
from conjugate.errors import ConvergenceError, InvalidDataError, KeywordError, TooLargeError
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import Path, mass_of, name_of, one_number, require
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.curves import Curve, Frame
from conjugate.teaching.plots.trajectories import are_proper, summary_lines
from conjugate.tools import Array, quiet

MOST_ARMS = len(canvas.COLOURS)
MOST_GROUPS = 100


@quiet
def plot_comparison(
    arms: Any,
    ax: Axes | None = None,
    *,
    control: Any = None,
    interval: float | None = 0.95,
    **options: Any,
) -> Axes:
    """Draw each arm's distribution with its probability of being the best, or each arm's lift.

    Of more than seven distributions, the seven most probably best are drawn.

    Parameters
    ----------
    arms
        What `compare` takes, or what it returns.
    ax
        The axes to draw on. Without them, a new figure is made.
    control, interval
        Given a control, draw the median lift of each other arm over it, with the equal-tailed
        interval of this mass. Segments, from ``within``, need a control.
    **options
        Those of `compare`, if the arms are not yet compared. Of several unknowns, the first is
        the default.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli as Arm
    >>> ax = plot_comparison({"A": Arm(alpha=1, beta=2), "B": Arm(alpha=2, beta=1)})
    >>> [line.get_label() for line in ax.lines]
    ['A: P(best) = 0.167', 'B: P(best) = 0.833']
    """
    result, mass, path = arms, mass_of(interval), ()
    options = {name: value for name, value in options.items() if value is not None}
    if unknown := options.keys() - {"best", "on", "rng", "within", "vectorized", "draws"}:
        raise KeywordError(f"neither plot_comparison nor compare takes `{min(unknown)}`")
    if not isinstance(arms, Comparison | Comparisons):
        first = arms.posterior if "within" in options and isinstance(arms, Groups) else None
        first = first or next(iter((arms := read_arms(arms)).values()))
        if function_of(first, options.get("on")) is None:
            path = one_number(first.parameter, options.get("on"))[1]
        result = compare(arms, **options | ({"on": path} if path else {}))
    elif options:
        raise KeywordError(f"these arms are already compared: give `{min(options)}` to compare")
    segments = result if isinstance(result, Comparisons) else {None: result}
    example = next(iter(segments.values()))
    if np.ndim(next(iter(example.prob_best.values()))):
        raise InvalidDataError("the arms are batches: plot one comparison at a time")
    better = "larger" if example.best == "max" else "smaller"
    name = f"{name_of(first.parameter, path) if path else example.ranked} ({better} is better)"
    if control is not None:
        return _draw_lifts(ax, segments, control, mass, name)
    if isinstance(result, Comparisons):
        raise KeywordError("segments are drawn by their lifts: give `control`, or plot one segment")

    leaders = set(sorted(result.prob_best, key=result.prob_best.get, reverse=True)[:MOST_ARMS])
    centre = result.distributions[result.leader].centre()
    shown = {k: Curve(it.near(centre)) for k, it in result.distributions.items() if k in leaders}
    ax = canvas.axes(ax)
    frame, top = Frame.around(ax, list(shown.values())), 0.0
    for label, curve in shown.items():
        text = f"{label}: P(best) {canvas.equals(result.prob_best[label])}"
        top = max(top, curve.draw(ax, frame, text, **canvas.style(len(ax.lines))))
    if others := [p for label, p in result.prob_best.items() if label not in shown]:
        canvas.note(ax, f"{len(others):,} more: P(best) {canvas.equals(sum(others))}")
    return frame.finish(ax, shown[result.leader], top, name, columns=2 if len(shown) > 3 else 1)


def _draw_lifts(ax: Axes | None, segments: Any, control: Any, mass: Any, name: str) -> Axes:
    some = islice(segments.values(), MOST_GROUPS + 1)
    if sum(len(it.prob_best) - 1 for it in some) > MOST_GROUPS:
        raise TooLargeError(f"there are more than {MOST_GROUPS} lifts to draw: use to_frame")
    names, lines = [], []
    for segment, result in segments.items():
        result.prob_best[control]  # refuses a control that is no arm, and suggests one
        for arm in (it for it in result.prob_best if it != control):
            names.append(arm if segment is None else f"{segment}: {arm}")
            lines.append(summary_lines(result.lift(arm, control), mass))
    low, median, high = np.transpose(lines[::-1])

    ax = canvas.axes(ax)
    _draw_intervals(ax, names[::-1], (low, median, high), mass, "median")
    canvas.upright(ax, 0, label="no difference")
    canvas.set_range(ax, "x", *ranges.view((min(low.min(), 0), max(high.max(), 0))))
    ax.xaxis.set_major_formatter(lambda lift, _: f"{100 * round(lift, 12) + 0.0:g}%")
    return canvas.finish(ax, f"lift over {control} in {name}", "", "upper center", 3)


def _draw_intervals(ax: Axes, names: list[Any], lines: Any, mass: Any, label: str) -> None:
    """A row for each name, from the bottom up: an estimate within its interval."""
    (low, estimate, high), y = lines, np.arange(len(names))
    size = 6 if len(y) <= canvas.MOST_NAMES else 2.5
    ax.plot(estimate, y, "o", color=canvas.BLUE, markersize=size, label=label)
    if mass:
        label = f"{canvas.percent(mass)} interval"
        ax.hlines(y, low, high, canvas.SKY, label=label, linewidth=size, alpha=0.5, zorder=1)
    ax.set(ylim=(-0.7, 1.2 * len(y)), yticks=[])
    canvas.name_ticks(ax.yaxis, names)


@quiet
def plot_shrinkage(
    groups: Groups, ax: Axes | None = None, *, on: Any = None, interval: float | None = 0.95
) -> Axes:
    """Draw how far the prior pulls each group's estimate from what its data alone say.

    The groups are ranked. Of more than 100, that many are drawn, evenly spaced in rank.

    Parameters
    ----------
    groups
        What `update_groups` returns.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        The marginal to show, where there are several unknowns. By default it is the first.
    interval
        The mass of each group's equal-tailed interval.

    Examples
    --------
    >>> import conjugate as cj, pandas as pd
    >>> games = pd.DataFrame({"team": ["a", "b"], "hits": [0, 40], "at_bats": [2, 100]})
    >>> prior = cj.family("beta-bernoulli")(alpha=3, beta=7)
    >>> ax = plot_shrinkage(cj.update_groups(prior, games, "team", "hits", trials="at_bats"))
    >>> {line.get_label(): line.get_xdata().round(2).tolist() for line in ax.lines}
    {'data alone': [0.0, 0.4], 'posterior mean': [0.25, 0.39]}
    """
    require("groups", groups, Groups, "update_groups")
    if not len(groups):
        raise InvalidDataError("groups is empty, so there is nothing to draw")
    mass, proper = mass_of(interval), np.flatnonzero(are_proper(groups.posterior))
    whole = groups.posterior[proper].parameter
    everyone, path = one_number(whole, on)
    kind = "mean" if np.isfinite(everyone.mean()).all() else "median"
    ranks = everyone.mean() if kind == "mean" else everyone.centre()
    chosen = proper[np.argsort(ranks, kind="stable")[canvas.thinned(len(proper), MOST_GROUPS)]]
    shown = one_number(groups.posterior[chosen].parameter, path)[0]
    (low, _, high), estimate = summary_lines(shown, mass), getattr(shown, kind)()
    try:
        alone = _data_alone(groups, chosen, path, shown, 1e10)
    except ConvergenceError:  # a posterior that is found by quadrature cannot be so narrow
        alone = _data_alone(groups, chosen, path, shown, 3e6 / np.maximum(groups.count[chosen], 1))
    alone, y = ranges.nearest_turn(alone, estimate, shown.period), np.arange(len(chosen))

    ax, size = canvas.axes(ax), 6 if len(y) <= canvas.MOST_NAMES else 2.5
    ax.hlines(y, alone, estimate, canvas.RED, linewidth=size / 6)
    ax.plot(alone, y, "x", color=canvas.RED, markersize=size, label="data alone")
    names = [groups.labels[index] for index in chosen]
    _draw_intervals(ax, names, (low, estimate, high), mass, f"posterior {kind}")
    points = np.concatenate([estimate, alone[np.isfinite(alone)]])
    others = [(np.median(low), np.median(high)), (low.min(), high.max())]
    if groups.prior.is_proper:
        centre = getattr(one_number(groups.prior.parameter, path)[0], kind)()
        if np.isfinite(centre):
            canvas.upright(ax, centre, label=f"prior {kind}")
            others.append((centre, centre))
    subject = ranges.hull([(points.min(), points.max()), others[0]])
    canvas.set_range(ax, "x", *ranges.view(subject, others))
    some = f"{len(y)} of {len(groups):,} groups" if len(y) < len(groups) else "groups"
    return canvas.finish(ax, name_of(whole, path), f"{some}, by rank", "upper center", 2)


def _data_alone(groups: Groups, chosen: Array, path: Path, posterior: Any, weight: Any) -> Array:
    """Where each posterior ends up as its data, so weighted, outweigh the prior. NaN if not."""
    statistics = groups.summary.statistics.expanded((len(groups),))[chosen].scaled(weight)

    def limit_from(prior: Any) -> Array:
        limit = tools.absorb(prior, statistics.value, chosen.shape)
        return summary_lines(one_number(limit.parameter, path)[0], 0.5)

    (low, median, high), (start, _, end) = limit_from(groups.prior), summary_lines(posterior, 0.5)
    doubt = high - low
    if path:  # with fewer rows than unknowns the limit is narrow, but depends on where it began
        doubt += abs(limit_from(groups.posterior[np.roll(chosen, 1)])[1] - median)
    return np.where(doubt < (end - start) / 20, median, np.nan)
