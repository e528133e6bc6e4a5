"""Finding the column names in a grid of cells, for delimited text and sheets alike."""

import re
from collections.abc import Container, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from ._base import ToolError
from .source import Rows

SAMPLE_ROWS = 50
_FIGURE = re.compile(r"[-+−($€£]*\d[\d.,:/\sTZ+-]*[%)€]?")
_YEAR = re.compile(r"(19|20)\d\d")


class Line(NamedTuple):
    """A line of a file or a row of a sheet that is not blank."""

    number: int
    cells: list[Any]
    line_count: int = 1

    def filled(self) -> dict[int, str]:
        texts = ("" if cell is None else str(cell).strip() for cell in self.cells)
        return {index: text for index, text in enumerate(texts) if text}

    def figures(self) -> set[int]:
        """The columns that hold a number or a date."""
        return {index for index, text in self.filled().items() if _FIGURE.fullmatch(text)}


def read_table(lines: Iterator[Line], header_row: int | None, trim: bool, *, can_shift: bool) -> Rows:
    """`can_shift` says that a cell beyond the header means a misplaced delimiter, and not a note beside the table."""
    above: list[Line] = []
    if header_row:
        for line in lines:
            if line.number >= header_row:
                lines = chain([line], lines)
                break
            if len(above) < SAMPLE_ROWS:
                above.append(line)
    sample = list(islice(lines, SAMPLE_ROWS))
    if header_row and (not sample or sample[0].number != header_row):
        raise ToolError("invalid_input", f"Line {header_row} is empty or missing. Give another header_row.")
    if header_row is None and sample:
        start = _find_header(sample)
        above, sample = sample[:start], sample[start:]
    header = sample.pop(0) if sample and header_row != 0 else None
    width = len(header.cells) if header and can_shift else None
    names = _column_names(header, sample, width)

    def to_row(line: Line) -> dict[str, Any]:
        row: dict[str, Any] = dict.fromkeys(names.values())
        for index, cell in enumerate(line.cells):
            value = cell.strip() if trim and isinstance(cell, str) else cell
            if value is None or value == "":
                continue
            if width is not None and index >= width:
                raise ToolError(
                    "invalid_input",
                    f"Line {line.number} has {len(line.cells)} fields and the header has {width}. "
                    "Check the delimiter and header_row, or see the fields by position with header_row=0.",
                )
            row[names.get(index) or _unused(f"column_{index + 1}", row)] = value
        return row

    preamble = [" | ".join(line.filled().values())[:500] for line in above]
    return Rows(chain(sample, lines), to_row, list(names.values()), preamble)


def _find_header(sample: list[Line]) -> int:
    """The first line as wide as the table. Where another reading is as likely, ask."""
    counts = [len(line.filled()) for line in sample]
    usual_length = len(sample[-1].cells)
    comments = 0
    while comments < len(sample) - 1 and _is_comment(sample[comments], usual_length):
        comments += 1
    widest = max(counts[comments:])
    start = next(index for index in range(comments, len(sample)) if counts[index] * 2 > widest)
    header, below = sample[start], sample[start + 1 : start + 2]
    figures = header.figures()
    if any(not _YEAR.fullmatch(header.filled()[index]) for index in figures) and (
        start > comments or not below or figures >= below[0].figures()
    ):
        raise _ambiguous(f"Line {header.number} looks like data, not column names")
    if start > comments and not _follows_gap(sample, start):
        are_titles = start == comments + 1 or max(counts[comments:start]) == 1
        if not (are_titles and heads(sample, start) and counts[start + 1] * 2 > widest):
            raise _ambiguous(f"The column names may be on line {sample[comments].number} or line {header.number}")
    # Group names, or details such as `Report,Sales` above a narrow table, can be as wide as a header.
    for index in range(start + 1, min(start + 12, len(sample) - 1)):
        is_fuller = index == start + 1 and counts[index] > counts[start]
        is_set_apart = _follows_gap(sample, index) and not _follows_gap(sample, index + 1)
        if (is_fuller or (is_set_apart and counts[index] >= counts[start])) and heads(sample, index):
            raise _ambiguous(f"The column names may be on line {header.number} or line {sample[index].number}")
    return start


def _is_comment(line: Line, usual_length: int) -> bool:
    return str(line.cells[0]).startswith("#") and len(line.cells) != usual_length


def _follows_gap(sample: list[Line], index: int) -> bool:
    return sample[index].number > sample[index - 1].number + sample[index - 1].line_count


def heads(sample: list[Line], index: int) -> bool:
    """Whether a line is all words, and has a word above a figure."""
    line = sample[index]
    return not line.figures() and any(below.figures() & set(line.filled()) for below in sample[index + 1 : index + 4])


def _ambiguous(cause: str) -> ToolError:
    return ToolError("ambiguous", f"{cause}. Set header_row to their line, or to 0 to see every line as a row.")


def _column_names(header: Line | None, body: list[Line], width: int | None) -> dict[int, str]:
    written = header.filled() if header else {}
    used = set(written).union(*(line.filled() for line in body))
    taken = set(written.values())
    names: dict[int, str] = {}
    seen: set[str] = set()
    for index in sorted(index for index in used if width is None or index < width):
        name = written.get(index)
        if name is None or name in seen:
            name = _unused(f"{name or 'column'}_{index + 1}", taken)
        names[index] = name
        seen.add(name)
        taken.add(name)
    return names


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
