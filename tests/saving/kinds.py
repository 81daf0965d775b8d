"""One object of every kind that can be saved, and ways to look inside them."""

import json

import numpy as np
import pandas as pd

import conjugate as cj
from conjugate.saving.envelope import checksum
from tests.examples import EXAMPLES
from tests.tables import as_table

KINDS = ["belief", "batch", "summary", "groups", "stream", "window", "detector"]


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
        stream = cj.SequentialUpdater(prior, window=3 if kind == "window" else None)
    feed(stream, data, given)
    return stream


def feed(stream, data, given):
    for row, x in enumerate(data):
        stream.observe(x, **{key: it[row] if np.ndim(it) else it for key, it in given.items()})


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
