"""Whatever a table or an argument holds, the result is right or the error is one of ours."""

import datetime as dt
import os
import random
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES
from tests.tables import as_table

TRIALS = int(os.environ.get("SWEEP", "6"))
CELLS = [
    *[None, np.nan, np.inf, -1, 0, 0.5, 1, 2, True, 2**63, 10**400, 1e150, 1j, Decimal("1.5")],
    *["", "1", "red", b"1", dt.date(2024, 1, 1), dt.timedelta(1), [], [1], [1, 2, 3], {"a": 1}],
    *[pd.NA, pd.NaT, ["a", "b", "c"], [[1], [2], [3]], [1, None, 3], (1, 2)],
]
ARGUMENTS = [
    *CELLS,
    *["key", "value", "drop", "max", "mean", ["key"], ["key", "value"], ["value"] * 3, object()],
    *[np.ones(6), np.ones((6, 3)), np.ones((6, 1, 1)), np.array(1), np.array(list("abcabc")), len],
]


def ordinary(name):
    prior, covariates = EXAMPLES[name]
    given = covariates(6)
    return prior, prior.simulate(6, rng=0, **given)[1], given


def use(groups):
    assert not np.isnan(groups.count).any()
    assert groups.posterior.is_proper
    repr(groups)
    with suppress(cj.UnsupportedError, cj.ConvergenceError):  # as for a joint unknown
        assert len(groups.to_frame()) == len(groups)
    with suppress(cj.UnsupportedError, cj.UnknownFamilyError):
        assert cj.loads(cj.dumps(groups)) == groups


@pytest.mark.parametrize("name", EXAMPLES)
def test_odd_cells(name):
    chance, (prior, data, given) = random.Random(name), ordinary(name)
    for _ in range(TRIALS):
        columns, arguments = as_table(data, given)
        columns |= {"key": [3, 1, 3, 2, 1, 1], "w": [1, 2, 1, 0.5, 1, 1]}
        columns = {column: np.asarray(cells).tolist() for column, cells in columns.items()}
        spoilt, cell = chance.choice(["key", *columns]), chance.choice(CELLS)
        for row in chance.choice([[0], [4], range(6)]):
            columns[spoilt][row] = cell
        try:
            frame = chance.choice([pd.DataFrame, pl.DataFrame, pa.table])(columns)
        except Exception:
            frame = pd.DataFrame({key: pd.Series(it, dtype=object) for key, it in columns.items()})
        missing = chance.choice(["raise", "drop"])
        try:
            groups = cj.update_groups(
                prior, frame, "key", weights="w", missing=missing, **arguments
            )
        except cj.ConjugateError:
            continue
        use(groups)
        # Beside a huge element, the rest of a correlated vector has no digits to compare.
        if spoilt == "key" or (prior.observation.axes and repr(cell) in (str(2**63), "1e+150")):
            continue
        for label, posterior in groups.items():

            def own(source, rows=np.equal(columns["key"], label), columns=columns):  # noqa: B008
                if isinstance(source, list):
                    return list(zip(*map(own, source), strict=True))
                if not isinstance(source, str):
                    return source
                return [it for it, wanted in zip(columns[source], rows, strict=True) if wanted]

            rest = {key: own(it) for key, it in {"weights": "w", **arguments}.items()}
            alone = prior.update(rest.pop("value"), missing=missing, **rest)
            assert cj.allclose(posterior, alone)


@pytest.mark.parametrize("name", EXAMPLES)
def test_odd_arguments_to_groups(name):
    chance, (prior, data, given) = random.Random(name), ordinary(name)
    columns, arguments = as_table(data, given)
    frame = pd.DataFrame({"key": [3, 1, 3, 2, 1, 1], **columns})
    arguments |= {"frame": frame, "by": "key", "weights": None, "missing": "raise"}
    groups = cj.update_groups(prior, **arguments)
    for odd in chance.choices(ARGUMENTS, k=TRIALS):
        changed = arguments | {chance.choice(list(arguments)): odd}
        for call, keywords in [
            (cj.update_groups, {"prior": prior, **changed}),
            (cj.update_groups, {"prior": odd, **arguments}),
            (groups.update, changed),
            (groups.with_prior, {"prior": odd}),
            (groups.__getitem__, {"label": odd}),
            (groups.to_frame, {chance.choice(["mass", "on", "best", "library"]): odd}),
            (cj.dumps, {"value": odd}),
            (cj.loads, {"text": odd}),
        ]:
            try:
                found = call(**keywords)
            except cj.ConjugateError:
                continue
            if isinstance(found, cj.Groups):
                use(found)
        assert (odd in groups) == (groups.get(odd) is not None)


@pytest.mark.parametrize("argument", ["start", "data", "groups", "weights", "missing", "exposure"])
@pytest.mark.parametrize("groups", [None, [1, 1, 2, 2, 3, 3]])
def test_odd_arguments_to_a_fit(argument, groups):
    usual = {"start": f.GammaPoisson(shape=1, rate=1), "data": [0, 1, 9, 14, 40, 33]}
    odd_values = ARGUMENTS + [[1, 2, 1, 2, 3, cell] for cell in CELLS]
    for odd in random.Random(argument).sample(odd_values, min(TRIALS, len(odd_values))):
        with suppress(cj.ConjugateError):
            fitted = cj.fit_prior(**{**usual, "groups": groups, argument: odd})
            assert fitted.is_proper
            assert fitted.batch_shape == ()
