"""The Gauss-Legendre rule, for integrands that are known to be smooth."""

from functools import cache

import numpy as np

from conjugate.numerics.arrays import Array


@cache
def gauss_rule(count: int) -> tuple[Array, Array]:
    """The nodes and weights on (0, 1). They are exact for polynomials of degree below 2 `count`.

    Examples
    --------
    >>> nodes, weights = gauss_rule(2)
    >>> round(float(weights @ nodes**3), 12)
    0.25
    """
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
