"""The route that an update takes is short, and keeps nothing."""

import gc
import sys
import tracemalloc
from pathlib import Path

import numpy as np

import conjugate as cj
from conjugate_families import BetaBernoulli, GammaExponential

PACKAGE = Path(cj.__file__).parent


def test_a_short_update_can_be_followed_by_hand():
    prior, files = BetaBernoulli(alpha=1, beta=1), []
    sys.setprofile(
        lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename)
    )
    prior.update([1, 0, 1])
    sys.setprofile(None)
    ours = [it for it in files if it.startswith(str(PACKAGE)) or "conjugate_families" in it]
    assert len(ours) <= 35
    assert len(set(ours)) <= 9


def test_no_value_is_kept():
    belief, waits = GammaExponential(shape=1, rate=1), np.random.default_rng(0).random(5000)
    tracemalloc.start()
    for wait in waits:
        belief = belief.update(wait)
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 20_000


def test_few_modules_lie_at_the_top():
    assert len([it for it in PACKAGE.glob("*.py") if it.stem != "__init__"]) <= 12
