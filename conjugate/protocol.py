"""What a family writes: its declarations, and four methods.

Everything else in the library is derived from these. Subclass `ConjugatePair`, which adds the
calls that users make.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Concatenate, Literal, Self, TypeVar

import attrs
import numpy as np

from conjugate.data.schema import Field, Schema, Signature
from conjugate.domains import Domain
from conjugate.errors import FamilyDefinitionError, UnsupportedError
from conjugate.numerics.arrays import Real, Shape
from conjugate.probability import Distribution, adapt, where
from conjugate.statistics import Pool

Belief = TypeVar("Belief", bound="Family")
Owner = TypeVar("Owner")
Answer = TypeVar("Answer")


def hyperparameter(
    domain: Domain, *, spread: Callable[[Any], Real] | None = None, alias: str | None = None
) -> Any:
    """Declare an attribute that data can change. An array of them makes a batch of beliefs.

    Parameters
    ----------
    domain
        Its allowed values. A belief outside them is improper.
    spread
        For a location, a function of the belief that gives the scale on which ``allclose``
        judges it. A scalar unknown needs none.
    alias
        The constructor's keyword, where the domain holds a value in another form than it is given
        in, as a matrix is held as its factor. Give the family a property of that name.
    """
    return attrs.field(metadata={Field: Field(domain, spread=spread, keyword=alias or "")})


def constant(domain: Domain, *, default: Any = attrs.NOTHING) -> Any:
    """Declare a known constant of the likelihood. A batch of beliefs shares one value."""
    return attrs.field(default=default, metadata={Field: Field(domain, is_constant=True)})


@attrs.frozen
class Covariate:
    """Something known about each observation, such as its exposure.

    Parameters
    ----------
    domain
        Its allowed values.
    default
        A number, the name of a known constant, or None if the caller must give it. It may also
        be a function of the observations: the caller then gives it only to predict.
    censors
        "right" if, where the covariate is true, the real value is only known to exceed x.
        "left" if it is only known to be at most x.
    """

    domain: Domain
    default: float | str | Callable[[Real], Real] | None = None
    censors: Literal["right", "left"] | None = None
    plain_default: float | None = attrs.field(init=False, repr=False)

    @plain_default.default
    def _check_default_once(self) -> float | None:
        if not isinstance(self.domain, Domain):
            raise FamilyDefinitionError("Covariate needs a domain, such as conjugate.domains.count")
        if isinstance(self.default, int | float) and self.domain.admits(self.default, {}):
            return float(self.default)
        return None


def hook(
    method: Callable[Concatenate[Owner, ...], Answer],
) -> Callable[Concatenate[Owner, ...], Answer]:
    """Tell type checkers that a family names this method's keywords itself."""
    return method


class Family(ABC):
    """A likelihood p(x | theta) with its conjugate prior p(theta).

    The methods get checked floats, or arrays of them, and must work on both alike.
    """

    observation: ClassVar[Domain]
    """What one x may be."""
    covariates: ClassVar[Mapping[str, Covariate]] = {}
    """What is known about each row beside x."""
    unknown_name: ClassVar[str | None] = None
    """What a scalar theta is called in headings, such as "rate"."""
    derivation: ClassVar[str] = ""
    """The family's text for ``explain``."""
    schema: ClassVar[Schema]

    # What a family must write

    @hook
    @abstractmethod
    def statistics(self, x: Real, **covariates: Real) -> Mapping[str, Pool]:
        """The sufficient statistics of one observation, each wrapped in how it pools."""

    @hook
    @abstractmethod
    def absorb(self, **statistics: Real) -> Self:
        """The posterior, given the pooled statistics. It checks nothing."""

    @property
    @abstractmethod
    def parameter(self) -> Distribution:
        """The distribution of the unknown. A joint one has ``marginal(name)``."""

    @hook
    @abstractmethod
    def likelihood(self, theta: Real, **covariates: Real) -> Distribution:
        """The distribution of one observation, given the unknown."""

    # What a family may write

    @hook
    def closed_form_predictive(self, **covariates: Real) -> Distribution | None:
        """The predictive distribution, or None to leave it to the integrator."""
        return None

    @hook
    def closed_form_log_evidence(self, posterior: Self, **statistics: Real) -> Real:
        """The log probability of the rows that have these statistics."""
        raise UnsupportedError(f"{type(self).__name__} has no closed form: call log_evidence")

    @hook
    def log_likelihood(self, theta: Real, x: Real, **covariates: Real) -> Real:
        """Each row's term: the log density at x, or the log of a tail if the row is censored."""
        distribution: Any = adapt(self.likelihood(theta, **covariates))
        terms = distribution.log_density(x)
        for name, covariate in self.covariates.items():
            if covariate.censors and name in covariates:
                tail = distribution.log_tail(x, upper=covariate.censors == "right")
                terms = where(covariates[name] == 1, tail, terms)
        return terms

    def validate(self) -> None:  # noqa: B027
        """Raise `InvalidPriorError` if fields that are each allowed do not go together."""

    def proper_where(self) -> Real:
        """Whether each member of a batch integrates to 1, if that depends on several fields."""
        return True

    # What a family may call

    def replace(self, **changes: Real) -> Self:
        """A copy with new hyperparameters, unchecked: values out of range make it improper."""
        copy = object.__new__(type(self))
        held, own = copy.__dict__, self.__dict__
        held |= own
        held |= changes
        if len(held) != len(own):
            self.schema.require_keywords(changes, self.schema.fields)
        return copy

    @property
    def known(self) -> dict[str, Any]:
        """The known constants and the lengths of the named axes, to which domains refer."""
        held, schema = self.__dict__, self.schema
        known = {}
        for name in schema.constants:
            known[name] = held[name]
        for axis, name, position in schema.axes:
            value = held[name]
            known[axis] = value.shape[position] if type(value) is np.ndarray else len(value or ())
        return known

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch: ``()`` for a single belief."""
        shape: Shape = ()
        held = self.__dict__
        for name, field in self.schema.hyperparameters.items():
            value = held[name]
            if type(value) is not float and (own := field.domain.batch_shape(value)) != shape:
                shape = np.broadcast_shapes(shape, own) if shape else own
        return shape

    @property
    def signature(self) -> Signature:
        """What identifies the likelihood, and so the summaries that this belief can absorb."""
        return Signature(type(self), self.known)

    def censoring(self) -> dict[str, str]:
        """The covariates that mark a row as censored, each with its side."""
        sides: dict[str, str] = {n: it.censors for n, it in self.covariates.items() if it.censors}
        if not sides and self.overrides("log_likelihood"):
            raise UnsupportedError(
                f"{self.schema.name} overrides log_likelihood, so this cannot tell which rows are "
                'censored: declare Covariate(boolean, default=False, censors="right"), '
                "or delete log_likelihood if no row is censored"
            )
        return sides

    def overrides(self, method: str) -> bool:
        """Whether the family wrote this optional method."""
        return getattr(type(self), method) is not getattr(Family, method)


def is_ordinary(belief: Family) -> bool:
    """Whether every hyperparameter is one number within its domain, as is the common case.

    NumPy's floats among them become Python's, which are equal, and quicker to work with.
    """
    held, bounds = belief.__dict__, belief.schema.bounds
    for name, least, most in bounds:
        value = held[name]
        if type(value) is np.float64:
            value = held[name] = float(value)
        if type(value) is not float or not least <= value <= most:
            return False
    return bool(bounds)
