"""Finding families by name. The shipped ones are plugins like any other."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from conjugate.errors import (
    DuplicateFamilyError,
    FamilyDefinitionError,
    UnknownFamilyError,
    suggest,
)
from conjugate.pair import ConjugatePair

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "conjugate.families"
Family = TypeVar("Family", bound=type[ConjugatePair])

_registered: dict[str, type[ConjugatePair]] = {}


def families() -> list[str]:
    """The names of all installed and registered families. None of them is imported."""
    return sorted(_installed().keys() | _registered.keys())


def family(name: str) -> type[ConjugatePair]:
    """The family with this name.

    Examples
    --------
    >>> family("beta-bernoulli")(alpha=5, beta=5).update(1)
    BetaBernoulli(alpha=6, beta=5)
    """
    if isinstance(name, str) and name in _registered:
        return _registered[name]
    if not isinstance(name, str) or name not in _installed():
        raise UnknownFamilyError(f"no family is named {name!r}; {suggest(name, families())}")
    entry, *rivals = _installed()[name]
    if rivals:
        claims = " and ".join(map(_describe, [entry, *rivals]))
        raise DuplicateFamilyError(f"the name {name!r} is claimed by {claims}")
    try:
        loaded: type[ConjugatePair] = entry.load()
        _require_family(loaded)
    except Exception as error:
        raise UnknownFamilyError(
            f"the family {name!r}, {_describe(entry)}, failed to load: {error!r}"
        ) from error
    return loaded


def register(name: str) -> Callable[[Family], Family]:
    """A class decorator that names a family defined in a script or a notebook.

    Defining the same class again, as rerunning a cell does, replaces it.
    """
    if not isinstance(name, str) or not name:
        raise FamilyDefinitionError(f'register takes a name, as in register("my-family"): {name!r}')

    def add(new: Family) -> Family:
        _require_family(new)
        owners = [_describe(it) for it in _installed().get(name, []) if not _points_at(it, new)]
        if repr(old := _registered.get(name, new)) != repr(new):
            owners.append(f"{old.__module__}.{old.__qualname__}")
        if owners:
            raise DuplicateFamilyError(f"the name {name!r} already belongs to {owners[0]}")
        _registered[name] = new
        return new

    return add


def name_of(wanted: type[ConjugatePair]) -> str:
    """The name under which ``family`` finds this class."""
    for name, registered in _registered.items():
        if repr(registered) == repr(wanted):
            return name
    entries = [entry for claims in _installed().values() for entry in claims]
    # An entry point may name an alias, so only loading it tells. The likeliest go first.
    entries.sort(key=lambda it: (not _points_at(it, wanted), it.module not in sys.modules))
    for entry in entries:
        with suppress(Exception):  # another package's broken plugin is no reason not to save
            if repr(entry.load()) == repr(wanted):
                return entry.name
    raise UnknownFamilyError(
        f"{wanted.__name__} has no name: decorate it with @register, or give it an entry point"
    )


def _require_family(candidate: object) -> None:
    if not (isinstance(candidate, type) and issubclass(candidate, ConjugatePair)):
        raise FamilyDefinitionError(f"{candidate!r} is not a subclass of ConjugatePair")


def _points_at(entry: EntryPoint, cls: type) -> bool:
    """Decided by names alone, so that no plugin is imported."""
    same_package = entry.module.partition(".")[0] == cls.__module__.partition(".")[0]
    return same_package and entry.attr == cls.__qualname__


def _describe(entry: EntryPoint) -> str:
    return f"{entry.value} of the package {entry.dist.name if entry.dist else entry.module}"


def _installed() -> dict[str, list[EntryPoint]]:
    # Installing a package touches its folder, so a running notebook finds a new plugin.
    return _scan(
        tuple((path, os.stat(path).st_mtime_ns) for path in sys.path if os.path.isdir(path))
    )


@lru_cache(maxsize=1)
def _scan(folders: tuple[tuple[str, int], ...]) -> dict[str, list[EntryPoint]]:
    from importlib.metadata import entry_points  # slow to import, and most programs never ask

    found: dict[str, dict[str, EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        found.setdefault(entry.name, {})[entry.value] = entry
    return {name: list(entries.values()) for name, entries in found.items()}
