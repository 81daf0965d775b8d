"""The real computation that a derivation describes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.statistics import Bundle, Moments, Pool, VectorMoments
from conjugate.teaching.derivation.formulas import PRIME, Values, evaluate, look_up, symbols
from conjugate.teaching.derivation.text import FamilyText
from conjugate.tools import LeastSquares, Rows, Triangle, summarize_blocks


@attrs.frozen(eq=False)
class Working:
    """One update. ``blocks`` holds the rows, and is None if only their summary was given."""

    prior: ConjugatePair
    posterior: ConjugatePair
    statistics: dict[str, Any]
    count: float
    blocks: Sequence[Rows] | None
    weighted: bool = False

    @classmethod
    def of_rows(cls, prior: ConjugatePair, blocks: Sequence[Rows]) -> Working:
        """The update on these rows."""
        weighted = any(it.weights is not None for it in blocks)
        working = cls.of_summary(prior, summarize_blocks(prior, blocks))
        return attrs.evolve(working, blocks=blocks, weighted=weighted)

    @classmethod
    def of_summary(cls, prior: ConjugatePair, summary: Summary, **keywords: Any) -> Working:
        """The update on a summary."""
        posterior = prior.update(summary, **keywords)
        return cls(prior, posterior, _figures(summary.statistics), summary.count, None)

    def values(self, text: FamilyText) -> Values:
        """What each symbol of the text stands for: prior, statistics and posterior."""
        values, after = text.values(self.prior), text.values(self.posterior)
        sources = values | self.statistics
        values |= {it.symbol: evaluate(it.source, sources) for it in text.data}
        for name in text.update:
            values[name + PRIME] = look_up(name, after, "hyperparameter")
        # A misspelt symbol would otherwise be displayed as if it were one more unknown.
        known = values | dict.fromkeys(["x", "pi", *text.belief, *self.prior.covariates])
        for formula in filter(None, [text.prior, text.row, text.likelihood, text.predictive]):
            for name in sorted(symbols(formula)):
                look_up(name, known, "symbol")
        return values


def _figures(pool: Pool) -> Any:
    """A pooled statistic as a textbook has it: sums of products in place of triangular factors."""
    if isinstance(pool, Bundle):
        return {name: _figures(it) for name, it in pool.pools.items()}
    if isinstance(pool, Moments):
        return {"count": pool.count, "mean": pool.mean, "squares": pool.squares}
    if isinstance(pool, VectorMoments):
        factor = pool.factor if np.ndim(pool.factor) == 2 else np.zeros((1, len(pool.mean)))
        return {"count": pool.count, "mean": pool.mean, "scatter": factor.T @ factor}
    if isinstance(pool, LeastSquares | Triangle):
        products = pool.value.T @ pool.value
        return {"gram": products[:-1, :-1], "cross": products[:-1, -1], "squares": products[-1, -1]}
    return pool.value


def flattened(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Nested statistics under dotted names."""
    flat: dict[str, Any] = {}
    for name, value in figures.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{part}": it for part, it in flattened(value).items()}
        else:
            flat[name] = value
    return flat
