"""Laws about updating: however the same data arrive, the posterior is the same."""

import math
from typing import Any

import numpy as np

from conjugate.beliefs.batches import stack
from conjugate.errors import InvalidDataError
from conjugate.predictive import predictive
from conjugate.sequential import SequentialUpdater
from conjugate.statistics import EachGroup
from conjugate.summary import summarize_rows
from conjugate.testing.example import Example
from conjugate.testing.law import EXACT, INTEGRATED, Claims, Same, law, require_refusal


@law("absorb, or a statistic pooled as the wrong kind")
def batch_equals_incremental(example: Example) -> Claims:
    """Updating on all the rows at once equals updating on one at a time."""
    singly = example.one_by_one(example.prior, example.data)
    yield Same("all at once and one at a time", example.posterior, singly)


@law("a statistic that depends on a row's position or neighbours")
def any_order(example: Example) -> Claims:
    """The order of the rows makes no difference."""
    prior, posterior, backwards = example.prior, example.posterior, example.data[::-1]
    yield Same("forwards and backwards", posterior, backwards.into(prior.update))
    yield Same("forwards, and singly backwards", posterior, example.one_by_one(prior, backwards))


@law("a statistic's merge or pooled, or one that is computed across rows")
def any_sharding(example: Example) -> Claims:
    """The summaries of any shards or groups, empty ones too, add up to that of the whole."""
    prior, data, posterior = example.prior, example.data, example.posterior
    a, b, c = shards = [data[start::3].into(prior.summarize) for start in range(3)]
    yield Same("the whole and shards (0 + 1) + 2", posterior, prior.update((a + b) + c))
    yield Same("the whole and shards 2 + (1 + 0)", posterior, prior.update(c + (b + a)))
    groups = summarize_rows(prior, example.rows, EachGroup(np.arange(len(data)) % 3, 3))
    yield Same("shards and groups", stack(map(prior.update, shards)), prior.update(groups))


@law("a statistic's scaled, or absorb rounding a count")
def weights_equal_repeats(example: Example) -> Claims:
    """A weight of k is k repeats, and the fractions of a row add up to the row."""
    yield Same("weighted and repeated rows", *example.weighted(example.prior.update))
    quarter = example.rounded(example.data.into(example.prior.update, weights=0.25))
    in_parts = example.data.into(quarter.update, weights=0.75)
    yield Same("weight 1 and weights 0.25 then 0.75", example.posterior, in_parts)


@law("absorb, which must return the prior when every count is 0 and never divide by one")
def no_data_gives_the_prior(example: Example) -> Claims:
    """No rows, rows of weight 0 and dropped rows all leave a belief as it is."""
    prior, data = example.prior, example.data
    yield Same("the prior and its update on no rows", prior, data[:0].into(prior.update))
    # That may never reach absorb, but the empty members of a batch must.
    each = data.into(prior.update_each, weights=0)
    yield Same("the prior and update_each at weight 0", stack([prior] * len(data)), each)
    dropped = data.into(prior.update, weights=[math.nan] + [1] * (len(data) - 1), missing="drop")
    yield Same("a row left out and a row dropped", data[1:].into(prior.update), dropped)


@law("statistics, which may read the constants but no hyperparameter")
def summaries_hold_no_prior(example: Example) -> Claims:
    """A summary made by any belief with the same constants gives the same posterior."""
    borrowed = example.prior.update(example.data.into(example.other.summarize))
    yield Same("updates on the data and on the other's summary", example.posterior, borrowed)


@law("a method that does not broadcast, such as one with if, max, math or len in it")
def batch_equals_its_members(example: Example) -> Claims:
    """A batch of beliefs answers as each of its members would alone."""
    prior, other, data = example.prior, example.other, example.data
    batch, shared = stack([prior, other]), data.map(lambda column: [[cell] for cell in column])
    alone = stack([example.posterior, data.into(other.update)])
    yield Same("members, and a batch that shares its rows", alone, shared.into(batch.update))
    own = data.map(lambda column: [[cell, column[0]] for cell in column])
    alone = stack([example.posterior, data[[0] * len(data)].into(other.update)])
    yield Same("members, and a batch with a column each", alone, own.into(batch.update))
    alone = stack([data[[row]].into(prior.update) for row in range(len(data))])
    yield Same("single rows and update_each", alone, data.into(prior.update_each))

    evidence = [data.into(it.log_evidence) for it in (prior, other)]
    yield Same("the log evidence of members and batch", evidence, shared.into(batch.log_evidence))
    x, covariates = example.row(0)
    is_closed = prior.closed_form_predictive(**covariates) is not None
    if is_closed or example.decades <= 1:
        *logs, together = (
            predictive(it, covariates).log_density(x) for it in (prior, other, batch)
        )
        tolerance = EXACT if is_closed else INTEGRATED
        yield Same("the log predictive of members and batch", logs, together, tolerance)


@law("a statistic's merge or scaled, or absorb on arrays")
def trajectories_equal_updates(example: Example) -> Claims:
    """Trajectories and streams, with a window or a discount or neither, equal weighted updates."""
    prior, data = example.prior, example.data
    window, discount = max(len(data) // 2, 1), [0.01, 0.999, 0.5, 0.9][len(data) % 4]
    ages = np.arange(len(data))[::-1]
    policies: list[tuple[dict[str, Any], Any]] = [
        ({}, ages >= 0),
        ({"window": window}, ages < window),
    ]
    if data.into(prior.summarize).statistics.can_fade:
        policies.append(({"discount": discount}, discount**ages))
    else:
        fade = "a discount on a statistic that cannot fade"
        require_refusal(fade, InvalidDataError, data.into, prior.trajectory, discount=discount)
    for options, weights in policies:
        counts = range(1, len(data) + 1)
        updates = [data[:n].into(prior.update, weights=weights[-n:]) for n in counts]
        path = data.into(prior.trajectory, **options)
        yield Same(f"updates and the trajectory {options}", stack([prior, *updates]), path)
        stream = SequentialUpdater(prior, **options)
        stream.observe(data.x[0], **data.beside(0))
        data[1:].into(stream.extend)
        yield Same(f"an update and the stream {options}", updates[-1], stream.posterior)
