"""Data yet to be observed: what they could be, and the states of belief that they lead to."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.functions import map_values
from conjugate.analysis.series import no_data, parts_of
from conjugate.analysis.unknowns import in_label_order
from conjugate.errors import InvalidDataError, TooLargeError, UnsupportedError
from conjugate.probability import Distribution, Univariate, adapt
from conjugate.statistics import AllRows, Pool
from conjugate.tools import (
    Array,
    Rows,
    is_whole,
    points,
    quiet,
    read_covariates,
    require_single,
    row_statistics,
)

MAX_STEPS = 100_000
MAX_OUTCOMES = 100_000
MAX_MOVES = 60_000_000
"""The most pairs of a state and an outcome that one recursion may visit."""

NEGLIGIBLE = 1e-18
"""The probability in each tail of an observation that a recursion leaves out."""


class Experiment:
    """Up to ``max_n`` observations under one prior. A state is the statistic of those so far.

    A covariate is the same for every observation, or has a row for each.
    """

    def __init__(self, prior: ConjugatePair, max_n: int, covariates: Mapping[str, Any]) -> None:
        require_single("prior", prior)
        if max_n > 2**53:
            raise TooLargeError("max_n is above 2**53, past which floats cannot count")
        self.prior, self.max_n, declared = prior, max_n, prior.covariates
        self.varies = any(
            np.ndim(np.asarray(value, object)) > len(declared[name].domain.axes)
            for name, value in covariates.items()
            if name in declared
        )
        self.all_covariates = read_covariates(prior, max_n if self.varies else 1, covariates)

    def covariates(self, step: int) -> dict[str, Real]:
        """Those of the observation that follows ``step`` others."""
        return {
            name: value[step * self.varies] if np.ndim(value) else value
            for name, value in self.all_covariates.items()
        }

    def start(self, count: int = 1) -> Pool:
        """So many copies of the state with no data."""
        return no_data(self.prior)[np.zeros(count, int)]

    @quiet
    def beliefs(self, states: Pool) -> ConjugatePair:
        """The batch of posteriors in these states."""
        return self.prior.absorb(**states.value)

    def rows(self, x: Array, step: int, weights: Array | None = None, axes: int = 1) -> Rows:
        """Values of one observation, along the first ``axes`` axes."""
        shape = x.shape[:axes]
        covariates = {
            name: np.broadcast_to(value, shape + value.shape) if np.ndim(value) else float(value)
            for name, value in self.covariates(step).items()
        }
        return Rows(x, weights, covariates, shape)

    @quiet
    def likelihood(self, theta: Any, step: int | None = 0) -> Distribution:
        """The law of one observation, or with None of each, at a value that `read_theta` passed."""
        covariates = self.all_covariates if step is None else self.covariates(step)
        return adapt(self.prior.likelihood(theta, **covariates))

    def read_theta(self, name: str, theta: Any) -> Any:
        """One true value of the unknown, checked. Shares may be given by label."""
        try:
            value = in_label_order(self.prior, theta)
            if self.prior.is_proper:
                value = self.prior.parameter.checked_value(value)
            value = map_values(points, value)
            shape = self.likelihood(value).batch_shape
        except (TypeError, ValueError, LookupError) as error:
            raise InvalidDataError(
                f"{name} is {theta!r:.80}, but must be a possible value of the unknown of "
                f"{self.prior.schema.name}: {error}"
            ) from None
        if shape:
            raise InvalidDataError(f"{name} has shape {shape}, but must be one value")
        self._require_whole_rows(value)
        return value

    @quiet
    def _require_whole_rows(self, theta: Any) -> None:
        """Refuse censored rows: the likelihood does not say when they would be cut short."""
        prior, covariates = self.prior, self.all_covariates
        if not (covariates and prior.overrides("log_likelihood")):
            return
        if prior.is_proper:  # at a round value, such as a rate of 1, a tail may equal the density
            theta = prior.parameter.draw((), np.random.default_rng(0))
        if not is_whole(prior, theta, self.likelihood(theta, None).centre(), covariates).all():
            raise UnsupportedError(
                f"with these values of {', '.join(covariates)}, a row is not a whole observation, "
                "so rows yet to come cannot be simulated"
            )

    @quiet
    def advance(self, states: Pool, x: Array, step: int) -> tuple[Pool, Array]:
        """The distinct states one observation later, and which each state and value leads to."""
        each = row_statistics(self.prior, self.rows(x, step)).expanded((len(x),))
        count = size(states)
        reached = states[np.repeat(np.arange(count), len(x))]
        reached = reached.merge(each[np.tile(np.arange(len(x)), count)])
        firsts, children = distinct(reached)
        return reached[firsts], children.reshape(count, len(x))

    @quiet
    def simulate(self, states: Pool, theta: Any, steps: range, rng: np.random.Generator) -> Pool:
        """Each state, after its own random observations at these steps."""
        count, law = size(states), self.likelihood(theta, steps[0])
        if self.varies and len(steps) > 1:
            for step in steps:
                states = self.simulate(states, theta, range(step, step + 1), rng)
            return states
        x = outcomes(law, len(steps)) if len(steps) > 1 else None
        if x is not None:  # how often each value comes up is all that matters
            shares = np.exp(law.log_density(x))
            tally = rng.multinomial(len(steps), shares / shares.sum(), count).T
            x = np.broadcast_to(x[:, None], (len(x), count, *x.shape[1:]))
            return self._after(states, self.rows(x, steps[0], 1.0 * tally, axes=2))
        block = max(2**17 // count, 1)
        for start in range(0, len(steps), block):
            x = law.draw((min(block, len(steps) - start), count), rng)
            states = self._after(states, self.rows(x, steps[0], axes=2))
        return states

    def _after(self, states: Pool, rows: Rows) -> Pool:
        pooled = row_statistics(self.prior, rows).pooled(AllRows(len(rows)))
        states = states.merge(pooled.expanded(rows.shape[1:]))
        if not all(np.all(part < np.inf) for part in parts_of(states)):
            raise InvalidDataError("theta gives observations whose statistics overflow a float")
        return states


def size(states: Pool) -> int:
    """How many states these are."""
    return len(parts_of(states)[0])


@quiet
def distinct(states: Pool) -> tuple[Array, Array]:
    """The index of one state of each kind, and the kind of every state."""
    code, kinds = np.zeros(size(states), np.int64), 1
    for column in np.column_stack([part.reshape(len(code), -1) for part in parts_of(states)]).T:
        digit = column - column.min()
        if not (digit.max() < 2**24 and (digit == np.rint(digit)).all()):
            # Sums that differ only by the order of their terms agree in their first 44 bits.
            fraction, exponent = np.frexp(column)
            rounded = np.ldexp(np.rint(fraction * 2.0**44), exponent)
            digit = np.unique(rounded, return_inverse=True)[1]
        if kinds > 2**36:
            code, kinds = np.unique(code, return_inverse=True)[1], len(code)
        base = int(digit.max()) + 1
        code, kinds = code * base + digit.astype(np.int64), kinds * base
    _, firsts, kind = np.unique(code, return_index=True, return_inverse=True)
    return firsts, kind


def outcomes(law: Distribution, limit: int = MAX_OUTCOMES, whole: bool = False) -> Array | None:
    """The values of a discrete observation, or None if it is not discrete or has too many.

    Unless the ``whole`` support is wanted, negligible tails are left out.
    """
    if not law.discrete:
        return None
    if isinstance(law, Univariate):
        low, high = law.support()
        if not whole and not high - low < 16:
            low, high = law.quantile(NEGLIGIBLE, False), law.quantile(NEGLIGIBLE, True)
        return np.arange(low, high + 1) if high - low < limit and high < 2**53 else None
    # A vector of counts with a fixed total: every way to share that out.
    total, length = round(float(np.sum(law.mean()))), math.prod(law.event_shape)
    if (length - 1) * math.log(total + 1) > math.log(limit) or len(law.event_shape) != 1:
        return None
    free = np.indices((total + 1,) * (length - 1), float).reshape(length - 1, -1).T
    x = np.column_stack([free, total - free.sum(axis=1)])[free.sum(axis=1) <= total]
    return x if abs(np.exp(law.log_density(x)).sum() - 1) < 1e-12 else None


def require_tractable(visited: list[int], values: int, max_n: int) -> None:
    """Refuse a recursion as soon as its running count of states grows too fast to reach max_n."""
    n = len(visited)
    power = math.log(visited[-1] / visited[n // 2 - 1]) / math.log(n / (n // 2)) if n > 4 else 1.0
    moves = values * visited[-1] * math.exp(min(power * math.log(max_n / n), 300))
    layer = visited[-1] - visited[-2] if n > 1 else 1
    if moves > MAX_MOVES or values * layer > MAX_MOVES / 4 or max_n > MAX_STEPS:
        raise TooLargeError(
            f"max_n is {max_n:,}, which would take at least {moves:.2g} moves between states of "
            f"belief; the limits are {MAX_MOVES:,} moves and {MAX_STEPS:,} steps. Lower max_n, or "
            "take observations with fewer possible values"
        )
