"""Which arm is best, by how much, and what choosing each would cost."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any, overload

import attrs
import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis import unknowns
from conjugate.analysis.arms import reading
from conjugate.analysis.arms.difference import Difference, Ratio
from conjugate.analysis.arms.notes import notes_on
from conjugate.analysis.arms.prob_best import MAX_CAPPED_ARMS
from conjugate.analysis.arms.reading import Arms, ByArm
from conjugate.analysis.arms.simulated import SimulatedArms
from conjugate.analysis.frames import build_frame, on_local_clock
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table, counted
from conjugate.domains import non_negative, open_unit, read_number, real
from conjugate.errors import InvalidDataError, UnknownNameError, suggest
from conjugate.probability import Continuous
from conjugate.tools import Array, Seed, generator, whole_number

LIFTS = ("lift", "lift_low", "lift_high", "prob_beats_control")
HEADERS = {
    "prob_best": "P(best)",
    "expected_loss": "expected loss",
    "capped_loss": "capped loss",
    "prob_best_se": "se of P(best)",
    "expected_loss_se": "se of loss",
}


@attrs.frozen(repr=False, slots=False)
class Comparison(Result):
    """What `compare` finds. Each mapping is by the arms' labels, in the order given.

    For batches of beliefs, each figure is an array of the batch's shape.

    Attributes
    ----------
    prob_best
        The probability that each arm is the best.
    expected_loss
        E|best - arm|, in the units of what is ranked: what choosing the arm costs on average.
    prob_best_se, expected_loss_se
        Their standard errors, which are 0 unless they were simulated.
    best
        ``"max"`` or ``"min"``.
    ranked
        What is ranked, in words.
    """

    prob_best: Mapping[Any, Any] = attrs.field(eq=BY_VALUE)
    expected_loss: Mapping[Any, Any] = attrs.field(eq=BY_VALUE)
    prob_best_se: Mapping[Any, Any] = attrs.field(eq=BY_VALUE)
    expected_loss_se: Mapping[Any, Any] = attrs.field(eq=BY_VALUE)
    best: str
    ranked: str
    _arms: Arms = attrs.field(eq=False)
    library: str | None = attrs.field(default=None, eq=False)
    _zones: Sequence[str | None] = attrs.field(default=(), eq=False)  # if the arms are times

    @property
    def draws(self) -> int:
        """How many draws of each arm were simulated: 0 for quadrature."""
        return self._arms.draws

    @cached_property
    def distributions(self) -> Mapping[Any, Continuous]:
        """Each arm's distribution of what is ranked."""
        return ByArm(zip(self.prob_best, self._arms.distributions, strict=True))

    @cached_property
    def capped_loss(self) -> Mapping[Any, Any]:
        """The loss with each arm clipped to its own central 99.99%, which is always finite."""
        return _by_arm(self.prob_best, self._arms.capped_loss(unknowns.sign_of(self.best)))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Remarks in plain words, such as why a loss is infinite."""
        return tuple(notes_on(list(self.prob_best), self._arms, unknowns.sign_of(self.best)))

    @property
    def leader(self) -> Any:
        """The label of the arm that is most probably the best."""
        return np.fromiter(self.prob_best, object)[np.argmax([*self.prob_best.values()], axis=0)]

    def difference(self, first: Any, second: Any) -> Continuous:
        """The distribution of ``first`` - ``second``."""
        return self._contrast("difference", first, second, f"{first} - {second}")

    def ratio(self, first: Any, second: Any) -> Continuous:
        """The distribution of ``first`` / ``second``."""
        return self._contrast("ratio", first, second, f"{first} / {second}")

    def lift(self, first: Any, second: Any) -> Continuous:
        """The distribution of (``first`` - ``second``) / |``second``|: 0.05 is 5% higher."""
        return self._contrast("lift", first, second, f"the lift of {first} over {second}")

    def prob_tie(self, first: Any, second: Any, within: float) -> Real:
        """The probability of a practical tie: that two arms differ by at most ``within``."""
        within = read_number("within", within, non_negative)
        difference, start = self.difference(first, second), np.nextafter(-within, -np.inf)
        below, above = difference.cdf(within), difference.sf(start)
        # Subtract the smaller tails, which keep their digits when the arms are far apart.
        tie = np.where(below < above, below - difference.cdf(start), above - difference.sf(within))
        return np.maximum(tie, 0.0) if tie.ndim else max(float(tie), 0.0)

    def to_frame(  # type: ignore[override]
        self, control: Any = None, mass: float = 0.95, min_lift: float = 0.0, library: Any = None
    ) -> Any:
        """A table for a report, with a row for each arm: mean, prob_best and expected_loss.

        Where a mean or a loss is infinite, median or capped_loss takes its place.

        Parameters
        ----------
        control
            The arm to measure the others against. It adds lift (the median), lift_low, lift_high
            and prob_beats_control, which are null in the control's own row.
        mass
            The probability between lift_low and lift_high.
        min_lift
            Beating the control is a lift above this; or below minus this, if smaller is better.
        library
            "pandas", "polars" or "pyarrow". By default that of the data, or else pandas.
        """
        columns = self._keys() | self._report(_figure_names([self]), control, mass, min_lift)
        return _frame(self, columns, library)

    def table(self) -> Table:
        title = self._title(f"Comparison of {len(self.prob_best):,} arms")
        return _table(self, title, self._keys() | self._report(_shown_names([self])))

    def _title(self, subject: str) -> str:
        better = "larger" if self.best == "max" else "smaller"
        title = f"{subject} by {self.ranked}: {better} is better"
        return f"{title} ({self.draws:,} draws)" if self.draws else title

    def _contrast(self, kind: str, first: Any, second: Any, name: str) -> Continuous:
        pair = self._positions[first], self._positions[second]
        if pair[0] == pair[1]:
            raise InvalidDataError(f"both arms are {first!r}, but must be different ones")
        if isinstance(self._arms, SimulatedArms):
            return self._arms.contrast(kind, pair, name)
        return (Difference if kind == "difference" else Ratio)(self._arms, pair, kind, name)

    @cached_property
    def _positions(self) -> ByArm:
        return ByArm((label, position) for position, label in enumerate(self.prob_best))

    def _figure(self, name: str) -> Array:
        if name == "mean":
            return self._arms.means
        if name == "median":
            return np.array([arm.median() for arm in self._arms.distributions])
        return np.array([*getattr(self, name).values()])

    def _keys(self) -> dict[str, Any]:
        """The columns that name each row: the member of the batch, if any, and the arm."""
        labels, shape = list(self.prob_best), self._arms.batch_shape
        members = np.arange(math.prod(shape)).repeat(len(labels))
        arms = {"arm": _plain_labels(labels) * math.prod(shape)}
        return {"member": members, **arms} if shape else arms

    def _report(
        self, names: Sequence[str], control: Any = None, mass: Any = 0.95, min_lift: Any = 0.0
    ) -> dict[str, Array]:
        """Columns of figures, with a row for each member of the batch and each arm."""
        mass = read_number("mass", mass, open_unit)
        min_lift = read_number("min_lift", min_lift, real)
        figures = {name: self._figure(name) for name in names}
        if control is not None:
            lifts = np.full((4, *self._arms.means.shape), np.nan)
            for label, position in self._positions.items():
                if position != self._positions[control]:
                    lift = self.lift(label, control)
                    beats = lift.sf(min_lift) if self.best == "max" else lift.cdf(-min_lift)
                    lifts[:, position] = [lift.median(), *lift.interval(mass), beats]
            figures |= zip(LIFTS, lifts, strict=True)
        return {name: it.reshape(len(it), -1).T.ravel() for name, it in figures.items()}


@attrs.frozen(repr=False, eq=False, slots=False)
class Comparisons(Result, Mapping[Any, Comparison]):
    """What `compare` finds ``within`` segments: a mapping from each to its `Comparison`.

    Attributes
    ----------
    within
        The names of the columns whose values are the segments.
    """

    within: tuple[Any, ...]
    _batches: list[tuple[list[Any], Comparison]]  # segments that have the same arms
    _places: dict[Any, tuple[int, int]]  # each segment's batch, and its position in that
    library: str | None = None
    _zones: Sequence[str | None] = ()  # the time zones of the segment's columns, and of the arm

    def __getitem__(self, segment: Any) -> Comparison:
        try:
            batch, member = self._places[segment]
        except (KeyError, TypeError):
            hint = suggest(segment, islice(self, 2000))
            raise UnknownNameError(f"there is no segment {segment!r}; {hint}") from None
        whole = self._batches[batch][1]
        figures: dict[str, Any] = {}
        for name in "prob_best", "expected_loss", "prob_best_se", "expected_loss_se":
            by_arm = getattr(whole, name)
            figures[name] = ByArm((arm, float(by_arm[arm][member])) for arm in by_arm)
        return attrs.evolve(whole, arms=whole._arms.members(member), **figures)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks in plain words, each of which holds in at least one segment."""
        return tuple(dict.fromkeys(note for _, batch in self._batches for note in batch.notes))

    def to_frame(  # type: ignore[override]
        self, control: Any = None, mass: float = 0.95, min_lift: float = 0.0, library: Any = None
    ) -> Any:
        """`Comparison.to_frame` of every segment, after the columns that name the segment."""
        names = _figure_names([batch for _, batch in self._batches])
        columns = self._report(names, control, mass, min_lift)
        return _frame(self, columns, library)

    def table(self) -> Table:
        batches = [batch for _, batch in self._batches]
        title = batches[0]._title(f"Comparisons in {counted(len(self), 'segment')}")
        return _table(self, title, self._report(_shown_names(batches)))

    def _report(self, names: Sequence[str], *options: Any) -> dict[Any, Any]:
        reports = []
        for some, batch in self._batches:
            try:
                reports.append(batch._report(names, *options))
            except UnknownNameError as error:
                raise UnknownNameError(f"in segment {some[0]!r}, {error}") from None
        rows = [row for some, batch in self._batches for row in product(some, batch.prob_best)]
        ranks = {segment: rank for rank, segment in enumerate(self)}
        order = np.argsort([ranks[segment] for segment, _ in rows], kind="stable")
        segments, arms = zip(*[rows[row] for row in order], strict=True)
        columns: dict[str, Any] = {"arm": _plain_labels(arms)}
        for name in reports[0]:
            columns[name] = np.concatenate([it[name] for it in reports])[order]
        keys = zip(*segments, strict=True) if len(self.within) > 1 else [segments]
        headers = [f"{name}_key" if name in [*columns, *LIFTS] else name for name in self.within]
        return dict(zip(headers, keys, strict=True)) | columns


@overload
def compare(arms: Any, *options: Any, within: None = None, **keywords: Any) -> Comparison: ...
@overload
def compare(arms: Any, *options: Any, within: Any, **keywords: Any) -> Comparisons: ...
def compare(  # type: ignore[misc]
    arms: Any,
    best: str = "max",
    on: Any = None,
    rng: Seed = None,
    *,
    within: Any = None,
    vectorized: bool = False,
    draws: int | None = None,
) -> Comparison | Comparisons:
    """Compare independent arms: P(arm is best), and the expected loss E|best - arm|.

    Parameters
    ----------
    arms
        A mapping of labels to beliefs, such as `update_groups` returns; or a sequence or a batch,
        labelled by position. If each arm is a batch, their members are compared side by side.
    best
        ``"max"`` if larger is better, or ``"min"``.
    on
        What to rank. The name, label or index of a marginal (a tuple for a nested one) gets
        quadrature, good to 1e-9. A function of theta is simulated, and so is
        ``"expected_value"``, the mean of one observation. By default it is the scalar unknown,
        or the belief's ``quantity(theta)`` if it has one.
    within
        For groups with several key columns: the name, or a list of the names, of those that make
        a segment. The other keys are the arms, and each segment gets its own comparison.
    vectorized
        Whether the function ``on`` takes many thetas at once, along the first axis.
    rng, draws
        The seed and the number of draws of each arm, if they are simulated.
        By default 100,000, and fewer, down to 10,000, past 200 beliefs.

    Returns
    -------
    Comparison
        Or `Comparisons`, with ``within``.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> result = compare({"A": BetaBernoulli(alpha=1, beta=2), "B": BetaBernoulli(alpha=2, beta=1)})
    >>> round(result.prob_best["B"], 6), round(result.expected_loss["B"], 6)
    (0.833333, 0.033333)
    """
    sign, random = unknowns.sign_of(best), None if rng is None else generator(rng)
    count = None if draws is None else whole_number("draws", draws, least=1000)
    library, zones = None, {}
    if reading.are_groups(arms):
        library, zones = arms.library, dict(zip(arms.by, arms.zones, strict=False))

    def comparison(beliefs: Mapping[Any, ConjugatePair], count: int | None) -> Comparison:
        reading.require_comparable(beliefs, on)
        listed = list(beliefs.values())
        found = reading.ranked(listed, on, vectorized=vectorized, draws=count, rng=random)
        values, errors = found.prob_best_and_loss(sign)
        wins, losses, wins_se, losses_se = (_by_arm(beliefs, it) for it in (*values, *errors))
        ranked = unknowns.in_words(listed[0], on)
        zone = [*zones.values()] if len(zones) == 1 else []
        return Comparison(wins, losses, wins_se, losses_se, best, ranked, found, library, zone)

    if within is None:
        return comparison(reading.read_arms(arms), count)
    names, batches, places = reading.read_segments(arms, within)
    count = reading.default_draws(len(arms)) if count is None else count
    of_segments = [zones.pop(name, None) for name in names]
    compared = [(segments, comparison(beliefs, count)) for segments, beliefs in batches]
    return Comparisons(names, compared, places, library, [*of_segments, *compared[0][1]._zones])


def _by_arm(labels: Iterable[Any], figures: Array) -> ByArm:
    return ByArm(zip(labels, figures.tolist() if figures.ndim == 1 else figures, strict=True))


def _figure_names(results: Sequence[Comparison]) -> list[str]:
    """The figures of a report. A median or a capped loss stands in for what is infinite."""
    has_means = all(np.isfinite(it._figure("mean")).all() for it in results)
    has_losses = all(np.isfinite(it._figure("expected_loss")).all() for it in results)
    can_be_capped = all(it.draws or len(it.prob_best) <= MAX_CAPPED_ARMS for it in results)
    loss = "capped_loss" if can_be_capped and not has_losses else "expected_loss"
    return ["mean" if has_means else "median", "prob_best", loss]


def _shown_names(results: Sequence[Comparison]) -> list[str]:
    """The figures that print, with the standard errors of those that were simulated."""
    centre, *names = _figure_names(results)
    if results[0].draws:
        names += [f"{name}_se" for name in names if name != "capped_loss"]
    return names if centre == "mean" else [centre, *names]


def _plain_labels(labels: Sequence[Any]) -> list[Any]:
    """The labels as a column can hold them: as text, if they are tuples or of several types."""
    kinds = set(map(type, labels))
    return list(map(str, labels) if len(kinds) > 1 or tuple in kinds else labels)


def _frame(result: Comparison | Comparisons, columns: dict[Any, Any], library: Any) -> Any:
    for name in columns.keys() & LIFTS:  # the control's own row is null
        columns[name] = np.ma.array(columns[name], mask=np.isnan(columns[name]))
    frame = build_frame(columns, result.library if library is None else library, result._zones)
    if hasattr(frame, "attrs") and result.notes:  # only pandas has a place for them
        frame.attrs["notes"] = result.notes
    return frame


def _table(result: Comparison | Comparisons, title: str, columns: Mapping[Any, Any]) -> Table:
    shown = [column[:SHOWN_ROWS] for column in columns.values()]
    for place, zone in enumerate(result._zones):
        shown[place] = [on_local_clock(label, zone) for label in shown[place]]
    header, rows = [HEADERS.get(name, str(name)) for name in columns], zip(*shown, strict=True)
    return Table(title, header, list(rows), result.notes, total_rows=len(columns["arm"]))
