"""Time the calls of each belief: ``python tests/benchmarks/width.py [size ...] [Family ...]``.

Each cell is milliseconds, with the peak of allocated megabytes beside it from a million up.
Read down a column for a family far slower than its neighbours, and across sizes for a call that
grows faster than its input.
"""

import sys
import timeit
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import conjugate as cj
from conjugate.probability import Univariate

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.examples import EXAMPLES


def calls(prior, covariates_for, n):
    given = covariates_for(n)
    data = prior.simulate(n, rng=0, **given)[1]
    as_list = np.asarray(data).tolist()
    column = pd.Series(data) if np.ndim(data) == 1 else pd.DataFrame(data)
    batch = prior.update_each(data, **given)
    unknown = batch.parameter
    yield "array", lambda: prior.update(data, **given)
    yield "list", lambda: prior.update(as_list, **given)
    yield "column", lambda: prior.update(column, **given)
    yield "weights", lambda: prior.update(data, weights=np.full(n, 0.5), **given)
    yield "evidence", lambda: prior.log_evidence(data, **given)
    yield "each", lambda: prior.update_each(data, **given)
    yield "path", lambda: prior.trajectory(data, **given)
    yield "window", lambda: prior.trajectory(data, window=100, **given)
    yield "stream", lambda: cj.SequentialUpdater(prior, window=100).extend(data, **given)
    yield "simulate", lambda: prior.simulate(n, rng=0, **given)
    yield "draws", lambda: batch.parameter.rvs(random_state=0)
    yield "interval", (lambda: unknown.interval(0.9)) if isinstance(unknown, Univariate) else None


def cell(work, n):
    if work is None:
        return "-"
    try:
        seconds = min(timeit.repeat(work, number=1, repeat=1 if n > 10**4 else 7))
    except cj.TooLargeError:
        return "refused"
    if n < 10**6:
        return f"{seconds * 1e3:.3g}"
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds * 1e3:.0f}/{peak / 1e6:.0f}"


def main():
    names = [it for it in sys.argv[1:] if it in EXAMPLES]
    sizes = [int(float(it)) for it in sys.argv[1:] if it not in EXAMPLES]
    for n in sizes or [1, 10**3, 10**6]:
        for position, name in enumerate(names or EXAMPLES):
            cells = {call: cell(work, n) for call, work in calls(*EXAMPLES[name], n)}
            if position == 0:
                print(f"\n{f'n = {n:,}':34}", *(f"{call:>9}" for call in cells))
            print(f"{name:34}", *(f"{it:>9}" for it in cells.values()), flush=True)


if __name__ == "__main__":
    main()
