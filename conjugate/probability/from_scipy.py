"""Frozen ``scipy.stats`` distributions, made to serve as the library's own."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from conjugate import notation
from conjugate.errors import FamilyDefinitionError, InvalidPriorError, UnsupportedError
from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.elementwise import TINY, quiet
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.continuous.gamma import Gamma
from conjugate.probability.distribution import Distribution
from conjugate.probability.univariate import Continuous, Discrete, Univariate
from conjugate.probability.vectors.base import HasDensity


def adapt(distribution: Any) -> Distribution:
    """A `Distribution` as it is, or a frozen ``scipy.stats`` distribution wrapped as one.

    Examples
    --------
    >>> from scipy import stats
    >>> adapt(stats.binom(10, [0.1, 0.5])).batch_shape
    (2,)
    """
    if Distribution in type(distribution).__mro__:  # several times quicker than an ABC's check
        return distribution  # type: ignore[no-any-return]
    if stats := sys.modules.get("scipy.stats"):  # if it is not loaded, this did not come from it
        family, kind = getattr(distribution, "dist", None), type(distribution)
        if isinstance(family, stats.rv_continuous):
            return ScipyContinuous(distribution)
        if isinstance(family, stats.rv_discrete):
            return ScipyDiscrete(distribution)
        if kind.__module__.startswith("scipy.stats") and kind.__name__.endswith("_frozen"):
            return ScipyMultivariate(distribution)
    raise FamilyDefinitionError(
        f"the family gave {distribution!r}, but must give a distribution from "
        f"conjugate.probability, or a frozen one such as scipy.stats.beta(2, 3)"
    )


class _ScipyUnivariate(Univariate):
    parameters = ("frozen",)
    search_quantile: Callable[..., Real]  # from Discrete or Continuous

    @quiet
    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen
        names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        self.arguments = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
        if np.isnan(frozen.support()).any():
            raise InvalidPriorError(f"scipy.stats.{frozen.dist.name} refuses {self.arguments}")

    def __repr__(self) -> str:
        return f"adapt(scipy.stats.{self.frozen.dist.name}(**{self.arguments}))"

    def _notation_(self) -> notation.Math:
        return notation.call(f"scipy.stats.{self.frozen.dist.name}", self.arguments)

    @property
    def batch_shape(self) -> Shape:
        return np.broadcast_shapes(*map(np.shape, self.arguments.values()))

    @quiet
    def support(self) -> tuple[Real, Real]:
        low, high = self.frozen.support()
        return self.per_member(low), self.per_member(high)

    @quiet
    def log_density(self, x: Real) -> Real:
        value = self.frozen.logpmf(x) if self.discrete else self.frozen.logpdf(x)
        return np.where(np.isinf(x), -np.inf, value)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        # At extreme parameters scipy may give a probability above 1, even an infinite one.
        return np.minimum(self.frozen.logsf(x) if upper else self.frozen.logcdf(x), 0.0)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        x = self.frozen.isf(p) if upper else self.frozen.ppf(p)
        if (failed := np.isnan(x)).any():  # as the median of beta(5, 5) does in scipy 1.14
            start = np.clip(np.full(failed.shape, 0.5), *self.support())
            x = np.where(failed, self.search_quantile(p, upper, start), x)
        return x

    def centre(self) -> Real:
        return self._inside(self.median())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._inside(np.asarray(self.frozen.rvs(shape, random_state=rng), dtype=float))

    def _inside(self, x: Real) -> Real:
        if self.discrete:
            return x
        low, high = self.support()
        return plain(np.clip(x, np.nextafter(low, high) + TINY, np.nextafter(high, low)))

    @quiet
    def mean(self) -> Real:
        return plain(self.frozen.mean())

    @quiet
    def var(self) -> Real:
        return plain(self.frozen.var())

    def to_scipy(self) -> Any:
        return self.frozen


class ScipyDiscrete(_ScipyUnivariate, Discrete):
    """A frozen ``rv_discrete``."""


class ScipyContinuous(_ScipyUnivariate, Continuous):
    """A frozen ``rv_continuous``."""

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        # A Beta or Gamma of small shape has mass where x rounds to an end, out of scipy's reach.
        name, given = self.frozen.dist.name, self.arguments
        loc, scale = np.asarray(given.get("loc", 0.0)), np.asarray(given.get("scale", 1.0))
        if name == "gamma" and np.all(loc == 0):
            return Gamma(given["a"], 1 / scale).unbounded()
        if name == "beta" and np.all(loc == 0) and np.all(scale == 1):
            return Beta(given["a"], given["b"]).unbounded()
        return super().unbounded()


class ScipyMultivariate(HasDensity):
    """A frozen multivariate distribution: its density, its draws and its mean."""

    parameters = ("frozen",)

    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen
        self.discrete = hasattr(frozen, "logpmf")
        self._name = type(frozen).__name__.removesuffix("_frozen")
        rank = 2 if self._name in ("wishart", "invwishart", "matrix_normal") else 1
        shape = np.shape(frozen.mean() if self.discrete else frozen.rvs(random_state=0))
        shape = (1,) * (rank - len(shape)) + shape
        self.event_shape = shape[-rank:]
        self._batch_shape = shape[:-rank] if self.discrete else ()

    def _notation_(self) -> notation.Math:
        return notation.call(f"scipy.stats.{self._name}", {})

    @property
    def batch_shape(self) -> Shape:
        return self._batch_shape

    @quiet
    def log_density(self, x: Real) -> Real:
        if self.discrete:
            return self.frozen.logpmf(x)
        rows = np.reshape(x, (-1, *self.event_shape))
        if self._name in ("dirichlet", "wishart", "invwishart"):  # these take the rows last
            rows = np.moveaxis(rows, 0, -1)
        return np.reshape(self.frozen.logpdf(rows), np.shape(x)[: -len(self.event_shape)])

    logpmf, pmf = HasDensity.logpdf, HasDensity.pdf

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        size = shape if self.batch_shape else int(np.prod(shape))
        draws = self.frozen.rvs(size=size, random_state=rng)
        return np.reshape(draws, (*shape, *self.event_shape)).astype(float)

    def centre(self) -> Real:
        if self.discrete:
            return self.draw(self.batch_shape, np.random.default_rng(0))
        return np.mean(self.draw((16,), np.random.default_rng(0)), axis=0)

    def mean(self) -> Real:
        mean = getattr(self.frozen, "mean", None)
        mean = mean() if callable(mean) else mean
        if mean is None:
            raise UnsupportedError(f"scipy.stats gives no mean for this {self._name}")
        return np.reshape(mean, (*self.batch_shape, *self.event_shape))

    def to_scipy(self) -> Any:
        """The frozen distribution itself."""
        return self.frozen
