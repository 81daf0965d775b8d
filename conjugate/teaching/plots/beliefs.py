"""A distribution, and the step from prior to posterior."""

import math
import re
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.teaching.plots import canvas, curves, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import law_of, mass_of, name_of, number, one_number
from conjugate.teaching.plots.curves import Frame, Marks
from conjugate.teaching.plots.ranges import Span
from conjugate.tools import Array, quiet, require_single


@quiet
def plot_distribution(
    distribution: Any,
    ax: Axes | None = None,
    *,
    on: Any = None,
    label: Any = None,
    interval: float | None = None,
    below: float | None = None,
    above: float | None = None,
) -> Axes:
    """Draw a distribution, or a belief's distribution of its unknown.

    Call it again on the same axes to overlay another, in the next colour and line style.

    Parameters
    ----------
    distribution
        A belief, one of the library's distributions or a frozen scipy one.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        The marginal to show, where there are several numbers. By default it is the first.
    label
        Its name in the legend.
    interval, below, above
        Shade the equal-tailed interval with this mass, or the mass on one side of a threshold.

    Examples
    --------
    >>> from conjugate.probability import Beta
    >>> plot_distribution(Beta(0.1, 0.1)).get_xlim() == (0, 1)
    True
    """
    whole = law_of("distribution", distribution)
    law, path = one_number(whole, on)
    is_belief = isinstance(distribution, ConjugatePair)
    name = name_of(whole, path, "θ" if is_belief else "x")
    marks = Marks(mass_of(interval), number("below", below), number("above", above))
    if label is None:
        label = _brief(distribution if is_belief and not path else law)

    ax = canvas.axes(ax)
    overlaid, style = ax.has_data(), canvas.style(len(ax.lines))
    frame = Frame.around(ax, [law], marks.spans(law) + [ax.get_xlim()] * overlaid)
    top = curves.draw(ax, law, frame, str(label), **style)
    marks.draw(ax, law, frame, name, style["color"])
    frame.show(ax, law, top, keep=overlaid)
    return canvas.finish(ax, ax.get_xlabel() or name, frame.ylabel(law))


@quiet
def plot_update(
    prior: ConjugatePair,
    data: Any,
    ax: Axes | None = None,
    *,
    on: Any = None,
    interval: float | None = 0.95,
    below: float | None = None,
    above: float | None = None,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Axes:
    """Draw the prior, the likelihood and the posterior.

    The likelihood is scaled to an area of 1 over the range shown. An improper prior has no curve.

    Parameters
    ----------
    prior, data, weights, missing, **covariates
        As for ``prior.update``.
    ax, on, interval, below, above
        As for `plot_distribution`. The shading is of the posterior.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> ax = plot_update(BetaBernoulli(alpha=5, beta=5), 4, trials=30, below=0.3, interval=None)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['prior', 'scaled likelihood', 'posterior', 'P(θ < 0.3) = 0.87']
    """
    require_single("prior", prior)
    marks = Marks(mass_of(interval), number("below", below), number("above", above))
    if isinstance(data, Summary):
        posterior = prior.update(data, weights=weights, missing=missing, **covariates)
    else:
        data = prior.summarize(data, weights=weights, missing=missing, **covariates)
        posterior = prior.update(data)
    whole = law_of("the posterior", posterior)
    after, path = one_number(whole, on)
    # The likelihood is any posterior over its prior, so the rows are not read again.
    pair = (prior, posterior) if prior.is_proper else (posterior, posterior.update(data))
    start, end = (one_number(belief.parameter, path)[0] for belief in pair)

    ax = canvas.axes(ax)
    overlaid, alone = ax.has_data(), Frame.around(ax, [after])
    others = marks.spans(after) + [ranges.bulk(start, alone.log)] * prior.is_proper
    frame = _frame(after, start, end, alone, others)
    top = 0.0
    if prior.is_proper:
        top = curves.draw(ax, start, frame, "prior", color=canvas.RED, linestyle="--", zorder=3)
    else:
        canvas.note(ax, "prior: improper")
    if data.count:
        x = np.union1d(frame.points(after), frame.points(start))
        x, y = curves.where_known(x, _likelihood(start, end, x))
        area = np.trapezoid(y, np.log10(x) if frame.log and not after.discrete else x)
        if after.discrete:  # each end is a whole cell, of which a trapezoid takes half
            area += (y[:1].sum() + y[-1:].sum()) / 2
        y, line = y / (area or 1), "x" if after.discrete and len(x) <= curves.MOST_STEMS else ":"
        ax.plot(x, y, line, color=canvas.GREEN, linewidth=2, zorder=3, label="scaled likelihood")
        top = max(top, curves.ceiling(x, y, frame.log))
    own = curves.draw(ax, after, frame, "posterior", color=canvas.BLUE, linestyle="-")
    marks.draw(ax, after, frame, name_of(whole, path), canvas.BLUE)
    frame.show(ax, after, np.clip(top, own, 3 * own), keep=overlaid)
    return canvas.finish(ax, name_of(whole, path), frame.ylabel(after), columns=2)


def _brief(value: Any) -> str:
    """Its repr with short numbers, or if that is still long, the name of its kind."""
    text = re.sub(r"\b\d+\.?\d*(e[-+]\d+)?", lambda found: f"{float(found[0]):g}", repr(value))
    return text if len(text) <= 50 else type(value).__name__


def _frame(after: Any, start: Any, end: Any, alone: Frame, others: list[Span]) -> Frame:
    """A frame for the posterior, with the other spans and the likelihood's peak if they fit."""
    subject, log = ranges.bulk(after, alone.log), alone.log
    limits = ranges.hull([ranges.support(after), ranges.support(start)])
    if ranges.is_angle(after):
        limits, others = ranges.support(after), ranges.on_one_turn(after, others)
    if not log:
        reach = ranges.ROOM / 2 * (subject[1] - subject[0])
        x = np.linspace(max(subject[0] - reach, limits[0]), min(subject[1] + reach, limits[1]), 400)
        if len(peak := x[_likelihood(start, end, x) > 0.1]):
            others = [*others, (peak[0], peak[-1])] if _falls_away(peak, x, limits) else others
    return Frame(ranges.view(subject, others, limits, log), log)


def _falls_away(peak: Array, searched: Array, limits: Span) -> bool:
    """Whether the peak ends on both sides, and not merely where the search did."""
    return all(peak[i] != searched[i] or math.isclose(peak[i], limits[i]) for i in (0, -1))


def _likelihood(start: Any, end: Any, x: Array) -> Array:
    """One density over another, with a peak of 1. It is NaN where they do not tell."""
    logs = end.log_density(x) - start.log_density(x)
    known = np.isfinite(logs)
    if not known.any():
        return np.full(x.shape, np.nan)
    return np.exp(np.where(logs < np.inf, logs - logs[known].max(), np.nan))
