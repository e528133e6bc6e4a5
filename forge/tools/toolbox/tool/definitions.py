"""Tools as plain data: for the OpenAI and Anthropic APIs, and in full."""

from typing import Any, Literal

from .entry import Entry
from .json_schemas import NotStrict, strict

OpenAIApi = Literal["chat", "responses"]


def full_definition(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "description": entry.description,
        "category": entry.category,
        "tags": list(entry.tags),
        "version": entry.version,
        "author": entry.author,
        "input_schema": entry.input_json_schema(),
        "output_schema": entry.output_json_schema(),
        "examples": [dict(example) for example in entry.examples],
        "usage_notes": list(entry.usage_notes),
        "limitations": list(entry.limitations),
    }


def parameters(entry: Entry) -> dict[str, Any]:
    """The input's schema without its title and description, which the definition around it already has."""
    return {key: value for key, value in entry.input_json_schema().items() if key not in ("title", "description")}


def openai_function(entry: Entry) -> dict[str, Any]:
    """Strict, unless the input has an open dict or `Any`, for which the API would refuse the whole request."""
    function = {"name": entry.name, "description": entry.description}
    try:
        return {**function, "parameters": strict(parameters(entry)), "strict": True}
    except NotStrict:
        return {**function, "parameters": parameters(entry), "strict": False}


def openai_definition(entry: Entry, api: OpenAIApi = "chat") -> dict[str, Any]:
    function = openai_function(entry)
    return {"type": "function", **(function if api == "responses" else {"function": function})}


def anthropic_definition(entry: Entry) -> dict[str, Any]:
    return {"name": entry.name, "description": entry.description, "input_schema": parameters(entry)}
