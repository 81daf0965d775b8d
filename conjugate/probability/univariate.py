"""Distributions of one number, with the methods of a frozen ``scipy.stats`` distribution."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from conjugate.domains import real
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.numerics.arrays import Array, Floats, Real, Seed, Shape, column, plain
from conjugate.numerics.elementwise import exp, log, quiet, sqrt
from conjugate.numerics.functions import evaluate
from conjugate.numerics.quadrature import Function
from conjugate.numerics.roots import find_root, first_integer
from conjugate.probability.distribution import Distribution
from conjugate.probability.highest_density import highest_density, highest_point
from conjugate.probability.parameters import broadcast, probabilities, read
from conjugate.probability.to_scipy import freeze

_SEARCHED_TAILS = np.r_[np.geomspace(5e-5, 0.1, 12), 0.2, 0.3, 0.4, 0.5]


class Univariate(Distribution):
    """A distribution of one number.

    A subclass lists its `parameters` and writes `log_density`, `log_tail`, `support`, `centre`
    and `draw`. All else has a numerical fallback, which a formula may replace.
    """

    # These two are not plain properties, so that a subclass may assign them.

    @cached_property
    def unimodal(self) -> bool:
        """True if the density is known to rise and then fall, which makes `hdi` quick."""
        return False

    @cached_property
    def period(self) -> float | None:
        """2 pi for an angle or a mixture of angles, and None for any other number."""
        return None

    @abstractmethod
    def support(self) -> tuple[Floats, Floats]:
        """The lowest and the highest possible value. Labels that are text give their indices."""

    @abstractmethod
    def log_tail(self, x: Real, upper: bool) -> Real:
        """log P(X > x) if `upper`, else log P(X <= x). `x` is unchecked, and any float but NaN."""

    @abstractmethod
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        """The point that cuts off a tail of probability `p`, for an unchecked 0 < p <= 1/2."""

    @abstractmethod
    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        """E f(X), for a function of arrays whose own batch has this shape.

        Given `breakpoints`, even none, `f` is a user's, and is searched for narrow features.
        """

    def near(self, value: Real) -> Self:
        """An angle's distribution, turned to lie within half a `period` of `value`.

        A distribution without a period is returned as it is.
        """
        return self

    def without_labels(self) -> "Univariate":
        """The distribution of the index, if the values are labels. Any other is unchanged."""
        return self

    def _in_numbers(self) -> "Univariate":
        """The distribution that moments and quantiles describe."""
        return self

    def marginals(self) -> Iterator[tuple[tuple[Any, ...], "Univariate"]]:
        yield (), self

    def rvs(
        self, size: int | Shape | None = None, random_state: Seed = None, *, rng: Seed = None
    ) -> Floats:
        return plain(super().rvs(size, random_state, rng=rng))

    def logcdf(self, x: Any) -> Floats:
        """log P(X <= x), finite even where the probability underflows."""
        return self._checked_log_tail(x, False)

    def logsf(self, x: Any) -> Floats:
        """log P(X > x), finite even where the probability underflows."""
        return self._checked_log_tail(x, True)

    def cdf(self, x: Any) -> Floats:
        """P(X <= x)."""
        return plain(exp(self.logcdf(x)))

    def sf(self, x: Any) -> Floats:
        """P(X > x)."""
        return plain(exp(self.logsf(x)))

    def _checked_log_tail(self, x: Any, upper: bool) -> Floats:
        return self._never_nan(self.log_tail(self.checked_value(x), upper))

    def ppf(self, q: Any) -> Floats:
        """The least x with P(X <= x) >= q."""
        return self._in_numbers().quantile(probabilities("q", q), False)

    def isf(self, q: Any) -> Floats:
        """The least x with P(X > x) <= q."""
        return self._in_numbers().quantile(probabilities("q", q), True)

    def median(self) -> Floats:
        """The point with half of the probability on each side."""
        return self.ppf(0.5)

    def interval(self, mass: Any = 0.95) -> tuple[Floats, Floats]:
        """The interval that holds `mass` and leaves equal tails."""
        tail, numbers = (1 - probabilities("mass", mass)) / 2, self._in_numbers()
        return numbers.quantile(tail, False), numbers.quantile(tail, True)

    def quantile(self, q: Real, upper: bool) -> Floats:
        """`isf` if `upper`, else `ppf`, of an unchecked `q`, with a category as its index."""
        if type(q) is float and 0 < q <= 0.5:
            return plain(self.tail_quantile(q, upper))
        # A step of the cdf must still be found after rounding q, or ppf(cdf(k)) would miss k.
        slack = 2.0**-53 if self.discrete else 0.0
        if type(q) is float and 0.5 < q < 1:
            return plain(self.tail_quantile(1 - q + slack, not upper))
        batch, (low, high) = self.batch_shape, self.without_labels().support()
        if type(q) is float and not batch:
            return float(high if (q == 0) == upper else low)
        q = np.broadcast_to(q, broadcast("q", np.shape(q), batch))
        if q.ndim and q.size and q.min() > 0 and q.max() <= 0.5:
            return plain(self.tail_quantile(q, upper))
        x = np.array(np.where((q == 0) == upper, high, low), dtype=float)
        for p, side, wanted in (q, upper, q <= 0.5), (1 - q + slack, not upper, q > 0.5):
            wanted &= (q > 0) & (q < 1)
            if wanted.any() and batch:
                x = np.where(wanted, self.tail_quantile(np.where(wanted, p, 0.5), side), x)
            elif wanted.any():
                x[wanted] = self.tail_quantile(p[wanted], side)
        return plain(x)

    @quiet
    def _search_quantile(self, p: Real, upper: bool, start: Real, bracket: Any = None) -> Real:
        """`tail_quantile` by a search from `start`, within a `bracket` or else the support.

        With a density, it is Newton's method on the log of the tail, which is nearly straight.
        """
        log_p, sign = log(p), -1 if upper else 1
        low, high = bracket or self.support()

        def reached(k: Real) -> Real:  # a tail that equals p but for rounding counts
            return sign * (self.log_tail(k, upper) - log_p) >= 1e-14 * log_p

        def miss(x: Real) -> tuple[Real, Real]:
            x = x if bracket else np.asarray(x)  # far out, arithmetic on a float would raise
            log_tail = plain(self.log_tail(x, upper))
            return sign * (log_tail - log_p), exp(plain(self.log_density(x)) - log_tail)

        if self.discrete:
            return first_integer(reached, start, low, high)
        return find_root(miss, start, low, high)

    def hdi(self, mass: Any = 0.95) -> list[tuple[Floats, Floats]]:
        """The region of highest density that holds `mass`, as a list of (low, high)."""
        return highest_density(self, probabilities("mass", mass))

    def mode(self) -> Floats:
        """Where the density is highest, which may be an end of the support."""
        return plain(highest_point(self))

    def _landmarks(self) -> Real:
        """Points, along a new first axis, so close that no peak of the density hides between."""
        tails = np.r_[np.logspace(-12, -2.5, 8), np.linspace(0.01, 0.5, 40)]
        tails = column(tails, self.batch_shape)
        return np.concatenate([self.quantile(tails, upper) for upper in (False, True)])

    def expect(
        self,
        f: Callable[[Any], Any] | None = None,
        *,
        breakpoints: Any = (),
        vectorized: bool = False,
    ) -> Floats:
        """E f(X), or the mean without `f`.

        Parameters
        ----------
        f
            A function of one value. It may jump. A window in which it differs is found if it
            holds 1/5,000 of the probability.
        breakpoints
            Values at which `f` jumps. They declare narrower windows.
        vectorized
            True if `f` takes an array of values and returns one of results, which is quicker.
        """
        if f is None:
            return self.mean()
        if not callable(f):
            raise UnsupportedError(f"f is {f!r}, but must be a function")
        declared = np.unique(read("breakpoints", real, breakpoints, InvalidDataError))

        def at(x: Real, allow_nan: bool = True) -> Real:
            thetas = self._shown(np.ravel(x))
            values = evaluate(f, thetas, vectorized=vectorized, name="f", allow_nan=allow_nan)
            return values.reshape(np.shape(x))

        # A fault in f shows here. Far out in a tail, a failure of its arithmetic may do no harm.
        at(self.quantile(0.37, False) if self.discrete else self.centre(), allow_nan=False)
        return plain(self._average(at, (), declared))

    def _shown(self, x: Real) -> Any:
        """Values as a user knows them."""
        return x

    @quiet
    def _search_grid(self) -> Array:
        """Sorted points with about 1/1,000 of any member's probability between neighbours."""
        tails, levels = column(_SEARCHED_TAILS, self.batch_shape), _SEARCHED_TAILS
        edges = np.concatenate([self.quantile(tails, False), self.quantile(tails[-2::-1], True)])
        counts = np.ceil(1000 * np.diff(np.r_[levels, 1 - levels[-2::-1]])).astype(int)
        grid = []
        for low, high, count in zip(edges[:-1], edges[1:], counts, strict=True):
            # Rounding lets the members of a batch share points. The odd unit misses round numbers.
            unit = 0.7390851 * 2 ** np.floor(np.log2((high - low) / count / 3))
            grid.append(np.unique(np.round(np.linspace(low, high, count + 1) / unit) * unit))
        points = np.unique(np.concatenate(grid))
        return np.extract(np.abs(points) < 1e150, points)

    def mean(self) -> Floats:
        """The expected value: inf or nan where it does not exist."""
        return plain(self._average(lambda x: x))

    def var(self) -> Floats:
        """The variance: inf or nan where it does not exist."""
        mean = self.mean()
        return plain(self._average(lambda x: (x - mean) ** 2))

    def std(self) -> Floats:
        """The standard deviation."""
        return plain(sqrt(self.var()))

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""

        def surprise(x: Real) -> Real:
            log_density = self.log_density(x)
            return np.where(log_density == -np.inf, 0.0, -log_density)

        return plain(self._average(surprise))

    def to_scipy(self) -> Any:
        """The same distribution as a frozen ``scipy.stats`` one."""
        return freeze(self)

    def _scipy_form(self) -> tuple[Any, ...] | None:
        """Its name in ``scipy.stats`` and then the arguments there, if it has a counterpart."""
        return None
