"""Time calls that have no peer beside our own: ``python tests/benchmarks/neighbours.py``."""

import itertools
import sys
import timeit
from pathlib import Path

import numpy as np
import workloads as w

import conjugate as cj
import conjugate_families as f
from conjugate.probability import Weibull

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.examples import EXAMPLES

FLAT = f.BetaBernoulli(alpha=1, beta=1)
EITHER = cj.Mixture(components=[FLAT, f.BetaBernoulli(alpha=9, beta=91)], probabilities=[0.5, 0.5])


def seconds(work):
    calls = max(int(0.1 / timeit.timeit(work, number=1)), 1)
    return min(timeit.repeat(work, number=calls, repeat=3)) / calls


def arms(prior):
    return [prior.update(x, trials=n) for x, n in w.arms(2).values()]


def pairs():
    """The work, its neighbour, the most that the ratio of their times should be, and the calls."""
    for name, options in [
        ("BetaBernoulli", {}),
        ("GammaMaxwell", {}),
        ("GammaShape", {}),
        ("GammaShape", {"discount": 0.99}),
    ]:
        prior = EXAMPLES[name][0]
        rows = itertools.cycle(prior.simulate(100, rng=0)[1].tolist())
        stream = cj.SequentialUpdater(prior, **options)
        yield (
            f"10,000 times `observe`: `{name}`{' with a discount' if options else ''}",
            "`update`",
            3,
            lambda rows=rows, stream=stream: [stream.observe(next(rows)) for _ in range(10_000)],
            lambda rows=rows, prior=prior: [prior.update(next(rows)) for _ in range(10_000)],
        )
    plain, mixed = arms(FLAT), arms(EITHER)
    for name, make in {
        "a Beta": lambda: plain[0].parameter,
        "a Gamma": lambda: f.GammaPoisson(shape=33, rate=25).parameter,
        "a Weibull": lambda: Weibull(1.5, 2),
        "a log-t": lambda: EXAMPLES["LogNormal"][0].predictive(),
        "a difference": lambda: cj.compare(plain).difference(1, 0),
    }.items():
        ask = lambda make=make: make().hdi(0.95), lambda make=make: make().interval(0.95)
        yield f"`hdi` of {name}", "`interval`", 10, *ask
    ask = lambda: cj.compare(mixed), lambda: cj.compare(plain)
    yield "`compare` of two-part mixtures", "plain arms", 10, *ask


def main():
    print("| work | beside | times as long | at most |\n|---|---|--:|--:|")
    for name, neighbour, most, work, other in pairs():
        ratio = seconds(work) / seconds(other)
        missed = ", missed" if ratio > most else ""
        print(f"| {name} | {neighbour} | {ratio:.3g} | {most}{missed} |", flush=True)
    design, y = w.regression(2000, features=100)
    prior = f.LinearRegression(mean=np.zeros(100), precision=np.eye(100), alpha=1, beta=1)
    taken = timeit.timeit(lambda: cj.check(prior, y, design=design, rng=0), number=1)
    print(f"\n`check` of a regression on 2,000 x 100 takes {taken:.2g} s.")


if __name__ == "__main__":
    main()
