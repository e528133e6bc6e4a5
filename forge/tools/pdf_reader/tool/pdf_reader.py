"""Reads the text and metadata of a PDF, from a path or a URL."""

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig
from ._paths import PathConfig, PathPolicy, file_errors
from ._text import cut
from .document import Document, open_document
from .page_ranges import format_page_range, parse_page_range

_BETWEEN_PAGES = "\n\n"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]{2}")


class PdfReaderToolInputSchema(BaseIOSchema):
    """Read the text of a PDF, page by page, from a file or a web address."""

    model_config = ConfigDict(hide_input_in_errors=True)

    source: str = Field(min_length=1, description="The PDF's path, or its http(s) address.")
    page_range: str | None = Field(
        default=None, description="Pages to read, counted from 1, such as `3`, `1-5,8` or `10-`. Null for all."
    )
    include_metadata: bool = Field(default=True, description="Also give the title, author and dates.")
    password: str | None = Field(default=None, repr=False, description="The password, if the PDF needs one to open.")


class PdfPage(BaseIOSchema):
    """The text of one page."""

    page_number: int = Field(description="The page's place in the file, counted from 1.")
    text: str = Field(description="The page's text.")


class PdfMetadata(BaseIOSchema):
    """What the file says about itself."""

    title: str | None = Field(default=None, description="The document's title.")
    author: str | None = Field(default=None, description="Who wrote it.")
    subject: str | None = Field(default=None, description="What it is about.")
    keywords: str | None = Field(default=None, description="Its keywords.")
    creator: str | None = Field(default=None, description="The program that it was written in.")
    producer: str | None = Field(default=None, description="The program that made the PDF.")
    creation_date: str | None = Field(default=None, description="When it was made, in ISO 8601.")
    modification_date: str | None = Field(default=None, description="When it was last changed, in ISO 8601.")


class PdfReaderToolOutputSchema(ToolOutput):
    """The text of a PDF."""

    source: str = Field(description="The path or address that was asked for.")
    text: str = Field(description="The text of all pages read, with an empty line between pages.")
    pages: list[PdfPage] = Field(description="The pages read, in the file's order.")
    page_count: int = Field(description="How many pages were read.")
    total_page_count: int = Field(description="How many pages the file has.")
    metadata: PdfMetadata | None = Field(default=None, description="The title, author and dates, if asked for.")
    truncated: bool = Field(default=False, description="Whether the text was cut.")
    next_page_range: str | None = Field(default=None, description="The `page_range` that gives the pages left out.")
    warnings: list[str] = Field(default_factory=list, description="Ways in which the text may be incomplete.")


class PdfReaderToolConfig(HttpConfig, PathConfig):
    """Where PDFs may come from, and limits on what is read and returned."""

    timeout: float = Field(default=30.0, ge=1.0, le=600.0, description="Seconds for the whole call.")
    max_size_bytes: int = Field(default=50 * 1024 * 1024, ge=1, description="The largest file to read.")
    max_chars: int = Field(default=500_000, ge=1, description="The length at which the text is cut.")
    allow_private_hosts: bool = Field(default=False, description="Allow local and private addresses.")


class PdfReaderTool(BaseTool[PdfReaderToolInputSchema, PdfReaderToolOutputSchema]):
    """Reads the text and metadata of a PDF, from a path or a URL."""

    input_schema = PdfReaderToolInputSchema
    output_schema = PdfReaderToolOutputSchema
    config: PdfReaderToolConfig

    def __init__(self, config: PdfReaderToolConfig | None = None) -> None:
        super().__init__(config or PdfReaderToolConfig())
        self._paths = PathPolicy(self.config.allowed_roots)

    parse_page_range = staticmethod(parse_page_range)

    def run(self, params: PdfReaderToolInputSchema) -> PdfReaderToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        output = PdfReaderToolOutputSchema(source=params.source, text="", pages=[], page_count=0, total_page_count=0)
        wanted: list[int] = []
        try:
            content = self._load(params.source.strip(), deadline)
            # PDFium cannot be interrupted, and is unloaded at exit, which must therefore wait for it.
            deadline.wait_for(partial(self._read, content, params, deadline, wanted, output), daemon=False)
        except ToolError as error:
            output = output.model_copy(deep=True)  # A page that outlasted the deadline may still be added.
            output.error, output.error_code = str(error), error.code
        output.next_page_range = format_page_range(wanted[len(output.pages) :]) or None
        output.truncated = output.truncated or output.next_page_range is not None
        output.text = _BETWEEN_PAGES.join(page.text for page in output.pages if page.text)
        output.page_count = len(output.pages)
        return output

    async def run_async(self, params: PdfReaderToolInputSchema) -> PdfReaderToolOutputSchema:
        return await in_thread(self.run, params)

    def _load(self, source: str, deadline: Deadline) -> bytes:
        limit = self.config.max_size_bytes
        if source.lower().startswith("file:///"):
            from urllib.request import url2pathname

            source = url2pathname(urlsplit(source).path)
        elif re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", source):
            http = HttpClient(self.config, allow_private_hosts=self.config.allow_private_hosts, max_bytes=limit)
            headers = {"Accept": "application/pdf,*/*;q=0.5"}
            return http.request("GET", source, deadline, headers=headers).raise_for_status().content
        path = self._paths.readable_file(source)
        with file_errors(source):
            if path.stat().st_size > limit:
                raise ToolError("too_large", f"The file is over {limit:,} bytes. Raise `max_size_bytes` in the config.")
            return path.read_bytes()

    def _read(
        self,
        content: bytes,
        params: PdfReaderToolInputSchema,
        deadline: Deadline,
        wanted: list[int],
        output: PdfReaderToolOutputSchema,
    ) -> None:
        """Fill in `wanted`, and the output page by page, so that a timeout keeps what was read."""
        with open_document(content, params.password, deadline) as document:
            output.total_page_count = document.page_count
            if params.include_metadata:
                output.metadata = PdfMetadata(**document.metadata())
            try:
                wanted += parse_page_range(params.page_range or "", document.page_count)
            except ValueError as error:
                raise ToolError("invalid_input", str(error)) from None
            self._read_pages(document, wanted, output)

    def _read_pages(self, document: Document, numbers: list[int], output: PdfReaderToolOutputSchema) -> None:
        room = self.config.max_chars
        damaged = []
        for number in numbers:
            whole = document.page_text(number)
            text, output.truncated = cut(whole or "", max(room, 0))
            if output.truncated and room < self.config.max_chars:
                break  # The next call can give this page whole.
            output.pages.append(PdfPage(page_number=number, text=text))
            if whole is None:
                damaged.append(number)
            if output.truncated:
                output.warnings.append(f"Page {number} was cut. Raise `max_chars` in the config to read all of it.")
                break
            room -= len(text) + len(_BETWEEN_PAGES) if text else 0
        output.warnings += _warnings(output.pages, set(damaged))
        if output.truncated or any(page.text for page in output.pages):
            return
        if damaged:
            raise ToolError("invalid_pdf", "The pages are damaged and cannot be read. Get another copy of the file.")
        raise ToolError("no_text", "The pages have no text layer: they are scans, pictures or blank. Run OCR on them.")


def _warnings(pages: list[PdfPage], damaged: set[int]) -> Iterable[str]:
    if damaged:
        yield f"These pages are damaged and were not read: {format_page_range(sorted(damaged))}."
    if empty := [page.page_number for page in pages if not page.text and page.page_number not in damaged]:
        yield f"These pages have no text layer, and may be scans that need OCR: {format_page_range(empty)}."
    if any(_RIGHT_TO_LEFT.search(page.text) for page in pages):
        yield "The letters or words of right-to-left text, such as Arabic or Hebrew, may be in reverse order."
