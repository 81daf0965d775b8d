"""The laws can fail: each wrong family is stopped by the law that is meant to stop it."""

import math

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
from conjugate import domains
from conjugate.probability import (
    Beta,
    Binomial,
    Gamma,
    MeanAndVariance,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Pareto,
    Poisson,
    Uniform,
)
from conjugate.statistics import Maximum, Sum, share
from conjugate.testing import LAWS, check_family
from conjugate_families import MultivariateNormalKnownCovariance
from tests.testing import strangers

WRONG = {}


def breaks(law):
    def record(family):
        WRONG[family] = law
        return family

    return record


class Counts(cj.ConjugatePair):
    shape: float = cj.hyperparameter(domains.positive)
    rate: float = cj.hyperparameter(domains.positive)
    observation = domains.count

    def statistics(self, x):
        return {"events": Sum(x), "n": Sum(1.0)}

    def absorb(self, events, n):
        return self.replace(shape=self.shape + events, rate=self.rate + n)

    @property
    def parameter(self):
        return Gamma(self.shape, self.rate)

    def likelihood(self, theta):
        return Poisson(theta)


class Coin(cj.ConjugatePair):
    alpha: float = cj.hyperparameter(domains.positive)
    beta: float = cj.hyperparameter(domains.positive)
    observation = domains.boolean

    def statistics(self, x):
        return {"heads": Sum(x), "tails": Sum(1 - x)}

    def absorb(self, heads, tails):
        return self.replace(alpha=self.alpha + heads, beta=self.beta + tails)

    @property
    def parameter(self):
        return Beta(self.alpha, self.beta)

    def likelihood(self, theta):
        return Binomial(1, theta)


@breaks("bayes_rule")
class DoubledCounts(Counts):
    def statistics(self, x):
        return {"events": Sum(2 * x), "n": Sum(1.0)}


@breaks("bayes_rule")
class SwappedHyperparameters(Coin):
    @property
    def parameter(self):
        return Beta(self.beta, self.alpha)


@breaks("bayes_rule")
class RateTakenForScale(Counts):
    @property
    def parameter(self):
        return stats.gamma(self.shape, scale=self.rate)


@breaks("bayes_rule")
class OffByAMillionth(Counts):
    def absorb(self, events, n):
        return super().absorb(events, n * (1 + 1e-6))


@breaks("bayes_rule")
class DoubledMaximum(cj.ConjugatePair):
    shape: float = cj.hyperparameter(domains.positive)
    scale: float = cj.hyperparameter(domains.positive)
    observation = domains.positive

    def statistics(self, x):
        return {"n": Sum(1.0), "largest": Maximum(2 * x)}

    def absorb(self, n, largest):
        return self.replace(shape=self.shape + n, scale=np.maximum(self.scale, largest))

    @property
    def parameter(self):
        return Pareto(self.shape, self.scale)

    def likelihood(self, theta):
        return Uniform(0.0, theta)


@breaks("evidence_is_product_of_predictives")
class EvidenceWithoutFactorials(Counts):
    def closed_form_log_evidence(self, posterior, events, n):
        theta = posterior.parameter.centre()
        ratio = self.parameter.log_density(theta) - posterior.parameter.log_density(theta)
        return events * np.log(theta) - n * theta + ratio


@breaks("evidence_is_product_of_predictives")
class LogLikelihoodWithoutItsConstant(Coin):
    def log_likelihood(self, theta, x):
        return super().log_likelihood(theta, x) + 0.001


@breaks("closed_form_equals_integrator")
class WrongPredictive(Counts):
    def closed_form_predictive(self):
        return NegativeBinomial(self.shape, odds=1 / (self.rate + 1))


@breaks("domain_within_support")
class FractionalCounts(Counts):
    observation = domains.non_negative


@breaks("domain_within_support")
class ThreeSidedCoin(Coin):
    observation = domains.Interval(0, 2, whole=True)


@breaks("samplers_match_densities")
class NoZeros(Counts):
    observation = domains.positive_count


@breaks("batch_equals_incremental")
class OneStepPerCall(Counts):
    def absorb(self, events, n):
        return super().absorb(events, 1.0)


@breaks("batch_equals_incremental")
class TextbookSumOfSquares(cj.ConjugatePair):
    """Right on paper, and wrong in floats for data far from 0. Conditioning must not excuse it."""

    mean: float = cj.hyperparameter(domains.real)
    kappa: float = cj.hyperparameter(domains.positive)
    alpha: float = cj.hyperparameter(domains.positive)
    beta: float = cj.hyperparameter(domains.positive)
    observation = domains.real

    def statistics(self, x):
        return {"n": Sum(1.0), "total": Sum(x), "squares": Sum(x * x)}

    def absorb(self, n, total, squares):
        kappa = self.kappa + n
        mean = (self.kappa * self.mean + total) / kappa
        beta = self.beta + (squares + self.kappa * self.mean**2 - kappa * mean**2) / 2
        return self.replace(mean=mean, kappa=kappa, alpha=self.alpha + n / 2, beta=beta)

    @property
    def parameter(self):
        return MeanAndVariance(self.mean, self.kappa, self.alpha, self.beta)

    def likelihood(self, theta):
        return Normal(theta["mean"], np.sqrt(theta["variance"]))


@breaks("any_order")
class OnlyTheLastCounts(Counts):
    def statistics(self, x):
        return {"events": Sum(x), "n": Sum(1.0), "last": Sum(x[-1:] + 0 * x if np.ndim(x) else x)}

    def absorb(self, events, n, last):
        return self.replace(shape=1 + share(last, n), rate=self.rate + n)


class _Subtracting(Sum):
    __slots__ = ()

    def merge(self, other):
        return Sum(abs(self.value - other.value))

    def pooled(self, over):
        return _Subtracting(over.sum(self.value))


@breaks("any_sharding")
class WrongMerge(Counts):
    def statistics(self, x):
        return {"events": _Subtracting(x), "n": Sum(1.0)}


@breaks("weights_equal_repeats")
class RoundedCounts(Counts):
    def absorb(self, events, n):
        return super().absorb(events, np.floor(n))


@breaks("no_data_gives_the_prior")
class DividesByTheCount(Counts):
    def absorb(self, events, n):
        return super().absorb(n * np.divide(events, n), n)


@breaks("summaries_hold_no_prior")
class PriorInTheStatistics(Counts):
    unit: float = cj.hyperparameter(domains.positive)

    def statistics(self, x):
        return {"events": Sum(x / self.unit), "n": Sum(1.0)}

    def absorb(self, events, n):
        return super().absorb(events * self.unit, n)


class _Halved(Poisson):
    def log_density(self, x):
        return super().log_density(x) - np.log(2)


@breaks("predictive_sums_to_one")
class UnnormalisedLikelihood(Counts):
    def likelihood(self, theta):
        return _Halved(theta)


class _DrawsByScale(Gamma):
    def draw(self, shape, rng):
        return rng.gamma(self.shape, self.rate, shape)


@breaks("samplers_match_densities")
class WrongSampler(Counts):
    @property
    def parameter(self):
        return _DrawsByScale(self.shape, self.rate)


class _DrawsUncorrelated(MultivariateNormal):
    def draw(self, shape, rng):
        return self.mean() + self.std() * rng.standard_normal(shape + self.event_shape)


@breaks("samplers_match_densities")
class RightMarginalsWrongJoint(MultivariateNormalKnownCovariance):
    @property
    def parameter(self):
        right = super().parameter
        return _DrawsUncorrelated(right.loc, right.covariance)


@breaks("batch_equals_its_members")
class FloatsOnly(Counts):
    def absorb(self, events, n):
        return self.replace(shape=np.max(self.shape) + events, rate=self.rate + n)


class _NeverFades(Sum):
    __slots__ = ()

    def expanded(self, shape):
        return _NeverFades(np.broadcast_to(self.value, shape))

    def pooled(self, over):
        return _NeverFades(over.sum(self.value))

    def map(self, function, *others):
        return _NeverFades(function(self.value, *[other.value for other in others]))

    def scan(self, rows, discount=1.0):
        return super().scan(rows)


@breaks("trajectories_equal_updates")
class IgnoresTheDiscount(Counts):
    def statistics(self, x):
        return {"events": _NeverFades(x), "n": Sum(1.0)}


@breaks("reference_updates_consistently")
class ReferenceThatDividesByZero(Counts):
    def absorb(self, events, n):
        return self.replace(shape=self.shape + events, rate=self.rate * (1 + n / self.rate))

    @classmethod
    def reference(cls):
        return cls.improper(shape=0.5, rate=0.0)


@breaks("from_mean_has_that_mean")
class WrongMean(Counts):
    @classmethod
    def with_mean(cls, mean, strength):
        return {"shape": strength, "rate": mean * strength}


class _Careless(domains.Interval):
    def admits(self, value, known):
        return True


@breaks("bad_data_are_refused")
class UncheckedLoneValues(Counts):
    observation = _Careless(low=0.0, whole=True)


@breaks("likelihood_holds_no_prior")
class FiniteLot(Coin):
    """Pencils drawn from a lot whose size, a hyperparameter, falls with each one."""

    left: float = cj.hyperparameter(domains.positive)

    def absorb(self, heads, tails):
        return super().absorb(heads, tails).replace(left=self.left - heads - tails)

    def likelihood(self, theta):
        return Binomial(1, theta * self.left / (self.left + 1))


class _WithoutRootTwoPi(strangers.NormalGamma):
    def log_density(self, x):
        return super().log_density(x) + np.log(2 * np.pi) / 2


@breaks("parameter_sums_to_one")
class JointWithoutItsConstant(strangers.PrecisionForm):
    joint = _WithoutRootTwoPi


class _NormalMarginal(strangers.NormalGamma):
    def part(self, name):
        right = super().part(name)
        return Normal(right.loc, right.scale) if name == "mean" else right


@breaks("marginals_match_the_joint")
class NormalInPlaceOfStudent(strangers.PrecisionForm):
    joint = _NormalMarginal


class _SwappedRows(strangers.DirichletRows):
    def marginal(self, row):
        return super().marginal(-1 - row)


@breaks("marginals_match_the_joint")
class WrongRowOfAMatrix(strangers.MarkovChain):
    @property
    def parameter(self):
        return _SwappedRows(self.alpha)

    def closed_form_predictive(self, previous):
        return self.likelihood(self.parameter.mean(), previous)


@breaks("batch_equals_incremental")
class TransposedOnEachUpdate(strangers.MarkovChain):
    def absorb(self, moves):
        return self.replace(alpha=self.alpha.mT + moves)


@breaks("batch_equals_incremental")
class GumbelThatUnderflows(strangers.GumbelLocation):
    def statistics(self, x):
        return {"n": Sum(1.0), "total": Sum(np.exp(-x))}

    def absorb(self, n, total):
        return super().absorb(n, np.log(total))


@breaks("batch_equals_incremental")
class GumbelThatOverflows(GumbelThatUnderflows):
    def absorb(self, n, total):
        return self.replace(shape=self.shape + n, loc=-np.log(np.exp(-self.loc) + total))


@breaks("batch_equals_incremental")
class GumbelWithGammaFields(Counts):
    """No field is a location, so only the data can lie far from 0."""

    observation = domains.real

    def statistics(self, x):
        return {"events": Sum(1.0), "n": Sum(np.exp(-x))}

    def likelihood(self, theta):
        return stats.gumbel_r(np.log(theta))


@breaks("batch_equals_incremental")
class GumbelWithAScale(GumbelWithGammaFields):
    scale: float = cj.constant(domains.positive, default=1)

    def statistics(self, x):
        return super().statistics(x / self.scale)

    def likelihood(self, theta):
        return stats.gumbel_r(self.scale * np.log(theta), self.scale)


class _OneGroup(strangers.LogSum):
    __slots__ = ("value",)

    def pooled(self, over):
        everything = np.logaddexp.reduce(self.value, axis=0, initial=-np.inf)
        return strangers.LogSum(everything + 0 * over.sum(1.0))


@breaks("any_sharding")
class PoolThatIgnoresGroups(strangers.GumbelLocation):
    def statistics(self, x):
        return {"n": Sum(1.0), "log_total": _OneGroup(-x)}


@breaks("proper_beliefs_have_densities")
class EndsThatMayMeet(strangers.BothEnds):
    def proper_where(self):
        return self.left <= self.right


@breaks("proper_beliefs_have_densities")
class OneVerdictForABatch(strangers.BothEnds):
    def proper_where(self):
        return np.all(self.left < self.right)


class ExplainedCounts(Counts):
    derivation = """
        model: x ~ Poisson(theta)
        belief: theta ~ Gamma(shape, rate)
        prior: rate^shape / gamma(shape) * theta^(shape - 1) * exp(-rate * theta)
        row: theta^x * exp(-theta) / factorial(x)
        data: n = sum(1); s = sum(x) = events
        likelihood: theta^s * exp(-n * theta)
        update: shape' = shape + s; rate' = rate + n
    """


@breaks("derivation_is_true")
class FalseText(ExplainedCounts):
    derivation = "update: shape' = shape + n; rate' = rate + s"


@pytest.mark.parametrize("family", WRONG, ids=lambda family: family.__name__)
def test_the_first_law_to_break_is_the_right_one(family):
    with pytest.raises(AssertionError, match=f"^{family.__name__} breaks the law {WRONG[family]}:"):
        check_family(family, max_examples=4)


@pytest.mark.parametrize("name", ["A", "Gumbel", "Extremes"])
@pytest.mark.parametrize(
    "wrong", [GumbelThatUnderflows, GumbelThatOverflows, GumbelWithAScale, TextbookSumOfSquares]
)
def test_far_locations_are_tried_whatever_the_name_and_however_few_are_drawn(wrong, name):
    with pytest.raises(AssertionError, match=f"^{name} breaks the law {WRONG[wrong]}"):
        check_family(type(name, (wrong,), {}), laws=[WRONG[wrong]], max_examples=1)


def test_data_that_underflow_to_nothing_break_bayes_rule():
    with pytest.raises(AssertionError, match=r"(?s)changes in log posterior.*data = \[100"):
        check_family(GumbelThatUnderflows, laws=["bayes_rule"], max_examples=1)


def test_every_law_is_seen_to_fail():
    assert set(WRONG.values()) == set(LAWS)


@pytest.mark.parametrize("family", [ExplainedCounts, Coin])
def test_the_families_that_they_spoil_are_right(family):
    check_family(family, max_examples=6)


def test_doubled_counts_are_consistent_with_themselves():
    check_family(DoubledCounts, laws=["batch_equals_incremental", "any_sharding"])


def test_a_wrong_part_fails_its_combination():
    parts = [DoubledCounts(shape=1, rate=2)] * 2
    with pytest.raises(AssertionError, match=r"Mixture\(DoubledCounts\) breaks the law"):
        check_family(cj.Mixture(components=parts, probabilities=[0.5, 0.5]), max_examples=3)


def test_the_report_names_the_suspects_and_a_shrunk_example():
    with pytest.raises(AssertionError) as failure:
        check_family(DoubledCounts, laws=["bayes_rule"])
    report = str(failure.value)
    assert "Look at: statistics or absorb" in report
    assert "prior = DoubledCounts(shape=2, rate=3)" in report
    assert "data = [7, 5]" in report


def test_a_crash_is_reported_with_its_example_and_its_cause():
    class OnFloats(Counts):
        def statistics(self, x):
            return {"events": Sum(math.floor(x)), "n": Sum(1.0)}

    words = r"(?s)TypeError.*Look at: statistics, where x is an array.*prior = OnFloats"
    with pytest.raises(AssertionError, match=words) as failure:
        check_family(OnFloats)
    assert isinstance(failure.value.__cause__, TypeError)


def test_a_family_that_no_example_suits_does_not_pass():
    class AlwaysNaN(Counts):
        def absorb(self, events, n):
            return super().absorb(events * np.nan, n)

    with pytest.raises(AssertionError, match="could not be checked"):
        check_family(AlwaysNaN, max_examples=1)
