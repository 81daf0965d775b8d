"""Labels that are numbers are values. Labels that are text have no moments or quantiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import conjugate as cj
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.probability import Beta, Categorical, MixtureOf, Shifted, ZeroInflated, compound
from conjugate_families import DirichletCategorical

STARS = [5] * 80 + [4] * 15 + [1] * 5


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 5], [3, 5, 1, 4, 2]])
@pytest.mark.parametrize("method", ["auto", "numeric"])
@pytest.mark.parametrize("mixed", [False, True])
def test_star_ratings(labels, method, mixed):
    prior = DirichletCategorical(alpha=[1] * 5, labels=labels)
    prior = cj.Mixture(components=[prior] * 2, probabilities=[0.5] * 2) if mixed else prior
    stars = prior.update(STARS).predictive(method=method)
    p = np.array([6, 1, 1, 16, 81]) / 105
    assert stars.mean() == pytest.approx(480 / 105)
    assert stars.var() == pytest.approx(p @ (np.arange(1, 6) - 480 / 105) ** 2)
    assert stars.expect(lambda x: x >= 4) == pytest.approx(97 / 105)
    assert (stars.median(), stars.mode(), stars.interval(0.9)) == (5, 5, (1, 5))
    assert stars.support() == (1, 5)
    assert stars.hdi(0.9) == [(4, 5)]
    assert_allclose(stars.cdf([0, 1, 3.5, 5]), [0, 6 / 105, 8 / 105, 1])
    assert stars.pmf(4) == pytest.approx(16 / 105)
    assert set(stars.rvs(50, rng=0)) <= set(labels)
    assert stars.to_scipy().mean() == pytest.approx(480 / 105)


def test_the_unchecked_methods_stay_on_the_index():
    die = Categorical([0.2, 0.8], labels=[7.5, -1])
    assert (
        die.without_labels().support()
        == (die.quantile(0.0, False), die.quantile(0.0, True))
        == (0, 1)
    )
    assert (die.quantile(0.1, False), die.ppf(0.1)) == (0, -1)
    assert np.exp([die.log_density(0.0), die.log_tail(0.0, False)]) == pytest.approx(0.2)
    assert set(die.draw((50,), np.random.default_rng(0))) == {0, 1}
    assert die.without_labels().mean() == 0.8


def test_a_batch_of_labelled_categories():
    dice = Categorical([[0.2, 0.8], [0.9, 0.1]], labels=[10, 0.5])
    assert_allclose(dice.mean(), [2.4, 9.05])
    assert_allclose(dice.median(), [0.5, 10])
    assert_allclose(dice.expect(np.log10, vectorized=True), [0.2, 0.9] - np.log10(2) * dice.p[:, 1])


def test_labels_stay_values_inside_another_distribution():
    die = Categorical([0.5, 0.5], labels=[20, 10])
    assert (Shifted(die).mean(), Shifted(die).interval()) == (16, (11, 21))
    assert (ZeroInflated(0.5, die).mean(), ZeroInflated(0.5, die).interval()) == (7.5, (0, 20))


WORDS = Categorical([0.25, 0.75], labels=["no", "yes"])


@pytest.mark.parametrize(
    "words",
    [
        WORDS,
        MixtureOf([WORDS, WORDS], [0.5, 0.5]),
        compound(Beta(3, 1), lambda p: Categorical(np.stack([1 - p, p], -1), WORDS.labels)),
    ],
    ids=["plain", "mixture", "numeric"],
)
def test_text_has_neither_moments_nor_quantiles(words):
    for name in "mean", "var", "std", "median", "interval", "hdi":
        with pytest.raises(UnsupportedError, match="not numbers"):
            getattr(words, name)()
    assert words.expect({"no": 0, "yes": 8}.get) == pytest.approx(6)
    assert [words.pmf("yes"), words.sf("no")] == pytest.approx([0.75, 0.75])
    assert words.mode() == "yes"
    with pytest.raises(InvalidDataError, match="labels"):
        words.pmf("maybe")
