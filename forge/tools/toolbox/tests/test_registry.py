import asyncio
import json
import sys
import threading
import time

import pytest
from pydantic import AliasChoices, BaseModel, Field, SecretStr

from ..tool._base import BaseToolConfig
from ..tool.toolbox import RateLimit, Toolbox, ToolboxError, ToolError
from .samples import DivideInput, DivideTool, Nothing, doing


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return Toolbox.call
    return lambda box, *given: asyncio.run(box.call_async(*given))


@pytest.mark.parametrize(
    "arguments", [{"dividend": 9}, '{"dividend": 9}', b'{"dividend": "9"}', DivideInput(dividend=9)]
)
def test_a_call_gives_plain_data(call, arguments):
    data = {"quotient": 4.5, "error": None, "error_code": None}
    assert call(Toolbox([DivideTool()]), "Divide", arguments) == {"success": True, "data": data}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "dividend: Field required"),
        (None, "dividend: Field required"),
        ({"dividend": 1, "divisor": -1}, "divisor: Input should be greater"),
        ({"dividend": 1, "divsor": 3}, "divsor: Unknown field (the fields are: dividend, divisor)"),
        ({"params": {"dividend": 1}}, "params: Unknown field"),
        ({1: 2}, "1: Unknown field"),
        ("{", "not valid JSON"),
        ('{"dividend": NaN}', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"dividend": "\ud800"}', "not valid JSON"),
        ([1], "must be an object"),
    ],
    ids=range(11),
)
def test_bad_arguments_are_a_failure_that_names_the_field(call, arguments, message):
    result = call(Toolbox([DivideTool()]), "divide", arguments)
    assert (result["success"], result["code"]) == (False, "invalid_input")
    assert message in result["error"]


def test_aliases_are_not_unknown_fields():
    class Aliased(BaseModel):
        """Has two spellings."""

        text: str = Field(validation_alias=AliasChoices("text", "words"))

    tool = doing(Nothing)
    tool.input_schema = Aliased
    assert Toolbox([tool]).call("plain", {"words": "a"})["success"]


def test_an_error_in_the_output_is_a_failure(call):
    result = call(Toolbox([DivideTool()]), "divide", {"dividend": 1, "divisor": 0})
    assert result == {"success": False, "error": "Cannot divide by zero.", "code": "undefined"}


class Problem(BaseModel):
    error: str
    code: int | None = None
    found: list[str] = []


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (Problem(error="gone", code=404), {"success": False, "error": "gone", "code": "404"}),
        (Problem(error="gone"), {"success": False, "error": "gone", "code": "tool_error"}),
        (Problem(error=""), {"success": True, "data": {"error": "", "code": None, "found": []}}),
        ({"ratio": float("nan")}, {"success": True, "data": {"ratio": None}}),
    ],
)
def test_other_kinds_of_output(call, output, expected):
    assert call(Toolbox([doing(lambda: output)]), "plain") == expected


def test_a_partial_failure_keeps_what_was_found():
    result = Toolbox([doing(lambda: Problem(error="one query failed", found=["a"]))]).call("plain")
    assert (result["success"], result["data"]["found"]) == (False, ["a"])


def refuse():
    raise ToolError("not_found", "No such thing.")


@pytest.mark.parametrize(
    ("action", "code", "message"),
    [
        (lambda: 1 / 0, "exception", "ZeroDivisionError: division by zero"),
        (lambda: sys.exit(3), "exception", "SystemExit: 3"),
        (object, "exception", "PydanticSerializationError"),
        (refuse, "not_found", "No such thing."),
    ],
)
def test_a_tool_that_raises_is_a_failure(call, action, code, message):
    result = call(Toolbox([doing(action)]), "plain")
    assert result["code"] == code
    assert result["error"].startswith(message)


def test_an_exception_shows_no_key(monkeypatch):
    class Config(BaseModel):
        login: SecretStr = SecretStr("from-the-config")

    monkeypatch.setenv("SHOP_API_KEY", "from-the-environment")
    tool = doing(lambda: {}["GET /?a=from-the-config&b=from-the-environment"])
    tool.config = Config()
    assert Toolbox([tool]).call("plain")["error"] == "KeyError: 'GET /?a=***&b=***'"


def test_an_unknown_tool_is_a_failure_that_lists_the_known(call):
    result = call(Toolbox([DivideTool()]), "multiply", {})
    assert result["code"] == "unknown_tool"
    assert "divide" in result["error"]


def test_async_calls_use_run_async_unless_run_was_overridden_since():
    class Both(DivideTool):
        def run(self, params):
            return {"by": "run"}

        async def run_async(self, params):
            return {"by": "run_async"}

    class Edited(Both):
        def run(self, params):
            return {"by": "the edit"}

    box = Toolbox([Both, Edited])
    ways = [asyncio.run(box.call_async(name, {"dividend": 1}))["data"]["by"] for name in box.names]
    assert ways == ["run_async", "the edit"]


def test_a_slow_tool_holds_up_no_other():
    release = threading.Event()
    box = Toolbox([DivideTool(), doing(lambda: {"released": release.wait(10)})])

    async def both():
        slow = [asyncio.create_task(box.call_async("plain")) for _ in range(100)]
        await asyncio.sleep(0)
        assert (await box.call_async("divide", {"dividend": 1}))["success"]
        release.set()
        return await asyncio.gather(*slow)

    assert all(result["data"]["released"] for result in asyncio.run(both()))


def test_a_rate_limit_counts_valid_calls_and_recovers(call, monkeypatch):
    box = Toolbox()
    box.register(DivideTool(), rate_limit=RateLimit(2, seconds=60))
    codes = [call(box, "divide", given).get("code") for given in [{}, *[{"dividend": 1}] * 3]]
    assert codes == ["invalid_input", None, None, "rate_limited"]
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert box.call("divide", {"dividend": 1})["success"]


def test_names_are_made_safe_and_duplicates_refused():
    box = Toolbox([DivideTool(BaseToolConfig(title="Split the bill (v2)!"))])
    assert box.names == ["Split_the_bill_v2"]
    assert len(box.register(DivideTool(), name="x" * 100).name) == 64
    with pytest.raises(ToolboxError, match="Two tools are named"):
        box.register(DivideTool(), name="split-the-bill-V2")
    with pytest.raises(ToolboxError, match="cannot name a tool"):
        box.register(DivideTool(), name="除法")
    with pytest.raises(ToolboxError, match="@tool"):
        box.register(json.dumps)


def test_a_title_is_the_name_even_where_the_input_schema_has_it_too():
    assert Toolbox([DivideTool(BaseToolConfig(title="DivideInput"))]).names == ["DivideInput"]


def test_many_are_added_together_or_not_at_all():
    box = Toolbox()
    with pytest.raises(ToolboxError):
        box.register_many([doing(dict), DivideTool(), DivideTool()])
    assert len(box) == 0


def test_finding():
    box = Toolbox()
    described = box.register(DivideTool(), name="share", category="Math", tags=["money"])
    named = box.register(doing(dict), name="divide_text", tags="text")
    assert box.get("DIVIDE-TEXT") is named
    assert box.by_category("math") == box.by_tag("Money") == [described]
    assert box.by_tag("text") == [named]
    assert box.search("divide") == [named, described]
    assert box.search("divide money") == [described]
    assert box.only("share").names == box.only(*box.by_tag("money")).names == ["share"]


def test_listeners_hear_everything_and_cannot_break_a_call(caplog):
    box, heard = Toolbox(), []
    for kind in ("registered", "removed", "called", "failed"):
        box.on(kind, lambda event: heard.append((event.kind, event.name, event.result and event.result["success"])))
    stop = box.on("called", lambda event: 1 / 0)
    box.register(DivideTool())
    assert box.only("divide").call("divide", {"dividend": 1})["success"]
    stop()
    box.call("divide", {})
    box.clear()
    assert heard == [
        ("registered", "divide", None),
        ("called", "divide", True),
        ("called", "divide", False),
        ("failed", "divide", False),
        ("removed", "divide", None),
    ]
    assert len(caplog.records) == 1
    assert "divide" not in box
