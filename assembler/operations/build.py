"""`forge build`: packages become static files. Nothing in them is run."""

import hashlib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from filelock import BaseFileLock, FileLock
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from assembler.adapters.disk import read_file
from assembler.adapters.home import user_folder
from assembler.adapters.sources.built import BuiltFolderSource, is_intact
from assembler.adapters.sources.folder import FolderSource
from assembler.model import archive, limits
from assembler.model.errors import AtomicError
from assembler.model.index import INDEX, Listing, Release, dump_index
from assembler.model.manifest import MANIFEST, Package
from assembler.model.plan import Notice, Plan
from assembler.model.snapshot import refusal
from assembler.operations.catalogue_site import site_files, tool_page
from assembler.operations.context import Context


def out_lock(out: Path) -> BaseFileLock:
    """Two builds into one folder would each write an index that lacks the other's releases."""
    folder = user_folder("cache") / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / hashlib.sha256(bytes(out.resolve())).hexdigest()[:20])


def plan_build(context: Context, folder: Path, out: Path, title: str) -> Plan:
    folder, out = folder.resolve(), out.resolve()
    source = FolderSource(folder.name, folder)
    if not folder.is_dir():
        raise AtomicError(f"{folder} is not a folder", hint="Give the folder that holds your packages.")
    if out == folder:
        raise AtomicError("a forge cannot be built into its own folder", hint="Give --out another, such as `site`.")
    source.connect()
    wanted = [(listing.name, listing.version) for listing in source.listings()]
    if source.faults:
        raise source.faults[0]
    if not wanted:
        raise AtomicError(
            f"{folder} holds no package", hint=f"A forge holds `tools/NAME/{MANIFEST}` or `NAME/{MANIFEST}`."
        )
    site = _Site(context.new_plan("forge build"), out, title)
    with context.progress.task("Building", len(wanted)) as advance:
        for tool in wanted:
            site.add(*source.fetch([tool], lambda: advance("")))
    return site.finish()


class _Site:
    def __init__(self, plan: Plan, out: Path, title: str) -> None:
        self._plan, self._out, self._title = plan, out, title
        self._tools: dict[str, tuple[Listing, list[Release]]] = {}
        self._needs: dict[str, dict[str, str]] = {}
        self._new_releases = 0
        if (out / INDEX).exists():
            index = BuiltFolderSource("built", out).read_index()
            self._tools = {tool.name: (tool, index.releases(tool.name)) for tool in index.listings}
        elif (out / "index.html").exists() and not (out / "archives").is_dir():
            raise AtomicError(f"{out} holds a site that is not a forge", hint="Give --out a folder of its own.")

    def add(self, package: Package) -> None:
        manifest = package.manifest
        listing, releases = self._tools.get(manifest.name, (None, []))
        published = [release for release in releases if Version(release.version) == Version(manifest.version)]
        if not published or not self._is_published(package, published[0]):
            data = archive.pack(package.files, compress=True)
            if len(data) > limits.ARCHIVE_BYTES:
                raise refusal(f"`{manifest.name}`", f"it packs to more than {limits.megabytes(limits.ARCHIVE_BYTES)}")
            release = Release(manifest.version, hashlib.sha256(data).hexdigest(), len(data))
            if published and published != [release]:
                raise AtomicError(
                    f"`{manifest.name}` {manifest.version} is already published with other contents",
                    hint=f"Raise the version in its {MANIFEST}. A change to a shared module counts too.",
                )
            self._write(release.path, data)
            self._new_releases += not published
            releases = sorted({*releases, release}, key=lambda release: Version(release.version))
        # Like `download`, the listing passes over pre-releases where it can.
        if not listing or list(SpecifierSet().filter(release.version for release in releases))[-1] == manifest.version:
            listing = Listing.of("", manifest)
        versions = [release.version for release in releases]
        if listing.version == manifest.version:
            self._write(f"tools/{manifest.name}.html", tool_page(self._title, package, versions))
        self._tools[manifest.name] = (listing, releases)
        self._needs[manifest.name] = {need.name: need.versions or "" for need in manifest.required_packages()}

    def finish(self) -> Plan:
        self._check_needs()
        listings = sorted((listing for listing, _ in self._tools.values()), key=lambda listing: listing.name)
        for path, data in site_files(self._title, listings).items():
            self._write(path, data)
        index = dump_index(self._tools.values())
        if len(index) > limits.INDEX_BYTES:
            raise AtomicError(f"the index would pass {limits.megabytes(limits.INDEX_BYTES)}", hint="Split the forge.")
        # Last, so that no client reads of an archive that is not there yet.
        self._write(INDEX, index)
        if kept := sorted(self._tools.keys() - self._needs.keys()):
            self._plan.notes.append(
                Notice(f"kept from earlier builds: {', '.join(kept[:10])}{', ...' if kept[10:] else ''}")
            )
        self._plan.summary = f"{self._out}: {len(listings):,} in the catalogue, {self._new_releases:,} newly released."
        return self._plan

    def _is_published(self, package: Package, release: Release) -> bool:
        """Contents are compared, not archives: another zlib may compress the same files to other bytes."""
        file = read_file(self._out / release.path)
        return bool(file and is_intact(file.data, release) and archive.unpack(file.data, release.path) == package.files)

    def _check_needs(self) -> None:
        for name, needs in self._needs.items():
            for other, versions in needs.items():
                offered = [release.version for release in self._tools[other][1]] if other in self._tools else []
                if not list(SpecifierSet(versions).filter(offered)):
                    raise refusal(f"`{name}`", f"it needs `{other}{versions}`, which the forge does not have")
        try:
            TopologicalSorter(self._needs).prepare()
        except CycleError as error:
            circle = " -> ".join(reversed(error.args[1]))
            raise AtomicError(
                f"packages need each other in a circle: {circle}", hint="Take one out of `requires`."
            ) from None

    def _write(self, path: str, data: bytes) -> None:
        current = read_file(self._out / path)
        if not current or current.data != data:
            self._plan.outside[self._out / path] = data
