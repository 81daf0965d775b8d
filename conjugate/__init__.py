"""Exact Bayesian inference with conjugate priors."""

from importlib import import_module
from typing import TYPE_CHECKING

from conjugate.beliefs.batches import stack
from conjugate.beliefs.equality import allclose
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
from conjugate.numerics.arrays import Numbers, Real
from conjugate.pair import ConjugatePair
from conjugate.protocol import Covariate, constant, hyperparameter
from conjugate.registry import families, family, register
from conjugate.summary import Summary

if TYPE_CHECKING:
    from conjugate.analysis.arms.comparing import Comparison, Comparisons, compare
    from conjugate.analysis.criticism.checking import CheckReport, check
    from conjugate.analysis.criticism.priors import Sensitivity, log_bayes_factor, sensitivity
    from conjugate.analysis.describing import Description, describe
    from conjugate.analysis.segments.detector import ChangepointDetector
    from conjugate.analysis.segments.segmentation import Segmentation, changepoints
    from conjugate.analysis.shrinkage.empirical_bayes import fit_prior
    from conjugate.analysis.tables.groups import Groups, update_groups
    from conjugate.analysis.trials.decisions import Boundary, OperatingCharacteristics, Outcome
    from conjugate.analysis.trials.optimal import Plan, optimal_stopping
    from conjugate.analysis.trials.planning import ComparisonPlan, plan_comparison
    from conjugate.analysis.trials.stopping import StoppingRule
    from conjugate.combinators.hurdle import Hurdle
    from conjugate.combinators.mixture import Mixture
    from conjugate.exponential import ExponentialFamily
    from conjugate.saving.documents import dumps, load, loads, save
    from conjugate.sequential import SequentialUpdater
    from conjugate.teaching.derivation import explain
    from conjugate.teaching.plots import (
        plot_changepoints,
        plot_check,
        plot_comparison,
        plot_distribution,
        plot_joint,
        plot_predictive,
        plot_shrinkage,
        plot_simplex,
        plot_stopping,
        plot_trajectory,
        plot_update,
    )

__version__ = "0.2.0"
__all__ = [
    "BatchIndexError",
    "Boundary",
    "ChangepointDetector",
    "CheckReport",
    "Comparison",
    "ComparisonPlan",
    "Comparisons",
    "ConjugateError",
    "ConjugatePair",
    "ConvergenceError",
    "Covariate",
    "Description",
    "DuplicateFamilyError",
    "ExponentialFamily",
    "FamilyDefinitionError",
    "Groups",
    "Hurdle",
    "ImproperPriorError",
    "InvalidDataError",
    "InvalidFileError",
    "InvalidPriorError",
    "KeywordError",
    "MissingExtraError",
    "Mixture",
    "Numbers",
    "OperatingCharacteristics",
    "Outcome",
    "Plan",
    "Real",
    "Segmentation",
    "Sensitivity",
    "SequentialUpdater",
    "StoppingRule",
    "Summary",
    "TooLargeError",
    "UnknownFamilyError",
    "UnknownNameError",
    "UnsupportedError",
    "allclose",
    "changepoints",
    "check",
    "compare",
    "constant",
    "describe",
    "dumps",
    "explain",
    "families",
    "family",
    "fit_prior",
    "hyperparameter",
    "load",
    "loads",
    "log_bayes_factor",
    "optimal_stopping",
    "plan_comparison",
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
    "register",
    "save",
    "sensitivity",
    "stack",
    "update_groups",
]

# These load on first use, so that a simple question starts quickly.
_LAZY = {
    "combinators.hurdle": ["Hurdle"],
    "combinators.mixture": ["Mixture"],
    "exponential": ["ExponentialFamily"],
    "sequential": ["SequentialUpdater"],
    "saving.documents": ["dumps", "load", "loads", "save"],
    "analysis.arms.comparing": ["Comparison", "Comparisons", "compare"],
    "analysis.trials.stopping": ["StoppingRule"],
    "analysis.trials.optimal": ["Plan", "optimal_stopping"],
    "analysis.trials.decisions": ["Boundary", "OperatingCharacteristics", "Outcome"],
    "analysis.trials.planning": ["ComparisonPlan", "plan_comparison"],
    "analysis.criticism.checking": ["CheckReport", "check"],
    "analysis.criticism.priors": ["Sensitivity", "log_bayes_factor", "sensitivity"],
    "analysis.segments.segmentation": ["Segmentation", "changepoints"],
    "analysis.describing": ["Description", "describe"],
    "analysis.segments.detector": ["ChangepointDetector"],
    "analysis.tables.groups": ["Groups", "update_groups"],
    "analysis.shrinkage.empirical_bayes": ["fit_prior"],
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


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # so that a checker still catches a misspelt name

    def __getattr__(name):
        if name not in _HOME:
            raise AttributeError(f"module 'conjugate' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"conjugate.{_HOME[name]}"), name)
        return value
