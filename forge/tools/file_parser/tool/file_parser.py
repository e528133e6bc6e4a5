"""Read data files as pages of rows, guessing no value."""

import threading
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

from ._base import BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._paths import PathPolicy, file_errors
from .cautions import table_warnings
from .delimited import read_delimited
from .documents import name_keys, read_document, read_json_lines, read_text
from .schemas import FileParserToolConfig, FileParserToolInputSchema, FileParserToolOutputSchema, Format
from .source import Rows, Source
from .values import Budget, PageFull

__all__ = ["FileParserTool", "FileParserToolConfig", "FileParserToolInputSchema", "FileParserToolOutputSchema"]

MAX_PAUSED = 2
_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".psv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".geojson": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
}
_END = object()


@dataclass
class Reading:
    """A file that is being read. It is kept between pages, so that the next page does not start from the top."""

    source: Source
    kind: Format
    rows: Rows
    position: int = 0
    upcoming: Any = None

    def advance(self, count: int) -> None:
        """Make `upcoming` the record that is `count` further on."""
        for _ in range(count):
            if self.upcoming is _END:
                return
            self.upcoming = next(self.rows.records, _END)
            self.position += 1


class FileParserTool(BaseTool[FileParserToolInputSchema, FileParserToolOutputSchema]):
    """Gives a model the data files under `allowed_roots`."""

    input_schema = FileParserToolInputSchema
    output_schema = FileParserToolOutputSchema
    config: FileParserToolConfig

    def __init__(self, config: FileParserToolConfig | None = None) -> None:
        super().__init__(config or FileParserToolConfig())
        self._policy = PathPolicy(self.config.allowed_roots)
        self._paused: dict[object, Reading] = {}
        self._lock = threading.Lock()

    def run(self, params: FileParserToolInputSchema) -> FileParserToolOutputSchema:
        output = FileParserToolOutputSchema()
        try:
            with file_errors(params.path or "content"):
                self._read(params, output)
        except ToolError as error:
            # A message may quote the file, and must still be valid text.
            output.error, output.error_code = error.message.encode(errors="backslashreplace").decode(), error.code
        except UnicodeError:
            output.error = (
                f"This is not {params.encoding or 'UTF-8'} text. If it is text, set encoding, such as cp1252."
            )
            output.error_code = "invalid_input"
        output.columns = list(dict.fromkeys(chain(output.columns, *output.rows)))
        if output.format in ("csv", "tsv", "xlsx"):
            output.warnings = table_warnings(output.rows, params.offset, typed=output.format == "xlsx")
        return output

    async def run_async(self, params: FileParserToolInputSchema) -> FileParserToolOutputSchema:
        return await in_thread(self.run, params)

    def _read(self, params: FileParserToolInputSchema, output: FileParserToolOutputSchema) -> None:
        deadline = Deadline(self.config.timeout, "Use a smaller offset, or split the file.")
        origin = self._origin(params)
        key = (origin, _version(origin), *params.model_dump(exclude={"offset", "limit", "content"}).values())
        with self._lock:
            reading = self._paused.pop(key, None)
        if reading is None or reading.position > params.offset:
            reading = self._open(Source(origin, params.encoding if params.path else None, deadline), params)
        reading.source.deadline = deadline
        rows = reading.rows
        output.format, output.sheet, output.sheets = reading.kind, rows.sheet, list(rows.sheets)
        if sum(map(len, rows.columns)) > self.config.max_chars:
            raise ToolError("too_large", "The column names alone do not fit on a page. Check the format.")
        output.columns, output.preamble = list(rows.columns), list(rows.preamble)
        reading.advance(params.offset - reading.position)
        self._fill_page(reading, params.limit, output)
        if reading.upcoming is _END:
            output.total_rows = reading.position
            return
        output.next_offset, output.total_rows = reading.position, rows.total
        with self._lock:
            self._paused[key] = reading
            if len(self._paused) > MAX_PAUSED:
                del self._paused[next(iter(self._paused))]

    def _fill_page(self, reading: Reading, limit: int, output: FileParserToolOutputSchema) -> None:
        budget = Budget(self.config.max_chars)
        while reading.upcoming is not _END and len(output.rows) < limit:
            try:
                row = reading.rows.to_row(reading.upcoming)
                output.rows.append(budget.copy(row))
            except PageFull:
                if output.rows:
                    return
                raise self._too_large(reading, row, output) from None
            except ToolError:
                _offer_rest(reading, output)
                raise
            reading.advance(1)

    def _too_large(self, reading: Reading, row: dict[str, Any], output: FileParserToolOutputSchema) -> ToolError:
        hint = "Go on from next_offset."
        if reading.rows.total is not None:
            hint = f"Use select or by_key to read a part of it. Its keys are: {name_keys(row)}."
        message = f"The row at offset {reading.position} is over {self.config.max_chars:,} characters. {hint}"
        _offer_rest(reading, output)
        return ToolError("too_large", message)

    def _origin(self, params: FileParserToolInputSchema) -> Path | bytes:
        if params.path and not params.content:
            return self._policy.readable_file(params.path)
        if params.path or params.content is None:
            raise ToolError("invalid_input", "Give either path or content.")
        if params.format in (None, "xlsx"):
            raise ToolError("invalid_input", "content needs a format, such as csv or json. For xlsx, give a path.")
        return params.content.encode()

    def _open(self, source: Source, params: FileParserToolInputSchema) -> Reading:
        suffix = PurePath(params.path or "").suffix.lower()
        if params.format is None and suffix in (".xls", ".xlsb", ".ods", ".numbers"):
            raise ToolError("invalid_input", f"{suffix} files cannot be read. Save the file as xlsx or CSV.")
        kind = params.format or _FORMATS.get(suffix, "text")
        if kind not in ("text", "xlsx") and source.read_at(0, 64).lstrip().startswith(b"```"):
            raise ToolError("invalid_input", "The text is inside a Markdown code fence. Remove the ``` lines.")
        if kind in ("csv", "tsv"):
            rows = read_delimited(source, params, "," if kind == "csv" else "\t")
        elif kind == "xlsx":
            from .workbook import read_workbook

            rows = read_workbook(source, params, self.config.max_document_bytes)
        elif kind in ("jsonl", "text"):
            rows = read_json_lines(source) if kind == "jsonl" else read_text(source)
        else:
            rows = read_document(source, params, kind, self.config.max_document_bytes)
        return Reading(source, kind, rows, upcoming=next(rows.records, _END))


def _offer_rest(reading: Reading, output: FileParserToolOutputSchema) -> None:
    """One bad row does not hide the rows after it."""
    reading.advance(1)
    output.next_offset = None if reading.upcoming is _END else reading.position


def _version(origin: Path | bytes) -> object:
    if isinstance(origin, bytes):
        return None
    status = origin.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
