"""Textbook formulas for vectors and matrices in mpmath, taking floats as exact."""

import mpmath as mp
import numpy as np
import pytest

precisely = mp.workdps(120)


def matrix(values):
    """A matrix, or a vector as a column."""
    return (
        values if isinstance(values, mp.matrix) else mp.matrix(np.asarray(values, float).tolist())
    )


def floats(values):
    return np.squeeze(np.array(values.tolist(), float))


def promised(log_probability):
    return pytest.approx(float(log_probability), rel=1e-9, abs=1e-9)


def quadratic(vector, covariance):
    return (vector.T * mp.lu_solve(covariance, vector))[0]


def log_multigamma(a, d):
    halves = sum(mp.loggamma(a - mp.mpf(j) / 2) for j in range(d))
    return d * (d - 1) * mp.log(mp.pi) / 4 + halves


def log_normal(x, mean, covariance):
    gap, covariance = matrix(x) - matrix(mean), matrix(covariance)
    return -(quadratic(gap, covariance) + mp.log(mp.det(2 * mp.pi * covariance))) / 2


def log_t(x, df, loc, scale):
    gap, scale, df, d = matrix(x) - matrix(loc), matrix(scale), mp.mpf(df), len(x)
    gammas = mp.loggamma((df + d) / 2) - mp.loggamma(df / 2)
    fall = (df + d) / 2 * mp.log1p(quadratic(gap, scale) / df)
    return gammas - mp.log(mp.det(df * mp.pi * scale)) / 2 - fall


def log_inverse_gamma(x, shape, scale):
    x, shape = mp.mpf(x), mp.mpf(shape)
    return shape * mp.log(scale) - mp.loggamma(shape) - (shape + 1) * mp.log(x) - scale / x


def log_inverse_wishart(x, df, scale):
    x, scale, df, d = matrix(x), matrix(scale), mp.mpf(df), len(x)
    ratio = scale * x**-1
    powers = df * mp.log(mp.det(scale / 2)) - (df + d + 1) * mp.log(mp.det(x))
    return (powers - sum(ratio[j, j] for j in range(d))) / 2 - log_multigamma(df / 2, d)


def log_multibeta(alpha):
    return sum(map(mp.loggamma, alpha)) - mp.loggamma(mp.fsum(alpha))


def log_ways(counts):
    return mp.loggamma(mp.fsum(counts) + 1) - sum(mp.loggamma(mp.mpf(k) + 1) for k in counts)


def log_dirichlet_sequence(counts, alpha):
    after = [mp.mpf(a) + k for a, k in zip(alpha, counts, strict=True)]
    return log_multibeta(after) - log_multibeta(alpha)
