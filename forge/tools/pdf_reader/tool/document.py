"""An open PDF. Every use of PDFium is here, under one lock, because it crashes when two threads enter it at once."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from ._base import ToolError
from ._deadline import Deadline

if TYPE_CHECKING:
    import pypdfium2  # type: ignore[import-untyped]

_pdfium_lock = threading.Lock()

_TEXT_KEYS = ("Title", "Author", "Subject", "Keywords", "Creator", "Producer")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:(Z)[0']*|([+-]\d\d)'?(\d\d)?'?)?")
_LINE_END_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ended a line.
_WORD_END = re.compile(r"\w*\Z")
_WORD_START = re.compile(r"\w*")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\uffff]")


@contextmanager
def _turn(deadline: Deadline) -> Iterator[None]:
    if not _pdfium_lock.acquire(timeout=deadline.remaining()):
        raise deadline.error()
    try:
        yield
    finally:
        _pdfium_lock.release()


@contextmanager
def open_document(content: bytes, password: str | None, deadline: Deadline) -> Iterator[Document]:
    if b"%PDF-" not in content[:1024]:
        if content.lstrip()[:1] == b"<":
            raise ToolError("invalid_pdf", "This is a web page, not a PDF. Look in it for the link to the file itself.")
        raise ToolError("invalid_pdf", f"This is {'not a PDF' if content else 'an empty file'}. Check the source.")
    with _turn(deadline):
        pdf = _open(content, password)
        document = Document(pdf, deadline)
    try:
        yield document
    finally:
        # Left to the garbage collector, it would be closed outside the lock.
        with _pdfium_lock:
            pdf.close()


def _open(content: bytes, password: str | None) -> pypdfium2.PdfDocument:
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(content, password=(password or "").encode(errors="replace").decode() or None)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_SECURITY:
            raise ToolError("unauthorized", "The PDF is locked by a certificate or DRM. Get an open copy.") from None
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise ToolError("invalid_pdf", "The PDF is damaged or incomplete. Get another copy of it.") from None
    if not password:
        raise ToolError("unauthorized", "The PDF is encrypted. Give its password in `password`.")
    # A file that only restricts printing or copying opens with no password, and refuses a wrong one.
    with suppress(ToolError):
        return _open(content, None)
    raise ToolError("unauthorized", "The password is wrong. Check it, capitals included.")


class Document:
    """The lock is taken page by page, so that a long book does not hold up other threads."""

    def __init__(self, pdf: pypdfium2.PdfDocument, deadline: Deadline) -> None:
        self._pdf = pdf
        self._deadline = deadline
        self._has_form = bool(pdf.get_formtype())
        self.page_count = len(pdf)

    def metadata(self) -> dict[str, str | None]:
        with _turn(self._deadline):
            found = {key.lower(): self._metadata_value(key) for key in _TEXT_KEYS}
            created, changed = self._metadata_value("CreationDate"), self._metadata_value("ModDate")
        return found | {"creation_date": _iso_date(created), "modification_date": _iso_date(changed)}

    def page_text(self, number: int) -> str | None:
        """None if the page is damaged."""
        import pypdfium2

        with _turn(self._deadline):
            try:
                if self._has_form:
                    # What was typed into a form lies over the page, and is not part of its text until flattened.
                    with closing(self._pdf[number - 1]) as page:
                        pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
                with closing(self._pdf[number - 1]) as page, closing(page.get_textpage()) as characters:
                    text: str = characters.get_text_range()
            except pypdfium2.PdfiumError:
                return None
        return _join_broken_words(_NOT_TEXT.sub("", text.replace(" \r\n", "\n"))).strip()

    def _metadata_value(self, key: str) -> str | None:
        try:
            return _NOT_TEXT.sub("", self._pdf.get_metadata_value(key)).strip() or None
        except UnicodeDecodeError:
            return None


def _join_broken_words(text: str) -> str:
    """Drop a hyphen that ended a line, unless the word's shape or its spelling elsewhere shows that it belongs."""
    pieces = text.split(_LINE_END_HYPHEN)
    joined = pieces[:1]
    for piece in pieces[1:]:
        start, end = _WORD_END.findall(joined[-1][-40:])[0], _WORD_START.findall(piece[:40])[0]
        plain = start[-1:].isalpha() and end[:1].isalpha() and start[-1].isupper() == end[0].isupper()
        joined += ["" if plain and f"{start}-{end}" not in text else "-", piece]
    return "".join(joined)


def _iso_date(value: str | None) -> str | None:
    """A date that is not in the PDF format is passed on as written."""
    found = _DATE.fullmatch(value or "")
    if not found:
        return value
    year, month, day, hour, minute, second, utc, zone_hours, zone_minutes = found.groups()
    if not hour:
        return "-".join(filter(None, (year, month, day)))
    zone = "Z" if utc else f"{zone_hours}:{zone_minutes or '00'}" if zone_hours else ""
    try:
        return datetime.fromisoformat(
            f"{year}-{month}-{day}T{hour}:{minute or '00'}:{second or '00'}{zone}"
        ).isoformat()
    except ValueError:
        return value
