"""What a transaction replaces: enough to roll it back after a crash, or to undo it later."""

import hashlib
import io
import json
import zipfile
from typing import NamedTuple

from assembler.model.archive import DAMAGE
from assembler.model.errors import AtomicError, check_format
from assembler.model.snapshot import File
from assembler.model.text import plain

FORMAT = 1


class Entry(NamedTuple):
    path: str
    before: File | None
    after: str | None
    """The fingerprint of what was written."""


class Journal(NamedTuple):
    command: str
    entries: list[Entry]
    new_folders: list[str]
    owner: str
    """Identifies the copy of the project that wrote it, which a journal that arrived by git cannot know."""

    def dump(self) -> bytes:
        files = [
            {"path": path, "existed": bool(before), "executable": bool(before and before.executable), "after": after}
            for path, before, after in self.entries
        ]
        header = {"format": FORMAT, "command": self.command, "files": files}
        header |= {"new_folders": self.new_folders, "owner": self.owner}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("journal.json", json.dumps(header))
            for number, entry in enumerate(self.entries):
                if entry.before:
                    archive.writestr(str(number), entry.before.data)
        return buffer.getvalue()


def fingerprint(file: File | None) -> str | None:
    return hashlib.sha256(plain(file.data)).hexdigest() if file else None


def parse_journal(data: bytes, where: str) -> Journal:
    hint = f"Check your files with `git status`, then delete {where}."
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(archive.read("journal.json"))
            check_format(header["format"], FORMAT, where, hint=hint)
            entries = [
                Entry(
                    str(file["path"]),
                    File(archive.read(str(number)), bool(file["executable"])) if file["existed"] else None,
                    file["after"],
                )
                for number, file in enumerate(header["files"])
            ]
            return Journal(str(header["command"]), entries, list(map(str, header["new_folders"])), header["owner"])
    except (*DAMAGE, TypeError):
        raise AtomicError(f"{where} is damaged", hint=hint) from None
