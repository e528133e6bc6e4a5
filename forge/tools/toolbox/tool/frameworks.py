"""Tools as each framework's own objects. All of them go through `call()`, and give the model its result."""

from typing import Any

from pydantic_core import to_json

from .definitions import openai_function, parameters
from .entry import Entry
from .errors import require
from .outcome import Result
from .registry import Registry


def langchain_tool(registry: Registry, entry: Entry) -> Any:
    base = require("langchain_core.tools", "langchain-core").BaseTool

    # StructuredTool would take an argument named `config` or `run_manager` for its own.
    class ToolboxTool(base):  # type: ignore[misc, valid-type]
        def _run(self, /, **arguments: Any) -> Result:
            return registry.call(entry.name, arguments)

        async def _arun(self, /, **arguments: Any) -> Result:
            return await registry.call_async(entry.name, arguments)

    return ToolboxTool(name=entry.name, description=entry.description, args_schema=parameters(entry))


def pydantic_ai_tool(registry: Registry, entry: Entry) -> Any:
    async def call(**arguments: Any) -> Result:
        return await registry.call_async(entry.name, arguments)

    tool = require("pydantic_ai", "pydantic-ai-slim").Tool
    return tool.from_schema(call, name=entry.name, description=entry.description, json_schema=parameters(entry))


def openai_agents_tool(registry: Registry, entry: Entry) -> Any:
    async def call(context: object, arguments: str) -> str:
        return to_json(await registry.call_async(entry.name, arguments)).decode()

    function = openai_function(entry)
    return require("agents", "openai-agents").FunctionTool(
        name=entry.name,
        description=entry.description,
        params_json_schema=function["parameters"],
        strict_json_schema=function["strict"],
        on_invoke_tool=call,
    )


class AkordiTool:
    def __init__(self, registry: Registry, entry: Entry) -> None:
        self._registry = registry
        self._entry = entry

    def get_name(self) -> str:
        return self._entry.name

    def get_description(self) -> str:
        return self._entry.description

    def get_input_schema(self) -> dict[str, Any]:
        return parameters(self._entry)

    def execute(self, /, **arguments: Any) -> Result:
        return self._registry.call(self._entry.name, arguments)
