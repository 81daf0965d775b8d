"""The data as a model check sees them: unweighted rows, of which some may be only bounds."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, tools
from conjugate.analysis.unknowns import size_of
from conjugate.domains import Category
from conjugate.errors import UnsupportedError
from conjugate.probability import Compound, FromKernel, Univariate, adapt
from conjugate.tools import Array, Rows


@attrs.frozen(eq=False, slots=False)
class Sample:
    """Rows that the model could have produced, and the belief that was fitted to them."""

    rows: Rows
    posterior: ConjugatePair

    @cached_property
    def censored(self) -> Array:
        """Which rows are only bounds."""
        return np.broadcast_to(tools.censored(self.posterior, self.rows), self.rows.shape)

    @cached_property
    def covariates(self) -> dict[str, Real]:
        """Those of the same rows, had none been censored."""
        declared = self.posterior.covariates
        return self.rows.covariates | {name: 0.0 for name in declared if declared[name].censors}

    @cached_property
    def covariates_vary(self) -> bool:
        """Whether the rows have different distributions, given the unknown."""
        return any(np.ndim(it) and np.any(it != it[0]) for it in self.covariates.values())

    @cached_property
    def typical(self) -> Any:
        """The distribution of each row, at the centre of the posterior."""
        return self.likelihood(self.posterior.parameter.centre())

    @cached_property
    def unknowns(self) -> int:
        """How many numbers the unknown holds."""
        return size_of(self.posterior.parameter.centre())

    @property
    def is_costly(self) -> bool:
        """Whether each belief takes a double integral to normalise."""
        return self.unknowns > 1 and isinstance(self.posterior.parameter, FromKernel)

    @property
    def is_categorical(self) -> bool:
        """Whether an observation is a category, whose index has no size."""
        return isinstance(self.posterior.observation, Category)

    @property
    def needs_residuals(self) -> bool:
        """Whether rows must be standardised before they can be compared with each other."""
        return self.covariates_vary and not self.is_categorical

    @cached_property
    def shows_spread(self) -> bool:
        """False for one row, for categories and for 0 or 1: they have no spread of their own."""
        if len(self.rows) == 1 or self.is_categorical:
            return False
        if self.typical.discrete and isinstance(self.typical, Univariate):
            low, high = self.typical.support()
            return bool(np.any(high - low > 1))
        return True

    def likelihood(self, theta: Any) -> Any:
        """The distribution of each row, given the unknown."""
        return adapt(self.posterior.likelihood(theta, **self.covariates))

    def on_one_turn(self, x: Array) -> Array:
        """Angles written near the typical one. Other observations stay as they are."""
        return _near(x, self.typical)

    def as_given(self, x: Array) -> Array:
        """Observations in the caller's terms: a category's label for its index."""
        labels = self.posterior.known.get("labels")
        if labels is None or not self.is_categorical:
            return x
        return np.fromiter(labels, object)[x.astype(np.intp)]

    def transform(self, distribution: Any, rng: np.random.Generator) -> Array:
        """The probability integral transform (PIT): the distribution function at each row.

        Where a row allows a range, as a count or a censored row does, it is a uniform draw in that
        range. So the values are uniform if the rows follow the distribution.
        """
        x = self.rows.x
        if isinstance(distribution, Univariate):
            is_slow = isinstance(distribution, Compound) and self.is_costly
            low, high = _rank(x, distribution, rng) if is_slow else _step_at(x, distribution)
            above, below = self._beyond("right"), self._beyond("left")
            low, high = np.select([above, below], [high, 0.0], low), np.where(above, 1.0, high)
        else:
            marginals = [marginal for _, marginal in distribution.marginals()]
            if len(marginals) != x[0].size:
                raise UnsupportedError("some elements of a row have no distribution function")
            steps = list(map(_step_at, x.reshape(len(x), -1).T, marginals))
            low, high = np.transpose(steps, (1, 2, 0)).reshape(2, *x.shape)
        return np.asarray(low + (high - low) * rng.random(x.shape))

    def completed(self, theta: Any, copies: int, rng: np.random.Generator) -> Array:
        """Copies of the data along a first axis, with each censored value drawn given theta."""
        if not self.censored.any():
            return np.asarray(self.rows.x[None])
        x = np.repeat(self.rows.x[None], copies, axis=0)
        for side, upper, further in ("right", True, np.maximum), ("left", False, np.minimum):
            if (chosen := self._beyond(side)).any():
                bounds = self.rows[chosen]
                likelihood = Sample(bounds, self.posterior).likelihood(theta)
                tail = np.exp(likelihood.log_tail(bounds.x, upper))
                tail = np.maximum(tail * rng.random((copies, len(bounds))), np.finfo(float).tiny)
                x[:, chosen] = further(likelihood.quantile(tail, upper), bounds.x)
        return x

    def _beyond(self, side: str) -> Array:
        """Which rows are censored on this side."""
        declared = self.posterior.covariates
        flags = [it for name, it in self.rows.covariates.items() if declared[name].censors == side]
        return np.asarray(self.censored & (sum(flags) > 0))


def residuals(x: Array, likelihood: Any) -> Array:
    """(x - mean) / sd for each row, or 0 where the likelihood has no finite sd above 0."""
    standardised = (_near(x, likelihood) - likelihood.mean()) / likelihood.std()
    return np.where(np.isfinite(standardised), standardised, 0.0)


def _near(x: Array, distribution: Any) -> Array:
    """Angles on the turn that the distribution's tails and moments describe."""
    if period := getattr(distribution, "period", None):
        low, high = distribution.support()
        return np.asarray(x - period * np.round((x - (low + high) / 2) / period))
    return x


def _step_at(x: Array, distribution: Univariate) -> tuple[Array, Array]:
    """P(X < x) and P(X <= x). They differ at an atom, and atoms lie on whole numbers."""
    x = _near(x, distribution)
    high = np.exp(distribution.log_tail(x, False))
    if not (x % 1 == 0).any():
        return high, high
    before = x - 1 if distribution.discrete else np.nextafter(x, -np.inf)
    return np.exp(distribution.log_tail(before, False)), high


def _rank(x: Array, distribution: Univariate, rng: np.random.Generator) -> tuple[Array, Array]:
    """`_step_at` from the rank of x among draws, which is coarser but as exactly uniform."""
    x, draws = _near(x, distribution), distribution.draw((199, len(x)), rng)
    return np.sum(draws < x, axis=0) / 200, (np.sum(draws <= x, axis=0) + 1) / 200
