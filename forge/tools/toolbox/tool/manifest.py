"""What a package's `pyproject.toml` says about its tool."""

import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Manifest:
    name: str
    entry_module: str = ""
    entry_name: str = ""
    # True of every tool that the package gives.
    labels: dict[str, Any] = field(default_factory=dict)
    # True of its entry alone.
    guidance: dict[str, Any] = field(default_factory=dict)


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / "pyproject.toml"
    if not path.is_file():
        return None
    data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    project, atomic = data.get("project", {}), data.get("tool", {}).get("atomic", {})
    module, _, name = atomic.get("entry", "").partition(":")
    authors = ", ".join(author["name"] for author in project.get("authors", ()) if "name" in author)
    labels = {
        "category": atomic.get("category"),
        "tags": atomic.get("tags", ()),
        "version": project.get("version"),
        "author": authors or None,
    }
    guidance = {key.replace("-", "_"): atomic.get(key, ()) for key in ("examples", "usage-notes", "limitations")}
    return Manifest(project.get("name", folder.name), module, name, labels, guidance)


def manifest_of(cls: type) -> Manifest | None:
    """The manifest that has this class as its entry, so that a tool is described alike however it is registered."""
    module = sys.modules.get(cls.__module__)
    source = getattr(module, "__file__", None)
    for folder in Path(source).parents[:2] if source else ():
        manifest = read_manifest(folder)
        if manifest and manifest.entry_name == cls.__name__:
            return manifest
    return None
