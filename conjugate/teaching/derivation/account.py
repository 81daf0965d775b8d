"""The order in which an update is told, and what can be said of it with no text from its family."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.domains import Category
from conjugate.errors import ConjugateError, KeywordError
from conjugate.notation import DIGITS, SHOWN, Math, listing, number, symbol, typed, written
from conjugate.probability import Compound, FromKernel, Univariate
from conjugate.statistics import Bundle, LeastSquares, Moments, Triangle, VectorMoments
from conjugate.teaching import rounding
from conjugate.teaching.derivation.page import Line, Step, display, equation, labels, math, say
from conjugate.tools import Rows

DRAWS = 4000


@attrs.frozen(slots=False, eq=False)
class Account:
    """One update. A subclass says more where it knows more.

    ``rows`` is None if only their summary is at hand. A part of a combined belief leaves the rows
    and the predictive to the whole, and may have another name for ``theta``.
    """

    prior: ConjugatePair
    posterior: ConjugatePair
    statistics: Mapping[str, Any]  # from `in_figures`
    count: float
    rows: Rows | None = None
    weighted: bool = False
    is_part: bool = False
    theta: str = "theta"

    def steps(self) -> list[Step]:
        """The whole derivation."""
        steps = [Step("The model", [*self.model(), *self._caveats()])]
        if self.count:
            lead = say("All that the rows say about the unknown is in these statistics:")
            sums = [lead, *lines] if (lines := self.sums()) else []
            steps += [Step("The data", self._rows() + sums), *self.algebra()]
        else:
            unchanged = "No row counts, so the likelihood is 1 and the posterior is the prior."
            steps.append(Step("The data", [say(unchanged)]))
        if self.posterior.is_proper:
            steps.append(Step("The posterior", [*self.result(), *self._alone(), *self.evidence()]))
            steps.append(Step("The predictive", [] if self.is_part else self._predictive()))
        else:
            improper = say(
                "The posterior is still improper: it is no distribution, so it has no mean, "
                "interval or predictive. It needs more data, or a proper prior."
            )
            steps.append(Step("The posterior", [improper]))
        steps.append(Step("What the prior is worth", self.worth()))
        return [step for step in steps if step.lines]

    # What a subclass may tell in its own way

    @property
    def unknown(self) -> Math:
        """The symbol of the unknown, or a list of them."""
        return symbol(self.theta)

    def marginals(self, distribution: Any) -> list[tuple[Math, Any]]:
        """The symbol and the distribution of each unknown."""
        if names := getattr(distribution, "names", None):
            return [(symbol(name), distribution.marginal(name)) for name in names]
        return [(self.unknown, distribution)]

    def model(self) -> list[Line]:
        """The likelihood and the prior."""
        equations = [equation("prior &= #1", self.prior)]
        if self.prior.is_proper:
            equations.append(equation("#1 &~ #2", self.unknown, _unlabelled(self.prior.parameter)))
        words = "Each observation x has a likelihood #1, and #2 has a prior:"
        return [say(words, math("p(x | #1)", self.unknown), self.unknown), display(*equations)]

    def sums(self) -> list[Line]:
        """The sufficient statistics."""
        return [display(*[equation("#1 &= #2", typed(k), it) for k, it in self.statistics.items()])]

    def algebra(self) -> list[Step]:
        """The steps from Bayes' rule to the new hyperparameters."""
        rule = display(equation("p(#1 | data) &∝ p(#1) · p(data | #1)", self.unknown))
        words = say("The prior is conjugate: this product has its form, with new values.")
        return [Step("Prior × likelihood", [rule, words, self.updates()])]

    def updates(self) -> Line:
        """Each hyperparameter, before and after."""
        equations = []
        for name in (it.keyword for it in tools.fields(self.prior).values() if not it.is_constant):
            before, after = getattr(self.prior, name), getattr(self.posterior, name)
            equations.append(equation("#1 &: #2 → #3", symbol(name), before, after))
        return display(*equations)

    def result(self) -> list[Line]:
        """The posterior by name."""
        named = _unlabelled(self.posterior.parameter)
        return [display(equation("#1 | data &~ #2", self.unknown, named))]

    def predictive_density(self) -> Math | None:
        """What the predictive integral comes to, if that is known."""
        return None

    def predictive_by_name(self, predictive: Any) -> list[Line]:
        """The distribution of one more observation."""
        if not isinstance(predictive, Compound):
            return [display(equation("x | data &~ #1", self.primed(_unlabelled(predictive))))]
        if self.predictive_density():
            return []
        return [say("The family gives no closed form, so this is computed numerically.")]

    def primed(self, named: Math) -> Math:
        """A distribution by name, in whose keywords no symbol takes a second meaning."""
        return named

    def worth(self) -> list[Line]:
        """How far the data moved the belief."""
        if not self.count:
            return []
        if not self.prior.is_proper:
            return [say("An improper prior has no mean to be averaged with the data.")]
        name, before = self.marginals(self.prior.parameter)[0]
        _, after = self.marginals(self.posterior.parameter)[0]
        with suppress(ConjugateError):
            words = "Before the data, the mean of #1 is #2. After them, it is #3."
            return [say(words, name, _mean(before), _mean(after))]
        return []

    # What is told in one way for all

    def evidence(self) -> list[Line]:
        """The constant that Bayes' rule divides by, if the rows are at hand."""
        if self.rows is not None and self.prior.is_proper and self.count:
            total = "sum of" if self.prior.parameter.discrete else "area under"
            with suppress(ConjugateError):
                stated = math("log p(data) = #1", tools.log_evidence(self.prior, [self.rows]))
                return [say("The #1 prior × likelihood is the evidence: #2.", total, stated)]
        return []

    def _caveats(self) -> list[Line]:
        lines = []
        if names := self.prior.known.get("labels"):
            lines.append(say("The labels, in order from 0, are #1.", _some(names, len(names))))
        if not self.prior.is_proper:
            improper = (
                "This prior is improper: no constant makes it integrate to 1. The algebra needs "
                "no such constant, and the posterior may still be proper."
            )
            lines.append(say(improper))
        return lines

    def _rows(self) -> list[Line]:
        """How many rows there are, and the first few."""
        if self.is_part:
            return []
        if self.rows is None:
            return [say("The data come as a summary, whose sums count each row by its weight.")]
        size, first = len(self.rows), self.rows[:SHOWN]
        words = f"There are {size:,} rows" if size > 1 else "There is one row"
        columns = {"x": first.x, **self._decoded(first.covariates)}
        if self.weighted:
            words += ", with weights #1 that add up to #2"
            columns["w"] = first.weights
        categories = None
        if isinstance(self.prior.observation, Category) and self.prior.known.get("labels"):
            words += ": #3"
            categories = _some([self.prior.known["labels"][int(x)] for x in columns.pop("x")], size)
        lines = [say(words + ".", symbol("w"), self.count, categories)]
        equations = [equation("#1 &= #2", symbol(k), _column(columns[k], size)) for k in columns]
        return [*lines, display(*equations)] if equations else lines

    def _decoded(self, covariates: Mapping[str, Any]) -> dict[str, Any]:
        """Covariates with each category under its label, and not its index."""
        shown, names = dict(covariates), self.prior.known.get("labels")
        for name, covariate in self.prior.covariates.items():
            if names and isinstance(covariate.domain, Category):
                shown[name] = np.fromiter(names, object)[np.asarray(shown[name], int)]
        return shown

    def _alone(self) -> list[Line]:
        parts = self.marginals(self.posterior.parameter)
        lines = [line for name, part in parts for line in _figures(name, part)]
        if len(parts) > 1 and lines:
            lines.insert(0, say("For each unknown alone, with the rest averaged out:"))
        return lines

    def _predictive(self) -> list[Line]:
        if self.posterior.parameter.discrete:
            average = "Σ_#1 p(x | #1) · p(#1 | data)"
        else:
            average = "∫ p(x | #1) · p(#1 | data) " + ("d(#1)" if "," in self.unknown[0] else "d#1")
        equations = [equation("p(x | data) &= " + average, self.unknown)]
        if density := self.predictive_density():
            equations.append(equation("&= #1", density))
        lines = [say("For one more x, average the likelihood over the posterior:")]
        lines.append(display(*equations))
        try:
            covariates, words = tools.read_covariates(self.posterior, None, {}), "Take #1."
        except KeywordError:  # one has no default
            if not self.rows:
                keywords = ", ".join(f"{name}=..." for name in self.prior.covariates)
                call = labels(f"posterior.predictive({keywords})")
                return [*lines, say("It depends on the new row: ask #1.", call)]
            covariates, words = covariates_of(self.rows, -1), "Take #1, as in the last row."
        shown = self._decoded(covariates)
        if settings := [math("#1 = #2", symbol(name), it) for name, it in shown.items()]:
            lines.append(say(words, listing(settings)))
        try:
            predictive = tools.predictive(self.posterior, covariates)
        except ConjugateError as error:
            return [*lines, say("It cannot be computed here: #1", labels(error))]
        lines += self.predictive_by_name(predictive)
        unknown = self.posterior.parameter
        if isinstance(unknown, FromKernel) and not isinstance(unknown, Univariate):
            return lines + _simulated_figures(predictive)
        return lines + _figures(math("x"), predictive)


def covariates_of(rows: Rows, row: int) -> dict[str, Any]:
    """The covariates of one row."""
    return {name: it[row] if np.ndim(it) else it for name, it in rows.covariates.items()}


def _unlabelled(distribution: Any) -> Math:
    """A distribution by name. Its labels are listed elsewhere."""
    if "labels" in distribution.parameters:
        distribution = attrs.evolve(distribution, labels=None)
    return written(distribution)


def in_figures(pool: Any) -> Any:
    """A pooled statistic as a textbook has it: sums of products in place of triangular factors."""
    if isinstance(pool, Bundle):
        return {name: in_figures(it) for name, it in pool.pools.items()}
    if isinstance(pool, Moments):
        return {"count": pool.count, "mean": pool.mean, "squares": pool.squares}
    if isinstance(pool, VectorMoments):
        factor = pool.factor if np.ndim(pool.factor) == 2 else np.zeros((1, len(pool.mean)))
        return {"count": pool.count, "mean": pool.mean, "scatter": factor.T @ factor}
    if isinstance(pool, LeastSquares | Triangle):
        products = pool.value.T @ pool.value
        return {"gram": products[:-1, :-1], "cross": products[:-1, -1], "squares": products[-1, -1]}
    return pool.value


def _some(names: Sequence[Any], length: int) -> Line:
    return labels(*names[:SHOWN], "...") if length > SHOWN else labels(*names)


def _column(values: Any, size: int) -> Math:
    if not isinstance(values, np.ndarray):
        return math("#1 in every row", values)
    if np.ndim(values) > 1 and size > 3:  # vectors fill a line sooner
        return math("#1, ...", listing(list(values[:3])))
    return listing(list(values), size)


def _figures(name: Math, distribution: Any) -> list[Line]:
    """A sentence with the mean and a 95% interval, as far as the distribution can give them."""
    with suppress(ConjugateError):
        if not isinstance(distribution, Univariate):
            return [say("The mean of #1 is #2.", name, _mean(distribution))]
        if getattr(distribution, "labels", None):
            return []
        if distribution.discrete and distribution.support() == (0, 1):
            return [say("#1 is 1 with probability #2.", name, distribution.mean())]
        low, high = map(float, distribution.interval(0.95))
        digits = max(DIGITS, rounding.digits(low, high))
        ends = number(low, digits), number(high, digits)
        words = "The mean of #1 is #2. Its central 95% interval runs from #3 to #4."
        return [say(words, name, _mean(distribution, digits), *ends)]
    return []


def _simulated_figures(predictive: Any) -> list[Line]:
    """A rough interval, where each value of the density would take a double integral."""
    with suppress(ConjugateError):
        if isinstance(predictive, Univariate):
            low, high = np.quantile(predictive.rvs(DRAWS, 0), [0.025, 0.975], method="nearest")
            digits = rounding.digits(low, high) - 1
            ends = (number(float(f"{it:.{digits}g}"), DIGITS + digits) for it in (low, high))
            words = f"Of {DRAWS:,} draws of #1, the central 95% lie between about #2 and #3."
            return [say(words, math("x"), *ends)]
    return []


def _mean(distribution: Any, digits: int = DIGITS) -> str | Math:
    mean = distribution.mean()
    if np.isfinite(mean).all():
        return written(mean) if np.ndim(mean) else number(mean, digits)
    return "not defined" if np.isnan(mean).any() else "infinite"
