"""Spellings that people use, and random moments checked against zoneinfo."""

import os
import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from datetime_tool.tool.datetime_tool import DateTimeTool, DateTimeToolInputSchema
from datetime_tool.tool.zones import NICKNAMES, SEASONAL
from hypothesis import given, settings
from hypothesis import strategies as st

TOOLS = Path(__file__).parents[2] / "forge/tools"
README = (TOOLS / "datetime_tool/README.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```python\n(.*?)```", README, re.S)[0]
NEW_YORK = "America/New_York"
ZONES = st.sampled_from(
    [NEW_YORK, "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Sao_Paulo", "UTC"]
)
INSTANTS = st.integers(0, 4 * 10**9)


class FixedClock(DateTimeTool):
    def now(self):
        return datetime(2026, 6, 15, 23, 30, tzinfo=UTC)


def run(operation, **fields):
    return FixedClock().run(DateTimeToolInputSchema(operation=operation, **fields))


def cases(text):
    return [case.strip() for case in re.split("[¦\n]", text) if case.strip()]


SPELLINGS = {
    "2026-03-08T00:00:00+00:00": """
        2026-03-08 ¦ 20260308 ¦ 2026/3/8 ¦ 2026.03.08 ¦ March 8, 2026 ¦ 8th of March 2026 ¦ mar. 8 2026 ¦ 08-MAR-2026
        08MAR2026 ¦ Sunday, March 8, 2026 ¦ 2026年3月8日 ¦ ２０２６-03-08 ¦ "2026-03-08" ¦ 2026-03-07 24:00
        8 March 2026 12am ¦ 2026–03–08""",
    "2026-03-08T14:30:00+00:00": """
        2026-03-08t14:30z ¦ 2026-03-08 14:30:00 UTC ¦ 20260308143000 ¦ 202603081430 ¦ 8 Mar 2026 at 2:30 p.m.
        2.30pm on 8 March 2026 ¦ 1772980200000 ¦ 1772980200000000000 ¦ 2026-03-08 14:30:00 +0000 UTC""",
    "2026-03-08T14:30:00-04:00": """
        2026-03-08T14:30-04 ¦ 2026-03-08 14:30 UTC-4 ¦ Sun Mar  8 14:30:00 EDT 2026 ¦ Sun Mar 8 14:30:00 2026 -0400
        Sun Mar 08 2026 14:30:00 GMT-0400 (Eastern Daylight Time) ¦ 2026-03-08T14:30-04:00[America/New_York]
        2026-03-08 2:30pm in New York ¦ 2026-03-08 14:30 (EDT) ¦ 2026-03-08 14:30 Etc/GMT+4
        March 8 2026 2:30 PM Eastern Daylight Time""",
    "2026-04-13T00:00:00+00:00": "13/04/2026 ¦ 04/13/2026 ¦ 13.4.2026 ¦ April 13",
    "2026-04-04T00:00:00+00:00": "4/4/2026",
    "2026-11-01T01:30:00-05:00": "2026-11-01 01:30 EST",
    "2026-06-16T12:00:00+00:00": "noon tomorrow ¦ tomorrow at 12pm",
    "2026-06-16T09:00:00+09:00": "9am Tokyo ¦ today 09:00 JST",
    "2026-06-15T21:30:00+00:00": "2 hours ago",
    "2026-06-22T23:30:00+00:00": "in a week ¦ 7 days from now",
    "2018-11-04T01:00:00-02:00": "2018-11-04 America/Sao_Paulo",
    "1970-01-01T00:00:00+00:00": "0",
}
REFUSALS = {
    "ambiguous": """
        03/04/2026 ¦ 3.4.2026 ¦ 25/12/26 ¦ 8 Mar 26 ¦ 2026 ¦ 86400 ¦ next friday ¦ 9:00-17:00 ¦ 2026-03-08 9am-11
        July 4 2026 3pm EST ¦ 2026-03-08 14:30 IST ¦ 2026-10-25 01:30 Europe/Dublin""",
    "nonexistent_time": "2011-12-30 Pacific/Apia ¦ 2026-10-04 02:15 Australia/Lord_Howe",
    "invalid_input": """
        2026-02-29 ¦ 13/13/2026 ¦ 2026-03-08 25:00 ¦ 2016-12-31 23:59:60 ¦ 13:00 am ¦ Monday 8 March 2026 ¦ March 2026
        3rd Tuesday of March 2026 ¦ March at 9 ¦ 2026-04-05 Easter ¦ 2026-03-08 14:30 banana ¦ 2026-03-08T12.30
        2026-03-08-05:00 ¦ -2026-03-08 ¦ 3 days ¦ UTC ¦ 2026-03-08T14:30-05:00[America/New_York] ¦ @99999999999999""",
    "too_large": "1" * 201,
}


@pytest.mark.parametrize(
    ("text", "iso"),
    [(text, iso) for iso, texts in SPELLINGS.items() for text in cases(texts)]
    + re.findall(r"^\| `(.+)` \| `(\d.+)` \|$", README, re.M)
    + [("\ufeff2026-03-08\u00a02:30\u202fPM\r\n", "2026-03-08T14:30:00+00:00")],
)
def test_spellings(text, iso):
    output = run("parse", input=text)
    assert (output.iso, output.error) == (iso, None)


@pytest.mark.parametrize(("text", "code"), [(text, code) for code, texts in REFUSALS.items() for text in cases(texts)])
def test_refusals(text, code):
    assert run("parse", input=text).error_code == code


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("europe/PARIS", "+02:00"),
        ("los angeles", "-07:00"),
        ("UTC+5:30", "+05:30"),
        ("CET", "+02:00"),
        ("PT", "-07:00"),
    ],
)
def test_zones(zone, offset):
    assert run("now", timezone=zone).iso.endswith(offset)


@pytest.mark.parametrize(
    ("operation", "fields", "words"),
    [
        ("now", {"timezone": "Europe/Pariss"}, "Did you mean Europe/Paris?"),
        ("now", {"timezone": "../zoneinfo/UTC"}, "Unknown time zone"),
        ("now", {"timezone": "America"}, "Unknown time zone"),
        ("now", {"target_timezone": "PST"}, "is on PDT"),
        ("now", {"days": 3}, "use shift"),
        ("now", {"input": "Tokyo"}, "timezone"),
        ("parse", {}, "needs input"),
        ("convert", {"input": "now"}, "needs target_timezone"),
        ("diff", {"input": "now"}, "needs input_2"),
        ("diff", {"input": "9am", "input_2": "9am", "target_timezone": "Asia/Tokyo"}, "no target_timezone"),
        ("shift", {"years": 9000}, "1 to 9999"),
        ("shift", {"seconds": 10**30}, "1 to 9999"),
    ],
)
def test_misuse_is_explained(operation, fields, words):
    assert words in run(operation, **fields).error


def test_every_abbreviation_is_one_that_its_place_uses():
    for abbreviation, place in SEASONAL.items():
        assert abbreviation in {datetime(2024, month, 1, tzinfo=ZoneInfo(place)).tzname() for month in (1, 7)}
    for nickname, place in NICKNAMES.items():
        assert run("now", timezone=nickname).timezone == place


@pytest.mark.parametrize(
    ("start", "amounts", "end", "noted"),
    [
        ("2026-03-07 02:30", {"days": 1}, "2026-03-08T03:30:00-04:00", True),
        ("2026-10-31 01:30", {"days": 1}, "2026-11-01T01:30:00-04:00", True),
        ("2026-11-01 01:30 EDT", {"hours": 1}, "2026-11-01T01:30:00-05:00", False),
        ("2026-11-01 01:30 EST", {"minutes": 1}, "2026-11-01T01:31:00-05:00", False),
        ("2026-03-07T17:00:00Z", {"days": 1}, "2026-03-08T12:00:00-04:00", False),
        ("2024-02-29", {"years": 1}, "2025-02-28T00:00:00-05:00", True),
        ("2026-01-15", {"months": -2, "weeks": 1}, "2025-11-22T00:00:00-05:00", False),
    ],
)
def test_shifts_at_the_edges(start, amounts, end, noted):
    output = run("shift", input=start, timezone=NEW_YORK, **amounts)
    assert (output.iso, bool(output.note)) == (end, noted)


def test_a_span_is_given_as_elapsed_time_and_by_the_calendar():
    march = run("diff", input="2026-03-01", input_2="2026-03-31", timezone=NEW_YORK)
    assert (march.diff_human, march.diff_days) == ("29 days, 23 hours", 30)
    assert run("diff", input="1990-05-17", input_2="today").diff_calendar == "36 years, 29 days"
    assert run("diff", input="10:01:10.5", input_2="10:00").diff_human == "-1 minute, 10.5 seconds"
    assert run("diff", input="now", input_2="now").diff_human == "0 seconds"


@given(INSTANTS, ZONES)
def test_what_programs_print_is_read_back(instant, zone):
    moment = datetime.fromtimestamp(instant, ZoneInfo(zone))
    human = run("parse", input=f"@{instant}", timezone=zone).human
    for text in (moment.isoformat(), str(moment), format_datetime(moment), f"{moment:%B %d, %Y %I:%M:%S %p %z}", human):
        output = run("parse", input=text, timezone=zone)
        assert (output.iso, output.unix_timestamp) == (moment.isoformat(), instant), text


@given(INSTANTS, st.integers(-(10**8), 10**8), ZONES, ZONES)
def test_shift_diff_and_convert_agree_with_unix_time(instant, seconds, zone, target):
    end = run("shift", input=f"@{instant}", seconds=seconds, timezone=zone, target_timezone=target)
    assert (
        end.iso
        == (datetime.fromtimestamp(instant, UTC) + timedelta(0, seconds)).astimezone(ZoneInfo(target)).isoformat()
    )
    assert run("diff", input=f"@{instant}", input_2=end.iso, timezone=zone).diff_seconds == seconds


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        (NEW_YORK, date(2026, 3, 8)),
        (NEW_YORK, date(2026, 11, 1)),
        ("Europe/Dublin", date(2026, 3, 29)),
        ("Australia/Lord_Howe", date(2026, 4, 5)),
        ("America/Sao_Paulo", date(2018, 2, 17)),
    ],
)
def test_a_clock_time_is_accepted_only_if_the_clocks_show_it_once(zone, day):
    midnight = datetime(day.year, day.month, day.day)
    steps = [timedelta(minutes=15 * step) for step in range(-96, 192)]
    shown = [(midnight.replace(tzinfo=UTC) + step).astimezone(ZoneInfo(zone)).replace(tzinfo=None) for step in steps]
    codes = set()
    for wall in (midnight + step for step in steps[96:192]):
        codes.add(code := run("parse", input=str(wall), timezone=zone).error_code)
        assert code == ["nonexistent_time", None, "ambiguous"][shown.count(wall)]
    assert len(codes) == 2


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"0129-:/.+@ TZ[]()é", "2026", "03", "Mar", "pm", "UTC", "EST", "Mon"]), max_size=12))
def test_no_text_raises(pieces):
    output = run("parse", input="".join(pieces), timezone=NEW_YORK)
    assert bool(output.iso) != bool(output.error)


def test_the_readme_example_runs_without_the_systems_zones_as_on_windows():
    environment = os.environ | {"PYTHONTZPATH": "", "PYTHONPATH": str(TOOLS)}
    printed = subprocess.check_output([sys.executable, "-c", EXAMPLE], env=environment, text=True)
    assert printed.strip() == "2026-03-08T03:30:00-04:00"
