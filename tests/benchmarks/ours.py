"""Our side of each row, with every input check on."""

from functools import partial

import numpy as np
import workloads as w

import conjugate as cj
import conjugate_families as families

COIN = families.BetaBernoulli(alpha=5, beta=5)
NORMAL = families.NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1)

WAITS = [1.2, 3.4, 2.2, 5.1, 0.7, 2.9, 4.3, 1.8]
# Each with its covariates, and how to find the data's total from the posterior.
COUNT_FAMILIES = {
    "poisson": (families.GammaPoisson(shape=1, rate=1), {}, lambda it: it.shape - 1),
    "binomial": (COIN, {"trials": 40}, lambda it: it.alpha - 5),
    "geometric": (families.BetaGeometric(alpha=1, beta=1), {}, lambda it: it.alpha + it.beta - 2),
    "negative_binomial": (
        families.BetaNegativeBinomial(alpha=1, beta=1),
        {"successes": 1},
        lambda it: it.beta - 1,
    ),
    "categorical": (
        families.DirichletCategorical(alpha=np.ones(40)),
        {},
        lambda it: (it.alpha - 1) @ np.arange(40),
    ),
}


def counts(belief):
    return belief.alpha, belief.beta


def interval():
    return lambda: COIN.update(1).parameter.interval(0.95), tuple


def log_predictive():
    return lambda: COIN.update(1).predictive(trials=10).logpmf(3), float


def thirty_rows():
    flips = w.flips(30)
    return lambda: COIN.update(flips).parameter.interval(0.95), tuple


def observe(stream_options={}, row_options=lambda step: {}):  # noqa: B006
    rows = [(x, row_options(step)) for step, x in enumerate(w.flips(200).tolist())]

    def work():
        stream = cj.SequentialUpdater(COIN, **stream_options)
        for x, options in rows:
            stream.observe(x, **options)
            read = stream.posterior, stream.log_evidence
        return read

    return work, lambda it: (*counts(it[0]), it[1])


def trajectory():
    flips = w.flips(10**6)
    return lambda: COIN.trajectory(flips), lambda path: counts(path[::100_000])


def normal():
    values = w.normal_values(10**7)
    return lambda: NORMAL.update(values), lambda it: (it.mean, it.beta)


def many_counts(name):
    prior, covariates, total = COUNT_FAMILIES[name]
    values = w.counts(10**7)
    return lambda: prior.update(values, **covariates), total


def kernel(family, data, *marginal):
    """Priors with no closed normaliser, which the peer cannot answer: only the cost compares."""

    def work():
        unknown = family.update(data).parameter
        return (unknown.marginal(*marginal) if marginal else unknown).interval(0.95)

    return work, lambda _: ()


def intervals():
    a, b = w.beta_shapes(10**5)
    return lambda: families.BetaBernoulli(alpha=a, beta=b).parameter.interval(0.95), tuple


def _regression_prior():
    return families.LinearRegression(mean=np.zeros(20), precision=np.eye(20), alpha=1, beta=1)


def regression():
    (design, y), prior = w.regression(10**6), _regression_prior()
    return lambda: prior.update(y, design=design), lambda it: it.mean


def regression_rows(n):
    design, y = w.regression(100 + n)
    belief = _regression_prior().update(y[n:], design=design[n:])
    rows, x = design[:n], y[:n]
    return lambda: belief.update(x, design=rows), lambda it: it.mean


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


def lift():
    flat = families.BetaBernoulli(alpha=1, beta=1)
    arms = {name: flat.update(x, trials=n) for name, (x, n) in w.arms(2).items()}

    def work():
        result = cj.compare(arms)
        return result.prob_best, result.expected_loss, result.lift("arm 1", "arm 0").interval(0.95)

    return work, lambda it: [[table[name] for name in arms] for table in it[:2]]


def lifts():
    flat, (successes, trials) = families.BetaBernoulli(alpha=1, beta=1), w.segments(1000)

    def work():
        arms = [flat.update_each(successes[:, arm], trials=trials[:, arm]) for arm in (0, 1)]
        result = cj.compare(arms)
        return result.prob_best[0], result.expected_loss, result.lift(1, 0).interval(0.95)

    return work, lambda it: it[0]


def thompson():
    arms, rng = [families.GammaPoisson(shape=1, rate=0.01)] * 10, np.random.default_rng(0)

    def work():
        draws = [arm.parameter.rvs(rng=rng) for arm in arms]
        best = draws.index(max(draws))
        arms[best] = arms[best].update(w.bandit_reward(best))
        return best

    return work, lambda _: [work() for _ in range(300)][-1]


def changepoints(limit, length):
    series = w.shifting_series(20_000, length)

    def work():
        detector = cj.ChangepointDetector(NORMAL, hazard=0.01, max_run=limit)
        detector.extend(series)
        return detector.run_length_probability

    return work, lambda it: np.sort(it)[-3:]


def detector(limit):
    series = w.shifting_series(3000).tolist()

    def work():
        detector = cj.ChangepointDetector(NORMAL, hazard=0.01, max_run=limit)
        for x in series:
            detector.observe(x)
            probabilities = detector.run_length_probability
        return probabilities

    return work, lambda it: np.sort(it)[-3:]


def start():
    return w.in_new_python(
        "from conjugate_families import BetaBernoulli\n"
        "print(BetaBernoulli(alpha=5, beta=5).update(1).parameter.cdf(0.3))"
    )


def one_unknown():
    return kernel(families.GammaShape.reference(known_rate=1), WAITS)


def two_unknowns():
    return kernel(families.GammaShapeRate.reference(), WAITS, "shape")


def double_integral():
    return kernel(families.BetaShapes.reference(), np.divide(WAITS, 2 * max(WAITS)), "alpha")


w.serve(
    globals()
    | {f"compare_{n}": partial(compare, n) for n in (2, 5, 20)}
    | {f"detector_{n}": partial(detector, n) for n in (200, 1000)}
    | {f"regression_{n}": partial(regression_rows, n) for n in (1, 10)}
    | {name: partial(many_counts, name) for name in COUNT_FAMILIES}
    | {
        "text_groups": partial(groups, text=True),
        "changepoints": partial(changepoints, 200, 150),
        "observe_weights": partial(observe, {}, lambda step: {"weights": 2}),
        "observe_window": partial(observe, {"window": 50}),
        "observe_half_life": partial(observe, {"half_life": 20.0}, lambda step: {"at": step}),
    }
)
