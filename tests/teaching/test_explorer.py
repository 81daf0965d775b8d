import math

import numpy as np
import pytest

import conjugate as cj
import conjugate_families as f
from conjugate import domains, registry
from conjugate.domains import Interval
from conjugate.teaching.explorer import MAX_VALUES, Explorer, read_typed, slider, survey
from conjugate_families import BetaBernoulli, GammaPoisson
from tests.examples import EXAMPLES
from tests.plugins import BetaTriple, GammaMaxwell

EXPLORERS, LEFT_OUT = survey()


def starts(explorer):
    return {name: it.start for name, it in explorer.sliders.items()}


@pytest.mark.parametrize(
    "domain",
    [
        *(it for it in vars(domains).values() if isinstance(it, Interval)),
        Interval(high=-3, open=True),
        Interval(low=2, open=True),
        Interval(1e-9, 2e-9, open=True),
        Interval(0, 3, whole=True),
        Interval(0.12345, 1e9),
        Interval(4, 4),
    ],
    ids=lambda it: it.describe({}),
)
def test_a_slider_stays_in_its_domain(domain):
    made = slider(domain)
    assert made.start in made.steps
    assert list(made.steps) == sorted(set(made.steps))
    assert all(domain.admits(step, {}) for step in made.steps)
    assert len(made.steps) > 50 or domain.high - domain.low <= 3


def test_a_slider_has_round_steps_and_starts_at_a_default():
    assert {0.1, 0.5, 1, 5, 10} <= set(slider(domains.positive).steps)
    assert max(len(repr(step)) for step in slider(domains.probability).steps) == 4
    assert slider(domains.real, default=math.e).start == math.e


def test_the_scalar_families_are_offered_and_no_others():
    for name in cj.families():
        if example := EXAMPLES.get(cj.family(name).__name__):
            theta = example[0].parameter.rvs(random_state=0)
            is_scalar = all(
                map(np.isscalar, theta.values() if isinstance(theta, dict) else [theta])
            )
            assert (name in EXPLORERS, name in LEFT_OUT) == (is_scalar, not is_scalar), name


def test_an_exponential_familys_prior_is_imagined_observations():
    explorer = Explorer.of(f.GammaShape)
    settings = dict(zip(explorer.sliders, [1.2, 3.4, 2, 1], strict=True))
    posterior = explorer.read(settings, "2.2, 5.1", {}).posterior
    assert posterior.parameter.mean() == pytest.approx(3.2097583879, rel=1e-8)  # by quadrature


def test_the_page_says_that_angles_are_in_radians():
    for name, explorer in EXPLORERS.items():
        assert ("radians" in explorer.hint) == name.startswith("von-mises")


@pytest.mark.parametrize(
    "explorer",
    [*EXPLORERS.values(), Explorer.of(GammaMaxwell), Explorer.of(BetaTriple)],
    ids=lambda it: it.family.__name__,
)
def test_each_family_opens_on_a_case_that_works(explorer):
    case = explorer.read(starts(explorer), explorer.example(), explorer.boxes)
    assert len(case.data) == 8
    assert case.posterior != case.prior
    assert explorer.read(starts(explorer), "", explorer.boxes).posterior == case.prior


def test_plugins_are_offered_and_a_broken_one_is_explained(monkeypatch):
    class Fussy(GammaMaxwell):
        def validate(self):
            if self.shape <= self.rate:
                raise cj.InvalidPriorError("shape must exceed rate")

    class Broken(GammaMaxwell):
        @property
        def parameter(self):
            raise RuntimeError("unfinished")

    monkeypatch.setattr(registry, "_registered", {"fussy": Fussy, "broken": Broken})
    explorers, left_out = survey()
    assert left_out["broken"] == "unfinished"
    assert explorers["fussy"].example() == ""
    assert explorers["fussy"].read({"shape": 3, "rate": 2}, "2", {}).posterior.rate == 4


@pytest.mark.parametrize("text", ["1 -2 .5", "1,-2,0.5,", "[1; −2;\n5e-1]", " 1\t-2\r\n0.5\n"])
def test_the_ways_to_type_a_list(text):
    assert read_typed("data", text) == [1, -2, 0.5]


@pytest.mark.parametrize(
    ("data", "trials", "message"),
    [
        ("1 0 one", "", r"data\[2\] is “one”, but must be a finite number"),
        ("1,,0", "", r"data\[1\] is empty"),
        ("nan", "", r"data\[0\] is “nan”"),
        ("1e999", "", r"data\[0\] is “1e999”"),
        ("[1] [0]", "", r"data\[0\] is “1\]”"),
        ("1 2", "", r"data\[1\] is 2, .* at most trials \(1\)"),
        ("0.5", "", "whole number"),
        ("1 2", "5 x", r"trials\[1\] is “x”"),
        ("1 2", "-5", "trials is -5"),
        ("1 2", "5 5 5", "trials has 3 values, but data has 2"),
        pytest.param("1 " * (MAX_VALUES + 1), "", "more than 10,000", id="too many"),
    ],
)
def test_bad_input_gets_its_cause(data, trials, message):
    with pytest.raises(cj.ConjugateError, match=message):
        Explorer.of(BetaBernoulli).read({"alpha": 1, "beta": 1}, data, {"trials": trials})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,200\n1,350\n980", "“1,200”, where the comma"),
        ("980, 1,200.50", "“1,200.50”, where the comma"),
        ("12,345,678 9", "comma"),
        ("1,200", "comma"),
        ("2,000,000", "comma"),
        ("1,5\n2,25", "“1,5”, where the comma"),
        ("3; -0,5", "“-0,5”, where the comma"),
        ("1.200,5 3", "comma"),
        ("1\t10\n3\t20", "second column"),
        ("1\t10\n3\t\n4\t20", "second column"),
        ("1, 10\r\n3, 20\r\n", "second column"),
        ("1.5,10\n3.5,20", "second column"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(text, cause):
    with pytest.raises(cj.InvalidDataError, match=cause):
        read_typed("data", text)


@pytest.mark.parametrize(
    "text", ["1,0,0,1", "1\n0\n0\n1", "1, 0,\n0, 1,", "1\t0\t0\t1", "true, False FALSE; True"]
)
def test_a_row_a_column_and_truth_values_are_read(text):
    assert read_typed("censored", text) == [1, 0, 0, 1]


def test_a_box_takes_its_stated_limit():
    assert len(read_typed("data", "1, " * MAX_VALUES)) == MAX_VALUES


@pytest.mark.parametrize(("exposure", "rate"), [("", 7), ("10", 25), ("4, 0.5", 9.5)])
def test_a_covariate_is_the_default_or_one_for_all_or_one_each(exposure, rate):
    case = Explorer.of(GammaPoisson).read({"shape": 3, "rate": 5}, "10 20", {"exposure": exposure})
    assert case.posterior == GammaPoisson(shape=33, rate=rate)
