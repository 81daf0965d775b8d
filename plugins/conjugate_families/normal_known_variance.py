"""Measurements of one quantity, with noise of a known size."""

import math
from typing import Any, Self

import numpy as np

from conjugate import (
    ConjugatePair,
    ConvergenceError,
    Covariate,
    Numbers,
    Real,
    Summary,
    constant,
    hyperparameter,
)
from conjugate.domains import positive, real
from conjugate.probability import Normal, log, sqrt, where
from conjugate.statistics import Moments, Pool, Sum, share
from conjugate_families.normal_sample import published_moments


class NormalKnownVariance(ConjugatePair):
    """x ~ Normal(theta, noise_sd^2), theta ~ Normal(mean, sd^2).

    Where measurements differ in precision, ``row_sd`` gives each its own standard deviation in
    place of noise_sd.

    Parameters
    ----------
    mean, sd
        The centre and the standard deviation of the belief.
    noise_sd
        The standard deviation of one measurement.

    Examples
    --------
    >>> NormalKnownVariance(mean=0, sd=2, noise_sd=2).update([3, 4, 5])
    NormalKnownVariance(mean=3, sd=1, noise_sd=2)
    """

    mean: Numbers = hyperparameter(real)
    sd: Numbers = hyperparameter(positive)
    noise_sd: Numbers = constant(positive)
    observation = real
    covariates = {"row_sd": Covariate(positive, default="noise_sd")}
    unknown_name = "mean"
    derivation = """
        let: m = mean; tau = sd; sigma = noise_sd
        model: x ~ Normal(theta, row_sd^2)
        belief: theta ~ Normal(m, tau^2)
        prior: exp(-(theta - m)^2 / (2 * tau^2)) / sqrt(2 * pi * tau^2)
        row: exp(-(x - theta)^2 / (2 * row_sd^2)) / sqrt(2 * pi * row_sd^2)
        data: P = sum(1 / row_sd^2) = sample.count / sigma^2;
            xbar = sum(x / row_sd^2) / P = sample.mean
        likelihood: exp(-P * (theta - xbar)^2 / 2)
        update: tau' = 1 / sqrt(1 / tau^2 + P); m' = (m / tau^2 + P * xbar) / (1 / tau^2 + P)
        worth: {sigma^2 / tau^2} measurements with noise {sigma} and mean {m}.
        average: m by 1 / tau^2; xbar by P
    """

    def worth(self, sd: Real) -> Real:
        """How many ordinary measurements have the precision of one with this sd."""
        ratio = self.noise_sd / sd
        return ratio * ratio

    def statistics(self, x: Real, row_sd: Real) -> dict[str, Pool]:
        log_width = log(row_sd) + math.log(math.tau) / 2  # only the evidence needs it
        return {"sample": Moments(x, count=self.worth(row_sd)), "log_widths": Sum(log_width)}

    def absorb(self, sample: Moments, log_widths: Real) -> Self:
        # Precisions add, and the means are averaged in proportion to them.
        both = Moments(self.mean, count=self.worth(self.sd)).merge(sample)
        sd = self.noise_sd * share(sqrt(both.count), both.count)  # an overflow is NaN, never 0
        return self.replace(mean=both.mean, sd=where(sample.count > 0, sd, self.sd))

    @property
    def parameter(self) -> Normal:
        return Normal(self.mean, self.sd)

    def likelihood(self, theta: Real, row_sd: Real = None) -> Normal:
        return Normal(theta, self.noise_sd if row_sd is None else row_sd)

    def closed_form_predictive(self, row_sd: Real) -> Normal:
        return Normal(self.mean, np.hypot(self.sd, row_sd))

    def closed_form_log_evidence(self, posterior: Self, sample: Moments, log_widths: Real) -> Real:
        """From the squares alone, since a posterior mean near 1e9 is rounded at 1e-7."""
        if self.noise_sd < 1e-150:
            raise ConvergenceError(f"noise_sd is {self.noise_sd}: below 1e-150, squares underflow")
        squares = Moments(self.mean, count=self.worth(self.sd)).merge(sample).squares
        misfit = squares / self.noise_sd / self.noise_sd
        return log(posterior.sd) - log(self.sd) - log_widths - misfit / 2

    def summary_from(self, *, count: float, mean: float, sd: float = 0.0) -> Summary:
        """A sample's size and mean. Its sd may be given, but says nothing about theta."""
        sample = published_moments(count, mean, sd)
        log_widths = self.statistics(sample.mean, self.noise_sd)["log_widths"].scaled(sample.count)
        return self.summary_of(sample.count, sample=sample, log_widths=log_widths)

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """The flat prior: improper until it has seen one measurement."""
        return cls.improper(mean=0.0, sd=math.inf, **constants)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real, noise_sd: float) -> dict[str, Real]:
        return {"mean": mean, "sd": noise_sd / sqrt(strength)}
