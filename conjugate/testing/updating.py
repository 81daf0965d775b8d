"""Laws about updating: however the same data arrive, the posterior is the same."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from conjugate.beliefs.batches import stack
from conjugate.errors import ConvergenceError, InvalidDataError
from conjugate.probability import adapt
from conjugate.sequential import SequentialUpdater
from conjugate.testing.boundaries import require_refusal
from conjugate.testing.law import EXACT, INTEGRATED, Claims, Example, Same, law


@law("absorb, or a statistic pooled as the wrong kind")
def batch_equals_incremental(example: Example) -> Claims:
    """Updating on all the rows at once equals updating on one at a time."""
    prior, data = example.prior, example.data
    posterior = data.into(prior.update)
    yield Same("all at once and one at a time", posterior, example.one_by_one(prior, data))


@law("a statistic that depends on a row's position or neighbours")
def any_order(example: Example) -> Claims:
    """The order of the rows makes no difference."""
    prior, data = example.prior, example.data
    shuffled = data[example.choose("order", st.permutations(range(len(data))[::-1]))]
    posterior = data.into(prior.update)
    yield Same("the rows in order and shuffled", posterior, shuffled.into(prior.update))
    yield Same(
        "in order, and shuffled one at a time", posterior, example.one_by_one(prior, shuffled)
    )


@law("a statistic's merge, or one that is computed across rows")
def any_sharding(example: Example) -> Claims:
    """The summaries of any shards, empty ones too, add up to the summary of the whole."""
    prior, data = example.prior, example.data
    homes = st.tuples(
        *[st.sampled_from(np.roll(range(3), row).tolist()) for row in range(len(data))]
    )
    home = np.array(example.choose("shard of each row", homes))
    a, b, c = (data[np.flatnonzero(home == it)].into(prior.summarize) for it in range(3))
    posterior = data.into(prior.update)
    yield Same("the whole and shards (0 + 1) + 2", posterior, prior.update((a + b) + c))
    yield Same("the whole and shards 2 + (0 + 1)", posterior, prior.update(c + (a + b)))
    yield Same("the whole and shards (2 + 1) + 0", posterior, prior.update((c + b) + a))


@law("a statistic that does not scale with its weight, or absorb rounding a count")
def weights_equal_repeats(example: Example) -> Claims:
    """A weight of k is k repeats, and the fractions of a row add up to the row."""
    prior, data = example.prior, example.data
    weighted = data.into(prior.update, weights=example.whole_weights())
    yield Same("weighted and repeated rows", weighted, example.repeated().into(prior.update))
    in_parts = data.into(
        example.rounded(data.into(prior.update, weights=0.25)).update, weights=0.75
    )
    yield Same("weight 1 and weights 0.25 then 0.75", data.into(prior.update), in_parts)


@law("absorb, which must return the prior when every count is 0 and never divide by one")
def no_data_gives_the_prior(example: Example) -> Claims:
    """No rows, rows of weight 0 and dropped rows all leave a belief as it is."""
    prior, data = example.prior, example.data
    yield Same("the prior and its update on no rows", prior, data[:0].into(prior.update))
    yield Same("the prior and its update at weight 0", prior, data.into(prior.update, weights=0))
    # Those two may never reach absorb, but the empty members of a batch must.
    each = data.into(prior.update_each, weights=0)
    yield Same("the prior and update_each at weight 0", stack([prior] * len(data)), each)
    dropped = data.into(prior.update, weights=[math.nan] + [1] * (len(data) - 1), missing="drop")
    yield Same("a row left out and a row dropped", data[1:].into(prior.update), dropped)


@law("statistics, which may read the constants but no hyperparameter", uses_other=True)
def summaries_hold_no_prior(example: Example) -> Claims:
    """A summary made by any belief with the same constants gives the same posterior."""
    prior, data = example.prior, example.data
    borrowed = prior.update(data.into(example.other.summarize))
    yield Same("updates on the data and on the other's summary", data.into(prior.update), borrowed)


@law(
    "a method that does not broadcast, such as one with if, max, math or len in it", uses_other=True
)
def batch_equals_its_members(example: Example) -> Claims:
    """A batch of beliefs answers as each of its members would alone."""
    members, data = [example.prior, example.other], example.data
    batch, first_two = stack(members), data[[0, -1]]
    shared = data.map(lambda column: [[cell] for cell in column])
    alone = stack([data.into(member.update) for member in members])
    yield Same("members, and a batch that shares its rows", alone, shared.into(batch.update))

    own = data.map(lambda column: [[cell, column[0]] for cell in column])
    each = [data.into(members[0].update), data[[0] * len(data)].into(members[1].update)]
    yield Same("members, and a batch with a column each", stack(each), own.into(batch.update))

    singly = stack([data[[row]].into(members[0].update) for row in range(len(data))])
    yield Same("single rows and update_each", singly, data.into(members[0].update_each))
    paired = stack([first_two[[row]].into(it.update) for row, it in enumerate(members)])
    yield Same("members, and a batch paired with rows", paired, first_two.into(batch.update_each))

    evidence = [data.into(member.log_evidence) for member in members]
    yield Same("the log evidence of members and batch", evidence, shared.into(batch.log_evidence))
    x, covariates = example.row(0)
    is_closed = members[0].closed_form_predictive(**covariates) is not None
    if is_closed or example.decades <= 1:
        try:
            *logs, together = (
                adapt(it.predictive(**covariates)).log_density(x) for it in (*members, batch)
            )
        except ConvergenceError:
            return
        tolerance = EXACT if is_closed else INTEGRATED
        yield Same("the log predictive of members and batch", logs, together, tolerance)


@law("a statistic's merge or scaling, or absorb on arrays")
def trajectories_equal_updates(example: Example) -> Claims:
    """Trajectories and streams, with a window or a discount or neither, equal weighted updates."""
    prior, data = example.prior, example.data
    window = example.choose("window", st.integers(1, 4))
    discount = example.choose("discount", st.sampled_from([0.5, 0.9, 0.01, 0.999]))
    policies: list[tuple[dict[str, Any], Any]] = [
        ({}, np.ones_like),
        ({"window": window}, lambda age: age < window),
    ]
    if data.into(prior.summarize).statistics.can_fade:
        policies.append(({"discount": discount}, lambda age: discount**age))
    else:
        fade = "a discount on a statistic that cannot fade"
        require_refusal(fade, InvalidDataError, data.into, prior.trajectory, discount=discount)
    for options, weight_at in policies:
        updates = [
            data[:seen].into(prior.update, weights=weight_at(np.arange(seen)[::-1]))
            for seen in range(len(data) + 1)
        ]
        path = data.into(prior.trajectory, **options)
        yield Same(f"weighted updates and the trajectory {options or ''}", stack(updates), path)
        stream = SequentialUpdater(prior, **options)
        stream.observe(data.x[0], **data.beside(0))
        data[1:].into(stream.extend)
        yield Same(
            f"a weighted update and the stream {options or ''}", updates[-1], stream.posterior
        )
