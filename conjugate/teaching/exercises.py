"""Exercises that check a student's answer, and the worksheet that shows them in marimo."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs

from conjugate.analysis.extras import optional

Verdict = Literal["blank", "unreadable", "wrong", "right"]


@attrs.frozen
class Mark:
    """A verdict on one answer, and what to tell the student, as plain text."""

    verdict: Verdict
    message: str = ""


@attrs.frozen
class Exercise:
    """A question with one right answer.

    Parameters
    ----------
    question
        In Markdown.
    answer
        An int must be matched exactly, and a float to three significant figures. Text makes the
        question a choice between it and the ``mistakes``.
    hint
        Plain text, shown after a wrong answer.
    solution
        The working in Markdown, shown after the right answer.
    mistakes
        Tempting wrong answers, each with what to say in place of the hint.

    Examples
    --------
    >>> mean = Exercise("The mean of Beta(1, 2)?", 1 / 3, hint="It is a share of 1 + 2.")
    >>> [mean.mark(it).verdict for it in ("0.333", "1/3", "33.3%", "0.5", "a third", "")]
    ['right', 'right', 'right', 'wrong', 'unreadable', 'blank']
    """

    question: str
    answer: float | str
    hint: str = ""
    solution: str = ""
    mistakes: Mapping[Any, str] = attrs.field(factory=dict)

    @property
    def choices(self) -> list[str]:
        """Sorted, so that their order gives nothing away. Empty if the answer is a number."""
        return sorted([self.answer, *self.mistakes]) if isinstance(self.answer, str) else []

    def mark(self, given: str | None) -> Mark:
        """Check what the student typed or chose."""
        if not (text := (given or "").strip()):
            return Mark("blank")
        if isinstance(self.answer, str):
            if text == self.answer:
                return Mark("right", "Right.")
            return Mark("wrong", f"Not yet. {self.mistakes.get(text, self.hint)}")
        if not math.isfinite(number := _number(text)):
            example = "Type one, such as 0.25, 1/4 or 25%."
            return Mark("unreadable", f"“{text:.40}” is not a finite number. {example}")
        if _matches(number, self.answer):
            return Mark("right", "Right.")
        for mistake, advice in self.mistakes.items():
            if _matches(number, mistake):
                return Mark("wrong", f"Not yet. {advice}")
        if isinstance(self.answer, float) and math.isclose(number, self.answer, rel_tol=0.02):
            return Mark("wrong", f"Close, but not to three significant figures. {self.hint}")
        return Mark("wrong", f"Not yet. {self.hint}")


def _number(text: str) -> float:
    """A decimal, a fraction or a percentage; NaN for anything else."""
    top, slash, bottom = text.replace("−", "-").removesuffix("%").partition("/")
    try:
        return float(top) / float(bottom if slash else 1) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _matches(number: float, answer: float) -> bool:
    if not isinstance(answer, float) or not answer:
        return number == answer
    third_figure = 10.0 ** (math.floor(math.log10(abs(answer))) - 2)
    return abs(number - answer) <= 0.501 * third_figure  # a tie may be rounded either way


def answer_boxes(exercises: Sequence[Exercise]) -> Any:
    """A marimo input for each exercise. Name it in one cell, and show `worksheet` in another."""
    ui = optional("marimo", "notebook").ui
    return ui.array(
        [
            ui.radio(it.choices) if it.choices else ui.text(placeholder="a number, then Enter")
            for it in exercises
        ]
    )


def worksheet(exercises: Sequence[Exercise], boxes: Any) -> Any:
    """The questions, each with its box and the mark for what the box holds."""
    mo = optional("marimo", "notebook")
    marks = [it.mark(given) for it, given in zip(exercises, boxes.value, strict=True)]
    rule = "Give three significant figures or more. Fractions and percentages are fine."
    parts = [mo.vstack([mo.md("## Exercises"), mo.md(rule)])]
    for index, (exercise, mark) in enumerate(zip(exercises, marks, strict=True)):
        lines = [mo.md(f"**{index + 1}.** {exercise.question}"), boxes[index]]
        if mark.verdict == "right":
            lines.append(mo.callout(mo.md(f"**{mark.message}** {exercise.solution}"), "success"))
        elif mark.verdict != "blank":
            lines.append(mo.callout(mark.message, "warn"))  # it may quote the student: no Markdown
        parts.append(mo.vstack(lines))
    score = sum(mark.verdict == "right" for mark in marks)
    return mo.vstack([*parts, mo.md(f"**{score} of {len(marks)} right.**")], gap=1.5)
