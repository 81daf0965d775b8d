"""A prior that is one of several, each with some probability."""

from functools import partial
from typing import Any, Self

import numpy as np

from conjugate.beliefs.batches import Beliefs, borrowed
from conjugate.data.columns import Source, as_floats, first_true
from conjugate.domains import Domain, Known, probability
from conjugate.errors import ImproperPriorError, InvalidPriorError
from conjugate.numerics.arrays import Array, Real
from conjugate.pair import ConjugatePair
from conjugate.probability import Distribution, MixtureOf, adapt
from conjugate.protocol import hyperparameter


class LogShares(Domain):
    """Probabilities that sum to 1, held as logs: one that falls to 1e-400 can still recover."""

    axes = ("length",)

    def encode(self, given: Array, source: Source, known: Known) -> Array:
        shares = as_floats(given, source)
        probability.check(shares, source, known)
        total = shares.sum(axis=-1, keepdims=True)
        if (wrong := np.abs(total - 1) > 1e-6).any():
            raise source.fault(f"sum to {total[first_true(wrong)]:g}, not to 1")
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(shares / total))

    def contains(self, values: Real, known: Known) -> Real:
        return values <= 0

    def describe(self, known: Known) -> str:
        return "the log of a probability"

    def agree(self, first: Real, second: Real, rtol: float, spread: Real) -> Real:
        return super().agree(first, second, rtol, 1.0)


class Mixture(ConjugatePair):
    """theta ~ components[k] with probability probabilities[k].

    Each component updates as it would alone, and gains probability in proportion to its evidence.

    Parameters
    ----------
    components
        Proper beliefs that share a likelihood: one family, with the same known constants.
    probabilities
        One for each component. They sum to 1, and some may be 0.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> like_last_time, anything = BetaBernoulli(alpha=4, beta=10), BetaBernoulli(alpha=1, beta=1)
    >>> prior = Mixture(components=[like_last_time, anything], probabilities=[0.5, 0.5])
    >>> prior.update(18, trials=20).probabilities.round(4)
    array([0.0027, 0.9973])
    """

    components: Any = hyperparameter(Beliefs())
    log_probabilities: Real = hyperparameter(LogShares(), alias="probabilities")

    def validate(self) -> None:
        size = self.log_probabilities.shape[-1]
        if type(self.components) is not tuple or len(self.components) != size:
            raise InvalidPriorError(f"components must list {size} beliefs, one per probability")
        if not np.allclose(self.probabilities.sum(axis=-1), 1, rtol=1e-9):
            raise InvalidPriorError("probabilities must sum to 1")
        for position, component in enumerate(self.components):
            if not component.is_proper:
                raise ImproperPriorError(f"components[{position}] is improper: {component!r}")
            if difference := self.signature.difference(component.signature):
                raise InvalidPriorError(
                    f"components must share a likelihood, but [{position}] is for {difference}"
                )

    @property
    def probabilities(self) -> Real:
        """The probability of each component, on the last axis."""
        return np.exp(self.log_probabilities)

    def absorb(self, **statistics: Any) -> Self:
        posteriors = tuple(component.absorb(**statistics) for component in self.components)
        pairs = list(zip(self.components, posteriors, strict=True))
        if vague := {name: 1.0 for name, least, _ in self._any.schema.bounds if least > 0}:
            probe = self._any.replace(**vague)
            if probe.is_proper:
                pairs.append((probe, probe.absorb(**statistics)))
        logs = _weighted_evidence(self.log_probabilities, pairs, len(posteriors))
        logs = logs - logs.max(axis=-1, keepdims=True)
        logs = logs - np.log(np.exp(logs).sum(axis=-1, keepdims=True))
        return self.replace(components=posteriors, log_probabilities=logs)

    @property
    def parameter(self) -> Distribution:
        return self._mixed([component.parameter for component in self.components])

    def closed_form_predictive(self, **covariates: Real) -> Distribution | None:
        parts = [component.closed_form_predictive(**covariates) for component in self.components]
        return None if parts[0] is None else self._mixed(list(map(adapt, parts)))

    def _mixed(self, parts: list[Distribution]) -> Distribution:
        mixed: Distribution = MixtureOf.from_logs(parts, self.log_probabilities)
        return mixed

    # The likelihood is that of any component, and so is all that goes with it.

    @property
    def _any(self) -> Any:
        return self.components[0]

    observation = borrowed("_any.observation")
    covariates = borrowed("_any.covariates")
    known = borrowed("_any.known")
    labels = borrowed("_any.labels")
    signature = borrowed("_any.signature")
    unknown_name = borrowed("_any.unknown_name")
    quantity = borrowed("_any.quantity")
    statistics = borrowed("_any.statistics")
    likelihood = borrowed("_any.likelihood")
    log_likelihood = borrowed("_any.log_likelihood")
    summary_from = borrowed("_any.summary_from")
    censoring = borrowed("_any.censoring")

    def overrides(self, method: str) -> bool:
        if method == "log_likelihood":
            return bool(self._any.overrides(method))
        return super().overrides(method)


def _weighted_evidence(
    log_probabilities: Real, pairs: list[tuple[ConjugatePair, ConjugatePair]], size: int
) -> Real:
    """log(probability x evidence) of each component, up to a shared constant, on the last axis.

    A component's evidence is p(x | t) p(t) / p(t | x) at its own centre t. The rows are gone, but
    any (prior, posterior) pair shows how p(x | t) differs between two centres, as the change in
    p(t | x) / p(t). The pair with the smallest log densities there loses the fewest digits.
    The first ``size`` pairs are the components; any other is a vague prior, there only for this.
    """
    distributions = [belief.parameter for pair in pairs for belief in pair]
    centres = [posterior.centre() for posterior in distributions[1 : 2 * size : 2]]
    logs: Real = [each.log_density(t) for each in distributions for t in centres]
    *logs, _ = np.broadcast_arrays(*logs, log_probabilities[..., 0])
    table = np.stack(logs, axis=-1).reshape(*logs[0].shape, len(pairs), 2, size)
    gain = table[..., 1, :] - table[..., 0, :]  # [..., pair, centre]
    magnitude = np.abs(table).sum(axis=-2)
    own = log_probabilities - np.diagonal(gain, axis1=-2, axis2=-1)

    def against(leader: Array) -> Array:
        at_leader = partial(np.take_along_axis, indices=leader[..., None, None], axis=-1)
        best = (magnitude + at_leader(magnitude)).argmin(axis=-2, keepdims=True)
        return np.asarray(own + np.take_along_axis(gain - at_leader(gain), best, -2)[..., 0, :])

    rough = against(np.zeros(own.shape[:-1], int))
    return against(np.asarray(rough.argmax(axis=-1)))
