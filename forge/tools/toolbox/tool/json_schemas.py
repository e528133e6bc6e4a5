"""The JSON Schemas of a tool, and the forms of them that different readers need."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

Schema = dict[str, Any]

STRICT_KEYWORDS = {
    *("type", "description", "enum", "const", "anyOf", "$ref", "$defs", "properties", "required"),
    *("additionalProperties", "items", "minItems", "maxItems", "pattern", "format"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
STRICT_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


class NotStrict(Exception):
    """The schema admits values that strict function calling cannot describe."""


class LenientSchema(GenerateJsonSchema):
    """A config or an output may hold what JSON Schema cannot describe, such as a function. That is left open."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}


def input_json_schema(model: type[BaseModel]) -> Schema:
    schema = _with_object_root(model.model_json_schema())
    schema.setdefault("properties", {})
    schema.setdefault("additionalProperties", False)
    return schema


def output_json_schema(model: type[BaseModel]) -> Schema:
    return _with_object_root(model.model_json_schema(mode="serialization", schema_generator=LenientSchema))


def _with_object_root(schema: Schema) -> Schema:
    """A recursive model's schema is a bare reference, where MCP and the model APIs want an object."""
    if "$ref" not in schema:
        return schema
    return {**_target(schema, schema["$ref"]), "$defs": schema["$defs"]}


def _target(root: Schema, reference: str) -> Schema:
    node = root
    for step in reference.split("/")[1:]:
        node = node.get(step, {})
    return node


def _map_children(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    def visit(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    changed = dict(node)
    for keyword, value in node.items():
        if keyword in ("properties", "patternProperties", "$defs", "definitions"):
            changed[keyword] = {name: visit(child) for name, child in value.items()}
        elif keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            changed[keyword] = [visit(child) for child in value]
        elif keyword in ("items", "additionalProperties", "propertyNames", "not"):
            changed[keyword] = visit(value)
    return changed


def inlined(root: Schema) -> Schema:
    """The schema with no references. Where one is recursive, the inner value is left open."""

    def expand(node: Schema, open_references: tuple[str, ...]) -> Schema:
        rest = {
            key: value for key, value in node.items() if key not in ("$ref", "$defs", "definitions", "discriminator")
        }
        reference = node.get("$ref")
        if reference is None or reference in open_references:
            return _map_children(rest, lambda child: expand(child, open_references))
        return expand({**_target(root, reference), **rest}, (*open_references, reference))

    return expand(root, ())


def options(node: Schema) -> list[Schema]:
    """Each kind of value that an inlined schema admits, with one `type` or none."""
    if members := node.get("anyOf") or node.get("oneOf"):
        return [option for member in members for option in options(member)]
    if isinstance(node.get("type"), list):
        return [{**node, "type": kind} for kind in node["type"]]
    return [node]


def strict(node: Schema) -> Schema:
    """The schema as OpenAI's strict mode takes it: closed objects, with every field required.

    Defaults and the rules that it has no keyword for move into the description. A call still checks them.
    """
    node = {("anyOf" if key == "oneOf" else key): value for key, value in node.items()}
    if node.keys().isdisjoint(("type", "anyOf", "$ref", "enum", "const")) or "prefixItems" in node:
        raise NotStrict
    if node.get("type") == "array" and not node.get("items"):
        raise NotStrict
    if node.get("type") == "object":
        if "properties" not in node or node.get("additionalProperties", False) is not False:
            raise NotStrict
        node |= {"additionalProperties": False, "required": list(node["properties"])}
    kept = _map_children({key: value for key, value in node.items() if _is_strict(key, value)}, strict)
    moved = [key for key in node if key not in kept and key not in ("title", "discriminator")]
    if moved:
        notes = ", ".join(f"{key}: {json.dumps(node[key], ensure_ascii=False)}" for key in moved)
        kept["description"] = f"{kept.get('description', '')} ({notes})".lstrip()
    if "$ref" in kept and len(kept) > 1:
        kept["anyOf"] = [{"$ref": kept.pop("$ref")}]
    return kept


def _is_strict(keyword: str, value: Any) -> bool:
    if keyword == "format":
        return value in STRICT_FORMATS
    if keyword == "pattern":
        return not any(mark in value for mark in LOOKAROUNDS)
    return keyword in STRICT_KEYWORDS
