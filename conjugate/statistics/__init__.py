"""The ways in which sufficient statistics pool, each written once."""

from conjugate.statistics.bundle import Bundle
from conjugate.statistics.moments import Moments
from conjugate.statistics.over import AllRows, EachGroup, Over
from conjugate.statistics.pool import Pool, concatenate, share, weigh
from conjugate.statistics.sums import Maximum, Sum, Tally

__all__ = [
    "AllRows",
    "Bundle",
    "EachGroup",
    "Maximum",
    "Moments",
    "Over",
    "Pool",
    "Sum",
    "Tally",
    "concatenate",
    "share",
    "weigh",
]
