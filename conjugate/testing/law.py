"""What a law is: a function of an example that yields pairs of things that must agree."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import attrs
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from conjugate.beliefs import batches
from conjugate.data.columns import Source
from conjugate.data.reader import read_rows
from conjugate.data.rows import Rows
from conjugate.domains import Domain
from conjugate.numerics.arrays import Real
from conjugate.testing.data import Data

EXACT = 1e-9
"""The tolerance of a formula."""

INTEGRATED = 1e-8
"""The tolerance of the integrator."""


class BrokenLawError(AssertionError):
    """What went wrong in one example."""


def require(holds: Any, complaint: str) -> None:
    """Break the law unless this holds everywhere."""
    if not np.all(holds):
        raise BrokenLawError(complaint)


@attrs.frozen(eq=False)
class Same:
    """Two beliefs, or two sets of numbers, that must agree.

    Numbers agree to within ``tolerance`` times the largest of 1, themselves and ``size``,
    which is the size of the terms that were added to make them.
    """

    what: str
    left: Any
    right: Any
    tolerance: float = EXACT
    size: Real = 1.0


@attrs.frozen(eq=False)
class Example:
    """A prior, another belief with the same constants, and data, of sizes up to ``decades``."""

    prior: Any
    other: Any
    data: Data
    decades: int
    draw: st.DrawFn
    choices: dict[str, Any] = attrs.field(factory=dict)
    nudge: Callable[[Real], Real] | None = None

    def choose(self, name: str, strategy: st.SearchStrategy[Any]) -> Any:
        """Something more that a law needs. It is drawn once, and reported if the law breaks."""
        if name not in self.choices:
            self.choices[name] = self.draw(strategy)
        return self.choices[name]

    def whole_weights(self) -> list[int]:
        """A weight from 0 to 3 for each row."""
        weights = st.tuples(*[st.sampled_from([2, 1, 3, 0])] * len(self.data))
        return list(self.choose("weights", weights))

    def repeated(self) -> Data:
        """Each row, as many times as its whole weight."""
        return self.data[np.repeat(range(len(self.data)), self.whole_weights()).tolist()]

    def rows(self) -> Rows:
        """The data as a family sees them: floats, with every covariate filled in."""
        return read_rows(self.prior, self.data.x, covariates=self.data.covariates)

    def row(self, index: int) -> tuple[Real, dict[str, Real]]:
        """One of those rows: x, and its covariates."""
        rows = self.rows()
        beside = {name: it[index] if np.ndim(it) else it for name, it in rows.covariates.items()}
        return rows.x[index], beside

    def one_by_one(self, belief: Any, data: Data) -> Any:
        """The belief after a separate update for each row."""
        for row, x in enumerate(data.x):
            belief = self.rounded(belief).update(x, **data.beside(row))
        return belief

    def rounded(self, belief: Any) -> Any:
        """Mark a belief as the input of a further step, so that its rounding is allowed for."""
        if self.nudge is None:
            return belief
        nudge = self.nudge
        return batches.settled(batches.map_leaves(lambda _, value: nudge(value), belief))

    def centre(self, belief: Any) -> Any:
        """A theta in the belief's bulk, with the rounding of a matrix in it allowed for."""

        def rounded(theta: Any) -> Any:
            if isinstance(theta, dict):
                return {name: rounded(part) for name, part in theta.items()}
            if np.ndim(theta) != 2 or not np.array_equal(theta, theta.T):
                return theta
            # Past this, a matrix of floats no longer holds its least eigenvalue.
            sizes = np.sqrt(np.abs(np.diag(theta)))
            assume(np.linalg.cond(theta / np.outer(sizes, sizes)) < 1e10)
            return np.where(np.eye(len(theta)), self.nudge(theta), theta) if self.nudge else theta

        return rounded(belief.parameter.centre())

    def nudged(self, step: float, rng: np.random.Generator) -> "Example":
        """The same, with every number that need not be whole moved by this share of itself."""

        def moved(value: Real) -> Real:
            return value * (1 + step * rng.choice([-1, 1], np.shape(value)))

        near = attrs.evolve(self, nudge=moved)
        known = {**self.prior.known, **self.rows().covariates}

        def column(domain: Domain, name: str, given: list[Any]) -> list[Any]:
            before = domain.encode(np.asarray(given), Source(name), known)
            after = moved(before)
            if domain.axes and name != "x":  # least squares rounds a design column as a whole
                after = before + (moved(largest := np.abs(before).max(0) + 0 * before) - largest)
            known[name] = np.where(domain.contains(after, known), after, before)
            return given if np.array_equal(known[name], before) else list(known[name].tolist())

        covariates = {
            name: column(self.prior.covariates[name].domain, name, given)
            for name, given in self.data.covariates.items()
        }
        data = Data(column(self.prior.observation, "x", self.data.x), covariates)
        return attrs.evolve(
            near, prior=near.rounded(self.prior), other=near.rounded(self.other), data=data
        )


Claims: TypeAlias = Iterable[Same]
Check: TypeAlias = Callable[[Example], Claims]


@attrs.frozen
class Law:
    """Something that is true of every conjugate family.

    Attributes
    ----------
    name, statement
        What it is called, and what it says.
    implicates
        Where to look when it breaks.
    decades
        The widest range of sizes that it can be checked on, if there is a limit.
    min_rows
        The fewest rows that it needs.
    excuses
        Errors by which the library says that floats cannot hold an example, which is then skipped.
    uses_other
        Whether it needs a second belief.
    skips_overflow
        Whether an example is skipped if its posterior is beyond the range of floats.
    """

    check: Check
    implicates: str
    decades: int | None = None
    min_rows: int = 1
    excuses: tuple[type[Exception], ...] = ()
    uses_other: bool = False
    skips_overflow: bool = True

    @property
    def name(self) -> str:
        return self.check.__name__

    @property
    def statement(self) -> str:
        return (self.check.__doc__ or self.name).partition("\n")[0]


def law(implicates: str, **options: Any) -> Callable[[Check], Law]:
    """Make a function into a `Law`. The first line of its docstring is the statement."""
    return lambda check: Law(check, implicates, **options)
