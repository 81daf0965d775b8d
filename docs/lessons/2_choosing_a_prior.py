import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Choosing a prior")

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
    # 2. Choosing a prior, and how much it matters

    In lesson 1 we took Beta(5, 5) for a factory's share $\theta$ of defective pencils, found 4
    defects in 30, and asked whether $\theta < 0.3$. Another buyer would have started elsewhere.
    This lesson shows how to turn what you know into a prior, and how to find out whether the
    choice changes the answer.

    ## A prior is worth some number of observations

    Write $m = \alpha / (\alpha + \beta)$ for the prior's mean, and $s = \alpha + \beta$ for its
    **strength**. After $k$ defects in $n$ pencils, the posterior mean is

    $$\frac{\alpha + k}{s + n} = \frac{s}{s + n} \cdot m + \frac{n}{s + n} \cdot \frac{k}{n}.$$

    It is a weighted average of what you expected and what you saw, in which the prior counts as
    $s$ pencils. So one way to choose a prior is to answer two questions. What is your best guess?
    And how many pencils would you have to test before you trusted them as much as the guess?
    """)


@app.cell(hide_code=True)
def _():
    guess = mo.ui.slider(
        0.05, 0.95, 0.05, value=0.5, label="best guess", show_value=True
    )
    strength = mo.ui.slider(
        steps=[1, 2, 5, 10, 20, 30, 50, 100, 300],
        value=10,
        label="strength",
        show_value=True,
    )
    mo.hstack([guess, strength], justify="start", gap=2, wrap=True)
    return guess, strength


@app.cell(hide_code=True)
def _():
    k, n = 4, 30
    return k, n


@app.cell
def _(guess, k, n, strength):
    yours = BetaBernoulli.from_mean(guess.value, strength.value)
    mo.show_code(cj.plot_update(yours, k, trials=n), position="above")
    return (yours,)


@app.cell(hide_code=True)
def _(guess, k, n, strength, yours):
    mo.md(rf"""
    This prior has {strength.value / (strength.value + n):.0%} of the weight. The posterior mean
    is {yours.update(k, trials=n).parameter.mean():.3f}, between your guess of {guess.value:.2f}
    and the sample's {k / n:.3f}.

    ## Three other ways to choose

    **From a range.** People often find a range easier to give than a strength. A colleague says
    that nine factories in ten have between 5% and 35% defects. One Beta has 5% of its area on
    each side of that range.

    **From a convention.** A **reference prior** is a standard choice that leaves as much as it
    can to the data. For a share it is Jeffreys' Beta(1/2, 1/2). The flat Beta(1, 1) is also
    common. Neither is free of opinion: a prior that is flat in $\theta$ is not flat in
    $\theta^2$, or in the odds.

    **From similar cases.** With records of many factories, you can estimate the prior. Lesson 6
    does that.
    """)


@app.cell
def _():
    priors = {
        "reference": BetaBernoulli.reference(),
        "flat": BetaBernoulli(alpha=1, beta=1),
        "colleague": BetaBernoulli.from_interval(0.05, 0.35, mass=0.9),
        "wary": BetaBernoulli(alpha=5, beta=5),
        "stubborn": BetaBernoulli(alpha=50, beta=50),
    }
    mo.show_code()
    return (priors,)


@app.cell(hide_code=True)
def _(n, priors):
    colleague = priors["colleague"]
    expected = {
        name: prior.predictive(trials=n).interval(0.9)
        for name, prior in priors.items()
    }
    return colleague, expected


@app.cell(hide_code=True)
def _(colleague, expected, n):
    mo.md(rf"""
    The colleague's range turns out to mean Beta({colleague.alpha:.2f}, {colleague.beta:.2f}),
    which is worth about {colleague.alpha + colleague.beta:.0f} pencils.

    Before you use a prior, ask what data it expects. Its predictive, before any update, is the
    **prior predictive**. In {n} pencils, the colleague is at least 90% sure of
    {expected["colleague"][0]:.0f} to {expected["colleague"][1]:.0f} defects, and the stubborn
    buyer of {expected["stubborn"][0]:.0f} to {expected["stubborn"][1]:.0f}. If you would not bet
    on such a range, that prior is not yours.

    ## Does the choice matter?

    There is no need to argue about it. Ask the same question under every prior that a reasonable
    person might hold.
    """)


@app.cell
def _(k, n, priors):
    def worth_ordering(belief):
        return belief.parameter.cdf(0.3)

    few = cj.sensitivity(priors, k, worth_ordering, trials=n)
    mo.show_code(few, position="above")
    return (worth_ordering,)


@app.cell(hide_code=True)
def _(k, n, priors, worth_ordering):
    sizes = n * np.arange(11)
    paths = {
        name: worth_ordering(prior.update_each(sizes * k // n, trials=sizes))
        for name, prior in priors.items()
    }
    agreed = sizes[np.min(list(paths.values()), axis=0) > 0.95][0]
    return agreed, paths, sizes


@app.cell(hide_code=True)
def _(agreed, k, n, paths):
    mo.md(rf"""
    Suppose that you order only when you are 95% sure. The reference prior gives
    {paths["reference"][1]:.3f}, and says order. The wary one gives {paths["wary"][1]:.3f}, and
    says not yet. So with {n} pencils the prior decides, and an honest report says so.

    The remedy is more data. Below, the share of defects stays at {k} in {n} while the sample
    grows. By {agreed} pencils all five buyers would order.
    """)


@app.cell(hide_code=True)
def _(paths, sizes):
    _, _ax = plt.subplots(layout="constrained")
    _colours = ["#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00"]
    for _name, _colour, _mark in zip(paths, _colours, "os^Dv", strict=True):
        _ax.plot(
            sizes,
            paths[_name],
            color=_colour,
            marker=_mark,
            markersize=4,
            label=_name,
        )
    _ax.axhline(0.95, color="grey", linewidth=0.8)
    _ax.set(xlabel="pencils tested", ylabel="P(θ < 0.3)")
    _ax.spines[["top", "right"]].set_visible(False)
    _ax.legend(frameon=False, loc="lower right")
    _ax


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Data can overcome any of these priors, because none of them rules anything out. But the
    posterior is the prior *times* the likelihood, so a range of values with prior probability 0
    stays at 0 for ever.

    ## When the prior is simply wrong

    The stubborn prior has mean 0.5 and is worth 100 pencils. Its posterior is a narrow curve in a
    place that neither the prior nor the data favour.
    """)


@app.cell
def _(k, n, priors):
    stubborn = priors["stubborn"]
    mo.show_code(cj.plot_update(stubborn, k, trials=n), position="above")
    return (stubborn,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    A single Beta always compromises in this way, however sharp the conflict. A person would say
    "perhaps this is not the kind of factory that I had in mind". A **mixture** can say that too.
    Give the stubborn opinion a probability of 0.9, and keep 0.1 for "anything is possible". The
    data then update each part, and also move probability towards the part that predicted them
    better.
    """)


@app.cell
def _(k, n, priors, stubborn):
    hedged = cj.Mixture(
        components=[stubborn, priors["flat"]], probabilities=[0.9, 0.1]
    )
    second_thoughts = hedged.update(k, trials=n)
    mo.show_code(cj.plot_update(hedged, k, trials=n), position="above")
    return (second_thoughts,)


@app.cell(hide_code=True)
def _(k, n, priors):
    evidence = {
        name: np.exp(prior.log_evidence(k, trials=n))
        for name, prior in priors.items()
    }
    factor = evidence["flat"] / evidence["stubborn"]
    return evidence, factor


@app.cell(hide_code=True)
def _(evidence, factor, k, n, paths, second_thoughts, worth_ordering):
    mo.md(rf"""
    How well a prior predicted the data is its **evidence**, $p(\text{{data}})$, the bottom of
    Bayes' rule. The flat prior gave {k} defects in {n} a probability of {evidence["flat"]:.3g},
    and the stubborn one {evidence["stubborn"]:.3g}. Their ratio, {factor:.0f}, is a **Bayes
    factor**. It multiplies the odds, so the flat part goes from odds of 1 to 9 to a probability
    of {second_thoughts.probabilities[1]:.3f}. Now $P(\theta < 0.3)$ is
    {worth_ordering(second_thoughts):.3f}, where the stubborn prior alone
    gave {paths["stubborn"][1]:.3f}.

    ## Where the prior never washes out

    MacKay (*Information Theory, Inference, and Learning Algorithms*, 2003) discusses a euro coin
    that came up heads 140 times in 250 spins. Is it biased? "Fair" means $\theta = 0.5$ exactly.
    "Biased" needs a prior that says *how* biased, and the Bayes factor depends on it.
    """)


@app.cell
def _():
    biases = {
        size: BetaBernoulli(alpha=size, beta=size)
        for size in [0.1, 1, 50, 1000]
    }
    for_bias = {
        size: np.exp(cj.log_bayes_factor(bias, 140, against=0.5, trials=250))
        for size, bias in biases.items()
    }
    mo.show_code()
    return biases, for_bias


@app.cell(hide_code=True)
def _(biases, for_bias):
    _rows = [
        f"| Beta({size:g}, {size:g}) | {bias.update(140, trials=250).parameter.mean():.3f} "
        f"| {for_bias[size]:.3g} |"
        for size, bias in biases.items()
    ]
    _head = (
        '| prior for "biased" | posterior mean | Bayes factor for "biased" |'
    )
    mo.md("\n".join([_head, "|---|---|---|", *_rows]))


@app.cell(hide_code=True)
def _(for_bias):
    mo.md(rf"""
    The first two priors give nearly the same estimate, yet their Bayes factors differ
    {for_bias[1] / for_bias[0.1]:.1f}-fold, and more spins would not close that gap. A vague prior
    spreads its bets over results that never happen, and the evidence charges it for them. Even
    the best of these priors favours "biased" by only {max(for_bias.values()):.1f} to 1.

    So a vague prior is usually harmless when you estimate from plenty of data, but not when you
    compare models.
    """)


@app.cell(hide_code=True)
def _(priors):
    _prior = BetaBernoulli.from_mean(0.2, 40)
    _flat = priors["flat"]
    exercises = [
        Exercise(
            r"Your best guess is 0.2, and it is worth 40 pencils. What is your prior's $\alpha$?",
            round(_prior.alpha),
            hint="The mean is α / (α + β), and the strength is α + β.",
            solution=f"The prior is Beta({_prior.alpha:g}, {_prior.beta:g}).",
            mistakes={round(_prior.beta): "That is β."},
        ),
        Exercise(
            "With that prior you find 24 defects in 60 pencils. What is the posterior mean?",
            _prior.update(24, trials=60).parameter.mean(),
            hint="Average 0.2 and 24/60, with weights of 40 and 60.",
            solution="The data have 60 parts of the weight, and the prior 40.",
            mistakes={0.3: "The prior and the data do not have equal weights."},
        ),
        Exercise(
            "Five pencils in a row are good. What is the Bayes factor for the flat prior against "
            r"$\theta = 0.5$ exactly?",
            float(np.exp(cj.log_bayes_factor(_flat, [0] * 5, against=0.5))),
            hint="Under the flat prior, the evidence is the area under (1 − θ)⁵.",
            solution=r"It is $\int_0^1 (1 - \theta)^5 d\theta$, divided by $0.5^5$.",
            mistakes={
                6
                / 32: "That is upside down: the flat prior's evidence goes on top."
            },
        ),
        Exercise(
            "Two reasonable priors lead to opposite decisions. What should you do?",
            "Report both, and get more data if the decision is worth it.",
            solution="The disagreement is a finding: these data do not settle the question.",
            mistakes={
                "Keep the one that gives the decision you hoped for.": "Then your hopes have "
                "decided, and the analysis hides it.",
                "Switch to the flat prior, which assumes nothing.": "The flat prior is an "
                "assumption too: it makes a share above 0.9 as likely as one below 0.1.",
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
