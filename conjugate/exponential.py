"""Any exponential family, from the four functions in its density.

If log p(x | theta) = natural(theta) . sufficient(x) - log_partition(theta) + log_base(x), then
the likelihood of n rows depends on them only through n and the total of sufficient(x). A prior
of the same form is conjugate, and updating it is two additions.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np

from conjugate.beliefs.definition import require_signature
from conjugate.data.schema import Field
from conjugate.domains import Interval, non_negative, real, vector
from conjugate.errors import FamilyDefinitionError, InvalidPriorError
from conjugate.numerics.arrays import Numbers, Real
from conjugate.numerics.elementwise import quiet
from conjugate.pair import ConjugatePair
from conjugate.probability import Distribution
from conjugate.probability.kernels.from_kernel import FromKernel, kind_for, some_point
from conjugate.probability.kernels.kernel import Kernel, elementwise
from conjugate.protocol import hook, hyperparameter
from conjugate.statistics import Sum

_METHODS = {"sufficient": "x", "natural": "theta", "log_partition": "theta", "log_base": "x"}


class ExponentialFamily(ConjugatePair):
    """log p(x | theta) = natural(theta) . sufficient(x) - log_partition(theta) + log_base(x).

    A subclass sets `observation` and `unknown` and writes those four functions, on arrays. The
    belief's density in theta is proportional to
    exp(natural(theta) . total - strength * log_partition(theta)). It is improper unless that has
    a finite integral.

    Parameters
    ----------
    total, strength
        The total of sufficient(x), and the number of observations, that the belief is worth.
        `total` is a vector if `sufficient` and `natural` give tuples.

    Examples
    --------
    >>> from conjugate.domains import positive
    >>> class Waits(ExponentialFamily):
    ...     observation = unknown = positive
    ...     def sufficient(self, x): return x
    ...     def natural(self, theta): return -theta
    ...     def log_partition(self, theta): return -np.log(theta)
    ...     def log_base(self, x): return 0.0
    >>> posterior = Waits.reference().update([4, 6, 10])
    >>> posterior, round(posterior.parameter.mean(), 9)
    (Waits(total=20, strength=3), 0.2)
    """

    __slots__ = ("_cached",)  # not in __dict__, which `replace` copies

    total: Numbers = hyperparameter(real)
    strength: Numbers = hyperparameter(non_negative)

    unknown: ClassVar[Interval | Mapping[str, Interval]]
    """What theta may be: a domain, or a dict of two."""
    _terms: ClassVar[int]  # how many statistics there are
    _takes: ClassVar[dict[str, list[str]]]  # the covariates that each function names

    # What a family writes

    @hook
    @abstractmethod
    def sufficient(self, x: Real) -> Real:
        """The sufficient statistic of one observation, or a tuple of them."""

    @abstractmethod
    def natural(self, theta: Real) -> Real:
        """What multiplies each sufficient statistic."""

    @hook
    @abstractmethod
    def log_partition(self, theta: Real) -> Real:
        """What makes the density integrate to 1. Any covariates only multiply it."""

    @hook
    @abstractmethod
    def log_base(self, x: Real) -> Real:
        """The part of the log density that has no theta in it."""

    # What follows from that

    def statistics(self, x: Real, **covariates: Real) -> dict[str, Sum]:
        parts = self._call("sufficient", x, covariates)
        total = np.stack(np.broadcast_arrays(x, *parts)[1:], -1) if len(parts) > 1 else parts[0]
        return {"total": Sum(total), "strength": Sum(self._worth(covariates))}

    def absorb(self, total: Real, strength: Real) -> Self:
        return self.replace(total=self.total + total, strength=self.strength + strength)

    @property
    def parameter(self) -> Distribution:
        self._belief.require_usable()
        return self._belief

    @hook
    def likelihood(self, theta: Real, **covariates: Real) -> Distribution:
        own = [self.covariates[name].domain.batch_shape(it) for name, it in covariates.items()]
        parts = theta.values() if isinstance(theta, Mapping) else [theta]
        shape = np.broadcast_shapes(*map(np.shape, parts), *own)
        terms = partial(self._likelihood_terms, theta, covariates)
        kernel = Kernel(terms, shape, self.known | covariates, is_normalised=True, is_cheap=False)
        return FromKernel(kernel, self.observation)

    def validate(self) -> None:
        if (length := self.known.get("statistic", 1)) != self._terms:
            raise InvalidPriorError(f"total has {length} elements, but must have {self._terms}")

    def proper_where(self) -> Real:
        return np.isfinite(self._belief.log_normaliser)

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """No observations at all: flat in theta."""
        return cls(total=np.zeros(cls._terms) if cls._terms > 1 else 0.0, strength=0.0, **constants)

    @property
    def _belief(self) -> FromKernel:
        """The distribution of theta, whether or not it is proper."""
        if not hasattr(self, "_cached"):
            # Terms that dwarf their sum by this much are cancelling on the way to infinity.
            hopeless = 1e-3 * np.maximum(self.strength, 1)
            kernel = Kernel(self._belief_terms, self.batch_shape, self.known, hopeless)
            object.__setattr__(self, "_cached", FromKernel(kernel, self.unknown))
        return self._cached  # type: ignore[attr-defined,no-any-return]

    def _belief_terms(self, theta: Real, strict: bool) -> list[Real]:
        totals = np.moveaxis(self.total, -1, 0) if self._terms > 1 else [self.total]
        # An overflow must not pass for a density of 0, which would hide that it diverges.
        values = [np.where(np.isinf(it), np.nan, it) for it in self._of_theta(theta, strict)]
        return list(map(np.multiply, [*totals, -self.strength], values))

    def _likelihood_terms(self, theta: Real, covariates: Any, x: Real, strict: bool) -> list[Real]:
        row = [*self._call("sufficient", x, covariates), -self._worth(covariates)]
        products = map(np.multiply, row, self._of_theta(theta, strict))
        return [*self._call("log_base", x, covariates), *products]

    def _of_theta(self, theta: Real, strict: bool) -> list[Real]:
        """Each natural parameter, and then the log partition of one observation."""
        units = dict.fromkeys(self._takes["log_partition"], 1.0)
        naturals = self._call("natural", theta, {}, strict)
        return naturals + self._call("log_partition", theta, units, strict)

    def _worth(self, covariates: Mapping[str, Real]) -> Real:
        """How many observations a row counts as: the multiple of `log_partition` that it has."""
        named = {name: covariates[name] for name in self._takes["log_partition"]}
        if not named:
            return 1.0
        units = dict.fromkeys(named, 1.0)
        worth, again = (
            np.divide(self.log_partition(theta, **named), self.log_partition(theta, **units))
            for theta in (some_point(self.unknown, 0.7), some_point(self.unknown, 1.9))
        )
        if not np.allclose(worth, again, 1e-9, 0):
            raise FamilyDefinitionError(
                f"{self.schema.name}.log_partition must be a function of theta times a function of "
                f"{', '.join(named)} that is not 0 at 1, or no prior is conjugate"
            )
        product = math.prod(named.values())  # the usual case, which has no rounding error
        return np.where(np.isclose(worth, product, 1e-13, 0), product, worth)[()]

    def _call(self, method: str, x: Real, covariates: Any, strict: bool = True) -> list[Real]:
        """What one of the four functions gives, checked."""
        named = {name: covariates[name] for name in self._takes[method]}
        name, function = f"{self.schema.name}.{method}", partial(getattr(self, method), **named)
        count = self._terms if method in ("sufficient", "natural") else 1
        return elementwise(name, function, x, strict, FamilyDefinitionError, count)

    def __init_subclass__(cls) -> None:
        is_complete = not any(hasattr(getattr(cls, it), "__isabstractmethod__") for it in _METHODS)
        if is_complete:
            censors = any(it.censors for it in cls.covariates.values())
            if censors and cls.statistics is ExponentialFamily.statistics:
                raise FamilyDefinitionError(
                    f"{cls.__name__} has censored rows, which the four functions do not describe: "
                    "write `statistics` too"
                )
            cls._takes = {method: _covariates_named(cls, method) for method in _METHODS}
            cls._terms = _count_terms(cls)
            if cls._terms > 1 and not cls.schema.fields["total"].domain.axes:
                cls.total = hyperparameter(vector(real, axis="statistic"))
                cls.strength = hyperparameter(non_negative)
        super().__init_subclass__()


def _covariates_named(family: type[ExponentialFamily], method: str) -> list[str]:
    """The covariates among a function's arguments. In `natural` none can be conjugate."""
    arguments = signature(getattr(family, method)).parameters
    named = [name for name in family.covariates if name in arguments and method != "natural"]
    require_signature(family, method, [_METHODS[method]], named)
    return named


@quiet
def _count_terms(family: type[ExponentialFamily]) -> int:
    """How many values `natural` gives. Its constants do not exist yet, so they are all 1."""
    name, unknown = family.__name__, getattr(family, "unknown", None)
    try:
        kind_for(unknown)
    except InvalidPriorError as error:
        raise FamilyDefinitionError(f"set {name}.unknown: {error}") from None
    declared = {
        key: it.metadata[Field] for key, it in vars(family).items() if hasattr(it, "metadata")
    }
    belief = object.__new__(family)
    for key, field in (family.schema.constants | declared).items():
        vars(belief)[key] = np.ones([1] * len(field.domain.axes))[()]
    natural, theta = belief.natural, some_point(unknown)
    return len(elementwise(f"{name}.natural", natural, theta, False, FamilyDefinitionError, None))
