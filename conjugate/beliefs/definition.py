"""Turning a class into a family, and saying what to write where it breaks the protocol."""

import inspect
from collections.abc import Mapping
from typing import Any

import attrs

from conjugate import domains
from conjugate.data.schema import Field, Schema
from conjugate.errors import FamilyDefinitionError
from conjugate.protocol import Covariate, Family, constant
from conjugate.statistics import Pool

FRAMEWORK_KEYWORDS = frozenset(
    """
    above against at ax belief below best breakpoints by confidence cost data discount false_winner
    frame groups half_life hazard interval look_every loss_below max_n max_run method missing n on
    payoff prior priors probability progress question replicates rng rule self simulations start
    statistics theta value vectorized weights window x xs
    """.split()  # noqa: SIM905
)
"""The arguments of the calls that also take covariates, which therefore cannot share a name."""

# The methods that receive the covariates, each with the arguments that come before them.
_LEADING = {
    "statistics": ["x"],
    "likelihood": ["theta"],
    "log_likelihood": ["theta", "x"],
    "closed_form_predictive": [],
}
_CONDITIONS = ("validate", "proper_where")


def define_family(family: Any, taken: set[str]) -> None:
    """Make a subclass a frozen attrs class with a schema. No field may have a ``taken`` name."""
    _offer_labels(family)
    options = {"init": False, "repr": False, "eq": False, "slots": False, "auto_attribs": False}
    attrs.frozen(family, kw_only=True, **options)  # type: ignore[call-overload]
    fields = {it.name: _field(family, it, taken) for it in attrs.fields(family)}
    conditions = [getattr(family, it) is not getattr(Family, it) for it in _CONDITIONS]
    family.schema = Schema(family.__name__, fields, has_conditions=any(conditions))
    family.__signature__ = inspect.Signature(list(map(_as_parameter, fields.values())))
    if not isinstance(family.covariates, property):  # a combinator's depend on its parts
        _check_covariates(family)
        if not inspect.isabstract(family):
            _check_methods(family)


def check_statistics(belief: Family, returned: Any) -> None:
    """Refuse a ``statistics`` that returns anything but a dict of pools. Once is enough."""
    method = f"{belief.schema.name}.statistics"
    if not isinstance(returned, Mapping):
        raise FamilyDefinitionError(
            f"{method} returned {returned!r:.60}, but must return a dict: {{'total': Sum(x), ...}}"
        )
    for name, statistic in returned.items():
        if not isinstance(statistic, Pool):
            raise FamilyDefinitionError(
                f"{method} gives {name!r} bare, but must say how it pools: "
                "write Sum(...) or another Pool"
            )
    belief.schema.statistics_are_checked = True


def require_signature(family: type, method: str, leading: list[str], keywords: Any) -> None:
    """Refuse a method that cannot be called with these arguments."""
    try:
        written = inspect.signature(getattr(family, method))
        is_static = isinstance(inspect.getattr_static(family, method), staticmethod)
        arguments = leading if is_static else ["self", *leading]
        written.bind(*arguments, **dict.fromkeys(keywords))
    except TypeError as error:
        wanted = ", ".join(["self", *leading, *keywords])
        raise FamilyDefinitionError(
            f"{family.__name__}.{method} has the wrong arguments ({error}): "
            f"write def {method}({wanted})"
        ) from None


def _offer_labels(family: Any) -> None:
    """Give a family of vectors the constant ``labels``, unless it has declared that itself."""
    declared = [getattr(it, "metadata", {}) for it in vars(family).values()]
    fields = [it[Field] for it in declared if Field in it]
    inherited = getattr(family, "schema", Schema("", {})).fields
    if hasattr(family, "labels") or "labels" in inherited:
        return
    if any(domains.DIMENSION in field.domain.axes for field in fields):
        family.labels = constant(domains.labels, default=None)


def _field(family: type, attribute: Any, taken: set[str]) -> Field:
    place = f"{family.__name__}.{attribute.name}"
    if Field not in attribute.metadata:
        raise FamilyDefinitionError(f"declare {place} with hyperparameter() or constant()")
    field: Field = attribute.metadata[Field]
    keyword = field.keyword or attribute.name
    if not isinstance(field.domain, domains.Domain):
        raise FamilyDefinitionError(f"{place} needs a domain, such as conjugate.domains.positive")
    if attribute.name in taken or keyword in taken:
        raise FamilyDefinitionError(f"{place} would hide ConjugatePair.{keyword}")
    default = ... if attribute.default is attrs.NOTHING else attribute.default
    return attrs.evolve(field, keyword=keyword, default=default)


def _as_parameter(field: Field) -> inspect.Parameter:
    default = inspect.Parameter.empty if field.default is ... else field.default
    return inspect.Parameter(field.keyword, inspect.Parameter.KEYWORD_ONLY, default=default)


def _check_covariates(family: Any) -> None:
    if not isinstance(family.covariates, Mapping):
        raise FamilyDefinitionError(f"{family.__name__}.covariates must map names to Covariate")
    for name, covariate in family.covariates.items():
        place = f"the covariate {name!r} of {family.__name__}"
        if name in FRAMEWORK_KEYWORDS or name in family.schema.fields:
            raise FamilyDefinitionError(f"{place} needs another name: that one is taken")
        if not isinstance(covariate, Covariate):
            raise FamilyDefinitionError(f"declare {place} as Covariate(domain)")
        if isinstance(covariate.default, str) and covariate.default not in family.schema.constants:
            raise FamilyDefinitionError(f"the default of {place} names no known constant")
        if covariate.censors not in (None, "right", "left"):
            raise FamilyDefinitionError(f'{place} must have censors="right", "left" or None')
        if covariate.censors and covariate.domain != domains.boolean:
            raise FamilyDefinitionError(f"{place} censors, so its domain must be boolean")


def _check_methods(family: Any) -> None:
    if not isinstance(getattr(family, "observation", None), domains.Domain | property):
        raise FamilyDefinitionError(f"{family.__name__} must set observation to a domain")
    if inspect.isfunction(family.parameter):
        raise FamilyDefinitionError(f"write @property above {family.__name__}.parameter")
    for method, leading in _LEADING.items():
        require_signature(family, method, leading, family.covariates)
