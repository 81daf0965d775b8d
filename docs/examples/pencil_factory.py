"""Buy the pencil factory if under 30% of its pencils are defective, testing one at a time."""

import numpy as np

import conjugate as cj
from conjugate_families import BetaBernoulli

LIMIT = 0.3
TRUE_RATE = 0.2  # known to the simulation, but not to the buyer

# 1. Set up a model: each pencil is defective with probability theta, and theta ~ Beta(5, 5).
prior = BetaBernoulli(alpha=5, beta=5)
rule = cj.StoppingRule(below=LIMIT, confidence=0.95, max_n=100)

# 2. Condition on the data, until the rule is sure enough either way.
pencils = np.random.default_rng(4).random(100) < TRUE_RATE
outcome = rule.run(prior, pencils)
tested = pencils[: outcome.n]

print(f"pencil  result     P(defect rate < {LIMIT:.0%})")
results = ["(prior)", *np.where(tested, "defective", "good")]
for n, chance in enumerate(prior.trajectory(tested).parameter.cdf(LIMIT)):
    print(f"{n:6}  {results[n]:9}  {chance:.3f} {'#' * round(40 * chance)}")

posterior = outcome.posterior
low, high = posterior.parameter.interval(0.95)
box = posterior.predictive(trials=100)
fewest, most = box.interval(0.95)
decision = "buy the factory" if outcome.decision == "accept" else "walk away"
print(f"\nDecision: {decision}. {tested.sum()} of {outcome.n} pencils were defective.")
print(f"The defect rate is between {low:.1%} and {high:.1%}, with probability 95%.")
print(f"Expect {box.mean():.1f} defects in the next box of 100 (95%: {fewest:.0f} to {most:.0f}).")

# 3. Check the model, and the rule.
print(f"\n{cj.check(prior, tested, rng=0)}")
print("\nHow the rule fares, computed exactly:")
print("true rate    buys  walks away  pencils tested, on average")
for rate in 0.1, 0.2, 0.3, 0.4:
    fares = rule.operating_characteristics(prior, rate)
    buys = fares.prob_accept
    print(f"{rate:9.0%}  {buys:6.1%}  {1 - buys:10.1%}  {fares.expected_n:14.1f}")
print(f"Walking away is the error below {LIMIT:.0%}, and buying is the error from there up.")
