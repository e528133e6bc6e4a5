"""Page ranges as people type them into a print dialog."""

import re
from itertools import groupby

_RANGE = re.compile(r"([0-9]{1,30})?\s*(?:([-–—]|\.\.|to)\s*([0-9]{1,30})?)?")
_LONGEST_EXPRESSION = 100_000


def parse_page_range(expression: str, total_pages: int) -> list[int]:
    """The pages that exist of those named, counted from 1, in order and once each. Raises `ValueError`."""
    if len(expression) > _LONGEST_EXPRESSION:
        raise ValueError(f"The page range is over {_LONGEST_EXPRESSION:,} characters long. Give a shorter one.")
    if expression.strip().lower() in ("", "all"):
        return list(range(1, total_pages + 1))
    pages: list[int] = []
    parts = filter(None, map(str.strip, re.split("[,;]", expression)))
    for first, last in sorted(_bounds(part, total_pages) for part in parts):
        pages += range(max(first, pages[-1] + 1 if pages else 1), min(last, total_pages) + 1)
    if not pages:
        raise ValueError(f"No page of {expression[:50]!r} exists. Give pages from 1 to {total_pages}.")
    return pages


def format_page_range(pages: list[int]) -> str:
    runs = ([page for _, page in run] for _, run in groupby(enumerate(pages), lambda pair: pair[1] - pair[0]))
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _bounds(part: str, total_pages: int) -> tuple[int, int]:
    found = _RANGE.fullmatch(part)
    # "-3" may mean the first three pages or the third from the end, so it is refused.
    if not found or not found[1]:
        raise ValueError(f"{part[:50]!r} is not a page range. Write it like 3, 1-5,8 or 10-.")
    first = int(found[1])
    last = int(found[3]) if found[3] else max(first, total_pages) if found[2] else first
    if first < 1:
        raise ValueError("Pages are counted from 1, so there is no page 0.")
    if last < first:
        raise ValueError(f"The range {part!r} runs backwards. Write {last}-{first}.")
    return first, last
