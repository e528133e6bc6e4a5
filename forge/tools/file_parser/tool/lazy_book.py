"""Opening a workbook without the two whole passes that openpyxl makes before the first row."""

from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.workbook.defined_name import DefinedNameList
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_ITEM, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "r", "t"))


class _SharedText:
    """The table is in order of first use, so a first page needs only its start."""

    def __init__(self, part: IO[bytes]) -> None:
        self._items = (node for _, node in iterparse(part) if node.tag == _ITEM)
        self._texts: list[str] = []

    def __getitem__(self, index: int) -> str:
        while index >= len(self._texts) and (item := next(self._items, None)) is not None:
            # An item holds its text, or runs of formatted text. Its other children are aids to pronunciation.
            self._texts.append("".join(holder.findtext(_TEXT, "") for holder in (item, *item.findall(_RUN))))
            item.clear()
        return self._texts[index]


class _Sheet(ReadOnlyWorksheet):
    def _get_size(self) -> None:
        """Some programs declare too small a size, which would cut rows off. Others declare none, at a pass's cost."""


class _Reader(ExcelReader):
    package: Any
    parser: Any
    shared_strings: Any
    wb: Any

    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            self.shared_strings = _SharedText(self.archive.open(part.PartName[1:]))

    def read_worksheets(self) -> None:
        self.parser.defined_names = DefinedNameList()  # No cell needs them, and an odd print area is an error.
        for entry, link in self.parser.find_sheets():
            if link.target in self.valid_files and "chartsheet" not in link.Type:
                sheet = _Sheet(self.wb, entry.name, link.target, self.shared_strings)
                sheet.sheet_state = entry.state
                self.wb._sheets.append(sheet)


def open_book(file: IO[bytes], results: bool) -> Any:
    reader = _Reader(file, read_only=True, data_only=results, keep_links=False)
    reader.read()
    return reader.wb
