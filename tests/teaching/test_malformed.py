"""Whatever `explain` or a plot is given, it answers or raises a ConjugateError."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import conjugate as cj
import conjugate_families as f
from conjugate.teaching import plots
from tests.examples import EXAMPLES
from tests.teaching.test_plots_tools import new_axes
from tests.test_malformed_input import QUICK, answers_or_refuses, anything, good_rows, spoiled

FEW = settings(QUICK, max_examples=QUICK.max_examples * 2 // 5, phases=[Phase.generate])
SPREAD = EXAMPLES["MultivariateNormalKnownMean"][0]
names = st.sampled_from([name for name in EXAMPLES if name != "GammaMaxwell"])  # that one is slow
sizes = st.sampled_from([1e300, 1e-300, 1.7e308, -1.7e308, 5e-324, 1e150, 1e-150, 1e30, 1e15])


def draws_or_refuses(plot, *args, **keywords):
    if ax := answers_or_refuses(plot, *args, **{"ax": new_axes()} | keywords):
        answers_or_refuses(ax.figure.draw_without_rendering)
        assert np.isfinite(ax.axis()).all()


def draws(plot, *args, **keywords):
    """Each test also has an input that must succeed, so that refusing everything cannot pass."""
    ax = plot(*args, **{"ax": new_axes()} | keywords)
    assert ax.has_data()
    assert np.isfinite(ax.axis()).all()


@cache
def draws_good_rows(name):
    prior, keywords = EXAMPLES[name][0], good_rows(name)
    assert cj.explain(prior, **keywords).posterior != prior
    draws(cj.plot_update, prior, **keywords)
    draws(cj.plot_predictive, prior, **keywords)


@cache
def draws_good_results():
    made = results(EXAMPLES["NormalInverseGamma"][0], [1, 2, 4], {})
    made[cj.plot_simplex] = EXAMPLES["DirichletCategorical"][0]
    for plot, result in made.items():
        draws(plot, result)
    draws(cj.plot_stopping, cj.StoppingRule(below=0.5, max_n=3), prior=EXAMPLES["BetaBernoulli"][0])


def results(prior, data, covariates):
    """Each plot of a result, with that result if there is one."""
    table = pd.DataFrame({"group": [0, 1, 1], "x": list(data)})
    made = {
        cj.plot_trajectory: lambda: prior.trajectory(data, **covariates),
        cj.plot_check: lambda: cj.check(prior, data, replicates=100, rng=0, **covariates),
        cj.plot_changepoints: lambda: cj.changepoints(prior, data, **covariates),
        cj.plot_shrinkage: lambda: cj.update_groups(prior, table, "group", "x", **covariates),
        cj.plot_comparison: lambda: [prior, prior.update(data, **covariates)],
    }
    for plot in cj.plot_distribution, cj.plot_joint, cj.plot_simplex:
        made[plot] = lambda: prior.update(data, **covariates)
    return {plot: answers_or_refuses(make) for plot, make in made.items()}


@FEW
@given(names, st.data())
def test_malformed_data(name, chosen):
    draws_good_rows(name)
    prior, keywords = EXAMPLES[name][0], spoiled(chosen.draw, good_rows(name))
    answers_or_refuses(cj.explain, prior, **keywords)
    draws_or_refuses(cj.plot_update, prior, **keywords)
    draws_or_refuses(cj.plot_predictive, prior, **keywords)
    draws_or_refuses(cj.plot_stopping, cj.StoppingRule(below=0.5, max_n=3), prior=prior, **keywords)


@FEW
@given(anything)
def test_malformed_subjects(subject):
    draws_good_results()
    answers_or_refuses(cj.explain, subject, [1])
    for name in plots.__all__:
        data = [[1]] * (name == "plot_update")
        answers_or_refuses(getattr(cj, name), subject, *data, ax=new_axes())


@FEW
@given(anything, st.data())
def test_malformed_options(value, chosen):
    draws_good_results()
    options = {
        cj.plot_trajectory: ["on", "interval", "truth", "at"],
        cj.plot_check: ["statistic"],
        cj.plot_changepoints: ["on"],
        cj.plot_shrinkage: ["on", "interval"],
        cj.plot_comparison: ["on", "best", "rng", "control", "interval"],
        cj.plot_distribution: ["on", "label", "interval", "below", "above"],
    }
    for plot, result in results(EXAMPLES["NormalInverseGamma"][0], [1, 2, 4], {}).items():
        option = chosen.draw(st.sampled_from([*options.get(plot, []), "ax"]))
        answers_or_refuses(plot, result, **{"ax": new_axes(), option: value})


@FEW
@given(names, sizes, st.sampled_from(["data", "weights", "prior"]))
def test_extreme_values(name, size, where):
    draws_good_rows(name)
    prior, keywords = EXAMPLES[name][0], good_rows(name)
    data = keywords.pop("data")
    if where == "data":
        data = np.concatenate([np.full(np.shape(data[:1]), size), data[1:]])
    elif where == "weights":
        keywords["weights"] = size
    else:
        fields = {it.keyword: getattr(prior, it.keyword) for it in prior.schema.fields.values()}
        first = next(iter(prior.schema.hyperparameters.values())).keyword
        if np.asarray(fields[first]).dtype == float:
            fields[first] = np.full(np.shape(fields[first]), size)
        prior = answers_or_refuses(type(prior), **fields) or prior
    answers_or_refuses(cj.explain, prior, data, **keywords)
    draws_or_refuses(cj.plot_update, prior, data, **keywords)
    draws_or_refuses(cj.plot_predictive, prior, data, **keywords)
    for plot, result in results(prior, data, keywords).items():
        draws_or_refuses(plot, result)


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        (cj.plot_update, (f.GammaPoisson(shape=2, rate=2), [1e300])),
        (cj.plot_predictive, (EXAMPLES["NormalKnownMean"][0], [-1.7e308] * 3)),
        (cj.plot_predictive, (f.GammaExponential(shape=2e-323, rate=3), [1])),
        (cj.plot_predictive, (f.DirichletMultinomial(alpha=[5e-324] * 3), [[7, 8, 5]])),
        (cj.plot_joint, (SPREAD.replace(df=1e300),)),
        (cj.plot_joint, (SPREAD.update([[1e15] * 3] * 3),)),
    ],
)
def test_the_ends_of_the_floats(plot, arguments):
    draws_or_refuses(plot, *arguments)
    ordinary = [SPREAD] if plot is cj.plot_joint else [EXAMPLES["GammaPoisson"][0], [1]]
    draws(plot, *ordinary)


@pytest.mark.parametrize("value", [10**400, np.timedelta64(1, "s")])
def test_a_number_that_is_no_float(value):
    draws(cj.plot_distribution, EXAMPLES["BetaBernoulli"][0], below=np.int8(1))
    with pytest.raises(cj.InvalidDataError, match="below is"):
        cj.plot_distribution(EXAMPLES["BetaBernoulli"][0], below=value)
