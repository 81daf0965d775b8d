"""Every error that the library raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class ConjugateError(Exception):
    """The base of all the library's errors.

    Attributes
    ----------
    argument
        The name of the argument at fault, if there is one.
    index
        The position of the first bad value in it, as the caller would index it.
    problem
        What is wrong with that value: the message without its first word.
    """

    def __init__(
        self,
        *message: object,
        argument: str | None = None,
        index: tuple[int, ...] = (),
        problem: str | None = None,
    ) -> None:
        super().__init__(*message)
        self.argument, self.index, self.problem = argument, index, problem


class InvalidDataError(ConjugateError, ValueError):
    """Observations, covariates, weights or an option that the model cannot take."""


class InvalidPriorError(ConjugateError, ValueError):
    """Hyperparameters that describe no distribution, or a belief unfit for the request."""


class ImproperPriorError(InvalidPriorError):
    """A question put to a belief that does not yet integrate to 1."""


class ConvergenceError(ConjugateError, ArithmeticError, ValueError):
    """A numerical routine could not reach its tolerance."""


class UnknownFamilyError(ConjugateError, LookupError, ValueError):
    """No family of that name is installed, or its plugin fails to load."""


class DuplicateFamilyError(ConjugateError, ValueError):
    """Two different families claim one name."""


class KeywordError(InvalidDataError, TypeError):
    """A keyword argument is unknown, or a required one is absent."""


class UnknownNameError(InvalidDataError, KeyError):
    """No marginal, arm, group or column has that name."""

    __str__ = Exception.__str__  # KeyError would print the message in quotes


class BatchIndexError(ConjugateError, IndexError):
    """An index outside a batch."""


class UnsupportedError(ConjugateError, TypeError, ValueError):
    """The question has no answer for this kind of belief or distribution."""


class FamilyDefinitionError(ConjugateError, TypeError, ValueError):
    """A family's class breaks the protocol."""


class TooLargeError(ConjugateError, ValueError):
    """The request is past a stated limit of time or memory."""


class InvalidFileError(InvalidDataError):
    """A saved document is damaged, or newer than this release."""


class MissingExtraError(ConjugateError, ImportError):
    """An optional dependency is not installed."""


def suggest(name: object, known: Iterable[object]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the choices."""
    choices = {str(choice).casefold(): choice for choice in known}
    if nearest := get_close_matches(str(name).casefold(), choices, n=1):
        return f"did you mean {choices[nearest[0]]!r}?"
    shown = ", ".join(map(repr, list(choices.values())[:25]))
    if len(choices) > 25:
        shown += ", ..."
    return f"the choices are {shown}" if choices else "there are none to choose from"
