"""Downloaded tools inside the real `atomic-agents`, with a scripted model."""

import json

import pytest

from tests.harness import python_of, run, uv
from tests.integration.agent_projects import atomic_agents_project, examples, made_once, python_in  # noqa: F401
from tests.integration.scripted_model import ScriptedModel

pytestmark = [pytest.mark.integration]

SUM = {"expression": "6 * 7"}
UNION = '''
from typing import Union
import instructor, openai
from atomic_agents import AgentConfig, AtomicAgent, BaseIOSchema, BaseTool, BasicChatInputSchema
from calculator.tool.calculator import CalculatorTool
from datetime_tool.tool.datetime_tool import DateTimeTool
from pydantic import Field

class Choice(BaseIOSchema):
    """The tool to use."""
    tool_parameters: Union[CalculatorTool.input_schema, DateTimeTool.input_schema] = Field(description="Its input.")

config = AgentConfig(client=instructor.from_openai(openai.OpenAI()), model="scripted")
agent = AtomicAgent[BasicChatInputSchema, Choice](config)
for question in ("What is 6 times 7?", "Which day was that?"):
    picked = agent.run(BasicChatInputSchema(chat_message=question)).tool_parameters
    tool = CalculatorTool() if isinstance(picked, CalculatorTool.input_schema) else DateTimeTool()
    assert isinstance(tool, BaseTool)
    output = tool.run(picked)
    agent.history.add_message("user", output)
    print(output.model_dump_json())
'''
HAND_WRITTEN = '''
from atomic_agents import BaseIOSchema, BaseTool
from toolbox.tool.toolbox import Toolbox

class Text(BaseIOSchema):
    """Reverse a text."""
    text: str

class ReverseTool(BaseTool[Text, Text]):
    def run(self, params):
        return Text(text=params.text[::-1])

print(Toolbox([ReverseTool]).call("reverse", {"text": "abc"})["data"]["text"])
'''


@pytest.fixture
def project(atomic_agents_project):  # noqa: F811
    return atomic_agents_project


def test_an_agent_whose_output_schema_is_the_tools_input(project):
    with ScriptedModel({"CalculatorToolInputSchema": [SUM]}) as model:
        assert python_in(project, examples("agents.md")["Atomic Agents"], env=model.environment).out == "42\n"


def test_an_agent_that_picks_from_a_union_of_both_inputs(project):
    picks = [{"tool_parameters": SUM}, {"tool_parameters": {"operation": "parse", "input": "2026-03-08"}}]
    with ScriptedModel({"Choice": picks}) as model:
        number, day = map(json.loads, python_in(project, UNION, env=model.environment).out.splitlines())
    assert (number["result"], day["weekday"]) == ("42", "Sunday")
    assert any('"42"' in str(message["content"]) for message in model.requests[1]["messages"])


def test_an_agent_that_picks_from_the_toolbox(project):
    with ScriptedModel({"ToolChoice": [{"tool_parameters": {"tool_name": "calculator", **SUM}}]}) as model:
        printed = python_in(project, examples("agents.md")["Letting the model choose"], env=model.environment)
    assert "'result': '42'" in printed.out


def test_a_hand_written_tool_needs_no_manifest(project):
    assert python_in(project, HAND_WRITTEN).out == "cba\n"


def test_our_cli_works_in_the_same_environment(project):
    uv(project, "pip", "check", "--python", ".venv")
    command = python_of(project / ".venv").with_stem("atomic-forge")
    assert run([command, "run", "calculator", "expression=6 * 7"], project).json["result"] == "42"


def test_the_toolboxs_own_tests_pass_on_its_classes(project):
    uv(
        project,
        "run",
        "--no-project",
        "--python",
        ".venv",
        "--with",
        "pytest",
        "python",
        "-m",
        "pytest",
        "-q",
        "toolbox",
    )
