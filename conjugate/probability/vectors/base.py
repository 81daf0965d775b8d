"""What distributions of several numbers have in common."""

from abc import abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from conjugate.data.columns import Source
from conjugate.domains import per_category, real
from conjugate.errors import InvalidPriorError, UnknownNameError, UnsupportedError, suggest
from conjugate.numerics.arrays import Array, Real, Shape, plain
from conjugate.numerics.elementwise import exp
from conjugate.probability.checks import broadcast
from conjugate.probability.distribution import Distribution
from conjugate.probability.univariate import Univariate


def _needs_one_number(question: str) -> Callable[..., NoReturn]:
    def refuse(self: "Multivariate", *args: Any, **kwargs: Any) -> NoReturn:
        choice = self.example_marginal()
        raise UnsupportedError(
            f"{question} is a question about one number, but {type(self).__name__} describes "
            f"several: choose one first, as in .marginal({choice}).{question}(...)"
        )

    refuse.__doc__ = "Refused: ask it of a `marginal`."
    return refuse


class Multivariate(Distribution):
    """A distribution of a vector, a matrix or several named parts."""

    @property
    def batch_shape(self) -> Shape:
        return self._batch_shape

    def set_batch_shape(self, **shapes: Shape) -> None:
        """Record the shape to which the parameters broadcast, their own axes aside."""
        self._batch_shape: Shape = ()
        for name, shape in shapes.items():
            self._batch_shape = broadcast(
                f"the batch of {name}", shape, self._batch_shape, error=InvalidPriorError
            )

    def per_member(self, value: Real, own_shape: Shape = ()) -> Real:
        """`value`, whose own axes have this shape, for each member of the batch."""
        return plain(np.full(self.batch_shape + own_shape, value, dtype=float))

    @abstractmethod
    def marginal(self, which: Any, /) -> Any:
        """The distribution of one part, whatever the others are."""

    def example_marginal(self) -> str:
        """Arguments of `marginal` that lead to one number, for a message."""
        return "0"

    def mode(self) -> Any:
        """Where the density is highest, if a formula gives it."""
        raise self._no_formula("mode")

    def entropy(self) -> Real:
        """-E log p(X), in nats, if a formula gives it."""
        raise self._no_formula("entropy")

    def _no_formula(self, question: str) -> UnsupportedError:
        return UnsupportedError(
            f"no formula gives the {question} of a {type(self).__name__}, which describes several "
            "numbers: ask it of a marginal, or estimate it from rvs()"
        )

    def to_scipy(self) -> Any:
        """The same distribution as a frozen ``scipy.stats`` one, which is never a batch."""
        if self.batch_shape:
            raise UnsupportedError(
                f"scipy.stats holds one such distribution, not a batch of {self.batch_shape}"
            )
        from scipy import stats

        try:
            return self.counterpart(stats)
        except (ValueError, AttributeError) as error:
            raise UnsupportedError(f"scipy.stats cannot hold {self!r}: {error}") from error

    def counterpart(self, stats: Any) -> Any:
        """The frozen distribution from the module `stats`."""
        raise ValueError("it has no such distribution")

    cdf = _needs_one_number("cdf")
    logcdf = _needs_one_number("logcdf")
    sf = _needs_one_number("sf")
    logsf = _needs_one_number("logsf")
    ppf = _needs_one_number("ppf")
    isf = _needs_one_number("isf")
    median = _needs_one_number("median")
    interval = _needs_one_number("interval")
    hdi = _needs_one_number("hdi")
    support = _needs_one_number("support")
    expect = _needs_one_number("expect")


class HasDensity(Distribution):
    """The public names of `log_density`, where the values are continuous."""

    def logpdf(self, x: Any) -> Real:
        """The log density at `x`."""
        return self.checked_log_density(x)

    def pdf(self, x: Any) -> Real:
        """The density at `x`."""
        return exp(self.checked_log_density(x))


class Vector(Multivariate):
    """A distribution of a vector, whose elements may have `labels`."""

    labels: tuple[Any, ...] | None = None

    @abstractmethod
    def element(self, index: int) -> Univariate:
        """The distribution of the element at an unchecked position."""

    @abstractmethod
    def var(self) -> Real:
        """The variance of each element: inf or nan where it does not exist."""

    @abstractmethod
    def cov(self) -> Real:
        """The covariance matrix: inf or nan where it does not exist."""

    def checked_value(self, x: Any) -> Any:
        if self.labels:
            x = per_category(real).arrange(x, Source("x"), {"labels": self.labels})
        return super().checked_value(x)

    def std(self) -> Real:
        """The standard deviation of each element."""
        return np.sqrt(self.var())

    def marginal(self, which: Any, /) -> Univariate:
        """The distribution of one element, given its label or its index.

        Where the labels are themselves numbers, a number is a label.
        """
        return self.element(position(which, self.event_shape[0], self.labels))

    def example_marginal(self) -> str:
        return repr(self.labels[0]) if self.labels else "0"


def position(which: Any, size: int, labels: tuple[Any, ...] | None = None) -> int:
    """Where the element with this label or index is, among `size`."""
    if labels and not isinstance(which, np.ndarray) and which in labels:
        return labels.index(which)
    by_index = not labels or not any(isinstance(label, Integral | float) for label in labels)
    is_index = isinstance(which, Integral) and not isinstance(which, bool | np.timedelta64)
    if by_index and is_index and -size <= int(which) < size:
        return int(which) % size
    hint = suggest(which, labels) if labels else f"the indices run from 0 to {size - 1}"
    raise UnknownNameError(f"there is no element {which!r}; {hint}")


def vectors(name: str, value: Real, size: int | None = None) -> Array:
    """A checked parameter that must also be a vector, or a batch of them."""
    shape = np.shape(value)
    if not shape or not shape[-1] or size not in (None, shape[-1]):
        wanted = f"a vector of length {size}" if size else "a vector"
        raise InvalidPriorError(f"{name} has shape {shape}, but must be {wanted}")
    return np.asarray(value)


def per_vector(value: Real) -> Array:
    """One number for each member of a batch, ready to broadcast against its vectors."""
    return np.asarray(value)[..., None]


def per_matrix(value: Real) -> Array:
    """One number for each member of a batch, ready to broadcast against its matrices."""
    return np.asarray(value)[..., None, None]
