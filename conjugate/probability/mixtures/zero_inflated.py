"""Values that are zero, or else an amount."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugate.domains import probability
from conjugate.errors import InvalidPriorError, UnsupportedError
from conjugate.numerics.arrays import Array, Floats, Real, plain
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import quiet
from conjugate.probability.discrete.counts import Binomial, log_shares
from conjugate.probability.from_scipy import adapt
from conjugate.probability.mixtures.finite import UnivariateMixture
from conjugate.probability.parameters import (
    broadcast,
    derived,
    frozen,
    parameter,
    probabilities,
    read,
)
from conjugate.probability.univariate import Univariate

_ZERO = Binomial(0.0, 0.0)


def _of_one_number(name: str, amount: Any) -> Univariate:
    if not isinstance(adapted := adapt(amount), Univariate):
        raise InvalidPriorError(f"{name} is {amount!r}, but must be of one number")
    return adapted._in_numbers()


def _probability_or_none(name: str, value: Any) -> Real:
    return None if value is None else read(name, probability, value)


@frozen
class ZeroInflated(UnivariateMixture):
    """X = 0 with probability 1 - probability_nonzero, and otherwise X ~ amount.

    The density at 0 is the mass there, and ``pdf`` and ``pmf`` are the same method.

    Parameters
    ----------
    probability_nonzero
        The chance that an amount is drawn.
    amount
        A continuous or discrete distribution of one number, of either sign.
    probability_zero
        1 - probability_nonzero, if it is known better than the subtraction would give it.

    Examples
    --------
    >>> from conjugate.probability import Gamma
    >>> revenue = ZeroInflated(0.25, Gamma(shape=2, rate=0.1))
    >>> round(revenue.mean(), 6), revenue.median(), round(revenue.pmf(0), 6)
    (5.0, 0.0, 0.75)
    """

    probability_nonzero: Real = parameter(probability)
    amount: Any = parameter(_of_one_number)
    probability_zero: Real = parameter(_probability_or_none, default=None)
    components: Sequence[Any] = derived(lambda self: (_ZERO, self.amount))
    log_probabilities: Array = derived(lambda self: self._checked_logs())
    probabilities: Real = derived(lambda self: np.exp(self.log_probabilities))

    @property
    def _atom(self) -> Real:
        if self.probability_zero is None:
            return 1 - self.probability_nonzero
        return self.probability_zero

    def _checked_logs(self) -> Array:
        p, q = self.probability_nonzero, self._atom
        shape = broadcast("probability_zero", np.shape(q), np.shape(p), InvalidPriorError)
        if some(abs(p + q - 1) > 1e-9):
            raise InvalidPriorError(f"probability_zero is {q!r}, but must be 1 - {p!r}")
        logs = np.empty((*shape, 2))
        logs[..., 0], logs[..., 1] = log_shares(q, p)
        return logs

    def log_density(self, x: Real) -> Real:
        if self.discrete:
            return super().log_density(x)
        zero, nonzero = plain(self.log_probabilities[..., 0]), plain(self.log_probabilities[..., 1])
        amount = nonzero + where(nonzero > -np.inf, self.amount.log_density(x), 0.0)
        return self._over_batch(where(x == 0, zero, amount))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        if self.discrete:
            return super().tail_quantile(p, upper)
        # The tail ends before the atom, or on it, or has taken it in and goes on.
        share, outward = self.probability_nonzero, 1 if upper else -1
        before, after = (
            self.amount.quantile(plain(np.clip(np.divide(left, share), 0, 1)), upper)
            for left in (p, np.where(p > self._atom, p - self._atom, share / 2))
        )
        past = np.where((p > self._atom) & (outward * after < 0), after, 0.0)
        return np.where((p < share) & (outward * before > 0), before, past)

    def mode(self) -> Floats:
        if self.discrete:
            return super().mode()
        return plain(np.where(self._atom > 0, 0.0, self.amount.mode()))

    def hdi(self, mass: Any = 0.95) -> list[tuple[Floats, Floats]]:
        """The region of highest density. Beside a density, the atom at zero always comes first."""
        if self.discrete:
            return super().hdi(mass)
        mass, share = probabilities("mass", mass), self.probability_nonzero
        if self.batch_shape or np.ndim(mass):
            raise UnsupportedError("with an atom at zero, hdi takes one distribution and one mass")
        region: list[tuple[Real, Real]] = []
        if mass > 1 - share:
            region = self.amount.hdi(min(1.0, (mass - (1 - share)) / share))
        if self._atom == 0 or any(low <= 0 <= high for low, high in region):
            return region
        return sorted([*region, (0.0, 0.0)])
