import html
import json
import re
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet

SIXTH = Exercise("A sixth?", 1 / 6, "Divide.", "SECRET WORKING", {0.15: "That is the sample."})
COUNT = Exercise("How many?", 1250, hint="Count.")
CHOICE = Exercise("Which?", "pear", mistakes={"quince": "Too hard.", "apple": "Too round."})


@pytest.mark.parametrize(
    "text", ["0.167", ".1667", " 1/6 ", "5 / 30", "16.7%", "16.67 %", "1.67e-1"]
)
def test_each_spelling_of_the_answer_is_right(text):
    assert SIXTH.mark(text).verdict == "right"


@pytest.mark.parametrize("text", ["0.166", "0.168", "0.17", "16.7", "-0.167", "0", "6", "1e308"])
def test_another_number_is_wrong(text):
    assert SIXTH.mark(text).verdict == "wrong"


@pytest.mark.parametrize(
    "text",
    ["nan", "inf", "1e999999999", "1/0", "1/", "/6", "1/2/3", "%", "0,167", "0.167 0.2", "x"],
)
def test_what_is_not_a_number_is_named(text):
    mark = SIXTH.mark(text)
    assert mark.verdict == "unreadable"
    assert f"“{text}”" in mark.message


@pytest.mark.parametrize("exercise", [SIXTH, COUNT, CHOICE, Exercise("Nothing?", 0.0)])
@pytest.mark.parametrize("text", [None, "", " \n"])
def test_a_blank_is_never_right(exercise, text):
    assert exercise.mark(text).verdict == "blank"


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(1e-30, 1e30), st.sampled_from([-1, 1]))
def test_three_figures_are_enough_at_any_size(size, sign):
    exercise = Exercise("?", sign * size)
    assert exercise.mark(f"{sign * size:.3g}").verdict == "right"
    assert exercise.mark(repr(sign * size * 1.006)).verdict == "wrong"


def test_a_tie_may_be_rounded_either_way():
    assert {Exercise("?", 0.1875).mark(it).verdict for it in ["0.187", "0.188"]} == {"right"}


def test_a_count_must_be_exact():
    verdicts = [COUNT.mark(it).verdict for it in ["1250", "1250.0", "1251", "1250.1"]]
    assert verdicts == ["right", "right", "wrong", "wrong"]


def test_advice_fits_the_mistake():
    assert SIXTH.mark("3/20").message == "Not yet. That is the sample."
    assert SIXTH.mark("0.5").message == "Not yet. Divide."
    assert SIXTH.mark("0.17").message.startswith("Close")


def test_a_choice():
    assert CHOICE.choices == ["apple", "pear", "quince"]
    assert [CHOICE.mark(it).verdict for it in CHOICE.choices] == ["wrong", "right", "wrong"]
    assert "Too round" in CHOICE.mark("apple").message


class Filled(list):
    """Answer boxes as they are once a student has typed in them."""

    def __init__(self, *texts):
        super().__init__(SimpleNamespace() for _ in texts)
        self.value = texts


def test_the_worksheet_starts_blank_and_keeps_the_working_back():
    exercises = [SIXTH, COUNT, CHOICE]
    page = worksheet(exercises, answer_boxes(exercises)).text
    assert "0 of 3 right" in page
    assert "SECRET" not in page + worksheet([SIXTH], Filled("0.5")).text
    page = worksheet(exercises, Filled("1/6", "3", "pear")).text
    assert "2 of 3 right" in page
    assert "SECRET" in page


def test_a_typed_answer_stays_text():
    page = worksheet([SIXTH], Filled("<b>$x$ **y**")).text
    callout = json.loads(html.unescape(re.search("data-html='(.*?)'", page)[1]))
    assert "&lt;b&gt;$x$ **y**" in callout
