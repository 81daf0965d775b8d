"""A joint distribution from one unknown, and another given it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import notation
from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import Real, Shape
from conjugate.probability.from_scipy import adapt
from conjugate.probability.joints.joint import TwoSteps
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
class Conditional(TwoSteps):
    """p(a, b) = p(a) p(b | a).

    Parameters
    ----------
    steps
        ``{"a": distribution, "b": function}``. The function takes an array of values of a, and
        gives the distribution of b at each.
    second
        The marginal distribution of b, or a function that makes it when it is first wanted.
        Without it, a is integrated out.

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

    def _given(self, first: Real) -> Any:
        return adapt(self.steps[self.names[1]](first))

    @cached_property
    def _second(self) -> Any:
        if self.second is None:
            return compound(self._first, self.steps[self.names[1]])
        return adapt(self.second() if callable(self.second) else self.second)

    def part(self, name: str) -> Any:
        return self.steps[name] if name == self.names[0] else self._second

    def _notation_(self) -> notation.Math:
        first, second = map(notation.symbol, self.names)
        pieces = (
            first,
            notation.written(self._first),
            second,
            notation.typed(type(self._typical).__name__),
        )
        latex = r"(#1 \sim #2,\ #3 \mid #1 \sim #4)"
        return notation.fill("(#1 ~ #2, #3 | #1 ~ #4)", latex, *pieces)
