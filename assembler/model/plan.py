"""What a command would change. Operations fill a plan, the CLI shows it, and the writer carries it out."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from assembler.model.manifest import Variable
from assembler.model.snapshot import File, Snapshot
from assembler.model.text import encode_like


class Mode(Enum):
    """What a command does about dependencies."""

    INSTALL = "install"
    DECLARE = "declare"
    SKIP = "skip"


class Change(NamedTuple):
    """One file before and after. None means that it is absent."""

    before: File | None
    after: File | None

    @property
    def kind(self) -> str:
        return "created" if self.before is None else "deleted" if self.after is None else "changed"


class Notice(NamedTuple):
    message: str
    hint: str = ""


class ToolResult(NamedTuple):
    name: str
    action: str
    version: str
    path: str
    source: str = ""
    previous_version: str = ""
    import_line: str = ""
    missing_keys: tuple[Variable, ...] = ()


class Install(NamedTuple):
    """The runs of uv that follow the writes."""

    commands: list[list[str]]
    by_hand: str
    """The command that finishes the job if these fail."""
    lock_file: str | None = None
    constraints: tuple[str, ...] = ()
    new_environment: Path | None = None
    trial: list[str] | None = None
    """A dry run that includes the user's other dependencies, to find a conflict with them."""


class Plan:
    def __init__(self, command: str, read_disk: Callable[[str], File | None]) -> None:
        self.command = command
        self._read_disk = read_disk
        self.changes: dict[str, Change] = {}
        """By path, relative to the project."""
        self.prune: set[str] = set()
        """Folders to delete, with those below them, if the changes empty them."""
        self.outside: dict[Path, bytes] = {}
        """Files that belong to no project. They are replaced one at a time, in order."""
        self.discarded: Snapshot = {}
        """The user's work that the changes overwrite. It is saved first."""
        self.saved_in: Path | None = None
        self.install: Install | None = None
        self.undoable = True

        self.summary = ""
        self.tools: list[ToolResult] = []
        self.declared: list[str] = []
        self.dropped: list[str] = []
        self.notes: list[Notice] = []
        self.todo: list[Notice] = []
        """What the user must still do. Anything here makes the exit code 3."""
        self.needs_consent: list[str] = []

    def read(self, path: str) -> File | None:
        """The file as it will be once the changes so far are made."""
        return self.changes[path].after if path in self.changes else self._read_disk(path)

    def write(self, path: str, file: File | None) -> None:
        self.replace(path, self.changes[path].before if path in self.changes else self._read_disk(path), file)

    def replace(self, path: str, before: File | None, after: File | None) -> None:
        """Like `write`, for a file that was read earlier: the writer refuses if it has changed since."""
        if before == after:
            self.changes.pop(path, None)
        else:
            self.changes[path] = Change(before, after)

    def write_text(self, path: str, text: str) -> None:
        """Write LF text, keeping the encoding and line endings of the file that is there."""
        current = self.read(path) or File(b"")
        self.write(path, current._replace(data=encode_like(current.data, text)))

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.outside or self.install)
