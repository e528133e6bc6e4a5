"""`new`, `check`, `test` and `doctor`."""

from itertools import takewhile
from typing import Annotated

import typer

from assembler.cli import authoring, options
from assembler.cli.output import say_json


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as my-tool, 'My Tool' or MyTool.")],
    template: Annotated[
        str | None,
        typer.Option("--template", "-t", metavar="T", help="simple (the default), api, database, file, or a folder."),
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="NAME", autocompletion=options.complete_offered, help="Start from a forge's tool."
        ),
    ] = None,
    description: Annotated[str, typer.Option(metavar="TEXT", help="What it does, for people and models.")] = "",
    category: Annotated[str, typer.Option(metavar="NAME", help="Where it is listed.")] = "",
    directory: options.Directory = None,
    no_install: options.NoInstall = False,
    no_deps: options.NoDeps = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Write a new tool that works as it stands, in your project or in the forge that you are in.

    \b
    Examples:
      atomic new word-count
      atomic new orders --template api --description "Look up an order."
      atomic new marine-weather --from weather
    """
    if template and origin:
        raise typer.BadParameter("give --template or --from, not both.")
    from assembler.cli.plans import run_plan
    from assembler.model.plan import Plan
    from assembler.operations.new import Wish, find_destination, plan_new

    destination = find_destination(options.open_context(project, offline=offline), directory)
    wish, plans = Wish(name, template or "simple", origin, description, category), list[Plan]()

    def make_plan() -> Plan:
        plans.append(plan_new(destination, wish, options.dependency_mode(no_install, no_deps)))
        return plans[-1]

    run_plan(destination.context, make_plan, dry_run=dry_run, yes=yes, as_json=as_json)
    if not (dry_run or as_json):
        authoring.show_next_steps(destination, plans[-1])


def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Packages, forges or tools' names. Default: the project's tools."),
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="First rewrite requirements.txt, and stale copies of shared modules.")
    ] = False,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Find what would keep a tool from working in another project or with a model.

    \b
    Examples:
      atomic check
      atomic check tools/orders --fix
    """
    from assembler.cli.plans import carry_out, plan_json, show_plan
    from assembler.operations import check as operation
    from assembler.operations.authored import find_packages

    context = options.open_context(project, offline=offline)
    folders = find_packages(context, paths or [])
    plan = operation.plan_fix(context, folders) if fix else None
    if plan and not dry_run:
        plan = carry_out(context, lambda: operation.plan_fix(context, folders), yes=yes, ask_before_discarding=True)
    if plan and not as_json:
        show_plan(context, plan, dry_run=dry_run)
    reports = operation.check(context, folders)
    if not as_json:
        authoring.show_reports(reports)
        return
    packages = [report._asdict() | {"findings": [found._asdict() for found in report.findings]} for report in reports]
    say_json({"packages": packages, "fix": plan and plan_json(context, plan, dry_run=dry_run)})
    raise typer.Exit(int(any(report.findings for report in reports)))


def test(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]... [-- PYTEST OPTIONS]",
            autocompletion=options.complete_installed,
            help="Tools in the project, or packages' folders. Default: all.",
        ),
    ] = None,
    project: options.ProjectOption = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Run the tools' own tests in your project's environment, without adding pytest to it.

    \b
    Examples:
      atomic test
      atomic test orders -- -x -k timeout
    """
    words = names or []
    targets = list(takewhile(lambda word: not word.startswith("-"), words))
    authoring.run_tests(options.open_context(project, offline=offline), targets, words[len(targets) :], as_json=as_json)


def doctor(
    project: options.ProjectOption = None, offline: options.Offline = False, as_json: options.Json = False
) -> None:
    """Find what stands between a tool and its first call, and how to fix it.

    \b
    Example:
      atomic doctor
    """
    from assembler.operations.doctor import diagnose

    diagnosis = diagnose(options.open_context(project, offline=offline))
    if not as_json:
        authoring.show_diagnosis(diagnosis)
        return
    environment, tools, sources, problems = diagnosis
    python = environment and {"version": environment.version, "environment": environment.folder}
    say_json({"python": python, "tools": tools, "sources": sources, "problems": [each._asdict() for each in problems]})
    raise typer.Exit(int(bool(problems)))
