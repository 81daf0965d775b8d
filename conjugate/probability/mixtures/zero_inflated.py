"""Values that are zero, or else an amount."""

from typing import Any

import numpy as np

from conjugate.errors import InvalidPriorError, UnsupportedError
from conjugate.numerics.arrays import Real, plain
from conjugate.numerics.elementwise import quiet
from conjugate.probability.checks import probabilities
from conjugate.probability.discrete.counts import Binomial, log_shares, probability
from conjugate.probability.from_scipy import adapt
from conjugate.probability.mixtures.finite import UnivariateMixture
from conjugate.probability.univariate import Univariate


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

    parameters = ("probability_nonzero", "amount")

    def __init__(
        self, probability_nonzero: Real, amount: Any, probability_zero: Real = None
    ) -> None:
        self.amount: Any = adapt(amount)
        if not isinstance(self.amount, Univariate):
            raise InvalidPriorError(f"amount is {amount!r}, but must be of one number")
        p = probability("probability_nonzero", probability_nonzero, self.amount)
        self.probability_nonzero, self.discrete = p, self.amount.discrete
        self.components = (Binomial(0.0, 0.0), self.amount)
        q = 1 - p if probability_zero is None else probability_zero
        self.probability_zero = q = probability("probability_zero", q, p)
        if np.any(abs(p + q - 1) > 1e-9):
            raise InvalidPriorError(f"probability_zero is {q!r}, but must be 1 - {p!r}")
        self.log_probabilities = np.stack(np.broadcast_arrays(*log_shares(q, p)), axis=-1)

    def log_density(self, x: Real) -> Real:
        mixed = super().log_density(x)
        return mixed if self.discrete else np.where(x == 0, self.log_probabilities[..., 0], mixed)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        if self.discrete:
            return super().tail_quantile(p, upper)
        # The tail ends before the atom, or on it, or has taken it in and goes on.
        share, outward = self.probability_nonzero, 1 if upper else -1
        before, after = (
            self.amount.quantile(plain(np.clip(np.divide(left, share), 0, 1)), upper)
            for left in (p, np.maximum(p - self.probability_zero, 1e-320))
        )
        past = np.where((p > self.probability_zero) & (outward * after < 0), after, 0.0)
        return np.where((p < share) & (outward * before > 0), before, past)

    def mode(self) -> Real:
        if self.discrete:
            return super().mode()
        return plain(np.where(self.probability_zero > 0, 0.0, self.amount.mode()))

    def hdi(self, mass: Any = 0.95) -> list[tuple[Real, Real]]:
        """The region of highest density. Beside a density, the atom at zero always comes first."""
        if self.discrete:
            return super().hdi(mass)
        mass, share = probabilities("mass", mass), self.probability_nonzero
        if self.batch_shape or np.ndim(mass):
            raise UnsupportedError("with an atom at zero, hdi takes one distribution and one mass")
        region: list[tuple[Real, Real]] = []
        if mass > 1 - share:
            region = self.amount.hdi(min(1.0, (mass - (1 - share)) / share))
        if self.probability_zero == 0 or any(low <= 0 <= high for low, high in region):
            return region
        return sorted([*region, (0.0, 0.0)])
