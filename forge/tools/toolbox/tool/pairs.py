"""`KEY=VALUE` pairs from a command line or a form, typed by a JSON Schema."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json

from .json_schemas import Schema, inlined, options
from .validation import InvalidInput

KINDS = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object", type(None): "null"}


def typed_pairs(schema: Schema, pairs: Sequence[Sequence[str]]) -> dict[str, Any]:
    """A repeated key makes a list. What does not fit its type is left as text, for validation to name."""
    properties = inlined(schema).get("properties", {})
    texts: dict[str, list[str]] = {}
    for key, text in pairs:
        spelled = key.lower().replace("-", "_")
        texts.setdefault(spelled if key not in properties and spelled in properties else key, []).append(text)
    return {key: _field_value(key, given, properties.get(key, {})) for key, given in texts.items()}


def _field_value(key: str, texts: list[str], node: Schema) -> Any:
    kinds = options(node)
    array = next((option for option in kinds if option.get("type") == "array"), None)
    if len(texts) > 1 and array is None and node:
        raise InvalidInput({key: f"Takes one value, and was given {len(texts)}"})
    items = (array or {}).get("items", {})
    if len(texts) > 1:
        return [_value(text, items) for text in texts]
    value = _value(texts[0], node)
    if array is None or any(option.get("type") not in ("array", "null") for option in kinds):
        return value
    # A whole list may be written as JSON, but in a list of words `[1]` and `null` are words.
    words = items.get("type") == "string"
    if isinstance(value, list) and not (words and not all(isinstance(item, str) for item in value)):
        return value
    return None if value is None and not words and len(kinds) > 1 else [_value(texts[0], items)]


def _value(text: str, node: Schema) -> Any:
    kinds = {option.get("type") for option in options(node)}
    if kinds <= {"string", "null"}:
        return text
    try:
        value = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return text
    kind = KINDS.get(type(value))
    if kind is None or not (kind in kinds or None in kinds or (kind == "integer" and "number" in kinds)):
        return text
    # Where text is allowed too, `1.10` and `1e5` stay as they were written.
    loses_spelling = kind in ("integer", "number") and json.dumps(value) != text
    return text if loses_spelling and kinds & {"string", None} else value
