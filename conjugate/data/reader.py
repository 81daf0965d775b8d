"""A caller's data as `Rows`: all at once, or in blocks that keep memory small."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugate.data.columns import Source, as_array
from conjugate.data.rows import BLOCK, Rows
from conjugate.domains import real
from conjugate.errors import InvalidDataError
from conjugate.lineup import Lineup, event_shape, with_defaults
from conjugate.numerics.arrays import Real

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair


def read_rows(
    belief: ConjugatePair,
    data: Any,
    weights: Any = None,
    missing: str = "raise",
    covariates: Mapping[str, Any] = {},
    *,
    paired: bool = False,
) -> Rows:
    """All the rows at once. If ``paired``, the row axis is also the belief's first batch axis."""
    table = Lineup(belief, data, weights, missing, covariates, paired)
    return table.checked(0, table.shape[0])


def read_blocks(
    belief: ConjugatePair,
    data: Any,
    weights: Any = None,
    missing: str = "raise",
    covariates: Mapping[str, Any] = {},
    *,
    in_order: bool = True,
    first_row: int = 0,
) -> Iterator[Rows]:
    """The rows in one or more blocks, so that no large array is made.

    Unless ``in_order``, equal rows may come as one with a weight. Errors count rows from
    ``first_row``.
    """
    for piece in _pieces(belief, data, [weights, *covariates.values()]):
        table = Lineup(belief, piece, weights, missing, covariates, first_row=first_row)
        rows = table.shape[0]
        first_row += rows
        if not in_order and rows > 1000 and (tallied := table.tallied()):
            yield tallied
            continue
        step = max(min(BLOCK, 8 * BLOCK // table.width), 16)
        for start in range(0, max(rows, 1), step):
            yield table.checked(start, start + step)


def as_one_row(
    belief: ConjugatePair, x: Any, weights: Any, covariates: Mapping[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """One observation with its weight and covariates, given the row axis that they lack."""

    def lifted(name: str, value: Any) -> Any:
        array = as_array(value, Source(name))
        return array[None] if array.ndim else value

    x = as_array(belief.observation.arrange(x, Source("x"), belief.known), Source("x"))
    one = belief.batch_shape + event_shape(belief.observation, belief.known)
    if x.ndim not in (0, len(one)):
        raise InvalidDataError(
            f"x has shape {x.shape}, but one observation has shape {one}; extend takes many"
        )
    weights = None if weights is None else lifted("weights", weights)
    return lifted("x", x), weights, {name: lifted(name, it) for name, it in covariates.items()}


def no_rows(belief: ConjugatePair) -> Rows:
    """An empty table that suits the belief."""
    return read_rows(belief, [])


def read_covariates(belief: ConjugatePair, n: int, given: Mapping[str, Any]) -> dict[str, Real]:
    """Covariates for ``n`` rows that are yet to be observed."""
    shape = (n, *[1] * len(belief.batch_shape), *event_shape(belief.observation, belief.known))
    table = Lineup(belief, np.broadcast_to(0.0, shape), None, "raise", with_defaults(belief, given))
    table.columns["x"].domain = real
    return table.checked(0, n).covariates


def _pieces(belief: ConjugatePair, data: Any, others: Sequence[Any]) -> Iterator[Any]:
    """A generator or a long list is converted piece by piece, if no other column must keep step."""
    is_long = isinstance(data, Iterator) or (isinstance(data, list | tuple) and len(data) > BLOCK)
    if not is_long or belief.observation.axes or any(hasattr(it, "__iter__") for it in others):
        yield data
        return
    remaining = iter(data)
    yield list(islice(remaining, BLOCK))
    while piece := list(islice(remaining, BLOCK)):
        yield piece
