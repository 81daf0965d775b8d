"""What a derivation displays is true. The output itself is read back, and evaluated."""

import ast
import re
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import conjugate as cj
import conjugate_families as f
from conjugate.teaching.derivation import check_derivation, formulas
from conjugate.teaching.derivation.typesetting import Typesetter
from tests.examples import EXAMPLES

SHIPPED = [name for name in f.__all__ if getattr(f, name).derivation]
CENSORED = {"censored": [0, 1, 0, 0, 1]}
VARIED = {
    "BetaBernoulli": {"trials": [3, 1, 8, 2, 5]},
    "GammaPoisson": {"exposure": [0.5, 2, 1, 3, 0.1]},
    "GammaExponential": CENSORED,
    "GammaWeibull": CENSORED,
    "NormalKnownVariance": {"row_sd": [1, 2, 0.5, 4, 3]},
}
SCALAR = [name for name in SHIPPED if np.isscalar(EXAMPLES[name][0].parameter.centre())]
WEIGHTS = np.array([2, 1, 0.5, 0, 3])


def case(name):
    prior, covariates = EXAMPLES[name]
    covariates = covariates(5) | VARIED.get(name, {})
    return prior, prior.simulate(5, rng=3, **covariates)[1], covariates


def read_plain(text, **symbols):
    """The value of a displayed formula, by Python's own rules of precedence."""
    text = re.sub(r"1\[(.*?) ≥ (.*?)\]", r"(\1 >= \2)", text)
    text = re.sub(r"(?<![\w)])\(([^()]*, [^()]*)\)", r"array([\1])", text)
    for sign, python in {"·": "*", "×": "*", "^": "**", "∞": "inf"}.items():
        text = text.replace(sign, python)
    names = {it: getattr(mp, it) for it in ("exp", "sqrt", "sin", "cos", "atan2", "inf")}
    return eval(text.strip(), names | {"array": np.array}, symbols)


def read_latex(latex, **symbols):
    """The same for LaTeX. A fraction is one factor, and juxtaposition multiplies."""
    spellings = {r"{\theta}": "θ", r"{\mu}": "μ", r"\left": "", r"\right": "", r"\,": "·"}
    spellings |= {r"\cdot": "·", r"\;": "", r"\quad{}": "", r"\times": "·", r"\infty": "∞"}
    spellings |= {r"\ge": "≥", r"\mathbf{1}": "1", r"\mathrm{atan2}": "atan2", "\\ ": " "}
    for spelling, sign in spellings.items():
        latex = latex.replace(spelling, sign)
    group = r"\{([^{}]*)\}"
    while "{" in latex:
        latex, fractions = re.subn(r"\\frac" + group * 2, r"((\1)/(\2))", latex)
        latex, others = re.subn(r"(\^|\\sqrt|_)" + group, _ungrouped, latex)
        assert fractions or others, latex
    return read_plain(latex.replace("\\", ""), **symbols)


def _ungrouped(match):
    return f"[{match[2]}]" if match[1] == "_" else f"{match[1]}({match[2]})"


def equations(derivation, title):
    """Each display of a step, in plain text and in LaTeX."""
    (step,) = [it for it in derivation.steps if it.title == title]
    return [it for it in step.lines if it.markdown.startswith("$$")]


def in_numbers(display):
    """Readers of the last side of a display."""
    plain = " ".join(display.plain.rpartition(" = ")[2].split())
    latex = re.sub(r"\\\\\s*&|\\end\{aligned\}|\$", "", display.markdown.rpartition("= ")[2])
    latex = " ".join(latex.split())
    return (lambda **at: read_plain(plain, **at)), (lambda **at: read_latex(latex, **at))


def named(theta):
    return dict(zip("μv", theta.values(), strict=True)) if isinstance(theta, dict) else {"θ": theta}


def test_all_families_are_covered():
    assert len(SHIPPED) == 23
    assert len(SCALAR) == 14


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", SHIPPED)
def test_every_formula_equals_the_familys_own_computation(name, seed):
    prior, _, covariates = case(name)
    check_derivation(prior, rng=seed, **covariates)


@pytest.mark.parametrize("start", ["proper", "reference"])
@pytest.mark.parametrize(
    "name", [*SCALAR, "NormalInverseGamma", "LogNormal", "DirichletMultinomial"]
)
def test_the_displayed_kernels_are_proportional_to_the_posterior(name, start):
    prior, data, covariates = case(name)
    if start == "reference":
        prior = prior.reference(3) if "Dirichlet" in name else prior.reference(**prior.known)
    derivation = cj.explain(prior, data, weights=WEIGHTS, **covariates)
    posterior = prior.update(data, weights=WEIGHTS, **covariates).parameter
    thetas = [posterior.rvs(random_state=seed) for seed in range(5)]
    for title in "Drop the constants", "Recognise the form":
        for kernel in in_numbers(equations(derivation, title)[0]):
            gaps = [float(mp.log(kernel(**named(it)))) - posterior.logpdf(it) for it in thetas]
            assert np.ptp(gaps) < 2e-4  # the displayed numbers have six digits


@pytest.mark.parametrize("name", [it for it in SCALAR if it not in ("VonMises", "ParetoUniform")])
def test_the_displayed_average_is_the_mean_of_the_displayed_kernel(name):
    prior, data, covariates = case(name)
    derivation = cj.explain(prior, data, **covariates)
    kernel, _ = in_numbers(equations(derivation, "Drop the constants")[0])
    posterior = derivation.posterior.parameter
    cuts = [posterior.ppf(it) for it in (1e-10, 0.01, 0.5, 0.99, 1 - 1e-10)]
    nodes, widths = np.polynomial.legendre.leggauss(24)
    thetas = np.concatenate([(a + b + (b - a) * nodes) / 2 for a, b in pairwise(cuts)])
    masses = np.outer(np.diff(cuts), widths).ravel() * [float(kernel(θ=it)) for it in thetas]
    (average,) = equations(derivation, "What the prior is worth")
    arithmetic, result = average.plain.split(" = ")[-2:]
    share, _, rest, _ = map(float, re.split(" [·+] ", re.sub("[()]", "", arithmetic)))
    assert 0 < share < 1
    assert share + rest == pytest.approx(1, abs=2e-6)
    for stated in read_plain(arithmetic), float(result):
        assert stated == pytest.approx(masses @ thetas / masses.sum(), rel=3e-5)


@pytest.mark.parametrize("name", [*SCALAR, "NormalInverseGamma", "DirichletCategorical"])
def test_the_arithmetic_of_each_update_adds_up(name):
    prior, data, covariates = case(name)
    updates = equations(cj.explain(prior, data, **covariates), "Recognise the form")[1]
    chains = re.split(r"\n +(?=[^ =])", updates.plain)
    assert len(chains) == len(prior.schema.hyperparameters)
    for chain in chains:
        arithmetic, result = chain.split(" = ")[-2:]
        assert read_plain(arithmetic) == pytest.approx(read_plain(result), rel=5e-5)


# The others are worth trials, events or rows of a design, or have arrows that can cancel.
IN_OTHER_UNITS = r"Binomial|Geometric|Poisson|Multinomial|Regression|VonMises"


@pytest.mark.parametrize("name", [it for it in SHIPPED if not re.search(IN_OTHER_UNITS, it)])
def test_seven_observations_add_seven_to_what_a_belief_is_worth(name):
    prior, _ = EXAMPLES[name]
    posterior = prior.update(prior.simulate(7, rng=0)[1])
    before, after = (
        float(re.search(r"= (\S+)", cj.explain(it, []).steps[-1].lines[0].plain)[1])
        for it in (prior, posterior)
    )
    assert after - before == pytest.approx(7, abs=1e-4)


def test_the_matrix_average_is_the_ridge_solution():
    prior, data, covariates = case("LinearRegression")
    design, precision = covariates["design"], prior.precision
    ridge = np.linalg.solve(precision + design.T @ design, precision @ prior.mean + design.T @ data)
    (average,) = equations(cj.explain(prior, data, **covariates), "What the prior is worth")
    share = np.array(ast.literal_eval(re.search(r"\[\[.*\]\]", average.plain)[0]))
    least_squares = np.linalg.lstsq(design, data)[0]
    stated = share @ prior.mean + (np.eye(3) - share) @ least_squares
    assert "W · m + (I - W) · G^(-1) · h" in average.plain
    assert stated == pytest.approx(ridge, abs=1e-4)


def test_a_mixtures_new_probabilities_are_the_old_times_the_evidence():
    prior, _ = EXAMPLES["Mixture"]
    text = str(cj.explain(prior, 18, trials=20))
    evidences = [mp.beta(a + 18, b + 2) / mp.beta(a, b) for a, b in [(4, 7), (1, 1)]]
    total = 0.7 * evidences[0] + 0.3 * evidences[1]
    rows = re.findall(r"π'_\d = (\S+) · (\S+) = (\S+)", text)
    for row, share, evidence in zip(rows, [0.7, 0.3], evidences, strict=True):
        expected = [share, float(evidence / total), float(share * evidence / total)]
        assert list(map(float, row)) == pytest.approx(expected, rel=1e-5)


LEAVES = st.sampled_from(["a", "b", "2", "3", "0.5", "c", "e"])
TEXTS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*/^"), inner),
        st.builds("{}({})".format, st.sampled_from(["-", "exp", "sqrt"]), inner),
    ),
    max_leaves=7,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(TEXTS)
def test_typesetting_never_changes_a_formulas_value(text):
    symbols, numbers = {"a": 1.3, "b": 0.7}, {"c": -2.0, "e": 2.5e-5}
    formula = formulas.with_numbers(formulas.parse(text), numbers)
    try:
        with np.errstate(all="raise"):
            value = formulas.evaluate(formula, symbols)
    except FloatingPointError:
        assume(False)
    plain, latex = Typesetter()(formula)
    for read in read_plain(plain, **symbols), read_latex(latex, **symbols):
        assert float(read) == pytest.approx(value, rel=1e-6, abs=1e-9), (plain, latex)


@pytest.mark.parametrize(
    ("line", "blamed"),
    [
        ("prior: theta^(a - 1) * exp(-b * theta)", "prior"),
        ("row: (theta * exposure)^x * exp(-theta * exposure)", "row"),
        ("data: s = sum(2 * x) = events; t = sum(exposure) = exposure", "data: s"),
        ("likelihood: theta^s * exp(-theta / t)", "likelihood"),
        ("update: a' = a + s; b' = b + 1", "update: b'"),
        ("update: a' = a + s", "update"),
        ("predictive: exp(-a / b) * (a / b)^x / factorial(x)", "predictive"),
        ("average: a / b by a; s / t by s", "average"),
    ],
)
def test_the_check_finds_a_false_line(line, blamed):
    mistaken = type("Mistaken", (f.GammaPoisson,), {"derivation": line})
    with pytest.raises(cj.FamilyDefinitionError, match=f"^Mistaken.derivation: {blamed}"):
        check_derivation(mistaken(shape=5, rate=3))


@pytest.mark.parametrize(
    "prior",
    [
        f.GammaPoisson(shape=400, rate=0.5),  # its gamma function overflows
        f.BetaBernoulli(alpha=3000, beta=2000),
        f.NormalKnownMean(shape=0.7, scale=3, known_mean=1),  # its mean is infinite
        f.NormalInverseGamma(mean=1e9, kappa=2, alpha=4, beta=3),
        f.GammaExponential(shape=0.3, rate=1e-4),
        f.VonMises(direction=3, concentration=900, noise_concentration=800),
        f.DirichletCategorical(alpha=[0.2, 1, 3], labels=[2, 0, 1]),
        f.LinearRegression(mean=np.full(7, 1e6), precision=np.eye(7), alpha=3, beta=2),
        EXAMPLES["GammaMaxwell"][0],  # it has no text
    ],
    ids=lambda it: type(it).__name__,
)
def test_the_check_passes_true_text_at_awkward_numbers(prior):
    design = {"design": np.random.default_rng(0).normal(size=(5, 7))}
    for seed in range(3):
        check_derivation(prior, rng=seed, **(design if "design" in prior.covariates else {}))
