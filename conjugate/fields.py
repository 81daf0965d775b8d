"""How a family declares its hyperparameters, known constants and covariates."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from conjugate.data.columns import Source
from conjugate.domains import Domain, Interval, Known
from conjugate.errors import FamilyDefinitionError, InvalidPriorError, KeywordError, suggest
from conjugate.numerics.arrays import Real
from conjugate.shortcuts import as_float

FRAMEWORK_KEYWORDS = frozenset(
    """
    above against ax belief below best by confidence cost data discount frame groups hazard
    interval look_every max_n max_run method missing n on payoff prior priors probability progress
    question replicates rng rule self simulations start statistics theta value weights window x xs
    """.split()  # noqa: SIM905
)
"""The arguments of the calls that also take covariates, which therefore cannot share a name."""


@attrs.frozen
class Field:
    """The declaration of one attribute of a belief."""

    domain: Domain
    is_constant: bool = False
    spread: Callable[[Any], Real] | None = None
    keyword: str = ""
    default: Any = ...  # an ellipsis if there is none

    def read(self, given: Any, known: Known) -> Any:
        """The constructor's argument, checked."""
        if (number := as_float(given)) is not None and self.domain.admits(number, known):
            return number
        value = self.domain.read(given, Source(self.keyword, InvalidPriorError), known)
        if self.is_constant and isinstance(value, np.ndarray):
            value.flags.writeable = False
            if value.ndim != len(self.domain.axes):
                raise InvalidPriorError(
                    f"{self.keyword} has shape {value.shape}, but a known constant has one value "
                    "for the whole of a batch"
                )
        return value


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
    return attrs.field(alias=alias, metadata={Field: Field(domain, spread=spread)})


def constant(domain: Domain, *, default: Any = attrs.NOTHING) -> Any:
    """Declare a known constant of the likelihood. A batch of beliefs shares one value."""
    return attrs.field(default=default, metadata={Field: Field(domain, is_constant=True)})


@attrs.frozen
class Covariate:
    """Something known about each observation, such as its exposure.

    ``default`` is a number, the name of a known constant, or None if the caller must give it.
    It may also be a function of the observations: the caller then gives it only to predict.
    """

    domain: Domain
    default: float | str | Callable[[Real], Real] | None = None


class Beliefs(Domain):
    """The domain of a hyperparameter that is itself a belief, or a tuple of them."""

    def read(self, given: Any, source: Source, known: Known) -> Any:
        several = isinstance(given, list | tuple)
        for part in given if several else [given]:
            if not isinstance(getattr(part, "schema", None), Schema) or isinstance(part, type):
                raise source.error(f"{source.name} holds {part!r}, which is not a belief")
        return tuple(given) if several else given

    def contains(self, values: Real, known: Known) -> Real:
        return all(part.is_proper for part in (values if type(values) is tuple else [values]))

    def describe(self, known: Known) -> str:
        return "a proper belief"


class Schema:
    """A family's fields, gathered when its class is defined."""

    def __init__(self, family: Any, taken: set[str]) -> None:
        self.name: str = family.__name__
        self.fields: dict[str, Field] = {}
        for attribute in attrs.fields(family):
            if Field not in attribute.metadata:
                raise FamilyDefinitionError(
                    f"declare {self.name}.{attribute.name} with hyperparameter() or constant()"
                )
            if attribute.name in taken or attribute.alias in taken:
                raise FamilyDefinitionError(
                    f"{self.name}.{attribute.name} would hide ConjugatePair.{attribute.name}"
                )
            self.fields[attribute.name] = attrs.evolve(
                attribute.metadata[Field],
                keyword=attribute.alias,
                default=... if attribute.default is attrs.NOTHING else attribute.default,
            )
        self.constants = {name: it for name, it in self.fields.items() if it.is_constant}
        self.hyperparameters = {name: it for name, it in self.fields.items() if not it.is_constant}
        is_concrete = not inspect.isabstract(family)
        if is_concrete and not isinstance(getattr(family, "observation", None), Domain | property):
            raise FamilyDefinitionError(f"{self.name} must set observation to a domain")
        if isinstance(family.covariates, Mapping):
            for name in family.covariates.keys() & (FRAMEWORK_KEYWORDS | self.fields.keys()):
                raise FamilyDefinitionError(
                    f"{self.name} cannot have a covariate named {name!r}: the name is taken"
                )
        # The range of each hyperparameter, if all are plain numbers: the key to the scalar path.
        bounds = [
            (name, it.domain.least, it.domain.most)
            for name, it in self.hyperparameters.items()
            if isinstance(it.domain, Interval) and not it.domain.axes
        ]
        self.bounds = bounds if len(bounds) == len(self.hyperparameters) else []
        # Labels put a vector in order, and the size of a matrix can bound a number.
        self.reading_order = sorted(
            self.fields.items(), key=lambda it: (not it[1].is_constant, not it[1].domain.axes)
        )
        self.has_axes = any(field.domain.axes for field in self.fields.values())
        self.stands_alone = bool(self.bounds) and not self.constants
        self.remembered: dict[float, dict[str, Any]] = {}

    def read(
        self, given: Mapping[str, Any], trusted: bool = False, positional: tuple[Any, ...] = ()
    ) -> dict[str, Any]:
        """The constructor's arguments, checked. If ``trusted``, only the constants are."""
        keywords = [name if trusted else it.keyword for name, it in self.fields.items()]
        if positional:
            raise KeywordError(f"{self.name} takes its arguments by keyword: {', '.join(keywords)}")
        for unknown in given.keys() - keywords:
            raise KeywordError(f"{self.name} takes no {unknown!r}; {suggest(unknown, keywords)}")
        values: dict[str, Any] = dict.fromkeys(self.fields)
        for name, field in self.reading_order:
            keyword = name if trusted else field.keyword
            if (value := given.get(keyword, field.default)) is ...:
                raise KeywordError(f"{self.name} needs the keyword {keyword!r}")
            if field.is_constant or not trusted:
                value = field.read(value, values | self.axis_lengths(values))
            values[name] = value
        self.axis_lengths(values)
        return values

    def axis_lengths(self, values: Mapping[str, Any]) -> dict[str, int]:
        """The length of each named axis, on which all the fields must agree."""
        if not self.has_axes:
            return {}
        found: dict[str, tuple[int, str]] = {}
        for name, field in self.fields.items():
            if (axes := field.domain.axes) and (value := values[name]) is not None:
                shape = (len(value),) if type(value) is tuple else np.shape(value)[-len(axes) :]
                for axis, length in zip(axes, shape, strict=True):
                    expected, other = found.setdefault(axis, (length, field.keyword))
                    if length != expected:
                        raise InvalidPriorError(
                            f"{field.keyword} has {axis} {length}, but {other} has {expected}"
                        )
        return {axis: length for axis, (length, _) in found.items()}


def define_family(family: Any, taken: set[str]) -> None:
    """Make a subclass of ``ConjugatePair`` a frozen attrs class with a schema."""
    options = {"init": False, "repr": False, "eq": False, "slots": False, "auto_attribs": False}
    attrs.frozen(family, kw_only=True, **options)  # type: ignore[call-overload]
    family.schema = Schema(family, taken)
    family.__signature__ = inspect.signature(family.__attrs_init__.__get__(family))
