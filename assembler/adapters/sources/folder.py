"""A forge as its authors keep it: package folders, and `shared/`."""

import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from assembler.adapters.packing import DiskTree, Tree, join, manifest_bytes, pack_folder
from assembler.adapters.sources import match_name
from assembler.model.errors import AtomicError
from assembler.model.index import Listing
from assembler.model.manifest import MANIFEST, Manifest, Package, checked, parse_manifest
from assembler.model.names import normalize
from assembler.model.text import decode


def shared_folder_of(tools_path: str) -> str:
    """`shared/` lies beside `tools/`, or beside the packages where they are at the top."""
    return join(posixpath.dirname(tools_path), "shared")


class TreeSource:
    """The packages of a tree, wherever the tree is kept."""

    versions_are_fixed = False
    revision = ""

    def __init__(self, name: str, tools_path: str) -> None:
        self.name = name
        self.stale: AtomicError | None = None
        self.faults: list[AtomicError] = []
        self._given_tools_path = tools_path
        self._texts: dict[str, bytes] = {}
        self._manifests: dict[str, Manifest] = {}

    def open_tree(self) -> Tree:
        raise NotImplementedError

    def connect(self) -> None:
        self.tree = self.open_tree()
        is_forge = "tools" in self.tree.children("") and MANIFEST not in self.tree.children("tools")
        self.tools_path = self._given_tools_path or ("tools" if is_forge else "")

    def listings(self) -> list[Listing]:
        by_name, self.faults = self._by_name(self._folders.values())
        return [Listing.of(self.name, self._manifest(folder)) for folder in by_name.values()]

    def find(self, name: str) -> list[Listing]:
        folders = [folder] if (folder := self._folder_of(name)) else self._mentioning(name).values()
        return match_name([Listing.of(self.name, self._manifest(folder)) for folder in folders], name)

    def versions(self, name: str) -> list[str]:
        manifest = self._manifest(self._folder_of(name))
        return [checked(manifest, self._label(name)).version]

    def revision_of(self, name: str, version: str) -> str:
        return self.revision

    def fetch(self, wanted: list[tuple[str, str]], advance: Callable[[], None]) -> list[Package]:
        packages = []
        for name, _ in wanted:
            folder, label = self._folder_of(name), self._label(name)
            manifest = checked(self._manifest(folder), label)
            shared = shared_folder_of(self.tools_path)
            files = pack_folder(self.tree, join(self.tools_path, folder), label, manifest.shared, shared)
            packages.append(Package(self.name, manifest, files, self.revision))
            advance()
        return packages

    @cached_property
    def _folders(self) -> dict[str, str]:
        """Folders that may hold a package, by the name that they suggest."""
        children = self.tree.children(self.tools_path)
        return {
            normalize(name): name for name in sorted(children) if children[name].kind == "folder" and name[0] != "."
        }

    def _by_name(self, folders: Iterable[str]) -> tuple[dict[str, str], list[AtomicError]]:
        found: dict[str, str] = {}
        faults = []
        for folder in folders:
            try:
                if not self._manifest_text(folder):
                    continue
                name = self._manifest(folder).name
            except AtomicError as error:
                faults.append(error)
                continue
            if name in found:
                message = f"`{found[name]}` and `{folder}` in `{self.name}` are both named `{name}`"
                faults.append(AtomicError(message, hint=f"Change the name in one {MANIFEST}."))
            if name not in found or normalize(folder) == name:
                found[name] = folder
        return found, faults

    def _folder_of(self, name: str) -> str:
        # A folder usually has its package's name, which saves reading every other manifest.
        folder = self._folders.get(name)
        if folder and self._manifest_text(folder) and self._manifest(folder).name == name:
            return folder
        return self._mentioning(name).get(name, "")

    def _mentioning(self, name: str) -> dict[str, str]:
        """Parsing is the slow part, and a manifest that lacks the word cannot have it as a name or an alias."""
        return self._by_name(folder for folder, words in self._words.items() if name in words)[0]

    @cached_property
    def _words(self) -> dict[str, str]:
        words = {}
        for folder in self._folders.values():
            with suppress(AtomicError):
                words[folder] = normalize(decode(self._manifest_text(folder)))
        return words

    def _manifest_text(self, folder: str) -> bytes:
        """Empty where the folder is no package."""
        if folder not in self._texts:
            self._texts[folder] = manifest_bytes(self.tree, join(self.tools_path, folder), self._label(folder))
        return self._texts[folder]

    def _manifest(self, folder: str) -> Manifest:
        if folder not in self._manifests:
            self._manifests[folder] = parse_manifest(self._manifest_text(folder), self._label(folder))
        return self._manifests[folder]

    def _label(self, name: str) -> str:
        return f"`{self.name}/{name}`"


class FolderSource(TreeSource):
    def __init__(self, name: str, root: Path, tools_path: str = "") -> None:
        # Given the `tools/` folder itself, its `shared/` is one level up.
        if not tools_path and root.name == "tools" and (root.parent / "shared").is_dir():
            root, tools_path = root.parent, "tools"
        super().__init__(name, tools_path)
        self._root = root

    def open_tree(self) -> Tree:
        if not (self._root / self._given_tools_path).is_dir():
            raise AtomicError(
                f"the folder of source `{self.name}` does not exist: {self._root / self._given_tools_path}",
                hint="Check the path, which `atomic sources list` shows.",
            )
        return DiskTree(self._root)
