"""The area under a kernel, for a batch of kernels at once.

Each kernel is first put in standard form. `Scale` takes x to u on the real line, a search finds
the centre and the width of the mass there, and t is defined by u = centre + width * sinh(t).
In t, narrow and wide kernels look alike and heavy tails are short, so one grid serves them all.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from conjugate.numerics.arrays import Array, Real, column, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.quadrature import Function, shared_panels
from conjugate.probability.kernels.kernel import DEPTH, EPSILON, Kernel, in_rows
from conjugate.probability.kernels.scale import Scale

_STEPS = np.arange(-8.0, 9.0)
_EDGES = np.array([0, 1.3, 2.2, 3, 3.8, 4.8, 6.5, 9, 13, 20, 32, 60, 120, 200])
_THOROUGH = np.union1d(np.r_[0:6.5:0.05, 6.5:20:0.3].round(2), _EDGES)
_HALVES = 0.5 ** np.arange(0, 31, 2)
_FINE = np.outer(0.37 + 3e-4 * np.arange(10), [-1, 1])
_FIT_POINTS = chebyshev.chebpts1(64)
_FIT_BASIS = chebyshev.chebvander(_FIT_POINTS, 16)
_FIT = np.linalg.pinv(_FIT_BASIS)


class Panels(NamedTuple):
    """An integral over t, cut up as `shared_panels` does."""

    edges: Array
    scales: Array  # times the coefficients, they give each panel's share of the total
    coefficients: Array
    log_total: Real  # inf if it diverges, and NaN if the integrand is NaN where it matters


class Area:
    """The integral of a kernel over the interval of `scale`.

    `log_total` is its logarithm, and `noise` the error that floats leave in the log density.

    Parameters
    ----------
    start
        A guess at the centre and the width in u.
    coarse
        Whether only the total must be accurate. It converges long before the polynomials do.
    """

    @quiet
    def __init__(
        self,
        kernel: Kernel,
        scale: Scale,
        start: tuple[Real, Real] = (0.0123, 1.0),  # not at 0, where formulas are often 0 / 0
        coarse: bool = False,
    ) -> None:
        require_room("the quadrature's nodes", 3000, *kernel.shape)
        self.kernel, self.scale, self.shape = kernel, scale, kernel.shape
        self.centre, self.width, self._top = self._locate(*start)
        self.peak = scale.from_line(self.centre)
        self._polynomial: Array | None = None

        # Rounding x moves u, most of all near an end such as 1. A wide kernel is straight there.
        near_end = np.where(self.width < 3, self.peak / np.exp(scale.log_slope(self.centre)), 0)
        blur = EPSILON * np.fmax(np.abs(self.centre), np.abs(near_end)) / self.width
        if coarse:  # a slice through a ridge that runs off to infinity gets too thin for floats
            blur = np.where(blur < 1e-4, blur, np.nan)
        self.noise = kernel.rounding(self.peak) + blur
        if not coarse or np.any(self.noise > 1e-12):
            self.noise = np.maximum(self.noise, self._measured_noise())
        self.raw_noise = self.noise
        if not coarse and np.any(self.noise > 1e-11):
            self._smooth()

        self.panels = self.integrate(self.log_standard, 3e-8 if coarse else 1e-10)
        self.log_total = self._top + np.log(self.width) + self.panels.log_total

    def to_standard(self, x: Real) -> Real:
        """t, given x."""
        return np.arcsinh((self.scale.to_line(x) - self.centre) / self.width)

    def from_standard(self, t: Real) -> Real:
        """x, given t."""
        return self.scale.from_line(self.centre + self.width * np.sinh(t))

    def log_height(self, distance: Real) -> Real:
        """The log kernel in u, less its value at the peak, at this many widths from the centre."""
        heights = self._on_line(self.centre + self.width * distance) - self._top
        if self._polynomial is None:
            return heights
        fitted = chebyshev.chebval(distance / self._radius, self._polynomial, tensor=False)
        return np.where(np.abs(distance) < self._radius, fitted, heights)

    def log_standard(self, t: Array) -> Real:
        """The log kernel in t, less its value at the peak."""
        return self.log_height(np.sinh(t)) + np.log(np.cosh(t))

    def log_density_on_line(self, u: Real) -> Real:
        """The log density of u."""
        heights = self.log_height((u - self.centre) / self.width)
        return heights - self.panels.log_total - np.log(self.width)

    def _on_line(self, u: Array) -> Real:
        """The log kernel in u. Where floats cannot follow u toward an end, it goes on straight."""
        scale = self.scale
        x = scale.from_line(np.minimum(np.maximum(u, scale.lowest), scale.highest))
        reached = scale.to_line(x)
        heights = self.kernel(x) + scale.log_slope(reached)
        if (is_short := np.abs(u - reached) > 1e-12).any():
            slope = np.where(2 * u < scale.lowest + scale.highest, *self._ends[1][0])
            heights = heights + np.where(is_short & (heights > -np.inf), slope * (u - reached), 0)
        return heights

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        """The log kernel at the last u on each side, and its slope there and a little inside."""
        scale = self.scale
        ends = np.stack([np.broadcast_to(u, self.shape) for u in (scale.lowest, scale.highest)])
        x = scale.from_line(ends + column([0, 3, 6], ends.shape) * column([1, -1], self.shape))
        u = scale.to_line(x)
        heights = self.kernel(np.concatenate(x)).reshape(x.shape) + scale.log_slope(u)
        slopes = np.diff(heights, axis=0) / np.diff(u, axis=0)
        return heights[0], np.where(np.abs(slopes) < 1e-7, 0.0, slopes)

    def doubts(self) -> Real:
        """How much of the total may be wrong beyond each end, where the log kernel still bends."""
        if "_ends" not in vars(self):
            return np.zeros((2, *self.shape))
        heights, slopes = self._ends
        return np.fmax(10 * np.exp(heights - self.log_total) * np.abs(np.subtract(*1 / slopes)), 0)

    def _locate(self, centre: Real, width: Real) -> tuple[Array, Array, Array]:
        """Zoom a grid in or out until it fits the mass. Returns the mean, sd and peak height."""
        steps, found = column(_STEPS, self.shape), np.False_
        centre, width, top = (np.full(self.shape, it) for it in (centre, width, -np.inf))
        if self.kernel.is_cheap and not np.all(self._on_line(centre[None]) > -np.inf):
            scan = np.sinh(np.linspace(-15, 15, 3000))  # the kernel may be 0 until near its mass
            heights = in_rows(self._on_line, column(scan, self.shape), self.shape, 200_000)
            centre = scan[np.fmax(heights, -np.inf).argmax(axis=0)]
        for _ in range(70):
            heights = np.fmax(self._on_line(centre + width * steps), -np.inf)
            earlier, top = top, np.where(found, top, heights.max(axis=0))
            weights = np.exp(heights - top)
            weights /= weights.sum(axis=0)
            mean = (weights * steps).sum(axis=0)
            sd = np.sqrt((weights * (steps - mean) ** 2).sum(axis=0))
            zoom = np.where((np.abs(mean) > 7.5) | (sd > 3), 8, np.maximum(sd, 1 / 8))
            moves = ~found & np.isfinite(top)
            centre, width = np.where(moves, [centre + width * mean, width * zoom], [centre, width])
            lost = (centre < self.scale.lowest) | (centre > self.scale.highest)
            lost |= (width > 1e30) | (width < EPSILON * np.abs(centre))
            # A narrow peak between two points can pass for a wide one, but not twice running.
            found = ~moves | lost | ((zoom > 0.45) & (zoom < 8) & (np.abs(top - earlier) < 0.7))
            if found.all():
                break
        return centre, width, top

    def _measured_noise(self) -> Real:
        """The kernel's rounding error: on so fine a grid, nothing else is rough."""
        heights = self.log_height(column(_FINE, self.shape)).reshape(_FINE.shape + self.shape)
        roughness = np.abs(np.diff(heights, 4, axis=0)).max(axis=0) / 4
        return np.nan_to_num(np.fmin(*roughness), posinf=0.0)  # one side may have a real kink

    def _smooth(self) -> None:
        """Replace a noisy log kernel, near its peak, by a polynomial that fits it far and wide.

        After a million observations it is a small difference of huge terms. Those are smooth over
        hundreds of widths, so rounding barely bends the fit within the few widths that matter.
        """
        radius = np.sqrt(self.noise / EPSILON) / 20
        if self.scale.has_low or self.scale.has_high:
            radius = np.minimum(radius, 0.5 / self.width)
        radius = np.fmax(radius, 12)
        heights = self.log_height(radius * column(_FIT_POINTS, self.shape))
        polynomial = np.tensordot(_FIT, heights, 1)
        misfit = np.abs(np.tensordot(_FIT_BASIS, polynomial, 1) - heights).max(axis=0)
        fits = (misfit < 4 * self.noise) & (self.noise > 1e-11)
        self._polynomial, self._radius = polynomial, np.where(fits, radius, 0.0)
        self.noise = np.where(fits, self.noise * (12 / radius + 1e-3), self.noise)

    def _reach(self, log_f: Function) -> tuple[Array, Array, Array]:
        """How far in t an integrand matters on each side, its log height there, and other peaks."""
        sides = column([-1, 1], self.shape)

        def heights_at(t: Array) -> Real:
            return in_rows(log_f, t * sides, self.shape, 200_000)

        def last_that_matters(t: Array, heights: Array) -> tuple[Array, Array, Array]:
            """That t, the next one, and the height at the next."""
            matters = heights > -DEPTH
            last = np.where(matters.any(axis=0), len(t) - 1 - matters[::-1].argmax(axis=0), 0)
            after, t = np.minimum(last + 1, len(t) - 1), np.broadcast_to(t, heights.shape)
            at = np.indices(last.shape, sparse=True)
            return t[last, *at], t[after, *at], heights[after, *at]

        t = column(_THOROUGH if self.kernel.is_cheap else _EDGES, sides.shape)
        heights = heights_at(t if self.kernel.is_cheap else t[:4])
        while len(heights) < len(t) and np.any(heights[-1] > -DEPTH):
            heights = np.concatenate([heights, heights_at(t[len(heights)][None])])
        peaks = np.zeros(0)
        if self.kernel.is_cheap:
            peaks, heights = _climb_peaks(heights_at, t, heights, sides)
        last, reach, height = last_that_matters(t[: len(heights)], heights)
        if np.isnan(height).any():  # it may yet die away before it overflows
            t = np.linspace(last, reach, 17)
            _, reach, height = last_that_matters(t, heights_at(t))
        return reach, height, peaks

    def integrate(self, log_f: Function, tolerance: Real = 1e-10) -> Panels:
        """The integral of exp(log_f(t)), which must be near 1 around t = 0."""
        reach, height, peaks = self._reach(log_f)
        diverges = (height > -DEPTH).any(axis=0) | (self._top == np.inf)
        unknown = np.isnan(height).any(axis=0) | np.isnan(self.noise)
        wanted = ~diverges & ~unknown
        below, above = np.where(wanted, reach, _EDGES[1])

        def log_integrand(nodes: Array) -> Real:
            nonlocal unknown
            t = column(nodes, self.shape)
            heights = np.where(wanted & (t >= -below) & (t <= above), log_f(t), -np.inf)
            unknown = unknown | np.isnan(heights).any(axis=0)
            return np.fmax(heights, -np.inf)

        left, right = np.searchsorted(_EDGES, [below.max(initial=1), above.max(initial=1)])
        edges = np.concatenate([-_EDGES[left:0:-1], _EDGES[: right + 1]])
        if peaks.size:  # ever smaller panels around each, or the nodes might step over it
            around = (np.round(peaks[:, None, None] / _HALVES) + column([-1, 1], (1,))) * _HALVES
            edges = np.union1d(edges, np.clip(around, edges[0], edges[-1]))
        tolerance = np.where(wanted, np.maximum(tolerance, 2 * self.noise), np.inf)
        edges, log_scales, coefficients = shared_panels(log_integrand, edges, tolerance)
        log_total = np.logaddexp.reduce(log_scales + np.log(coefficients[0]))
        scales = np.exp(log_scales - log_total)
        log_total = np.where(diverges | unknown, np.nan, log_total)
        log_total = np.where(diverges & (self.noise < 1), np.inf, log_total)  # or it may be noise
        return Panels(edges, scales, coefficients, log_total)


def _climb_peaks(log_f: Function, t: Array, heights: Array, sides: Array) -> tuple[Array, Array]:
    """Where the sharp peaks of a scan really are, and the scan with their true heights.

    A peak between two points shows only as a bump, which may seem far too low to matter.
    """
    steps, heights, peaks = np.diff(heights, axis=0), heights.copy(), []
    is_bump = (steps[:-1] > 0) & (steps[1:] <= 0) & (steps[:-1] - steps[1:] > 1)
    members = np.indices(heights.shape[1:], sparse=True)
    while (wanted := is_bump.any(axis=0)).any():
        row = is_bump.argmax(axis=0) + 1
        low, high = t.ravel()[row - 1], t.ravel()[row + 1]
        for _ in range(10):
            grid = np.linspace(low, high, 17)
            zoomed = np.fmax(log_f(grid), -np.inf)
            best, step = grid[zoomed.argmax(axis=0), *members], (high - low) / 16
            low, high = best - step, best + step
        top = zoomed.max(axis=0)
        is_bump[row - 1, *members] = False
        heights[row, *members] = np.where(wanted, top, heights[row, *members])
        peaks.extend((best * sides)[wanted & (top > -DEPTH)])
    return np.array(peaks), heights
