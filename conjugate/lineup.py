"""Lining up a caller's observations, weights and covariates, and checking them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from conjugate import shortcuts
from conjugate.data.columns import Source, as_array, first_true
from conjugate.data.rows import Rows
from conjugate.domains import Domain, Known, non_negative
from conjugate.errors import InvalidDataError, KeywordError, suggest
from conjugate.numerics.arrays import Array, Real, Shape

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair

MISSING_POLICIES = ("raise", "drop")


@attrs.define
class _Column:
    domain: Domain
    values: Real  # a float once it is known to be an allowed one
    name: str
    given_axes: tuple[int, int] = (0, 0)


def with_defaults(
    belief: ConjugatePair, given: Mapping[str, Any], observed: bool = False
) -> dict[str, Any]:
    """Every covariate, unchecked: as given, or its default: a function only if ``observed``."""
    declared, family = belief.covariates, belief.schema.name
    for name in given:
        if name not in declared:
            raise KeywordError(f"{family} has no covariate {name!r}; {suggest(name, declared)}")
    filled = {}
    for name, covariate in declared.items():
        default = None if callable(covariate.default) and not observed else covariate.default
        if default is None and name not in given:
            raise KeywordError(f"{family} needs the covariate {name!r}")
        filled[name] = given.get(name, belief.known[default] if type(default) is str else default)
    return filled


def event_shape(domain: Domain, known: Known) -> Shape:
    """The shape of one value of an observation or covariate."""
    return tuple([known[axis] for axis in domain.axes])


def _axes(given: Shape, event: Shape) -> tuple[int, int]:
    """How many of the given axes are for rows and batch, and how many belong to one value."""
    own = len(event) if given[len(given) - len(event) :] == event else 0
    return len(given) - own, own


class Lineup:
    """The caller's columns, lined up but not yet converted: covariates, weights, then data."""

    def __init__(
        self,
        belief: ConjugatePair,
        data: Any,
        weights: Any,
        missing: str,
        covariates: Mapping[str, Any],
        paired: bool = False,
        first_row: int = 0,
    ) -> None:
        if not isinstance(missing, str) or missing not in MISSING_POLICIES:
            raise InvalidDataError(f'missing is {missing!r}, but must be "raise" or "drop"')
        self.known, self.drop, self.first_row = belief.known, missing == "drop", first_row
        batch = belief.batch_shape
        self.batch_axes = len(batch) - (paired and bool(batch))
        self.keeps_every_row = paired and bool(batch)
        observations = self._observations(belief.observation, data, batch, paired)
        self.rows = len(observations.values)
        if not self.rows:  # no row, so no covariate is lacking
            covariates = {**dict.fromkeys(belief.covariates, ()), **covariates}
        filled = with_defaults(belief, covariates, observed=True)
        self.derived = {
            name: it for name, it in filled.items() if name not in covariates and callable(it)
        }
        self.columns = {
            name: self._beside(belief.covariates[name].domain, value, name)
            for name, value in filled.items()
            if name not in self.derived
        }
        if weights is not None:
            self.columns["weights"] = self._beside(non_negative, weights, "weights")
        self.columns["x"] = observations
        self.shape, self.width = self._extent(batch if self.keeps_every_row else (1, *batch))

    def _observations(self, domain: Domain, data: Any, batch: Shape, paired: bool) -> _Column:
        source, event = Source("data"), event_shape(domain, self.known)
        values = as_array(domain.arrange(data, source, self.known), source)
        given, leading = values.shape, values.ndim - len(event)
        if given == (0,):
            values, leading = values.reshape(0, *event), 1
        elif leading == 0 and not (event and batch):
            values, leading = values[None], 1
        elif leading != 1 + self.batch_axes and not (paired and 0 < leading <= self.batch_axes):
            wanted = str(("rows", *batch[paired:], *event)).replace("'", "")
            advice = (
                f", for a batch of shape {batch}. Use update_each(data) to give each belief its "
                "own row, or data[:, None] to give every row to all of them"
            ) * (bool(batch) and not paired)
            raise InvalidDataError(f"data has shape {given}, but must have shape {wanted}{advice}")
        return self._lined_up(_Column(domain, values, "data", _axes(given, event)), leading, event)

    def _beside(self, domain: Domain, value: Any, name: str) -> _Column:
        if (number := shortcuts.as_float(value)) is not None and domain.admits(number, self.known):
            return _Column(domain, number, name)
        values, event = as_array(value, Source(name)), event_shape(domain, self.known)
        given, leading = values.shape, values.ndim - len(event)
        if given == (self.rows,) and (event == (1,) or not self.rows):
            values, leading = values.reshape(self.rows, *event), 1
        elif leading == 0 and (self.rows == 1 or not event):
            values, leading = np.broadcast_to(values, (self.rows, *given)), 1
        elif not 0 < leading <= 1 + self.batch_axes or len(values) != self.rows:
            raise InvalidDataError(
                f"{name} has shape {given}, but must have shape {(self.rows, *event)}: "
                f"the length of data is {self.rows}"
            )
        return self._lined_up(_Column(domain, values, name, _axes(given, event)), leading, event)

    def _lined_up(self, column: _Column, leading: int, event: Shape) -> _Column:
        shape = column.values.shape
        if shape[leading:] != event:
            raise InvalidDataError(
                f"each row of {column.name} has shape {shape[leading:]}, "
                f"but the belief's dimension calls for {event}"
            )
        if absent_axes := 1 + self.batch_axes - leading:
            column.values = column.values.reshape(shape[:leading] + (1,) * absent_axes + event)
        return column

    def _extent(self, shape: Shape) -> tuple[Shape, int]:
        """The shape of rows and batch together, and how many numbers a row has."""
        arrays = [it for it in self.columns.values() if type(it.values) is not float]
        width = max(math.prod(it.values.shape[1:]) for it in arrays)
        if shape == (1,):
            return (self.rows,), width
        for column in arrays:
            try:
                shape = np.broadcast_shapes(shape, column.values.shape[: len(shape)])
            except ValueError:
                raise InvalidDataError(
                    f"{column.name} has shape {column.values.shape[: sum(column.given_axes)]}, "
                    f"which does not fit rows and a batch of beliefs with shape {shape}"
                ) from None
        return shape, max(width, math.prod(shape[1:]), 1)

    def tallied(self) -> Rows | None:
        """A column of zeros and ones as two weighted rows, if that is what the table is."""
        *others, x = self.columns.values()
        if len(self.shape) > 1 or any(type(it.values) is not float for it in others):
            return None
        covariates = {it.name: it.values for it in others}
        weight, known = covariates.pop("weights", 1.0), {**self.known, **covariates}
        if not (x.domain.admits(0.0, known) and x.domain.admits(1.0, known)):
            return None
        if (ones := shortcuts.count_ones(x.values)) is None:
            return None
        weights = weight * np.array([self.rows - ones, ones], float)
        return Rows(np.array([0.0, 1.0]), weights, covariates, (2,), repeats=self.rows - 2)

    def checked(self, start: int, stop: int) -> Rows:
        """These rows as floats, or an error about the first value that is not allowed."""
        known, sources = dict(self.known), {}
        for key, column in self.columns.items():
            known[key] = column.values
            if type(column.values) is not float:
                source = Source(
                    column.name, first_row=self.first_row + start, given_axes=column.given_axes
                )
                known[key] = column.domain.encode(column.values[start:stop], source, known)
                sources[key] = source
        absent = self._patch_missing(known, sources) if self.drop else None
        for name, derive in self.derived.items():
            known[name] = derive(np.nan_to_num(known["x"], nan=0.0, posinf=0.0, neginf=0.0))
        if absent is None or not absent.all():
            for key, source in sources.items():
                source.stand_ins = absent
                self.columns[key].domain.check(known[key], source, known)
        x, weights = known["x"], known.get("weights")
        covariates = {
            key: known[key] for key in self.columns | self.derived if key not in ("x", "weights")
        }
        rows = Rows(x, weights, covariates, (len(x), *self.shape[1:]))
        if absent is None:
            return rows
        if self.batch_axes or self.keeps_every_row:  # the other beliefs keep their observations
            rows = attrs.evolve(rows, weights=~absent * (1.0 if weights is None else weights))
        if self.keeps_every_row and not absent.all():
            return rows
        return rows[~absent.reshape(len(x), -1).all(axis=1)]

    def _patch_missing(self, known: dict[str, Any], keys: Mapping[str, Any]) -> Array | None:
        """Overwrite incomplete observations with a complete one, and say where they were.

        The stand-ins pass the checks, and keep the other rows at their positions in messages.
        """
        leading = 1 + self.batch_axes
        absent = np.zeros((1,) * leading, bool)
        for key in keys:
            absent = absent | np.isnan(known[key]).any(axis=tuple(range(leading, known[key].ndim)))
        if not absent.any():
            return None
        complete = first_true(~absent)
        for key in keys:
            own_shape = known[key].shape[leading:]
            known[key] = np.array(np.broadcast_to(known[key], absent.shape + own_shape))
            known[key][absent] = known[key][complete]
        return absent
