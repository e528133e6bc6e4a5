"""`status`."""

from typing import NamedTuple

from assembler.adapters.formatters import Formatters
from assembler.adapters.project import Project
from assembler.model.errors import AtomicError
from assembler.model.names import Request
from assembler.model.plan import Notice
from assembler.model.record import Record
from assembler.model.snapshot import BESIDE_SUFFIX, Snapshot
from assembler.model.text import has_conflict_markers, is_binary
from assembler.operations.context import Context
from assembler.operations.edits import edits_of
from assembler.operations.inventory import LOCAL_SOURCE, missing_tool_error, moved_to, own_tools, require_record
from assembler.operations.upstream import available_version


class ToolStatus(NamedTuple):
    name: str
    version: str
    source: str
    path: str
    states: list[str]
    pin: str = ""
    available: str = ""
    """The version that `update` would bring."""
    upstream_checked: bool = False
    edited: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def fails_check(self) -> bool:
        return not {"conflicted", "missing", "moved", "damaged base"}.isdisjoint(self.states)


def status(context: Context, names: list[str], *, look_upstream: bool = True) -> list[ToolStatus]:
    project = context.project
    formatters = Formatters(project, offline=True)
    own = {tool.name: tool for tool in own_tools(project)}
    wanted = [Request.parse(name).name for name in names] or [*project.records, *own]
    statuses = []
    for name in dict.fromkeys(wanted):
        if name in own:
            statuses.append(ToolStatus(name, own[name].manifest.version, LOCAL_SOURCE, own[name].path, ["your own"]))
            continue
        record = require_record(project, name)
        found = _local_status(project, formatters, record)
        found = _with_upstream(context, record, found) if look_upstream else found
        statuses.append(found._replace(states=found.states or ["pristine"]))
    return statuses


def conflicts_of(project: Project, record: Record, base: Snapshot, mine: Snapshot) -> list[str]:
    """Files with markers in them, and upstream's files that still lie beside the user's."""
    marked = [
        path
        for path, file in mine.items()
        if path in base and file != base[path] and not is_binary(file.data)
        if has_conflict_markers(file.data) and not has_conflict_markers(base[path].data)
    ]
    return [*marked, *(path + BESIDE_SUFFIX for path in base if project.read(f"{record.path}/{path}{BESIDE_SUFFIX}"))]


def _local_status(project: Project, formatters: Formatters, record: Record) -> ToolStatus:
    found = ToolStatus(record.name, record.version, record.source, record.path, [], record.pin)
    try:
        base = project.base(record)
    except AtomicError as error:
        return found._replace(states=["damaged base"], notices=(Notice(error.message, error.hint),))
    mine = project.read_tool(record.path, base)
    if not mine:
        problem = missing_tool_error(project, record)
        state = "moved" if moved_to(project, record) else "missing"
        return found._replace(states=[state], notices=(Notice(problem.message, problem.hint),))
    conflicts = conflicts_of(project, record, base, mine)
    edits = edits_of(formatters, record.path, base, mine)
    edited = [path for path, change in edits.items() if change.after]
    missing = [path for path, change in edits.items() if not change.after]
    states = {"conflicted": conflicts, "edited": edited, "missing files": missing}
    return found._replace(
        states=[state for state, paths in states.items() if paths],
        edited=tuple(edited),
        missing=tuple(missing),
        conflicts=tuple(conflicts),
    )


def _with_upstream(context: Context, record: Record, found: ToolStatus) -> ToolStatus:
    notices, available = [], ""
    try:
        stale = context.catalog.source(record.source).stale
    except AtomicError as error:
        stale = error
    else:
        try:
            available = available_version(context, record)
        except AtomicError as error:
            notices.append(Notice(error.message, error.hint))
    if stale:
        notices.append(Notice(f"could not look upstream: {stale}", stale.hint))
    return found._replace(
        states=[*found.states, *(["outdated"] if available else [])],
        available=available,
        upstream_checked=not stale,
        notices=(*found.notices, *notices),
    )
