"""Puts the forge and the templates into the wheel and the sdist, through the one packing function."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]  # Its parameters differ between releases.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = Path(tempfile.mkdtemp())
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from assembler.adapters.disk import replace_file
        from assembler.adapters.packing import DiskTree, pack_folder, read_manifest

        tree = DiskTree(Path(self.root))
        folders = {folder: pack_folder(tree, folder, folder) for folder in ("forge/shared", "templates")}
        for folder in (f"forge/tools/{name}" for name in tree.children("forge/tools")):
            if "pyproject.toml" in tree.children(folder):
                shared = read_manifest(tree, folder, folder).shared
                folders[folder] = pack_folder(tree, folder, folder, shared, "forge/shared")
        for folder, files in folders.items():
            for path, file in files.items():
                replace_file(self._staging / folder / path, file)
        prefix = "assembler/bundled/" if self.target_name == "wheel" else ""
        build_data["force_include"] |= {str(folder): prefix + folder.name for folder in self._staging.iterdir()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._staging)
