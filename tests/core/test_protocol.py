"""What a family declares, and what it is told when it breaks the protocol."""

import attrs
import numpy as np
import pytest
from scipy import integrate, stats

import conjugate as cj
import conjugate_families as f
from conjugate import tools
from conjugate.domains import boolean, count, positive, real, vector
from conjugate.probability import Exponential, MultivariateNormal, Normal
from conjugate.statistics import Maximum, Sum
from tests.examples import EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_evolve_changes_only_the_named_field(name):
    prior, covariates = EXAMPLES[name]
    belief = prior.update(prior.simulate(4, rng=0, **covariates(4))[1], **covariates(4))
    assert attrs.evolve(belief) == belief
    assert attrs.evolve(cj.stack([prior, belief])) == cj.stack([prior, belief])


def test_evolve_takes_a_matrix_by_its_keyword():
    prior = f.NormalInverseWishart(mean=[0, 0], kappa=1, df=4, scale=np.diag([4, 9]))
    assert attrs.evolve(prior, kappa=2).scale.tolist() == [[4, 0], [0, 9]]
    assert attrs.evolve(prior, scale=np.diag([1, 16])).scale.tolist() == [[1, 0], [0, 16]]
    with pytest.raises(cj.InvalidPriorError, match="kappa"):
        attrs.evolve(prior, kappa=-1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"statistics": lambda self: {}}, r"write def statistics\(self, x, exposure\)"),
        ({"statistics": lambda self, x: {}}, r"write def statistics\(self, x, exposure\)"),
        ({"likelihood": lambda self, theta: 0}, r"write def likelihood\(self, theta, exposure\)"),
        ({"parameter": lambda self: 0}, "write @property"),
        ({"observation": "count"}, "observation to a domain"),
        ({"covariates": {"exposure": positive}}, r"as Covariate\(domain\)"),
        ({"covariates": {"exposure": cj.Covariate(boolean, censors="up")}}, '"right", "left"'),
        ({"covariates": {"at": cj.Covariate(real)}}, "'at'.* taken"),
    ],
)
def test_mistakes_that_show_in_the_class(body, message):
    with pytest.raises(cj.FamilyDefinitionError, match=message):
        type("Wrong", (f.GammaPoisson,), body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"absorb": lambda self, n, t: self}, r"write def absorb\(self, events, exposure\)"),
        ({"absorb": lambda self, events, exposure: (1, 2)}, r"return self\.replace"),
        ({"statistics": lambda self, x, exposure: {"events": x}}, r"'events' bare.*Sum"),
        ({"statistics": lambda self, x, exposure: (Sum(x),)}, "must return a dict"),
    ],
)
def test_mistakes_that_show_at_the_first_update(body, message):
    prior = type("Wrong", (f.GammaPoisson,), body)(shape=1, rate=1)
    for call in prior.update, prior.log_evidence, prior.update_each, prior.trajectory:
        for data in 1, [1, 2]:
            with pytest.raises(cj.FamilyDefinitionError, match=message):
                call(data)


class LeftCensored(f.NormalKnownVariance):
    covariates = {
        **f.NormalKnownVariance.covariates,
        "below_limit": cj.Covariate(boolean, default=False, censors="left"),
    }

    def statistics(self, x, row_sd, below_limit):
        return super().statistics(x, row_sd)

    def likelihood(self, theta, row_sd, below_limit):
        return Normal(theta, row_sd)

    def closed_form_predictive(self, **covariates):
        return None


def test_a_declared_censor_gives_the_tail():
    belief = LeftCensored(mean=0, sd=1, noise_sd=2)
    terms = belief.log_likelihood(1.0, np.zeros(2), row_sd=2.0, below_limit=np.array([0.0, 1.0]))
    assert terms == pytest.approx([stats.norm.logpdf(0, 1, 2), stats.norm.logcdf(0, 1, 2)])
    rows = tools.read_rows(belief, [1, 2], covariates={"below_limit": [True, False]})
    assert tools.censored(belief, rows).tolist() == [True, False]


def test_undeclared_censoring_gives_evidence_but_is_never_guessed():
    class Undeclared(f.GammaExponential):
        covariates = {"censored": cj.Covariate(boolean, default=False)}

        def log_likelihood(self, theta, x, censored):
            return Exponential(theta).logsf(x) + (1 - censored) * np.log(theta)

    prior = Undeclared(shape=2, rate=3)
    exact = integrate.quad(lambda t: t * np.exp(-9 * t) * stats.gamma.pdf(t, 2, 0, 1 / 3), 0, 9)[0]
    assert prior.log_evidence([4, 5], censored=[0, 1]) == pytest.approx(np.log(exact))
    with pytest.raises(cj.UnsupportedError, match='censors="right"'):
        tools.censored(prior, tools.read_rows(prior, [1]))


class Span(cj.ConjugatePair):
    """Only what properness needs of a uniform with both ends unknown."""

    left: float = cj.hyperparameter(real)
    right: float = cj.hyperparameter(real)
    observation = real

    def statistics(self, x):
        return {"low": Maximum(-x), "high": Maximum(x)}

    def absorb(self, low, high):
        return self.replace(left=np.minimum(self.left, -low), right=np.maximum(self.right, high))

    @property
    def parameter(self):
        return Normal(self.left, self.right - self.left)

    def likelihood(self, theta):
        return Normal(theta, 1)


class ValidatedSpan(Span):
    def validate(self):
        if self.left >= self.right:
            raise cj.InvalidPriorError("left must be below right")


class DeclaredSpan(Span):
    def proper_where(self):
        return self.left < self.right


@pytest.mark.parametrize("family", [ValidatedSpan, DeclaredSpan])
def test_properness_that_depends_on_several_fields(family):
    path = family.improper(left=np.inf, right=-np.inf).trajectory([2, 2, 3, 1])
    assert [belief.is_proper for belief in path] == [False, False, False, True, True]
    assert tools.proper_members(path, 5).tolist() == [False, False, False, True, True]
    assert (path[2:].is_proper, path[3:].is_proper) == (False, True)
    with pytest.raises(cj.ImproperPriorError):
        _ = path[1].parameter


def test_the_constructor_validates_each_member_of_a_batch():
    assert ValidatedSpan(left=[1, 2], right=3).is_proper
    with pytest.raises(cj.InvalidPriorError, match="left must be below right"):
        ValidatedSpan(left=[1, 4], right=3)


class Shift(cj.ConjugatePair):
    mean: cj.Numbers = cj.hyperparameter(vector(real))
    worth: cj.Numbers = cj.hyperparameter(positive)
    observation = vector(real)

    def statistics(self, x):
        return {"n": Sum(1.0), "total": Sum(x)}

    def absorb(self, n, total):
        worth = np.asarray(self.worth + n)
        mean = (np.asarray(self.worth)[..., None] * self.mean + total) / worth[..., None]
        return self.replace(mean=mean, worth=worth)

    @property
    def parameter(self):
        return MultivariateNormal(self.mean, np.eye(2) / self.worth)

    def likelihood(self, theta):
        return MultivariateNormal(theta, np.eye(2))


def test_any_family_of_vectors_has_labels():
    belief = Shift(mean=[0, 0], worth=1, labels=["a", "b"]).update({"b": 4, "a": 2})
    assert belief.mean.tolist() == [1, 2]
    assert belief.parameter.marginal("b").mean() == 2


def test_a_vector_of_vectors_is_a_matrix():
    class Table(f.GammaPoisson):
        cells: cj.Numbers = cj.hyperparameter(vector(vector(count)))

    belief = Table(shape=1, rate=1, cells=[[1, 2], [3, 4]])
    assert (belief.batch_shape, belief.known["dimension"]) == ((), 2)
    for cells, message in ([1, 2], "a matrix"), ([[1, 2, 3], [4, 5, 6]], "dimension"):
        with pytest.raises(cj.InvalidPriorError, match=message):
            Table(shape=1, rate=1, cells=cells)


def test_covariates_are_a_dict_of_domains():
    with pytest.raises(cj.FamilyDefinitionError, match="must map names to Covariate"):
        type("Wrong", (f.GammaPoisson,), {"covariates": ["exposure"]})
    with pytest.raises(cj.FamilyDefinitionError, match="needs a domain"):
        cj.Covariate(float)
