"""Reading text files by line range, and writing them in one step."""

import codecs
import contextlib
import io
import json
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ._base import ToolError
from ._deadline import Deadline

BLOCK = 1 << 18
Text: TypeAlias = "io.TextIOWrapper[io.BufferedReader]"


class BinaryFile(ToolError):
    def __init__(self) -> None:
        super().__init__("invalid_input", "This is a binary file, and only text can be read or edited.")


@dataclass(frozen=True)
class Excerpt:
    text: str
    next_line: int | None = None
    next_offset: int | None = None


def check_size(size: int, most: int) -> None:
    if size > most:
        raise ToolError("too_large", f"A file may be {most:,} bytes at most to be written or edited. Split it.")


def open_text(path: str | Path, encoding: str | None, *, errors: str = "strict", newline: str | None = None) -> Text:
    raw = open(path, "rb")  # noqa: SIM115  The wrapper closes it.
    try:
        return io.TextIOWrapper(raw, encoding or json.detect_encoding(raw.peek(4)), errors, newline)
    except LookupError:
        raw.close()
        raise ToolError("invalid_input", f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None


def read_lines(file: Text, first: int, last: int | None, skip: int, most: int, deadline: Deadline) -> Excerpt:
    """Lines `first` to `last`, less `skip` characters, in at most `most` characters. Cuts at a line's end if it can."""
    text, line = "", 1
    while line < first or len(text) < skip:
        deadline.remaining()
        block = file.read(BLOCK)
        if not block:
            raise ToolError("invalid_input", f"The file ends by line {line}. Use a smaller start_line or offset.")
        if line >= first:
            text += block
        elif line + (count := block.count("\n")) < first:
            line += count
        else:
            text, line = block.split("\n", first - line)[-1], first
    if "\n" in text[:skip]:
        raise ToolError("invalid_input", f"Line {first} is shorter than the offset. Leave offset out.")
    text = text[skip:] + file.read(most + 1)
    if "\0" in text:
        raise BinaryFile
    if last is not None and text.count("\n") > last - first:
        text = text[: len(text) - len(text.split("\n", last - first + 1)[-1])]
    if len(text) <= most:
        return Excerpt(text)
    if whole := text.rfind("\n", 0, most) + 1:
        return Excerpt(text[:whole], first + text.count("\n", 0, whole))
    return Excerpt(text[:most], first, skip + most)


def replace_text(text: str, old: str, new: str, everywhere: bool, most: int) -> tuple[str, int]:
    """A model sees every line end as a line feed, so in `old` one matches any kind."""
    pattern = re.compile(r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, re.split(r"\r\n?|\n", old))))
    first = pattern.search(text)
    if first is None:
        raise ToolError("not_found", "old_text is not in the file. Read it again and copy the text, spaces included.")
    if not everywhere and pattern.search(text, first.start() + 1):
        raise ToolError(
            "invalid_input", "old_text is in the file more than once. Add the lines around it, or set replace_all."
        )
    new = with_line_ends_of(text, new)
    check_size(len(text) + sum(len(new) - len(found[0]) for found in pattern.finditer(text)), most)
    return pattern.subn(lambda _: new, text)


def with_line_ends_of(model: str, text: str) -> str:
    ending = re.search(r"\r\n?|\n", model)
    return text.replace("\n", ending[0]) if ending and "\r" not in text else text


def encode_like(start: bytes, text: str, encoding: str) -> bytes:
    """Python's UTF-16 always writes this machine's byte order, whatever the file had."""
    if codecs.lookup(encoding).name == "utf-16" and start.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(encoding)


def write_atomically(path: Path, data: bytes, overwrite: bool) -> None:
    """Readers see the old file or the new one. Raises `FileExistsError` rather than overwrite unasked."""
    old = path.stat() if overwrite and path.exists() else None
    if old and not (old.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if hasattr(os, "chown"):
                with contextlib.suppress(PermissionError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode) & 0o777)
        if overwrite:
            draft.replace(path)
        else:
            _claim(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _claim(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:
        # Some file systems have no hard links. If the name is taken, this fails as the link did.
        path.touch(exist_ok=False)
        draft.replace(path)
