"""Hypothesis strategies for any family, built from its declared domains alone.

>>> from hypothesis import find
>>> from conjugate_families import BetaBernoulli
>>> find(beliefs(BetaBernoulli), lambda belief: True)
BetaBernoulli(alpha=2, beta=3)
"""

from contextlib import suppress
from typing import Any, TypeAlias

import attrs
from hypothesis import reject
from hypothesis import strategies as st

from conjugate import domains, registry
from conjugate.beliefs import batches
from conjugate.beliefs.batches import Beliefs
from conjugate.combinators.hurdle import Hurdle
from conjugate.combinators.mixture import LogShares, Mixture
from conjugate.data.columns import Source
from conjugate.errors import ConjugateError, InvalidPriorError, UnsupportedError
from conjugate.pair import ConjugatePair
from conjugate.testing.data import Data
from conjugate.testing.values import Scale, draw_value, values

__all__ = ["Data", "Scale", "beliefs", "datasets", "draw_value", "scales", "values"]

Subject: TypeAlias = type[ConjugatePair] | ConjugatePair
"""A family, or a belief whose constants, dimension and parts are to be kept."""

_DIMENSIONS = st.sampled_from([2, 3, 1, 4])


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
        if isinstance(subject, ConjugatePair):
            return _like(subject, draw, scale)
        return _BUILDERS.get(subject, _member)(subject, draw, scale)
    except InvalidPriorError:  # fields that are each allowed need not go together
        reject()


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


def require_drawable(subject: Any) -> None:
    """Refuse what ``beliefs`` cannot draw from, and say what to pass instead."""
    if isinstance(subject, ConjugatePair):
        if subject.batch_shape:
            raise UnsupportedError(f"the template is a batch of {subject.batch_shape}: pass one")
    elif not (isinstance(subject, type) and issubclass(subject, ConjugatePair)):
        raise UnsupportedError(f"{subject!r:.80} is neither a family's class nor a belief")
    elif not hasattr(subject, "schema") or subject.__abstractmethods__:
        missing = ", ".join(sorted(subject.__abstractmethods__))
        raise UnsupportedError(f"{subject.__name__} has yet to write {missing}")
    elif subject not in _BUILDERS and any(
        isinstance(field.domain, Beliefs) for field in subject.schema.fields.values()
    ):
        raise UnsupportedError(
            f"{subject.__name__} is made of other beliefs: pass an instance of it as a template"
        )


def _near_or_far(draw: st.DrawFn, scale: Scale) -> Scale:
    """Most columns and fields lie about the origin; the others conflict with them."""
    strays = scale.origin and draw(st.integers(0, 3)) == 3
    return attrs.evolve(scale, origin=0.0) if strays else scale


def _member(family: Any, draw: st.DrawFn, scale: Scale) -> Any:
    fields = family.schema.fields.values()
    axes = dict.fromkeys(axis for field in fields for axis in field.domain.axes)
    known = {axis: draw(_DIMENSIONS) for axis in axes}
    # A constant is often an exponent, which at full range would overflow nearly every example.
    modest = attrs.evolve(scale, decades=(scale.decades + 2) // 3)
    drawn = {}
    for position, field in enumerate(fields):
        sizes = _near_or_far(draw, modest if field.is_constant else scale).twisted(position)
        drawn[field.keyword] = draw_value(field.domain, draw, known, sizes)
    return family(**drawn)


def _like(template: Any, draw: st.DrawFn, scale: Scale) -> Any:
    known = {**template.known, **template.schema.axis_lengths(vars(template))}
    drawn = {}
    for position, (name, field) in enumerate(template.schema.hyperparameters.items()):
        sizes, held = scale.twisted(position), vars(template)[name]
        if not isinstance(field.domain, Beliefs):
            value = draw_value(field.domain, draw, known, _near_or_far(draw, sizes))
            drawn[name] = field.domain.read(value, Source(field.keyword, InvalidPriorError), known)
        elif isinstance(held, tuple):
            drawn[name] = tuple(_like(it, draw, sizes.twisted(2 * i)) for i, it in enumerate(held))
        else:
            drawn[name] = _like(held, draw, sizes)
    belief = batches.settled(template.replace(**drawn))
    belief.validate()
    return belief


def _mixture(family: Any, draw: st.DrawFn, scale: Scale) -> Any:
    first = _member(draw(st.sampled_from(_scalar_families())), draw, scale)
    size = draw(st.integers(2, 3))
    others = [_like(first, draw, scale.twisted(2 * position)) for position in range(1, size)]
    shares = draw_value(LogShares(), draw, dict.fromkeys(LogShares.axes, size), scale)
    return family(components=[first, *others], probabilities=shares)


def _hurdle(family: Any, draw: st.DrawFn, scale: Scale) -> Any:
    candidates = _scalar_families()
    occurrences = [it for it in candidates if _observes_yes_or_no(it)]
    amounts = [it for it in candidates if not it.observation.whole or it.observation.low > 0]
    occurrence = _member(draw(st.sampled_from(occurrences)), draw, scale)
    amount = _member(draw(st.sampled_from(amounts)), draw, scale.twisted(2))
    return family(occurrence=occurrence, amount=amount)


def _observes_yes_or_no(family: Any) -> bool:
    ceiling = family.covariates.get(family.observation.ceiling)
    return bool(family.observation == domains.boolean or (ceiling and ceiling.default == 1))


def _scalar_families() -> list[Any]:
    """The registered families whose hyperparameters and observations are plain numbers."""
    found = []
    for name in registry.families():
        with suppress(ConjugateError):  # someone's broken plugin is no fault of the subject
            found.append(registry.family(name))
    return [it for it in found if it.schema.bounds and type(it.observation) is domains.Interval]


_BUILDERS: dict[type, Any] = {Mixture: _mixture, Hurdle: _hurdle}
