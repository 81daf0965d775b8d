"""Distributions over a finite list of categories or numbers."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
from scipy.special import entr, logsumexp

from conjugate import domains
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.numerics.arrays import Array, Floats, Real, Seed, Shape, column, plain, widen
from conjugate.numerics.elementwise import log, quiet
from conjugate.numerics.quadrature import Function
from conjugate.numerics.sums import sum_of_others
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.parameters import frozen, parameter, require_labels, shares


class Finite(Discrete):
    """A distribution with the probabilities `p` at the sorted points `_values`.

    With `labels`, the points are the indices 0, 1, 2, ..., and users see the labels instead.
    """

    p: Array
    labels: tuple[Any, ...] | None = None

    @property
    def _values(self) -> Array:
        return np.arange(float(self.p.shape[-1]))

    @cached_property
    def _has_text(self) -> bool:
        numbers = (
            isinstance(it, Number) and not isinstance(it, complex) for it in self.labels or ()
        )
        return not all(numbers)

    def without_labels(self) -> "Finite":
        return self if self.labels is None else Categorical(self.p)

    def _in_numbers(self) -> "Finite":
        if self.labels is None:
            return self
        if self._has_text:
            raise UnsupportedError(
                f"labels such as {self.labels[0]!r} are not numbers, so they have no moments or "
                "quantiles: use pmf, or ask about their indices with without_labels()"
            )
        values = np.array(self.labels, dtype=float)
        return Atoms(np.sort(values), self.p[..., values.argsort()])

    def checked_value(self, x: Any) -> Any:
        if self.labels is not None:
            known = {"labels": self.labels, domains.DIMENSION: len(self.labels)}
            x = domains.category.read(x, domains.Source("x", InvalidDataError), known)
        return super().checked_value(x)

    def _checked_log_tail(self, x: Any, upper: bool) -> Floats:
        if self.labels is None or self._has_text:
            return super()._checked_log_tail(x, upper)
        return self._in_numbers()._checked_log_tail(x, upper)

    def _shown(self, x: Real) -> Any:
        if self.labels is not None:
            return self._label_array[np.asarray(x, dtype=np.intp)]
        return x if np.any(self._values % 1) else _whole(x)

    @cached_property
    def _label_array(self) -> Array:
        return np.fromiter(self.labels or (), object)

    @quiet
    def log_density(self, x: Real) -> Real:
        values = self._values
        index = np.minimum(values.searchsorted(x), len(values) - 1)
        p = _look_up(self.p, index)
        log_p = np.log(p)
        if (p > 0.99).any():  # near 1 a probability has lost digits that the others still hold
            log_p = np.where(p > 0.99, np.log1p(-_look_up(sum_of_others(self.p), index)), log_p)
        return np.where(values[index] == x, log_p, -np.inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        nothing = np.zeros((*self.p.shape[:-1], 1))
        below = np.concatenate([nothing, self.p.cumsum(-1)], axis=-1)
        above = np.concatenate([nothing, self.p[..., ::-1].cumsum(-1)], axis=-1)[..., ::-1]
        tail, rest = (above, below) if upper else (below, above)
        passed = self._values.searchsorted(x, side="right")
        return _look_up(np.where(tail > 0.5, np.log1p(-rest), log(tail)), passed)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        index = Discrete.tail_quantile(Categorical(self.p), p, upper)
        return self._values[np.asarray(index, dtype=np.intp)]

    def support(self) -> tuple[Floats, Floats]:
        values = self._values if self._has_text else np.array(self.labels or self._values, float)
        return self._per_member(values.min()), self._per_member(values.max())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        ends = self.p.cumsum(-1)
        point = rng.random(shape) * ends[..., -1]
        if ends.ndim == 1:
            return self._values[ends.searchsorted(point, side="right")]
        return self._values[(ends <= point[..., None]).sum(-1)]

    def rvs(
        self, size: int | Shape | None = None, random_state: Seed = None, *, rng: Seed = None
    ) -> Any:
        """Random labels, or whole-number indices if there are no labels."""
        return self._shown(super().rvs(size, random_state, rng=rng))

    def centre(self) -> Real:
        return self._per_member(self._values[self.p.argmax(-1)])

    def mode(self) -> Any:
        """The most probable category."""
        return self._shown(self.centre())

    def hdi(self, mass: Any = 0.95) -> list[tuple[Floats, Floats]]:
        numbers = self._in_numbers()
        region = Discrete.hdi(Categorical(numbers.p), mass)
        values = numbers._values.tolist()
        return [(values[int(low)], values[int(high)]) for low, high in region]

    def _landmarks(self) -> Real:
        return widen(self._values, self.batch_shape)

    def _points(self, shape: Shape) -> tuple[Array, Array]:
        """The values and their probabilities, along a new axis in front of `shape`."""
        shape = np.broadcast_shapes(shape, self.batch_shape)
        return column(self._values, shape), widen(np.moveaxis(self.p, -1, 0), shape)

    @quiet
    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        values, p = self._points(shape)
        return plain(np.where(p > 0, p * f(values), 0.0).sum(axis=0))

    @quiet
    def _log_average(self, log_f: Function, shape: Shape) -> Real:
        values, p = self._points(shape)
        return plain(logsumexp(np.where(p > 0, log(p) + log_f(values), -np.inf), axis=0))

    def expect(self, f: Any = None, **options: Any) -> Floats:
        return Discrete.expect(self if self._has_text else self._in_numbers(), f, **options)

    def mean(self) -> Floats:
        return Discrete.mean(self._in_numbers())

    def var(self) -> Floats:
        return Discrete.var(self._in_numbers())

    def entropy(self) -> Floats:
        return plain(entr(self.p).sum(-1))

    def to_scipy(self) -> Any:
        """The same distribution in ``scipy.stats``: of the indices, if the labels are text."""
        from scipy import stats

        if self.batch_shape:
            return super().to_scipy()
        numbers = self.without_labels() if self._has_text else self._in_numbers()
        return stats.rv_discrete(values=(numbers._shown(numbers._values), numbers.p))()


@frozen
class Categorical(Finite):
    """One of several categories: P(category i) = p_i.

    With labels, `pmf`, `mode`, `rvs` and `expect` speak of labels. Labels that are numbers are
    also the values in tails, moments and quantiles. Labels that are text have no moments or
    quantiles, and their tails follow the order in which they are listed.

    Parameters
    ----------
    p
        The probabilities, which add up to 1.
    labels
        The names of the categories. Without them, a category is its index from 0.

    Examples
    --------
    >>> Categorical([0.25, 0.75], labels=["no", "yes"]).pmf(["yes", "no"])
    array([0.75, 0.25])
    >>> Categorical([0.25, 0.75], labels=[1, 5]).mean()
    4.0
    """

    p: Real = parameter(shares, axes=1)
    labels: Any = parameter(domains.labels, default=None)

    def __attrs_post_init__(self) -> None:
        require_labels(self.labels, self.p.shape[-1])
        super().__attrs_post_init__()


@frozen
class Atoms(Finite):
    """The probabilities `p` at some sorted numbers, which need not be whole. Nothing is checked."""

    values: Array
    p: Array

    @classmethod
    def stacked(cls, members: Sequence[Any], shape: Shape) -> "Atoms":
        """One batch from its members, on all the values that any of them has."""
        values = np.unique(np.concatenate([member.values for member in members]))
        p = np.zeros((len(members), len(values)))
        for row, member in zip(p, members, strict=True):
            row[np.searchsorted(values, member.values)] = member.p
        return cls(values, p.reshape(*shape, -1))

    @property
    def _values(self) -> Array:
        return self.values

    def _broadcast_parameters(self) -> Shape:
        return self.p.shape[:-1]


def _whole(x: Real) -> Any:
    whole = np.asarray(x).astype(np.int64)
    return whole if whole.ndim else int(whole)


def _look_up(table: Array, index: Real) -> Real:
    """``table[..., index]``, with the index broadcast against the batch of tables."""
    if table.ndim == 1:
        return table[index]
    return table[(*np.indices(table.shape[:-1], sparse=True), index)]
