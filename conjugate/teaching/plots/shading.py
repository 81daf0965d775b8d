"""Parts of a distribution, shaded under its curve."""

import math
from numbers import Real
from typing import Any

import attrs
import numpy as np

from conjugate.errors import UnsupportedError
from conjugate.teaching.plots import canvas
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.curves import MOST_STEMS, Curve, Frame
from conjugate.teaching.plots.ranges import Span


@attrs.frozen
class Shading:
    """An equal-tailed interval of a distribution, and its mass on one side of a threshold."""

    distribution: Any
    mass: float | None
    below: float | None
    above: float | None

    def spans(self) -> list[Span]:
        """What should be in view."""
        spans = [(at, at) for at in (self.below, self.above) if at is not None]
        return [self.distribution.interval(self.mass), *spans] if self.mass else spans

    def draw(self, ax: Axes, curve: Curve, frame: Frame, name: str, colour: str) -> None:
        """Shade them. Beside a threshold, the interval is a bar along the axis."""
        for sign, at in ("<", self.below), (">", self.above):
            if at is not None:
                hair = max(math.ulp(at), 1e-300)  # which leaves out any mass at the threshold
                span = (-math.inf, at - hair) if sign == "<" else (at + hair, math.inf)
                text = f"P({name} {sign} {at:.15g}) {canvas.equals(_probability(curve, span))}"
                hatch = "//" if sign == ">" and self.below is not None else None
                _shade(ax, curve, frame, span, color=colour, label=text, hatch=hatch)
                canvas.upright(ax, [] if curve.labels else at)
        if self.mass:
            span = self.distribution.interval(self.mass)
            text = f"{canvas.percent(self.mass)}: {canvas.between(*span)}"
            if curve.labels or (self.below is None and self.above is None):
                _shade(ax, curve, frame, span, color=colour, label=text)
            else:
                ax.hlines(0, *np.clip(span, *frame.span), color=colour, linewidth=8, label=text)


def _categories(curve: Curve, span: Span) -> Any:
    """The places of the categories whose labels lie in a span."""
    if not all(isinstance(label, Real) for label in curve.labels):
        raise UnsupportedError("the categories are not numbers, so none is below or above another")
    return np.flatnonzero([span[0] <= label <= span[1] for label in curve.labels]).astype(float)


def _probability(curve: Curve, tail: Span) -> Any:
    if curve.labels:
        return curve.heights(_categories(curve, tail), log=False).sum()
    return curve.of.cdf(tail[1]) if tail[0] == -math.inf else curve.of.sf(tail[0])


def _shade(ax: Axes, curve: Curve, frame: Frame, span: Span, **style: Any) -> None:
    """Fill the area under the curve over a span, its ends included."""
    low, high = max(span[0], frame.span[0]), min(span[1], frame.span[1])
    x = np.union1d(curve.points(frame), [] if curve.discrete else [low, high])
    x = _categories(curve, span) if curve.labels else x[(x >= low) & (x <= high)]
    y = curve.heights(x, frame.log)
    if curve.labels or (curve.discrete and frame.span[1] - frame.span[0] < MOST_STEMS):
        x, y = np.add.outer(x, [-0.5, -0.5, 0.5, 0.5]).ravel(), np.outer(y, [0, 1, 1, 0]).ravel()
    ax.fill_between(x, y, alpha=0.25, linewidth=0, **style)
