"""Laws about what a family accepts: no more than its likelihood allows, and nothing undeclared."""

import math
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from conjugate.data.columns import Source
from conjugate.domains import Domain, Interval, Known
from conjugate.errors import ConjugateError, InvalidDataError
from conjugate.sequential import SequentialUpdater
from conjugate.testing.densities import scipy_underflows
from conjugate.testing.example import Data, Example
from conjugate.testing.law import Claims, Same, law, require, require_refusal

EDGES = (-1.0, 0.0, 0.5, 1.0, 2.0)
"""Observations at which a domain is often wrong, and which draws may happen to miss."""


@law("observation or a covariate, whose domain is too wide", decades=1, skips_overflow=False)
def domain_within_support(example: Example) -> Claims:
    """Every observation that the domain allows is possible, and leaves a proper posterior."""
    prior, data, domain = example.prior, example.data, example.prior.observation
    if isinstance(domain, Interval) and not domain.axes:
        edges = [x for x in EDGES if domain.contains(x, prior.known | example.row(0)[1])]
        data = Data([*data.x, *edges], data[[*range(len(data)), *[0] * len(edges)]].covariates)
    for row in (attrs.evolve(example, data=data[[row]]) for row in range(len(data))):
        # The support may move with the unknown, so the row gets to choose a theta too.
        thetas, rows = [prior.parameter.centre()], row.rows
        with suppress(ConjugateError):
            thetas.append(row.posterior.parameter.centre())
        logs = [prior.log_likelihood(theta, rows.x, **rows.covariates) for theta in thetas]
        likelihoods = (prior.likelihood(theta, **rows.covariates) for theta in thetas)
        require(
            np.isfinite(logs).any() or any(scipy_underflows(it, rows.x) for it in likelihoods),
            f"the row {row.data} is allowed, but its log likelihood is {logs[-1]}",
        )
        require(row.posterior.is_proper, f"the row {row.data} leaves the improper {row.posterior}")
    return ()


@law("a domain's own checks, or a method that bypasses them", decades=2)
def bad_data_are_refused(example: Example) -> Claims:
    """A value outside its domain raises InvalidDataError, and leaves a stream as it was."""
    prior, data = example.prior, example.data
    known, stream = prior.known | example.row(-1)[1], SequentialUpdater(prior)
    columns = {"x": data.x, **data.covariates}
    for name, column in columns.items():
        domain = prior.observation if name == "x" else prior.covariates[name].domain
        for bad in _outsiders(domain, column[-1], known):
            spoilt = columns | {name: [*column[:-1], bad]}
            lone = {key: values[-1] for key, values in spoilt.items()}
            for calls, given in [
                ((prior.update, prior.log_evidence, prior.trajectory, stream.extend), spoilt),
                ((prior.update, stream.observe), lone),
            ]:
                x = given.pop("x")
                for call in calls:
                    what = f"{call.__name__} of {x} with {name} = {bad!r} in the last row"
                    require_refusal(what, InvalidDataError, call, x, **given)
    require(stream.count == 0, f"the stream counted {stream.count} refused rows")
    yield Same("the prior and a stream that refused everything", prior, stream.posterior)


def _outsiders(domain: Domain, good: Any, known: Known) -> list[Any]:
    """Values that are like a good one, with its first number replaced, but are not allowed."""
    cells, found = np.array(good, dtype=object), []
    first = cells.flat[0] if isinstance(cells.flat[0], int | float) else 0
    for bad in math.nan, math.inf, "no number", 0, -1, first + 0.5, first + 10**4, first / 10**4:
        cells.flat[0] = bad
        try:
            domain.read(cells.tolist(), Source("x"), known)
        except InvalidDataError:
            found.append(cells.tolist())
        else:
            is_number = not isinstance(bad, str) and math.isfinite(bad)
            require(is_number, f"the domain {domain} allows {cells.tolist()}")
    return found
