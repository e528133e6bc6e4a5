"""Finds the time zone that a name stands for."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ._base import ToolError

OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d)(?::([0-5]\d))?)?")
# Each of these abbreviations belongs to one part of the year in its place.
SEASONAL = {
    abbreviation: place
    for place, abbreviations in {
        "America/New_York": "EST EDT",
        "America/Chicago": "CDT",
        "America/Denver": "MST MDT",
        "America/Los_Angeles": "PST PDT",
        "America/Anchorage": "AKST AKDT",
        "Pacific/Honolulu": "HST",
        "Europe/London": "BST",
        "Europe/Lisbon": "WET WEST",
        "Europe/Paris": "CET CEST",
        "Europe/Athens": "EET EEST",
        "Europe/Moscow": "MSK",
        "Africa/Johannesburg": "SAST",
        "Asia/Hong_Kong": "HKT",
        "Asia/Seoul": "KST",
        "Asia/Tokyo": "JST",
        "Australia/Perth": "AWST",
        "Australia/Adelaide": "ACST ACDT",
        "Australia/Sydney": "AEST AEDT",
        "Pacific/Auckland": "NZST NZDT",
    }.items()
    for abbreviation in abbreviations.split()
}
SHARED = {
    "CST": "America/Chicago, Asia/Shanghai or America/Havana",
    "IST": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem",
    "AST": "America/Halifax or Asia/Riyadh",
}
NICKNAMES = {
    name: place
    for place, names in {
        "America/New_York": "et eastern",
        "America/Chicago": "ct central",
        "America/Denver": "mt mountain",
        "America/Los_Angeles": "pt pacific san_francisco seattle",
        "Asia/Kolkata": "india delhi new_delhi mumbai",
        "Asia/Shanghai": "beijing",
        "Asia/Singapore": "sgt",
        "Europe/London": "uk",
    }.items()
    for name in names.split()
}
US_SEASON = re.compile(r"(eastern|central|mountain|pacific)_(standard|daylight)")
REGIONS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")
# Alone, these last parts of zone names more often mean a holiday, a plain word or another place.
NOT_CITIES = re.compile(
    "north|south|west|center|christmas|easter|reunion|wake|victoria|cordoba|san_juan|san_luis|petersburg|samoa"
)


class Zone(NamedTuple):
    """A zone's rules, and the abbreviation that it was named by, if it was."""

    rules: tzinfo
    abbreviation: str | None = None

    def check_season(self, moment: datetime) -> None:
        """'3pm EST' in July may mean New York's time or UTC-5, which are an hour apart."""
        if self.abbreviation and moment.tzname() != self.abbreviation:
            raise ToolError(
                "ambiguous",
                f"{self.rules} is on {moment.tzname()}, not {self.abbreviation}, on {moment.date()}. "
                f"Name the place, such as {self.rules}, or give an offset such as UTC-05:00.",
            )


def find_zone(name: str) -> Zone:
    key = "_".join(name.lower().replace("−", "-").split())
    if key in ("utc", "z", "gmt", "ut"):
        return Zone(UTC)
    if offset := OFFSET.fullmatch(key.replace("_", "")):
        hours, minutes, seconds = (int(part or 0) for part in offset.groups()[1:])
        if hours > 18:
            raise ToolError("invalid_input", f"{name!r} is too far from UTC. Give an offset such as +05:30.")
        return Zone(timezone(int(offset[1] + "1") * timedelta(hours=hours, minutes=minutes, seconds=seconds)))
    if (upper := key.upper()) in SHARED:
        raise ToolError("ambiguous", f"{upper} names several time zones. Use one such as {SHARED[upper]}.")
    if upper in SEASONAL:
        return Zone(ZoneInfo(SEASONAL[upper]), upper)
    key = key.removesuffix("_time")
    if season := US_SEASON.fullmatch(key):
        return Zone(ZoneInfo(NICKNAMES[season[1]]), f"{season[1][0]}{season[2][0]}t".upper())
    if place := NICKNAMES.get(key) or _places().get(key):
        return Zone(ZoneInfo(place))
    from difflib import get_close_matches

    close = get_close_matches(key[:60], _places(), n=1, cutoff=0.8)
    hint = f"Did you mean {_places()[close[0]]}?" if close else "Use a name such as Europe/Paris, or an offset: +05:30."
    raise ToolError("invalid_input", f"Unknown time zone {name[:60]!r}. {hint}")


def find_setting(name: str) -> Zone:
    """A zone given apart from any date. The tz database defines CET, EET and WET as zones that have a summer time."""
    zone = find_zone(name)
    return Zone(zone.rules) if zone.abbreviation in ("CET", "EET", "WET") else zone


@cache
def _places() -> dict[str, str]:
    """Names from tzdata's own list, so that every system accepts the same ones and no input is used as a path."""
    from importlib.resources import files

    names = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    cities = {
        city: name
        for name in names
        if name.startswith(REGIONS) and not NOT_CITIES.fullmatch(city := name.rpartition("/")[2].lower())
    }
    return cities | {name.lower(): name for name in names if name != "Factory"}
