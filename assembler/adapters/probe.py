"""The script that `atomic check` runs on the project's Python, to import one tool. atomic itself never imports it.

It reads {toolbox, folder, entry, examples} on standard input. Its reply always has `sites`, the folders that
libraries come from, and then either `failure` or:

    lacks          the members of a tool that the class does not have. A library such as `toolbox` lacks none.
    input, output  the JSON Schemas, if it is a tool
    names          what frameworks would call it
    not_strict     [class, field] for each input that strict function calling cannot describe
    examples       for each example, why it is not valid, or null
"""

import inspect
import json
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any


def mount(name: str, folder: Path | str) -> None:
    """Make a folder importable without the code around it, as if it stood in any other project."""
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module_from_spec(spec)


def toolbox(module: str) -> Any:
    return import_module(f"_atomic_toolbox.{module}")


def describe(tool: Any, examples: list[Any]) -> dict[str, Any]:
    shape, schemas = toolbox("shape"), toolbox("json_schemas")
    has = {name: shape.is_model(getattr(tool, name, None)) for name in ("input_schema", "output_schema")}
    has["run"] = hasattr(tool, "run") and "run" not in getattr(tool, "__abstractmethods__", ())
    if not all(has.values()):
        is_library = not any(has.values()) and not inspect.isabstract(tool)
        return {"lacks": [] if is_library else [name for name in has if not has[name]]}
    instance, given = tool, schemas.input_json_schema(tool.input_schema)
    with suppress(Exception):  # It may rightly need a config.
        instance = tool()
    own_name = (
        shape.own_name(instance, tool.input_schema) if isinstance(getattr(instance, "tool_name", ""), str) else ""
    )
    return {
        "lacks": [],
        "input": given,
        "output": schemas.output_json_schema(tool.output_schema),
        "names": [own_name or tool.input_schema.__name__],
        "not_strict": [place for model in (given, *given.get("$defs", {}).values()) for place in not_strict(model)],
        "examples": [example_fault(tool.input_schema, example) for example in examples],
    }


def not_strict(model: dict[str, Any]) -> list[tuple[str, str]]:
    schemas, places = toolbox("json_schemas"), []
    itself: dict[str, Any] = {key: value for key, value in model.items() if key != "$defs"} | {"properties": {}}
    for field, node in {"": itself, **model.get("properties", {})}.items():
        try:
            schemas.strict(node)
        except schemas.NotStrict:
            places.append((model.get("title", ""), field))
    return places


def example_fault(schema: Any, example: Any) -> str | None:
    validation = toolbox("validation")
    try:
        validation.validate(schema, example, validation.accepted_keys(schema))
    except validation.InvalidInput as error:
        return str(error)
    return None


def failure(error: BaseException, folder: Path) -> dict[str, Any]:
    """The error, at the last place in the package that it passed through."""
    place = toolbox("outcome").raised_at(error, folder)
    file, line = (place[0].relative_to(folder).as_posix(), place[1]) if place else ("", None)
    cause = f"{type(error).__name__}: {error}".replace(f"_checked.{folder.name}.", "")
    return {"file": file, "line": line, "cause": cause}


def main() -> None:
    request = json.load(sys.stdin)
    folder, (module, _, name) = Path(request["folder"]), request["entry"].partition(":")
    mount("_atomic_toolbox", request["toolbox"])
    _, writer = toolbox("streams").claim_standard_streams()
    reply: dict[str, Any] = {"sites": list(sys.path)}
    mount("_checked", folder.parent)
    sys.path.append(str(folder.parent))  # For the packages in `requires`.
    try:
        tool = getattr(import_module(f"_checked.{folder.name}.{module}"), name)
        reply |= describe(tool, request["examples"])
    except (Exception, SystemExit) as error:
        reply["failure"] = failure(error, folder)
    with writer:
        writer.write("\n" + json.dumps(reply, default=str))
    toolbox("lifetime").end_soon(0)


if __name__ == "__main__":
    main()
