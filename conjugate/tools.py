"""What a tool needs, beyond the public calls, to work for any family."""

from collections.abc import Mapping

from conjugate import saving, summary
from conjugate.beliefs.batches import (
    alike,
    cells,
    concatenate,
    require_belief,
    require_single,
    settled,
)
from conjugate.beliefs.batches import leaves as hyperparameters
from conjugate.beliefs.batches import map_leaves as map_hyperparameters
from conjugate.beliefs.properness import proper_members
from conjugate.combinators.mixture import LogShares
from conjugate.data.columns import Source, as_array, is_missing, unnested
from conjugate.data.names import require_same_order
from conjugate.data.reader import no_rows, read_blocks, read_covariates, read_row, read_rows
from conjugate.data.rows import BLOCK, Rows
from conjugate.data.schema import Field
from conjugate.evidence import censored, log_evidence, log_likelihoods, log_scores
from conjugate.numerics.arrays import (
    HUGE,
    Array,
    Seed,
    Shape,
    generator,
    plain,
    require_room,
    whole_number,
    widen,
)
from conjugate.numerics.branches import branch
from conjugate.numerics.elementwise import exp, identity, log_complement, quiet
from conjugate.numerics.fixed_rule import gauss_rule
from conjugate.numerics.functions import evaluate, map_values
from conjugate.numerics.quadrature import (
    integral,
    log_integral,
    quantile_edges,
)
from conjugate.numerics.roots import find_root, first_integer
from conjugate.predictive import predictive
from conjugate.probability.parameters import points, probabilities
from conjugate.probability.vectors.base import position
from conjugate.protocol import Belief, Family
from conjugate.shortcuts import (
    MISSING_POLICIES,
    as_one_row,
    event_shape,
    is_whole,
    summarize_blocks,
    with_defaults,
)
from conjugate.statistics.least_squares import LeastSquares, Triangle
from conjugate.summary import summarize_rows


def fields(family: type[Family] | Family) -> Mapping[str, Field]:
    """A family's declarations by name: each has ``keyword``, ``domain`` and ``is_constant``."""
    return family.schema.fields


absorb = quiet(summary.absorb)
row_statistics = quiet(summary.row_statistics)

__all__ = [
    "BLOCK",
    "HUGE",
    "MISSING_POLICIES",
    "Array",
    "Belief",
    "LeastSquares",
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
    "censored",
    "concatenate",
    "evaluate",
    "event_shape",
    "exp",
    "fields",
    "find_root",
    "first_integer",
    "gauss_rule",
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
    "map_values",
    "no_rows",
    "plain",
    "points",
    "position",
    "predictive",
    "probabilities",
    "proper_members",
    "quantile_edges",
    "quiet",
    "read_blocks",
    "read_covariates",
    "read_row",
    "read_rows",
    "require_belief",
    "require_room",
    "require_same_order",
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
