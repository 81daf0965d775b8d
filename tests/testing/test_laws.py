"""Every law, on every family. LAW_EXAMPLES=500 searches harder."""

import os

import conjugate as cj
import conjugate_families as shipped
from conjugate.testing import parametrize_with_laws
from tests.plugins import BetaTriple, GammaMaxwell
from tests.testing.strangers import STRANGERS

EXAMPLES = int(os.environ.get("LAW_EXAMPLES", "16"))

COIN = shipped.BetaBernoulli(alpha=1, beta=2)
NORMAL = shipped.NormalInverseGamma(mean=0, kappa=1, alpha=2, beta=3)


def mixture_of(component, size=2):
    return cj.Mixture(components=[component] * size, probabilities=[1 / size] * size)


TEMPLATES = [
    mixture_of(COIN, 3),
    mixture_of(NORMAL),
    mixture_of(shipped.VonMises(direction=0, concentration=1, noise_concentration=2)),
    mixture_of(shipped.ParetoUniform(shape=2, scale=3)),
    mixture_of(shipped.DirichletCategorical(alpha=[1, 2, 3], labels=["a", "b", "c"])),
    mixture_of(GammaMaxwell(shape=2, rate=3)),
    cj.Hurdle(occurrence=COIN, amount=shipped.LogNormal(log_mean=0, kappa=1, alpha=2, beta=3)),
    cj.Hurdle(occurrence=COIN, amount=shipped.BetaGeometric(alpha=2, beta=3)),
    cj.Hurdle(occurrence=mixture_of(COIN), amount=shipped.GammaExponential(shape=2, rate=3)),
]


FAMILIES = [*map(cj.family, cj.families()), GammaMaxwell, BetaTriple, cj.Mixture, cj.Hurdle]
BY_QUADRATURE = [it for it in FAMILIES if issubclass(it, cj.ExponentialFamily)]


@parametrize_with_laws([it for it in FAMILIES if it not in BY_QUADRATURE], max_examples=EXAMPLES)
def test_family(family, law):
    law(family)


@parametrize_with_laws(BY_QUADRATURE, max_examples=max(EXAMPLES // 8, 1))
def test_family_with_no_closed_form(family, law):
    law(family)


@parametrize_with_laws(STRANGERS, max_examples=EXAMPLES // 4)
def test_no_false_alarm(family, law):
    law(family)


@parametrize_with_laws(TEMPLATES, max_examples=EXAMPLES // 2)
def test_combination(family, law):
    law(family)
