"""The protocol: what a family writes, and every call that it gets in return."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import numpy as np

from conjugate import evidence, notation, predictive, shortcuts
from conjugate.beliefs import batches, elicitation
from conjugate.data.reader import read_blocks, read_rows
from conjugate.domains import Domain
from conjugate.errors import (
    ImproperPriorError,
    InvalidDataError,
    KeywordError,
    UnsupportedError,
)
from conjugate.fields import Covariate, Schema, constant, define_family, hyperparameter
from conjugate.numerics.arrays import Real, Seed, Shape
from conjugate.probability import Distribution, adapt
from conjugate.shortcuts import PLAIN_TYPES
from conjugate.statistics import Bundle, Pool
from conjugate.streams import forgetting
from conjugate.summary import Signature, Summary, absorb_each, require_broadcast, summarize_blocks


@dataclass_transform(
    kw_only_default=True,
    frozen_default=True,
    eq_default=False,
    field_specifiers=(hyperparameter, constant),
)
class ConjugatePair(ABC):
    """A likelihood with its conjugate prior. An instance is a belief about the unknown.

    Beliefs are immutable, and a posterior has the type of its prior. Arrays of hyperparameters
    make a batch of beliefs. Data have shape ``(rows, *batch_shape, *event_shape)``.

    Whatever takes data also takes these keywords.

    ``weights``
        A power on each row's likelihood: 2 is a repeat, and 0 removes the row.
    ``missing``
        ``"raise"``, or ``"drop"`` to skip observations with a missing value.
    ``**covariates``
        Those that the family declares. One number applies to every row.

    A family declares its fields, ``observation`` and ``covariates``, and writes ``statistics``,
    ``absorb``, ``parameter`` and ``likelihood``. Each must work on floats and on arrays alike.
    """

    observation: ClassVar[Domain]
    covariates: ClassVar[Mapping[str, Covariate]] = {}
    derivation: ClassVar[str] = ""  # the family's text for `explain`
    schema: ClassVar[Schema]

    # What a family writes

    @abstractmethod
    def statistics(self, *args: Any, **kwargs: Any) -> Mapping[str, Pool]:
        """``(x, **covariates)``: what an observation contributes, and how each part pools."""

    @abstractmethod
    def absorb(self, *args: Any, **kwargs: Any) -> Self:
        """``(**statistics)``: the posterior, given the pooled statistics. It checks nothing."""

    @property
    @abstractmethod
    def parameter(self) -> Any:
        """The distribution of the unknown. A joint one has ``marginal(name)``."""

    @abstractmethod
    def likelihood(self, *args: Any, **kwargs: Any) -> Any:
        """``(theta, **covariates)``: the distribution of an observation, given the unknown."""

    # What a family may write

    def closed_form_predictive(self, *args: Any, **kwargs: Any) -> Any:
        """``(**covariates)``: the predictive distribution, or None to use the integrator."""
        return None

    def closed_form_log_evidence(self, *args: Any, **kwargs: Any) -> Real:
        """``(posterior, **statistics)``: the log probability of the rows with these statistics."""
        raise UnsupportedError(f"{self.schema.name} has no closed form: call log_evidence")

    def log_likelihood(self, *args: Any, **kwargs: Any) -> Real:
        """``(theta, x, **covariates)``: each row's term, where that is not the density at x."""
        theta, x = args
        return adapt(self.likelihood(theta, **kwargs)).log_density(x)

    def summary_from(self, *args: Any, **kwargs: Any) -> Summary:
        """A summary of data that are known only by their published figures."""
        raise UnsupportedError(f"{self.schema.name} has no summary_from: summarize the data")

    @classmethod
    def reference(cls, *args: Any, **kwargs: Any) -> Self:
        """The standard non-informative prior. It may be improper until it has seen some data."""
        raise UnsupportedError(f"{cls.__name__} has no reference prior")

    @classmethod
    def from_mean(cls, mean: Any, strength: Any, **constants: Any) -> Self:
        """The prior with this mean that is worth ``strength`` observations."""
        return elicitation.from_mean(cls, mean, strength, constants)

    @classmethod
    def with_mean(cls, *args: Any, **kwargs: Any) -> Mapping[str, Real]:
        """``(mean, strength, **constants)``: the hyperparameters that ``from_mean`` uses."""
        raise UnsupportedError(f"{cls.__name__} cannot be set from a mean")

    @classmethod
    def from_interval(cls, low: float, high: float, mass: float = 0.9, **constants: Any) -> Self:
        """The prior with ``mass`` between ``low`` and ``high``, and equal tails outside."""
        return elicitation.from_interval(cls, low, high, mass, constants)

    # Conditioning

    def update(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Self:
        """The posterior after one observation, many, or a `Summary`."""
        if (
            type(data) in PLAIN_TYPES
            and weights is None
            and type(missing) is str
            and missing == "raise"
        ):
            posterior: Self | None = shortcuts.lone_update(self, data, covariates)
            if posterior is not None:
                return posterior
            if pools := shortcuts.lone_statistics(self, data, covariates):
                return batches.absorbed(self, Bundle(pools).value)
        if not isinstance(data, Summary):
            data = self.summarize(data, weights=weights, missing=missing, **covariates)
        elif weights is not None or covariates:
            raise KeywordError("a Summary already holds its weights and covariates")
        else:
            self.signature.require(data.signature)
            require_broadcast(self.batch_shape, data)
        if type(data.count) is float:
            return batches.absorbed(self, data.statistics.value) if data.count else self
        posterior = batches.absorbed(self, data.statistics.value, data.count.shape)
        return posterior if data.count.any() or posterior.batch_shape != self.batch_shape else self

    def update_each(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Self:
        """A batch with one posterior per row, each from that row alone.

        A batch of beliefs pairs up with the rows; one whose row is dropped stays as it is.
        """
        rows = read_rows(self, data, weights, missing, covariates, paired=True)
        if self.batch_shape and not len(rows):
            return self
        return absorb_each(self, rows)

    def summarize(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Summary:
        """The sufficient statistics of the data, to merge with other shards and absorb once."""
        blocks = read_blocks(self, data, weights, missing, covariates, in_order=False)
        return summarize_blocks(self, blocks)

    def trajectory(
        self,
        data: Any,
        *,
        discount: float | None = None,
        window: int | None = None,
        weights: Any = None,
        missing: str = "raise",
        **covariates: Any,
    ) -> Self:
        """A batch of n + 1 beliefs: this one, then the posterior after each row.

        ``discount`` and ``window`` forget old rows as a `SequentialUpdater` does.
        """
        blocks = read_blocks(self, data, weights, missing, covariates)
        return forgetting.trajectory(self, blocks, discount, window)

    # Questions

    def log_evidence(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Real:
        """log p(data) of the rows as given, every constant included."""
        if isinstance(data, Summary):
            raise InvalidDataError("data is a Summary, but the evidence depends on the rows")
        blocks = read_blocks(self, data, weights, missing, covariates, in_order=False)
        return evidence.log_evidence(self, list(blocks))

    def predictive(self, *, method: str = "auto", **covariates: Any) -> Any:
        """The distribution of one more observation. ``method="numeric"`` uses the integrator."""
        return predictive.predictive(self, method, covariates)

    def simulate(self, n: int, *, rng: Seed = None, **covariates: Any) -> tuple[Any, Any]:
        """``(theta, data)``: one value of the unknown, then ``n`` observations given it."""
        return predictive.simulate(self, n, rng, covariates)

    @property
    def is_proper(self) -> bool:
        """Whether this belief, and each one of a batch, is a distribution."""
        return shortcuts.is_ordinary(self) or batches.impropriety(self) is None

    def require_proper(self) -> None:
        """Raise `ImproperPriorError` unless ``is_proper``."""
        if not shortcuts.is_ordinary(self) and (reason := batches.impropriety(self)):
            raise ImproperPriorError(
                f"this {self.schema.name} is improper: {reason}. Give it more data, "
                "or start from a proper prior"
            )

    # Tools for families

    def replace(self, **changes: Any) -> Self:
        """A copy with new hyperparameters, unchecked: values out of range make it improper."""
        copy = object.__new__(type(self))
        held, own = copy.__dict__, self.__dict__
        held |= own
        held |= changes
        if len(held) != len(own):
            self.schema.read(held, trusted=True)  # names the stray keyword
        return copy

    @classmethod
    def improper(cls, **fields: Any) -> Self:
        """A belief whose hyperparameters are taken as they are, for ``reference``."""
        belief = object.__new__(cls)
        belief.__dict__.update(cls.schema.read(fields, trusted=True))
        return batches.settled(belief)

    def summary_of(self, count: float, **statistics: Pool) -> Summary:
        """A summary of ``count`` rows with these pooled statistics, for ``summary_from``."""
        return Summary(self.signature, Bundle(statistics), count)

    @property
    def known(self) -> Mapping[str, Any]:
        """The known constants and the lengths of the named axes, to which domains refer."""
        held = self.__dict__
        return {name: held[name] for name in self.schema.constants} | self.schema.axis_lengths(held)

    @property
    def signature(self) -> Signature:
        """What identifies the likelihood, and so the summaries that this belief can absorb."""
        return Signature(type(self), self.known)

    def overrides(self, hook: str) -> bool:
        """Whether the family wrote this optional method."""
        return getattr(type(self), hook) is not getattr(ConjugatePair, hook)

    def validate(self) -> None:  # noqa: B027
        """Raise `InvalidPriorError` if fields that are each allowed do not go together."""

    # Beliefs as values

    def __init_subclass__(cls) -> None:
        define_family(cls, taken={*dir(ConjugatePair), *ConjugatePair.__annotations__})
        if isinstance(unguarded := vars(cls).get("parameter"), property):
            cls.parameter = _only_when_proper(unguarded)  # type: ignore[method-assign,assignment]

    if not TYPE_CHECKING:  # checkers derive the signature from the fields

        def __init__(self, *positional, **fields):
            self.__dict__.update(self.schema.read(fields, positional=positional))
            if not shortcuts.is_ordinary(self):
                self.__dict__.update(batches.settled(self).__dict__)
            self.validate()

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch: ``()`` for a single belief."""
        return batches.batch_shape(self)

    def __len__(self) -> int:
        if not (shape := self.batch_shape):
            raise UnsupportedError(f"this {self.schema.name} is a single belief, not a batch")
        return shape[0]

    def __getitem__(self, index: Any) -> Self:
        return batches.select(self, index)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return batches.equal(self, other) if isinstance(other, ConjugatePair) else NotImplemented

    def __hash__(self) -> int:
        return hash((type(self), *(np.add(it, 0.0).tobytes() for _, _, it in batches.leaves(self))))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields)
        batches.settled(self)  # unpickled arrays are writeable until then

    def __repr__(self) -> str:
        shown = self._arguments().items()
        parts = [f"{name}={_brief(value)}" for name, value in shown if value is not None]
        return f"{self.schema.name}({', '.join(parts)})"

    def _notation_(self) -> notation.Math:
        return notation.call(self.schema.name, self._arguments())

    def _repr_latex_(self) -> str:
        return notation.for_notebook(self)

    def _arguments(self) -> dict[str, Any]:
        return {it.keyword: getattr(self, it.keyword) for it in self.schema.fields.values()}


def _only_when_proper(parameter: property) -> property:
    def guarded(belief: ConjugatePair) -> Distribution:
        belief.require_proper()
        return adapt(getter(belief))

    getter: Any = parameter.fget
    return property(guarded, doc=parameter.__doc__ or inspect.getdoc(ConjugatePair.parameter))


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        text = np.array2string(value, separator=", ", threshold=50, formatter={"float": _brief})
        return " ".join(text.split())
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else repr(value)
