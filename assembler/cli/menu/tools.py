"""The menu's entries for downloading tools and looking after them."""

from assembler.cli import changes
from assembler.cli.menu import prompts
from assembler.cli.output import say
from assembler.cli.plans import show_plan
from assembler.model.errors import AtomicError
from assembler.operations import discover
from assembler.operations.context import Context


def download(context: Context) -> None:
    rows = prompts.pick_tools(context, discover.find(context), "download")
    if not rows:
        return
    from assembler.operations.download import plan_download
    from assembler.operations.placement import Placement

    names = [f"{row.listing.source}/{row.listing.name}" for row in rows]
    usual = context.project.root / Placement(context.project).parent
    answer = prompts.text(f"Download {', '.join(row.listing.name for row in rows)} into", str(usual))
    directory = None if answer in ("", str(usual)) else answer
    prompts.apply(context, lambda: plan_download(context, names, directory=directory))


def status(context: Context) -> None:
    from assembler.operations.status import status as find_status

    changes.show_status(find_status(context, []))


def diff(context: Context) -> None:
    from assembler.operations.diff import my_edits

    edits = my_edits(context, [])
    changes.show_diff(edits)
    if not edits:
        say("There are no edits.")


def update(context: Context) -> None:
    from assembler.operations.diff import tool_changes
    from assembler.operations.update import plan_update

    names = (
        _pick_downloaded(context, "update")
        if len(context.project.records) > 1 and not prompts.confirm("Update all tools?")
        else None
    )
    if names == []:
        return
    preview = plan_update(context, names or [])
    changes.show_diff(tool_changes(preview))
    show_plan(context, preview, dry_run=not preview.is_empty)
    if not preview.is_empty and prompts.confirm("Apply this update?"):
        prompts.apply(context, lambda: plan_update(context, names or []))


def restore(context: Context) -> None:
    from assembler.operations.discard import plan_restore

    if (names := _pick_downloaded(context, "restore")) and _is_sure("Restore", names):
        prompts.apply(context, lambda: plan_restore(context, names))


def remove(context: Context) -> None:
    from assembler.operations.discard import plan_remove

    if (names := _pick_downloaded(context, "remove")) and _is_sure("Remove", names):
        prompts.apply(context, lambda: plan_remove(context, names))


def undo(context: Context) -> None:
    from assembler.operations.undo import plan_undo

    show_plan(context, plan_undo(context), dry_run=True)
    if prompts.confirm("Undo it?"):
        prompts.apply(context, lambda: plan_undo(context))


def _is_sure(verb: str, names: list[str]) -> bool:
    return prompts.confirm(f"{verb} {', '.join(names)}? A copy of any edit is saved first.")


def _pick_downloaded(context: Context, verb: str) -> list[str]:
    rows = [row for row in discover.installed(context) if row.listing.name in context.project.records]
    if not rows:
        raise AtomicError("this project has no downloaded tools", hint="Choose `Download tools` first.")
    return [row.listing.name for row in prompts.pick_tools(context, rows, verb)]
