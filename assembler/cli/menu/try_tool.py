"""The menu's entry for trying a tool, through a form made from its input schema."""

import json
from typing import Any

from assembler.cli.commands.use import show_call
from assembler.cli.menu import prompts
from assembler.cli.output import say
from assembler.operations.context import Context
from assembler.operations.use import call_tool, describe_tools

Field = dict[str, Any]
"""A property's JSON Schema, with its `name`, whether it is `required`, and the `options` for its type."""


def try_tool(context: Context) -> None:
    forms: dict[str, list[Field]] = describe_tools(context, [], "form")
    name = prompts.select("Try which tool?", {name: name for name in forms})
    answers: dict[str, list[str]] = {}
    while True:
        answers |= _fill([field for field in forms[name] if field["required"]], answers)
        optional = [field for field in forms[name] if not field["required"]]
        if optional and prompts.confirm(f"Set any of {', '.join(field['name'] for field in optional)}?", default=False):
            answers |= _fill(optional, answers)
        call = call_tool(context, name, [(key, text) for key, texts in answers.items() for text in texts])
        show_call(call)
        if not call.refused or not prompts.confirm("Correct it?"):
            return


def _fill(fields: list[Field], earlier: dict[str, list[str]]) -> dict[str, list[str]]:
    return {field["name"]: _ask(field, earlier.get(field["name"], [])) for field in fields}


def _ask(field: Field, earlier: list[str]) -> list[str]:
    """The values as they would stand after `KEY=` in `atomic run`. None at all leaves the default."""
    name, options = field["name"], [option for option in field["options"] if option.get("type") != "null"]
    if field.get("description"):
        say((field["description"], "dim"))
    default = "none" if field.get("default") is None else _text(field["default"])
    if choices := _choices(options):
        unset: dict[str, list[str]] = {} if field["required"] else {f"(default: {default})": []}
        answer = prompts.select(name, unset | {choice: [choice] for choice in choices})
        say((name, "bold"), f" {answer[0] if answer else default}")
        return answer
    if any(option.get("type") == "array" for option in options):
        items: list[str] = []
        while item := prompts.text(f"{name} {len(items) + 1} (empty to finish)", "".join(earlier[len(items) :][:1])):
            items.append(item)
        return items
    text = prompts.text(name if field["required"] else f"{name} (default: {default})", "".join(earlier))
    return [text] if text or field["required"] else []


def _choices(options: list[Field]) -> list[str]:
    """Every value that the field can have, if they are few."""
    choices: list[Any] = []
    for option in options:
        if option.get("type") == "boolean":
            choices += [True, False]
        elif "enum" in option or "const" in option:
            choices += option.get("enum") or [option["const"]]
        else:
            return []
    return [_text(choice) for choice in choices]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
