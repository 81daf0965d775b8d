"""What a reader of a comparison must know before trusting its figures."""

from typing import Any

import numpy as np

from conjugate.analysis.arms.reading import Arms
from conjugate.analysis.arms.simulated import HEAVY_TAIL, SimulatedArms, has_heavy_tail
from conjugate.tools import quiet


@quiet
def notes_on(labels: list[Any], arms: Arms, sign: int) -> list[str]:
    """The notes on these arms. ``sign`` is -1 if smaller is better."""

    def named(flags: Any) -> str:
        found = [repr(label) for label, flag in zip(labels, flags, strict=True) if np.any(flag)]
        return ", ".join(found if len(found) <= 5 else [*found[:5], "..."])

    notes, is_infinite = [], ~np.isfinite(arms.means)
    if infinite := named(is_infinite):
        notes.append(
            f"What is ranked has no finite mean for {infinite}: its tail is too heavy, so an "
            "expected loss is infinite. Decide by P(best), quantiles and the capped loss."
        )
    if isinstance(arms, SimulatedArms):
        draws = [arm.draws for arm in arms.distributions]
        if heavy := named([*map(has_heavy_tail, draws)] & ~is_infinite):
            notes.append(f"For {heavy}, {HEAVY_TAIL}")
        near_zero = [has_heavy_tail(1 / it) for it in draws]
        if (is_tied := arms.best_and_winners(sign)[1] > 1).any():
            notes.append(
                f"In {is_tied.mean():.3%} of the draws the best arms were equal, and shared the "
                "win. If that is overflow or underflow, rank by a function on the log scale."
            )
    else:
        near_zero = [
            arm.log_density(0.0) > arm.log_density(arm.centre()) - 14 for arm in arms.distributions
        ]
        if arms.distributions[0].period:
            return ["Angles are written around the arms' mean direction."]
    if baselines := named(near_zero):
        notes.append(
            f"A baseline may be zero, or nearly: {baselines}. A lift or a ratio over it has a "
            "heavy tail and no mean to trust, but its quantiles are right."
        )
    return notes
