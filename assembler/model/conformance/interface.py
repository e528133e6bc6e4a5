"""What a model and a framework see of the tool, judged from the facts that importing it gave."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

from assembler.model import limits
from assembler.model.conformance import Finding
from assembler.model.conformance.layout import is_test
from assembler.model.manifest import MANIFEST, Manifest

Facts = dict[str, Any]
"""The reply of `adapters/probe.py`, which describes its keys."""
_FUNCTION_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{limits.NAME_LENGTH}}}")


class Places:
    """Where each class and each of its fields is written."""

    def __init__(self, trees: Mapping[str, ast.Module], fallback: str) -> None:
        self._fallback = fallback
        ordered = sorted((path for path in trees if not is_test(path)), key=lambda path: path == fallback)
        self._classes = {
            node.name: (path, node) for path in ordered for node in trees[path].body if isinstance(node, ast.ClassDef)
        }

    def finding(self, rule: str, cause: str, hint: str, owner: str, field: str = "") -> Finding:
        if owner not in self._classes:
            return Finding(rule, self._fallback, cause, hint)
        path, node = self._classes[owner]
        lines = (
            item.lineno for item in node.body if isinstance(item, ast.AnnAssign) and ast.unparse(item.target) == field
        )
        return Finding(rule, path, cause, hint, next(lines, node.lineno))


def check_interface(facts: Facts, manifest: Manifest, class_name: str, places: Places) -> Iterator[Finding]:
    if failure := facts.get("failure"):
        hint = "Correct that. The tool must load with its declared dependencies alone, and with no key set."
        yield Finding("import", failure["file"], f"the tool does not load: {failure['cause']}", hint, failure["line"])
        return
    for member in facts["lacks"]:
        hint = (
            "Define `run(self, params)`." if member == "run" else f"Set `{member}` on the class, to a pydantic model."
        )
        yield places.finding("interface", f"`{class_name}` has no `{member}`", hint, class_name)
    if "input" not in facts:
        if manifest.examples and not facts["lacks"]:
            yield Finding("example", MANIFEST, f"`{class_name}` takes no input", "Take the examples out.")
        return
    output = facts["output"]
    if not {"error", "error_code"} <= output.get("properties", {}).keys():
        cause, hint = "the output lacks `error` or `error_code`", "Extend `ToolOutput`, and return failures in them."
        yield places.finding("interface", cause, hint, output.get("title", ""))
    for name in (name for name in facts["names"] if not _FUNCTION_NAME.fullmatch(name)):
        hint = f"Use at most {limits.NAME_LENGTH} ASCII letters, digits, `_` and `-`."
        yield places.finding("name", f"function calling does not accept the name `{name}`", hint, class_name)
    yield from dict.fromkeys(found for schema in (facts["input"], output) for found in _undescribed(schema, places))
    for owner, field in facts["not_strict"]:
        cause = f"strict function calling cannot describe {f'`{field}`' if field else f'the extra keys of `{owner}`'}"
        hint = "Use fields of known types. In place of a dict, a tuple or `Any`, take a list of small models."
        yield places.finding("strict", cause, hint, owner, field)
    for number, (example, fault) in enumerate(zip(manifest.examples, facts["examples"], strict=True), 1):
        if fault:
            cause = f"example {number} ({example.description or 'no description'}) is not valid: {fault}"
            yield Finding("example", MANIFEST, cause, "Make its `input` fit the input schema.")


def _undescribed(schema: dict[str, Any], places: Places) -> Iterator[Finding]:
    for model in (model for model in (schema, *schema.get("$defs", {}).values()) if "properties" in model):
        owner = model.get("title", "")
        if not model.get("description", "").strip():
            yield places.finding("description", f"`{owner}` has no docstring", "Add one: a model reads it.", owner)
        for field, node in model["properties"].items():
            if not node.get("description", "").strip():
                cause, hint = f"`{owner}.{field}` has no description", 'Give it `Field(description="...")`.'
                yield places.finding("description", cause, hint, owner, field)
