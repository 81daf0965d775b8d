"""Each row as predicted without it: from all the other rows, or from the earlier ones.

The statistics of those rows come from scans, merged. Nothing is subtracted, so a wild row leaves
no trace in its own prediction.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.criticism.sample import Sample, on_one_turn
from conjugate.analysis.series import all_rows, each_row, no_data
from conjugate.errors import UnsupportedError
from conjugate.probability import Univariate
from conjugate.statistics import Pool, concatenate
from conjugate.tools import BLOCK, Array, Rows, log_scores, proper_members

MAX_INTEGRATED = 2000
"""The most rows whose predictive distribution is found by quadrature."""


def leave_one_out(prior: ConjugatePair, rows: Rows) -> Array | None:
    """Each row's weighted log predictive density given the others, if all of those are proper."""
    blocks, nothing = _blocks(prior, rows), no_data(prior)
    later = [nothing]  # the statistic of the last 0, 1, ... blocks
    for block in blocks[:0:-1]:
        later.append(later[-1].merge(all_rows(prior, block)))
    scores = []
    for block, before in zip(blocks, _earlier(prior, blocks), strict=True):
        after = concatenate([later.pop(), each_row(prior, block)[:0:-1]]).scan(len(block))[::-1]
        beliefs = prior.absorb(**before.merge(after).value)
        if not proper_members(beliefs, block.shape).all():
            return None
        score = log_scores(beliefs, attrs.evolve(block, weights=None))
        scores.append(score if block.weights is None else score * block.weights)
    return np.concatenate(scores)


def sequential_pit(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Some rows' positions, and where each fell in the distribution predicted from earlier rows.

    Under the model these values are independent and uniform. Rows that follow an improper belief
    have none, and without a closed-form predictive only `MAX_INTEGRATED` rows are used.
    """
    rows, found = sample.rows, []
    stride = 1
    if sample.posterior.closed_form_predictive(**rows[:1].covariates) is None:
        stride = -(-len(rows) // MAX_INTEGRATED)
    blocks, first = _blocks(prior, rows), 0
    for block, before in zip(blocks, _earlier(prior, blocks), strict=True):
        positions = first + np.arange(len(block))
        wanted = proper_members(prior.absorb(**before.value), block.shape) & (
            positions % stride == 0
        )
        first += len(block)
        if wanted.any():
            beliefs = tools.absorb(prior, before[wanted].value, (int(wanted.sum()),))
            values = _transformed(beliefs, sample, positions[wanted], rng)
            found.append((positions[wanted], values))
    if not found:
        return np.zeros(0, np.intp), rows.x[:0]
    positions, values = map(np.concatenate, zip(*found, strict=True))
    return positions, values


def _blocks(prior: ConjugatePair, rows: Rows) -> list[Rows]:
    step = max(2 * BLOCK // tools.cells(prior), 16)
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def _earlier(prior: ConjugatePair, blocks: list[Rows]) -> Iterator[Pool]:
    """Block by block, the statistic of all the rows before each row."""
    so_far = no_data(prior)
    for block in blocks:
        path = concatenate([so_far, each_row(prior, block)]).scan(len(block) + 1)
        yield path[:-1]
        so_far = path[-1:]


def _transformed(
    beliefs: ConjugatePair, sample: Sample, positions: Array, rng: np.random.Generator
) -> Array:
    """The distribution function at each row: a uniform draw, where the row allows a range."""
    rows = attrs.evolve(sample.rows, covariates=sample.plain_covariates)[positions]
    law = beliefs.predictive(**rows.covariates)
    if isinstance(law, Univariate):
        low, high = _range(law, on_one_turn(beliefs, rows.x, law.centre()))
        if (censored := sample.censored[positions]).any():
            bounds = (high, 1.0) if sample.is_above else (0.0, high)
            low, high = np.where(censored, bounds[0], low), np.where(censored, bounds[1], high)
    elif hasattr(law, "element") and rows.x.ndim == 2:
        ranges = [_range(part, x) for (_, part), x in zip(law.marginals(), rows.x.T, strict=True)]
        low, high = np.transpose(ranges, (1, 2, 0))
    else:
        raise UnsupportedError("the predictive of this family has no distribution function")
    values: Array = low + (high - low) * rng.random(rows.x.shape)
    return values


def _range(law: Any, x: Array) -> tuple[Array, Array]:
    """P(X < x) and P(X <= x). They differ at an atom, and atoms lie on whole numbers."""
    high = np.exp(law.log_tail(x, False))
    if not (x % 1 == 0).any():
        return high, high
    return np.exp(law.log_tail(x - 1 if law.discrete else np.nextafter(x, -np.inf), False)), high
