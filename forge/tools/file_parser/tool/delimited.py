"""CSV and TSV. Every value stays the text that was written."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from ._base import ToolError
from .schemas import FileParserToolInputSchema
from .source import MAX_LINE, Rows, Source
from .tables import SAMPLE_ROWS, Line, read_table

DELIMITERS = ",;\t|"


def read_delimited(source: Source, params: FileParserToolInputSchema, usual: str) -> Rows:
    # The module's limit is for the whole process, and its default refuses a field of 128 kB.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = source.lines()
    first = next(lines, "")
    declared = re.fullmatch(r'"?sep=(.)"?\1*\s*', first, re.IGNORECASE)
    delimiter = {"\\t": "\t", "tab": "\t"}.get(params.delimiter or "", params.delimiter) or (declared and declared[1])
    if not delimiter:
        delimiter = _find_delimiter(_sample(source, params.header_row or 1), usual)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ToolError("invalid_input", "The delimiter must be one sign, and not a quotation mark or a line end.")
    records = _records(chain(["\n" if declared else first], lines), delimiter, params)
    return read_table(records, params.header_row, params.trim, can_shift=True)


def _records(lines: Iterator[str], delimiter: str, params: FileParserToolInputSchema) -> Iterator[Line]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if params.quoted else csv.QUOTE_NONE,
        skipinitialspace=params.trim,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Line(number, cells, reader.line_num + 1 - number)
            number = reader.line_num + 1
    except csv.Error as error:
        raise ToolError(
            "invalid_input",
            f"The quotation marks from line {number} do not pair up ({error}). "
            "Check the delimiter, or set quoted=false if they are ordinary text.",
        ) from None


def _sample(source: Source, first_line: int) -> list[str]:
    sample, size = [], 0
    for line in islice(source.lines(), first_line - 1, first_line + 4 * SAMPLE_ROWS):
        sample.append(line)
        size += len(line)
        if size > 1_000_000:
            break
    return sample


def _find_delimiter(sample: list[str], usual: str) -> str:
    """The sign that splits the most lines, and then most evenly. `csv.Sniffer` takes letters and decimal commas."""
    scores = {}
    for sign in DELIMITERS:
        widths = [len(cells) for cells in csv.reader(sample, delimiter=sign, skipinitialspace=True) if any(cells)]
        split = Counter(width for width in widths if width > 1)
        # A sign in a few values of a single column is not a delimiter.
        if split and (widths[0] > 1 or split.total() * 2 > len(widths) or min(widths[-2:]) > 1):
            scores[sign] = (split.total() / len(widths), max(split.values()) / len(widths))
    best = [sign for sign, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and not (usual == "\t" and usual in best):
        raise ToolError("ambiguous", f"The delimiter may be {' or '.join(map(repr, best))}. Set delimiter.")
    return best[0] if len(best) == 1 else usual
