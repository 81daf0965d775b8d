"""All that a stream knows at one moment."""

import math
from typing import Generic, NamedTuple

from conjugate.beliefs.properness import impropriety
from conjugate.errors import ConvergenceError, ImproperPriorError
from conjugate.numerics.arrays import Real
from conjugate.protocol import Belief
from conjugate.streams.clock import Clock
from conjugate.streams.forgetting import Memory
from conjugate.streams.score import Score


class State(NamedTuple, Generic[Belief]):
    """It is replaced whole, so refused data leave no trace, and a reader never sees half a step."""

    prior: Belief
    clock: Clock
    memory: Memory
    posterior: Belief
    score: Score | None  # an improper prior has none

    def log_evidence(self) -> Real:
        """The score, or an error that says why there is none."""
        if self.score is None:
            raise ImproperPriorError(
                f"there is no score, as the prior is improper: {impropriety(self.prior)}"
            )
        if not isinstance(total := self.score.total(), float):
            return total.copy()
        if math.isnan(total):
            raise ConvergenceError("the log probability of some row could not be computed")
        return total
