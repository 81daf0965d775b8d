"""Names travel with the data, and positions are the caller's."""

import datetime
import pickle
import tracemalloc
from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES

FLAT = f.BetaBernoulli(alpha=1, beta=1)
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
COLUMNS = [list, tuple, iter, np.array, np.ma.array, pd.Series, pl.Series, pa.array]
LINE = {"c": [1.0] * 5, "x": [0, 1, 2, 3, 5], "z": [True, False, False, True, True]}
Y = [1.0, 3.0, 4.0, 8.0, 10.0]


def in_order(columns, *names):
    return {name: columns[name] for name in names}


def held(draw, values, labels):
    """The same rows in some container. Vectors may come as named columns, in any order."""
    if np.ndim(values) < 2:
        return draw(st.sampled_from(COLUMNS))(values.tolist()) if np.ndim(values) else values
    order = draw(st.permutations(range(len(labels))))
    columns = {labels[i]: values[:, i] for i in order}
    frame = pd.DataFrame(columns)
    ways = [*[make(columns) for make in FRAMES], columns, frame.to_dict("records"), values]
    ways += [[row for _, row in frame.iterrows()], list(values), pa.array(values.tolist())]
    ways += [(row for _, row in frame.iterrows()), frame.itertuples(index=False)]
    ways += [pl.DataFrame(columns).to_struct(), [values[0], *frame.to_dict("records")[1:]]]
    return ways[draw(st.integers(0, len(ways) - 1))]


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=8, derandomize=True, database=None, deadline=None)
@given(st.data(), st.sampled_from([1, 2, 7]))
def test_every_container_and_column_order_gives_the_same_belief(name, chosen, n):
    prior, covariates = EXAMPLES[name]
    x, beside = prior.simulate(n, rng=n, **covariates(n))[1], covariates(n)
    if getattr(prior, "labels", ()) is None:
        prior = prior.replace(labels=("a", "b", "c"))
    labels, beside["weights"] = getattr(prior, "labels", None), np.arange(n) / 2 + 1
    for call in prior.update, prior.update_each, prior.trajectory:
        others = {key: held(chosen.draw, it, labels) for key, it in beside.items()}
        assert cj.allclose(call(held(chosen.draw, x, labels), **others), call(x, **beside), 1e-12)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_regression_adopts_the_names_of_its_first_table(frame):
    line = f.LinearRegression.reference(3).update(Y, design=frame(LINE))
    assert line.labels == ("c", "x", "z")
    exact = np.linalg.lstsq(np.column_stack(list(LINE.values())), Y)[0]
    assert line.parameter.marginal("coefficients", "x").mean() == pytest.approx(exact[1])
    shuffled = frame(in_order(LINE, "z", "c", "x"))
    assert line.update(Y, design=shuffled) == line.update(Y, design=frame(LINE))
    assert line.summarize(Y, design=shuffled) == line.summarize(Y, design=frame(LINE))
    assert line.log_evidence(Y, design=shuffled) == line.log_evidence(Y, design=frame(LINE))
    fitted = np.column_stack(list(LINE.values())) @ exact
    assert line.predictive(design=shuffled).mean() == pytest.approx(fitted)
    simulated = [line.simulate(5, rng=0, design=it)[1] for it in (shuffled, frame(LINE))]
    assert np.array_equal(*simulated)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (in_order(LINE, "c", "x"), "nothing named 'z'"),
        ({**LINE, "w": Y}, "keyed by 'w', which is no label"),
        ({"c": Y, "x": Y, "zz": Y}, "did you mean 'z'"),
    ],
)
def test_a_missing_or_extra_name_is_an_error(design, message):
    line = f.LinearRegression.reference(3, labels=list(LINE))
    with pytest.raises(cj.InvalidDataError, match=message):
        line.update(Y, design=pd.DataFrame(design))


def test_default_column_numbers_go_by_position():
    design = np.column_stack(list(LINE.values()))
    for prior in f.LinearRegression.reference(3), f.LinearRegression.reference(3, labels=[*LINE]):
        assert prior.update(Y, design=pd.DataFrame(design)) == prior.update(Y, design=design)


def test_a_belief_with_names_stacks_and_agrees_with_one_without():
    prior, design = f.LinearRegression.reference(3), pd.DataFrame(LINE)
    named, bare = prior.update(Y, design=design), prior.update(Y, design=design.to_numpy(float))
    assert cj.allclose(named, bare)
    assert named != bare
    assert cj.stack([bare, named]).labels == ("c", "x", "z")
    with pytest.raises(cj.ConjugateError, match="labels"):
        cj.stack([bare, named, prior.update(Y, design=design[["x", "c", "z"]])])


def test_summaries_carry_their_names():
    prior, design = f.LinearRegression.reference(3), pd.DataFrame(LINE)
    named, bare = (
        prior.summarize(Y, design=design),
        prior.summarize(Y, design=design.to_numpy(float)),
    )
    assert prior.update(bare + named).labels == ("c", "x", "z")
    with pytest.raises(cj.InvalidDataError, match="labels"):
        named + prior.summarize(Y, design=design[["x", "c", "z"]])


def test_a_prior_given_by_name_is_put_in_order():
    scale = pd.DataFrame([[9.0, 1.0], [1.0, 4.0]], index=["b", "a"], columns=["b", "a"])
    mean = pd.Series({"a": 1.0, "b": 2.0})
    prior = f.NormalInverseWishart(mean=mean, kappa=1, df=5, scale=scale)
    assert prior.labels == ("a", "b")
    assert prior.scale == pytest.approx(np.array([[4, 1], [1, 9]]))


def test_the_parts_of_a_combinator_adopt_the_names():
    parts = [f.LinearRegression(mean=[m] * 3, precision=np.eye(3), alpha=2, beta=2) for m in (0, 1)]
    prior = cj.Mixture(components=parts, probabilities=[0.5, 0.5])
    fitted = prior.update(Y, design=pd.DataFrame(LINE))
    again = fitted.update(Y, design=pd.DataFrame(in_order(LINE, "z", "c", "x")))
    assert again == fitted.update(Y, design=pd.DataFrame(LINE))


def test_rows_that_are_series_are_read_by_name():
    prior = f.DirichletMultinomial(alpha=[1, 1], labels=["a", "b"])
    assert prior.update([pd.Series({"b": 5, "a": 2})]).alpha.tolist() == [3, 6]


@pytest.mark.parametrize(
    "design",
    [
        pd.DataFrame({"c": [1, 1], "shop": pd.Categorical([7, 3])}),
        pa.table({"c": [1, 1], "shop": pa.array([7, 3]).dictionary_encode()}),
        pl.DataFrame({"c": [1, 1], "shop": pl.Series(["7", "3"], dtype=pl.Categorical)}),
    ],
)
def test_a_categorical_design_column_must_be_encoded(design):
    with pytest.raises(cj.InvalidDataError, match=r"'shop': encode it"):
        f.LinearRegression.reference(2).update([1, 2], design=design)


def test_indexes_in_different_orders_are_refused():
    days = pd.DataFrame({"sold": [1, 2, 3], "seen": [30, 10, 20]})
    for call in FLAT.update, FLAT.update_each, FLAT.log_evidence, FLAT.trajectory:
        with pytest.raises(cj.InvalidDataError, match="indexes of data and trials"):
            call(days.sold, trials=days.seen.sort_values())
    elsewhere = days.seen.set_axis([7, 8, 9])
    assert FLAT.update(days.sold, trials=elsewhere) == FLAT.update(days.sold, trials=days.seen)


@pytest.mark.parametrize("labels", [["a", "b"], [7, 3]])
@pytest.mark.parametrize(
    "hold", [lambda it: it, lambda it: pd.Series(it, dtype=pd.ArrowDtype(it.type))]
)
def test_nulls_in_a_chunked_dictionary_column(labels, hold):
    chunks = [[labels[0], None], [None, labels[1]]]
    column = hold(pa.chunked_array([pa.array(chunk).dictionary_encode() for chunk in chunks]))
    prior = f.DirichletCategorical(alpha=[1, 1], labels=labels)
    with pytest.raises(cj.InvalidDataError, match=r"data\[1\] is missing"):
        prior.update(column)
    assert prior.update(column, missing="drop").alpha.tolist() == [2, 2]


@pytest.mark.parametrize("hold", [list, iter, lambda m: [list(row) for row in m]])
@pytest.mark.parametrize("kind", [int, float])
def test_the_rows_of_a_masked_matrix_keep_their_masks(hold, kind):
    matrix = np.ma.array([[1, 2], [30, 4], [5, 6]], kind, mask=[[0, 0], [1, 0], [0, 0]])
    prior = f.DirichletMultinomial(alpha=[1, 1])
    with pytest.raises(cj.InvalidDataError, match=r"data\[1, 0\] is missing"):
        prior.update(hold(matrix))
    assert prior.update(hold(matrix), missing="drop").alpha.tolist() == [7, 9]


HOURS = np.array([1, 2], "m8[h]").astype("m8[ns]")


@pytest.mark.parametrize(
    "waits",
    [
        HOURS,
        list(HOURS),
        np.ma.array(HOURS, mask=[0, 1]),
        pd.Series(HOURS),
        pd.DataFrame({"wait": HOURS}),
        pl.Series(HOURS),
        pa.array(HOURS),
        datetime.timedelta(hours=1),
    ],
)
def test_durations_need_a_unit(waits):
    with pytest.raises(cj.InvalidDataError, match="divide a duration by a unit"):
        f.GammaExponential(shape=1, rate=1).update(waits, missing="drop")


@pytest.mark.parametrize("hold", [*FRAMES, lambda it: np.array(it["x"])[:, None]])
def test_a_table_of_one_column_is_a_column(hold):
    column, trials = hold({"x": [1, 0, 3]}), hold({"x": [4, 5, 6]})
    for call in FLAT.update, FLAT.update_each, FLAT.trajectory, FLAT.log_evidence:
        assert call(column, trials=trials) == call([1, 0, 3], trials=[4, 5, 6])


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_dropped_row_keeps_its_prior_and_its_place(name):
    prior, covariates = EXAMPLES[name]
    x = prior.simulate(3, rng=0, **covariates(3))[1]
    whole = prior.update_each(x, **covariates(3))
    for start in prior, cj.stack([prior] * 3):
        found = start.update_each(x, weights=[1, None, 1], missing="drop", **covariates(3))
        assert found[1] == prior
        assert cj.allclose(found[::2], whole[::2])
        nothing = start.update_each(x, weights=[None] * 3, missing="drop", **covariates(3))
        assert list(nothing) == [prior] * 3


def test_errors_carry_the_argument_and_the_index():
    line = f.LinearRegression.reference(2, labels=["c", "x"])
    with pytest.raises(cj.InvalidDataError) as caught:
        line.update([1, 2], design=pd.DataFrame({"x": [0, np.inf], "c": [1, 1]}))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.argument, error.index) == ("design", (1, 0))
    assert error.problem == "is inf, but must be a finite number"


def test_collinear_columns_are_named():
    design = pd.DataFrame(LINE).assign(twice=lambda it: 2 * it.x + 1)
    for prior in (
        f.LinearRegression.reference(4),
        f.LinearRegressionKnownVariance.reference(4, noise_sd=1),
    ):
        with pytest.raises(cj.ImproperPriorError, match="'twice' is collinear with 'c', 'x'\\."):
            _ = prior.update(Y, design=design).parameter


def test_many_labels_print_briefly():
    prior = f.DirichletCategorical(alpha=np.ones(10**5), labels=range(10**5))
    assert len(repr(prior)) < 500


@pytest.mark.parametrize(
    "records",
    [
        lambda frame: (row for _, row in frame.iterrows()),
        lambda frame: deque(frame.to_dict("records")),
        lambda frame: frame.itertuples(index=False),
        lambda frame: pl.from_pandas(frame).to_struct(),
    ],
)
def test_records_go_by_name_in_any_container(records):
    frame = pd.DataFrame(LINE).astype(float)
    line = f.LinearRegression.reference(3).update(Y, design=records(frame))
    assert line.labels == ("c", "x", "z")
    fitted = frame.to_numpy() @ np.linalg.lstsq(frame.to_numpy(), Y)[0]
    assert line.predictive(design=records(frame[["z", "c", "x"]])).mean() == pytest.approx(fitted)


def test_the_columns_in_a_dict_are_checked_as_those_of_a_frame():
    prior, columns = f.LinearRegression.reference(3), dict(pd.DataFrame(LINE).items())
    with pytest.raises(cj.InvalidDataError, match="categorical column 'x'"):
        prior.update(Y, design=columns | {"x": columns["x"].astype("category")})
    with pytest.raises(cj.InvalidDataError, match=r"indexes of design\['c'\] and design\['x'\]"):
        prior.update(Y, design=columns | {"x": columns["x"][::-1]})


def test_a_mixture_shares_the_labels_of_any_component():
    vague = f.LinearRegression(mean=np.zeros(3), precision=np.eye(3), alpha=1, beta=1)
    fitted = vague.update(Y, design=LINE)
    either = cj.Mixture(components=[vague, fitted], probabilities=[0.5, 0.5])
    after = either.update(Y, design=in_order(LINE, "z", "c", "x"))
    assert after.labels == ("c", "x", "z")
    assert cj.allclose(after.components[1], fitted.update(Y, design=LINE))
    assert cj.Hurdle(occurrence=FLAT, amount=fitted).labels == ("c", "x", "z")


@pytest.mark.parametrize("frame", FRAMES)
def test_the_unnamed_rows_of_a_square_table_follow_its_columns(frame):
    arguments = {"mean": [0, 0], "kappa": 1, "df": 4, "labels": ["a", "b"]}
    prior = f.NormalInverseWishart(scale=frame({"b": [9, 1], "a": [1, 4]}), **arguments)
    assert prior.scale == pytest.approx(np.array([[4, 1], [1, 9]]))
    with pytest.raises(cj.InvalidPriorError, match="list of rows"):  # of rows, or of columns?
        f.NormalInverseWishart(scale={"a": [4, 1], "b": [1, 9]}, **arguments)


@pytest.mark.parametrize(
    "column",
    [
        lambda flags: pd.Series(flags, dtype="boolean"),
        lambda flags: pd.DataFrame({"x": flags}, dtype="Int8"),
        pl.Series,
        pa.array,
        list,
    ],
)
def test_a_long_column_is_converted_a_block_at_a_time(column):
    flags, weights = column([True, False, None, True] * 250_000), np.full(10**6, 2, np.int8)
    tracemalloc.start()
    posterior = FLAT.update(flags, weights=weights, missing="drop")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (posterior.alpha, posterior.beta) == (1_000_001, 500_001)
    assert peak < 7e6  # the column as floats would take 8e6


def test_a_long_frame_goes_by_name_and_its_errors_count_every_row():
    frame = pd.DataFrame({"x": np.arange(10**5) % 7, "c": True})
    prior = f.LinearRegression.reference(2, labels=["c", "x"])
    assert prior.update(2 * frame.x + 3, design=frame).mean == pytest.approx([3, 2])
    with pytest.raises(cj.InvalidDataError, match=r"design\[99999, 0\] is missing"):
        prior.update(frame.x, design=frame.assign(x=frame.x.shift(-1)))


def test_a_lazy_table_is_refused_by_name():
    with pytest.raises(cj.InvalidDataError, match="lazy table"):
        FLAT.update(pl.LazyFrame({"x": [1]}))


def test_a_reference_prior_may_have_many_categories():
    assert f.DirichletCategorical.reference(10**5).alpha.sum() == 50_000
