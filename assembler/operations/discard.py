"""`restore` and `remove`: the commands that drop the user's edits, after saving them."""

from assembler.adapters.disk import source_folders
from assembler.model.errors import AtomicError
from assembler.model.names import Request
from assembler.model.plan import Mode, Notice, Plan, ToolResult
from assembler.model.record import Record
from assembler.operations.context import Context
from assembler.operations.draft import Draft
from assembler.operations.importers import importers
from assembler.operations.inventory import current_manifest, is_gone, missing_tool_error, moved_to, require_record


def plan_restore(context: Context, names: list[str]) -> Plan:
    draft = Draft(context, "restore")
    for record in _records(context, names):
        base = context.project.base(record)
        if is_gone(context.project, record, base) and moved_to(context.project, record):
            raise missing_tool_error(context.project, record)
        changes_before = len(draft.plan.changes)
        draft.overwrite(record.path, base, base)
        action = "restored" if len(draft.plan.changes) > changes_before else "already pristine"
        draft.plan.tools.append(ToolResult(record.name, action, record.version, record.path, record.source))
    return draft.finish(Mode.SKIP)


def plan_remove(context: Context, names: list[str], *, mode: Mode = Mode.INSTALL) -> Plan:
    draft, project = Draft(context, "remove"), context.project
    records = _records(context, names)
    for record in records:
        del draft.records[record.name]
    _refuse_if_needed(draft)
    for record in records:
        try:
            base = project.base(record)
        except AtomicError:
            base = {}  # Nothing says which files are the package's, so all of them stay.
        draft.overwrite(record.path, base, {})
        draft.plan.tools.append(ToolResult(record.name, "removed", record.version, record.path, record.source))
        paths = (
            f"{record.path}/{folder}{name}"
            for folder, files in source_folders(project.root / record.path)
            for name in files
        )
        if left := [path for path in paths if path not in draft.plan.changes]:
            more = f" and {len(left) - 1} more" if len(left) > 1 else ""
            draft.plan.notes.append(Notice(f"what is not the package's stays: {left[0]}{more}"))
    modules = {record.name: [draft.placement.module_of(record.path)] for record in records}
    for name, path in importers(project, draft.plan, modules).items():
        draft.plan.notes.append(Notice(f"{path} still imports `{name}`", "`atomic undo` brings the tool back."))
    return draft.finish(mode)


def _records(context: Context, names: list[str]) -> list[Record]:
    return list(dict.fromkeys(require_record(context.project, Request.parse(name).name) for name in names))


def _refuse_if_needed(draft: Draft) -> None:
    for record in draft.records.values():
        for need in current_manifest(draft.project, record).required_packages():
            if need.name in draft.project.records and need.name not in draft.records:
                raise AtomicError(
                    f"`{record.name}` needs `{need.name}`",
                    hint=f"Remove both: `atomic remove {record.name} {need.name}`.",
                )
