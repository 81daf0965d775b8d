"""The predictive integrator: p(x) = E p(x | theta), for a family that gives no closed form."""

from collections.abc import Callable, Mapping
from typing import Any

from conjugate.errors import UnsupportedError
from conjugate.numerics.arrays import Real
from conjugate.probability.continuous.von_mises import Circular
from conjugate.probability.distribution import Distribution
from conjugate.probability.from_scipy import adapt
from conjugate.probability.mixtures.compound_kinds import (
    CircularCompound,
    Compound,
    ContinuousCompound,
    DiscreteCompound,
)
from conjugate.probability.univariate import Univariate
from conjugate.probability.vectors.base import Multivariate

__all__ = ["Compound", "compound"]


def compound(
    parameter: Any,
    likelihood: Callable[..., Any],
    log_density: Callable[[Real], Real] | None = None,
    covariates: Mapping[str, Real] | None = None,
) -> "Compound":
    """The distribution of x, where theta ~ parameter and x ~ likelihood(theta).

    Parameters
    ----------
    parameter
        The distribution of the unknown. A scalar one is integrated out, to 1e-8.
    likelihood
        ``likelihood(theta, **covariates)`` is a distribution, for an array of theta too.
    log_density
        log p(x), which a joint or vector unknown needs. A scalar one ignores it.
    covariates
        Floats or arrays, which broadcast against the batch.

    Examples
    --------
    >>> from conjugate.probability import Beta, Binomial
    >>> round(compound(Beta(9, 31), lambda theta: Binomial(100, theta)).sf(29), 10)
    0.1806179057
    """
    parameter = adapt(parameter)

    def given(theta: Any) -> Distribution:
        return adapt(likelihood(theta, **(covariates or {})))

    typical = given(parameter.centre())
    kind: type[Compound] = VectorCompound
    if isinstance(typical, Circular):
        kind = CircularCompound
    elif isinstance(typical, Univariate):
        kind = DiscreteCompound if typical.discrete else ContinuousCompound
    return kind(parameter, given, typical, log_density)


class VectorCompound(Compound, Multivariate):
    """A compound whose observation is several numbers."""

    def marginal(self, *which: Any) -> Compound:
        """The compound of the likelihood's marginal."""
        if not hasattr(self.typical, "marginal"):
            raise UnsupportedError(f"{self.typical!r} has no marginals")
        return compound(self.parameter, lambda theta: self.likelihood(theta).marginal(*which))

    def mean(self) -> Real:
        raise UnsupportedError(
            "this family gives no closed-form predictive, and an observation is not one number, "
            "so quadrature cannot give its moments: estimate them from rvs()"
        )

    var = std = mean
