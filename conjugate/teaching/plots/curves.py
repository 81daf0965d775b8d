"""Distributions as curves over a shared horizontal axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate.analysis.arms.simulated import Sampled
from conjugate.probability import Compound, Continuous
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.ranges import Span
from conjugate.tools import Array

MOST_STEMS = 60
"""A discrete distribution with more values in view is drawn as a line."""


class Curve:
    """A distribution of one number, or the average of a batch. Categories lie at 0, 1, 2 and on."""

    def __init__(self, distribution: Any) -> None:
        self.labels: Any = getattr(distribution, "labels", None)
        self.of, self.discrete = distribution.without_labels(), distribution.discrete
        low, high = self.of.support()
        self.support: Span = float(np.min(low)), float(np.max(high))
        self.atom = 0.0  # the probability of exactly 0, beside a density everywhere else
        if not self.discrete and not isinstance(self.of, Continuous):
            self.atom = float(np.mean(self.of.cdf(0.0) - self.of.cdf(-1e-300)))

    def quantiles(self, levels: Array) -> Array:
        """Quantiles, an atom aside. Those of a batch are roughly those of its members' average."""
        if 0 < self.atom < 1:
            levels = levels * (1 - self.atom)
            levels = levels + self.atom * (levels > np.mean(self.of.cdf(-1e-300)))
        each = self.of.ppf(levels.reshape(-1, *[1] * len(self.of.batch_shape)))
        each = np.sort(each.reshape(len(levels), -1))
        found = each[np.arange(len(levels)), np.round(levels * (each.shape[1] - 1)).astype(int)]
        return np.asarray(np.clip(found, -ranges.FARTHEST, ranges.FARTHEST))

    @cached_property
    def outline(self) -> list[float]:
        """The quantiles at 0.1%, 5%, 50%, 95% and 99.9%."""
        return list(self.quantiles(np.array([0.001, 0.05, 0.5, 0.95, 0.999])))

    def needs_log_axis(self) -> bool:
        """Whether the tail is so long that a linear axis would squeeze the peak into a line."""
        if self.discrete or self.support[0] < 0 or self.support[1] <= 1:
            return False
        return self.outline[3] > min(30 * self.outline[2], ranges.FARTHEST / 2)

    def bulk(self, log: bool) -> Span:
        """The central 99.8%, less the far part of a heavy tail."""
        least, low, median, high, most = self.outline
        if log:
            return tuple(np.exp(ranges.fenced(*ranges.logs([least, low, high, most]))))
        low, high = ranges.fenced(least, low, high, most, slack=10 if self.discrete else 0)
        if self.of.batch_shape or hasattr(self.of, "components") or np.isfinite(self.support).all():
            return low, high
        # Under the heaviest tails, even the central 90% would squeeze the peak into a line.
        reach = float(6 * np.exp(-self.of.log_density(median))) or math.inf
        return max(low, median - reach), min(high, median + reach)

    def hidden(self, span: Span) -> float:
        """The probability outside a span."""
        return float(np.mean(self.of.cdf(span[0]) + self.of.sf(span[1])))

    def points(self, frame: Frame) -> Array:
        """Where to evaluate it: all across the frame, and closely where it has its mass."""
        (low, high), log = frame.span, frame.log
        if isinstance(self.of, Sampled):  # closer points would only trace the noise of the draws
            return ranges.spaced(ranges.view(self.bulk(log), log=log), 70, log)
        if self.discrete and high - low <= 2000 and high < 2**53:
            return np.arange(np.ceil(low), high + 1)
        x = [ranges.spaced(frame.span, 400, log)]
        if not self.of.batch_shape:
            x.append(ranges.spaced(self.bulk(log), 200, log))
        if not self.of.batch_shape and not self.discrete:
            ends = np.array([end for end in self.support if low < end < high])
            x += [ends, np.nextafter(ends, -np.inf), np.nextafter(ends, np.inf)]
            if not isinstance(self.of, Compound):  # each of its quantiles takes several integrals
                x.append(self.quantiles(np.linspace(0.005, 0.995, 60)))
        grid = np.unique(np.round(np.concatenate(x)) if self.discrete else np.concatenate(x))
        return np.asarray(grid[(grid >= low) & (grid <= high)])

    def heights(self, x: Array, log: bool) -> Array:
        """The density or the mass. It is NaN at a pole or an atom."""
        logs = self.of.log_density(x.reshape(-1, *[1] * len(self.of.batch_shape)))
        y = np.exp(logs).mean(axis=tuple(range(1, np.ndim(logs))))
        if log and not self.discrete:  # so that area on the page is still probability
            y = y * x * math.log(10)
        return np.where(np.isinf(y) | ((x == 0) & (self.atom > 0)), np.nan, y)

    def draw(self, ax: Axes, frame: Frame, label: str, **style: Any) -> float:
        """Draw the density or the masses, and say how tall the axes must be."""
        y = self.heights(x := self.points(frame), frame.log)
        x, y = x[~np.isnan(y)], y[~np.isnan(y)]
        canvas.require_drawable(len(x) or self.atom)
        if self.discrete and len(x) <= MOST_STEMS:
            ax.vlines(x, 0, y, **style)
            style |= {"linestyle": "none", "marker": "osD^v"[len(ax.lines) % 5], "markersize": 5}
        ax.plot(x, y, label=label, linewidth=2, **style)
        if self.atom:
            text = f"P(exactly 0) {canvas.equals(self.atom)}"
            canvas.upright(ax, 0.0, color=style["color"], linewidth=4, linestyle="-", label=text)
        return float(y.max()) if self.discrete else ceiling(x, y, frame.log)


@attrs.frozen
class Frame:
    """The horizontal axis that some curves share. What ``overlaid`` axes show stays in view."""

    span: Span
    log: bool
    overlaid: bool

    @classmethod
    def around(
        cls, ax: Axes, curves: list[Curve], spans: Sequence[Span] = (), beside: Sequence[Curve] = ()
    ) -> Frame:
        """A frame for all these curves, and for those of the other spans and curves that fit."""
        first, log, overlaid = curves[0], ax.get_xscale() == "log", ax.has_data()
        if not overlaid:
            log = log or any(curve.needs_log_axis() for curve in curves)
        subject = ranges.hull(curve.bulk(log) for curve in curves)
        others = [*spans, *(curve.bulk(log) for curve in beside)]
        limits = ranges.hull(curve.support for curve in [*curves, *beside])
        if first.of.period:
            limits = first.support
        if not first.discrete:
            return cls(ranges.view(subject, others, limits, log), log, overlaid)
        if limits[1] - limits[0] <= 12 or first.labels:
            subject = limits
        low, high = ranges.view((subject[0], max(subject[1], subject[0] + 1)), others, limits)
        return cls((max(np.floor(low), 0.5 if log else -math.inf), np.ceil(high)), log, overlaid)

    def finish(self, ax: Axes, curve: Curve, top: float, name: str, columns: int = 1) -> Axes:
        """Set both ranges and both labels, and say how much of the curve is left out."""
        (low, high), top = self.span, 1.3 * top or 1.0
        if curve.discrete:
            low, high = low if self.log else low - 0.5, high + 0.5
        elif curve.atom and not self.log:
            low = min(low, -0.02 * high)
        if (hidden := curve.hidden((low, high)) - (curve.atom if self.log else 0)) > 0.06:
            canvas.note(ax, f"{hidden:.0%} of it is out of view")
        if self.overlaid:
            low, high = ranges.hull([(low, high), ax.get_xlim()])
            top = max(top, ax.get_ylim()[1])
        canvas.set_range(ax, "x", low, high, self.log)
        canvas.set_range(ax, "y", 0, top)
        unit = "density per decade" if self.log else "density"
        if curve.discrete:
            canvas.whole_ticks(ax, "x")
            if curve.labels:
                canvas.name_ticks(ax.xaxis, curve.labels)
        return canvas.finish(ax, name, "probability" if curve.discrete else unit, columns=columns)


def ceiling(x: Array, y: Array, log: bool) -> float:
    """The greatest height, unless that is at a pole, which may run off the top."""
    x, y = x[y > 0], y[y > 0]
    if len(y) < 3 or 0 < y.argmax() < len(y) - 1:
        return float(y.max(initial=0))
    place = np.log(x) if log else x
    inner = np.minimum(place - place[0], place[-1] - place) >= 0.01 * (place[-1] - place[0])
    tallest = y[inner].max(initial=0)
    return float(y.max() if y.max() < 20 * tallest or not tallest else tallest)
