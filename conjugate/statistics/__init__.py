"""The ways in which sufficient statistics pool, each written once."""

from conjugate.statistics.bundle import Bundle
from conjugate.statistics.grouping import AllRows, EachGroup
from conjugate.statistics.least_squares import Fit, LeastSquares, Triangle, combine_estimates, refit
from conjugate.statistics.moments import Moments
from conjugate.statistics.pool import Over, Pool, concatenate, share, weigh
from conjugate.statistics.sums import Maximum, Sum, Tally
from conjugate.statistics.vector_moments import VectorMoments, add_scatter

__all__ = [
    "AllRows",
    "Bundle",
    "EachGroup",
    "Fit",
    "LeastSquares",
    "Maximum",
    "Moments",
    "Over",
    "Pool",
    "Sum",
    "Tally",
    "Triangle",
    "VectorMoments",
    "add_scatter",
    "combine_estimates",
    "concatenate",
    "refit",
    "share",
    "weigh",
]
