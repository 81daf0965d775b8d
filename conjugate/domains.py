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

from conjugate.data import names
from conjugate.data.columns import (
    NUMBER_TYPES,
    as_array,
    as_floats,
    first_true,
    is_frame,
    is_missing,
)
from conjugate.data.columns import Source as Source
from conjugate.errors import ConjugateError, InvalidDataError, InvalidPriorError, suggest
from conjugate.numerics.arrays import Array, Real, Shape, plain, require_room

Known: TypeAlias = Mapping[str, Any]

DIMENSION = "dimension"
"""The name of a family's one dimension: the length of its vectors, the side of its matrices."""


class Domain(ABC):
    """A set of allowed values."""

    axes: tuple[str, ...] = ()  # the names of the axes of one value

    def __init_subclass__(cls) -> None:
        # A subclass with rules of its own cannot use the quick tests of its base.
        if vars(cls).keys() & {"contains", "encode"}:
            for name in {"admits", "admits_all"} - vars(cls).keys():
                setattr(cls, name, getattr(Domain, name))

    @abstractmethod
    def contains(self, values: Real, known: Known) -> Real:
        """Which of these encoded values are allowed. NaN never is."""

    @abstractmethod
    def describe(self, known: Known) -> str:
        """What is allowed, to follow the words "must be"."""

    def event_shape(self, known: Known) -> Shape:
        """The shape of one value."""
        return tuple(map(known.__getitem__, self.axes))

    def batch_shape(self, values: Real) -> Shape:
        """The shape of some values, their own axes aside."""
        shape: Shape = getattr(values, "shape", ())
        return shape[: len(shape) - len(self.axes)]

    def arrange(self, given: Any, source: Source, known: Known) -> Any:
        """The container before it becomes an array, its named elements in the labels' order."""
        if not self.axes or type(given) is np.ndarray:
            return given
        names.refuse_categorical(given, source)
        if self._is_one_column(given, known):
            return given
        labels = known.get("labels") if self.axes[-1] == DIMENSION else None
        if self.axes == (DIMENSION, DIMENSION):
            return names.matrix_by_name(given, labels, source)
        return names.by_name(given, labels, source)

    def names_in(self, given: Any, known: Known) -> tuple[Any, ...] | None:
        """The names of the elements of these vectors, for a belief without labels to adopt."""
        found = None if self._is_one_column(given, known) else names.own_names(given)
        return found if found and len(found) == known[DIMENSION] else None

    def _is_one_column(self, given: Any, known: Known) -> bool:
        """Whether a pandas Series lists vectors of one element, so that its index names rows."""
        return known.get(DIMENSION) == 1 and getattr(given, "ndim", 0) == 1

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        """What the user gave, as the floats that a family computes with; NaN where missing."""
        return as_floats(given, source)

    def admits(self, value: float, known: Known) -> bool:
        """True if this lone number is certainly allowed. False means that `check` must decide."""
        return False

    def admits_all(self, values: Array, known: Known) -> bool:
        """`admits`, for a whole array as the caller gave it."""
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
        if type(given) in NUMBER_TYPES and self.admits(given, known):
            return float(given)
        values = self.read_unchecked(given, source, known)
        if not self.admits_all(values, known):
            self.check(values, source, known)
        return plain(values)

    def read_unchecked(self, given: Any, source: Source, known: Known) -> Array:
        """One argument as a new array of encoded values, with the axes that the domain has."""
        array = as_array(self.arrange(given, source, known), source)
        if array.ndim < len(self.axes) or 0 in array.shape[array.ndim - len(self.axes) :]:
            kind = "a vector" if len(self.axes) == 1 else "a matrix"
            raise source.fault(f"has shape {array.shape}, but must be {kind}")
        return np.array(self.encode(array, source, known))

    def fault_in(self, values: Real, name: str, known: Known) -> str:
        """What is wrong with a hyperparameter that has left the domain."""
        index = first_true(~np.asarray(self.contains(values, known)))
        value = np.asarray(values)[index]
        return f"{name}{list(index) or ''} is {value:g}, not {self.describe(known)}"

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
        if self.floor:
            inside = inside & (values >= known[self.floor])
        if self.ceiling:
            inside = inside & (values <= known[self.ceiling])
        if self.exposure:
            inside = inside & ((values == 0) | (known[self.exposure] > 0))
        if self.total:
            inside = inside & np.expand_dims(np.sum(values, axis=-1) == known[self.total], -1)
        return inside

    def admits(self, value: float, known: Known) -> bool:
        if self.axes or not self.least <= value <= self.most or (self.whole and value % 1):
            return False
        return not self.is_relative or self._has_bounds(value, value, known)

    def admits_all(self, values: Array, known: Known) -> bool:
        """The two extremes decide, which needs no temporary array."""
        kind = values.dtype.kind
        if kind not in "biuf" or not values.size:
            return False
        if (
            self.whole
            and kind == "f"
            and not np.logical_and.reduce(values == np.rint(values), None)
        ):
            return False
        is_unbounded = -self.low == self.high == math.inf and not self.is_relative
        if is_unbounded and values.dtype.char == "d" and (values.flags.forc or values.size < 999):
            flat = values.ravel("K")
            return math.isfinite(np.vdot(flat, flat))  # one pass, not two
        smallest = float(np.minimum.reduce(values, None))
        largest = float(np.maximum.reduce(values, None))
        if not (self.least <= smallest and largest <= self.most):
            return False
        return not self.is_relative or self._has_bounds(smallest, largest, known)

    def _has_bounds(self, smallest: float, largest: float, known: Known) -> bool:
        """Whether the named bounds are lone numbers that these extremes respect."""
        if self.floor and not (type(floor := known.get(self.floor)) is float and floor <= smallest):
            return False
        if self.ceiling and not (type(top := known.get(self.ceiling)) is float and largest <= top):
            return False
        if self.exposure and not (type(size := known.get(self.exposure)) is float and size > 0):
            return False
        return not self.total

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
        return names.tally_by_name(given, known.get("labels"), known.get(DIMENSION), source)

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        """A category's counts lie together in memory: NumPy sums short rows slowly."""
        values = as_floats(given, source)
        return np.asfortranarray(values) if values.ndim == 2 and values.shape[1] < 16 else values

    def names_in(self, given: Any, known: Known) -> tuple[Any, ...] | None:
        """Only a table's names are adopted: the order of a tally's keys is an accident."""
        return super().names_in(given, known) if is_frame(given) else None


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
            raise source.fault(f"has shape {matrix.shape}, but must be square")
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
            complaint = f"has an eigenvalue of {lowest.min():.6g}, but must be positive definite"
            raise source.fault(complaint, index) from None

    def contains(self, values: Real, known: Known) -> Real:
        inside = np.isfinite(values)
        if not values.diagonal(0, -2, -1).all():
            inside = inside & ((values != 0) | ~np.eye(values.shape[-1], dtype=bool))
        return inside

    def describe(self, known: Known) -> str:
        return "part of a symmetric positive-definite matrix"

    def fault_in(self, values: Real, name: str, known: Known) -> str:
        """A 0 on the factor's diagonal marks a column that the earlier ones determine."""
        *member, row, column = first_true(~np.asarray(self.contains(values, known)))
        factor, labels = values[tuple(member)], known.get("labels") or range(values.shape[-1])
        if row != column or not factor.any() or not np.isfinite(factor).all():
            return super().fault_in(values, name, known)
        target, earlier = factor[:column, column], factor[:column, :column]
        sizes = np.linalg.norm(earlier, axis=0)
        parts = np.linalg.lstsq(earlier / (sizes + (sizes == 0)), target)[0]
        others = [labels[i] for i in np.flatnonzero(abs(parts) > 1e-8 * np.linalg.norm(target))]
        if not others:
            return f"column {labels[column]!r} has not varied in the data so far"
        listed = ", ".join(map(repr, others[:10]))
        return f"in the data so far, column {labels[column]!r} is collinear with {listed}"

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
            raise source.fault(f"must hold labels: {error}") from error
        if unknown := {cell for cell in strangers if not is_missing(cell)}:
            bad = np.reshape([cell in unknown for cell in cells], given.shape)
            hint = suggest(given[first_true(bad)], labels)
            source.refuse(given, bad, f"one of the labels; {hint}")
        index_of |= dict.fromkeys(strangers, math.nan)
        return np.fromiter(map(index_of.__getitem__, cells), float, given.size).reshape(given.shape)

    def contains(self, values: Real, known: Known) -> Real:
        return count.contains(values, known) & (values < known[DIMENSION])

    def admits_all(self, values: Array, known: Known) -> bool:
        if known.get("labels") is not None:
            return False
        return count.admits_all(values, known) and bool(values.max() < known[DIMENSION])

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
            raise source.fault(f"is {given!r:.80}, but must be a sequence of names")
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
        raise Source(name, error).fault(f"has shape {number.shape}, but must be one number")
    return number


def read_dimension(name: str, given: Any, axes: int = 2) -> int:
    """The side of a prior's matrix or, with one axis, the length of its vector, checked."""
    side = int(read_number(name, given, positive_count, InvalidPriorError))
    require_room(f"a prior with this {name}", *[side] * axes)
    return side


def vector(element: Interval, axis: str = DIMENSION) -> Interval:
    """Vectors of such values, so that ``vector(vector(d))`` is a matrix, a list of its rows.

    All of a family's axes of one name have one length.
    """
    return attrs.evolve(element, axes=(axis, *element.axes))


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
