"""Where a tool goes in a project, and what it is called from there."""

import json
import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from assembler.adapters.environment import Environment, project_environment
from assembler.adapters.layout import builds_a_package, discovers_top_level, left_out_of_wheel, package_folder
from assembler.adapters.packing import join
from assembler.adapters.project import PYPROJECT, Project
from assembler.adapters.settings import SETTINGS
from assembler.adapters.toml_edit import edit_toml
from assembler.model.errors import AtomicError
from assembler.model.manifest import Manifest, entry_of
from assembler.model.names import is_module_name, requirement_name
from assembler.model.plan import Notice, Plan
from assembler.model.snapshot import File, Snapshot, parents, path_fault

_UNDISCOVERED = "tools"
"""A top-level folder that setuptools never takes for the project's package."""


class Placement:
    def __init__(self, project: Project, chosen: str | None = None) -> None:
        """`chosen` is what the user gave as `--dir`."""
        self._project = project
        self._chosen = chosen
        self.is_chosen = chosen is not None

    @cached_property
    def parent(self) -> str:
        """The folder for new tools, relative to the project. Empty for its root."""
        project = self._project
        if self._chosen is not None:
            # Like any path on a command line it starts at the current folder, unless that is outside the project.
            start = Path.cwd() if Path.cwd().is_relative_to(project.root) else project.root
            return self._checked(start / os.path.expanduser(self._chosen.replace("\\", "/")))
        if (remembered := project.settings.tools_dir) is not None:
            return self._checked(project.root / remembered.replace("\\", "/"))
        if not self._package:
            return _UNDISCOVERED if discovers_top_level(project) else ""
        beside_module = (project.root / self._package / "tools.py").exists()
        return f"{self._package}/{'forge_tools' if beside_module else 'tools'}"

    def module_of(self, folder: str) -> str:
        """The dotted name that imports `folder`."""
        return folder.removeprefix(self._import_root(folder)).lstrip("/").replace("/", ".")

    def import_root(self, folder: str) -> Path:
        """The folder that must be on `sys.path` for `module_of(folder)` to import."""
        return self._project.root / self._import_root(folder)

    def import_line(self, folder: str, manifest: Manifest, files: Snapshot) -> str:
        module, _, name = entry_of(manifest, files).partition(":")
        package = self.module_of(folder)
        return f"from {package}.{module.removesuffix('.__init__')} import {name}" if name else f"import {package}"

    def prepare(self, plan: Plan, folder: str, manifest: Manifest, files: Snapshot) -> None:
        """Check that a new tool may stand at `folder`, and plan what the project needs for that."""
        self._refuse_virtual_root()
        self._refuse_shadowing(folder, manifest)
        root = self._import_root(folder)
        for package in parents(folder):
            is_users_namespace = self._package and f"{self._package}/".startswith(f"{package}/")
            if len(package) > len(root) and package != "src" and not is_users_namespace:
                plan.write(f"{package}/__init__.py", plan.read(f"{package}/__init__.py") or File(b""))
        place = self._project.root / folder
        if place.resolve() != place:
            plan.notes.append(Notice(f"{folder} is behind a link, and its files go to {place.resolve()}"))
        self._exclude_from_workspace(plan, place)
        if self._package and folder.startswith(f"{self._package}/"):
            self._check_wheel(plan, folder, files)
        elif builds_a_package(self._project):
            self._check_outside_package(plan, folder)
        if self.is_chosen and self.parent != self._project.settings.tools_dir:
            self._remember(plan)

    @cached_property
    def _package(self) -> str | None:
        return package_folder(self._project)

    @cached_property
    def _declared(self) -> set[str]:
        if not self._project.pyproject and not any(self._project.root.glob("requirements.*")):
            return set()
        from assembler.adapters.declarations.detect import declarations_of

        return {declared.name for declared in declarations_of(self._project, Plan("", self._project.read)).declared()}

    @cached_property
    def _environment(self) -> Environment | None:
        return project_environment(self._project)

    def _import_root(self, folder: str) -> str:
        if self._package and folder.startswith(f"{self._package}/"):
            return "src" if self._package.startswith("src/") else self._package.rpartition("/")[0]
        return "src" if self._package and self._package.startswith("src/") and folder.startswith("src/") else ""

    def _checked(self, folder: Path) -> str:
        folder = Path(os.path.normpath(folder))
        if not folder.is_relative_to(self._project.root):
            folder = folder.resolve()
        if not folder.is_relative_to(self._project.root):
            raise AtomicError(
                f"{folder} is outside the project, {self._project.root}",
                hint="Choose a folder inside it, or name another project with --project.",
            )
        parent = "" if folder == self._project.root else self._project.relative(folder)
        if parent and (path_fault(parent) or not all(map(is_module_name, self.module_of(f"{parent}/x").split(".")))):
            raise AtomicError(
                f"Python cannot import from `{parent}`",
                hint="Give --dir a folder whose name has only letters, digits and `_`, such as `tools`.",
            )
        return parent

    def _refuse_virtual_root(self) -> None:
        project, workspace = self._project, self._project.workspace
        if workspace and workspace.root == project.root and "project" not in project.pyproject:
            found = (
                path.parent for members in workspace.members for path in project.root.glob(f"{members}/{PYPROJECT}")
            )
            members = sorted(project.relative(folder) for folder in found if workspace.holds(folder))
            raise AtomicError(
                "this is the root of a uv workspace, and has no project of its own",
                hint=f"Name a member with --project: {', '.join(members) or 'it has none yet'}.",
            )

    def _refuse_shadowing(self, folder: str, manifest: Manifest) -> None:
        project, root = self._project, self._import_root(folder)
        hint = "Put it in another folder, for example with `--dir forge_tools`."
        for place in (folder, *parents(folder)):
            if project.read(f"{place}.py") and not project.read(f"{place}/__init__.py"):
                raise AtomicError(f"{place}/ would hide your own {place}.py", hint=hint)
            if project.read(place):
                raise AtomicError(f"{place} is a file, and cannot be a folder too", hint=hint)
            if any(record.path == place for record in project.records.values()) and place != folder:
                raise AtomicError(f"{place} is another tool's folder", hint=hint)
        top = self.module_of(folder).partition(".")[0]
        if top == "src" or project.read(join(root, f"{top}/__init__.py")):
            return
        if hidden := self._other_module(top, root, manifest):
            raise AtomicError(f"{join(root, top)}/ would hide {hidden}", hint=hint)

    def _other_module(self, name: str, root: str, manifest: Manifest) -> str | None:
        if name in sys.stdlib_module_names:
            return f"Python's own `{name}` module"
        if self._package and self.module_of(f"{self._package}/x").startswith(f"{name}."):
            return None if (self._project.root / root / name).is_dir() else f"your own package `{name}`"
        if not root and (self._project.read(f"src/{name}/__init__.py") or self._project.read(f"src/{name}.py")):
            return f"your own `{name}` in src/"
        needed = set(map(requirement_name, manifest.dependencies))
        if name in self._declared | needed or (self._environment and self._environment.has_module(name)):
            return f"the dependency `{name}`"
        return None

    def _exclude_from_workspace(self, plan: Plan, place: Path) -> None:
        workspace = self._project.workspace
        if not workspace or not workspace.holds(place):
            return
        path, entry = self._project.relative(workspace.root / PYPROJECT), place.relative_to(workspace.root).as_posix()

        def exclude(document: Any) -> None:
            document["tool"]["uv"]["workspace"].setdefault("exclude", []).append(entry)

        if edit_toml(plan, path, exclude):
            plan.notes.append(Notice(f"{entry} is excluded from the uv workspace, which would take it for a member"))
        else:
            hint = f'Add "{entry}" to `exclude` under [tool.uv.workspace] in {path}.'
            plan.todo.append(Notice(f"the uv workspace would take {entry} for a member", hint))

    def _check_wheel(self, plan: Plan, folder: str, files: Snapshot) -> None:
        inside = {join(folder, path.rpartition("/")[0]) for path in files if path.endswith(".py")}
        above = [place for place in parents(folder) if len(place) > len(self._package or "")]
        places = sorted(place for place in {*above, folder, *inside} if not f"{place}/".startswith(f"{folder}/tests/"))
        if missing := left_out_of_wheel(self._project, [self.module_of(place) for place in places]):
            key, entries = missing
            quoted = ", ".join(f'"{entry}"' for entry in entries)
            plan.todo.append(Notice(f"your wheel would leave out {folder}", f"In {PYPROJECT}, add to {key}: {quoted}"))

    def _check_outside_package(self, plan: Plan, folder: str) -> None:
        top, is_guessed = folder.partition("/")[0], discovers_top_level(self._project)
        better = f"{self._package}/tools" if self._package else _UNDISCOVERED
        if is_guessed and top != _UNDISCOVERED:
            raise AtomicError(
                f"setuptools would take {top}/ for the project's package, which would break its build",
                hint=f"Use `--dir {better}`.",
            )
        modules = sorted(path.stem for path in self._project.root.glob("*.py") if path.stem != "conftest")
        message = f"your wheel and its scripts may not see {top}/, which is outside the project's package"
        if is_guessed and modules and not self._package:
            lines = f'py-modules = {json.dumps(modules)} and packages.find.include = ["{top}*"]'
            notices, hint = plan.todo, f"In {PYPROJECT}, add under [tool.setuptools]: {lines}"
        else:
            notices, hint = plan.notes, f"If they need the tool, use `--dir {better}`." if self._package else ""
        if Notice(message, hint) not in notices:
            notices.append(Notice(message, hint))

    def _remember(self, plan: Plan) -> None:
        def set_folder(document: Any) -> None:
            document["tools-dir"] = self.parent or "."

        if not edit_toml(plan, SETTINGS, set_folder):
            plan.notes.append(
                Notice(f"{SETTINGS} could not be edited", f'Add `tools-dir = "{self.parent}"` at its top.')
            )
