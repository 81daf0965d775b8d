"""One object of every kind that can be saved, and ways to look inside them."""

import datetime as dt
import json

import numpy as np
import pandas as pd

import conjugate as cj
from conjugate.saving.envelope import checksum
from tests.examples import EXAMPLES
from tests.tables import as_table

KINDS = [
    "belief",
    "batch",
    "summary",
    "groups",
    "stream",
    "window",
    "hours",
    "half_life",
    "detector",
]
OPTIONS = {
    "window": {"window": 3},
    "hours": {"window": dt.timedelta(hours=3)},
    "half_life": {"half_life": 2},
}


def sample(name, rows, seed=0):
    prior, covariates = EXAMPLES[name]
    given = covariates(rows)
    return prior, prior.simulate(rows, rng=seed, **given)[1], given


def make(kind, name, rows=7):
    prior, data, given = sample(name, rows)
    if kind == "belief":
        return prior.update(data, **given)
    if kind == "batch":
        return prior.trajectory(data, **given)[:3]
    if kind == "summary":
        return prior.summarize(data, **given)
    if kind == "groups":
        columns, arguments = as_table(data, given)
        frame = pd.DataFrame({"key": np.arange(rows) % 2, **columns})
        return cj.update_groups(prior, frame, by="key", **arguments)
    if kind == "detector":
        stream = cj.ChangepointDetector(prior, hazard=0.1, max_run=4)
    else:
        can_fade = prior.summarize([]).statistics.can_fade
        options = OPTIONS.get(kind, {}) if can_fade or kind != "half_life" else {}
        stream = cj.SequentialUpdater(prior, **options)
    feed(stream, data, given)
    return stream


def feed(stream, data, given):
    for row, x in enumerate(data):
        own = {key: it[row] if np.ndim(it) else it for key, it in given.items()}
        stream.observe(x, **own, **next_time(stream))


def next_time(stream):
    if getattr(stream, "half_life", None):
        return {"at": 1.5 * stream.count}
    if isinstance(getattr(stream, "window", None), dt.timedelta):
        return {"at": dt.datetime(2024, 1, 1) + dt.timedelta(hours=min(stream.count, 99))}
    return {}


def use(found, name):
    """Put a loaded object to work, and return the numbers that come of it."""
    prior, data, given = sample(name, 4, seed=1)
    if isinstance(found, cj.Summary):
        belief = prior.update(found)
    elif isinstance(found, cj.ConjugatePair):
        belief = found[0] if found.batch_shape else found
    elif isinstance(found, cj.Groups):
        columns, arguments = as_table(data, given)
        belief = found.update(pd.DataFrame({"key": [1, 1, 2, 2], **columns}), **arguments)[1]
    else:
        feed(found, data, given)
        if isinstance(found, cj.ChangepointDetector):
            return [found.log_evidence, found.run_length_probability.max()]
        return [found.log_evidence, found.posterior.log_evidence(data, **given)]
    return [belief.log_evidence(data, **given)]


def resealed(document):
    """The text of an edited document, with a checksum that matches."""
    return json.dumps({**document, "checksum": checksum(document["content"])})


def assert_keeps_its_meaning(case):
    """A family's saved prior, summary and posterior agree with today's."""
    prior, summary, posterior = (
        cj.loads(json.dumps(case[part])) for part in ("prior", "summary", "posterior")
    )
    assert cj.allclose(prior, EXAMPLES[case["name"]][0], rtol=1e-13)
    assert cj.allclose(prior.update(summary), posterior)
    assert cj.allclose(prior.update(case["data"], **case["covariates"]), posterior)
