"""Distributions of one number, with the methods of a frozen ``scipy.stats`` distribution."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from conjugate.errors import UnsupportedError
from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.elementwise import exp, for_arrays, identity, log, quiet, sqrt
from conjugate.numerics.roots import find_root, first_integer
from conjugate.probability.checks import answered, broadcast, probabilities, shape_of
from conjugate.probability.distribution import Distribution


class Univariate(Distribution):
    """A distribution of one number.

    A subclass lists its `parameters` and writes `log_density`, `log_tail`, `support`, `centre`
    and `draw`. All else has a numerical fallback, which a formula may replace.
    """

    unimodal: bool = False
    """True if the density is known to rise and then fall, which makes `hdi` quick."""

    @property
    def batch_shape(self) -> Shape:
        shapes = [shape_of(getattr(self, name)) for name in self.parameters]
        return np.broadcast_shapes(*shapes) if any(shapes) else ()

    @abstractmethod
    def support(self) -> tuple[Real, Real]:
        """The lowest and the highest possible value."""

    @abstractmethod
    def log_tail(self, x: Real, upper: bool) -> Real:
        """log P(X > x) if `upper`, else log P(X <= x). `x` is unchecked, and any float but NaN."""

    @abstractmethod
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        """The point that cuts off a tail of probability `p`, for an unchecked 0 < p <= 1/2."""

    def scipy_form(self) -> tuple[Any, ...] | None:
        """Its name in ``scipy.stats`` and then the arguments there, if it has a counterpart."""
        return None

    def per_member(self, value: Real) -> Real:
        """`value` for each member of the batch: a float if there is only one."""
        shape = self.batch_shape
        return np.full(shape, value, dtype=float) if shape else float(value)

    def logcdf(self, x: Any) -> Real:
        """log P(X <= x), finite even where the probability underflows."""
        return answered(self, self.log_tail(self.checked_value(x), False))

    def logsf(self, x: Any) -> Real:
        """log P(X > x), finite even where the probability underflows."""
        return answered(self, self.log_tail(self.checked_value(x), True))

    def cdf(self, x: Any) -> Real:
        """P(X <= x)."""
        return exp(self.logcdf(x))

    def sf(self, x: Any) -> Real:
        """P(X > x)."""
        return exp(self.logsf(x))

    def ppf(self, q: Any) -> Real:
        """The least x with P(X <= x) >= q."""
        return self.quantile(probabilities("q", q), False)

    def isf(self, q: Any) -> Real:
        """The least x with P(X > x) <= q."""
        return self.quantile(probabilities("q", q), True)

    def quantile(self, q: Real, upper: bool) -> Real:
        """`isf` if `upper`, else `ppf`, of an unchecked `q`. It works from the smaller tail."""
        # A step of the cdf must still be found after rounding q, or ppf(cdf(k)) would miss k.
        slack = 2.0**-53 if self.discrete else 0.0
        if type(q) is float and 0 < q < 1:
            p, upper = (q, upper) if q <= 0.5 else (1 - q + slack, not upper)
            return plain(self.tail_quantile(p, upper))
        batch = self.batch_shape
        q = np.broadcast_to(q, broadcast("q", np.shape(q), batch))
        low, high = self.support()
        x = np.array(np.where((q == 0) == upper, high, low), dtype=float)
        for p, side, wanted in (q, upper, q <= 0.5), (1 - q + slack, not upper, q > 0.5):
            wanted &= (q > 0) & (q < 1)
            if wanted.any() and batch:
                x = np.where(wanted, self.tail_quantile(np.where(wanted, p, 0.5), side), x)
            elif wanted.any():
                x[wanted] = self.tail_quantile(p[wanted], side)
        return plain(x)

    def median(self) -> Real:
        """The point with half of the probability on each side."""
        return self.quantile(0.5, False)

    def interval(self, mass: Any = 0.95) -> tuple[Real, Real]:
        """The interval that holds `mass` and leaves equal tails."""
        tail = (1 - probabilities("mass", mass)) / 2
        return self.quantile(tail, False), self.quantile(tail, True)

    def hdi(self, mass: Any = 0.95) -> list[tuple[Real, Real]]:
        """The region of highest density that holds `mass`, as a list of (low, high)."""
        from conjugate.probability.peaks import highest_density

        return highest_density(self, probabilities("mass", mass))

    def mode(self) -> Real:
        """Where the density is highest, which may be an end of the support."""
        from conjugate.probability.peaks import highest_point

        return highest_point(self)

    def landmarks(self) -> Real:
        """Points, along a new first axis, so close that no peak of the density hides between."""
        tails = np.concatenate([np.logspace(-12, -2.5, 12), np.linspace(0.01, 0.5, 40)])
        tails = tails.reshape(-1, *[1] * len(self.batch_shape))
        return np.concatenate([self.quantile(tails, upper) for upper in (False, True)])

    def expect(self, f: Callable[[Real], Real] | None = None) -> Real:
        """E f(X), or the mean without `f`. A function that takes arrays is many times quicker."""
        if f is None:
            return self.mean()
        if not callable(f):
            raise UnsupportedError(f"f is {f!r}, but must be a function")
        return self.average(for_arrays(f, self.per_member(0.0) + self.centre()))

    def average(self, f: Callable[[Real], Real]) -> Real:
        """`expect`, by quadrature or summation, for an unchecked function of arrays."""
        from conjugate.numerics.quadrature import expectation

        return plain(expectation(self, f))

    def mean(self) -> Real:
        """The expected value: inf or nan where it does not exist."""
        return self.average(lambda x: x)

    def var(self) -> Real:
        """The variance: inf or nan where it does not exist."""
        mean = self.mean()
        return self.average(lambda x: (x - mean) ** 2)

    def std(self) -> Real:
        """The standard deviation."""
        return sqrt(self.var())

    def entropy(self) -> Real:
        """-E log p(X), in nats."""

        def surprise(x: Real) -> Real:
            log_density = self.log_density(x)
            return np.where(log_density == -np.inf, 0.0, -log_density)

        return self.average(surprise)

    def to_scipy(self) -> Any:
        """The same distribution as a frozen ``scipy.stats`` one."""
        from conjugate.probability.to_scipy import freeze

        return freeze(self)


class Continuous(Univariate):
    """A distribution of one number that has a density."""

    def logpdf(self, x: Any) -> Real:
        """The log density at `x`."""
        return self.checked_log_density(x)

    def pdf(self, x: Any) -> Real:
        """The density at `x`."""
        return exp(self.checked_log_density(x))

    def unbounded(self) -> tuple["Continuous", Callable[[Real], Real]]:
        """The law of u, and the increasing map from u back to x.

        u is logit x on (0, 1), log x on a positive half-line, and otherwise x itself.
        """
        from conjugate.probability.continuous.base import Logit

        low, high = self.support()
        if np.all(low == 0) and np.all(high == 1):
            return Logit(self), expit
        if np.all(low >= 0) and np.all(high == np.inf):
            return self.logarithm(), exp
        return self, identity

    def log_kernel(self, x: Real) -> Real:
        """The log density up to a constant, quickly: for x in the bulk, with warnings silenced."""
        return self.log_density(x)

    def logarithm(self) -> "Continuous":
        """The law of log X, for a positive X."""
        from conjugate.probability.continuous.base import Log

        return Log(self)

    def log_mgf(self, t: Real) -> Real:
        """log E exp(t X). That of `logarithm` gives the moments of every power of X."""
        centre = self.centre()
        return t * centre + log(self.average(lambda x: exp(t * (x - centre))))

    @quiet
    def log_dispersion(self, t: Real) -> Real:
        """log(E Y^2 / (E Y)^2) for Y = exp(t X): what Y's variance needs, without cancellation."""
        first = self.log_mgf(t)
        gap = self.log_mgf(2 * t) - 2 * first
        if not np.any(narrow := gap < 1e-5):
            return gap
        spread = self.average(lambda x: np.where(narrow, np.expm1(t * x - first) ** 2, 0.0))
        return np.where(narrow, np.log1p(spread), gap)

    def tilted_mode(self, t: Real) -> Real:
        """The one peak of p(x) exp(-t x), or None if unknown. It gives the mode of exp(X)."""
        return None

    def entropy(self) -> Real:
        line, back = self.unbounded()
        # x may round to an end or overflow, while u does neither. The rest is E log dx/du.
        if back is exp:
            return plain(line.entropy() + line.mean())
        if back is expit:
            return plain(line.entropy() + line.average(lambda u: log_expit(u) + log_expit(-u)))
        return super().entropy()

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        line, back = self.unbounded()
        return back(line.search_quantile(p, upper, line.centre()))

    def search_quantile(self, p: Real, upper: bool, start: Real) -> Real:
        """`tail_quantile` by Newton's method on the log of the tail, which is nearly straight."""
        log_p, sign = log(p), -1 if upper else 1

        def miss(x: Real) -> tuple[Real, Real]:
            log_tail = self.log_tail(x, upper)
            return sign * (log_tail - log_p), np.exp(self.log_density(x) - log_tail)

        return find_root(miss, start, *self.support())


class Discrete(Univariate):
    """A distribution over whole numbers."""

    discrete = True

    def logpmf(self, x: Any) -> Real:
        """log P(X = x)."""
        return self.checked_log_density(x)

    def pmf(self, x: Any) -> Real:
        """P(X = x)."""
        return exp(self.checked_log_density(x))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.search_quantile(p, upper, self.centre())

    @quiet
    def search_quantile(self, p: Real, upper: bool, start: Real) -> Real:
        """`tail_quantile` by a search outward from `start`."""
        log_p, sign = log(p), -1 if upper else 1

        def reached(k: Real) -> Real:  # a tail that equals p but for rounding counts
            return sign * (self.log_tail(k, upper) - log_p) >= 1e-14 * log_p

        return first_integer(reached, start, *self.support())
