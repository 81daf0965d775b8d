"""From p-values to a verdict, in plain words.

Each test has a share of one 5% allowance for false alarms. A p-value divided by its share is
*adjusted*: it can be compared with 0.05 however many tests were run. The shares add up to 0.78,
which leaves a margin, because a posterior predictive p-value is not exactly uniform.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, ndtr, ndtri

from conjugate.analysis.criticism.order import Order
from conjugate.analysis.criticism.replicates import Replicated, Replicates
from conjugate.analysis.criticism.sample import Sample, residuals
from conjugate.tools import Array, Rows

LEVEL = 0.05

SHARES = {
    "prior": 0.1,
    "trend": 0.18,
    "jump": 0.03,
    "volatility": 0.05,
    "dependence": 0.05,
    "outliers": 0.04,
    "statistics": 0.13,
    "tails": 0.1,
    "misfit": 0.05,
    "PIT spread": 0.03,
    "shape": 0.02,
}

ENOUGH_REPLICATES = 160
"""With fewer, no statistic can reach its share of the level."""

CONCERNS = ("prior", "drift", "dependence", "outliers", "statistics", "tails", "spread", "shape")
"""In the order in which problems are told: a fault tends to trip the tests after its own."""

CONFLICT = (
    "The prior conflicts with the data: they put the unknown where it had little belief. "
    "That alone can make other tests fail."
)
DRIFT = "The data drift: later rows differ from earlier ones. Try changepoints, or a discount."
VOLATILE = "The spread of the data drifts: some stretches vary more than others."
WIDE = "The data are overdispersed: they stray further than the model allows."
NARROW = "The data are underdispersed: they are more regular than the model allows."
HEAVY = "The tails of the data are heavier than the model's: there are outliers."
LIGHT = "The tails of the data are lighter than the model's: they may be bounded, or two groups."
SHAPE = "The data do not have the shape of the model's distribution: plot the PIT values."


class Finding(NamedTuple):
    """One test: what it looks for, its adjusted p-value, and what a small one means."""

    concern: str
    p: float
    words: str

    @property
    def fails(self) -> bool:
        """Whether this is a problem."""
        return self.p <= LEVEL


def problems(findings: list[Finding], order: Order, sample: Sample) -> tuple[str, ...]:
    """What the failed tests say, the likeliest cause first.

    There is one sentence for each statistic, and one for each other concern.
    """
    rank: dict[str, float] = {concern: place for place, concern in enumerate(CONCERNS)}
    if order.is_local:  # dependence makes rows wander, which looks like drift
        rank["dependence"] = rank["drift"] - 0.5
    is_narrow = any(it.fails and it.words == NARROW for it in findings)
    if is_narrow or _is_wide_throughout(sample):  # a wrong spread also moves the extreme rows
        rank["spread"] = rank["outliers"] - 0.5
    told: dict[str, str] = {}
    for it in sorted(findings, key=lambda it: rank[it.concern]):
        if it.fails:
            told.setdefault(it.words if it.concern == "statistics" else it.concern, it.words)
    return tuple(told.values())


def by_concern(findings: Iterable[Finding]) -> dict[str, float]:
    """The smallest adjusted p-value for each concern. It is 1 where there was nothing to test."""
    smallest = dict.fromkeys(CONCERNS, 1.0)
    for concern, p, _ in findings:
        smallest[concern] = min(smallest[concern], float(p))
    return smallest


def of_conflict(p: float) -> Finding:
    """The finding about the prior."""
    return Finding("prior", p / SHARES["prior"], CONFLICT)


def of_order(order: Order, sample: Sample) -> Iterator[Finding]:
    """The findings about drift and dependence."""
    # Data with no spread leave most of the allowance unused.
    share = SHARES["trend"] if sample.shows_spread else 2 * SHARES["trend"]
    yield Finding("drift", order.trend / share, DRIFT)
    yield Finding("drift", order.volatility / SHARES["volatility"], VOLATILE)
    yield Finding("drift", order.jump / SHARES["jump"], DRIFT)
    habit = "alternate" if order.alternates else "resemble each other"
    words = f"The rows are not independent: neighbours {habit}."
    yield Finding("dependence", order.dependence / SHARES["dependence"], words)


def of_replicates(replicates: Replicates, sample: Sample) -> Iterator[Finding]:
    """The findings from replicated data sets."""
    for name, p in _corrected_for_their_number(replicates.judged):
        statistic = replicates.judged[name]
        observed, typical = np.median(statistic.observed), np.nanmedian(statistic.replicated)
        is_own = statistic is replicates.shown[name]
        subject = "residuals" if sample.needs_residuals and not is_own else "data"
        words = (
            f"The {name} of the {subject}, {observed:.4g}, is "
            f"{'higher' if observed > typical else 'lower'} than the model would produce: "
            f"its replicates are around {typical:.4g}."
        )
        yield Finding("statistics", p / SHARES["statistics"], words)
    if sample.shows_spread:
        p, is_wide = _two_sided(*replicates.misfit.tails())
        yield Finding("spread", p / SHARES["misfit"], WIDE if is_wide else NARROW)
        p, is_heavy = _two_sided(*replicates.kurtosis.tails())
        yield Finding("tails", p / SHARES["tails"], HEAVY if is_heavy else LIGHT)


def of_pit(pit: Array, rows: Rows, sample: Sample) -> Iterator[Finding]:
    """Exact tests that each column of the PIT values of these rows is uniform."""
    pit = np.clip(pit.reshape(len(pit), -1), 1e-16, 1 - 1e-16)
    z, width = ndtri(pit), pit.shape[1]
    if sample.shows_spread:
        worst = np.abs(z).argmax()
        side = "high" if z.flat[worst] > 0 else "low"
        position = rows.positions[worst // width]
        name = str(position if rows.index is None else rows.index[position])
        row = f"row {position}" if name == str(position) else f"row {position} ({name})"
        words = f"There are outliers: {row} is too {side} for the rows before it."
        yield Finding(
            "outliers", 2 * z.size * ndtr(-abs(z.flat[worst])) / SHARES["outliers"], words
        )

    # While a vague prior is still learning each unknown, it predicts far too widely.
    learning = -(-sample.unknowns // width)
    pit, z, n = pit[learning:], z[learning:], len(pit) - learning
    if n < 2:
        return
    if sample.shows_spread:
        squares = np.vecdot(z.T, z.T)
        p, is_wide = _two_sided(chdtrc(n, squares.max()), chdtr(n, squares.min()))
        words = (
            "The rows vary less than predicted: they are underdispersed, or an early one was wild."
        )
        yield Finding("spread", p * width / SHARES["PIT spread"], WIDE if is_wide else words)
    # Kolmogorov's distance, with the bound of Dvoretzky, Kiefer and Wolfowitz.
    distance = np.abs(np.sort(pit.T) - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    yield Finding("shape", 2 * width * np.exp(-2 * n * distance**2) / SHARES["shape"], SHAPE)


def beside_a_conflict(
    replicates: Replicates, sample: Sample, of_pit: Iterable[Finding]
) -> list[Finding]:
    """The findings from replicates of a fit to the data alone, which stand whatever the prior.

    Such a fit is closer than the truth, so it cannot show underdispersion. The prior spoils every
    early prediction, so the PIT values only name the outlier of tails that are known to be heavy.
    """
    findings = [it for it in of_replicates(replicates, sample) if it.words != NARROW]
    if any(it.fails and it.words == HEAVY for it in findings):
        findings += [it for it in of_pit if it.concern == "outliers"]
    return findings


def _corrected_for_their_number(statistics: Mapping[Any, Replicated]) -> list[tuple[Any, float]]:
    """For each statistic, the share of data sets in which any one is as unusual as it is here.

    This is Westfall and Young's correction. It needs no more replicates for many statistics than
    for one. The most unusual statistic comes first.
    """
    if not statistics:
        return []
    scores = {name: _unusualness(statistic) for name, statistic in statistics.items()}
    highest = np.max(list(scores.values()), axis=0)
    names = sorted(scores, key=lambda name: -scores[name][0])
    return [(name, float(np.mean(highest >= scores[name][0]))) for name in names]


def _unusualness(statistic: Replicated) -> Array:
    """For the data and then each replicate, minus its rank from the nearer end.

    The distance from the median, squeezed to less than 1, breaks ties between statistics.
    """
    observed = np.median(statistic.observed)
    values = np.nan_to_num(np.r_[observed, statistic.replicated], nan=observed)
    ordered, slack = np.sort(values), 1e-13 * np.abs(values)
    from_below = np.searchsorted(ordered, values + slack, side="right")
    from_above = len(values) - np.searchsorted(ordered, values - slack)
    distance = np.nan_to_num(np.abs(values - np.median(values)) / values.std())
    return np.asarray(distance / (1 + distance) - np.minimum(from_below, from_above))


def _is_wide_throughout(sample: Sample) -> bool:
    """Whether the rows vary more than the model allows, even without the most extreme 1%."""
    if not sample.shows_spread:
        return False
    deviations = residuals(sample.rows.x, sample.typical).ravel()
    squares = np.sort((deviations - np.median(deviations)) ** 2)[: len(deviations) * 99 // 100]
    return bool(chdtrc(len(squares), squares.sum()) < LEVEL)


def _two_sided(too_high: float, too_low: float) -> tuple[float, bool]:
    return 2 * min(too_high, too_low), bool(too_high < too_low)
