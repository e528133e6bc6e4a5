"""`download`."""

from typing import Annotated

import typer

from assembler.cli import options
from assembler.cli.plans import run_plan


def download(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[[SOURCE/]NAME[@VERSION]]...",
            autocompletion=options.complete_offered,
            help="A version or a range also pins later updates.",
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every tool on offer.")] = False,
    source: options.SourceOption = None,
    directory: options.Directory = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite what is there, after saving your edits.")] = False,
    no_install: options.NoInstall = False,
    no_deps: options.NoDeps = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Copy tools into your project and install what they need. Also called `add`.

    \b
    Examples:
      atomic download calculator
      atomic download weather datetime --dir tools
    """
    if everything == bool(names):
        raise typer.BadParameter("name the tools to download, or give --all.")
    from assembler.operations.download import every_tool, plan_download

    context = options.open_context(project, offline=offline)
    qualified = [name if "/" in name or not source else f"{source}/{name}" for name in names or ()]
    mode = options.dependency_mode(no_install, no_deps)
    run_plan(
        context,
        lambda: plan_download(
            context, qualified or every_tool(context, source), directory=directory, force=force, mode=mode
        ),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
    )
