"""How a distribution declares its parameters, and how they and its arguments are checked."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MethodType
from typing import Any, Literal, TypeAlias, TypeVar, dataclass_transform

import attrs
import numpy as np

from conjugate import domains
from conjugate.domains import Domain, Interval, Known, Source
from conjugate.errors import ConjugateError, InvalidDataError, InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Shape, require_room

Class = TypeVar("Class", bound=type[Any])
Reader: TypeAlias = Callable[[str, Any], Any]
"""Given a parameter's name and its value, it returns the checked value."""

positive = Interval(0.0, 1e307, open=True)
"""Positive numbers, small enough that a few of them can be added."""

_NUMBERS = (float, int)

SLACK = 1e-6
"""How far from 1 the total of some probabilities may be. It lets float32 through."""


def parameter(allowed: Domain | Reader, *, axes: int = 0, **options: Any) -> Any:
    """A field of a `frozen` distribution. A reader says how many `axes` one value has."""
    axes = len(allowed.axes) if isinstance(allowed, Domain) else axes
    return attrs.field(metadata={"allowed": allowed, "axes": axes}, **options)


def derived(compute: Callable[[Any], Any], *, init: Literal[False] = False) -> Any:
    """A field of a `frozen` distribution that is computed from the fields before it."""
    return attrs.field(init=init, default=attrs.Factory(compute, takes_self=True))


@dataclass_transform(field_specifiers=(parameter, derived, attrs.field), frozen_default=True)
def frozen(cls: Class) -> Class:
    """Make a distribution an immutable attrs class, whose arguments are its `parameters`."""
    cls = attrs.frozen(cls, eq=False, repr=False, slots=False, field_transformer=_with_converters)
    fields = [field for field in attrs.fields(cls) if field.init]
    cls.parameters = tuple(field.name for field in fields)
    cls._own_axes = {field.name: field.metadata.get("axes", 0) for field in fields}
    cls.batch_shape = ()
    return cls


def _with_converters(cls: type, fields: list[Any]) -> list[Any]:
    def converted(field: Any) -> Any:
        allowed = field.metadata["allowed"]
        if isinstance(allowed, Domain):
            return field.evolve(converter=_converter(field.name, allowed))
        return field.evolve(converter=partial(allowed, field.name))

    return [converted(field) if "allowed" in field.metadata else field for field in fields]


def _converter(name: str, domain: Domain) -> Callable[[Any], Any]:
    """A function that reads `name` from a domain, and is quick for one number."""
    if not isinstance(domain, Interval) or domain.axes:
        return partial(read, name, domain)
    least, most, whole = domain.least, domain.most, domain.whole

    def convert(value: Any) -> Real:
        if isinstance(value, _NUMBERS) and least <= value <= most and not (whole and value % 1):
            return float(value)
        return read(name, domain, value)

    return convert


def read(
    name: str, domain: Domain, value: Any, error: type[ConjugateError] = InvalidPriorError
) -> Any:
    """`value`, checked: a float, or an array of its own that nobody can change."""
    value = domain.read(value, Source(name, error), {})
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    return value


class _Points(Domain):
    """Where a density or a tail may be asked for: any real number, or an infinity."""

    def contains(self, values: Real, known: Known) -> Real:
        return values == values

    def describe(self, known: Known) -> str:
        return "a real number"


def points(x: Any, name: str = "x") -> Real:
    """An argument that is any real number or an infinity, or an array of them."""
    if type(x) is float and x == x:
        return x
    return _Points().read(x, Source(name, InvalidDataError), {})


def probabilities(name: str, p: Any) -> Real:
    """An argument that is a probability, or an array of them."""
    if type(p) is float and 0 <= p <= 1:
        return p
    return read(name, domains.probability, p, InvalidDataError)


def per_category(name: str, value: Any, element: Interval = positive) -> Array:
    """A parameter with a number for each of two or more categories."""
    vector: Array = read(name, domains.vector(element), value)
    if vector.shape[-1] < 2:
        raise InvalidPriorError(f"{name} has one element, but there must be two or more categories")
    return vector


def shares(name: str, value: Any) -> Array:
    """A parameter made of probabilities that add up to 1."""
    p = per_category(name, value, domains.non_negative)
    total = p.sum(-1, keepdims=True)
    if (worst := abs(total - 1).max(initial=0.0)) > SLACK:
        wrong = total.flat[abs(total - 1).argmax()]
        raise InvalidPriorError(f"the total of {name} is {wrong}, but must be 1")
    return p if worst < 1e-15 else p / total


def require_labels(labels: tuple[Any, ...] | None, size: int) -> None:
    """Refuse labels that are not one for each element."""
    if labels is not None and len(labels) != size:
        raise InvalidPriorError(f"labels has {len(labels)} names, but there are {size} elements")


def batch_shape_of(value: Any, own_axes: int) -> Shape:
    """The shape of a parameter but for the axes of one value. Names and labels have none."""
    if (batch := getattr(value, "batch_shape", None)) is not None:
        return tuple(batch)
    shape = () if value is None or type(value) is tuple else np.shape(value)
    return shape[: len(shape) - own_axes]


def broadcast(
    name: str, shape: Shape, other: Shape, error: type[ConjugateError] = InvalidDataError
) -> Shape:
    """The shape to which `name` and the parameters broadcast."""
    if not shape or not other or shape == other:
        return shape or other
    try:
        common = np.broadcast_shapes(shape, other)
    except ValueError:
        raise error(f"{name} has shape {shape}, but must broadcast with {other}") from None
    require_room(f"the result for {name}", *common)
    return common


def same(first: Any, second: Any) -> bool:
    """Whether two parameters are equal. Arrays, and what holds them, are compared by value."""
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    first, second = _contents(first), _contents(second)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second)


def _contents(value: Any) -> Any:
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, Mapping):
        return list(value.items())
    return list(value) if isinstance(value, tuple) else value
