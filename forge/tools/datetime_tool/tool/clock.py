"""Arithmetic on moments. Python adds and subtracts wall-clock times within a zone, so elapsed time goes through UTC."""

from calendar import monthrange
from datetime import UTC, datetime, timedelta

from ._base import ToolError
from .zones import Zone


def readings(wall: datetime) -> list[datetime]:
    """The moments at which the zone's clocks show this time: none in a gap, two when they are put back."""
    first, second = wall.replace(fold=0), wall.replace(fold=1)
    before, after = first.utcoffset() or timedelta(), second.utcoffset() or timedelta()
    return [first] if before == after else [first, second] if before > after else []


def past_gap(wall: datetime) -> datetime:
    return wall.replace(fold=0).astimezone(UTC).astimezone(wall.tzinfo)


def place(wall: datetime, zone: Zone, whole_day: bool = False) -> datetime:
    """The one moment that a clock time stands for. A date alone stands for the first moment of its day."""
    wall = wall.replace(tzinfo=zone.rules)
    moments = readings(wall)
    if whole_day and (start := moments[0] if moments else past_gap(wall)).date() == wall.date():
        moments = [start]
    shown = wall.replace(tzinfo=None).isoformat(" ")
    if not moments:
        raise ToolError(
            "nonexistent_time",
            f"{shown} does not exist in {zone.rules}: the clocks went forward over it. "
            f"The same time after the change is {past_gap(wall).isoformat()}.",
        )
    moments = [moment for moment in moments if moment.tzname() == zone.abbreviation] or moments
    if len(moments) > 1:
        raise ToolError(
            "ambiguous",
            f"{shown} is ambiguous in {zone.rules}: the clocks went back, so it happens twice. "
            f"Write {moments[0].isoformat()} for the first or {moments[1].isoformat()} for the second.",
        )
    zone.check_season(moments[0])
    return moments[0]


def add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    if not 1 <= year <= 9999:
        raise OverflowError
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))


def shift(start: datetime, months: int, days: int, seconds: int, notes: list[str]) -> datetime:
    """Months and days move the date and keep the clock time. Seconds are then added as elapsed time."""
    moment = start
    if months or days:
        wall = add_months(start, months)
        if wall.day != start.day:
            notes.append(f"That month has no day {start.day}, so its last day was used.")
        wall += timedelta(days=days)
        moments = readings(wall)
        moment = moments[0] if moments else past_gap(wall)
        if not moments:
            notes.append(f"The clocks skip {wall:%H:%M} on {wall.date()}, so the time moved forward with them.")
        elif len(moments) > 1:
            notes.append(f"{wall:%H:%M} happens twice on {wall.date()}; the first was used.")
    return (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(start.tzinfo) if seconds else moment


def elapsed(start: datetime, end: datetime) -> timedelta:
    offsets = (end.utcoffset() or timedelta()) - (start.utcoffset() or timedelta())
    return end.replace(tzinfo=None) - start.replace(tzinfo=None) - offsets


def elapsed_words(span: timedelta) -> str:
    size = abs(span)
    hours, rest = divmod(size.seconds, 3600)
    seconds = f"{rest % 60}.{size.microseconds:06}".rstrip("0").rstrip(".")
    return _words(span < timedelta(), day=size.days, hour=hours, minute=rest // 60, second=seconds)


def calendar_words(start: datetime, end: datetime) -> str:
    """The span between two dates as an age is counted."""
    early, late = sorted((start, end), key=datetime.date)
    months = (late.year - early.year) * 12 + late.month - early.month
    months -= add_months(early, months).date() > late.date()
    days = (late.date() - add_months(early, months).date()).days
    return _words(end.date() < start.date(), year=months // 12, month=months % 12, day=days)


def _words(negative: bool, **amounts: int | str) -> str:
    counted = [f"{count} {unit}{'s' * (str(count) != '1')}" for unit, count in amounts.items() if str(count) != "0"]
    return "-" * negative + (", ".join(counted) or f"0 {list(amounts)[-1]}s")
