"""What a statistic is pooled over: all the rows, or each group of them."""

from functools import cached_property

import attrs
import numpy as np

from conjugate.numerics.arrays import Array, Real
from conjugate.statistics.pool import Over, Pool, concatenate


@attrs.frozen
class AllRows(Over):
    """All ``count`` rows together."""

    count: int

    def sum(self, part: Real) -> Real:
        return np.add.reduce(part) if getattr(part, "ndim", 0) else part * self.count

    def max(self, part: Real) -> Real:
        return np.max(part, axis=0, initial=-np.inf)

    def spread(self, pooled: Real) -> Real:
        return pooled


@attrs.frozen(eq=False, slots=False)
class EachGroup(Over):
    """Row i goes to group ``codes[i]``, one of ``count``. A group may be empty."""

    codes: Array
    count: int

    @cached_property
    def sizes(self) -> Array:
        """The number of rows in each group."""
        return np.bincount(self.codes, minlength=self.count)

    def sum(self, part: Real) -> Real:
        if not np.ndim(part):
            return self.sizes * float(part)
        if part.ndim == 1:
            return np.bincount(self.codes, part, self.count).astype(float, copy=False)
        return self._accumulate(np.add, part, 0.0)

    def max(self, part: Real) -> Real:
        return self._accumulate(np.maximum, part, -np.inf)

    def spread(self, pooled: Real) -> Real:
        return pooled[self.codes]

    def _accumulate(self, operation: np.ufunc, part: Array, start: float) -> Array:
        result = np.full((self.count, *part.shape[1:]), start)
        operation.at(result, self.codes, part)
        return result

    def pool_as_batch(self, pool: Pool) -> Pool:
        """Group a statistic that can only pool all its rows, such as a QR factor.

        Groups of like size are laid side by side as a batch, padded with rows of weight 0.
        """
        order = np.argsort(self.codes, kind="stable")
        starts = np.cumsum(self.sizes) - self.sizes
        size_class = np.frexp(self.sizes)[1]
        pieces = []
        for alike in (size_class == level for level in np.unique(size_class)):
            steps = np.arange(self.sizes[alike].max())[:, None]
            present = steps < self.sizes[alike]
            padded = pool[order[(starts[alike] + steps) * present]].scaled(present * 1.0)
            pieces.append(padded.pooled(AllRows(len(steps))).expanded(present.shape[1:]))
        return concatenate(pieces)[np.argsort(np.argsort(size_class, kind="stable"))]
