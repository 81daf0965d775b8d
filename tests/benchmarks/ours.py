"""Our side of each row, with every input check on."""

from functools import partial

import numpy as np
import workloads as w

import conjugate as cj
import conjugate_families as families

COIN = families.BetaBernoulli(alpha=5, beta=5)
NORMAL = families.NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1)


def counts(belief):
    return belief.alpha, belief.beta


def interval():
    return lambda: COIN.update(1).parameter.interval(0.95), tuple


def log_predictive():
    return lambda: COIN.update(1).predictive(trials=10).logpmf(3), float


def observe():
    flips = w.flips(100_000).tolist()

    def work():
        stream = cj.SequentialUpdater(COIN)
        for x in flips:
            stream.observe(x)
        return stream.posterior

    return work, counts


def bare_update():
    return lambda: COIN.update(1), counts


def trajectory():
    flips = w.flips(10**6)
    return lambda: COIN.trajectory(flips), lambda path: counts(path[::100_000])


def normal():
    values = w.normal_values(10**7)
    return lambda: NORMAL.update(values), lambda it: (it.mean, it.beta)


def bernoulli():
    flips = w.flips(10**7)
    return lambda: COIN.update(flips), lambda it: it.alpha - 5


def intervals():
    a, b = w.beta_shapes(10**5)
    return lambda: families.BetaBernoulli(alpha=a, beta=b).parameter.interval(0.95), tuple


def _regression_prior():
    return families.LinearRegression(mean=np.zeros(20), precision=np.eye(20), alpha=1, beta=1)


def regression():
    (design, y), prior = w.regression(10**6), _regression_prior()
    return lambda: prior.update(y, design=design), lambda it: it.mean


def regression_row():
    design, y = w.regression(101)
    belief, row, x = _regression_prior().update(y[1:], design=design[1:]), design[0], y[0]
    return lambda: belief.update(x, design=row), lambda it: it.mean


def groups(text=False):
    frame = w.table(10**7, 10**5, text)
    return (
        lambda: cj.update_groups(COIN, frame, by="key", value="hit"),
        lambda it: counts(it.posterior),
    )


def compare(count):
    flat = families.BetaBernoulli(alpha=1, beta=1)
    arms = {name: flat.update(x, trials=n) for name, (x, n) in w.arms(count).items()}

    def work():
        result = cj.compare(arms)
        return [
            [table[name] for name in arms] for table in (result.prob_best, result.expected_loss)
        ]

    return work, tuple


def changepoints(limit):
    series = w.shifting_series(20_000)

    def work():
        detector = cj.ChangepointDetector(NORMAL, hazard=0.01, max_run=limit)
        detector.extend(series)
        return detector.run_length_probability

    return work, lambda it: np.sort(it)[-3:]


def start():
    return w.in_new_python(
        "from conjugate_families import BetaBernoulli\n"
        "print(BetaBernoulli(alpha=5, beta=5).update(1).parameter.cdf(0.3))"
    )


w.serve(
    globals()
    | {f"compare_{n}": partial(compare, n) for n in (2, 5, 20)}
    | {f"changepoints_{n}": partial(changepoints, n) for n in (200, 1000)}
    | {"text_groups": partial(groups, text=True)}
)
