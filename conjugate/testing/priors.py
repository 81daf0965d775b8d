"""Laws about the priors that a family offers ready made."""

import inspect
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from conjugate.errors import ImproperPriorError, InvalidPriorError
from conjugate.probability import Univariate
from conjugate.testing.boundaries import require_refusal
from conjugate.testing.law import Claims, Example, Same, law, require


@law("reference, or absorb where a hyperparameter is 0 or infinite", decades=3, min_rows=6)
def reference_updates_consistently(example: Example) -> Claims:
    """The reference prior updates as any other does, and answers nothing while it is improper."""
    data = example.data
    if not _writes(example.prior, "reference"):
        return
    reference = _reference(example.prior)
    if not reference.is_proper:
        for what, question in {
            "parameter": lambda: reference.parameter,
            "predictive": lambda: reference.predictive(**example.row(0)[1]),
            "log_evidence": lambda: data.into(reference.log_evidence),
        }.items():
            require_refusal(f"{what} of {reference}", ImproperPriorError, question)
    posterior = data.into(reference.update)
    routes = {
        "one at a time": example.one_by_one(reference, data),
        "in shards": reference.update(sum(data[i::2].into(reference.summarize) for i in (0, 1))),
        "as a trajectory": data.into(reference.trajectory)[-1],
    }
    unmoved = data.into(reference.update_each, weights=0)[0]
    require(unmoved.is_proper == reference.is_proper, f"no data turn {reference} into {unmoved}")
    assume(posterior.is_proper)  # until then, some hyperparameters may have no one value
    for how, belief in routes.items():
        yield Same(f"the reference updated at once and {how}", posterior, belief)


@law("with_mean", decades=3, excuses=(InvalidPriorError,))
def from_mean_has_that_mean(example: Example) -> Claims:
    """A prior made by from_mean has the mean that was asked for."""
    prior = example.prior
    if _writes(prior, "with_mean") and isinstance(prior.parameter, Univariate):
        strength = example.choose("strength", st.sampled_from([7, 2.5, 30, 1e6]))
        mean = prior.parameter.centre()
        found = type(prior).from_mean(mean, strength, **_constants(prior)).parameter.mean()
        unit = abs(mean) or 1.0
        yield Same(
            "the means asked for and found, as shares of the first,", mean / unit, found / unit
        )


def _writes(belief: Any, class_method: str) -> bool:
    return sum(class_method in vars(it) for it in type(belief).__mro__) > 1


def _constants(belief: Any) -> dict[str, Any]:
    return {it.keyword: getattr(belief, it.keyword) for it in belief.schema.constants.values()}


def _reference(belief: Any) -> Any:
    """Call ``reference`` with the belief's constants, and its dimension for any other argument."""
    constants, lengths = _constants(belief), belief.schema.axis_lengths(vars(belief))
    arguments: dict[str, Any] = {}
    for name, it in inspect.signature(belief.reference).parameters.items():
        if it.kind is it.VAR_KEYWORD:
            arguments |= constants
        elif name in constants:
            arguments[name] = constants[name]
        elif lengths and it.kind is not it.VAR_POSITIONAL and it.default in (it.empty, None):
            arguments[name] = lengths.get(name, next(iter(lengths.values())))
    return belief.reference(**arguments)
