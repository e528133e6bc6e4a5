"""What would spoil a sum over a page of a table. The rows are given as they are, since each could be true data."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .tables import Line, heads

MAX_WARNINGS = 20
_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|итого|合計|合计):?", re.IGNORECASE)
_TYPED_AMOUNT = re.compile(r"[-−($€£]*(?!0\d)\d[\d.,\s]*[-%)€]?")
_DATE_NAME = re.compile(r"date|datum|fecha|day|(ed|due|_at|_on)$", re.IGNORECASE)
_DAY_OF_1970, _DAY_OF_2070 = 25_569, 62_094


def table_warnings(rows: list[dict[str, Any]], offset: int, *, typed: bool) -> list[str]:
    return list(islice(chain(_about_rows(rows, offset), _about_columns(rows) if typed else ()), MAX_WARNINGS))


def _about_rows(rows: list[dict[str, Any]], offset: int) -> Iterator[str]:
    if offset == 0 and rows and heads([Line(0, list(row.values())) for row in rows[:4]], 0):
        yield "The row at offset 0 has words where the next have figures: it may hold units or more names."
    for index, row in enumerate(rows, offset):
        label = next((value for value in row.values() if value is not None), None)
        if isinstance(label, str) and _TOTAL.fullmatch(label):
            yield f"The row at offset {index} looks like a total of other rows."


def _about_columns(rows: list[dict[str, Any]]) -> Iterator[str]:
    for name in rows[0] if rows else ():
        values: list[Any] = [row.get(name) for row in rows]
        texts = [value for value in values if isinstance(value, str)]
        numbers = [value for value in values if type(value) in (int, float)]
        if texts and numbers:
            yield f"The column {name!r} has both numbers and text, such as {texts[0][:40]!r}."
        elif texts and all(map(_TYPED_AMOUNT.fullmatch, texts)):
            yield f"The column {name!r} has figures stored as text, such as {texts[0][:40]!r}."
        elif numbers and _DATE_NAME.search(name) and all(_DAY_OF_1970 <= number < _DAY_OF_2070 for number in numbers):
            yield f"The column {name!r} may hold dates as a spreadsheet's day numbers, with no date format."
