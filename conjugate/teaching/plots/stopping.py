"""When a rule or a plan stops, and the path that some data took."""

from contextlib import suppress
from numbers import Real
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.trials.decisions import Boundary, Outcome
from conjugate.analysis.trials.optimal import Plan
from conjugate.analysis.trials.stopping import StoppingRule
from conjugate.errors import KeywordError, TooLargeError, UnsupportedError
from conjugate.teaching.plots import canvas
from conjugate.teaching.plots.arguments import require
from conjugate.teaching.plots.canvas import Axes
from conjugate.tools import Array, quiet

REGIONS: dict[str, dict[str, Any]] = {
    "accept": {"color": canvas.BLUE, "alpha": 0.35, "lw": 0, "label": "accept"},
    "reject": {"color": canvas.RED, "alpha": 0.35, "lw": 0, "label": "reject", "hatch": "//"},
    "go_on": {"color": canvas.GREY, "alpha": 0.12, "lw": 0, "label": "go on"},
}

MOST_LOOKS = 5000
"""A rule that looks more often is drawn by its probabilities, as its boundary is slow to find."""


@quiet
def plot_stopping(
    rule: StoppingRule | Plan,
    data: Any = None,
    ax: Axes | None = None,
    *,
    prior: ConjugatePair | None = None,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Axes:
    """Draw where a rule or a plan accepts, rejects and goes on, and the path of the data.

    For counts, the regions are drawn by the number of observations and their total. Where those
    two do not settle the matter, the probability of the claim is drawn between its two limits.

    Parameters
    ----------
    rule
        A `StoppingRule`, or the plan from `optimal_stopping`.
    data, weights, missing, **covariates
        As for its ``run``.
    ax
        The axes to draw on. Without them, a new figure is made.
    prior
        The belief that a rule starts from. A plan has its own.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> rule, prior = StoppingRule(below=0.3, max_n=100), BetaBernoulli(alpha=5, beta=5)
    >>> plot_stopping(rule, [0] * 100, prior=prior).lines[0].get_label()
    'data: accept after 19'
    """
    require("rule", rule, StoppingRule | Plan, "StoppingRule or optimal_stopping")
    given: dict[str, Any] = {"weights": weights, "missing": missing, **covariates}
    boundary: Boundary | None = None
    if isinstance(rule, Plan):
        if prior is not None and prior != rule.prior:
            raise KeywordError(f"prior is {prior!r:.80}, but the plan was made for {rule.prior!r}")
        outcome = rule.run([] if data is None else data, **given)
        boundary = rule.boundary
    elif prior is None:
        raise KeywordError("a StoppingRule holds no belief: give prior=")
    elif data is None:
        outcome, boundary = None, rule.boundary(prior, **covariates)
    else:
        outcome = rule.run(prior, data, **given)
        looks = rule.max_n or outcome.n + outcome.n // 4 + 1
        are_alike = weights is None and all(isinstance(it, Real) for it in covariates.values())
        if are_alike and looks <= MOST_LOOKS:
            with suppress(UnsupportedError, TooLargeError):
                boundary = attrs.evolve(rule, max_n=looks).boundary(prior, **covariates)

    ax = canvas.axes(ax)
    if boundary is None:
        assert isinstance(rule, StoppingRule) and outcome is not None  # noqa: PT018
        return _draw_probabilities(ax, rule.confidence, outcome)
    _draw_boundary(ax, boundary, 0 if outcome is None else outcome.totals.max())
    if outcome is not None and data is not None:
        _draw_path(ax, outcome, outcome.totals)
    return canvas.finish(ax, "observations", "total of the observations", "upper left")


def _draw_boundary(ax: Axes, boundary: Boundary, highest: float) -> None:
    """Each total is a cell one unit high. The view ends a little beyond where the run goes on."""
    reached = np.flatnonzero(~np.isnan(boundary.go_on[:, 0])).max(initial=0) + 1
    last = min(len(boundary.n) - 1, max(reached + reached // 10, 10))
    shown = canvas.thinned(last + 1)
    n = boundary.n[shown]
    edges = np.concatenate([[-0.5], (n[1:] + n[:-1]) / 2, [last + 0.5]]).repeat(2)[1:-1]
    needed = [boundary.go_on[shown], boundary.accept[shown, :1], boundary.reject[shown, :1]]
    totals = np.column_stack(needed)
    top = 1.3 * totals[np.isfinite(totals)].max(initial=highest) + 1
    for name, style in REGIONS.items():
        low, high = np.minimum(getattr(boundary, name)[shown], top + 1).repeat(2, axis=0).T
        ax.fill_between(edges, low - 0.5, high + 0.5, **style)
    ax.set(xlim=(-0.5, last + 0.5), ylim=(-0.5, top))
    canvas.whole_ticks(ax, "x")
    canvas.whole_ticks(ax, "y")


def _draw_probabilities(ax: Axes, confidence: float, outcome: Outcome) -> Axes:
    """The scale is that of log odds, so that a limit such as 0.999 is clear of the edge."""
    end, doubt = max(1.05 * outcome.n, 1), 1 - confidence
    least = max(doubt**2, doubt / 100, 1e-15)
    ax.set(xlim=(0, end), ylim=(least, 1 - least))
    ax.set_yscale("logit")
    ax.set_yticks([doubt, 0.5, confidence], [f"{doubt:.6g}", "0.5", f"{confidence:.15g}"])
    ax.minorticks_off()
    ax.fill_between([0, end], confidence, 1 - least, **REGIONS["accept"])
    ax.fill_between([0, end], least, doubt, **REGIONS["reject"])
    _draw_path(ax, outcome, np.clip(outcome.scores, least, 1 - least))
    canvas.whole_ticks(ax, "x")
    return canvas.finish(ax, "observations", outcome.score_name)


def _draw_path(ax: Axes, outcome: Outcome, heights: Array) -> None:
    n, label = canvas.thinned(len(heights), 5000), f"data: {outcome.decision} after {outcome.n:,}"
    ax.plot(n, heights[n], "o-", color=canvas.BLACK, markevery=[-1], clip_on=False, label=label)
