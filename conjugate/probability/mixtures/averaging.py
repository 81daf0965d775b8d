"""Averages of a likelihood over a scalar unknown: the integrals behind a numerical predictive."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate.errors import ConvergenceError, InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Shape, column, plain, widen
from conjugate.numerics.elementwise import clip, quiet
from conjugate.numerics.quadrature import Function, integral, log_integral
from conjugate.numerics.roots import find_root
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.univariate import Univariate

Question = Callable[[Any], Real]
"""What is asked of the likelihood at each theta."""

Integral = Callable[[Function, Any, Array], Real]
"""Given log f(theta), theta's distribution and edges on its line, it returns log E f(theta)."""


@attrs.frozen(slots=False)
class Averager:
    """Averages over theta ~ `parameter` of a question put to ``likelihood(theta)``.

    Floats cannot hold every theta: Beta(0.1, 0.1) has 1% of its mass within 1e-16 of 1. Beyond
    the outermost usable thetas, the `limits`, the likelihood is checked to be as good as constant.
    """

    parameter: Any
    likelihood: Callable[[Real], Any]
    shape: Shape
    integral: Integral

    @cached_property
    @quiet
    def limits(self) -> Array:
        """The lowest and highest theta that the likelihood takes, then one step in from each."""
        ends = np.stack([np.broadcast_to(end, self.shape) for end in self.parameter.support()])
        inward = column([1, -1], self.shape)
        for reach in 1e280, 1e100, 1e30, 1e10, 300.0:
            gap = np.maximum(np.abs(np.nextafter(ends, inward * np.inf) - ends), 1 / reach)
            gaps = (0, 0) if self.parameter.discrete else (gap, 2 * gap)
            limits = np.concatenate([
                np.where(np.isinf(ends), -inward * far, ends + inward * near)
                for near, far in zip(gaps, (reach, reach / 2), strict=True)
            ])  # fmt: skip
            try:
                self.likelihood(limits)
            except InvalidPriorError as error:  # its own arithmetic overflowed
                refusal = error
            else:
                return limits
        raise refusal

    @cached_property
    def _line(self) -> tuple[Univariate, Callable[[Real], Real], Array]:
        continuous: Continuous = self.parameter
        return continuous._on_the_line(self.shape)

    @cached_property
    def _log_beyond(self) -> list[Real]:
        """The log probabilities that theta is below and above its limits."""
        return list(map(self.parameter.log_tail, self.limits, (False, True)))

    def _given(self, theta: Array) -> Any:
        return self.likelihood(clip(theta, self.limits[0], self.limits[1]))

    def _at(self, u: Array) -> Any:
        return self._given(self._line[1](u))

    @cached_property
    @quiet
    def _supports(self) -> Any:
        """The likelihood's two ends at each of the limits, or None if it is of several numbers."""
        if not isinstance(likelihood := self.likelihood(self.limits), Univariate):
            return None
        return np.stack([np.broadcast_to(end, self.limits.shape) for end in likelihood.support()])

    @quiet
    def support(self) -> tuple[Array, Array]:
        """The union of the likelihood's supports. An end that still moves is taken to its limit."""
        outer, inner = self._supports[:, :2], self._supports[:, 2:]
        if not self.parameter.discrete or np.abs(self.limits).max() > 1e9:
            growth = np.where(np.abs(self.limits[:2]) == np.abs(self.limits[2:]), 1, outer / inner)
            outer = np.where(growth > 1.01, outer * np.inf, np.where(growth < 0.99, 0.0, outer))
        return outer[0].min(axis=0), outer[1].max(axis=0)

    @quiet
    def log_mean(
        self, log_question: Question, shape: Shape, x: Real = None, strict: bool = True
    ) -> Real:
        """log E exp(log_question), of batch `shape`. Pass `x` if the question is its density.

        An answer that rests on thetas past the limits is refused, or is NaN unless `strict`.
        """
        if self.parameter.discrete:
            return self.parameter._log_average(lambda it: log_question(self.likelihood(it)), shape)
        edges = widen(self._line[2], shape)
        moving = self._supports is not None and np.any(self._supports[:, 0] != self._supports[:, 1])
        if moving and x is not None:
            edges = np.sort(np.concatenate([edges, self._anchor(x, edges)]), axis=0)
        result = self.integral(lambda it: log_question(self._given(it)), self.parameter, edges)
        result = self._within_limits(log_question, result, shape, strict)
        if moving:
            self._check_jump(log_question, result, edges)
        return result

    def _check_jump(self, log_question: Question, result: Real, edges: Array) -> None:
        """A jump can be placed only to the nearest float, which a very sharp weight notices."""
        line, _, own = self._line
        step = np.spacing(np.abs(own[len(own) // 2]) + 0.5)
        if np.all(step < 1e-9 * (own[-3] - own[2]) / 8):
            return
        moved = log_integral(
            lambda u: line.log_density(u) + log_question(self._at(u + step)), edges
        )
        if np.any(np.abs(moved - result) > 1e-8 * np.maximum(1, np.abs(result) / 100)):
            raise ConvergenceError("the predictive here turns on the last digit of the unknown")

    def _within_limits(
        self, log_question: Question, result: Real, shape: Shape, strict: bool
    ) -> Real:
        limits = widen(self.limits, shape)
        log_values = np.broadcast_to(log_question(self.likelihood(limits)), limits.shape)
        for side in 0, 1:
            outer, inner = np.exp(log_values[side::2] + self._log_beyond[side] - result)
            doubt = np.where(log_values[side] == log_values[side + 2], 0, np.abs(outer - inner))
            unresolved = (doubt > 3e-9) & (result > -np.inf)
            if strict and np.any(unresolved):
                raise ConvergenceError(
                    f"the predictive depends on values of the unknown beyond "
                    f"{float(limits[side].flat[np.nanargmax(doubt)])!r}, which floats cannot hold"
                )
            result = np.where(unresolved, np.nan, result)
        return plain(result)

    def _anchor(self, x: Real, edges: Array) -> Real:
        """Where the likelihood is centred on x. A narrow moving support could miss every node."""
        centres = np.broadcast_to(self.likelihood(self.limits).centre(), self.limits.shape)
        sign = np.sign(centres[1] - centres[0])
        start = edges[len(edges) // 2]
        root: Real = find_root(
            lambda u: (sign * (self._at(u).centre() - x), None), start, -1e150, 1e150
        )
        return np.where(np.abs(root) < 1e149, root, start)[None]

    @quiet
    def mean(self, question: Question) -> Real:
        """E question: inf or nan if it diverges."""
        if self.parameter.discrete:
            return self.parameter._average(lambda it: question(self.likelihood(it)), self.shape)
        line, back, edges = self._line
        values = np.broadcast_to(question(self.likelihood(self.limits)), self.limits.shape)
        size = np.abs(question(self.likelihood(self.parameter.centre())))
        change = np.abs(values[:2] - values[2:])
        beyond = np.exp(self._log_beyond)
        constant = (change <= 1e-12 * np.abs(values[2:])) | (change * beyond < 1e-10 * size)
        constant &= change <= size + np.abs(values[2:]) / 10

        def f(u: Array) -> Real:  # unknown past the limits, unless constant there
            theta = back(u)
            lost = ((theta < self.limits[0]) & ~constant[0]) | (
                (theta > self.limits[1]) & ~constant[1]
            )
            return np.where(lost, np.nan, question(self._at(u)))

        return integral(f, edges, line.log_density)
