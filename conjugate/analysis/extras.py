"""Optional dependencies, imported when they are first needed."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, TypeVar

from conjugate.errors import MissingExtraError

Step = TypeVar("Step")


def optional(module: str, extra: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module.partition(".")[0]}: in a clone, pip install ".[{extra}]"'
        ) from error


def tracked(steps: Iterable[Step], progress: bool, what: str) -> Iterable[Step]:
    """The same steps, with a progress bar if one is wanted."""
    return optional("tqdm.auto", "progress").tqdm(steps, desc=what) if progress else steps
