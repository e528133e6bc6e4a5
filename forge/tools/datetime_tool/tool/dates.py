"""Reads the date in a text that holds nothing else."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, TypeAlias

from ._base import ToolError

DateOrder: TypeAlias = Literal["day_first", "month_first"] | None

# Spelled out here because strftime and the calendar module follow the machine's locale.
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NUMBERS = {name[:size].lower(): number for number, name in enumerate(MONTHS, 1) for size in (3, 9)} | {"sept": 9}
WEEKDAY_NUMBERS = {name[:size].lower(): number for number, name in enumerate(WEEKDAYS) for size in (3, 9)}
WEEKDAY_NUMBERS |= {"tues": 1, "thur": 3, "thurs": 3}
RELATIVE_DAYS = {"today": 0, "tomorrow": 1, "yesterday": -1}
FILLERS = frozenset({"of", "the", "at", "on", "年", "月", "日", "년", "월", "일"})
ISO_WEEK_OR_COMPACT = re.compile(r"\d{4}-?W\d\d-?\d|\d{8}")
# The number in "at 9" or in "3rd Tuesday of March" is no day of the month, and -0044 is no year of our era.
MISLEADING = re.compile(rf"\bat \d|\d(?:st|nd|rd|th) (?:{'|'.join(WEEKDAY_NUMBERS)})\b|^ ?-")


class Unreadable(Exception):
    """The text is in none of the known spellings."""


def read_date(text: str, today: date, order: DateOrder, notes: list[str]) -> date:
    """Raises ValueError for a date that is not in the calendar."""
    if ISO_WEEK_OR_COMPACT.fullmatch(compact := text.strip(" ,").upper()):
        return date.fromisoformat(compact)
    if MISLEADING.search(text.lower()):
        raise Unreadable
    words = re.findall(r"\d+|[^\W\d]+|[^\s,./-]", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text.lower()))
    weekdays = [WEEKDAY_NUMBERS[word] for word in words if word in WEEKDAY_NUMBERS]
    words = [word for word in words if word not in FILLERS and word not in WEEKDAY_NUMBERS]
    if weekdays and set(words) <= {"next", "last", "this"}:
        raise ToolError(
            "ambiguous",
            f"A weekday alone could mean several dates. Today is {WEEKDAYS[today.weekday()]} {today}: give the date.",
        )
    day = _from_words(words, today, order, notes)
    if any(weekday != day.weekday() for weekday in weekdays):
        raise ToolError("invalid_input", f"{day} is a {WEEKDAYS[day.weekday()]}. Correct the date or the weekday.")
    return day


def _from_words(words: list[str], today: date, order: DateOrder, notes: list[str]) -> date:
    if not words:
        notes.append(f"No date was given, so today's was used: {today}.")
        return today
    if len(words) == 1 and words[0] in RELATIVE_DAYS:
        return today + timedelta(days=RELATIVE_DAYS[words[0]])
    months = [MONTH_NUMBERS[word] for word in words if word in MONTH_NUMBERS]
    years = [int(word) for word in words if word.isdecimal() and len(word) == 4]
    small = [int(word) for word in words if word.isdecimal() and len(word) <= 2]
    if len(months) + len(years) + len(small) != len(words):
        raise Unreadable
    match len(years), len(months), len(small):
        case (1, 1, 1):
            return date(years[0], months[0], small[0])
        case (0, 1, 1):
            notes.append(f"No year was given, so this one was used: {today.year}.")
            return date(today.year, months[0], small[0])
        case (1, 0, 2) if len(words[0]) == 4:
            return date(years[0], *small)
        case (1, 0, 2) if len(words[2]) == 4:
            return _day_and_month(years[0], small[0], small[1], order)
        case (0, 1, 2) | (0, 0, 3):
            raise ToolError("ambiguous", "A two-digit year is ambiguous. Write all four digits, as in 2026-03-08.")
        case (1, 1, 0) | (1, 0, 1) | (1, 0, 0):
            raise ToolError("invalid_input", "The date has no day. Give a whole date, as in 2026-03-08.")
    raise Unreadable


def _day_and_month(year: int, first: int, second: int, order: DateOrder) -> date:
    if order:
        return date(year, second, first) if order == "day_first" else date(year, first, second)
    with suppress(ValueError):
        if (day_first := date(year, second, first)) != (month_first := date(year, first, second)):
            raise ToolError(
                "ambiguous",
                f"The date is ambiguous: it could be {day_first.day} {MONTHS[second - 1]} or "
                f"{MONTHS[first - 1]} {month_first.day}. Write {day_first} or {month_first}.",
            )
    return date(year, min(first, second), max(first, second))
