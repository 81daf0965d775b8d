"""Laws about whole distributions: their mass is 1, and their draws follow their densities.

Draws are seeded. Each margin is one that a correct sampler exceeds with probability about 1e-10,
whatever the seed and the distribution.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import rel_entr

from conjugate.errors import UnsupportedError
from conjugate.numerics.arrays import Array, Real
from conjugate.predictive import predictive
from conjugate.probability import FromKernel, Multivariate, Univariate, adapt
from conjugate.testing.example import Example
from conjugate.testing.law import INTEGRATED, Claims, Same, law, require

DRAWS, PAIRED_DRAWS, JOINT_DRAWS = 10_000, 3000, 30_000
LOG_ODDS = math.log(2 / 1e-10)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


@law("closed_form_predictive, or a density of the family's own that lost a constant", decades=1)
def predictive_sums_to_one(example: Example) -> Claims:
    """The predictive and the likelihood each have a total probability of 1."""
    posterior, covariates = example.posterior, example.row(0)[1]
    likelihood = adapt(posterior.likelihood(posterior.parameter.centre(), **covariates))
    yield from _has_mass_one("the likelihood", likelihood)
    # The integrator's own answers need no check, but Bayes' rule trusts a joint density's constant.
    is_integrated = isinstance(posterior.parameter, Univariate | FromKernel)
    if posterior.closed_form_predictive(**covariates) is not None or not is_integrated:
        yield from _has_mass_one("the posterior predictive", predictive(posterior, covariates))


@law("the log_density of parameter, which must keep every constant", decades=1)
def parameter_sums_to_one(example: Example) -> Claims:
    """The distribution of the unknown has a total probability of 1."""
    yield from _has_mass_one("the prior", example.prior.parameter)
    yield from _has_mass_one("the posterior", example.posterior.parameter)


@law("a marginal of parameter, or else the draws of the whole", decades=1)
def marginals_match_the_joint(example: Example) -> Claims:
    """Each part of a joint or vector unknown follows its own marginal distribution."""
    for name, belief in ("the prior", example.prior), ("the posterior", example.posterior):
        if not isinstance(unknown := belief.parameter, Univariate):
            _require_tails(name, unknown, unknown.draw((JOINT_DRAWS,), np.random.default_rng(0)))
    return ()


@law("the draws of a distribution of the family's own, or too narrow a domain", decades=1)
def samplers_match_densities(example: Example) -> Claims:
    """Draws of the unknown and of data follow their densities, and simulated data are accepted."""
    prior, covariates, rng = example.prior, example.row(0)[1], np.random.default_rng(0)
    beliefs = prior, example.posterior
    pairs = {
        "parameter": [belief.parameter for belief in beliefs],
        "likelihood": [
            adapt(prior.likelihood(it.parameter.centre(), **covariates)) for it in beliefs
        ],
    }
    if prior.closed_form_predictive(**covariates) is not None:
        pairs["predictive"] = [predictive(belief, covariates) for belief in beliefs]
    for name, (before, after) in pairs.items():
        draws = after.draw((DRAWS,), rng)
        if name == "likelihood":
            allowed = prior.observation.contains(draws, prior.known | covariates)
            refused = draws[np.argmin(allowed) // draws[0].size]
            require(allowed, f"{after} draws {refused}, which the domain refuses")
        if name != "parameter" or isinstance(after, Univariate):
            _require_tails(f"the posterior's {name}", after, draws)
        if not isinstance(after, Univariate):
            yield _overlap(f"the {name} before and after the data", before, after)
    beside = example.data[[0] * 3].covariates
    prior.summarize(example.posterior.simulate(3, rng=rng, **beside)[1], **beside)


def _require_tails(name: str, distribution: Any, draws: Any) -> None:
    """Compare the draws with the cdf: of the distribution, or of each marginal that it has."""
    with suppress(UnsupportedError):
        if isinstance(distribution, Univariate):
            ordered = np.sort(draws)
            points = np.quantile(ordered, [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], method="lower")
            cdf = np.exp(distribution.log_tail(points, False))
            below, up_to = (
                np.searchsorted(ordered, points, it) / len(draws) for it in ("left", "right")
            )
            # Continuous draws that floats cannot tell apart pile up, and may lie on either side.
            shares = up_to if distribution.discrete else np.clip(cdf, below, up_to)
            surprise = rel_entr(shares, cdf + 1e-8) + rel_entr(1 - shares, 1 - cdf + 1e-8)
            require(
                len(draws) * surprise < LOG_ODDS,  # Chernoff's bound
                f"at {points}, the cdf of {name} is {cdf}, but that of its draws is {shares}",
            )
        elif isinstance(distribution, Multivariate) and isinstance(draws, dict):
            for part, values in draws.items():
                _require_tails(f"{name}[{part!r}]", distribution.marginal(part), values)
        elif isinstance(distribution, Multivariate):
            marginals, columns = list(distribution.marginals()), draws.reshape(len(draws), -1).T
            if len(marginals) == len(columns):
                for (path, marginal), column in zip(marginals, columns, strict=True):
                    _require_tails(f"{name}{list(path)}", marginal, column)


def _has_mass_one(name: str, distribution: Any) -> Iterator[Same]:
    """By its tails if it has them, and else by its draws."""
    what, draws = (
        f"1 and the mass of {name}",
        distribution.draw((PAIRED_DRAWS,), np.random.default_rng(1)),
    )
    if isinstance(distribution, Univariate):
        with suppress(UnsupportedError):
            yield Same(what, 1.0, _mass(distribution, np.unique(draws)), INTEGRATED)
            return
    if isinstance(draws, dict):
        parts = {
            part: _Box(values) if _fills_space(values) else distribution.marginal(part)
            for part, values in draws.items()
        }
        yield _overlap(f"{name} and a density of mass 1", distribution, _Product(parts))
    elif distribution.discrete:
        # The values never drawn have about the mass of those drawn once (Good and Turing).
        seen, counts = np.unique(draws, axis=0, return_counts=True)
        mass = np.exp(distribution.log_density(seen)).sum() + np.mean(
            np.repeat(counts, counts) == 1
        )
        yield Same(
            what, 1.0, mass, (LOG_ODDS + 8 * math.sqrt(counts[counts < 3].sum())) / len(draws)
        )
    elif _fills_space(draws):
        yield _overlap(f"{name} and a density of mass 1", distribution, _Box(draws))


def _mass(distribution: Univariate, values: Array) -> Real:
    """Two tails and the density between them, at three places. The median is spared any kink."""
    low, high = np.quantile(values, [[0.15, 0.4, 0.65], [0.16, 0.41, 0.66]], method="lower")
    if distribution.discrete:
        low = np.nextafter(high, -np.inf) if np.any(values % 1) else high - 1
        between = np.exp(distribution.log_density(high))
    else:
        half = (high - low) / 2
        between = half * (
            WEIGHTS @ np.exp(distribution.log_density(low + half + np.outer(NODES, half)))
        )
    tails = np.exp(distribution.log_tail(low, False)) + np.exp(distribution.log_tail(high, True))
    return np.median(between + tails)


def _overlap(name: str, first: Any, second: Any) -> Same:
    """The integral of min(p, q) is both E_p min(1, q/p) and E_q min(1, p/q), in any dimension."""
    rng, estimates = np.random.default_rng(0), []
    for own, rival in (first, second), (second, first):
        draws = own.draw((PAIRED_DRAWS,), rng)
        log_density = own.log_density(draws)
        require(log_density > -np.inf, f"{own} draws a value at which its density is 0 or NaN")
        log_ratio = np.fmax(rival.log_density(draws), -np.inf) - log_density
        estimates.append(np.exp(np.fmin(log_ratio, 0)).mean())
    margin = math.sqrt(LOG_ODDS / PAIRED_DRAWS)  # Hoeffding's bound
    return Same(
        f"the overlaps of {name}, by the draws of each,", estimates[0], estimates[1], margin
    )


def _fills_space(draws: Any) -> bool:
    """False for draws with atoms, and for those on a simplex, a sphere or symmetric matrices."""
    if isinstance(draws, dict) or len(np.unique(draws)) < draws.size:
        return False
    columns = draws.reshape(len(draws), -1)
    terms = np.c_[np.ones(len(draws)), columns, columns**2]
    return bool(np.isfinite(terms).all() and np.linalg.matrix_rank(terms) == terms.shape[1])


class _Box:
    """The uniform distribution over the bulk of some draws."""

    def __init__(self, draws: Array) -> None:
        self.low, self.high = np.quantile(draws, [0.1, 0.9], axis=0)

    def draw(self, shape: tuple[int], rng: np.random.Generator) -> Real:
        return rng.uniform(self.low, self.high, shape + self.low.shape)

    def log_density(self, x: Array) -> Real:
        inside = ((self.low <= x) & (x <= self.high)).reshape(len(x), -1).all(axis=1)
        return np.where(inside, -np.log(self.high - self.low).sum(), -np.inf)


class _Product(dict[str, Any]):
    """Independent parts, by name."""

    def draw(self, shape: tuple[int], rng: np.random.Generator) -> Real:
        return {name: part.draw(shape, rng) for name, part in self.items()}

    def log_density(self, x: Real) -> Real:
        return sum(part.log_density(x[name]) for name, part in self.items())
