"""The one packing function: a package's folder, on disk or in git, becomes a snapshot."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from assembler.adapters.disk import read_file
from assembler.model import limits
from assembler.model.manifest import MANIFEST, Manifest, parse_manifest
from assembler.model.snapshot import File, Snapshot, check_contents, refusal

_NEVER_PACKED = {
    *(".git", ".hg", ".atomic", ".venv", ".tox", ".nox", ".idea", ".vscode", ".envrc", ".DS_Store", "Thumbs.db"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage", "node_modules"),
    *("uv.lock", "poetry.lock", "pdm.lock"),
}
_BUILD_OUTPUT = {"build", "dist", "htmlcov"}
_ENV_SAMPLES = {".env.example", ".env.sample", ".env.template"}


class Node(NamedTuple):
    kind: Literal["file", "folder", "other"]
    size: int = 0


class Tree(Protocol):
    """Folders and files by forward-slash path. The empty path is the top."""

    def children(self, folder: str) -> Mapping[str, Node]: ...

    def read(self, paths: list[str]) -> list[File]: ...


class DiskTree:
    def __init__(self, root: Path) -> None:
        self._root = root

    def children(self, folder: str) -> dict[str, Node]:
        try:
            with os.scandir(os.path.join(self._root, folder)) as entries:
                return {entry.name: _node(entry.stat(follow_symlinks=False)) for entry in entries}
        except (FileNotFoundError, NotADirectoryError):
            return {}

    def read(self, paths: list[str]) -> list[File]:
        files = [read_file(os.path.join(self._root, path)) for path in paths]
        if None in files:
            raise FileNotFoundError(2, "No such file", os.path.join(self._root, paths[files.index(None)]))
        return [file for file in files if file]


def join(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder and path else folder or path


def read_manifest(tree: Tree, folder: str, package: str) -> Manifest:
    return parse_manifest(manifest_bytes(tree, folder, package), package)


def manifest_bytes(tree: Tree, folder: str, package: str) -> bytes:
    """Empty where the folder has no manifest."""
    node = tree.children(folder).get(MANIFEST)
    if not node:
        return b""
    if node.kind != "file":
        raise refusal(package, f"its {MANIFEST} is a link or a folder")
    if node.size > limits.MANIFEST_BYTES:
        raise refusal(package, f"its {MANIFEST} is larger than {limits.megabytes(limits.MANIFEST_BYTES)}")
    return tree.read([join(folder, MANIFEST)])[0].data


def pack_folder(
    tree: Tree, folder: str, package: str, shared: Mapping[str, str] | None = None, shared_folder: str = ""
) -> Snapshot:
    """The files of `folder` that belong in a package, with the `shared` ones taken from `shared_folder`."""
    nodes = _walk(tree, folder, "", package)
    origins = {path: join(folder, path) for path in nodes}
    available = tree.children(shared_folder) if shared and shared_folder else {}
    for path, name in (shared or {}).items():
        if name in available:
            nodes[path], origins[path] = available[name], join(shared_folder, name)
        elif available or path not in nodes:
            # With no shared folder at all, the package is one that was packed before and carries its copies.
            raise refusal(package, f"it needs the shared module `{name}`, which its forge does not have")
    for path, node in nodes.items():
        if node.kind != "file":
            raise refusal(package, f"`{path}` is a link or another special file")
    check_contents({path: node.size for path, node in nodes.items()}, package)
    paths = sorted(nodes)
    return dict(zip(paths, tree.read([origins[path] for path in paths]), strict=True))


def _walk(tree: Tree, top: str, below: str, package: str) -> dict[str, Node]:
    children = tree.children(join(top, below))
    if below and ("pyvenv.cfg" in children or "conda-meta" in children):
        return {}
    nodes: dict[str, Node] = {}
    for name, node in children.items():
        path = join(below, name)
        if _is_left_out(name) or (path in _BUILD_OUTPUT and node.kind == "folder"):
            continue
        descend = node.kind == "folder" and len(path) <= limits.PATH_LENGTH
        nodes |= _walk(tree, top, path, package) if descend else {path: node}
        if len(nodes) > limits.PACKAGE_FILES:
            raise refusal(package, f"it has more than {limits.PACKAGE_FILES} files")
    return nodes


def _is_left_out(name: str) -> bool:
    is_secret = name.lower() == ".env" or (name.lower().startswith(".env.") and name not in _ENV_SAMPLES)
    return is_secret or name in _NEVER_PACKED or name.endswith((".pyc", ".pyo", ".egg-info", ".swp"))


def _node(status: os.stat_result) -> Node:
    if stat.S_ISREG(status.st_mode):
        return Node("file", status.st_size)
    is_junction = getattr(status, "st_reparse_tag", 0) == getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    return Node("folder" if stat.S_ISDIR(status.st_mode) and not is_junction else "other")
