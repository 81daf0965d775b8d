"""The public calls of conjugate.testing, and the strategies behind them."""

import subprocess
import sys
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, find, given, seed, settings
from hypothesis import strategies as st
from scipy import stats

import conjugate as cj
from conjugate import domains
from conjugate.beliefs.batches import Beliefs
from conjugate.statistics import Sum
from conjugate.testing import LAWS, check_family, parametrize_with_laws, strategies
from conjugate_families import (
    BetaBernoulli,
    DirichletCategorical,
    GammaPareto,
    GammaPoisson,
    NormalInverseGamma,
)
from tests.plugins import BetaTriple
from tests.testing.strangers import BothEnds, MarkovChain


def sample(strategy, size=60):
    found = []

    @seed(0)
    @settings(max_examples=size, database=None, deadline=None, phases=[Phase.generate])
    @given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


def reaches(strategy, wanted):
    """Whether a long search draws such a value. A short sample might happen not to."""
    search = settings(max_examples=2000, database=None, phases=[Phase.generate])
    return wanted(find(strategy, wanted, settings=search, random=Random(0)))


def with_data(family):
    return strategies.beliefs(family).flatmap(
        lambda belief: st.tuples(st.just(belief), strategies.datasets(belief))
    )


def test_priors_are_asymmetric_and_wide():
    priors = sample(strategies.beliefs(BetaBernoulli))
    assert np.mean([prior.alpha != prior.beta for prior in priors]) > 0.7
    assert reaches(strategies.beliefs(BetaBernoulli), lambda prior: prior.alpha < 1e-3)
    assert reaches(strategies.beliefs(BetaBernoulli), lambda prior: prior.alpha > 1e4)


def test_locations_reach_1e9():
    assert reaches(strategies.beliefs(NormalInverseGamma), lambda prior: prior.mean > 9e8)


def test_observations_reach_their_named_bounds_and_never_pass_them():
    cases = sample(with_data(BetaBernoulli))
    rows = [(x, data.beside(i).get("trials", 1)) for _, data in cases for i, x in enumerate(data.x)]
    assert all(0 <= x <= trials for x, trials in rows)
    assert all(min(data.x) >= prior.minimum for prior, data in sample(with_data(GammaPareto)))
    coins = strategies.datasets(BetaBernoulli(alpha=1, beta=2))
    assert reaches(coins, lambda data: data.x[0] == data.beside(0).get("trials", 1) > 1)
    assert reaches(coins, lambda data: not data.covariates)
    assert reaches(with_data(GammaPareto), lambda case: min(case[1].x) == case[0].minimum)


def test_no_events_are_drawn_in_no_exposure():
    empty = {"exposure": 0}
    assert set(sample(strategies.values(GammaPoisson.observation, empty))) == {0}


def test_dimensions_and_labels_vary():
    priors = sample(strategies.beliefs(DirichletCategorical))
    assert {len(prior.alpha) for prior in priors} == {2, 3, 4}
    assert {type(prior.labels and prior.labels[0]) for prior in priors} == {str, int, type(None)}


def test_a_template_keeps_its_constants_and_redraws_the_rest():
    part = GammaPareto(shape=1, rate=1, minimum=1234.5)
    template = cj.Mixture(components=[part] * 3, probabilities=[0.2, 0.3, 0.5])
    drawn = [it for prior in sample(strategies.beliefs(template), 20) for it in prior.components]
    assert {it.minimum for it in drawn} == {1234.5}
    assert len({it.shape for it in drawn}) > 10


def test_the_examples_are_the_same_on_every_run():
    seen = []

    class Watched(BetaTriple):
        def absorb(self, hits, misses):
            seen.append((self.alpha, hits))
            return super().absorb(hits, misses)

    for _ in range(2):
        check_family(Watched, laws=["any_order"], max_examples=10)
    assert len(set(seen)) > 10
    assert seen[: len(seen) // 2] == seen[len(seen) // 2 :]


def test_a_new_kind_of_domain_needs_a_strategy_and_can_be_given_one():
    class Even(domains.Domain):
        def contains(self, values, known):
            return (values == 0) | (values == 2)

        def describe(self, known):
            return "0 or 2"

    class OnlyEven(BetaTriple):
        observation = Even()

    with pytest.raises(cj.ConjugateError, match=r"Even.*draw_value\.register"):
        check_family(OnlyEven)
    strategies.draw_value.register(Even, lambda _, draw, *rest: draw(st.sampled_from([0, 2])))
    check_family(OnlyEven, laws=["batch_equals_incremental"], max_examples=3)


def test_censoring_that_is_not_declared_still_has_its_evidence_checked():
    class Tenure(BetaTriple):
        observation = domains.positive_count
        covariates = {"active": cj.Covariate(domains.boolean, default=False)}

        def statistics(self, x, active):
            return {"hits": Sum(1 - active), "misses": Sum(x - 1 + active)}

        def likelihood(self, theta, active):
            return stats.geom(theta)

        def log_likelihood(self, theta, x, active):
            return np.where(active, stats.geom.logsf(x, theta), stats.geom.logpmf(x, theta))

    check_family(Tenure, laws=["evidence_is_product_of_predictives"], max_examples=5)


@pytest.mark.parametrize("labels", [[1, 0], ["a", "b"]])
def test_a_category_as_a_covariate_is_encoded_once(labels):
    check_family(MarkovChain(alpha=np.ones((2, 2)), labels=labels), max_examples=3)


def test_matrices_and_conditions_on_several_fields_are_drawn():
    assert {it.alpha.shape for it in sample(strategies.beliefs(MarkovChain))} == {
        (2, 2),
        (3, 3),
        (4, 4),
    }
    assert all(it.left < it.right for it in sample(strategies.beliefs(BothEnds), 20))
    tables = domains.vector(domains.vector(domains.count)).adding_up_to("trials")
    drawn = sample(strategies.values(tables, {"dimension": 3, "trials": 9}), 10)
    assert np.all(np.sum(drawn, axis=-1) == 9)


class Unfinished(cj.ConjugatePair):
    pass


class Wrapper(BetaTriple):
    inner: object = cj.hyperparameter(Beliefs())


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("beta-bernoulli", {}, "neither a family's class nor a belief"),
        (cj.ConjugatePair, {}, "yet to write absorb"),
        (Unfinished, {}, "yet to write absorb, likelihood, parameter, statistics"),
        (Wrapper, {}, "pass an instance"),
        (BetaBernoulli(alpha=[1, 2], beta=1), {}, "batch"),
        (BetaBernoulli, {"laws": ["bayes_rul"]}, "did you mean 'bayes_rule'"),
        (BetaBernoulli, {"laws": []}, "at least one law"),
        (BetaBernoulli, {"max_examples": 0}, "max_examples is 0"),
        (BetaBernoulli, {"decades": 400}, "decades is 400"),
    ],
)
def test_bad_arguments_are_named(family, options, message):
    with pytest.raises(cj.ConjugateError, match=message):
        check_family(family, **options)


def test_there_is_a_named_test_for_each_family_and_law():
    tests = parametrize_with_laws([BetaBernoulli, GammaPoisson]).args[1]
    assert len(tests) == 2 * len(LAWS)
    assert tests[0].id == f"BetaBernoulli-{next(iter(LAWS))}"
    with pytest.raises(cj.ConjugateError, match="must be a list"):
        parametrize_with_laws(BetaBernoulli)


def test_without_hypothesis_the_error_says_what_to_install():
    code = "import sys; sys.modules['hypothesis'] = None; import conjugate.testing"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError" in result.stderr
    assert 'pip install ".[testing]"' in result.stderr
