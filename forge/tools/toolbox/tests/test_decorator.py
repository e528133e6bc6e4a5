import asyncio
from typing import Annotated

import pytest
from pydantic import Field

from ..tool.toolbox import Toolbox, ToolboxError, ToolError, tool
from .samples import DivideOutput


@tool(category="text", tags=["words"], examples=[{"text": "a"}], version="1.2", author="The text team")
def repeat(text: str, times: Annotated[int, Field(ge=1)] = 2) -> str:
    """Repeat a text.

    Args:
        text (str): What to repeat,
            in full: all of it.
        times: How often.

    Returns:
        The text, repeated.
    """
    if not text:
        raise ToolError("invalid_input", "Give some text.")
    return text * times


def test_a_function_becomes_a_tool_and_stays_a_function():
    box = Toolbox([repeat])
    entry = box.get("repeat")
    assert (entry.description, entry.category, entry.version) == ("Repeat a text.", "text", "1.2")
    assert entry.input_json_schema()["properties"]["text"]["description"] == "What to repeat, in full: all of it."
    assert box.call("repeat", {"text": "ab"})["data"]["result"] == "abab"
    assert box.call("repeat", {"text": "ab", "times": 0})["code"] == "invalid_input"
    assert repeat.run(repeat.input_schema(text="")).error == "Give some text."
    assert repeat("a", times=3) == "aaa"


def test_an_async_function_works_every_way():
    @tool
    async def halve(number: int = Field(ge=0), by: Annotated[int, "The divisor."] = 2) -> DivideOutput:
        """Halve a number.

        :param int number: The number.
        """
        return DivideOutput(quotient=number / by)

    box = Toolbox([halve])

    async def under_a_loop():
        return [box.call("halve", {"number": 3}), await box.call_async("halve", {"number": 3})]

    results = [box.call("halve", {"number": 3}), *asyncio.run(under_a_loop())]
    assert [result["data"]["quotient"] for result in results] == [1.5] * 3
    assert box.call("halve", {"number": -1})["code"] == box.call("halve", {})["code"] == "invalid_input"


def test_a_function_may_return_nothing():
    @tool(description="Do nothing.")
    def rest() -> None: ...

    assert Toolbox([rest]).call("rest")["data"]["result"] is None


def undescribed(text: Annotated[str, "Some text."]): ...


def bare_parameter(text: str):
    """Has a docstring."""


def untyped(text):
    """Has a docstring."""


def variadic(*texts: str):
    """Has a docstring."""


@pytest.mark.parametrize(
    ("function", "details", "message"),
    [
        (undescribed, {}, "`undescribed` has no description"),
        (bare_parameter, {}, "`text` of `bare_parameter` has no description"),
        (untyped, {}, "has no type"),
        (variadic, {}, "cannot be a field"),
        (undescribed, {"description": "Fine.", "examples": [{"txet": "a"}]}, "An example"),
        (undescribed, {"catgory": "a"}, "has no `catgory`"),
        ("a_name", {}, "goes on a function"),
    ],
)
def test_what_a_model_could_not_use_is_refused(function, details, message):
    with pytest.raises(ToolboxError, match=message):
        tool(function, **details)


def test_a_tools_own_cancellation_is_a_failure_and_the_callers_passes_through():
    @tool
    def plain() -> str:
        """Let a cancellation out."""
        raise asyncio.CancelledError

    @tool
    async def awaited() -> str:
        """Let a cancellation out."""
        raise asyncio.CancelledError

    @tool
    async def slow() -> str:
        """Wait."""
        return await asyncio.sleep(60, "late")

    box = Toolbox([plain, awaited, slow])
    for name in ("plain", "awaited"):
        assert box.call(name)["code"] == asyncio.run(box.call_async(name))["code"] == "exception"
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(box.call_async("slow"), 0.01))
