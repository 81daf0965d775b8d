"""What a type checker and an editor see."""

import os
from pathlib import Path

import jedi
from mypy import api

ROOT = Path(__file__).resolve().parents[2]
START = """\
from conjugate_families import BetaBernoulli
belief = BetaBernoulli(alpha=[1, 2], beta=2.5).update(1)
"""


def test_mypy_knows_the_fields_and_the_answers(monkeypatch):
    monkeypatch.chdir(ROOT)
    program = START + (
        "BetaBernoulli(alpha='x', beta=None)\n"
        "reveal_type(belief.predictive(trials=3))\n"
        "reveal_type(belief.log_evidence([1]))\n"
    )
    report = api.run(["--config-file", os.devnull, "--follow-imports=silent", "-c", program])[0]
    alpha, beta, predictive, evidence, _ = report.splitlines()
    assert '<string>:3: error: Argument "alpha"' in alpha
    assert '<string>:3: error: Argument "beta"' in beta
    assert predictive.endswith('.BetaBinomial"')
    assert "float | numpy.ndarray" in evidence


def test_an_editor_completes_the_unknown():
    completions = jedi.Script(START + "belief.parameter.").complete()
    assert {"cdf", "interval", "hdi"} <= {it.name for it in completions}
