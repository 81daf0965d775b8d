"""Exact Bayesian inference with conjugate priors."""

from importlib import import_module
from typing import Any

from conjugate.batches import allclose, stack
from conjugate.errors import (
    BatchIndexError,
    ConjugateError,
    ConvergenceError,
    DuplicateFamilyError,
    FamilyDefinitionError,
    ImproperPriorError,
    InvalidDataError,
    InvalidFileError,
    InvalidPriorError,
    KeywordError,
    MissingExtraError,
    TooLargeError,
    UnknownFamilyError,
    UnknownNameError,
    UnsupportedError,
)
from conjugate.fields import Covariate, constant, hyperparameter
from conjugate.numeric import Real
from conjugate.pair import ConjugatePair
from conjugate.registry import families, family, register
from conjugate.sequential import SequentialUpdater
from conjugate.summary import Summary

__version__ = "0.1.0"
__all__ = [
    "BatchIndexError",
    "ConjugateError",
    "ConjugatePair",
    "ConvergenceError",
    "Covariate",
    "DuplicateFamilyError",
    "FamilyDefinitionError",
    "ImproperPriorError",
    "InvalidDataError",
    "InvalidFileError",
    "InvalidPriorError",
    "KeywordError",
    "MissingExtraError",
    "Real",
    "SequentialUpdater",
    "Summary",
    "TooLargeError",
    "UnknownFamilyError",
    "UnknownNameError",
    "UnsupportedError",
    "allclose",
    "constant",
    "families",
    "family",
    "hyperparameter",
    "register",
    "stack",
]

# These load on first use, so that a simple question starts quickly.
_LAZY = {
    "combinators.hurdle": ["Hurdle"],
    "combinators.mixture": ["Mixture"],
    "saving": ["dumps", "load", "loads", "save"],
    "analysis.comparing": ["compare"],
    "analysis.stopping": ["StoppingRule"],
    "analysis.optimal": ["optimal_stopping"],
    "analysis.planning": ["plan_comparison"],
    "analysis.checking": ["check"],
    "analysis.priors": ["log_bayes_factor", "sensitivity"],
    "analysis.segmentation": ["changepoints"],
    "analysis.detector": ["ChangepointDetector"],
    "analysis.groups": ["Groups", "update_groups"],
    "analysis.empirical": ["fit_prior"],
    "teaching.derivation": ["explain"],
    "teaching.plots": [
        "plot_changepoints",
        "plot_check",
        "plot_comparison",
        "plot_distribution",
        "plot_joint",
        "plot_predictive",
        "plot_shrinkage",
        "plot_simplex",
        "plot_stopping",
        "plot_trajectory",
        "plot_update",
    ],
}
_HOME = {name: module for module, names in _LAZY.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'conjugate' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"conjugate.{_HOME[name]}"), name)
    return value
