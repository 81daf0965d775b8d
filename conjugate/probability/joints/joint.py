"""Distributions of several named unknowns. A value is a dict with those names."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
from scipy.special import digamma

from conjugate.domains import real
from conjugate.errors import InvalidDataError, InvalidPriorError, UnknownNameError, suggest
from conjugate.numerics.arrays import Floats, Real, Shape
from conjugate.numerics.branches import some
from conjugate.numerics.elementwise import log, quiet, sqrt
from conjugate.numerics.special import HALF_LOG_2PI
from conjugate.probability.continuous.gamma import InverseGamma
from conjugate.probability.continuous.normal import Normal, StudentT
from conjugate.probability.distribution import Distribution, HasDensity
from conjugate.probability.from_scipy import adapt
from conjugate.probability.parameters import broadcast, derived, frozen, parameter, positive
from conjugate.probability.vectors.base import Multivariate


class Joint(Multivariate, HasDensity):
    """A distribution of the unknowns in `names`. Its values and its moments are dicts."""

    names: tuple[str, ...]

    @abstractmethod
    def part(self, name: str) -> Any:
        """The marginal distribution of an unchecked name."""

    def marginal(self, name: Any, /, *within: Any) -> Any:
        """The distribution of one unknown. ``marginal(a, b)`` is ``marginal(a).marginal(b)``."""
        if not isinstance(name, str) or name not in self.names:
            raise UnknownNameError(f"there is no unknown {name!r}; {suggest(name, self.names)}")
        part = self.part(name)
        if within and not isinstance(part, Multivariate):
            raise UnknownNameError(f"{name!r} is one number, and has no element {within[0]!r}")
        if len(within) > 1 and len(part.event_shape) not in (0, len(within)):
            raise UnknownNameError(
                f"{name!r} has shape {part.event_shape}, and no element {within}"
            )
        return part.marginal(*within) if within else part

    def _shaped_like(self, name: str) -> Any:
        """A distribution with values of the kind that this unknown has."""
        return self.part(name)

    def _keys(self) -> Iterable[str]:
        return self.names

    def checked_value(self, x: Any) -> dict[str, Any]:
        if not isinstance(x, Mapping) or x.keys() != set(self.names):
            raise InvalidDataError(f"x is {x!r:.80}, but must be a dict with the keys {self.names}")
        values, shape = {}, self.batch_shape
        for name in self.names:
            part = self._shaped_like(name)
            try:
                value = values[name] = part.checked_value(x[name])
            except InvalidDataError as error:
                raise InvalidDataError(f"for {name!r}, {error}") from None
            leading = np.shape(value)[: np.ndim(value) - len(part.event_shape)]
            shape = broadcast(f"x[{name!r}]", leading, shape)
        return values

    def _require_room(self, shape: Shape) -> None:
        for name in self.names:
            self._shaped_like(name)._require_room(shape)

    def _of_each(self, question: str) -> dict[str, Any]:
        return {name: getattr(self.part(name), question)() for name in self.names}

    def centre(self) -> dict[str, Any]:
        return self._of_each("centre")

    def mean(self) -> dict[str, Any]:
        return self._of_each("mean")

    def var(self) -> dict[str, Any]:
        """The variance of each unknown."""
        return self._of_each("var")

    def std(self) -> dict[str, Any]:
        """The standard deviation of each unknown."""
        return self._of_each("std")


class TwoSteps(Joint):
    """p(a, b) = p(a) p(b | a), from the marginal of a and `_given`."""

    _first_index: ClassVar[int] = 0  # where a is among the names

    @abstractmethod
    def _given(self, first: Real) -> Any:
        """The distribution of b at each of these values of a."""

    @cached_property
    def _first(self) -> Any:
        return self.part(self.names[self._first_index])

    @cached_property
    def _typical(self) -> Any:
        return self._given(self._first.centre())

    def _shaped_like(self, name: str) -> Any:
        return self._first if name == self.names[self._first_index] else self._typical

    def _named(self, first: Real, second: Real) -> dict[str, Any]:
        values = (second, first) if self._first_index else (first, second)
        return dict(zip(self.names, values, strict=True))

    def centre(self) -> dict[str, Any]:
        return self._named(self._first.centre(), self._typical.centre())

    @quiet
    def log_density(self, x: Real) -> Real:
        first, second = x[self.names[self._first_index]], x[self.names[1 - self._first_index]]
        of_first = self._first.log_density(first)
        if some(impossible := of_first == -np.inf):  # `_given` might refuse such a value
            own_axes = tuple(range(-len(self._first.event_shape), 0))
            first = np.where(np.expand_dims(impossible, own_axes), self._first.centre(), first)
        return of_first + self._given(first).log_density(second)

    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        first = self._first.draw(shape, rng)
        return self._named(first, self._given(first).draw(shape, rng))


def _named_distributions(name: str, parts: Any) -> dict[str, Distribution]:
    if not isinstance(parts, Mapping) or not parts or not all(isinstance(it, str) for it in parts):
        raise InvalidPriorError(f"{name} is {parts!r}, but must map names to distributions")
    return {key: adapt(part) for key, part in parts.items()}


@frozen
class Independent(Joint):
    """p(a, b, ...) = p(a) p(b) ...

    Parameters
    ----------
    parts
        The distribution of each unknown, by name. One may itself be joint.

    Examples
    --------
    >>> Independent({"a": Normal(1, 2), "b": InverseGamma(3, 8)}).mean()
    {'a': 1.0, 'b': 4.0}
    """

    parts: Mapping[str, Distribution] = parameter(_named_distributions)
    names: tuple[str, ...] = derived(lambda self: tuple(self.parts))

    def _broadcast_parameters(self) -> Shape:
        shape: Shape = ()
        for name, part in self.parts.items():
            shape = broadcast(name, part.batch_shape, shape, InvalidPriorError)
        return shape

    def part(self, name: str) -> Any:
        return self.parts[name]

    def log_density(self, x: Real) -> Real:
        return sum(part.log_density(x[name]) for name, part in self.parts.items())

    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        return {name: part.draw(shape, rng) for name, part in self.parts.items()}

    def mode(self) -> dict[str, Any]:
        """Where the density is highest."""
        return self._of_each("mode")

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        return sum(self._of_each("entropy").values())


@frozen
class MeanAndVariance(TwoSteps):
    """The Normal-inverse-gamma: mean ~ N(loc, variance / kappa), variance ~ InvGamma(alpha, beta).

    Parameters
    ----------
    loc, kappa
        The centre of the mean, and how many observations that is worth.
    alpha, beta
        The shape and the scale of the variance.
    names
        What the mean and the variance are called.

    Examples
    --------
    >>> MeanAndVariance(loc=10, kappa=4, alpha=4, beta=64).marginal("mean")
    StudentT(df=8.0, loc=10.0, scale=2.0)
    """

    loc: Real = parameter(real)
    kappa: Real = parameter(positive)
    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)
    names: tuple[str, str] = attrs.field(default=("mean", "variance"), converter=tuple)
    _first_index = 1

    def part(self, name: str) -> Any:
        if name == self.names[0]:
            scale = sqrt(self.beta) / sqrt(self.alpha) / sqrt(self.kappa)
            return StudentT(2 * self.alpha, self.loc, scale)
        return InverseGamma(self.alpha, self._per_member(self.beta))

    def _given(self, first: Real) -> Normal:
        return Normal(self.loc, sqrt(first) / sqrt(self.kappa))

    def mode(self) -> dict[str, Any]:
        """Where the joint density is highest, which is not where each marginal is."""
        variance = self.beta / (self.alpha + 1.5)
        return self._named(self._per_member(variance), self._per_member(self.loc))

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        given_unit_variance = 0.5 + HALF_LOG_2PI - log(self.kappa) / 2
        return self._per_member(given_unit_variance + entropy_of_variance(self.alpha, self.beta, 1))

    def _counterpart(self, stats: Any) -> Any:
        return stats.normal_inverse_gamma(self.loc, self.kappa, self.alpha, self.beta)


def entropy_of_variance(alpha: Real, beta: Real, dimension: int) -> Real:
    """The entropy of an inverse gamma variance, and what it adds to the Normals that it scales."""
    return InverseGamma(alpha, beta).entropy() + dimension / 2 * (log(beta) - digamma(alpha))
