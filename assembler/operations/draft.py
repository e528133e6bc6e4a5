"""A plan in the making, for the commands that add, change and remove tools."""

from collections.abc import Mapping

from assembler.adapters.environment import is_variable_set
from assembler.adapters.local_git import ignored_paths
from assembler.adapters.packing import join
from assembler.model import archive
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Manifest, Package
from assembler.model.names import Request
from assembler.model.plan import Mode, Notice, Plan, ToolResult
from assembler.model.record import STATE, Record, base_path, record_path
from assembler.model.snapshot import BESIDE_SUFFIX, File, Snapshot, digest, fold_case, parents
from assembler.model.text import plain
from assembler.operations.context import Context
from assembler.operations.placement import Placement

# Without this, a project's `* text` rule has git change the line endings inside a base.
_ATTRIBUTES = File(b"*.base binary\n")


class Draft:
    def __init__(self, context: Context, command: str, directory: str | None = None) -> None:
        self.context, self.project = context, context.project
        self.plan = context.new_plan(command)
        self.placement = Placement(self.project, directory)
        self.records = dict(self.project.records)
        self.manifests: dict[str, Manifest] = {}
        """The tools whose dependencies must be met."""
        self._packages: dict[str, Package] = {}
        self._resolved: set[str] = set()

    def add(self, package: Package, parent: str, pin: str = "", *, force: bool = False) -> None:
        """A tool that the project does not have yet."""
        folder = join(parent, package.manifest.name)
        self.placement.prepare(self.plan, folder, package.manifest, package.files)
        if not force:
            self._refuse_occupied(folder, package.files)
        self.overwrite(folder, {}, package.files)
        self.record(package, folder, pin, "downloaded")

    def add_required(self, package: Package, chain: tuple[str, ...] = ()) -> None:
        """The packages that `package` needs, beside it. One that is already there is never overwritten."""
        catalog, chain = self.context.catalog, (*chain, package.manifest.name)
        for request in package.manifest.required_packages():
            if request.name in chain:
                cycle = " -> ".join((*chain, request.name))
                raise AtomicError(f"packages need each other in a circle: {cycle}", hint="Tell the forge's owner.")
            if request.name in self.records:
                self._check_required(package, request)
                if request.name in self._packages and request.name not in self._resolved:
                    self.add_required(self._packages[request.name], chain)
                continue
            listing = catalog.resolve(request._replace(source=package.source))
            if listing.name != request.name:
                raise AtomicError(
                    f"`{chain[-1]}` needs `{request.name}`, which is only an alias of `{listing.name}`",
                    hint="Tell the forge's owner to use the package's name in `requires`.",
                )
            [required] = catalog.fetch([catalog.choose(listing, request.versions)])
            self.add(required, self.records[chain[-1]].path.rpartition("/")[0])
            self.add_required(required, chain)
        self._resolved.add(package.manifest.name)

    def overwrite(self, folder: str, base: Snapshot, new: Snapshot) -> None:
        """Make the tool's files exactly `new`. Whatever differs from both `base` and `new` is saved first."""
        beside = {path + BESIDE_SUFFIX: file for path, file in base.items()}
        mine = self.project.read_tool(folder, base, new, beside)
        target = {path: _as_saved(file, mine.get(path)) for path, file in new.items()}
        for path, file in mine.items():
            known = (files[path] for files in (base, new, beside) if path in files)
            if plain(file.data) not in (plain(other.data) for other in known):
                self.plan.discarded[f"{folder}/{path}"] = file
        self.change_files(folder, mine, {**dict.fromkeys(mine), **target})

    def change_files(self, folder: str, mine: Snapshot, target: Mapping[str, File | None]) -> None:
        """`mine` is what was read from the folder, and None in `target` deletes."""
        changed = [path for path, file in target.items() if file != mine.get(path)]
        self.project.refuse_links(folder, changed)
        deleted = {fold_case(path) for path in changed if target[path] is None}
        exists = (self.project.root / folder).exists()
        for path in changed:
            if exists and target[path] and path not in mine:
                self._refuse_blocked(folder, path, deleted)
            self.plan.replace(f"{folder}/{path}", mine.get(path), target[path])
        self.plan.prune.add(folder)

    def record(self, package: Package, folder: str, pin: str, action: str) -> None:
        manifest = package.manifest
        old = self.records.get(manifest.name)
        record = Record(
            manifest.name, package.source, manifest.version, digest(package.files), folder, package.revision, pin
        )
        self.records[manifest.name] = record._replace(dependencies=old.dependencies if old else ())
        self._packages[manifest.name] = package
        self.plan.write(base_path(manifest.name), File(archive.pack(package.files, compress=False)))
        self.report(record, action, manifest, package.files, old.version if old else "")

    def report(
        self, record: Record, action: str, manifest: Manifest, files: Snapshot, previous_version: str = ""
    ) -> None:
        """Put the tool in the plan's result, and have its dependencies met."""
        self.manifests[record.name] = manifest
        unset = tuple(key for key in manifest.env if key.required and not is_variable_set(self.project, key.name))
        line = self.placement.import_line(record.path, manifest, files)
        self.plan.tools.append(
            ToolResult(record.name, action, record.version, record.path, record.source, previous_version, line, unset)
        )

    def finish(self, mode: Mode, *, ensure_environment: bool = False) -> Plan:
        plan, before = self.plan, self.project.records
        removed = before.keys() - self.records.keys()
        has_needs = any(manifest.dependencies or manifest.requires_python for manifest in self.manifests.values())
        had_needs = any(before[name].dependencies for name in before.keys() & {*self.manifests, *removed})
        if mode is not Mode.SKIP and (has_needs or had_needs):
            from assembler.operations.dependencies import DependencyPlanner

            planner = DependencyPlanner(self.context, plan, list(self.manifests.values()), self.records)
            self.records = planner.plan(mode, ensure_environment=ensure_environment)
        for name in removed:
            plan.write(base_path(name), None)
            plan.write(record_path(name), None)
        for name, record in self.records.items():
            if record != before.get(name):
                plan.write_text(record_path(name), record.dump().decode())
        if self._packages and not plan.read(f"{STATE}/.gitattributes"):
            plan.write(f"{STATE}/.gitattributes", _ATTRIBUTES)
        created = [path for path, change in plan.changes.items() if change.kind == "created"]
        if ignored := ignored_paths(self.project.root, created):
            shown = ", ".join(ignored[:3]) + (f" and {len(ignored) - 3} more" if len(ignored) > 3 else "")
            plan.notes.append(Notice(f"git ignores {shown}", "Commit with `git add -f`, or a clone will lack them."))
        return plan

    def _check_required(self, package: Package, request: Request) -> None:
        record, wanted = self.records[request.name], f"`{package.source}/{request.name}` {request.versions}".rstrip()
        if record.source != package.source:
            raise AtomicError(
                f"`{package.manifest.name}` needs {wanted}, and the project has `{record.source}/{record.name}`",
                hint=f"Take that one out first, with `atomic remove {record.name}`.",
            )
        if not request.admits(record.version):
            together = f"{package.manifest.name} " if package.manifest.name in self.project.records else ""
            raise AtomicError(
                f"`{package.manifest.name}` needs {wanted}, and the project has {record.version}",
                hint=f"`atomic update {together}'{record.name}@{request.versions}'` moves it, with your edits.",
            )

    def _refuse_occupied(self, folder: str, files: Snapshot) -> None:
        if not (self.project.root / folder).is_dir():
            return
        mine = self.project.read_tool(folder, files)
        differing = [path for path, file in mine.items() if plain(file.data) != plain(files[path].data)]
        modules = [path.name for path in (self.project.root / folder).glob("*.py") if path.name not in files]
        # Files that match are adopted only as a copy of this very tool: an empty `__init__.py` matches anybody's.
        if taken := differing or modules or ([] if MANIFEST in mine else list(mine)):
            raise AtomicError(
                f"{folder} already exists, and holds your own {taken[0]}",
                hint="Choose another place with --dir, or use --force, which saves what it overwrites.",
            )

    def _refuse_blocked(self, folder: str, path: str, deleted: set[str]) -> None:
        place = self.project.root / folder / path
        inside = (
            [file.relative_to(self.project.root / folder).as_posix() for file in place.rglob("*") if file.is_file()]
            if place.is_dir()
            else []
        )
        above = [parent for parent in parents(path) if self.project.read(f"{folder}/{parent}")]
        for other in (*inside, *above):
            if fold_case(other) not in deleted and "__pycache__" not in other:
                raise AtomicError(
                    f"your {folder}/{other} is in the way of the package's {path}",
                    hint="Move it, then run the command again.",
                )


def _as_saved(file: File, mine: File | None) -> File:
    """A file that differs only in its line endings stays as it is."""
    return file._replace(data=mine.data) if mine and plain(mine.data) == plain(file.data) else file
