"""Scaffolding for callers that have not yet moved to `ranked`."""

from collections.abc import Callable

import numpy as np

from conjugate.analysis import unknowns
from conjugate.analysis.arms import simulated
from conjugate.analysis.result import share_error
from conjugate.errors import TooLargeError
from conjugate.tools import Array, Shape

MAX_CONFIDENCE = 0.999
_BLOCK = 2**17
Sampled, draws_of = simulated.Sampled, unknowns.draws_of


def sampled_probabilities(
    happens: Callable[[Array, Shape], Array], count: int, confidence: float, least: int = 64
) -> tuple[Array, Array]:
    """The probabilities of ``count`` events, and their standard errors, for a stopping decision.

    ``happens(events, (draws, len(events)))`` simulates those with these indices. Each gets
    ``least`` draws, and more while it is too near ``confidence``, or its complement, to call.
    """
    if confidence > MAX_CONFIDENCE:
        raise TooLargeError(
            f"confidence is {confidence}, but must be at most {MAX_CONFIDENCE} where a function "
            "of the unknown is simulated"
        )
    hits, tried, unsettled = np.zeros(count), np.zeros(count), np.arange(count)
    done, wanted = 0, least
    while len(unsettled) and done < 3 * least / min(1 - confidence, 0.05):
        draws = min(wanted - done, _BLOCK)
        for block in np.array_split(unsettled, -(-len(unsettled) // (_BLOCK // draws))):
            hits[block] += happens(block, (draws, len(block))).sum(axis=0)
        tried[unsettled] = done = done + draws
        margin = np.abs(np.abs(hits[unsettled] / done - 0.5) + 0.5 - confidence)
        unsettled = unsettled[margin < 4 * np.sqrt(confidence * (1 - confidence) / done) + 1 / done]
        wanted = 4 * done
    return hits / tried, share_error(hits / tried, tried)
