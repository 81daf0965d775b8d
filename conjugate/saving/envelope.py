"""The outside of a document: strict JSON with a version and a checksum."""

import hashlib
import json
import re
from itertools import accumulate
from typing import Any, NoReturn

from conjugate import registry
from conjugate.errors import InvalidFileError, TooLargeError, UnknownFamilyError, suggest

FORMAT = "conjugate"
VERSION = 2
MAX_DEPTH = 64

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', re.DOTALL)


def wrap(content: Any) -> str:
    """The text of the document that holds this JSON value."""
    header = {"format": FORMAT, "version": VERSION, "checksum": checksum(content)}
    text = json.dumps({**header, "content": content}, allow_nan=False)
    if _depth(text) > MAX_DEPTH:
        raise TooLargeError(f"the document would be nested over {MAX_DEPTH} levels deep")
    return text


def unwrap(text: str) -> Any:
    """The JSON value in a document, if it is whole and this installation can read it."""
    families: set[str] = set()
    document = _parsed(text, families)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InvalidFileError(f'the document is not ours: it lacks "format": "{FORMAT}"')
    if type(version := document.get("version")) is not int or version < 1:
        raise InvalidFileError(f"the document is damaged: its version is {version!r:.40}")
    if version > VERSION:
        raise InvalidFileError(
            f"the document has version {version}, which is newer than this release can read "
            f"(up to {VERSION}): upgrade conjugate-inference"
        )
    for name in sorted(families - set(installed := registry.families())):
        raise UnknownFamilyError(
            f"the document needs the family {name!r:.80}: install its plugin, or register it, "
            f"before loading; {suggest(name[:80], installed)}"
        )
    is_complete = document.keys() == {"format", "version", "checksum", "content"}
    if not is_complete or document["checksum"] != checksum(document["content"]):
        raise InvalidFileError("the document was edited or damaged: its checksum does not match")
    return document["content"]


def checksum(content: Any) -> str:
    """A digest of the values alone, so that indenting a file or reordering its keys is harmless."""
    try:
        canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except ValueError:  # Python reads 1e999 as inf
        raise InvalidFileError("the document holds a number that no float can") from None
    return "sha256:" + hashlib.sha256(canonical.encode("ascii")).hexdigest()


def _parsed(text: str, families: set[str]) -> Any:
    """The JSON value. The names of the families that it mentions are added to the set."""

    def as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("an object repeats a key")
        if found.get("kind") in ("belief", "summary") and isinstance(found.get("family"), str):
            families.add(found["family"])
        return found

    def refuse(word: str) -> NoReturn:
        raise ValueError(f"JSON has no {word}")

    if _depth(text) > MAX_DEPTH:
        raise InvalidFileError(f"the document is too deeply nested: over {MAX_DEPTH} levels")
    try:
        return json.loads(text, object_pairs_hook=as_dict, parse_constant=refuse)
    except ValueError as error:
        raise InvalidFileError(f"the document is truncated or is not valid JSON: {error}") from None


def _depth(text: str) -> int:
    """Measured before parsing, since the parser recurses."""
    brackets = _ALL_BUT_BRACKETS.sub("", text)
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)
