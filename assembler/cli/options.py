"""Flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assembler.cli.output import report_errors_as_json
from assembler.model.plan import Mode

if TYPE_CHECKING:
    from assembler.operations.context import Context


def open_context(project: Path | None, *, offline: bool = False) -> "Context":
    from assembler.cli.progress import TerminalProgress
    from assembler.operations.context import Context

    return Context(project, TerminalProgress(), offline=offline)


def dependency_mode(no_install: bool, no_deps: bool) -> Mode:
    return Mode.SKIP if no_deps else Mode.DECLARE if no_install else Mode.INSTALL


def complete_offered(incomplete: str) -> list[str]:
    return _complete(incomplete, installed=False)


def complete_installed(incomplete: str) -> list[str]:
    return _complete(incomplete, installed=True)


def _complete(start: str, *, installed: bool) -> list[str]:
    from assembler.model.errors import AtomicError
    from assembler.model.names import normalize
    from assembler.operations import discover
    from assembler.operations.context import Context, Progress

    try:
        context = Context(None, Progress(), offline=True)
        rows = discover.installed(context) if installed else discover.find(context)
    except AtomicError:
        return []
    return sorted({row.listing.name for row in rows if row.listing.name.startswith(normalize(start))})


ProjectOption = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="The project's folder, if not the nearest one.")
]
Json = Annotated[bool, typer.Option("--json", callback=report_errors_as_json, help="Print the result as JSON.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use only what is cached.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take every answer to be yes.")]
NoInstall = Annotated[bool, typer.Option("--no-install", help="Edit the declared dependencies, but do not run uv.")]
NoDeps = Annotated[bool, typer.Option("--no-deps", help="Leave dependencies alone.")]
Directory = Annotated[
    str | None, typer.Option("--dir", metavar="DIR", help="The folder to put tools in. It is remembered.")
]
SourceOption = Annotated[str | None, typer.Option("--source", metavar="NAME", help="Only this source.")]
SomeInstalled = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", autocompletion=complete_installed, help="Tools in the project. Default: all."),
]
NamedInstalled = Annotated[
    list[str], typer.Argument(metavar="NAME...", autocompletion=complete_installed, help="Tools in the project.")
]
