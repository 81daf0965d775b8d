"""`explain` on every kind of belief and of input."""

import html
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import conjugate as cj
import conjugate_families as f
from conjugate.domains import Interval, category, positive
from conjugate.teaching.derivation import check_derivation
from tests.examples import EXAMPLES
from tests.teaching.unusual import Latency, Signal

PRIOR, PENCILS = f.BetaBernoulli(alpha=5, beta=5), [1] * 4 + [0] * 26


def words(derivation):
    return " ".join(str(derivation).split())


def test_the_pencil_factory():
    derivation = cj.explain(PRIOR, PENCILS)
    assert [it.title for it in derivation.steps] == [
        "The model",
        "The data",
        "Prior × likelihood",
        "Drop the constants",
        "Recognise the form",
        "The posterior",
        "The predictive",
        "What the prior is worth",
    ]
    stated = ["θ^8 · (1 - θ)^30", "Beta(9, 31)", "from 0.111337 to 0.364644", "= -14.9232"]
    for expected in [*stated, "α + β = 10 trials", "0.25 · 0.5 + 0.75 · 0.133333 = 0.225"]:
        assert expected in words(derivation)
    assert r"{\theta}^{8}\,(1 - {\theta})^{30}" in derivation.markdown
    assert repr(derivation) == str(derivation)
    assert derivation._repr_markdown_() == derivation.markdown


def test_the_manual_shows_the_real_output():
    page = Path(__file__).parents[2] / "docs" / "derivations.md"
    assert str(cj.explain(PRIOR, PENCILS)) in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "rows"),
    [(name, rows) for name in EXAMPLES for rows in (0, 1, 40) if rows == 1 or name != "BetaShapes"],
)
def test_every_belief_is_explained(name, rows):
    prior, covariates = EXAMPLES[name]
    _, data = prior.simulate(rows, rng=0, **covariates(rows))
    derivation = cj.explain(prior, data, **covariates(rows))
    assert cj.allclose(derivation.posterior, prior.update(data, **covariates(rows)))
    assert not re.search(r"[\\$\0]|undefined|\bnan\b|array", str(derivation))
    assert derivation.markdown.count("{") == derivation.markdown.count("}")
    assert derivation.markdown.count("$") % 2 == 0
    assert ("ecognise the form" in str(derivation)) == (rows > 0 and name != "GammaMaxwell")


@pytest.mark.parametrize("name", [name for name in f.__all__ if name != "BetaShapes"])
def test_a_summary_gives_the_same_algebra_as_its_rows(name):
    prior, covariates = EXAMPLES[name]
    _, data = prior.simulate(6, rng=0, **covariates(6))
    of_rows = cj.explain(prior, data, **covariates(6))
    of_summary = cj.explain(prior, prior.summarize(data, **covariates(6)))
    assert of_summary.steps[2:5] == of_rows.steps[2:5]
    assert of_summary.steps[-1] == of_rows.steps[-1]


@pytest.mark.parametrize(
    "name", ["NormalInverseGamma", "DirichletCategorical", "Hurdle", "Mixture"]
)
def test_a_mixture_of_anything(name):
    belief, _ = EXAMPLES[name]
    _, data = belief.simulate(8, rng=0)
    prior = cj.Mixture(components=[belief, belief.update(data)], probabilities=[0.5, 0.5])
    stated = re.findall(r"π'_1 = .* = (\S+)", str(cj.explain(prior, data)))[-1]
    assert float(stated) == pytest.approx(prior.update(data).probabilities[1], rel=1e-5)


def test_a_hurdle_works_each_part_on_its_own_rows():
    prior = cj.Hurdle(occurrence=PRIOR, amount=f.GammaExponential(shape=2, rate=30))
    text = words(cj.explain(prior, [0, 0, 25, 0, 15]))
    assert "Beta(7, 8)" in text
    assert "Gamma(4, 70)" in text
    assert "Amount: the data No row counts" in words(cj.explain(prior, [0, 0]))


def test_weights_and_missing_values():
    text = words(cj.explain(PRIOR, [1, None, 0], weights=[2, 9, 0.5], missing="drop"))
    assert "There are 2 rows, with weights w that add up to 2.5" in text
    assert "s = Σ_i w_i · x_i = 2" in text
    assert "Beta(7, 5.5)" in text
    assert "No row counts" in words(cj.explain(PRIOR, [1, 0], weights=0))


def test_a_censored_row_adds_time_but_no_event():
    prior = f.GammaExponential(shape=1, rate=1)
    assert "θ^2 · exp(-19 · θ)" in words(cj.explain(prior, [4, 6, 9], censored=[0, 0, 1]))


def test_a_long_generator_is_read_once_and_not_listed():
    text = words(cj.explain(PRIOR, (it % 4 == 0 for it in range(200_000))))
    assert "There are 200,000 rows" in text
    assert "Beta(50005, 150005)" in text
    assert len(text) < 2500


def test_the_ends_of_a_narrow_interval_differ():
    text = words(cj.explain(f.BetaBernoulli(alpha=1e9, beta=1), 1))
    low, high = re.search(r"runs from (\S+) to (\S+)\.", text).groups()
    assert 1 - float(low) == pytest.approx(-np.log(0.025) / 1e9, rel=0.01)
    assert float(low) < float(high)


def test_a_reference_prior_carries_no_weight():
    text = words(cj.explain(f.NormalInverseGamma.reference(), [3, 4, 8]))
    assert "This prior is improper" in text
    assert "the data's own estimate. E[μ | data] = M = 5" in text
    assert "evidence" not in text


def test_a_posterior_that_is_still_improper_answers_no_question():
    text = words(cj.explain(f.LinearRegression.reference(2), [1.0], design=[[1, 2]]))
    assert "still improper" in text
    assert not re.search("The predictive|The mean of|undefined", text)


@pytest.mark.parametrize(
    ("prior", "data", "covariates"),
    [
        (f.GammaPoisson.reference(), [3], {}),  # half an event is added at no exposure
        (f.GammaPoisson(shape=1, rate=1), [0], {"exposure": 0}),
        (f.NormalKnownMean(shape=0.5, scale=1, known_mean=0), [1, 2, 3], {}),  # infinite mean
        (f.NormalKnownMean(shape=1, scale=1, known_mean=0), [1, 2, 3], {}),
        (EXAMPLES["LinearRegression"][0], [1], {"design": [[1, 2, 3]]}),  # one row fits no plane
        (f.ParetoUniform(shape=2, scale=1), [3], {}),
        (f.VonMises(direction=3, concentration=1, noise_concentration=1), [-3], {}),
    ],
)
def test_no_average_is_claimed_where_there_is_none(prior, data, covariates):
    text = words(cj.explain(prior, data, **covariates))
    assert "E[" not in text
    assert re.search("Before the data, the mean|improper prior has no mean", text)


def test_the_predictive_says_which_covariates_it_took():
    prior = f.BetaBinomial(alpha=1, beta=1)
    text = words(cj.explain(prior, [3, 7], trials=[10, 20]))
    assert "Take trials = 20, as in the last row" in text
    assert "BetaBinomial(trials = 20, α' = 11, β' = 21)" in text
    summary = prior.summarize([3, 7], trials=[10, 20])
    assert "ask posterior.predictive(trials=...)" in words(cj.explain(prior, summary))


def test_labels_show_as_typed():
    markdown_it = pytest.importorskip("markdown_it")
    labels = ["$5 or $6", "a_b_c", "<b>x</b>", "`q`", "**", "a  b" * 30, r"\frac", "&amp;"]
    derivation = cj.explain(f.DirichletCategorical(alpha=[1] * 8, labels=labels), labels)
    page = markdown_it.MarkdownIt().render(derivation.markdown)
    assert "<b>" not in page
    assert list(map(html.unescape, re.findall("<code>(.*?)</code>", page)))[1:] == labels * 2
    assert all(str(derivation).count(it) == 2 for it in labels)


def test_a_plugin_without_text_gets_a_shorter_account():
    text = words(cj.explain(EXAMPLES["GammaMaxwell"][0], [1, 2]))
    for expected in "energy = 2.5", "shape : 5 → 8", "Gamma(shape = 8, rate = 5.5)", "numerically":
        assert expected in text
    assert "the mean of θ is 1.66667. After them, it is 1.45455" in text


def test_a_discrete_unknown_is_summed_over():
    check_derivation(Signal(logit=0.3))
    text = words(cj.explain(Signal(logit=0.3), [1, 2]))
    assert "Σ_θ p(x | θ) · p(θ | data)" in text
    assert "∫" not in text
    assert "area" not in text


def test_a_minimum_and_a_predictive_that_only_the_text_has_in_closed_form():
    check_derivation(prior := Latency(slope=1, bound=5))
    text = words(cj.explain(prior, [3, 2, 1], weights=[1, 1, 0]))
    assert "m = min_i x_i = 2" in text
    assert "no closed form" not in text


def test_of_two_unknowns_each_figure_says_which_it_is_about():
    text = words(cj.explain(EXAMPLES["NormalInverseGamma"][0], [1, 2]))
    assert "with the rest averaged out: The mean of μ" in text
    assert "The posterior mean of μ is a weighted average" in text


def test_a_subclass_that_changes_the_mathematics_does_not_inherit_the_text():
    class Doubled(f.GammaPoisson):
        def absorb(self, events, exposure):
            return super().absorb(2 * events, exposure)

    text = words(cj.explain(Doubled(shape=1, rate=1), [3]))
    assert "shape : 1 → 7" in text
    assert "a + s" not in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("updat: a' = a", "no line 'updat'; did you mean 'update'"),
        ("row: theta^", "is not a formula"),
        ("row: [theta for _ in x]", "is not a formula"),
        ("row:", "needs a line for each of row"),
        ("row: x\nrow: x", "two lines start with 'row:'"),
        ("update: a' = a + evnts; b' = b", "no symbol 'evnts'"),
        ("update: a' = a + zeta(s); b' = b", "no function 'zeta'"),
        ("update: a' = exp(); b' = b", "has no value"),
        ("update: c' = a", "no hyperparameter 'c'"),
        ("likelihood: theta^q", "no symbol 'q'"),
        ("row: theta^y", "no symbol 'y'"),
        ("update: a + s", "must have"),
        ("average: a / b by b", "two clauses"),
        ("x ~ Poisson(theta)", "must start with a key"),
        (["row: x"], "must be a string"),
    ],
)
def test_text_that_cannot_be_read_is_refused_by_name(text, message):
    mistaken = type("Mistaken", (f.GammaPoisson,), {"derivation": text})
    with pytest.raises(cj.FamilyDefinitionError, match=f"^Mistaken.derivation: .*{message}"):
        cj.explain(mistaken(shape=1, rate=1), [3])


def test_bad_arguments():
    batch = f.BetaBernoulli(alpha=[1, 2], beta=1)
    with pytest.raises(cj.UnsupportedError, match=r"batch of shape \(2,\).*prior\[0\]"):
        cj.explain(batch, [[1, 0]])
    with pytest.raises(cj.UnsupportedError, match="batch of shape"):
        cj.explain(PRIOR, batch.summarize([[1, 0]]))
    with pytest.raises(cj.InvalidPriorError, match="must be a belief"):
        cj.explain(f.BetaBernoulli, [1])
    with pytest.raises(cj.InvalidDataError):
        cj.explain(PRIOR, [2])
    with pytest.raises(cj.KeywordError, match="trials"):
        cj.explain(PRIOR, [1], trails=2)
    with pytest.raises(cj.KeywordError, match="already holds"):
        cj.explain(PRIOR, PRIOR.summarize([1]), weights=2)


def test_a_family_and_its_display_load_no_teaching_code():
    code = (
        "import sys, conjugate_families as f\n"
        "f.BetaBernoulli(alpha=1, beta=1).update(1)._repr_latex_()\n"
        "assert not [it for it in sys.modules if it.startswith('conjugate.teaching')]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_symbol_keeps_its_meaning_from_step_to_step():
    assert set(re.findall(r"α = \d+", str(cj.explain(PRIOR, PENCILS)))) == {"α = 5"}
    normal = EXAMPLES["NormalInverseGamma"][0]
    mixture = cj.Mixture(components=[normal, normal.update(3)], probabilities=[0.5, 0.5])
    assert not re.search("θ|mean of mean", str(cj.explain(mixture, [1, 2])))
    hurdle = cj.explain(EXAMPLES["Hurdle"][0], [0, 2, 3])
    for part, absent in ("Occurrence", "θ"), ("Amount", "ψ"):
        lines = [line.plain for it in hurdle.steps if part in it.title for line in it.lines]
        assert len(lines) > 10
        assert absent not in "".join(lines)


class Counts(cj.ExponentialFamily):
    observation, unknown = Interval(low=0, whole=True), positive
    covariates = {"exposure": cj.Covariate(positive, default=1)}

    def sufficient(self, x):
        return x

    def natural(self, theta):
        return np.log(theta)

    def log_partition(self, theta, exposure):
        return theta * exposure

    def log_base(self, x, exposure):
        return x * np.log(exposure) - special.gammaln(x + 1)


def test_an_exponential_family_gets_the_general_derivation():
    text = words(cj.explain(Counts(total=2, strength=5), [10, 20], exposure=[8, 12]))
    low, high = stats.gamma(33, scale=1 / 25).interval(0.95)
    for expected in "τ + S = 2 + 30 = 32", "ν + n = 5 + 20 = 25", "exp(32 · η(θ) - 25 · A(θ))":
        assert expected in text
    assert f"is 1.32. Its central 95% interval runs from {low:.6g} to {high:.6g}" in text
    assert "n = Σ_i c(exposure_i) = 20" in text


def test_an_exponential_family_with_two_unknowns():
    data = [1.2, 3.4, 2.2, 5.1, 0.7, 2.9, 4.3, 1.8]
    text = words(cj.explain(f.GammaShapeRate.reference(), data))
    for expected in "θ is (shape, rate)", "mean of shape is 4.15779", "mean of rate is 1.58622":
        assert expected in text


def test_a_category_among_the_covariates_is_shown_by_its_label():
    class Sided(f.DirichletCategorical):
        covariates = {"side": cj.Covariate(category)}

        def statistics(self, x, side):
            return super().statistics(x)

        def likelihood(self, theta, side):
            return super().likelihood(theta)

        def closed_form_predictive(self, side):
            return self.likelihood(self.parameter.mean(), side)

    text = words(cj.explain(Sided(alpha=[1, 1], labels=[1, 0]), [1, 0, 0], side=[1, 1, 0]))
    assert "side = 1, 1, 0" in text
    assert "Take side = 0" in text
