"""`list`, `search` and `info`."""

from typing import Annotated

import typer

from assembler.cli import listings
from assembler.cli.options import Json, Offline, ProjectOption, SourceOption, complete_offered, open_context
from assembler.cli.output import say_json
from assembler.model.errors import AtomicError


def list_tools(
    installed: Annotated[bool, typer.Option("--installed", help="The project's tools, your own included.")] = False,
    source: SourceOption = None,
    project: ProjectOption = None,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """List the tools that you can download.

    \b
    Examples:
      atomic list
      atomic list --installed
    """
    from assembler.operations import discover

    context = open_context(project, offline=offline)
    rows = discover.installed(context, source) if installed else discover.find(context, source=source)
    when_empty = (
        "This project has no tools yet. `atomic list` shows what there is." if installed else "There are no tools."
    )
    listings.show_rows(rows, as_json=as_json, when_empty=when_empty, with_paths=installed)


def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]...", help="What the tool should do.")] = None,
    category: Annotated[str | None, typer.Option(metavar="NAME", help="Only this category.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only with this tag. May be repeated.")] = None,
    source: SourceOption = None,
    project: ProjectOption = None,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Find tools by name, tag and description, best match first.

    \b
    Examples:
      atomic search read pdf
      atomic search --category search
    """
    from assembler.operations import discover

    context = open_context(project, offline=offline)
    rows = discover.find(context, " ".join(words or ()), source=source, category=category, tags=tag or ())
    listings.show_rows(rows, as_json=as_json, when_empty="No tool matches. `atomic list` shows them all.")


def info(
    name: Annotated[str, typer.Argument(metavar="[SOURCE/]NAME[@VERSION]", autocompletion=complete_offered)],
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Show this file of the package instead.")] = None,
    project: ProjectOption = None,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Read about a tool, and its source, before you take it.

    \b
    Examples:
      atomic info calculator
      atomic info calculator --file tool/calculator.py
    """
    from assembler.operations.details import details

    found = details(open_context(project, offline=offline), name)
    if file is not None:
        path = file.replace("\\", "/").removeprefix("./")
        if path not in found.files:
            raise AtomicError(f"`{found.manifest.name}` has no file `{file}`", hint=f"It has {', '.join(found.files)}.")
        found = found._replace(files={path: found.files[path]})
    if as_json:
        say_json(listings.details_json(found, with_source=file is not None))
    elif file is not None:
        listings.show_source(path, found.files[path].data)
    else:
        listings.show_details(found)
