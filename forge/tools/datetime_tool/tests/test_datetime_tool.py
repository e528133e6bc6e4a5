from datetime import UTC, datetime

import pytest

from ..tool.datetime_tool import DateTimeTool, DateTimeToolConfig, DateTimeToolInputSchema

NEW_YORK = "America/New_York"


def run(operation, **fields):
    return DateTimeTool().run(DateTimeToolInputSchema(operation=operation, **fields))


def test_now_is_the_present_in_the_zone_asked_for():
    before = datetime.now(UTC)
    output = run("now", timezone="Asia/Tokyo")
    assert before <= datetime.fromisoformat(output.iso) <= datetime.now(UTC)
    assert output.iso.endswith("+09:00")


def test_parse_gives_every_part():
    output = run("parse", input="March 8th, 2026 at 2:30:05 pm", timezone=NEW_YORK)
    assert output.model_dump(exclude_none=True) == {
        "operation": "parse",
        "iso": "2026-03-08T14:30:05-04:00",
        "timezone": NEW_YORK,
        "unix_timestamp": 1772994605,
        "year": 2026,
        "month": 3,
        "day": 8,
        "hour": 14,
        "minute": 30,
        "second": 5,
        "weekday": "Sunday",
        "iso_week": 10,
        "day_of_year": 67,
        "human": "Sunday, 8 March 2026, 14:30:05 EDT",
    }


def test_convert():
    output = run("convert", input="2026-03-09 15:00", timezone=NEW_YORK, target_timezone="Europe/London")
    assert output.iso == "2026-03-09T19:00:00+00:00"


def test_diff_is_elapsed_time_when_the_clocks_change():
    output = run("diff", input="2026-03-08 00:00", input_2="2026-03-08 04:00", timezone=NEW_YORK)
    assert (output.diff_seconds, output.diff_human) == (10_800, "3 hours")


@pytest.mark.parametrize(
    ("start", "amounts", "end"),
    [
        ("2026-03-08 01:30", {"hours": 1}, "2026-03-08T03:30:00-04:00"),
        ("2026-03-07 12:00", {"days": 1}, "2026-03-08T12:00:00-04:00"),
        ("2026-03-07 12:00", {"hours": 24}, "2026-03-08T13:00:00-04:00"),
        ("2026-01-31", {"months": 1}, "2026-02-28T00:00:00-05:00"),
    ],
)
def test_shift(start, amounts, end):
    assert run("shift", input=start, timezone=NEW_YORK, **amounts).iso == end


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("03/04/2026", "ambiguous", "2026-04-03 or 2026-03-04"),
        ("2026-11-01 01:30", "ambiguous", "happens twice"),
        ("2026-03-08 02:30", "nonexistent_time", "does not exist in America/New_York"),
        ("2026-02-30", "invalid_input", "does not exist"),
        ("soon", "invalid_input", "Cannot read"),
    ],
)
def test_failures_are_values_that_name_the_cause(text, code, words):
    output = run("parse", input=text, timezone=NEW_YORK)
    assert (output.iso, output.error_code) == (None, code)
    assert words in output.error


@pytest.mark.parametrize(("order", "month"), [("day_first", 4), ("month_first", 3)])
def test_the_config_can_settle_the_order_of_day_and_month(order, month):
    tool = DateTimeTool(DateTimeToolConfig(date_order=order))
    assert tool.run(DateTimeToolInputSchema(operation="parse", input="03/04/2026")).month == month
