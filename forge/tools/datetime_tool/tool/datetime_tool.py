"""Dates and times for agents, right across time zones and daylight-saving changes."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from . import clock
from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from .dates import MONTHS, WEEKDAYS, DateOrder
from .reading import Reader
from .zones import find_setting


class DateTimeToolInputSchema(BaseIOSchema):
    """Get the current date and time, read a date, convert it to another time zone, add to or subtract from it, or find
    the time between two dates. Use it for any question of dates or clocks, in place of working it out yourself."""

    operation: Literal["now", "parse", "convert", "shift", "diff"] = Field(
        description=(
            "now: the current time. parse: the details of input, such as its weekday. convert: input in "
            "target_timezone. shift: input plus the amounts given. diff: the time from input to input_2."
        )
    )
    timezone: str = Field(
        default="UTC",
        description="The zone of inputs that name none, and of the result: 'America/New_York', or an offset: '+05:30'.",
    )
    target_timezone: str | None = Field(default=None, description="The zone to give the result in. convert needs it.")
    input: str | None = Field(
        default=None,
        description=(
            "A date or time, such as '2026-03-08T14:30', 'March 8, 2026 2:30 pm', 'tomorrow 9am', 'now' or a Unix "
            "timestamp. Without it, convert and shift start from now."
        ),
    )
    input_2: str | None = Field(default=None, description="For diff: the end. The result is negative if it is earlier.")
    years: int = Field(default=0, description="For shift: calendar years to add. Any amount may be negative.")
    months: int = Field(default=0, description="For shift: calendar months to add.")
    weeks: int = Field(default=0, description="For shift: calendar weeks to add.")
    days: int = Field(default=0, description="For shift: calendar days to add, keeping the clock time.")
    hours: int = Field(default=0, description="For shift: elapsed hours to add.")
    minutes: int = Field(default=0, description="For shift: elapsed minutes to add.")
    seconds: int = Field(default=0, description="For shift: elapsed seconds to add.")


class DateTimeToolOutputSchema(ToolOutput):
    """A moment in time, or for diff the span between two."""

    operation: str = Field(description="The operation that was asked for.")
    iso: str | None = Field(default=None, description="The moment in ISO 8601, with its offset from UTC.")
    timezone: str | None = Field(default=None, description="The zone that the result is given in.")
    unix_timestamp: float | None = Field(default=None, description="Seconds since 1970-01-01 00:00 UTC.")
    year: int | None = Field(default=None, description="The year.")
    month: int | None = Field(default=None, description="The month, from 1 to 12.")
    day: int | None = Field(default=None, description="The day of the month.")
    hour: int | None = Field(default=None, description="The hour, from 0 to 23.")
    minute: int | None = Field(default=None, description="The minute.")
    second: int | None = Field(default=None, description="The second.")
    weekday: str | None = Field(default=None, description="The day of the week, in English.")
    iso_week: int | None = Field(default=None, description="The ISO 8601 number of the week.")
    day_of_year: int | None = Field(default=None, description="The day of the year, from 1.")
    human: str | None = Field(default=None, description="The moment in words.")
    diff_seconds: float | None = Field(default=None, description="Elapsed seconds from input to input_2.")
    diff_human: str | None = Field(default=None, description="The elapsed time in words, where a day is 24 hours.")
    diff_days: int | None = Field(default=None, description="Days between the two dates, whatever their clock times.")
    diff_calendar: str | None = Field(default=None, description="Those days in years, months and days, as an age is.")
    note: str | None = Field(default=None, description="Anything that had to be assumed or adjusted.")


class DateTimeToolConfig(BaseToolConfig):
    """The date and time tool's settings."""

    date_order: DateOrder = Field(
        default=None, description="How to read 03/04/2026. If unset, a date with two readings is refused."
    )


class DateTimeTool(BaseTool[DateTimeToolInputSchema, DateTimeToolOutputSchema]):
    """Tells the time, and reads, converts, shifts and compares dates."""

    input_schema = DateTimeToolInputSchema
    output_schema = DateTimeToolOutputSchema
    config: DateTimeToolConfig

    def __init__(self, config: DateTimeToolConfig | None = None) -> None:
        super().__init__(config or DateTimeToolConfig())

    def now(self) -> datetime:
        """The present moment. Override it to fix the clock in a test."""
        return datetime.now(UTC)

    def run(self, params: DateTimeToolInputSchema) -> DateTimeToolOutputSchema:
        try:
            return self._run(params)
        except ToolError as error:
            code, message = error.code, error.message
        except OverflowError:
            code, message = "invalid_input", "The date is outside the years 1 to 9999. Check the input and amounts."
        return DateTimeToolOutputSchema(operation=params.operation, error=message, error_code=code)

    def _run(self, params: DateTimeToolInputSchema) -> DateTimeToolOutputSchema:
        months, days = 12 * params.years + params.months, 7 * params.weeks + params.days
        seconds = 3600 * params.hours + 60 * params.minutes + params.seconds
        _check_fields(params, shifts=bool(months or days or seconds))
        zone = find_setting(params.timezone.strip() or "UTC")
        reader = Reader(zone, self.now(), self.config.date_order)
        moment = reader.read(params.input if params.input and params.input.strip() else "now")
        if params.operation == "diff":
            output = _span(moment, reader.read(params.input_2 or ""))
        else:
            moment = clock.shift(moment, months, days, seconds, reader.notes)
            if params.target_timezone:
                target = find_setting(params.target_timezone)
                moment = moment.astimezone(target.rules)
                target.check_season(moment)
            elif zone.rules is not UTC:
                moment = moment.astimezone(zone.rules)
            output = _moment(params.operation, moment)
        output.note = " ".join(dict.fromkeys(reader.notes)) or None
        return output


def _check_fields(params: DateTimeToolInputSchema, shifts: bool) -> None:
    """A field that the operation would ignore is refused, since the answer would not be to the question asked."""
    needed = {"parse": ["input"], "convert": ["target_timezone"], "diff": ["input", "input_2"]}
    for field in needed.get(params.operation, []):
        if not (getattr(params, field) or "").strip():
            raise ToolError("invalid_input", f"{params.operation} needs {field}. Give it and try again.")
    if shifts and params.operation != "shift":
        raise ToolError("invalid_input", f"{params.operation} takes no amounts. To add or subtract time, use shift.")
    if params.operation == "now" and (params.input or "").strip().lower() not in ("", "now"):
        raise ToolError("invalid_input", "now takes no input. Name a zone in timezone, or use parse to read a date.")
    if params.operation == "diff" and params.target_timezone not in (None, "", params.timezone):
        raise ToolError("invalid_input", "diff takes no target_timezone. Write a zone after each time that needs one.")
    if params.operation != "diff" and (params.input_2 or "").strip():
        raise ToolError("invalid_input", f"{params.operation} takes no input_2. To compare two dates, use diff.")


def _moment(operation: str, moment: datetime) -> DateTimeToolOutputSchema:
    weekday, month = WEEKDAYS[moment.weekday()], MONTHS[moment.month - 1]
    return DateTimeToolOutputSchema(
        operation=operation,
        iso=moment.isoformat(),
        timezone=str(moment.tzinfo),
        unix_timestamp=moment.timestamp(),
        year=moment.year,
        month=moment.month,
        day=moment.day,
        hour=moment.hour,
        minute=moment.minute,
        second=moment.second,
        weekday=weekday,
        iso_week=moment.isocalendar().week,
        day_of_year=moment.date().timetuple().tm_yday,
        human=f"{weekday}, {moment.day} {month} {moment.year:04}, {moment:%H:%M:%S} {moment.tzname()}",
    )


def _span(start: datetime, end: datetime) -> DateTimeToolOutputSchema:
    span, end = clock.elapsed(start, end), end.astimezone(start.tzinfo)
    return DateTimeToolOutputSchema(
        operation="diff",
        timezone=str(start.tzinfo),
        diff_seconds=span.total_seconds(),
        diff_human=clock.elapsed_words(span),
        diff_days=(end.date() - start.date()).days,
        diff_calendar=clock.calendar_words(start, end),
    )
