"""Writing to the terminal. Data goes to standard output, and all else to standard error.

Plain styled lines do without rich, whose import alone would take a third of a quick command's time.
"""

import json
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, TextIO

import typer

from assembler.model.errors import AtomicError
from assembler.model.plan import Notice

# Control characters, and those that reorder text, could make a forge's words act on the terminal or mislead.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_errors_as_json = False

Part = str | tuple[str, str]
"""Text, or text with the name of a style."""


def report_errors_as_json(wanted: bool) -> bool:
    global _errors_as_json
    _errors_as_json = wanted
    return wanted


def is_terminal(stream: TextIO | None) -> bool:
    return bool(stream and stream.isatty())


def has_terminal() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stdout)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(" ".join(text.split()))


def say(*parts: Part, err: bool = False) -> None:
    """One line."""
    say_lines([parts], err=err)


def say_lines(lines: Sequence[Sequence[Part]], *, err: bool = False) -> None:
    if lines:
        typer.echo(styled_text(lines, sys.stderr if err else sys.stdout), err=err, color=True)


def styled_text(lines: Sequence[Sequence[Part]], stream: TextIO) -> str:
    colour = is_terminal(stream) and not os.environ.get("NO_COLOR")

    def styled(part: Part) -> str:
        if isinstance(part, str):
            return one_line(part)
        return f"\x1b[{_CODES[part[1]]}m{one_line(part[0])}\x1b[0m" if colour and part[1] else one_line(part[0])

    return "\n".join("".join(map(styled, line)).rstrip() for line in lines)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]], styles: Sequence[str] = ()) -> None:
    """Aligned columns. In a terminal, the last one is cut to fit."""
    widths = [max(map(len, column)) + 2 for column in zip(header[:-1], *(row[:-1] for row in rows), strict=True)]
    room = max(20, typer.get_terminal_size().columns - sum(widths)) if is_terminal(sys.stdout) else sys.maxsize

    def cells(row: Sequence[str]) -> list[str]:
        last = row[-1] if len(row[-1]) <= room else row[-1][: room - 1] + "…"
        return [*map(str.ljust, map(one_line, row), widths), last]

    if not is_terminal(sys.stdout):
        say_lines([["".join(cells([*row[:-1], one_line(row[-1])]))] for row in (header, *rows)])
        return
    all_styles = [*styles, *[""] * len(header)]
    say_lines([[("".join(cells(header)), "dim")], *(list(zip(cells(row), all_styles, strict=False)) for row in rows)])


def say_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2 if is_terminal(sys.stdout) else None, default=str))


def show_notice(notice: Notice, label: str = "note", style: str = "yellow") -> None:
    say((f"{label}: ", style), notice.message, err=True)
    if notice.hint:
        say(("hint: ", "cyan"), notice.hint, err=True)


def show_error(error: AtomicError) -> None:
    if _errors_as_json:
        say_json({"error": error.message, "hint": error.hint})
    show_notice(Notice(error.message, error.hint), "error", "red")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
