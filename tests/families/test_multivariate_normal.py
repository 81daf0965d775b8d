import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import conjugate as cj
from conjugate_families import (
    MultivariateNormalKnownCovariance,
    MultivariateNormalKnownMean,
    NormalInverseGamma,
    NormalInverseWishart,
)
from tests import exact_matrices as exact
from tests.exact_matrices import precisely, promised

SCALE = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.7]])
NOISE = np.array([[1.0, -0.4, 0.1], [-0.4, 3.0, 0.9], [0.1, 0.9, 0.5]])
MEAN = np.array([1.0, -2.0, 0.5])
PROPER = [
    NormalInverseWishart(mean=MEAN, kappa=0.4, df=4.5, scale=SCALE),
    MultivariateNormalKnownMean(df=4.5, scale=SCALE, known_mean=MEAN),
    MultivariateNormalKnownCovariance(mean=MEAN, covariance=SCALE, noise_covariance=NOISE),
]
REFERENCES = [
    NormalInverseWishart.reference(3),
    MultivariateNormalKnownMean.reference(known_mean=MEAN),
    MultivariateNormalKnownCovariance.reference(noise_covariance=NOISE),
]


def sample(n):
    return np.random.default_rng(0).multivariate_normal([3, 1, -2], NOISE, n)


def row_by_row(prior, rows):
    for row in rows:
        prior = prior.update(row)
    return prior


every_route = pytest.mark.parametrize(
    "route",
    [
        lambda prior, rows: prior.update(rows),
        row_by_row,
        lambda prior, rows: prior.update(sum(prior.summarize(rows[i::4]) for i in range(4))),
        lambda prior, rows: prior.trajectory(rows)[-1],
    ],
    ids=["batch", "rows", "shards", "trajectory"],
)


def chain_of_predictives(rows, mean, kappa, df, scale):
    """The evidence and the final scale, one vector at a time. kappa is None for a known mean."""
    mean, scale, df, total = exact.matrix(mean), exact.matrix(scale), mp.mpf(df), 0
    for x in map(exact.matrix, rows):
        inflation, gap, spare = 1 + 1 / mp.mpf(kappa) if kappa else 1, x - mean, df - len(x) + 1
        total += exact.log_t(x, spare, mean, scale * inflation / spare)
        scale, df = scale + gap * gap.T / inflation, df + 1
        if kappa:
            kappa = mp.mpf(kappa) + 1
            mean += gap / kappa
    return total, scale


@pytest.mark.parametrize("strength", [1e-6, 2, 1e12])
@pytest.mark.parametrize("kappa", [1e-6, 0.4, 1e12, None])
@pytest.mark.parametrize(
    ("prior_offset", "data_offset"), [(0, 0), (1e9, 0), (0, 1e9), (1e9, 1e9), ([0, 1e9, 7e8], 0)]
)
@precisely
def test_evidence_and_determinant_wherever_prior_and_data_lie(
    prior_offset, data_offset, kappa, strength
):
    mean, rows = MEAN + prior_offset, sample(6) + data_offset
    belief = {"df": 2 + strength, "scale": (1 + strength) * SCALE}
    if kappa:
        prior = NormalInverseWishart(mean=mean, kappa=kappa, **belief)
    else:
        prior = MultivariateNormalKnownMean(known_mean=mean, **belief)
    evidence, scale = chain_of_predictives(rows, mean, kappa, **belief)
    assert prior.log_evidence(rows) == promised(evidence)
    log_det = 2 * np.log(prior.update(rows).factor.diagonal()).sum()
    assert log_det == pytest.approx(float(mp.log(mp.det(scale))), rel=1e-13)


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
@pytest.mark.parametrize(("prior_offset", "data_offset"), [(0, 0), (1e9, 0), (0, 1e9), (1e9, 1e9)])
@precisely
def test_known_covariance_against_the_joint_normal(prior_offset, data_offset, size):
    mean, rows = MEAN + prior_offset, sample(4) + data_offset
    prior = MultivariateNormalKnownCovariance(
        mean=mean, covariance=size * SCALE, noise_covariance=NOISE
    )
    shared = exact.matrix(np.kron(np.ones((4, 4)), size * SCALE))
    joint = shared + exact.matrix(np.kron(np.eye(4), NOISE))
    assert prior.log_evidence(rows) == promised(exact.log_normal(rows.ravel(), [*mean] * 4, joint))
    gaps = exact.matrix(rows.ravel()) - exact.matrix([*mean] * 4)
    conditional = exact.matrix(mean) + shared[:3, :] * mp.lu_solve(joint, gaps)
    assert_allclose(prior.update(rows).mean, exact.floats(conditional), rtol=1e-12)


@precisely
def test_known_covariance_with_one_element_near_1e14():
    offset = np.array([0, 1e14, 0])
    mean, rows = MEAN + offset, sample(3) + offset
    prior = MultivariateNormalKnownCovariance(mean=mean, covariance=SCALE, noise_covariance=NOISE)
    shared = exact.matrix(np.kron(np.ones((3, 3)), SCALE))
    joint = shared + exact.matrix(np.kron(np.eye(3), NOISE))
    assert prior.log_evidence(rows) == promised(exact.log_normal(rows.ravel(), [*mean] * 3, joint))
    gaps = exact.matrix(rows.ravel()) - exact.matrix([*mean] * 3)
    conditional = exact.matrix(mean) + shared[:3, :] * mp.lu_solve(joint, gaps)
    assert_allclose(prior.update(rows).mean, exact.floats(conditional), rtol=1e-12)


@every_route
def test_a_huge_element_spares_the_others_where_each_is_averaged_alone(route):
    rows = sample(8) * [1e20, 1, 1]
    worth_two = MultivariateNormalKnownCovariance(
        mean=MEAN, covariance=NOISE / 2, noise_covariance=NOISE
    )
    assert_allclose(route(REFERENCES[2], rows).mean, rows.mean(0), rtol=1e-12)
    assert_allclose(route(worth_two, rows).mean, np.mean([MEAN, MEAN, *rows], 0), rtol=1e-12)


def test_one_dimension_is_the_scalar_model():
    x = sample(9)[:, 0]
    scalar = NormalInverseGamma(mean=2, kappa=0.3, alpha=1.5, beta=4)
    vector = NormalInverseWishart(mean=[2], kappa=0.3, df=3, scale=[[8]])
    assert vector.log_evidence(x[:, None]) == pytest.approx(scalar.log_evidence(x))
    one, other = vector.update(x[:, None]).parameter, scalar.update(x).parameter
    assert one.marginal("mean", 0).ppf(0.1) == pytest.approx(other.marginal("mean").ppf(0.1))
    assert one.marginal("covariance", 0).sf(2) == pytest.approx(other.marginal("variance").sf(2))


@every_route
def test_the_reference_posterior_is_that_of_the_sample(route):
    rows = sample(12)
    posterior = route(REFERENCES[0], rows)
    assert_allclose(posterior.scale, 11 * np.cov(rows.T))
    # Gelman et al., Bayesian Data Analysis, 3.6: t with n - d degrees of freedom.
    expected = stats.t(9, rows[:, 1].mean(), np.sqrt(11 * rows[:, 1].var(ddof=1) / (12 * 9)))
    assert posterior.parameter.marginal("mean", 1).ppf(0.9) == pytest.approx(expected.ppf(0.9))
    assert_allclose(route(REFERENCES[2], rows).covariance, NOISE / 12)
    assert_allclose(route(REFERENCES[2], rows).mean, rows.mean(0))


@every_route
def test_the_reference_is_improper_until_the_data_span_the_space(route):
    rows = sample(30)
    for prior, enough in zip(REFERENCES, [4, 3, 1], strict=True):
        assert [route(prior, rows[:n]).is_proper for n in range(6)] == [
            n >= enough for n in range(6)
        ]
    for last in 0.1, 0.3 * rows[:, 0] - rows[:, 1]:
        rows[:, 2] = last
        assert not route(REFERENCES[0], rows).is_proper
        assert route(PROPER[0], rows).is_proper


@pytest.mark.parametrize("how", ["batch", "shards", "trajectory"])
def test_scatter_of_data_far_from_zero(how):
    rows = np.round(sample(50) * 64) / 64
    prior, far = REFERENCES[0], rows + 1e9
    posterior = {
        "batch": lambda: prior.update(far),
        "shards": lambda: prior.update(sum(prior.summarize(far[i::7]) for i in range(7))),
        "trajectory": lambda: prior.trajectory(far)[-1],
    }[how]()
    assert_allclose(posterior.scale, 49 * np.cov(rows.T), rtol=1e-12)


@pytest.mark.parametrize("prior", PROPER + REFERENCES)
def test_weights_discounts_windows_and_batches(prior):
    rows, repeats = sample(30), np.arange(30) % 3
    assert cj.allclose(prior.update(rows, weights=repeats), prior.update(rows.repeat(repeats, 0)))
    faded = prior.update(rows, weights=0.9 ** np.arange(30)[::-1])
    assert cj.allclose(prior.trajectory(rows, discount=0.9)[-1], faded)
    batch = cj.stack([prior, prior.update(rows[:5])])
    together = batch.update(np.stack([rows, -rows], axis=1))
    assert cj.allclose(together, cj.stack([prior.update(rows), batch[1].update(-rows)]))
    assert batch.update(rows[:, None], weights=np.tile([1, 0], (30, 1)))[1] == batch[1]
    assert cj.allclose(prior.update_each(rows)[7], prior.update(rows[7]))
    rows[3] = 1e12
    assert cj.allclose(prior.trajectory(rows, window=8)[-1], prior.update(rows[-8:]))
    assert cj.allclose(prior.update(rows, weights=np.arange(30) >= 22), prior.update(rows[-8:]))


@pytest.mark.parametrize("prior", PROPER)
def test_predictives_multiply_to_the_evidence(prior):
    rows = sample(6)
    steps = prior.trajectory(rows)[:-1].predictive().logpdf(rows)
    assert steps.sum() == pytest.approx(prior.log_evidence(rows), rel=1e-12)
    assert_allclose(
        prior.predictive(method="numeric").logpdf(rows), prior.predictive().logpdf(rows)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PROPER[0].update([1, 2]), "dimension"),
        (lambda: PROPER[1].update([[1, 2, np.inf]]), r"data\[0, 2\]"),
        (lambda: NormalInverseWishart(mean=MEAN, kappa=1, df=2, scale=SCALE), "above 2"),
        (lambda: MultivariateNormalKnownMean(df=4, scale=np.tri(3), known_mean=MEAN), "symmetric"),
        (lambda: MultivariateNormalKnownMean(df=4, scale=SCALE, known_mean=[0]), "dimension"),
        (lambda: MultivariateNormalKnownCovariance.reference([[1, 2], [2, 1]]), "definite"),
        (lambda: REFERENCES[2].parameter, "improper"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()
