"""What `atomic new` starts from: a bundled template, or any package's folder."""

import os
from pathlib import Path

from assembler.adapters.bundled import FORGE, TEMPLATES
from assembler.adapters.packing import DiskTree, pack_folder
from assembler.adapters.working_copy import read_package
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Package, manifest_of
from assembler.model.snapshot import File

BUNDLED = {
    "simple": "pure logic",
    "api": "a REST client with a key, retries and pacing",
    "database": "read-only SQL queries",
    "file": "reads files under the path policy",
}
_PART = ".part"
"""Ends the name of a file that the template begins and `common/` finishes."""


def load_template(name_or_path: str) -> Package:
    if name_or_path.lower() in BUNDLED:
        return _bundled(name_or_path.lower())
    folder = Path(os.path.expanduser(name_or_path))
    if (folder / MANIFEST).is_file():
        return read_package(folder.resolve())
    raise AtomicError(
        f"`{name_or_path}` is neither a template nor a folder with a {MANIFEST}",
        hint=f"Give one of {', '.join(BUNDLED)}, or a package's folder.",
    )


def _bundled(name: str) -> Package:
    label = f"the template `{name}`"
    common, own = (pack_folder(DiskTree(TEMPLATES), folder, label) for folder in ("common", name))
    files = common | own
    for path in [path for path in files if path.endswith(_PART)]:
        files[path.removesuffix(_PART)] = File(files.pop(path).data + b"\n" + common[path].data)
    manifest = manifest_of(files, label)
    shared = DiskTree(FORGE / "shared").read(list(manifest.shared.values()))
    return Package("", manifest, files | dict(zip(manifest.shared, shared, strict=True)))
