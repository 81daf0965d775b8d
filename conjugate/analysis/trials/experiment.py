"""Data yet to be observed: the values that they could take, and the states that they lead to.

A *state* is the sufficient statistic of the observations so far. A `Pool` holds many of them.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.series import no_data, parts_of
from conjugate.errors import InvalidDataError, TooLargeError, UnsupportedError
from conjugate.probability import adapt
from conjugate.statistics import Pool
from conjugate.tools import (
    Array,
    Rows,
    map_values,
    read_covariates,
    read_rows,
    require_room,
    require_single,
    row_statistics,
)

MAX_STEPS = 100_000
MAX_OUTCOMES = 100_000
MAX_MOVES = 60_000_000  # the pairs of a state and an outcome that one recursion may visit
NEGLIGIBLE = 1e-18  # the probability in each tail of an observation that a recursion leaves out

Policy = Callable[[Pool], Array]
"""The action in each state."""


class Experiment:
    """Up to `max_n` observations. A covariate is the same for each, or has a row for each."""

    def __init__(self, prior: ConjugatePair, max_n: int, covariates: Mapping[str, Any]) -> None:
        require_single("prior", prior)
        if max_n > 2**53:
            raise TooLargeError("`max_n` is above 2**53, past which floats cannot count")
        self.prior, self.max_n = prior, max_n
        self.varies = any(
            np.ndim(np.asarray(covariates.get(name), object)) > len(declared.domain.axes)
            for name, declared in prior.covariates.items()
        )
        self.all_covariates = read_covariates(prior, max_n if self.varies else 1, covariates)
        has_vectors = any(it.domain.axes for it in prior.covariates.values())
        if self.varies and has_vectors and not prior.observation.axes:
            # A table with no observations yet, from which the prior adopts the design's names.
            self.prior = read_rows(prior, np.full(max_n, np.nan), None, "drop", covariates).prior
        if any(np.any(self.all_covariates[name]) for name in prior.censoring()):
            raise UnsupportedError(
                "censored rows cannot be simulated: the model does not say when censoring happens"
            )

    def covariates(self, step: int) -> dict[str, Real]:
        """Those of the observation that follows `step` others."""
        row = step if self.varies else 0
        return {name: it[row] if np.ndim(it) else it for name, it in self.all_covariates.items()}

    def start(self, count: int = 1) -> Pool:
        """So many copies of the state with no data."""
        return no_data(self.prior)[np.zeros(count, int)]

    def beliefs(self, states: Pool) -> Any:
        """The batch of posteriors in these states."""
        return self.prior.absorb(**states.value)

    def likelihood(self, theta: Any, step: int | None = 0) -> Any:
        """The distribution of one observation, or with None of each."""
        covariates = self.all_covariates if step is None else self.covariates(step)
        return adapt(self.prior.likelihood(theta, **covariates))

    def rows(self, x: Array, step: int, weights: Array | None = None, axes: int = 1) -> Rows:
        """Values of one observation, along the first `axes` axes."""
        shape = x.shape[:axes]
        covariates = {
            name: np.broadcast_to(value, shape + value.shape) if np.ndim(value) else float(value)
            for name, value in self.covariates(step).items()
        }
        return Rows(x, weights, covariates, shape)

    def branch(self, states: Pool, x: Array, step: int) -> tuple[Pool, Array]:
        """The distinct states one observation later, and which each state and value leads to."""
        each = row_statistics(self.prior, self.rows(x, step)).expanded((len(x),))
        width = sum(part[0].size for part in parts_of(each))
        require_room("the next states", size(states), len(x), 16 * width)  # with temporaries
        state, value = np.indices((size(states), len(x))).reshape(2, -1)
        reached = states[state].merge(each[value])
        firsts, children = distinct(reached)
        return reached[firsts], children.reshape(-1, len(x))

    def read_theta(self, name: str, theta: Any, many: bool = False) -> Any:
        """A true value of the unknown, checked. With `many`, an array of them gives a list."""
        try:
            value = _in_label_order(theta, self.prior.known.get("labels"))
            if self.prior.is_proper:
                value = self.prior.parameter.checked_value(value)
            value = map_values(lambda it: np.asarray(it).astype(float, casting="safe")[()], value)
            if not (shape := self.likelihood(value).batch_shape):
                return value
            if many and len(shape) == 1 and shape[0]:
                return [self.read_theta(name, member(value, i)) for i in range(shape[0])]
        except (TypeError, ValueError, LookupError) as error:
            raise InvalidDataError(
                f"{name} is {theta!r:.80}, but must be a possible value of the unknown of "
                f"{type(self.prior).__name__}: {error}"
            ) from None
        wanted = "one value, or a flat array of them" if many else "one value"
        raise InvalidDataError(f"{name} has shape {shape}, but must be {wanted}")


def _in_label_order(value: Any, labels: Any) -> Any:
    """A value of the unknown, in which each vector that has names is put in the labels' order."""
    if labels is None or not hasattr(value, "keys"):
        return value
    if (keys := set(value.keys())) == set(labels):
        return [_in_label_order(value[label], labels) for label in labels]
    if isinstance(value, Mapping) and keys.isdisjoint(labels):  # the parts of a joint unknown
        return {name: _in_label_order(part, labels) for name, part in value.items()}
    if list(value.keys()) != list(range(len(labels))):  # pandas' own numbers go by position
        raise InvalidDataError(f"its keys must be the labels {labels!r:.80}")
    return value


def member(thetas: Any, index: Any) -> Any:
    """Index an array of values of the unknown. A part that is one number serves for them all."""
    return map_values(lambda part: part[index] if np.ndim(part) else part, thetas)


def size(states: Pool) -> int:
    """How many states these are."""
    return len(parts_of(states)[0])


def distinct(*pools: Pool) -> tuple[Array, Array]:
    """The index of one state of each kind, and the kind of every state, over all the pools."""
    parts = [part.reshape(len(part), -1) for pool in pools for part in parts_of(pool)]
    # Sums that differ only by the order of their terms agree in their first 44 bits.
    fraction, exponent = np.frexp(np.hstack(parts).T)
    columns = np.ldexp(np.rint(fraction * 2.0**44), exponent)
    # Sorting by an irrational combination of the columns brings equal states together.
    factors = np.exp(np.arange(len(columns)) / len(columns)) / (np.ptp(columns, axis=1) + 1e-300)
    order = np.argsort((factors[:, None] * (columns - columns[:, :1])).sum(axis=0))
    is_new = np.append(True, (columns[:, order[1:]] != columns[:, order[:-1]]).any(axis=0))
    kinds = np.empty_like(order)
    kinds[order] = is_new.cumsum() - 1
    return order[is_new], kinds


def outcomes(observation: Any, limit: int = MAX_OUTCOMES) -> Array | None:
    """The likely values of an observation, or None if it is not discrete or has too many."""
    if not observation.discrete or np.max(observation.centre()) > 2**52:
        return None
    if not observation.event_shape:
        low, high = observation.without_labels().support()
        if high - low > 16:
            low, high = (observation.quantile(NEGLIGIBLE, upper) for upper in (False, True))
        return np.arange(low, high + 1) if high - low < limit else None
    # A vector of counts with a fixed total: every way to share that out.
    total, free = round(float(np.sum(observation.mean()))), math.prod(observation.event_shape) - 1
    if free * math.log(total + 1) > math.log(limit) or len(observation.event_shape) != 1:
        return None
    x = np.indices((total + 1,) * free, float).reshape(free, -1).T
    x = np.column_stack([x, total - x.sum(axis=1)])[x.sum(axis=1) <= total]
    return x if abs(np.exp(observation.log_density(x)).sum() - 1) < 1e-12 else None


def require_few_moves(moves: float, max_n: int) -> None:
    """Refuse a recursion that would take too much memory."""
    if moves > MAX_MOVES or max_n > MAX_STEPS:
        raise TooLargeError(
            f"`max_n` is {max_n:,}, but looking ahead takes at most {MAX_STEPS:,} steps and "
            f"{MAX_MOVES:,} moves between posteriors. Lower `max_n`"
        )
