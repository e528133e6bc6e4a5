"""The user's project: where it is, and what it holds now."""

import os
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from assembler.adapters.disk import HAS_EXECUTABLE_BIT, read_file
from assembler.adapters.settings import SETTINGS, Settings
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST
from assembler.model.record import STATE, Record, base_path, parse_record, record_path
from assembler.model.snapshot import File, Snapshot, digest, fold_case, parents
from assembler.model.text import parse_toml, table

PYPROJECT = "pyproject.toml"
REQUIREMENTS = "requirements.txt"


class Workspace(NamedTuple):
    """A uv workspace that a project is the root or a member of."""

    root: Path
    members: list[str]
    exclude: list[str]

    def holds(self, folder: Path) -> bool:
        parts = folder.relative_to(self.root).parts

        def any_matches(patterns: list[str]) -> bool:
            return any(_glob_matches(Path(pattern).parts, parts) for pattern in patterns)

        return any_matches(self.members) and not any_matches(self.exclude)


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def find(cls, named: Path | None = None) -> "Project":
        if named:
            root = Path(os.path.expanduser(named)).resolve()
            if root.exists() and not root.is_dir():
                raise AtomicError(f"{named} is not a folder", hint="Name a folder, or one that is to be made.")
            return cls(root)
        markers = (SETTINGS, STATE, PYPROJECT, REQUIREMENTS)
        found = [folder for folder in upward(Path.cwd()) if any((folder / name).exists() for name in markers)]
        projects = [folder for place, folder in enumerate(found) if not _is_tool(folder, found[place + 1 :])]
        return cls(next(iter(projects or found), Path.cwd()))

    def forget(self) -> None:
        """Drop all that was read, because another process may have changed it."""
        self.__dict__ = {"root": self.root}

    def read(self, path: str) -> File | None:
        return read_file(os.path.join(self.root, path))

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root, "project")

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return _pyproject_in(self.root)

    @cached_property
    def workspace(self) -> Workspace | None:
        for folder in upward(self.root):
            pyproject = self.pyproject if folder == self.root else _pyproject_in(folder)
            if "workspace" in table(pyproject, "tool", "uv"):
                fields = table(pyproject, "tool", "uv", "workspace")
                workspace = Workspace(folder, fields.get("members", []), fields.get("exclude", []))
                return workspace if folder == self.root or workspace.holds(self.root) else None
        return None

    @property
    def prefix_in_repository(self) -> str:
        """What git puts before the project's paths. `git apply` passes over a patch that lacks it."""
        top = upward(self.root)[-1]
        return f"{self.root.relative_to(top).as_posix()}/" if top != self.root and (top / ".git").exists() else ""

    @property
    def uv_root(self) -> Path:
        """Where uv keeps this project's lock file and environment."""
        return self.workspace.root if self.workspace else self.root

    @cached_property
    def records(self) -> dict[str, Record]:
        files = sorted((self.root / STATE).glob("[!.]*.toml"))
        return {file.stem: parse_record(file.stem, file.read_bytes()) for file in files}

    def base(self, record: Record) -> Snapshot:
        """The package as it was downloaded."""
        from assembler.model import archive

        where = base_path(record.name)
        hint = f"Take it back from git, or run `atomic download {record.name} --force`, which saves your edits first."
        file = self.read(where)
        if not file:
            raise AtomicError(f"{where} is missing", hint=hint)
        try:
            files = archive.unpack(file.data, where)
        except AtomicError:
            files = {}
        if digest(files) != record.hash:
            raise AtomicError(f"{where} does not match the hash in {record_path(record.name)}", hint=hint)
        return files

    def read_tool(self, folder: str, *packages: Snapshot) -> Snapshot:
        """Those files in a tool's folder that one of `packages` names."""
        if not (self.root / folder).is_dir():
            return {}
        named = {path: file for package in reversed(packages) for path, file in package.items()}
        found = {path: file for path in named if (file := self.read(f"{folder}/{path}"))}
        # Where case is ignored, a name that upstream changed only by case finds the same file twice.
        first_spelling: dict[str, str] = {}
        for path in [path for package in packages for path in package if path in found]:
            first = first_spelling.setdefault(fold_case(path), path)
            if first != path and path in found and (self.root / folder / first).samefile(self.root / folder / path):
                del found[path]
        if HAS_EXECUTABLE_BIT:
            return found
        return {path: file._replace(executable=named[path].executable) for path, file in found.items()}

    def refuse_links(self, folder: str, paths: list[str]) -> None:
        """Links above a tool's folder are the user's layout. One inside it is never written through."""
        places = {f"{folder}/{place}" for path in paths for place in (path, *parents(path))}
        for place in sorted({folder, *places} if paths and os.path.lexists(self.root / folder) else ()):
            if os.path.islink(os.path.join(self.root, place)):
                raise AtomicError(
                    f"{place} is a link, and atomic does not write through links in a tool",
                    hint="Put the real file or folder there, then run the command again.",
                )


def upward(start: Path) -> list[Path]:
    """`start` and the folders above it, as far as the repository's root and never the home folder."""
    home = Path.home().resolve()
    folders = []
    for folder in (start, *start.parents):
        if folder == home and folder != start:
            break
        folders.append(folder)
        if folder == home or (folder / ".git").exists():
            break
    return folders


def _pyproject_in(folder: Path) -> dict[str, Any]:
    file = read_file(folder / PYPROJECT)
    return parse_toml(file.data, str(folder / PYPROJECT)) if file else {}


def _is_tool(folder: Path, outer: list[Path]) -> bool:
    if (folder / SETTINGS).exists() or (folder / STATE).exists():
        return False
    if any((project / record_path(folder.name)).exists() for project in outer):
        return True
    return is_tool_folder(folder)


def is_tool_folder(folder: Path) -> bool:
    manifest = read_file(folder / MANIFEST)
    return manifest is not None and b"[tool.atomic" in manifest.data


def _glob_matches(pattern: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return any(_glob_matches(pattern[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and _glob_matches(pattern[1:], parts[1:])
