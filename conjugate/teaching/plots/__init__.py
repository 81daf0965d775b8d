"""Pictures of beliefs and of results, for any family. They need the ``plot`` extra."""

from conjugate.teaching.plots.beliefs import plot_distribution, plot_update
from conjugate.teaching.plots.observations import plot_predictive
from conjugate.teaching.plots.paths import plot_trajectory

__all__ = ["plot_distribution", "plot_predictive", "plot_trajectory", "plot_update"]
