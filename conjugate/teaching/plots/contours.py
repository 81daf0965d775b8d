"""Two unknowns at once, or three shares: the regions of highest density."""

from itertools import islice
from typing import Any

import numpy as np

from conjugate.analysis.extras import optional
from conjugate.analysis.unknowns import size_of
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.arguments import column, distribution_of, name_of, one_number
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.ranges import Span
from conjugate.tools import Array, quiet

REGIONS = {0.95: ":", 0.8: "--", 0.5: "-"}
"""The mass within each contour, and its line style."""

DRAWS = 100_000
DOTS = 300
MESH = 8000  # the draws between which contours are traced
CELLS = 200


@quiet
def plot_joint(belief: Any, ax: Axes | None = None, *, on: Any = None) -> Axes:
    """Draw the smallest regions that hold 50%, 80% and 95% of two unknowns, and a few draws.

    If there are just two unknowns the density is exact. Otherwise it is smoothed from draws.

    Parameters
    ----------
    belief
        A belief or a distribution, with several unknowns.
    ax
        The axes to draw on. Without them, a new figure is made.
    on
        Two marginals, as in ``["variance", ("coefficients", 1)]``. By default, the first two.

    Examples
    --------
    >>> from conjugate_families import NormalInverseGamma
    >>> ax = plot_joint(NormalInverseGamma(mean=0, kappa=5, alpha=6, beta=4))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('mean', 'variance')
    """
    whole = distribution_of("belief", belief)
    if len(first := [path for path, _ in islice(whole.marginals(), 2)]) < 2:
        raise UnsupportedError(f"{whole!r:.60} has no two marginals: use plot_distribution")
    if on is not None and not (isinstance(on, tuple | list) and len(on) == 2):
        raise InvalidDataError(f"on is {on!r}, but must name two marginals, such as {first}")
    marginals, paths = zip(*[one_number(whole, it) for it in on or first], strict=True)
    size = size_of(whole.centre())
    draws = whole.rvs(int(np.clip(50 * DRAWS // size, 2000, DRAWS)), random_state=0)
    x, y = (np.clip(column(whole, draws, path), -1e150, 1e150) for path in paths)
    names = [name_of(whole, path) for path in paths]
    if np.array_equal(x, y) or np.allclose(x + y, 1, rtol=0, atol=1e-14):
        raise UnsupportedError(f"{names[0]} settles {names[1]}: use plot_distribution")

    ax = canvas.axes(ax)
    spans = _draw_regions(ax, x, y, whole.log_density(draws) if size == 2 else None)
    for axis, span, marginal in zip("xy", spans, marginals, strict=True):
        canvas.set_range(ax, axis, *ranges.view(span, limits=marginal.support()))
    return canvas.finish(ax, names[0], names[1])


@quiet
def plot_simplex(belief: Any, ax: Axes | None = None) -> Axes:
    """Draw a belief about three shares in the triangle whose corners are the certainties.

    The regions are those of `plot_joint`. If they are tiny, the view closes in on them.

    Examples
    --------
    >>> from conjugate_families import DirichletCategorical
    >>> ax = plot_simplex(DirichletCategorical(alpha=[2, 3, 5], labels=["a", "b", "c"]))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('θ[b] − θ[a]', 'θ[c]')
    """
    whole = distribution_of("belief", belief)
    shares = whole.rvs(DRAWS, random_state=0) if whole.event_shape == (3,) else None
    if shares is None or shares.min() < 0 or not np.allclose(shares.sum(axis=-1), 1):
        raise UnsupportedError(
            f"the unknown of {belief!r:.60} is not three shares that add up to 1: use plot_joint"
        )

    ax, steps = canvas.axes(ax), [path[0] for path, _ in whole.marginals()]
    a, b, c = shares.T
    across, up = _draw_regions(ax, b - a, c, whole.log_density(shares))
    ax.fill([-1, 1, 0], [0, 0, 1], fill=False, edgecolor=canvas.BLACK)
    side = 0.6 * max(across[1] - across[0], 2 * (up[1] - up[0]))
    if side > 0.1:
        for x, y, step in zip([-1, 1, 0], [-0.06, -0.06, 1.05], steps, strict=True):
            ax.text(x, y, str(step), weight="bold", ha="center", va="center", **canvas.AS_TYPED)
        ax.set(xlim=(-1.25, 1.25), ylim=(-0.13, 1.12))
    else:
        canvas.set_range(ax, "x", *(np.mean(across) + side * np.array([-1, 1])))
        canvas.set_range(ax, "y", *(np.mean(up) + side * np.array([-0.5, 0.5])))
    ax.set_aspect(np.sqrt(3))  # an equilateral triangle
    first, second, third = (name_of(whole, (step,)) for step in steps)
    return canvas.finish(ax, f"{second} − {first}", third, "upper right")


def _draw_regions(ax: Any, x: Array, y: Array, logs: Array | None) -> list[Span]:
    """Draw each contour at the height that its share of the draws exceed. Return their extent.

    ``logs`` is the log density at each draw. Without it, the density is smoothed from the draws.
    """
    # In coordinates that lean with the draws, a thin ridge is a round hill.
    across, up = _standardised(x), _standardised(y)
    core = (abs(across) < 3) & (abs(up) < 3)
    up = _standardised(up - np.polyfit(across[core], up[core], 1)[0] * across)
    heights = _smoothed(across, up) if logs is None else logs
    top = heights[np.isfinite(heights)].max(initial=-np.inf)
    heights = np.where(np.isfinite(heights), heights, top)  # a draw was rounded onto a pole
    cuts = np.quantile(heights, [1 - mass for mass in REGIONS], method="lower")
    held = heights >= cuts[0]
    mesh = np.flatnonzero(~held | (np.arange(len(x)) < MESH))  # the outer draws enclose the rest
    corners = np.arcsinh([across[mesh], up[mesh]])  # far draws must not crowd the rest together
    triangles = optional("matplotlib.tri", "plot").Triangulation(*corners).triangles
    surface = x[mesh], y[mesh], triangles, heights[mesh]

    ax.plot(x[:DOTS], y[:DOTS], "o", color=canvas.GREY, ms=2, mew=0, zorder=1, label="draws")
    for (mass, dashes), cut in zip(REGIONS.items(), cuts, strict=True):
        if heights.min() + 1e-9 < cut < top:  # a flat density has none
            ax.tricontourf(*surface, [cut, top], colors=[canvas.BLUE], alpha=0.15)
            ax.tricontour(*surface, [cut], colors=canvas.BLUE, linestyles=dashes)
            label = canvas.percent(mass) + (", smoothed" if logs is None else "")
            ax.plot([], [], dashes, color=canvas.BLUE, label=label)
    return [ranges.view((it[held].min(), it[held].max())) for it in (x, y)]


def _standardised(values: Array) -> Array:
    """Less their median, and over the distance between their quartiles."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    canvas.require_drawable(high - low > 1000 * np.spacing(max(-low, high, 1e-150)))
    return np.asarray((values - median) / (high - low))


def _smoothed(x: Array, y: Array) -> Array:
    """The height of a blurred histogram at each of its draws, which are standardised."""
    from scipy.ndimage import gaussian_filter, map_coordinates

    edges = [np.linspace(*ranges.of_sample(it, tail=1e-4), CELLS + 1) for it in (x, y)]
    widths = np.array([cut[1] - cut[0] for cut in edges])
    surface = gaussian_filter(np.histogram2d(x, y, edges)[0], 1.2 * len(x) ** (-1 / 6) / widths)
    cells = [(x - edges[0][0]) / widths[0] - 0.5, (y - edges[1][0]) / widths[1] - 0.5]
    return np.asarray(map_coordinates(surface, cells, order=1, mode="nearest"))
