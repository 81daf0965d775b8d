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


def thirty_rows():
    flips = w.flips(30)
    return lambda: binomial_beta(n=30, x=flips.sum(), prior=COIN).dist.interval(0.95), tuple


def observe(weight=1, window=None, fade=1.0):
    """The peer has no stream, so this keeps the two totals by hand."""
    flips = w.flips(200).tolist()

    def work():
        belief, n, hits, score = COIN, 0, 0, 0.0
        for step, x in enumerate(flips):
            score += binomial_beta_predictive(n=weight, distribution=belief).dist.logpmf(weight * x)
            n, hits = n * fade + weight, hits * fade + weight * x
            if window and step >= window:
                n, hits = n - 1, hits - flips[step - window]
            belief = binomial_beta(n=n, x=hits, prior=COIN)
        return belief, score

    return work, lambda it: (*counts(it[0]), it[1])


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


def many_counts():
    values = w.counts(10**7)
    return lambda: np.sum(values), float


def closed_form():
    return interval()[0], lambda _: ()


def intervals():
    a, b = w.beta_shapes(10**5)
    return lambda: Beta(a, b).dist.interval(0.95), tuple


def regression():
    design, y = w.regression(10**6)
    prior = NormalInverseGamma(mu=np.zeros(20), alpha=1, beta=1, delta_inverse=np.eye(20))
    return lambda: models.linear_regression(X=design, y=y, prior=prior), lambda it: it.mu


def regression_rows(n):
    from bayesianbandits import NormalInverseGammaRegressor

    design, y = w.regression(100 + n)
    model = NormalInverseGammaRegressor(mu=0.0, lam=1.0, a=1, b=1).fit(design[n:], y[n:])
    row, x = design[:n], y[:n]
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


def _evaluate(arms):
    from bayesian_testing.experiments import BinaryDataTest

    test = BinaryDataTest()
    for name, (x, n) in arms.items():
        test.add_variant_data_agg(name, totals=n, positives=x, a_prior=1, b_prior=1)
    return partial(test.evaluate, seed=1)


def lift():
    figures = "prob_being_best", "expected_loss"
    return _evaluate(w.arms(2)), lambda arms: [[arm[it] for arm in arms] for it in figures]


def lifts():
    pairs = np.stack(w.segments(1000), axis=-1).tolist()
    return (
        lambda: [_evaluate({"A": first, "B": second})() for first, second in pairs],
        lambda results: [arms[0]["prob_being_best"] for arms in results],
    )


def thompson():
    from bayesianbandits import Agent, Arm, GammaRegressor, ThompsonSampling

    arms = [Arm(k, learner=GammaRegressor(alpha=1, beta=0.01)) for k in range(10)]
    agent = Agent(arms, ThompsonSampling(), random_seed=0)

    def work():
        (best,) = agent.pull()
        agent.update(np.array([w.bandit_reward(best)]))
        return best

    return work, lambda _: [work() for _ in range(300)][-1]


def _detector(limit):
    from fast_bocpd import BOCPD, ConstantHazard, GaussianNIG

    return BOCPD(GaussianNIG(0, 1, 1, 1), ConstantHazard(100), max_run_length=limit)


def changepoints():
    series = w.shifting_series(20_000, 150)

    def work():
        detector = _detector(200)
        detector.batch_update(series)
        return detector.get_posterior()

    return work, lambda it: np.sort(it)[-3:]


def detector(limit):
    series = w.shifting_series(3000).tolist()

    def work():
        detector = _detector(limit)
        for x in series:
            probabilities, _ = detector.update(x)
        return probabilities

    return work, lambda it: np.sort(it)[-3:]


def start():
    return w.in_new_python(
        "from conjugate.distributions import Beta\n"
        "from conjugate.models import binomial_beta\n"
        "print(binomial_beta(n=1, x=1, prior=Beta(5, 5)).dist.cdf(0.3))"
    )


COUNT_FAMILIES = "poisson", "binomial", "geometric", "negative_binomial", "categorical"
w.serve(
    globals()
    | {f"compare_{n}": partial(compare, n) for n in (2, 5, 20)}
    | {f"detector_{n}": partial(detector, n) for n in (200, 1000)}
    | {f"regression_{n}": partial(regression_rows, n) for n in (1, 10)}
    | dict.fromkeys(COUNT_FAMILIES, many_counts)
    | dict.fromkeys(["one_unknown", "two_unknowns", "double_integral"], closed_form)
    | {
        "text_groups": partial(groups, text=True),
        "observe_weights": partial(observe, weight=2),
        "observe_window": partial(observe, window=50),
        "observe_half_life": partial(observe, fade=2 ** (-1 / 20)),
    }
)
