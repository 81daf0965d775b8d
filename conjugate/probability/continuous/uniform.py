"""The uniform distribution."""

from math import inf
from typing import Any

import numpy as np

from conjugate import domains
from conjugate.domains import real
from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.branches import where
from conjugate.numerics.elementwise import clip, log, quiet
from conjugate.numerics.special import log_ratio
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.parameters import frozen, parameter, read


@frozen
class Uniform(Continuous):
    """The density 1 / (high - low), from `low` to `high` inclusive.

    >>> Uniform(2, 6).interval(0.5)
    (3.0, 5.0)
    """

    low: Real = parameter(real)
    high: Real = parameter(real)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        read("(high - low)", domains.positive, self._width)

    @property
    @quiet
    def _width(self) -> Real:
        return self.high - self.low

    unimodal = True

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(self.low), self._per_member(self.high)

    def log_density(self, x: Real) -> Real:
        return where((x >= self.low) & (x <= self.high), -log(self._width), -inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        length = self.high - x if upper else x - self.low
        return clip(log_ratio(clip(length, 0.0, inf), self._width), -inf, 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.high - p * self._width if upper else self.low + p * self._width

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return rng.uniform(self.low, self.high, shape)

    def mean(self) -> Floats:
        return plain(self.low + self._width / 2)

    centre = mode = mean

    @quiet
    def var(self) -> Floats:
        return plain(self._width * self._width / 12)

    def entropy(self) -> Floats:
        return plain(log(self._width))

    def _scipy_form(self) -> tuple[Any, ...]:
        return "uniform", self.low, self._width
