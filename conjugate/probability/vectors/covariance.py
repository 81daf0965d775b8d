"""A covariance matrix that is never formed unless it is asked for."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate.domains import positive_definite
from conjugate.numerics import triangular
from conjugate.numerics.arrays import Array, Real, Shape
from conjugate.numerics.elementwise import quiet
from conjugate.probability.parameters import read


@attrs.frozen(repr=False, slots=False)
class Covariance:
    """The matrix C = R'R, or C = (R'R)^-1, held as the triangle R.

    Any distribution that takes a covariance or a scale matrix takes one of these instead,
    and trusts it.

    Parameters
    ----------
    factor
        The upper triangular R, with a positive diagonal, or a batch of them.
    inverted
        Whether R is the factor of the precision, the inverse of C.

    Examples
    --------
    >>> Covariance(np.diag([2.0, 0.5]), inverted=True).matrix()
    array([[0.25, 0.  ],
           [0.  , 4.  ]])
    """

    factor: Array = attrs.field(eq=attrs.cmp_using(np.array_equal), hash=False)
    inverted: bool = False

    @classmethod
    def of(cls, name: str, given: Any) -> Covariance:
        """The argument `name`, which is a symmetric positive-definite matrix or a `Covariance`."""
        if isinstance(given, Covariance):
            return given
        return cls(read(name, positive_definite, given))

    @property
    def dimension(self) -> int:
        """The length of a side."""
        return int(self.factor.shape[-1])

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch of matrices."""
        return self.factor.shape[:-2]

    def inverse(self) -> Covariance:
        """The inverse of C."""
        return Covariance(self.factor, not self.inverted)

    def root(self) -> Array:
        """A triangular A with A'A = C."""
        return triangular.inverse(self.factor).mT if self.inverted else self.factor

    def upper(self) -> Array:
        """The upper triangular factor of C."""
        return triangular.triangulate(self.root()) if self.inverted else self.factor

    @quiet
    def matrix(self) -> Array:
        """C itself. Along a direction in which it is very small, it has fewer digits than R.

        A singular precision has no inverse, and gives infinite variances.
        """
        unbounded = self.inverted & triangular.is_singular(self.factor)[..., None, None]
        return np.where(unbounded, np.diag([np.inf] * self.dimension), triangular.gram(self.root()))

    def sd(self) -> Array:
        """The square root of each element of the diagonal."""
        return np.array(self._lengths)

    @cached_property
    def _lengths(self) -> Real:
        return triangular.length(self.root().mT)

    def sd_along(self, vectors: Array) -> Real:
        """The square root of v'Cv: the standard deviation of v'x."""
        if self.inverted:
            return triangular.length(triangular.solve(self.factor, vectors, transposed=True))
        return triangular.length(triangular.times(self.factor, vectors))

    def half_log_det(self) -> Real:
        """log |C| / 2."""
        return triangular.log_det(self.factor) * (-1 if self.inverted else 1)

    def distance(self, vectors: Array) -> Real:
        """The square root of v' C^-1 v: the length of v in standard deviations."""
        return self.inverse().sd_along(vectors)

    def correlate(self, noise: Array) -> Array:
        """Turn vectors of covariance I into vectors of covariance C."""
        if self.inverted:
            return triangular.solve(self.factor, noise)
        return triangular.times(self.factor.mT, noise)

    def stretched(self, by: Real) -> Covariance:
        """The covariance of ``by * x``."""
        by = np.asarray(by)[..., None, None]
        return Covariance(self.factor / by if self.inverted else self.factor * by, self.inverted)

    def __add__(self, other: Covariance) -> Covariance:
        """The covariance of the sum of two independent vectors."""
        return Covariance(triangular.triangulate(triangular.pile(self.root(), other.root())))

    def __repr__(self) -> str:
        return repr(self.matrix())
