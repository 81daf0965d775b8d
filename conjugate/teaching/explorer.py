"""What the explorer notebook needs to know about a family, all read from its declarations."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, ExponentialFamily, families, family
from conjugate.domains import Domain, Interval, positive
from conjugate.errors import ConjugateError, InvalidDataError, TooLargeError, UnsupportedError
from conjugate.tools import fields

MAX_VALUES = 10_000
"""The most numbers that one box may hold."""

IMAGINED = "imagined x₁", "imagined x₂"
"""The sliders that, with a strength, set the prior of an exponential family."""

_SEPARATOR = r"\s*[,;]\s*|\s+"
_TRUTHS = {"false": "0", "true": "1"}
_IN_THOUSANDS = r"[-+]?(\d{1,3},\d{3}(\.\d+)?|.*\d,0\d.*)"  # 1,200 or 1,000,000
_WITH_A_COMMA = r"[-+]?(\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?|\d+(\.\d{3})*,\d+([eE][-+]?\d+)?),?"

# Sizes from 0.01 to 1000, in round steps that grow with the size.
_SIZES = np.concatenate(
    [
        [0.01, 0.02, 0.05],
        np.arange(1, 10) / 10,
        np.arange(1, 5, 0.5),
        np.arange(5, 20),
        np.arange(20, 100, 5),
        np.arange(100, 200, 10),
        np.arange(200, 1001, 50),
    ]
)


@attrs.frozen
class Slider:
    """The values that a slider stops at, in order, and the one that it starts from."""

    steps: tuple[float, ...]
    start: float


def slider(domain: Interval, default: Any = None, size: float = 2) -> Slider:
    """Round values in a domain. It starts at the default, else midway, else ``size`` inside.

    >>> share = slider(Interval(0, 1, open=True))
    >>> share.steps[0], share.start, share.steps[-1]
    (0.01, 0.5, 0.99)
    """
    low, high = domain.low, domain.high
    if math.isfinite(high - low):
        steps, aim = np.linspace(low, high, 101), (low + high) / 2
    elif math.isfinite(low):
        steps, aim = low + np.append(0, _SIZES), low + size
    elif math.isfinite(high):
        steps, aim = high - np.append(0, _SIZES), high - size
    elif domain.period:
        steps, aim = np.linspace(-0.5, 0.5, 73) * domain.period, 0
    else:
        steps, aim = np.concatenate([-_SIZES, [0], _SIZES]), 0
    # Rounding to a tenth of the finest step keeps 0.07 from showing as 0.07000000000000001.
    decimals = 1 - math.floor(math.log10(np.diff(np.unique(steps)).min(initial=1)))
    steps = steps.round(0 if domain.whole else decimals) + 0.0
    if isinstance(default, int | float):
        steps, aim = np.append(steps, default), default
    steps = np.unique(steps[(steps >= domain.least) & (steps <= domain.most)])
    return Slider(tuple(steps.tolist()), float(steps[np.abs(steps - aim).argmin()]))


def read_typed(name: str, text: str) -> list[float]:
    """The numbers in a box, between commas, semicolons or spaces. Brackets may enclose them.

    >>> read_typed("data", "[1, 0 2.5]")
    [1.0, 0.0, 2.5]
    """
    inside = text.strip().removeprefix("[").removesuffix("]").replace("−", "-").strip()
    words = re.split(_SEPARATOR, inside, maxsplit=MAX_VALUES)
    if not words[-1]:  # nothing at all, or a comma typed ahead of the next number
        words.pop()
    if len(words) > MAX_VALUES:
        raise TooLargeError(f"{name} has more than {MAX_VALUES:,} values, the most a box takes")
    _refuse_ambiguity(name, inside)
    return [_finite(f"{name}[{index}]", word) for index, word in enumerate(words)]


def _refuse_ambiguity(name: str, text: str) -> None:
    """Refuse a comma that may lie inside a number, and lines that look like a table."""
    chunks = re.split(r",?\s+|;", text)
    for chunk in chunks:
        if re.fullmatch(_WITH_A_COMMA if len(chunks) > 1 else _IN_THOUSANDS, chunk):
            raise InvalidDataError(
                f"{name} has “{chunk:.40}”, where the comma may lie inside one number. Write "
                "1200 or 1.5 for one number, and put a space after a comma between two"
            )
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    widths = {len(re.split(_SEPARATOR, line)) for line in lines}
    is_grid = len(widths) == 1 and widths != {1} and not lines[0].endswith((",", ";"))
    if (is_grid and len(lines) > 1) or sum("\t" in line for line in lines) > 1:
        raise InvalidDataError(
            f"{name} has a second column, but a box takes one. Paste each column into its own "
            "box, or end each line with a comma if the lines are one list"
        )


def _finite(place: str, word: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(_TRUTHS.get(word.casefold(), word))):
            return number
    shown = f"“{word:.40}”" if word else "empty"
    raise InvalidDataError(f"{place} is {shown}, but must be a finite number, such as 3 or 0.25")


@attrs.frozen
class Case:
    """A prior and data that it accepts, ready for ``plot_update`` and ``explain``."""

    prior: ConjugatePair
    data: list[float]
    covariates: dict[str, float | list[float]]
    posterior: ConjugatePair


@attrs.frozen
class Explorer:
    """The controls for one family, and the reading of what they hold.

    Attributes
    ----------
    sliders
        One for each hyperparameter and known constant, by the constructor's keyword.
    boxes
        The text that each covariate's box starts with. A blank box means the default.

    Examples
    --------
    >>> explorer = Explorer.of(family("beta-bernoulli"))
    >>> explorer.read({"alpha": 5, "beta": 5}, "1, 3", {"trials": "10 20"}).posterior
    BetaBernoulli(alpha=9, beta=31)
    """

    family: type[ConjugatePair]
    sliders: dict[str, Slider]
    boxes: dict[str, str]

    @classmethod
    def of(cls, chosen: type[ConjugatePair]) -> "Explorer":
        """Raises `UnsupportedError` unless all that the family declares is single numbers."""
        observation = _scalar("an observation", chosen.observation)
        is_general, sliders = issubclass(chosen, ExponentialFamily), {}
        if is_general:  # most values of its own hyperparameters are improper
            steps, start = attrs.astuple(slider(observation), recurse=False)
            place, gap = steps.index(start), 1 + len(steps) // 10
            starts = steps[max(place - gap, 0)], steps[min(place + gap, len(steps) - 1)]
            sliders = {name: Slider(steps, it) for name, it in zip(IMAGINED, starts, strict=True)}
            sliders["strength"] = slider(positive)
        for field in fields(chosen).values():
            if field.is_constant or not is_general:
                sliders[field.keyword] = slider(_scalar(field.keyword, field.domain), field.default)
        boxes = {}
        for name, covariate in chosen.covariates.items():
            start = slider(_scalar(name, covariate.domain), size=5).start
            boxes[name] = f"{start:.15g}" if covariate.default is None else ""
        return cls(chosen, sliders, boxes)

    @property
    def hint(self) -> str:
        """What the page says about the data."""
        angles = " Angles are in radians." if getattr(self.family.observation, "period", 0) else ""
        return "Numbers between commas or spaces, with a point for decimals." + angles

    def prior(self, settings: Mapping[str, float]) -> ConjugatePair:
        """The belief that the sliders describe."""
        if not issubclass(self.family, ExponentialFamily):
            return self.family(**settings)
        constants = dict(settings)
        imagined, strength = [constants.pop(it) for it in IMAGINED], constants.pop("strength")
        flat = self.family.reference(**constants)
        return flat.update(imagined, weights=strength / 2, **_covariates(self.boxes))

    def read(self, settings: Mapping[str, float], data: str, boxes: Mapping[str, str]) -> Case:
        """The case that the controls describe, or a `ConjugateError` that says what is wrong."""
        prior, rows = self.prior(settings), read_typed("data", data)
        covariates = _covariates(boxes)
        for name, values in covariates.items():
            if isinstance(values, list) and len(values) != len(rows):
                raise InvalidDataError(
                    f"{name} has {len(values)} values, but data has {len(rows)}: "
                    "give one for all the data, or one for each"
                )
        return Case(prior, rows, covariates, prior.update(rows, **covariates))

    def example(self) -> str:
        """A few observations simulated at the starting values; blank if those are refused."""
        settings = {name: it.start for name, it in self.sliders.items()}
        try:
            _, data = self.prior(settings).simulate(8, rng=3, **_covariates(self.boxes))
            text = ", ".join(f"{x:.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in data)
            self.read(settings, text, self.boxes)
        except ConjugateError:
            return ""
        return text


def _scalar(name: str, domain: Domain) -> Interval:
    if not isinstance(domain, Interval) or domain.axes:
        raise UnsupportedError(f"{name} is not a single number")
    return domain


def _covariates(boxes: Mapping[str, str]) -> dict[str, Any]:
    typed = {name: read_typed(name, text) for name, text in boxes.items()}
    return {name: it[0] if len(it) == 1 else it for name, it in typed.items() if it}


def survey() -> tuple[dict[str, Explorer], dict[str, str]]:
    """An explorer for each registered family that can have one, and why the others cannot."""
    explorers, left_out = {}, {}
    for name in families():
        try:
            explorer = Explorer.of(family(name))
            explorer.example()
            explorers[name] = explorer
        except Exception as error:  # one broken plugin must not close the explorer to the rest
            left_out[name] = str(error)
    return explorers, left_out
