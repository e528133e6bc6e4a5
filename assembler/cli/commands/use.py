"""`run`, `schema` and `serve`."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from assembler.cli.options import Json, ProjectOption, SomeInstalled, complete_installed, open_context
from assembler.cli.output import is_terminal, one_line, printable, say_json, show_notice
from assembler.model.plan import Notice
from assembler.model.text import decode

if TYPE_CHECKING:
    from assembler.operations.use import Call

_HINTS = {
    "not_configured": "Set its key in the project's .env, or its settings under [config.{name}] in atomic.toml.",
    "not_allowed": "What a tool may do is set under [config.{name}] in atomic.toml, or with --config.",
    "exception": "This is a fault in the tool's code{place}.",
}


def run(
    name: Annotated[
        str, typer.Argument(metavar="NAME", autocompletion=complete_installed, help="A tool in the project.")
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its input. Repeat a key to make a list.")
    ] = None,
    given: Annotated[
        str | None, typer.Option("--input", metavar="JSON", help="Its input as JSON, or - for standard input.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A setting of the tool. May be repeated.")
    ] = None,
    project: ProjectOption = None,
    as_json: Json = False,
) -> None:
    """Call a tool, in the project's folder and with its .env.

    The result is readable in a terminal, and JSON when piped. The exit code is 1 if the tool reports an error.

    \b
    Examples:
      atomic run calculator expression="2 + 2"
      atomic run wikipedia_search queries=Mercury queries=Venus --config timeout=30
      echo '{"operation": "now"}' | atomic run datetime --input -
    """
    from assembler.operations.use import call_tool

    pairs, settings = _pairs(arguments), _pairs(config)
    text = decode(sys.stdin.buffer.read()) if given == "-" else given
    call = call_tool(open_context(project), name, pairs, text, settings)
    show_call(call, as_json=as_json or not is_terminal(sys.stdout))
    if call.error is not None:
        raise typer.Exit(1)


def schema(
    names: SomeInstalled = None,
    form: Annotated[
        Literal["json", "openai", "anthropic", "prompt"],
        typer.Option("--format", help="Everything, a model API's `tools`, or text for a system prompt."),
    ] = "json",
    style: Annotated[
        Literal["minimal", "standard", "detailed"], typer.Option(help="How much a prompt says.")
    ] = "standard",
    project: ProjectOption = None,
    as_json: Json = False,
) -> None:
    """Print the tools' definitions, for a model's API or a prompt.

    \b
    Examples:
      atomic schema --format openai > tools.json
      atomic schema calculator --format prompt --style detailed
    """
    from assembler.operations.use import describe_tools

    described = describe_tools(open_context(project), names or [], form, style)
    if form == "prompt" and not as_json:
        typer.echo(printable(described))
    else:
        say_json(described)


def serve(
    names: SomeInstalled = None,
    http: Annotated[bool, typer.Option("--http", help="Serve REST and MCP over HTTP, behind a bearer key.")] = False,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --http, where to listen. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="With --http. Default: 8000. 0 takes a free one.")
    ] = None,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print the snippet for an MCP client, and exit.")
    ] = False,
    project: ProjectOption = None,
) -> None:
    """Serve the project's tools as MCP on the standard streams, or over HTTP.

    Over HTTP the key is ATOMIC_API_KEY, or else one that is made and printed. A tool's settings stand under
    [config.NAME] in atomic.toml.

    \b
    Examples:
      atomic serve --print-config
      atomic serve calculator weather --http --port 8000
    """
    from assembler.operations import use

    if not http and (host is not None or port is not None):
        raise typer.BadParameter("--host and --port go with --http.")
    address = use.Address(host or "127.0.0.1", 8000 if port is None else port) if http else None
    if print_config:
        typer.echo(json.dumps(use.client_config(open_context(project), names or [], address), indent=2))
    else:
        start = use.prepare_server(open_context(project), names or [], address)
        start()


def show_call(call: "Call", *, as_json: bool = False) -> None:
    if as_json:
        unanswered = call.output is None and call.error is not None
        say_json({"error": call.error, "error_code": call.code} if unanswered else call.output)
    elif call.output is not None:
        fields = call.output if isinstance(call.output, dict) else {"result": call.output}
        fields = {key: value for key, value in fields.items() if key not in ("error", "error_code")}
        if call.error is None or any(fields.values()):
            typer.echo("\n".join(_readable(fields)) or "Done.")
    if call.error is not None:
        usual = "`atomic schema {name} --format prompt --style detailed` shows how to use it."
        hint = _HINTS.get(call.code, usual).format(name=call.name, place=f", at {call.place}" if call.place else "")
        show_notice(Notice(call.error, hint), "error", "red")


def _readable(value: Any) -> Iterator[str]:
    """Indented `key: value` lines, without the fields that hold nothing."""
    if isinstance(value, dict):
        for key, item in value.items():
            lines = [] if item is None else list(_readable(item))
            if len(lines) == 1 and not (item and isinstance(item, dict | list)):
                yield f"{one_line(key)}: {lines[0]}"
            elif lines:
                yield f"{one_line(key)}:"
                yield from (f"  {line}" for line in lines)
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = list(_readable(item)) or [""]
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
    elif isinstance(value, str):
        yield from map(printable, value.splitlines())
    else:
        yield json.dumps(value)


def _pairs(words: list[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for word in words or ():
        key, equals, value = word.partition("=")
        if not (key and equals):
            raise typer.BadParameter(f'write KEY=VALUE, as in expression="2 + 2", in place of {word[:80]!r}.')
        pairs.append((key, value))
    return pairs
