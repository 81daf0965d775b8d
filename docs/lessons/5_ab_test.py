import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="An A/B test, and what peeking costs")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np

    import conjugate as cj
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import BetaBernoulli

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 5. An A/B test, and what peeking costs

    Your shop has two designs for its pencil page, A and B. Each visitor is shown one of them at
    random, and either buys or does not. Which design sells more? The visitors in this lesson are
    simulated, so we know the answer and can see how well the method finds it.

    ## Two posteriors

    Each design, or **arm**, has its own unknown share of buyers, $\theta_A$ or $\theta_B$. Each
    gets the model of lesson 1, here with a flat prior.
    """)


@app.cell
def _():
    truth, visitors = {"A": 0.10, "B": 0.12}, 1000
    _rng = np.random.default_rng(12)
    sales = {
        arm: _rng.binomial(visitors, theta) for arm, theta in truth.items()
    }

    flat = BetaBernoulli(alpha=1, beta=1)
    arms = {
        arm: flat.update(sold, trials=visitors) for arm, sold in sales.items()
    }
    result = cj.compare(arms)
    mo.show_code()
    return flat, result, sales, truth, visitors


@app.cell(hide_code=True)
def _(result):
    _ax = cj.plot_comparison(result)
    _ax.set_xlabel("share of visitors who buy")
    _ax


@app.cell(hide_code=True)
def _(gain):
    low, high = gain.interval(0.95)
    return high, low


@app.cell(hide_code=True)
def _(gain, high, low, result, sales, visitors):
    mo.md(rf"""
    Of {visitors:,} visitors each, {sales["A"]} bought from A and {sales["B"]} from B. The two
    posteriors overlap, but overlap is not the question. We want the probability that B is better.
    The arms are independent, so for each value that $\theta_B$ might have, take the probability
    that $\theta_A$ is lower, and average:

    $$P(\theta_B > \theta_A) = \int_0^1 P(\theta_A < t)\; p_B(t)\, dt
    = {result.prob_best["B"]:.3f}.$$

    Better by how much? The difference has a posterior of its own, with mean
    {100 * gain.mean():.1f} percentage points and a 95% credible interval from {100 * low:.1f}
    to {100 * high:.1f}.
    """)


@app.cell
def _(result):
    gain = result.difference("B", "A")
    ax = cj.plot_distribution(gain, label="posterior", above=0)
    ax.set_xlabel("B's share of buyers less A's")
    mo.show_code(ax, position="above")
    return (gain,)


@app.cell(hide_code=True)
def _(result):
    lift = result.lift("B", "A")
    _low, _high = lift.interval(0.95)
    mo.md(rf"""
    A report often gives the **lift**, which is the difference as a share of A's own figure:
    $(\theta_B - \theta_A) / \theta_A$. `result.lift("B", "A")` is its posterior. The median is
    {lift.median():.0%}, and the 95% credible interval runs from {_low:.0%} to {_high:.0%}.
    """)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What a wrong choice would cost

    Being wrong by a hair matters less than being wrong by a mile. If you choose B, you lose
    $\theta_A - \theta_B$ when A is better, and nothing otherwise. The posterior average of that
    is B's **expected loss**.
    """)


@app.cell(hide_code=True)
def _(result):
    result


@app.cell(hide_code=True)
def _(result):
    mo.md(rf"""
    For each 10,000 future visitors, choosing B forgoes {1e4 * result.expected_loss["B"]:.1f}
    sales on average, and choosing A forgoes {1e4 * result.expected_loss["A"]:.1f}. If you must
    choose today, take the smaller loss. It is also the most that any further testing could be
    worth.

    ## Peeking

    Results come in every day, and it is tempting to stop as soon as either arm has a 95%
    probability of being the better. What happens if the two designs are in truth *identical*?
    Here are twelve such tests, with a look after every 100 visitors to each arm.
    """)


@app.cell(hide_code=True)
def _(flat):
    _seen = np.arange(100, 4001, 100)
    _sold = (
        np.random.default_rng(1)
        .binomial(100, 0.1, size=(12, 2, len(_seen)))
        .cumsum(axis=-1)
    )
    _, _ax = plt.subplots(layout="constrained")
    stopped = 0
    for _test in _sold:
        _a, _b = (flat.update_each(_arm, trials=_seen) for _arm in _test)
        _path = cj.compare([_a, _b]).prob_best[1]
        _sure = np.flatnonzero(np.maximum(_path, 1 - _path) >= 0.95)
        if _sure.size:
            stopped += 1
            _end = _sure[0]
            _ax.plot(
                _seen[: _end + 1],
                _path[: _end + 1],
                "-o",
                color="#D55E00",
                markevery=[_end],
            )
        else:
            _ax.plot(_seen, _path, color="#999999", linewidth=0.8, zorder=1)
    _ax.hlines([0.05, 0.95], 0, _seen[-1], color="black", linestyle=":")
    _ax.set(xlabel="visitors to each arm", ylabel="P(B is better)", ylim=(0, 1))
    _ax.spines[["top", "right"]].set_visible(False)
    _ax
    return (stopped,)


@app.cell(hide_code=True)
def _(stopped, truth):
    mo.md(rf"""
    The probability does not settle at one half. It wanders, and in {stopped} of the twelve tests
    it touches a line (the dots), where we would stop and announce a winner. To measure how often
    that happens, simulate many tests. Each allows up to 4,000 visitors an arm; only the number of
    looks changes. Each rule is tried on equal arms, and on our true shares of {truth["A"]:.0%}
    and {truth["B"]:.0%}.
    """)


@app.cell
def _(flat, truth):
    plans = {
        looks: cj.plan_comparison(
            flat,
            truth,
            max_n=4000,
            look_every=4000 // looks,
            confidence=0.95,
            rng=0,
        )
        for looks in [1, 4, 10, 40]
    }
    mo.show_code()
    return (plans,)


@app.cell(hide_code=True)
def _(plans):
    _head = (
        "| looks | equal arms: a winner is announced | B better: B wins | B better: A wins "
        "| B better: visitors an arm |"
    )
    _rows = [
        f"| {looks} | {plan.prob_false_winner:.1%} | {plan.prob_winner['B']:.1%} "
        f"| {plan.prob_winner['A']:.1%} | {plan.expected_n:,.0f} |"
        for looks, plan in plans.items()
    ]
    mo.md("\n".join([_head, "|---|---|---|---|---|", *_rows]))


@app.cell(hide_code=True)
def _(plans):
    mo.md(rf"""
    Each entry comes from {plans[1].simulations:,} simulated tests, so a percentage has a standard
    error of at most {100 * 0.5 / plans[1].simulations ** 0.5:.1f} points.

    With one look, equal arms produce a winner about one time in ten: 5% for each arm. With 40
    looks they do so {plans[40].prob_false_winner:.0%} of the time. Peeking has a benefit too.
    When B really is better, the average test ends after {plans[40].expected_n:,.0f} visitors an
    arm, not {plans[1].expected_n:,.0f}.

    ## So is the posterior wrong?

    No. The decision to stop depends only on data that you have already conditioned on, so it adds
    nothing to the likelihood. *If the true shares are drawn from your prior*, then of the winners
    announced at 95%, at least 95% really are the better arm, however often you look.

    As with the intervals of lesson 1, that is an average over the prior. It is no promise about
    one fixed truth, such as two equal arms. And the flat prior is a poor description of web
    pages: it expects two designs to differ by 33 percentage points on average. If you know that
    shares are near 10% and differ little, say so, and a lucky first day will impress the model
    less. You can also raise the bar. Try both, with 40 looks.
    """)


@app.cell(hide_code=True)
def _():
    strength = mo.ui.slider(
        steps=[10, 100, 300, 1000, 3000],
        value=1000,
        label="prior's strength",
        show_value=True,
        debounce=True,
    )
    bar = mo.ui.slider(
        steps=[0.9, 0.95, 0.975, 0.99, 0.995],
        value=0.99,
        label="stop at",
        show_value=True,
        debounce=True,
    )
    mo.hstack([strength, bar], justify="start", gap=2, wrap=True)
    return bar, strength


@app.cell
def _(bar, strength, truth):
    informed = BetaBernoulli.from_mean(0.1, strength.value)
    careful = cj.plan_comparison(
        informed, truth, max_n=4000, look_every=100, confidence=bar.value, rng=0
    )
    mo.show_code()
    return (careful,)


@app.cell(hide_code=True)
def _(flat, truth):
    safe = cj.plan_comparison(flat, truth, max_n=4000, look_every=100, rng=0)
    return (safe,)


@app.cell(hide_code=True)
def _(careful, safe):
    mo.md(rf"""
    Equal arms now produce a winner {careful.prob_false_winner:.1%} of the time. When B is better
    it wins {careful.prob_winner["B"]:.1%} of the tests, and a test takes
    {careful.expected_n:,.0f} visitors an arm on average. Fewer false winners cost more visitors,
    or more tests with no verdict. Choose the rule before the test begins, and simulate it.

    If you give `plan_comparison` no `confidence`, it finds the bar at which equal arms produce a
    winner 5% of the time. For the flat prior and 40 looks, that is {safe.confidence:.3f}.

    ## Putting a price on looking

    A bar of 95% is only a habit. If you can price the outcomes, you can work out the best moment
    to stop. Go back to the pencil factory, with its Beta(5, 5) prior. Say that placing the order
    earns $1{{,}}000{{,}}000 \times (0.3 - \theta)$, that walking away earns 0, and that each
    pencil costs 20 to test, up to 200 pencils.

    After the last pencil you order if the expected earnings are positive. One pencil earlier, you
    compare the value of deciding now with the average value of deciding after one more, less its
    cost. Working backwards in this way gives the best action after every possible result.
    """)


@app.cell
def _():
    wary = BetaBernoulli(alpha=5, beta=5)
    best_plan = cj.optimal_stopping(
        wary,
        lambda theta: 1e6 * (0.3 - theta),
        cost=20,
        max_n=200,
        vectorized=True,
    )
    mo.show_code()
    return (best_plan,)


@app.cell(hide_code=True)
def _(best_plan):
    _ax = cj.plot_stopping(best_plan)
    _ax.set(xlabel="pencils tested", ylabel="defects so far")
    _ax


@app.cell(hide_code=True)
def _(best_plan):
    mo.md(rf"""
    In the picture, to accept is to order, and to reject is to walk away. Without testing you
    would walk away, and earn 0. This plan looks after every single pencil, and is worth
    {best_plan.value:,.0f} on average, with the tests paid for. It stops as soon as further
    pencils are too unlikely to change the decision to be worth their price.
    """)


@app.cell(hide_code=True)
def _(flat, plans):
    _pair = cj.compare({"A": flat, "B": flat.update(1)})
    exercises = [
        Exercise(
            "Both arms start flat. B has had one visitor, who bought. A has had none. What is the "
            "probability that B is better?",
            _pair.prob_best["B"],
            hint="B's density is 2t, and A is below t with probability t.",
            solution=r"It is $\int_0^1 t \cdot 2t \, dt$.",
            mistakes={
                0.5: "B's one sale has moved its posterior to Beta(2, 1)."
            },
        ),
        Exercise(
            "In another test, the posterior mean of B's share is 0.012 above A's, and the expected "
            "loss of choosing B is 0.001. What is the expected loss of choosing A?",
            0.001 + 0.012,
            hint="Each loss is the mean of the better share, less the mean of the arm's own.",
            solution="The two losses always differ by the difference of the means.",
            mistakes={0.011: "A is behind, so its loss is more than the gap."},
        ),
        Exercise(
            "Suppose that each look at two equal arms announced a winner with probability 0.1, "
            "independently of the other looks. How likely is at least one winner in 10 looks?",
            1 - 0.9**10,
            hint="Find the probability that all ten looks announce nothing.",
            solution=f"The simulation gave less, {plans[10].prob_false_winner:.2f}, because real "
            "looks share most of their data and so are far from independent.",
            mistakes={
                1: "Probabilities of events that can happen together do not add."
            },
        ),
        Exercise(
            "Two analysts have the same prior and end with the same data. One looked every day, "
            "and stopped on reaching 95%. The other had fixed that sample size in advance. What "
            "differs?",
            "Their rules' error rates, but not their posteriors",
            solution="The posterior depends on the data seen. An error rate depends on all the "
            "data that might have been seen.",
            mistakes={
                "Their posteriors, but not their rules' error rates": "They have the same prior "
                "and the same likelihood.",
                "Nothing at all": "Look again at the table of equal arms.",
            },
        ),
    ]
    answers = answer_boxes(exercises)
    return answers, exercises


@app.cell(hide_code=True)
def _(answers, exercises):
    worksheet(exercises, answers)


if __name__ == "__main__":
    app.run()
