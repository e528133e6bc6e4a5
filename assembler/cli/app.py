"""The table of commands. Only the one that runs is imported and built."""

from collections.abc import Iterator, MutableMapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from assembler import __version__
from assembler.cli.output import has_terminal

COMMANDS = {
    "list": "discover:list_tools",
    "search": "discover:search",
    "info": "discover:info",
    "download": "download:download",
    "add": "download:download",
    "status": "maintain:status",
    "diff": "maintain:diff",
    "update": "maintain:update",
    "restore": "maintain:restore",
    "remove": "maintain:remove",
    "undo": "maintain:undo",
    "run": "use:run",
    "schema": "use:schema",
    "serve": "use:serve",
    "new": "author:new",
    "check": "author:check",
    "test": "author:test",
    "doctor": "author:doctor",
    "sources": "forges:sources",
    "forge": "forges:forge",
}
"""Each name with its `module:attribute` in `assembler.cli.commands`: a function, or a Typer of subcommands."""
_ALIASES = {"add"}


class _Commands(MutableMapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        module, _, attribute = COMMANDS[name].partition(":")
        target = getattr(import_module(f"assembler.cli.commands.{module}"), attribute)
        if isinstance(target, typer.Typer):
            return typer.main.get_group(target)
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name, hidden=name in _ALIASES)(target)
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)

    def __setitem__(self, name: str, command: Any) -> None:
        raise TypeError("add the command to COMMANDS")

    def __delitem__(self, name: str) -> None:
        raise TypeError("take the command out of COMMANDS")


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _Commands()

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)


app = typer.Typer(
    cls=_LazyGroup,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"atomic {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def atomic(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Download AI-agent tools into your project, edit them, and still get updates.

    With no command, it opens the menu.

    \b
    Example:
      atomic download calculator
    """
    if context.invoked_subcommand:
        return
    if not has_terminal():
        typer.echo(context.get_help())
        return
    from assembler.cli.menu.main import run_menu

    run_menu()
