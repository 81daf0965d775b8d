"""Laws that tie the update to the model: a consistent update can still be the wrong one."""

from contextlib import suppress
from typing import Any

import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Real
from conjugate.predictive import predictive
from conjugate.probability import Distribution, Univariate, adapt
from conjugate.sequential import SequentialUpdater
from conjugate.testing.example import Example, suppose
from conjugate.testing.law import EXACT, INTEGRATED, Claims, Same, law, require

SCIPY_DECADES = 3
"""scipy's log densities lose 1e-9 at larger shapes and counts, through no fault of a family."""


@law("likelihood or log_likelihood, which may read the constants but no hyperparameter", decades=1)
def likelihood_holds_no_prior(example: Example) -> Claims:
    """Given theta, every belief with the same constants gives the data the same likelihood."""
    theta, covariates = example.prior.parameter.centre(), example.row(0)[1]
    x = adapt(example.prior.likelihood(theta, **covariates)).draw((3,), np.random.default_rng(0))
    logs = [it.log_likelihood(theta, x, **covariates) for it in (example.prior, example.other)]
    what = f"at theta = {theta} and x = {x.tolist()}, the two beliefs' log likelihoods"
    yield Same(what, *logs)


@law(
    "statistics or absorb, or else parameter or likelihood: a count off by a factor, swapped "
    "hyperparameters, a rate taken for a scale, a statistic that underflows far from 0"
)
def bayes_rule(example: Example) -> Claims:
    """By Bayes' rule, posterior / (prior x likelihood) is the same at every theta."""
    prior, posterior = example.prior, example.rounded(example.posterior)
    centre = _centre(example, posterior)
    suppose(_is_within_reach(example, centre))
    terms = _log_terms(example, posterior, centre)
    suppose(np.isfinite(terms[0]))
    require(np.isfinite(terms), f"prior x likelihood is 0 or infinite at theta = {centre}")
    halfway = example.data.into(prior.update, weights=0.5)
    beliefs = {"prior": prior, "other": example.other, "half-way": halfway}
    points = {f"the {name} belief's": _centre(example, it) for name, it in beliefs.items()}
    for place, theta in (points | _just_ruled_out(prior.parameter, posterior.parameter)).items():
        if _is_within_reach(example, theta):
            there = _log_terms(example, posterior, theta)
            yield Same(
                f"from the posterior's centre to {place}, the changes in "
                "log posterior and in log (prior x likelihood)",
                there[0] - terms[0],
                there[1:].sum() - terms[1:].sum(),
                size=np.abs(terms).sum() + np.abs(there).sum(),
            )


@law("closed_form_predictive", decades=2)
def closed_form_equals_integrator(example: Example) -> Claims:
    """A closed-form predictive equals the likelihood averaged over the unknown."""
    belief, (x, covariates) = example.data[1:].into(example.prior.update), example.row(0)
    if belief.closed_form_predictive(**covariates) is None:
        return
    closed: Any = predictive(belief, covariates)
    numeric: Any = predictive(belief, covariates, numeric=True)
    points = [closed.centre()]
    if not _is_scipy(closed, belief.likelihood(belief.parameter.centre(), **covariates)):
        points.append(x)  # scipy's far tails may be 1 - cdf
    what, at = "given all rows but the first, the closed and numeric", np.array(points)
    yield Same(f"{what} log densities", closed.log_density(at), numeric.log_density(at), INTEGRATED)
    # A circle's tails depend on where it is cut. With a joint unknown, tails add up that density.
    if all(isinstance(it, Univariate) and not it.period for it in (closed, belief.parameter)):
        for upper in False, True:
            tails = closed.log_tail(at, upper), numeric.log_tail(at, upper)
            yield Same(f"{what} log tails ({upper=})", *tails, INTEGRATED)
        if not getattr(closed, "labels", None) and 0 < (sd := closed.std()) < np.inf:
            with suppress(ConvergenceError):
                yield Same(f"{what} mean / sd", closed.mean() / sd, numeric.mean() / sd, INTEGRATED)


@law("closed_form_log_evidence or log_likelihood, which must keep every constant")
def evidence_is_product_of_predictives(example: Example) -> Claims:
    """The evidence is the product of each row's predictive, given the rows before it."""
    prior, data, posterior = example.prior, example.data, example.posterior
    suppose(_is_within_reach(example, posterior.parameter.centre()))
    evidence = data.into(prior.log_evidence)
    steps = np.array([_log_predictive(example, row) for row in range(len(data))])
    size = np.maximum(np.abs(steps), 1).sum()
    is_closed = prior.closed_form_predictive(**example.row(0)[1]) is not None
    tolerance = EXACT if is_closed else INTEGRATED
    yield Same("the log evidence and the log predictives", evidence, steps.sum(), tolerance, size)
    stream = SequentialUpdater(prior, window=len(data))  # a window makes it score row by row
    data.into(stream.extend)
    yield Same("the log evidence and a stream's", evidence, stream.log_evidence, size=size)
    weighted, repeated = example.weighted(prior.log_evidence)
    yield Same("the log evidence of weighted and repeated rows", weighted, repeated, size=size)
    if prior.overrides("closed_form_log_evidence") and example.decades <= 1:
        terms = _log_terms(example, posterior, _centre(example, posterior))
        if np.isfinite(by_bayes := terms[1:].sum() - terms[0]):
            yield Same("the log evidence and Bayes'", evidence, by_bayes, size=np.abs(terms).sum())


def scipy_underflows(distribution: Any, x: Real) -> bool:
    """Whether scipy may have taken the log of a density too small for a float, at a possible x."""
    if not _is_scipy(distribution) or not isinstance(adapted := adapt(distribution), Univariate):
        return False
    low, high = adapted.support()
    is_count = (low <= x) & (x <= high) & (x % 1 == 0)
    is_possible = is_count if adapted.discrete else (low < x) & (x < high)
    return bool(np.any(is_possible & (adapted.log_density(x) < -600)))


def _is_scipy(*parts: Any) -> bool:
    """Whether any of these is one of scipy's distributions, or is built on one."""
    for it in parts:
        if isinstance(it, Distribution):
            it = [getattr(it, name) for name in it.parameters]
        if isinstance(it, dict):
            it = list(it.values())
        if type(it).__module__.startswith("scipy.stats"):
            return True
        if isinstance(it, list | tuple) and _is_scipy(*it):
            return True
    return False


def _is_within_reach(example: Example, theta: Any) -> bool:
    """Whether any densities that come from scipy can be trusted at this theta."""
    likelihood = example.prior.likelihood(theta, **example.rows.covariates)
    if not _is_scipy(likelihood, prior := example.prior.parameter):
        return True
    pairs = (likelihood, example.rows.x), (prior, theta), (example.posterior.parameter, theta)
    return example.decades <= SCIPY_DECADES and not any(scipy_underflows(*it) for it in pairs)


def _centre(example: Example, belief: Any) -> Any:
    """A theta in the belief's bulk, with the rounding of a symmetric matrix in it allowed for."""

    def rounded(theta: Any) -> Any:
        if isinstance(theta, dict):
            return {name: rounded(part) for name, part in theta.items()}
        if np.ndim(theta) != 2 or not np.array_equal(theta, theta.T) or np.all(theta.sum(1) == 1):
            return theta
        # Past this, a matrix of floats no longer holds its least eigenvalue.
        sizes = np.sqrt(np.abs(np.diag(theta)))
        suppose(sizes.all() and np.linalg.cond(theta / np.outer(sizes, sizes)) < 1e10)
        return np.where(np.eye(len(theta)), example.rounded(theta), theta)

    return rounded(belief.parameter.centre())


def _just_ruled_out(before: Any, after: Any) -> dict[str, float]:
    """Values of a scalar unknown that the posterior, unlike the prior, only just excludes."""
    if not isinstance(after, Univariate) or after.discrete:
        return {}
    ends: Any = zip(("below", "above"), before.support(), after.support(), strict=True)
    return {
        f"just {side} its support": new + np.clip(old - new, -abs(new), abs(new)) / 100
        for side, old, new in ends
        if np.isfinite(new) and not np.isclose(old, new, rtol=1e-6, atol=0)
    }


def _log_terms(example: Example, posterior: Any, theta: Any) -> Real:
    """The log posterior at theta, then the log prior, then each row's log likelihood."""
    prior, rows = example.prior, example.rows
    densities = [belief.parameter.log_density(theta) for belief in (posterior, prior)]
    return np.r_[densities, prior.log_likelihood(theta, rows.x, **rows.covariates)]


def _log_predictive(example: Example, row: int) -> Real:
    """The log probability of one row, given those before it."""
    before, after = (example.data[:seen].into(example.prior.update) for seen in (row, row + 1))
    before, (x, covariates) = example.rounded(before), example.row(row)
    suppose(not scipy_underflows(before.likelihood(after.parameter.centre(), **covariates), x))
    for name, value in example.data.beside(row).items():
        covariate = before.covariates[name]
        may_censor = covariate.censors or before.overrides("log_likelihood")
        if may_censor and not np.array_equal(value, covariate.default):
            return example.data[[row]].into(before.log_evidence)
    return predictive(before, covariates).log_density(x)
