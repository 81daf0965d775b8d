"""What the framework asks of every distribution."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from conjugate import notation
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import (
    Real,
    Seed,
    Shape,
    generator,
    plain,
    require_room,
    whole_number,
)
from conjugate.probability.checks import answered, broadcast, points


class Distribution(ABC):
    """A distribution, or a batch of them when its parameters are arrays.

    Values broadcast against ``batch_shape`` as in NumPy, with the axes of one value last.
    A joint distribution's value is a dict.
    """

    discrete: bool = False
    event_shape: Shape = ()
    parameters: tuple[str, ...] = ()
    """The attributes that define it, named as in its constructor."""

    @property
    @abstractmethod
    def batch_shape(self) -> Shape:
        """The shape to which the parameters broadcast."""

    @abstractmethod
    def log_density(self, x: Real) -> Real:
        """The log density or mass at ``x``: floats, unchecked, and a category as its index."""

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        """Draws of shape ``(*shape, *event_shape)``, where ``batch_shape`` broadcasts to ``shape``.

        A draw is always a value at which ``log_density`` is finite, never a rounded-off boundary.
        """

    @abstractmethod
    def centre(self) -> Real:
        """A cheap point in the bulk, strictly inside the support, where the density is finite."""

    @abstractmethod
    def mean(self) -> Real:
        """The expected value: inf or nan where it does not exist."""

    def rvs(self, size: int | Shape | None = None, random_state: Seed = None) -> Any:
        """Random draws. As in scipy, ``size`` includes the batch axes."""
        draws = self.draw(self.draw_shape(size), generator(random_state))
        if isinstance(draws, dict):
            return {name: plain(value) for name, value in draws.items()}
        return plain(draws)

    def draw_shape(self, size: int | Shape | None) -> Shape:
        """A user's `size`, checked, as the shape to pass to `draw`."""
        shape = batch = self.batch_shape
        if size is not None:
            sizes = size if isinstance(size, tuple | list) else (size,)
            shape = tuple(whole_number("size", length) for length in sizes)
            if broadcast("size", shape, batch) != shape:
                raise InvalidDataError(f"size is {size}, but must end in the batch shape {batch}")
        require_room("the draws", *shape, *self.event_shape)
        return shape

    def checked_log_density(self, x: Any) -> Real:
        """`log_density` at a value that a user gave: what ``logpdf`` and ``logpmf`` return."""
        return answered(self, self.log_density(self.checked_value(x)))

    def checked_value(self, x: Any) -> Any:
        """A user's value as floats that broadcast against the batch."""
        x = points(x)
        if type(x) is not float or self.event_shape:
            shape = np.shape(x)
            split = len(shape) - len(self.event_shape)
            if shape[split:] != self.event_shape:
                raise InvalidDataError(f"x has shape {shape}, but must end in {self.event_shape}")
            broadcast("x", shape[:split], self.batch_shape)
        return x

    def __repr__(self) -> str:
        with np.printoptions(threshold=12):
            shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.parameters)
        return f"{type(self).__name__}({shown})"

    def _notation_(self) -> notation.Math:
        shown = {name: getattr(self, name) for name in self.parameters}
        return notation.call(type(self).__name__, shown)

    def _repr_latex_(self) -> str:
        return notation.for_notebook(self)
