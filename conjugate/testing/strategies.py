"""Hypothesis strategies for any family, built from its declared domains alone.

>>> from hypothesis import find
>>> from conjugate_families import BetaBernoulli
>>> find(beliefs(BetaBernoulli), lambda belief: True)
BetaBernoulli(alpha=2, beta=3)
"""

import math
from contextlib import suppress
from typing import Any, TypeAlias

import attrs
from hypothesis import assume, reject
from hypothesis import strategies as st

from conjugate import domains, registry
from conjugate.beliefs.batches import Beliefs
from conjugate.combinators.hurdle import Hurdle
from conjugate.combinators.mixture import Mixture
from conjugate.errors import ConvergenceError, InvalidDataError, InvalidPriorError, UnsupportedError
from conjugate.exponential import ExponentialFamily
from conjugate.pair import ConjugatePair
from conjugate.testing.example import Data, Example
from conjugate.testing.values import Scale, draw_value, values

__all__ = ["Data", "Scale", "beliefs", "datasets", "draw_value", "scales", "values"]

Subject: TypeAlias = type[ConjugatePair] | ConjugatePair
"""A family, or a belief whose constants, dimension and parts are to be kept."""


@st.composite
def scales(draw: st.DrawFn, decades: int = 6) -> Scale:
    """Sizes that span up to ``decades``. From 3 on, locations may lie as far out as 1e9."""
    reach = draw(st.integers(min(decades, 1), decades))
    origins = [0.0, 0.0, *(10.0**power for power in (3, 6, 9) if power <= 3 * (decades // 2))]
    return Scale(reach, draw(st.sampled_from(origins)) if decades >= 3 else 0.0)


@st.composite
def beliefs(draw: st.DrawFn, subject: Subject, scale: Scale | None = None) -> Any:
    """Proper, unbatched beliefs.

    Given a family, it draws the dimension, the constants and the hyperparameters.
    Given a belief, it draws the hyperparameters alone, those of any inner beliefs included.
    """
    scale = scale or draw(scales())
    try:
        return _belief(subject, draw, scale)
    except (InvalidPriorError, InvalidDataError, ConvergenceError):
        reject()  # values that are each allowed need not go together


@st.composite
def datasets(
    draw: st.DrawFn,
    belief: ConjugatePair,
    scale: Scale | None = None,
    min_rows: int = 1,
    max_rows: int = 6,
) -> Data:
    """Rows that the belief's domains allow. A covariate with a default is sometimes left out."""
    scale = scale or draw(scales())
    known, given = dict(belief.known), {}
    for name, covariate in belief.covariates.items():
        default = covariate.default
        if default is None or callable(default) or draw(st.integers(0, 3)) < 3:
            given[name] = covariate.domain, _near_or_far(draw, scale)
        else:
            known[name] = known[default] if isinstance(default, str) else default
    given["x"] = belief.observation, _near_or_far(draw, scale)
    columns: dict[str, list[Any]] = {name: [] for name in given}
    fewest = min(max(min_rows, 2), max_rows)  # the simplest data then have an order
    for row in range(draw(st.sampled_from([fewest, *range(min_rows, max_rows + 1)]))):
        for position, (name, (domain, sizes)) in enumerate(given.items()):
            known[name] = draw_value(domain, draw, known, sizes.twisted(2 + row + 2 * position))
            columns[name].append(known[name])
    return Data(columns.pop("x"), columns)


@st.composite
def examples(draw: st.DrawFn, subject: Subject, scale: Scale, of_data: Scale, rows: int) -> Example:
    """Two beliefs with the same constants, and at least so many rows of data."""
    prior = draw(beliefs(subject, scale))
    other = draw(beliefs(prior, scale.twisted(3)))
    data = draw(datasets(prior, of_data, rows, rows + 4))
    decades = max(scale.decades, round(math.log10(abs(scale.origin) or 1)))
    return Example(prior, other, data, decades)


def constants_of(belief: Any) -> dict[str, Any]:
    """The belief's known constants, as its constructor takes them."""
    return {it.keyword: getattr(belief, it.keyword) for it in belief.schema.constants.values()}


def require_drawable(subject: Any) -> None:
    """Refuse what ``beliefs`` cannot draw from, and say what to pass instead."""
    if isinstance(subject, ConjugatePair):
        if subject.batch_shape:
            raise UnsupportedError(f"the template is a batch of {subject.batch_shape}: pass one")
    elif not (isinstance(subject, type) and issubclass(subject, ConjugatePair)):
        raise UnsupportedError(f"{subject!r:.80} is neither a family's class nor a belief")
    elif missing := ", ".join(sorted(subject.__abstractmethods__)):
        raise UnsupportedError(f"{subject.__name__} has yet to write {missing}")
    elif subject not in (Mixture, Hurdle) and any(
        isinstance(field.domain, Beliefs) for field in subject.schema.fields.values()
    ):
        raise UnsupportedError(
            f"{subject.__name__} is made of other beliefs: pass an instance of it as a template"
        )


def _near_or_far(draw: st.DrawFn, scale: Scale) -> Scale:
    """Most columns and fields lie about the origin; the others conflict with them."""
    strays = scale.origin and draw(st.integers(0, 3)) == 3
    return attrs.evolve(scale, origin=0.0) if strays else scale


def _belief(subject: Any, draw: st.DrawFn, scale: Scale) -> Any:
    if subject is Mixture or subject is Hurdle:
        subject = _combination(subject, draw)
    family, fields = subject, subject.schema.fields
    if not isinstance(subject, ConjugatePair):
        has_categories = isinstance(subject.observation, domains.Category | domains.PerCategory)
        lengths = st.sampled_from([2, 3, 4] if has_categories else [2, 3, 1, 4])
        axes = dict.fromkeys(axis for field in fields.values() for axis in field.domain.axes)
        known, arguments = {axis: draw(lengths) for axis in axes}, {}
    else:
        family, arguments = type(subject), constants_of(subject)
        known = subject.known | subject.schema.axis_lengths(vars(subject))
    # A constant is often an exponent, which at full range would overflow nearly every example.
    modest = attrs.evolve(scale, decades=(scale.decades + 2) // 3)
    for position, (name, field) in enumerate(fields.items()):
        sizes = _near_or_far(draw, modest if field.is_constant else scale).twisted(position)
        if isinstance(field.domain, Beliefs):
            held = getattr(subject, name)
            parts = enumerate(held if isinstance(held, tuple) else [held])
            drawn = [_belief(part, draw, sizes.twisted(2 * place)) for place, part in parts]
            arguments[field.keyword] = drawn if isinstance(held, tuple) else drawn[0]
        elif field.keyword not in arguments:
            arguments[field.keyword] = draw_value(field.domain, draw, known, sizes)
    if issubclass(family, ExponentialFamily):  # few totals are proper, but those of data are
        flat = family.reference(**{it: arguments[it] for it in family.schema.constants})
        belief = draw(datasets(flat, scale.twisted(5), min_rows=4)).into(flat.update)
    else:
        try:
            belief = family(**arguments)
        except ValueError:  # the family's own `validate` need not raise one of the library's errors
            reject()
    assume(belief.is_proper)
    return belief


def _combination(family: Any, draw: st.DrawFn) -> Any:
    """A template for a mixture or a hurdle, of installed families that hold only numbers."""
    found: list[Any] = []
    for name in registry.families():
        with suppress(LookupError):  # a plugin that fails to load is no fault of these
            found.append(registry.family(name))
    plain = [it for it in found if it.schema.bounds and type(it.observation) is domains.Interval]
    part = _belief(draw(st.sampled_from(plain)), draw, Scale(1))
    if family is Mixture:
        size = draw(st.integers(2, 3))
        return Mixture(components=[part] * size, probabilities=[1 / size] * size)
    coins = [it for it in plain if _observes_yes_or_no(it)]
    return Hurdle(occurrence=_belief(draw(st.sampled_from(coins)), draw, Scale(1)), amount=part)


def _observes_yes_or_no(family: Any) -> bool:
    ceiling = family.covariates.get(family.observation.ceiling)
    return bool(family.observation == domains.boolean or (ceiling and ceiling.default == 1))
