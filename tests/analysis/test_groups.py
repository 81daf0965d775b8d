import datetime as dt
import gc
import io
import pickle
import threading
import uuid
import weakref
from decimal import Decimal

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from conjugate.analysis.tables.grouping import summarize_groups
from tests.examples import EXAMPLES
from tests.tables import as_table

COIN = f.BetaBernoulli(alpha=1, beta=2)
NORMAL = f.NormalInverseGamma(mean=0, kappa=1, alpha=2, beta=3)
TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}
READERS = {"pandas": pd.read_csv, "polars": pl.read_csv, "pyarrow": pa.csv.read_csv}
GAMES = {"team": ["b", "a", "b", "c"], "hits": [1, 3, 2, 0], "at_bats": [4, 5, 6, 2]}
BY_TEAM = {"by": "team", "value": "hits", "trials": "at_bats"}


@pytest.fixture(params=TABLES)
def library(request):
    return request.param


@pytest.fixture
def table(library):
    return TABLES[library]


def coins(frame, **options):
    return cj.update_groups(COIN, frame, **{"by": "key", "value": "x", **options})


def columns_of(frame):
    return nw.from_native(frame).to_arrow().to_pydict()


def beside(key, x):
    """A table in the library of whichever argument is one of its columns."""
    for kind, build in [(pd.Series, pd.DataFrame), (pl.Series, pl.DataFrame), (object, pa.table)]:
        if isinstance(key, kind) or isinstance(x, kind):
            return build({"key": key, "x": x})


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_group_is_the_update_on_its_own_rows(name, table):
    prior, covariates = EXAMPLES[name]
    rng, given = np.random.default_rng(1), covariates(60)
    data = prior.simulate(60, rng=rng, **given)[1]
    key, weights = rng.geometric(0.3, 60) * 3, rng.integers(0, 3, 60) / 2
    columns, arguments = as_table(data, given)
    whole = table({"key": key, "w": weights, **columns})
    for frame in (whole, iter([whole[:7], whole[7:7], whole[7:50], whole[50:]])):
        groups = cj.update_groups(prior, frame, by="key", weights="w", **arguments)
        assert groups.labels == tuple(sorted(set(key)))
        for label, posterior in groups.items():
            rows = key == label
            own = {name: it[rows] if np.ndim(it) else it for name, it in given.items()}
            alone = prior.update(data[rows], weights=weights[rows], **own)
            assert cj.allclose(posterior, alone)


LOW_HIGH = [
    ("Z", "é"),
    ("", "a"),
    (-5, 3),
    (7, 2**62 + 1),
    (False, True),
    (-0.5, 2.0),
    (dt.date(2023, 12, 31), dt.date(2024, 1, 1)),
    (dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 9)),
    (dt.timedelta(1), dt.timedelta(2)),
    (Decimal("1.5"), Decimal("10.0")),
]


@pytest.mark.parametrize(("low", "high"), LOW_HIGH, ids=str)
def test_keys_are_sorted_python_values(low, high, table):
    groups = coins(table({"key": [high, low, high], "x": [1, 0, 1]}))
    assert [(type(it), it) for it in groups.labels] == [(type(low), low), (type(high), high)]
    assert (groups[low], groups[high]) == (COIN.update(0), COIN.update([1, 1]))
    assert columns_of(groups.to_frame())["key"] == [low, high]
    holed = table({"key": [high, None, low], "x": [1, 0, 1]})
    if high != 2**62 + 1 or table is not pd.DataFrame:  # pandas rounds it, to make room for NaN
        with pytest.raises(cj.InvalidDataError, match="column 'key', row 1 is missing"):
            coins(holed)
        assert (coins(holed, missing="drop").dropped, len(coins(holed, missing="drop"))) == (1, 2)


NANOSECONDS = np.array(["2024-01-02", "2024-01-01", "2024-01-02"], "datetime64[ns]")


@pytest.mark.parametrize(
    "key",
    [
        pd.Series(["b", "a", "b"], dtype=object),
        pd.Series(["b", "a", "b"], dtype="string"),
        pd.Series(["b", "a", "b"], dtype=pd.ArrowDtype(pa.string())),
        pd.Series(pd.Categorical(["b", "a", "b"], categories=["z", "b", "a"], ordered=True)),
        pd.Series([9, 4, 9], dtype="category"),
        pd.Series([127, -128, 127], dtype="Int8"),
        pd.Series([2**64 - 1, 2**64 - 2, 2**64 - 1], dtype="uint64"),
        pd.Series([0.0, -1.0, -0.0]),
        pd.Series(NANOSECONDS),
        pd.cut(pd.Series([8, 1, 9]), [0, 5, 10]),
        pd.Series(NANOSECONDS).dt.to_period("D"),
        pl.Series(["b", "a", "b"], dtype=pl.Categorical),
        pl.Series(["b", "a", "b"], dtype=pl.Enum(["z", "b", "a"])),
        pl.Series([255, 0, 255], dtype=pl.UInt8),
        pl.Series([2**100 + 1, 2**100, 2**100 + 1], dtype=pl.Int128),
        pl.Series([0.0, -1.0, -0.0]),
        pl.Series(NANOSECONDS),
        pa.chunked_array([pa.array(it).dictionary_encode() for it in (["b"], ["a", "b"])]),
        pa.DictionaryArray.from_arrays(pa.array([0, 1, 2], pa.uint8()), ["b", "a", "b", "z"]),
        pa.chunked_array([["b"], [], ["a", "b"]], pa.large_string()),
        pa.array(["b", "a", "b"], pa.string_view()),
        pa.array([0.0, -1.0, -0.0]),
        pa.array(NANOSECONDS),
    ],
    ids=lambda key: f"{type(key).__module__[:6]} {getattr(key, 'dtype', None) or key.type}",
)
def test_key_columns_as_the_libraries_hold_them(key):
    groups = coins(beside(key, [1, 0, 1]))
    assert list(groups.values()) == [COIN.update(0), COIN.update([1, 1])]
    assert len(groups.to_frame()) == 2


@pytest.mark.parametrize(
    "x",
    [
        *[pd.Series([1, 0, None], dtype=it) for it in ("Int8", "UInt64", "Float32", "boolean")],
        *[pd.Series([1, 0, None], dtype=it) for it in ("category", object, "int8[pyarrow]")],
        pd.Series([True, False, None]),
        pd.Series([True, False, None], dtype="bool[pyarrow]"),
        pd.Series([Decimal("1.0"), Decimal(0), None]),
        pd.Series([Decimal(1), Decimal(0), None], dtype=pd.ArrowDtype(pa.decimal128(9, 3))),
        pd.Series([1, 0, np.nan], dtype="Sparse[float]"),
        *[pl.Series([1, 0, None]).cast(it) for it in (pl.UInt8, pl.Int128, pl.Float32, pl.Boolean)],
        pl.Series([1, 0, None]).cast(pl.Decimal(20, 8)),
        pl.Series([1.0, 0.0, np.nan]),
        *[pa.array([1, 0, None]).cast(it) for it in (pa.int8(), pa.bool_(), pa.decimal128(38, 18))],
        pa.array([1, 0, None]).dictionary_encode(),
    ],
    ids=lambda x: f"{type(x).__module__[:6]} {getattr(x, 'dtype', None) or x.type}",
)
def test_value_columns_as_the_libraries_hold_them(x):
    frame = beside([5, 5, 6], x)
    with pytest.raises(cj.InvalidDataError, match=r"column 'x', row 2 is missing.*\"drop\""):
        coins(frame)
    groups = coins(frame, missing="drop")
    assert (dict(groups), groups.dropped) == ({5: COIN.update([1, 0])}, 1)
    assert "dropped for a missing value: 1" in repr(groups)
    assert dict(coins(frame[:2])) == dict(groups)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "bool", "uint64", "float32"])
def test_many_small_values_neither_overflow_nor_round(dtype, table):
    rng = np.random.default_rng(0)
    key, x = (
        rng.integers(-3, 3, 300_000).astype("int8"),
        rng.integers(0, 128, 300_000).astype(dtype),
    )
    prior = f.GammaPoisson(shape=1, rate=1)
    groups = cj.update_groups(prior, table({"key": key, "x": x}), by="key", value="x", exposure=2)
    for (label, posterior), count in zip(groups.items(), groups.count, strict=True):
        assert count == np.sum(key == label)
        assert posterior.shape == 1 + x[key == label].astype(int).sum()
        assert posterior.rate == 1 + 2 * count


def test_several_keys(table):
    day = dt.date(2024, 1, 1)
    frame = table({"a": ["y", "x", "y", None], "b": [9, 10**9, 2, 1], "c": [day] * 4, "x": [1] * 4})
    groups = coins(frame, by=["a", "b", "c"], missing="drop")
    assert groups.labels == (("x", 10**9, day), ("y", 2, day), ("y", 9, day))
    assert groups["y", 9, day] == COIN.update(1)
    assert columns_of(groups.to_frame())["b"] == [10**9, 2, 9]
    with pytest.raises(cj.InvalidDataError, match="column 'a', row 3 is missing"):
        coins(frame, by=["b", "a"])


def test_the_hour_that_a_clock_repeats_is_two_groups(library):
    hours = pd.date_range("2024-10-27 00:30", periods=2, freq="h", tz="UTC")
    arrow = pa.table({"key": hours.tz_convert("Europe/London"), "x": [0, 1]})
    frame = {"pandas": arrow.to_pandas(), "polars": pl.from_arrow(arrow), "pyarrow": arrow}[library]
    groups = cj.loads(cj.dumps(coins(frame)))
    assert groups.labels == tuple(hours)
    assert nw.from_native(groups.to_frame()).schema["key"].time_zone == "Europe/London"


def test_times_finer_than_a_label_are_refused(table):
    with pytest.raises(cj.InvalidDataError, match=r"column 'key'.*microseconds"):
        coins(table({"key": np.array([0, 1], "datetime64[ns]"), "x": [0, 1]}))


def test_errors_name_the_column_and_the_row_of_the_whole_table(table):
    x, key = np.zeros(400_000, int), np.arange(400_000) % 7
    x[[300_001, 399_999]] = 2
    with pytest.raises(cj.InvalidDataError, match=r"column 'x', row 300001 is 2, .*trials \(1\)"):
        coins(table({"key": key, "x": x}))
    with pytest.raises(cj.InvalidDataError, match="column 'x', row 300001 is 2"):
        coins(table({"key": key, "x": np.where(key == 0, np.nan, x)}), missing="drop")
    with pytest.raises(cj.InvalidDataError, match="column 'w', row 1 is -1"):
        coins(table({"key": [1, 1], "x": [0, 1], "w": [1, -1]}), weights="w")
    with pytest.raises(cj.InvalidDataError, match=r"^trials is -1"):
        coins(table({"key": [1, 1], "x": [0, 1]}), trials=-1)
    frame = table({"key": [1, 1], "y": [0, 1], "one": [1, 1], "t": [0.5, np.inf]})
    with pytest.raises(cj.InvalidDataError, match="column 't', row 1 is inf"):
        cj.update_groups(f.LinearRegression.reference(2), frame, "key", "y", design=["one", "t"])


def test_text_where_numbers_belong(library):
    frame = READERS[library](io.BytesIO(b"key,x\na,1\na,0\nb,unknown\n"))
    with pytest.raises(cj.InvalidDataError, match=r"column 'x', row 2 is 'unknown'"):
        coins(frame)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"by": "tema"}, "no column 'tema'; did you mean 'team'"),
        ({"trials": "atbats"}, "did you mean 'at_bats'"),
        ({"trails": "at_bats"}, "did you mean 'trials'"),
        ({"trials": np.ones(4)}, "name of a column"),
        ({"value": ["hits", "at_bats"]}, r"hits.*must have shape \(rows,\)"),
        ({"by": []}, "name of a column"),
        ({"by": ["team", "team"]}, "twice"),
        ({"missing": "skip"}, '"raise" or "drop"'),
        ({"frame": GAMES}, "got a dict"),
        ({"frame": [1, 2]}, "must be a pandas"),
        ({"prior": cj.stack([COIN, COIN])}, "is a batch"),
        ({"prior": f.BetaBernoulli}, "must be a belief"),
    ],
)
def test_bad_arguments(changes, complaint, table):
    with pytest.raises(cj.ConjugateError, match=complaint):
        cj.update_groups(**{"prior": COIN, "frame": table(GAMES), **BY_TEAM, **changes})


def test_keys_of_two_kinds_are_refused():
    with pytest.raises(cj.InvalidDataError, match="labels of one kind"):
        coins(pd.DataFrame({"key": [1, "1"], "x": [0, 1]}))
    with pytest.raises(cj.InvalidDataError, match="labels of one kind"):
        coins(pd.DataFrame({"key": [1], "x": [0]})).update(pd.DataFrame({"key": ["a"], "x": [0]}))


def test_vectors_by_label_and_in_one_column(table):
    prior = f.DirichletMultinomial(alpha=[1, 1], labels=["yes", "no"])
    frame = table({"key": [1, 1], "no": [1, 2], "yes": [10, 20], "both": [[10, 1], None]})
    assert cj.update_groups(prior, frame, "key", ["no", "yes"])[1].alpha.tolist() == [31, 4]
    assert cj.update_groups(prior, frame, "key", "both", missing="drop")[1].alpha.tolist() == [
        11,
        2,
    ]
    with pytest.raises(cj.InvalidDataError, match="'key', which is no label"):
        cj.update_groups(prior, frame, "key", ["no", "key"])


def test_to_frame_answers_in_the_callers_library(table):
    frame = table(GAMES)
    groups = cj.update_groups(COIN, frame, **BY_TEAM)
    assert type(groups.to_frame()) is type(frame)
    assert type(groups.to_frame(library="polars")) is pl.DataFrame
    found, law = columns_of(groups.to_frame(0.8)), stats.beta([4, 4, 1], [4, 9, 4])
    assert (found.pop("team"), found.pop("count")) == (["a", "b", "c"], [1, 2, 1])
    assert list(found) == ["mean", "sd", "low", "high"]
    np.testing.assert_allclose(list(found.values()), [law.mean(), law.std(), *law.interval(0.8)])
    assert columns_of(groups.to_frame(best="min"))["team"] == ["c", "b", "a"]
    assert columns_of(groups.to_frame(best="max"))["count"] == [1, 2, 1]
    assert "mean_key" in columns_of(coins(table({"mean": [1], "x": [1]}), by="mean").to_frame())


def test_ranking_a_joint_unknown_needs_on(table):
    groups = cj.update_groups(NORMAL, table(GAMES), by="team", value="hits")
    with pytest.raises(cj.UnsupportedError, match=r"several parts.*'mean'"):
        groups.to_frame(best="max")
    assert columns_of(groups.to_frame(on="mean"))["mean"] == pytest.approx([1.5, 1, 0])
    assert "NormalInverseGamma(mean=1.5" in repr(groups)
    line = f.LinearRegression(mean=[0], precision=[[1]], alpha=2, beta=2)
    groups = cj.update_groups(line, table(GAMES), by="team", value="hits", design=["at_bats"])
    with pytest.raises(cj.UnsupportedError, match=r"\('coefficients', 'at_bats'\)"):
        groups.to_frame(on="coefficients", best="max")
    assert columns_of(groups.to_frame(on=("coefficients", 0)))["mean"][0] == pytest.approx(15 / 26)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_frame_describes_every_number_of_the_unknown(name):
    prior, covariates = EXAMPLES[name]
    columns, arguments = as_table(prior.simulate(4, rng=0, **covariates(4))[1], covariates(4))
    groups = cj.update_groups(prior, pd.DataFrame({**columns, "key": 0}), "key", **arguments)
    found = groups.to_frame().filter(regex="mean$").iloc[0]
    draws = groups[0].parameter.rvs(4000, random_state=0)
    parts = draws.values() if isinstance(draws, dict) else [draws]
    numbers = np.column_stack([it.diagonal(0, 1, 2) if it.ndim == 3 else it for it in parts])
    assert len(found) == numbers.shape[1]
    assert np.all(abs(found - numbers.mean(axis=0)) < 0.1 * numbers.std(axis=0))


def test_columns_are_named_for_the_parts_of_the_unknown():
    groups = cj.update_groups(NORMAL, pd.DataFrame(GAMES), "team", "hits")
    assert list(groups.to_frame())[4:8] == ["mean_low", "mean_high", "variance_mean", "variance_sd"]
    dice = [f.DirichletCategorical(alpha=[1, a], labels=[7, 3]) for a in (1, 2)]
    mixed = cj.Mixture(components=dice, probabilities=[1, 0])
    found = cj.update_groups(mixed, pd.DataFrame({"key": [0], "x": 3}), "key", "x").to_frame()
    assert (found["7_mean"][0], found["3_mean"][0]) == pytest.approx((1 / 3, 2 / 3))


def test_hurdles_are_ranked_by_expected_value(table):
    shop = cj.Hurdle(occurrence=COIN, amount=f.GammaExponential(shape=2, rate=10))
    sales = table({"arm": list("aabb"), "spent": [5.0, 3.0, 0.0, 90.0]})
    groups = cj.update_groups(shop, sales, "arm", "spent")
    found = columns_of(groups.to_frame(best="max"))
    assert found["arm"] == ["b", "a"]
    # P(a sale), times the mean of 1 / rate
    expected = [2 / 5 * stats.invgamma.mean(3, scale=100), 3 / 5 * stats.invgamma.mean(4, scale=18)]
    assert found["expected_value"] == pytest.approx(expected)
    assert "expected_value" in repr(groups)


@pytest.mark.parametrize("name", ["*", "^a.*$"])
@pytest.mark.parametrize("keys", [["p", "q", "p"], [0.5, 1.5, 0.5]])
def test_a_polars_name_is_never_a_pattern(name, keys):
    frame = pl.DataFrame({"ab": 0, name: keys, "x": [1, 0, 1]})
    for form in frame, frame.lazy():
        assert list(coins(form, by=name).posterior.alpha) == [3, 1]


def test_columns_may_be_named_by_an_index_but_not_given_whole():
    frame, prior = pd.DataFrame(GAMES), f.DirichletMultinomial(alpha=[1, 1])
    assert list(cj.update_groups(prior, frame, "team", frame.columns[1:])["b"].alpha) == [4, 11]
    with pytest.raises(cj.InvalidDataError, match="trials is a whole Series, but must be the name"):
        cj.update_groups(COIN, frame, "team", "hits", trials=frame["at_bats"])


def test_improper_groups_are_marked_and_ranked_last(table):
    groups = cj.update_groups(f.NormalInverseGamma.reference(), table(GAMES), "team", "hits")
    found = columns_of(groups.to_frame(on="mean", best="max"))
    assert (found["team"], found["proper"]) == (["b", "a", "c"], [True, False, False])
    assert found["low"] == [pytest.approx(stats.t(1, 1.5, 0.5).ppf(0.025)), None, None]
    assert "still improper, and have no estimate: 2" in repr(groups)
    alone = cj.update_groups(groups.prior, table(GAMES), "at_bats", "hits")
    assert columns_of(alone.to_frame(on="mean"))["sd"] == [None] * 4


def test_tomorrows_table_brings_new_groups(table):
    today = cj.update_groups(COIN, table(GAMES)[:2], **BY_TEAM)
    assert today.update(table(GAMES)[2:]) == cj.update_groups(COIN, table(GAMES), **BY_TEAM)
    assert today.labels == ("a", "b")
    renamed = today.update(pd.DataFrame({"club": ["A"], "hits": [1]}), by="club", trials=1)
    assert (renamed.labels, renamed["A"]) == (("A", "a", "b"), COIN.update(1))
    assert pickle.loads(pickle.dumps(today)) == today


def test_another_prior_takes_the_place_of_the_first(table):
    groups, other = cj.update_groups(COIN, table(GAMES), **BY_TEAM), COIN.update([1, 1])
    assert groups.with_prior(other) == cj.update_groups(other, table(GAMES), **BY_TEAM)
    with pytest.raises(cj.InvalidDataError, match="BetaBernoulli"):
        groups.with_prior(NORMAL)


def test_no_rows_give_no_groups(table):
    for frame in (table(GAMES)[:0], iter([]), table({**GAMES, "team": [None] * 4})):
        groups = cj.update_groups(COIN, frame, **BY_TEAM, missing="drop")
        assert (len(groups), len(groups.to_frame()), groups.posterior.batch_shape) == (0, 0, (0,))
        assert repr(groups).startswith("0 groups")


def test_lookup_and_display():
    groups = coins(pl.LazyFrame({"key": ["<b>north", "south"], "x": [0, 1]}))
    assert ("south" in groups, "west" in groups, groups.get("west")) == (True, False, None)
    with pytest.raises(KeyError, match="did you mean 'south'"):
        groups["suoth"]
    assert "&lt;b&gt;north" in groups._repr_html_()


def test_cookie_cats_from_file_to_decision(library, shared_data):
    players = READERS[library](shared_data("cookie_cats.csv"))
    prior = f.BetaBernoulli(alpha=1, beta=1)
    result = cj.compare(cj.update_groups(prior, players, by="version", value="retention_7"))
    assert result.prob_best["gate_40"] == pytest.approx(0.000777338665, rel=1e-8)
    assert result.expected_loss["gate_40"] == pytest.approx(0.00820172596, rel=1e-8)


def test_single_values_are_not_taken_for_one_vector(table):
    prior = f.DirichletMultinomial(alpha=[1, 1, 1])
    with pytest.raises(cj.InvalidDataError, match="an observation is a vector"):
        cj.update_groups(prior, table({"key": [1, 1, 2], "x": [1, 2, 3]}), "key", "x")
    with pytest.raises(cj.InvalidDataError, match="an observation is a vector"):
        cj.fit_prior(prior, [1, 2, 3], groups=[1, 1, 2])


def test_long_identifiers_that_a_blank_turned_into_floats_are_refused():
    text = "key,x\n1234567890123456789,1\n1234567890123456788,0\n,1\n"
    frame = pd.read_csv(io.StringIO(text))
    with pytest.raises(cj.InvalidDataError, match="rounded to one"):
        coins(frame, missing="drop")
    with pytest.raises(cj.InvalidDataError, match="rounded to one"):
        cj.fit_prior(COIN, frame.x, frame.key, missing="drop")
    assert len(coins(pd.read_csv(io.StringIO(text), dtype={"key": "Int64"}), missing="drop")) == 2


def test_awkward_keys_in_every_library(library):
    moment = pd.Timestamp("2024-01-01T00:00+05:30")
    frame = pd.DataFrame({"mean": np.uint64(2**64 - 1), "mean_key": [moment], "x": 1})
    found = columns_of(coins(frame, by=["mean", "mean_key"]).to_frame(library=library))
    assert (found["mean_key"], found["mean_key_key"]) == ([2**64 - 1], [moment])
    bands = coins(frame.assign(key=pd.cut([1], [0, 5]))).to_frame(library="pyarrow")
    assert columns_of(bands)["key"] == ["(0, 5]"]
    with pytest.raises(cj.UnsupportedError, match="pyarrow cannot hold these labels"):
        coins(frame.assign(key=[2**70])).to_frame(library="pyarrow")


def test_a_finished_table_is_freed_at_once():
    frame = pd.DataFrame(GAMES)
    alive = weakref.ref(frame)
    gc.disable()
    try:
        cj.update_groups(COIN, iter([frame]), **BY_TEAM)
        del frame
        assert alive() is None
    finally:
        gc.enable()


def test_arrow_keys_that_are_encoded_in_pieces():
    names = [[f"{half} {i // 2}" for i in range(200)] + [None] for half in "ab"]
    small = pa.dictionary(pa.int8(), pa.string())
    for key in pa.chunked_array(names), pa.chunked_array([pa.array(it, small) for it in names]):
        groups = coins(pa.table({"key": key, "x": np.arange(402) % 2}), missing="drop")
        assert groups.labels == tuple(sorted({*names[0], *names[1]} - {None}))
        assert (set(groups.values()), groups.dropped) == ({COIN.update([0, 1])}, 2)


def parquet_dictionary(values):
    """As Parquet yields it: in chunks, each with a dictionary of its own."""
    return pa.chunked_array([pa.array(it).dictionary_encode() for it in (values[:2], values[2:])])


@pytest.mark.parametrize(("a", "b"), [("a", "b"), (7, 3)])
def test_nulls_in_a_chunked_dictionary_column_are_missing(a, b):
    column, die = parquet_dictionary([a, None, None, b]), f.DirichletCategorical
    prior, frame = die(alpha=[1, 1], labels=[a, b]), pa.table({"one": [1] * 4, "c": column})
    for by, value, start in ("one", "c", prior), ("c", "one", COIN):
        with pytest.raises(cj.InvalidDataError, match="column 'c', row 1 is missing"):
            cj.update_groups(start, frame, by, value)
    assert list(cj.update_groups(prior, frame, "one", "c", missing="drop")[1].alpha) == [2, 2]
    groups = cj.update_groups(COIN, frame, "c", "one", missing="drop")
    assert dict(groups) == {a: COIN.update(1), b: COIN.update(1)}
    with pytest.raises(cj.InvalidDataError, match=r"groups\[1\] is missing"):
        cj.fit_prior(COIN, [1, 0, 1, 0], groups=column)


def test_a_row_without_a_key_is_dropped_whatever_it_holds(table):
    frame = table({"key": ["a", "a", None], "x": [1, 0, 500], "w": [2, 1, -1]})
    assert dict(coins(frame, missing="drop")) == {"a": COIN.update([1, 0])}
    assert dict(coins(frame, weights="w", missing="drop")) == {"a": COIN.update([1, 1, 0])}


def test_a_prior_adopts_the_names_of_columns_and_matches_them_afterwards(table):
    rng = np.random.default_rng(0)
    columns = {"key": [0, 1] * 10, "c": np.ones(20), "t": rng.random(20), "y": rng.random(20)}
    frame, prior = table(columns), f.LinearRegression.reference(2)
    whole = cj.update_groups(prior, frame, "key", "y", design=["c", "t"])
    first = cj.loads(cj.dumps(cj.update_groups(prior, frame[:9], "key", "y", design=["c", "t"])))
    assert whole.prior.labels == whole[0].labels == whole.with_prior(prior)[0].labels == ("c", "t")
    assert cj.allclose(first.update(frame[9:], design=["t", "c"]).posterior, whole.posterior)
    assert "coefficients_t_mean" in columns_of(whole.to_frame())
    with pytest.raises(cj.InvalidDataError, match="'key', which is no label"):
        first.update(frame, design=["c", "key"])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"key": 0, "x": [1.0, 2.0], "shop": pd.Categorical([7, 3])}),
        pl.DataFrame(
            {"key": 0, "x": [1.0, 2.0], "shop": pl.Series(["7", "3"], dtype=pl.Categorical)}
        ),
        pa.table({"key": [0, 0], "x": [1.0, 2.0], "shop": pa.array([7, 3]).dictionary_encode()}),
    ],
    ids=TABLES,
)
@pytest.mark.parametrize("design", [["shop"], ["key", "shop"], "shop"], ids=str)
def test_a_categorical_design_column_is_refused(frame, design):
    prior = f.LinearRegression.reference(len(design) if type(design) is list else 1)
    with pytest.raises(cj.InvalidDataError, match=r"'shop'.*encode"):
        cj.update_groups(prior, frame, "key", "x", design=design)


def test_no_thread_needs_to_start(table, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    frame = table({"key": ["b", "a", "b"], "x": [1, 0, 1]})
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert dict(coins(frame)) == {"a": COIN.update(0), "b": COIN.update([1, 1])}


def test_uuid_keys(library):
    low, high = uuid.UUID(int=1), uuid.UUID(int=2**127)
    frame = pa.table({"key": pa.array([high.bytes, low.bytes, None], pa.uuid()), "x": [1, 0, 1]})
    groups = cj.loads(cj.dumps(coins(frame, missing="drop")))
    assert dict(groups) == {low: COIN.update(0), high: COIN.update(1)}
    assert len(groups.to_frame(library=library)) == 2


@pytest.mark.parametrize("dtype", [">i2", ">i8", ">u4", ">f8", ">M8[s]", ">m8[ns]"])
def test_big_endian_keys(dtype):
    native = np.array([9000, 1000, 9000]).astype(dtype[1:])
    key = native.astype(dtype)
    expected = coins(pd.DataFrame({"key": native, "x": [1, 0, 1]}))
    assert coins(pd.DataFrame({"key": key, "x": np.array([1, 0, 1], ">i4")})) == expected
    assert summarize_groups(COIN, [1, 0, 1], key, None, "raise", {}).labels == expected.labels


@pytest.mark.parametrize(
    "key",
    [
        pa.array([0, 1], pa.time64("ns")),
        pa.array([0, 1], pa.duration("ns")),
        pa.array([0, 1], pa.timestamp("ns", "UTC")).dictionary_encode(),
        pl.Series([0, 1]).cast(pl.Time),
        pl.Series([0, 1]).cast(pl.Duration("ns")),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array([0, 1], pa.time64("ns")))),
        pd.Series(np.array([0, 1], "m8[ns]"), dtype="category"),
        pd.Series([pd.Timestamp(0), pd.Timestamp(1)], dtype=object),
        np.array([0, 1], "M8[ns]"),
        np.array([0, 1], "m8[ps]"),
    ],
    ids=lambda key: f"{type(key).__module__[:6]} {getattr(key, 'dtype', None) or key.type}",
)
def test_times_that_differ_only_in_nanoseconds_never_merge(key):
    with pytest.raises(cj.InvalidDataError, match="nanoseconds"):
        summarize_groups(COIN, [0, 1], key, None, "raise", {})
    if not isinstance(key, np.ndarray):
        with pytest.raises(cj.InvalidDataError, match="nanoseconds"):
            coins(beside(key, [0, 1]))


def test_labels_in_another_order_than_their_rows_are_refused():
    frame = pd.DataFrame(GAMES)
    with pytest.raises(cj.InvalidDataError, match="different orders"):
        cj.fit_prior(COIN, frame.hits, frame.team.sort_values(), trials=frame.at_bats)


def test_hurdles_with_infinite_means_are_ranked_by_their_medians():
    amount = f.LogNormal(log_mean=0, kappa=0.1, alpha=2, beta=1)
    shop, spread = cj.Hurdle(occurrence=COIN, amount=amount), np.tile([0.9, 1.1], 5)
    spent = {"a": np.zeros(1000), "b": 0.2 * spread, "c": 2 * spread, "d": 11 * spread}
    sales = pd.concat(pd.DataFrame({"arm": arm, "spent": it}) for arm, it in spent.items())
    groups = cj.update_groups(shop, sales, "arm", "spent")
    found = groups.to_frame(best="max")
    assert (list(found.arm), list(groups.to_frame(best="min").arm)) == (list("dcba"), list("abcd"))
    assert np.isinf(found.expected_value).all()
    draws = groups["d"].quantity(groups["d"].parameter.rvs(20_000, random_state=1))
    assert found["median"][0] == pytest.approx(np.median(draws), rel=0.02)


def test_a_chunk_may_hold_no_vector_at_all(table):
    chunks = [table({"key": [1], "counts": [cell]}) for cell in ([1, 2], None)]
    prior = f.DirichletMultinomial(alpha=[1, 1])
    groups = cj.update_groups(prior, chunks, "key", "counts", missing="drop")
    assert (groups[1], groups.dropped) == (prior.update([1, 2]), 1)
