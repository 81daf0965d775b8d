"""Forgetting by time, against one weighted update for each moment."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES

PRIOR = f.GammaPoisson(shape=2, rate=0.5)
HOUR, START = dt.timedelta(hours=1), dt.datetime(2024, 1, 1)
RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(4, 150)
HOURS = RNG.choice([0, 1, 2, 5, 8760], 150, p=[0.3, 0.3, 0.28, 0.1, 0.02]).cumsum()
HALF_LIFE, WINDOW = {"half_life": 5 * HOUR}, {"window": 5 * HOUR}


def times(hours):
    return [START + int(it) * HOUR for it in hours]


def weights(hours, now, half_life=None, window=None):
    age = now - np.asarray(hours)
    return 0.5 ** (age / (half_life / HOUR)) if half_life else 1.0 * (age < window / HOUR)


def after(n, hours, options):
    now = hours[:n].max(initial=0)
    return PRIOR.update(COUNTS[:n], weights=weights(hours[:n], now, **options))


@pytest.mark.parametrize("run", [1, 4, 150])
@pytest.mark.parametrize(
    ("options", "hours"),
    [
        (HALF_LIFE, HOURS),
        (HALF_LIFE, HOURS + RNG.integers(0, 9, 150)),  # with late rows
        (WINDOW, HOURS),
        ({"window": 20_000 * HOUR}, HOURS),
        ({"window": dt.timedelta.max}, HOURS),
    ],
)
def test_each_row_has_the_weight_of_its_age(options, hours, run):
    expected = cj.stack([after(n, hours, options) for n in range(151)])
    assert cj.allclose(PRIOR.trajectory(COUNTS, at=times(hours), **options), expected, 1e-12)
    stream = cj.SequentialUpdater(PRIOR, **options)
    for start in range(0, 150, run):
        stream.extend(COUNTS[start : start + run], at=times(hours[start : start + run]))
        assert cj.allclose(stream.posterior, expected[stream.count], 1e-12)
        if start % 50 == 0:
            stream = cj.loads(cj.dumps(stream))
    score = expected[:-1].predictive().logpmf(COUNTS).sum()
    assert stream.log_evidence == pytest.approx(score, rel=1e-12)
    assert {name: getattr(stream, name) for name in options} == options


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("options", [HALF_LIFE, WINDOW])
def test_every_family_forgets_by_time(name, options):
    prior, covariates = EXAMPLES[name]
    hours, given = (
        np.array([0, 1, 1, 4, 9000, 9001, 9003, 9003, 9004, 9006, 9008, 9009]),
        covariates(12),
    )
    data = prior.simulate(12, rng=0, **given)[1]
    if "half_life" in options and not prior.summarize([]).statistics.can_fade:
        with pytest.raises(cj.InvalidDataError, match="use window, not half_life"):
            cj.SequentialUpdater(prior, **options)
        return
    whole, singly = cj.SequentialUpdater(prior, **options), cj.SequentialUpdater(prior, **options)
    whole.extend(data, at=times(hours), **given)
    for row, when in enumerate(times(hours)):
        singly.observe(
            data[row], at=when, **{k: v[row] if np.ndim(v) else v for k, v in given.items()}
        )
    expected = prior.update(data, weights=weights(hours, hours[-1], **options), **given)
    assert cj.allclose(whole.posterior, expected)
    assert cj.allclose(singly.posterior, expected)
    assert singly.log_evidence == pytest.approx(whole.log_evidence, rel=1e-7)


@pytest.mark.parametrize("options", [HALF_LIFE, WINDOW])
def test_a_later_posterior_changes_nothing(options):
    stream = cj.SequentialUpdater(PRIOR, **options)
    assert stream.posterior_at(START) == PRIOR
    stream.extend([3, 1, 4], at=times([0, 2, 3]))
    before = cj.dumps(stream)
    for now in [3, 5, 7, 8, 10**5]:
        expected = PRIOR.update([3, 1, 4], weights=weights([0, 2, 3], now, **options))
        assert cj.allclose(stream.posterior_at(START + now * HOUR), expected, 1e-14)
    with pytest.raises(cj.InvalidDataError, match="not before the latest"):
        stream.posterior_at(START)
    assert cj.dumps(stream) == before


def test_no_rows_need_no_times():
    assert PRIOR.trajectory([], at=[], **HALF_LIFE) == PRIOR[None]


def test_steps_are_a_unit_of_time():
    by_time, by_step = cj.SequentialUpdater(PRIOR, half_life=1), cj.SequentialUpdater(PRIOR, 0.5)
    by_time.extend(COUNTS, at=np.arange(150.0) - 40)
    by_step.extend(COUNTS)
    assert (by_time.posterior, by_time.log_evidence) == (by_step.posterior, by_step.log_evidence)


# The clocks went back at 02:00 that night, so 01:30 came twice.
UTC = pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30", "2024-10-27 03:30"], utc=True)
LONDON = UTC.tz_convert("Europe/London")
NAIVE = UTC.tz_localize(None)
COLUMNS = {
    "datetimes": [it.to_pydatetime().astimezone(ZoneInfo("Europe/London")) for it in UTC],
    "two zones": [UTC[0], LONDON[1], UTC[2].to_pydatetime()],
    "index": LONDON,
    "series": pd.Series(LONDON),
    "series of arrow": pd.Series(LONDON).astype("timestamp[ms, Europe/London][pyarrow]"),
    "categorical": pd.Series(LONDON, dtype="category"),
    "polars": pl.from_arrow(pa.array(LONDON)),
    "arrow": pa.array(LONDON),
    "chunks": pa.chunked_array([LONDON[:1], LONDON[1:]]),
    "naive series": pd.Series(NAIVE),
    "naive polars": pl.Series(NAIVE.to_numpy()),
    "naive arrow": pa.array(NAIVE),
    "column of a table": pd.DataFrame({"at": NAIVE}).to_numpy(),
    "minutes": NAIVE.to_numpy().astype("M8[m]"),
    "half hours": NAIVE.to_numpy().astype("M8[30m]"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_of_column_and_its_members(name):
    whole, singly = (cj.SequentialUpdater(PRIOR, half_life=HOUR) for _ in range(2))
    whole.extend([8, 4, 1], at=COLUMNS[name])
    for x, when in zip([8, 4, 1], COLUMNS[name], strict=True):
        singly.observe(x, at=when)
    assert whole.posterior == singly.posterior == f.GammaPoisson(shape=5, rate=1.875)
    assert cj.dumps(whole).count("zoned") == cj.dumps(singly).count("zoned")


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_a_table_of_one_column_keeps_its_zone(table):
    stream = cj.SequentialUpdater(PRIOR, half_life=HOUR)
    stream.extend([8, 4], at=table({"at": COLUMNS["datetimes"][:2]}))
    stream.observe(1, at=UTC[2])
    assert stream.posterior == f.GammaPoisson(shape=5, rate=1.875)


DAYS = [dt.date(1066, 10, 14), dt.date(9999, 12, 30), dt.date(9999, 12, 31)]


@pytest.mark.parametrize("days", [DAYS, np.array(DAYS, "M8[D]"), pl.Series(DAYS), pa.array(DAYS)])
@pytest.mark.parametrize(("option", "shape"), [("half_life", 5), ("window", 3)])
def test_dates_of_any_century(days, option, shape):
    stream = cj.SequentialUpdater(PRIOR, **{option: np.timedelta64(1, "D")})
    stream.observe(7, at=dt.date(1, 1, 1))
    stream.extend([8, 4, 1], at=days)
    assert cj.loads(cj.dumps(stream)).posterior_at(DAYS[-1]).shape == shape


@pytest.mark.parametrize("kind", [pd.to_datetime, lambda ticks: ticks.astype("M8[ns]"), np.array])
def test_nanoseconds_count(kind):
    at = kind(1_700_000_000_000_000_000 + np.array([0, 1, 3]))
    half_life = 1 if kind is np.array else pd.Timedelta(1, "ns")
    stream = cj.SequentialUpdater(PRIOR, half_life=half_life)
    stream.extend([8, 4], at=at[:2])
    stream = cj.loads(cj.dumps(stream))
    stream.observe(1, at=at[2])
    assert stream.posterior == f.GammaPoisson(shape=5, rate=1.875)


@pytest.mark.parametrize("options", [HALF_LIFE, WINDOW])
def test_times_stay_with_their_rows(options):
    clean, gappy = cj.SequentialUpdater(PRIOR, **options), cj.SequentialUpdater(PRIOR, **options)
    clean.extend([3, 1, 4], at=times([0, 2, 6]))
    at = [*times([0, 1, 2]), None, *times([6, 99])]
    gappy.extend([3, None, 1, None, 4, None], at=at, missing="drop")
    gappy.observe(None, at=START, missing="drop")
    assert cj.dumps(gappy) == cj.dumps(clean)
    path = PRIOR.trajectory([3, None, 1, None, 4, None], at=at, missing="drop", **options)
    assert (
        path == PRIOR.trajectory([3, 1, 4], at=times([0, 2, 6]), **options)[[0, 1, 1, 2, 2, 3, 3]]
    )


@pytest.mark.parametrize("options", [HALF_LIFE, WINDOW])
def test_one_time_serves_for_all_rows_and_a_batch_for_its_members(options):
    priors, data = f.GammaPoisson(shape=[2, 9], rate=0.5), COUNTS[:12].reshape(6, 2)
    stream = cj.SequentialUpdater(priors, **options)
    stream.extend(data[:2], at=START)
    stream.extend(data[2:5], at=times([1, 4, 6]))
    stream.observe(data[5], at=START + 7 * HOUR)
    expected = priors.update(data, weights=weights([0, 0, 1, 4, 6, 7], 7, **options))
    assert cj.allclose(stream.posterior, expected)


def test_a_long_generator_keeps_step_with_its_times():
    flips, prior = RNG.integers(0, 2, 70_000), f.BetaBernoulli(alpha=1, beta=1)
    stream = cj.SequentialUpdater(prior, window=dt.timedelta(seconds=10_000))
    stream.extend(iter(flips.tolist()), at=np.arange(70_000).astype("M8[s]"))
    assert stream.posterior == prior.update(flips[-10_000:])


@pytest.mark.parametrize(
    ("options", "at", "complaint"),
    [
        (HALF_LIFE, None, "needs the rows' times"),
        (WINDOW, None, "needs the rows' times"),
        ({}, [START] * 2, "only a half_life"),
        ({"window": 3}, [1, 2], "a window that is a timedelta"),
        (HALF_LIFE, [START, None], r"at\[1\] is missing"),
        (HALF_LIFE, pd.to_datetime([None, START]), r"at\[0\] is missing"),
        (HALF_LIFE, pl.Series([START, None]), r"at\[1\] is missing"),
        (HALF_LIFE, pd.NaT, "at is missing"),
        ({"half_life": 2}, [1, np.nan], r"at\[1\] is missing"),
        ({"half_life": 2}, [1, np.inf], "finite"),
        ({"half_life": 2}, [START] * 2, "make it a timedelta"),
        (HALF_LIFE, [1, 2], "needs dates"),
        (HALF_LIFE, [START, 2], "do not mix"),
        (HALF_LIFE, [START, UTC[0]], "do not mix"),
        (HALF_LIFE, UTC[:2], "an earlier row had a time with no zone"),
        (HALF_LIFE, ["2024-01-01"] * 2, "parse"),
        (HALF_LIFE, [HOUR] * 2, "must be a datetime"),
        (HALF_LIFE, [START], "has length 1"),
        (HALF_LIFE, [START] * 3, "has length 3"),
        (HALF_LIFE, pd.Series(times([1, 2]), index=[1, 0]), "different orders"),
        (WINDOW, times([2, 1]), r"at\[1\] is before"),
        (WINDOW, times([-1, 1]), r"at\[0\] is before"),
        (WINDOW, START - HOUR, "at is before"),
    ],
)
def test_bad_times_are_named_and_change_nothing(options, at, complaint):
    stream = cj.SequentialUpdater(PRIOR, **options)
    if options in (HALF_LIFE, WINDOW):
        stream.observe(1, at=START)
    before = cj.dumps(stream)
    with pytest.raises(cj.InvalidDataError, match=complaint):
        stream.extend(pd.Series([1, 2]), at=at)
    assert cj.dumps(stream) == before


@pytest.mark.parametrize("option", ["half_life", "window"])
@pytest.mark.parametrize(
    "length",
    [0, -HOUR, 0 * HOUR, "7d", np.inf, np.timedelta64(1, "M"), np.timedelta64("NaT"), pd.NaT],
)
def test_bad_lengths(option, length):
    with pytest.raises(cj.InvalidDataError, match=option):
        cj.SequentialUpdater(PRIOR, **{option: length})
