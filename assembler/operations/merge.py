"""The three-way merge of one tool: its base, the user's files, and upstream's new ones."""

import json
import re
import tomllib
from collections import Counter

from assembler.adapters.environment import Environment
from assembler.adapters.formatters import Formatters
from assembler.adapters.local_git import Merged, merge_file
from assembler.model.formatting import is_python, looks_reformatted, only_reformatted, parses
from assembler.model.manifest import MANIFEST
from assembler.model.plan import Notice
from assembler.model.snapshot import BESIDE_SUFFIX, File, Snapshot, fold_case
from assembler.model.text import is_binary, plain, saved_like

_RENAME_LIKENESS = 0.5


class ToolMerge:
    def __init__(self, formatters: Formatters, environment: Environment | None, folder: str, label: str) -> None:
        self._environment = environment
        self._formatters, self._folder, self._label = formatters, folder, label
        self.target: dict[str, File | None] = {}
        """What each path of the tool must become. None deletes, and a path that is absent stays as it is."""
        self.discarded: Snapshot = {}
        self.notes: list[Notice] = []
        self.todo: list[Notice] = []

    def run(self, base: Snapshot, mine: Snapshot, new: Snapshot) -> "ToolMerge":
        origins = {path: path for path in new if path in base} | _renames(base, mine, new)
        for path, theirs in new.items():
            origin = origins.get(path)
            if origin is None:
                self._added(path, mine.get(path), theirs)
            elif origin in mine:
                self._kept(origin, path, base[origin], mine[origin], theirs)
            elif (origin, base[origin]) != (path, theirs):
                self.notes.append(Notice(f"{self._folder}/{origin} changed upstream, and stays deleted"))
        for path in sorted((base.keys() & mine.keys()) - set(origins.values())):
            self._deleted(path, base[path], mine[path])
        return self

    def _added(self, path: str, mine: File | None, theirs: File) -> None:
        if not mine:
            self.target[path] = theirs
        elif plain(mine.data) != plain(theirs.data):
            self._put_beside(path, theirs, "is your own file, and upstream now has one of that name")

    def _deleted(self, path: str, base: File, mine: File) -> None:
        if plain(base.data) == plain(mine.data):
            self.target[path] = None
        elif is_python(path) and only_reformatted(plain(base.data), plain(mine.data)):
            self.target[path], self.discarded[path] = None, mine
        else:
            message = f"upstream deleted {self._folder}/{path}, which stays because you edited it"
            self.todo.append(Notice(message, "Move your edit to where it now belongs, then delete the file."))

    def _kept(self, origin: str, path: str, base: File, mine: File, theirs: File) -> None:
        data = self._content(path, base, mine, theirs)
        executable = theirs.executable if mine.executable == base.executable else mine.executable
        self.target[path] = File(data, executable)
        if origin != path:
            self.target[origin] = None
            if plain(mine.data) != plain(base.data):
                self.notes.append(
                    Notice(f"upstream renamed {origin} to {path} in {self._folder}, and your edit followed")
                )

    def _content(self, path: str, base: File, mine: File, theirs: File) -> bytes:
        old, own, new = plain(base.data), plain(mine.data), plain(theirs.data)
        if new in (old, own):
            return mine.data
        if own == old:
            return saved_like(mine.data, new)
        if any(map(is_binary, (old, own, new))):
            self._put_beside(path, theirs, "is a binary file that both you and upstream changed")
            return mine.data
        merged = self._merge_text(path, old, own, new)
        if not (merged and merged.is_clean) and is_python(path) and only_reformatted(old, own):
            self.discarded[path] = mine
            return saved_like(mine.data, new)
        if fault := self._fault(path, merged, own, new):
            self._put_beside(path, theirs, fault)
        elif merged:
            if not merged.is_clean:
                hint = "Edit the parts between <<<<<<< and >>>>>>>, or take the update back with `atomic undo`."
                self.todo.append(Notice(f"conflict in {self._folder}/{path}", hint))
            return saved_like(mine.data, merged.data)
        return mine.data

    def _merge_text(self, path: str, old: bytes, own: bytes, new: bytes) -> Merged | None:
        if path == MANIFEST:
            old, own = _with_new_version(old, own, new)
        merged = None if looks_reformatted(old, own) else merge_file(own, old, new, self._label)
        if merged and merged.is_clean:
            return merged
        old, new = self._formatters.restyle(f"{self._folder}/{path}", own, old, new)
        return Merged(new, True) if old == own else merge_file(own, old, new, self._label)

    def _put_beside(self, path: str, theirs: File, reason: str) -> None:
        self.target[path + BESIDE_SUFFIX] = theirs
        self.todo.append(
            Notice(
                f"conflict: {self._folder}/{path} {reason}",
                f"Yours is unchanged. Take what you need from {path}{BESIDE_SUFFIX}, then delete that.",
            )
        )

    def _fault(self, path: str, merged: Merged | None, own: bytes, new: bytes) -> str | None:
        """Why a merge's result must not be written."""
        if not merged:
            return "was changed by both you and upstream, and merging it needs git"
        if not merged.is_clean:
            return "was changed in one place by both you and upstream" if path.rpartition("/")[2] == MANIFEST else None
        if not self._is_valid(path, merged.data) and self._is_valid(path, own) and self._is_valid(path, new):
            return "would no longer parse with both your changes and upstream's"
        return None

    def _is_valid(self, path: str, data: bytes) -> bool:
        try:
            if path.endswith(".toml"):
                tomllib.loads(data.decode())
            elif path.endswith(".json"):
                json.loads(data)
        except (ValueError, RecursionError):
            return False
        if not is_python(path) or parses(data):
            return True
        # The project's Python may know syntax that ours does not.
        check = "import sys; compile(sys.stdin.buffer.read(), 'merged', 'exec')"
        return self._environment is not None and self._environment.runs(check, data)


def _with_new_version(old: bytes, own: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Every release changes this line, which git would take for a conflict with any edit next to it."""
    before, mine, after = (re.search(rb"(?m)^version *=.*", text) for text in (old, own, new))
    if not (before and mine and after and before[0] == mine[0]):
        return old, own
    return old[: before.start()] + after[0] + old[before.end() :], own[: mine.start()] + after[0] + own[mine.end() :]


def _renames(base: Snapshot, mine: Snapshot, new: Snapshot) -> dict[str, str]:
    """New paths to the old ones that they continue. A path where the user has a file continues nothing."""
    gone = {path: _lines(file) for path, file in base.items() if path not in new}
    arrived = (
        {path: _lines(file) for path, file in new.items() if path not in base and path not in mine} if gone else {}
    )
    # A file that the user left alone is deleted and added with the same result, so only the others are compared.
    # An empty one that they deleted, such as an `__init__.py`, says nothing about any other empty file.
    touched = [path for path in gone if mine.get(path) != base[path] and (path in mine or gone[path])]
    pairs = [(_likeness(old, gone[old], path, lines), old, path) for old in touched for path, lines in arrived.items()]
    renames: dict[str, str] = {}
    for likeness, old, path in sorted(pairs, reverse=True):
        if likeness >= _RENAME_LIKENESS and path not in renames and old not in renames.values():
            renames[path] = old
    return renames


def _lines(file: File) -> Counter[bytes]:
    return Counter(line for line in map(bytes.strip, plain(file.data).split(b"\n")) if line)


def _likeness(old_path: str, old: Counter[bytes], new_path: str, new: Counter[bytes]) -> float:
    if fold_case(old_path) == fold_case(new_path):
        return 2
    same_name = old_path.rpartition("/")[2] == new_path.rpartition("/")[2]
    if not old or not new:
        return _RENAME_LIKENESS if same_name and old == new else 0
    return 2 * (old & new).total() / (old.total() + new.total()) + (0.1 if same_name else 0)
