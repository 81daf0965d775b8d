"""Finding families by name, and refusing ones that break the protocol."""

import subprocess
import sys

import pytest

import conjugate as cj
import conjugate_families
from conjugate import registry
from conjugate.domains import positive
from conjugate_families import BetaBernoulli, GammaPoisson


@pytest.fixture(autouse=True)
def _no_lasting_registrations(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture
def install(tmp_path, monkeypatch):
    def add(package, entry):
        folder = tmp_path / f"{package}-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[conjugate.families]\n{entry}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return add


def test_every_shipped_family_is_found_through_its_entry_point():
    for name in conjugate_families.__all__:
        shipped = getattr(conjugate_families, name)
        found_as = registry.name_of(shipped)
        assert found_as.replace("-", "") == name.lower()
        assert cj.family(found_as) is shipped


def test_listing_imports_no_family_and_a_question_nothing_heavy():
    script = """
import sys, conjugate as cj
assert "gamma-poisson" in cj.families() and "conjugate_families" not in sys.modules
belief = cj.family("beta-bernoulli")(alpha=5, beta=5).update([1, 0])
belief.parameter.interval(0.95), belief.predictive(trials=9).sf(3), belief.log_evidence([1])
print(*{"scipy.stats", "scipy.optimize", "matplotlib", "narwhals", "pandas"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(cj.UnknownFamilyError, match="did you mean 'gamma-poisson'"):
        cj.family("gamma_poison")


def test_a_broken_plugin_fails_only_when_asked_for(install):
    install("wobbly", "broken = no_such_module:Family")
    assert "broken" in cj.families()
    assert cj.family("beta-bernoulli") is BetaBernoulli
    with pytest.raises(cj.UnknownFamilyError, match="package wobbly"):
        cj.family("broken")


def test_two_packages_cannot_share_a_name(install):
    install("rival", "gamma-poisson = rival:Other")
    with pytest.raises(cj.DuplicateFamilyError, match="rival"):
        cj.family("gamma-poisson")


def test_rerunning_a_cell_is_no_duplicate():
    def cell():
        @cj.register("mine")
        class Mine(GammaPoisson):
            pass

        return Mine

    first, second = cell(), cell()
    assert first is not second is cj.family("mine")
    for name in "mine", "gamma-poisson":
        with pytest.raises(cj.DuplicateFamilyError, match=name):
            cj.register(name)(BetaBernoulli)


def test_a_field_cannot_hide_a_method():
    with pytest.raises(cj.ConjugateError, match="update"):

        class Hiding(GammaPoisson):
            update: float = cj.hyperparameter(positive)


def test_a_covariate_cannot_take_a_framework_keyword():
    with pytest.raises(cj.ConjugateError, match="weights"):

        class Clashing(GammaPoisson):
            covariates = {"weights": cj.Covariate(positive)}


def test_an_entry_point_may_name_an_alias(install, tmp_path):
    (tmp_path / "home_of_rate.py").write_text(
        "from conjugate_families import GammaPoisson\nclass Rate(GammaPoisson): pass\n"
    )
    (tmp_path / "front_of_rate.py").write_text("from home_of_rate import Rate as Alias\n")
    install("aliased", "aliased-rate = front_of_rate:Alias")
    belief = __import__("home_of_rate").Rate(shape=1, rate=2)
    assert cj.loads(cj.dumps(belief)) == belief
