"""A belief as the observations come in."""

from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.errors import InvalidDataError, InvalidPriorError
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import mass_of, name_of, number, one_number
from conjugate.teaching.plots.canvas import Axes
from conjugate.tools import Array, proper_members, quiet, require_belief


@quiet
def plot_trajectory(
    path: ConjugatePair,
    ax: Axes | None = None,
    *,
    on: Any = None,
    interval: float | None = 0.95,
    truth: float | None = None,
    at: Any = None,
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
    at
        The time or the name of each row of the data, such as ``series.index``, to show on the
        horizontal axis. The prior, which comes before them all, is then left out.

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
    if at is not None:
        if np.asarray(at, object).shape != (len(path) - 1,) or not len(at):
            raise InvalidDataError(f"`at` must have one entry for each of {len(path) - 1:,} rows")
        path = path[1:]
    steps = canvas.thinned(len(path))
    proper = are_proper(path[steps])
    whole = path[steps[proper]].parameter
    marginal, chosen = one_number(whole, on)
    bands = summary_lines(marginal, mass)
    limits = np.min(marginal.support()[0]), np.max(marginal.support()[1])
    if period := marginal.period:  # the line goes on past pi, and does not jump a full turn
        bands += np.unwrap(bands[1], period=period) - bands[1]
        truth = None if truth is None else ranges.nearest_turn(truth, bands[1, -1], period)
    if period or marginal.discrete:  # a line may lie on an end, or past it
        limits = -np.inf, np.inf
    lines = np.full((3, len(steps)), np.nan)
    lines[:, proper] = bands

    ax = canvas.axes(ax)
    overlaid, style = ax.has_data(), canvas.style(len(ax.lines))
    # The first bands of a vague prior may be far wider than all that follows.
    later = [bands[:, int(bands.shape[1] * part) :] for part in (0.25, 0.1, 0.03, 0.01, 0)]
    spans = [(it.min(), it.max()) for it in later]
    subject = ranges.hull([spans[0], (later[2][1].min(), later[2][1].max())])
    subject = subject if truth is None else ranges.hull([subject, (truth, truth)])
    span = ranges.view(subject, spans, ranges.hull([limits, subject]))
    canvas.set_range(ax, "y", *(ranges.hull([span, ax.get_ylim()]) if overlaid else span))
    x, name = canvas.place_rows(ax, at, len(path))
    ax.plot(x[steps], lines[1], label="median", marker="o" if proper.sum() == 1 else "", **style)
    if mass:
        label = f"{canvas.percent(mass)} interval"
        ax.fill_between(x[steps], *lines[::2], color=style["color"], alpha=0.2, lw=0, label=label)
    if truth is not None:
        across = ax.get_yaxis_transform()
        ax.hlines(truth, 0, 1, canvas.BLACK, "dashed", label="truth", lw=1, transform=across)
    ax.update_datalim([(x[0], span[0])])  # blank steps are in view too
    ax.margins(x=0)
    return canvas.finish(ax, "observations" if at is None else name, name_of(whole, chosen))


def are_proper(beliefs: ConjugatePair) -> Array:
    """Which of a row of beliefs are proper. It is an error if none is."""
    proper = proper_members(beliefs, len(beliefs))
    if not proper.any():
        beliefs[-1].require_proper()
    return proper


def summary_lines(batch: Any, mass: float | None) -> Array:
    """The low end, median and high end for each member of a batch, short of overflow."""
    median = batch.median()
    low, high = batch.interval(mass) if mass else (median, median)
    return np.asarray(np.clip([low, median, high], -ranges.FARTHEST, ranges.FARTHEST))
