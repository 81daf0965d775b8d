import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import conjugate as cj
from conjugate_families import BetaBernoulli, DirichletCategorical, DirichletMultinomial
from tests import exact_matrices as exact
from tests.exact_matrices import precisely, promised

LABELS = ["red", "green", "blue"]
ONE_AT_A_TIME = DirichletCategorical(alpha=[1, 2, 3], labels=LABELS)
BY_ROWS = DirichletMultinomial(alpha=[1, 2, 3], labels=LABELS)


def test_the_1988_poll_of_bayesian_data_analysis():
    prior, counts = DirichletMultinomial(alpha=[1, 1, 1]), [727, 583, 137]
    interval = prior.update(counts).parameter.marginal(0).interval(0.95)
    assert interval == pytest.approx((0.476343502909, 0.527789022042), abs=1e-12)
    assert prior.log_evidence(counts) == pytest.approx(-13.863420334706, abs=1e-11)


def test_lists_add_and_do_not_concatenate():
    assert DirichletMultinomial(alpha=[1, 1, 1]).update([1, 2, 3]).alpha.tolist() == [2, 3, 4]


def test_two_categories_are_a_coin():
    tosses, coin = [1, 0, 0, 1, 1, 1], BetaBernoulli(alpha=2, beta=5)
    prior = DirichletCategorical(alpha=[5, 2])
    assert prior.log_evidence(tosses) == pytest.approx(coin.log_evidence(tosses))
    assert prior.update(tosses).predictive().pmf(1) == pytest.approx(6 / 13)


@pytest.mark.parametrize(
    "alpha", [[1e-6, 2e-6, 3e-3], [0.5, 2, 7], [1e12, 1e-6, 4], [3e11, 1e12, 5e11]]
)
@pytest.mark.parametrize("counts", [[0, 1, 0], [5, 0, 9], [1e12, 3, 0], [3e11, 1e12 + 1e6, 5e11]])
@precisely
def test_evidence_at_any_size(alpha, counts):
    sequence = exact.log_dirichlet_sequence(counts, alpha)
    found = DirichletCategorical(alpha=alpha).log_evidence([0, 1, 2], weights=counts)
    assert found == promised(sequence)
    prior = DirichletMultinomial(alpha=alpha)
    assert prior.log_evidence(counts) == promised(sequence + exact.log_ways(counts))
    found = prior.predictive(trials=sum(counts)).logpmf(counts)
    assert found == promised(sequence + exact.log_ways(counts))


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_labels_in_any_column(column):
    assert ONE_AT_A_TIME.update(column(["blue", "red", "blue"])).alpha.tolist() == [2, 2, 5]


def test_questions_and_simulations_speak_of_labels():
    assert ONE_AT_A_TIME.update("green").predictive().pmf("green") == pytest.approx(3 / 7)
    assert ONE_AT_A_TIME.parameter.marginal("blue").mean() == pytest.approx(0.5)
    assert BY_ROWS.predictive(trials=12).marginal("green").mean() == pytest.approx(4)
    theta, data = ONE_AT_A_TIME.simulate(20_000, rng=0)
    assert_allclose(ONE_AT_A_TIME.update(data).parameter.mean(), theta, atol=0.02)
    assert BY_ROWS.simulate(2, rng=0, trials=[4, 9])[1].sum(-1).tolist() == [4, 9]


@pytest.mark.parametrize(
    "counts",
    [
        [1, 0, 2],
        {"blue": 2, "red": 1},
        pd.Series(["blue", "red", "blue"]).value_counts(),
        pd.Series([1, 0, 2]),
    ],
)
def test_counts_are_read_by_label(counts):
    expected = ONE_AT_A_TIME.update(["blue", "red", "blue"])
    assert ONE_AT_A_TIME.update(ONE_AT_A_TIME.summary_from(counts=counts)) == expected
    assert BY_ROWS.update(counts).alpha.tolist() == [2, 2, 5]


def test_a_prior_keyed_by_label_is_read_by_label():
    alpha = pd.Series({"blue": 3, "red": 1, "green": 2})
    assert DirichletCategorical(alpha=alpha, labels=LABELS) == ONE_AT_A_TIME


def test_a_tally_of_indices_is_read_by_index():
    tally = pd.Series([2, 2, 0]).value_counts()
    assert DirichletMultinomial(alpha=[1, 1, 1]).update(tally).alpha.tolist() == [2, 1, 3]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_of_counts_are_read_by_label(frame):
    table = frame({"blue": [1, 2], "red": [10, 20], "green": [0, 100]})
    assert BY_ROWS.update(table).alpha.tolist() == [31, 102, 6]


def test_jeffreys_prior():
    assert DirichletCategorical.reference(3) == DirichletCategorical(alpha=[0.5] * 3)
    labelled = DirichletMultinomial(alpha=[0.5] * 3, labels=LABELS)
    assert DirichletMultinomial.reference(labels=LABELS) == labelled
    assert DirichletMultinomial.reference(LABELS) == labelled


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ONE_AT_A_TIME.update(["red", "bleu"]), r"data\[1\].*did you mean 'blue'"),
        (lambda: DirichletCategorical(alpha=[1, 1]).update([0, 2]), "from 0 to 1"),
        (lambda: DirichletCategorical(alpha=[1]), "two or more"),
        (lambda: DirichletCategorical(alpha=[1, 1], labels=LABELS), "dimension"),
        (lambda: DirichletCategorical.reference(), "n_categories"),
        (lambda: ONE_AT_A_TIME.summary_from(counts=[1, 2]), "3 categories"),
        (lambda: ONE_AT_A_TIME.summary_from(counts=[1, -2, 0]), r"counts\[1\]"),
        (lambda: ONE_AT_A_TIME.summary_from(counts={"pink": 1}), "pink"),
        (lambda: BY_ROWS.update(pd.DataFrame({"a": [1], "b": [1], "c": [1]})), "keyed"),
        (lambda: BY_ROWS.update([1, 2]), "dimension"),
        (lambda: BY_ROWS.update({"red": [1, 2], "blue": [1]}), "different shapes"),
        (lambda: DirichletCategorical(alpha={"a": 1, "b": 2}), "give labels"),
        (lambda: DirichletCategorical(alpha=[9e306, 9e306]).predictive(), "total of alpha"),
        (lambda: BY_ROWS.update([1, 0.5, 0]), "whole"),
        (lambda: BY_ROWS.update([1, 2, 3], trials=5), "adds up"),
        (lambda: BY_ROWS.predictive(), "trials"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()


@pytest.mark.parametrize("hold", [dict, pd.Series])
def test_a_question_is_read_by_its_labels_too(hold):
    one_blue, shares = hold({"blue": 1, "red": 0}), hold({"blue": 0.5, "red": 0.2, "green": 0.3})
    assert BY_ROWS.predictive(trials=1).pmf(one_blue) == pytest.approx(3 / 6)
    assert BY_ROWS.parameter.pdf(shares) == pytest.approx(60 * 0.3 * 0.5**2)


@pytest.mark.parametrize("hold", [pd.Series, pl.Series, pa.array])
def test_a_column_whose_cells_are_rows(hold):
    column = hold([[1, 2, 3], None, [10, 20, 30]])
    posterior = DirichletMultinomial(alpha=[1, 1, 1]).update(column, missing="drop")
    assert posterior.alpha.tolist() == [12, 23, 34]


def test_a_list_of_records():
    assert BY_ROWS.update([{"blue": 5, "red": 1}, {"green": 2}]).alpha.tolist() == [2, 4, 8]


@pytest.mark.parametrize("short", [pd.Series([1, 2]), pd.DataFrame([[1, 2]])])
def test_pandas_default_numbering_does_not_excuse_a_short_row(short):
    with pytest.raises(cj.InvalidDataError, match="dimension"):
        DirichletMultinomial(alpha=[1, 1, 1]).update(short)
