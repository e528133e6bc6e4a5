"""The bytes being read, and the rows that a format makes of them."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._base import ToolError
from ._deadline import Deadline

MAX_LINE = 16_000_000


@dataclass
class Rows:
    """Records become rows only when a page holds them, so that skipping is quick and passes over a bad one."""

    records: Iterator[Any]
    to_row: Callable[[Any], dict[str, Any]]
    columns: list[str] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)
    total: int | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)


class Source:
    """A file, or content given in its place. All reading stops at `deadline`."""

    def __init__(self, origin: Path | bytes, encoding: str | None, deadline: Deadline) -> None:
        self.origin, self.encoding, self.deadline = origin, encoding, deadline
        self.size = len(origin) if isinstance(origin, bytes) else origin.stat().st_size

    def check_deadline(self) -> None:
        self.deadline.remaining()

    def read_at(self, position: int, count: int) -> bytes:
        self.check_deadline()
        if isinstance(self.origin, bytes):
            return self.origin[position : position + count]
        with open(self.origin, "rb", buffering=0) as file:
            file.seek(position)
            return file.read(count)

    def binary(self) -> io.BufferedReader:
        return io.BufferedReader(_Window(self), 1 << 16)

    def text(self) -> io.TextIOWrapper:
        try:
            return io.TextIOWrapper(self.binary(), self.encoding or json.detect_encoding(self.read_at(0, 4)))
        except LookupError:
            raise ToolError("invalid_input", f"{self.encoding!r} is not an encoding. Try utf-8 or cp1252.") from None

    def lines(self) -> Iterator[str]:
        file = self.text()
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise ToolError("too_large", f"A line is over {MAX_LINE:,} characters. Check the format.")
            yield line


class _Window(io.RawIOBase):
    """Holds the file open only during a read: between pages, Windows would not let anyone save or delete it."""

    def __init__(self, source: Source) -> None:
        self.source, self.position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.source.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        data = self.source.read_at(self.position, len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)
