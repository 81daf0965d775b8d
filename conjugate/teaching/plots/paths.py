"""A belief as the observations come in."""

from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.unknowns import nearest_turn
from conjugate.errors import InvalidPriorError
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import mass_of, name_of, number, one_number
from conjugate.tools import Array, proper_members, quiet, require_belief

MOST_STEPS = 1000
"""A longer path is drawn at this many steps, which is about one for each pixel."""


@quiet
def plot_trajectory(
    path: ConjugatePair,
    ax: Axes | None = None,
    *,
    on: Any = None,
    interval: float | None = 0.95,
    truth: float | None = None,
) -> Axes:
    """Draw the median of the unknown after each observation, within a band.

    Parameters
    ----------
    path
        ``prior.trajectory(data)``. Steps at which the belief is improper are left blank.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        The marginal to show, where there are several unknowns. By default it is the first.
    interval
        The mass of the equal-tailed band.
    truth
        A value to mark, such as the one that simulated the data.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> ax = plot_trajectory(BetaBernoulli(alpha=1, beta=1).trajectory([1, 0]))
    >>> ax.lines[0].get_ydata().round(3)
    array([0.5  , 0.707, 0.5  ])
    """
    require_belief("path", path)
    if len(path.batch_shape) != 1 or not len(path):
        raise InvalidPriorError(
            f"path has batch shape {path.batch_shape}, but must be one row of beliefs, "
            "as from prior.trajectory(data)"
        )
    mass, truth = mass_of(interval), number("truth", truth)
    steps = thinned(len(path))
    proper = are_proper(path[steps])
    whole = path[steps[proper]].parameter
    law, chosen = one_number(whole, on)
    lines = np.full((3, len(steps)), np.nan)
    lines[:, proper] = summary_lines(law, mass)
    limits = (-np.inf, np.inf) if law.discrete else ranges.support(law)  # a line may lie on an end
    if ranges.is_angle(law):  # the line goes on past pi, and does not jump a full turn
        lines[:, proper] += np.unwrap(lines[1, proper]) - lines[1, proper]
        limits = -np.inf, np.inf
        truth = None if truth is None else nearest_turn(truth, lines[1, proper][-1])
    low, median, high = lines

    ax = canvas.axes(ax)
    earlier, style = [ax.get_ylim()] * ax.has_data(), canvas.style(len(ax.lines))
    # The first bands of a vague prior may be far wider than all that follows.
    bands = lines[:, proper]
    later = [bands[:, int(bands.shape[1] * part) :] for part in (0.25, 0.1, 0.03, 0.01, 0)]
    spans = [(it.min(), it.max()) for it in later]
    subject = ranges.hull([spans[0], (later[2][1].min(), later[2][1].max())])
    subject = subject if truth is None else ranges.hull([subject, (truth, truth)])
    span = ranges.view(subject, spans, ranges.hull([limits, subject]))
    canvas.set_range(ax, "y", *ranges.hull([span, *earlier]))
    ax.plot(steps, median, label="median", marker="o" * int(proper.sum() == 1), **style)
    if mass:
        label = f"{canvas.percent(mass)} interval"
        ax.fill_between(steps, low, high, color=style["color"], alpha=0.2, lw=0, label=label)
    if truth is not None:
        across = ax.get_yaxis_transform()
        ax.hlines(truth, 0, 1, canvas.BLACK, "dashed", label="truth", lw=1, transform=across)
    ax.set_xlim(0, max(steps[-1], ax.get_xlim()[1] if earlier else 1))
    canvas.whole_ticks(ax, "x")
    return canvas.finish(ax, "observations", name_of(whole, chosen))


def thinned(count: int, most: int = MOST_STEPS) -> Array:
    """Evenly spaced indices, the first and the last included: all of them if they are few."""
    return np.asarray(np.linspace(0, count - 1, min(count, most)).round().astype(int))


def are_proper(beliefs: ConjugatePair) -> Array:
    """Which of a row of beliefs are proper. It is an error if none is."""
    proper = proper_members(beliefs, len(beliefs))
    if not proper.any():
        beliefs[-1].require_proper()
    return proper


def summary_lines(law: Any, mass: float | None) -> Array:
    """The low end, median and high end for each member of a batch, short of overflow."""
    median = law.median()
    low, high = law.interval(mass) if mass else (median, median)
    return np.asarray(np.clip([low, median, high], -1e300, 1e300))
