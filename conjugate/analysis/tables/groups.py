"""One posterior for each group of a table's rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, Summary, tools
from conjugate.analysis import unknowns
from conjugate.analysis.describing import FIGURES, figures_of, of_proper_members
from conjugate.analysis.frames import LIBRARIES, build_frame
from conjugate.analysis.result import SHOWN_ROWS, Result, Table, counted
from conjugate.analysis.tables.grouping import Grouped
from conjugate.analysis.tables.layout import Layout
from conjugate.analysis.tables.partitions import summarize_table
from conjugate.domains import open_unit, read_number
from conjugate.errors import ConjugateError, UnknownNameError, suggest
from conjugate.tools import Array, saving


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
        `"raise"`, or `"drop"` to skip rows with a missing key or value, and count them.

    Examples
    --------
    >>> import pandas as pd
    >>> from conjugate_families import BetaBernoulli
    >>> games = pd.DataFrame({"team": ["b", "a", "b"], "hits": [1, 3, 2], "at_bats": [4, 5, 6]})
    >>> prior = BetaBernoulli(alpha=1, beta=1)
    >>> update_groups(prior, games, by="team", value="hits", trials="at_bats")["b"]
    BetaBernoulli(alpha=4, beta=8)
    """
    tools.require_single("prior", prior)
    layout = Layout.read(by, value, {"weights": weights, **covariates})
    return Groups(Grouped.empty(prior), layout).update(frame, missing=missing)


@attrs.frozen(repr=False, eq=False, slots=False)
class Groups(Result, saving.Saveable, Mapping[Any, Any], kind="groups"):
    """What `update_groups` returns: a mapping from each label to that group's posterior.

    Attributes
    ----------
    posterior
        A batch of beliefs, in the order of `labels`.
    library
        That of the latest table: "pandas", "polars" or "pyarrow".
    """

    _grouped: Grouped
    _layout: Layout
    library: str = "pandas"
    zones: tuple[str | None, ...] = ()  # the time zones of the key columns
    posterior: Any = attrs.field(init=False)

    @posterior.default
    def _absorb(self) -> Any:
        return tools.absorb(self.prior, self.summary.statistics.value, (len(self),))

    @property
    def prior(self) -> Any:
        """The belief that every group starts from. It is kept apart from their data."""
        return self._grouped.prior

    @property
    def by(self) -> tuple[Any, ...]:
        """The names of the key columns."""
        return self._layout.by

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
        """How many rows `missing="drop"` has skipped, over all the tables so far."""
        return self._grouped.dropped

    def update(self, frame: Any, *, missing: str = "raise", **columns: Any) -> Groups:
        """The groups after another table, new groups included.

        Its columns have the same names as before, but for those given as to `update_groups`.
        """
        layout = self._layout.changed(columns)
        covariates = dict.fromkeys(layout.sources.keys() - {"value", "weights"}, ())
        tools.read_rows(self.prior, [], None, missing, covariates)  # checks them, rows or none
        piece = summarize_table(self.prior, layout, missing, frame)
        piece.raise_any_error()
        library, zones = piece.library or self.library, piece.zones or self.zones
        return Groups(self._grouped + piece.grouped, self._layout, library, zones)

    def with_prior(self, prior: ConjugatePair) -> Groups:
        """The same data under another prior with the same likelihood, as `fit_prior` returns."""
        tools.require_single("prior", prior)
        named = prior.update(self.prior.summarize([]))  # checks the likelihood, and adopts labels
        prior = prior if named.signature.labels == prior.signature.labels else named
        return attrs.evolve(self, grouped=attrs.evolve(self._grouped, prior=prior))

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
            "max" or "min" ranks the groups by their means or expected values, the best first. If
            one of those is infinite, it ranks by a further column, "median".
        library
            "pandas", "polars" or "pyarrow". By default, that of the latest table.
        """
        mass, order = read_number("mass", mass, open_unit), np.arange(len(self))
        if best is None:
            found = of_proper_members(self.posterior, partial(_estimates, on, mass, False))
        else:
            sign = unknowns.sign_of(best)
            found = of_proper_members(self.posterior, partial(_to_rank_by, on, mass))
            ranked = np.ma.filled(next(iter(found.values())), np.nan)
            order = np.argsort(-sign * ranked, kind="stable")
        numbers = {"count": _whole_if_possible(self.count), **found}
        if not self.prior.is_proper:
            numbers["proper"] = tools.proper_members(self.posterior, len(self))
        labels = np.fromiter(self.labels, object)[order]
        keys: dict[Any, Any] = {}
        for i, name in enumerate(self.by):
            while name in numbers or name in keys:
                name += "_key"
            keys[name] = list(labels) if len(self.by) == 1 else [label[i] for label in labels]
        columns = keys | {name: values[order] for name, values in numbers.items()}
        return build_frame(columns, self.library if library is None else library, self.zones)

    def table(self) -> Table:
        shown = self.posterior[:SHOWN_ROWS]
        columns: dict[str, Any] = {"posterior": list(shown)}
        with suppress(ConjugateError):  # as for a joint unknown, which has no one mean
            found = of_proper_members(shown, partial(_estimates, None, 0.95, True))
            columns = {it: found[it].tolist() for it in ("expected_value", *FIGURES) if it in found}
        counts = _whole_if_possible(self.count[:SHOWN_ROWS])
        rows = list(zip(self.labels, counts, *columns.values(), strict=False))
        notes = [f"Rows dropped for a missing value: {self.dropped:,}."] if self.dropped else []
        if improper := np.count_nonzero(~tools.proper_members(self.posterior, len(self))):
            notes.append(f"Groups that are still improper, and have no estimate: {improper:,}.")
        title = f"{counted(len(self), 'group')}, from {self.prior!r}"
        header = [", ".join(map(str, self.by)), "count", *columns]
        return Table(title, header, rows, notes, total_rows=len(self))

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
        by = self.by[0] if len(self.by) == 1 else self.by
        return {
            "prior": self.prior,
            "labels": saving.write_label(self.labels),
            "count": self.count,
            "statistics": self.summary.statistics,
            "dropped": self.dropped,
            "columns": {"by": by, **self._layout.sources},
            "library": self.library,
            "zones": self.zones,
        }

    @classmethod
    def from_record(cls, node: saving.Node) -> Self:
        prior, labels = saving.read_belief(node["prior"]), saving.read_labels(node["labels"])
        tools.require_single("prior", prior)
        columns = {name: node["columns"][name].value for name in ("by", "value")}
        others = {name: it for name, it in node["columns"].value.items() if name not in columns}
        layout = Layout.read(columns["by"], columns["value"], others)
        if not _are_labels(labels, len(layout.by)):
            node["labels"].refuse(f"distinct values of {layout.by}, in rising order")
        zones = tuple(None if it.value is None else it.text() for it in node["zones"].members())
        if len(zones) not in (0, len(layout.by)):
            node["zones"].refuse("a time zone, or null, for each key")
        statistics = saving.read_statistics(node["statistics"], prior, (len(labels),))
        summary = Summary(prior.signature, statistics, node["count"].count((len(labels),)))
        grouped = Grouped(prior, labels, summary, node["dropped"].whole())
        return cls(grouped, layout, node["library"].choice(LIBRARIES), zones)


def _estimates(on: Any, mass: float, of_one: bool, beliefs: ConjugatePair) -> dict[str, Real]:
    """The figures of proper beliefs, by column. With `of_one`, `on` must choose one number."""
    found = {}
    is_expected_value = on is None and unknowns.is_expected_value(beliefs, on)
    if is_expected_value and (means := unknowns.exact_mean(beliefs, on)) is not None:
        found["expected_value"] = means
    elif of_one:
        unknowns.one_number(beliefs.parameter, on)
    for (path, name), figure in figures_of(unknowns.part(beliefs.parameter, on), mass):
        steps = (*unknowns.path_of(on), *path) if path else ()
        found["_".join(map(str, [*steps, name]))] = figure
    return found


def _to_rank_by(on: Any, mass: float, beliefs: ConjugatePair) -> dict[str, Real]:
    """`_estimates`, whose first column ranks the beliefs. Infinite means would all tie."""
    found = _estimates(on, mass, True, beliefs)
    if np.isfinite(next(iter(found.values()))).all():
        return found
    return {"median": unknowns.medians(beliefs, on), **found}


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
