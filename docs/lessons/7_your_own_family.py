import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Write your own family")

with app.setup:
    import marimo as mo
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy import stats

    import conjugate as cj
    from conjugate.domains import open_unit, positive
    from conjugate.probability import Beta, Gamma
    from conjugate.statistics import Sum
    from conjugate.teaching.exercises import Exercise, answer_boxes, worksheet
    from conjugate.testing import check_family

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 7. Write your own family

    So far, someone else had done the algebra. Now you derive a conjugate pair, write it as a
    class, get it wrong on purpose, and watch a law of probability catch the mistake.

    ## The algebra

    A drill bores the hole for a pencil's lead. It misses the centre by a Normal error in each of
    two directions, both with precision $\theta$. The distance $x$ from the centre then has a
    **Rayleigh** distribution:

    $$p(x \mid \theta) = \theta\, x\, e^{-\theta x^2 / 2}, \qquad x > 0.$$

    Finding the conjugate prior takes three moves.

    **Multiply the likelihoods, and drop what has no $\theta$ in it.**

    $$p(x_1, \dots, x_n \mid \theta) \propto \theta^{n} \exp\Big({-\theta \sum x_i^2 / 2}\Big).$$

    **See where the data enter.** They enter only through $n$ and $\sum x_i^2 / 2$. Those are the
    sufficient statistics, and both are sums over the observations.

    **Choose a prior of the same form.** A power of $\theta$ times an exponential is a Gamma, as
    in lesson 3. With a prior proportional to $\theta^{a - 1} e^{-b \theta}$,

    $$\theta \mid \text{data} \sim \mathrm{Gamma}\Big(a + n,\ b + \sum x_i^2 / 2\Big).$$

    Lesson 8 shows which likelihoods these three moves work for, and why.

    ## The class

    A family declares what values are allowed, and then says four things: what one observation
    contributes (`statistics`), how the totals change the belief (`absorb`), the distribution of
    the unknown (`parameter`), and that of an observation (`likelihood`).
    """)


@app.cell
def _():
    class GammaRayleigh(cj.ConjugatePair):
        """x ~ Rayleigh with precision theta, theta ~ Gamma(shape, rate)."""

        shape: float = cj.hyperparameter(positive)
        rate: float = cj.hyperparameter(positive)
        observation = positive

        def statistics(self, x):
            return {"n": Sum(1.0), "half_squares": Sum(x * x / 2)}

        def absorb(self, n, half_squares):
            return self.replace(
                shape=self.shape + n, rate=self.rate + half_squares
            )

        @property
        def parameter(self):
            return Gamma(self.shape, self.rate)

        def likelihood(self, theta):
            return stats.rayleigh(scale=theta**-0.5)

    mo.show_code()
    return (GammaRayleigh,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Updates, plots, predictions, checks and comparisons now work for it. Here are 20 simulated
    holes, in tenths of a millimetre.
    """)


@app.cell
def _(GammaRayleigh):
    true_precision = 4
    prior = GammaRayleigh(shape=2, rate=1)
    misses = np.random.default_rng(2).rayleigh(true_precision**-0.5, size=20)
    posterior = prior.update(misses)
    too_far = posterior.predictive().sf(1.5)
    mo.show_code(cj.plot_update(prior, misses), position="above")
    return misses, posterior, prior, too_far, true_precision


@app.cell(hide_code=True)
def _(posterior, too_far, true_precision):
    mo.md(rf"""
    The posterior mean of the precision is {posterior.parameter.mean():.2f}, and the truth
    was {true_precision}. The probability that the next hole misses by more than 1.5
    is {too_far:.4f}. We wrote no predictive, so the integrator found that.

    ## How do you know that it is right?

    A wrong update rarely crashes. It gives a smooth curve in the wrong place. But a right one has
    to obey certain laws, whatever the prior and the data, and a computer can try those on many
    examples. Among them:

    - Updating one observation at a time gives the same belief as updating all at once.
    - With no data, the belief stays as it was.
    - Posterior ÷ (prior × likelihood) is the same at every $\theta$. This is Bayes' rule, and the
      constant is $1 / p(\text{{data}})$.

    `check_family` tries such laws in turn. When one fails, it searches for a simple example that
    still fails, and reports that.
    """)


@app.cell
def _():
    def verdict(family):
        laws = [
            "batch_equals_incremental",
            "no_data_gives_the_prior",
            "bayes_rule",
        ]
        try:
            check_family(family, laws=laws, max_examples=10, decades=1)
        except AssertionError as report:
            return str(report)
        return None

    mo.show_code()
    return (verdict,)


@app.cell(hide_code=True)
def _(GammaRayleigh, verdict):
    def show(report):
        if report is None:
            return mo.callout(
                "All three laws hold on every example tried.", "success"
            )
        return mo.callout(mo.vstack(report.splitlines(), gap=0), "danger")

    own_report = verdict(GammaRayleigh)
    show(own_report)
    return (show,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    That is the verdict on our class. We use three laws and a few examples to keep this page
    quick; `check_family(GammaRayleigh)` alone runs them all.

    ## Make a mistake

    Each of these classes changes one line. Before you pick one, guess which law will catch it.
    """)


@app.cell
def _(GammaRayleigh):
    class LostHalf(GammaRayleigh):
        def statistics(self, x):
            return {"n": Sum(1.0), "half_squares": Sum(x * x)}

    class CountsOnce(GammaRayleigh):
        def absorb(self, n, half_squares):
            return self.replace(
                shape=self.shape + 1, rate=self.rate + half_squares
            )

    class ForgetsPrior(GammaRayleigh):
        def absorb(self, n, half_squares):
            return self.replace(shape=self.shape + n, rate=half_squares)

    class ScaleForPrecision(GammaRayleigh):
        def likelihood(self, theta):
            return stats.rayleigh(scale=theta)

    mo.show_code()
    return CountsOnce, ForgetsPrior, LostHalf, ScaleForPrecision


@app.cell(hide_code=True)
def _(CountsOnce, ForgetsPrior, LostHalf, ScaleForPrecision):
    mistakes = {
        it.__name__: it
        for it in [LostHalf, CountsOnce, ForgetsPrior, ScaleForPrecision]
    }
    mistake = mo.ui.radio(mistakes, value="LostHalf", label="the mistake")
    mistake
    return (mistake,)


@app.cell(hide_code=True)
def _(mistake, show, verdict):
    caught = verdict(mistake.value)
    show(caught)


@app.cell(hide_code=True)
def _(GammaRayleigh, misses, mistake, prior):
    thetas = np.array([2.0, 3.0, 4.0])

    def log_ratio(family):
        before = family(shape=prior.shape, rate=prior.rate)
        likelihood = (
            before.likelihood(thetas).logpdf(misses[:, None]).sum(axis=0)
        )
        after = before.update(misses)
        return (
            after.parameter.logpdf(thetas)
            - before.parameter.logpdf(thetas)
            - likelihood
        )

    _rows = [
        f"| `{family.__name__}` | "
        + " | ".join(f"{it:.4f}" for it in log_ratio(family))
        + " |"
        for family in [GammaRayleigh, mistake.value]
    ]
    _head = (
        "| family | " + " | ".join(f"θ = {theta:g}" for theta in thetas) + " |"
    )
    _words = (
        "You can apply Bayes' rule as a test by hand. This is the log of posterior ÷ (prior × "
        "likelihood) for our holes. It must be the same all along a row.\n"
    )
    mo.md("\n".join([_words, _head, "|---|---|---|---|", *_rows]))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    `LostHalf` is the instructive one. It is perfectly consistent with itself: one at a time or
    all at once, it reaches the same wrong answer. Only a law that compares the update with the
    *likelihood* can catch it.

    The laws show that your update matches your model, on the examples tried. They cannot show
    that your model matches the drill. That is the job of step 3 in lesson 1.

    ## Your turn

    A share $x$ between 0 and 1, such as the part of a plank that becomes pencils, has the density

    $$p(x \mid \theta) = \theta\, x^{\theta - 1}.$$

    Make the three moves on paper, and test your algebra in the exercises.

    Then turn it into code. Open this lesson with `marimo edit` in place of `marimo run`, run all
    its cells, and mend the cell below until the laws hold. One line is wrong.
    """)


@app.cell
def _():
    class GammaPower(cj.ConjugatePair):
        """p(x | theta) = theta x^(theta - 1), theta ~ Gamma(shape, rate)."""

        shape: float = cj.hyperparameter(positive)
        rate: float = cj.hyperparameter(positive)
        observation = open_unit

        def statistics(self, x):
            return {"n": Sum(1.0), "total": Sum(x)}

        def absorb(self, n, total):
            return self.replace(shape=self.shape + n, rate=self.rate + total)

        @property
        def parameter(self):
            return Gamma(self.shape, self.rate)

        def likelihood(self, theta):
            return Beta(theta, 1.0)

    mo.show_code()
    return (GammaPower,)


@app.cell(hide_code=True)
def _(GammaPower, show, verdict):
    your_report = verdict(GammaPower)
    show(your_report)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    A method gets many observations at once, as an array. So use NumPy's functions, such as
    `np.log`, and not those of `math`.

    To use a family of your own in the explorer, or to publish it, see "Writing a family" in the
    manual.
    """)


@app.cell(hide_code=True)
def _(GammaRayleigh):
    _drilled = GammaRayleigh(shape=2, rate=1).update([1, 2, 3])
    exercises = [
        Exercise(
            "The drill's prior is Gamma(2, 1), and three holes miss by 1, 2 and 3. What is the "
            "posterior mean of the precision?",
            _drilled.parameter.mean(),
            hint="The shape gains n, and the rate gains half the sum of the squares.",
            solution=f"The posterior is Gamma({_drilled.shape:g}, {_drilled.rate:g}).",
            mistakes={5 / 15: "That is the answer of LostHalf."},
        ),
        Exercise(
            r"For $p(x \mid \theta) = \theta\, x^{\theta - 1}$ with a Gamma prior, what does each "
            "observation add to the rate?",
            "−log x",
            solution=r"$x^{\theta - 1} \propto e^{-\theta (-\log x)}$, and $-\log x$ is positive.",
            mistakes={
                "x": "Write the power of x as an exponential first.",
                "log x": "Mind the sign: the Gamma's exponent is −bθ.",
                "1 − x": "That is close only for x near 1. Write the power of x as an exponential.",
            },
        ),
        Exercise(
            "In that model the prior is Gamma(2, 1), and you see 0.5 and 0.25. What is the "
            "posterior mean?",
            float((2 + 2) / (1 - np.log([0.5, 0.25]).sum())),
            hint="The shape gains 1 for each observation. Use natural logarithms.",
            solution=r"The posterior is $\mathrm{Gamma}(4,\ 1 + \log 8)$.",
            mistakes={
                4 / 1.75: "That is the answer of the class before it is mended."
            },
        ),
        Exercise(
            "A family counts every observation twice. Which law catches it?",
            "Bayes' rule",
            solution="Its posterior has the likelihood squared, so the ratio still depends on θ.",
            mistakes={
                "One at a time equals all at once": "Both ways count everything twice, and agree.",
                "With no data, the belief stays as it was": "Twice nothing is nothing.",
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
