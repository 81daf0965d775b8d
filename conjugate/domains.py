"""The values that a hyperparameter, an observation or a covariate may take.

One declaration drives validation, error messages and the strategies that test a family.
A domain may refer by name to a covariate or a known constant; ``known`` holds their values.

>>> count.at_most("trials").read(7, Source("data"), {"trials": 5.0})
Traceback (most recent call last):
conjugate.errors.InvalidDataError: data is 7, but must be a whole number, at least 0, at most
trials (5)
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import attrs
import numpy as np

from conjugate.data.columns import Source as Source
from conjugate.data.columns import as_array, as_floats, first_true, is_missing
from conjugate.errors import ConjugateError, InvalidDataError, InvalidPriorError, suggest
from conjugate.numerics.arrays import Array, Real, plain, require_room

Known: TypeAlias = Mapping[str, Any]

DIMENSION = "dimension"
"""The name of a family's one dimension: the length of its vectors, the side of its matrices."""


class Domain(ABC):
    """A set of allowed values."""

    axes: tuple[str, ...] = ()  # the names of the axes of one value

    @abstractmethod
    def contains(self, values: Real, known: Known) -> Real:
        """Which of these encoded values are allowed. NaN never is."""

    @abstractmethod
    def describe(self, known: Known) -> str:
        """What is allowed, to follow the words "must be"."""

    def arrange(self, given: Any, source: Source, known: Known) -> Any:
        """The container before it becomes an array: the chance to order it by its labels."""
        return given

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        """What the user gave, as the floats that a family computes with; NaN where missing."""
        return as_floats(given, source)

    def admits(self, value: float, known: Known) -> bool:
        """A quick yes for one plain number that needs no encoding. A no decides nothing."""
        return False

    def check(self, values: Array, source: Source, known: Known) -> None:
        """Raise an error about the first encoded value that is not allowed."""
        bad = ~np.asarray(self.contains(values, known))
        if bad.any():
            index = source.first(bad)
            there = {
                name: np.broadcast_to(value, bad.shape)[index]
                for name, value in known.items()
                if isinstance(value, np.ndarray) and value.ndim == bad.ndim
                if all(size in (1, full) for size, full in zip(value.shape, bad.shape, strict=True))
            }
            source.refuse(values, bad, self.describe({**known, **there}))

    def read(self, given: Any, source: Source, known: Known) -> Any:
        """One argument, checked, as a float or a new array."""
        array = as_array(self.arrange(given, source, known), source)
        if array.ndim < len(self.axes) or 0 in array.shape[array.ndim - len(self.axes) :]:
            kind = "a vector" if len(self.axes) == 1 else "a matrix"
            raise source.error(f"{source.name} has shape {array.shape}, but must be {kind}")
        values = np.array(self.encode(array, source, known))
        self.check(values, source, known)
        return plain(values)

    def agree(self, first: Real, second: Real, rtol: float, spread: Real) -> Real:
        """Which values are equal to within ``rtol`` of the larger of their size and ``spread``."""
        size = np.maximum(np.maximum(np.abs(first), np.abs(second)), spread)
        return (first == second) | (np.abs(first - second) / size <= rtol)


@attrs.frozen(slots=False)
class Interval(Domain):
    """The finite numbers between two bounds."""

    low: float = -math.inf
    high: float = math.inf
    open: bool = False  # whether the bounds themselves are left out
    whole: bool = False
    period: float | None = None
    floor: str | None = None  # these four name a covariate or a known constant
    ceiling: str | None = None
    exposure: str | None = None
    total: str | None = None
    axes: tuple[str, ...] = ()

    least: float = attrs.field(init=False, repr=False)
    most: float = attrs.field(init=False, repr=False)
    is_relative: bool = attrs.field(init=False, repr=False)

    @is_relative.default
    def _names_a_bound(self) -> bool:
        return bool(self.floor or self.ceiling or self.exposure or self.total)

    @least.default
    def _least_float(self) -> float:
        return math.nextafter(self.low, math.inf) if self.open or math.isinf(self.low) else self.low

    @most.default
    def _most_float(self) -> float:
        is_open = self.open or math.isinf(self.high)
        return math.nextafter(self.high, -math.inf) if is_open else self.high

    def at_least(self, name: str) -> Self:
        """The values no smaller than the named covariate or constant."""
        return attrs.evolve(self, floor=name)

    def at_most(self, name: str) -> Self:
        """The values no larger than the named covariate or constant."""
        return attrs.evolve(self, ceiling=name)

    def per(self, name: str) -> Self:
        """Counts over the named exposure, of which there are none where it is zero."""
        return attrs.evolve(self, exposure=name)

    def adding_up_to(self, name: str) -> Self:
        """The vectors whose elements add up to the named covariate."""
        return attrs.evolve(self, total=name)

    def contains(self, values: Real, known: Known) -> Real:
        inside = (values >= self.least) & (values <= self.most)
        if self.whole:
            inside = inside & (np.floor(values) == values)
        return inside & self._meets_named_bounds(values, known)

    def admits(self, value: float, known: Known) -> bool:
        if self.axes or not self.least <= value <= self.most:
            return False
        if self.whole and not value.is_integer():
            return False
        return not self.is_relative or self._meets_named_bounds(value, known)

    def check(self, values: Array, source: Source, known: Known) -> None:
        if self.whole or self.is_relative or values.size < 1000 or not self._spans(values):
            super().check(values, source, known)

    def _spans(self, values: Array) -> bool:
        """A pass or two with no temporary array, which is far faster than comparing each value."""
        if math.isinf(self.low) and math.isinf(self.high) and values.flags.c_contiguous:
            return bool(np.isfinite(np.vdot(values, values)))
        return bool(values.min() >= self.least and values.max() <= self.most)

    def _meets_named_bounds(self, values: Real, known: Known) -> Real:
        inside = True
        if self.floor:
            inside = values >= known[self.floor]
        if self.ceiling:
            inside = inside & (values <= known[self.ceiling])
        if self.exposure:
            inside = inside & ((values == 0) | (known[self.exposure] > 0))
        if self.total:
            totals = np.sum(values, axis=-1) == known[self.total]
            inside = inside & np.expand_dims(totals, -1)
        return inside

    def describe(self, known: Known) -> str:
        if self.whole and (self.low, self.high) == (0, 1):
            return "0 or 1 (false or true)"
        parts = ["a whole number" if self.whole else "a finite number"]
        if self.low > -math.inf:
            parts.append(f"{'above' if self.open else 'at least'} {self.low:g}")
        if self.high < math.inf:
            parts.append(f"{'below' if self.open else 'at most'} {self.high:g}")
        if self.floor:
            parts.append(f"at least {self.floor} ({known[self.floor]:.15g})")
        if self.ceiling:
            parts.append(f"at most {self.ceiling} ({known[self.ceiling]:.15g})")
        if self.exposure:
            parts.append(f"and 0 where {self.exposure} is 0")
        if self.total:
            parts.append(f"in a row that adds up to {self.total}")
        return ", ".join(parts)

    def agree(self, first: Real, second: Real, rtol: float, spread: Real) -> Real:
        if self.period:
            second = second + self.period * np.round((first - second) / self.period)
        return super().agree(first, second, rtol, spread)


class PerCategory(Interval):
    """A number for each category. A dict, a pandas Series or a data frame is read by its keys."""

    def arrange(self, given: Any, source: Source, known: Known) -> Any:
        if isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
            return [self.arrange(row, source, known) for row in given]
        is_frame = hasattr(given, "columns")
        if not is_frame and not hasattr(given, "keys"):
            return given
        if not is_frame and not isinstance(given, Mapping) and as_array(given, source).ndim > 1:
            return given  # a column of whole rows
        index = getattr(given, "column_names", given.columns) if is_frame else given.keys()
        keys, labels = list(index), known.get("labels")
        if not labels and hasattr(index, "step") and keys == list(range(len(keys))):
            return given  # pandas' default numbering, so a short row has no zeros left out
        names = labels or range(known.get(DIMENSION, len(keys)))
        if set(keys) <= set(names) and len(set(keys)) == len(keys):
            found = {key: np.array(given[key], object) for key in keys}
            if len(shapes := {column.shape for column in found.values()} or {()}) > 1:
                raise source.error(f"the columns of {source.name} have different shapes: {shapes}")
            nothing = np.zeros(shapes.pop())
            return np.stack([found.get(name, nothing) for name in names], axis=-1)
        # Keys that cannot be categories say nothing of the order, unless they come from a tally.
        is_numbered = keys == list(range(len(names))) and not set(keys) & set(names)
        if is_numbered or (is_frame and not labels):
            return given
        raise source.error(
            f"{source.name} is keyed by {keys!r:.200}, but each key must be a different one of "
            f"the categories {list(names)!r:.200}"
            + ("" if labels else ". To name them, give labels")
        )


class DegreesOfFreedom(Domain):
    """Numbers above the dimension less 1, as a Wishart distribution needs."""

    def contains(self, values: Real, known: Known) -> Real:
        return np.isfinite(values) & (values > known[DIMENSION] - 1)

    def describe(self, known: Known) -> str:
        return f"a finite number above {known[DIMENSION] - 1}, the dimension less 1"


@attrs.frozen(slots=False)
class PositiveDefinite(Domain):
    """Symmetric positive-definite matrices M, held as the upper triangle R with ``R.T @ R = M``."""

    axes: tuple[str, ...] = (DIMENSION, DIMENSION)
    inverted: bool = False  # hold the factor of M's inverse, which is 0 for a flat prior

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        matrix = as_floats(given, source)
        if matrix.shape[-1] != matrix.shape[-2]:
            raise source.error(f"{source.name} has shape {matrix.shape}, but must be square")
        real.check(matrix, source, known)
        mirror, size = matrix.mT, np.sqrt(np.abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
        # Inverting a symmetric matrix leaves it asymmetric by about this much.
        crooked = np.abs(matrix / 2 - mirror / 2) > 1e-9 * size[..., None] * size[..., None, :]
        if crooked.any():
            across = mirror[first_true(crooked)]
            source.refuse(matrix, crooked, f"{across:.15g} for the matrix to be symmetric")
        try:
            symmetric = matrix / 2 + mirror / 2
            if self.inverted:  # reversing the axes factors M as U @ U.T, with U upper triangular
                return np.linalg.inv(
                    np.linalg.cholesky(symmetric[..., ::-1, ::-1])[..., ::-1, ::-1]
                )
            return np.linalg.cholesky(symmetric).mT
        except np.linalg.LinAlgError:
            lowest = np.linalg.eigvalsh(matrix)[..., 0]
            index = first_true(lowest == lowest.min())
            raise source.error(
                f"{source.place(index)} has an eigenvalue of {lowest.min():.6g}, "
                "but must be positive definite"
            ) from None

    def contains(self, values: Real, known: Known) -> Real:
        return np.isfinite(values) & ((values != 0) | ~np.eye(values.shape[-1], dtype=bool))

    def describe(self, known: Known) -> str:
        return "part of a symmetric positive-definite matrix"

    def agree(self, first: Real, second: Real, rtol: float, spread: Real) -> Real:
        """Compares the matrices, not their factors, each entry on the scale of its diagonals."""
        size = np.linalg.norm(first, axis=-2)
        scale = size[..., None] * size[..., None, :]
        return super().agree(first.mT @ first, second.mT @ second, rtol, scale)


class CovarianceMatrix(PositiveDefinite):
    """Symmetric positive-definite matrices held as they are, as suits a known constant."""

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        super().encode(given, source, known)
        matrix = as_floats(given, source)
        return np.asarray(matrix / 2 + matrix.mT / 2)


class Category(Domain):
    """One of the constant ``labels``, or else an index from 0. A family sees the index."""

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        if (labels := known.get("labels")) is None:
            return as_floats(given, source)
        index_of = {label: float(index) for index, label in enumerate(labels)}
        if given.dtype.kind == "M":  # as a list, nanosecond dates would be integers
            given = given.astype("datetime64[us]") if "ns" in given.dtype.name else given
        cells = given.ravel().tolist()
        try:
            strangers = set(cells) - index_of.keys()
        except TypeError as error:
            raise source.error(f"{source.name} must hold labels: {error}") from error
        if unknown := {cell for cell in strangers if not is_missing(cell)}:
            bad = np.reshape([cell in unknown for cell in cells], given.shape)
            hint = suggest(given[first_true(bad)], labels)
            source.refuse(given, bad, f"one of the labels; {hint}")
        index_of |= dict.fromkeys(strangers, math.nan)
        return np.fromiter(map(index_of.__getitem__, cells), float, given.size).reshape(given.shape)

    def contains(self, values: Real, known: Known) -> Real:
        return count.contains(values, known) & (values < known[DIMENSION])

    def describe(self, known: Known) -> str:
        if known.get("labels") is not None:
            return "one of the labels"
        return f"a category's index, from 0 to {known[DIMENSION] - 1}"


class Labels(Domain):
    """Distinct names, one for each element of a vector, or None."""

    axes = (DIMENSION,)

    def read(self, given: Any, source: Source, known: Known) -> tuple[Any, ...] | None:
        if given is None:
            return None
        # Every question to a belief passes its labels through here again, and there may be many.
        is_plain = type(given) is tuple and set(map(type, given)) in ({str}, {int})
        if is_plain and len(set(given)) == len(given):
            return tuple(given)
        array = as_array(given, source)
        if array.ndim != 1:
            raise source.error(f"{source.name} is {given!r}, but must be a sequence of names")
        labels = np.fromiter((v.item() if isinstance(v, np.generic) else v for v in array), object)
        self.check(labels, source, known)
        return tuple(labels)

    def contains(self, values: Real, known: Known) -> Real:
        usable = [getattr(v, "__hash__", None) and not is_missing(v) for v in values]
        first_at = {v: i for i, v in reversed(list(enumerate(values))) if usable[i]}
        return np.array([bool(usable[i]) and first_at[v] == i for i, v in enumerate(values)], bool)

    def describe(self, known: Known) -> str:
        return "a name that no earlier label has"


def read_number(
    name: str, given: Any, domain: Interval, error: type[ConjugateError] = InvalidDataError
) -> float:
    """An option that is one number, checked."""
    number = domain.read(given, Source(name, error), {})
    if not isinstance(number, float):
        raise error(f"{name} has shape {number.shape}, but must be one number")
    return number


def read_dimension(name: str, given: Any) -> int:
    """The side of a prior's matrix, checked."""
    side = int(read_number(name, given, positive_count, InvalidPriorError))
    require_room(f"a matrix of side {name}", side, side)
    return side


def vector(element: Interval, axis: str = DIMENSION) -> Interval:
    """Vectors of such numbers. All of a family's axes of one name have one length."""
    return attrs.evolve(element, axes=(axis,))


def per_category(element: Interval) -> Interval:
    """Vectors of such numbers, which may also be given by the constant ``labels``."""
    return PerCategory(element.low, element.high, element.open, element.whole, axes=(DIMENSION,))


real = Interval()
positive = Interval(low=0.0, open=True)
non_negative = Interval(low=0.0)
probability = Interval(0.0, 1.0)
open_unit = Interval(0.0, 1.0, open=True)
count = Interval(low=0.0, whole=True)
positive_count = Interval(low=1.0, whole=True)
boolean = Interval(0.0, 1.0, whole=True)
angle = Interval(period=2 * math.pi)
positive_definite = PositiveDefinite()
inverse_positive_definite = PositiveDefinite(inverted=True)
covariance_matrix = CovarianceMatrix()
degrees_of_freedom = DegreesOfFreedom()
category = Category()
labels = Labels()
