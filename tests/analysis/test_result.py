"""Results print as tables, and turn into data frames."""

import attrs
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest

import conjugate as cj
from conjugate.analysis.result import Result, Table


@attrs.frozen(repr=False)
class Squares(Result):
    names: list
    library: str | None = None

    def table(self):
        rows = [[name, np.int64(i), i * i / 3] for i, name in enumerate(self.names)]
        return Table(f"Squares of {self.names[0]}", ["name", "n", "third"], rows, self.names[:1])


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_frame_has_every_row_with_all_its_digits(library):
    result = Squares([f"row\n{i}" for i in range(100)])
    frame = nw.from_native(result.to_frame(library))
    assert frame.implementation.value == library
    assert frame.schema == {"name": nw.String, "n": nw.Int64, "third": nw.Float64}
    assert frame.rows() == [(f"row\n{i}", i, i * i / 3) for i in range(100)]
    assert "... and 60 more rows" in repr(result)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize(
    ("labels", "held"),
    [
        (["a", 1], ["a", "1"]),
        (["a", float("nan")], ["a", None]),
        ([("a", 1), ("b", 2)], ["('a', 1)", "('b', 2)"]),
        ([pd.Period("2024-01")], ["2024-01"]),
        ([pd.Interval(0, 5)], ["(0, 5]"]),
    ],
)
def test_labels_that_only_pandas_can_hold_become_text(library, labels, held):
    assert nw.from_native(Squares(labels).to_frame(library))["name"].to_list() == held


def test_a_frame_is_in_the_library_of_the_data_or_else_in_pandas():
    assert isinstance(Squares(["a"]).to_frame(), pd.DataFrame)
    assert isinstance(Squares(["a"], "polars").to_frame(), pl.DataFrame)
    assert isinstance(Squares(["a"], "polars").to_frame("pandas"), pd.DataFrame)
    with pytest.raises(cj.InvalidDataError, match="must be one of"):
        Squares(["a"]).to_frame("excel")


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("a\nb", r"a\nb"),
        ("a\r\tb", r"a\r\tb"),
        ("\x1b[2J", r"\x1b[2J"),
        ("a\x85\u2028b", r"a\x85\u2028b"),
        ("\u202eabc", r"\u202eabc"),
        ("Zürich 東京", "Zürich 東京"),
    ],
)
def test_a_label_stays_on_its_line(label, shown):
    lines = repr(Squares([label, "other"])).splitlines()
    assert len(lines) == 5
    assert lines[0] == f"Squares of {shown}"
    assert lines[2].startswith(shown)
    assert lines[4] == shown
    assert len(lines[1]) == len(lines[2]) == len(lines[3])
