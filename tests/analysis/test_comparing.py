"""`compare` by quadrature, against published figures, closed forms and mpmath."""

import csv
import math
import pickle
import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from scipy import special

import conjugate as cj
import conjugate_families as families
from conjugate.analysis.arms import adaptive, fixed_rule
from conjugate.analysis.arms.reading import ranked
from tests.plugins import BetaTriple, GammaMaxwell
from tests.plugins import Poisson as KernelPoisson


def beta(a, b):
    return families.BetaBernoulli(alpha=a, beta=b)


def gamma(shape, rate):
    return families.GammaPoisson(shape=shape, rate=rate)


def normal(mean, sd):
    return families.NormalKnownVariance(mean=mean, sd=sd, noise_sd=1)


def student(df, mean=0.0):
    return families.NormalInverseGamma(mean=mean, kappa=1, alpha=df / 2, beta=df / 2)


def close(value, rel=1e-9):
    return pytest.approx(np.array(value, float), rel=rel, abs=0)


def answers(arms, **options):
    result = cj.compare(arms, **options)
    return np.array([*result.prob_best.values(), *result.expected_loss.values()])


@pytest.fixture(params=["fixed", "adaptive"])
def either_route(request, monkeypatch):
    if request.param == "adaptive":
        monkeypatch.setattr(fixed_rule, "GRIDS", [])


@pytest.mark.usefixtures("either_route")
class TestKnownAnswers:
    def test_cookie_cats(self):
        flat = beta(1, 1)
        arms = {"30": flat.update(8502, trials=44700), "40": flat.update(8279, trials=45489)}
        result = cj.compare(arms)
        assert result.prob_best["40"] == close(0.000777338665)
        assert list(result.expected_loss.values()) == close([5.47813161e-7, 0.00820172596])
        assert result.leader == "30"

    def test_two_triangles(self):
        arms = [beta(1, 2), beta(2, 1)]
        assert answers(arms) == close([1 / 6, 5 / 6, 11 / 30, 1 / 30])
        assert answers(arms, best="min") == close([5 / 6, 1 / 6, 1 / 30, 11 / 30])

    @pytest.mark.parametrize(
        "shapes", [(30100, 70000, 30000, 70000), (1000, 9000, 2500, 7500), (3, 1e9, 1, 1e9)]
    )
    def test_betas_against_their_finite_sum(self, shapes):
        a, b, c, d = shapes
        with mp.workdps(30):
            term, total = mp.beta(c, d + b) / mp.beta(c, d), 0
            for i in map(mp.mpf, range(a)):
                total += term
                term *= (c + i) * (b + i) / ((c + d + b + i) * (1 + i))
        assert answers([beta(a, b), beta(c, d)])[0] == close(total)

    @pytest.mark.parametrize("arms", [(1e-3, 1, 2e-3, 5), (30, 2, 400, 3), (1e-6, 1, 5, 1e6)])
    def test_gammas_against_the_incomplete_beta(self, arms):
        a, r, b, s = map(mp.mpf, arms)

        def above(a, r, b, s):
            return mp.betainc(b, a, 0, s / (r + s), regularized=True)

        with mp.workdps(60):
            loss = a / r * above(a + 1, r, b, s) - b / s * above(a, r, b + 1, s)
            expected = [above(a, r, b, s), above(b, s, a, r), loss - a / r + b / s, loss]
        assert answers([gamma(*arms[:2]), gamma(*arms[2:])]) == close(expected)

    @pytest.mark.parametrize(
        "arms", [(0, 1, 1, 2), (0, 1, 40, 1), (1e9, 1e-3, 1e9 + 0.01, 1e-2), (0, 1e9, 1e9, 1e-3)]
    )
    def test_normals(self, arms):
        with mp.workdps(60):
            sd = mp.hypot(arms[1], arms[3])
            z = (mp.mpf(arms[0]) - arms[2]) / sd
            losses = [sd * (mp.npdf(t) + t * mp.ncdf(t)) for t in (-z, z)]
        expected = [mp.ncdf(z), mp.ncdf(-z), *losses]
        assert answers([normal(*arms[:2]), normal(*arms[2:])]) == close(expected)

    @pytest.mark.parametrize("count", [3, 20, 400])
    def test_the_least_of_many_exponentials(self, count):
        rates = np.geomspace(0.01, 100, count)
        expected = [*(rates / rates.sum()), *(1 / rates - 1 / rates.sum())]
        assert answers(gamma(1, rates), best="min") == close(expected)

    @pytest.mark.parametrize("count", [3, 20])
    def test_the_greatest_of_many_powers(self, count):
        powers = np.geomspace(1e-3, 1e3, count)
        total = powers.sum()
        expected = [*(powers / total), *(total / (total + 1) - powers / (powers + 1))]
        assert answers(beta(powers, 1)) == close(expected)

    @pytest.mark.parametrize("arm", [beta(1e-3, 1e-3), gamma(1e-3, 1e-3), beta(3e11, 7e11)])
    def test_identical_arms(self, arm):
        found = answers([arm] * 3)
        assert found[:3] == close([1 / 3] * 3)
        assert found[3:] == close([found[3]] * 3)

    def test_one_trial_against_a_billion(self):
        sure = beta(3e8, 7e8)
        square = 0.3 * (3e8 + 1) / (1e9 + 1)
        cube = square * (3e8 + 2) / (1e9 + 2)
        expected = [1 - square, square, cube / 3, cube / 3 + 2 / 3 - 0.3]
        assert answers([beta(2, 1), sure]) == close(expected)


def test_cookie_cats_from_the_file(shared_data):
    with shared_data("cookie_cats.csv").open() as file:
        rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
    kept = {"gate_30": [], "gate_40": []}
    for row in rows:
        kept[row["version"]].append(row["retention_7"].lower() in ("true", "1"))
    result = cj.compare({name: beta(1, 1).update(days) for name, days in kept.items()})
    assert result.prob_best["gate_40"] == close(0.000777338665)


def test_the_routes_agree(monkeypatch):
    rng = np.random.default_rng(0)
    cases = []
    for trials in np.geomspace(3, 1e7, 25):
        rates = 0.2 * np.exp(np.clip(8 * rng.normal(size=rng.integers(2, 9)) / trials**0.5, -1, 1))
        cases.append(beta(1 + trials * rates, 1 + trials * (1 - rates)))
    quick = np.concatenate([answers(arms) for arms in cases])
    monkeypatch.setattr(fixed_rule, "GRIDS", [])
    assert quick == close(np.concatenate([answers(arms) for arms in cases]))


def test_ordinary_arms_need_only_the_fixed_rule(monkeypatch):
    monkeypatch.setattr(adaptive, "integrate", None)
    for count in 2, 5, 20:
        assert answers(beta(np.linspace(1000, 1200, count), 9000))[:count].sum() == close(1)


def test_clear_winners_need_only_the_fixed_rule(monkeypatch):
    monkeypatch.setattr(adaptive, "integrate", None)
    gaps = np.array([3, 10, 20, 30, 34, 45, 60, 100, 1000])
    result = cj.compare([normal(0, 0.6), normal(gaps, 0.8)])
    assert result.prob_best[0] == close(special.ndtr(-gaps))
    assert result.expected_loss[0][1:] == close(gaps[1:])


def test_a_plan_of_heavy_tails_needs_only_the_fixed_rule(monkeypatch):
    monkeypatch.setattr(adaptive, "integrate", None)
    gaps = np.array([0.1, 2, 300])
    (found, _), _ = ranked([student(1), student(1, gaps)], "mean").prob_best_and_loss(1, 1e-3)
    assert found[1] == close(0.5 + np.arctan(gaps / 2) / np.pi, 1e-7)


def test_hundreds_of_arms_that_do_not_overlap():
    shares = np.linspace(0.1, 0.9, 500)
    found = answers(beta(1e9 * shares, 1e9 * (1 - shares)))
    assert found[:500].tolist() == [0] * 499 + [1]
    assert found[500:-1] == close(0.9 - shares[:-1])


def test_shares_that_round_to_one():
    low, high = answers([beta(1e12, 1), beta(3e12, 1)])[2:]
    assert [low, high] == close([0.75e-12, 1e-12 / 3 - 0.25e-12])


@pytest.mark.parametrize("shape", [3.0, 1e9, 1e12])
def test_bounds_with_a_jump(shape):
    scales = [7.0, 7 * (1 + 1 / shape)]
    arms = [families.ParetoUniform(shape=shape, scale=scale) for scale in scales]
    with mp.workdps(40):
        first_wins = (mp.mpf(scales[0]) / scales[1]) ** shape / 2
    assert answers(arms)[0] == close(first_wins)
    assert answers(arms, best="min")[1] == close(first_wins)


def test_a_tail_that_barely_has_a_mean():
    # Half the mean distance between two Student t variables, in closed form.
    df = mp.mpf(1.02)
    expected = 2 * df**0.5 / (df - 1) * mp.beta(0.5, df - 0.5) / mp.beta(0.5, df / 2) ** 2
    assert answers([student(1.02)] * 2, on="mean")[2] == close(expected)


@pytest.mark.parametrize("df", [0.002, 0.028])
def test_mass_beyond_the_floats(df):
    def outer(x):
        return mp.betainc(df / 2, 0.5, 0, df / (df + x * x), regularized=True) / 2

    def density(x):
        return (1 + x * x / df) ** (-(df + 1) / 2) / mp.sqrt(df) / mp.beta(0.5, df / 2)

    def excess(x):  # what moving the second arm up by 3 adds to its chance, by the first's value
        return density(x) * (outer(x - 3) - outer(x) if x > 3 else 1 - outer(3 - x) - above(x))

    def above(x):
        return outer(x) if x > 0 else 1 - outer(-x)

    edges = [-mp.inf, -100, -1, -0.1, 0, 0.1, 1, 2.9, 3, 3.1, 4, 100, mp.inf]
    found = answers([student(df), student(df, 3)], on="mean")
    assert found[1] == close(0.5 + mp.quad(excess, edges))
    assert found[2:].tolist() == [math.inf] * 2


def test_an_infinite_loss_is_reported_with_its_reason():
    arms = {
        "wild": families.ParetoUniform(shape=0.5, scale=1),
        "tame": families.ParetoUniform(shape=3, scale=1),
    }
    result = cj.compare(arms)
    assert result.expected_loss == {"wild": pytest.approx(1 / 2 - 1 / 2.5), "tame": math.inf}
    assert result.prob_best["tame"] == close(1 / 7)
    assert "no finite mean for 'wild'" in str(result)
    assert cj.compare(arms, best="min").expected_loss["wild"] == math.inf


@pytest.mark.parametrize("shape", [1.001, 1.5, 4])
def test_the_loss_of_bounds_that_barely_have_a_mean(shape):
    # The least of two Pareto variables is Pareto with twice the shape.
    expected = shape / (shape - 1) - 2 * shape / (2 * shape - 1)
    assert answers([families.ParetoUniform(shape=shape, scale=1)] * 2)[2] == close(expected)


@pytest.mark.usefixtures("either_route")
@pytest.mark.parametrize("best", ["max", "min"])
@pytest.mark.parametrize("shapes", [(0.5, 3), (0.9, 0.7, 20)])
def test_the_capped_loss_against_mpmath(shapes, best):
    bounds = [[mp.mpf(tail) ** (-1 / mp.mpf(k)) for tail in (1 - 5e-5, 5e-5)] for k in shapes]

    def worse_than(x):
        cdfs = [
            0 if x < low else 1 if x > high else 1 - x ** -mp.mpf(k)
            for k, (low, high) in zip(shapes, bounds, strict=True)
        ]
        return cdfs if best == "max" else [1 - it for it in cdfs]

    def shortfall(u):
        own, *rivals = worse_than(mp.exp(u))
        return own * (1 - mp.fprod(rivals)) * mp.exp(u)

    expected = mp.quad(shortfall, sorted(mp.log(end) for ends in bounds for end in ends))
    arms = [families.ParetoUniform(shape=shape, scale=1) for shape in shapes]
    assert cj.compare(arms, best).capped_loss[0] == close(expected)


@pytest.mark.parametrize(
    ("arms", "on"),
    [
        ([families.ParetoUniform(shape=1e-3, scale=1)] * 2, None),
        ([student(0.002), student(0.5)], "mean"),
        ([student(1), student(0.5)], "variance"),
    ],
)
def test_the_capped_loss_is_finite_whatever_the_tail(arms, on):
    result = cj.compare(arms, on=on)
    assert all(0 < loss < math.inf for loss in result.capped_loss.values())
    assert "capped loss" in str(result).splitlines()[1]


@pytest.mark.parametrize("best", ["max", "min"])
def test_a_batch_gives_what_its_members_do(best):
    sizes = np.array([[1e-3, 1, 40], [5e3, 1e6, 1e12]])
    first, second = beta(0.3 * sizes, 0.7 * sizes), beta(0.3 * sizes + sizes**0.5, 0.7 * sizes)
    arms = [first, second, beta([3, 30, 300], 700)]
    many = cj.compare(arms, best)
    for row, column in np.ndindex(2, 3):
        one = cj.compare([first[row, column], second[row, column], arms[2][column]], best)
        assert many.leader[row, column] == one.leader
        for name in "prob_best", "expected_loss", "capped_loss":
            found = [it[row, column] for it in getattr(many, name).values()]
            assert found == close([*getattr(one, name).values()], 2e-9)


def test_a_dropped_row_keeps_its_place():
    result = cj.compare(beta(1, 1).update_each([10, np.nan, 90], trials=100, missing="drop"))
    assert list(result.prob_best) == [0, 1, 2]
    assert result.leader == 2
    assert result.prob_best[1] == close(1 - 91 / 102)


def test_the_heading_says_what_is_ranked():
    spends = [families.GammaExponential(shape=1, rate=1).update([it] * 50) for it in (20, 30)]
    by_rate, by_value = cj.compare(spends), cj.compare(spends, on="expected_value", rng=0)
    assert (by_rate.leader, by_value.leader) == (0, 1)
    assert "by the rate: larger is better" in str(by_rate)
    assert "by the expected value: larger is better" in str(by_value)
    assert "'variance': smaller" in str(cj.compare([student(9)] * 2, "min", "variance"))


def test_marginals_by_name_label_index_and_path():
    counts = [[3, 4, 5], [6, 1, 2]]
    expected = answers([beta(4, 8), beta(1, 8)])
    labelled = [families.DirichletCategorical(alpha=it, labels=["x", "y", "z"]) for it in counts]
    assert answers(labelled, on="y") == close(expected)
    assert answers([families.DirichletCategorical(alpha=it) for it in counts], on=1) == close(
        expected
    )
    amounts = [families.LogNormal(log_mean=mean, kappa=1, alpha=3, beta=3) for mean in (0, 1)]
    hurdles = [cj.Hurdle(occurrence=beta(1, 1), amount=amount) for amount in amounts]
    expected = answers([student(6), student(6, 1)], on="mean")
    assert answers(hurdles, on=("amount", "log_mean")) == close(expected)


def test_labels_in_another_order_are_compared_by_name_alone():
    arms = [families.DirichletCategorical(alpha=[1, 2], labels=[*it]) for it in ("xy", "yx")]
    assert answers(arms, on="x") == close([1 / 6, 5 / 6, 11 / 30, 1 / 30])
    for on in 0, max:
        with pytest.raises(cj.InvalidPriorError, match="labels differ"):
            cj.compare(arms, on=on)


def test_plugins():
    arms = [GammaMaxwell(shape=3, rate=2), GammaMaxwell(shape=4, rate=2)]
    assert answers(arms)[0] == close(11 / 32)
    arms = [BetaTriple(alpha=1, beta=2), BetaTriple(alpha=2, beta=1)]
    assert answers(arms) == close([1 / 6, 5 / 6, 11 / 30, 1 / 30])


@pytest.mark.parametrize("totals", [(20, 25), (0, 55), (100, 400)])
def test_arms_known_by_their_kernels_however_far_apart(totals):
    found = answers([KernelPoisson(total=total, strength=11) for total in totals])
    assert found == close(answers([gamma(total + 1, 11) for total in totals]), 1e-8)


def test_a_mixture_is_the_average_of_its_components():
    parts, rival = [beta(4, 10), beta(1e7, 1e7)], beta(30, 31)
    mixed = cj.Mixture(components=parts, probabilities=[0.999, 0.001])
    expected = 0.999 * answers([parts[0], rival]) + 0.001 * answers([parts[1], rival])
    assert answers([mixed, rival]) == close(expected)


def test_angles_on_either_side_of_pi_are_neighbours():
    def angle(direction):
        return families.VonMises(direction=direction, concentration=400, noise_concentration=1)

    def mixed(*directions):
        return cj.Mixture(components=[*map(angle, directions)], probabilities=[0.3, 0.7])

    half = math.pi - 3.1
    assert answers([angle(3.1), angle(-3.1)]) == close(answers([angle(-half), angle(half)]))
    expected = answers([mixed(-half, half), angle(half)])
    assert answers([mixed(3.1, -3.1), angle(-3.1)]) == close(expected)


def test_priors_of_one_likelihood_can_be_compared():
    assert answers([beta(1, 2), families.BetaBinomial(alpha=2, beta=1)])[0] == close(1 / 6)
    noisy = families.NormalKnownVariance(mean=0, sd=3, noise_sd=9)
    assert answers([normal(0, 1), noisy])[0] == close(0.5)


def test_the_result_is_a_value_that_prints_its_labels_as_text():
    arms = {"<b>": beta(1, 2), 2: beta(2, 1)}
    result = cj.compare(arms)
    assert pickle.loads(pickle.dumps(result)) == result == cj.compare(arms, rng=1)
    assert "&lt;b&gt;" in result._repr_html_()
    assert type(result.prob_best[2]) is float
    assert result.prob_best_se == {"<b>": 0, 2: 0}
    assert result.distributions[2].mean() == close(2 / 3)


PAIR = {"A": beta(1, 1), "B": beta(2, 1)}
LABELLED = [
    families.DirichletCategorical(alpha=[1, 1], labels=it) for it in (["a", "b"], ["b", "c"])
]


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ({"A": beta(1, 1), "B": gamma(1, 1)}, {}, r"arms\['B'\].*mean different things"),
        ([gamma(1, 1), families.GammaExponential(shape=1, rate=1)], {}, "different things"),
        ([normal(0, 1), families.NormalKnownMean(shape=1, scale=1, known_mean=0)], {}, "different"),
        (LABELLED, {"on": 0}, "labels differ"),
        ({"A": beta(1, 1)}, {}, "at least two"),
        (beta(1, 1), {}, "at least two"),
        (3, {}, "`arms` is 3"),
        (np.array(3), {}, "at least two"),
        ({"A": beta(1, 1), "B": 0.5}, {}, r"arms\['B'\] is 0.5"),
        ([beta([1, 2, 3], 1), beta([1, 2], 1)], {}, "batch shapes.*do not match"),
        ([gamma(1, 1), families.GammaPoisson.reference()], {}, r"arms\[1\].*improper"),
        (PAIR, {"best": "high"}, "`best` is 'high'"),
        (PAIR, {"on": "mean"}, "no marginals"),
        (PAIR, {"rng": "seed"}, "seed"),
        ([student(3)] * 2, {}, "several parts.*'mean', 'variance'"),
        ([student(3)] * 2, {"on": "maen"}, "did you mean 'mean'"),
    ],
)
def test_errors_name_the_cause(arms, options, message):
    with pytest.raises(cj.ConjugateError, match=message):
        cj.compare(arms, **options)


def test_unknown_arms():
    result = cj.compare(PAIR)
    with pytest.raises(KeyError, match="no arm 'C'"):
        result.prob_best["C"]
    with pytest.raises(cj.UnknownNameError, match="no arm"):
        result.ratio("A", ["B"])
    with pytest.raises(cj.InvalidDataError, match="different"):
        result.difference("A", "A")


def test_too_many_arms_are_refused_before_any_work():
    for arms in beta(np.ones(100_001), 1), [beta(1, 1)] * 100_001:
        with pytest.raises(cj.TooLargeError, match="100,001 beliefs"):
            cj.compare(arms)


def test_many_arms_with_jumps_stay_within_memory():
    arms = families.ParetoUniform(shape=5, scale=np.linspace(1, 2, 300))
    tracemalloc.start()
    try:
        leader, peak = cj.compare(arms).leader, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert leader == 299
    assert peak < 2e8
