"""Ways to read back what a plot drew, and a check of the one that does arithmetic."""

import io
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure


def new_axes():
    return Figure().subplots()


def drawn(ax, start):
    """The one artist whose label starts so."""
    artists = [*ax.lines, *ax.patches, *ax.collections]
    (found,) = [it for it in artists if (it.get_label() or "").startswith(start)]
    return found


def curve(ax, start):
    return np.asarray(drawn(ax, start).get_data(), float)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def area(shaded, scale=np.asarray):
    total = 0.0
    for path in shaded.get_paths():
        x, y = scale(path.vertices[:, 0]), path.vertices[:, 1]
        total += abs(np.trapezoid(y, x))
    return total


def rendered(ax):
    """Each piece of plain text in the finished picture. Mathematics would come out in bits."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    return {it.text for it in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def test_the_area_of_a_triangle():
    assert area(new_axes().fill_between([1, 2, 4], [0, 2, 0])) == pytest.approx(3)
