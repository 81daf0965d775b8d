"""Beliefs in a document. Each field is stored as it is held: a matrix as its factor."""

from importlib import import_module
from typing import Any

import numpy as np

from conjugate import registry
from conjugate.beliefs import batches
from conjugate.beliefs.batches import Beliefs
from conjugate.beliefs.properness import impropriety
from conjugate.data.columns import Source
from conjugate.data.schema import Field
from conjugate.domains import CovarianceMatrix, Domain, Labels, PositiveDefinite
from conjugate.errors import InvalidFileError, UnsupportedError
from conjugate.pair import ConjugatePair
from conjugate.saving.labels import read_labels, write_label
from conjugate.saving.values import Node, write_real

COMBINATORS = {"mixture": "Mixture", "hurdle": "Hurdle"}


def exported(name: str) -> Any:
    """``conjugate.NAME``: a class from a higher layer, imported only when a document names it."""
    return getattr(import_module("conjugate"), name)


def write_belief(belief: ConjugatePair) -> dict[str, Any]:
    """A belief, or a batch of them."""
    held = vars(batches.settled(belief))
    return {
        "kind": "belief",
        **write_family(type(belief)),
        "proper": belief.is_proper,
        "fields": {name: write_field(it, held[name]) for name, it in belief.schema.fields.items()},
    }


def read_belief(node: Node) -> ConjugatePair:
    """A belief that has passed its family's own checks."""
    node["kind"].choice(["belief"])
    family = read_family(node)
    fields = with_labels(node["fields"], family)
    fields.require_keys(family.schema.fields)
    held = {name: read_field(it, fields[name]) for name, it in family.schema.fields.items()}
    belief = assembled(family, held)
    shapes = {
        np.shape(value)[: np.ndim(value) - len(field.domain.axes)]
        for _, field, value in batches.leaves(belief)
    }
    if len(shapes) > 1:
        fields.refuse("hyperparameters of one batch shape")
    belief = batches.settled(belief)
    if node["proper"].choice([True, False]) != belief.is_proper:
        reason = impropriety(belief) or "it is marked improper, and is not"
        raise InvalidFileError(f"{node.place} is no {family.__name__}: {reason}")
    if belief.is_proper or any(type(it.domain) is Beliefs for it in belief.schema.fields.values()):
        belief.validate()
    return belief


def with_labels(fields: Node, family: type[ConjugatePair]) -> Node:
    """The same fields, with null labels for a family of vectors, which had none in version 1."""
    if "labels" in family.schema.constants and isinstance(fields.value, dict):
        return Node({"labels": None, **fields.value}, fields.place)
    return fields


def write_family(family: type[ConjugatePair]) -> dict[str, str]:
    """The entry that names a family."""
    for name, public_name in COMBINATORS.items():
        if family is exported(public_name):
            return {"combinator": name}
    return {"family": registry.name_of(family)}


def read_family(node: Node) -> type[ConjugatePair]:
    """The class that an object names. Only the registry ever turns a name into code."""
    if not node.get("combinator"):
        return registry.family(node["family"].text())
    combinator: type[ConjugatePair] = exported(COMBINATORS[node["combinator"].choice(COMBINATORS)])
    return combinator


def write_field(field: Field, value: Any) -> Any:
    """One hyperparameter or known constant."""
    if type(field.domain) is Beliefs:
        return list(map(write_belief, value)) if type(value) is tuple else write_belief(value)
    if isinstance(field.domain, Labels):
        return None if value is None else write_label(value)
    if not isinstance(value, float | np.ndarray):
        raise UnsupportedError(
            f"{field.keyword} is {value!r}, but only floats and labels are saved"
        )
    return write_real(value)


def read_field(field: Field, node: Node) -> Any:
    """One field. A hyperparameter may yet be outside its domain, as an improper prior's is."""
    domain, source = field.domain, Source(node.place, InvalidFileError)
    if type(domain) is Beliefs:
        if isinstance(node.value, list) and node.value:
            return tuple(map(read_belief, node.members()))
        return read_belief(node)
    if isinstance(domain, Labels):
        if node.value is None:
            return None
        domain.check(np.fromiter(labels := read_labels(node), object), source, {})
        return labels
    value = _shaped(node, domain, may_be_batch=not field.is_constant)
    if field.is_constant:
        domain.check(np.asarray(value), source, {})
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
    return value


def assembled(family: type[ConjugatePair], held: dict[str, Any]) -> ConjugatePair:
    """The belief that holds exactly these. Its constructor would factor a factor again."""
    family.schema.axis_lengths(held)
    belief = object.__new__(family)
    vars(belief).update(held)
    return belief


def _shaped(node: Node, domain: Domain, may_be_batch: bool) -> Any:
    value = node.real()
    batch_axes = np.ndim(value) - len(domain.axes)
    if batch_axes < 0 or (batch_axes and not may_be_batch) or 0 in np.shape(value)[batch_axes:]:
        node.refuse(f"an array with the axes {domain.axes}" if domain.axes else "a number")
    if isinstance(domain, CovarianceMatrix):  # checked as a caller's is, but kept to the last bit
        domain.encode(value, Source(node.place, InvalidFileError), {})
    elif isinstance(domain, PositiveDefinite) and np.tril(value, -1).any():
        node.refuse("an upper triangular factor")
    return value
