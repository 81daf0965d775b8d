"""What positive variables share: most questions are put to the distribution of the logarithm."""

from math import inf

import numpy as np

from conjugate.numerics.arrays import Floats, Real, Shape
from conjugate.numerics.elementwise import HUGE, TINY, clip, exp, expm1, log, quiet, some, where
from conjugate.probability.continuous.base import Continuous


class Positive(Continuous):
    """A positive variable whose `_logarithm` has a formula, which gives its moments and draws."""

    @property
    def unimodal(self) -> bool:
        return self._logarithm()._tilted_mode(1.0) is not None

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(0.0), self._per_member(inf)

    def centre(self) -> Real:
        return clip(exp(self._logarithm().centre()), TINY, HUGE)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(exp(self._logarithm().draw(shape, rng)), TINY, HUGE)

    def entropy(self) -> Floats:
        line = self._logarithm()
        return self._per_member(line.entropy() + line.mean())

    def mode(self) -> Floats:
        peak = self._logarithm()._tilted_mode(1.0)
        return super().mode() if peak is None else self._per_member(exp(peak))

    def mean(self) -> Floats:
        return self._per_member(exp(self._logarithm().log_mgf(1.0)))

    @quiet
    def var(self) -> Floats:
        line = self._logarithm()
        first = line.log_mgf(1.0)
        gap = line.log_mgf(2.0) - 2 * first  # log(E X^2 / (E X)^2)
        if np.any(narrow := gap < 1e-4):  # the subtraction has cancelled
            spread = line._average(lambda u: np.where(narrow, np.expm1(u - first) ** 2, 0.0))
            gap = np.where(narrow, np.log1p(spread), gap)
        return self._per_member(where(gap < inf, exp(2 * first + gap + log(-expm1(-gap))), inf))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return exp(self._logarithm().tail_quantile(p, upper))

    def _with_ends(self, log_density: Real, x: Real) -> Real:
        """Complete a formula that holds only for 0 < x < inf."""
        outside = (x <= 0) | (x == inf)
        if not some(outside):
            return log_density
        return where(outside, where(x == 0, self._log_density_at_zero(), -inf), log_density)

    def _log_density_at_zero(self) -> Real:
        """The limit from above: infinite or zero, unless the density levels off."""
        line = self._logarithm()
        near, nearer = (line.log_density(u) - u for u in (-1e4, -2e4))
        level = where(abs(nearer - near) < 1e-8, self.log_density(1e-300), -inf)
        return where(nearer > near + 1e-8, inf, level)
