"""The Python environment that a project's tools run in."""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assembler.adapters.disk import read_file
from assembler.adapters.processes import capture
from assembler.adapters.project import Project, upward
from assembler.model.names import normalize
from assembler.model.text import decode, table

if TYPE_CHECKING:
    from packaging.requirements import Requirement


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scripts = folder / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> Path:
        if os.name != "nt":
            return self.scripts / "python"
        return (self.scripts if (self.folder / "pyvenv.cfg").exists() else self.folder) / "python.exe"

    @cached_property
    def version(self) -> str | None:
        """The interpreter's version, or None if it is gone."""
        if not self.python.exists():
            return None
        if found := re.search(r"^version(?:_info)? *= *(\d+\.\d+(\.\d+)?)", _text(self.folder / "pyvenv.cfg"), re.M):
            return found[1]
        return version_of(self.python)

    @cached_property
    def site_packages(self) -> list[Path]:
        return [*self.folder.glob("lib/python3*/site-packages"), *self.folder.glob("Lib/site-packages")]

    @cached_property
    def installed(self) -> dict[str, str]:
        """Versions by normalized name."""
        return {name: folder.stem.partition("-")[2] for name, folder in self._distributions.items()}

    def meets(self, requirement: "Requirement") -> bool:
        version = self.installed.get(normalize(requirement.name))
        return bool(version and requirement.specifier.contains(version, prereleases=True))

    def modules_of(self, distribution: str) -> set[str]:
        folder = self._distributions.get(normalize(distribution))
        return set(re.findall(r"^(\w+)(?:/|\.py,)", _text(folder / "RECORD"), re.M)) if folder else set()

    def has_module(self, name: str) -> bool:
        return any((site / name).is_dir() or (site / f"{name}.py").exists() for site in self.site_packages)

    def runs(self, code: str, stdin: bytes = b"") -> bool:
        return self.python.exists() and capture([str(self.python), "-I", "-c", code], stdin=stdin).returncode == 0

    @cached_property
    def _distributions(self) -> dict[str, Path]:
        folders = (folder for site in self.site_packages for folder in site.glob("*.dist-info"))
        return {normalize(folder.name.partition("-")[0]): folder for folder in folders}


def manager_of(project: Project) -> str | None:
    """`poetry` or `pdm`, where one of them and not uv owns the lock file and the environment."""
    for manager in ("poetry", "pdm"):
        if (project.root / f"{manager}.lock").exists():
            return manager
    if (project.uv_root / "uv.lock").exists():
        return None
    backend = str(table(project.pyproject, "build-system").get("build-backend", ""))
    if "poetry" in table(project.pyproject, "tool") or backend.startswith("poetry"):
        return "poetry"
    return "pdm" if "pdm" in table(project.pyproject, "tool") or (project.root / ".pdm-python").exists() else None


def uv_environment_folder(project: Project) -> Path:
    return project.uv_root / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv")


def uv_environment(project: Project) -> Environment | None:
    """The environment that `uv sync` fills, if it exists."""
    return _existing(uv_environment_folder(project))


def project_environment(project: Project) -> Environment | None:
    """uv's own where there is a `uv.lock`. Otherwise the active one, else the local one."""
    if (project.uv_root / "uv.lock").exists():
        return uv_environment(project)
    in_conda_project = os.environ.get("CONDA_DEFAULT_ENV") != "base"
    active = os.environ.get("VIRTUAL_ENV") or (os.environ.get("CONDA_PREFIX") if in_conda_project else None)
    folders = [
        *([Path(active)] if active else []),
        uv_environment_folder(project),
        project.root / "venv",
        project.root / "env",
    ]
    return next(filter(None, map(_existing, folders)), None)


def runtime_environment(project: Project) -> Environment | None:
    """Like `project_environment`, but also asks Poetry, which keeps its environments elsewhere and is slow."""
    environment = project_environment(project)
    if not environment and manager_of(project) == "poetry" and (poetry := shutil.which("poetry")):
        folder = capture([poetry, "env", "info", "--path"], cwd=project.root).stdout.strip()
        return _existing(Path(os.fsdecode(folder))) if folder else None
    return environment


def pinned_python(project: Project) -> str | None:
    """What `UV_PYTHON` or the nearest `.python-version` asks for."""
    if request := os.environ.get("UV_PYTHON"):
        return request
    for folder in upward(project.root):
        if found := re.search(r"^[ \t]*([^#\s]\S*)", _text(folder / ".python-version"), re.M):
            return found[1]
        if folder == project.uv_root:
            break
    return None


def version_of(python: Path | str) -> str | None:
    found = re.search(rb"\d+\.\d+\.\d+", capture([str(python), "-V"]).stdout)
    return found[0].decode() if found else None


def is_variable_set(project: Project, name: str) -> bool:
    """In the process's environment, or in the project's `.env`."""
    pattern = rf"^[ \t]*(export +)?{re.escape(name)}[ \t]*=[ \t]*[\"']?[^\s\"'#]"
    return bool(os.environ.get(name) or re.search(pattern, _text(project.root / ".env"), re.M))


def _existing(folder: Path) -> Environment | None:
    return Environment(folder) if (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists() else None


def _text(path: Path) -> str:
    file = read_file(path)
    return decode(file.data) if file else ""
