"""Several beliefs side by side: the arms of an experiment, or the groups of a table."""

from typing import Any

import numpy as np

from conjugate import tools
from conjugate.analysis.arms.comparing import Comparison, compare
from conjugate.analysis.arms.reading import read_arms
from conjugate.analysis.tables.groups import Groups
from conjugate.analysis.unknowns import function_of, nearest_turn
from conjugate.errors import InvalidDataError, KeywordError
from conjugate.teaching.plots import canvas, curves, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import Path, mass_of, name_of, one_number, require
from conjugate.teaching.plots.curves import Frame
from conjugate.teaching.plots.paths import are_proper, summary_lines, thinned
from conjugate.tools import Array, Seed, quiet

MOST_ARMS = len(canvas.COLOURS)
MOST_GROUPS = 100

OVERWHELMING = 1e10
"""A weight on the data that leaves the prior no say."""


@quiet
def plot_comparison(
    arms: Any, ax: Axes | None = None, *, on: Any = None, best: str | None = None, rng: Seed = None
) -> Axes:
    """Draw each arm's distribution, with its probability of being the best.

    Of more than seven arms, the seven most probably best are drawn.

    Parameters
    ----------
    arms
        What `compare` takes, or what it returns.
    ax
        The axes to draw on. Without them, a new figure is made.
    on, best, rng
        As for `compare`, if the arms are not yet compared. Of several unknowns, the first is
        the default.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli as Arm
    >>> ax = plot_comparison({"A": Arm(alpha=1, beta=2), "B": Arm(alpha=2, beta=1)})
    >>> [line.get_label() for line in ax.lines]
    ['A: P(best) = 0.167', 'B: P(best) = 0.833']
    """
    result, name = arms, ""
    if not isinstance(arms, Comparison):
        first = next(iter((arms := read_arms(arms)).values()))
        if function_of(first, on) is None:
            on = one_number(first.parameter, on)[1]
            name = name_of(first.parameter, on)
        result = compare(arms, "max" if best is None else best, on or None, rng)
    elif any(option is not None for option in (on, best, rng)):
        raise KeywordError("these arms are already compared: give on, best and rng to compare")
    leaders = set(sorted(result.prob_best, key=result.prob_best.get, reverse=True)[:MOST_ARMS])
    shown = {label: law for label, law in result.distributions.items() if label in leaders}
    laws = list(shown.values())

    ax = canvas.axes(ax)
    overlaid, frame, top = ax.has_data(), Frame.around(ax, laws), 0.0
    for label, law in shown.items():
        text = f"{label}: P(best) {canvas.equals(result.prob_best[label])}"
        top = max(top, curves.draw(ax, law, frame, text, **canvas.style(len(ax.lines))))
    if others := [p for label, p in result.prob_best.items() if label not in shown]:
        canvas.note(ax, f"{len(others):,} more: P(best) {canvas.equals(sum(others))}")
    frame.show(ax, laws[0], top, keep=overlaid)
    name = name or ("function of θ" if result.draws else "θ")
    better = "larger" if result.best == "max" else "smaller"
    return canvas.finish(
        ax, f"{name} ({better} is better)", frame.ylabel(laws[0]), columns=1 + (len(laws) > 3)
    )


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
    chosen = proper[np.argsort(ranks, kind="stable")[thinned(len(proper), MOST_GROUPS)]]
    law = one_number(groups.posterior[chosen].parameter, path)[0]
    (low, _, high), estimate = summary_lines(law, mass), getattr(law, kind)()
    alone, y = _from_data_alone(groups, chosen, path, law), np.arange(len(chosen))
    if ranges.is_angle(law):
        alone = nearest_turn(alone, estimate)

    ax = canvas.axes(ax)
    size = 6 if len(y) <= canvas.MOST_NAMES else 2.5
    ax.hlines(y, alone, estimate, canvas.RED, linewidth=size / 6)
    ax.plot(alone, y, "x", color=canvas.RED, markersize=size, label="data alone")
    ax.plot(estimate, y, "o", color=canvas.BLUE, markersize=size, label=f"posterior {kind}")
    if mass:
        label = f"{canvas.percent(mass)} interval"
        ax.hlines(y, low, high, canvas.SKY, label=label, linewidth=size, alpha=0.5, zorder=1)
    points = np.concatenate([estimate, alone[np.isfinite(alone)]])
    others = [(np.median(low), np.median(high)), (low.min(), high.max())]
    if groups.prior.is_proper:
        centre = getattr(one_number(groups.prior.parameter, path)[0], kind)()
        if np.isfinite(centre):
            curves.upright(ax, centre, label=f"prior {kind}")
            others.append((centre, centre))
    subject = ranges.hull([(points.min(), points.max()), others[0]])
    canvas.set_range(ax, "x", *ranges.view(subject, others))
    ax.set(ylim=(-0.7, 1.2 * len(y)), yticks=[])
    canvas.name_ticks(ax.yaxis, [groups.labels[index] for index in chosen])
    some = f"{len(y)} of {len(groups):,} groups" if len(y) < len(groups) else "groups"
    return canvas.finish(ax, name_of(whole, path), f"{some}, by rank", "upper center", 2)


def _from_data_alone(groups: Groups, chosen: Array, path: Path, posterior: Any) -> Array:
    """Where each posterior ends up as its data outweigh the prior: NaN if they never do."""
    statistics = groups.summary.statistics.expanded((len(groups),))[chosen].scaled(OVERWHELMING)

    def limit_from(prior: Any) -> Array:
        limit = tools.absorb(prior, statistics.value, chosen.shape)
        return summary_lines(one_number(limit.parameter, path)[0], 0.5)

    (low, median, high), (start, _, end) = limit_from(groups.prior), summary_lines(posterior, 0.5)
    doubt = high - low
    if path:  # with fewer rows than unknowns the limit is narrow, but depends on where it began
        doubt += abs(limit_from(groups.posterior[np.roll(chosen, 1)])[1] - median)
    return np.where(doubt < (end - start) / 100, median, np.nan)
