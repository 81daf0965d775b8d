"""Two unknowns at once, or three shares: the regions of highest density."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.probability import Univariate
from conjugate.teaching.plots import canvas, ranges
from conjugate.teaching.plots.canvas import Axes
from conjugate.teaching.plots.choosing import Path, law_of, name_of, one_number, steps_into
from conjugate.teaching.plots.ranges import Span
from conjugate.tools import Array, position, quiet

REGIONS = {0.95: ":", 0.8: "--", 0.5: "-"}
"""The mass within each contour, and its line style."""

DRAWS = 100_000
DOTS = 300
CELLS = 200

Surface = Callable[[Array, Array], Array]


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
    law = law_of("belief", belief)
    if len(first := list(islice(_paths(law), 2))) < 2:
        raise UnsupportedError(f"{law!r:.60} has no two marginals: use plot_distribution")
    if on is not None and not (isinstance(on, tuple | list) and len(on) == 2):
        raise InvalidDataError(f"on is {on!r}, but must name two marginals, such as {first}")
    margins, paths = zip(*[one_number(law, it) for it in on or first], strict=True)
    theta, size = _draws(law)
    x, y = (_values(law, theta, path) for path in paths)
    names = [name_of(law, path) for path in paths]
    if np.array_equal(x, y) or np.allclose(x + y, 1, rtol=0, atol=1e-14):
        raise UnsupportedError(f"{names[0]} settles {names[1]}: use plot_distribution")
    order = 1 if np.array_equal(x, _values(law, theta, first[0])) else -1

    def exact(*grids: Array) -> Array:
        return np.asarray(law.log_density(_value(law, iter(grids[::order]), grids[0].shape)))

    ax = canvas.axes(ax)
    spans = _draw_regions(ax, x, y, exact if size == 2 else None)
    for axis, span, margin in zip("xy", spans, margins, strict=True):
        canvas.set_range(ax, axis, *ranges.view(span, limits=ranges.support(margin)))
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
    law = law_of("belief", belief)
    shares = _draws(law)[0] if law.event_shape == (3,) else None
    if shares is None or shares.min() < 0 or not np.allclose(shares.sum(axis=-1), 1):
        raise UnsupportedError(
            f"the unknown of {belief!r:.60} is not three shares that add up to 1: use plot_joint"
        )

    def exact(x: Array, y: Array) -> Array:
        return np.asarray(law.log_density(np.stack([(1 - x - y) / 2, (1 + x - y) / 2, y], -1)))

    ax, steps = canvas.axes(ax), steps_into(law)
    across, up = _draw_regions(ax, shares[:, 1] - shares[:, 0], shares[:, 2], exact)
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
    first, second, third = (name_of(law, (step,)) for step in steps)
    return canvas.finish(ax, f"{second} − {first}", third, "upper right")


def _paths(law: Any) -> Iterator[Path]:
    """The path to each marginal that is one number."""
    if isinstance(law, Univariate) or not hasattr(law, "marginal"):
        yield ()
        return
    for step in steps_into(law):
        yield from ((step, *rest) for rest in _paths(law.marginal(step)))


def _draws(law: Any) -> tuple[Any, int]:
    """Draws that are the same at each call, and how many numbers there are in one."""

    def size(theta: Any) -> int:
        return sum(map(size, theta.values())) if isinstance(theta, Mapping) else np.size(theta)

    numbers = size(law.centre())
    count = int(np.clip(50 * DRAWS // numbers, 2000, DRAWS))
    return law.rvs(count, random_state=0), numbers


def _values(law: Any, theta: Any, path: Path) -> Array:
    """The draws of one marginal. One index into a matrix means its diagonal."""
    while isinstance(theta, Mapping):
        law, theta, path = law.marginal(path[0]), theta[path[0]], path[1:]
    if path:
        labels = getattr(getattr(law, "components", [law])[0], "labels", None)
        theta = theta[:, *[position(path[0], theta.shape[1], labels)] * (theta.ndim - 1)]
    return np.asarray(np.clip(theta, -1e150, 1e150))


def _value(law: Any, numbers: Iterator[Array], shape: tuple[int, ...]) -> Any:
    """Values of the whole unknown, put together from its numbers in order."""
    if isinstance(law, Univariate):
        return next(numbers)
    parts = {step: _value(law.marginal(step), numbers, shape) for step in steps_into(law)}
    if law.event_shape:
        return np.stack(list(parts.values()), axis=-1).reshape(shape + law.event_shape)
    return parts


def _draw_regions(ax: Axes, x: Array, y: Array, exact: Surface | None) -> list[Span]:
    """Draw each contour at the height that its share of the draws exceed. Return their extent."""
    # The grid leans with the draws, so that it can resolve a thin ridge.
    (left, right), (bottom, top) = ranges.of_sample(x), ranges.of_sample(y)
    canvas.require_drawable(ranges.is_resolved(left, right) and ranges.is_resolved(bottom, top))
    core = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    middle, lean = np.median(x), np.corrcoef(x[core], y[core])[0, 1]
    slope = lean * y[core].std() / x[core].std() if abs(lean) > 0.9 else 0.0
    level = y - slope * (x - middle)
    if exact is None:
        across, up, surface, heights = _smoothed(x, level)
    else:
        heights = np.nan_to_num(exact(x, y), nan=np.inf, neginf=np.inf)  # rounded onto a pole
    cuts = np.quantile(heights, [1 - mass for mass in REGIONS], method="lower")
    held = (heights >= cuts[0]) & (heights > -np.inf)
    canvas.require_drawable(held.any())
    if exact is not None:
        across, up = (_grid(it[held]) for it in (x, level))
    grid_x, grid_level = np.meshgrid(across, up)
    grid_y = grid_level + slope * (grid_x - middle)
    surface = np.ma.masked_invalid(surface if exact is None else exact(grid_x, grid_y))

    ax.plot(x[:DOTS], y[:DOTS], "o", color=canvas.GREY, ms=2, mew=0, zorder=1, label="draws")
    for (mass, dashes), cut in zip(REGIONS.items(), cuts, strict=True):
        if surface.count() and surface.min() + 1e-9 < cut < surface.max():  # a flat one has none
            ax.contourf(
                grid_x, grid_y, surface, [cut, surface.max()], colors=[canvas.BLUE], alpha=0.15
            )
            ax.contour(grid_x, grid_y, surface, [cut], colors=canvas.BLUE, linestyles=dashes)
            label = canvas.percent(mass) + ", smoothed" * (exact is None)
            ax.plot([], [], dashes, color=canvas.BLUE, label=label)
    return [ranges.view((it[held].min(), it[held].max())) for it in (x, y)]


def _grid(values: Array) -> Array:
    """Points all across the values, and close together where they crowd."""
    even = np.linspace(*ranges.view((values.min(), values.max())), CELLS)
    return np.union1d(even, np.quantile(values, np.linspace(0, 1, CELLS // 2)))


def _smoothed(x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
    """A blurred histogram: the middles of its cells, its heights, and its height at each draw."""
    from scipy.ndimage import gaussian_filter

    edges = [np.linspace(*ranges.of_sample(it, tail=1e-4), CELLS + 1) for it in (x, y)]
    canvas.require_drawable(all(ranges.is_resolved(cut[0], cut[-1]) for cut in edges))
    blur = [
        1.2 * len(it) ** (-1 / 6) * np.ptp(np.quantile(it, [0.25, 0.75])) / (cut[1] - cut[0])
        for it, cut in zip((x, y), edges, strict=True)
    ]
    surface = gaussian_filter(np.histogram2d(x, y, edges)[0], np.nan_to_num(blur))
    cells = tuple(np.searchsorted(cut, it) for it, cut in zip((x, y), edges, strict=True))
    across, up = ((cut[1:] + cut[:-1]) / 2 for cut in edges)
    return across, up, surface.T, np.pad(surface, 1, constant_values=-np.inf)[cells]
