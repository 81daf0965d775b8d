"""Working on all of a belief's hyperparameters at once: shaping, indexing and stacking."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import attrgetter
from typing import Any

import numpy as np

from conjugate.data.columns import Source
from conjugate.data.schema import Field, Signature, same_constant
from conjugate.domains import Domain, Known, labels
from conjugate.errors import BatchIndexError, InvalidDataError, InvalidPriorError
from conjugate.numerics.arrays import Real, Shape, require_room
from conjugate.protocol import Belief, Family


class Beliefs(Domain):
    """The domain of a hyperparameter that is itself a belief, or a tuple of them."""

    def read(self, given: Any, source: Source, known: Known) -> Any:
        several = isinstance(given, list | tuple)
        for part in given if several else [given]:
            if not isinstance(part, Family):
                raise source.fault(f"holds {part!r}, which is not a belief")
        if not several:
            return given
        # A fitted component may have labels that a vague one beside it lacks.
        named = next((part.signature for part in given if part.signature.labels), None)
        return tuple(
            labelled(part, named.labels) if named and not named.difference(part.signature) else part
            for part in given
        )

    def batch_shape(self, values: Any) -> Shape:
        shapes = {part.batch_shape for part in _as_tuple(values)}
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)

    def contains(self, values: Any, known: Known) -> Real:
        return all(part.is_proper for part in _as_tuple(values))

    def describe(self, known: Known) -> str:
        return "a proper belief"


def borrowed(path: str) -> Any:
    """A combinator's attribute that is really one of its part's, such as "amount.covariates"."""
    return property(attrgetter(path))


def _as_tuple(parts: Any) -> tuple[Any, ...]:
    return parts if type(parts) is tuple else (parts,)


def require_belief(name: str, value: Any) -> None:
    """Refuse an argument that should be a belief and is not."""
    if not isinstance(value, Family):
        raise InvalidPriorError(
            f"{name} is {value!r:.80}, but must be a belief: a family with its hyperparameters"
        )


def require_single(name: str, value: Any) -> None:
    """Refuse an argument that is not one belief."""
    require_belief(name, value)
    if shape := value.batch_shape:
        raise InvalidPriorError(
            f"{name} is a batch of shape {shape}, but must be a single belief: index it"
        )


def leaves(belief: Family) -> Iterator[tuple[Family, Field, Real]]:
    """Each numeric hyperparameter with its owner and declaration, those of inner beliefs too."""
    for name, field in belief.schema.hyperparameters.items():
        value = belief.__dict__[name]
        if type(field.domain) is Beliefs:
            for part in _as_tuple(value):
                yield from leaves(part)
        else:
            yield belief, field, value


def parts(belief: Family) -> list[Family]:
    """The beliefs that a combinator is made of. An ordinary family has none."""
    fields = belief.schema.hyperparameters.items()
    names = [name for name, field in fields if type(field.domain) is Beliefs]
    return [part for name in names for part in _as_tuple(belief.__dict__[name])]


def labelled(belief: Belief, names: tuple[Any, ...]) -> Belief:
    """The belief with these labels, given also to any of its parts that has none yet."""
    changes: dict[str, Any] = {}
    for name, field in belief.schema.fields.items():
        value = belief.__dict__[name]
        if name == "labels" and value is None:
            changes[name] = labels.read(names, Source("the names of the columns"), {})
        elif type(field.domain) is Beliefs:
            named = tuple(labelled(part, names) for part in _as_tuple(value))
            changes[name] = named if type(value) is tuple else named[0]
    return belief.replace(**changes)


def map_leaves(function: Callable[..., Real], belief: Belief, *others: Belief) -> Belief:
    """Replace each numeric hyperparameter by ``function(own_axes, value, *same_of_the_others)``."""
    changes = {}
    for name, field in belief.schema.hyperparameters.items():
        values = [belief.__dict__[name]]
        for other in others:
            values.append(other.__dict__[name])
        if type(field.domain) is not Beliefs:
            changes[name] = function(len(field.domain.axes), *values)
        elif type(values[0]) is tuple:
            changes[name] = tuple(map_leaves(function, *it) for it in zip(*values, strict=True))
        else:
            changes[name] = map_leaves(function, *values)
    return belief.replace(**changes)


def cells(belief: Family) -> int:
    """How many numbers the belief holds."""
    return sum(np.size(value) for _, _, value in leaves(belief))


def settled(belief: Belief, shape: Shape = ()) -> Belief:
    """The belief as users see it: plain floats, or read-only arrays of one batch shape."""
    try:
        if (own := belief.batch_shape) != shape:
            shape = np.broadcast_shapes(shape, own) if shape else own
    except ValueError:
        found = ", ".join(f"{field.keyword} {np.shape(it)}" for _, field, it in leaves(belief))
        raise InvalidPriorError(f"the shapes of {found} do not broadcast into one batch") from None

    def settle(own_axes: int, value: Real) -> Real:
        if not shape and not own_axes:
            return float(value)
        full = shape + value.shape[value.ndim - own_axes :] if own_axes else shape
        if getattr(value, "shape", None) != full:
            return np.broadcast_to(value, full)
        value.setflags(write=False)
        return value

    return map_leaves(settle, belief)


def settled_if_finite(prior: Belief, posterior: Belief, shape: Shape) -> Belief:
    """`settled`, but refused if it overflowed. An improper prior's own infinities may remain."""
    if not shape and _settle_single(posterior):
        return posterior
    for (_, field, before), (_, _, after) in zip(leaves(prior), leaves(posterior), strict=True):
        if not np.isfinite(after).all() and not np.all(np.isfinite(after) | (after == before)):
            raise InvalidDataError(f"the data are too large: {field.keyword} overflows a float")
    return settled(posterior, shape)


def _settle_single(belief: Family) -> bool:
    """Settle a new belief in place, if it is no batch and all its numbers are finite."""
    held = belief.__dict__
    for name, field in belief.schema.hyperparameters.items():
        value, own_axes = held[name], len(field.domain.axes)
        if isinstance(value, float) and math.isfinite(value):
            held[name] = float(value)
        elif own_axes and type(value) is np.ndarray and value.ndim == own_axes:
            value.setflags(write=False)
            if not math.isfinite(np.vdot(value, value)):
                return False
        else:
            return False
    return True


def select(belief: Belief, index: Any) -> Belief:
    """Index a batch as NumPy would an array of its shape."""
    index = index if isinstance(index, tuple) else (index,)
    try:
        chosen = map_leaves(
            lambda own_axes, value: np.asarray(value)[(*index, *[slice(None)] * own_axes)],
            settled(belief),
        )
    except (IndexError, TypeError, ValueError) as error:
        raise BatchIndexError(f"in a batch of shape {belief.batch_shape}: {error}") from None
    return settled(chosen)


def stack(beliefs: Iterable[Belief]) -> Belief:
    """One batch from beliefs of one family, with the same constants and batch shape.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> stack([BetaBernoulli(alpha=1, beta=2), BetaBernoulli(alpha=3, beta=4)]).parameter.mean()
    array([0.33333333, 0.42857143])
    """
    members = list(beliefs) if np.iterable(beliefs) else []
    if not members:
        raise InvalidPriorError(f"beliefs is {beliefs!r}, but must hold at least one belief")
    for position, member in enumerate(members):
        require_belief(f"beliefs[{position}]", member)
        if not alike(members[0], member):
            raise InvalidPriorError(
                f"beliefs[{position}] is {member!r}, but must have the family, constants and "
                f"shape of beliefs[0], {members[0]!r}"
            )
    named = reduce(Signature.require, [member.signature for member in members]).labels
    stacked = settled(map_leaves(lambda _, *values: np.array(values), *members))
    return labelled(stacked, named) if named else stacked


def concatenate(batches: list[Belief]) -> Belief:
    """Settled batches of one kind, joined along their first axis."""
    require_room("the batch of beliefs", sum(map(cells, batches)))
    return settled(map_leaves(lambda _, *values: np.concatenate(values), *batches))


def alike(first: Any, second: Any) -> bool:
    """Whether two beliefs differ only in their hyperparameters, or in that one lacks labels."""
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(alike, first, second))
    for name, field in first.schema.fields.items():
        one, other = first.__dict__[name], second.__dict__[name]
        if field.is_constant:
            same = same_constant(type(first), name, one, other)
        elif type(field.domain) is Beliefs:
            same = alike(one, other)
        else:
            same = getattr(one, "shape", ()) == getattr(other, "shape", ())
        if not same:
            return False
    return True
