"""What `check` and `test` share: finding packages, and a Python to run each one on."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from assembler.adapters import overlay
from assembler.adapters.declarations import parse_requirement
from assembler.adapters.environment import Environment, runtime_environment
from assembler.adapters.working_copy import packages_under
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Manifest
from assembler.model.text import table
from assembler.operations.context import Context
from assembler.operations.interpreter import choose_interpreter
from assembler.operations.inventory import find_tools, require_folder

_TEST_GROUPS = ("dev", "test", "tests")


def find_packages(context: Context, targets: list[str]) -> list[Path]:
    """Each target is a package's folder, a folder that holds packages, or a tool's name. None means the project."""
    project = context.project
    if targets:
        return list(dict.fromkeys(folder for target in targets for folder in _named(context, target)))
    downloaded = [folder for name in project.records for folder in _of_tool(context, name)]
    if found := sorted({*downloaded, *packages_under(project.root)}):
        return found
    raise AtomicError("this project has no tools", hint="Make one with `atomic new NAME`, or name a package's folder.")


def optional_dependencies(document: dict[str, Any]) -> list[str]:
    extras = table(document, "project", "optional-dependencies")
    return _requirements(extras, [name for name in extras if name not in _TEST_GROUPS])


def testing_dependencies(document: dict[str, Any]) -> list[str]:
    tables = (table(document, "dependency-groups"), table(document, "project", "optional-dependencies"))
    return ["pytest", *(line for groups in tables for line in _requirements(groups, list(_TEST_GROUPS)))]


class Pythons:
    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def environment(self) -> Environment | None:
        environment = runtime_environment(self._context.project)
        return environment if environment and environment.version else None

    def for_package(self, manifest: Manifest, besides: list[str]) -> overlay.Python:
        """The project's Python if it has one, with the package's dependencies and those `besides`."""
        project, offline = self._context.project, self._context.offline
        interpreter = choose_interpreter(project, self.environment, SpecifierSet(), [manifest])
        lines = list(dict.fromkeys([*manifest.dependencies, *besides]))
        if self.environment:
            return overlay.python_over(self.environment, lines, project.root, offline=offline)
        return overlay.python_apart(interpreter.request, lines, project.root, offline=offline)


def _named(context: Context, target: str) -> list[Path]:
    path = Path(os.path.expanduser(target)).resolve()
    folder = path.parent if path.name == MANIFEST else path
    if folder.is_dir() and (found := packages_under(folder) or _plain_packages(folder)):
        return found
    # A broken manifest hides a tool's name, and `check` is what explains it.
    if by_folder := [place for place in packages_under(context.project.root) if place.name == target]:
        return by_folder
    try:
        return _of_tool(context, target)
    except AtomicError:
        if not path.exists() and Path(target).name == target:
            raise
        raise AtomicError(
            f"there is no package at {target}", hint=f"Name a folder with a {MANIFEST}, a forge, or a tool."
        ) from None


def _plain_packages(folder: Path) -> list[Path]:
    """A package needs no [tool.atomic] table, but without one it counts only where the user points."""
    places = (sorted(folder.glob(pattern + MANIFEST)) for pattern in ("", "tools/*/", "*/"))
    return [manifest.parent for manifest in next(filter(None, places), list[Path]())]


def _of_tool(context: Context, name: str) -> list[Path]:
    [tool] = find_tools(context.project, [name])
    return [require_folder(context.project, tool)]


def _requirements(groups: dict[str, Any], names: list[str]) -> list[str]:
    lines: list[str] = []
    for name in names:  # The list grows as groups include others.
        for item in groups[name] if isinstance(groups.get(name), list) else ():
            if parse_requirement(item):
                lines.append(item)
            elif isinstance(included := table(item).get("include-group"), str) and included not in names:
                names.append(included)
    return lines
