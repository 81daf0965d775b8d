"""Files of format version 2 open in every release. Never rewrite them: add files instead."""

import datetime as dt
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES
from tests.saving.kinds import assert_keeps_its_meaning

FOLDER = Path(__file__).with_name("version_2")
LINES = (FOLDER / "families.jsonl").read_text().splitlines()
FAMILIES = {case["name"]: case for case in map(json.loads, LINES)}
RATE, COIN = f.GammaPoisson(shape=2, rate=0.5), f.BetaBernoulli(alpha=1, beta=1)
DATA, HOURS = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3]), np.array([0, 1, 1, 3, 4, 6, 7, 7, 8, 11])
NAIVE = pd.Timestamp("2024-10-26 21:00") + pd.to_timedelta(HOURS, "h")


def load(name):
    return cj.load(FOLDER / f"{name}.json")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_file_opens_whole(path):
    assert json.loads(cj.dumps(cj.load(path))) == json.loads(path.read_text())


def test_beliefs_summaries_and_combinators():
    assert load("belief") == f.BetaBernoulli(alpha=3, beta=2)
    assert load("batch").sd.tolist() == [[1, 2, 5e-324]]
    assert load("improper").update([1, 2, 3, 6]) == f.NormalKnownVariance(mean=3, sd=1, noise_sd=2)
    assert RATE.update(load("summary_of_batch")) == f.GammaPoisson(shape=[6, 8], rate=2.5)
    assert load("mixture").update(18, trials=20).probabilities[0] == pytest.approx(0.002672947759)
    assert load("hurdle").update([0, 25, 15]).amount == f.GammaExponential(shape=4, rate=70)


def test_labels_of_a_vector():
    for line in (
        load("labelled_belief"),
        f.LinearRegression.reference(2).update(load("labelled_summary")),
    ):
        assert line.labels == ("const", "x")
        assert line.mean == pytest.approx(np.polyfit([0, 1, 2, 3], [1, 3, 4, 8], 1)[::-1])


def test_containers():
    assert load("containers") == {
        "coin": COIN,
        7: [RATE, (COIN, RATE)],
        ("a", dt.date(2024, 2, 29)): {},
    }


def test_groups():
    groups = load("groups").update(pd.DataFrame({"shop": ["b"], "sales": [5], "staff": [3]}))
    assert (groups.labels, groups.dropped) == (("a", "b"), 1)
    assert groups.posterior == f.GammaPoisson(shape=[6, 15], rate=[4.5, 8.5])


def test_a_detector_that_dropped_rows():
    detector, exact = load("detector"), cj.ChangepointDetector(RATE, hazard=0.01, max_run=None)
    detector.extend([12, 9, 11] * 40)
    exact.extend([None, None] + [2, 3, 1] * 70 + [12, 9, 11] * 40, missing="drop")
    assert (detector.count, detector.run_length) == (exact.count, 119)
    assert detector.log_evidence == pytest.approx(exact.log_evidence, abs=0.02)


@pytest.mark.parametrize(
    ("name", "at", "weight"),
    [
        ("stream", None, lambda age: age * 0 + 1),
        ("stream_with_discount", None, lambda age: 0.5**age),
        ("stream_with_window", None, lambda age: age < 4),
        ("stream_with_half_life", NAIVE.tz_localize("UTC")[7:], lambda age: 0.5 ** (age / 2)),
        ("stream_with_numeric_half_life", HOURS[7:], lambda age: 0.5 ** (age / 2)),
        ("stream_with_window_in_time", NAIVE[7:], lambda age: age < 5),
    ],
)
def test_streams(name, at, weight):
    stream, times = load(name), np.arange(10) if at is None else HOURS
    stream.extend(DATA[7:], at=at)
    log_evidence = 0
    for seen in range(len(DATA) + 1):
        weights = weight(times[seen - 1] - times[:seen])
        shape, rate = 2 + weights @ DATA[:seen], 0.5 + weights.sum()
        log_evidence += stats.nbinom.logpmf(DATA[seen : seen + 1], shape, rate / (rate + 1)).sum()
    assert cj.allclose(stream.posterior, f.GammaPoisson(shape=shape, rate=rate))
    assert (stream.count, stream.log_evidence) == (10, pytest.approx(log_evidence, rel=1e-12))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_fields_and_statistics_of_each_family_keep_their_names_and_meanings(name):
    assert_keeps_its_meaning(FAMILIES[name])
