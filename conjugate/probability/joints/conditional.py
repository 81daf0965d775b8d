"""A joint distribution from one unknown, and another given it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import Real, Shape
from conjugate.numerics.elementwise import quiet
from conjugate.probability.from_scipy import adapt
from conjugate.probability.joints.joint import Joint
from conjugate.probability.mixtures.compound import compound
from conjugate.probability.parameters import derived, frozen, parameter


def _two_steps(name: str, steps: Any) -> dict[str, Any]:
    if not isinstance(steps, Mapping) or len(steps) != 2 or not callable([*steps.values()][1]):
        raise InvalidPriorError(
            f"{name} is {steps!r:.200}, but must map one name to a distribution, and then "
            "another to a function that gives its distribution given the first"
        )
    (first, distribution), (second, given) = steps.items()
    return {first: adapt(distribution), second: given}


@frozen
class Conditional(Joint):
    """p(a, b) = p(a) p(b | a).

    Parameters
    ----------
    steps
        ``{"a": distribution, "b": function}``. The function takes an array of values of a, and
        gives the distribution of b at each.
    second
        The marginal distribution of b, if it is known. Without it, a is integrated out.

    Examples
    --------
    >>> from conjugate.probability import Gamma, Poisson
    >>> round(Conditional({"rate": Gamma(3, 2), "count": Poisson}).marginal("count").pmf(0), 8)
    0.2962963
    """

    steps: Mapping[str, Any] = parameter(_two_steps)
    second: Any = None
    names: tuple[str, ...] = derived(lambda self: tuple(self.steps))

    def _broadcast_parameters(self) -> Shape:
        return np.broadcast_shapes(self._first.batch_shape, self._typical.batch_shape)

    @property
    def _first(self) -> Any:
        return self.steps[self.names[0]]

    def _given(self, first: Real) -> Any:
        return adapt(self.steps[self.names[1]](first))

    @cached_property
    def _typical(self) -> Any:
        return self._given(self._first.centre())

    @cached_property
    def _integrated(self) -> Any:
        return compound(self._first, self.steps[self.names[1]])

    def part(self, name: str) -> Any:
        if name == self.names[0]:
            return self._first
        return self._integrated if self.second is None else adapt(self.second)

    def centre(self) -> dict[str, Any]:
        return {self.names[0]: self._first.centre(), self.names[1]: self._typical.centre()}

    @quiet
    def log_density(self, x: Real) -> Real:
        first, second = (x[name] for name in self.names)
        of_first = self._first.log_density(first)
        # Where the first is impossible, the function may refuse it.
        is_possible = np.reshape(
            np.isfinite(of_first), np.shape(of_first) + (1,) * len(self._first.event_shape)
        )
        return of_first + self._given(
            np.where(is_possible, first, self._first.centre())
        ).log_density(second)

    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        first = self._first.draw(shape, rng)
        return {self.names[0]: first, self.names[1]: self._given(first).draw(shape, rng)}
