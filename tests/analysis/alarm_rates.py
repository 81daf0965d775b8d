"""How often `check` raises the alarm, on data from the model and on data that are not.

Run ``python -m tests.analysis.alarm_rates`` for the tables in the manual: it takes about three
minutes. A number after it multiplies the data sets, for smaller standard errors.
"""

import sys

import numpy as np

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES
from tests.testing.strangers import MarkovChain

FLAT, COUNTS = f.BetaBernoulli(alpha=1, beta=1), f.GammaPoisson(shape=1, rate=0.1)
NORMAL = f.NormalInverseGamma.reference()

# A family that takes a quadrature for each row would use up most of the time.
QUICK = {name: it for name, it in EXAMPLES.items() if not isinstance(it[0], cj.ExponentialFamily)}


def from_the_prior(prior, covariates=lambda n: {}):
    return lambda n, rng: (prior, prior.simulate(n, rng=rng, **covariates(n))[1], covariates(n))


def censored_waits(n, rng):
    prior = f.GammaExponential(shape=5, rate=3)
    waits, limits = prior.simulate(n, rng=rng)[1], rng.uniform(0, 1.5, n)
    return prior, np.minimum(waits, limits), {"censored": waits > limits}


def uneven_exposures(n, rng):
    exposure = np.geomspace(0.01, 100, n)
    return COUNTS, COUNTS.simulate(n, rng=rng, exposure=exposure)[1], {"exposure": exposure}


def echoes(n, rng):
    noise = rng.normal(size=n + 1)
    return NORMAL, noise[1:] + 0.7 * noise[:-1], {}


def line(noise):
    def case(n, rng):
        design = np.c_[np.ones(n), np.arange(n)]
        return f.LinearRegression.reference(2), design @ [3, 2] + noise(n, rng), {"design": design}

    return case


def autoregression(coefficient, prior):
    def case(n, rng):
        x = np.zeros(n + 1)
        for t in range(n):
            x[t + 1] = coefficient * x[t] + rng.normal()
        return prior, x[1:], {"design": np.c_[np.ones(n), x[:-1]]}

    return case


def markov_chain(n, rng):
    moves, states = rng.dirichlet([0.5] * 3, 3), [0]
    for _ in range(n):
        states.append(rng.choice(3, p=moves[states[-1]]))
    return MarkovChain(alpha=np.full((3, 3), 0.5)), states[1:], {"previous": states[:-1]}


def wide_regression(n, rng):
    prior = f.LinearRegression(mean=np.zeros(12), precision=np.eye(12), alpha=3, beta=3)
    design = rng.normal(size=(n, 12))
    return prior, prior.simulate(n, rng=rng, design=design)[1], {"design": design}


def swapping_categories(n, rng):
    halves = [rng.choice(4, n // 2, p=p) for p in ([0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1])]
    return f.DirichletCategorical(alpha=[1] * 4), np.concatenate(halves), {}


SOUND = {name: from_the_prior(*example) for name, example in QUICK.items()} | {
    "censored waits": censored_waits,
    "uneven exposures": uneven_exposures,
    "Normal, reference prior": lambda n, rng: (NORMAL, rng.normal(5, 3, n), {}),
    "Poisson, reference prior": lambda n, rng: (f.GammaPoisson.reference(), rng.poisson(4, n), {}),
    "a line, reference prior": line(lambda n, rng: rng.normal(size=n)),
    "rare defects, flat prior": lambda n, rng: (FLAT, rng.random(n) < 0.05, {}),
}
LINE = f.LinearRegression(mean=[0, 0], precision=np.eye(2), alpha=2, beta=2)
HARD = {
    "300 categories": from_the_prior(f.DirichletCategorical(alpha=np.ones(300))),
    "AR(1) with coefficient 0.6": autoregression(0.6, f.LinearRegression.reference(2)),
    "a random walk": autoregression(1.0, LINE),
    "a Markov chain": markov_chain,
    "12 coefficients": wide_regression,
    "20 Normal elements": from_the_prior(
        f.MultivariateNormalKnownCovariance(
            mean=np.zeros(20), covariance=np.eye(20), noise_covariance=np.eye(20) + 0.5
        )
    ),
}
UNSOUND = {
    "counts with mean 5 and variance 10": lambda n, rng: (
        COUNTS,
        rng.negative_binomial(5, 0.5, n),
        {},
    ),
    "defect rate drifting from 0.1 to 0.5": lambda n, rng: (
        FLAT,
        rng.random(n) < np.linspace(0.1, 0.5, n),
        {},
    ),
    "defect rate jumping from 0.1 to 0.4": lambda n, rng: (
        FLAT,
        rng.random(n) < np.where(np.arange(n) < n / 2, 0.1, 0.4),
        {},
    ),
    "Normal mean drifting by 2 sd": lambda n, rng: (NORMAL, rng.normal(np.linspace(0, 2, n)), {}),
    "Student t with 3 degrees of freedom": lambda n, rng: (NORMAL, rng.standard_t(3, n), {}),
    "neighbours with correlation 0.47": echoes,
    "Normal sd drifting from 1 to 3": lambda n, rng: (
        NORMAL,
        rng.normal(0, np.linspace(1, 3, n)),
        {},
    ),
    "a line with Student t noise": line(lambda n, rng: rng.standard_t(3, n)),
    "four shares going from 4:1:1:4 to 1:4:4:1": swapping_categories,
}


def alarms(case, n, runs, seed=0, **options):
    """In how many of ``runs`` data sets of ``n`` rows `check` finds a problem."""
    rng = np.random.default_rng([seed, n])
    sets = (case(n, rng) for _ in range(runs))
    return sum(
        not cj.check(prior, data, rng=rng, **more, **options).ok for prior, data, more in sets
    )


def table(cases, sizes, runs):
    runs *= int(sys.argv[1]) if sys.argv[1:] else 1
    print(f"\n| of {runs} data sets, with rows: |", " | ".join(map(str, sizes)), "|")
    totals = np.zeros(len(sizes))
    for seed, (name, case) in enumerate(cases.items()):
        rates = np.array([alarms(case, n, runs, seed) for n in sizes]) / runs
        totals += rates
        print(f"| {name} |", " | ".join(f"{it:.0%}" for it in rates), "|", flush=True)
    print("| all |", " | ".join(f"{it:.1%}" for it in totals / len(cases)), "|")


if __name__ == "__main__":
    table({name: SOUND[name] for name in QUICK}, (1,), runs=10)
    table(SOUND, (5, 30, 100), runs=20)
    table(HARD, (30, 200), runs=20)
    table(UNSOUND, (30, 100, 300), runs=40)
