"""The tools in a project: those downloaded, and those that the user made."""

from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from assembler.adapters.disk import source_folders
from assembler.adapters.project import Project
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Manifest, checked, manifest_of, parse_manifest
from assembler.model.names import Request, did_you_mean
from assembler.model.record import Record, record_path
from assembler.model.snapshot import Snapshot

LOCAL_SOURCE = "local"
# Deeper than anyone keeps a tool, and it bounds a search that starts in a home folder.
_SEARCH_DEPTH = 7


class LocalTool(NamedTuple):
    manifest: Manifest
    path: str
    record: Record | None
    """None for a tool that the user made."""

    @property
    def name(self) -> str:
        return self.record.name if self.record else self.manifest.name


def local_tools(project: Project) -> list[LocalTool]:
    downloaded = [
        LocalTool(current_manifest(project, record), record.path, record) for record in project.records.values()
    ]
    return sorted([*downloaded, *own_tools(project)], key=lambda tool: tool.name)


def own_tools(project: Project) -> list[LocalTool]:
    """Folders whose pyproject has a `[tool.atomic]` table, and that no record claims."""
    claimed = {record.path for record in project.records.values()}
    tools = [
        LocalTool(manifest, folder, None)
        for folder, manifest in _packages_in(project, b"[tool.atomic", claimed)
        if manifest.name not in project.records
    ]
    # A copy of a tool's folder has the same name in its manifest, and must not be taken for the original.
    return sorted(tools, key=lambda tool: tool.path.rpartition("/")[2] != tool.name)


def find_tools(project: Project, names: list[str]) -> list[LocalTool]:
    """The named tools, or all of them. Downloaded ones are found without searching the project."""
    if not names:
        return local_tools(project)
    tools = []
    for name in (Request.parse(text).name for text in names):
        if record := find_record(project, name):
            tools.append(LocalTool(current_manifest(project, record), record.path, record))
        elif own := find_own_tool(project, name):
            tools.append(own)
        else:
            raise _not_here(project, name)
    return list({tool.path: tool for tool in tools}.values())


def find_record(project: Project, name: str) -> Record | None:
    """By its name, or else by an alias."""
    if name in project.records:
        return project.records[name]
    return next(
        (record for record in project.records.values() if name in current_manifest(project, record).aliases), None
    )


def require_record(project: Project, name: str) -> Record:
    if record := find_record(project, name):
        return record
    if own := find_own_tool(project, name):
        raise AtomicError(
            f"`{name}` is your own tool, so it has no upstream and no base",
            hint=f"Manage {own.path} with git, like the rest of your code.",
        )
    raise _not_here(project, name)


def current_manifest(project: Project, record: Record) -> Manifest:
    """The manifest as the user has it. If that is gone or broken, the base's; failing that, what the record knows."""
    label = f"`{record.name}`"
    try:
        return manifest_of({MANIFEST: file} if (file := project.read(f"{record.path}/{MANIFEST}")) else {}, label)
    except AtomicError:
        try:
            return manifest_of(project.base(record), label)
        except AtomicError:
            bare = parse_manifest(f'[project]\nname = "{record.name}"\nversion = "0"'.encode(), label)
            return bare._replace(version=record.version, dependencies=list(record.dependencies))


def is_gone(project: Project, record: Record, base: Snapshot) -> bool:
    return not any(project.read(f"{record.path}/{path}") for path in base)


def require_folder(project: Project, tool: LocalTool) -> Path:
    if tool.record and not (project.root / tool.path).is_dir():
        raise missing_tool_error(project, tool.record)
    return project.root / tool.path


def missing_tool_error(project: Project, record: Record) -> AtomicError:
    if folder := moved_to(project, record):
        return AtomicError(
            f"`{record.name}` seems to have moved from {record.path} to {folder}",
            hint=f'Set `path = "{folder}"` in {record_path(record.name)}.',
        )
    return AtomicError(
        f"`{record.name}` is missing from {record.path}",
        hint=f"`atomic restore {record.name}` brings it back, and `atomic remove {record.name}` forgets it. "
        f"If you moved it, correct `path` in {record_path(record.name)}.",
    )


def moved_to(project: Project, record: Record) -> str | None:
    """Another folder that holds this tool's manifest."""
    return next((folder for folder, manifest in _packages_in(project, b"") if manifest.name == record.name), None)


def _packages_in(project: Project, sign: bytes, skip: Container[str] = ()) -> Iterator[tuple[str, Manifest]]:
    """The folders whose manifest holds `sign`. A broken one is passed over, since `atomic check` explains it."""
    for folder, files in source_folders(project.root, skip, _SEARCH_DEPTH):
        file = project.read(folder + MANIFEST) if folder and MANIFEST in files else None
        if file and sign in file.data:
            with suppress(AtomicError):
                yield folder.rstrip("/"), checked(parse_manifest(file.data, folder), folder)


def find_own_tool(project: Project, name: str) -> LocalTool | None:
    return next((tool for tool in own_tools(project) if name in (tool.name, *tool.manifest.aliases)), None)


def _not_here(project: Project, name: str) -> AtomicError:
    known = [tool.name for tool in local_tools(project)]
    return AtomicError(
        f"`{name}` is not in this project",
        hint=did_you_mean(name, known) or f"Get it with `atomic download {name}`, or see `atomic list --installed`.",
    )
