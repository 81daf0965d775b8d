"""The mean, spread and interval of each number in an unknown."""

from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, tools
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table
from conjugate.domains import open_unit, read_number
from conjugate.errors import UnsupportedError
from conjugate.probability import Distribution
from conjugate.tools import Array

FIGURES = ("mean", "sd", "low", "high")


@attrs.frozen(repr=False)
class Description(Result):
    """What `describe` returns: a row for each number in the unknown, of each member of a batch."""

    mass: float
    _columns: dict[str, Any] = attrs.field(eq=BY_VALUE, hash=False)

    def columns(self) -> dict[str, Any]:
        return dict(self._columns)

    def table(self) -> Table:
        shown = [column[:SHOWN_ROWS].tolist() for column in self._columns.values()]
        title = f"The unknown, with central {100 * self.mass:.10g}% intervals"
        rows = list(zip(*shown, strict=True))
        return Table(title, list(self._columns), rows, total_rows=len(self._columns["name"]))


def describe(belief: ConjugatePair, mass: float = 0.95) -> Description:
    """The mean, sd and central interval (low, high) of each number in the unknown.

    A batch has those rows for each of its members, with nulls where a member is improper.

    Examples
    --------
    >>> from conjugate_families import DirichletCategorical
    >>> describe(DirichletCategorical(alpha=[2, 1], labels=["yes", "no"]), mass=0.5)
    The unknown, with central 50% intervals
    name      mean        sd       low      high
    yes   0.666667  0.235702       0.5  0.866025
    no    0.333333  0.235702  0.133975       0.5
    """
    tools.require_belief("belief", belief)
    mass, shape = read_number("mass", mass, open_unit), belief.batch_shape
    if not tools.proper_members(belief, shape).any():
        belief.require_proper()
        raise UnsupportedError("`belief` is a batch with no members, so has nothing to describe")
    found = of_proper_members(belief, lambda proper: dict(figures_of(proper.parameter, mass)))
    names = _names(belief, [path for path, figure in found if figure == "mean"])
    members = np.indices(shape).reshape(len(shape), np.prod(shape, dtype=int))
    columns = {
        "member" if len(shape) == 1 else f"member_{axis}": np.repeat(index, len(names))
        for axis, index in enumerate(members)
    }
    columns["name"] = np.tile(np.fromiter(names, object), members.shape[1])
    for wanted in FIGURES:
        parts = [values for (_, figure), values in found.items() if figure == wanted]
        columns[wanted] = np.ma.stack(parts, axis=-1).ravel()
    return Description(mass, columns)


def figures_of(unknown: Distribution, mass: float) -> Iterator[tuple[tuple[Any, str], Real]]:
    """Each of the `FIGURES` of each number in the unknown, under its path and the figure's name."""
    if not (marginals := list(unknown.marginals())):
        raise UnsupportedError("the unknown has several parts, and no marginals to describe")
    for path, marginal in marginals:
        figures = marginal.mean(), marginal.std(), *marginal.interval(mass)
        for name, figure in zip(FIGURES, figures, strict=True):
            yield (path, name), figure


def of_proper_members(
    beliefs: ConjugatePair, compute: Callable[[ConjugatePair], dict[Any, Real]]
) -> dict[Any, Array]:
    """What `compute` gives for the proper members of a batch, masked at the other members."""
    proper = tools.proper_members(beliefs, beliefs.batch_shape)
    if not proper.any():
        return {name: np.ma.masked_array(np.zeros(proper.shape), True) for name in FIGURES}
    found: dict[Any, Any] = {}
    for name, values in compute(beliefs[proper] if proper.ndim else beliefs).items():
        found[name] = np.ma.masked_array(np.zeros(proper.shape), ~proper)
        found[name].data[proper] = values
    return found


def _names(belief: ConjugatePair, paths: list[tuple[Any, ...]]) -> list[Any]:
    """Such as "variance" or "mean[0]". A label stands alone, unless it would be in two rows."""
    if paths == [()]:
        return [belief.unknown_name or "theta"]
    if all(len(path) == 1 for path in paths):
        return [name for (name,) in paths]
    if belief.signature.labels and len({str(path[-1]) for path in paths}) == len(paths):
        return [str(path[-1]) for path in paths]
    return [f"{first}[{', '.join(map(str, rest))}]" if rest else first for first, *rest in paths]
