"""A distribution, and the step from prior to posterior."""

import textwrap
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.notation import written
from conjugate.probability import FromKernel
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import distribution_of, mass_of, name_of, number, one_number
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.curves import MOST_STEMS, Curve, Frame, ceiling
from conjugate.teaching.plots.shading import Shading
from conjugate.tools import Array, quiet, read_rows, require_single, summarize_rows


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
    whole = distribution_of("distribution", distribution)
    marginal, path = one_number(whole, on)
    is_belief = isinstance(distribution, ConjugatePair)
    name = name_of(whole, path, "θ" if is_belief else "x")
    shading = Shading(marginal, mass_of(interval), number("below", below), number("above", above))
    if label is None:
        has_own_name = path and not isinstance(marginal, FromKernel)
        named = written(distribution if is_belief and not has_own_name else marginal).plain
        label = textwrap.fill(named.replace(" = ", "="), 55, max_lines=2, placeholder=" ...")

    curve, ax = Curve(marginal), canvas.axes(ax)
    style, earlier = canvas.style(len(ax.lines)), [ax.get_xlim()] if ax.has_data() else []
    frame = Frame.around(ax, [curve], shading.spans() + earlier)
    top = curve.draw(ax, frame, str(label), **style)
    shading.draw(ax, curve, frame, name, style["color"])
    return frame.finish(ax, curve, top, ax.get_xlabel() or name)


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

    The likelihood is scaled to an area of 1 over the range shown. If its peak lies outside that
    range, an arrow at the edge says where. An improper prior has no curve.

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
    marks = mass_of(interval), number("below", below), number("above", above)
    if isinstance(data, Summary):
        posterior = prior.update(data, weights=weights, missing=missing, **covariates)
    else:
        rows = read_rows(prior, data, weights, missing, covariates)
        prior, data = rows.prior, summarize_rows(rows.prior, rows)
        posterior = prior.update(data)
    whole = distribution_of("the posterior", posterior)
    marginal, path = one_number(whole, on)
    after, shading, name = Curve(marginal), Shading(marginal, *marks), name_of(whole, path)
    # The likelihood is any posterior over its prior, so the rows are not read again.
    second = prior if prior.is_proper else posterior.update(data)
    other = Curve(one_number(second.parameter, path)[0].near(after.outline[2]))
    likelihood = Likelihood(other, after) if prior.is_proper else Likelihood(after, other)

    ax = canvas.axes(ax)
    spans = shading.spans() + (likelihood.spans if data.count else [])
    frame, top = Frame.around(ax, [after], spans, [other] if prior.is_proper else []), 0.0
    if prior.is_proper:
        label = "prior: out of view" if other.hidden(frame.span) > 0.9999 else "prior"
        top = other.draw(ax, frame, label, color=canvas.RED, linestyle="--", zorder=3)
    else:
        canvas.note(ax, "prior: improper")
    peak = likelihood.draw(ax, frame) if data.count else 0.0
    own = after.draw(ax, frame, "posterior", color=canvas.BLUE, linestyle="-")
    shading.draw(ax, after, frame, name, canvas.BLUE)
    top = max(own, min(top, 3 * own), min(peak, 10 * own))  # neither may flatten the posterior
    return frame.finish(ax, after, top, name, columns=2)


class Likelihood:
    """The density of ``end`` over that of ``start``. Its peak may lie far from both.

    ``spans`` should be in view: all that is above a tenth of the peak, or at least the peak.
    """

    def __init__(self, start: Curve, end: Curve) -> None:
        self.start, self.end = start, end
        # Look ever further from the median, and ever closer to each end of the support.
        (low, high), (_, left, median, right, _) = start.support, end.outline
        steps = np.geomspace(1e-2, 1e6, 40) * ((right - left) or 1)
        near_ends = np.outer([low - median, high - median], 1 - np.geomspace(1e-9, 1, 20))
        x = np.clip(median + np.concatenate([[0], -steps, steps, *near_ends]), low, high)
        for _ in range(4):  # then look more closely around the best point
            x = np.unique((np.round(x) if end.discrete else x)[np.isfinite(x)])
            logs = np.fmax(self.logs(x), -np.inf)
            best, tall = int(logs.argmax()), x[logs >= logs.max() - np.log(10)]
            self.peak, self.log_top = x[best], logs[best]
            x = np.append(x, np.linspace(x[max(best - 1, 0)], x[min(best + 1, len(x) - 1)], 20))
        self.peak = np.round(self.peak, 4 - int(np.log10(np.clip(steps[0], 1e-290, 1e290))))
        self.is_found = abs(self.peak - median) < steps[-1] / 2
        self.spans = [(tall[0], tall[-1]), (self.peak, self.peak)]

    def logs(self, x: Array) -> Array:
        """Its log, less a constant. It is NaN where the densities do not tell."""
        logs = self.end.of.log_density(x) - self.start.of.log_density(x)
        return np.where(logs < np.inf, logs, np.nan)

    def draw(self, ax: Axes, frame: Frame) -> float:
        """Draw it with an area of 1, and say how tall the axes must be."""
        x = np.union1d(self.start.points(frame), self.end.points(frame))
        if not self.end.discrete:
            x = np.union1d(x, np.clip(ranges.spaced(self.spans[0], 50), *frame.span))
        y = np.exp(self.logs(x) - self.log_top)
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        (low, high), tallest = frame.span, y.max(initial=0)
        if tallest < 0.9 and not low <= self.peak <= high:
            edge, arrow = (0.98, ">") if self.peak > high else (0.02, "<")
            where = "near" if self.is_found else "beyond"
            text = f"likelihood: peak out of view, {where} {self.peak + 0.0:.3g}"
            ax.plot(edge, 0.4, arrow, color=canvas.GREEN, ms=9, transform=ax.transAxes, label=text)
        if tallest < 0.1:  # its tail, scaled up, would look like a peak at the edge
            return 0.0
        area = np.trapezoid(y, np.log10(x) if frame.log and not self.end.discrete else x)
        if self.end.discrete:  # each end is a whole cell, of which a trapezoid takes half
            area += (y[0] + y[-1]) / 2
        y, line = y / (area or 1), "x" if self.end.discrete and len(x) <= MOST_STEMS else ":"
        ax.plot(x, y, line, color=canvas.GREEN, linewidth=2, zorder=3, label="scaled likelihood")
        return ceiling(x, y, frame.log)
