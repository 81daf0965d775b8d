"""Posterior predictive checks: the data beside data sets that the fitted model would produce."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np

from conjugate import Real, tools
from conjugate.analysis.criticism.sample import Sample, on_one_turn
from conjugate.analysis.extras import tracked
from conjugate.domains import Category
from conjugate.errors import InvalidDataError, suggest
from conjugate.probability import adapt
from conjugate.tools import Array

Statistic: TypeAlias = Callable[[Any], float]

DEFAULTS = ("mean", "sd", "min", "max", "lag1")

WATCHED = ("drift", "volatility", "kurtosis")
"""Statistics that are tested whatever the caller asks for, as is the log likelihood."""

WATCHED_CATEGORIES = 8
"""Categories have no order, so the commonest are watched one by one."""

CHUNK = 2**18
"""Numbers simulated at a time."""


@attrs.frozen(eq=False)
class Replicated:
    """One statistic, of the data and of each replicate. Censored data give it many values too."""

    observed: Array
    replicated: Array

    def shares(self) -> tuple[float, float]:
        """The fractions of replicates above the data and below. Rounding makes no difference."""
        finite = self.replicated[np.isfinite(self.replicated)]
        spread = np.subtract(*np.percentile(finite, [75, 25])) if len(finite) else 0.0
        slack = 1e-13 * np.nan_to_num(np.abs(self.observed), posinf=0) + 1e-12 * spread
        gap = self.replicated - self.observed
        return float(np.mean(gap > slack)), float(np.mean(gap < -slack))

    def is_beyond(self) -> bool:
        """Whether every replicate lies on one side of the data."""
        return max(self.shares()) == 1

    def p(self) -> float:
        """P(T(replicate) > T(data)), ties counted half."""
        above, below = self.shares()
        return 0.5 + (above - below) / 2

    def standard_error(self) -> float:
        """That of `p`. Two more replicates, one on each side, keep it from being 0."""
        count = len(self.replicated)
        above, below = ((it * count + 1) / (count + 2) for it in self.shares())
        return math.sqrt((above + below - (above - below) ** 2) / (4 * count))

    def tails(self) -> tuple[float, float]:
        """P-values against data that are too high, and too low. The data count as a replicate."""
        (above, below), count = self.shares(), len(self.replicated)
        return 1 - below * count / (count + 1), 1 - above * count / (count + 1)


def read_statistics(given: Any) -> dict[str, Statistic | str]:
    """The caller's statistics by name. A string stands for the default of that name."""
    if given is None or isinstance(given, str) or callable(given):
        given = DEFAULTS if given is None else [given]
    if np.iterable(given) and not isinstance(given, Mapping):
        listed, given = list(given), {}
        for position, it in enumerate(listed):
            name = it if isinstance(it, str) else getattr(it, "__name__", "statistic")
            given[f"{name} {position}" if name in given else name] = it
    if not isinstance(given, Mapping):
        raise InvalidDataError(f"statistics is {given!r}, but must map names to functions")
    for name, it in given.items():
        if not callable(it) and not (isinstance(it, str) and it in DEFAULTS):
            raise InvalidDataError(
                f"statistics[{name!r}] is {it!r}, but must be a function of the data or the name "
                f"of a default; {suggest(it, DEFAULTS)}"
            )
    return dict(given)


def replicate(
    sample: Sample,
    statistics: Mapping[str, Statistic | str],
    count: int,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[dict[str, Replicated], dict[str, Replicated]]:
    """The statistics asked for, and those that are always tested: `WATCHED` and "misfit"."""
    belief, rows, covariates = sample.posterior, sample.rows, sample.plain_covariates
    parameter, measure = belief.parameter, _Measurer(sample, statistics)
    step = max(CHUNK // (rows.x.size * tools.cells(belief)), 1)
    is_censored, of_x = sample.censored.any(), None
    observed, replicated = [], []
    for start in tracked(range(0, count, step), progress, "replicates"):
        size = min(step, count - start)
        theta = parameter.draw((size, 1) if size > 1 else (), rng)
        law = adapt(belief.likelihood(theta, **covariates))
        drawn, x = law.draw((size, len(rows)), rng), rows.x[None]
        if is_censored:
            x = sample.completed(theta, np.broadcast_to(x, drawn.shape), rng)
        if of_x is None or is_censored or measure.rows_differ:
            of_x = measure(x, law, is_data=True)
        misfits = [-law.log_density(it).sum(axis=1) for it in (x, drawn)]
        observed.append(np.broadcast_arrays(misfits[0], *of_x.values()))
        replicated.append([misfits[1], *measure(drawn, law).values()])
    misfit, *others = map(Replicated, np.hstack(observed), np.hstack(replicated))
    asked = dict(zip(of_x or {}, others, strict=True))
    return asked, {name: asked.pop((_Measurer, name)) for name in WATCHED} | {"misfit": misfit}


def as_given(sample: Sample, x: Array) -> Array:
    """Observations in the caller's terms: a category's label for its index."""
    labels = sample.posterior.known.get("labels")
    if labels is None or sample.posterior.observation.axes:
        return x
    return np.fromiter(labels, object)[x.astype(np.intp)]


class _Measurer:
    """Every statistic of each data set along the first axis."""

    def __init__(self, sample: Sample, statistics: Mapping[str, Statistic | str]) -> None:
        belief, first = sample.posterior, sample.rows[:1]
        self.sample, self.statistics = sample, statistics
        typical = adapt(belief.likelihood(belief.parameter.centre(), **first.covariates))
        self.centre = typical.centre()
        self.rows_differ = any(map(np.ndim, sample.plain_covariates.values()))
        self.categories = None
        if isinstance(belief.observation, Category):
            counts = np.bincount(sample.rows.x.astype(np.intp))
            self.categories = np.argsort(-counts, kind="stable")[:WATCHED_CATEGORIES]
        event = first.x.shape[1:]
        places = [", ".join(map(str, index)) for index in np.ndindex(event)]
        labels = belief.known.get("labels") if len(event) == 1 else None
        self.suffixes = [f"[{it}]" for it in labels or places] if event else [""]

    def __call__(self, sets: Array, law: Any, is_data: bool = False) -> dict[Any, Array]:
        sets = on_one_turn(self.sample.posterior, sets, self.centre)
        built_in, found = _built_in(sets), dict[Any, Array]()
        for name, statistic in self.statistics.items():
            if isinstance(statistic, str):
                names = [f"{name}{suffix}" for suffix in self.suffixes]
                found.update(zip(names, built_in[statistic].T, strict=True))
            else:
                given = as_given(self.sample, sets)
                found[name] = np.array(
                    [_number(name, statistic(it.copy()), is_data) for it in given]
                )
        if self.categories is not None:
            built_in = _built_in((sets[..., None] == self.categories) * 1.0)
        elif self.rows_differ:  # or else a trend in the covariates would pass for one in the data
            built_in = _built_in(np.nan_to_num((sets - law.mean()) / law.std(), posinf=0, neginf=0))
        # Under keys that cannot be the caller's.
        return found | {(_Measurer, name): built_in[name].max(axis=1) for name in WATCHED}


def _built_in(sets: Array) -> dict[str, Array]:
    """For each data set and each element of an observation."""
    x = np.ascontiguousarray(sets.reshape(*sets.shape[:2], -1).mT)
    n, low, high, mean = x.shape[-1], x.min(axis=-1), x.max(axis=-1), x.mean(axis=-1)
    width = np.where(high > low, high - low, np.inf)  # so that no square overflows
    deviation = (x - mean[..., None]) / width[..., None]
    sizes, squared = np.abs(deviation), deviation * deviation
    squares = np.maximum(squared.sum(axis=-1), np.finfo(float).tiny)
    return {
        "mean": mean,
        "sd": (high - low) * np.sqrt(squares / max(n - 1, 1)),
        "min": low,
        "max": high,
        "lag1": np.vecdot(deviation[..., 1:], deviation[..., :-1]) / squares,
        "drift": _wandering(deviation),
        "volatility": _wandering(sizes - sizes.mean(axis=-1, keepdims=True)),
        "kurtosis": np.vecdot(squared, squared) * n / squares / squares,
    }


def _wandering(deviation: Array) -> Array:
    """How far the running sum strays from 0. Deviations that are only rounding count for none."""
    running = np.cumsum(deviation, axis=-1)
    scale = (np.vecdot(deviation, deviation) + 1e-12) * deviation.shape[-1]
    return np.asarray(np.vecdot(running, running) / scale)


def _number(name: str, value: Any, is_data: bool) -> Real:
    if np.isscalar(value) or getattr(value, "ndim", None) == 0:
        number = np.asarray(value)
        if number.dtype.kind in "biuf" and not (is_data and np.isnan(number)):
            return float(number)
    raise InvalidDataError(f"statistics[{name!r}] gave {value!r:.80}, but must give one number")
