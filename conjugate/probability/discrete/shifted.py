"""A count plus a constant."""

from typing import Any

import numpy as np

from conjugate import notation
from conjugate.domains import count
from conjugate.numerics.arrays import Floats, Real, Shape
from conjugate.probability.continuous.transforms import plus
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.parameters import frozen, parameter


@frozen
class Shifted(Discrete):
    """X + by. Trials up to the first success are the failures before it, shifted by 1.

    Parameters
    ----------
    counts
        The distribution of X.
    by
        A whole number, at least 0.

    Examples
    --------
    >>> round(Shifted(NegativeBinomial(1, odds=3)).pmf(1), 6)
    0.25
    """

    counts: Discrete
    by: Real = parameter(count, default=1.0)

    @property
    def unimodal(self) -> bool:
        return self.counts.unimodal

    def _notation_(self) -> notation.Math:
        return plus(self.by, self.counts._notation_())

    def support(self) -> tuple[Floats, Floats]:
        low, high = self.counts.support()
        return low + self.by, high + self.by

    def log_density(self, x: Real) -> Real:
        return self.counts.log_density(x - self.by)

    def log_tail(self, x: Real, upper: bool) -> Real:
        return self.counts.log_tail(x - self.by, upper)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.counts.tail_quantile(p, upper) + self.by

    def centre(self) -> Real:
        return self.counts.centre() + self.by

    def mean(self) -> Floats:
        return self.counts.mean() + self.by

    def var(self) -> Floats:
        return self._per_member(self.counts.var())

    def mode(self) -> Floats:
        return self.counts.mode() + self.by

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self.counts.draw(shape, rng) + self.by

    def _scipy_form(self) -> tuple[Any, ...] | None:
        form = self.counts._scipy_form()
        return form and (*form, self.by)
