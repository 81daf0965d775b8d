"""Finite mixtures of distributions."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from math import inf
from typing import Any

import numpy as np

from conjugate import notation
from conjugate.domains import probability, vector
from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import TINY, Array, Floats, Real, Shape, column, plain, widen
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import clip, exp, log, log_complement, quiet, sqrt
from conjugate.numerics.functions import map_values
from conjugate.numerics.quadrature import Function
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.discrete.categorical import Finite
from conjugate.probability.distribution import Distribution, HasDensity, HasMass
from conjugate.probability.from_scipy import adapt
from conjugate.probability.parameters import broadcast, derived, frozen, parameter
from conjugate.probability.univariate import Univariate
from conjugate.probability.vectors.base import Multivariate


def _distributions(name: str, components: Any) -> tuple[Any, ...]:
    if not isinstance(components, Sequence) or not components:
        raise InvalidPriorError(f"{name} is {components!r}, but must list distributions")
    parts = tuple(map(adapt, components))
    if len({(part.discrete, part.event_shape) for part in parts}) > 1:
        raise InvalidPriorError(f"{name} must be all discrete or all not, and of one shape")
    return parts


@frozen
class MixtureOf(HasDensity, HasMass):
    """p(x) = sum over i of probabilities[..., i] components[i].p(x).

    Components of one number make a distribution of one number, with all its methods.

    Parameters
    ----------
    components
        Distributions over the same kind of value.
    probabilities
        Their shares, along the last axis. A component whose share is 0 has no effect.

    Examples
    --------
    >>> from conjugate.probability import Binomial
    >>> MixtureOf([Binomial(10, 0.1), Binomial(10, 0.9)], [0.75, 0.25]).median()
    1.0
    """

    components: Sequence[Any] = parameter(_distributions)
    probabilities: Real = parameter(vector(probability))
    log_probabilities: Array = derived(lambda self: self._checked_logs())

    def __new__(cls, components: Any = (), *args: Any, **keywords: Any) -> "MixtureOf":
        if cls is MixtureOf and isinstance(components, Sequence):
            parts = [adapt(part) for part in components]
            periods = {getattr(part, "period", None) for part in parts}
            if len(periods) == 1 and None not in periods:
                return object.__new__(CircularMixture)
            for kind, mixture in _KINDS:
                if all(kind in type(part).__mro__ for part in parts):
                    return object.__new__(mixture)
        return object.__new__(cls)

    def _checked_logs(self) -> Real:
        shares, total = self.probabilities, self.probabilities.sum(axis=-1, keepdims=True)
        if shares.shape[-1] != len(self.components) or np.any(abs(total - 1) > 1e-9):
            raise InvalidPriorError(
                f"probabilities is {shares!r}, but its last axis must hold "
                f"{len(self.components)} numbers that add up to 1"
            )
        return log(shares / total)

    def __attrs_post_init__(self) -> None:
        last, shape = self.components[-1], self.log_probabilities.shape[:-1]
        for part in self.components:
            shape = broadcast("a component", part.batch_shape, shape, InvalidPriorError)
        self.__dict__.update(
            discrete=last.discrete, event_shape=last.event_shape, batch_shape=shape
        )

    @staticmethod
    def from_logs(components: Sequence[Any], log_probabilities: Array) -> Any:
        """A mixture from unchecked log shares. At an outlier, a share of 1e-400 may decide."""
        parts, logs = tuple(map(adapt, components)), np.asarray(log_probabilities)
        mixture = MixtureOf.__new__(MixtureOf, parts)
        mixture.__dict__.update(components=parts, probabilities=exp(logs), log_probabilities=logs)
        mixture.__attrs_post_init__()
        return mixture

    def _notation_(self) -> notation.Math:
        name = "Mixture" if "components" in self.parameters else type(self).__name__
        return notation.call(name, self._arguments())

    @cached_property
    def _parts(self) -> list[tuple[Real, Any]]:
        """Each log share and its component, but for those with no share anywhere in the batch."""
        logs = self.log_probabilities
        pairs = [(plain(logs[..., index]), part) for index, part in enumerate(self.components)]
        return [(share, part) for share, part in pairs if not logs.size or some(share > -inf)]

    @quiet
    def _log_sum(self, log_value: Callable[[Any], Real]) -> Real:
        """The log of the sum over the components of share * exp(log_value)."""
        terms = (where(w > -inf, w + log_value(part), -inf) for w, part in self._parts)
        return self._over_batch(reduce(np.logaddexp, terms))

    @quiet
    def _sum(self, value: Callable[[Any], Any]) -> Any:
        """The sum over the components of share * value."""

        def add(*values: Real, rank: int) -> Real:
            shares = (_trailing(self._over_batch(share), rank) for share, _ in self._parts)
            return plain(sum(_weigh(w, v) for w, v in zip(shares, values, strict=True)))

        return self._by_entry(add, [value(part) for _, part in self._parts], self.components[0])

    def _over_batch(self, value: Real) -> Real:
        return value + np.zeros(self.batch_shape) if self.batch_shape else plain(value)

    def _select(self, chosen: Array, values: list[Any]) -> Any:
        """For each member or draw, the value from the component whose index is `chosen`."""

        def pick(*values: Real, rank: int) -> Real:
            picked = [_trailing(chosen, rank) == index for index in range(len(values))]
            return plain(np.select(picked, values))

        return self._by_entry(pick, values, self.components[0])

    def _by_entry(self, combine: Callable[..., Any], values: list[Any], like: Any) -> Any:
        """Combine a value from each component: entry by entry, if they are dicts."""
        if not isinstance(values[0], dict):
            return combine(*values, rank=len(like.event_shape))
        return {
            name: self._by_entry(combine, [value[name] for value in values], like.marginal(name))
            for name in values[0]
        }

    def log_density(self, x: Real) -> Real:
        return self._log_sum(lambda part: part.log_density(x))

    def checked_value(self, x: Any) -> Any:
        value = self.components[0].checked_value(x)
        return value if isinstance(value, dict) else Distribution.checked_value(self, value)

    def mean(self) -> Real:
        return self._sum(lambda part: part.mean())

    @quiet
    def var(self) -> Floats:
        """The components' mean variance, plus the variance of their means."""
        mean = self.mean()
        total = self._sum(lambda part: part.var() + np.square(part.mean() - mean))
        return plain(np.where(np.isinf(mean), inf, total))

    def centre(self) -> Real:
        heaviest = self.log_probabilities.argmax(axis=-1) + np.zeros(self.batch_shape, dtype=int)
        return self._select(heaviest, [part.centre() for part in self.components])

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        draws = [part.draw(shape, rng) for part in self.components]
        thresholds = np.cumsum(self.probabilities, axis=-1)
        uniform = rng.random((*shape, 1)) * thresholds[..., -1:]
        return self._select((uniform >= thresholds[..., :-1]).sum(axis=-1), draws)


def _weigh(log_share: Array, value: Real) -> Array:
    """share x value, where an infinite value outweighs any share but 0."""
    product = np.where(np.isfinite(value), np.exp(log_share) * value, value)
    return np.where(log_share > -inf, product, 0.0)


def _trailing(values: Array, rank: int) -> Array:
    return np.reshape(values, np.shape(values) + (1,) * rank)


class UnivariateMixture(MixtureOf, Univariate):
    """A mixture of distributions of one number."""

    def _span(self, ends: Callable[[Any], tuple[Real, Real]]) -> tuple[Real, Real]:
        """From the lowest of the components' low ends to the highest of their high ends."""
        low, high = inf, -inf
        for share, part in self._parts:
            start, stop = ends(part)
            low = np.minimum(low, where(share > -inf, start, inf))
            high = np.maximum(high, where(share > -inf, stop, -inf))
        return self._over_batch(low), self._over_batch(high)

    def support(self) -> tuple[Floats, Floats]:
        return self._span(lambda part: part.support())

    def log_tail(self, x: Real, upper: bool) -> Real:
        direct = self._log_sum(lambda part: part.log_tail(x, upper))
        if not some(large := direct > -0.69):
            return direct
        other = self._log_sum(lambda part: part.log_tail(x, not upper))
        return where(large, log_complement(clip(other, -inf, 0.0)), direct)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        if self.discrete:
            return self._search_quantile(p, upper, self.centre())
        # The answer lies among the components' own quantiles.
        own = {id(part): plain(part.tail_quantile(p, upper)) for _, part in self._parts}
        low, high = self._span(lambda part: (own[id(part)], own[id(part)]))
        start = sum(exp(share) * clip(own[id(part)], -1e300, 1e300) for share, part in self._parts)
        bracket = plain(np.nextafter(low, -inf)), plain(np.nextafter(high, inf))
        start = clip(start, *bracket)
        root = self._search_quantile(p, upper, start, bracket)
        return clip(where(abs(root) < TINY, 0.0, root), *self.support())

    def _landmarks(self) -> Real:
        shape = self.batch_shape
        return np.concatenate([widen(part._landmarks(), shape) for _, part in self._parts])

    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        shape = np.broadcast_shapes(shape, self.batch_shape)
        return self._sum(lambda part: part._average(f, shape, breakpoints))

    def _log_average(self, log_f: Function, shape: Shape) -> Real:
        return self._log_sum(lambda part: part._log_average(log_f, shape))


class DiscreteMixture(UnivariateMixture, Discrete):
    """A mixture of distributions over whole numbers."""


class FiniteMixture(Finite, DiscreteMixture):
    """A mixture of distributions over categories, or over lists of numbers."""

    log_density = MixtureOf.log_density  # it keeps a share that is too small for a float
    checked_value = MixtureOf.checked_value

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        labels = self.components[0].labels
        if any(part.labels != labels for part in self.components):
            raise InvalidPriorError("the components must have the same labels, in the same order")
        points = widen(self._values, self.batch_shape)
        self.__dict__.update(labels=labels, p=np.moveaxis(np.exp(self.log_density(points)), 0, -1))

    @property
    def _values(self) -> Array:
        return reduce(np.union1d, (part._values for part in self.components))


class ContinuousMixture(UnivariateMixture, Continuous):
    """A mixture of densities."""

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        lines, maps = zip(*(part.unbounded() for part in self.components), strict=True)
        if len(set(maps)) == 1:
            return MixtureOf.from_logs(lines, self.log_probabilities), maps[0]
        return super().unbounded()


class CircularMixture(ContinuousMixture):
    """A mixture of angles. Tails, quantiles, moments and draws are those of one turn.

    Each component cuts the circle in its own place. The mixture cuts it away from them all.
    """

    mean, var = Univariate.mean, Univariate.var
    _average, unbounded = Continuous._average, Continuous.unbounded

    @property
    def period(self) -> Any:
        return self.components[0].period

    def near(self, value: Real) -> Any:
        turned = [part.near(value) for part in self.components]
        return self.from_logs(turned, self.log_probabilities)

    @cached_property
    def _middle(self) -> Real:
        heaviest = self.centre()
        first, last = self._span(lambda part: (part.near(heaviest).centre(),) * 2)
        return (first + last) / 2

    def support(self) -> tuple[Floats, Floats]:
        return plain(self._middle - self.period / 2), plain(self._middle + self.period / 2)

    def _on_its_turn(self, x: Real) -> Real:
        return x - self.period * np.round((x - self._middle) / self.period)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        low, high = self.support()
        x = np.clip(x, low, high)
        start, stop = np.broadcast_arrays(*((x, high) if upper else (low, x)))
        turns = self.period * column([-1, 0, 1], start.shape)

        def log_arc(part: Univariate) -> Real:
            pieces = _log_between(part.near(self._middle), start + turns, stop + turns)
            return np.logaddexp.reduce(pieces, axis=0)

        is_all = (start == low) & (stop == high)
        return plain(np.where(is_all, 0.0, np.minimum(self._log_sum(log_arc), 0.0)))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self._search_quantile(p, upper, self.centre())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._on_its_turn(super().draw(shape, rng))

    def _landmarks(self) -> Real:
        return self._on_its_turn(super()._landmarks())

    def _log_average(self, log_f: Function, shape: Shape) -> Real:
        return super()._log_average(lambda x: log_f(self._on_its_turn(x)), shape)


def _log_between(part: Univariate, start: Real, stop: Real) -> Real:
    """log P(start < X <= stop), as a difference of the two smaller tails."""
    is_upper = start > part.centre()
    wide = where(is_upper, part.log_tail(start, True), part.log_tail(stop, False))
    narrow = where(is_upper, part.log_tail(stop, True), part.log_tail(start, False))
    return np.where(narrow < wide, wide + log_complement(narrow - wide), -inf)


class MultivariateMixture(MixtureOf, Multivariate):
    """A mixture of vector or joint distributions."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self.__dict__["labels"] = self.components[0].labels

    @property
    def names(self) -> Any:
        """The names of a joint distribution's parts."""
        return self.components[0].names

    def _keys(self) -> Iterable[Any]:
        return tuple(self.components[0]._keys())

    def marginal(self, *which: Any) -> Any:
        """The mixture of the components' marginals."""
        marginals = [part.marginal(*which) for part in self.components]
        return MixtureOf.from_logs(marginals, self.log_probabilities)

    def var(self) -> Any:
        if self.event_shape:
            return super().var()
        return {name: self.marginal(name).var() for name in self.names}

    def std(self) -> Any:
        """The standard deviation of each element, or of each named part."""
        return map_values(sqrt, self.var())


_KINDS: tuple[tuple[type, type[MixtureOf]], ...] = (
    (Multivariate, MultivariateMixture),
    (Continuous, ContinuousMixture),
    (Finite, FiniteMixture),
    (Discrete, DiscreteMixture),
    (Univariate, UnivariateMixture),
)
