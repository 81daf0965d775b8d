import datetime as dt
import json
import struct
from decimal import Decimal
from uuid import UUID

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import conjugate as cj
import conjugate_families as f
from conjugate.beliefs.batches import leaves
from conjugate.tools import saving
from tests.examples import EXAMPLES, MATRIX
from tests.plugins import BetaTriple
from tests.saving.kinds import KINDS, feed, make, sample, use

COIN = f.BetaBernoulli(alpha=1, beta=2)


def again(value):
    return cj.loads(cj.dumps(value))


def bits(belief):
    return [(type(it), np.shape(it), np.asarray(it).tobytes()) for _, _, it in leaves(belief)]


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_every_family_comes_back_and_carries_on_alike(kind, name):
    original = make(kind, name)
    text = cj.dumps(original)
    loaded = cj.loads(text)
    assert type(loaded) is type(original)
    assert cj.dumps(loaded) == text
    if kind in ("belief", "batch"):
        assert bits(loaded) == bits(original)
    if kind in ("belief", "batch", "summary", "groups"):
        assert loaded == original
    assert use(loaded, name) == use(original, name)


@pytest.mark.parametrize("name", EXAMPLES)
def test_things_that_have_seen_no_data(name):
    for kind in KINDS:
        original = make(kind, name, rows=0)
        assert cj.dumps(again(original)) == cj.dumps(original)
    assert again(EXAMPLES[name][0][None][:0]).batch_shape == (0,)


@pytest.mark.parametrize("name", ["NormalInverseGamma", "NormalInverseWishart", "LinearRegression"])
def test_summaries_and_streams_of_a_batch(name):
    prior, data, covariates = sample(name, 6)
    batch = cj.stack([prior, prior.update(data, **covariates)])
    summary = batch.summarize(data[:, None], **covariates)
    assert again(summary) == summary
    for options in [{}, {"window": 4}, {"discount": 0.9}]:
        stream = cj.SequentialUpdater(batch, **options)
        stream.extend(data[:, None], **covariates)
        loaded = again(stream)
        for each in (stream, loaded):
            each.extend(data[:3, None], **{key: it[:3] for key, it in covariates.items()})
        assert loaded.posterior == stream.posterior


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_keeps_its_bits(mean):
    loaded = again(f.NormalKnownVariance(mean=mean, sd=5e-324, noise_sd=1.7e308))
    assert struct.pack("d", loaded.mean) == struct.pack("d", mean)
    assert (loaded.sd, loaded.noise_sd) == (5e-324, 1.7e308)


def test_negative_zero_in_an_array():
    loaded = again(f.NormalKnownVariance(mean=[-0.0, 0.0], sd=1, noise_sd=1))
    assert np.signbit(loaded.mean).tolist() == [True, False]
    assert not loaded.mean.flags.writeable


@pytest.mark.parametrize(
    "belief",
    [
        f.GammaPoisson.reference(),
        f.NormalInverseGamma.reference(),
        f.NormalInverseGamma.reference().trajectory([1.0, 2.0, 4.0]),
        f.NormalKnownVariance.reference(noise_sd=2),
        f.MultivariateNormalKnownCovariance.reference(noise_covariance=MATRIX),
        f.NormalInverseWishart.reference(2).update([[1.0, 2.0]]),
        f.LinearRegression.reference(3),
        cj.Hurdle(occurrence=COIN, amount=f.LogNormal.reference()),
    ],
    ids=lambda belief: type(belief).__name__,
)
def test_improper_beliefs_are_strict_json(belief):
    json.loads(cj.dumps(belief), parse_constant=pytest.fail)
    assert bits(again(belief)) == bits(belief)
    assert not again(belief).is_proper
    stream = cj.SequentialUpdater(belief, window=2)
    assert again(stream).posterior == belief


def test_combinators_nest():
    lopsided = cj.Mixture(components=[COIN, COIN.update(1)], probabilities=[1, 0])
    nested = cj.Mixture(components=[lopsided, COIN], probabilities=[0.5, 0.5])
    hurdle = cj.Hurdle(occurrence=nested, amount=f.GammaPareto(shape=1, rate=1, minimum=2))
    assert again(hurdle) == hurdle
    assert again(hurdle.summarize([0, 3])) == hurdle.summarize([0, 3])


def test_summaries_of_published_figures():
    normal, votes = EXAMPLES["NormalInverseGamma"][0], EXAMPLES["DirichletCategorical"][0]
    for summary in (
        normal.summary_from(count=4, mean=1, sd=2),
        votes.summary_from(counts=[1, 0, 2]),
    ):
        assert again(summary) == summary


@pytest.mark.parametrize(
    "labels",
    [
        ["inf", "é\U0001f600", '"[{'],
        [-(2**70), 0, 2**53 + 1],
        [False, True],
        [-np.inf, 0.1, 1.0],
        [dt.date(1, 1, 1), dt.date(2024, 2, 29)],
        [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 0, 0, 0, 1)],
        [dt.datetime(2024, 1, 1, tzinfo=dt.UTC), dt.datetime(2024, 7, 1, tzinfo=dt.UTC)],
        [dt.timedelta(-1, 5), dt.timedelta(0)],
        [dt.time(9), dt.time(17, 30)],
        [Decimal("0.10"), Decimal("2")],
        [b"\x00", b"\xff"],
        [UUID(int=1), UUID(int=2)],
        list(pd.cut([0.5, 9], [0, 1, np.inf])),
        list(pd.interval_range(0, 2, closed="left")),
        list(pd.interval_range(pd.Timestamp("2024-01-01", tz="UTC"), periods=2)),
        list(pd.period_range("2024-01", periods=2, freq="M")),
        list(pd.period_range("2024-01-01", periods=2, freq="W-WED")),
        [("a", dt.date(2024, 1, 1)), ("b", dt.date(2023, 1, 1))],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_come_back_equal_and_of_their_own_type(labels):
    frame = pd.DataFrame({"key": pd.Series(labels, dtype=object), "x": 1})
    found = again(cj.update_groups(COIN, frame, by="key", value="x")).labels
    assert [(type(it), it) for it in found] == [(type(it), it) for it in sorted(labels)]
    if type(labels[0]) is not tuple:
        belief = f.DirichletCategorical(alpha=[1] * len(labels), labels=labels)
        assert again(belief).labels == tuple(labels)


@pytest.mark.parametrize("options", [{}, {"discount": 0.97}, {"window": 1}, {"window": 8}])
def test_a_stream_resumed_after_every_row_ends_where_an_unbroken_one_does(options, tmp_path):
    prior, data, _ = sample("NormalInverseGamma", 30)
    resumed, twin, unbroken = (cj.SequentialUpdater(prior, **options) for _ in range(3))
    for x in data + 1e9:
        resumed.observe(x)
        resumed.save(tmp_path / "stream.json")
        resumed = cj.SequentialUpdater.load(tmp_path / "stream.json")
        twin.observe(x)
        cj.dumps(twin)
    feed(unbroken, data + 1e9, {})
    assert (resumed.posterior, resumed.log_evidence) == (twin.posterior, twin.log_evidence)
    assert cj.allclose(resumed.posterior, unbroken.posterior, rtol=1e-13)
    assert resumed.log_evidence == pytest.approx(unbroken.log_evidence, rel=1e-12)
    assert (resumed.count, resumed.discount, resumed.window) == (30, twin.discount, twin.window)


def test_a_row_that_has_left_the_window_is_not_in_the_file():
    stream = cj.SequentialUpdater(f.GammaPoisson(shape=1, rate=1), window=3)
    for x in [1, 2, 3, 987654321, 4, 5, 6]:
        stream.observe(x)
        text = cj.dumps(stream)
    assert "987654321" not in text


def test_what_cannot_be_saved_is_refused():
    with pytest.raises(cj.UnsupportedError, match="cannot be saved"):
        cj.dumps({"alpha": 1})
    with pytest.raises(cj.UnknownFamilyError, match="BetaTriple has no name"):
        cj.dumps(BetaTriple(alpha=1, beta=1))
    with pytest.raises(cj.UnsupportedError, match="label"):
        cj.dumps(f.DirichletCategorical(alpha=[1, 1], labels=[int, str]))
    with pytest.raises(cj.InvalidDataError, match="overflows"):
        cj.dumps(f.GammaExponential(shape=1, rate=1).summarize([1e308, 1e308]))
    deep = COIN
    for _ in range(25):
        deep = cj.Mixture(components=[deep], probabilities=[1])
    with pytest.raises(cj.TooLargeError, match="nested"):
        cj.dumps(deep)


def test_containers_come_back_with_their_keys_types_and_order():
    stream = make("window", "BetaBernoulli")
    keys = ["kind", "\ud800", ("a", dt.date(2024, 1, 1)), "family"]
    original = dict(zip(keys, [[COIN, ()], {}, (COIN.summarize([1]), [stream]), COIN], strict=True))
    loaded = again(original)
    assert list(loaded) == keys
    assert loaded[keys[2]][1].pop().posterior == original[keys[2]][1].pop().posterior
    assert loaded == original
    loop = []
    loop.append(loop)
    with pytest.raises(cj.TooLargeError, match="nested"):
        cj.dumps(loop)


def test_a_tool_saves_an_object_of_its_own():
    @attrs.define
    class Bandit(saving.Saveable, kind="test-bandit"):
        belief: cj.ConjugatePair
        rewards: np.ndarray = attrs.field(eq=np.ndarray.tolist)

        def to_record(self):
            stream = cj.SequentialUpdater(self.belief)
            return {"family": "no plugin", "stream": stream, "rewards": self.rewards}

        @classmethod
        def from_record(cls, node):
            return cls(saving.read(node["stream"]).prior, node["rewards"].real())

    bandit = Bandit(COIN, np.array([0.1, np.inf]))
    assert again([bandit]) == [bandit]
    for taken in ("stream", "belief", "test-bandit"):
        with pytest.raises(cj.InvalidDataError, match="taken"):
            type("Rival", (saving.Saveable,), {}, kind=taken)
