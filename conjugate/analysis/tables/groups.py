"""One posterior for each group of a table's rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair, Summary, saving, tools
from conjugate.analysis.result import SHOWN_ROWS, Result, Table, counted
from conjugate.analysis.tables import frames
from conjugate.analysis.tables.estimates import COLUMNS, estimates
from conjugate.analysis.tables.grouping import Grouped, no_groups
from conjugate.analysis.tables.keys import objects
from conjugate.analysis.tables.layout import Layout
from conjugate.analysis.tables.partitions import summarize_table
from conjugate.analysis.unknowns import sign_of
from conjugate.errors import (
    ConjugateError,
    UnknownNameError,
    suggest,
)
from conjugate.tools import Array, proper_members, require_single


def update_groups(
    prior: ConjugatePair,
    frame: Any,
    by: Any,
    value: Any,
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Groups:
    """p(theta_g | the rows of group g), for every group g, each from the same prior.

    Parameters
    ----------
    prior
        A single belief.
    frame
        A pandas, polars or Arrow table, an iterator of such tables, or a Dask DataFrame.
    by
        The name of the key column. A list of several names gives tuples for labels.
    value
        The name of the column of observations, or a list of names if each is a vector.
    weights, **covariates
        Each is a column's name, a list of names for a vector, or one number for every row.
    missing
        ``"raise"``, or ``"drop"`` to skip rows with a missing key or value, and count them.

    Examples
    --------
    >>> import pandas as pd
    >>> from conjugate_families import BetaBernoulli
    >>> games = pd.DataFrame({"team": ["b", "a", "b"], "hits": [1, 3, 2], "at_bats": [4, 5, 6]})
    >>> prior = BetaBernoulli(alpha=1, beta=1)
    >>> update_groups(prior, games, by="team", value="hits", trials="at_bats")["b"]
    BetaBernoulli(alpha=4, beta=8)
    """
    require_single("prior", prior)
    layout = Layout.read(prior, by, value, {"weights": weights, **covariates})
    return Groups(prior, no_groups(prior), layout).update(frame, missing=missing)


@attrs.frozen(repr=False, eq=False, slots=False)
class Groups(Result, saving.Saveable, Mapping[Any, Any], kind="groups"):
    """What `update_groups` returns: a mapping from each label to that group's posterior.

    Attributes
    ----------
    prior
        The belief that every group starts from. It is kept apart from their data.
    posterior
        A batch of beliefs, in the order of `labels`.
    """

    prior: Any
    _grouped: Grouped
    _layout: Layout
    _library: str = "pandas"
    _zones: tuple[str | None, ...] = ()
    posterior: Any = attrs.field(init=False)

    @posterior.default
    def _absorb(self) -> Any:
        return tools.absorb(self.prior, self.summary.statistics.value, self.count.shape)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The groups' keys, sorted."""
        return self._grouped.labels

    @property
    def summary(self) -> Summary:
        """The sufficient statistics of the groups, as a batch."""
        return self._grouped.summary

    @property
    def count(self) -> Array:
        """The number of rows in each group, each counted by its weight."""
        return np.array(self.summary.count)

    @property
    def dropped(self) -> int:
        """How many rows ``missing="drop"`` has skipped, over all the tables so far."""
        return self._grouped.dropped

    def update(self, frame: Any, *, missing: str = "raise", **columns: Any) -> Groups:
        """The groups after another table, new groups included.

        Its columns have the same names as before, but for those given as to `update_groups`.
        """
        layout = self._layout.changed(self.prior, columns)
        piece = summarize_table(self.prior, frame, layout, missing)
        grouped = self._grouped + piece.grouped
        library, zones = piece.library or self._library, piece.zones or self._zones
        return Groups(self.prior, grouped, self._layout, library, zones)

    def with_prior(self, prior: ConjugatePair) -> Groups:
        """The same data under another prior with the same likelihood, as `fit_prior` returns."""
        require_single("prior", prior)
        prior.signature.require(self.summary.signature)
        return attrs.evolve(self, prior=prior)

    def to_frame(  # type: ignore[override]
        self, mass: float = 0.95, *, on: Any = None, best: str | None = None, library: Any = None
    ) -> Any:
        """A table of each group's keys, count, mean, sd, and central interval (low, high).

        A joint unknown has those four for each of its numbers, as in "variance_mean". Before them
        a `Hurdle` has "expected_value", the mean of one more observation.

        From an improper prior there is a further column, "proper". Where it is false the group
        has too few rows for an estimate, and has nulls.

        Parameters
        ----------
        mass
            The probability inside the interval.
        on
            For a joint unknown, the one marginal to describe: "mean", or ("coefficients", 1).
        best
            "max" or "min" ranks the groups by their means or expected values, the best first.
        library
            "pandas", "polars" or "pyarrow". By default, that of the latest table.
        """
        sign = None if best is None else sign_of(best)
        found = estimates(self.posterior, on, mass, of_one=best is not None)
        numbers = {"count": _whole_if_possible(self.count), **found}
        if not self.prior.is_proper:
            numbers["proper"] = proper_members(self.posterior, len(self.labels))
        means = np.ma.filled(next(iter(found.values())), np.nan)
        order = np.argsort(-sign * means, kind="stable") if sign else slice(None)
        labels, names = objects(self.labels)[order].tolist(), self._layout.keys
        parts = (
            [labels] if len(names) == 1 else [[it[i] for it in labels] for i in range(len(names))]
        )
        keys: dict[Any, list[Any]] = {}
        for name, part in zip(names, parts, strict=True):
            while name in numbers or name in keys:
                name += "_key"
            keys[name] = part
        ranked = {name: values[order] for name, values in numbers.items()}
        zones = self._zones or [None] * len(keys)
        return frames.build_frame(
            keys, ranked, zones, self._library if library is None else library
        )

    def table(self) -> Table:
        shown, header = self.posterior[:SHOWN_ROWS], ["posterior"]
        cells: list[Any] = [list(shown)]
        with suppress(ConjugateError):  # as for a joint unknown, which has no one mean
            found = estimates(shown, None, 0.95, of_one=True)
            header = [name for name in found if name in (*COLUMNS, "expected_value")]
            cells = [found[name].tolist() for name in header]
        counts = _whole_if_possible(self.count).tolist()
        rows = [list(row) for row in zip(self.labels, counts, *cells, strict=False)]
        notes = [f"Rows dropped for a missing value: {self.dropped:,}."] * (self.dropped > 0)
        if improper := np.count_nonzero(~proper_members(self.posterior, len(self.labels))):
            notes.append(f"Groups that are still improper, and have no estimate: {improper:,}.")
        title = f"{counted(len(self), 'group')}, from {self.prior!r}"
        key = ", ".join(map(str, self._layout.keys))
        return Table(title, [key, "count", *header], rows, notes, total_rows=len(self))

    def __getitem__(self, label: Any) -> Any:
        try:
            return self.posterior[self._positions[label]]
        except (KeyError, TypeError):
            hint = suggest(label, self.labels[:2000])
            raise UnknownNameError(f"there is no group {label!r}; {hint}") from None

    def __contains__(self, label: Any) -> bool:
        with suppress(TypeError):
            return label in self._positions
        return False

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Groups):
            return NotImplemented
        parts = ("prior", "labels", "dropped", "summary")
        return all(getattr(self, part) == getattr(other, part) for part in parts)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return dict(zip(self.labels, range(len(self)), strict=True))

    def to_record(self) -> dict[str, Any]:
        sources = dict(self._layout.sources)
        columns = {"by": self._layout.by, "value": sources.pop("data"), **sources}
        return {
            "prior": self.prior,
            "labels": saving.write_label(self.labels),
            "count": self.count,
            "statistics": self.summary.statistics,
            "dropped": self.dropped,
            "columns": columns,
            "library": self._library,
            "zones": self._zones,
        }

    @classmethod
    def from_record(cls, node: saving.Node) -> Self:
        prior, labels = saving.read_belief(node["prior"]), saving.read_labels(node["labels"])
        require_single("prior", prior)
        columns = {name: node["columns"][name].value for name in ("by", "value")}
        others = {name: it for name, it in node["columns"].value.items() if name not in columns}
        layout = Layout.read(prior, columns["by"], columns["value"], others)
        if not _are_labels(labels, len(layout.keys)):
            node["labels"].refuse(f"distinct values of {layout.keys}, in rising order")
        zones = tuple(None if it.value is None else it.text() for it in node["zones"].members())
        if len(zones) not in (0, len(layout.keys)):
            node["zones"].refuse("a time zone, or null, for each key")
        shape = (len(labels),)
        statistics = saving.read_statistics(node["statistics"], prior, shape)
        summary = Summary(prior.signature, statistics, node["count"].count(shape))
        grouped = Grouped(labels, summary, node["dropped"].whole())
        return cls(prior, grouped, layout, node["library"].choice(frames.LIBRARIES), zones)


def _whole_if_possible(count: Array) -> Array:
    is_whole = np.all((count == np.floor(count)) & (count < 2**53))
    return count.astype(np.int64) if is_whole else count


def _are_labels(labels: tuple[Any, ...], keys: int) -> bool:
    if keys > 1 and not all(type(label) is tuple and len(label) == keys for label in labels):
        return False
    try:
        return all(first < second for first, second in pairwise(labels))
    except TypeError:
        return False
