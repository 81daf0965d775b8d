"""The area under a kernel, for a batch of kernels at once.

Each kernel is first put in standard form. `Scale` takes x to u on the real line, a search finds
the centre and the width of the mass there, and t is defined by u = centre + width * sinh(t).
In t, narrow and wide kernels look alike and heavy tails are short, so one grid serves them all.
"""

from functools import cached_property

import numpy as np

from conjugate.numerics.arrays import Array, Real, column, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.quadrature import shared_panels
from conjugate.probability.kernels.kernel import Kernel
from conjugate.probability.kernels.scale import Scale

EPSILON = 2.0**-53
DEPTH = 30.0
"""A kernel has died away once its logarithm is this far below the peak."""

_STEPS = np.arange(-8.0, 9.0)
_EDGES = np.array([0, 1.3, 2.2, 3, 3.8, 4.8, 6.5, 9, 13, 20, 32, 60, 120, 200])
_THOROUGH = np.union1d(np.arange(0, 6.5, 0.05), _EDGES)
_FINE = np.outer(0.37 + 3e-4 * np.arange(10), [-1, 1])
_FIT_POINTS = np.cos(np.pi * (np.arange(64) + 0.5) / 64)
_FIT_BASIS = np.polynomial.chebyshev.chebvander(_FIT_POINTS, 16)
_FIT = np.linalg.pinv(_FIT_BASIS)


class Area:
    """The integral of exp(log_kernel(x)) over the interval of `scale`.

    `log_total` is its logarithm: inf if it diverges, and NaN if the kernel is NaN where it
    matters. `noise` is the error that rounding leaves in the log density.

    Parameters
    ----------
    start
        A guess at the centre and the width in u.
    coarse
        Whether only the total must be accurate. It converges long before the polynomials do.
    thorough
        Whether to look for more mass beyond where the kernel first dies away.
    """

    @quiet
    def __init__(
        self,
        kernel: Kernel,
        scale: Scale,
        *,
        start: tuple[Real, Real] = (0.0123, 1.0),  # not at 0, where formulas are often 0 / 0
        coarse: bool = False,
        thorough: bool = False,
    ) -> None:
        require_room("the quadrature's nodes", 1000, *kernel.shape)
        self.log_kernel, self.scale, self.shape = kernel, scale, kernel.shape
        self._locate(*start)
        self.peak = scale.from_line(self.centre)
        self._polynomial: Array | None = None
        self.noise = kernel.rounding(self.peak) + EPSILON * np.abs(self.centre) / self.width
        if coarse:  # a slice through a ridge that runs off to infinity ends up too thin for floats
            self.noise = np.where(self.width > 1e-12 * np.abs(self.centre), self.noise, np.nan)
        if not coarse or np.any(self.noise > 1e-12):
            self.noise = np.maximum(self.noise, self._jitter())
        self.raw_noise = self.noise
        if not coarse and np.any(self.noise > 1e-11):
            self._smooth()
        self._integrate(thorough, 3e-8 if coarse else 1e-10)

    def to_standard(self, x: Real) -> Real:
        """t, given x."""
        return np.arcsinh((self.scale.to_line(x) - self.centre) / self.width)

    def from_standard(self, t: Real) -> Real:
        """x, given t."""
        return self.scale.from_line(self.centre + self.width * np.sinh(t))

    def inside(self, x: Real) -> Real:
        """The nearest float that is not an end."""
        low, high = self.scale.low, self.scale.high
        return np.clip(x, np.nextafter(low, high), np.nextafter(high, low))

    def log_density(self, x: Real) -> Real:
        """The normalised log kernel. At an end it is the limit, or very nearly."""
        u = np.nan_to_num(self.scale.to_line(x), posinf=750, neginf=-750)
        heights = np.fmax(self.log_height((u - self.centre) / self.width), -np.inf)
        return heights - self.log_area - np.log(self.width) - self.scale.log_slope(u)

    def log_height(self, distance: Real) -> Real:
        """The log kernel in u, less its value at the peak, at this many widths from the centre."""
        heights = self._on_line(self.centre + self.width * distance) - self.top
        if self._polynomial is None:
            return heights
        fitted = np.polynomial.chebyshev.chebval(distance / self._radius, self._polynomial, False)
        return np.where(np.abs(distance) < self._radius, fitted, heights)

    def _on_line(self, u: Array) -> Array:
        """The log kernel in u. Beyond what floats resolve, it goes on as a power of x."""
        scale = self.scale
        x = scale.from_line(np.minimum(np.maximum(u, scale.lowest), scale.highest))
        reached = scale.to_line(x)
        heights = self.log_kernel(x) + scale.log_slope(reached)
        if (is_short := np.abs(u - reached) > 1e-12).any():
            slope = np.where(2 * u < scale.lowest + scale.highest, *self._ends[1][0])
            heights = heights + np.where(is_short & (heights > -np.inf), slope * (u - reached), 0)
        return np.asarray(heights)

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        """The log kernel at the two last values of u, and its slope there and a little inside."""
        scale = self.scale
        ends = np.stack([np.broadcast_to(u, self.shape) for u in (scale.lowest, scale.highest)])
        x = scale.from_line(ends + np.reshape([0, 0, 3, -3, 6, -6], (3, 2, *[1] * len(self.shape))))
        u = scale.to_line(x)
        heights = self.log_kernel(np.concatenate(x)).reshape(x.shape) + scale.log_slope(u)
        slopes = np.diff(heights, axis=0) / np.diff(u, axis=0)
        return heights[0], np.where(np.abs(slopes) < 1e-7, 0.0, slopes)

    def _locate(self, centre: Real, width: Real) -> None:
        """Zoom a grid in or out until the mean and the sd of the mass on it fit the grid."""
        steps, found = column(_STEPS, self.shape), np.zeros(self.shape, bool)
        self.centre, self.width = centre + np.zeros(self.shape), width + np.zeros(self.shape)
        self.top = np.zeros(self.shape)
        for _ in range(70):
            heights = np.fmax(self._on_line(self.centre + self.width * steps), -np.inf)
            top = heights.max(axis=0)
            weights = np.exp(heights - top)
            weights /= weights.sum(axis=0)
            mean = (weights * steps).sum(axis=0)
            sd = np.sqrt((weights * (steps - mean) ** 2).sum(axis=0))
            zoom = np.where((np.abs(mean) > 7.5) | (sd > 3), 8, np.maximum(sd, 1 / 8))
            moves = ~found & np.isfinite(top)
            self.top = np.where(found, self.top, top)
            self.centre = self.centre + np.where(moves, self.width * mean, 0)
            self.width = self.width * np.where(moves, zoom, 1)
            lost = (self.centre < self.scale.lowest) | (self.centre > self.scale.highest)
            lost |= (self.width > 1e30) | (self.width < EPSILON * np.abs(self.centre))
            found = ~moves | lost | ((zoom > 0.45) & (zoom < 8) & (np.abs(mean) < 4))
            if found.all():
                break

    def _jitter(self) -> Real:
        """The kernel's rounding error, measured: on so fine a grid nothing else is rough."""
        heights = self.log_height(column(_FINE.ravel(), self.shape)).reshape(
            _FINE.shape + self.shape
        )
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

    def _in_standard(self, t: Array) -> Array:
        """The log kernel in t, less its value at the peak."""
        return np.asarray(self.log_height(np.sinh(t)) + np.log(np.cosh(t)))

    def _reach(self, thorough: bool) -> tuple[Array, Array]:
        """How far in t the kernel matters on each side, and its log height there."""
        sides = column([-1, 1], self.shape)

        def heights_at(t: Array) -> Array:
            points = t * sides
            return self._in_standard(np.concatenate(points)).reshape(len(t), 2, *self.shape)

        def past_the_last_alive(t: Array, heights: Array) -> tuple[Array, Array, Array]:
            last = np.where(heights > -DEPTH, column(range(len(t)), t.shape[1:]), 0).max(axis=0)
            after, t = np.minimum(last + 1, len(t) - 1), np.broadcast_to(t, heights.shape)
            at = np.indices(last.shape, sparse=True)
            return t[last, *at], t[after, *at], heights[after, *at]

        t = column(_THOROUGH if thorough else _EDGES, sides.shape)
        heights = heights_at(t if thorough else t[:4])
        while len(heights) < len(t) and np.any(heights[-1] > -DEPTH):
            heights = np.concatenate([heights, heights_at(t[len(heights)][None])])
        alive, reach, height = past_the_last_alive(t[: len(heights)], heights)
        if np.isnan(height).any():  # it may yet die away before it overflows
            t = np.linspace(alive, reach, 17)
            _, reach, height = past_the_last_alive(t, heights_at(t))
        return reach, height

    def _integrate(self, thorough: bool, tolerance: Real) -> None:
        reach, height = self._reach(thorough)
        diverges = (height > -DEPTH).any(axis=0) | (self.top == np.inf)
        unknown = np.isnan(height).any(axis=0) | np.isnan(self.noise)
        wanted = ~diverges & ~unknown & np.isfinite(self.top)
        below, above = np.where(wanted, reach, _EDGES[1])

        def log_integrand(nodes: Array) -> Array:
            nonlocal unknown
            t = column(nodes, self.shape)
            heights = np.where(wanted & (t >= -below) & (t <= above), self._in_standard(t), -np.inf)
            unknown = unknown | np.isnan(heights).any(axis=0)
            return np.fmax(heights, -np.inf)

        left, right = (
            _EDGES[: np.searchsorted(_EDGES, it.max(initial=1)) + 1] for it in (below, above)
        )
        tolerance = np.where(wanted, np.maximum(tolerance, 2 * self.noise), np.inf)
        self.edges, log_scales, self.coefficients = shared_panels(
            log_integrand, np.r_[-left[:0:-1], right], tolerance
        )
        self.scales = np.exp(log_scales - (largest := log_scales.max(axis=0)))
        self.log_area = largest + np.log((self.scales * self.coefficients[0]).sum(axis=0))
        log_total = self.top + np.log(self.width) + self.log_area
        self.log_total = np.where(diverges, np.inf, np.where(unknown, np.nan, log_total))
        if "_ends" in vars(self):  # a power of x is only a guess, unless its exponent has settled
            heights, slopes = self._ends
            doubt = np.exp(heights - log_total) * np.abs(1 / slopes[0] - 1 / slopes[1])
            self.noise = self.noise + 10 * np.nansum(doubt, axis=0)
