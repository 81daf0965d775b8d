"""Laws about a family's priors: which are proper, those that it offers, and their derivation."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from conjugate.beliefs.batches import stack
from conjugate.beliefs.properness import proper_members
from conjugate.errors import (
    ConjugateError,
    ImproperPriorError,
    InvalidPriorError,
    UnknownFamilyError,
    UnsupportedError,
)
from conjugate.probability import Univariate
from conjugate.saving.documents import dumps, loads
from conjugate.teaching.derivation import check_derivation
from conjugate.testing.example import Example, suppose
from conjugate.testing.law import Claims, Same, law, require, require_refusal
from conjugate.testing.strategies import constants_of


@law(
    "a condition on several fields that neither proper_where nor validate states",
    decades=1,
    min_rows=2,
    skips_overflow=False,
)
def proper_beliefs_have_densities(example: Example) -> Claims:
    """A belief that says it is proper has a density, and any belief that is saved loads again."""
    beliefs, data = [example.prior, example.other], example.data
    with suppress(ConjugateError):  # there is no reference prior, or its own law will object
        reference = _reference(example.prior)
        beliefs += [data[rows].into(reference.update) for rows in ([], [0], [0, 0], [0, 1])]
    for belief in beliefs:
        if belief.is_proper:
            try:
                density = belief.parameter.log_density(belief.parameter.centre())
            except (InvalidPriorError, ArithmeticError) as error:
                density = error
            has_density = not isinstance(density, Exception) and np.isfinite(density)
            require(has_density, f"{belief} is proper, but its log density gives {density!r}")
        with suppress(UnknownFamilyError):  # a family with no name cannot be saved
            require(loads(dumps(belief)) == belief, f"{belief} is changed by saving and loading")
    alone, together = [it.is_proper for it in beliefs], proper_members(stack(beliefs), len(beliefs))
    require(alone == together, f"of {beliefs}, {alone} are proper, but in a batch {together}")
    return ()


@law("reference, or absorb where a hyperparameter is 0 or infinite", decades=3, min_rows=6)
def reference_updates_consistently(example: Example) -> Claims:
    """The reference prior updates as any other does, and answers nothing while it is improper."""
    data = example.data
    try:
        reference = _reference(example.prior)
    except UnsupportedError:
        return
    if not reference.is_proper:
        require_refusal(
            f"parameter of {reference}", ImproperPriorError, lambda: reference.parameter
        )
    posterior = data.into(reference.update)
    routes = {
        "one at a time": example.one_by_one(reference, data),
        "in shards": reference.update(sum(data[i::2].into(reference.summarize) for i in (0, 1))),
        "as a trajectory": data.into(reference.trajectory)[-1],
    }
    unmoved = data.into(reference.update_each, weights=0)[0]
    require(unmoved.is_proper == reference.is_proper, f"no data turn {reference} into {unmoved}")
    suppose(posterior.is_proper)  # until then, some hyperparameters may have no one value
    for how, belief in routes.items():
        yield Same(f"the reference updated at once and {how}", posterior, belief)


@law("with_mean", decades=3)
def from_mean_has_that_mean(example: Example) -> Claims:
    """A prior made by from_mean has the mean that was asked for."""
    prior, strength = example.prior, [30, 1e6, 7, 2.5][len(example.data) % 4]
    if isinstance(prior.parameter, Univariate):
        mean, made = prior.parameter.centre(), None
        with suppress(UnsupportedError):
            made = prior.from_mean(mean, strength, **constants_of(prior))
        if made:
            unit, found = abs(mean) or 1.0, made.parameter.mean()
            yield Same(f"at {strength=}, the means asked for and found", mean / unit, found / unit)


@law("the line of derivation that is named", decades=0, min_rows=5)
def derivation_is_true(example: Example) -> Claims:
    """Each formula of the family's derivation gives what its methods give."""
    check_derivation(example.posterior, **example.data[:5].covariates)
    return ()


def _reference(belief: Any) -> Any:
    """Call ``reference`` with the belief's constants, and its dimension for any other argument."""
    constants, lengths = constants_of(belief), belief.schema.axis_lengths(vars(belief))
    arguments: dict[str, Any] = {}
    for name, it in inspect.signature(belief.reference).parameters.items():
        if it.kind is it.VAR_KEYWORD:
            arguments |= constants
        elif name in constants:
            arguments[name] = constants[name]
        elif lengths and it.kind is not it.VAR_POSITIONAL and it.default in (it.empty, None):
            arguments[name] = lengths.get(name, next(iter(lengths.values())))
    return belief.reference(**arguments)
