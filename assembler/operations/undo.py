"""`undo`."""

from assembler.model.errors import AtomicError
from assembler.model.journal import fingerprint
from assembler.model.plan import Plan
from assembler.operations.context import Context

_OTHER_WAYS = {
    "download": "`atomic remove NAME` takes the tool out, saves your edits to it, and keeps your other changes.",
    "update": "`atomic update NAME@VERSION` goes back to an older version, and keeps your edits.",
    "remove": "`atomic download NAME` brings the tool back.",
}


def plan_undo(context: Context) -> Plan:
    history = context.writer.history()
    if not history:
        raise AtomicError(
            "there is nothing to undo", hint="`undo` takes back commands that ran in this copy of the project."
        )
    journal = context.writer.read_journal(history[-1])
    plan = context.new_plan("undo")
    plan.undoable, plan.prune = False, set(journal.new_folders)
    plan.summary = f"Undoing `atomic {journal.command}`:"
    written = {entry.path.casefold() for entry in journal.entries if entry.after}
    edited = []
    for path, before, after in journal.entries:
        # Where case is ignored, the old name of a file that was renamed by case finds the new one.
        is_renamed = after is None and path.casefold() in written and not _is_listed(context, path)
        current = None if is_renamed else context.project.read(path)
        if fingerprint(current) in (after, fingerprint(before)):
            plan.replace(path, current, before)
        else:
            edited.append(path)
    if edited:
        raise AtomicError(
            f"undoing `atomic {journal.command}` would overwrite what changed since in {', '.join(edited[:5])}",
            hint=_OTHER_WAYS.get(
                journal.command, "Take back your own changes to them first, or leave things as they are."
            ),
        )
    # Dropping the journal in the same transaction makes the next `undo` go one step further back.
    plan.write(history[-1], None)
    return plan


def _is_listed(context: Context, path: str) -> bool:
    place = context.project.root / path
    return place.parent.is_dir() and place.name in {child.name for child in place.parent.iterdir()}
