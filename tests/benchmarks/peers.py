"""The peers' side of each row. Here ``conjugate`` is conjugate-models, in its own environment."""

from functools import partial

import numpy as np
import workloads as w

from conjugate import helpers, models
from conjugate.distributions import Beta, NormalInverseGamma
from conjugate.models import binomial_beta, binomial_beta_predictive

COIN = Beta(5, 5)


def counts(belief):
    return belief.alpha, belief.beta


def interval():
    return lambda: binomial_beta(n=1, x=1, prior=COIN).dist.interval(0.95), tuple


def log_predictive():
    def work():
        posterior = binomial_beta(n=1, x=1, prior=COIN)
        return binomial_beta_predictive(n=10, distribution=posterior).dist.logpmf(3)

    return work, float


def observe():
    flips = w.flips(100_000).tolist()

    def work():
        belief = COIN
        for x in flips:
            belief = binomial_beta(n=1, x=x, prior=belief)
        return belief

    return work, counts


def bare_update():
    return lambda: binomial_beta(n=1, x=1, prior=COIN), counts


def trajectory():
    flips = w.flips(10**6).tolist()

    def work():
        path = [COIN]
        for x in flips:
            path.append(binomial_beta(n=1, x=x, prior=path[-1]))
        return path

    return work, lambda path: np.transpose(list(map(counts, path[::100_000])))


def normal():
    values, prior = w.normal_values(10**7), NormalInverseGamma(mu=0, alpha=1, beta=1, nu=1)
    return (
        lambda: models.normal(**helpers.normal_inputs(values), prior=prior),
        lambda it: (it.mu, it.beta),
    )


def bernoulli():
    flips = w.flips(10**7)
    return lambda: np.sum(flips), float


def intervals():
    a, b = w.beta_shapes(10**5)
    return lambda: Beta(a, b).dist.interval(0.95), tuple


def regression():
    design, y = w.regression(10**6)
    prior = NormalInverseGamma(mu=np.zeros(20), alpha=1, beta=1, delta_inverse=np.eye(20))
    return lambda: models.linear_regression(X=design, y=y, prior=prior), lambda it: it.mu


def regression_row():
    from bayesianbandits import NormalInverseGammaRegressor

    design, y = w.regression(101)
    model = NormalInverseGammaRegressor(mu=0.0, lam=1.0, a=1, b=1).fit(design[1:], y[1:])
    row, x = design[:1], y[:1]
    return lambda: model.partial_fit(row, x), lambda it: it.coef_


def groups(text=False):
    frame = w.table(10**7, 10**5, text)

    def work():
        totals = frame.groupby("key")["hit"].agg(["sum", "count"])
        return binomial_beta(n=totals["count"].to_numpy(), x=totals["sum"].to_numpy(), prior=COIN)

    return work, counts


def compare(count):
    from bayesian_testing.experiments import BinaryDataTest

    test = BinaryDataTest()
    for name, (x, n) in w.arms(count).items():
        test.add_variant_data_agg(name, totals=n, positives=x, a_prior=1, b_prior=1)
    return (
        lambda: test.eval_simulation(20_000, seed=1),
        lambda it: [list(table.values()) for table in it[:2]],
    )


def changepoints(limit):
    from fast_bocpd import BOCPD, ConstantHazard, GaussianNIG

    series = w.shifting_series(20_000)

    def work():
        detector = BOCPD(GaussianNIG(0, 1, 1, 1), ConstantHazard(100), max_run_length=limit)
        detector.batch_update(series)
        return detector.get_posterior()

    return work, lambda it: np.sort(it)[-3:]


def start():
    return w.in_new_python(
        "from conjugate.distributions import Beta\n"
        "from conjugate.models import binomial_beta\n"
        "print(binomial_beta(n=1, x=1, prior=Beta(5, 5)).dist.cdf(0.3))"
    )


w.serve(
    globals()
    | {f"compare_{n}": partial(compare, n) for n in (2, 5, 20)}
    | {f"changepoints_{n}": partial(changepoints, n) for n in (200, 1000)}
    | {"text_groups": partial(groups, text=True)}
)
