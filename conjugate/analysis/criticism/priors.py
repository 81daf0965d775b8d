"""Priors side by side: which predicted the data better, and whether the choice matters."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, Summary, tools
from conjugate.analysis.frames import LIBRARIES
from conjugate.analysis.result import BY_VALUE, Result, Table
from conjugate.errors import (
    ConjugateError,
    InvalidDataError,
    InvalidPriorError,
    KeywordError,
    UnknownNameError,
    UnsupportedError,
    suggest,
)
from conjugate.probability import Univariate, adapt
from conjugate.tools import Array, Rows


@np.errstate(all="ignore")
def log_bayes_factor(
    prior: ConjugatePair,
    data: Any,
    against: Any,
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Real:
    """log p(data | prior) - log p(data | against). Above 0, the data favour ``prior``.

    Parameters
    ----------
    prior
        A proper belief.
    data
        The rows.
    against
        Another proper belief, of any family for the same kind of data, or a fixed value of the
        unknown: a dict for a joint one. If the data are impossible there, the answer is inf.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> log_bayes_factor(BetaBernoulli(alpha=1, beta=1), 140, against=0.5, trials=250)
    -0.7408189...
    """
    tools.require_belief("prior", prior)
    if isinstance(data, Summary):
        raise InvalidDataError("`data` is a Summary, but the evidence depends on the rows")
    if not isinstance(against, ConjugatePair):
        rows = tools.read_rows(prior, data, weights, missing, covariates)
        return _difference(tools.log_evidence(rows.prior, [rows]), _at_a_value(against, rows))
    data, weights, beliefs = _reusable(data), _reusable(weights), [prior, against]
    ours, theirs = (
        tools.read_rows(belief, data, weights, missing, own)
        for belief, own in zip(beliefs, _shared(beliefs, covariates), strict=True)
    )
    logs = [tools.log_evidence(rows.prior, [rows]) for rows in (ours, theirs)]
    if not np.array_equal(ours.positions, theirs.positions):
        raise InvalidDataError("the two models drop different rows as missing: drop them first")
    if len(ours) and _atoms(ours) != _atoms(theirs):
        raise UnsupportedError(
            f"of {type(prior).__name__} and {type(against).__name__}, one gives some rows a "
            "probability and the other a density, so their ratio would depend on the units"
        )
    return _difference(*logs)


def _at_a_value(against: Any, rows: Rows) -> Real:
    """The log likelihood of the rows at a fixed value of the unknown, or at each of an array."""
    prior, parameter = rows.prior, rows.prior.parameter
    try:
        theta = parameter.checked_value(against)
        missing_axes = 1 + np.ndim(parameter.log_density(theta)) - len(rows.shape)
        rows = rows[:, *[None] * missing_axes]
        adapt(prior.likelihood(theta, **rows.covariates))  # refuses an impossible value
        return np.sum(tools.log_likelihoods(prior, theta, rows), axis=0)
    except (ConjugateError, ArithmeticError) as error:
        raise InvalidPriorError(
            f"`against` is {against!r:.80}, but must be a belief or a value of the unknown: {error}"
        ) from error


def _atoms(rows: Rows) -> str:
    """Which of these rows get a probability, and not a density."""
    theta = rows.prior.parameter.centre()
    likelihood = adapt(rows.prior.likelihood(theta, **rows[:1].covariates))
    if likelihood.discrete:
        return "all"
    if isinstance(likelihood, Univariate) and not rows.x.all():
        has_an_atom = np.any(likelihood.cdf(0.0) > likelihood.cdf(-5e-324))
        return "zeros" if has_an_atom else "none"
    return "none"


def _difference(ours: Real, theirs: Real) -> Real:
    try:
        difference = np.subtract(ours, theirs)
    except ValueError:
        raise InvalidPriorError(
            f"`against` has batch shape {np.shape(theirs)}, but `prior` has {np.shape(ours)}"
        ) from None
    if np.isnan(difference).any():
        raise InvalidDataError("the data are impossible, or infinitely likely, under both models")
    return difference if difference.ndim else float(difference)


def _reusable(column: Any) -> Any:
    return list(column) if isinstance(column, Iterator) else column


def _shared(beliefs: list[ConjugatePair], covariates: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each belief, the covariates that it declares, and any that none does, to be refused."""
    shares: list[dict[str, Any]] = [{} for _ in beliefs]
    for name, column in covariates.items():
        column, users = _reusable(column), [it for it in beliefs if name in it.covariates]
        censors = any(it.covariates[name].censors or it.overrides("log_likelihood") for it in users)
        for belief, share in zip(beliefs, shares, strict=True):
            if name in belief.covariates or not users:
                share[name] = column
            elif censors:
                raise KeywordError(
                    f"{type(belief).__name__} has no covariate {name!r}, which changes what a row "
                    f"means to {type(users[0]).__name__}: the two would not see the same data"
                )
    return shares


@attrs.frozen(repr=False)
class Sensitivity(Result):
    """One question, answered under several priors.

    It is indexed and iterated as the priors were: like a dict if they had names, else like a list.

    Attributes
    ----------
    names
        The names of the priors, or None.
    priors, posteriors, answers
        One for each prior, in order.
    """

    names: tuple[Any, ...] | None
    priors: tuple[ConjugatePair, ...]
    posteriors: tuple[ConjugatePair, ...]
    answers: tuple[Any, ...] = attrs.field(eq=BY_VALUE, hash=False)
    library: str | None = attrs.field(default=None, eq=False)

    @property
    def range(self) -> tuple[Real, Real]:
        """The lowest and the highest answer, element by element if an answer has several."""
        with suppress(ValueError):
            if (numbers := np.array(self.answers)).dtype.kind in "biuf":
                low, high = numbers.min(axis=0), numbers.max(axis=0)
                return (low, high) if low.ndim else (float(low), float(high))
        raise UnsupportedError("the answers are not numbers of one shape")

    def keys(self) -> list[Any]:
        """The name of each prior, or its position."""
        return list(self.names or range(len(self)))

    def values(self) -> list[Any]:
        """The answer under each prior."""
        return list(self.answers)

    def items(self) -> list[tuple[Any, Any]]:
        """Each key with its answer."""
        return list(zip(self.keys(), self.answers, strict=True))

    def __len__(self) -> int:
        return len(self.answers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names or self.answers)

    def __getitem__(self, key: Any) -> Any:
        try:
            return self.answers[self.names.index(key) if self.names else key]
        except (ValueError, IndexError, TypeError):
            hint = suggest(key, self.keys())
            raise UnknownNameError(f"there is no prior {key!r}; {hint}") from None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.answers, dtype)

    def table(self) -> Table:
        rows = list(zip(self.names or map(repr, self.priors), self.answers, strict=True))
        notes = []
        if all(isinstance(it, float) for it in self.answers):
            notes.append("The answer runs from {:.6g} to {:.6g}.".format(*self.range))
        return Table("Sensitivity to the prior", ["prior", "answer"], rows, notes)


def sensitivity(
    priors: Any,
    data: Any,
    question: Callable[[Any], Any],
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Sensitivity:
    """``question(prior.update(data))`` for each of several priors.

    Parameters
    ----------
    priors
        A dict of beliefs by name, a list of them, or a batch, read row by row. Families may differ.
    data
        Rows, or a `Summary`. Neighbours with one likelihood share one pass over the rows.
    question
        A function of one posterior.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> priors = {"flat": BetaBernoulli(alpha=1, beta=1), "wary": BetaBernoulli(alpha=5, beta=5)}
    >>> sensitivity(priors, 4, lambda posterior: posterior.parameter.mean(), trials=30)
    Sensitivity to the prior
    prior   answer
    flat   0.15625
    wary     0.225
    The answer runs from 0.15625 to 0.225.
    """
    if not callable(question):
        raise InvalidDataError(
            f"`question` is {question!r:.80}, but must be a function of a belief"
        )
    names, beliefs = _read_priors(priors)
    data, weights, posteriors = _reusable(data), _reusable(weights), []
    summary: Summary | None = None
    for belief, own in zip(beliefs, _shared(beliefs, covariates), strict=True):
        if isinstance(data, Summary) or belief.batch_shape:
            posteriors.append(belief.update(data, weights=weights, missing=missing, **own))
            continue
        if summary is None or belief.signature.difference(summary.signature):
            summary = belief.summarize(data, weights=weights, missing=missing, **own)
        posteriors.append(belief.update(summary))
    answers, package = tuple(map(question, posteriors)), type(data).__module__.partition(".")[0]
    library = package if package in LIBRARIES else None
    return Sensitivity(names, tuple(beliefs), tuple(posteriors), answers, library)


def _read_priors(priors: Any) -> tuple[tuple[Any, ...] | None, list[ConjugatePair]]:
    if isinstance(priors, ConjugatePair):
        priors = [priors[index] for index in np.ndindex(priors.batch_shape)]
    names = tuple(priors) if isinstance(priors, Mapping) else None
    members = priors.values() if isinstance(priors, Mapping) else priors
    beliefs = list(members) if np.iterable(members) else []
    if not beliefs:
        raise InvalidPriorError(f"`priors` is {priors!r:.80}, but must hold at least one belief")
    for key, belief in zip(names or range(len(beliefs)), beliefs, strict=True):
        tools.require_belief(f"priors[{key!r}]", belief)
    return names, beliefs
