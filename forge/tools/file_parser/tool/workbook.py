"""Sheets of an xlsx workbook, streamed."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from openpyxl.styles.numbers import is_datetime

from ._base import ToolError
from .lazy_book import open_book
from .schemas import FileParserToolInputSchema
from .source import Rows, Source
from .tables import SAMPLE_ROWS, Line, read_table

MAX_SHEET_ROWS = 1_048_576
MAX_COMPRESSION = 200
_ZERO_PADDED = re.compile(r"0[0 ()-]*0")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F]|005F)_")


def read_workbook(source: Source, params: FileParserToolInputSchema, most_bytes: int) -> Rows:
    with _library_errors():
        _check_size(source, most_bytes)
        book = Workbook(source)
    sheet = book.choose(params.sheet)
    rows = read_table(book.lines(sheet), params.header_row, params.trim, can_shift=False)
    rows.sheet, rows.sheets = sheet, book.names
    return rows


class Workbook:
    """openpyxl gives either formulas or their saved results, so a sheet with formulas is read both ways."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.formulas = open_book(self.source.binary(), results=False)
        self.names: list[str] = [sheet.title for sheet in self.formulas.worksheets]

    @cached_property
    def results(self) -> Any:
        return open_book(self.source.binary(), results=True)

    def choose(self, wanted: str | None) -> str:
        if wanted:
            for name in self.names:
                if name.casefold() == wanted.casefold():
                    return name
            raise ToolError("not_found", f"There is no sheet {wanted!r}. Use one of: {', '.join(self.names)}.")
        visible = [name for name in self.names if self.formulas[name].sheet_state == "visible"] or self.names
        if not visible:
            raise ToolError("invalid_input", "The workbook has no sheet of cells. Check the file.")
        with_cells = []
        for name in visible:
            for line in islice(self.lines(name), SAMPLE_ROWS):
                if len(line.filled()) > 1:
                    return name
                with_cells.append(name)
        return (with_cells or visible)[0]

    def lines(self, name: str) -> Iterator[Line]:
        results = None
        with _library_errors():
            for number, cells in enumerate(islice(self.formulas[name].iter_rows(), MAX_SHEET_ROWS), 1):
                self.source.check_deadline()
                if any(cell.data_type == "f" for cell in cells):
                    results = results or enumerate(self.results[name].iter_rows(), 1)
                    saved = next(row for position, row in results if position == number)
                    # A formula that was never calculated has no result. It shows as itself, not as an empty cell.
                    cells = [
                        cell if result.value is None and result.data_type == "n" else result
                        for cell, result in zip(cells, saved, strict=True)
                    ]
                values = [_value(cell) for cell in cells]
                if any(value is not None and str(value).strip() for value in values):
                    yield Line(number, values)


def _value(cell: Any) -> object:
    value = cell.value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value).replace("\r\n", "\n")
    if isinstance(value, int | float):
        return _with_leading_zeros(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time() and is_datetime(cell.number_format.lower()) == "date":
        return value.date().isoformat()
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' if value < timedelta() else ''}{hours}{str(rest)[1:]}"
    return value.isoformat() if hasattr(value, "isoformat") else getattr(value, "text", "=TABLE()")


def _with_leading_zeros(number: int | float, number_format: str) -> object:
    """A postcode or an id is often the number 7 with the format `000`."""
    if not number_format.startswith(("0", "\\(0")) or number < 0 or number % 1:
        return number
    layout = re.sub(r'[\\"]', "", number_format.partition(";")[0])
    if not _ZERO_PADDED.fullmatch(layout.removeprefix("(")):
        return number
    digits = list(str(int(number)).zfill(layout.count("0")))
    shown = [digits.pop() if sign == "0" else sign for sign in reversed(layout)]
    return "".join([*digits, *reversed(shown)])


def _check_size(source: Source, most_bytes: int) -> None:
    """Sheets are streamed. The other XML parts, the shared text above all, are held whole."""
    with zipfile.ZipFile(source.binary()) as archive:
        for part in archive.infolist():
            is_held = part.filename.endswith((".xml", ".rels")) and not re.search("sheets/|pivot|calc", part.filename)
            if part.file_size > most_bytes and (is_held or part.file_size > part.compress_size * MAX_COMPRESSION):
                raise ToolError("too_large", f"{part.filename} unpacks to over {most_bytes:,} bytes. Save it as CSV.")


@contextmanager
def _library_errors() -> Iterator[None]:
    try:
        yield
    except (ToolError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes.
        raise ToolError(
            "invalid_input",
            f"This is not a readable xlsx workbook ({str(error)[:200]}). If it has a password or is in an older "
            "format, save it again as plain xlsx.",
        ) from None
