import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Counts and waiting times")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np

    import conjugate as cj
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import GammaExponential, GammaPoisson

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 3. Counts and waiting times

    A machine in the pencil factory jams now and then, at an unknown rate of $\theta$ jams an
    hour. You can learn about that rate by counting the jams in a stretch of time, or by timing
    the waits between them. This lesson does both, and finds that they come to the same thing. All
    its data are simulated.

    ## Counting

    Suppose that a jam is as likely at one moment as at any other, whatever has happened before.
    Then the number of jams in $t$ hours has a **Poisson** distribution with mean $\theta t$. The
    time $t$ is called the **exposure**.

    $$p(x \mid \theta) = \frac{(\theta t)^x e^{-\theta t}}{x!} \;\propto\; \theta^x e^{-\theta t}.$$

    To find a conjugate prior, copy the likelihood's form: a power of $\theta$ times an
    exponential in $\theta$. That is the **Gamma** distribution, with shape $a$, rate $b$, mean
    $a / b$ and variance $a / b^2$:

    $$p(\theta) = \frac{b^a}{\Gamma(a)}\, \theta^{a - 1} e^{-b \theta}.$$

    The Gamma's "rate" $b$ is a number of hours. It is not the rate of jams, which is $\theta$.

    Multiply it by the likelihood of each count. The powers of $\theta$ add, and so do the times:

    $$\theta \mid \text{data} \sim \mathrm{Gamma}\Big(a + \sum x_i,\ b + \sum t_i\Big).$$

    So the prior is worth $a$ jams in $b$ hours. The machine's makers say that it jams about once
    in four hours, and we trust that as much as one eight-hour shift of watching. Then we watch
    ten shifts of different lengths.
    """)


@app.cell
def _():
    prior = GammaPoisson.from_mean(0.25, strength=8)

    true_rate = 0.5
    hours = np.array([8, 8, 4, 8, 12, 8, 4, 8, 12, 8])
    jams = np.random.default_rng(3).poisson(true_rate * hours)

    posterior = prior.update(jams, exposure=hours)
    mo.show_code()
    return hours, jams, posterior, prior, true_rate


@app.cell(hide_code=True)
def _(hours, jams, prior):
    cj.plot_update(prior, jams, exposure=hours)


@app.cell(hide_code=True)
def _(posterior):
    low, high = posterior.parameter.interval(0.95)
    return high, low


@app.cell(hide_code=True)
def _(high, hours, jams, low, posterior, prior, true_rate):
    mo.md(rf"""
    The counts were {", ".join(map(str, jams))}: in all, {jams.sum()} jams in {hours.sum()} hours.
    They take us from `{prior}` to `{posterior}`. The posterior mean is
    {posterior.parameter.mean():.3f} jams an hour, with a 95% credible interval from {low:.3f}
    to {high:.3f}. The simulation's true rate was {true_rate}.
    """)


@app.cell(hide_code=True)
def _(hours, jams, prior):
    _working = cj.explain(prior, jams, exposure=hours)
    mo.accordion({"The working for these counts": mo.md(_working.markdown)})


@app.cell(hide_code=True)
def _(shift):
    mo.md(rf"""
    ### Tomorrow's shift

    Averaging the Poisson over the posterior gives the predictive, a **negative binomial**
    distribution. For an eight-hour shift its mean is {shift.mean():.2f} and its
    variance {shift.var():.2f}. A Poisson's variance equals its mean; the excess here is our doubt
    about $\theta$. The probability of eight or more jams is {shift.sf(7):.3f}.
    """)


@app.cell
def _(posterior):
    shift = posterior.predictive(exposure=8)
    ax = cj.plot_distribution(shift, label="predictive", above=7)
    ax.set_xlabel("jams in an eight-hour shift")
    mo.show_code(ax, position="above")
    return (shift,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Waiting

    The wait for the next jam is longer than $x$ hours just when those hours hold no jam. The
    Poisson formula gives that a probability of $e^{-\theta x}$. So the wait has an
    **exponential** distribution, with mean $1 / \theta$ and density

    $$p(x \mid \theta) = \theta\, e^{-\theta x}.$$

    As a function of $\theta$, this is the likelihood of one jam in an exposure of $x$. The same
    Gamma prior is conjugate: each wait adds 1 to $a$, and its length to $b$. One
    observer times twelve waits. Another only notes that there were twelve jams, and how long that
    took in all.
    """)


@app.cell
def _(prior, true_rate):
    waits = np.random.default_rng(5).exponential(1 / true_rate, size=12)

    waiting_prior = GammaExponential(shape=prior.shape, rate=prior.rate)
    timed = waiting_prior.update(waits)
    counted = prior.update(len(waits), exposure=waits.sum())
    mo.show_code()
    return counted, timed, waiting_prior


@app.cell(hide_code=True)
def _(counted, timed):
    mo.md(rf"""
    The first ends with Gamma({timed.shape:g}, {timed.rate:.4f}), and the second with
    Gamma({counted.shape:g}, {counted.rate:.4f}). Likelihoods that differ only by a constant
    factor give the same posterior. It does not matter whether you fixed the time and counted the
    jams, or fixed the jams and measured the time.

    ## Waits that have not ended

    Now start 60 such machines together, note when each first jams, and go home after a while.
    Some are still running when you leave. Their waits are **censored**: you know only that they
    are longer than the time $c$ that you stayed.

    That is still information. Its likelihood is the probability of lasting so long,
    $e^{{-\theta c}}$, which adds $c$ to $b$ and nothing to $a$. Two shortcuts are
    tempting: to drop these machines, or to record them as jamming when you left. Try both, and
    change how long you stay.
    """)


@app.cell(hide_code=True)
def _():
    stay = mo.ui.slider(
        0.5, 6, 0.5, value=2, label="hours that you stay", show_value=True
    )
    stay
    return (stay,)


@app.cell
def _(stay, true_rate, waiting_prior):
    lives = np.random.default_rng(282).exponential(1 / true_rate, size=60)
    running = lives > stay.value
    seen = np.minimum(lives, stay.value)

    beliefs = {
        "censored": waiting_prior.update(seen, censored=running),
        "dropped": waiting_prior.update(seen[~running]),
        "recorded as jams": waiting_prior.update(seen),
    }
    mo.show_code()
    return beliefs, lives, running


@app.cell(hide_code=True)
def _(beliefs, true_rate):
    _ax = None
    for _name, _belief in beliefs.items():
        _ax = cj.plot_distribution(_belief, _ax, label=_name)
    _ax.axvline(true_rate, color="black", linestyle=":", label="true rate")
    _ax.set_xlabel("θ, in jams an hour")
    _ax.legend(frameon=False)
    means = {name: belief.parameter.mean() for name, belief in beliefs.items()}
    _ax
    return (means,)


@app.cell(hide_code=True)
def _(lives, means, running):
    mo.md(rf"""
    Machines still running when you leave: {running.sum()} of {len(lives)}. Treating them as
    censored gives a posterior mean of {means["censored"]:.2f}. Dropping them gives
    {means["dropped"]:.2f}, since it throws away hours without a jam. Recording them as jams gives
    {means["recorded as jams"]:.2f}, since it invents jams. Whenever any machine is still running,
    both shortcuts push the estimate of $\theta$ up. After a long stay the push is small, and in
    another sample it might happen to cancel a chance error.

    ## Check: is there just one rate?

    The Poisson model has no separate knob for spread. If the machine has good days and bad days,
    the counts vary more than it allows. Here are 40 shifts in which the rate changes from one to
    the next.
    """)


@app.cell
def _(prior):
    _rng = np.random.default_rng(2)
    moody = _rng.poisson(8 * _rng.choice([0.15, 0.85], size=40))
    report = cj.check(prior, moody, exposure=8, rng=0)
    mo.show_code(cj.plot_check(report, statistic="sd"), position="above")
    return (report,)


@app.cell(hide_code=True)
def _(report):
    mo.md(rf"""
    The counts have a standard deviation of {report.observed["sd"]:.2f}, and the model's
    replicates about {np.median(report.replicated["sd"]):.2f}. This is **overdispersion**, and
    real counts often have it. The posterior gives no sign of trouble: it is as narrow as ever,
    and narrower than these data justify. Lesson 6 shows a remedy, which is to give each group its
    own rate.
    """)


@app.cell(hide_code=True)
def _():
    _counted = GammaPoisson(shape=2, rate=8).update([3, 7], exposure=[4, 12])
    _timed = GammaExponential(shape=2, rate=8).update(
        [1, 3, 4], censored=[False, False, True]
    )
    exercises = [
        Exercise(
            "Your prior is Gamma(2, 8). You see 3 jams in a shift of 4 hours, and 7 in one of 12. "
            "What is the posterior mean, in jams an hour?",
            _counted.parameter.mean(),
            hint="Add the jams to a and the hours to b, then divide.",
            solution=f"The posterior is Gamma({_counted.shape:g}, {_counted.rate:g}).",
            mistakes={
                12 / 10: "b gains the hours, not the number of shifts.",
                10 / 16: "That leaves out the prior.",
            },
        ),
        Exercise(
            "Start again from Gamma(2, 8). Two machines jam after 1 and 3 hours, and a third is "
            "still running after 4. What is the posterior mean?",
            _timed.parameter.mean(),
            hint="Count the jams that happened, and all the hours that were watched.",
            solution=f"The posterior is Gamma({_timed.shape:g}, {_timed.rate:g}).",
            mistakes={
                4 / 12: "You dropped the third machine, but its 4 hours count.",
                5 / 16: "The third machine has not jammed.",
            },
        ),
        Exercise(
            "With that posterior, what is the probability that a machine runs for 4 hours with no "
            r"jam? Average $e^{-4 \theta}$ over the Gamma.",
            _timed.predictive().sf(4),
            hint="The integral is a Gamma's normaliser, with b + 4 in place of b.",
            solution=r"It is $\big(b / (b + 4)\big)^a$.",
            mistakes={
                float(
                    np.exp(-4 * _timed.parameter.mean())
                ): "That plugs in the mean of θ, and "
                "ignores your doubt about it."
            },
        ),
        Exercise(
            "You switch from hours to minutes. Which prior says the same as Gamma(2, 8)?",
            "Gamma(2, 480)",
            solution="It is still worth 2 jams, now in 480 minutes.",
            mistakes={
                "Gamma(120, 8)": "The shape counts jams, which have no unit of time.",
                "Gamma(2, 8)": "That would now mean 2 jams in 8 minutes.",
                "Gamma(120, 480)": "That still has a mean of 0.25, and now per minute.",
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
