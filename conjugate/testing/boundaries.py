"""Laws about what a family accepts: no more than its likelihood allows, and nothing undeclared."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from conjugate.data.columns import Source
from conjugate.domains import Domain, Interval, Known, non_negative
from conjugate.errors import ConjugateError, InvalidDataError
from conjugate.probability import Univariate, adapt
from conjugate.sequential import SequentialUpdater
from conjugate.testing.data import Data
from conjugate.testing.densities import scipy_underflows
from conjugate.testing.law import BrokenLawError, Claims, Example, Same, law, require


def require_refusal(
    what: str, error: type[Exception], call: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> None:
    """Break the law unless the call raises this error."""
    with suppress(error):
        answer = call(*args, **kwargs)
        raise BrokenLawError(f"{what} gave {answer!r}, but must raise {error.__name__}")


@law("observation or a covariate, whose domain is too wide", decades=1, skips_overflow=False)
def domain_within_support(example: Example) -> Claims:
    """Every observation that the domain allows is possible, and leaves a proper posterior."""
    example = attrs.evolve(example, data=_with_edge_values(example))
    prior, data = example.prior, example.data
    for row in range(len(data)):
        x, covariates = example.row(row)
        # The support may move with the unknown, so the row gets to choose a theta too.
        witnesses = [prior]
        with suppress(ConjugateError):
            witnesses.append(data[[row]].into(prior.update))
        thetas = [belief.parameter.centre() for belief in witnesses if belief.is_proper]
        logs = [float(prior.log_likelihood(theta, x, **covariates)) for theta in thetas]
        underflows = [scipy_underflows(prior.likelihood(it, **covariates), x) for it in thetas]
        require(
            np.isfinite(logs).any() or any(underflows),
            f"the row {data[[row]]} is allowed, but its log likelihood is {logs[-1]}",
        )
        posterior = data[[row]].into(prior.update)
        require(posterior.is_proper, f"the row {data[[row]]} leaves the improper {posterior}")
    return ()


def _with_edge_values(example: Example) -> Data:
    """The data, and copies of the first row with the values of x that draws may happen to miss."""
    domain, data = example.prior.observation, example.data
    if not isinstance(domain, Interval) or domain.axes:
        return data
    known = {**example.prior.known, **example.row(0)[1]}
    edges = [x for x in (-1.0, 0.0, 0.5, 1.0, 2.0) if domain.contains(x, known)]
    return Data([*data.x, *edges], data[[*range(len(data)), *[0] * len(edges)]].covariates)


@law("a domain's own checks, or a method that bypasses them", decades=2)
def bad_data_are_refused(example: Example) -> Claims:
    """A value outside its domain raises InvalidDataError, and leaves a stream as it was."""
    prior, data = example.prior, example.data
    row = example.choose("spoilt row", st.integers(0, len(data) - 1))
    known = {**prior.known, **example.row(row)[1]}
    columns = {"x": data.x, **data.covariates, "weights": [1] * len(data)}
    declared = {name: covariate.domain for name, covariate in prior.covariates.items()}
    declared |= {"x": prior.observation, "weights": non_negative}
    stream = SequentialUpdater(prior)
    for name, column in columns.items():
        for bad in _outsiders(declared[name], column[row], known):
            spoilt = {**columns, name: [*column[:row], bad, *column[row + 1 :]]}
            x, what = spoilt.pop("x"), f"with {name}[{row}] = {bad!r},"
            for call in prior.update, prior.log_evidence, prior.trajectory, stream.extend:
                require_refusal(f"{what} {call.__name__}", InvalidDataError, call, x, **spoilt)
            if name != "weights":  # a lone row without a weight takes a route of its own
                lone = {key: spoilt[key][row] for key in data.covariates}
                for call in prior.update, stream.observe:
                    action = f"{what} {call.__name__} on that row"
                    require_refusal(action, InvalidDataError, call, x[row], **lone)
    require(stream.count == 0, f"the stream counted {stream.count} refused rows")
    yield Same("the prior and a stream that refused everything", prior, stream.posterior)


def _outsiders(domain: Domain, good: Any, known: Known) -> list[Any]:
    """Values that are like a good one, with its first number replaced, but are not allowed."""
    cells = np.array(good, dtype=object)
    first = cells.flat[0] if isinstance(cells.flat[0], int | float) else 0
    found = []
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


def require_in_domain(belief: Any, theta: Any, covariates: dict[str, Any], x: Any) -> None:
    """Break the law if the likelihood's own draws would be refused as data."""
    inside = belief.observation.contains(x, {**belief.known, **covariates})
    if not np.all(inside):
        likelihood = adapt(belief.likelihood(theta, **covariates))
        example = f" such as {x[~inside][0]}" if isinstance(likelihood, Univariate) else ""
        raise BrokenLawError(f"{likelihood} draws values{example} that the domain refuses")
