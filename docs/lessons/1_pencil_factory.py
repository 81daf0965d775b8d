import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="The pencil factory")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy import integrate, special, stats

    import conjugate as cj
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import BetaBernoulli

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 1. The pencil factory

    You buy pencils for a chain of shops, and a new factory wants your order. Some unknown share
    $\theta$ of its pencils are defective. The order is worth placing if $\theta$ is below 0.3.
    You cannot test every pencil, so you test a few. What should you then believe about $\theta$?

    Every Bayesian analysis answers such a question in three steps.

    1. **Model.** Give a probability to everything: to the unknown, and to the data given the
       unknown.
    2. **Condition.** Keep only what agrees with the data that you saw.
    3. **Check.** Ask whether the model could have produced those data.

    You need the product rule, $p(a, b) = p(a \mid b)\,p(b)$, and to know that an integral is an
    area.

    ## Step 1: model

    ### The pencils, given the factory

    Write $x = 1$ for a defective pencil and $x = 0$ for a good one. If we knew $\theta$, a pencil
    would be defective with probability $\theta$. Both cases fit in one formula, the **Bernoulli**
    distribution:

    $$p(x \mid \theta) = \theta^{x} (1 - \theta)^{1 - x}.$$

    We also assume that, given $\theta$, one pencil says nothing about the next. With the data
    held fixed and $\theta$ varying, this formula is called the **likelihood**.

    ### The factory

    We do not know $\theta$, so we describe it by a distribution too, called the **prior**. It has
    to live between 0 and 1, and the algebra will be easy if it looks like the likelihood: a power
    of $\theta$ times a power of $1 - \theta$. That is the Beta distribution,

    $$p(\theta) = \frac{\theta^{\alpha - 1} (1 - \theta)^{\beta - 1}}{B(\alpha, \beta)},
    \qquad \alpha > 0,\ \beta > 0.$$

    The top gives the curve its shape. The bottom, the **normaliser**, is just the area under the
    top, so that dividing by it leaves an area of 1. To write that area down we need one new
    function.

    ### The gamma function and the normaliser

    $$\Gamma(z) = \int_0^\infty t^{z - 1} e^{-t} \, dt, \qquad z > 0.$$

    Integrating by parts gives $\Gamma(z + 1) = z\,\Gamma(z)$, and $\Gamma(1) = 1$. So
    $\Gamma(2) = 1$, $\Gamma(3) = 2 \cdot 1$, and in general $\Gamma(n) = (n - 1)!$. The gamma
    function is a smooth curve through the factorials.
    """)


@app.cell(hide_code=True)
def _():
    _z, _whole = np.linspace(0.04, 5.1, 300), np.arange(1, 6)
    _, _ax = plt.subplots(layout="constrained")
    _ax.plot(_z, special.gamma(_z), color="#0072B2", label="Γ(z)")
    _ax.plot(
        _whole,
        special.factorial(_whole - 1),
        "o",
        color="#D55E00",
        label="(z − 1)!",
    )
    _ax.set(xlabel="z", ylabel="Γ(z)", xlim=(0, 5.2), ylim=(0, 28))
    _ax.spines[["top", "right"]].set_visible(False)
    _ax.legend(loc="upper center", frameon=False)
    _ax


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    To find the area, multiply two gamma integrals, one in $s$ and one in $t$. Then change
    variables to their total $u = s + t$ and the share $\theta = s / u$, for which
    $ds\,dt = u\,du\,d\theta$. The double integral falls into two factors:

    $$\Gamma(\alpha)\,\Gamma(\beta)
    = \int_0^\infty u^{\alpha + \beta - 1} e^{-u} du$$

    $$\times \int_0^1 \theta^{\alpha - 1} (1 - \theta)^{\beta - 1} d\theta.$$

    The first is $\Gamma(\alpha + \beta)$, and the second is the area that we want. Hence

    $$B(\alpha, \beta) = \frac{\Gamma(\alpha)\,\Gamma(\beta)}{\Gamma(\alpha + \beta)}.$$

    This is the only integral that the model needs. Here it is both ways for $\alpha = \beta = 5$.
    """)


@app.cell
def _():
    area, _ = integrate.quad(lambda theta: theta**4 * (1 - theta) ** 4, 0, 1)
    by_gamma = special.gamma(5) * special.gamma(5) / special.gamma(10)
    mo.show_code()
    return area, by_gamma


@app.cell(hide_code=True)
def _(area, by_gamma):
    mo.md(rf"""
    The area, measured numerically, is {area:.10f}. The formula gives {by_gamma:.10f}, which is
    1/{1 / by_gamma:.0f}.

    ### Four priors

    The mean of a Beta is $\alpha / (\alpha + \beta)$, and the larger $\alpha + \beta$ is, the
    closer the curve keeps to it.
    """)


@app.cell(hide_code=True)
def _():
    shapes = {
        (_alpha, _beta): BetaBernoulli(alpha=_alpha, beta=_beta).parameter
        for _alpha, _beta in [(0.1, 0.1), (1, 1), (5, 5), (10, 1)]
    }
    _figure, _axes = plt.subplots(2, 2, figsize=(7, 4.6), layout="constrained")
    for _ax, (_pair, _shape) in zip(_axes.flat, shapes.items(), strict=True):
        cj.plot_distribution(_shape, _ax, label=f"Beta{_pair}")
        _ax.set(xlabel="θ", xlim=(0, 1))
    _figure
    return (shapes,)


@app.cell(hide_code=True)
def _(shapes):
    mo.md(rf"""
    | prior | what it says about the factory | $P(\theta < 0.3)$ |
    |---|---|---|
    | Beta(0.1, 0.1) | nearly perfect or nearly hopeless | {shapes[0.1, 0.1].cdf(0.3):.3g} |
    | Beta(1, 1) | any share is as likely as any other | {shapes[1, 1].cdf(0.3):.3g} |
    | Beta(5, 5) | probably about half defective | {shapes[5, 5].cdf(0.3):.3g} |
    | Beta(10, 1) | almost certainly dreadful | {shapes[10, 1].cdf(0.3):.6f} |

    The first three all have mean one half, yet they are very different opinions. We have had bad
    luck with new factories, so we take Beta(5, 5). Lesson 2 asks how much that choice matters.

    ### The model as a recipe

    Prior and likelihood together are a **generative model**, a recipe for making up data: first
    draw a factory, then draw pencils from it.

    $$\theta \sim \mathrm{{Beta}}(5, 5),$$

    $$x_1, \dots, x_n \mid \theta \sim \mathrm{{Bernoulli}}(\theta).$$
    """)


@app.cell
def _():
    prior = BetaBernoulli(alpha=5, beta=5)
    made_up = [prior.simulate(12, rng=seed) for seed in range(4)]
    mo.show_code()
    return made_up, prior


@app.cell(hide_code=True)
def _(made_up):
    _rows = [
        f"| {theta:.2f} | `{' '.join(f'{x:.0f}' for x in xs)}` |"
        for theta, xs in made_up
    ]
    mo.md(
        "\n".join(
            [
                r"| the factory's $\theta$ | twelve of its pencils |",
                "|---|---|",
                *_rows,
            ]
        )
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Step 2: condition

    ### Turning the recipe round

    The recipe runs from factory to pencils. We have the pencils and want the factory. These are
    our test results, made up for this lesson:
    """)


@app.cell
def _():
    pencils = [0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    pencils += [0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    n, k = len(pencils), sum(pencils)
    mo.show_code()
    return k, n, pencils


@app.cell(hide_code=True)
def _(k, n):
    mo.md(rf"""
    So {k} of {n} are defective. There is a way to run the recipe backwards that needs no algebra.
    Make up a great many factories, test {n} pencils from each, and throw away every factory that
    did not give exactly {k} defects. Those that remain are the factories that ours could be, in
    the right proportions.
    """)


@app.cell
def _(k, n):
    _rng = np.random.default_rng(1)
    factories = _rng.beta(5, 5, size=1_000_000)
    defects = _rng.binomial(n, factories)
    kept = factories[defects == k]
    mo.show_code()
    return factories, kept


@app.cell(hide_code=True)
def _(factories, k, kept, n, pencils, prior):
    _, _ax = plt.subplots(layout="constrained")
    _bars = {"bins": np.linspace(0, 1, 61), "density": True, "alpha": 0.6}
    _ax.hist(factories, color="#999999", label="all factories", **_bars)
    _ax.hist(
        kept, color="#56B4E9", label=f"those with {k} defects in {n}", **_bars
    )
    _theta = np.linspace(0, 1, 300)
    _ax.plot(
        _theta,
        prior.update(pencils).parameter.pdf(_theta),
        "k",
        label="exact posterior",
    )
    _ax.set(xlabel="θ", ylabel="density", xlim=(0, 1))
    _ax.spines[["top", "right"]].set_visible(False)
    _ax.legend(frameon=False)
    _ax


@app.cell(hide_code=True)
def _(factories, kept, pencils, prior):
    mo.md(rf"""
    Of {len(factories):,} factories, {len(kept):,} remain, and {np.mean(kept < 0.3):.1%} of those
    have $\theta < 0.3$. Their distribution is the **posterior**. A value of $\theta$ is common
    among them if it was often drawn *and* often survived. That sentence is **Bayes' rule**:

    $$p(\theta \mid \text{{data}})
    = \frac{{p(\text{{data}} \mid \theta)\; p(\theta)}}{{p(\text{{data}})}}$$

    $$\propto \text{{likelihood}} \times \text{{prior}}.$$

    The sign $\propto$ means "equal, but for a factor with no $\theta$ in it". We can drop such
    factors freely, because in the end the area has to be 1, and that fixes the constant.

    ### One pencil

    $$p(\theta \mid x_1)
    \propto \theta^{{x_1}} (1 - \theta)^{{1 - x_1}}
    \cdot \theta^{{\alpha - 1}} (1 - \theta)^{{\beta - 1}}$$

    $$= \theta^{{(\alpha + x_1) - 1}} (1 - \theta)^{{(\beta + 1 - x_1) - 1}}.$$

    We know this shape: it is a Beta again. A defective pencil adds 1 to $\alpha$, and a good one
    adds 1 to $\beta$. Our first pencil is good, so `prior.update({pencils[0]})` gives
    `{prior.update(pencils[0])}`. A prior whose posterior stays in the same family is called
    **conjugate** to the likelihood.

    ### Two pencils

    The posterior after one pencil is the prior for the next. It is a Beta, so the same step works
    again, and the second pencil takes us to `{prior.update(pencils[0]).update(pencils[1])}`.
    Taking both at once multiplies the same factors together:

    $$p(\theta \mid x_1, x_2) \propto
    \theta^{{(\alpha + x_1 + x_2) - 1}} (1 - \theta)^{{(\beta + 2 - x_1 - x_2) - 1}}.$$

    ### Any number of pencils

    After $n$ pencils, of which $k$ are defective,

    $$\theta \mid x_1, \dots, x_n \sim \mathrm{{Beta}}(\alpha + k,\ \beta + n - k).$$

    The order of the pencils has dropped out. The two counts are **sufficient statistics**: under
    this model they hold all that the data say about $\theta$. And $\alpha$ and $\beta$ act like
    counts of pencils seen before we began. Move the slider to test the pencils one at a time. The
    likelihood is not a distribution of $\theta$, so the picture rescales it to fit.
    """)


@app.cell(hide_code=True)
def _(n):
    tested = mo.ui.slider(
        1, n, value=n, label="pencils tested", show_value=True
    )
    tested
    return (tested,)


@app.cell
def _(pencils, prior, tested):
    so_far = pencils[: tested.value]
    mo.show_code(cj.plot_update(prior, so_far, below=0.3), position="above")


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Each good pencil nudges the belief down, and each defective one kicks it up. The band that
    holds 95% of it narrows on the whole, though one surprising pencil can widen it.
    """)


@app.cell
def _(pencils, prior):
    path = prior.trajectory(pencils)
    mo.show_code(cj.plot_trajectory(path), position="above")


@app.cell
def _(pencils, prior):
    posterior = prior.update(pencils)
    worth_ordering = posterior.parameter.cdf(0.3)
    mo.show_code()
    return posterior, worth_ordering


@app.cell(hide_code=True)
def _(kept, n, posterior, prior, worth_ordering):
    mo.md(rf"""
    After all {n} pencils the belief is `{posterior}`. The probability that the order is worth
    placing has gone from {prior.parameter.cdf(0.3):.3f} to **{worth_ordering:.3f}**, which the
    made-up factories had estimated as {np.mean(kept < 0.3):.3f}. For any prior and data,
    `cj.explain(prior, data)` writes out the working.
    """)


@app.cell(hide_code=True)
def _(pencils, prior):
    mo.accordion(
        {
            "The working for these pencils": mo.md(
                cj.explain(prior, pencils).markdown
            )
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ### The next pencil

    Will the next pencil be defective? Given $\theta$, the probability is $\theta$. We do not know
    $\theta$, so we average over the posterior. The result is the **predictive** distribution.
    Call the posterior $\mathrm{Beta}(a, b)$. The integral is another normaliser, and
    $\Gamma(z + 1) = z\,\Gamma(z)$ cancels nearly all of it:

    $$P(\text{defective}) = \int_0^1 \theta\,
    \frac{\theta^{a - 1} (1 - \theta)^{b - 1}}{B(a, b)}\, d\theta$$

    $$= \frac{B(a + 1, b)}{B(a, b)} = \frac{a}{a + b}.$$

    The same step gives the probability of $j$ defects in a box of $m$ pencils:

    $$P(j) = \int_0^1 \binom{m}{j} \theta^j (1 - \theta)^{m - j}\,
    p(\theta \mid \text{data})\, d\theta$$

    $$= \binom{m}{j} \frac{B(a + j,\ b + m - j)}{B(a, b)}.$$

    The library also has an integrator, which knows none of this algebra and adds up the area
    numerically. The two should agree.
    """)


@app.cell
def _(posterior):
    a, b = posterior.alpha, posterior.beta
    next_by_hand = a / (a + b)
    next_by_integrator = posterior.predictive(method="numeric").pmf(1)

    B = special.beta
    box_by_hand = special.comb(100, 20) * B(a + 20, b + 80) / B(a, b)
    integrated = posterior.predictive(trials=100, method="numeric")
    box_by_integrator = integrated.pmf(20)
    mo.show_code()
    return box_by_hand, box_by_integrator, next_by_hand, next_by_integrator


@app.cell(hide_code=True)
def _(posterior):
    box = posterior.predictive(trials=100)
    plugged_in = posterior.likelihood(posterior.parameter.mean(), trials=100)
    return box, plugged_in


@app.cell(hide_code=True)
def _(
    box,
    box_by_hand,
    box_by_integrator,
    next_by_hand,
    next_by_integrator,
    plugged_in,
):
    mo.md(rf"""
    | probability of | by hand | by the integrator |
    |---|---|---|
    | a defective next pencil | {next_by_hand:.10f} | {next_by_integrator:.10f} |
    | exactly 20 defects in 100 | {box_by_hand:.10f} | {box_by_integrator:.10f} |

    Why not just put our best guess, $\theta = {next_by_hand:.3f}$, into the likelihood? Because
    that pretends that the guess is right. It gives a box of 100 a probability of
    {plugged_in.sf(29):.3f} of holding 30 or more defects. The predictive allows for the luck of
    the box *and* our doubt about the factory, and gives {box.sf(29):.3f}.
    """)


@app.cell(hide_code=True)
def _(box, plugged_in):
    _ax = cj.plot_distribution(box, label="predictive")
    cj.plot_distribution(plugged_in, _ax, label="best guess plugged in")
    _ax.set_xlabel("defects in a box of 100")
    _ax


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ### Credible is not the same as confident

    Cut 2.5% off each tail of the posterior, and what is left is a 95% **credible interval**. The
    classical answer to the same data is a 95% **confidence interval**; here we take Clopper and
    Pearson's.
    """)


@app.cell
def _(k, n, posterior):
    credible = posterior.parameter.interval(0.95)
    confidence = stats.binomtest(k, n).proportion_ci(0.95)
    mo.show_code()
    return confidence, credible


@app.cell(hide_code=True)
def _(n, prior):
    def holds(interval, theta):
        return (interval[0] <= theta) & (theta <= interval[1])

    # For each theta, the total probability of the counts whose interval holds it.
    _counts = np.arange(n + 1)
    _recipes = {
        "credible": prior.update_each(_counts, trials=n).parameter.interval(
            0.95
        ),
        "confidence": np.transpose(
            [stats.binomtest(j, n).proportion_ci(0.95) for j in _counts]
        ),
    }

    def coverage(kind, theta):
        theta = np.asarray(theta)[..., None]
        return (
            stats.binom.pmf(_counts, n, theta) * holds(_recipes[kind], theta)
        ).sum(axis=-1)

    return coverage, holds


@app.cell(hide_code=True)
def _(confidence, credible, holds, kept, n):
    mo.md(rf"""
    The credible interval runs from {credible[0]:.3f} to {credible[1]:.3f}, and the confidence
    interval from {confidence[0]:.3f} to {confidence[1]:.3f}. They make different promises.

    **The credible interval holds the data fixed.** It says: given these pencils and this prior,
    $\theta$ is in here with probability 0.95. We can test that on the made-up factories that gave
    our data. Of those, {holds(credible, kept).mean():.1%} lie in the credible interval, and
    {holds(confidence, kept).mean():.1%} in the confidence interval.

    **The confidence interval holds the factory fixed.** It says: whatever $\theta$ is, if you
    test {n} fresh pencils again and again, at least 95% of the intervals that you compute will
    contain it. That is a promise about the method. It gives no probability that *this* interval
    contains $\theta$.
    """)


@app.cell(hide_code=True)
def _(coverage):
    _theta = np.linspace(0.001, 0.999, 999)
    _, _ax = plt.subplots(layout="constrained")
    _ax.plot(
        _theta,
        coverage("confidence", _theta),
        "--",
        color="#D55E00",
        label="confidence",
    )
    _ax.plot(
        _theta, coverage("credible", _theta), color="#0072B2", label="credible"
    )
    _ax.axhline(0.95, color="grey", linewidth=0.8, label="95%")
    _ax.set(
        xlabel="the factory's true θ",
        ylabel="share of intervals that contain θ",
        xlim=(0, 1),
    )
    _ax.spines[["top", "right"]].set_visible(False)
    _ax.legend(loc="lower center", frameon=False)
    _ax


@app.cell(hide_code=True)
def _(coverage, n):
    mo.md(rf"""
    The credible interval does not make that second promise. At a factory with $\theta = 0.1$,
    which our prior thinks very unlikely, it contains the truth only
    {coverage("credible", 0.1):.0%} of the time. Its 95% is an average over the factories that the
    prior expects. You get a direct statement about $\theta$, and the price is that it rests on
    the prior.

    ## Step 3: check

    All of this is exact *if the model is right*. To check it, draw $\theta$ from the posterior,
    make up {n} new pencils, and repeat some thousands of times. The real data should look like
    one of these **replicates**. We assumed that one pencil says nothing about the next, so we
    look at `lag1`, the correlation between neighbours.
    """)


@app.cell
def _(pencils, prior):
    report = cj.check(prior, pencils, statistics=["mean", "lag1"], rng=0)
    mo.show_code(report, position="above")
    return (report,)


@app.cell(hide_code=True)
def _(pencils, prior):
    clumped = cj.check(
        prior, sorted(pencils), statistics=["mean", "lag1"], rng=0
    )
    return (clumped,)


@app.cell(hide_code=True)
def _(clumped, k, n, prior, report):
    mo.md(rf"""
    The table gives the probability that a replicate scores higher than the data. A value very
    near 0 or 1 means that the model seldom produces such data. For `lag1` it is
    {report.predictive_p["lag1"]:.2f}, which is unremarkable. The line on prior conflict asks how
    often the prior would meet data so much at odds with it, and is less comfortable (p =
    {report.prior_conflict_p:.3f}): our prior expected about
    {prior.predictive(trials=n).mean():.0f} defects, and we found {k}. One small p among several
    tests is not enough to fail the model, but we may have been unfair to this factory.

    Now suppose that the same {k} defects had been the last {k} pencils off the line. The counts
    are the same, so the posterior is *exactly* the same. But it looks as if a machine has just
    broken, and then no single $\theta$ describes the factory. Only the check can tell:
    {np.sum(clumped.replicated["lag1"] >= clumped.observed["lag1"])} of its {clumped.replicates:,}
    replicates have neighbours so alike.
    """)


@app.cell(hide_code=True)
def _(clumped):
    cj.plot_check(clumped, statistic="lag1")


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    When a check fails, go back to step 1 and build a better model.
    """)


@app.cell(hide_code=True)
def _():
    _other = BetaBernoulli(alpha=2, beta=8).update(3, trials=20)
    exercises = [
        Exercise(
            "What is $B(3, 2)$? Use factorials.",
            float(special.beta(3, 2)),
            hint="Γ(n) is (n − 1)!, and the bottom is Γ(3 + 2).",
            solution=r"$B(3, 2) = 2! \cdot 1! \,/\, 4!$.",
            mistakes={0.1: "Γ(n) is (n − 1)!, not n!."},
        ),
        Exercise(
            r"For another factory your prior is Beta(2, 8). You test 20 pencils, and 3 are "
            r"defective. What is the posterior's $\beta$?",
            round(_other.beta),
            hint="β counts the good pencils, the prior's included.",
            solution=f"The posterior is Beta({_other.alpha:g}, {_other.beta:g}).",
            mistakes={
                28: "Only the good pencils add to β.",
                11: "The defects add to α.",
            },
        ),
        Exercise(
            "What is the probability that this factory's next pencil is defective?",
            _other.predictive().pmf(1),
            hint="Use a / (a + b), with the posterior's a and b.",
            solution=f"It is the posterior mean, {_other.alpha:g}/{_other.alpha + _other.beta:g}.",
            mistakes={
                3
                / 20: "That is the share in the sample. It leaves out the prior."
            },
        ),
        Exercise(
            "And the probability that its next two pencils are both defective?",
            _other.predictive(trials=2).pmf(2),
            hint="Predict one pencil, update on its being defective, then predict again.",
            solution="The first defect makes a second more likely: multiply by the predictive "
            f"after it, {_other.update(1).predictive().pmf(1):.3f}.",
            mistakes={
                _other.predictive().pmf(1)
                ** 2: "Pencils are independent only given θ. "
                "The first defect changes your belief."
            },
        ),
        Exercise(
            "A 95% credible interval runs from 0.1 to 0.4. What does that mean?",
            "Given the model and the data, θ is in it with probability 0.95.",
            solution="It is a statement about θ, and the prior is part of the model.",
            mistakes={
                "At any fixed θ, 95% of such intervals contain θ.": "That is the promise of a "
                "confidence interval.",
                "In 95% of future boxes, the share of defects is in it.": "That is a question for "
                "the predictive, which is wider.",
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
