"""`diff`."""

from assembler.adapters.formatters import Formatters
from assembler.model.names import Request
from assembler.model.plan import Change, Mode, Plan
from assembler.operations.context import Context
from assembler.operations.edits import edits_of
from assembler.operations.inventory import missing_tool_error, require_record


def my_edits(context: Context, names: list[str]) -> dict[str, Change]:
    """From the base to the user's files, by path in the project."""
    project = context.project
    formatters = Formatters(project, offline=context.offline)
    changes: dict[str, Change] = {}
    for record in [require_record(project, Request.parse(name).name) for name in names] or project.records.values():
        base = project.base(record)
        mine = project.read_tool(record.path, base)
        if not mine:
            raise missing_tool_error(project, record)
        edits = edits_of(formatters, record.path, base, mine)
        changes |= {f"{record.path}/{path}": change for path, change in edits.items()}
    return changes


def upstream_changes(context: Context, names: list[str]) -> dict[str, Change]:
    """From the user's files to what an update would make of them."""
    from assembler.operations.update import plan_update

    plan = plan_update(context, names, mode=Mode.SKIP, accept_republished=True)
    for notice in plan.todo:
        context.progress.tell(notice._replace(message=f"in an update: {notice.message}", hint=""))
    return tool_changes(plan)


def tool_changes(plan: Plan) -> dict[str, Change]:
    folders = tuple(f"{tool.path}/" for tool in plan.tools)
    return {path: change for path, change in plan.changes.items() if path.startswith(folders)}
