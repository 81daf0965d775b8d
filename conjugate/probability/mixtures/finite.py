"""Finite mixtures of distributions."""

from collections.abc import Callable, Sequence
from functools import reduce
from math import inf
from typing import Any, cast

import numpy as np

from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Seed, Shape, generator, plain
from conjugate.numerics.elementwise import TINY, exp, log, log_complement, quiet
from conjugate.numerics.panels import column
from conjugate.numerics.quadrature import expectation, widen
from conjugate.numerics.roots import find_root, halfway
from conjugate.probability.checks import broadcast
from conjugate.probability.discrete.counts import probability
from conjugate.probability.from_scipy import adapt
from conjugate.probability.univariate import Continuous, Discrete, Univariate
from conjugate.probability.vectors.base import HasDensity, Multivariate


class MixtureOf(HasDensity):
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

    parameters: tuple[str, ...] = ("components", "probabilities")

    def __new__(cls, components: Any = (), *args: Any, **keywords: Any) -> "MixtureOf":
        if cls is MixtureOf and isinstance(components, Sequence):
            parts = [adapt(part) for part in components]
            for kind, mixture in _KINDS:
                if all(isinstance(part, kind) for part in parts):
                    return object.__new__(mixture)
        return object.__new__(cls)

    def __init__(self, components: Sequence[Any], probabilities: Real) -> None:
        if not isinstance(components, Sequence) or not components:
            raise InvalidPriorError(f"components is {components!r}, but must list distributions")
        self.components: tuple[Any, ...] = tuple(map(adapt, components))
        shares = np.asarray(probability("probabilities", probabilities))
        if shares.shape[-1:] != (len(components),) or np.any(abs(shares.sum(axis=-1) - 1) > 1e-9):
            raise InvalidPriorError(
                f"probabilities is {probabilities!r}, but its last axis must hold "
                f"{len(components)} numbers that add up to 1"
            )
        self.log_probabilities = log(shares / shares.sum(axis=-1, keepdims=True))
        kinds = {(part.discrete, part.event_shape) for part in self.components}
        if len(kinds) > 1:
            raise InvalidPriorError("components must be all discrete or all not, and of one shape")
        self.discrete, self.event_shape = kinds.pop()
        shapes = (part.batch_shape for part in self.components)
        broadcast("probabilities", shares.shape[:-1], *shapes, error=InvalidPriorError)

    @staticmethod
    def from_logs(components: Sequence[Any], log_probabilities: Array) -> "MixtureOf":
        """A mixture from unchecked log shares. At an outlier, a share of 1e-400 may decide."""
        parts = tuple(map(adapt, components))
        mixture = MixtureOf.__new__(MixtureOf, parts)
        mixture.components, mixture.log_probabilities = parts, np.asarray(log_probabilities)
        mixture.discrete, mixture.event_shape = parts[0].discrete, parts[0].event_shape
        return mixture

    @property
    def probabilities(self) -> Real:
        """The components' shares, along the last axis."""
        return exp(self.log_probabilities)

    @property
    def batch_shape(self) -> Shape:
        shapes = (part.batch_shape for part in self.components)
        return np.broadcast_shapes(self.log_probabilities.shape[:-1], *shapes)

    def _parts(self) -> list[tuple[Array, Any]]:
        """Each log share and its component, but for those with no share anywhere in the batch."""
        shares = np.moveaxis(self.log_probabilities, -1, 0)
        pairs = list(zip(shares, self.components, strict=True))
        return [(share, part) for share, part in pairs if not share.size or share.max() > -inf]

    @quiet
    def _log_average(self, log_value: Callable[[Any], Real]) -> Real:
        terms = (np.where(w > -inf, w + log_value(part), -inf) for w, part in self._parts())
        return self._over_batch(reduce(np.logaddexp, terms))

    def _over_batch(self, value: Real) -> Real:
        return value + np.zeros(self.batch_shape)

    @quiet
    def _average(self, value: Callable[[Any], Any]) -> Any:
        def add(*values: Real, rank: int) -> Real:
            shares = (_trailing(self._over_batch(share), rank) for share, _ in self._parts())
            return plain(sum(_weigh(w, v) for w, v in zip(shares, values, strict=True)))

        return self._by_entry(add, [value(part) for _, part in self._parts()])

    def _select(self, chosen: Array, values: list[Any]) -> Any:
        def pick(*values: Real, rank: int) -> Any:
            result = values[0]
            for index, value in enumerate(values):
                result = np.where(_trailing(chosen, rank) == index, value, result)
            return result if result.ndim else result.item()

        return self._by_entry(pick, values)

    def _by_entry(self, combine: Callable[..., Any], values: list[Any]) -> Any:
        """Combine a value from each component: entry by entry, if they are dicts."""
        if not isinstance(values[0], dict):
            return combine(*values, rank=len(self.event_shape))
        first = self.components[0]
        ranks = {name: len(first.marginal(name).event_shape) for name in values[0]}
        return {name: combine(*(v[name] for v in values), rank=ranks[name]) for name in ranks}

    def log_density(self, x: Real) -> Real:
        return self._log_average(lambda part: part.log_density(x))

    def checked_value(self, x: Any) -> Any:
        value = self.components[0].checked_value(x)
        return value if isinstance(value, dict) else super().checked_value(value)

    logpmf, pmf = HasDensity.logpdf, HasDensity.pdf

    def mean(self) -> Real:
        return self._average(lambda part: part.mean())

    @quiet
    def var(self) -> Real:
        """The components' mean variance, plus the variance of their means."""
        mean = self.mean()
        if isinstance(mean, dict):
            return {name: self._marginal(name).var() for name in mean}
        total = self._average(lambda part: part.var() + np.square(part.mean() - mean))
        return plain(np.where(np.isinf(mean), inf, total))

    def _marginal(self, *which: Any) -> "MixtureOf":
        marginals = [part.marginal(*which) for part in self.components]
        return MixtureOf.from_logs(marginals, self.log_probabilities)

    def centre(self) -> Real:
        heaviest = self.probabilities.argmax(axis=-1) + np.zeros(self.batch_shape, dtype=int)
        return self._select(heaviest, [part.centre() for part in self.components])

    def _chosen(self, shape: Shape, rng: np.random.Generator) -> Array:
        thresholds = np.cumsum(self.probabilities, axis=-1)
        uniform = rng.random((*shape, 1)) * thresholds[..., -1:]
        return np.asarray((uniform >= thresholds[..., :-1]).sum(axis=-1))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        draws = [part.draw(shape, rng) for part in self.components]
        return self._select(self._chosen(shape, rng), draws)

    def rvs(self, size: int | Shape | None = None, random_state: Seed = None) -> Any:
        """Random draws, in the form that the components give theirs."""
        shape, rng = self.draw_shape(size), generator(random_state)
        draws = [part.rvs(shape or None, rng) for part in self.components]
        return self._select(self._chosen(shape, rng), draws)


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
        low, high = np.array(inf), np.array(-inf)
        for share, part in self._parts():
            start, stop = ends(part)
            low = np.minimum(low, np.where(share > -inf, start, inf))
            high = np.maximum(high, np.where(share > -inf, stop, -inf))
        return plain(self._over_batch(low)), plain(self._over_batch(high))

    def support(self) -> tuple[Real, Real]:
        return self._span(lambda part: part.support())

    def log_tail(self, x: Real, upper: bool) -> Real:
        direct = self._log_average(lambda part: part.log_tail(x, upper))
        if np.all(direct < -0.69):
            return direct
        other = self._log_average(lambda part: part.log_tail(x, not upper))
        return np.where(direct < -0.69, direct, log_complement(np.minimum(other, 0.0)))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        if self.discrete:
            return Discrete.search_quantile(self, p, upper, self.centre())  # type: ignore[arg-type]
        low, high = self._span(lambda part: (part.tail_quantile(p, upper),) * 2)
        sign, low, high = -1 if upper else 1, np.nextafter(low, -inf), np.nextafter(high, inf)

        def miss(x: Array) -> tuple[Real, Real]:
            log_tail = self.log_tail(x, upper)
            return sign * (log_tail - np.log(p)), np.exp(self.log_density(x) - log_tail)

        root = find_root(miss, halfway(low, high), low, high, tolerance=1e-14)
        return np.clip(np.where(np.abs(root) < TINY, 0.0, root), *self.support())

    def landmarks(self) -> Real:
        shape = self.batch_shape
        return np.concatenate([widen(part.landmarks(), shape) for _, part in self._parts()])

    def average(self, f: Callable[[Real], Real]) -> Real:
        return self._average(lambda part: _expect(part, f, self.batch_shape))


def _expect(part: Any, f: Callable[[Real], Real], shape: Shape) -> Real:
    if part.batch_shape == shape:
        return part.average(f)
    if isinstance(part, UnivariateMixture):
        return part._average(lambda inner: _expect(inner, f, shape))
    return expectation(part, f, shape)


class DiscreteMixture(UnivariateMixture, Discrete):
    """A mixture of distributions over whole numbers, or over categories."""

    def mode(self) -> Any:
        index, labels = super().mode(), getattr(self.components[0], "labels", None)
        return index if labels is None else np.fromiter(labels, object)[np.intp(index)]


class ContinuousMixture(UnivariateMixture, Continuous):
    """A mixture of densities."""

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        laws, maps = zip(*(part.unbounded() for part in self.components), strict=True)
        probe = column([-1.0, 1.0], self.batch_shape)
        if all(np.all(back(probe) == maps[0](probe)) for back in maps):
            return cast(Continuous, MixtureOf.from_logs(laws, self.log_probabilities)), maps[0]
        return super().unbounded()


class MultivariateMixture(MixtureOf, Multivariate):
    """A mixture of vector or joint distributions."""

    def marginal(self, *which: Any) -> MixtureOf:
        """The mixture of the components' marginals."""
        return self._marginal(*which)

    def std(self) -> Real:
        """The standard deviation of each element, or of each named part."""
        if self.event_shape:
            return np.sqrt(self.var())
        return {name: cast(Any, self._marginal(name)).std() for name in self.names}

    def example_marginal(self) -> str:
        return str(self.components[0].example_marginal())

    @property
    def names(self) -> Any:
        """The names of a joint distribution's parts."""
        return self.components[0].names


_KINDS = (
    (Multivariate, MultivariateMixture),
    (Continuous, ContinuousMixture),
    (Discrete, DiscreteMixture),
    (Univariate, UnivariateMixture),
)
