"""From a table of visitors to a table for a report."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import conjugate as cj
from conjugate_families import GammaExponential, LogNormal, NormalInverseGamma
from tests.analysis.test_comparing import beta, close, gamma

FLAT = beta(1, 1)
LIFTS = ["lift", "lift_low", "lift_high", "prob_beats_control"]
SALES = {
    ("desktop", "A"): 40,
    ("desktop", "B"): 60,
    ("phone", "A"): 30,
    ("phone", "B"): 25,
    ("phone", "C"): 35,
    ("tablet", "A"): 0,
    ("tablet", "B"): 3,
}


def visitors(sales=SALES):
    rows = [
        (device, variant, 10.0 + row if row < count else 0.0)
        for (device, variant), count in sales.items()
        for row in range(300)
    ]
    frame = pd.DataFrame(rows, columns=["device", "variant", "spend"])
    return frame.assign(bought=frame["spend"] > 0, site="shop")


def groups(frame, by=("device", "variant"), prior=FLAT, value="bought"):
    return cj.update_groups(prior, frame, by=list(by), value=value)


@pytest.mark.parametrize("best", ["max", "min"])
def test_a_report_of_rates_against_the_beta_prime(best):
    result = cj.compare({"A": gamma(50, 10), "B": gamma(70, 12)}, best)
    report = result.to_frame(control="A", mass=0.8, min_lift=0.1)
    assert list(report) == ["arm", "mean", "prob_best", "expected_loss", *LIFTS]
    assert report["mean"].tolist() == close([5, 70 / 12])
    assert report.loc[0, LIFTS].isna().all()
    ratio = stats.betaprime(70, 50, scale=10 / 12)
    beats = ratio.sf(1.1) if best == "max" else ratio.cdf(0.9)
    assert report.loc[1, LIFTS].tolist() == close([*ratio.ppf([0.5, 0.1, 0.9]) - 1, beats])


@pytest.mark.parametrize("by", [("device", "variant"), ("variant", "device")])
def test_each_segment_gets_what_it_would_alone(by):
    result = cj.compare(groups(visitors(), by), within="device")
    report = result.to_frame(control="A")
    assert list(zip(report["device"], report["arm"], strict=True)) == list(SALES)
    for device, comparison in result.items():
        arms = {arm: FLAT.update(n, trials=300) for (it, arm), n in SALES.items() if it == device}
        expected = cj.compare(arms).to_frame(control="A")
        rows = report[report["device"] == device].drop(columns="device").reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, expected, rtol=1e-8)
        pd.testing.assert_frame_equal(comparison.to_frame(control="A"), expected, rtol=1e-8)
    assert "may be zero" in str(result)
    assert "phone" in result
    assert "watch" not in result
    assert pickle.loads(pickle.dumps(result)) == result


def test_several_columns_make_a_segment_and_the_library_is_kept():
    frame = pl.DataFrame(visitors().to_dict("list"))
    result = cj.compare(groups(frame, ["site", "variant", "device"]), within=["device", "site"])
    report = result.to_frame(control="B")
    assert report.columns[:3] == ["device", "site", "arm"]
    assert report["lift"].null_count() == 3
    assert result["desktop", "shop"].leader == "B"
    assert isinstance(result.to_frame(library="pandas"), pd.DataFrame)
    by_variant = cj.update_groups(FLAT, frame, "variant", "bought")
    assert isinstance(cj.compare(by_variant).to_frame(), pl.DataFrame)


@pytest.mark.parametrize(
    ("amount", "names"),
    [
        (GammaExponential(shape=3, rate=40), ["mean", "prob_best", "expected_loss"]),
        (LogNormal(log_mean=3, kappa=1, alpha=3, beta=1), ["median", "prob_best", "capped_loss"]),
    ],
)
def test_revenue_by_segment(amount, names):
    shop = cj.Hurdle(occurrence=FLAT, amount=amount)
    found = groups(visitors(), prior=shop, value="spend")
    result = cj.compare(found, within="device", rng=0, draws=5000)
    report = result.to_frame(control="A")
    assert list(report) == ["device", "arm", *names, *LIFTS]
    assert np.isfinite(report[names]).all(axis=None)
    # Desktop visitors spent 1,180 under A and 2,370 under B.
    assert report.loc[1, "lift"] == pytest.approx(2370 / 1180 - 1, abs=0.1)
    assert report.loc[1, "prob_beats_control"] == pytest.approx(result["desktop"].prob_best["B"])


@pytest.mark.parametrize("zone", ["Europe/Paris", "+01:00"])
def test_segments_and_arms_of_time_keep_their_zone(zone):
    days = pd.date_range("2024-01-01", periods=3, tz=zone)
    frame = visitors()
    frame["day"] = days[frame["device"].factorize()[0]]
    by_day = cj.compare(groups(frame, ["variant", "day"]), within=np.array(["day"]))
    assert by_day.to_frame()["day"].dt.day.tolist() == [1, 1, 2, 2, 2, 3, 3]
    of_days = [cj.compare(groups(frame, ["day"]))]
    of_days.append(cj.compare(groups(frame, ["day", "site"]), within="site"))
    for result in of_days:
        assert result.to_frame(control=days[0])["arm"].dt.day.tolist() == [1, 2, 3]
    for result in by_day, *of_days:
        assert "2024-01-01 00:00:00+01:00" in str(result)


def test_a_pandas_report_carries_the_notes():
    report = cj.compare(groups(visitors()), within="device").to_frame(control="A")
    assert "may be zero" in report.attrs["notes"][0]


def test_a_batch_has_a_row_for_each_member_and_arm():
    report = cj.compare({"A": beta([1, 2], 1), 2: beta(1, 1)}).to_frame(library="polars")
    assert report["member"].to_list() == [0, 0, 1, 1]
    assert report["prob_best"].to_list() == close([1 / 2, 1 / 2, 2 / 3, 1 / 3])


def test_bad_input_names_the_cause():
    found = groups(visitors())
    result, improper = cj.compare(found, within="device"), NormalInverseGamma.reference()
    for call, message in [
        (lambda: result.to_frame(control="C"), "in segment 'desktop', there is no arm 'C'"),
        (lambda: result.to_frame(control=np.array(["A", "B"])), "there is no arm"),
        (lambda: result["phone"].to_frame(control="a"), "did you mean 'A'"),
        (lambda: result.to_frame(control="A", mass=95), "mass.? is 95"),
        (lambda: result.to_frame(control="A", min_lift="5%"), "min_lift"),
        (lambda: result["phones"], "did you mean 'phone'"),
        (lambda: cj.compare(found, within="devise"), "did you mean 'device'"),
        (lambda: cj.compare(found, within=["device", "variant"]), "another for the arm"),
        (lambda: cj.compare({"A": FLAT, "B": FLAT}, within="device"), "update_groups"),
        (
            lambda: cj.compare(groups(visitors(SALES | {("tv", "A"): 3})), within="device"),
            "segment 'tv' has only one arm, 'A'",
        ),
        (
            lambda: cj.compare(groups(visitors(), prior=improper, value="spend"), within="device"),
            r"group \('tablet', 'A'\) is improper",
        ),
    ]:
        with pytest.raises(cj.ConjugateError, match=message):
            call()
