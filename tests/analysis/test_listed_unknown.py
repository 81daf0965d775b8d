"""A family whose unknown is scipy's list of values, which cannot be a batch, gets the tools."""

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
from conjugate import domains
from conjugate.statistics import Sum

VALUES, MASSES = np.array([0.1, 0.3, 0.6]), np.array([0.2, 0.3, 0.5])
DATA = np.array([1, 0, 0, 1, 0, 0, 0, 1])


class ThreeCoins(cj.ConjugatePair):
    heads: float = cj.hyperparameter(domains.non_negative)
    tails: float = cj.hyperparameter(domains.non_negative)
    observation = domains.boolean

    def statistics(self, x):
        return {"heads": Sum(x), "tails": Sum(1 - x)}

    def absorb(self, heads, tails):
        return self.replace(heads=self.heads + heads, tails=self.tails + tails)

    @property
    def parameter(self):
        weights = MASSES * VALUES**self.heads * (1 - VALUES) ** self.tails
        return stats.rv_discrete(values=(VALUES, weights / weights.sum()))

    def likelihood(self, theta):
        return stats.bernoulli(theta)


def evidence(data):
    return MASSES @ stats.bernoulli.pmf(data, VALUES[:, None]).prod(axis=1)


def test_a_check_scores_each_row_given_the_others():
    report = cj.check(ThreeCoins(heads=0, tails=0), DATA, rng=0, replicates=200)
    expected = [evidence(DATA) / evidence(np.delete(DATA, row)) for row in range(len(DATA))]
    assert report.ok
    assert np.exp(report.loo_scores) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [0, 2, 8])
def test_a_trajectory_predicts_as_its_members_do_even_if_as_long_as_the_list(rows):
    path = ThreeCoins(heads=0, tails=0).trajectory(DATA[:rows])
    expected = [evidence(np.r_[DATA[:n], 1]) / evidence(DATA[:n]) for n in range(len(path))]
    assert path.predictive().pmf(1) == pytest.approx(expected)
