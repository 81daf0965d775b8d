"""The arms that a user gives, checked and made ready to be ranked."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter, length_hint
from typing import Any, TypeAlias

import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis import unknowns
from conjugate.analysis.arms.prob_best import ExactArms
from conjugate.analysis.arms.simulated import SimulatedArms
from conjugate.analysis.result import Result
from conjugate.errors import (
    ImproperPriorError,
    InvalidDataError,
    InvalidPriorError,
    TooLargeError,
    UnknownNameError,
    suggest,
)
from conjugate.probability import Continuous, Distribution, adapt
from conjugate.tools import Seed, alike, generator, proper_members, require_belief

Arms: TypeAlias = ExactArms | SimulatedArms
Batch: TypeAlias = tuple[list[Any], dict[Any, ConjugatePair]]
"""Some segments, and for each of their arms a batch of beliefs."""

MAX_ARMS = 100_000


class ByArm(dict[Any, Any]):
    """A dict by the arms' labels, whose error for an unknown label suggests a known one."""

    def __getitem__(self, label: Any) -> Any:
        try:
            return super().__getitem__(label)
        except (KeyError, TypeError):
            raise UnknownNameError(f"there is no arm {label!r}; {suggest(label, self)}") from None


def by_label(name: str, given: Any, wanted: str) -> dict[Any, Any]:
    """One value for each arm: from a mapping, or from a sequence labelled by position."""
    if hasattr(given, "items"):
        pairs = list(given.items())
    else:
        is_ordered = np.iterable(given) and not isinstance(given, str | bytes | set | frozenset)
        pairs = list(enumerate(given)) if is_ordered else []
    if len(found := dict(pairs)) < max(len(pairs), 2):
        raise InvalidDataError(
            f"`{name}` is {given!r:.80}, but must hold {wanted}: in a sequence, or in a mapping "
            "with a different label for each"
        )
    return found


def read_arms(arms: Any) -> dict[Any, ConjugatePair]:
    """Two or more proper beliefs, by label."""
    if isinstance(arms, ConjugatePair):
        count = math.prod(arms.batch_shape[:1])
    else:
        count = length_hint(arms)
    if count > MAX_ARMS:
        raise TooLargeError(
            f"`arms` holds {count:,} beliefs, but the limit is {MAX_ARMS:,}: compare those with "
            "the highest intervals"
        )
    beliefs = by_label("arms", arms, "at least two beliefs")
    for label, belief in beliefs.items():
        require_belief(f"arms[{label!r}]", belief)
        try:
            belief.require_proper()
        except ImproperPriorError as error:
            raise ImproperPriorError(f"in arms[{label!r}], {error}") from None
    return beliefs


def ranked(
    beliefs: Sequence[ConjugatePair],
    on: Any = None,
    *,
    vectorized: bool = False,
    draws: int | None = None,
    rng: Seed = None,
) -> Arms:
    """Proper beliefs, or batches that broadcast, ready for `prob_best_and_loss`.

    A function or a discrete unknown is simulated. Anything else is integrated.
    """
    beliefs = tuple(beliefs)
    shape, *others = shapes = {belief.batch_shape for belief in beliefs}
    if others:
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            raise InvalidPriorError(f"the arms' batch shapes, {shapes}, do not match") from None
        beliefs = tuple(
            it[None][np.zeros(shape, int), *np.indices(it.batch_shape)] for it in beliefs
        )
    if not any(unknowns.function_of(belief, on) for belief in beliefs):
        arms = ExactArms(beliefs, on, shape)
        if all(isinstance(arm, Continuous) for arm in arms.distributions):
            return arms
    count = default_draws(len(beliefs) * math.prod(shape)) if draws is None else draws
    return SimulatedArms.simulate(beliefs, on, vectorized, (count, *shape), generator(rng))


def default_draws(belief_count: int) -> int:
    """100,000 of each belief, and fewer, down to 10,000, past 200 beliefs."""
    return max(20_000_000 // max(belief_count, 200), 10_000)


def require_comparable(beliefs: Mapping[Any, ConjugatePair], on: Any) -> None:
    """Refuse arms whose unknowns mean different things, such as a probability and a rate."""
    (label, first), *others = beliefs.items()
    for other_label, other in others:
        # An expected value, or a family's own quantity, means the same in every family.
        is_declared = not callable(on) and all(
            unknowns.function_of(it, on) for it in (first, other)
        )
        if is_declared or alike(first, other):
            continue
        if _meaning(first) != _meaning(other):
            reason = "their unknowns mean different things"
        elif _labels(first, on) != _labels(other, on):
            reason = "their labels differ"
        else:
            continue
        raise InvalidPriorError(
            f"arms[{label!r}], {first!r:.100}, cannot be compared with arms[{other_label!r}], "
            f"{other!r:.100}: {reason}. The arms must be beliefs about one kind of likelihood"
        )


def _labels(belief: ConjugatePair, on: Any) -> object:
    """The labels, whose order matters unless ``on`` goes by name."""
    labels = belief.known.get("labels") or ()
    is_by_name = all(isinstance(step, str) or step in labels for step in unknowns.path_of(on))
    return set(labels) if is_by_name and on is not None else labels


def _meaning(belief: ConjugatePair) -> object:
    """The kind of likelihood, and the scale or the names of the unknown."""
    unknown, covariates = belief.parameter, unknowns.unit_covariates(belief)
    scale = unknown.unbounded()[1] if isinstance(unknown, Continuous) else None
    likelihood = adapt(belief.likelihood(unknown.centre(), **covariates))
    return _kind(likelihood), scale, getattr(unknown, "names", None)


def _kind(distribution: Distribution) -> object:
    if frozen := getattr(distribution, "frozen", None):  # one of scipy's
        return type(getattr(frozen, "dist", frozen))
    parts = [getattr(distribution, name) for name in distribution.parameters]
    return type(distribution), *[_kind(part) for part in parts if isinstance(part, Distribution)]


def are_groups(arms: Any) -> bool:
    """Whether `update_groups` made these. To import their class would load narwhals."""
    return isinstance(arms, Result) and hasattr(arms, "by")


def read_segments(
    groups: Any, within: Any
) -> tuple[tuple[Any, ...], list[Batch], dict[Any, tuple[int, int]]]:
    """Split the keys of groups into segments and arms, and batch segments with the same arms.

    Gives the names in ``within``; the segments of each batch, with a batch of beliefs for each
    arm; and for each segment its batch and its position there.
    """
    if not are_groups(groups):
        raise InvalidDataError("with `within=`, `arms` must be what `update_groups` returns")
    names = tuple(within) if np.iterable(within) and not isinstance(within, str) else (within,)
    for name in names:
        if name not in groups.by:
            raise UnknownNameError(f"`within` is {name!r}, not a key; {suggest(name, groups.by)}")
    others = [place for place, name in enumerate(groups.by) if name not in names]
    if not (names and others and len(groups)):
        raise InvalidDataError(
            f"`within` is {within!r} and the {len(groups):,} groups are by {groups.by}, but there "
            "must be groups by a column for the segment and another for the arm"
        )
    if not (is_proper := proper_members(groups.posterior, len(groups))).all():
        label = groups.labels[is_proper.argmin()]
        raise ImproperPriorError(f"group {label!r} is improper: it needs more data, or a prior")
    segment_of, arm_of = itemgetter(*map(groups.by.index, names)), itemgetter(*others)
    rows: dict[Any, dict[Any, int]] = {}
    for row, label in enumerate(groups.labels):
        rows.setdefault(segment_of(label), {})[arm_of(label)] = row
    alike_segments: dict[tuple[Any, ...], list[Any]] = {}
    for segment, arms in rows.items():
        if len(arms) == 1:
            raise InvalidDataError(
                f"segment {segment!r} has only one arm, {next(iter(arms))!r}, but needs two or more"
            )
        alike_segments.setdefault(tuple(arms), []).append(segment)
    batches: list[Batch] = []
    places = dict.fromkeys(rows, (0, 0))
    for labels, segments in alike_segments.items():
        places |= {segment: (len(batches), member) for member, segment in enumerate(segments)}
        chosen = {arm: np.array([rows[segment][arm] for segment in segments]) for arm in labels}
        batches.append((segments, {arm: groups.posterior[it] for arm, it in chosen.items()}))
    return names, batches, places
