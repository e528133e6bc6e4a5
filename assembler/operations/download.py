"""`download`."""

from assembler.model.errors import AtomicError
from assembler.model.manifest import Package
from assembler.model.names import Request, normalize
from assembler.model.plan import Mode, Notice, Plan
from assembler.model.record import Record
from assembler.operations.catalog import Choice
from assembler.operations.context import Context
from assembler.operations.draft import Draft
from assembler.operations.inventory import current_manifest, find_record, is_gone, missing_tool_error


def every_tool(context: Context, source: str | None) -> list[str]:
    """What `--all` stands for. An installed tool stays with its source."""
    records, listings = context.project.records, context.catalog.listings(source and normalize(source))
    wanted = [tool for tool in listings if tool.name not in records or records[tool.name].source == tool.source]
    return [f"{tool.source}/{tool.name}" for tool in wanted]


def plan_download(
    context: Context, names: list[str], *, directory: str | None = None, force: bool = False, mode: Mode = Mode.INSTALL
) -> Plan:
    draft = Draft(context, "download", directory)
    choices: dict[str, tuple[Choice, str]] = {}
    for request in map(Request.parse, names):
        record = _installed(context, request)
        if record and not force:
            _keep(draft, record, request)
            continue
        if record and not request.source:
            request = request._replace(source=record.source, name=record.name)
        pin = (
            record.pin if record and request.versions is None and request.source == record.source else request.versions
        )
        choice = context.catalog.choose(context.catalog.resolve(request), pin)
        if not force and choice.name in draft.records:
            _keep(draft, draft.records[choice.name], request._replace(source=choice.source))
        elif (other := choices.setdefault(choice.name, (choice, pin or ""))[0]) != choice:
            both = [f"`{source}/{name}@{version}`" for source, name, version in (other, choice)]
            raise AtomicError(
                f"a project can hold only one of {both[0]} and {both[1]}",
                hint="Name one of them, or limit --all with --source.",
            )
    packages = context.catalog.fetch([choice for choice, _ in choices.values()])
    for package, (_, pin) in zip(packages, choices.values(), strict=True):
        if package.manifest.name in draft.records:
            _replace(draft, draft.records[package.manifest.name], package, pin)
        else:
            draft.add(package, draft.placement.parent, pin, force=force)
    for package in packages:
        draft.add_required(package)
    return draft.finish(mode, ensure_environment=True)


def _installed(context: Context, request: Request) -> Record | None:
    """An alias counts only where the name means no other tool."""
    if request.name in context.project.records:
        return context.project.records[request.name]
    record = None if request.source else find_record(context.project, request.name)
    try:
        return record if record and context.catalog.resolve(request).name == record.name else None
    except AtomicError:
        return record


def _keep(draft: Draft, record: Record, request: Request) -> None:
    name, project = record.name, draft.project
    if request.source not in (None, record.source):
        raise AtomicError(
            f"the project already has `{name}` from `{record.source}`",
            hint=f"To switch, run `atomic download {request.source}/{name} --force`, which saves your edits first.",
        )
    if not request.admits(record.version):
        raise AtomicError(
            f"the project already has `{name}` {record.version}",
            hint=f"`atomic update '{name}@{request.versions}'` changes its version and keeps your edits.",
        )
    if name in draft.manifests:
        return
    base = project.base(record)
    if is_gone(project, record, base):
        raise missing_tool_error(project, record)
    if request.versions is not None:
        draft.records[name] = record._replace(pin=request.versions)
    draft.report(record, "already there", current_manifest(project, record)._replace(name=name), base)
    if draft.placement.is_chosen and record.path.rpartition("/")[0] != draft.placement.parent:
        draft.plan.notes.append(
            Notice(f"`{name}` stays in {record.path}", "To move it, remove it and download it again.")
        )


def _replace(draft: Draft, record: Record, package: Package, pin: str) -> None:
    try:
        base = draft.project.base(record)
    except AtomicError:
        base = {}  # With nothing to compare with, every file that differs is saved.
    draft.overwrite(record.path, base, package.files)
    draft.record(package, record.path, pin, "replaced")
