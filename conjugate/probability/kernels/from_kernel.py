"""`FromKernel`: a distribution from a log density that lacks its constant."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import attrs
import numpy as np

from conjugate import notation
from conjugate.domains import Interval
from conjugate.errors import ConvergenceError, ImproperPriorError, InvalidPriorError
from conjugate.numerics.arrays import Array, Floats, Real, Shape, column, plain
from conjugate.numerics.elementwise import identity, log_complement, quiet
from conjugate.numerics.quadrature import Function
from conjugate.probability.continuous.base import ChangeOfVariable, Continuous
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.distribution import Distribution
from conjugate.probability.joints.joint import TwoSteps
from conjugate.probability.kernels.area import Area
from conjugate.probability.kernels.kernel import SMALL_TAIL, Kernel, elementwise, in_rows
from conjugate.probability.kernels.scale import FAR, Scale
from conjugate.probability.kernels.table import Table
from conjugate.probability.kernels.terms import Terms
from conjugate.probability.parameters import frozen
from conjugate.probability.univariate import Univariate

MAX_NOISE = 3e-8


@frozen
class FromKernel(Distribution):
    """The distribution whose density is proportional to exp(log_kernel(x)).

    Parameters
    ----------
    log_kernel
        A function that works on arrays, element by element. If it gives an array for one x, the
        result is a batch of that shape.
    support
        A domain of numbers, such as ``positive`` or ``count``. For two continuous unknowns, give
        a dict of two domains: `log_kernel` then gets a dict, and the distribution is joint.

    Examples
    --------
    >>> from conjugate.domains import positive
    >>> waits = FromKernel(lambda x: 2 * np.log(x) - x / 10, positive)  # Gamma(3, rate 0.1)
    >>> round(waits.mean(), 9), round(math.exp(waits.log_normaliser), 6)
    (30.0, 2000.0)
    """

    kernel: Any = attrs.field(alias="log_kernel")
    domain: Any = attrs.field(alias="support")

    def __new__(cls, log_kernel: Any, support: Any) -> "FromKernel":
        if not issubclass(kind := kind_for(support), cls):
            raise InvalidPriorError("this support is of another kind: make a new FromKernel")
        return object.__new__(kind)

    @quiet
    def __attrs_post_init__(self) -> None:
        is_checked = isinstance(self.kernel, Kernel)  # the library checks its own when it must
        if not is_checked:
            terms = partial(_user_terms, self.kernel)
            vars(self)["kernel"] = Kernel(terms, terms(some_point(self.domain), False)[0].shape)
        vars(self)["batch_shape"] = self.kernel.shape
        if not is_checked:
            self.require_usable()

    if TYPE_CHECKING:  # the support decides which methods there are

        def __getattr__(self, name: str) -> Any: ...

        centre = draw = log_density = mean = cast(Any, None)

    def _total_and_noise(self) -> tuple[Real, Real]:
        """The log of the kernel's integral, and the error that rounding leaves in the density."""
        raise NotImplementedError

    @cached_property
    @quiet
    def log_normaliser(self) -> Real:
        """The log of the integral, or the sum, of exp(log_kernel)."""
        log_total = self._total_and_noise()[0]
        if np.isnan(log_total).any() and not self.kernel.strict:  # again, to name what gave NaN
            FromKernel(attrs.evolve(self.kernel, strict=True), self.domain)._total_and_noise()
        return plain(log_total)

    @quiet
    def require_usable(self) -> None:
        """Raise unless the kernel has a finite integral, which floats resolve."""
        log_total, noise = self.log_normaliser, self._total_and_noise()[1]
        if not self.kernel.is_normalised and not np.isfinite(log_total).all():
            raise ImproperPriorError(
                "the kernel is improper: it must be above 0 somewhere, and die away toward both "
                "ends of its support within the range of a float"
            )
        if np.any(noise > MAX_NOISE):
            raise ConvergenceError(
                f"floats resolve this density only to about {np.nanmax(noise):.0e}: its terms are "
                "too large beside their sum, or its mass lies too near an end of its support"
            )
        if self.kernel.is_normalised and not np.all(np.abs(log_total) <= MAX_NOISE):
            raise ConvergenceError(f"this density integrates to {np.exp(log_total)}, and not to 1")

    def __reduce__(self) -> tuple[Any, ...]:
        return FromKernel, (self.kernel, self.domain)

    def __repr__(self) -> str:
        return f"FromKernel(batch_shape={self.batch_shape})" if self.batch_shape else "FromKernel()"

    def _notation_(self) -> notation.Math:
        return notation.typed("numerical distribution")


class _OneNumber(FromKernel, Univariate):
    """What a density and a mass function have in common."""

    @property
    @abstractmethod
    def _table(self) -> Table | Terms:
        """What gives the tails."""

    @cached_property
    @quiet
    def _ends(self) -> Any:
        return self.kernel.ends(self.domain)

    def support(self) -> tuple[Floats, Floats]:
        low, high = self._ends
        return self._per_member(low), self._per_member(high)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        (low, high), x = self._ends, np.asarray(x + np.zeros(self.batch_shape))
        inside = (x >= low if self.discrete else x > low) & (x < high)
        below = np.where(inside, self._table.cdf(np.where(inside, x, self.centre())), x >= high)
        below = np.clip(below, 0, 1)
        log_tail = np.array(np.log1p(-below) if upper else np.log(below))
        small = inside & ~(log_tail > math.log(SMALL_TAIL))
        if small.any() and self.batch_shape:
            log_tail[small] = self._table.log_small_tail(np.where(small, x, self.centre()), upper)[
                small
            ]
        elif small.any():
            log_tail[small] = self._table.log_small_tail(x[small], upper)
        return plain(log_tail)

    @quiet
    def _log_kernel_or_zero(self, x: Real) -> Real:
        inside = self.domain.contains(x, self.kernel.known)
        if not np.all(inside):
            x = np.where(inside, x, np.clip(some_point(self.domain), *self._ends))
        return plain(np.where(inside, self.kernel(x + np.zeros(self.batch_shape)), -np.inf))


class ContinuousFromKernel(_OneNumber, Continuous):
    """One continuous number."""

    @cached_property
    @quiet
    def _area(self) -> Area:
        scale, like = Scale(*self._ends), self.kernel.like
        if like is None:
            return Area(self.kernel, scale)
        ends = map(scale.to_line, like.interval(0.68))
        low, high = (np.clip(u, scale.lowest, scale.highest) for u in ends)
        return Area(self.kernel, scale, ((low + high) / 2, (high - low) / 2 + 1e-9 * np.abs(low)))

    @cached_property
    @quiet
    def _missing(self) -> Real:
        """Floats are coarse near an end such as 1. A known total tells what lies that close."""
        area = self._area
        doubt, rest = area.doubts()[1], -np.expm1(area.log_total)
        is_known = self.kernel.is_normalised and area.scale.has_high
        return np.where(is_known & (doubt > 1e-10) & (np.abs(rest) < 30 * doubt), rest, 0.0)

    @cached_property
    def _table(self) -> Table:
        self.require_usable()
        return Table(self._area, self._missing)

    def _total_and_noise(self) -> tuple[Real, Real]:
        area, missing = self._area, self._missing
        below, above = area.doubts()
        return area.log_total - np.log1p(-missing), area.noise + below + np.where(missing, 0, above)

    def centre(self) -> Real:
        return plain(self._area.peak)

    @property
    def period(self) -> Any:
        return self.domain.period

    def near(self, value: Real) -> Any:
        return (
            FromKernel(attrs.evolve(self.kernel, near=value), self.domain) if self.period else self
        )

    @quiet
    def log_density(self, x: Real) -> Real:
        if self.kernel.is_normalised:
            return self._log_kernel_or_zero(x)
        area, (low, high) = self._area, self._ends
        if self.period:
            x = low + (x - low) % self.period
        inside = (x >= low) & (x <= high) & np.isfinite(x)
        u = area.scale.to_line(np.where(inside, x, area.peak))
        u = np.nan_to_num(u, posinf=750, neginf=-750)  # at an end, this gives the limit
        log_density = np.fmax(area.log_density_on_line(u), -np.inf) - area.scale.log_slope(u)
        return plain(np.where(inside, log_density, -np.inf))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return plain(self._area.from_standard(self._table.tail_quantile(p, upper)))

    @quiet
    def _landmarks(self) -> Real:
        shares = np.r_[1e-11, 1e-7, 1e-4, np.linspace(0.005, 0.5, 40)]
        return self._table.draw(column(np.r_[shares, 1 - shares], self.batch_shape))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return in_rows(self._table.draw, rng.random(shape), self.batch_shape, 20_000)

    @cached_property
    @quiet
    def _mean(self) -> Real:
        return self.centre() + self._table.moment(1, self.centre())

    def mean(self) -> Floats:
        return super().mean() if np.isnan(self._mean).any() else plain(self._mean)

    @quiet
    def var(self) -> Floats:
        about = np.where(np.isfinite(self._mean), self._mean, self.centre())
        variance = np.where(np.isnan(self._mean), np.nan, self._table.moment(2, about))
        return super().var() if np.isnan(variance).any() else plain(variance)

    def unbounded(self) -> tuple[Continuous, Function]:
        (line, back), (low, high) = super().unbounded(), self._ends
        is_same = np.all(np.isinf(low) & np.isinf(high)) if back is identity else np.all(low == 0)
        return _OnItsScale(self, back) if is_same else line, back

    @quiet
    def _edges(self, line: Continuous) -> Real:
        if not isinstance(line, _OnItsScale):
            return super()._edges(line)
        t = column(self._table.edges, self.batch_shape)
        return self._area.centre + self._area.width * np.sinh(t)


class _OnItsScale(ChangeOfVariable):
    """The u of `Continuous.unbounded`, where it is the u in which the area was worked out."""

    base: ContinuousFromKernel

    @quiet
    def log_density(self, x: Real) -> Real:
        log_density = self.base._area.log_density_on_line(x)
        # Beside so large a logarithm, the other factors of an integrand would seem constant.
        log_density = np.where(log_density < -1e50, -np.inf, log_density)
        if self.base.kernel.is_cheap:  # it has been seen to die away before any overflow
            log_density = np.fmax(log_density, -np.inf)
        return np.where(np.abs(x) < FAR, log_density, np.nan)


class DiscreteFromKernel(_OneNumber, Discrete):
    """One whole number."""

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.kernel, *self._ends)

    @cached_property
    def _table(self) -> Terms:
        self.require_usable()
        return self._terms

    def _total_and_noise(self) -> tuple[Real, Real]:
        return self._terms.log_total, self.kernel.rounding(self._terms.peak)

    def centre(self) -> Real:
        return plain(self._terms.peak)

    def log_density(self, x: Real) -> Real:
        log_total = 0.0 if self.kernel.is_normalised else self.log_normaliser
        return self._log_kernel_or_zero(x) - log_total

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        low, shape = self._ends[0], np.broadcast_shapes(np.shape(x), self.batch_shape)
        steps = np.max(x - low, initial=0)
        is_short = steps < 1000 and steps * math.prod(shape) < 1e7
        if self.kernel.is_normalised and self.batch_shape and is_short:
            # The total is known, so only the terms up to x are needed, however long the tail.
            k = low + column(np.arange(steps + 1), shape)
            below = np.logaddexp.reduce(np.where(k <= x, self.log_density(k), -np.inf))
            if not upper or np.all(below < -SMALL_TAIL):
                return log_complement(below) if upper else np.minimum(below, 0.0)
        return super().log_tail(x, upper)

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._table.draw(shape, rng)

    def _landmarks(self) -> Real:
        return np.minimum(self._table.k, self._table.high)

    @quiet
    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        terms = self._table
        if terms.is_whole and not shape:
            masses = np.exp(terms.heights - terms.log_total)
            products = np.where(masses > 0, masses * f(np.minimum(terms.k, terms.high)), 0.0)
            if np.all(np.abs(products[-1]) <= 1e-11 * np.abs(products).max(axis=0)):
                return products.sum(axis=0)
        return super()._average(f, shape, breakpoints)


class JointFromKernel(FromKernel, TwoSteps):
    """Two continuous numbers. Each marginal is a kernel too: the integral over the other."""

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.domain)

    def _slice(self, name: str, value: Real) -> tuple[Kernel, Interval]:
        """The kernel and the domain of the other unknown, at each value of this one."""
        (other,), value = self.domain.keys() - {name}, value + np.zeros(self.batch_shape)

        def terms(x: Array, strict: bool) -> Any:
            fixed = value[None] if np.ndim(x) > value.ndim else value
            return self.kernel.terms({name: fixed, other: x}, strict)

        kernel = attrs.evolve(self.kernel, terms=terms, shape=value.shape, is_cheap=False)
        return kernel, self.domain[other]

    def _slice_area(self, name: str, value: Real) -> Area:
        kernel, domain = self._slice(name, value)
        return Area(kernel, Scale(*kernel.ends(domain)), coarse=True)

    def _marginal_terms(self, name: str, x: Array, strict: bool) -> list[Real]:
        return [in_rows(lambda it: self._slice_area(name, it).log_total, x, self.batch_shape, 500)]

    @cached_property
    def _marginals(self) -> dict[str, ContinuousFromKernel]:
        marginals = {}
        for name, domain in self.domain.items():
            terms = partial(self._marginal_terms, name)
            kernel = Kernel(terms, self.batch_shape, is_cheap=False, strict=True)
            marginals[name] = ContinuousFromKernel(kernel, domain)
        return marginals

    def part(self, name: str) -> Any:
        return self._marginals[name]

    def _given(self, first: Real) -> ContinuousFromKernel:
        return ContinuousFromKernel(*self._slice(self.names[0], first))

    def _total_and_noise(self) -> tuple[Real, Real]:
        log_total, noise = self._first._total_and_noise()
        return log_total, noise + self._typical._total_and_noise()[1]

    @quiet
    def log_density(self, x: Real) -> Real:
        if np.any(self._typical._area.raw_noise > 1e-9):
            return super().log_density(x)  # slower, but each of its two factors is smoothed
        first, second = (domain.contains(x[name], {}) for name, domain in self.domain.items())
        inside = first & second & np.ones(self.batch_shape, bool)
        x = {name: np.where(inside, x[name], centre) for name, centre in self.centre().items()}
        log_density = np.fmax(self.kernel(x), -np.inf) - self.log_normaliser
        return plain(np.where(inside, log_density, -np.inf))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        def draw_second(first: Array) -> Real:
            return Table(self._slice_area(self.names[0], first)).draw(rng.random(first.shape))

        first = self._first.draw(shape, rng)
        return self._named(first, in_rows(draw_second, first, self.batch_shape, 500))


def kind_for(support: Any) -> type[FromKernel]:
    """The class for this support, which is checked."""
    parts = list(support.values()) if isinstance(support, Mapping) else [support]
    if all(isinstance(it, Interval) and not it.axes for it in parts):
        if isinstance(support, Interval):
            return DiscreteFromKernel if support.whole else ContinuousFromKernel
        if len(parts) == 2 and not any(it.whole or it.is_relative for it in parts):
            return JointFromKernel
    raise InvalidPriorError(
        f"the support is {support!r:.200}, but must be a domain of single numbers, such as "
        "`positive`, or a dict of two continuous ones"
    )


def some_point(support: Any, u: float = 0.0123) -> Any:
    """A value inside the support: another for each u."""
    if isinstance(support, Mapping):
        return {name: some_point(support[name], u * n) for n, name in enumerate(support, 1)}
    point = np.float64(Scale(support.low, support.high).from_line(u))
    return np.floor(point) if support.whole else point


def _user_terms(log_kernel: Callable[[Any], Real], x: Any, strict: bool) -> list[Real]:
    (values,) = elementwise("log_kernel", log_kernel, x, strict, InvalidPriorError)
    return [np.broadcast_arrays(values, *(x.values() if isinstance(x, dict) else [x]))[0]]
