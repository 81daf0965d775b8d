"""The normal distribution and Student's t."""

from math import inf, nan
from typing import Any

import numpy as np
from scipy import special

from conjugate.domains import real
from conjugate.numerics.arrays import HUGE, Floats, Real, Shape, plain
from conjugate.numerics.branches import branch, patch, where
from conjugate.numerics.elementwise import (
    clip,
    exp,
    identity,
    log,
    log1p,
    log_complement,
    quiet,
    sqrt,
)
from conjugate.numerics.incomplete import FAINT, log_beta_tail
from conjugate.numerics.special import HALF_LOG_2PI, digamma_remainder, log_beta
from conjugate.probability.continuous.base import Line
from conjugate.probability.continuous.beta import LogitBeta, split_odds
from conjugate.probability.continuous.gamma import log_gamma_draws
from conjugate.probability.parameters import frozen, parameter, positive


@frozen
class Normal(Line):
    """The density exp(-z^2 / 2) / (scale sqrt(2 pi)), where z = (x - loc) / scale.

    Parameters
    ----------
    loc, scale : float or array
        The mean and the standard deviation.

    Examples
    --------
    >>> Normal(10, 2).interval(0.95)
    (6.08007203..., 13.91992796...)
    """

    loc: Real = parameter(real)
    scale: Real = parameter(positive)

    unimodal = True

    @quiet
    def log_density(self, x: Real) -> Real:
        z = (x - self.loc) / self.scale
        return -0.5 * z * z - (log(self.scale) + HALF_LOG_2PI)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        return special.log_ndtr((self.loc - x if upper else x - self.loc) / self.scale)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.loc + (-self.scale if upper else self.scale) * special.ndtri(p)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return rng.normal(self.loc, self.scale, shape)

    def mean(self) -> Floats:
        return self._per_member(self.loc)

    centre = mode = mean

    def std(self) -> Floats:
        return self._per_member(self.scale)

    @quiet
    def var(self) -> Floats:
        return self._per_member(self.scale * self.scale)

    def entropy(self) -> Floats:
        return self._per_member(log(self.scale) + HALF_LOG_2PI + 0.5)

    @quiet
    def _log_mgf(self, t: Real) -> Real:
        return t * (self.loc + 0.5 * t * self.scale * self.scale)

    @quiet
    def _tilted_mode(self, t: Real) -> Real:
        return self.loc - t * self.scale * self.scale

    def _scipy_form(self) -> tuple[Any, ...]:
        return "norm", self.loc, self.scale


@frozen
class StudentT(Line):
    """A density proportional to (1 + z^2 / df)^(-(df + 1) / 2), where z = (x - loc) / scale.

    Parameters
    ----------
    df : float or array
        The degrees of freedom, positive.
    loc, scale : float or array
        The centre and the width. The variance is scale^2 df / (df - 2).

    Examples
    --------
    >>> StudentT(df=4, loc=0, scale=1).ppf(0.975)
    2.77644510...
    """

    df: Real = parameter(positive)
    loc: Real = parameter(real, default=0.0)
    scale: Real = parameter(positive, default=1.0)

    unimodal = True

    # The odds z^2 / df are those of a Beta(1/2, df/2) variable.

    @quiet
    def log_density(self, x: Real) -> Real:
        distance, width = x - self.loc, self.scale * sqrt(self.df)
        root = distance / width
        log_base = log1p(root * root)
        log_base = patch(log_base, log_base == inf, _log_odds, distance, width)
        return -0.5 * (self.df + 1) * log_base - log(width) - log_beta(0.5, self.df / 2)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        distance, width = x - self.loc, self.scale * sqrt(self.df)
        root = distance / width
        share, rest, *logs = split_odds(root * root, _log_odds(distance, width))
        outer = log_beta_tail(0.5, self.df / 2, share, rest, True, None, *logs) - log(2.0)
        return branch((distance > 0) == upper, identity, log_complement, outer)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        def from_beta(df: Real, scale: Real, p: Real) -> Real:
            log_odds = LogitBeta(0.5, df / 2).quantile(2 * p, True)
            return exp(0.5 * (log_odds + log(df)) + log(scale))

        # `stdtrit` is quick, but fails in far tails and has only eight digits in older releases.
        df = self.df
        z = plain(special.stdtrit(df, p))
        right = (abs(special.stdtr(df, z) - p) < 1e-12 * p) & (p > FAINT) & (df >= 0.1)
        distance = patch(-z * self.scale, ~right, from_beta, df, self.scale, p)
        return self.loc + distance if upper else self.loc - distance

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        log_precision = log_gamma_draws(self.df / 2, shape, rng) - log(self.df / 2)
        z = rng.standard_normal(shape) * exp(-0.5 * log_precision)
        return clip(self.loc + self.scale * z, -HUGE, HUGE)

    def centre(self) -> Real:
        return self._per_member(self.loc)

    mode = centre

    def mean(self) -> Floats:
        return self._per_member(where(self.df > 1, self.loc, inf))

    @quiet
    def var(self) -> Floats:
        inflation = np.divide(self.df, clip(self.df - 2, 0.0, inf))
        return self._per_member(where(self.df > 1, self.scale * self.scale * inflation, nan))

    def entropy(self) -> Floats:
        half = self.df / 2
        digammas = log1p(0.5 / half) + digamma_remainder(half) - digamma_remainder(half + 0.5)
        log_area = log(self.scale) + 0.5 * log(self.df) + log_beta(0.5, half)
        return self._per_member((half + 0.5) * digammas + log_area)

    def _log_mgf(self, t: Real) -> Real:
        return where(t == 0, 0.0, self._per_member(inf))

    def _scipy_form(self) -> tuple[Any, ...]:
        return "t", self.df, self.loc, self.scale


def _log_odds(distance: Real, width: Real) -> Real:
    return 2 * (log(abs(distance)) - log(width))
