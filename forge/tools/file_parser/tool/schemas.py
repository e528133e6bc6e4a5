"""What the tool takes and gives."""

from typing import Literal

from pydantic import Field, JsonValue

from ._base import BaseIOSchema, ToolOutput
from ._paths import PathConfig

Format = Literal["csv", "tsv", "json", "jsonl", "toml", "yaml", "xlsx", "text"]


class FileParserToolInputSchema(BaseIOSchema):
    """Read a CSV, TSV, JSON, JSON Lines, TOML, YAML, xlsx or text file as rows, a page at a time."""

    path: str | None = Field(default=None, description="The file, relative to the project. Or give content.")
    content: str | None = Field(default=None, description="Text to read in place of a file. It needs a format.")
    format: Format | None = Field(default=None, description="Null goes by the file's extension.")
    offset: int = Field(default=0, ge=0, le=10**12, description="Rows to skip: the next_offset of the last page.")
    limit: int = Field(default=100, ge=1, le=10_000, description="The most rows to return.")
    header_row: int | None = Field(
        default=None,
        ge=0,
        description="csv, tsv, xlsx: the line of the column names, from 1; 0 if none. Null finds it.",
    )
    delimiter: str | None = Field(default=None, description="csv, tsv: the sign between fields. Null finds it.")
    quoted: bool = Field(default=True, description="csv, tsv: false if quotation marks are ordinary text.")
    trim: bool = Field(default=True, description="csv, tsv, xlsx: whether to drop spaces around values.")
    sheet: str | None = Field(default=None, description="xlsx: the sheet's name. Null takes the first with a table.")
    select: str | None = Field(default=None, description="json, toml, yaml: the part to read, such as /data/items.")
    by_key: bool = Field(default=False, description="json, toml, yaml: give an object as one row for each key.")
    encoding: str | None = Field(default=None, description="The file's encoding, such as cp1252, if not Unicode.")


class FileParserToolOutputSchema(ToolOutput):
    """A page of rows."""

    format: Format | None = Field(default=None, description="How the file was read.")
    columns: list[str] = Field(default_factory=list, description="The names that the rows use.")
    rows: list[dict[str, JsonValue]] = Field(default_factory=list, description="The rows. An empty cell is null.")
    next_offset: int | None = Field(default=None, description="If there are more rows, the offset of the next page.")
    total_rows: int | None = Field(default=None, description="How many rows there are in all, where that is known.")
    preamble: list[str] = Field(default_factory=list, description="Titles and notes above the column names.")
    warnings: list[str] = Field(default_factory=list, description="What to check before calculating with these rows.")
    sheet: str | None = Field(default=None, description="xlsx: the sheet that was read.")
    sheets: list[str] = Field(default_factory=list, description="xlsx: all the sheets.")


class FileParserToolConfig(PathConfig):
    """Which files may be read, and how much of them."""

    max_chars: int = Field(default=100_000, ge=1, description="A page ends at about this much text.")
    max_document_bytes: int = Field(
        default=100_000_000, ge=1, description="The most JSON, or xlsx text, to hold. TOML and YAML get a fifth of it."
    )
    timeout: float = Field(default=60.0, gt=0, description="Seconds for one page.")
