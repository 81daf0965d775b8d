"""Files of format version 1 open in every release. Never rewrite them: add files instead."""

import datetime as dt
import hashlib
import json
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from tests.saving.kinds import assert_keeps_its_meaning

FOLDER = Path(__file__).with_name("version_1")
LINES = (FOLDER / "families.jsonl").read_text().splitlines()
FAMILIES = {case["name"]: case for case in map(json.loads, LINES)}
RATE = f.GammaPoisson(shape=2, rate=0.5)


def load(name):
    return cj.load(FOLDER / f"{name}.json")


def beta(alpha, beta):
    return f.BetaBernoulli(alpha=alpha, beta=beta)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_file_opens_whole_and_has_the_documented_checksum(path):
    document = json.loads(path.read_text())
    assert json.loads(cj.dumps(cj.load(path)))["content"] == document["content"]
    canonical = json.dumps(document["content"], sort_keys=True, separators=(",", ":"))
    assert document["checksum"] == "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def test_beliefs():
    assert load("belief").update(1) == beta(10, 31.1)
    batch = load("batch")
    assert (batch.mean.tolist(), batch.sd.tolist()) == ([[0, 0.1, 1e300]], [[1, 2, 5e-324]])
    assert (np.signbit(batch.mean[0, 0]), batch.noise_sd) == (True, 3)
    assert not load("improper").is_proper
    assert load("improper").update([1, 2, 3, 6]) == f.NormalKnownVariance(mean=3, sd=1, noise_sd=2)


def test_combinators():
    """The mixture's weights are those of RBesT's documentation."""
    weights = load("mixture").update(18, trials=20).probabilities
    assert weights == pytest.approx([0.002672947759, 0.997327052241, 0], abs=1e-12)
    spent = f.GammaExponential(shape=4, rate=70)
    assert load("hurdle").update([0, 0, 25, 15]) == cj.Hurdle(occurrence=beta(3, 3), amount=spent)


def test_labels():
    day, moment = dt.date(2024, 2, 29), dt.datetime(2024, 1, 1, 9, tzinfo=dt.UTC)
    times = [day, moment, dt.time(9, 30), dt.timedelta(1)]
    expected = ["é", 2**70, True, 0.5, *times, Decimal("0.10"), UUID(int=5), b"\xff"]
    assert [(type(it), it) for it in load("labels").labels] == [(type(it), it) for it in expected]


def test_summaries():
    prior = f.NormalInverseGamma.reference()
    posterior = prior.update(load("summary") + prior.summarize([1e9 - 2, 1e9 + 2]))
    assert posterior == f.NormalInverseGamma(mean=1e9, kappa=5, alpha=2, beta=5)
    assert RATE.update(load("summary_of_batch")) == f.GammaPoisson(shape=[6, 8], rate=2.5)


def test_groups():
    hour = pd.Timestamp("2024-07-01 09:00", tz="Europe/London")
    more = pd.DataFrame({"shop": ["b", "c"], "hour": hour, "sales": [5, 0], "staff": [3, 1]})
    assert str(load("groups").to_frame()["hour"].dt.tz) == "Europe/London"
    groups = load("groups").update(more)
    assert groups.labels == (("a", hour), ("b", hour), ("c", hour))
    assert groups.posterior == f.GammaPoisson(shape=[6, 20, 2], rate=[4.5, 16.5, 2.5])
    assert (groups.count.tolist(), groups.dropped) == ([2, 6, 2], 1)


@pytest.mark.parametrize(
    ("name", "weight"),
    [
        ("stream", lambda age: age * 0 + 1),
        ("stream_with_discount", lambda age: 0.5**age),
        ("stream_with_window", lambda age: age < 4),
    ],
)
def test_streams(name, weight):
    stream, data = load(name), np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3])
    stream.extend(data[7:])
    log_evidence = 0
    for seen in range(len(data) + 1):
        weights = weight(np.arange(seen)[::-1])
        shape, rate = 2 + weights @ data[:seen], 0.5 + weights.sum()
        log_evidence += stats.nbinom.logpmf(data[seen : seen + 1], shape, rate / (rate + 1)).sum()
    assert cj.allclose(stream.posterior, f.GammaPoisson(shape=shape, rate=rate))
    assert (stream.count, stream.log_evidence) == (10, pytest.approx(log_evidence, rel=1e-12))


def test_a_detector_with_a_run_older_than_its_limit():
    detector, exact = load("detector"), cj.ChangepointDetector(RATE, hazard=0.01, max_run=None)
    assert (detector.count, detector.run_length, detector.max_run) == (210, 209, 5)
    detector.extend([12, 9, 11] * 40)
    exact.extend([2, 3, 1] * 70 + [12, 9, 11] * 40)
    assert detector.run_length == exact.run_length == 119
    assert detector.log_evidence == pytest.approx(exact.log_evidence, abs=0.02)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_fields_and_statistics_of_each_family_keep_their_names_and_meanings(name):
    assert_keeps_its_meaning(FAMILIES[name])
