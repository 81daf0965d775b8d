"""One distribution as a curve, with parts of it shaded."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from conjugate.analysis.arms.sampled import Sampled
from conjugate.probability import Compound, Continuous
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.ranges import Span
from conjugate.tools import Array

MOST_STEMS = 60
"""A discrete law with more values in view is drawn as a line."""


@attrs.frozen
class Frame:
    """The horizontal axis that some curves share."""

    span: Span
    log: bool = False

    @classmethod
    def around(cls, ax: Axes, laws: Sequence[Any], others: Sequence[Span] = ()) -> "Frame":
        """A frame for all these laws, and for those of the other spans that fit."""
        log = ax.get_xscale() == "log"
        if not ax.has_data():
            log = log or any(map(ranges.needs_log_axis, laws))
        spans = [ranges.bulk(law, log) for law in laws]
        limits = ranges.hull(map(ranges.support, laws))
        if ranges.is_angle(laws[0]):
            spans, limits = ranges.on_one_turn(laws[0], spans), ranges.support(laws[0])
        subject = ranges.hull(spans)
        if not laws[0].discrete:
            return cls(ranges.view(subject, others, limits, log), log)
        if limits[1] - limits[0] <= 12 or getattr(laws[0], "labels", None):
            subject = limits
        low, high = ranges.view((subject[0], max(subject[1], subject[0] + 1)), others, limits)
        return cls((max(np.floor(low), 0.5 if log else -math.inf), np.ceil(high)), log)

    def points(self, law: Any) -> Array:
        """Where to evaluate a law: all across the frame, and closely where it has its mass."""
        low, high = self.span
        if isinstance(law, Sampled):  # closer points would only trace the noise of the draws
            span = ranges.view(ranges.bulk(law, self.log), log=self.log)
            return ranges.spaced(span, 70, self.log)
        if law.discrete and high - low <= 2000 and high < 2**53:
            return np.arange(np.ceil(low), high + 1)
        x = [ranges.spaced(self.span, 400, self.log)]
        if not law.batch_shape:
            x += [ranges.spaced(ranges.bulk(law, self.log), 200, self.log)]
        if not law.batch_shape and not law.discrete:
            ends = np.array([end for end in ranges.support(law) if low < end < high])
            if not isinstance(law, Compound):  # each of its quantiles takes several integrals
                x += [ranges.quantiles(law, np.linspace(0.005, 0.995, 60))]
            x += [ends, np.nextafter(ends, -np.inf), np.nextafter(ends, np.inf)]
        grid = np.unique(np.round(np.concatenate(x)) if law.discrete else np.concatenate(x))
        return np.asarray(grid[(grid >= low) & (grid <= high)])

    def heights(self, law: Any, x: Array) -> Array:
        """The density or mass, averaged over a batch. It is NaN at a pole or an atom."""
        logs = law.log_density(x.reshape(-1, *[1] * len(law.batch_shape)))
        y = np.exp(logs).mean(axis=tuple(range(1, np.ndim(logs))))
        if self.log and not law.discrete:  # so that area on the page is still probability
            y = y * x * math.log(10)
        return np.where(np.isinf(y) | ((x == 0) & (ranges.atom(law) > 0)), np.nan, y)

    def ylabel(self, law: Any) -> str:
        return "probability" if law.discrete else "density per decade" if self.log else "density"

    def show(self, ax: Axes, law: Any, top: float, keep: bool = False) -> None:
        """Set both ranges. With ``keep``, what was in view stays in view."""
        (low, high), top = self.span, 1.3 * top or 1.0
        if law.discrete:
            low, high = low - 0.5 * (not self.log), high + 0.5
        elif ranges.atom(law) and not self.log:
            low = min(low, -0.02 * high)
        tails = np.exp(law.log_tail(float(low), False)) + np.exp(law.log_tail(float(high), True))
        if (hidden := np.mean(tails) - ranges.atom(law) * self.log) > 0.06:
            canvas.note(ax, f"{hidden:.0%} of it is out of view")
        if keep:
            low, high = ranges.hull([(low, high), ax.get_xlim()])
            top = max(top, ax.get_ylim()[1])
        canvas.set_range(ax, "x", low, high, self.log)
        canvas.set_range(ax, "y", 0, top)
        if law.discrete:
            canvas.whole_ticks(ax, "x")
            if labels := getattr(law, "labels", None):
                canvas.name_ticks(ax.xaxis, labels)


def draw(ax: Axes, law: Any, frame: Frame, label: str, **style: Any) -> float:
    """Draw the density or the masses, and say how tall the axes must be."""
    x, colour = frame.points(law), style["color"]
    x, y = where_known(x, frame.heights(law, x))
    canvas.require_drawable(len(x) or ranges.atom(law))
    if law.discrete and len(x) <= MOST_STEMS:
        ax.vlines(x, 0, y, **style)
        style |= {"linestyle": "none", "marker": "osD^v"[len(ax.lines) % 5], "markersize": 5}
    ax.plot(x, y, label=label, linewidth=2, **style)
    if mass := ranges.atom(law):
        text = f"P(exactly 0) {canvas.equals(mass)}"
        upright(ax, 0.0, color=colour, linewidth=4, linestyle="-", label=text)
    return float(y.max()) if law.discrete else ceiling(x, y, frame.log)


def where_known(x: Array, y: Array) -> tuple[Array, Array]:
    """The points of a curve that have a height."""
    return x[~np.isnan(y)], y[~np.isnan(y)]


def ceiling(x: Array, y: Array, log: bool = False) -> float:
    """The greatest height, unless that is at a pole, which may run off the top."""
    x, y = x[y > 0], y[y > 0]
    if len(y) < 3 or 0 < y.argmax() < len(y) - 1:
        return float(y.max(initial=0))
    place = np.log(x) if log else x
    inner = np.minimum(place - place[0], place[-1] - place) >= 0.01 * (place[-1] - place[0])
    tallest = y[inner].max(initial=0)
    return float(y.max() if y.max() < 20 * tallest or not tallest else tallest)


def upright(ax: Axes, x: Any, **style: Any) -> None:
    """Mark places on the horizontal axis with lines that stop short of the legend."""
    usual: dict[str, Any] = {"color": canvas.BLACK, "linewidth": 1, "linestyle": "--"}
    ax.vlines(x, 0, 0.84, transform=ax.get_xaxis_transform(), **usual | style)


@attrs.frozen
class Marks:
    """What to shade: an equal-tailed interval, and the mass on one side of a threshold."""

    mass: float | None = None
    below: float | None = None
    above: float | None = None

    def spans(self, law: Any) -> list[Span]:
        """What should be in view."""
        spans = [(at, at) for at in (self.below, self.above) if at is not None]
        return [law.interval(self.mass), *spans] if self.mass else spans

    def draw(self, ax: Axes, law: Any, frame: Frame, name: str, colour: str) -> None:
        """Shade them. Beside a threshold, the interval is a bar along the axis."""
        if self.below is not None:
            end = self.below if isinstance(law, Continuous) else _just(self.below, -1)
            text = f"P({name} < {self.below:.15g}) {canvas.equals(law.cdf(end))}"
            shade(ax, law, frame, (-math.inf, end), color=colour, label=text)
            upright(ax, self.below)
        if self.above is not None:
            text = f"P({name} > {self.above:.15g}) {canvas.equals(law.sf(self.above))}"
            hatch = None if self.below is None else "//"
            span = _just(self.above, 1), math.inf
            shade(ax, law, frame, span, color=colour, label=text, hatch=hatch)
            upright(ax, self.above)
        if self.mass:
            span = law.interval(self.mass)
            text = f"{canvas.percent(self.mass)}: {canvas.between(*span)}"
            if self.below is None and self.above is None:
                shade(ax, law, frame, span, color=colour, label=text)
            else:
                ax.hlines(0, *np.clip(span, *frame.span), color=colour, linewidth=8, label=text)


def shade(ax: Axes, law: Any, frame: Frame, span: Span, **style: Any) -> None:
    """Fill the area under the curve over a span, its ends included."""
    low, high = max(span[0], frame.span[0]), min(span[1], frame.span[1])
    if law.discrete:
        low, high = np.ceil(low), np.floor(high)
    x = np.union1d(frame.points(law), [low, high])
    x = x[(x >= low) & (x <= high)]
    y = frame.heights(law, x)
    if law.discrete and len(x) <= MOST_STEMS and high - low < len(x):
        x, y = np.add.outer(x, [-0.5, 0.5]).ravel(), y.repeat(2)
    ax.fill_between(x, y, alpha=0.25, linewidth=0, **style)


def _just(x: float, side: int) -> float:
    """A number a hair to one side of x, which leaves out any mass at x itself."""
    return x + side * max(math.ulp(x), 1e-300)
