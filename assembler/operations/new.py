"""`new`."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from assembler.adapters.disk import read_file
from assembler.adapters.packing import join
from assembler.adapters.processes import shell_line
from assembler.adapters.project import REQUIREMENTS
from assembler.adapters.templates import load_template
from assembler.adapters.toml_edit import edited_toml, subtable
from assembler.adapters.working_copy import Forge, forge_around, read_package, shown_path
from assembler.model.conformance.layout import module_file, requirements_text
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Manifest, Package, entry_of, manifest_of
from assembler.model.names import Request, requirement_name
from assembler.model.plan import Mode, Notice, Plan
from assembler.model.record import Record
from assembler.model.renaming import ToolName, as_one_line, renamed
from assembler.model.snapshot import File, Snapshot
from assembler.model.text import decode, plain, table
from assembler.operations.context import Context
from assembler.operations.draft import Draft
from assembler.operations.inventory import local_tools

FIRST_VERSION = "0.1.0"


class Wish(NamedTuple):
    name: str
    template: str = "simple"
    origin: str | None = None
    """A forge's tool to start from, in place of the template."""
    description: str = ""
    category: str = ""


class Destination(NamedTuple):
    context: Context
    forge: Forge | None
    directory: str | None


def find_destination(context: Context, directory: str | None = None) -> Destination:
    """The forge that the user stands in, or else the project."""
    root, here = context.project.root, Path.cwd()
    forge = forge_around(here if here.is_relative_to(root) else root)
    if not forge or (directory is not None and Path(directory).resolve() != forge.tools):
        return Destination(context, None, directory)
    if not forge.root.is_relative_to(root):
        context = Context(forge.root, context.progress, offline=context.offline)
    return Destination(context, forge, None)


def plan_new(destination: Destination, wish: Wish, mode: Mode = Mode.INSTALL) -> Plan:
    context, forge, directory = destination
    name, draft = ToolName.parse(wish.name), Draft(context, "new", directory)
    folder = (
        context.project.relative(forge.tools / name.package) if forge else join(draft.placement.parent, name.package)
    )
    start = _fetch(context, wish.origin) if wish.origin else load_template(wish.template)
    _refuse_taken(destination, name.package, folder, start.manifest)

    files = renamed(start.files, start.manifest, name, as_one_line(wish.description))
    files[MANIFEST] = _new_manifest(files, start.manifest, name, wish, _shared_with(forge, start))
    manifest = manifest_of(files, f"`{name.package}`")
    files[REQUIREMENTS] = File(requirements_text(manifest).encode())

    if not forge:
        draft.placement.prepare(draft.plan, folder, manifest, files)
    draft.change_files(folder, {}, files)
    # The user's own tool gets no record: this one serves only while the plan is made.
    record = Record(manifest.name, "", manifest.version, "", folder)
    draft.report(record, "created", manifest, files)
    if start.source and not forge:
        draft.records[manifest.name] = record
        draft.add_required(Package(start.source, manifest, files))
        del draft.records[manifest.name]
    elif manifest.requires:
        draft.plan.notes.append(Notice(f"it needs {', '.join(manifest.requires)} beside it"))
    if forge:
        draft.plan.summary = f"Adding to the forge in {forge.root}:"
        draft.plan.tools[0] = draft.plan.tools[0]._replace(import_line="", missing_keys=())
    return draft.finish(Mode.SKIP if forge else mode, ensure_environment=True)


def next_steps(destination: Destination, plan: Plan) -> tuple[str, list[str]]:
    """The file to edit, and the commands to try."""
    tool = plan.tools[0]
    _, manifest, files, _ = read_package(folder := destination.context.project.root / tool.path)
    main = module_file(files, entry_of(manifest, files).partition(":")[0]) or ""
    commands = [["atomic", "test", tool.name], ["atomic", "check", tool.name]]
    if manifest.examples and not destination.forge:
        values = manifest.examples[0].input.items()
        pairs = [
            f"{key}={value if isinstance(value, str) else json.dumps(value, default=str)}" for key, value in values
        ]
        commands.insert(0, ["atomic", "run", tool.name, *pairs])
    return shown_path(folder / main), list(map(shell_line, commands))


def _fetch(context: Context, name: str) -> Package:
    catalog, request = context.catalog, Request.parse(name)
    return catalog.fetch([catalog.choose(catalog.resolve(request), request.versions)])[0]


def _refuse_taken(destination: Destination, name: str, folder: str, start: Manifest) -> None:
    project, hint = destination.context.project, "Choose another name."
    if os.path.lexists(project.root / folder):
        raise AtomicError(f"{folder} already exists", hint="Choose another name, or move that away.")
    if folder in ("src", "tests", "tools"):
        raise AtomicError(f"{folder}/ would be taken for the project's own folder of that name", hint=hint)
    if name in map(requirement_name, [*start.dependencies, *start.requires, "pytest"]):
        raise AtomicError(f"`{name}` is the name of a package that the tool itself needs", hint=hint)
    # A forge's tools are downloaded to the top of other projects.
    if destination.forge and name in sys.stdlib_module_names:
        raise AtomicError(f"`{name}` would hide Python's own `{name}` module", hint=hint)
    for tool in local_tools(project):
        if name in (tool.name, *tool.manifest.aliases):
            raise AtomicError(f"`{name}` already names the tool in {tool.path}", hint=hint)


def _shared_with(forge: Forge | None, start: Package) -> list[str]:
    """The paths whose modules the forge has too. The package owns the others, so that any forge can publish it."""
    if not forge:
        return []
    theirs = {path: read_file(forge.shared / module) for path, module in start.manifest.shared.items()}
    return [path for path, file in theirs.items() if file and plain(file.data) == plain(start.files[path].data)]


def _new_manifest(files: Snapshot, old: Manifest, name: ToolName, wish: Wish, shared: list[str]) -> File:
    def change(document: Any) -> None:
        project, atomic = document["project"], subtable(document, "tool", "atomic")
        project["name"], project["version"], atomic["display-name"] = name.package, FIRST_VERSION, name.title
        for fields, key, text in ((project, "description", wish.description), (atomic, "category", wish.category)):
            if as_one_line(text):
                fields[key] = as_one_line(text)
        atomic.pop("aliases", None)
        for key, folder in (("shared", "tool/"), ("shared-tests", "tests/")):
            if modules := [Path(path).stem for path in shared if path.startswith(folder)]:
                atomic[key] = modules
            else:
                atomic.pop(key, None)
        setuptools = table(document, "tool", "setuptools")
        if isinstance(listed := setuptools.get("packages"), list):
            parts = (str(package).partition(".") for package in listed)
            setuptools["packages"] = [
                (name.package if top == old.name else top) + dot + rest for top, dot, rest in parts
            ]

    text = edited_toml(decode(files[MANIFEST].data), change)
    if text is None:
        raise AtomicError(
            f"the {MANIFEST} of `{old.name}` is laid out in a way that atomic cannot edit safely",
            hint="Give it plain [project] and [tool.atomic] tables.",
        )
    return File(text.encode())
