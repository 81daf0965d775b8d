"""The module for tool authors, through the tool that the manual builds on it."""

import re
from pathlib import Path

import numpy as np
import pytest

from conjugate import tools
from tests.examples import EXAMPLES

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "tools.md").read_text("utf-8")


def test_every_name_is_documented():
    assert not [name for name in tools.__all__ if not re.search(rf"[` ]{name}[`(]", PAGE)]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_manuals_tool_follows_the_chain_rule_for_any_family(name):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    prior, covariates = EXAMPLES[name]
    x, given = prior.simulate(2, rng=0, **covariates(2))[1], covariates(2)
    first = {key: it[:1] if np.ndim(it) else it for key, it in given.items()}
    exact = prior.log_evidence(x, **given) - prior.log_evidence(x[:1], **first)
    assert names["held_out_scores"](prior, x, **given)[1] == pytest.approx(exact, rel=1e-7)
