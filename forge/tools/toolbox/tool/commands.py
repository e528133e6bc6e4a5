"""The child's half of `atomic run`, `schema` and `serve`.

A request is one JSON object, on standard input, or for `serve` in the variable ATOMIC_REQUEST:

    paths     folders to import from
    packages  [{path, config, pairs, wanted}], where `config` is from atomic.toml and `pairs` from `--config`
    tools     names of single tools to take from the packages that are not `wanted` whole
    optional  true if it is no error that the packages hold no tool, as a library does not

and each command's own keys. `run` and `schema` reply with one JSON object: `data` or `error`, and `warnings`.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any, TextIO

from .configuration import TextConfig
from .errors import ToolboxError
from .lifetime import end_soon, end_with_parent
from .outcome import CRASHED, from_exception, raised_at
from .pairs import typed_pairs
from .registry import Event, Registry
from .shape import name_key
from .streams import claim_standard_streams
from .validation import UNKNOWN_FIELD, InvalidInput, read_object

Request = dict[str, Any]


def main(command: str) -> int:
    # First of all, since a tool may print while it is imported.
    reader, writer = claim_standard_streams()
    request = json.loads(os.environ.pop("ATOMIC_REQUEST") if command == "serve" else reader.read())
    sys.path[:0] = request["paths"]
    try:
        return end_soon(serve(request, reader, writer) if command == "serve" else answer(command, request, writer))
    except KeyboardInterrupt:
        return end_soon(130)


def answer(command: str, request: Request, writer: TextIO) -> int:
    end_with_parent()
    warnings: list[ToolboxError] = []
    try:
        registry = load(request, warnings)
        reply: dict[str, Any] = {"data": run(registry, request) if command == "run" else schema(registry, request)}
    except ToolboxError as error:
        reply = {"error": error.args}
    with writer:
        writer.write("\n" + json.dumps({**reply, "warnings": [warning.args for warning in warnings]}, default=str))
    return 0


def load(request: Request, warnings: list[ToolboxError]) -> Registry:
    """The tools asked for. A package that fails to load is a warning, as long as some tool is left."""
    registry, names = Registry(), []
    for package in request["packages"]:
        before = len(registry)
        config = TextConfig(package["config"], package["pairs"]) if package["pairs"] else package["config"] or None
        error = registry.load(Path(package["path"]), config)
        if package["wanted"]:
            names += registry.names[before:]
            warnings += [error] if error else []
    for name in request["tools"]:
        if name not in registry:
            if error := registry.load_errors.get(name_key(name)):
                raise error
            from difflib import get_close_matches

            hint = f"Get it with `atomic download {name}`, or see `atomic list --installed`"
            if nearest := get_close_matches(name_key(name), [*registry.names, *registry.load_errors], 1, 0.7):
                hint = f"The nearest name is `{nearest[0]}`"
            else:
                # `--config` went to every package, and all but the one that was meant refuse it.
                warnings[:] = [
                    error
                    for error in registry.load_errors.values()
                    if UNKNOWN_FIELD not in error.message or not request["packages"][0]["pairs"]
                ]
            raise ToolboxError(f"`{name}` is not in this project", hint)
    chosen = registry.only(*names, *request["tools"])
    if chosen:
        return chosen
    if warnings:
        raise warnings.pop()
    if request.get("optional"):
        return chosen
    folders = ", ".join(Path(package["path"]).name for package in request["packages"])
    raise ToolboxError(f"There is no tool to call in {folders}", "Get one with `atomic download calculator`")


def run(registry: Registry, request: Request) -> dict[str, Any]:
    named = [entry for entry in registry if name_key(entry.name) == name_key(request["name"])]
    entry, *others = named or registry
    if others:
        raise ToolboxError(f"`{request['name']}` holds several tools", f"Name one of: {', '.join(registry.names)}")
    try:
        arguments = {**read_object(request["input"]), **typed_pairs(entry.input_json_schema(), request["pairs"])}
        outcome = registry.outcome(entry.name, arguments)
    except InvalidInput as error:
        outcome = from_exception(error, entry.tool)
    refused = isinstance(outcome.exception, InvalidInput)
    folders = [Path(package["path"]) for package in request["packages"]]
    place = raised_at(outcome.exception, *folders) if outcome.exception else None
    return {
        "name": entry.name,
        "output": outcome.output,
        "error": outcome.error,
        "code": outcome.code,
        "refused": refused,
        "place": place and f"{os.path.relpath(place[0])}:{place[1]}",
    }


def schema(registry: Registry, request: Request) -> Any:
    from . import definitions
    from .json_schemas import inlined, options
    from .prompts import describe_tools

    if request["format"] == "prompt":
        return describe_tools(registry, request["style"])
    if request["format"] == "form":
        schemas = {entry.name: inlined(entry.input_json_schema()) for entry in registry}
        return {
            name: [
                {**node, "name": key, "required": key in schema.get("required", ()), "options": options(node)}
                for key, node in schema["properties"].items()
            ]
            for name, schema in schemas.items()
        }
    if request["format"] == "json":
        return [definitions.full_definition(entry) for entry in registry]
    define = definitions.openai_definition if request["format"] == "openai" else definitions.anthropic_definition
    return [define(entry) for entry in registry]


def serve(request: Request, reader: TextIO, writer: TextIO) -> int:
    warnings: list[ToolboxError] = []
    try:
        try:
            registry = load(request, warnings)
        finally:
            for warning in warnings:
                say(f"warning: {warning.message}", f"hint: {warning.hint}")
        registry.on("failed", report_crash)
        if request["address"]:
            serve_over_http(registry, *request["address"])
        else:
            from .mcp_server import serve_stdio

            say(f"Serving {', '.join(registry.names)} as MCP on the standard streams.")
            serve_stdio(registry, reader, writer)
    except ToolboxError as error:
        say(f"error: {error.message}", f"hint: {error.hint}")
        return 1
    return 0


def serve_over_http(registry: Registry, host: str, port: int) -> None:
    import secrets

    from .http_server import KEY_VARIABLE, create_app, listen, serve_http

    given = os.environ.get(KEY_VARIABLE, "").strip()
    key = given or secrets.token_urlsafe(32)
    app = create_app(registry, key)
    with listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(
            f"Serving {', '.join(registry.names)}",
            f"  Key      from {KEY_VARIABLE}" if given else f"  Key      {key}  (set {KEY_VARIABLE} to keep one)",
            f"  REST     {url}/tools",
            f"  OpenAPI  {url}/openapi.json",
            f"  MCP      {url}/mcp",
        )
        serve_http(app, listener)


def report_crash(event: Event) -> None:
    if event.result and event.result["code"] == CRASHED:
        say(f"warning: `{event.name}` raised {event.result['error']}")


def say(*lines: str) -> None:
    """A tool's message may quote a caller's text, which must not steer the terminal."""
    for line in lines:
        print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), file=sys.stderr)
