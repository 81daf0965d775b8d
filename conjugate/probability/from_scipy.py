"""Distributions from ``scipy.stats``, made to serve as the library's own."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import notation
from conjugate.errors import FamilyDefinitionError, InvalidPriorError, UnsupportedError
from conjugate.numerics.arrays import TINY, Floats, Real, Shape, plain
from conjugate.numerics.elementwise import quiet
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.continuous.gamma import Gamma
from conjugate.probability.continuous.von_mises import VonMises
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.discrete.categorical import Atoms
from conjugate.probability.distribution import Distribution, HasDensity, HasMass
from conjugate.probability.parameters import frozen, same
from conjugate.probability.univariate import Univariate
from conjugate.probability.vectors.multinomial import DirichletMultinomial, Multinomial

_VECTORS = "multivariate_normal multivariate_t dirichlet vonmises_fisher multivariate_hypergeom"
_MATRICES = "wishart invwishart matrix_normal matrix_t"
_NEW_NAMES = {"logsf": "logccdf", "ppf": "icdf", "isf": "iccdf", "var": "variance"}
"""What scipy's newer classes, such as ``stats.Normal``, call the methods of a frozen one."""


def adapt(distribution: Any) -> Distribution:
    """A `Distribution` as it is, or one from ``scipy.stats`` wrapped as such.

    Examples
    --------
    >>> from scipy import stats
    >>> adapt(stats.binom(10, [0.1, 0.5])).batch_shape
    (2,)
    """
    kinds = type(distribution).__mro__
    if Distribution in kinds:  # several times quicker than an ABC's check
        ours: Distribution = distribution
        return ours
    if stats := sys.modules.get("scipy.stats"):  # if it is not loaded, this did not come from it
        family = getattr(distribution, "dist", distribution)
        names = [kind.__name__ for kind in kinds if kind.__module__.startswith("scipy.stats")]
        if isinstance(family, stats.rv_discrete) and (
            family is not distribution or hasattr(family, "xk")
        ):
            return _discrete(family() if family is distribution else distribution)
        if "DiscreteDistribution" in names:
            return ScipyDiscrete(distribution)
        if "rv_continuous_frozen" in names or (names and hasattr(distribution, "iccdf")):
            return _continuous(ScipyContinuous(distribution))
        if names and names[0].endswith("_frozen"):
            return _multivariate(names[0].removesuffix("_frozen"), distribution)
    raise FamilyDefinitionError(
        f"the family gave {distribution!r}, but must give a distribution from "
        f"conjugate.probability, or a frozen one such as scipy.stats.beta(2, 3)"
    )


def _continuous(wrapped: "ScipyContinuous") -> Continuous:
    """scipy's von Mises density goes on for ever, and so does its cdf. Ours takes one turn."""
    given = wrapped._keywords
    if given and wrapped._name == "vonmises" and np.all(given.get("scale", 1) == 1):
        return VonMises(given.get("loc", 0.0), given["kappa"])
    return wrapped


def _discrete(given: Any) -> Discrete:
    """One of scipy's discrete distributions, whose values need not be whole."""
    wrapped = ScipyDiscrete(given)
    loc = np.asarray(wrapped._keywords.get("loc", 0.0))
    if hasattr(given.dist, "xk") and not loc.ndim:
        return Atoms(given.dist.xk + 1.0 * loc, given.dist.pk)
    if not np.any(loc % 1) and not np.any(getattr(given.dist, "xk", 0) % 1):
        return wrapped
    unshifted = ScipyDiscrete(given.dist(**wrapped._keywords | {"loc": 0}))
    low, high = unshifted.support()
    if wrapped.batch_shape or high - low > 1e6:
        raise UnsupportedError(
            f"{wrapped!r} lies off the whole numbers, which only one distribution with at most "
            "a million values may do: let the unknown be the count, and shift it in `likelihood`"
        )
    counts = np.arange(float(low), float(high) + 1)
    return Atoms(counts + loc, np.exp(unshifted.log_density(counts)))


def _multivariate(name: str, given: Any) -> Distribution:
    if name == "multinomial":
        return Multinomial(given.n, given.p)
    if name == "dirichlet_multinomial":
        return DirichletMultinomial(given.n, given.alpha)
    if name not in f"{_VECTORS} {_MATRICES}".split():
        raise FamilyDefinitionError(
            f"scipy.stats.{name} cannot serve, since its values are not one vector or matrix with "
            "a density: use one from conjugate.probability, such as MeanAndVariance or Independent"
        )
    return ScipyMultivariate(given)


def _state(value: Any, depth: int = 2) -> Any:
    """The numbers that an object of scipy's holds, since it compares only by identity."""
    if isinstance(value, dict):
        return {name: _state(part, depth) for name, part in value.items()}
    if isinstance(value, np.ndarray | np.number | float | int | str | tuple | list):
        return value
    if depth and any(kind.__module__.startswith("scipy.stats") for kind in type(value).__mro__):
        names = [
            it for it in sorted(vars(value)) if not it.endswith(("cache", "badvalue", "param"))
        ]
        return [type(value).__name__, *(_state(vars(value)[name], depth - 1) for name in names)]
    return None


def _rebuilt(kind: type, state: dict[str, Any]) -> Distribution:
    """Left to itself, pickle turns any ``stats.Normal`` into the standard one."""
    given: Any = object.__new__(kind)
    vars(given).update(state)
    return adapt(given)


@frozen
class _Scipy(Distribution):
    frozen: Any

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and same(_state(self.frozen), _state(other.frozen))

    __hash__ = Distribution.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        state = dict(vars(self.frozen))
        if "_method_cache" in state:  # its methods are bound to the original
            state["_method_cache"] = {}
        return _rebuilt, (type(self.frozen), state)

    def to_scipy(self) -> Any:
        """scipy's own object."""
        return self.frozen


class _ScipyUnivariate(_Scipy, Univariate):
    @cached_property
    def _keywords(self) -> dict[str, Any]:
        """The arguments of a frozen distribution, by name. The newer classes give none."""
        if not hasattr(self.frozen, "dist"):
            return {}
        names = [*(self.frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return dict(zip(names, self.frozen.args, strict=False), **self.frozen.kwds)

    @property
    def _name(self) -> str:
        return str(self.frozen.dist.name if hasattr(self.frozen, "dist") else self.frozen)

    @quiet
    def _ask(self, method: str, *args: Real) -> Real:
        name = method if hasattr(self.frozen, "dist") else _NEW_NAMES.get(method, method)
        return getattr(self.frozen, name)(*args)

    def _broadcast_parameters(self) -> Shape:
        low, high = np.broadcast_arrays(*self._ask("support"))
        if np.isnan([low, high]).any():
            raise InvalidPriorError(f"scipy refuses the parameters of {self!r}")
        return low.shape

    def __repr__(self) -> str:
        return f"adapt({self._notation_().plain})"

    def _notation_(self) -> notation.Math:
        if hasattr(self.frozen, "dist"):
            return notation.call(f"scipy.stats.{self._name}", self._keywords)
        return notation.typed(f"scipy.stats.{self._name}")

    def support(self) -> tuple[Floats, Floats]:
        low, high = self._ask("support")
        return self._per_member(low), self._per_member(high)

    def log_density(self, x: Real) -> Real:
        return np.where(np.isinf(x), -np.inf, self._ask("logpmf" if self.discrete else "logpdf", x))

    def log_tail(self, x: Real, upper: bool) -> Real:
        # At extreme parameters scipy may give a probability above 1, even an infinite one.
        x = np.floor(x) if self.discrete else x
        return np.minimum(self._ask("logsf" if upper else "logcdf", x), 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        x = self._ask("isf" if upper else "ppf", p)
        if (failed := np.isnan(x)).any():
            start = np.clip(np.full(failed.shape, 0.5), *self.support())
            x = np.where(failed, self._search_quantile(p, upper, start), x)
        return x

    def centre(self) -> Real:
        return self._inside(self.median())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        if not hasattr(self.frozen, "dist"):
            return self._inside(self.quantile(np.maximum(rng.random(shape), TINY), False))
        keywords = self._keywords
        if self.discrete:  # NumPy's samplers refuse a count that is a float
            keywords = {name: _as_integers_if_whole(it) for name, it in keywords.items()}
        draws = self.frozen.dist.rvs(**keywords, size=shape, random_state=rng)
        return self._inside(np.asarray(draws, dtype=float))

    def _inside(self, x: Real) -> Real:
        if self.discrete:
            return x
        low, high = self.support()
        return plain(np.clip(x, np.nextafter(low, high) + TINY, np.nextafter(high, low)))

    def mean(self) -> Floats:
        return plain(self._ask("mean"))

    def var(self) -> Floats:
        return plain(self._ask("var"))


def _as_integers_if_whole(value: Any) -> Any:
    array = np.asarray(value)
    return array.astype(np.int64) if np.all((array % 1 == 0) & (abs(array) < 2**62)) else value


class ScipyDiscrete(_ScipyUnivariate, Discrete):
    """One of scipy's distributions over whole numbers."""


class ScipyContinuous(_ScipyUnivariate, Continuous):
    """One of scipy's distributions of one number that has a density."""

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        # A Beta or Gamma of small shape has mass where x rounds to an end, out of scipy's reach.
        given = self._keywords
        loc, scale = np.asarray(given.get("loc", 0.0)), np.asarray(given.get("scale", 1.0))
        if self._name == "gamma" and np.all(loc == 0):
            return Gamma(given["a"], 1 / scale).unbounded()
        if self._name == "beta" and np.all(loc == 0) and np.all(scale == 1):
            return Beta(given["a"], given["b"]).unbounded()
        return super().unbounded()


class ScipyMultivariate(_Scipy, HasDensity, HasMass):
    """One of scipy's distributions of a vector or a matrix: its density, draws and mean."""

    def __attrs_post_init__(self) -> None:
        discrete, rank = hasattr(self.frozen, "logpmf"), 2 if self._name in _MATRICES.split() else 1
        shape = np.shape(self.frozen.mean() if discrete else self.frozen.rvs(random_state=0))
        shape = (1,) * (rank - len(shape)) + shape
        batch = shape[:-rank] if discrete else ()
        self.__dict__.update(discrete=discrete, event_shape=shape[-rank:], batch_shape=batch)

    @property
    def _name(self) -> str:
        return type(self.frozen).__name__.removesuffix("_frozen")

    def _notation_(self) -> notation.Math:
        return notation.call(f"scipy.stats.{self._name}", {})

    @quiet
    def log_density(self, x: Real) -> Real:
        if self.discrete:
            whole = np.where(np.isfinite(x), x, -1).astype(np.int64)
            return np.where((whole == x).all(-1), self.frozen.logpmf(whole), -np.inf)
        rows = np.reshape(x, (-1, *self.event_shape))
        if self._name in ("dirichlet", "wishart", "invwishart"):  # these take the rows last
            rows = np.moveaxis(rows, 0, -1)
        return np.reshape(self.frozen.logpdf(rows), np.shape(x)[: -len(self.event_shape)])

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        size = shape if self.batch_shape else int(np.prod(shape))
        draws = self.frozen.rvs(size=size, random_state=rng)
        return np.reshape(draws, (*shape, *self.event_shape)).astype(float)

    def centre(self) -> Real:
        if self.discrete or self._name == "vonmises_fisher":  # a mean would leave the support
            return self.draw(self.batch_shape, np.random.default_rng(0))
        return np.mean(self.draw((16,), np.random.default_rng(0)), axis=0)

    def mean(self) -> Floats:
        mean = getattr(self.frozen, "mean", None)
        mean = mean() if callable(mean) else mean
        if mean is None:
            raise UnsupportedError(f"scipy.stats gives no mean for this {self._name}")
        return np.reshape(mean, (*self.batch_shape, *self.event_shape))
