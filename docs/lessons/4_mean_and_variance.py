import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="An unknown mean and variance")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np

    import conjugate as cj
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import NormalInverseGamma, NormalKnownVariance

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 4. An unknown mean and variance

    A saw cuts pencils to length. It is meant to cut 175 mm, but its true mean $\mu$ may be off,
    and each cut varies about that mean with a standard deviation $\sigma$. We model the lengths
    as Normal:

    $$x_i \mid \mu, \sigma^2 \sim \mathrm{Normal}(\mu, \sigma^2).$$

    First we suppose that $\sigma$ is known. Then we admit that it is not, and see what that
    costs. The lengths are simulated.
    """)


@app.cell
def _():
    true_mean, true_sd = 175.6, 0.8
    rng = np.random.default_rng(4)
    lengths = rng.normal(true_mean, true_sd, size=40).round(2)
    first = lengths[:5]
    mo.show_code()
    return first, lengths, true_mean, true_sd


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## If the variance is known

    As a function of $\mu$, the likelihood of $n$ lengths with mean $\bar x$ is proportional to
    $\exp\big({-n (\mu - \bar x)^2 / 2 \sigma^2}\big)$, a bell curve. So we take a bell curve for
    the prior too: $\mu \sim \mathrm{Normal}(m, s^2)$. Multiplying the two adds two quadratics in
    the exponent, and completing the square gives another Normal, with

    $$\frac{1}{s_n^2} = \frac{1}{s^2} + \frac{n}{\sigma^2}, \qquad
    m_n = s_n^2 \left( \frac{1}{s^2}\, m + \frac{n}{\sigma^2}\, \bar x \right).$$

    One over a variance is called a **precision**. In words: precisions add, and the new mean is
    the average of $m$ and $\bar x$, weighted by their precisions.
    """)


@app.cell
def _(first, true_sd):
    simple = NormalKnownVariance(mean=175, sd=0.5, noise_sd=true_sd)
    simple_posterior = simple.update(first)
    mo.show_code()
    return simple, simple_posterior


@app.cell(hide_code=True)
def _(first, simple):
    _ax = cj.plot_update(simple, first)
    _ax.set_xlabel("the saw's mean μ, in mm")
    _ax


@app.cell(hide_code=True)
def _(first, simple, simple_posterior, true_sd):
    mo.md(rf"""
    The first {len(first)} lengths average {first.mean():.2f} mm. Their precision is
    {len(first) / true_sd**2:.2f} and the prior's is {simple.sd**-2:.2f}, so the prior is worth
    {(true_sd / simple.sd) ** 2:.2f} pencils. The posterior has mean {simple_posterior.mean:.2f}
    and standard deviation {simple_posterior.sd:.2f}.

    That is our doubt about the *saw*, and it goes to 0 as we measure more. The next *pencil* has
    its own variation as well. The predictive's variance is $s_n^2 + \sigma^2$, a standard
    deviation of {simple_posterior.predictive().std():.2f}, and no amount of data takes it below
    $\sigma$.

    ## If it is not

    With two unknowns, the prior is a distribution over pairs $(\mu, \sigma^2)$. The conjugate one
    is the **Normal-inverse-gamma**, a recipe in two stages:

    $$\sigma^2 \sim \mathrm{{InverseGamma}}(\alpha, \beta),$$

    $$\mu \mid \sigma^2 \sim \mathrm{{Normal}}(m,\ \sigma^2 / \kappa).$$

    The first stage says that the precision $1 / \sigma^2$ has the Gamma distribution of lesson 3.
    Again the numbers act like earlier data. The guess $m$ is worth $\kappa$ pencils. The belief
    about the variance is worth $2 \alpha$ pencils whose squared deviations add up to $2 \beta$.
    With $S = \sum (x_i - \bar x)^2$, the update is

    $$\kappa_n = \kappa + n, \qquad
    m_n = \frac{{\kappa m + n \bar x}}{{\kappa + n}},$$

    $$\alpha_n = \alpha + \frac{{n}}{{2}},$$

    $$\beta_n = \beta + \frac{{S}}{{2}} +
    \frac{{\kappa n}}{{\kappa + n}} \cdot \frac{{(\bar x - m)^2}}{{2}}.$$

    Look at the last term. If the data land far from your guess, the model takes that as a sign of
    a large variance.
    """)


@app.cell(hide_code=True)
def _(lengths):
    measured = mo.ui.slider(
        2, len(lengths), value=5, label="pencils measured", show_value=True
    )
    measured
    return (measured,)


@app.cell
def _(lengths, measured):
    prior = NormalInverseGamma(mean=175, kappa=1, alpha=2, beta=1)
    posterior = prior.update(lengths[: measured.value])
    mo.show_code(cj.plot_joint(posterior), position="above")
    return posterior, prior


@app.cell(hide_code=True)
def _(posterior):
    mean_range = posterior.parameter.marginal("mean").interval(0.95)
    sd_range = np.sqrt(posterior.parameter.marginal("variance").interval(0.95))
    return mean_range, sd_range


@app.cell(hide_code=True)
def _(mean_range, measured, sd_range, true_mean, true_sd):
    mo.md(rf"""
    Each contour encloses the stated share of the posterior. They reach much further up than down,
    because a few lengths cannot rule out an erratic saw. Measure more pencils, and watch the
    numbers on the axes close in. After {measured.value} pencils, the 95% credible interval for
    $\mu$ runs from {mean_range[0]:.2f} to {mean_range[1]:.2f} mm, and that for $\sigma$ from
    {sd_range[0]:.2f} to {sd_range[1]:.2f} mm. The true values are {true_mean} and {true_sd}.
    """)


@app.cell(hide_code=True)
def _(lengths, measured, prior):
    _working = cj.explain(prior, lengths[: measured.value])
    mo.accordion({"The working for these lengths": mo.md(_working.markdown)})


@app.cell(hide_code=True)
def _(first):
    mo.md(rf"""
    ### Averaging out what you do not need

    Usually we care about $\mu$, and $\sigma^2$ is only a nuisance. We average over it, which
    gives the **marginal** distribution of $\mu$. An average of narrow and wide Normals has
    heavier tails than a Normal. It is a **Student t**, with $2 \alpha_n$ degrees of freedom,
    centre $m_n$ and scale $\sqrt{{\beta_n / (\alpha_n \kappa_n)}}$.

    To see the cost of not knowing $\sigma$, take {len(first)} lengths and reference priors. One
    analysis admits that $\sigma$ is unknown. The other plugs in the sample's standard deviation
    as if it were the truth.
    """)


@app.cell
def _(first):
    unknown_sd = NormalInverseGamma.reference()
    admitted = unknown_sd.update(first).parameter.marginal("mean")

    known_sd = NormalKnownVariance.reference(noise_sd=first.std(ddof=1))
    plugged_in = known_sd.update(first).parameter
    mo.show_code()
    return admitted, plugged_in


@app.cell(hide_code=True)
def _(admitted, plugged_in):
    _ax = cj.plot_distribution(admitted, label="σ unknown: Student t")
    cj.plot_distribution(plugged_in, _ax, label="σ plugged in: Normal")
    _ax.set_xlabel("the saw's mean μ, in mm")
    honest, narrow = admitted.interval(0.95), plugged_in.interval(0.95)
    _ax
    return honest, narrow


@app.cell(hide_code=True)
def _(admitted, honest, narrow):
    mo.md(rf"""
    The t's 95% interval is {np.ptp(honest) / np.ptp(narrow) - 1:.0%} wider. The plugged-in
    interval claims 95%, but holds only {np.ptp(admitted.cdf(narrow)):.0%} of the t. The gap
    closes as the sample grows.

    The reference prior here is $p(\mu, \sigma^2) \propto 1 / \sigma^2$. It is **improper**: its
    area is infinite, so it is no distribution, and the library answers no questions from it until
    it has seen two different lengths. Its credible interval for $\mu$ is the classical t
    interval, number for number, though the two still mean different things.

    ## Check: one bad measurement

    A Normal has thin tails, so it takes a wild value very seriously. Suppose that someone types
    157.6 for the last length.
    """)


@app.cell
def _(lengths, prior):
    mistyped = np.append(lengths[:-1], 157.6)
    clean, spoiled = prior.update(lengths), prior.update(mistyped)
    report = cj.check(prior, mistyped, rng=0)
    mo.show_code(cj.plot_check(report, statistic="min"), position="above")
    return clean, report, spoiled


@app.cell(hide_code=True)
def _(clean, lengths, report, spoiled):
    mo.md(rf"""
    One slip in {len(lengths)} moves the posterior mean of $\mu$ from {clean.mean:.2f} to
    {spoiled.mean:.2f}, and the predictive's standard deviation from
    {clean.predictive().std():.2f} to {spoiled.predictive().std():.2f}. Even with that swollen
    variance, the replicates' shortest pencil is typically
    {np.median(report.replicated["min"]):.1f} mm, so the check on the minimum exposes the slip. A
    check on the standard deviation does not (its probability is {report.predictive_p["sd"]:.2f}),
    because the model has fitted itself to that. Check the features that the model was *not* tuned
    to match.
    """)


@app.cell(hide_code=True)
def _():
    _known = NormalKnownVariance(mean=170, sd=2, noise_sd=4).update(
        [172, 174, 176, 178] * 3
    )
    _both = NormalInverseGamma(mean=170, kappa=1, alpha=2, beta=3).update(
        [172, 174, 176]
    )
    exercises = [
        Exercise(
            r"Your prior for $\mu$ has mean 170 and standard deviation 2, and you know that "
            r"$\sigma = 4$. Twelve pencils average 175. What is the posterior mean? "
            "Give how far it is above 170.",
            _known.mean - 170,
            hint="The weights are the precisions, 1/2² and 12/4².",
            solution=f"The prior is worth 4 pencils against 12, so the mean is {_known.mean:g}.",
            mistakes={_known.mean: "That is the mean itself. Subtract 170."},
        ),
        Exercise(
            "What is the standard deviation of the next pencil's length?",
            _known.predictive().std(),
            hint="Add the posterior's variance to σ², and take the root.",
            solution=rf"It is the root of ${_known.sd**2:g} + 4^2$.",
            mistakes={
                _known.sd: "That is your doubt about μ alone.",
                _known.sd + 4: "Variances add. Standard deviations do not.",
            },
        ),
        Exercise(
            r"Now $\sigma$ is unknown, with $m = 170$, $\kappa = 1$, $\alpha = 2$ and $\beta = 3$. "
            r"You measure 172, 174 and 176. What is $\beta_n$?",
            _both.beta,
            hint="There are three terms: the prior's β, half of S, and the surprise in the mean.",
            solution=r"It is $3 + 8/2 + \frac{3}{4} \cdot 4^2 / 2$.",
            mistakes={
                7: "You left out the term for the distance from your guess."
            },
        ),
        Exercise(
            "You measure a million pencils. Which 95% interval stays wide?",
            "The interval for the next pencil",
            solution=r"It settles at about $\mu \pm 2 \sigma$, since the saw still varies.",
            mistakes={
                "The interval for μ": "Its width falls like one over the root of n.",
                "The interval for σ": "σ is not small, but your doubt about it is.",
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
