"""Exponential families: the manual's, the shipped ones, and some that are written wrongly."""

import pickle
import re
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import conjugate as cj
import conjugate_families as f
from conjugate.domains import boolean, count, positive, real
from conjugate.testing import check_family

TUTORIAL = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
BLOCKS = re.findall(r"^```python\n(?!>>>)(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)
MANUAL = {"__name__": __name__}
for block in BLOCKS:
    exec(re.sub("@cj.register.*", "", block), MANUAL)
Counts, Waits = MANUAL["Counts"], MANUAL["Waits"]

AMOUNTS = [1.2, 3.4, 2.2, 5.1, 0.7, 2.9, 4.3, 1.8]
SHARES = [0.2, 0.35, 0.5, 0.15, 0.4, 0.6, 0.3, 0.25]


def close(value):
    return pytest.approx(value, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("name", "lines"),
    [("Counts", 12), ("Waits", 12), ("NormalGamma", 40), ("UnknownEnds", 40), ("MarkovChain", 40)],
)
def test_the_manuals_families_are_short_and_obey_the_laws(name, lines):
    (block,) = [it for it in BLOCKS if f"class {name}(" in it]
    assert len([line for line in block.splitlines() if line]) <= lines
    check_family(MANUAL[name], max_examples=2)


def answers(prior, data, other):
    """Figures from every tool that computes exactly."""
    posterior, stream = prior.update(data), cj.SequentialUpdater(prior, discount=0.9)
    unknown, predictive = posterior.parameter, posterior.predictive()
    comparison = cj.compare([posterior, prior.update(other)])
    groups = cj.update_groups(prior, pd.DataFrame({"g": [0, 1] * 4, "x": data}), by="g", value="x")
    mixture = cj.Mixture(components=[prior, prior.update(other)], probabilities=[0.5, 0.5])
    stream.extend(data)
    return {
        "unknown": [*unknown.interval(0.95), *unknown.hdi()[0], unknown.std(), unknown.sf(12)],
        "predictive": [predictive.mean(), predictive.var(), predictive.sf(9), predictive.ppf(0.9)],
        "peak": [predictive.mean() - predictive.mode(), *np.ravel(predictive.hdi(0.9))],
        "evidence": prior.log_evidence(data, weights=0.7),
        "stream": [stream.posterior.parameter.mean(), stream.log_evidence],
        "trajectory": prior.trajectory(data, window=3).parameter.ppf(0.1),
        "batch": prior.update_each(data * 4).predictive().cdf(3),
        "compare": [comparison.prob_best[0], comparison.expected_loss[1]],
        "lift": comparison.lift(1, 0).interval(0.9),
        "groups": groups.posterior.parameter.mean(),
        "change points": cj.changepoints(prior, data + other, hazard=0.1).probability,
        "mixture": mixture.update(data).probabilities,
        "stopping": cj.StoppingRule(below=1, confidence=0.9999).run(prior, data).scores,
    }


@pytest.mark.parametrize(
    ("general", "closed"),
    [
        (Counts(total=2, strength=1), f.GammaPoisson(shape=3, rate=1)),
        (Waits(total=4, strength=2), f.GammaExponential(shape=3, rate=4)),
    ],
)
def test_every_tool_agrees_with_the_closed_form(general, closed):
    data, other = [3, 1, 4, 1, 5, 2, 2, 6], [7, 9, 3, 8]
    found = answers(general, data, other)
    for tool, figures in answers(closed, data, other).items():
        assert found[tool] == close(figures), tool


def test_a_fitted_prior_agrees_with_the_closed_form():
    data = np.random.default_rng(0).negative_binomial(3, 0.4, 40)
    general = cj.fit_prior(Counts(total=2, strength=1), data)
    closed = cj.fit_prior(f.GammaPoisson(shape=3, rate=1), data)
    assert (general.total + 1, general.strength) == pytest.approx((closed.shape, closed.rate))


@pytest.mark.parametrize("mean", [0.001, 3, 1000])
def test_a_million_counts(mean):
    general = Counts(total=mean * 1e6, strength=1e6)
    closed = f.GammaPoisson(shape=mean * 1e6 + 1, rate=1e6)
    points, x = closed.parameter.ppf([1e-6, 0.3]), round(mean) + 1
    assert general.parameter.cdf(points) == close([1e-6, 0.3])
    assert general.log_evidence(x) == close(closed.log_evidence(x))
    assert general.predictive().sf(x - 1) == close(closed.predictive().sf(x - 1))


def test_two_unknowns_after_a_million_observations():
    """The general double integral, beside mpmath with the rate integrated out by hand."""

    class ByDoubleIntegral(f.GammaShapeRate):
        parameter = cj.ExponentialFamily.parameter

    n, logs, total = 10**6, 3.902e6, 5e7

    def log_kernel(a):
        of_rate = mpmath.loggamma(n * a + 1) - n * a * mpmath.log(total)
        return a * logs - n * mpmath.loggamma(a) + of_rate

    with mpmath.workdps(30):
        top = log_kernel(mpmath.mpf(50))
        parts = [[49, 49.6, 50], [50, 50.2, 50.5, 51]]
        below, above = (
            mpmath.quad(lambda a: mpmath.exp(log_kernel(a) - top), it, method="gauss-legendre")
            for it in parts
        )
    for family in ByDoubleIntegral, f.GammaShapeRate:
        shape = family(total=[logs, total], strength=n).parameter.marginal("shape")
        assert shape.cdf(50) == close(float(below / (below + above)))


def test_past_what_floats_resolve_it_raises():
    belief = Counts(total=3e15, strength=1e15)
    assert belief.is_proper
    with pytest.raises(cj.ConvergenceError, match="floats resolve"):
        belief.parameter.mean()


def test_an_update_needs_no_integral():
    class Uncalled(Counts):
        def log_partition(self, theta):
            raise AssertionError

    assert Uncalled(total=2, strength=1).update([1, 2]).update(4).total == 9


def test_a_belief_is_a_value_whatever_it_has_been_asked():
    belief = f.GammaShape(total=6, strength=5, known_rate=2)
    mean = belief.parameter.mean()
    assert belief.update(9.0).parameter.mean() > mean
    assert pickle.loads(pickle.dumps(belief)).parameter == belief.parameter


def test_the_manuals_normal_gamma_is_the_normal_inverse_gamma():
    found = MANUAL["NormalGamma"](mean=1, kappa=2, shape=3, rate=4).update(AMOUNTS)
    exact = f.NormalInverseGamma(mean=1, kappa=2, alpha=3, beta=4).update(AMOUNTS)
    mean = exact.parameter.marginal("mean")
    assert found.parameter.marginal("mean").interval() == close(mean.interval())
    assert found.predictive().cdf([-20, 2]) == close(exact.predictive().cdf([-20, 2]))
    assert found.predictive().var() == close(exact.predictive().var())


def test_the_predictive_between_unknown_ends_is_symmetric_and_matches_draws():
    ends = MANUAL["UnknownEnds"].reference().update([2.0, 7.0, 3.0])
    assert ends.predictive().sf(7) == close(ends.predictive().cdf(2))
    draws = ends.predictive().rvs(20_000, rng=0)
    assert ends.predictive().sf(9) == pytest.approx(np.mean(draws > 9), abs=0.008)


# The figures of the next four tests were recomputed independently, by quadrature at high precision.


def test_gamma_shape():
    shape = f.GammaShape.reference(known_rate=1).update(AMOUNTS[:4]).parameter
    assert (shape.mean(), shape.cdf(3)) == close((3.2097583879, 0.4167185656))


def test_gamma_shape_and_rate():
    posterior = f.GammaShapeRate.reference().update(AMOUNTS)
    assert pickle.loads(pickle.dumps(posterior.parameter)) == posterior.parameter
    assert posterior.parameter.mean() == close({"shape": 4.1577898835, "rate": 1.5862184754})
    assert posterior.parameter.marginal("shape").cdf(2) == close(0.0741300325)
    assert posterior.predictive().sf(6) == close(0.0364926609)


def test_beta_shapes():
    posterior = f.BetaShapes.reference().update(SHARES)
    assert posterior.parameter.mean() == close({"alpha": 5.0660146207, "beta": 9.7471499299})
    assert posterior.predictive().pdf(0.5) == close(1.3289790065)


def test_von_mises_concentration():
    prior = f.VonMisesConcentration.reference(known_direction=0)
    concentration = prior.update([0.3, -0.5, 0.1, 0.9, -0.2]).parameter
    assert (concentration.mean(), concentration.cdf(4)) == close((6.4415716634, 0.2436982028))


def test_the_predictive_keeps_what_lies_within_rounding_of_1():
    """By symmetry half lies above 1/2, though floats can follow only the lower tail to its end."""
    predictive = f.BetaShapes.reference().update([0.02, 0.3, 0.7, 0.98], weights=4).predictive()
    assert predictive.sf([0.5, 0.999]) == close([0.5, predictive.cdf(0.001)])


@pytest.mark.parametrize(
    ("prior", "too_few", "enough"),
    [
        (f.GammaShapeRate.reference(), [0.3, 0.3, 0.3], [2, 3]),
        (f.BetaShapes.reference(), [0.3, 0.3], [0.3, 0.4]),
        (f.VonMisesConcentration.reference(known_direction=1), [1, 1], [1.1]),
        (MANUAL["PassageTimes"].reference(), [5], [7, 5, 4, 3, 9, 6]),
    ],
)
def test_a_flat_prior_is_improper_until_the_data_differ(prior, too_few, enough):
    assert [prior.update(it).is_proper for it in ([], too_few, enough)] == [False, False, True]


def test_revenue_has_a_finite_mean():
    """Given the shape, E(shape / rate) is the average amount, whatever the shape is."""
    buys = f.BetaBernoulli(alpha=1, beta=1)
    prior = cj.Hurdle(occurrence=buys, amount=f.GammaShapeRate.reference())
    assert prior.update([0, 0, 0, 0, 2, 3]).predictive().mean() == close(3 / 8 * 2.5)


class Successes(cj.ExponentialFamily):
    observation = count.at_most("trials")
    unknown = real
    covariates = {"trials": cj.Covariate(count, default=1)}

    def sufficient(self, x):
        return x

    def natural(self, theta):
        return theta

    def log_partition(self, theta, trials):
        return trials * np.log(1 + np.exp(theta))  # which overflows far out

    def log_base(self, x, trials):
        return -np.log1p(trials) - special.betaln(x + 1, trials - x + 1)


def test_a_covariate_counts_toward_the_strength():
    posterior = Successes.reference().update([3, 1], trials=[10, 5])
    assert posterior == Successes(total=4, strength=15)
    exact = stats.betabinom([20, 7], 4, 11)
    assert posterior.predictive(trials=[20, 7]).sf(5) == close(exact.sf(5))
    assert not Successes.reference().update(10, trials=10).is_proper


def test_a_line_through_the_origin():
    class Slope(cj.ExponentialFamily):
        observation = unknown = real
        covariates = {"z": cj.Covariate(real)}

        def sufficient(self, x, z):
            return x * z

        def natural(self, theta):
            return theta

        def log_partition(self, theta, z):
            return (theta * z) ** 2 / 2

        def log_base(self, x):
            return stats.norm.logpdf(x)

    posterior = Slope.reference().update([1, 2, 5], z=[2, -3, 0])
    exact = stats.norm(-4 / 13 * 5, (1 + 25 / 13) ** 0.5)
    assert posterior.predictive(z=5).cdf(1) == close(exact.cdf(1))


class Zeta(cj.ExponentialFamily):
    observation = cj.domains.positive_count
    unknown = cj.domains.Interval(low=1, open=True)

    def sufficient(self, x):
        return np.log(x)

    def natural(self, theta):
        return -theta

    def log_partition(self, theta):
        return np.log(special.zeta(theta))

    def log_base(self, x):
        return 0.0


def test_counts_with_a_heavy_tail_have_tails_and_draws():
    def evidence(logs, n):
        return mpmath.quad(lambda s: mpmath.exp(-s * logs) / mpmath.zeta(s) ** n, [1, 2, 5, 40])

    exact = float(1 - sum(evidence(np.log(30 * k), 7) for k in (1, 2)) / evidence(np.log(30), 6))
    posterior = Zeta.reference().update([1, 2, 1, 5, 1, 3])
    assert Zeta(total=[np.log(30)] * 2, strength=6).predictive().sf(2) == close([exact] * 2)
    assert np.mean(posterior.predictive().rvs(2000, rng=0) > 2) == pytest.approx(exact, abs=0.03)


def test_a_mean_is_infinite_where_the_tail_is_a_power_until_floats_fail():
    """A drift near 0 leaves the predictive a tail like 1 / x^2."""
    assert MANUAL["PassageTimes"].reference().update(AMOUNTS).predictive().mean() == np.inf


def test_two_statistics_for_one_unknown():
    class Direction(cj.ExponentialFamily):
        noise: float = cj.constant(positive)
        observation = unknown = cj.domains.angle

        def sufficient(self, x):
            return np.cos(x), np.sin(x)

        def natural(self, theta):
            return self.noise * np.cos(theta), self.noise * np.sin(theta)

        def log_partition(self, theta):
            return np.log(2 * np.pi * special.i0(self.noise))

        def log_base(self, x):
            return 0.0

    data = [3.0, -3.1, 2.7]
    general, closed = Direction.reference(noise=2), f.VonMises.reference(noise_concentration=2)
    assert general.log_evidence(data) == close(closed.log_evidence(data))
    assert general.update(data).parameter.pdf(-3) == close(closed.update(data).parameter.pdf(-3))


@pytest.mark.parametrize(
    ("method", "wrong"),
    [
        ("natural", lambda self, theta: np.log(theta - 3)),
        ("natural", lambda self, theta: np.log(theta).mean()),
        ("natural", lambda self, theta: np.array([theta, theta])),
        ("log_partition", lambda self, theta: np.sqrt(2 - theta)),
        ("log_partition", lambda self, theta: max(theta, 1)),
        ("log_partition", lambda self: 0.0),
        ("sufficient", lambda self, x: np.sqrt(x - 2)),
        ("sufficient", lambda self, x: np.sum(x)),
        ("sufficient", lambda self, x: (x, x)),
        ("log_base", lambda self, x: x * np.log(x)),
        ("log_base", lambda self, x: None),
    ],
)
def test_a_wrong_function_is_named(method, wrong):
    with pytest.raises(cj.FamilyDefinitionError, match=f"Wrong.{method}"):
        type("Wrong", (Counts,), {method: wrong})(total=5, strength=2).log_evidence([0, 4, 1])


def test_other_mistakes_are_named():
    with pytest.raises(cj.FamilyDefinitionError, match=r"Wrong\.unknown"):
        type("Wrong", (Counts,), {"unknown": {"a": real, "b": boolean}})
    with pytest.raises(cj.InvalidPriorError, match="must have 2"):
        f.BetaShapes(total=[1, 2, 3], strength=1)
    shifted = {"log_partition": lambda self, theta, trials: np.exp(theta * trials)}
    with pytest.raises(cj.FamilyDefinitionError, match="times a function of trials"):
        type("Wrong", (Successes,), shifted).reference().update(1, trials=3)
    censored = {"alive": cj.Covariate(boolean, default=False, censors="right")}
    with pytest.raises(cj.FamilyDefinitionError, match="write `statistics` too"):
        type("Wrong", (Waits,), {"covariates": censored})
    unnormalised = type("Wrong", (Waits,), {"log_base": lambda self, x: 1.0})
    with pytest.raises(cj.ConvergenceError, match=r"integrates to 2\.718"):
        unnormalised(total=4, strength=2).predictive().cdf(1)
