"""Numbers, labels, beliefs and distributions as mathematics."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import conjugate as cj
import conjugate_families as f
from conjugate import notation
from conjugate.probability import Beta, adapt
from tests.examples import EXAMPLES

GLYPHS = {
    r"{\backslash}": "\\",
    r"\hat{\phantom{x}}": "^",
    r"\grave{\phantom{x}}": "`",
    r"{\sim}": "~",
}
GLYPHS |= {"{<}": "<", "{>}": ">"} | {"\\" + it: it for it in "$_%#&{} "}
TOKEN = re.compile("|".join([r"\\text\{([^\\{}$_%#&^~<>`]+)\}", *map(re.escape, GLYPHS)]))


def as_seen(latex):
    """What a reader sees of LaTeX that holds only plain words and single escaped glyphs."""
    assert not TOKEN.sub("", latex), "something here could act as LaTeX"
    return TOKEN.sub(lambda it: it[1] or GLYPHS[it[0]], latex)


@settings(derandomize=True, max_examples=200)
@given(st.text(alphabet="ab1 $_<>/\\{}%#&^~`-é"))
def test_a_label_reads_back_as_typed(label):
    plain, latex = notation.typed(label)
    assert plain == as_seen(latex) == label


def test_a_label_cannot_start_a_new_line():
    assert notation.typed("a\n\n# b").plain == r"a\n\n# b"


@settings(derandomize=True, max_examples=300)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_reads_back_to_six_digits(value):
    plain, latex = notation.number(value)
    assert float(plain) == pytest.approx(value, rel=5.1e-6, abs=0)
    assert float(re.sub(r" \\times 10\^\{(.*)\}", r"e\1", latex)) == float(plain)


@pytest.mark.parametrize(
    ("value", "text"),
    [(9.0, "9"), (-0.0, "0"), (3e8, "300000000"), (1e9 + 0.25, "1000000000.25"), (np.inf, "∞")],
)
def test_counts_and_offsets_keep_their_digits(value, text):
    assert notation.number(value).plain == text


def test_a_belief_and_its_distribution_are_mathematics():
    arguments = r"({\alpha} = 9,\ {\beta} = 31)$"
    belief = f.BetaBernoulli(alpha=9, beta=31)
    assert belief._repr_latex_() == r"$\displaystyle \text{BetaBernoulli}" + arguments
    assert belief.parameter._repr_latex_() == r"$\displaystyle \text{Beta}" + arguments


@pytest.mark.parametrize("name", EXAMPLES)
def test_everything_displays_as_one_formula_with_no_python_in_it(name):
    belief, covariates = EXAMPLES[name]
    batch = cj.stack([belief, belief])
    for shown in (
        belief,
        batch,
        belief.parameter,
        batch.parameter,
        belief.predictive(**covariates(1)),
    ):
        latex = shown._repr_latex_()
        assert latex.count("$") == 2
        assert latex.count("{") == latex.count("}")
        assert not re.search(r"np\.|array\(|object|\n", latex)


def test_a_matrix_is_shown_as_given_and_not_as_its_factor():
    belief = f.MultivariateNormalKnownMean(df=4, scale=[[4, 2], [2, 5]], known_mean=[0, 0])
    assert r"\begin{pmatrix} 4 & 2 \\ 2 & 5 \end{pmatrix}" in belief._repr_latex_()


def test_rounding_errors_are_not_shown_but_small_covariances_are():
    matrix = np.array([[1, 1e-17, 1e-21], [1e-17, 1, 0], [1e-21, 0, 1e-40]])
    assert notation.written(matrix).plain == "[[1, 0, 1e-21], [0, 1, 0], [1e-21, 0, 1e-40]]"


def test_a_large_batch_is_cut_short():
    for shape in (10**6,), (1000, 1000), (50, 50, 50):
        assert len(Beta(np.ones(shape), 2)._repr_latex_()) < 600


def test_labels_of_a_belief_are_escaped():
    belief = f.DirichletCategorical(alpha=[1, 1, 1], labels=["$5", "a_b", "<b>"])
    for shown in belief, belief.predictive():
        assert r"(\$\text{5},\ \text{a}\_\text{b},\ {<}\text{b}{>})" in shown._repr_latex_()


def test_an_adapted_distribution_is_named_as_in_scipy():
    shown = notation.written(adapt(stats.gamma(2, scale=0.5))).plain
    assert shown == "scipy.stats.gamma(a = 2, scale = 0.5)"
