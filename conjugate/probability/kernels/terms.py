"""The sum of a kernel over whole numbers, for a batch of kernels at once."""

import math
from functools import cached_property

import attrs
import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, Shape, column, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.roots import first_integer
from conjugate.numerics.sums import log_expectation
from conjugate.probability.kernels.kernel import DEPTH, Kernel, in_rows

_LARGEST = 2.0**45  # terms that still grow here are taken to grow for ever
_SURVEY = np.unique(np.round(np.sinh(np.linspace(-28, 28, 1901))))
_BLOCKS = np.unique(np.floor(np.sinh(np.r_[0:25:0.15, 25:700])))
_SPREAD = "these counts are too widely spread to list, and do not fall steadily from one peak"


class Terms:
    """The terms of a kernel at the values `k`: a window about the largest, as wide as they matter.

    The window `is_whole` unless they are too widely spread to list.
    """

    @quiet
    def __init__(self, kernel: Kernel, low: Real, high: Real) -> None:
        self.log_density, self.low, self.high, self.shape = kernel, low, high, kernel.shape
        self.members = np.indices(self.shape, sparse=True)
        require_room("the terms of the sum", 4000 if kernel.is_cheap else 200, *self.shape)

        def falls(k: Real) -> Real:
            here, after = kernel(np.stack([k, np.minimum(k + 1, high)]))
            return ~(after > here)

        offsets = column(_SURVEY if kernel.is_cheap else [0], self.shape) + np.zeros(self.shape)
        surveyed = np.clip(np.clip(0, low, high) + offsets, low, high)
        survey = self._heights(surveyed)
        start = surveyed[survey.argmax(axis=0), *self.members]
        self.peak = first_integer(falls, start, low, np.minimum(high, _LARGEST))
        for radius in 16, 64, 256, 1024, 8192:
            self.k = np.maximum(self.peak - radius, low) + column(range(2 * radius + 1), self.shape)
            self.heights = np.where(self.k <= high, kernel(np.minimum(self.k, high)), -np.inf)
            least = np.fmax(self.heights.max(axis=0), survey.max(axis=0)) - DEPTH - np.log(radius)
            is_cut = (self.heights[-2:] > least) | ((self.heights[:2] > least) & (self.k[0] > low))
            is_outside = (survey > least) & ((surveyed < self.k[0]) | (surveyed > self.k[-1]))
            self.is_whole = not is_cut.any() and not is_outside.any()
            if self.is_whole or self.k.size > 1e6:
                break
        level = np.fmax(survey, least)
        rim = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
        if not self.is_whole and np.any((rim > level + 0.01) & (self.peak < _LARGEST)):  # a valley
            raise ConvergenceError(_SPREAD)

    def _heights(self, k: Array) -> Array:
        return np.fmax(in_rows(self.log_density, k, self.shape, 200_000), -np.inf)

    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    def centre(self) -> Real:
        return self.peak

    @cached_property
    def log_total(self) -> Real:
        """The log of the sum of all the terms: inf if it diverges."""
        log_total = np.logaddexp.reduce(self.heights)
        if not self.is_whole and self.log_density.is_normalised:
            log_total = np.maximum(log_total, 0.0)  # the rest is what the window lacks of 1
        elif not self.is_whole:
            log_total = log_expectation(self, np.zeros_like, self.shape)
        return np.where(self.peak < _LARGEST, log_total, np.inf)

    @cached_property
    def _cumulative(self) -> Real:
        before = 0.0 if self.is_whole else np.exp(self.log_small_tail(self.k[0] - 1, False))
        return before + np.cumsum(np.exp(self.heights - self.log_total), axis=0)

    def cdf(self, x: Real) -> Real:
        """P(X <= x) with a small absolute error, or NaN outside a window that is not whole."""
        row = np.floor(x) - self.k[0]
        listed = np.clip(row, 0, len(self.k) - 1)
        below = np.where(row < 0, 0.0, self._cumulative[listed.astype(int), *self.members])
        return below if self.is_whole else np.where(row == listed, below, np.nan)

    def log_small_tail(self, x: Real, upper: bool) -> Real:
        """A log tail from a sum of its own."""
        low, high = (np.floor(x) + 1, self.high) if upper else (self.low, np.floor(x))
        kernel = attrs.evolve(self.log_density, shape=np.shape(x), is_normalised=False)
        tail = Terms(kernel, low, np.maximum(low, high))
        return np.where(low <= high, tail.log_total - self.log_total, -np.inf)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        """Values from the window, or by rejection if that is not whole."""
        if self.is_whole:
            return self.k[_choose(self.heights, shape, rng), *self.members]
        nearest, signed_size, roof = self._blocks()
        log_masses = roof + np.log(np.abs(signed_size)) - self.log_total
        is_sound = np.all(np.abs(np.logaddexp.reduce(log_masses)) < 1)
        draws = np.full(shape, np.nan)
        while is_sound and np.isnan(draws).any():
            block = (_choose(log_masses, shape, rng), *self.members)
            k = nearest[block] + np.trunc(rng.random(shape) * signed_size[block])
            chance = np.exp(self._heights(k) - roof[block])
            draws = np.where(np.isnan(draws) & (rng.random(shape) < chance), k, draws)
            is_sound = np.all(chance < 1.001)
        if not is_sound:
            raise ConvergenceError(_SPREAD)
        return draws

    def _blocks(self) -> tuple[Array, Array, Array]:
        """Ever wider blocks on both sides of the peak. In each, the nearest term is the largest."""
        sides = column([-1, 1], self.shape)
        for count in 80, 160, len(_BLOCKS):
            require_room("the blocks for draws of widely spread counts", 8 * count, *self.shape)
            offsets = column(_BLOCKS[:count], sides.shape)
            nearest = self.peak - (sides < 0) + sides * offsets[:-1]
            room = np.where(sides < 0, nearest - self.low, self.high - nearest) + 1
            size = np.clip(room, 0, np.diff(offsets, axis=0))
            roof = self._heights(np.clip(nearest, self.low, self.high))
            # Once the terms have died away, what follows may be only rounding error.
            matters = np.logical_and.accumulate(roof + np.log(size) > roof[0, 1] - DEPTH)
            if not matters[-1].any():
                break
        signed_size = np.where(matters, sides * size, 0.0)
        return np.concatenate(nearest), np.concatenate(signed_size), np.concatenate(roof)


def _choose(log_masses: Array, shape: Shape, rng: np.random.Generator) -> Real:
    """Random rows, in proportion to their masses. Member i searches from i to i + 1 of one list."""
    totals = np.cumsum(np.exp(log_masses - log_masses.max(axis=0)), axis=0)
    member = np.arange(math.prod(totals.shape[1:])).reshape(totals.shape[1:])
    in_one_list = np.moveaxis(member + totals / totals[-1], 0, -1).ravel()
    return np.searchsorted(in_one_list, member + rng.random(shape), "right") % len(totals)
