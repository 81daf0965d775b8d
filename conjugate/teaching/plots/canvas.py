"""What every plot shares: its axes, its colours and its text."""

import re
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugate.analysis.extras import optional
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.teaching.plots.arguments import require
from conjugate.teaching.rounding import digits
from conjugate.tools import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any

# The palette of Okabe and Ito, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK = COLOURS
GREY = "#777777"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which a label is never read as mathematics."""

MOST_NAMES = 30
"""More names than this fit neither along an axis nor in a legend."""

_LARGEST, _NARROWEST = 1e305, 1e-280  # an axis past these overflows, or is silently widened
_COMPACT: dict[str, Any] = {"fontsize": "small", "columnspacing": 1, "handletextpad": 0.4}
_UNLABELLED = re.compile(r"(_child\d+|_nolegend_)?")


def axes(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new figure."""
    if ax is None:
        new: Axes = optional("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
        new.spines[["top", "right"]].set_visible(False)
        return new
    require("ax", ax, optional("matplotlib.axes", "plot").Axes, "matplotlib, as one Axes")
    return ax


def style(index: int) -> dict[str, Any]:
    """The colour and dashes of the curve with this number. The first 35 all differ."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def note(ax: Axes, text: str) -> None:
    """Add a line of text to the legend."""
    ax.plot([], [], linestyle="none", label=text)


def upright(ax: Axes, x: Any, **style: Any) -> None:
    """Mark places on the horizontal axis with lines that stop short of the legend."""
    usual: dict[str, Any] = {"color": BLACK, "linewidth": 1, "linestyle": "--"}
    ax.vlines(x, 0, 0.84, transform=ax.get_xaxis_transform(), **usual | style)


def finish(ax: Axes, xlabel: str, ylabel: str, legend_at: Any = "best", columns: int = 1) -> Axes:
    """Label the axes, and list each labelled artist in a legend."""
    ax.set_xlabel(xlabel, **AS_TYPED)
    ax.set_ylabel(ylabel, **AS_TYPED)
    drawn: list[Any] = [*ax.lines, *ax.patches, *ax.collections]
    named = [it for it in drawn if not _UNLABELLED.fullmatch(it.get_label() or "")][:MOST_NAMES]
    if named:
        # The text goes in afterwards, since matplotlib may drop a label that starts with "_".
        legend = ax.legend(named, ["."] * len(named), loc=legend_at, ncols=columns, **_COMPACT)
        legend.get_frame().set_linewidth(0)
        legend.set_in_layout(False)
        for text, artist in zip(legend.get_texts(), named, strict=True):
            text.set(text=artist.get_label(), **AS_TYPED)
    return ax


def require_drawable(condition: Any) -> None:
    """Refuse numbers that would give a false picture, or break matplotlib's own arithmetic."""
    if not condition:
        raise UnsupportedError(
            "there is nothing to draw within the range and precision of a float: "
            "the numbers are too large, too small or too close together"
        )


def set_range(ax: Axes, axis: Any, low: float, high: float, log: bool = False) -> None:
    """Set the limits of "x" or "y". A narrow range gets few ticks, in full if they fit."""
    require_drawable(max(-low, high) < _LARGEST and high - low > _NARROWEST)
    ax.set(**{f"{axis}lim": (low, high)})
    if log:
        ax.set(**{f"{axis}scale": "log"})
    if getattr(ax, f"get_{axis}scale")() == "linear" and digits(low, high) > 4:
        ax.ticklabel_format(axis=axis, useOffset=digits(low, high) > 8)
        ax.locator_params(axis=axis, nbins=4)


def whole_ticks(ax: Axes, axis: Any) -> None:
    """Put the ticks of "x" or "y" at whole numbers."""
    if getattr(ax, f"get_{axis}scale")() == "linear":
        ax.locator_params(axis=axis, integer=True, min_n_ticks=1)


def name_ticks(axis: Any, names: Sequence[Any]) -> None:
    """Write the names at 0, 1, 2 and so on, if they fit."""
    if len(names) <= MOST_NAMES:
        texts = [str(name) for name in names]
        size = {"fontsize": "x-small"} if len(texts) > 15 else {}
        crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 60
        axis.set_ticks(range(len(texts)), texts, rotation=90 if crowded else 0, **AS_TYPED | size)


def place_rows(ax: Any, index: Any, count: int) -> tuple[Array, str]:
    """Where each of the caller's rows lies on the horizontal axis, and the name of that axis.

    Rising times or numbers lie at their values. Any other index only names some of the ticks.
    """
    if index is None:
        whole_ticks(ax, "x")
        return np.arange(count, dtype=float), "row"
    try:
        values, name = np.asarray(index), getattr(index, "name", None)
    except ValueError:
        raise InvalidDataError("each row must have one time or name, not a list") from None
    is_time = values.dtype.kind == "M" or all(isinstance(it, date) for it in values)
    if (is_time or values.dtype.kind in "iuf") and (values[1:] >= values[:-1]).all():
        with optional("matplotlib", "plot").rc_context({"date.converter": "concise"}):
            ax.xaxis.update_units(values)
        return np.asarray(ax.convert_xunits(values), float), name or ("time" if is_time else "row")
    ticks = thinned(count, 5)
    ax.set_xticks(ticks, [f"{values[k]!s:.16}" for k in ticks], **AS_TYPED)
    return np.arange(count, dtype=float), name or "row"


def thinned(count: int, most: int = 1000) -> Array:
    """Evenly spaced indices, the first and the last included. 1,000 is about one to a pixel."""
    return np.asarray(np.linspace(0, count - 1, min(count, most)).round().astype(int))


def between(low: float, high: float) -> str:
    """A range in words."""
    return " to ".join(f"{float(f'{end:.{digits(low, high)}g}'):.15g}" for end in (low, high))


def percent(mass: float) -> str:
    """A probability that the user chose, as a percentage."""
    return f"{100 * mass:.10g}%"


def equals(probability: float) -> str:
    """The end of a statement of probability, which is never rounded to a certainty."""
    return "> 0.999" if probability > 0.999 else f"= {probability:.3g}"
