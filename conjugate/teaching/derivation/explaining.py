"""From a prior and data to their derivation."""

from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.errors import UnsupportedError
from conjugate.teaching.derivation.account import in_figures
from conjugate.teaching.derivation.combined import account_of
from conjugate.teaching.derivation.page import Derivation
from conjugate.teaching.derivation.text import blamed_on
from conjugate.tools import quiet, read_rows, require_belief, summarize_rows


@quiet
def explain(
    prior: ConjugatePair,
    data: Any,
    *,
    weights: Any = None,
    missing: str = "raise",
    **covariates: Any,
) -> Derivation:
    """The derivation of ``prior.update(data)``, as at a blackboard, with these numbers.

    Parameters
    ----------
    prior
        One belief of any family. One that supplies no ``derivation`` gets a shorter account.
    data, weights, missing, **covariates
        As for ``update``. The data may be a `Summary`.

    Returns
    -------
    Derivation
        It prints as plain text, ``.markdown`` has LaTeX, and a notebook typesets it.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> print(explain(BetaBernoulli(alpha=5, beta=5), [1] * 4 + [0] * 26))
    From prior to posterior: BetaBernoulli
    ...
           α' = α + s = 5 + 4 = 9
           β' = β + f = 5 + 26 = 31
    ...
    """
    require_belief("prior", prior)
    if shape := prior.batch_shape or (np.shape(data.count) if isinstance(data, Summary) else ()):
        raise UnsupportedError(
            f"a derivation is about one belief, but this is a batch of shape {shape}: "
            f"explain one member, such as prior[{', '.join('0' * len(shape))}], with its own data"
        )
    if isinstance(data, Summary):
        rows, summary = None, data
        posterior = prior.update(summary, weights=weights, missing=missing, **covariates)
    else:
        rows = read_rows(prior, data, weights, missing, covariates)
        prior, summary = rows.prior, summarize_rows(rows.prior, rows)
        posterior = prior.update(summary)
    update = {"statistics": in_figures(summary.statistics), "count": summary.count, "rows": rows}
    account = account_of(prior, posterior=posterior, weighted=weights is not None, **update)
    with blamed_on(type(prior)):
        return Derivation(prior, posterior, tuple(account.steps()))
