"""Showing the state of a project's tools, and differences between files."""

import sys
from typing import TYPE_CHECKING, Any

import typer

from assembler.cli.output import Part, is_terminal, printable, say, say_lines, say_table, show_notice
from assembler.model.patch import patch_of
from assembler.model.plan import Change

if TYPE_CHECKING:
    from assembler.operations.status import ToolStatus

_LINE_STYLES = (("diff ", "bold"), ("+++ ", "bold"), ("--- ", "bold"), ("@@", "cyan"), ("+", "green"), ("-", "red"))


def status_json(tool: "ToolStatus") -> dict[str, Any]:
    return tool._asdict() | {"notices": [notice._asdict() for notice in tool.notices]}


def show_status(tools: "list[ToolStatus]") -> None:
    if not tools:
        say("This project has no tools yet. `atomic list` shows what there is.", err=True)
        return
    rows = []
    for tool in tools:
        states = [f"outdated ({tool.available} is out)" if state == "outdated" else state for state in tool.states]
        rows.append(
            (
                tool.name,
                tool.version,
                tool.source,
                ", ".join([*states, *([f"pinned to {tool.pin}"] if tool.pin else [])]),
            )
        )
    say_table(("NAME", "VERSION", "SOURCE", "STATE"), rows, ("bold", "", "dim"))
    lines: list[list[Part]] = []
    for tool in tools:
        edited = [path for path in tool.edited if path not in tool.conflicts]
        groups = (
            ("conflict", "red", tool.conflicts),
            ("edited", "yellow", edited),
            ("missing", "yellow", tool.missing),
        )
        lines += [
            [(f"  {label:<10}", style), f"{tool.path}/{path}"] for label, style, paths in groups for path in paths
        ]
    say_lines([[], *lines] if lines else [])
    for notice in dict.fromkeys(notice for tool in tools for notice in tool.notices):
        show_notice(notice)


def diff_json(changes: dict[str, Change]) -> list[dict[str, str]]:
    return [
        {"path": path, "kind": change.kind, "patch": patch_of(path, change).decode(errors="replace")}
        for path, change in sorted(changes.items())
    ]


def show_diff(changes: dict[str, Change], prefix: str = "") -> None:
    in_terminal = is_terminal(sys.stdout)
    patch = b"".join(
        patch_of(prefix + path, change, with_binary=not in_terminal) for path, change in sorted(changes.items())
    )
    if not in_terminal:
        typer.echo(patch, nl=False)
        return
    lines = printable(patch.decode(errors="replace").replace("\r\n", "\n")).expandtabs(4).split("\n")[:-1]
    say_lines(
        [[(line, next((style for start, style in _LINE_STYLES if line.startswith(start)), ""))] for line in lines]
    )
