"""`FromKernel`: a distribution from a log density that lacks its constant."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from conjugate import notation
from conjugate.domains import Interval
from conjugate.errors import ConvergenceError, ImproperPriorError, InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Shape, column, plain, widen
from conjugate.numerics.elementwise import identity, quiet
from conjugate.numerics.quadrature import Function
from conjugate.numerics.roots import find_root, first_integer
from conjugate.probability.continuous.base import ChangeOfVariable, Continuous
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.distribution import Distribution
from conjugate.probability.joints.joint import Joint
from conjugate.probability.kernels.area import Area
from conjugate.probability.kernels.kernel import Kernel, elementwise
from conjugate.probability.kernels.scale import FAR, Scale
from conjugate.probability.kernels.table import Table
from conjugate.probability.kernels.terms import Terms
from conjugate.probability.univariate import Univariate

Support = Interval | Mapping[str, Interval]

MAX_NOISE = 3e-8
SMALL_TAIL = 1e-4
"""A smaller tail gets an integral of its own, since the table's error is absolute."""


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

    parameters = ("kernel", "domain")

    def __new__(cls, log_kernel: Any = None, support: Any = None) -> "FromKernel":
        return object.__new__(kind_for(support) if cls is FromKernel else cls)

    def __init__(self, log_kernel: Callable[[Any], Real], support: Support) -> None:
        self.domain: Any = support
        if isinstance(log_kernel, Kernel):  # the library's own, which it checks when it must
            self.kernel = log_kernel
            return
        terms = partial(_user_terms, log_kernel)
        with np.errstate(all="ignore"):
            self.kernel = Kernel(terms, terms(some_point(support), False)[0].shape)
        self.require_usable()

    if TYPE_CHECKING:  # the support decides which methods there are

        def __getattr__(self, name: str) -> Any: ...

    @property
    def batch_shape(self) -> Shape:
        return self.kernel.shape

    @abstractmethod
    def _total_and_noise(self) -> tuple[Real, Real]:
        """The log of the kernel's integral, and the error that rounding leaves in the density."""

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
        if not np.isfinite(self.log_normaliser).all():
            raise ImproperPriorError(
                "the kernel is improper: it must be above 0 somewhere, and die away toward both "
                "ends of its support within the range of a float"
            )
        if not np.all((noise := self._total_and_noise()[1]) <= MAX_NOISE):
            raise ConvergenceError(
                f"floats resolve this density only to about {np.max(noise):.0e}: its terms are too "
                "large beside their sum, or its mass lies too near an end of its support"
            )
        if self.kernel.is_normalised and np.any(np.abs(self.log_normaliser) > MAX_NOISE):
            raise ConvergenceError(
                f"this density should integrate to 1, but gives {np.exp(self.log_normaliser)!r:.80}"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return FromKernel, (self.kernel, self.domain)

    def __repr__(self) -> str:
        return self._notation_().plain

    def _notation_(self) -> notation.Math:
        batch = f", for a batch of shape {self.batch_shape}" if self.batch_shape else ""
        return notation.typed(f"FromKernel({self._words()}{batch})")

    def _words(self) -> str:
        return str(self.domain.describe(defaultdict(lambda: math.nan)).replace(" (nan)", ""))


class _OneNumber(FromKernel, Univariate):
    """What a density and a mass function have in common."""

    @cached_property
    @quiet
    def _ends(self) -> tuple[Real, Real]:
        return self.kernel.ends(self.domain)

    def support(self) -> tuple[Real, Real]:
        low, high = self._ends
        return plain(low + np.zeros(self.batch_shape)), plain(high + np.zeros(self.batch_shape))

    @abstractmethod
    def _tabulated_cdf(self, x: Array) -> Array:
        """P(X <= x) with a small absolute error, or NaN where there is no table."""

    @abstractmethod
    def _log_far_tail(self, x: Array, upper: bool) -> Array:
        """`log_tail` from an integral or a sum of its own, for x inside the support."""

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        (low, high), x = self._ends, x + np.zeros(self.batch_shape)
        is_below, is_above = (x < low if self.discrete else x <= low), x >= high
        inside = ~(is_below | is_above)
        below = np.where(inside, self._tabulated_cdf(np.where(inside, x, self.centre())), is_above)
        log_tail = np.array(
            np.log1p(-np.maximum(below, 0)) if upper else np.log(np.minimum(below, 1))
        )
        far = inside & ~(log_tail > math.log(SMALL_TAIL))
        if far.any() and self.batch_shape:
            far_tails = self._log_far_tail(np.where(far, x, self.centre()), upper)
            return np.where(far, far_tails, log_tail)
        if far.any():
            log_tail[far] = self._log_far_tail(np.asarray(x)[far], upper)
        return plain(log_tail)

    @quiet
    def _normalised_density(self, x: Real) -> Real:
        inside = self.domain.contains(x, self.kernel.known)
        if not np.all(inside):
            x = np.where(inside, x, np.clip(some_point(self.domain), *self._ends))
        heights = self.kernel(x + np.zeros(self.batch_shape))
        return np.where(inside, heights, -np.inf)


class _Density(_OneNumber, Continuous):
    """One continuous number."""

    @cached_property
    @quiet
    def _area(self) -> Area:
        scale, kernel = Scale(*self._ends), self.kernel
        if kernel.like is None:
            return Area(kernel, scale, thorough=kernel.is_cheap)
        low, high = (
            np.clip(scale.to_line(x), scale.lowest, scale.highest)
            for x in kernel.like.interval(0.68)
        )
        return Area(kernel, scale, start=(low / 2 + high / 2, high / 2 - low / 2 + 1e-9 * abs(low)))

    @cached_property
    def _table(self) -> Table:
        self.require_usable()
        return Table(self._area.edges, self._area.scales, self._area.coefficients)

    def _total_and_noise(self) -> tuple[Real, Real]:
        return self._area.log_total, self._area.noise

    def centre(self) -> Real:
        return plain(self._area.peak)

    @quiet
    def log_density(self, x: Real) -> Real:
        if self.kernel.is_normalised:
            return plain(self._normalised_density(x))
        area, (low, high) = self._area, self._ends
        if period := self.domain.period:
            x = low + (x - low) % period
        inside = (x >= low) & (x <= high) & np.isfinite(x)
        log_density = area.log_density(np.where(inside, x, area.peak))
        return plain(np.where(inside, log_density, -np.inf))

    def _tabulated_cdf(self, x: Array) -> Array:
        return np.asarray(self._table.cdf(self._area.to_standard(x)))

    def _log_far_tail(self, x: Array, upper: bool) -> Array:
        return self._log_beyond(np.sinh(self._area.to_standard(x)), upper)[0]

    def _log_beyond(self, distance: Array, upper: bool) -> tuple[Array, Array]:
        """The log tail and the log density, at this many widths from the centre."""
        area, sign = self._area, 1 if upper else -1
        height = area.log_height(distance)
        beyond = Kernel(lambda v, _: [area.log_height(distance + sign * v)], np.shape(height))
        # Past the reach of rounding the height is the tail, to all of its digits.
        is_remote = ~(height > -1e12)
        log_tail = np.where(
            is_remote,
            np.fmax(height, -np.inf),
            Area(beyond, Scale(0.0, np.inf), thorough=self.kernel.is_cheap).log_total,
        )
        return log_tail - area.log_area, height - area.log_area

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return plain(self._area.from_standard(self._standard_quantile(p, upper)))

    @quiet
    def _standard_quantile(self, p: Real, upper: bool) -> Real:
        start = np.maximum(p, 1e-11) + np.zeros(self.batch_shape)
        t, sign = self._table.quantile(1 - start if upper else start), -1 if upper else 1

        def miss(t: Real) -> tuple[Real, Real]:
            log_tail, log_density = self._log_beyond(np.sinh(t), upper)
            error = np.where(p < SMALL_TAIL, sign * (log_tail - np.log(p)), 0.0)
            return error, np.exp(log_density - log_tail) * np.cosh(t)

        return find_root(miss, t, -700.0, 700.0, 1e-6) if np.any(p < SMALL_TAIL) else t

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        t = in_rows(self._table.quantile, rng.random(shape), self.batch_shape, 20_000)
        return self._area.inside(self._area.from_standard(t))

    @property
    def period(self) -> float | None:
        return self.domain.period

    def near(self, value: Real) -> Any:
        return (
            FromKernel(attrs.evolve(self.kernel, near=value), self.domain) if self.period else self
        )

    def mean(self) -> Real:
        centre = self.centre()  # so that the error is small beside the spread
        return plain(centre + self._average(lambda x: x - centre))

    def unbounded(self) -> tuple[Continuous, Function]:
        line, back = super().unbounded()
        low, high = self._ends
        if (np.all(low == 0) and back is not identity) or np.all(np.isinf(low) & np.isinf(high)):
            return _OnItsScale(self, back), back
        return line, back

    @quiet
    def _on_the_line(self, shape: Shape = ()) -> tuple[Continuous, Function, Array]:
        line, back = self.unbounded()
        if not isinstance(line, _OnItsScale):
            return super()._on_the_line(shape)
        area, t = self._area, column(self._table.edges, self.batch_shape)
        edges = area.centre + area.width * np.sinh(t)
        return line, back, widen(edges, np.broadcast_shapes(shape, self.batch_shape))


class _OnItsScale(ChangeOfVariable):
    """The u of `Continuous.unbounded` where it is that of `Scale`, and so is already worked out."""

    base: _Density

    @quiet
    def log_density(self, x: Real) -> Real:
        area = self.base._area
        heights = area.log_height((x - area.centre) / area.width) - area.log_area
        # Beside so large a logarithm, other factors of an integrand would seem not to change.
        heights = np.where(heights < -1e50, -np.inf, heights - np.log(area.width))
        return np.where(np.abs(x) < FAR, heights, np.nan)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        area = self.base._area
        return area.centre + area.width * np.sinh(self.base._standard_quantile(p, upper))


class _Masses(_OneNumber, Discrete):
    """One whole number."""

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.kernel, *self._ends)

    @cached_property
    @quiet
    def _cumulative(self) -> Array:
        self.require_usable()
        terms, log_total = self._terms, self.log_normaliser
        before = 0.0 if terms.is_whole else np.exp(self._log_far_tail(terms.k[0] - 1, False))
        return before + np.cumsum(np.exp(terms.heights - log_total), axis=0)

    def _total_and_noise(self) -> tuple[Real, Real]:
        return self._terms.log_total, self.kernel.rounding(np.asarray(self._terms.peak))

    def centre(self) -> Real:
        return plain(self._terms.peak)

    def log_density(self, x: Real) -> Real:
        log_total = 0.0 if self.kernel.is_normalised else self.log_normaliser
        return plain(self._normalised_density(x) - log_total)

    def _tabulated_cdf(self, x: Array) -> Array:
        table, row = self._cumulative, np.floor(x) - self._terms.k[0]
        listed = np.clip(row, 0, len(table) - 1)
        below = np.where(
            row < 0, 0.0, table[listed.astype(int), *np.indices(self.batch_shape, sparse=True)]
        )
        return below if self._terms.is_whole else np.where(row == listed, below, np.nan)

    def _log_far_tail(self, x: Array, upper: bool) -> Array:
        low, high = self._ends
        low, high = (np.floor(x) + 1, high) if upper else (low, np.floor(x))
        terms = Terms(attrs.evolve(self.kernel, shape=np.shape(x)), low, np.maximum(low, high))
        return np.where(low <= high, terms.log_total - self.log_normaliser, -np.inf)

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        shares = rng.random(shape)
        if not self._terms.is_whole:
            return self.quantile(shares, False)
        low, high = self._terms.k[[0, -1]]
        start = self.centre() + np.zeros(shape)
        return first_integer(
            lambda k: self._tabulated_cdf(k) >= shares, start, low, np.minimum(high, self._ends[1])
        )

    @quiet
    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        self.require_usable()
        if shape or not self._terms.is_whole:
            return super()._average(f, shape, breakpoints)
        masses = np.exp(self._terms.heights - self.log_normaliser)
        products = np.where(masses > 0, masses * f(np.minimum(self._terms.k, self._ends[1])), 0.0)
        if np.all(np.abs(products[-1]) <= 1e-11 * np.abs(products).max(axis=0)):
            return plain(products.sum(axis=0))
        return super()._average(f, shape, breakpoints)


class _TwoNumbers(FromKernel, Joint):
    """Two continuous numbers. Each marginal is a kernel too: the integral over the other."""

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.domain)

    def _given(self, name: str, value: Real, coarse: bool = True) -> Area:
        """The area over the other unknown, at each value of this one."""
        (other,) = self.domain.keys() - {name}

        def terms(x: Array, strict: bool) -> list[Real]:
            return self.kernel.terms({name: np.asarray(value)[None], other: x}, strict)

        kernel = attrs.evolve(self.kernel, terms=terms, shape=np.shape(value))
        return Area(kernel, Scale(*kernel.ends(self.domain[other])), coarse=coarse)

    @cached_property
    def _marginals(self) -> dict[str, _Density]:
        marginals = {}
        for name, domain in self.domain.items():
            terms = partial(self._marginal_terms, name)
            kernel = Kernel(terms, self.batch_shape, is_cheap=False, strict=True)
            marginals[name] = _Density(kernel, domain)
        return marginals

    def _marginal_terms(self, name: str, x: Array, _: bool) -> list[Real]:
        return [in_rows(lambda it: self._given(name, it).log_total, x, self.batch_shape, 500)]

    def part(self, name: str) -> Any:
        return self._marginals[name]

    @cached_property
    def _at_centre(self) -> Area:
        return self._given(self.names[0], self.part(self.names[0]).centre(), coarse=False)

    def _total_and_noise(self) -> tuple[Real, Real]:
        log_total, noise = self.part(self.names[0])._total_and_noise()
        return log_total, noise + self._at_centre.noise

    def centre(self) -> dict[str, Any]:
        first, second = self.names
        return {first: self.part(first).centre(), second: plain(self._at_centre.peak)}

    @quiet
    def log_density(self, x: Real) -> Real:
        inside, zeros = True, np.zeros(self.batch_shape)
        for name, domain in self.domain.items():
            inside = inside & domain.contains(x[name], {})
        x = {name: np.where(inside, x[name], it) + zeros for name, it in self.centre().items()}
        if np.all(self._at_centre.raw_noise < 1e-9):
            log_density = self.kernel(x) - self.log_normaliser
        else:  # these two factors are smoothed
            first, second = self.names
            log_density = self.part(first).log_density(x[first])
            log_density = log_density + self._given(first, x[first], coarse=False).log_density(
                x[second]
            )
        return plain(np.where(inside, np.fmax(log_density, -np.inf), -np.inf))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        first, second = self.names

        def draw_second(given: Array) -> Real:
            area = self._given(first, given)
            t = Table(area.edges, area.scales, area.coefficients).quantile(rng.random(given.shape))
            return area.inside(area.from_standard(t))

        drawn = self.part(first).draw(shape, rng)
        return {first: drawn, second: in_rows(draw_second, drawn, self.batch_shape, 500)}

    def _words(self) -> str:
        return " and ".join(self.names)


def kind_for(support: Any) -> type[FromKernel]:
    """The class for this support, which is checked."""
    parts = list(support.values()) if isinstance(support, Mapping) else [support]
    if all(isinstance(it, Interval) and not it.axes for it in parts):
        if isinstance(support, Interval):
            return _Masses if support.whole else _Density
        if len(parts) == 2 and not any(it.whole or it.is_relative for it in parts):
            return _TwoNumbers
    raise InvalidPriorError(
        f"the support is {support!r:.200}, but must be a domain of single numbers, such as "
        "`positive`, or a dict of two continuous ones"
    )


def some_point(support: Any) -> Any:
    """A value inside the support."""
    if isinstance(support, Mapping):
        return {name: some_point(domain) for name, domain in support.items()}
    point = np.float64(Scale(support.low, support.high).from_line(0.0123))
    return np.floor(point) if support.whole else point


def in_rows(function: Callable[[Array], Real], x: Real, batch: Shape, cells: int) -> Array:
    """`function(x)`, on about this many `cells` at a time. The batch's axes are never split."""
    shape = np.broadcast_shapes(np.shape(x), batch)
    rows = np.broadcast_to(x, shape).reshape(-1, *shape[len(shape) - len(batch) :])
    blocks = np.array_split(rows, max(1, min(len(rows), math.ceil(rows.size / cells))))
    return np.concatenate([function(block) for block in blocks]).reshape(shape)


def _user_terms(log_kernel: Callable[[Any], Real], x: Any, strict: bool) -> list[Real]:
    (values,) = elementwise("log_kernel", log_kernel, x, strict, InvalidPriorError)
    return [values + np.zeros(np.broadcast(*(x.values() if isinstance(x, dict) else [x])).shape)]
