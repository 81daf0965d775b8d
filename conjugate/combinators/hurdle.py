"""Values that are zero, or else an amount: revenue per visitor, rainfall per day."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from conjugate.beliefs.batches import Beliefs, borrowed
from conjugate.data.reader import read_covariates
from conjugate.data.schema import Signature
from conjugate.domains import Domain, Interval, Known
from conjugate.errors import InvalidDataError, InvalidPriorError, KeywordError
from conjugate.numerics.arrays import Real
from conjugate.pair import ConjugatePair
from conjugate.predictive import predictive
from conjugate.probability import Independent, ZeroInflated, adapt
from conjugate.protocol import hyperparameter
from conjugate.statistics import Bundle, Pool
from conjugate.summary import Summary


@attrs.frozen(slots=False)
class OrZero(Domain):
    """Zero, or a value of another domain."""

    amounts: Domain

    def contains(self, values: Real, known: Known) -> Real:
        return (values == 0) | self.amounts.contains(values, known)

    def admits(self, value: float, known: Known) -> bool:
        return value == 0 or self.amounts.admits(value, known)

    def describe(self, known: Known) -> str:
        return f"0, or else {self.amounts.describe(known)}"


class Hurdle(ConjugatePair):
    """x is 0 with probability 1 - p, and otherwise follows the likelihood of ``amount``.

    The unknown is joint, with the independent parts "occurrence" (p) and "amount".
    The covariates are those of ``amount``.

    Parameters
    ----------
    occurrence
        A belief about P(x is not 0), whose observations are 0 or 1.
    amount
        A belief about the other values, whose likelihood has no mass at 0.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli, GammaExponential
    >>> buys, spends = BetaBernoulli(alpha=1, beta=1), GammaExponential(shape=2, rate=30)
    >>> Hurdle(occurrence=buys, amount=spends).update([0, 0, 25, 0, 15])
    Hurdle(occurrence=BetaBernoulli(alpha=3, beta=4), amount=GammaExponential(shape=4, rate=70))
    """

    occurrence: Any = hyperparameter(Beliefs())
    amount: Any = hyperparameter(Beliefs())
    covariates = borrowed("amount.covariates")
    known = borrowed("amount.known")
    labels = borrowed("amount.labels")
    censoring = borrowed("amount.censoring")

    def validate(self) -> None:
        if type(self.occurrence) is tuple or type(self.amount) is tuple:
            raise InvalidPriorError("occurrence and amount must each be one belief, not a list")
        if not self._has_binary_occurrence():
            raise InvalidPriorError(
                f"occurrence is {self.occurrence!r}, but its observations must be 0 or 1"
            )
        domain = self.amount.observation
        if not isinstance(domain, Interval) or domain.axes or (domain.whole and domain.low <= 0):
            raise InvalidPriorError(
                f"amount is {self.amount!r}, but its observations must be single numbers with no "
                "mass at zero, or a zero could come from either part"
            )

    def _has_binary_occurrence(self) -> bool:
        try:
            known = self.occurrence.known | self._once
        except KeywordError:
            return False
        return [x for x in (0, 0.5, 1, 2) if self.occurrence.observation.admits(x, known)] == [0, 1]

    @property
    def observation(self) -> Domain:  # type: ignore[override]
        return OrZero(self.amount.observation)

    @property
    def signature(self) -> Signature:
        parts = {"occurrence": self.occurrence.signature, "amount": self.amount.signature}
        return Signature(Hurdle, parts)

    def statistics(self, x: Real, **covariates: Real) -> dict[str, Pool]:
        occurred, amounts = self._split(x, covariates)
        return {
            "occurrence": Bundle(self.occurrence.statistics(occurred, **self._once)),
            "amount": Bundle(self.amount.statistics(amounts, **covariates)).scaled(occurred),
        }

    def absorb(self, occurrence: dict[str, Any], amount: dict[str, Any]) -> Self:
        return self.replace(
            occurrence=self.occurrence.absorb(**occurrence), amount=self.amount.absorb(**amount)
        )

    @property
    def parameter(self) -> Independent:
        parts = {"occurrence": self.occurrence.parameter, "amount": self.amount.parameter}
        return Independent(parts)

    def likelihood(self, theta: Mapping[str, Real], **covariates: Real) -> ZeroInflated:
        occurs = adapt(self.occurrence.likelihood(theta["occurrence"], **self._once))
        covariates = covariates or read_covariates(self.amount, None, {})
        amounts = self.amount.likelihood(theta["amount"], **covariates)
        return ZeroInflated(occurs.mean(), adapt(amounts))

    def log_likelihood(self, theta: Mapping[str, Real], x: Real, **covariates: Real) -> Real:
        occurred, amounts = self._split(x, covariates)
        of_amount = self.amount.log_likelihood(theta["amount"], amounts, **covariates)
        of_occurrence = self.occurrence.log_likelihood(theta["occurrence"], occurred, **self._once)
        return of_occurrence + np.where(occurred, of_amount, 0.0)

    def closed_form_predictive(self, **covariates: Real) -> ZeroInflated:
        occurs = self.occurrence.predictive()
        amounts: Any = predictive(self.amount, covariates)
        return ZeroInflated(occurs.pmf(1), amounts, probability_zero=occurs.pmf(0))

    def summary_from(self, *, occurrence: Mapping[str, Any], amount: Mapping[str, Any]) -> Summary:
        """The published figures of each part, as its own ``summary_from`` takes them.

        Those of ``amount`` describe the values that were not 0. If all were, give ``{}``.
        """
        for name, figures in ("occurrence", occurrence), ("amount", amount):
            if not isinstance(figures, Mapping):
                raise InvalidDataError(f"{name} is {figures!r:.80}, but must be a dict of figures")
        occurred = self.occurrence.summary_from(**occurrence)
        amounts = self.amount.summary_from(**amount) if amount else self.amount.summarize([])
        count = np.maximum(occurred.count, amounts.count)
        return self.summary_of(
            float(count), occurrence=occurred.statistics, amount=amounts.statistics
        )

    def quantity(self, theta: Mapping[str, Real]) -> Real:
        """The expected value of one observation, by which ``compare`` ranks."""
        return self.likelihood(theta).mean()

    @property
    def _once(self) -> dict[str, Any]:
        """The covariates of a single yes or no."""
        return read_covariates(self.occurrence, None, {})

    def _split(self, x: Real, covariates: Mapping[str, Real]) -> tuple[Real, Real]:
        """Whether each x occurred, and the amounts with an allowed stand-in for each zero."""
        domain, known = self.amount.observation, {**self.amount.known, **covariates}
        low = known[domain.floor] if domain.floor else max(domain.low, min(0.0, domain.high - 2))
        stand_in = low + min(1.0, (domain.high - domain.low) / 2)
        return 1.0 * (x != 0), x + (x == 0) * stand_in
