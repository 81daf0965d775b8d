"""Laws about whole distributions: their mass is 1, and their draws follow their densities.

Draws are seeded. Each margin is a Hoeffding or Dvoretzky-Kiefer-Wolfowitz bound that a correct
sampler exceeds with probability below 1e-10, whatever the seed and the distribution.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from hypothesis import assume
from scipy.special import expit, logit

from conjugate.errors import ConvergenceError, UnsupportedError
from conjugate.numerics.arrays import Array, Real
from conjugate.numerics.quadrature import integral
from conjugate.probability import Compound, Joint, Univariate, adapt
from conjugate.probability.vectors.base import Vector
from conjugate.testing.boundaries import require_in_domain
from conjugate.testing.law import INTEGRATED, Claims, Example, Same, law, require

_DRAWS, _PAIRED_DRAWS = 10_000, 3000
_LOG_ODDS = math.log(2 / 1e-10)
_MARGIN, _PAIRED_MARGIN = math.sqrt(_LOG_ODDS / (2 * _DRAWS)), math.sqrt(_LOG_ODDS / _PAIRED_DRAWS)
_MAX_TERMS, _MAX_CELLS = 100, 20_000


@law(
    "closed_form_predictive, or a density of the family's own that has lost a constant",
    decades=1,
    excuses=(ConvergenceError,),
)
def predictive_sums_to_one(example: Example) -> Claims:
    """The predictive and the likelihood each have a total probability of 1."""
    belief, covariates = example.data[1:].into(example.prior.update), example.row(0)[1]
    for name, distribution in {
        "likelihood": adapt(belief.likelihood(belief.parameter.centre(), **covariates)),
        "predictive": belief.predictive(**covariates),
    }.items():
        what, rng = (
            f"given all rows but the first, 1 and the {name}'s mass",
            np.random.default_rng(0),
        )
        draws = distribution.draw((_PAIRED_DRAWS,), rng)
        if period := getattr(belief.observation, "period", None):
            yield Same(what, 1.0, _mass_on_a_circle(distribution, period), INTEGRATED)
        elif (mass := _mass(distribution, draws)) is not None:
            yield Same(what, 1.0, mass, INTEGRATED)
        elif not distribution.discrete:
            yield _overlap(f"the {name} and a Cauchy", distribution, _Cauchy(draws), rng)


@law(
    "the draws of a distribution of the family's own, or an observation domain that is too narrow",
    decades=1,
    excuses=(ConvergenceError,),
)
def samplers_match_densities(example: Example) -> Claims:
    """Draws of the unknown and of data follow their densities, and simulated data are accepted."""
    prior, covariates, rng = example.prior, example.row(0)[1], np.random.default_rng(0)
    beliefs = prior, example.data.into(prior.update)
    thetas = [belief.parameter.centre() for belief in beliefs]
    for name, (before, after) in {
        "parameter": [belief.parameter for belief in beliefs],
        "likelihood": [adapt(prior.likelihood(theta, **covariates)) for theta in thetas],
        "predictive": [belief.predictive(**covariates) for belief in beliefs],
    }.items():
        draws = after.draw((_DRAWS,), rng)
        if name == "likelihood":
            require_in_domain(prior, thetas[1], covariates, draws)
        tails = list(_tails(f"the posterior's {name}", after, draws))
        yield from tails
        if not (tails and name == "predictive"):  # each density of which may cost an integral
            yield _overlap(f"the {name} before and after the data", before, after, rng)
    _, simulated = beliefs[1].simulate(3, rng=rng, **example.data[[0] * 3].covariates)
    require(len(simulated) == 3, f"simulate(3) gave {simulated}")
    example.data[[0] * 3].into(lambda _, **beside: prior.summarize(simulated, **beside))


def _cdf(distribution: Any, x: Real) -> Real:
    return np.exp(distribution.log_tail(x, False))  # the public method takes labels, not indices


def _tails(name: str, distribution: Any, draws: Any) -> Iterator[Same]:
    """Compare the draws with the cdf: of the distribution, or of each marginal that it has."""
    if isinstance(distribution, Joint):
        for part in distribution.names:
            yield from _tails(f"{name}[{part!r}]", distribution.part(part), draws[part])
    elif isinstance(distribution, Vector) and np.ndim(draws) == 2:
        for index, column in enumerate(draws.T):
            yield from _tails(f"{name}[{index}]", distribution._element(index), column)
    elif isinstance(distribution, Univariate):
        ordered = np.sort(draws)
        points = np.unique(ordered[_DRAWS // 10 :: _DRAWS // 5])
        if not distribution.discrete:  # draws too large for a float pile up on the last one
            points = points[points < ordered[-1]]
        shares = np.searchsorted(ordered, points, side="right") / _DRAWS
        with suppress(UnsupportedError):
            yield Same(
                f"the cdf of {name} and of its draws", _cdf(distribution, points), shares, _MARGIN
            )


def _overlap(name: str, first: Any, second: Any, rng: np.random.Generator) -> Same:
    """The integral of min(p, q) is both E_p min(1, q/p) and E_q min(1, p/q), in any dimension."""

    def estimate(own: Any, rival: Any) -> Real:
        draws = own.draw((_PAIRED_DRAWS,), rng)
        log_density = own.log_density(draws)
        require(log_density > -np.inf, f"{own} draws a value at which its density is 0 or NaN")
        return np.exp(np.fmin(rival.log_density(draws) - log_density, 0)).mean()

    what = f"the overlaps of {name}, by the draws of each,"
    return Same(what, estimate(first, second), estimate(second, first), _PAIRED_MARGIN)


class _Cauchy:
    """Independent Cauchy elements laid over some draws: a density that is known to have mass 1."""

    def __init__(self, draws: Array) -> None:
        low, self.centre, high = np.quantile(draws, [0.25, 0.5, 0.75], axis=0)
        self.scale = (high - low) / 2

    def draw(self, shape: tuple[int], rng: np.random.Generator) -> Real:
        return self.centre + self.scale * rng.standard_cauchy(shape + self.centre.shape)

    def log_density(self, x: Array) -> Real:
        each = -np.log(np.pi * self.scale) - 2 * np.log(np.hypot(1, (x - self.centre) / self.scale))
        return each.reshape(len(x), -1).sum(axis=1)


def _mass(distribution: Any, draws: Array) -> Real | None:
    """The total probability, if it can be summed or integrated."""
    if not isinstance(distribution, Univariate):
        return _mass_on_a_grid(distribution, draws) if distribution.discrete else None
    try:
        if not distribution.discrete:
            return _continuous_mass(distribution, draws)
        k = np.arange(_MAX_TERMS) + max(draws.min() - 2, np.median(draws) // 1 - _MAX_TERMS // 2)
        assume(k[-1] < 2**53)
        k = k[k <= draws.max() + 2]
        middle = np.exp(distribution.log_density(k)).sum()
        return _cdf(distribution, k[0] - 1) + middle + np.exp(distribution.log_tail(k[-1], True))
    except UnsupportedError:  # a joint unknown with no closed form gives no tails
        return _mass_on_a_grid(distribution, draws) if distribution.discrete else None


def _continuous_mass(distribution: Any, draws: Array) -> Real:
    """Integrate the density over the bulk, and add both tails and any atom at zero."""
    spread_out = np.unique(draws[draws != 0])
    assume(len(spread_out) > 50)
    panels = 4 if isinstance(distribution, Compound) else 32
    points = np.quantile(spread_out, np.linspace(0.02, 0.98, panels + 1), method="nearest")
    low, high = points[[0, -1]]
    if low > 0:
        marks, point, slope = np.log(points), np.exp, np.exp
    else:
        marks, point, slope = np.arcsinh(points), np.sinh, np.cosh  # type: ignore[assignment]
    span = marks[-1] - marks[0]

    def density(u: Array) -> Real:
        mark = marks[0] + span * expit(u)
        return distribution.pdf(point(mark)) * slope(mark) * span * expit(u) * expit(-u)

    middle = integral(density, logit((marks[1:-1] - marks[0]) / span))
    if low < 0 < high:
        middle += _cdf(distribution, 0.0) - _cdf(distribution, -1e-300)
    return _cdf(distribution, low) + middle + np.exp(distribution.log_tail(high, True))


def _mass_on_a_circle(distribution: Any, period: float) -> Real:
    """On a smooth periodic density, the trapezoid rule converges faster than any power."""
    angles = distribution.centre() + period * np.linspace(-0.5, 0.5, 1024, endpoint=False)
    return period * np.exp(distribution.log_density(angles)).mean()


def _mass_on_a_grid(distribution: Any, draws: Array) -> Real | None:
    """Sum over a box of whole numbers, if one of modest size holds all the mass."""
    event = draws.shape[1:]
    side = int(draws.reshape(len(draws), -1).sum(axis=1).max()) + 2
    if not event and not isinstance(distribution, Univariate):  # a category may never be drawn
        side += _MAX_TERMS
    assume(side ** math.prod(event) <= _MAX_CELLS)
    grid = np.indices([side] * math.prod(event), float).reshape(math.prod(event), -1).T
    masses = np.exp(distribution.log_density(grid.reshape(-1, *event)))
    spills = masses[(grid == side - 1).any(axis=1)].any()
    return None if spills else masses.sum()
