"""Several named statistics, pooled as one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

from conjugate.numerics.arrays import Real, Shape
from conjugate.statistics.pool import Over, Pool


class Bundle(Pool):
    """What a family's ``statistics`` returns. Its value is the keywords of ``absorb``."""

    __slots__ = ("pools",)

    def __init__(self, pools: Mapping[str, Pool]) -> None:
        self.pools = pools

    @property
    def value(self) -> dict[str, Any]:
        return {name: pool.value for name, pool in self.pools.items()}

    @property
    def can_fade(self) -> bool:
        return all(pool.can_fade for pool in self.pools.values())

    def merge(self, other: Bundle) -> Bundle:
        merged = {}  # a stream does this for every row, and a loop is quicker than a comprehension
        for name, pool in self.pools.items():
            merged[name] = pool.merge(other.pools[name])
        return Bundle(merged)

    def scaled(self, weight: Real) -> Bundle:
        return Bundle({name: pool.scaled(weight) for name, pool in self.pools.items()})

    def pooled(self, over: Over) -> Bundle:
        return Bundle({name: pool.pooled(over) for name, pool in self.pools.items()})

    def expanded(self, shape: Shape) -> Bundle:
        return Bundle({name: pool.expanded(shape) for name, pool in self.pools.items()})

    def scan(self, rows: int, fade: Real = 1.0) -> Bundle:
        return Bundle({name: pool.scan(rows, fade) for name, pool in self.pools.items()})

    def map(self, function: Callable[..., Real], *others: Any) -> Self:
        mapped = {}
        for name, pool in self.pools.items():
            theirs = [other.pools[name] for other in others] if others else ()
            mapped[name] = pool.map(function, *theirs)
        return type(self)(mapped)
