"""Laws that tie the update to the model: a consistent update can still be the wrong one."""

from contextlib import suppress
from typing import Any

import numpy as np
from hypothesis import assume

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Real
from conjugate.probability import Distribution, Univariate, adapt
from conjugate.sequential import SequentialUpdater
from conjugate.shortcuts import is_whole, plain_covariates
from conjugate.testing.law import EXACT, INTEGRATED, Claims, Example, Same, law, require

SCIPY_DECADES = 3
"""scipy's log densities lose 1e-9 at larger shapes and counts, through no fault of a family."""


@law(
    "statistics or absorb, or else parameter or likelihood: a count off by a factor, swapped "
    "hyperparameters, a rate taken for a scale",
    uses_other=True,
)
def bayes_rule(example: Example) -> Claims:
    """By Bayes' rule, posterior / (prior x likelihood) is the same at every theta."""
    prior, data = example.prior, example.data
    _assume_within_reach(example)
    posterior = example.rounded(data.into(prior.update))
    centre = example.centre(posterior)
    terms = _log_terms(example, posterior, centre)
    assume(np.isfinite(terms[0]) and not _underflows(example, centre))
    require(np.isfinite(terms), f"prior x likelihood is 0 or infinite at theta = {centre}")
    elsewhere = {
        "prior": prior,
        "other": example.other,
        "half-way": data.into(prior.update, weights=0.5),
    }
    points = {f"the {name} belief's": example.centre(it) for name, it in elsewhere.items()}
    for place, theta in (points | _just_ruled_out(prior.parameter, posterior.parameter)).items():
        if _underflows(example, theta):
            continue
        there = _log_terms(example, posterior, theta)
        yield Same(
            f"from the posterior's centre to {place}, the changes in "
            "log posterior and in log (prior x likelihood)",
            there[0] - terms[0],
            there[1:].sum() - terms[1:].sum(),
            size=np.abs(terms).sum() + np.abs(there).sum(),
        )


@law("closed_form_predictive", decades=2, excuses=(ConvergenceError,))
def closed_form_equals_integrator(example: Example) -> Claims:
    """A closed-form predictive equals the likelihood averaged over the unknown."""
    belief, (x, covariates) = example.data[1:].into(example.prior.update), example.row(0)
    if belief.closed_form_predictive(**covariates) is None:
        return
    closed, numeric = (belief.predictive(method=it, **covariates) for it in ("auto", "numeric"))
    theta = belief.parameter.centre()
    likelihood = belief.likelihood(theta, **covariates)
    points = {"its centre": closed.centre()}
    if not is_scipy(closed, likelihood):  # whose far tails may be 1 - cdf
        points["x[0]"] = x
    if not isinstance(belief.parameter, Univariate):  # Bayes' rule then scores x as a row
        assume(not any(_is_partial(belief, theta, it, covariates) for it in points.values()))
    questions = ["log_density"]
    # A circle's tails depend on where it is cut, and a joint unknown has none to integrate.
    is_circular = getattr(belief.observation, "period", None)
    if isinstance(closed, Univariate) and isinstance(belief.parameter, Univariate):
        questions += [] if is_circular else ["logcdf", "logsf"]
    for question in questions:
        for place, point in points.items():
            left, right = (getattr(it, question)(point) for it in (closed, numeric))
            what = f"given all rows but the first, the closed and numeric {question} at {place}"
            yield Same(what, left, right, INTEGRATED)
    if "logsf" in questions and 0 < (spread := closed.std()) < np.inf:
        with suppress(ConvergenceError):
            means = closed.mean() / spread, numeric.mean() / spread
            yield Same("the closed and numeric mean, in standard deviations", *means, INTEGRATED)


@law(
    "closed_form_log_evidence or log_likelihood, which must keep every constant",
    excuses=(ConvergenceError,),
)
def evidence_is_product_of_predictives(example: Example) -> Claims:
    """The evidence is the product of each row's predictive, given the rows before it."""
    prior, data = example.prior, example.data
    _assume_within_reach(example)
    posterior = data.into(prior.update)
    evidence = data.into(prior.log_evidence)
    assume(not _underflows(example, posterior.parameter.centre()))
    is_closed = prior.closed_form_predictive(**example.row(0)[1]) is not None
    steps = np.array([_step(example, row) for row in range(len(data))])
    size = np.maximum(np.abs(steps), 1).sum()
    tolerance = EXACT if is_closed else INTEGRATED
    yield Same(
        "the log evidence and the log predictives' sum", evidence, steps.sum(), tolerance, size
    )

    stream = SequentialUpdater(prior, window=len(data))  # a window makes it score row by row
    data.into(stream.extend)
    yield Same("the log evidence and a stream's", evidence, stream.log_evidence, size=size)
    weighted = data.into(prior.log_evidence, weights=example.whole_weights())
    repeated = example.repeated().into(prior.log_evidence)
    yield Same("the log evidence of weighted and repeated rows", weighted, repeated, size=size)
    if prior.overrides("closed_form_log_evidence") and example.decades <= 1:
        terms = _log_terms(example, posterior, example.centre(posterior))
        by_bayes, size = terms[1:].sum() - terms[0], np.abs(terms).sum()
        if np.isfinite(by_bayes):
            yield Same("the log evidence and Bayes' rule's", evidence, by_bayes, size=size)


def is_scipy(*distributions: Any) -> bool:
    """Whether any of these is a frozen scipy distribution, adapted or not, or is built on one."""
    for it in distributions:
        if isinstance(it, dict | tuple | list):
            parts = list(it.values() if isinstance(it, dict) else it)
        elif isinstance(it, Distribution):
            parts = [getattr(it, name) for name in it.parameters]
        elif type(it).__module__.startswith("scipy.stats"):
            return True
        else:
            continue
        if is_scipy(*parts):
            return True
    return False


def scipy_underflows(distribution: Any, x: Real) -> bool:
    """Whether scipy may have taken the log of a density too small for a float, at a possible x."""
    if not is_scipy(distribution):
        return False
    if not isinstance(distribution := adapt(distribution), Univariate):
        return False
    low, high = distribution.support()
    is_count = (low <= x) & (x <= high) & (x % 1 == 0)
    is_possible = is_count if distribution.discrete else (low < x) & (x < high)
    return bool(np.any(is_possible & (distribution.log_density(x) < -600)))


def _underflows(example: Example, theta: Any) -> bool:
    prior, rows = example.prior, example.rows()
    if scipy_underflows(prior.likelihood(theta, **rows.covariates), rows.x):
        return True
    beliefs = prior, example.data.into(prior.update)
    return any(scipy_underflows(belief.parameter, theta) for belief in beliefs)


def _just_ruled_out(before: Any, after: Any) -> dict[str, float]:
    """Values of a scalar unknown that the posterior, unlike the prior, only just excludes."""
    if not isinstance(after, Univariate):
        return {}
    ends = zip(("below", "above"), before.support(), after.support(), strict=True)
    return {
        f"just {side} its support": new + np.clip(old - new, -abs(new), abs(new)) / 100
        for side, old, new in ends
        if np.isfinite(new) and not np.isclose(old, new, rtol=1e-6, atol=0)
    }


def _assume_within_reach(example: Example) -> None:
    if example.decades > SCIPY_DECADES:
        unknown = example.prior.parameter
        assume(not is_scipy(unknown))
        assume(not is_scipy(example.prior.likelihood(unknown.centre(), **example.row(0)[1])))


def _log_terms(example: Example, posterior: Any, theta: Any) -> Real:
    """The log posterior at theta, then the log prior, then each row's log likelihood."""
    prior, rows = example.prior, example.rows()
    densities = [belief.parameter.log_density(theta) for belief in (posterior, prior)]
    return np.r_[densities, prior.log_likelihood(theta, rows.x, **rows.covariates)]


def _step(example: Example, row: int) -> Real:
    """The log probability of one row, given those before it."""
    before, after = (example.data[:seen].into(example.prior.update) for seen in (row, row + 1))
    before, (x, covariates) = example.rounded(before), example.row(row)
    theta = after.parameter.centre()
    assume(not scipy_underflows(before.likelihood(theta, **covariates), x))
    # At one theta a tail may happen to equal the mass, as a geometric's does at 1/2.
    if any(_is_partial(before, it, x, covariates) for it in (theta, before.parameter.centre())):
        return example.data[[row]].into(before.log_evidence)
    return before.predictive(**covariates).log_density(x)


def _is_partial(prior: Any, theta: Any, x: Real, covariates: dict[str, Real]) -> bool:
    """Whether a covariate, such as ``censored``, makes the row's term other than its density."""
    defaults = plain_covariates(prior, {})
    if defaults is not None and all(
        np.array_equal(covariates[it], defaults[it]) for it in defaults
    ):
        return False
    return not is_whole(prior, theta, x, covariates, rtol=EXACT)
