"""Taking in tools of other shapes: LangChain's, and objects with Akordi's four methods."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema, create_model

from .entry import run_to_completion
from .errors import ToolboxError
from .json_schemas import Schema, inlined, options
from .validation import InvalidInput

AKORDI_METHODS = ("get_name", "get_description", "get_input_schema", "execute")
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "object": dict, "null": type(None)}
BOUNDS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
}


class OpenOutput(BaseModel):
    """Whatever the tool returns. A value that is not an object is under `result`."""

    model_config = ConfigDict(extra="allow")


class ForeignTool:
    output_schema = OpenOutput

    def __init__(self, name: str, description: str, schema: Schema, execute: Callable[[dict[str, Any]], Any]) -> None:
        self.tool_name = name
        self.tool_description = description
        self.input_schema = model_from_schema(f"{name}_input", description, schema)
        self._execute = execute

    def run(self, params: BaseModel) -> OpenOutput:
        value = self._execute(params.model_dump(by_alias=True, exclude_unset=True))
        return _output(run_to_completion(value) if inspect.iscoroutine(value) else value)


class AsyncForeignTool(ForeignTool):
    async def run_async(self, params: BaseModel) -> OpenOutput:
        return _output(await self._execute(params.model_dump(by_alias=True, exclude_unset=True)))


def adopt(tool: Any) -> ForeignTool:
    if hasattr(tool, "tool_call_schema"):
        return _from_langchain(tool)
    if all(hasattr(tool, method) for method in AKORDI_METHODS):
        kind = AsyncForeignTool if inspect.iscoroutinefunction(tool.execute) else ForeignTool
        return kind(
            tool.get_name(), tool.get_description(), tool.get_input_schema(), lambda given: tool.execute(**given)
        )
    raise ToolboxError(
        f"`{getattr(tool, '__name__', type(tool).__name__)}` is not a tool",
        "Give it `input_schema`, `output_schema` and `run`, or put `@tool` on a function",
    )


def _from_langchain(tool: Any) -> ForeignTool:
    schema = tool.tool_call_schema
    if not isinstance(schema, dict):
        schema = schema.model_json_schema()
    if tool.args_schema is None and hasattr(tool, "func"):  # The plain `Tool`, which takes one string.
        schema = {"properties": tool.args, "required": list(tool.args)}

    def checked(arguments: dict[str, Any]) -> dict[str, Any]:
        """The tool's own model may have rules that its JSON Schema lacks, and breaking one is bad input."""
        if isinstance(tool.tool_call_schema, type) and tool.args_schema is not None:
            try:
                tool.args_schema.model_validate(arguments)
            except ValidationError as error:
                raise InvalidInput.of(error) from None
        return arguments

    if getattr(tool, "coroutine", None) and not getattr(tool, "func", None):
        return AsyncForeignTool(tool.name, tool.description, schema, lambda given: tool.ainvoke(checked(given)))
    return ForeignTool(tool.name, tool.description, schema, lambda given: tool.invoke(checked(given)))


def _output(value: Any) -> OpenOutput:
    if isinstance(value, BaseModel):
        value = value.model_dump(by_alias=True)
    if isinstance(value, Mapping) and value.get("success") is True and value.keys() == {"success", "data"}:
        value = value["data"]
    elif isinstance(value, Mapping) and value.get("success") is False and not value.get("error"):
        value = {**value, "error": value.get("message") or "The tool reported a failure."}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        value = {"result": value}
    return OpenOutput.model_validate(value)


def model_from_schema(name: str, description: str, schema: Schema) -> type[BaseModel]:
    """A model that checks required keys, types, choices and bounds, and shows each property as it was written."""
    schema = inlined(schema)
    fields: dict[str, Any] = {}
    for number, (key, node) in enumerate(schema.get("properties", {}).items()):
        # A key may be any text, and a field's name may not.
        field = (
            Field(alias=key) if key in schema.get("required", ()) else Field(alias=key, default_factory=lambda: None)
        )
        fields[f"field_{number}"] = (Annotated[_annotation(node), WithJsonSchema(node)], field)
    is_open = schema.get("additionalProperties", "properties" not in schema) is not False
    model = create_model(name, __config__=ConfigDict(extra="allow" if is_open else "ignore"), **fields)
    model.__doc__ = description
    return model


def _annotation(node: Schema) -> Any:
    members = []
    for option in options(node):
        member: Any = TYPES.get(option.get("type", ""), Any)
        if option.get("type") == "array":
            items = option.get("items")
            member = list.__class_getitem__(_annotation(items) if isinstance(items, dict) else Any)
        if "enum" in option:
            member = Literal[tuple(option["enum"])]
        elif member is not Any and option["type"] != "null":
            bounds: dict[str, Any] = {BOUNDS[key]: value for key, value in option.items() if key in BOUNDS}
            member = Annotated[member, Field(**bounds)]
        members.append(member)
    return Union[tuple(members)]  # noqa: UP007
