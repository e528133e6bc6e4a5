"""Knowing a tool by its shape: `input_schema`, `output_schema` and `run`."""

import inspect
import re
import sys
from types import ModuleType, UnionType
from typing import Any, TypeGuard, Union, get_args, get_origin

from pydantic import BaseModel

from .errors import ToolboxError

MAX_NAME_LENGTH = 64  # OpenAI's limit, the lowest among the model APIs.


def is_model(value: object) -> TypeGuard[type[BaseModel]]:
    return isinstance(value, type) and issubclass(value, BaseModel)


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def schemas_of(tool: object) -> tuple[type[BaseModel], type[BaseModel]] | None:
    """The input and output schemas of a tool or its class, as attributes or as in `BaseTool[In, Out]`."""
    if not callable(getattr(tool, "run", None)):
        return None
    pairs = [(getattr(tool, "input_schema", None), getattr(tool, "output_schema", None))]
    for ancestor in inspect.getmro(tool if isinstance(tool, type) else type(tool)):
        pairs += [get_args(base) for base in vars(ancestor).get("__orig_bases__", ()) if len(get_args(base)) == 2]
    for given, returned in pairs:
        # With a union of outputs, the first is the result and the others are error schemas.
        result = alternatives(returned)[0]
        if is_model(given) and is_model(result):
            return given, result
    return None


def tool_classes(module: ModuleType) -> list[type]:
    """The tool classes that a module defines itself, each once."""
    defined = (value for value in vars(module).values() if isinstance(value, type))
    return [
        value
        for value in dict.fromkeys(defined)
        if value.__module__ == module.__name__
        and not value.__name__.startswith("_")
        and not inspect.isabstract(value)
        and schemas_of(value)
    ]


def own_name(tool: object, input_schema: type[BaseModel]) -> str | None:
    """The name that a tool was given. With no title, `BaseTool` answers with its input schema's, which is no name."""
    name, title = getattr(tool, "tool_name", None), getattr(getattr(tool, "config", None), "title", None)
    is_computed = isinstance(inspect.getattr_static(tool, "tool_name", None), property)
    return title if not name or (is_computed and name == input_schema.__name__) else str(name)


def class_name(cls: type) -> str:
    """`weather` for the one tool in `weather.tool.weather`, and `word_count` for any other `WordCountTool`."""
    package = re.search(r"(?:^|\.)(\w+)\.tool\.\1$", cls.__module__)
    if package and tool_classes(sys.modules[cls.__module__]) == [cls]:
        return package[1]
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__)
    return words.lower().removesuffix("_tool")


def safe_name(name: str) -> str:
    """A name that function calling accepts."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:MAX_NAME_LENGTH]
    if not safe:
        raise ToolboxError(f"{name!r} cannot name a tool", "Pass `name=` with ASCII letters, digits, `_` or `-`")
    return safe


def name_key(name: str) -> str:
    """Names ignore case, and treat `-` and `_` alike."""
    return name.lower().replace("-", "_")
