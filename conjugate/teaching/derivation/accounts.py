"""What can be said of any update, with no text from its family."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.domains import Category
from conjugate.errors import ConjugateError
from conjugate.notation import (
    DIGITS,
    SHOWN,
    Math,
    call,
    fill,
    listing,
    number,
    symbol,
    typed,
    written,
)
from conjugate.probability import Compound, Univariate
from conjugate.teaching import rounding
from conjugate.teaching.derivation.page import (
    DATA,
    EQUALS,
    FOLLOWS,
    PROPORTIONAL,
    Line,
    display,
    equal,
    given,
    label,
    p,
    say,
)
from conjugate.teaching.derivation.working import Working, flattened
from conjugate.tools import Rows

THETA, X = symbol("theta"), symbol("x")
_INTEGRAL = Math("∫ #1 · #2 d#3", r"\int #1\,#2\,\mathrm{d}#3")
_SUM = Math("Σ_#3 #1 · #2", r"\sum_{#3} #1\,#2")


def model(prior: ConjugatePair) -> list[Line]:
    """The prior, as the family gives it."""
    rows = [(typed("prior"), EQUALS, fields_of(prior))]
    if prior.is_proper:
        rows.append((THETA, FOLLOWS, law(prior.parameter)))
    words = "Each observation x has a likelihood ", p(X, THETA), ", and ", THETA, " has a prior:"
    return [say(*words), display(*rows)]


def caveats(prior: ConjugatePair) -> list[Line]:
    """What a reader must know besides the model's formulas."""
    lines = []
    if labels := prior.known.get("labels"):
        lines.append(say("The categories, in order from 0, are ", *_labels(labels), "."))
    if not prior.is_proper:
        lines.append(
            say(
                "This prior is improper: no constant makes it integrate to 1. The algebra needs "
                "no such constant, and the posterior may still be proper."
            )
        )
    return lines


def data(working: Working) -> list[Line]:
    """How many rows there are, and the first few."""
    blocks, prior = working.blocks, working.prior
    if blocks is None:
        return [say("The data come as a summary, whose sums count each row by its weight.")]
    size = sum(map(len, blocks))
    words: list[Any] = [f"There are {size:,} rows" if size > 1 else "There is one row"]
    if working.weighted:
        words += [", with weights ", symbol("w"), " that add up to ", number(working.count)]
    heads = [it[:SHOWN] for it in blocks if len(it)][:SHOWN]
    columns = {name: [it.covariates[name] for it in heads] for name in heads[0].covariates}
    if working.weighted:
        columns["w"] = [1.0 if it.weights is None else it.weights for it in heads]
    if isinstance(prior.observation, Category) and (labels := prior.known.get("labels")):
        names = [labels[int(it)] for head in heads for it in head.x]
        words += [": ", *_labels(names, size)]
    else:
        columns = {"x": [it.x for it in heads]} | columns
    rows = [(symbol(name), EQUALS, _column(it, heads, size)) for name, it in columns.items()]
    return [say(*words, "."), *([display(*rows)] if rows else [])]


def _column(pieces: Sequence[Any], heads: Sequence[Rows], size: int) -> Math:
    if all(type(it) is float and it == pieces[0] for it in pieces):
        return fill("#1 in every row", r"#1 \text{ in every row}", number(pieces[0]))
    whole = [
        np.full(len(head), it) if type(it) is float else it
        for it, head in zip(pieces, heads, strict=True)
    ]
    values = list(np.concatenate(whole))
    if np.ndim(values[0]) and size > 3:  # vectors fill a line sooner
        return fill("#1, ...", r"#1,\ \ldots", listing(values[:3]))
    return listing(values, size)


def _labels(labels: Sequence[Any], length: int | None = None) -> list[str | Line]:
    pieces: list[str | Line] = [it for name in labels[:SHOWN] for it in (", ", label(name))]
    return pieces[1:] + [" and so on"] * ((length or len(labels)) > SHOWN)


def statistics(working: Working) -> Line:
    """The statistics under the family's names for them."""
    figures = flattened(working.statistics)
    return display(*[(typed(name), EQUALS, written(it)) for name, it in figures.items()])


def updates(working: Working) -> list[Line]:
    """Bayes' rule, and what it did to each hyperparameter."""
    product = fill("#1 · #2", r"#1\,#2", p(THETA), p(DATA, THETA))
    return [
        display((p(THETA, DATA), PROPORTIONAL, product)),
        say("The prior is conjugate: this product has its form, with new values."),
        changes(working),
    ]


def changes(working: Working) -> Line:
    """Each hyperparameter, before and after."""
    rows = []
    for field in working.prior.schema.hyperparameters.values():
        before, after = (getattr(it, field.keyword) for it in (working.prior, working.posterior))
        change = fill("#1 → #2", r"#1 \to #2", written(before), written(after))
        rows.append((symbol(field.keyword), Math(":", r"\colon"), change))
    return display(*rows)


def fields_of(belief: ConjugatePair) -> Math:
    """A belief as its constructor would be called. Labels are listed elsewhere."""
    names = [it.keyword for it in belief.schema.fields.values() if it.keyword != "labels"]
    return call(belief.schema.name, {name: getattr(belief, name) for name in names})


def law(distribution: Any) -> Math:
    """A distribution by name, without its labels."""
    if "labels" not in distribution.parameters:
        return written(distribution)
    names = [it for it in distribution.parameters if it != "labels"]
    return call(type(distribution).__name__, {it: getattr(distribution, it) for it in names})


def marginals(distribution: Any, name: Math | Line = THETA) -> list[tuple[Math | Line, Any]]:
    """Each unknown with its own distribution."""
    if not isinstance(names := distribution.centre(), dict):
        return [(name, distribution)]
    parts = [marginals(distribution.marginal(it), label(it)) for it in names]
    return [it for part in parts for it in part]


def figures(name: str | Math | Line, distribution: Any) -> list[Line]:
    """A sentence with the mean and a 95% interval, as far as the distribution can give them."""
    try:
        if not isinstance(distribution, Univariate):
            return [say("The mean of ", name, *_mean(distribution), ".")]
        if "labels" in distribution.parameters:  # categories have neither
            return []
        if distribution.discrete and distribution.support() == (0, 1):
            return [
                say(
                    name,
                    " is 1 with probability ",
                    number(np.exp(distribution.log_density(1.0))),
                    ".",
                )
            ]
        ends = distribution.interval(0.95)
        digits = max(DIGITS, rounding.digits(*ends))
        low, high = (number(it, digits) for it in ends)
        interval = ". Its central 95% interval runs from ", low, " to ", high, "."
        return [say("The mean of ", name, *_mean(distribution, digits), *interval)]
    except ConjugateError:
        return []


def _mean(distribution: Any, digits: int = DIGITS) -> list[str | Math]:
    mean = distribution.mean()
    if np.isfinite(mean).all():
        return [" is ", written(mean) if np.ndim(mean) else number(mean, digits)]
    return [" does not exist" if np.isnan(mean).any() else " is infinite"]


def shift(working: Working, unknown: Math | None) -> list[Line]:
    """How far the data moved the belief: true where no weighted average is."""
    if not working.prior.is_proper:
        return [say("An improper prior has no mean to be averaged with the data.")]
    (name, before), (_, after) = (
        marginals(it.parameter)[0] for it in (working.prior, working.posterior)
    )
    try:
        was, now = _mean(before), _mean(after)
    except ConjugateError:
        return []
    return [
        say("Before the data, the mean of ", unknown or name, *was, ". After them, it", *now, ".")
    ]


def log_evidence(working: Working) -> list[Line]:
    """The constant that Bayes' rule divides by, if the rows are at hand."""
    if working.blocks is None or not working.prior.is_proper or not working.count:
        return []
    try:
        value = number(tools.log_evidence(working.prior, working.blocks))
    except ConjugateError:
        return []
    stated = equal(fill("log #1", r"\log #1", p(DATA)), value)
    total = "sum of" if working.prior.parameter.discrete else "area under"
    return [say(f"The {total} prior × likelihood is the evidence: ", stated, ".")]


def predictive(working: Working, unknown: Math, result: Math | None = None) -> list[Line]:
    """The distribution of one more observation. ``result`` is its density as a formula."""
    posterior = working.posterior
    average = _SUM if posterior.parameter.discrete else _INTEGRAL
    inside = fill(*average, p(X, unknown), p(unknown, DATA), _differential(unknown))
    rows = [(p(X, DATA), EQUALS, inside), *([(None, EQUALS, result)] if result else [])]
    lines = [
        say("For one more ", X, ", average the likelihood over the posterior:"),
        display(*rows),
    ]
    covariates, copied = _next_covariates(working)
    if absent := [name for name in posterior.covariates if name not in covariates]:
        call_text = f"posterior.predictive({', '.join(f'{it}=...' for it in absent)})"
        return [*lines, say("It depends on the new row: ask ", label(call_text), ".")]
    try:
        distribution = posterior.predictive(**covariates)
    except ConjugateError as error:
        return [*lines, say("It cannot be computed here: ", label(error))]
    if covariates:
        settings = listing([equal(symbol(name), written(it)) for name, it in covariates.items()])
        lines.append(say("Take ", settings, ", as in the last row" * copied, "."))
    if not isinstance(distribution, Compound):
        lines.append(display((given(X, DATA), FOLLOWS, law(distribution))))
    elif not result:
        lines.append(say("The family gives no closed form, so this is computed numerically."))
    return lines + figures(X, distribution)


def _differential(unknown: Math) -> Math:
    return fill("(#1)", "(#1)", unknown) if "," in unknown.plain else unknown


def _next_covariates(working: Working) -> tuple[dict[str, Any], bool]:
    """Defaults, or if a covariate has none, those of the last row; and which of the two."""
    prior = working.prior
    defaults = {
        name: prior.known[it.default] if isinstance(it.default, str) else float(it.default)
        for name, it in prior.covariates.items()
        if it.default is not None and not callable(it.default)
    }
    filled = [it for it in working.blocks or () if len(it)]
    if len(defaults) == len(prior.covariates) or not filled:
        return defaults, False
    last = filled[-1].covariates
    return {name: it if type(it) is float else it[-1] for name, it in last.items()}, True
