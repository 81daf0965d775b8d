"""Scaffolding for callers that have not yet moved to `ranked`."""

from typing import Any

from conjugate.analysis.arms import scales


def together(arms: Any) -> Any:
    return [arm.near(arms[0].centre()) for arm in arms]


on_the_line = scales.on_the_line
