"""What distributions of several numbers have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from conjugate import domains
from conjugate.domains import real
from conjugate.errors import InvalidPriorError, UnknownNameError, UnsupportedError, suggest
from conjugate.numerics.arrays import Array, Floats, Real, Seed, Shape
from conjugate.probability.distribution import Distribution
from conjugate.probability.parameters import require_labels
from conjugate.probability.univariate import Univariate


def _needs_one_number(question: str) -> Callable[..., NoReturn]:
    def refuse(self: "Multivariate", *args: Any, **kwargs: Any) -> NoReturn:
        path, _ = next(self.marginals(), ((0,), None))
        example = ", ".join(map(repr, path))
        raise UnsupportedError(
            f"{question} is a question about one number, but {type(self).__name__} describes "
            f"several: choose one first, as in .marginal({example}).{question}(...)"
        )

    refuse.__doc__ = "Refused: ask it of a `marginal`."
    return refuse


class Multivariate(Distribution):
    """A distribution of a vector, a matrix or several named parts."""

    labels: tuple[Any, ...] | None = None
    """The names of the elements of a vector, or of the rows of a matrix."""

    def __attrs_post_init__(self) -> None:
        if self.event_shape:
            require_labels(self.labels, self.event_shape[0])
        super().__attrs_post_init__()

    @abstractmethod
    def marginal(self, which: Any, /) -> Any:
        """The distribution of one part, whatever the others are."""

    def _filled(self, value: Real, rank: int = 1) -> Array:
        """A value for each member of the batch or, with `rank` 2, a matrix for each vector."""
        return np.full(self.batch_shape + self.event_shape * rank, value, dtype=float)

    def _keys(self) -> Iterable[Any]:
        """The arguments that `marginal` takes."""
        return self.labels or range(self.event_shape[0] if self.event_shape else 0)

    def marginals(self) -> Iterator[tuple[tuple[Any, ...], Univariate]]:
        for key in self._keys():
            for path, part in self.marginal(key).marginals():
                yield (key, *path), part

    def mode(self) -> Any:
        """Where the density is highest, if a formula gives it."""
        raise self._no_formula("mode")

    def entropy(self) -> Floats:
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
            return self._counterpart(stats)
        except (ValueError, AttributeError) as error:
            raise UnsupportedError(f"scipy.stats cannot hold {self!r}: {error}") from error

    def _counterpart(self, stats: Any) -> Any:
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


class Vector(Multivariate):
    """A distribution of a vector, whose elements may have `labels`."""

    @abstractmethod
    def _element(self, index: int) -> Univariate:
        """The distribution of the element at an unchecked position."""

    @abstractmethod
    def var(self) -> Array:
        """The variance of each element: inf or nan where it does not exist."""

    @abstractmethod
    def cov(self) -> Array:
        """The covariance matrix: inf or nan where it does not exist."""

    def std(self) -> Array:
        """The standard deviation of each element."""
        return np.sqrt(self.var())

    def rvs(
        self, size: int | Shape | None = None, random_state: Seed = None, *, rng: Seed = None
    ) -> Array:
        return np.asarray(super().rvs(size, random_state, rng=rng))

    def checked_value(self, x: Any) -> Any:
        if self.labels:
            x = domains.per_category(real).arrange(x, domains.Source("x"), {"labels": self.labels})
        return super().checked_value(x)

    def marginal(self, which: Any, /) -> Univariate:
        """The distribution of one element, given its label or its index.

        Where the labels are themselves numbers, a number is a label.
        """
        return self._element(position(which, self.event_shape[0], self.labels))

    def marginals(self) -> Iterator[tuple[tuple[Any, ...], Univariate]]:
        return (((key,), self._element(index)) for index, key in enumerate(self._keys()))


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


def shape_of_vector(name: str, vector: Array, matrix: Any) -> Shape:
    """The shape of one vector, which must fit the `Covariance` that goes with it."""
    if vector.shape[-1] != matrix.dimension:
        raise InvalidPriorError(
            f"{name} has shape {vector.shape}, but must be a vector of length {matrix.dimension}"
        )
    return vector.shape[-1:]


def per_vector(value: Real) -> Array:
    """One number for each member of a batch, ready to broadcast against its vectors."""
    return np.asarray(value)[..., None]


def per_matrix(value: Real) -> Array:
    """One number for each member of a batch, ready to broadcast against its matrices."""
    return np.asarray(value)[..., None, None]
