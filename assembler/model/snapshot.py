"""A package's files in memory, and the rules that make them safe to write on any system."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from assembler.model import limits
from assembler.model.errors import AtomicError
from assembler.model.names import WINDOWS_DEVICES

BESIDE_SUFFIX = ".atomic-new"
"""Ends the name of upstream's file when it has to lie beside the user's."""

_FORBIDDEN_CHARACTERS = re.compile(r'[<>:"|?*\\]')
_RESERVED_FOLDERS = {".git", "git~1", ".atomic"}


class File(NamedTuple):
    data: bytes
    executable: bool = False


Snapshot = dict[str, File]
"""Relative forward-slash paths to files."""


def digest(files: Snapshot) -> str:
    """A hash of the content, whatever archive or checkout it came from."""
    hasher = hashlib.sha256()
    for path, file in sorted(files.items()):
        hasher.update(f"{path}\0{int(file.executable)}\0{len(file.data)}\0".encode())
        hasher.update(file.data)
    return f"sha256:{hasher.hexdigest()}"


def path_fault(path: str) -> str | None:
    """Why `path` cannot be written below a folder on every system, if so."""
    if not path.isprintable() or _FORBIDDEN_CHARACTERS.search(path):
        return "has a character that some systems forbid"
    for part in path.split("/"):
        if part in ("", ".", ".."):
            return "leads out of its folder"
        if part.endswith((".", " ")) or part.split(".")[0].rstrip().lower() in WINDOWS_DEVICES:
            return "has a name that Windows reserves"
        if part.lower() in _RESERVED_FOLDERS:
            return "has a reserved name"
    return None


def check_contents(sizes: Mapping[str, int], package: str) -> None:
    """Refuse a package by its paths and sizes alone, before any file is read."""
    if len(sizes) > limits.PACKAGE_FILES:
        raise refusal(package, f"it has more than {limits.PACKAGE_FILES} files")
    if sum(sizes.values()) > limits.PACKAGE_BYTES:
        raise refusal(package, f"it unpacks to more than {limits.megabytes(limits.PACKAGE_BYTES)}")
    spellings: dict[str, str] = {}
    for path in sizes:
        if len(path) > limits.PATH_LENGTH:
            raise refusal(package, f"`{path[:60]}...` is longer than {limits.PATH_LENGTH} characters")
        if fault := "has a reserved name" if path.endswith(BESIDE_SUFFIX) else path_fault(path):
            raise refusal(package, f"`{path}` {fault}")
        for place in (path, *parents(path)):
            if (other := spellings.setdefault(fold_case(place), place)) != place:
                raise refusal(package, f"`{place}` and `{other}` differ only by case")
            if place != path and place in sizes:
                raise refusal(package, f"`{place}` is both a file and a folder")


def refusal(package: str, cause: str) -> AtomicError:
    return AtomicError(f"{package} is refused: {cause}", hint="Correct the package, or ask its author to.")


def parents(path: str) -> list[str]:
    """The folders above a relative path, nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


def fold_case(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
