import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Many groups, and shrinkage")

with app.setup:
    import marimo as mo
    import numpy as np
    import pandas as pd

    import conjugate as cj
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import BetaBernoulli


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 6. Many groups, and shrinkage

    You now buy from 30 factories. You have tested hundreds of pencils from some, and a handful
    from others. Which factories are good, and which are bad? The records are simulated, so
    afterwards we can mark our estimates against the truth.
    """)


@app.cell
def _():
    population = BetaBernoulli(alpha=3, beta=17)

    def simulate(count, seed):
        rng = np.random.default_rng(seed)
        shares = population.parameter.rvs(count, rng)
        tested = rng.choice([5, 10, 20, 50, 200], size=count)
        return shares, tested, rng.binomial(tested, shares)

    truth, tested, defects = simulate(30, seed=6)
    names = [f"F{number:02}" for number in range(1, 31)]
    records = pd.DataFrame(
        {"factory": names, "tested": tested, "defects": defects}
    )
    mo.show_code()
    return defects, names, population, records, simulate, tested, truth


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Two simple answers

    **No pooling** judges each factory by its own share of defects. Here are the two ends of that
    league table.
    """)


@app.cell(hide_code=True)
def _(defects, names, tested, truth):
    raw = defects / tested
    _order = np.argsort(raw, kind="stable")
    ends = np.concatenate([_order[:3], _order[-3:]])
    _rows = [
        f"| {names[j]} | {defects[j]} of {tested[j]} | {raw[j]:.3f} | {truth[j]:.3f} |"
        for j in ends
    ]
    mo.md(
        "\n".join(
            [
                "| factory | defects | share | true share |",
                "|---|---|---|---|",
                *_rows,
            ]
        )
    )
    return ends, raw


@app.cell(hide_code=True)
def _(defects, ends, tested):
    mo.md(rf"""
    The median sample among these six is {np.median(tested[ends]):g} pencils, against
    {np.median(tested):g} among all the factories. Small samples are noisy, so they crowd both
    ends of a league table.

    **Complete pooling** goes the other way, and gives every factory the overall share,
    {defects.sum() / tested.sum():.3f}. That is steady, but it denies that factories differ at
    all.

    ## Partial pooling

    The factories are different, but they are alike. A **hierarchical model** says so by adding a
    stage to the recipe of lesson 1. Each factory $j$ draws its share from one common Beta, and
    then makes pencils:

    $$\theta_j \sim \mathrm{{Beta}}(\alpha, \beta), \qquad
    k_j \mid \theta_j \sim \mathrm{{Binomial}}(n_j, \theta_j).$$

    The prior now describes a population, and we have a sample from that population. So we can
    estimate it. Choose the $\alpha$ and $\beta$ that give all the records the greatest evidence:

    $$p(k_1, k_2, \ldots \mid \alpha, \beta)$$

    $$= \prod_j \binom{{n_j}}{{k_j}}
    \frac{{B(\alpha + k_j,\ \beta + n_j - k_j)}}{{B(\alpha, \beta)}}.$$

    Each factor is the predictive of lesson 1. This method is called **empirical Bayes**. With the
    prior fitted, every factory is updated from it in the usual way.
    """)


@app.cell
def _(records):
    start = BetaBernoulli(alpha=1, beta=1)
    fitted = cj.fit_prior(start, records["defects"], trials=records["tested"])
    groups = cj.update_groups(
        fitted, records, by="factory", value="defects", trials="tested"
    )
    mo.show_code(cj.plot_shrinkage(groups), position="above")
    return fitted, groups, start


@app.cell(hide_code=True)
def _(defects, fitted, groups, simulate, start, tested, truth):
    strength, centre = fitted.alpha + fitted.beta, fitted.parameter.mean()
    shrunk = groups.posterior.parameter.mean()

    def error(estimates, shares):
        return np.sqrt(np.mean((estimates - shares) ** 2))

    def errors(shares, tested, defects):
        prior = cj.fit_prior(start, defects, trials=tested)
        partial = prior.update_each(defects, trials=tested).parameter.mean()
        return [
            error(it, shares)
            for it in (defects / tested, defects.sum() / tested.sum(), partial)
        ]

    ours, many = errors(truth, tested, defects), errors(*simulate(2000, seed=0))
    return centre, error, many, ours, shrunk, strength


@app.cell(hide_code=True)
def _(centre, fitted, many, ours, population, raw, shrunk, strength, truth):
    mo.md(rf"""
    The fitted prior is Beta({fitted.alpha:.1f}, {fitted.beta:.1f}), with mean $m = {centre:.3f}$
    and strength $s = {strength:.0f}$. The true population was Beta({population.alpha:g},
    {population.beta:g}). As in lesson 2, each posterior mean is a weighted average:

    $$E[\theta_j \mid \text{{data}}] = \frac{{s}}{{s + n_j}} \cdot m +
    \frac{{n_j}}{{s + n_j}} \cdot \frac{{k_j}}{{n_j}}.$$

    Every estimate is pulled from its cross towards the dashed line. That is **shrinkage**. A
    factory with 5 pencils moves {strength / (strength + 5):.0%} of the way there, and one with
    200 moves {strength / (strength + 200):.0%}. We did not choose these amounts. Had the
    factories differed more, the fitted strength would have been lower, and the pull weaker.

    ## Does it work?

    Here is the root mean square error of each answer. Our few factories might be a lucky sample,
    so the last column repeats the experiment on a larger scale.

    | estimate | our factories | 2,000 factories |
    |---|---|---|
    | no pooling | {ours[0]:.3f} | {many[0]:.3f} |
    | complete pooling | {ours[1]:.3f} | {many[1]:.3f} |
    | partial pooling | {ours[2]:.3f} | {many[2]:.3f} |

    Partial pooling is closer than the raw share for
    {np.sum(abs(shrunk - truth) < abs(raw - truth))} of the {len(truth)} factories. It does not
    help every one: a factory that really is exceptional is pulled in with the rest. It wins on
    the whole, by accepting a little bias to be rid of a lot of noise.

    The two simple answers are the two ends of one scale, with strengths of 0 and infinity. Move
    along it, and see how the fitted strength compares with the others.
    """)


@app.cell(hide_code=True)
def _():
    tried = mo.ui.slider(
        steps=[0.1, 1, 2, 5, 10, 20, 40, 80, 200, 1000, 10000],
        value=2,
        label="prior's strength",
        show_value=True,
        debounce=True,
    )
    tried
    return (tried,)


@app.cell
def _(centre, groups, tried):
    regrouped = groups.with_prior(BetaBernoulli.from_mean(centre, tried.value))
    mo.show_code(cj.plot_shrinkage(regrouped), position="above")
    return (regrouped,)


@app.cell(hide_code=True)
def _(error, regrouped, shrunk, tried, truth):
    mo.md(rf"""
    At a strength of {tried.value:g} the error
    is {error(regrouped.posterior.parameter.mean(), truth):.3f}. At the fitted strength, which was
    found without seeing the truth, it is {error(shrunk, truth):.3f}.

    ## Regression to the mean

    Suppose that you send a stern letter to the worst tenth of your factories, and test them again
    next year. Here is that experiment with 2,000 simulated factories, none of which reads its
    post.
    """)


@app.cell
def _(simulate, start):
    shares, n, k = simulate(2000, seed=0)
    k_again = np.random.default_rng(1).binomial(n, shares)
    posteriors = cj.fit_prior(start, k, trials=n).update_each(k, trials=n)

    worst = np.argsort(k / n, kind="stable")[-200:]
    this_year = (k / n)[worst].mean()
    next_year = (k_again / n)[worst].mean()
    forecast = posteriors[worst].parameter.mean().mean()
    mo.show_code()
    return forecast, next_year, this_year


@app.cell(hide_code=True)
def _(forecast, next_year, this_year):
    mo.md(rf"""
    Their average share of defects falls from {this_year:.3f} to {next_year:.3f}, though nothing
    has changed. They were picked partly for bad luck, and luck does not repeat. The shrunken
    estimates had forecast {forecast:.3f} from the first year alone.

    ## What this leaves out

    - Empirical Bayes treats the fitted prior as known. With few groups it is not: another 30
      factories could give quite a different strength. So the intervals tend to be too narrow. A
      full hierarchical analysis gives $\alpha$ and $\beta$ a prior of their own, and is no longer
      conjugate.
    - If the groups differ no more than chance would make them, the best strength is infinite.
      `cj.fit_prior` then raises an error that says so, and complete pooling fits best.
    - The groups must be **exchangeable**: before seeing the data, you have no reason to expect
      more of one than of another. If some factories make crayons, give those a prior of their
      own.
    """)


@app.cell(hide_code=True)
def _():
    _prior = BetaBernoulli(alpha=6, beta=34)
    _small, _large = _prior.update(0, trials=5), _prior.update(16, trials=200)
    exercises = [
        Exercise(
            "Another population of factories is Beta(6, 34). One has 0 defects in 5 pencils. "
            "What is its posterior mean?",
            _small.parameter.mean(),
            hint="Update the population's Beta with this factory's pencils.",
            solution=f"The posterior is Beta({_small.alpha:g}, {_small.beta:g}).",
            mistakes={
                0: "That is the raw share.",
                0.15: "That is the population's mean.",
            },
        ),
        Exercise(
            "A second has 16 defects in 200. What is its posterior mean?",
            _large.parameter.mean(),
            hint="Add the defects to α, and divide by the new α + β.",
            solution="So it ranks ahead of the factory with a perfect record of five.",
            mistakes={0.08: "That is the raw share."},
        ),
        Exercise(
            "How many pencils must you test before a factory's own record has 80% of the weight?",
            round((_prior.alpha + _prior.beta) * 0.8 / 0.2),
            hint="Solve n / (s + n) = 0.8, where s is α + β.",
            solution="The record must outweigh the prior four to one.",
            mistakes={
                32: "That is 80% of the strength. The weight is n / (s + n)."
            },
        ),
        Exercise(
            "The ten worst factories get new managers, and the next year their shares of defects "
            "are lower. What should the new shares be compared with?",
            "Their shrunken estimates from the first year",
            solution="Those forecast what would have happened anyway. Giving new managers to only "
            "some of the ten, chosen at random, would be better still.",
            mistakes={
                "Their raw shares from the first year": "Those include the bad luck that got them "
                "picked, so they would improve anyway.",
                "The average of all the factories": "They probably are worse than average, though "
                "by less than they seemed.",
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
