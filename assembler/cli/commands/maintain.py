"""The commands for tools that a project already has."""

from typing import Annotated

import typer

from assembler.cli import changes, options
from assembler.cli.output import say, say_json
from assembler.cli.plans import run_plan
from assembler.model.errors import AtomicError


def status(
    names: options.SomeInstalled = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="For CI: fail on a conflict, a missing tool or a damaged base. Asks no source."),
    ] = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Show which tools are edited, outdated, conflicted or missing.

    \b
    Examples:
      atomic status
      atomic status --check
    """
    from assembler.operations.status import status as find_status

    tools = find_status(options.open_context(project, offline=offline), names or [], look_upstream=not check)
    failing = [tool.name for tool in tools if check and tool.fails_check]
    if as_json:
        say_json(list(map(changes.status_json, tools)))
        raise typer.Exit(1 if failing else 0)
    changes.show_status(tools)
    if failing:
        raise AtomicError(f"the check failed for {', '.join(failing)}", hint="Put right what is listed above.")


def diff(
    names: options.SomeInstalled = None,
    upstream: Annotated[bool, typer.Option("--upstream", help="Show what an update would change instead.")] = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Show your edits, or what an update would bring. Piped, it is a patch.

    \b
    Examples:
      atomic diff calculator
      atomic diff --upstream
    """
    from assembler.operations.diff import my_edits, upstream_changes

    context = options.open_context(project, offline=offline)
    found = (upstream_changes if upstream else my_edits)(context, names or [])
    if as_json:
        say_json(changes.diff_json(found))
    elif found:
        changes.show_diff(found, context.project.prefix_in_repository)
    else:
        say("An update would change no file." if upstream else "There are no edits.", err=True)


def update(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME[@VERSION]]...",
            autocompletion=options.complete_installed,
            help="Default: all. A version or a range pins the tool, and @latest lifts a pin.",
        ),
    ] = None,
    accept_republished: Annotated[
        bool, typer.Option("--accept-republished", help="Take contents that changed under the same version.")
    ] = False,
    no_install: options.NoInstall = False,
    no_deps: options.NoDeps = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Merge newer versions into your tools, keeping your edits.

    \b
    Examples:
      atomic update
      atomic update calculator@1
    """
    from assembler.operations.update import plan_update

    context, mode = options.open_context(project, offline=offline), options.dependency_mode(no_install, no_deps)
    run_plan(
        context,
        lambda: plan_update(context, names or [], mode=mode, accept_republished=accept_republished),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
    )


def restore(
    names: options.NamedInstalled,
    project: options.ProjectOption = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Put a tool back as it was downloaded, after saving your edits.

    \b
    Example:
      atomic restore calculator
    """
    from assembler.operations.discard import plan_restore

    context = options.open_context(project)
    run_plan(
        context,
        lambda: plan_restore(context, names),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
        ask_before_discarding=True,
    )


def remove(
    names: options.NamedInstalled,
    no_install: options.NoInstall = False,
    no_deps: options.NoDeps = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Take tools out, with the dependencies that only they needed, after saving your edits.

    \b
    Example:
      atomic remove calculator
    """
    from assembler.operations.discard import plan_remove

    context, mode = options.open_context(project, offline=offline), options.dependency_mode(no_install, no_deps)
    run_plan(
        context,
        lambda: plan_remove(context, names, mode=mode),
        dry_run=dry_run,
        yes=yes,
        as_json=as_json,
        ask_before_discarding=True,
    )


def undo(
    project: options.ProjectOption = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Take back the last command that changed the project.

    \b
    Example:
      atomic undo
    """
    from assembler.operations.undo import plan_undo

    context = options.open_context(project)
    run_plan(context, lambda: plan_undo(context), dry_run=dry_run, yes=yes, as_json=as_json)
