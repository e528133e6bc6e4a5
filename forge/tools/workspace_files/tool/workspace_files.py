"""Read, write, edit, list and search the files of a project."""

import os
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._paths import PathConfig, PathPolicy, file_errors
from .finding import Walk, compile_search, matching_lines
from .patterns import glob_matcher
from .text import (
    BLOCK,
    BinaryFile,
    check_size,
    encode_like,
    open_text,
    read_lines,
    replace_text,
    with_line_ends_of,
    write_atomically,
)

Item = TypeVar("Item")

# Models call tools in parallel, and two edits of one file must both land.
_EDITING = threading.Lock()


class WorkspaceFilesToolInputSchema(BaseIOSchema):
    """Work with the text files of the project: read, write, replace text, list a folder, find files or search them."""

    action: Literal["read", "write", "replace", "list", "glob", "search"] = Field(
        description="read, write or replace text in a file; list one folder; glob to find files by name; "
        "search to find lines by their text."
    )
    path: str = Field(default=".", description="The file or folder, relative to the project.")
    start_line: int = Field(default=1, ge=1, description="read: the first line, counted from 1.")
    end_line: int | None = Field(default=None, ge=1, description="read: the last line. Null reads to the end.")
    content: str | None = Field(default=None, description="write: the whole text of the file.")
    overwrite: bool = Field(default=False, description="write: whether a file that exists may be replaced.")
    old_text: str | None = Field(default=None, description="replace: the exact text to change.")
    new_text: str | None = Field(default=None, description="replace: what to put in its place. Empty deletes it.")
    replace_all: bool = Field(default=False, description="replace: change every match. Otherwise there must be one.")
    pattern: str | None = Field(
        default=None,
        max_length=2000,
        description="glob: a pattern such as *.py or src/**/*.{js,ts}. search: the text to find.",
    )
    glob: str | None = Field(default=None, max_length=2000, description="search: only files that match, such as *.py.")
    regex: bool = Field(default=False, description="search: whether the pattern is a regular expression.")
    ignore_case: bool = Field(default=False, description="search: whether to ignore letter case.")
    include_ignored: bool = Field(
        default=False, description="glob, search: also look in git-ignored files, environments and node_modules."
    )
    offset: int = Field(default=0, ge=0, le=10**12, description="To get more, the next_offset of the last result.")
    encoding: str | None = Field(default=None, description="The file's encoding, such as cp1252, if not Unicode.")


class FileEntry(BaseIOSchema):
    """A file or folder."""

    path: str = Field(description="Its path, as other calls take it.")
    kind: Literal["file", "folder", "other"] = Field(description="What it is, or what it links to.")
    size: int | None = Field(description="A file's size in bytes.")


class LineMatch(BaseIOSchema):
    """A line that a search found."""

    path: str = Field(description="The file.")
    line: int = Field(description="The line's number, counted from 1.")
    text: str = Field(description="The line. A long one is cut around the match.")


class WorkspaceFilesToolOutputSchema(ToolOutput):
    """What was read, changed or found."""

    content: str | None = Field(default=None, description="read: the text.")
    bytes_written: int | None = Field(default=None, description="write, replace: the file's new size.")
    replacements: int | None = Field(default=None, description="replace: how many places were changed.")
    entries: list[FileEntry] = Field(default_factory=list, description="list, glob: what was found.")
    matches: list[LineMatch] = Field(default_factory=list, description="search: the lines found.")
    unreadable: list[str] = Field(default_factory=list, description="glob, search: what could not be looked into.")
    next_line: int | None = Field(default=None, description="read: if the text was cut, the start_line of the rest.")
    next_offset: int | None = Field(default=None, description="If there is more, the offset to ask for next.")


class WorkspaceFilesToolConfig(PathConfig):
    """What the tool may touch, and how much it returns."""

    read_only: bool = Field(
        default_factory=lambda: os.environ.get("WORKSPACE_FILES_READ_ONLY", "").lower() not in ("", "0", "false", "no"),
        description="Refuse write and replace.",
    )
    max_chars: int = Field(default=50_000, ge=1, description="The most text that one read returns.")
    max_results: int = Field(default=200, ge=1, description="The most entries or matches that one call returns.")
    max_edit_bytes: int = Field(default=50_000_000, ge=1, description="The largest file to write or edit.")
    timeout: float = Field(default=30.0, gt=0, description="Seconds for one read, glob or search.")


_Input = WorkspaceFilesToolInputSchema
_Output = WorkspaceFilesToolOutputSchema


class WorkspaceFilesTool(BaseTool[WorkspaceFilesToolInputSchema, WorkspaceFilesToolOutputSchema]):
    """Gives a model the files under `allowed_roots`."""

    input_schema = WorkspaceFilesToolInputSchema
    output_schema = WorkspaceFilesToolOutputSchema
    config: WorkspaceFilesToolConfig

    def __init__(self, config: WorkspaceFilesToolConfig | None = None) -> None:
        super().__init__(config or WorkspaceFilesToolConfig())
        self._policy = PathPolicy(self.config.allowed_roots)

    def run(self, params: WorkspaceFilesToolInputSchema) -> WorkspaceFilesToolOutputSchema:
        try:
            with file_errors(params.path):
                return self._perform(params)
        except ToolError as error:
            return _Output(error=error.message, error_code=error.code)

    async def run_async(self, params: WorkspaceFilesToolInputSchema) -> WorkspaceFilesToolOutputSchema:
        return await in_thread(self.run, params)

    def _perform(self, params: _Input) -> _Output:
        deadline = Deadline(self.config.timeout, "Use a narrower path or a simpler pattern.")
        try:
            if params.action in ("write", "replace"):
                return self._edit(params)
            if params.action == "read":
                return self._read(params, deadline)
            return self._find(params, Walk(self._policy, params.include_ignored, deadline))
        except TimeoutError:
            raise deadline.error() from None
        except UnicodeEncodeError as error:
            sign = error.object[error.start]
            raise ToolError("invalid_input", f"The file's encoding cannot hold {sign!r}. Leave it out.") from None
        except UnicodeError:
            raise ToolError(
                "invalid_input",
                f"{params.path!r} is not {params.encoding or 'UTF-8'} text. If it is text, give its encoding, "
                "such as cp1252.",
            ) from None

    def _read(self, params: _Input, deadline: Deadline) -> _Output:
        if params.end_line is not None and params.end_line < params.start_line:
            raise ToolError("invalid_input", "end_line is before start_line. Swap them, or leave end_line out.")
        with open_text(self._policy.readable_file(params.path), params.encoding) as file:
            part = read_lines(file, params.start_line, params.end_line, params.offset, self.config.max_chars, deadline)
        return _Output(content=part.text, next_line=part.next_line, next_offset=part.next_offset)

    def _edit(self, params: _Input) -> _Output:
        if self.config.read_only:
            raise ToolError("not_allowed", "The tool is read-only. Only its config can change that.")
        path = self._policy.writable_file(params.path)
        with _EDITING:
            data, count = self._replaced(path, params) if params.action == "replace" else (_written(path, params), None)
            check_size(len(data), self.config.max_edit_bytes)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                write_atomically(path, data, overwrite=params.overwrite or params.action == "replace")
            except FileExistsError:
                raise ToolError(
                    "already_exists", f"{params.path!r} exists. Use replace, or set overwrite to lose what it holds."
                ) from None
        return _Output(bytes_written=len(data), replacements=count)

    def _replaced(self, path: Path, params: _Input) -> tuple[bytes, int]:
        if not params.old_text or params.new_text is None:
            raise ToolError("invalid_input", "replace needs old_text and new_text. Only new_text may be empty.")
        check_size(path.stat().st_size, self.config.max_edit_bytes)
        with open_text(path, params.encoding, newline="") as file:
            start, text = file.buffer.peek(2), file.read()
        if "\0" in text:
            raise BinaryFile
        text, count = replace_text(
            text, params.old_text, params.new_text, params.replace_all, self.config.max_edit_bytes
        )
        return encode_like(start, text, file.encoding), count

    def _find(self, params: _Input, walk: Walk) -> _Output:
        result = _Output()
        if params.action == "search":
            result.matches, result.next_offset = self._page(self._search(params, walk), params.offset)
        else:
            folder = self._policy.folder(params.path)
            if params.action == "list":
                found: Iterable[os.DirEntry[str]] = self._policy.entries(folder)
            else:
                found = walk.find(folder, glob_matcher(_needed(params.pattern or params.glob, "glob")))
            page, result.next_offset = self._page(found, params.offset)
            result.entries = [self._describe(entry) for entry in page]
        result.unreadable = [self._show(path) for path in walk.unreadable[: self.config.max_results]]
        return result

    def _search(self, params: _Input, walk: Walk) -> Iterator[LineMatch]:
        pattern = compile_search(_needed(params.pattern, "search"), params.regex, params.ignore_case)
        top = self._policy.resolve(params.path)
        in_folder = top.is_dir()
        if in_folder:
            found = walk.find(top, glob_matcher(params.glob or "*"))
            files: Iterable[str] = (entry.path for entry in found if os.path.isfile(entry))
        else:
            files = [str(self._policy.readable_file(params.path))]
        for path in files:
            shown = ""
            try:
                for number, text in matching_lines(path, pattern, params.encoding, walk.deadline):
                    shown = shown or self._show(path)
                    yield LineMatch(path=shown, line=number, text=text)
            except (BinaryFile, PermissionError, FileNotFoundError) as error:
                if not in_folder:
                    raise
                if isinstance(error, PermissionError):
                    walk.unreadable.append(path)

    def _page(self, items: Iterable[Item], offset: int) -> tuple[list[Item], int | None]:
        most = self.config.max_results
        page = list(islice(items, offset, offset + most + 1))
        return page[:most], (offset + most if len(page) > most else None)

    def _describe(self, entry: os.DirEntry[str]) -> FileEntry:
        path = self._show(entry.path)
        if os.path.isfile(entry):
            return FileEntry(path=path, kind="file", size=entry.stat().st_size)
        return FileEntry(path=path, kind="folder" if os.path.isdir(entry) else "other", size=None)

    def _show(self, path: str) -> str:
        # A name that is not valid Unicode must not break the whole listing's JSON.
        return self._policy.display(path).encode(errors="replace").decode()


def _written(path: Path, params: _Input) -> bytes:
    """An overwritten file keeps its encoding and line ends, which a model does not see."""
    if params.content is None:
        raise ToolError("invalid_input", "write needs content. Give an empty string for an empty file.")
    with open_text(path if path.exists() else os.devnull, params.encoding, errors="replace", newline="") as file:
        start, old = file.buffer.peek(2), file.read(BLOCK)
    if "\0" in old:
        return params.content.encode(params.encoding or "utf-8")
    return encode_like(start, with_line_ends_of(old, params.content), file.encoding)


def _needed(pattern: str | None, action: str) -> str:
    if not pattern:
        raise ToolError("invalid_input", f"{action} needs a pattern. Give it in `pattern`.")
    return pattern
