"""Pictures of beliefs and of results, for any family. They need the ``plot`` extra."""

from conjugate.teaching.plots.arms import plot_comparison, plot_shrinkage
from conjugate.teaching.plots.beliefs import plot_distribution, plot_update
from conjugate.teaching.plots.contours import plot_joint, plot_simplex
from conjugate.teaching.plots.diagnostics import plot_changepoints, plot_check
from conjugate.teaching.plots.predictives import plot_predictive
from conjugate.teaching.plots.stopping import plot_stopping
from conjugate.teaching.plots.trajectories import plot_trajectory

__all__ = [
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
]
