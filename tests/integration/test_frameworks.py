"""The examples of docs/agents.md, with the real libraries and a scripted model."""

import json

import pytest

from tests.integration.agent_projects import examples, frameworks_project, made_once, python_in  # noqa: F401
from tests.integration.scripted_model import ScriptedModel

pytestmark = [pytest.mark.integration]

EXAMPLES = examples("agents.md")
AGENTS = ["LangChain and LangGraph", "PydanticAI", "OpenAI Agents"]
SUM = {"expression": "6 * 7"}


@pytest.fixture
def python(frameworks_project):  # noqa: F811
    return lambda code, **options: python_in(frameworks_project, code, **options).out


@pytest.mark.parametrize("heading", AGENTS)
def test_an_agent_calls_the_calculator_and_outlives_bad_calls(python, heading):
    calls = [SUM, {"expression": "1/0"}, {"config": 1}]
    with ScriptedModel({"calculator": calls}) as model:
        right, failed, wrong = map(json.loads, python(EXAMPLES[heading] * 3, env=model.environment).splitlines())
    assert (right["success"], right["data"]["result"]) == (True, "42")
    assert (failed["success"], failed["code"]) == (False, "undefined")
    assert wrong["error"].startswith("config: Unknown field")
    offered = {tool["name"]: tool for tool in (tool.get("function", tool) for tool in model.requests[0]["tools"])}
    assert list(offered) == ["calculator", "datetime_tool"]
    assert list(offered["calculator"]["parameters"]["properties"]) == ["expression"]


@pytest.mark.parametrize(
    "heading",
    [heading for heading, code in EXAMPLES.items() if heading not in AGENTS and "atomic_agents" not in code],
)
def test_the_other_examples(python, heading):
    with ScriptedModel({"calculator": [SUM], "transfer_to_mathematician": [{"task": "6 times 7"}]}) as model:
        printed = python(EXAMPLES[heading], env=model.environment)
    assert "result:42" in "".join(character for character in printed if character not in "\\\"' ")


LANGCHAIN_TOOLS = '''
import asyncio, json
from typing import Annotated
from langchain_core.tools import BaseTool, StructuredTool, Tool, tool as langchain_tool
from pydantic import BaseModel, field_validator
from toolbox.tool.toolbox import Toolbox, tool

@langchain_tool
def add(left: int, right: int = 1) -> int:
    """Add."""
    return left + right

@langchain_tool
async def later(text: str) -> dict:
    """Wait."""
    return {"text": text}

class Even(BaseModel):
    number: int

    @field_validator("number")
    def is_even(cls, number):
        assert number % 2 == 0
        return number

class Halve(BaseTool):
    name: str = "halve"
    description: str = "Halve."
    args_schema: type = Even

    def _run(self, number):
        return number // 2

@tool
def awkward(config: Annotated[str, "A."], run_manager: Annotated[str, "B."]) -> str:
    """Has the names of LangChain's own arguments."""
    return config + run_manager

schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
negate = StructuredTool(name="negate", description="Negate.", args_schema=schema, func=lambda n: -n)
box = Toolbox([add, later, Halve(), Tool("shout", str.upper, "Shout."), negate, awkward])
calls = [
    ("add", {"left": 2}), ("add", {"left": "x"}), ("later", {"text": "a"}), ("halve", {"number": 4}),
    ("halve", {"number": 3}), ("shout", {"tool_input": "a"}), ("negate", {"n": 1}),
    ("awkward", {"config": "a", "run_manager": "b"}),
]
again = {each.name: each for each in box.as_tools()}
results = [box.call(*call) for call in calls]
assert results == [asyncio.run(again[name].ainvoke(given)) for name, given in calls]
assert results == [again[name].invoke(given) for name, given in calls]
print(json.dumps([result.get("code") or result["data"].get("result", result["data"]) for result in results]))
'''


def test_langchain_tools_come_in_and_go_out_again(python):
    assert json.loads(python(LANGCHAIN_TOOLS)) == [3, "invalid_input", {"text": "a"}, 2, "invalid_input", "A", -1, "ab"]
