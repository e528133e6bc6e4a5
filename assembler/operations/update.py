"""`update`."""

from typing import NamedTuple

from packaging.version import Version

from assembler.adapters.environment import project_environment
from assembler.adapters.formatters import Formatters
from assembler.adapters.parallel import in_parallel
from assembler.model.errors import AtomicError, UnmetNeed
from assembler.model.manifest import Package
from assembler.model.names import Request
from assembler.model.plan import Mode, Notice, Plan, ToolResult
from assembler.model.record import Record
from assembler.model.snapshot import BESIDE_SUFFIX, Snapshot
from assembler.operations.catalog import Choice
from assembler.operations.context import Context
from assembler.operations.draft import Draft
from assembler.operations.inventory import current_manifest, missing_tool_error, require_record
from assembler.operations.merge import ToolMerge
from assembler.operations.status import conflicts_of
from assembler.operations.upstream import is_known, is_unchanged, newest, republished_error

_PARALLEL_MERGES = 4


class _Job(NamedTuple):
    record: Record
    package: Package
    base: Snapshot
    mine: Snapshot


def plan_update(
    context: Context, names: list[str], *, mode: Mode = Mode.INSTALL, accept_republished: bool = False
) -> Plan:
    """With no names, every tool that can be updated is, and the others are reported."""
    held_back: dict[str, AtomicError] = {}
    while True:
        try:
            return _Update(context, bool(names), accept_republished, held_back).plan(names, mode)
        except UnmetNeed as error:
            if names or error.tool in held_back or error.tool not in context.project.records:
                raise
            held_back[error.tool] = error


class _Update:
    def __init__(
        self, context: Context, is_named: bool, accept_republished: bool, held_back: dict[str, AtomicError]
    ) -> None:
        self._context, self._project = context, context.project
        self._is_named, self._accept_republished = is_named, accept_republished
        self._draft = Draft(context, "update")
        self._skipped = dict(held_back)

    def plan(self, names: list[str], mode: Mode) -> Plan:
        draft = self._draft
        jobs = self._jobs(self._choices(list(map(Request.parse, names or self._project.records))))
        formatters = Formatters(self._project, offline=self._context.offline)
        environment = project_environment(self._project)

        def merge(job: _Job) -> ToolMerge:
            label = f"upstream {job.package.manifest.version}"
            return ToolMerge(formatters, environment, job.record.path, label).run(job.base, job.mine, job.package.files)

        for job, merged in zip(jobs, in_parallel(merge, jobs, _PARALLEL_MERGES), strict=True):
            folder = job.record.path
            draft.change_files(folder, job.mine, merged.target)
            draft.record(job.package, folder, draft.records[job.record.name].pin, "updated")
            draft.plan.discarded |= {f"{folder}/{path}": file for path, file in merged.discarded.items()}
            draft.plan.notes += merged.notes
            draft.plan.todo += merged.todo
        for job in jobs:
            draft.add_required(job.package)
        self._check_dependents({job.record.name for job in jobs})
        if self._skipped and not draft.plan.tools:
            raise next(iter(self._skipped.values()))
        draft.plan.todo += [
            Notice(f"`{name}` was not updated: {error}", error.hint) for name, error in self._skipped.items()
        ]
        draft.plan.tools.sort()
        draft.plan.summary = "" if draft.plan.tools else "There are no downloaded tools to update."
        return draft.finish(mode)

    def _choices(self, requests: list[Request]) -> dict[Record, Choice]:
        choices = {}
        for request in requests:
            record = require_record(self._project, request.name)
            try:
                if record.name not in self._skipped and (choice := self._choice(record, request)):
                    choices[record] = choice
            except AtomicError as error:
                self._skip(record, error)
        return choices

    def _choice(self, record: Record, request: Request) -> Choice | None:
        context, name = self._context, record.name
        if request.source not in (None, record.source):
            raise AtomicError(
                f"`{name}` came from `{record.source}`, and stays with it",
                hint=f"To switch, run `atomic download {request.source}/{name} --force`, which saves your edits first.",
            )
        if (stale := context.catalog.source(record.source).stale) and not context.offline:
            raise stale
        pin = record.pin if request.versions is None else request.versions
        choice = newest(context, record, pin)
        if Version(choice.version) < Version(record.version) and not request.versions:
            raise AtomicError(
                f"`{record.source}` offers `{name}` {choice.version}, which is older than your {record.version}",
                hint=f"To go back to it, run `atomic update {name}@{choice.version}`.",
            )
        self._draft.records[name] = record._replace(pin=pin)
        if pin and (latest := newest(context, record, "").version) != choice.version:
            hint = f"`atomic update {name}@latest` lifts the pin."
            self._draft.plan.notes.append(Notice(f"`{name}` is pinned to {pin}, and {latest} is out", hint))
        if is_known(context, record, choice):
            self._unchanged(record)
            return None
        return choice

    def _jobs(self, choices: dict[Record, Choice]) -> list[_Job]:
        jobs = []
        for record, package in zip(choices, self._context.catalog.fetch(list(choices.values())), strict=True):
            try:
                if is_unchanged(self._context, record, package):
                    self._unchanged(record)
                else:
                    jobs.append(self._job(record, package))
            except AtomicError as error:
                self._skip(record, error)
        return jobs

    def _job(self, record: Record, package: Package) -> _Job:
        is_same_version = Version(package.manifest.version) == Version(record.version)
        is_fixed = self._context.catalog.source(record.source).versions_are_fixed
        if is_same_version and is_fixed and not self._accept_republished:
            raise republished_error(record)
        base, mine = self._read(record, package.files)
        return _Job(record, package, base, mine)

    def _read(self, record: Record, new: Snapshot) -> tuple[Snapshot, Snapshot]:
        project = self._project
        base = project.base(record)
        mine = project.read_tool(record.path, base, new)
        if mine.keys().isdisjoint(base):
            raise missing_tool_error(project, record)
        if conflicts := conflicts_of(project, record, new | base, mine):
            step = "Merge it into your file and delete it" if conflicts[0].endswith(BESIDE_SUFFIX) else "Resolve it"
            raise AtomicError(
                f"{record.path}/{conflicts[0]} is an unresolved conflict",
                hint=f"{step} first, or drop your edits with `atomic restore {record.name}`.",
            )
        return base, mine

    def _unchanged(self, record: Record) -> None:
        # A conflict or a missing folder must not pass for success just because upstream has nothing new.
        self._read(record, {})
        self._draft.plan.tools.append(ToolResult(record.name, "up to date", record.version, record.path, record.source))

    def _skip(self, record: Record, error: AtomicError) -> None:
        if self._is_named:
            raise error
        self._skipped[record.name] = error

    def _check_dependents(self, updated: set[str]) -> None:
        records = self._draft.records
        for record in (record for record in self._project.records.values() if updated and record.name not in updated):
            for need in current_manifest(self._project, record).required_packages():
                version = records[need.name].version if need.name in updated else None
                if version and not need.admits(version):
                    raise AtomicError(
                        f"`{record.name}` needs `{need.name}` {need.versions}, and the update would bring {version}",
                        hint=f"Try both together, with `atomic update {record.name} {need.name}`, or hold it back with "
                        f"`atomic update '{need.name}@{need.versions}'`.",
                    )
