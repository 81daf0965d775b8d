"""The predictive integrator: p(x) = E p(x | theta), for a family that gives no closed form."""

from collections.abc import Callable, Mapping
from functools import partial
from math import inf
from typing import Any

from conjugate.errors import UnsupportedError
from conjugate.numerics.arrays import Array, Floats, Real
from conjugate.numerics.quadrature import Function, log_integral
from conjugate.probability.discrete.categorical import Finite
from conjugate.probability.distribution import Distribution
from conjugate.probability.from_scipy import adapt
from conjugate.probability.mixtures.averaging import Integral
from conjugate.probability.mixtures.compound_kinds import (
    Compound,
    ContinuousCompound,
    DiscreteCompound,
    FiniteCompound,
    ZeroInflatedCompound,
)
from conjugate.probability.mixtures.zero_inflated import ZeroInflated
from conjugate.probability.univariate import Univariate
from conjugate.probability.vectors.base import Multivariate


def _log_integral(log_f: Function, parameter: Any, edges: Array) -> Real:
    line, back = parameter.unbounded()
    return log_integral(lambda u: log_f(back(u)) + line.log_density(u), edges)


def compound(
    parameter: Any,
    likelihood: Callable[..., Any],
    log_density: Callable[[Real], Real] | None = None,
    covariates: Mapping[str, Real] | None = None,
    *,
    integral: Integral = _log_integral,
    bounds: tuple[float, float] = (-inf, inf),
) -> Distribution:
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
    integral
        ``integral(log_f, parameter, edges)`` is log E f(theta), for a continuous scalar unknown.
    bounds
        What x lies between, where the likelihood's support moves with a joint unknown.

    Examples
    --------
    >>> from conjugate.probability import Beta, Binomial
    >>> round(compound(Beta(9, 31), lambda theta: Binomial(100, theta)).sf(29), 10)
    0.1806179057
    """
    parameter = adapt(parameter)
    if isinstance(parameter, Univariate):
        parameter = parameter.without_labels()
    given = partial(_given, likelihood, dict(covariates or {}))
    typical = given(parameter.centre())
    kind: type[Compound] = VectorCompound
    if isinstance(typical, Finite):
        kind = FiniteCompound
    elif isinstance(typical, ZeroInflated) and not typical.discrete:
        kind = ZeroInflatedCompound
    elif isinstance(typical, Univariate):
        kind = DiscreteCompound if typical.discrete else ContinuousCompound
    return kind(parameter, given, typical, integral, log_density, bounds)


def _given(likelihood: Callable[..., Any], covariates: Mapping[str, Real], theta: Any) -> Any:
    return adapt(likelihood(theta, **covariates))


def _marginal(likelihood: Callable[[Any], Any], which: tuple[Any, ...], theta: Any) -> Any:
    return likelihood(theta).marginal(*which)


class VectorCompound(Compound, Multivariate):
    """A compound whose observation is several numbers."""

    def marginal(self, *which: Any) -> Any:
        """The compound of the likelihood's marginal."""
        if not hasattr(self.typical, "marginal"):
            raise UnsupportedError(f"{self.typical!r} has no marginals")
        return compound(self.parameter, partial(_marginal, self.likelihood, which))

    def mean(self) -> Floats:
        raise UnsupportedError(
            "this family gives no closed-form predictive, and an observation is not one number, "
            "so quadrature cannot give its moments: estimate them from rvs()"
        )

    var = std = mean
