"""What a tool needs, beyond the public calls, to work for any family.

The library's own analyses and plots stand on these names. The manual's page on writing a tool
lists them.
"""

from collections.abc import Mapping

from conjugate import saving, summary
from conjugate.beliefs.batches import alike, cells, concatenate, require_belief, require_single
from conjugate.beliefs.batches import leaves as hyperparameters
from conjugate.beliefs.batches import map_leaves as map_hyperparameters
from conjugate.beliefs.properness import proper_members
from conjugate.data.columns import Source, as_array, is_missing
from conjugate.data.names import require_same_order
from conjugate.data.reader import no_rows, read_blocks, read_covariates, read_row, read_rows
from conjugate.data.rows import Rows
from conjugate.data.schema import Field
from conjugate.evidence import censored, log_evidence, log_likelihoods, log_scores
from conjugate.numerics.arrays import Array, Seed, Shape, generator, require_room, whole_number
from conjugate.numerics.elementwise import log_complement, quiet
from conjugate.numerics.fixed_rule import gauss_rule
from conjugate.numerics.functions import evaluate, map_values
from conjugate.numerics.quadrature import log_integral, quantile_edges
from conjugate.numerics.roots import find_root, first_integer
from conjugate.predictive import predictive
from conjugate.protocol import Family
from conjugate.summary import summarize_rows

absorb = quiet(summary.absorb)
row_statistics = quiet(summary.row_statistics)


def fields(family: type[Family] | Family) -> Mapping[str, Field]:
    """A family's declarations by name: each has ``keyword``, ``domain`` and ``is_constant``."""
    return family.schema.fields


__all__ = [
    "Array",
    "Rows",
    "Seed",
    "Shape",
    "Source",
    "absorb",
    "alike",
    "as_array",
    "cells",
    "censored",
    "concatenate",
    "evaluate",
    "fields",
    "find_root",
    "first_integer",
    "gauss_rule",
    "generator",
    "hyperparameters",
    "is_missing",
    "log_complement",
    "log_evidence",
    "log_integral",
    "log_likelihoods",
    "log_scores",
    "map_hyperparameters",
    "map_values",
    "no_rows",
    "predictive",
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
    "summarize_rows",
    "whole_number",
]
