"""Whether a project builds a package, and which."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from assembler.adapters.project import PYPROJECT, Project
from assembler.model.names import is_module_name, normalize
from assembler.model.text import table

_NOT_THE_PACKAGE = {"tests", "test", "docs", "examples", "scripts", "benchmarks", "tools", "forge_tools", "migrations"}


def package_folder(project: Project) -> str | None:
    """The folder of the package that the project builds, such as `src/app`."""
    if not builds_a_package(project):
        return None
    tool = table(project.pyproject, "tool")
    name = normalize(str(table(project.pyproject, "project").get("name") or table(tool, "poetry").get("name", "")))
    roots = _import_roots(tool)
    candidates = [*_named_packages(tool, roots), *(f"{root}/{name}" for root in roots if name)]
    for candidate in (PurePosixPath(candidate).as_posix() for candidate in candidates):
        folder = project.root / candidate
        is_inside = ".." not in candidate and not candidate.startswith("/")
        if is_inside and is_module_name(folder.name) and any(folder.glob("*.py")):
            return candidate
    for root in roots:
        packages = [
            project.relative(marker.parent)
            for marker in (project.root / root).glob("*/__init__.py")
            if marker.parent.name not in _NOT_THE_PACKAGE and not (marker.parent / PYPROJECT).exists()
        ]
        if len(packages) == 1:
            return packages[0]
    return None


def left_out_of_wheel(project: Project, packages: list[str]) -> tuple[str, list[str]] | None:
    """Where setuptools has an explicit list that misses some of `packages`: its key, and what to add to it."""
    setuptools = table(project.pyproject, "tool", "setuptools")
    listed = setuptools.get("packages")
    if isinstance(listed, list):
        missing = [package for package in packages if package not in listed]
        return ("`packages` under [tool.setuptools]", missing) if missing else None
    patterns = table(listed, "find").get("include", ["*"])
    if all(any(fnmatchcase(package, pattern) for pattern in patterns) for package in packages):
        return None
    return "`include` under [tool.setuptools.packages.find]", [f"{packages[0]}*"]


def discovers_top_level(project: Project) -> bool:
    """Whether setuptools guesses what to build from the root's folders, and so is misled by one more."""
    backend = str(table(project.pyproject, "build-system").get("build-backend", "setuptools"))
    is_told = table(project.pyproject, "tool", "setuptools").keys() & {"packages", "py-modules", "package-dir"}
    has_own_say = any((project.root / name).exists() for name in ("src", "setup.py", "setup.cfg"))
    return builds_a_package(project) and backend.startswith("setuptools") and not is_told and not has_own_say


def builds_a_package(project: Project) -> bool:
    tool = table(project.pyproject, "tool")
    switches = (("uv", "package"), ("poetry", "package-mode"), ("pdm", "distribution"))
    said = [table(tool, manager).get(key) for manager, key in switches]
    by_default = "build-system" in project.pyproject or "poetry" in tool or (project.root / "setup.py").exists()
    return False not in said and (True in said or by_default)


def _import_roots(tool: dict[str, Any]) -> list[str]:
    named = [
        table(tool, "uv", "build-backend").get("module-root"),
        table(tool, "setuptools", "package-dir").get(""),
        *_listed(table(tool, "setuptools", "packages", "find").get("where")),
        table(tool, "pdm", "build").get("package-dir"),
    ]
    return [*(root or "." for root in named if isinstance(root, str)), "src", "."]


def _named_packages(tool: dict[str, Any], roots: list[str]) -> list[str]:
    modules = [
        *_listed(table(tool, "uv", "build-backend").get("module-name")),
        *_listed(table(tool, "flit", "module").get("name")),
        *_listed(table(tool, "setuptools").get("packages")),
        *_listed(table(tool, "setuptools", "packages", "find").get("include")),
    ]
    poetry = [entry for entry in _listed(table(tool, "poetry").get("packages")) if isinstance(entry, dict)]
    return [
        *map(str, _listed(table(tool, "hatch", "build", "targets", "wheel").get("packages"))),
        *(f"{entry.get('from', '.')}/{entry.get('include')}" for entry in poetry),
        *(f"{root}/{str(module).rstrip('.*').replace('.', '/')}" for module in modules for root in roots),
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []
