"""Tools described in words, for a system prompt."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args

from .entry import Entry
from .errors import ToolboxError
from .json_schemas import Schema, inlined, options

Style = Literal["minimal", "standard", "detailed"]
RULES = (
    *("default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format"),
)


def describe_tools(
    entries: Iterable[Entry],
    style: Style = "standard",
    *,
    examples: bool | None = None,
    notes: bool | None = None,
    limitations: bool | None = None,
) -> str:
    if style not in get_args(Style):
        raise ToolboxError(f"There is no {style!r} style", f"The styles are: {', '.join(get_args(Style))}")
    blocks = []
    for entry in entries:
        lines = _heading(entry, style)
        for title, asked, items in (
            ("Examples", examples, map(_example, entry.examples)),
            ("Notes", notes, entry.usage_notes),
            ("Limitations", limitations, entry.limitations),
        ):
            if style == "detailed" if asked is None else asked:
                section = _section(title, [f"- {item}" for item in items])
                lines += [f"  {line}" for line in section] if style == "minimal" else section
        blocks.append("\n".join(lines))
    return ("\n" if style == "minimal" else "\n\n").join(blocks)


def _heading(entry: Entry, style: Style) -> list[str]:
    schema = inlined(entry.input_json_schema())
    if style == "minimal":
        names = [name if name in schema.get("required", ()) else f"{name}?" for name in schema["properties"]]
        summary = " ".join(entry.description.split("\n\n")[0].split())
        return [f"- {entry.name}({', '.join(names)}): {summary}"]
    lines = [f"## {entry.name}", entry.description, *_section("Parameters", list(_fields(schema, is_input=True)))]
    if style == "detailed":
        lines += _section("Returns", list(_fields(inlined(entry.output_json_schema()), is_input=False)))
        labels = {"Category": entry.category, "Tags": ", ".join(entry.tags)}
        lines += [f"{title}: {text}" for title, text in labels.items() if text]
    return lines


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *lines] if lines else []


def _fields(schema: Schema, is_input: bool, indent: str = "") -> Iterator[str]:
    for name, node in schema.get("properties", {}).items():
        facts = [_type_name(node)]
        if is_input:
            facts.append("required" if name in schema.get("required", ()) else "optional")
            rules = {key: part[key] for part in [node, *options(node)] for key in RULES if part.get(key) is not None}
            facts += [f"{key} {_json(value)}" for key, value in rules.items()]
        yield f"{indent}- {name} ({', '.join(facts)}): {' '.join(node.get('description', '').split())}".removesuffix(
            ": "
        )
        for option in options(node):
            yield from _fields(option.get("items") or option, is_input, indent + "  ")


def _type_name(node: Schema) -> str:
    names: list[str] = []
    for option in options(node):
        if "enum" in option or "const" in option:
            names += map(_json, option.get("enum") or [option["const"]])
        elif option.get("items"):
            item = _type_name(option["items"])
            names.append(f"list of ({item})" if " or " in item else f"list of {item}")
        else:
            names.append(option.get("type", "any"))
    return " or ".join(dict.fromkeys(names))


def _example(example: Any) -> str:
    arguments = _json(example.get("input", example))
    return f"{example['description']}: {arguments}" if "input" in example and example.get("description") else arguments


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
