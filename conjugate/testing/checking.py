"""Running the laws on a family."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from random import Random
from traceback import walk_tb
from typing import Any

import attrs
import hypothesis
import numpy as np
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from conjugate.analysis.extras import optional
from conjugate.beliefs import batches
from conjugate.domains import real
from conjugate.errors import (
    ConvergenceError,
    ImproperPriorError,
    InvalidDataError,
    UnknownNameError,
    UnsupportedError,
    suggest,
)
from conjugate.numerics.arrays import whole_number
from conjugate.pair import ConjugatePair
from conjugate.testing import boundaries, densities, priors, sampling, updating
from conjugate.testing.example import Example, UnsuitableError, suppose
from conjugate.testing.law import BrokenLawError, Law
from conjugate.testing.rounding import enforce
from conjugate.testing.strategies import Scale, Subject, examples, require_drawable, scales

# A fault tends to break the laws after its own too, so the first broken one says the most.
LAWS = {
    law.check.__name__: law
    for law in (
        priors.proper_beliefs_have_densities,
        densities.likelihood_holds_no_prior,
        updating.batch_equals_incremental,
        boundaries.domain_within_support,
        updating.any_order,
        updating.weights_equal_repeats,
        updating.no_data_gives_the_prior,
        updating.any_sharding,
        updating.summaries_hold_no_prior,
        updating.batch_equals_its_members,
        updating.trajectories_equal_updates,
        densities.bayes_rule,
        densities.closed_form_equals_integrator,
        sampling.predictive_sums_to_one,
        densities.evidence_is_product_of_predictives,
        sampling.samplers_match_densities,
        sampling.marginals_match_the_joint,
        sampling.parameter_sums_to_one,
        priors.reference_updates_consistently,
        priors.from_mean_has_that_mean,
        priors.derivation_is_true,
        boundaries.bad_data_are_refused,
    )
}

FAR_ORIGINS = [
    (1e3, 1e3, 3),
    (-1e3, -1e3, 3),
    (-1e3, 1e3, 3),
    (1234567.8, 1234567.8, 4),
    (-1234567.8, -1234567.8, 4),
]
"""The fixed examples: where the prior's locations lie, where the data do, and the decades needed.

At 1,000 an exponential leaves the floats. At 1e6 it does so even when divided by a scale, and a sum
of squares loses most of its digits.
"""

SETTINGS = hypothesis.settings(
    hypothesis.settings.get_profile("default"),
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)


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
        How many drawn examples each law gets, beside the fixed ones. Laws that keep to moderate
        sizes, as those that integrate or sample do, get a third as many.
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
    if (decades := whole_number("decades", decades)) > 40:
        raise InvalidDataError(f"decades is {decades}, but must be at most 40")
    for name in _chosen(laws):
        law = LAWS[name]
        reach = min(decades, law.decades)
        _try_drawn(family, law, max_examples if law.decades > 2 else -(-max_examples // 3), reach)
        _try_fixed(family, law, reach)


def parametrize_with_laws(
    families: Iterable[Subject], *, laws: Iterable[str] | None = None, **options: Any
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
    if not isinstance(families, Iterable) or isinstance(families, ConjugatePair):
        raise UnsupportedError(f"`families` is {families!r:.80}, but must be a list of them")
    names, tests = _chosen(laws), []
    for family in families:
        require_drawable(family)
        for name in names:
            alone = partial(check_family, laws=[name], **options)
            tests.append(pytest.param(family, alone, id=f"{_name(family)}-{name}"))
    return pytest.mark.parametrize(("family", "law"), tests)


def _chosen(names: Iterable[str] | None) -> list[str]:
    if names is None:
        return list(LAWS)
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not names:
        raise InvalidDataError("`laws` is empty, but must name at least one law")
    for name in names:
        if not isinstance(name, str) or name not in LAWS:
            raise UnknownNameError(f"there is no law {name!r}; {suggest(name, LAWS)}")
    return names


def _name(family: Subject) -> str:
    if isinstance(family, type):
        return family.__name__
    parts = dict.fromkeys(type(part).__name__ for part in batches.parts(family))
    return f"{type(family).__name__}({','.join(parts)})"


@lru_cache(maxsize=16)
def _simplest(family: Subject, prior: Scale, data: Scale, min_rows: int) -> Example:
    """The first example that hypothesis tries, which is always its simplest."""
    settings = hypothesis.settings(SETTINGS, max_examples=1, phases=[Phase.generate])
    strategy = examples(family, prior, data, min_rows)
    return hypothesis.find(strategy, lambda _: True, settings=settings, random=Random(0))


def _try_fixed(family: Subject, law: Law, decades: int) -> None:
    __tracebackhide__ = True
    for twist, (prior_at, data_at, needed) in enumerate(FAR_ORIGINS):
        if needed <= decades:
            far = Scale(0, prior_at, twist), Scale(0, data_at, twist)
            with suppress(UnsuitableError, Unsatisfiable):
                example = attrs.evolve(_simplest(family, *far, law.min_rows))
                # Measurements this far from 0 are ordinary, so a family may not overflow there.
                skips = law.skips_overflow and example.prior.observation != real
                _try(family, attrs.evolve(law, skips_overflow=skips), example)


def _try_drawn(family: Subject, law: Law, count: int, decades: int) -> None:
    __tracebackhide__ = True

    @hypothesis.seed(law.check.__name__)
    @hypothesis.settings(SETTINGS, max_examples=count)
    @hypothesis.given(st.data())
    def holds(source: st.DataObject) -> None:
        scale = source.draw(scales(decades))
        try:
            _try(family, law, source.draw(examples(family, scale, scale, law.min_rows)))
        except UnsuitableError:
            hypothesis.reject()

    try:
        holds()
    except Unsatisfiable:
        raise AssertionError(
            f"{_name(family)} could not be checked against the law {law.check.__name__}: every "
            "example was refused, overflowed or gave NaN. Look at the domains, statistics and "
            "absorb, or pass a belief as a template, or fewer decades."
        ) from None


@np.errstate(all="ignore")
def _try(family: Subject, law: Law, example: Example) -> None:
    """Raise an AssertionError with a full report if the example breaks the law."""
    __tracebackhide__ = True
    try:
        suppose(not (law.skips_overflow and _overflows(example)))
        enforce(law, example)
    except (UnsuitableError, ConvergenceError):  # by the second, floats cannot hold the example
        raise UnsuitableError from None
    except Exception as error:
        is_crash = not isinstance(error, BrokenLawError)
        raise AssertionError(
            f"{_name(family)} breaks the law {law.check.__name__}: {law.check.__doc__}\n"
            f"Found: {f'{type(error).__name__}: {error}' if is_crash else error}\n"
            f"Look at: {_raised_in(error) or law.implicates}.\n"
            f"Example:\n    prior = {example.prior}\n    data = {example.data}\n"
            f"    other = {example.other}"
        ) from (error if is_crash else None)


def _raised_in(error: Exception) -> str | None:
    """The innermost of the family's own methods that was running, if any was."""
    for frame, _ in reversed(list(walk_tb(error.__traceback__))):
        is_ours = frame.f_globals.get("__name__", "").startswith("conjugate.")
        if isinstance(frame.f_locals.get("self"), ConjugatePair) and not is_ours:
            arrays = [name for name, it in frame.f_locals.items() if isinstance(it, np.ndarray)]
            hint = f", where {arrays[0]} is an array: use NumPy, not math or if" if arrays else ""
            return frame.f_code.co_name + hint
    return None


def _overflows(example: Example) -> bool:
    """Whether the posterior is beyond floats, or so near it that a few repeats would be."""
    try:
        return any(np.any(value > 1e150) for _, _, value in batches.leaves(example.posterior))
    except (InvalidDataError, ImproperPriorError):  # a mixture's parts overflow into the second
        return True
