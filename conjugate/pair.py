"""`ConjugatePair`: the calls that every family gets in return for its four methods."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, dataclass_transform, overload

import numpy as np

from conjugate import evidence, notation, predictive
from conjugate.beliefs import batches, elicitation, equality, printing, properness
from conjugate.beliefs.definition import define_family
from conjugate.beliefs.each import absorb_each
from conjugate.data.reader import read_blocks, read_covariates, read_rows
from conjugate.errors import InvalidDataError, KeywordError, UnsupportedError
from conjugate.numerics.arrays import Array, Real, Seed
from conjugate.numerics.elementwise import quiet
from conjugate.probability import Distribution, Univariate
from conjugate.protocol import Family, constant, hook, hyperparameter, is_ordinary
from conjugate.statistics import Bundle, Pool
from conjugate.streams.state import Duration, start
from conjugate.streams.trajectory import trajectory
from conjugate.summary import Summary, absorb, has_weight, pool, summarize_rows, weighted_statistics

Pair = TypeVar("Pair", bound="ConjugatePair")  # as Self, which some editors cannot follow
Predictive = TypeVar("Predictive", bound=Distribution, covariant=True)


class _HasClosedForm(Protocol[Predictive]):
    """Lets a type checker see that ``predictive()`` gives what the family's closed form does."""

    @property
    def closed_form_predictive(self) -> Callable[..., Predictive]: ...


@dataclass_transform(
    kw_only_default=True,
    eq_default=False,
    field_specifiers=(hyperparameter, constant),
)
class ConjugatePair(Family):
    """A likelihood with its conjugate prior. An instance is a belief about the unknown.

    Beliefs are immutable, and a posterior has the type of its prior. Arrays of hyperparameters
    make a batch of beliefs. Data have shape ``(rows, *batch_shape, *event_shape)``.

    Whatever takes data also takes these keywords.

    - ``weights``: a power on each row's likelihood. 2 is a repeat, and 0 removes the row.
    - ``missing``: ``"raise"``, or ``"drop"`` to skip observations with a missing value.
    - The covariates that the family declares. One number applies to every row.

    A family declares its fields, ``observation`` and ``covariates``, and writes ``statistics``,
    ``absorb``, ``parameter`` and ``likelihood``. Each must work on floats and on arrays alike.
    """

    # Conditioning

    @quiet
    def update(
        self: Pair, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Pair:
        """The posterior after one observation, many, or a `Summary`."""
        if type(data) is Summary:
            return self._absorb_summary(data, weights, covariates)
        pooled = None
        for rows in read_blocks(self, data, weights, missing, covariates):  # check
            prior: Pair = rows.prior
            if has_weight(rows):
                each = weighted_statistics(prior, rows)  # statistics
                pooled = pool(each, rows, pooled)  # pool
        if pooled is None:
            return prior
        return absorb(prior, {name: it.value for name, it in pooled.items()}, rows.shape[1:])

    @quiet
    def update_each(
        self: Pair, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Pair:
        """A batch with one posterior per row, each from that row alone.

        A batch of beliefs pairs up with the rows. A dropped row keeps its prior.
        """
        rows = read_rows(self, data, weights, missing, covariates, paired=True)
        prior: Pair = rows.prior
        return absorb_each(prior, rows)

    def summarize(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Summary:
        """The sufficient statistics of the data, to merge with other shards and absorb once."""
        blocks = read_blocks(self, data, weights, missing, covariates)
        return reduce(Summary.__add__, (summarize_rows(rows.prior, rows) for rows in blocks))

    def trajectory(
        self: Pair,
        data: Any,
        *,
        discount: float | None = None,
        window: int | Duration | None = None,
        half_life: float | Duration | None = None,
        at: Any = None,
        weights: Any = None,
        missing: str = "raise",
        **covariates: Any,
    ) -> Pair:
        """A batch of n + 1 beliefs: this one, then the posterior after each row.

        ``discount``, ``window`` and ``half_life`` forget old rows as a `SequentialUpdater` does,
        and ``at`` gives their times. A dropped row repeats the belief before it.
        """
        blank = start(self, discount, window, half_life)
        return trajectory(blank, data, at, weights, missing, covariates)

    def _absorb_summary(self, summary: Summary, weights: Any, covariates: Any) -> Self:
        if weights is not None or covariates:
            raise KeywordError("a Summary already holds its weights and covariates")
        labels = self.signature.require(summary.signature).labels
        prior = batches.labelled(self, labels) if labels else self
        summary.require_shape(self.batch_shape)
        shape = np.shape(summary.count)
        if not np.any(summary.count) and shape in ((), self.batch_shape):
            return prior
        return absorb(prior, summary.statistics.value, shape)

    # Questions

    def log_evidence(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> float | Array:
        """log p(data) of the rows as given, every constant included."""
        if isinstance(data, Summary):
            raise InvalidDataError("data is a Summary, but the evidence depends on the rows")
        blocks = list(read_blocks(self, data, weights, missing, covariates))
        answer: float | Array = evidence.log_evidence(self, blocks)
        return answer

    @overload
    def predictive(self: _HasClosedForm[Predictive], **covariates: Any) -> Predictive: ...
    @overload
    def predictive(self, *, method: str = "auto", **covariates: Any) -> Univariate: ...
    def predictive(self: Any, *, method: str = "auto", **covariates: Any) -> Distribution:
        """The distribution of one more observation. ``method="numeric"`` uses the integrator."""
        if type(method) is not str or method not in ("auto", "numeric"):
            raise InvalidDataError(f'method is {method!r}, but must be "auto" or "numeric"')
        properness.require_proper(self)
        checked = read_covariates(self, None, covariates)
        return predictive.predictive(self, checked, method == "numeric")

    def simulate(self, n: int, *, rng: Seed = None, **covariates: Any) -> tuple[Any, Any]:
        """``(theta, data)``: one value of the unknown, then ``n`` observations given it."""
        return predictive.simulate(self, n, rng, covariates)

    @property
    def is_proper(self) -> bool:
        """Whether this belief, and each one of a batch, is a distribution."""
        return properness.impropriety(self) is None

    def require_proper(self) -> None:
        """Raise `ImproperPriorError` unless ``is_proper``."""
        properness.require_proper(self)

    # Other ways to state a prior or some data. A family may write those that are hooks.

    @classmethod
    @hook
    def reference(cls, **constants: Any) -> Self:
        """The standard non-informative prior. It may be improper until it has seen some data."""
        raise UnsupportedError(f"{cls.__name__} has no reference prior")

    @classmethod
    def improper(cls, **fields: Any) -> Self:
        """A belief whose hyperparameters are taken as they are, for ``reference``."""
        belief = object.__new__(cls)
        belief.__dict__.update(cls.schema.read(fields, trusted=True))
        return batches.settled(belief)

    @classmethod
    def from_interval(
        cls: type[Pair], low: float, high: float, mass: float = 0.9, **constants: Any
    ) -> Pair:
        """The prior with ``mass`` between ``low`` and ``high``, and equal tails outside."""
        return elicitation.from_interval(cls, low, high, mass, constants)

    @classmethod
    def from_mean(cls: type[Pair], mean: Any, strength: Any, **constants: Any) -> Pair:
        """The prior with this mean that is worth ``strength`` observations."""
        prior: Pair = elicitation.from_mean(cls, mean, strength, constants)
        return prior

    @classmethod
    @hook
    def with_mean(cls, mean: Real, strength: Real, **constants: Any) -> Mapping[str, Real]:
        """The hyperparameters that ``from_mean`` uses."""
        raise UnsupportedError(f"{cls.__name__} cannot be set from a mean")

    @hook
    def summary_from(self, **figures: Any) -> Summary:
        """A summary of data that are known only by their published figures."""
        raise UnsupportedError(f"{self.schema.name} has no summary_from: summarize the data")

    def summary_of(self, count: float, **statistics: Pool) -> Summary:
        """A summary of ``count`` rows with these pooled statistics, for ``summary_from``."""
        return Summary(self.signature, Bundle(statistics), count)

    # Beliefs as values

    if not TYPE_CHECKING:  # checkers derive the signature from the fields

        def __init_subclass__(cls):
            define_family(cls, taken={*dir(ConjugatePair), *Family.__annotations__})
            if isinstance(unguarded := vars(cls).get("parameter"), property):
                # An editor would take a plain assignment for the definition, and lose its type.
                setattr(cls, "parameter", properness.only_when_proper(unguarded))  # noqa: B010

        def __init__(self, *positional, **fields):
            if positional:
                keywords = ", ".join(field.keyword for field in self.schema.fields.values())
                raise KeywordError(f"{self.schema.name} takes its arguments by keyword: {keywords}")
            self.__dict__.update(self.schema.read(fields))
            if not is_ordinary(self):
                self.__dict__.update(batches.settled(self).__dict__)
            properness.validate(self)

    def __len__(self) -> int:
        if not (shape := self.batch_shape):
            raise UnsupportedError(f"this {self.schema.name} is a single belief, not a batch")
        return shape[0]

    def __getitem__(self: Pair, index: Any) -> Pair:
        return batches.select(self, index)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return equality.equal(self, other) if isinstance(other, Family) else NotImplemented

    def __hash__(self) -> int:
        return equality.hashed(self)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields)
        batches.settled(self)  # unpickled arrays are writeable until then

    def __repr__(self) -> str:
        return printing.as_call(self)

    def _notation_(self) -> notation.Math:
        return notation.call(self.schema.name, printing.arguments(self))

    def _repr_latex_(self) -> str:
        return notation.for_notebook(self)
