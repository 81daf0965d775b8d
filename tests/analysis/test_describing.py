"""`describe`, against scipy and against draws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES

FIGURES = ["mean", "sd", "low", "high"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_number_of_every_unknown_agrees_with_draws(name):
    prior, covariates = EXAMPLES[name]
    belief = prior.update(prior.simulate(30, rng=0, **covariates(30))[1], **covariates(30))
    found = cj.describe(belief, mass=0.5).to_frame()
    draws = belief.parameter.rvs(4000, random_state=0)
    parts = draws.values() if isinstance(draws, dict) else [draws]
    numbers = np.column_stack([it.diagonal(0, 1, 2) if it.ndim == 3 else it for it in parts])
    expected = [numbers.mean(0), numbers.std(0), *np.quantile(numbers, [0.25, 0.75], axis=0)]
    assert found.name.is_unique
    assert np.all(abs(found[FIGURES].to_numpy().T - expected) < 0.1 * numbers.std(0))
    twice = cj.describe(cj.stack([belief, belief]), mass=0.5).to_frame()
    np.testing.assert_allclose(twice[twice.member == 1][FIGURES], found[FIGURES], rtol=1e-7)


def test_coefficients_go_by_name_and_agree_with_least_squares():
    frame = pd.DataFrame({"const": 1, "dose": [1, 2, 3, 4, 5, 6, 7], "y": [2, 1, 4, 6, 5, 9, 8]})
    line = f.LinearRegression.reference(2).update(frame.y, design=frame[["const", "dose"]])
    found, fit = (
        cj.describe(line).to_frame().set_index("name"),
        stats.linregress(frame.dose, frame.y),
    )
    assert list(found.index) == ["const", "dose", "variance"]
    slope = stats.t(5, fit.slope, fit.stderr)
    assert list(found.loc["dose"]) == pytest.approx([fit.slope, slope.std(), *slope.interval(0.95)])
    plain = f.LinearRegression.reference(2).update(frame.y, design=frame.to_numpy()[:, :2])
    assert list(cj.describe(plain).to_frame().name)[:2] == ["coefficients[0]", "coefficients[1]"]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_batch_has_rows_for_each_member(library):
    alpha = np.arange(1.0, 61).reshape(20, 3)
    described = cj.describe(f.BetaBernoulli(alpha=alpha, beta=2))
    found = described.to_frame(library)
    np.testing.assert_array_equal(alpha[found["member_0"], found["member_1"]], alpha.ravel())
    np.testing.assert_allclose(found["low"], stats.beta(alpha.ravel(), 2).ppf(0.025))
    assert "... and 20 more rows" in repr(described)


def test_an_improper_belief_has_no_figures():
    prior = f.NormalInverseGamma.reference()
    with pytest.raises(cj.ImproperPriorError):
        cj.describe(prior)
    found = cj.describe(prior.trajectory([1, 2, 6, 3])).to_frame("polars")
    assert found["low"].is_null().to_list() == [True] * 4 + [False] * 6
    assert found.row(-2)[:3] == (4, "mean", 3)


@pytest.mark.parametrize(
    ("belief", "mass"),
    [
        ([1], 0.9),
        (f.GammaPoisson(shape=1, rate=1), 95),
        (f.GammaPoisson(shape=[1], rate=1)[:0], 0.9),
    ],
)
def test_bad_arguments_are_named(belief, mass):
    with pytest.raises(cj.ConjugateError, match=r"belief|mass"):
        cj.describe(belief, mass)
