"""Priors side by side: which predicted the data better, and whether the choice matters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, Summary, tools
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table
from conjugate.analysis.unknowns import in_label_order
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
from conjugate.tools import Array, Rows, plain, read_blocks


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
        raise InvalidDataError("data is a Summary, but the evidence depends on the rows")
    if not isinstance(against, ConjugatePair):
        blocks = list(read_blocks(prior, data, weights, missing, covariates))
        return _difference(tools.log_evidence(prior, blocks), _at(prior, against, blocks))
    data, weights, given = (
        _reusable(data),
        _reusable(weights),
        _shared([prior, against], covariates),
    )
    first, second = (
        list(read_blocks(belief, data, weights, missing, own))
        for belief, own in zip([prior, against], given, strict=True)
    )
    logs = tools.log_evidence(prior, first), tools.log_evidence(against, second)
    if sum(it.count for it in first) != sum(it.count for it in second):
        raise InvalidDataError("prior and against drop different rows as missing: drop them first")
    if len(first[0]) and _atoms(prior, first) != _atoms(against, second):
        raise UnsupportedError(
            f"of {prior.schema.name} and {against.schema.name}, one gives some rows a probability "
            "and the other a density, so their ratio would depend on the units"
        )
    return _difference(*logs)


@np.errstate(all="ignore")
def _at(prior: ConjugatePair, against: Any, blocks: list[Rows]) -> Real:
    """The log likelihood of the rows at a fixed value of the unknown."""
    parameter, total = prior.parameter, 0.0
    try:
        theta = parameter.checked_value(in_label_order(prior, against))
        batch = np.shape(parameter.log_density(theta))
        for rows in blocks:
            rows = _with_batch_axes(rows, len(batch))
            adapt(prior.likelihood(theta, **rows.covariates))  # refuses an impossible value
            total = total + np.sum(tools.log_likelihoods(prior, theta, rows), axis=0)
    except (ConjugateError, ArithmeticError) as error:
        raise InvalidPriorError(
            f"against is {against!r:.80}, but must be a belief or a value of the unknown: {error}"
        ) from error
    return total


def _with_batch_axes(rows: Rows, axes: int) -> Rows:
    added = (slice(None), *[None] * (1 + axes - len(rows.shape)))
    return attrs.evolve(rows[added], shape=(len(rows), *[1] * (len(added) - 1), *rows.shape[1:]))


@np.errstate(all="ignore")
def _atoms(belief: ConjugatePair, blocks: list[Rows]) -> str:
    """Which of these rows get a probability, and not a density."""
    law: Any = adapt(belief.likelihood(belief.parameter.centre(), **blocks[0][:1].covariates))
    if law.discrete:
        return "all"
    has_zeros = isinstance(law, Univariate) and not all(rows.x.all() for rows in blocks)
    return "zeros" if has_zeros and np.any(law.cdf(0.0) > law.cdf(-5e-324)) else "none"


@np.errstate(all="ignore")
def _difference(ours: Real, theirs: Real) -> Real:
    try:
        difference = np.subtract(ours, theirs)
    except ValueError:
        raise InvalidPriorError(
            f"against has batch shape {np.shape(theirs)}, but prior has {np.shape(ours)}"
        ) from None
    if np.isnan(difference).any():
        raise InvalidDataError("the data are impossible, or infinitely likely, under both models")
    return plain(difference)


def _reusable(column: Any) -> Any:
    return list(column) if isinstance(column, Iterator) else column


def _shared(beliefs: list[ConjugatePair], covariates: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each belief, the covariates that it declares, and any that none does, to be refused."""
    given = {name: _reusable(column) for name, column in covariates.items()}
    for special in filter(lambda it: it.overrides("log_likelihood"), beliefs):
        for name, other in product(given.keys() & special.covariates, beliefs):
            if name not in other.covariates:  # such as censoring: to ignore it misreads the data
                raise KeywordError(
                    f"{other.schema.name} has no covariate {name!r}, which changes what a row "
                    f"means to {special.schema.name}: the two would not see the same data"
                )
    declared = {name for belief in beliefs for name in belief.covariates}
    return [
        {
            name: it
            for name, it in given.items()
            if name in belief.covariates or name not in declared
        }
        for belief in beliefs
    ]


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

    @property
    def range(self) -> tuple[Real, Real]:
        """The lowest and the highest answer, element by element if an answer has several."""
        with suppress(ValueError):
            if (numbers := np.array(self.answers)).dtype.kind in "biuf":
                return plain(numbers.min(axis=0)), plain(numbers.max(axis=0))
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
        rows = list(zip((self.names or self.priors)[:SHOWN_ROWS], self.answers, strict=False))
        notes = []
        if all(isinstance(it, float) for it in self.answers):
            notes.append("The answer runs from {:.6g} to {:.6g}.".format(*self.range))
        return Table("Sensitivity to the prior", ["prior", "answer"], rows, notes, len(self))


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
        raise InvalidDataError(f"question is {question!r:.80}, but must be a function of a belief")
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
    return Sensitivity(names, tuple(beliefs), tuple(posteriors), tuple(map(question, posteriors)))


def _read_priors(priors: Any) -> tuple[tuple[Any, ...] | None, list[ConjugatePair]]:
    if isinstance(priors, ConjugatePair):
        priors = [priors[index] for index in np.ndindex(priors.batch_shape)]
    names = tuple(priors) if isinstance(priors, Mapping) else None
    members = priors.values() if isinstance(priors, Mapping) else priors
    beliefs = list(members) if np.iterable(members) else []
    if not beliefs:
        raise InvalidPriorError(f"priors is {priors!r:.80}, but must hold at least one belief")
    for key, belief in zip(names or range(len(beliefs)), beliefs, strict=True):
        tools.require_belief(f"priors[{key!r}]", belief)
    return names, beliefs
