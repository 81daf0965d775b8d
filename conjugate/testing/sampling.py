"""Laws about whole distributions: their mass is 1, and their draws follow their densities.

Draws are seeded. Each margin is one that a correct sampler exceeds with probability about 1e-10,
whatever the seed and the distribution.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import rel_entr

from conjugate.errors import UnsupportedError
from conjugate.numerics.arrays import Array, Real
from conjugate.predictive import predictive
from conjugate.probability import FromKernel, Independent, MultivariateT, Uniform, Univariate, adapt
from conjugate.testing.example import Example
from conjugate.testing.law import INTEGRATED, Claims, Same, law, require
from conjugate.tools import gauss_rule

DRAWS, PAIRED_DRAWS, JOINT_DRAWS = 10_000, 3000, 30_000
LOG_ODDS = np.log(2 / 1e-10)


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
    unknowns = [belief.parameter for belief in beliefs]
    likelihoods = [adapt(prior.likelihood(it.centre(), **covariates)) for it in unknowns]
    pairs = {"parameter": unknowns, "likelihood": likelihoods}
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
    if isinstance(draws, dict):
        for part in getattr(distribution, "names", ()):
            with suppress(UnsupportedError):  # a part need not have a known marginal
                _require_tails(f"{name}[{part!r}]", distribution.marginal(part), draws[part])
        return
    marginals, columns = list(distribution.marginals()), draws.reshape(len(draws), -1).T
    if len(marginals) != len(columns):
        return
    for (path, marginal), column in zip(marginals, columns, strict=True):
        points = np.quantile(column, [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], method="lower")
        cdf = np.exp(marginal.log_tail(points, False))
        shares = np.mean(column <= points[:, None], axis=1)
        if not marginal.discrete:  # draws that floats cannot tell apart may lie on either side
            shares = np.clip(cdf, np.mean(column < points[:, None], axis=1), shares)
        surprise = rel_entr(shares, cdf + 1e-8) + rel_entr(1 - shares, 1 - cdf + 1e-8)
        require(
            len(draws) * surprise < LOG_ODDS,  # Chernoff's bound
            f"at {points}, the cdf of {name}{list(path) or ''} is {cdf}, but draws give {shares}",
        )


def _has_mass_one(name: str, distribution: Any) -> Iterator[Same]:
    """By its tails if it has them, and else by its draws."""
    what = f"1 and the mass of {name}"
    draws = distribution.draw((PAIRED_DRAWS,), np.random.default_rng(1))
    if isinstance(distribution, Univariate):
        yield Same(what, 1.0, _mass(distribution, np.unique(draws)), INTEGRATED)
    elif isinstance(draws, dict):
        parts = {it: _laid_over(draws[it]) or distribution.marginal(it) for it in draws}
        yield _overlap(f"{name} and a density of mass 1", distribution, Independent(parts))
    elif distribution.discrete:
        # The values never drawn have about the mass of those drawn once (Good and Turing).
        seen, counts = np.unique(draws, axis=0, return_counts=True)
        mass = np.exp(distribution.log_density(seen)).sum() + np.sum(counts == 1) / len(draws)
        yield Same(what, 1.0, mass, (LOG_ODDS + 8 * np.sqrt(counts[counts < 3].sum())) / len(draws))
    elif rival := _laid_over(draws):
        yield _overlap(f"{name} and a density of mass 1", distribution, rival)


def _mass(distribution: Univariate, values: Array) -> Real:
    """Two tails and the density between them, at three places. The median is spared any kink."""
    low, high = np.quantile(values, [[0.15, 0.4, 0.65], [0.16, 0.41, 0.66]], method="lower")
    if distribution.discrete:
        low = np.nextafter(high, -np.inf) if np.any(values % 1) else high - 1
        between = np.exp(distribution.log_density(high))
    else:
        nodes, weights = gauss_rule(12)
        heights = np.exp(distribution.log_density(low + np.outer(nodes, high - low)))
        between = (high - low) * (weights @ heights)
    tails = np.exp(distribution.log_tail(low, False)) + np.exp(distribution.log_tail(high, True))
    return np.median(between + tails)


def _laid_over(draws: Any) -> Any:
    """One of the library's densities that covers the bulk of draws of a number or a vector.

    It is None for other draws, and for those that have atoms or lie on a simplex or a sphere.
    """
    if isinstance(draws, dict) or draws.ndim > 2 or len(np.unique(draws)) < draws.size:
        return None
    terms = np.c_[np.ones(len(draws)), draws, draws**2]
    if not np.isfinite(terms).all() or np.linalg.matrix_rank(terms) < terms.shape[1]:
        return None
    low, middle, high = np.quantile(draws, [0.1, 0.5, 0.9], axis=0)
    if draws.ndim == 1:
        return Uniform(low, high)
    scale: Any = np.diag(((high - low) / 3) ** 2)
    return MultivariateT(3, middle, scale)


def _overlap(name: str, first: Any, second: Any) -> Same:
    """The integral of min(p, q) is both E_p min(1, q/p) and E_q min(1, p/q), in any dimension."""
    rng, estimates = np.random.default_rng(0), []
    for own, rival in (first, second), (second, first):
        draws = own.draw((PAIRED_DRAWS,), rng)
        log_density = own.log_density(draws)
        require(log_density > -np.inf, f"{own} draws a value at which its density is 0 or NaN")
        log_ratio = np.fmax(rival.log_density(draws), -np.inf) - log_density
        estimates.append(np.exp(np.fmin(log_ratio, 0)).mean())
    margin = np.sqrt(LOG_ODDS / PAIRED_DRAWS)  # Hoeffding's bound
    return Same(f"by the draws of each, the overlaps of {name}", estimates[0], estimates[1], margin)
