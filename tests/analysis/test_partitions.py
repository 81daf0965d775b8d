import datetime as dt
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import conjugate as cj
import conjugate_families as f

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

PRIOR = f.NormalInverseGamma(mean=1e9, kappa=1, alpha=2, beta=3)
ARGUMENTS = {"by": ["shop", "till"], "value": "x", "missing": "drop"}

STREAM_1E8_ROWS = """
import numpy as np, pandas as pd
import conjugate as cj
from conjugate_families import BetaBernoulli

rng, prior = np.random.default_rng(0), BetaBernoulli(alpha=1, beta=1)
key = rng.integers(0, 10**5, 10**6)
chunks = (pd.DataFrame({"key": (key + i) % 10**5, "x": key % 2}) for i in range(100))
groups = cj.update_groups(prior, chunks, by="key", value="x")
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(len(groups), int(groups.count.sum()), int(peak) * 1024)
"""


def sales(rows=4000):
    rng = np.random.default_rng(0)
    shops = [f"shop {it}" for it in np.sort(rng.integers(0, 30, rows))]
    # In sixteenths, which have so few digits that any CSV parser reads them exactly.
    x = np.where(rng.random(rows) < 0.01, np.nan, np.round(16 * rng.normal(1e9, 1, rows)) / 16)
    return pd.DataFrame({"shop": shops, "till": rng.integers(0, 3, rows), "x": x})


def assert_as_in_memory(groups):
    expected = cj.update_groups(PRIOR, sales(), **ARGUMENTS)
    assert (groups.labels, groups.dropped) == (expected.labels, sales().x.isna().sum())
    assert groups.count.tolist() == expected.count.tolist()
    assert cj.allclose(groups.posterior, expected.posterior, rtol=1e-12)


def test_chunks_of_a_file_and_record_batches(tmp_path):
    sales().to_csv(tmp_path / "sales.csv")
    with pd.read_csv(tmp_path / "sales.csv", chunksize=333) as chunks:
        assert_as_in_memory(cj.update_groups(PRIOR, chunks, **ARGUMENTS))
    batches = pa.Table.from_pandas(sales()).to_reader(max_chunksize=500)
    assert_as_in_memory(cj.update_groups(PRIOR, batches, **ARGUMENTS))


def test_whole_keys_that_one_chunk_holds_as_floats():
    chunks = [pd.DataFrame({"key": key, "x": 1.0}) for key in ([1, 2], [2, None, 3])]
    groups = cj.update_groups(PRIOR, chunks, by="key", value="x", missing="drop")
    assert groups.to_frame(on="mean", library="polars")["count"].to_list() == [1, 2, 1]


def test_the_first_bad_row_is_counted_from_the_start_of_the_whole():
    frame = sales()
    frame.loc[[2777, 3900], "x"] = np.inf
    chunks = (frame[start : start + 100] for start in range(0, 4000, 100))
    for pieces in (chunks, dd.from_pandas(frame, npartitions=11)):
        with pytest.raises(cj.InvalidDataError, match="column 'x', row 2777 is inf"):
            cj.update_groups(PRIOR, pieces, **ARGUMENTS)
    with pytest.raises(cj.InvalidDataError, match="did you mean 'shop'"):
        cj.update_groups(PRIOR, dd.from_pandas(frame), by="shpo", value="x")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_1e8_rows_stream_through_under_500_mb():
    output = subprocess.check_output([sys.executable, "-c", STREAM_1E8_ROWS], timeout=300)
    groups, rows, peak = map(int, output.split())
    assert (groups, rows) == (10**5, 10**8)
    assert peak < 500e6


def test_two_worker_processes_and_the_loss_of_one(tmp_path):
    frame, mark = sales(), tmp_path / "lost"

    def partition(number):
        """The first worker to reach partition 10 ends there, with all that it had summarised."""
        (tmp_path / f"{os.getpid()}.pid").touch()
        if number == 10 and not mark.exists():
            mark.touch()
            os._exit(1)
        return frame[250 * number : 250 * (number + 1)]

    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    quiet = {"dashboard_address": None, "silence_logs": 50, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(**options, **quiet) as cluster, distributed.Client(cluster):
        groups = cj.update_groups(PRIOR, dd.from_pandas(frame, npartitions=9), **ARGUMENTS)
        assert_as_in_memory(groups)
        assert type(groups.to_frame(on="mean")) is pd.DataFrame
        pieces = dd.from_pandas(frame.x.dropna(), npartitions=5).to_delayed()
        total = sum(dask.compute(*map(dask.delayed(PRIOR.summarize), pieces)))
        assert cj.allclose(PRIOR.update(total), PRIOR.update(frame.x, missing="drop"), rtol=1e-12)
        failing = dd.from_map(partition, range(16), meta=frame[:0])
        assert_as_in_memory(cj.update_groups(PRIOR, failing, **ARGUMENTS))
    workers = {int(path.stem) for path in tmp_path.glob("*.pid")}
    assert mark.exists()
    assert len(workers) >= 2
    assert os.getpid() not in workers


@pytest.mark.parametrize(("by", "value"), [("day", "x"), ("x", "flag"), ("flag", "x")])
def test_columns_that_dask_has_turned_into_text(by, value):
    days = [dt.date(2024, 1, it) for it in (1, 2, 1)]
    frame = pd.DataFrame({"day": days, "flag": [True, None, False], "x": [1, 0, 1]})
    coin = f.BetaBernoulli(alpha=1, beta=1)
    for make in dd.from_pandas, lambda it: dd.from_map(lambda _: it, [0]):
        with pytest.raises(cj.InvalidDataError, match="convert-string"):
            cj.update_groups(coin, make(frame), by, value, missing="drop")
        with dask.config.set({"dataframe.convert-string": False}):
            groups = cj.update_groups(coin, make(frame), by, value, missing="drop")
        assert groups == cj.update_groups(coin, frame, by, value, missing="drop")
        as_text = make(frame.assign(day=frame.day.astype(str).astype(object)))
        assert cj.update_groups(coin, as_text, "day", "x").labels == ("2024-01-01", "2024-01-02")


def test_a_prior_adopts_names_in_dask_too():
    frame, prior = sales().assign(one=1), f.LinearRegression.reference(2)
    arguments = {"by": "shop", "value": "x", "missing": "drop", "design": ["till", "one"]}
    groups = cj.update_groups(prior, dd.from_pandas(frame, npartitions=5), **arguments)
    assert groups.prior.labels == groups.posterior.labels == ("till", "one")
    expected = cj.update_groups(prior, frame, **arguments).posterior.mean
    np.testing.assert_allclose(groups.posterior.mean, expected, atol=1e-5, rtol=0)
