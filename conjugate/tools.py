"""What a tool needs, beyond the public calls, to work for any family."""

from conjugate import saving
from conjugate.beliefs.batches import (
    Belief,
    alike,
    cells,
    concatenate,
    proper_members,
    require_belief,
    require_single,
    settled,
)
from conjugate.beliefs.batches import absorbed as absorb
from conjugate.beliefs.batches import leaves as hyperparameters
from conjugate.beliefs.batches import map_leaves as map_hyperparameters
from conjugate.combinators.mixture import LogShares
from conjugate.data.columns import Source, as_array, is_missing, unnested
from conjugate.data.reader import as_one_row, no_rows, read_blocks, read_covariates, read_rows
from conjugate.data.rows import BLOCK, Rows
from conjugate.evidence import is_whole, log_evidence, log_likelihoods, log_scores
from conjugate.lineup import MISSING_POLICIES, event_shape, with_defaults
from conjugate.numerics.arrays import (
    Array,
    Seed,
    Shape,
    generator,
    plain,
    require_room,
    whole_number,
)
from conjugate.numerics.elementwise import HUGE, branch, exp, identity, log_complement, quiet
from conjugate.numerics.quadrature import (
    integral,
    log_integral,
    on_the_line,
    quantile_edges,
    widen,
)
from conjugate.numerics.roots import first_integer
from conjugate.probability.checks import points, probabilities
from conjugate.probability.continuous.base import Line
from conjugate.probability.continuous.von_mises import Circular
from conjugate.probability.mixtures.compound_kinds import CircularCompound
from conjugate.probability.vectors.base import position
from conjugate.statistics.least_squares import LeastSquares, Triangle
from conjugate.summary import contributions as row_statistics
from conjugate.summary import summarize_blocks, summarize_rows

__all__ = [
    "BLOCK",
    "HUGE",
    "MISSING_POLICIES",
    "Array",
    "Belief",
    "Circular",
    "CircularCompound",
    "LeastSquares",
    "Line",
    "LogShares",
    "Rows",
    "Seed",
    "Shape",
    "Source",
    "Triangle",
    "absorb",
    "alike",
    "as_array",
    "as_one_row",
    "branch",
    "cells",
    "concatenate",
    "event_shape",
    "exp",
    "first_integer",
    "generator",
    "hyperparameters",
    "identity",
    "integral",
    "is_missing",
    "is_whole",
    "log_complement",
    "log_evidence",
    "log_integral",
    "log_likelihoods",
    "log_scores",
    "map_hyperparameters",
    "no_rows",
    "on_the_line",
    "plain",
    "points",
    "position",
    "probabilities",
    "proper_members",
    "quantile_edges",
    "quiet",
    "read_blocks",
    "read_covariates",
    "read_rows",
    "require_belief",
    "require_room",
    "require_single",
    "row_statistics",
    "saving",
    "settled",
    "summarize_blocks",
    "summarize_rows",
    "unnested",
    "whole_number",
    "widen",
    "with_defaults",
]
