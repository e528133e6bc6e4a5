import asyncio
import sys
from enum import Enum
from typing import Annotated, Any

import pytest
from pydantic import BaseModel, Field, HttpUrl

from ..tool.pairs import typed_pairs
from ..tool.toolbox import Toolbox, ToolboxError, tool
from ..tool.validation import InvalidInput
from .samples import DivideInput, DivideTool, doing


@pytest.fixture
def box():
    box = Toolbox()
    examples = [{"description": "A half", "input": {"dividend": 1}}]
    box.register(DivideTool(), examples=examples, usage_notes=["Mind zero."], limitations=["No units."])
    return box


def taking(schema):
    plain = doing(dict)
    plain.input_schema = schema
    return Toolbox([plain])


def test_prompts(box):
    assert box.prompt("minimal") == "- divide(dividend, divisor?): Divide one number by another."
    assert box.prompt() == (
        "## divide\nDivide one number by another.\nParameters:\n"
        "- dividend (number, required): The number to divide.\n"
        "- divisor (integer, optional, default 2, minimum 0): What to divide it by."
    )
    assert box.prompt(examples=True).endswith('Examples:\n- A half: {"dividend": 1}')
    detailed = box.prompt("detailed", limitations=False)
    assert "- quotient (number or null): The answer." in detailed
    assert "Mind zero." in detailed
    assert "No units." not in detailed
    assert box.fill("Use {these}:\n[TOOLS]", "minimal") == "Use {these}:\n" + box.prompt("minimal")
    with pytest.raises(ToolboxError, match="has no"):
        box.fill("Nowhere to put them.")


class Colour(Enum):
    RED = "red"


class Paint(BaseModel):
    """Paint something."""

    title: str = Field(min_length=1, description="A name.")
    default: HttpUrl | None = None
    colour: Colour = Field(Colour.RED, description="Which.")


def test_openai_definitions_are_strict():
    (definition,) = taking(Paint).as_openai()
    parameters = definition["function"]["parameters"]
    assert definition["function"]["strict"] is True
    assert (parameters["required"], parameters["additionalProperties"]) == (["title", "default", "colour"], False)
    assert parameters["properties"]["title"] == {"type": "string", "description": "A name. (minLength: 1)"}
    assert "format" not in parameters["properties"]["default"]["anyOf"][0]
    colour = {"anyOf": [{"$ref": "#/$defs/Colour"}], "description": 'Which. (default: "red")'}
    assert parameters["properties"]["colour"] == colour
    assert taking(Paint).as_openai("responses") == [{"type": "function", **definition["function"]}]


@pytest.mark.parametrize("annotation", [dict[str, int], Any, list[Any], tuple[int, str]])
def test_what_strict_mode_cannot_describe_is_not_called_strict(annotation):
    class Open(BaseModel):
        """Takes anything."""

        value: annotation

    assert taking(Open).as_openai()[0]["function"]["strict"] is False


class Tree(BaseModel):
    """A recursive input."""

    children: list["Tree"]


def test_a_recursive_input_is_an_object_everywhere():
    box = taking(Tree)
    assert (
        box.as_anthropic()[0]["input_schema"]["type"]
        == box.as_openai()[0]["function"]["parameters"]["type"]
        == "object"
    )
    assert "- children (list of object, required)" in box.prompt()


def test_the_choice_stays_right_when_tools_have_the_same_fields():
    def search(name):
        def find(tool_name: Annotated[str, "Even this name is free to use."]) -> str:
            return f"{name} found {tool_name}"

        return tool(find, name=name, description=f"Search {name}.")

    box = Toolbox([search("news"), search("papers")])
    schema = box.choice_schema()
    assert list(schema.model_json_schema()["$defs"]["papers"]["properties"]) == ["tool_name_", "tool_name"]
    for name in box.names:
        picked = schema.model_validate({"tool_parameters": {"tool_name_": name, "tool_name": "x"}})
        assert box.dispatch(picked)["data"]["result"] == f"{name} found x"
        assert asyncio.run(box.dispatch_async(picked.tool_parameters)) == box.dispatch(picked)
    with pytest.raises(ValueError, match="tool_name_"):
        schema.model_validate({"tool_parameters": {"tool_name": "x"}})


def test_a_plain_input_is_dispatched_only_when_one_tool_takes_it(box):
    assert box.dispatch(DivideInput(dividend=1))["data"]["quotient"] == 0.5
    box.register(DivideTool(), name="again")
    with pytest.raises(ToolboxError, match="2 tools take"):
        box.dispatch(DivideInput(dividend=1))


class Lookup:
    def get_name(self):
        return "look up"

    def get_description(self):
        return "Look something up."

    def get_input_schema(self):
        properties = {"_id": {"type": "integer", "minimum": 1}, "kind": {"type": "string", "enum": ["a", "b"]}}
        return {"type": "object", "properties": properties, "required": ["_id"]}

    def execute(self, **arguments):
        return {"success": False} if arguments["_id"] == 404 else {"got": arguments}


def test_akordi_tools_come_in():
    box = Toolbox([Lookup()])
    assert box.call("look_up", {"_id": 7}) == {"success": True, "data": {"got": {"_id": 7}}}
    assert box.call("look_up", {"_id": 404})["code"] == "tool_error"
    for wrong in ({}, {"_id": 0}, {"_id": 1, "kind": "c"}, {"_id": 1, "other": 1}):
        assert box.call("look_up", wrong)["code"] == "invalid_input"
    shown = box.as_anthropic()[0]["input_schema"]
    assert (shown["required"], shown["properties"]["_id"]["minimum"]) == (["_id"], 1)


@pytest.mark.parametrize("arguments", [{"dividend": 3}, {"dividend": 3, "divisor": 0}])
def test_akordi_tools_go_out_and_come_back(box, arguments):
    (exported,) = box.as_akordi()
    assert (exported.get_name(), exported.get_description()) == ("divide", "Divide one number by another.")
    assert (
        exported.execute(**arguments) == box.call("divide", arguments) == Toolbox([exported]).call("divide", arguments)
    )


def test_a_missing_framework_is_named(box, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(ToolboxError, match="Add `pydantic-ai-slim`"):
        box.as_pydantic_ai()


class Mixed(BaseModel):
    text: str | None = None
    page_count: int | None = None
    words: list[str] = []
    sizes: list[float] | None = None
    loose: list[str | int | float | None] = []
    table: dict[str, int] = {}


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ("text=007", {"text": "007"}),
        ("text=null", {"text": "null"}),
        ("text=[1]", {"text": "[1]"}),
        ("Page-Count=3", {"page_count": 3}),
        ("page_count=null", {"page_count": None}),
        ("page_count=true", {"page_count": "true"}),
        ("words=a,b", {"words": ["a,b"]}),
        ("words=1 words=b", {"words": ["1", "b"]}),
        ('words=["a","b"]', {"words": ["a", "b"]}),
        ("words=[1]", {"words": ["[1]"]}),
        ("words=[]", {"words": []}),
        ("sizes=2", {"sizes": [2]}),
        ("sizes=[1,2.5]", {"sizes": [1, 2.5]}),
        ("loose=7 loose=007 loose=1.10 loose=null", {"loose": [7, "007", "1.10", None]}),
        ("loose=null", {"loose": [None]}),
        ('table={"a":1}', {"table": {"a": 1}}),
    ],
)
def test_pairs_are_typed_by_the_schema(pairs, expected):
    assert typed_pairs(Mixed.model_json_schema(), [pair.split("=") for pair in pairs.split()]) == expected


def test_a_single_value_cannot_be_given_twice():
    with pytest.raises(InvalidInput, match="text: Takes one value"):
        typed_pairs(Mixed.model_json_schema(), [["text", "a"], ["text", "b"]])
