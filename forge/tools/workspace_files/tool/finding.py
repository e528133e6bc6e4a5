"""Walking folders and searching their files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ._base import ToolError
from ._deadline import Deadline
from ._paths import PathPolicy
from .patterns import IgnoreRules, Matcher
from .text import BLOCK, BinaryFile, open_text

if TYPE_CHECKING:
    from regex import Pattern

MAX_LINE_SHOWN = 400
MAX_LINE = 64_000_000
_NOT_SOURCE = {"node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hg", ".svn"}


class Walk:
    """The files and folders under a folder that match a glob, in order of name. Links to folders are not entered."""

    def __init__(self, policy: PathPolicy, include_ignored: bool, deadline: Deadline) -> None:
        self.policy = policy
        self.include_ignored = include_ignored
        self.deadline = deadline
        self.unreadable: list[str] = []

    def find(self, top: Path, glob: Matcher) -> Iterator[os.DirEntry[str]]:
        pending = [self._children(self.policy.entries(top), glob, self._inherited_rules(top))]
        while pending:
            found = next(pending[-1], None)
            if found is None:
                pending.pop()
                continue
            entry, wanted, rules = found
            is_folder = entry.is_dir(follow_symlinks=False)
            if wanted.matches(entry.name, is_folder):
                yield entry
            if is_folder and (inner := wanted.inside(entry.name)).steps:
                pending.append(self._children(self._entries_below(entry), inner, rules.inside(entry.name)))

    def _entries_below(self, folder: os.DirEntry[str]) -> list[os.DirEntry[str]]:
        self.deadline.remaining()
        try:
            entries = self.policy.entries(folder.path)
        except ToolError:
            self.unreadable.append(folder.path)
            return []
        is_environment = any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries)
        return [] if is_environment and not self.include_ignored else entries

    def _children(
        self, entries: list[os.DirEntry[str]], glob: Matcher, rules: IgnoreRules
    ) -> Iterator[tuple[os.DirEntry[str], Matcher, IgnoreRules]]:
        rules = self._with_own_rules(entries, rules)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not is_folder and not glob.matches(entry.name, False):
                continue
            if self.include_ignored or not (entry.name in _NOT_SOURCE or rules.hides(entry.name, is_folder)):
                yield entry, glob, rules

    def _inherited_rules(self, top: Path) -> IgnoreRules:
        rules = IgnoreRules()
        root = next((root for root in self.policy.roots if top.is_relative_to(root)), top)
        for name in top.relative_to(root).parts:
            rules = self._with_own_rules(self.policy.entries(root), rules)
            # Whoever names an ignored folder wants what is in it.
            rules = IgnoreRules() if rules.hides(name, True) else rules.inside(name)
            root /= name
        return rules

    def _with_own_rules(self, entries: list[os.DirEntry[str]], rules: IgnoreRules) -> IgnoreRules:
        for entry in entries:
            if entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) and os.access(entry, os.R_OK):
                with open_text(entry.path, None, errors="replace") as file:
                    return rules.extended(file.read(BLOCK).split("\n"))
        return rules


def compile_search(text: str, is_regex: bool, ignore_case: bool) -> "Pattern[str]":
    # Unlike `re`, `regex` can stop a match at a deadline.
    import regex

    if is_regex:
        _refuse_huge_repeats(text)
    elif "\n" in text:
        raise ToolError("invalid_input", "A search looks at one line at a time. Search for one line of the text.")
    try:
        flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        return regex.compile(text if is_regex else regex.escape(text), flags)
    except (regex.error, RecursionError, ValueError) as error:
        raise ToolError("invalid_input", f"The pattern is not valid: {error}. Fix it, or set regex=false.") from None


def _refuse_huge_repeats(pattern: str) -> None:
    """`regex` writes out the least count of each repeat as it compiles, with no deadline, and nesting multiplies."""
    import regex

    size = 1
    for closes_group, count in regex.findall(r"(\)?)\s*\{\s*(\d+)", pattern):
        size = size * max(int(count), 1) if closes_group else size + int(count)
    if size > 100_000:
        raise ToolError("too_large", "The pattern repeats too much. Use + or * in place of large counts.")


def matching_lines(
    path: str | Path, pattern: "Pattern[str]", encoding: str | None, deadline: Deadline
) -> Iterator[tuple[int, str]]:
    """Each line that matches, with its number. Whole blocks are searched, since most lines do not match."""
    by_line = any(sign in pattern.pattern for sign in (r"\A", r"\Z", r"\z", "(?<", "(?!", "(?r"))
    number = 1
    with open_text(path, encoding, errors="replace") as file:
        while block := file.read(BLOCK):
            if "\0" in block:
                raise BinaryFile
            rest = file.readline(MAX_LINE)
            if len(rest) == MAX_LINE:
                raise ToolError("too_large", f"A line is over {MAX_LINE:,} characters. Read the file instead.")
            block += rest
            position = 0
            while position < len(block):
                start = position
                if not by_line:
                    hit = pattern.search(block, position, timeout=deadline.remaining())
                    if hit is None:
                        break
                    start = max(position, block.rfind("\n", position, hit.start()) + 1)
                    if start == len(block):
                        break
                number += block.count("\n", position, start)
                position = block.find("\n", start) + 1 or len(block)
                line = block[start:position].removesuffix("\n")
                if hit := pattern.search(line, timeout=deadline.remaining()):
                    yield number, _around(line, hit.start())
                number += 1
            number += block.count("\n", position)


def _around(line: str, column: int) -> str:
    if len(line) <= MAX_LINE_SHOWN:
        return line
    start = max(0, column - MAX_LINE_SHOWN // 4)
    end = start + MAX_LINE_SHOWN
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
