"""Whether two beliefs are the same: exactly, or to within rounding."""

import numpy as np

from conjugate import domains
from conjugate.beliefs.batches import alike, leaves, require_belief
from conjugate.beliefs.properness import impropriety
from conjugate.data.schema import Field
from conjugate.numerics.arrays import Real
from conjugate.numerics.elementwise import quiet
from conjugate.probability import Joint, Univariate
from conjugate.protocol import Family


def equal(first: Family, second: Family) -> bool:
    """Whether two beliefs are the same, exactly."""
    if not alike(first, second) or first.signature.labels != second.signature.labels:
        return False
    pairs = zip(leaves(first), leaves(second), strict=True)
    return all(np.array_equal(one, other) for (_, _, one), (_, _, other) in pairs)


def hashed(belief: Family) -> int:
    """A hash on which equal beliefs agree. Adding 0 makes -0.0 the same as 0.0."""
    return hash((type(belief), *(np.add(value, 0.0).tobytes() for _, _, value in leaves(belief))))


@quiet
def allclose(a: Family, b: Family, rtol: float = 1e-9) -> bool:
    """Whether two beliefs agree: the same model, and hyperparameters equal to within ``rtol``.

    A location is judged relative to the larger of its size and its spread, so that a mean of
    1e-17 agrees with a mean of 0. Columns with names agree with the same columns without.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> prior = GammaPoisson(shape=2, rate=0.1)
    >>> allclose(prior.update([1, 2], exposure=[0.2, 0.3]), prior.update(3, exposure=0.5))
    True
    """
    require_belief("a", a)
    require_belief("b", b)
    rtol = domains.read_number("rtol", rtol, domains.non_negative)
    return alike(a, b) and all(
        np.all(field.domain.agree(one, other, rtol, 0.0))
        or np.all(field.domain.agree(one, other, rtol, _spread(owner, field)))
        for (owner, field, one), (_, _, other) in zip(leaves(a), leaves(b), strict=True)
    )


def _spread(belief: Family, field: Field) -> Real:
    if field.spread:
        return np.nan_to_num(field.spread(belief), nan=0.0, posinf=0.0)
    if field.domain not in (domains.real, domains.angle) or impropriety(belief):
        return 0.0
    unknown = belief.parameter
    if isinstance(unknown, Joint) and field.keyword in unknown.names:
        unknown = unknown.marginal(field.keyword)
    return unknown.ppf(0.84) - unknown.ppf(0.5) if isinstance(unknown, Univariate) else 0.0
