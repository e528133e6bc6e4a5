"""`sources` and `forge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assembler.cli import options
from assembler.cli.output import say_json, say_table
from assembler.cli.plans import run_plan

if TYPE_CHECKING:
    from assembler.operations.context import Context

sources = typer.Typer(
    name="sources",
    help="Add, list and remove other forges.\n\n\b\nExample:\n  atomic sources list",
    no_args_is_help=True,
    rich_markup_mode=None,
)
forge = typer.Typer(
    name="forge",
    help="Publish a forge of your own.\n\n\b\nExample:\n  atomic forge build my-forge --out site",
    no_args_is_help=True,
    rich_markup_mode=None,
)
SourceName = Annotated[str, typer.Argument(metavar="NAME", help="The source's name, as in NAME/tool.")]
Global = Annotated[bool, typer.Option("--global", help="In your own settings, for every project.")]


@sources.command("add")
def add_source(
    name: SourceName,
    location: Annotated[
        str, typer.Argument(metavar="LOCATION", help="A folder, a built forge's URL or a git address.")
    ],
    branch: Annotated[str, typer.Option(metavar="NAME", help="A git branch, tag or commit.")] = "",
    tools_path: Annotated[str, typer.Option(metavar="PATH", help="The folder in it that holds the packages.")] = "",
    is_global: Global = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Add a forge, after checking that it answers.

    \b
    Examples:
      atomic sources add team https://forge.example.com
      atomic sources add lab git@example.com:lab/tools.git --branch stable
    """
    from assembler.operations.sources import plan_add_source

    context = options.open_context(project, offline=offline)
    run_plan(
        context,
        lambda: plan_add_source(context, name, location, branch=branch, tools_path=tools_path, is_global=is_global),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
    )


@sources.command("list")
def list_sources(project: options.ProjectOption = None, as_json: options.Json = False) -> None:
    """List the sources in use.

    \b
    Example:
      atomic sources list
    """
    show_sources(options.open_context(project), as_json=as_json)


@sources.command("remove")
def remove_source(
    name: SourceName,
    is_global: Global = False,
    project: options.ProjectOption = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Remove a source. Tools that came from it stay.

    \b
    Example:
      atomic sources remove team
    """
    from assembler.operations.sources import plan_remove_source

    context = options.open_context(project)
    run_plan(
        context,
        lambda: plan_remove_source(context, name, is_global=is_global),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
    )


@forge.command("build")
def build(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Holds tools/NAME/ or NAME/ packages.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write. Versions already there are kept.")],
    title: Annotated[str, typer.Option(metavar="TEXT", help="The heading of the catalogue page.")] = "Tool forge",
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Write a forge as static files, with a catalogue page, for any web server to host.

    \b
    Example:
      atomic forge build my-forge --out site
    """
    from assembler.operations.build import out_lock, plan_build

    # The output folder stands in for the project, so that no real one is read or locked.
    context = options.open_context(out)
    with out_lock(out):
        run_plan(context, lambda: plan_build(context, folder, out, title), dry_run=dry_run, yes=yes, as_json=as_json)


def show_sources(context: "Context", *, as_json: bool = False) -> None:
    settings = context.catalog.settings.values()
    if as_json:
        say_json(
            [{key: value for key, value in source._asdict().items() if key != "relative_to"} for source in settings]
        )
        return
    rows = []
    for source in settings:
        flags = [
            f"--{flag} {value}"
            for flag, value in (("branch", source.branch), ("tools-path", source.tools_path))
            if value
        ]
        rows.append((source.name, source.kind, source.scope, " ".join([source.location, *flags])))
    say_table(("NAME", "KIND", "SCOPE", "LOCATION"), rows, ("bold",))
