"""`info`: all about one tool, before it is taken."""

from typing import NamedTuple

from assembler.adapters.environment import is_variable_set
from assembler.adapters.packing import DiskTree, pack_folder
from assembler.adapters.sources.folder import shared_folder_of
from assembler.model.errors import AtomicError
from assembler.model.manifest import Manifest, readme_of
from assembler.model.names import Request
from assembler.model.snapshot import Snapshot
from assembler.operations.context import Context
from assembler.operations.inventory import LOCAL_SOURCE, find_own_tool, find_record


class Installed(NamedTuple):
    version: str
    path: str


class Details(NamedTuple):
    source: str
    manifest: Manifest
    files: Snapshot
    versions: list[str]
    installed: Installed | None
    unset_keys: list[str]

    @property
    def readme(self) -> str:
        return readme_of(self.files)


def details(context: Context, name: str) -> Details:
    project, catalog, request = context.project, context.catalog, Request.parse(name)
    record = find_record(project, request.name)
    if record and not request.source:
        request = request._replace(source=record.source, name=record.name)
    try:
        listing = catalog.resolve(request)
    except AtomicError:
        own = find_own_tool(project, request.name)
        if not own or request.source not in (None, LOCAL_SOURCE):
            raise
        source, manifest, versions = LOCAL_SOURCE, own.manifest, [own.manifest.version]
        installed: Installed | None = Installed(manifest.version, own.path)
        shared = shared_folder_of(own.path.rpartition("/")[0])
        files = pack_folder(DiskTree(project.root), own.path, f"`{manifest.name}`", manifest.shared, shared)
    else:
        [(source, manifest, files, _)] = catalog.fetch([catalog.choose(listing, request.versions)])
        versions = catalog.source(source).versions(manifest.name)
        installed = Installed(record.version, record.path) if record and record.source == source else None
    unset = [variable.name for variable in manifest.env if not is_variable_set(project, variable.name)]
    return Details(source, manifest, files, versions, installed, unset)
