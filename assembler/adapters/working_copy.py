"""Packages and forges as their authors keep them on disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from assembler.adapters.disk import source_folders
from assembler.adapters.packing import DiskTree, pack_folder, read_manifest
from assembler.adapters.project import REQUIREMENTS, is_tool_folder, upward
from assembler.adapters.settings import SETTINGS
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Manifest, Package, checked
from assembler.model.record import STATE


class Forge(NamedTuple):
    root: Path
    tools: Path

    @property
    def shared(self) -> Path:
        return self.root / "shared"


def shown_path(path: Path) -> str:
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def forge_around(start: Path) -> Forge | None:
    """The forge that `start` lies in, unless a project is nearer."""
    for folder in upward(start):
        is_project = any((folder / name).exists() for name in (MANIFEST, REQUIREMENTS, SETTINGS, "setup.py"))
        forge = _forge_at(folder, is_project=is_project)
        if forge and _holds(forge, start):
            return forge
        if is_project and not is_tool_folder(folder):
            break
    return None


def packages_under(folder: Path) -> list[Path]:
    """The folder itself if it is a tool, or else the tools below it. Their manifests may be broken."""
    if is_tool_folder(folder):
        return [folder]
    forge = forge_around(folder)
    found = [folder / path for path, files in source_folders(folder) if MANIFEST in files]
    return [place for place in found if is_tool_folder(place) or (forge and place.parent == forge.tools)]


def shared_folder_for(folder: Path, manifest: Manifest) -> Path | None:
    """Where the package's shared modules stand. None if it carries them, as a downloaded one does."""
    if (forge := forge_around(folder)) and forge.tools == folder.parent:
        return forge.shared
    beside = folder.parent.parent / "shared"
    return beside if any((folder / path).is_symlink() for path in manifest.shared) and beside.is_dir() else None


def manifest_in(folder: Path) -> Manifest:
    return checked(read_manifest(DiskTree(folder), "", f"`{folder.name}`"), f"`{folder.name}`")


def broken_manifests(root: Path) -> Iterator[tuple[Path, AtomicError]]:
    for folder in packages_under(root):
        try:
            manifest_in(folder)
        except AtomicError as error:
            yield (
                folder,
                AtomicError(error.message, hint=f"Correct {(folder / MANIFEST).relative_to(root).as_posix()}."),
            )


def read_package(folder: Path) -> Package:
    """The package as it would be published."""
    manifest = manifest_in(folder)
    shared = shared_folder_for(folder, manifest)
    files = pack_folder(DiskTree(folder), "", f"`{folder.name}`", manifest.shared, str(shared or ""))
    return Package("", manifest, files)


def _holds(forge: Forge, place: Path) -> bool:
    """A new project's folder that merely lies beside the forge's own is not in it."""
    inner = [folder for folder in (place, *place.parents) if folder.parent == forge.tools]
    return place in forge or place.is_relative_to(forge.shared) or any((f / MANIFEST).exists() for f in inner)


def _forge_at(folder: Path, *, is_project: bool) -> Forge | None:
    """A project's `tools/` has an `__init__.py`, and its downloads have records. A forge has neither."""
    tools = folder / "tools"
    if any((place / "__init__.py").exists() for place in (folder, tools)) or any((folder / STATE).glob("*.toml")):
        return None
    if tools.is_dir() and not (tools / MANIFEST).exists():
        children = list(tools.glob("[!.]*"))
        if any(map(is_tool_folder, children)) or (not is_project and (not children or (folder / "shared").is_dir())):
            return Forge(folder, tools)
    is_flat = not is_project and (folder / "shared").is_dir() and any(map(is_tool_folder, folder.iterdir()))
    return Forge(folder, folder) if is_flat else None
