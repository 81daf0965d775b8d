import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Why conjugate priors exist")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy import special, stats

    import conjugate as cj
    from conjugate.domains import Interval, positive
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate_families import GammaPoisson

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 8. Why conjugate priors exist

    The Beta gained defects and good pencils. The Gamma gained jams and hours. Each time we
    guessed a prior, and the update turned out to be an addition. That was no luck. This lesson
    finds the reason, and turns it into a recipe for new models.

    ## One form for many likelihoods

    Take the logarithm of the Poisson probability, and sort its terms by what is in them:

    $$\log p(x \mid \theta) = (\log \theta) \cdot x - \theta - \log x!$$

    The unknown and the observation meet in one place only, and there they are multiplied. A
    model of this form is an **exponential family**:

    $$\log p(x \mid \theta) = \eta(\theta)\, T(x) - A(\theta) + \log h(x).$$

    $T$ is the **sufficient statistic**, and $\eta$ the **natural parameter**. $A$ is the **log
    partition function**, which makes the probabilities add up to 1. The **base measure** $h$
    holds whatever has no $\theta$ in it. The models of the first lessons all fit:

    | model | $T(x)$ | $\eta(\theta)$ | $A(\theta)$ |
    |---|---|---|---|
    | Bernoulli | $x$ | $\log \frac{\theta}{1 - \theta}$ | $-\log(1 - \theta)$ |
    | Poisson | $x$ | $\log \theta$ | $\theta$ |
    | exponential | $x$ | $-\theta$ | $-\log \theta$ |
    | Rayleigh | $x^2 / 2$ | $-\theta$ | $-\log \theta$ |
    | Normal, sd 1 | $x$ | $\theta$ | $\theta^2 / 2$ |

    ## Many observations, two numbers

    Multiplying likelihoods adds their logarithms. With $S = \sum T(x_i)$,

    $$p(x_1, \dots, x_n \mid \theta) \propto e^{\eta(\theta)\, S - n A(\theta)}.$$

    However many observations there are, the curve depends on them only through $S$ and $n$.
    Most models are not so kind. Below are two measurements, whose mean is always 0. Pull them
    apart, and compare Normal errors with **Cauchy** errors, whose tails are much heavier.
    """)


@app.cell(hide_code=True)
def _():
    gap = mo.ui.slider(0, 8, 1, value=6, label="gap", show_value=True)
    gap
    return (gap,)


@app.cell(hide_code=True)
def _(gap):
    grid, _pair = np.linspace(-7, 7, 561), np.array([-0.5, 0.5]) * gap.value
    _, _ax = plt.subplots(layout="constrained")
    likelihoods = {}
    for _name, _errors, _style in [
        ("Normal", stats.norm, {"color": "#0072B2"}),
        ("Cauchy", stats.cauchy, {"color": "#D55E00", "linestyle": "--"}),
    ]:
        _heights = _errors.pdf(_pair[:, None] - grid).prod(axis=0)
        likelihoods[_name] = _heights / _heights.max()
        _ax.plot(grid, likelihoods[_name], label=f"{_name} errors", **_style)
    _ax.plot(_pair, [0, 0], "ko", clip_on=False, label="measurements")
    _ax.set(xlabel="θ", ylabel="likelihood, over its peak", ylim=(0, 1.25))
    _ax.spines[["top", "right"]].set_visible(False)
    _ax.legend(frameon=False, loc="upper center", ncols=3)
    _ax
    return grid, likelihoods


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The Normal curve never moves, because the sum never changes. The Cauchy curve changes its
    whole shape, and has two peaks once the gap is more than 2. With $n$ measurements it can have
    $n$ peaks, and no fixed list of numbers can describe it.

    That is the rule. If the possible values of $x$ do not depend on $\theta$ and the density is
    smooth, only an exponential family can be summed up in a fixed number of statistics. This is
    the theorem of Pitman, Koopman and Darmois.

    ## Copy the likelihood

    Now choose a prior that has the likelihood's form, with two numbers of your own in place of
    $S$ and $n$:

    $$p(\theta) \propto e^{\eta(\theta)\, \tau - \nu A(\theta)}.$$

    Multiply it by the likelihood. The exponents add, and the form is the same again:

    $$\tau' = \tau + S, \qquad \nu' = \nu + n.$$

    That is the whole reason. A conjugate prior is the likelihood of **imagined data**: $\nu$
    observations, whose statistics add up to $\tau$. Updating puts the real data beside them.

    For the Poisson this prior is $\theta^{\tau} e^{-\nu \theta}$, which is the Gamma of lesson 3
    with $a = \tau + 1$ and $b = \nu$. Usually the curve has no name, and its area has no formula.
    But a computer can find an area, so the recipe works all the same. It fails only if the area
    is infinite, and the prior is then **improper**.

    ## A new model in ten lines

    Shops send a box of pencils back if it holds at least one defect. You count the defects in
    the returned boxes, and never see the others. The defects in a box are Poisson with mean
    $\theta$, but *your* counts are never 0. Divide by the probability $1 - e^{-\theta}$ of being
    returned:

    $$p(x \mid \theta) = \frac{\theta^x e^{-\theta}}{x!\,(1 - e^{-\theta})}, \quad x \ge 1.$$

    Take the logarithm and sort the terms. Only $A$ differs from the Poisson's: it is
    $\theta + \log(1 - e^{-\theta})$. Those four functions are all that the class needs.
    """)


@app.cell
def _():
    class ReturnedBox(cj.ExponentialFamily):
        observation = Interval(low=1, whole=True)
        unknown = positive

        def sufficient(self, x):
            return x

        def natural(self, theta):
            return np.log(theta)

        def log_partition(self, theta):
            return theta + np.log(-np.expm1(-theta))

        def log_base(self, x):
            return -special.gammaln(x + 1)

    mo.show_code()
    return (ReturnedBox,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    `np.expm1(t)` is $e^t - 1$, computed so that it stays accurate near 0, and
    `special.gammaln(x + 1)` is $\log x!$.

    For a prior, imagine some returned boxes that hold two defects on average. The data are the
    boxes that came back out of 100 simulated ones.
    """)


@app.cell(hide_code=True)
def _():
    imagined = mo.ui.slider(
        steps=[1, 2, 5, 10, 20, 50],
        value=2,
        label="imagined boxes",
        show_value=True,
        debounce=True,
    )
    imagined
    return (imagined,)


@app.cell
def _(ReturnedBox, imagined):
    true_mean = 0.8
    boxes = np.random.default_rng(1).poisson(true_mean, size=100)
    returned = boxes[boxes > 0]

    prior = ReturnedBox(total=2 * imagined.value, strength=imagined.value)
    posterior = prior.update(returned)
    mo.show_code(cj.plot_update(prior, returned), position="above")
    return posterior, prior, returned, true_mean


@app.cell(hide_code=True)
def _(posterior, prior, returned, true_mean):
    naive = GammaPoisson.reference().update(returned).parameter.interval(0.95)
    mo.md(rf"""
    The {len(returned)} returned boxes held {returned.sum()} defects. So $\tau$ goes from
    {prior.total:g} to {posterior.total:g}, and $\nu$ from {prior.strength:g}
    to {posterior.strength:g}. The posterior mean is {posterior.parameter.mean():.2f} defects a
    box, and the truth was {true_mean}. The more boxes you imagine, the further they pull the
    posterior from the likelihood.

    The plain Poisson model forgets the boxes that you never saw. Its 95% interval for the same
    counts runs from {naive[0]:.2f} to {naive[1]:.2f}, far above the truth.
    """)
    return (naive,)


@app.cell(hide_code=True)
def _(prior, returned):
    _working = cj.explain(prior, returned)
    mo.accordion({"The working for these boxes": mo.md(_working.markdown)})


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Your turn

    Pencils pass a test with probability $\theta$ each. You count how many pass before the first
    one fails:

    $$p(x \mid \theta) = \theta^x (1 - \theta), \quad x \ge 0.$$

    Sort its logarithm into the four functions on paper. Then open this lesson with `marimo edit`,
    and mend the one wrong line below. The test is that of any distribution: for each $\theta$,
    the probabilities must add up to 1.
    """)


@app.cell
def _():
    class Streak(cj.ExponentialFamily):
        observation = Interval(low=0, whole=True)
        unknown = Interval(0, 1, open=True)

        def sufficient(self, x):
            return x

        def natural(self, theta):
            return np.log(theta)

        def log_partition(self, theta):
            return np.log(1 - theta)

        def log_base(self, x):
            return 0 * x

    mo.show_code()
    return (Streak,)


@app.cell(hide_code=True)
def _(Streak):
    def total_probability(family, theta):
        belief, x = family.reference(), np.arange(2000.0)
        logs = belief.natural(theta) * belief.sufficient(x) + belief.log_base(x)
        return np.exp(logs - belief.log_partition(theta)).sum()

    totals = [total_probability(Streak, theta) for theta in (0.2, 0.5, 0.9)]
    mo.callout(
        "At θ = 0.2, 0.5 and 0.9 the probabilities add up to "
        "{:.4g}, {:.4g} and {:.4g}.".format(*totals),
        "success" if np.allclose(totals, 1) else "danger",
    )
    return total_probability, totals


@app.cell(hide_code=True)
def _(ReturnedBox):
    _updated = ReturnedBox(total=4, strength=2).update([1, 3, 1])
    exercises = [
        Exercise(
            r"A prior for the returned boxes has $\tau = 4$ and $\nu = 2$. Three boxes come back, "
            r"with 1, 3 and 1 defects. What is $\tau'$?",
            round(_updated.total),
            hint="Add the total of T(x) to τ.",
            solution=rf"And $\nu'$ is {_updated.strength:g}.",
            mistakes={7: "That adds the number of boxes, which goes to ν."},
        ),
        Exercise(
            r"For $p(x \mid \theta) = \theta^x (1 - \theta)$, what is $A(\theta)$?",
            "−log(1 − θ)",
            solution=r"The logarithm is $x \log \theta + \log(1 - \theta)$, and $A$ is subtracted.",
            mistakes={
                "log(1 − θ)": "Mind the sign: the general form subtracts A.",
                "log θ": "That multiplies x, so it is η.",
                "1 − θ": "Take the logarithm first.",
            },
        ),
        Exercise(
            r"For that model the conjugate prior is a Beta. Start from $\tau = \nu = 0$, and see "
            "streaks of 3 and 5. What is the posterior mean?",
            9 / 12,
            hint="The curve is θ to the power τ, times 1 − θ to the power ν.",
            solution=r"It is $\theta^8 (1 - \theta)^2$, which is Beta(9, 3).",
            mistakes={
                8 / 10: "That is its peak. A Beta's powers are α − 1 and β − 1."
            },
        ),
        Exercise(
            "Why has the centre of a Cauchy distribution no conjugate prior of this kind?",
            "No fixed list of statistics describes its likelihood",
            solution="Each new observation can add a peak, so the posterior keeps changing form.",
            mistakes={
                "Its likelihood has no named distribution": "Nor had that of the returned boxes.",
                "Bayes' rule does not hold for it": "Bayes' rule holds for every model.",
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
