"""Replacing a file so that it always holds the old text or the new."""

import errno
import os
import stat
from contextlib import suppress
from typing import TypeAlias

from conjugate.errors import InvalidDataError

Path: TypeAlias = str | os.PathLike[str]


def checked_path(path: Path) -> str:
    """The path as text."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        raise InvalidDataError(f"path is {path!r:.80}, but must be the name of a file")
    return os.fsdecode(path)


def replace_text(path: Path, text: str) -> None:
    """Write a draft beside the file, flush it to the disk, and rename it over the file."""
    target = os.path.realpath(checked_path(path))  # a link stays a link
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(8).hex()}.tmp")
    old = _existing(target)
    # A private file's draft is never readable by others, even for a moment.
    mode = 0o666 if old is None else 0o600
    try:
        with open(draft, "xb", opener=lambda file, flags: os.open(file, flags, mode)) as file:
            if old is not None:
                _copy_access(old, draft)
            file.write(text.encode("ascii"))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.filename == draft:
            error.filename = target
        raise
    _flush_folder(folder)


def _existing(target: str) -> os.stat_result | None:
    try:
        found = os.stat(target)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        raise InvalidDataError(f"path is {target!r}, which exists but is not a regular file")
    # Renaming needs no right to the file itself. The mode is read too, since root may write any.
    if not found.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", target)
    return found


def _copy_access(old: os.stat_result, draft: str) -> None:
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only a privileged process may give a file away
                os.chown(draft, owner, group)
    os.chmod(draft, stat.S_IMODE(old.st_mode))


def _flush_folder(folder: str) -> None:
    """Make the renaming survive a power cut, on systems that can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
