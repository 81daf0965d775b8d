"""Which arm is best, and what choosing each would cost."""

import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, shortcuts, tools
from conjugate.analysis import unknowns
from conjugate.analysis.arms import contrasts, sampled
from conjugate.analysis.arms.contest import contest
from conjugate.analysis.arms.lines import together
from conjugate.analysis.result import Result, Table
from conjugate.domains import non_negative, read_number
from conjugate.errors import (
    ImproperPriorError,
    InvalidDataError,
    InvalidPriorError,
    TooLargeError,
    UnknownNameError,
    suggest,
)
from conjugate.probability import Continuous
from conjugate.tools import Array, Seed, generator, require_room, require_single, whole_number

MAX_ARMS = 100_000


class ByArm(dict[Any, Any]):
    """A dict by the arms' labels, whose error for an unknown label suggests a known one."""

    def __getitem__(self, label: Any) -> Any:
        try:
            return super().__getitem__(label)
        except (KeyError, TypeError):
            raise UnknownNameError(f"there is no arm {label!r}; {suggest(label, self)}") from None


@attrs.frozen(repr=False)
class Comparison(Result):
    """What `compare` finds. Each mapping is by the arms' labels, in the order given.

    Attributes
    ----------
    prob_best
        The probability that each arm is the best.
    expected_loss
        E|best - arm|, in the units of what is ranked: what choosing the arm costs on average.
    prob_best_se, expected_loss_se
        Their standard errors, which are 0 unless they were simulated.
    distributions
        Each arm's distribution of what is ranked.
    best
        ``"max"`` or ``"min"``.
    draws
        How many draws of each arm were simulated: 0 for quadrature.
    notes
        Remarks in plain words, such as why a loss is infinite.
    """

    prob_best: Mapping[Any, float]
    expected_loss: Mapping[Any, float]
    prob_best_se: Mapping[Any, float]
    expected_loss_se: Mapping[Any, float]
    distributions: Mapping[Any, Continuous] = attrs.field(eq=False)
    best: str
    draws: int
    notes: tuple[str, ...]

    @property
    def leader(self) -> Any:
        """The label of the arm that is most probably the best."""
        return max(self.prob_best, key=self.prob_best.__getitem__)

    def difference(self, first: Any, second: Any) -> Continuous:
        """The distribution of ``first`` - ``second``."""
        build = sampled.sampled_difference if self.draws else contrasts.Difference
        return build(*self._pair(first, second))

    def ratio(self, first: Any, second: Any) -> Continuous:
        """The distribution of ``first`` / ``second``. The lift is this less 1."""
        build = sampled.sampled_ratio if self.draws else contrasts.ratio
        return build(*self._pair(first, second))

    def prob_tie(self, first: Any, second: Any, within: float) -> float:
        """The probability of a practical tie: that two arms differ by at most ``within``."""
        within = read_number("within", within, non_negative)
        low, high = self.difference(first, second).cdf([-within, within])
        return max(float(high - low), 0.0)

    def _pair(self, first: Any, second: Any) -> list[Any]:
        pair = [self.distributions[first], self.distributions[second]]
        if first == second:
            raise InvalidDataError(f"both arms are {first!r}, but must be different ones")
        return pair

    def table(self) -> Table:
        columns = {"P(best)": self.prob_best, "expected loss": self.expected_loss}
        title = f"Comparison of {len(self.prob_best)} arms: "
        title += f"{'larger' if self.best == 'max' else 'smaller'} is better"
        if self.draws:
            columns |= {"se of P(best)": self.prob_best_se, "se of loss": self.expected_loss_se}
            title += f" ({self.draws:,} draws)"
        rows = [[str(label), *[it[label] for it in columns.values()]] for label in self.prob_best]
        return Table(title, ["arm", *columns], rows, self.notes)


def compare(
    arms: Any, best: str = "max", on: Any = None, rng: Seed = None, *, draws: int | None = None
) -> Comparison:
    """Compare independent arms: P(arm is best), and the expected loss E|best - arm|.

    Parameters
    ----------
    arms
        A mapping of labels to beliefs; or a sequence or a flat batch, labelled by position.
    best
        ``"max"`` if larger is better, or ``"min"``.
    on
        What to rank. The name, label or index of a marginal (a tuple for a nested one) gets
        quadrature, good to 1e-9. A function of theta is simulated. By default it is the scalar
        unknown, or the belief's ``quantity(theta)`` if it has one.
    rng, draws
        The seed and the number of draws of each arm, if there is a function to simulate.
        By default 100,000, and fewer, down to 10,000, past 200 arms.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> compare({"A": BetaBernoulli(alpha=1, beta=2), "B": BetaBernoulli(alpha=2, beta=1)})
    Comparison of 2 arms: larger is better
    arm   P(best)  expected loss
    A    0.166667       0.366667
    B    0.833333      0.0333333
    """
    sign, beliefs = unknowns.sign_of(best), read_arms(arms)
    labels = list(beliefs)
    functions = [unknowns.function_of(belief, on) for belief in beliefs.values()]
    require_comparable(beliefs, in_depth=on is not None or not all(functions))
    count = max(min(100_000, 20_000_000 // len(labels)), 10_000)
    count = count if draws is None else whole_number("draws", draws, least=1000)
    random = None if rng is None else generator(rng)
    laws: list[Any]
    if all(functions):
        require_room("the draws", len(labels) + 20, count)
        laws = [sampled.sample(belief, on, count, generator(random)) for belief in beliefs.values()]
        values, errors, tied = sampled.sampled_contest(laws, sign)
        notes = list(_simulation_notes(labels, laws, values[1], errors[1], tied))
    else:
        laws, count = together([unknowns.marginal(it, on) for it in beliefs.values()]), 0
        *found, heavy = contest(laws, sign)
        values, errors = np.array(found), np.zeros((2, len(laws)))
        notes = [_infinite_note([labels[arm] for arm in heavy])] if heavy else []
        if unknowns.is_angle(laws[0]):
            notes.append("Angles are written around the arms' mean direction.")
    columns = [*values.tolist(), *errors.tolist(), laws]
    by_arm = [ByArm(zip(labels, column, strict=True)) for column in columns]
    return Comparison(by_arm[0], by_arm[1], by_arm[2], by_arm[3], by_arm[4], best, count, (*notes,))


def by_label(name: str, given: Any, wanted: str) -> dict[Any, Any]:
    """One value for each arm: from a mapping, or from a sequence labelled by position."""
    if hasattr(given, "items"):
        pairs = list(given.items())
    else:
        is_ordered = np.iterable(given) and not isinstance(given, str | bytes | set | frozenset)
        pairs = list(enumerate(given)) if is_ordered else []
    if len(found := dict(pairs)) < max(len(pairs), 2):
        raise InvalidDataError(
            f"{name} is {given!r:.80}, but must hold {wanted}: in a sequence, or in a mapping "
            "with a different label for each"
        )
    return found


def read_arms(arms: Any) -> dict[Any, ConjugatePair]:
    """Two or more proper, single beliefs, by label."""
    if isinstance(arms, ConjugatePair):
        count = math.prod(arms.batch_shape)
    else:
        count = operator.length_hint(arms)
    if count > MAX_ARMS:
        raise TooLargeError(
            f"arms holds {count:,} beliefs, but the limit is {MAX_ARMS:,}: compare those with the "
            "highest intervals"
        )
    beliefs = by_label("arms", arms, "at least two beliefs")
    for label, belief in beliefs.items():
        if not (isinstance(belief, ConjugatePair) and shortcuts.is_ordinary(belief)):
            require_single(f"arms[{label!r}]", belief)
            try:
                belief.require_proper()
            except ImproperPriorError as error:
                raise ImproperPriorError(f"in arms[{label!r}], {error}") from None
    return beliefs


def require_comparable(beliefs: Mapping[Any, ConjugatePair], in_depth: bool) -> None:
    """Refuse arms whose unknowns mean different things, such as a probability and a rate."""
    (label, first), *others = beliefs.items()
    for other_label, other in others:
        if tools.alike(first, other):
            continue
        names = [belief.known.get("labels") for belief in (first, other)]
        if unknowns.meaning(first, in_depth) != unknowns.meaning(other, in_depth):
            reason = "their unknowns mean different things"
        elif names[0] != names[1]:
            reason = "their labels differ"
        else:
            continue
        raise InvalidPriorError(
            f"arms[{label!r}], {first!r:.100}, cannot be compared with arms[{other_label!r}], "
            f"{other!r:.100}: {reason}. The arms must be beliefs about one kind of likelihood"
        )


def _infinite_note(labels: list[Any]) -> str:
    named = ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
    return (
        f"An expected loss is infinite because what is ranked has no finite mean for {named}: "
        "its tail is too heavy. P(best) and quantiles exist, so decide by those."
    )


def _simulation_notes(
    labels: list[Any], laws: list[sampled.Sampled], losses: Array, errors: Array, tied: float
) -> Iterator[str]:
    heavy = [label for label, law in zip(labels, laws, strict=True) if not np.isfinite(law.mean())]
    if np.isinf(losses).any():
        yield _infinite_note(heavy or labels)
    if np.any(np.isinf(errors) & np.isfinite(losses)):
        yield "A loss with an infinite standard error exists, but its estimate settles slowly."
    if tied:
        yield (
            f"In {tied:.3%} of the draws the best arms were equal as floats, and shared the win. "
            "If that is overflow or underflow, rank by a function on the log scale."
        )
