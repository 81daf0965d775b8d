"""From p-values to a verdict, in plain words.

Each test has a share of one 5% allowance for false alarms. A p-value divided by its share is
*adjusted*: it can be compared with 0.05 however many tests were run. The shares add up to 0.75,
which leaves a margin: a posterior predictive p-value is not exactly uniform.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, ndtr, ndtri

from conjugate.analysis.criticism.replicating import Replicated
from conjugate.tools import Array

LEVEL = 0.05

SHARES = {
    "prior": 0.1,
    "statistics": 0.14,
    "outliers": 0.04,
    "drift": 0.03,
    "replicated drift": 0.16,
    "replicated volatility": 0.05,
    "tails": 0.1,
    "spread": 0.03,
    "replicated spread": 0.05,
    "dependence": 0.02,
    "shape": 0.03,
}
"""In the order in which problems are told: a fault tends to trip the tests after its own."""

_DRIFT = "The data drift: later rows differ from earlier ones. Try changepoints, or a discount."
_VOLATILE = "The spread of the data drifts: some stretches vary more than others."
_WIDE = "The data are overdispersed: they stray further than the model allows."
_NARROW = "The data are underdispersed: they are more regular than the model allows."
_HEAVY = "The tails of the data are heavier than the model's: there are outliers."
_LIGHT = "The tails of the data are lighter than the model's: they may be bounded, or two groups."
_HINTS = dict.fromkeys([("min", False), ("max", True)], " That points to outliers.")


class Finding(NamedTuple):
    """One test: what it looks for, its adjusted p-value, and what a small one means."""

    concern: str
    p: float
    words: str
    trusts_prior: bool = False  # if so, a prior in conflict with the data trips it too


def problems(findings: Iterable[Finding]) -> tuple[str, ...]:
    """What the failed tests say: one sentence for each statistic, and for each other concern."""
    failed = [it for it in findings if it.p <= LEVEL]
    if any(it.concern == "prior" for it in failed):
        failed = [it for it in failed if not it.trusts_prior]
    told: dict[str, str] = {}
    for it in sorted(failed, key=lambda it: (list(SHARES).index(it.concern), it.trusts_prior)):
        told.setdefault(it.words if it.concern == "statistics" else it.concern, it.words)
    return tuple(told.values())


def by_concern(findings: Iterable[Finding]) -> dict[str, float]:
    """The smallest adjusted p-value for each concern."""
    smallest: dict[str, float] = {}
    for concern, p, *_ in findings:
        smallest[concern] = min(float(p), smallest.get(concern, 1.0))
    return {concern: smallest[concern] for concern in SHARES if concern in smallest}


def of_conflict(p: float) -> Finding:
    """The finding about the prior."""
    words = (
        "The prior conflicts with the data: they put the unknown where it had little belief. "
        "That alone can make other tests fail."
    )
    return Finding("prior", p / SHARES["prior"], words)


def of_replicates(
    asked: Mapping[str, Replicated], always: Mapping[str, Replicated]
) -> Iterator[Finding]:
    """The findings from replicated data sets."""
    for name, statistic in asked.items():
        p, is_high = _two_sided(*statistic.tails())
        words = (
            f"The {name} of the data, {np.median(statistic.observed):.4g}, is "
            f"{'higher' if is_high else 'lower'} than the model would produce: "
            f"its replicates are around {np.nanmedian(statistic.replicated):.4g}."
        )
        words += _HINTS.get((str(name).partition("[")[0], is_high), "")
        yield Finding("statistics", p * len(asked) / SHARES["statistics"], words)
    yield Finding("drift", always["drift"].tails()[0] / SHARES["replicated drift"], _DRIFT)
    p = always["volatility"].tails()[0]
    yield Finding("drift", p / SHARES["replicated volatility"], _VOLATILE)
    p, is_wide = _two_sided(*always["misfit"].tails())
    yield Finding("spread", p / SHARES["replicated spread"], _WIDE if is_wide else _NARROW)
    p, is_heavy = _two_sided(*always["kurtosis"].tails())
    yield Finding("tails", p / SHARES["tails"], _HEAVY if is_heavy else _LIGHT)


def replicates_needed(statistics: int) -> int:
    """How many it takes for one of so many statistics to fail, by lying beyond them all."""
    return math.ceil(2 * statistics / (LEVEL * SHARES["statistics"]))


def of_calibration(positions: Array, pit: Array) -> Iterator[Finding]:
    """Exact tests that each column of ``pit`` is independent and uniform."""
    columns = np.clip(pit.reshape(len(pit), -1).T, 1e-16, 1 - 1e-16)
    for column in columns:
        for concern, p, words in _of_uniforms(positions, column):
            yield Finding(concern, p * len(columns) / SHARES[concern], words, trusts_prior=True)


def _of_uniforms(positions: Array, pit: Array) -> Iterator[tuple[str, float, str]]:
    n, z = len(pit), ndtri(pit)
    worst = np.abs(z).argmax()
    side = "high" if z[worst] > 0 else "low"
    words = f"There are outliers: row {positions[worst]} is too {side} for the rows before it."
    yield "outliers", 2 * n * ndtr(-abs(z[worst])), words

    p, is_wide = _two_sided(chdtrc(n, z @ z), chdtr(n, z @ z))
    words = "The rows vary less than predicted: they are underdispersed, or an early one was wild."
    yield "spread", p, _WIDE if is_wide else words

    # Kolmogorov's distance, with the bound of Dvoretzky, Kiefer and Wolfowitz.
    distance = np.abs(np.sort(pit) - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    words = "The data do not have the shape of the model's distribution: plot the PIT values."
    yield "shape", 2 * math.exp(-2 * n * distance**2), words

    # After a change, the rows keep falling on one side of what the earlier rows predict.
    time = np.arange(1.0, n + 1)
    trends = [time, *((time > n * start) / time for start in (0.5, 0.8, 0.95))]
    largest = max(abs(z @ trend) / math.sqrt(trend @ trend) for trend in trends)
    yield "drift", 2 * len(trends) * ndtr(-largest), _DRIFT

    # The sign of the previous score has variance 1, which makes this sum exactly Normal.
    echo = np.sign(z[:-1]) @ z[1:] / math.sqrt(max(n - 1, 1))
    habit = "resemble each other" if echo > 0 else "alternate"
    yield "dependence", 2 * ndtr(-abs(echo)), f"The rows are not independent: neighbours {habit}."


def _two_sided(too_high: float, too_low: float) -> tuple[float, bool]:
    return 2 * min(too_high, too_low), bool(too_high < too_low)
