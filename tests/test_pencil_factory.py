"""The README's first command, checked against scipy."""

import re
import runpy
from pathlib import Path

import pytest
from scipy import stats

EXAMPLE = Path(__file__).resolve().parents[1] / "docs" / "examples" / "pencil_factory.py"


def test_it_follows_the_pencils_to_a_decision(capsys):
    runpy.run_path(EXAMPLE)
    printed = capsys.readouterr().out
    steps = re.findall(r"^ +\d+  (good|defective) +([\d.]+)", printed, re.MULTILINE)
    shapes = {"defective": 5, "good": 5}
    for result, shown in steps:
        assert 0.05 < stats.beta(*shapes.values()).cdf(0.3) < 0.95
        shapes[result] += 1
        posterior = stats.beta(*shapes.values())
        assert float(shown) == pytest.approx(posterior.cdf(0.3), abs=5e-4)
    assert posterior.cdf(0.3) >= 0.95
    assert "Decision: buy" in printed
    assert "between {:.1%} and {:.1%}".format(*posterior.interval(0.95)) in printed
    assert f"Expect {100 * posterior.mean():.1f} defects" in printed
    assert "nothing looks wrong" in printed
    assert re.search(r"20% +52\.2% +47\.8% +50\.0", printed)
