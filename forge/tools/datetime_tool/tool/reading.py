"""Reads a moment from text. Every part of the text must be understood, and nothing with two readings is guessed."""

import re
import unicodedata
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from ._base import ToolError
from .clock import place, shift
from .dates import FILLERS, MONTH_NUMBERS, RELATIVE_DAYS, WEEKDAY_NUMBERS, DateOrder, Unreadable, read_date
from .zones import Zone, find_zone

MAX_LENGTH = 200
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNITS = {  # In months, days and seconds.
    "year": (12, 0, 0),
    "month": (1, 0, 0),
    "week": (0, 7, 0),
    "day": (0, 1, 0),
    "hour": (0, 0, 3600),
    "minute": (0, 0, 60),
    "second": (0, 0, 1),
}
RELATIVE = re.compile(rf"(?i)(in )?(\d+|an?) ({'|'.join(UNITS)})s?( ago| from now)?")
TIMESTAMP = re.compile(r"(@?)(-?(\d+)(?:\.\d+)?)")
COMPACT = re.compile(
    r"(?i)^(\d{8}(?:T| )|\d{4}-\d\d-\d\dT|(?:19|20)\d{6}(?=\d{4}(?:\d\d)?\b))(\d\d)(\d\d)?(\d\d)?(?![\d:])"
)
TIME = re.compile(
    r"""(?ix) (?: (?<=\d)T | (?<=\d{4})[:_] | (?<![\w:.+-]) | (?<=日) )
    (?: (?P<hour>\d\d?)
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? (?![\d:]|\.\d)
          | (?:\.(?P<dotted>\d\d))? (?=\ ?[ap]\.?m\b) )
        (?: \ ?(?P<half>[ap])\.?m\b\.? )?
      | (?:12\ )? (?P<word>noon|midday|midnight)\b )"""
)
OFFSET = re.compile(
    r"(?i)(?:(?:utc|gmt) ?[+-]\d\d?|(?:(?<=[ \0])\+\d\d?|(?<=[ \0])-\d\d))(?::?\d\d(?::\d\d)?)?(?![\w/-])"
)
DATE_WORDS = FILLERS | {*MONTH_NUMBERS, *WEEKDAY_NUMBERS, *RELATIVE_DAYS, "next", "last", "this"}
ZONE_WORD = re.compile(r"(?<![\w/])[A-Za-z]+(?:[/_-][A-Za-z]+|(?<=GMT)[+-]\d+)*(?![\w/-])")


class Reader:
    """Reads moments for one call. `notes` collects what had to be assumed."""

    def __init__(self, zone: Zone, now: datetime, order: DateOrder) -> None:
        self.zone = zone
        self.now = now
        self.order = order
        self.notes: list[str] = []

    def read(self, original: str) -> datetime:
        if len(original) > MAX_LENGTH:
            raise ToolError("too_large", f"A date is at most {MAX_LENGTH} characters. Give the date alone.")
        visible = "".join(c for c in unicodedata.normalize("NFKC", original) if c.isspace() or c.isprintable())
        text = " ".join(re.sub("[−–‐‑]", "-", visible).split()).strip("\"'")
        try:
            return self._whole(text) or self._parts(COMPACT.sub(_spell_out, text))
        except Unreadable:
            raise ToolError(
                "invalid_input",
                f"Cannot read {text!r} as a date or time. Write it as 2026-03-08 14:30, or as March 8, 2026 2:30 pm.",
            ) from None
        except ValueError as error:
            raise ToolError("invalid_input", f"{text!r} does not exist: {error}. Check each part of it.") from None

    def _local(self, moment: datetime) -> datetime:
        moment = moment.astimezone(self.zone.rules)
        self.zone.check_season(moment)
        return moment

    def _whole(self, text: str) -> datetime | None:
        if text.lower() == "now":
            return self._local(self.now)
        if (relative := RELATIVE.fullmatch(text)) and bool(relative[1]) != bool(relative[4]):
            count = (int(relative[2]) if relative[2].isdecimal() else 1) * (-1 if text.lower().endswith("ago") else 1)
            months, days, seconds = (count * size for size in UNITS[relative[3].casefold()])
            return shift(self._local(self.now), months, days, seconds, self.notes)
        if not (stamp := TIMESTAMP.fullmatch(text)) or COMPACT.match(text):
            return None
        length = len(stamp[3])
        if not stamp[1] and length < 9 and text != "0":
            if length == 8 and text.isdecimal():
                return None
            raise ToolError("ambiguous", f"{text} alone is ambiguous. Give a whole date, or @{text} for a Unix time.")
        # Eleven digits of seconds reach the year 5138, so longer numbers count milli-, micro- or nanoseconds.
        places = 0 if stamp[1] else min(max(0, (length - 9) // 3 * 3), 9)
        top, bottom = Decimal(stamp[2]).as_integer_ratio()
        return self._local(EPOCH + timedelta(microseconds=top * 10**6 // (bottom * 10**places)))

    def _parts(self, text: str) -> datetime:
        clock = TIME.search(text)
        rest = f"{text[: clock.start()]} \0{text[clock.end() :]}" if clock else text
        if clock and _could_be_range(clock):
            raise ToolError("ambiguous", f"{text!r} could be a range of times. Give one time, with an offset as UTC-5.")
        rest, offset, zone = self._take_zone(rest)
        if zone and zone.rules is UTC and not offset:
            offset, zone = zone, None
        if not clock and not re.search(r"\w", rest):
            raise Unreadable
        home = zone or offset or self.zone
        day = read_date(rest.replace("\0", " "), self.now.astimezone(home.rules).date(), self.order, self.notes)
        wall = datetime.combine(day, time()) + (_time_of_day(clock, self.notes) if clock else timedelta())
        if not offset:
            return place(wall, home, whole_day=not clock)
        moment = wall.replace(tzinfo=offset.rules)
        if zone is None:
            return moment if self.zone.rules is UTC else self._local(moment)
        local = moment.astimezone(zone.rules)
        if offset.rules is not UTC and local.utcoffset() != moment.utcoffset():
            raise ToolError("invalid_input", f"{zone.rules} is not at {offset.rules} then. Give only one of the two.")
        return local

    def _take_zone(self, text: str) -> tuple[str, Zone | None, Zone | None]:
        """Splits off a numeric offset and a zone's name. A NUL in the text marks where the time stood."""
        offset = name = None
        if bracketed := re.search(r"\[([^\]]+)\]$|\bEtc/\S+", text):
            text, name = _without(text, bracketed), bracketed[1] or bracketed[0]
        if found := OFFSET.search(text) or re.search(r"(?i)(?<=\0)z\b", text):
            offset = find_zone(found[0])
            # After an offset, a name in round brackets or an abbreviation only repeats it.
            text = re.sub(r"\([\w ]+\)$|(?<= )(?!AT|ON)[A-Z]{2,4}T$|(?<= )UTC$", "", _without(text, found).strip())
        words = [word for word in ZONE_WORD.finditer(text) if not _is_date_word(word[0])]
        if words and name is None:
            name = text[words[0].start() : words[-1].end()].removeprefix("in ")
            text = text[: words[0].start()].removesuffix("(") + " " + text[words[-1].end() :].removeprefix(")")
        return text, offset, self._named(name) if name else None

    def _named(self, name: str) -> Zone:
        # The call's own zone says which CST or IST is meant.
        for month in (1, 7):
            if datetime(self.now.year, month, 1, tzinfo=self.zone.rules).tzname() == name.upper() != "GMT":
                return Zone(self.zone.rules, name.upper())
        try:
            return find_zone(name)
        except ToolError as error:
            if error.code == "ambiguous" or "/" in name or name.isupper():
                raise
            raise Unreadable from None


def _is_date_word(word: str) -> bool:
    return all(part in DATE_WORDS for part in re.split("[/-]", word.lower()))


def _could_be_range(clock: re.Match[str]) -> bool:
    """9:00-10:00 is more often two times than a time in Hawaii."""
    after = re.match(r" ?-(\d\d)(?!\d)", clock.string[clock.end() :])
    if not after or clock["second"] or clock[0][0] in "Tt":
        return False
    return not clock["hour"] or bool(clock["half"]) or int(after[1]) >= int(clock["hour"])


def _without(text: str, match: re.Match[str]) -> str:
    return f"{text[: match.start()]} {text[match.end() :]}"


def _spell_out(match: re.Match[str]) -> str:
    """20260308T1430 as 20260308T14:30."""
    return f"{match[1].rstrip('Tt ')}T{match[2]}:{match[3] or '00'}" + (f":{match[4]}" if match[4] else "")


def _time_of_day(clock: re.Match[str], notes: list[str]) -> timedelta:
    if word := (clock["word"] or "").lower():
        if word == "midnight":
            notes.append("Midnight was taken as the start of that day.")
        return timedelta(hours=0 if word == "midnight" else 12)
    hour, minute, second = int(clock["hour"]), int(clock["minute"] or clock["dotted"] or 0), int(clock["second"] or 0)
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    if clock["half"]:
        afternoon = clock["half"].lower() == "p"
        if (hour > 12 and not afternoon) or (hour == 0 and afternoon):
            raise ValueError("the hour contradicts am or pm")
        hour = hour % 12 + 12 * afternoon if hour <= 12 else hour
    if (hour, minute, second, microsecond) != (24, 0, 0, 0):
        time(hour, minute, second)  # Says which part is out of range.
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microsecond)
