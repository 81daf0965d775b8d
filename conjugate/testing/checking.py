"""Running the laws on a family."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException, Unsatisfiable

from conjugate.analysis.extras import optional
from conjugate.beliefs import batches
from conjugate.errors import (
    ImproperPriorError,
    InvalidDataError,
    UnknownNameError,
    UnsupportedError,
    suggest,
)
from conjugate.numerics.arrays import whole_number
from conjugate.testing import boundaries, densities, priors, sampling, updating
from conjugate.testing.agreement import enforce
from conjugate.testing.law import BrokenLawError, Example, Law
from conjugate.testing.strategies import Subject, beliefs, datasets, require_drawable, scales

# A fault tends to break the laws after its own too, so the first broken one says the most.
LAWS = {
    law.name: law
    for law in (
        updating.batch_equals_incremental,
        boundaries.domain_within_support,
        updating.any_order,
        updating.any_sharding,
        updating.weights_equal_repeats,
        updating.no_data_gives_the_prior,
        updating.summaries_hold_no_prior,
        updating.batch_equals_its_members,
        updating.trajectories_equal_updates,
        densities.bayes_rule,
        densities.closed_form_equals_integrator,
        sampling.predictive_sums_to_one,
        densities.evidence_is_product_of_predictives,
        sampling.samplers_match_densities,
        priors.reference_updates_consistently,
        priors.from_mean_has_that_mean,
        boundaries.bad_data_are_refused,
    )
}

_MAX_DECADES = 40


def check_family(
    family: Subject,
    *,
    laws: Iterable[str] | None = None,
    max_examples: int = 30,
    decades: int = 6,
) -> None:
    """Check that a family obeys the laws. The examples are the same on every run.

    Parameters
    ----------
    family
        A family's class, or a belief as a template: its constants, dimension and parts are kept,
        and its hyperparameters are drawn afresh.
    laws
        Names from ``LAWS``. The default is all of them.
    max_examples
        How many examples each law gets.
    decades
        Sizes run from ``10 ** -decades`` to ``10 ** (decades + 1)``.

    Raises
    ------
    AssertionError
        For the first broken law: its name, what it implicates, and a shrunk example.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> check_family(GammaPoisson, max_examples=3)
    """
    __tracebackhide__ = True
    require_drawable(family)
    max_examples = whole_number("max_examples", max_examples, least=1)
    if (decades := whole_number("decades", decades)) > _MAX_DECADES:
        raise InvalidDataError(f"decades is {decades}, but must be at most {_MAX_DECADES}")
    for law in _chosen(laws):
        _check_law(family, law, max_examples, min(decades, law.decades or decades))


def parametrize_with_laws(
    families: Iterable[Subject], *, laws: Iterable[str] | None = None, **options: int
) -> Any:
    """A pytest decorator that makes one test of each family and law.

    It takes the options of `check_family`.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli, GammaPoisson
    >>> @parametrize_with_laws([BetaBernoulli, GammaPoisson])
    ... def test_laws(family, law):
    ...     law(family)
    """
    pytest = optional("pytest", "testing")
    if not isinstance(families, Iterable) or hasattr(families, "schema"):
        raise UnsupportedError(f"families is {families!r:.80}, but must be a list of them")
    chosen, tests = _chosen(laws), []

    def alone(law: Law) -> Callable[[Subject], None]:
        return lambda family: check_family(family, laws=[law.name], **options)

    for family in families:
        require_drawable(family)
        tests += [pytest.param(family, alone(it), id=f"{_name(family)}-{it.name}") for it in chosen]
    return pytest.mark.parametrize(("family", "law"), tests)


def _chosen(names: Iterable[str] | None) -> list[Law]:
    if names is None:
        return list(LAWS.values())
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not names:
        raise InvalidDataError("laws is empty, but must name at least one law")
    for name in names:
        if not isinstance(name, str) or name not in LAWS:
            raise UnknownNameError(f"there is no law {name!r}; {suggest(name, LAWS)}")
    return [LAWS[name] for name in names]


def _name(family: Subject) -> str:
    if isinstance(family, type):
        return family.__name__
    owners = dict.fromkeys(type(owner).__name__ for owner, _, _ in batches.leaves(family))
    parts = ",".join(name for name in owners if name != family.schema.name)
    return f"{family.schema.name}({parts})"


def _check_law(family: Subject, law: Law, max_examples: int, decades: int) -> None:
    __tracebackhide__ = True
    tried: list[Example] = []

    @hypothesis.seed(f"{_name(family)} {law.name}")
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=max_examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.data())
    def holds(source: st.DataObject) -> None:
        tried.clear()
        scale = source.draw(scales(decades))
        prior = other = source.draw(beliefs(family, scale))
        if law.uses_other:
            other = source.draw(beliefs(prior, scale.twisted(3)))
        data = source.draw(datasets(prior, scale, law.min_rows, law.min_rows + 4))
        reach = max(scale.decades, round(math.log10(scale.origin or 1)))
        tried.append(example := Example(prior, other, data, reach, source.draw))  # type: ignore[arg-type]
        try:
            with np.errstate(all="ignore"):
                hypothesis.assume(not (law.skips_overflow and _overflows(example)))
                enforce(law, example)
        except law.excuses:
            hypothesis.reject()

    try:
        holds()
    except Unsatisfiable:
        raise AssertionError(
            f"{_name(family)} could not be checked against the law {law.name}: every example was "
            "refused, overflowed or gave NaN. Look at the domains, statistics and absorb, or pass "
            "a belief as a template, or fewer decades."
        ) from None
    except Exception as error:
        if not tried or isinstance(error, HypothesisException):
            raise
        cause = None if isinstance(error, BrokenLawError) else error
        raise AssertionError(_report(family, law, tried[-1], error)) from cause


def _overflows(example: Example) -> bool:
    """Whether the posterior is beyond floats, or so near it that a few repeats would be."""
    try:
        posterior = example.data.into(example.prior.update)
    except (InvalidDataError, ImproperPriorError):  # a mixture's parts overflow into the second
        return True
    return any(np.any(value > 1e150) for _, _, value in batches.leaves(posterior))


def _report(family: Subject, law: Law, example: Example, error: Exception) -> str:
    found = error if isinstance(error, BrokenLawError) else f"{type(error).__name__}: {error}"
    shown = {"prior": example.prior, "data": example.data, **example.choices}
    if law.uses_other:
        shown["other"] = example.other
    lines = [
        f"{_name(family)} breaks the law {law.name}: {law.statement}",
        f"Found: {found}",
        f"Look at: {law.implicates}.",
        "Example:",
        *(f"    {name} = {value!r}" for name, value in shown.items()),
    ]
    return "\n".join(lines)
