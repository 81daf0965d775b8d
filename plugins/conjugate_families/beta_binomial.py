"""Successes out of a stated number of trials."""

from conjugate import Covariate
from conjugate.domains import count
from conjugate_families.beta_bernoulli import BetaBernoulli


class BetaBinomial(BetaBernoulli):
    """x ~ Binomial(trials, theta), theta ~ Beta(alpha, beta).

    This is `BetaBernoulli` with no default for ``trials``, so that they cannot be forgotten.

    Parameters
    ----------
    alpha, beta
        The successes and the failures that the belief is worth.

    Examples
    --------
    >>> BetaBinomial(alpha=1, beta=1).update([3, 7], trials=[10, 20])
    BetaBinomial(alpha=11, beta=21)
    """

    covariates = {"trials": Covariate(count)}
