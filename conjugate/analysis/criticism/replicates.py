"""Posterior predictive checks: the data beside data sets that the fitted model would produce."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from conjugate import tools
from conjugate.analysis.criticism.sample import Sample, residuals
from conjugate.analysis.extras import tracked
from conjugate.errors import InvalidDataError, suggest
from conjugate.tools import Array

Statistics: TypeAlias = Mapping[str, Callable[[Any], Any] | str]
Measures: TypeAlias = dict[tuple[str, Any], Array]

DEFAULTS = ("mean", "sd", "min", "max", "lag1")

CHUNK = 2**16
"""Numbers simulated at a time: few enough to stay in the processor's cache."""

LARGEST_TEMPORARY = 2**23
"""A likelihood may pair each simulated number with each number of the unknown."""


@attrs.frozen(eq=False)
class Replicated:
    """One statistic, of the data and of each replicate.

    The data too have a value for each replicate, if the statistic depends on the drawn unknown.
    """

    observed: Array
    replicated: Array

    def shares(self) -> tuple[float, float]:
        """The fractions of replicates above the data and below. Rounding makes no difference."""
        finite = self.replicated[np.isfinite(self.replicated)]
        spread = np.subtract(*np.percentile(finite, [75, 25])) if len(finite) else 0.0
        slack = 1e-13 * np.nan_to_num(np.abs(self.observed), posinf=0) + 1e-12 * spread
        gap = self.replicated - self.observed
        return float(np.mean(gap > slack)), float(np.mean(gap < -slack))

    def p(self) -> float:
        """P(T(replicate) > T(data)), ties counted half."""
        above, below = self.shares()
        return 0.5 + (above - below) / 2

    def standard_error(self) -> float:
        """That of `p`. Two more replicates, one on each side, keep it from being 0."""
        count = len(self.replicated)
        above, below = ((it * count + 1) / (count + 2) for it in self.shares())
        return float(np.sqrt((above + below - (above - below) ** 2) / (4 * count)))

    def tails(self) -> tuple[float, float]:
        """P-values against data that are too high, and too low. The data count as a replicate."""
        (above, below), count = self.shares(), len(self.replicated)
        return 1 - below * count / (count + 1), 1 - above * count / (count + 1)


class Replicates(NamedTuple):
    """All that was measured on the data and on their replicates."""

    shown: dict[Any, Replicated]
    """The statistics that the caller asked for, by name."""
    judged: dict[Any, Replicated]
    """Those that such data can speak to, the defaults taken of residuals if covariates vary."""
    kurtosis: Replicated
    misfit: Replicated
    """Minus the log likelihood."""


def read_statistics(given: Any) -> Statistics:
    """The caller's statistics by name. A string stands for the default of that name."""
    if given is None or isinstance(given, str) or callable(given):
        given = DEFAULTS if given is None else [given]
    if np.iterable(given) and not isinstance(given, Mapping):
        listed, given = list(given), {}
        for position, it in enumerate(listed):
            name = it if isinstance(it, str) else getattr(it, "__name__", "statistic")
            given[f"{name} {position}" if name in given else name] = it
    if not isinstance(given, Mapping):
        raise InvalidDataError(f"`statistics` is {given!r}, but must map names to functions")
    for name, it in given.items():
        if not callable(it) and not (isinstance(it, str) and it in DEFAULTS):
            raise InvalidDataError(
                f"statistics[{name!r}] is {it!r}, but must be a function of the data or the name "
                f"of a default; {suggest(it, DEFAULTS)}"
            )
    return given


def replicate(
    statistics: Statistics,
    vectorized: bool,
    count: int,
    rng: np.random.Generator,
    progress: bool,
    sample: Sample,
) -> Replicates:
    """Draw theta from the posterior, and then a data set given theta, ``count`` times."""
    parameter, rows = sample.posterior.parameter, sample.rows
    step = max(min(CHUNK, LARGEST_TEMPORARY // sample.unknowns) // rows.x.size, 1)
    of_data: Measures = {}
    chunks: dict[tuple[str, Any], list[Array]] = defaultdict(list)
    for start in tracked(range(0, count, step), progress, "replicates"):
        copies = min(step, count - start)
        theta = parameter.draw((copies, 1) if copies > 1 else (), rng)
        likelihood = sample.likelihood(theta)
        data = sample.completed(theta, copies, rng)
        drawn = likelihood.draw((copies, len(rows)), rng)
        if not of_data or sample.censored.any():
            of_data = _of_values(data, sample, statistics, vectorized, allow_nan=False)
        of_drawn = _of_values(drawn, sample, statistics, vectorized, allow_nan=True)
        observed = of_data | _given_theta(data, sample, likelihood)
        for key, values in (of_drawn | _given_theta(drawn, sample, likelihood)).items():
            chunks[key].append(np.array(np.broadcast_arrays(observed[key], values)))
    return _by_name({key: np.hstack(it) for key, it in chunks.items()}, sample, statistics)


def _of_values(
    sets: Array, sample: Sample, statistics: Statistics, vectorized: bool, allow_nan: bool
) -> Measures:
    """The statistics that need only the data sets, which lie along the first axis."""
    sets = sample.on_one_turn(sets)
    found = {("values", kind): values for kind, values in _defaults(sets).items()}
    for name, function in statistics.items():
        if callable(function):
            given, argument = sample.as_given(sets), f"statistics[{name!r}]"
            try:
                found["own", name] = tools.evaluate(
                    function, given, vectorized=vectorized, name=argument, allow_nan=allow_nan
                )
            except InvalidDataError as error:
                reason = (
                    repr(error.__cause__) if error.__cause__ else "it gave NaN, or another shape"
                )
                raise InvalidDataError(
                    f"{argument} must give one number for each data set, with `vectorized` "
                    f"{vectorized!r}, but: {reason}"
                ) from error
    return found


def _given_theta(sets: Array, sample: Sample, likelihood: Any) -> Measures:
    """The statistics that compare each data set with the likelihood at its own theta."""
    found = {("likelihood", "misfit"): -likelihood.log_density(sets).sum(axis=1)}
    if sample.needs_residuals:
        of_residuals = _defaults(residuals(sets, likelihood))
        found |= {("residuals", kind): values for kind, values in of_residuals.items()}
    return found


def _defaults(sets: Array) -> dict[str, Array]:
    """Each default statistic and the kurtosis, for each data set and each element of a row."""
    x = np.ascontiguousarray(sets.reshape(*sets.shape[:2], -1).mT)
    n, low, high, mean = x.shape[-1], x.min(axis=-1), x.max(axis=-1), x.mean(axis=-1)
    deviation = x - mean[..., None]
    deviation /= np.where(high > low, high - low, np.inf)[..., None]  # so that no square overflows
    squared = deviation * deviation
    squares = np.maximum(squared.sum(axis=-1), np.finfo(float).tiny)
    return {
        "mean": mean,
        "sd": (high - low) * np.sqrt(squares / max(n - 1, 1)),
        "min": low,
        "max": high,
        "lag1": np.vecdot(deviation[..., 1:], deviation[..., :-1]) / squares,
        "kurtosis": np.vecdot(squared, squared) * n / squares / squares,
    }


def _by_name(pairs: Measures, sample: Sample, statistics: Statistics) -> Replicates:
    """Sort out the measures, each of which holds the data's values and then the replicates'."""
    # A default statistic of the values would see the covariates' own trend, spread and order.
    basis = "residuals" if sample.needs_residuals else "values"
    shown, judged = {}, {}
    for name, kind in statistics.items():
        if callable(kind):
            shown[name] = judged[name] = Replicated(*pairs["own", name])
            continue
        for element, suffix in enumerate(_suffixes(sample)):
            of_values, of_basis = (pairs[it, kind][..., element] for it in ("values", basis))
            shown[f"{name}{suffix}"] = Replicated(*(of_basis if kind == "lag1" else of_values))
            if sample.shows_spread:
                judged[f"{name}{suffix}"] = Replicated(*of_basis)
    kurtosis = Replicated(*pairs[basis, "kurtosis"].max(axis=-1))
    return Replicates(shown, judged, kurtosis, Replicated(*pairs["likelihood", "misfit"]))


def _suffixes(sample: Sample) -> list[str]:
    """What follows a statistic's name for each element of a row, such as "[0]"."""
    event, labels = sample.rows.x.shape[1:], sample.posterior.known.get("labels")
    if not event:
        return [""]
    if labels and event == (len(labels),):
        return [f"[{label}]" for label in labels]
    return [str(list(index)) for index in np.ndindex(event)]
