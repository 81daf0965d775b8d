"""What the framework asks of every distribution."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from conjugate import notation
from conjugate.errors import ConvergenceError, InvalidDataError, InvalidPriorError
from conjugate.numerics.arrays import (
    Floats,
    Real,
    Seed,
    Shape,
    generator,
    plain,
    require_room,
    whole_number,
)
from conjugate.numerics.elementwise import exp
from conjugate.numerics.functions import map_values
from conjugate.probability.parameters import batch_shape_of, broadcast, points, same

_SHOWN = 12
"""The most elements of an array, or labels, that a repr shows in full."""


class Distribution(ABC):
    """A distribution, or a batch of them when its parameters are arrays.

    Values broadcast against `batch_shape` as in NumPy, with the axes of one value last.
    A joint distribution's value is a dict. Two distributions of one class are equal if their
    `parameters` are.
    """

    discrete: bool = False
    """True if each value has a probability, and False if it has a density."""

    event_shape: Shape = ()
    """The shape of one value."""

    parameters: ClassVar[tuple[str, ...]] = ()
    """The attributes that define it, named as in its constructor."""

    _own_axes: ClassVar[Mapping[str, int]] = {}

    def __attrs_post_init__(self) -> None:
        for value in self.__dict__.values():
            if type(value) is not float:  # plain numbers leave the batch shape at ()
                self.__dict__["batch_shape"] = self._broadcast_parameters()
                break

    @cached_property
    def batch_shape(self) -> Shape:
        """The shape to which the parameters broadcast."""
        return self._broadcast_parameters()

    def _broadcast_parameters(self) -> Shape:
        shape: Shape = ()
        for name in self.parameters:
            if type(value := getattr(self, name)) is not float:
                own = batch_shape_of(value, self._own_axes.get(name, 0))
                shape = broadcast(name, own, shape, InvalidPriorError)
        return shape

    def _with(self, **changes: Any) -> Self:
        """`attrs.evolve`, which a type checker cannot tell applies."""
        return attrs.evolve(self, **changes)  # type: ignore[misc]

    def _per_member(self, value: Real) -> Floats:
        """A number for each member of the batch."""
        return np.full(self.batch_shape, value, dtype=float) if self.batch_shape else float(value)

    @abstractmethod
    def log_density(self, x: Real) -> Real:
        """The log density or mass at `x`: floats, unchecked, and a category as its index."""

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        """Draws of shape ``(*shape, *event_shape)``, where `batch_shape` broadcasts to `shape`.

        A draw is always a value at which `log_density` is finite, never a rounded-off boundary.
        """

    @abstractmethod
    def centre(self) -> Real:
        """A cheap point in the bulk, strictly inside the support, where the density is finite."""

    @abstractmethod
    def mean(self) -> Real:
        """The expected value: inf or nan where it does not exist."""

    def marginals(self) -> Iterator[tuple[tuple[Any, ...], Any]]:
        """Each number in a value that has a marginal: its path, and its `Univariate`.

        The path holds the arguments of `marginal`. It is empty for a distribution of one number.
        """
        return iter(())

    def rvs(
        self, size: int | Shape | None = None, random_state: Seed = None, *, rng: Seed = None
    ) -> Any:
        """Random draws. As in scipy, `size` includes the batch axes, and the seed has two names."""
        if rng is not None and random_state is not None:
            raise InvalidDataError("`rng` and `random_state` are the same thing: give only one")
        shape = batch = self.batch_shape
        if size is not None:
            sizes = size if isinstance(size, tuple | list) else (size,)
            shape = tuple(whole_number("size", length) for length in sizes)
            if broadcast("size", shape, batch) != shape:
                raise InvalidDataError(f"size is {size}, but must end in the batch shape {batch}")
        self._require_room(shape)
        draws = self.draw(shape, generator(random_state if rng is None else rng))
        return map_values(plain, draws) if type(draws) is dict else plain(draws)

    def _require_room(self, shape: Shape) -> None:
        require_room("the draws", *shape, *self.event_shape)

    def checked_value(self, x: Any) -> Any:
        """A value that a user gave, checked, in the form that `log_density` takes."""
        x = points(x)
        if type(x) is not float or self.event_shape:
            shape = np.shape(x)
            split = len(shape) - len(self.event_shape)
            if shape[split:] != self.event_shape:
                raise InvalidDataError(f"x has shape {shape}, but must end in {self.event_shape}")
            broadcast("x", shape[:split], self.batch_shape)
        return x

    def _checked_log_density(self, x: Any) -> Floats:
        return self._never_nan(self.log_density(self.checked_value(x)))

    def _never_nan(self, log_probability: Real) -> Floats:
        value = plain(log_probability)
        if value != value if type(value) is float else np.isnan(value).any():
            raise ConvergenceError(f"the arithmetic of {self!r} overflows a float here")
        return value

    def _arguments(self) -> dict[str, Any]:
        """What is printed, and compared for equality."""
        given = {name: getattr(self, name) for name in self.parameters}
        return {name: value for name, value in given.items() if value is not None}

    def __eq__(self, other: Any) -> bool:
        if type(other) is not type(self) or not self.parameters:
            return self is other
        return same(self._arguments(), other._arguments())

    def __hash__(self) -> int:
        numbers = (it for it in self._arguments().values() if isinstance(it, float | int))
        return hash((type(self), *numbers))

    def __repr__(self) -> str:
        with np.printoptions(threshold=_SHOWN):
            shown = ", ".join(f"{name}={_brief(it)}" for name, it in self._arguments().items())
        return f"{type(self).__name__}({shown})"

    def _notation_(self) -> notation.Math:
        shown = {name: it for name, it in self._arguments().items() if name != "names"}
        return notation.call(type(self).__name__, shown)

    def _repr_latex_(self) -> str:
        return notation.for_notebook(self)


def _brief(value: Any) -> str:
    if isinstance(value, tuple) and len(value) > _SHOWN:
        return f"({', '.join(map(repr, value[:3]))}, ..., {value[-1]!r})"
    return repr(value)


class HasDensity(Distribution):
    """The public names of `log_density`, where the values are continuous."""

    def logpdf(self, x: Any) -> Floats:
        """The log density at `x`."""
        return self._checked_log_density(x)

    def pdf(self, x: Any) -> Floats:
        """The density at `x`."""
        return plain(exp(self._checked_log_density(x)))


class HasMass(Distribution):
    """The public names of `log_density`, where the values are discrete."""

    def logpmf(self, x: Any) -> Floats:
        """log P(X = x)."""
        return self._checked_log_density(x)

    def pmf(self, x: Any) -> Floats:
        """P(X = x)."""
        return plain(exp(self._checked_log_density(x)))
