"""The inputs and the stopwatch that both sides share.

A row is a function that prepares its input and returns ``(work, answer)``: the call to time,
and a function from that call's result to the numbers on which the two sides must agree.
"""

import json
import sys
import timeit

import numpy as np

SECONDS_PER_ROW = 0.8


def flips(n):
    return (np.random.default_rng(1).random(n) < 0.3).astype(np.int64)


def normal_values(n):
    return np.random.default_rng(2).normal(100, 15, n)


def beta_shapes(n):
    rng = np.random.default_rng(3)
    trials = rng.integers(10, 2000, n)
    successes = rng.binomial(trials, rng.beta(2, 8, n))
    return 1.0 + successes, 1.0 + trials - successes


def regression(n, features=20):
    rng = np.random.default_rng(4)
    design = rng.normal(size=(n, features))
    return design, design @ rng.normal(size=features) + rng.normal(size=n)


def table(rows, groups, text=False):
    import pandas as pd

    key = np.random.default_rng(5).integers(0, groups, rows)
    names = np.array([f"shop {i:06}" for i in range(groups)], object)
    return pd.DataFrame({"key": names[key] if text else key, "hit": flips(rows)})


def arms(count):
    rng = np.random.default_rng(6)
    return {f"arm {i}": (int(rng.binomial(5000, 0.1)), 5000) for i in range(count)}


def segments(count):
    """Successes and trials of two arms in each segment, as ``(segment, arm)`` arrays."""
    rng = np.random.default_rng(8)
    trials = rng.integers(500, 20_000, (count, 2))
    return rng.binomial(trials, rng.uniform(0.03, 0.3, (count, 1))), trials


def counts(n):
    return np.random.default_rng(9).poisson(3, n) + 1


def shifting_series(n, length=50):
    rng = np.random.default_rng(7)
    return rng.normal(size=n) + np.repeat(rng.normal(0, 4, n // length + 1), length)[:n]


def bandit_reward(arm):
    """The last of ten arms is the best."""
    return 1 + arm + 20 * (arm == 9)


def serve(rows):
    """Time the row named on the command line: the best of many runs, and its answer."""
    work, answer = rows[sys.argv[1]]()
    result = np.ravel(answer(work())).astype(float).tolist()
    timer = timeit.Timer(work)
    once = timer.timeit(1)
    calls = max(1, int(0.02 / once))
    repeats = max(1, int(SECONDS_PER_ROW / (calls * once)))
    json.dump({"seconds": min(timer.repeat(repeats, calls)) / calls, "answer": result}, sys.stdout)


def in_new_python(script):
    import subprocess

    return lambda: subprocess.check_output([sys.executable, "-c", script]), float
