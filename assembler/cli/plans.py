"""Showing a plan, asking about it, and having it carried out."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import typer

from assembler.cli.output import Part, count, has_terminal, say, say_json, say_lines, show_notice
from assembler.model.errors import AtomicError
from assembler.model.plan import Change, Notice, Plan, ToolResult
from assembler.model.record import STATE
from assembler.operations.context import Context

MUST_ACT = 3
_SIGNS = {"created": ("+", "green"), "changed": ("~", "yellow"), "deleted": ("-", "red")}
_WOULD = {
    "downloaded": "download",
    "replaced": "replace",
    "updated": "update",
    "restored": "restore",
    "removed": "remove",
    "created": "create",
}
_MOST_TOOLS_IN_DETAIL = 3
_MOST_FILES_IN_DETAIL = 6


def run_plan(
    context: Context,
    make_plan: Callable[[], Plan],
    *,
    dry_run: bool = False,
    yes: bool = False,
    as_json: bool = False,
    ask_before_discarding: bool = False,
) -> None:
    """The end of every command that changes something."""
    plan = (
        make_plan() if dry_run else carry_out(context, make_plan, yes=yes, ask_before_discarding=ask_before_discarding)
    )
    if as_json:
        say_json(plan_json(context, plan, dry_run=dry_run))
    else:
        show_plan(context, plan, dry_run=dry_run)
        if dry_run:
            say(("Dry run: nothing was changed.", "dim"), err=True)
    if plan.todo:
        raise typer.Exit(MUST_ACT)


def carry_out(
    context: Context, make_plan: Callable[[], Plan], *, yes: bool, ask_before_discarding: bool = False
) -> Plan:
    def approve(plan: Plan) -> None:
        if plan.needs_consent and not yes:
            _ask_consent(plan.needs_consent)
        # Without a terminal the command itself is the request, and the edits are saved all the same.
        if plan.discarded and ask_before_discarding and not yes and has_terminal():
            say_lines([[f"  {path}"] for path in plan.discarded], err=True)
            _confirm(f"Discard your edits in {count(len(plan.discarded), 'file')}? A copy is saved.")

    return context.carry_out(make_plan, approve)


def show_plan(context: Context, plan: Plan, *, dry_run: bool = False) -> None:
    files = {path: change for path, change in sorted(plan.changes.items()) if not path.startswith(f"{STATE}/")}
    lines: list[list[Part]] = [[plan.summary]] if plan.summary else []
    for tool in plan.tools:
        own = {path: files.pop(path) for path in list(files) if path.startswith(f"{tool.path}/")}
        lines.append(_tool_line(tool, len(own), dry_run=dry_run))
        if len(plan.tools) <= _MOST_TOOLS_IN_DETAIL or dry_run:
            lines += _file_lines(own)
    lines += _file_lines(files)
    for done, would, requirements in (("Declared", "declare", plan.declared), ("Dropped", "drop", plan.dropped)):
        if requirements:
            lines.append([(f"Would {would} " if dry_run else f"{done} ", "green"), "  ".join(requirements)])
    if plan.install:
        lines.append([("Would run " if dry_run else "Ran ", "green"), plan.install.by_hand])
    if plan.discarded:
        where = "" if dry_run else f" in {plan.saved_in}"
        lines.append(
            [
                ("Would save " if dry_run else "Saved ", "yellow"),
                f"your version of {count(len(plan.discarded), 'file')}{where}",
            ]
        )
    lines += [[("Would ask ", "yellow"), f"whether to {step}"] for step in plan.needs_consent if dry_run]
    say_lines(lines + _next_steps(plan))
    for note in plan.notes:
        show_notice(note)
    for step in plan.todo:
        show_notice(step, "to do", "red")


def plan_json(context: Context, plan: Plan, *, dry_run: bool) -> dict[str, Any]:
    return {
        "command": plan.command,
        "dry_run": dry_run,
        "project": str(context.project.root),
        "summary": plan.summary,
        "tools": [tool._asdict() | {"missing_keys": [key.name for key in tool.missing_keys]} for tool in plan.tools],
        "files": {path: change.kind for path, change in sorted(plan.changes.items())}
        | {str(path): "written" for path in plan.outside},
        "declared": plan.declared,
        "dropped": plan.dropped,
        "install": plan.install and plan.install.by_hand,
        "saved_in": plan.saved_in,
        "notes": list(map(Notice._asdict, plan.notes)),
        "todo": list(map(Notice._asdict, plan.todo)),
    }


def _tool_line(tool: ToolResult, files: int, *, dry_run: bool) -> list[Part]:
    if tool.action not in _WOULD:
        return [(tool.name, "bold"), f" {tool.version} is {tool.action} ", (f"({tool.path})", "dim")]
    verb = f"Would {_WOULD[tool.action]}" if dry_run else tool.action.capitalize()
    earlier = f"{tool.previous_version} -> " if tool.previous_version not in ("", tool.version) else ""
    origin = f"from {tool.source}, " if tool.source else ""
    return [
        (f"{verb} ", "green"),
        (tool.name, "bold"),
        f" {earlier}{tool.version} ",
        (f"({origin}{count(files, 'file')} in {tool.path})", "dim"),
    ]


def _file_lines(changes: dict[str, Change]) -> list[list[Part]]:
    """A line for each file, but one for all that a folder gains or loses where those are many."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, change in changes.items():
        groups[path.rpartition("/")[0], change.kind].append(path)
    lines: list[list[Part]] = []
    for (folder, kind), paths in sorted(groups.items()):
        if kind != "changed" and len(paths) > _MOST_FILES_IN_DETAIL:
            lines.append(["  ", _SIGNS[kind], f" {folder}/ ", (f"({count(len(paths), 'file')})", "dim")])
        else:
            lines += [["  ", _SIGNS[kind], f" {path}"] for path in paths]
    return lines


def _next_steps(plan: Plan) -> list[list[Part]]:
    imports = [tool.import_line for tool in plan.tools if tool.import_line and tool.action != "updated"]
    keys = {key.name: key for tool in plan.tools for key in tool.missing_keys}
    lines: list[list[Part]] = []
    if imports:
        lines += [[], ["Import it with:" if len(imports) == 1 else "Import them with:"]]
        lines += [["  ", (line, "cyan")] for line in imports]
    if keys:
        lines += [[], ["Still to set in the environment:"]]
        lines += [["  ", (key.name, "yellow"), f"  {key.description}"] for key in keys.values()]
    return lines


def _ask_consent(steps: list[str]) -> None:
    wish = f"this would {' and '.join(steps)}"
    if not has_terminal():
        raise AtomicError(f"{wish}, from an address that the package chose", hint="If you trust it, add --yes.")
    say(f"A package names the address of a dependency: {wish}", err=True)
    _confirm("Go on?")


def _confirm(question: str) -> None:
    try:
        agreed = typer.confirm(question, err=True)
    except typer.Abort:
        raise KeyboardInterrupt from None
    if not agreed:
        raise AtomicError("cancelled, and nothing was changed", hint="--yes answers for you.")
