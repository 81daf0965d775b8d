"""Time every call in every spelling: ``python tests/benchmarks/width.py [size] [Family] [call]``.

Give any number of each, to narrow the table. Each family runs in a fresh process. A cell is
milliseconds, with the peak of allocated megabytes beside it from a million rows up. The last column
is the dearest spelling over the cheapest, and a star marks it if that is over five.
"""

import subprocess
import sys
import timeit
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import conjugate as cj
from conjugate.probability import Univariate

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.examples import EXAMPLES

SPELLINGS = "number", "list", "array", "column", "weights", "covariates", "labels"


def spellings(prior, covariates_for, n):
    """The same rows as ``(data, keywords)``, in each way that this family can take them."""
    given = covariates_for(n)
    data = np.asarray(prior.simulate(n, rng=n, **given)[1])
    if n == 1:
        first = {name: it[0] if np.ndim(it) else it for name, it in given.items()}
        yield "number", data.tolist()[0], first
    if n <= 10**6:
        yield "list", data.tolist(), given
    yield "array", data, given
    yield "column", pd.Series(data) if data.ndim == 1 else pd.DataFrame(data), given
    yield "weights", data, given | {"weights": np.full(n, 1.0)}
    defaults = {name: it.default for name, it in prior.covariates.items()} | given
    if lone := {name: it for name, it in defaults.items() if isinstance(it, int)}:
        yield "covariates", data, given | {name: np.full(n, it) for name, it in lone.items()}
    named = partial(pd.DataFrame, columns=list(getattr(prior, "labels", None) or "abc"))
    if data.ndim == 2:
        yield "labels", named(data), given
    elif "design" in given:
        yield "labels", data, {"design": named(given["design"])}


def calls_on_rows(prior, n):
    """Each call that takes data, with the most rows at which it is worth timing."""
    on, times = one_number(prior), np.arange(n) if n > 1 else 0

    def stream(**options):
        return lambda *rows, **more: cj.SequentialUpdater(prior, **options).extend(*rows, **more)

    def detect(*rows, **more):
        cj.ChangepointDetector(prior, hazard=0.01, max_run=100).extend(*rows, **more)

    yield "update", prior.update, 10**8
    yield "summarize", prior.summarize, 10**8
    yield "log_evidence", prior.log_evidence, 10**8
    yield "update_each", prior.update_each, 10**7
    yield "trajectory", prior.trajectory, 10**7
    yield "window", partial(prior.trajectory, window=100), 10**7
    yield "half_life", partial(prior.trajectory, half_life=50, at=times), 10**7
    yield "observe", cj.SequentialUpdater(prior).observe, 1
    yield "observe_window", cj.SequentialUpdater(prior, window=100).observe, 1
    yield "extend", stream(), 10**8
    yield "extend_window", stream(window=100), 10**7
    yield "explain", partial(cj.explain, prior), 10**7
    yield "log_bayes_factor", partial(cj.log_bayes_factor, prior, against=prior), 10**7
    yield "sensitivity", partial(cj.sensitivity, [prior] * 2, question=lambda _: 0), 10**7
    yield "run", partial(cj.StoppingRule(below=-1e300, max_n=n, on=on).run, prior), 10**6
    yield "check", partial(cj.check, prior, rng=0), 10**4
    yield "changepoints", partial(cj.changepoints, prior, hazard=0.01), 10**4
    yield "detector", detect, 10**4
    yield "fit_prior", partial(cj.fit_prior, prior), 10**4


def calls_on_batches(prior, covariates_for, n):
    """Each call that takes n beliefs, or makes n of something."""
    given, on = covariates_for(n), one_number(prior)
    data = prior.simulate(n, rng=n, **given)[1]
    batch = prior.update_each(data, **given)
    columns = {
        name: list(it) if np.ndim(it) > 1 else it for name, it in {"x": data, **given}.items()
    }
    frame = pd.DataFrame({"key": np.arange(n) % 1000, **columns})
    names = {name: name for name in given}
    yield "simulate", lambda: prior.simulate(n, rng=0, **given), 10**8
    yield "rvs", lambda: batch.parameter.rvs(rng=0), 10**7
    yield "interval", lambda: marginal(batch, on).interval(0.9), 10**6
    yield "hdi", lambda: marginal(batch, on).hdi(0.9), 10**4
    yield "predictive", lambda: batch.predictive(**given).rvs(rng=0), 10**7
    yield "describe", lambda: cj.describe(batch), 10**4
    yield "compare", lambda: cj.compare([batch, batch[::-1]], on=on).prob_best, 10**4
    yield "lift", lambda: cj.compare([batch, batch[::-1]], on=on).lift(0, 1).interval(0.9), 10**3
    yield "update_groups", lambda: cj.update_groups(prior, frame, "key", "x", **names), 10**7
    yield "dumps_loads", lambda: cj.loads(cj.dumps(batch)), 10**6


def one_number(prior):
    return None if isinstance(prior.parameter, Univariate) else next(prior.parameter.marginals())[0]


def marginal(belief, on):
    return belief.parameter.marginal(*on) if on else belief.parameter


def measure(work, n):
    """Seconds and a cell of the table, or None if the call has no answer for this input."""
    with suppress(cj.ConjugateError):
        seconds = timeit.timeit(work, number=1)
        if seconds < 0.1:
            seconds = min(timeit.repeat(work, number=1, repeat=min(int(0.05 / seconds) + 1, 30)))
        if n < 10**6:
            return seconds, f"{seconds * 1e3:.3g}"
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, f"{seconds * 1e3:.0f}/{peak / 1e6:.0f}"


def show(name, n, call, cells):
    if cells := {spelling: cell for spelling, cell in cells.items() if cell}:
        gap = max(cells.values())[0] / min(cells.values())[0]
        row = [f"{cells.get(spelling, (0, '-'))[1]:>11}" for spelling in SPELLINGS]
        print(f"{name:34}{n:>9} {call:17}", *row, f"{gap:7.1f}", "*" if gap > 5 else "", flush=True)


def time_family(name, sizes, wanted):
    prior, covariates_for = EXAMPLES[name]
    for n in sizes:
        ways = list(spellings(prior, covariates_for, n))
        for call, work, most in calls_on_rows(prior, n):
            if n <= most and (call in wanted or not wanted):
                cells = {it: measure(partial(work, data, **more), n) for it, data, more in ways}
                show(name, n, call, cells)
        for call, work, most in calls_on_batches(prior, covariates_for, n) if n <= 10**7 else ():
            if n <= most and (call in wanted or not wanted):
                show(name, n, call, {"array": measure(work, n)})


def main():
    names = [it for it in sys.argv[1:] if it in EXAMPLES]
    others = [it for it in sys.argv[1:] if it not in EXAMPLES]
    sizes = [int(float(it)) for it in others if it[0].isdigit()] or [1, 30, 10**3, 10**6]
    if len(names) == 1:
        print(f"{'':34}{'rows':>9} {'':17}", *(f"{it:>11}" for it in SPELLINGS))
        time_family(names[0], sizes, [it for it in others if not it[0].isdigit()])
    else:
        for name in names or EXAMPLES:
            subprocess.run([sys.executable, __file__, name, *others], check=True)


if __name__ == "__main__":
    main()
