"""Where a tool goes in a project, and what it is called from there."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from assembler.adapters.environment import Environment, project_environment
from assembler.adapters.layout import builds_a_package, discovers_top_level, package_folder
from assembler.adapters.packing import join
from assembler.adapters.project import PYPROJECT, Project
from assembler.adapters.settings import SETTINGS
from assembler.adapters.toml_edit import edit_toml
from assembler.model.errors import AtomicError
from assembler.model.manifest import Manifest, entry_of
from assembler.model.names import is_module_name, requirement_name
from assembler.model.plan import Notice, Plan
from assembler.model.snapshot import File, Snapshot, parents, path_fault
from assembler.operations.project_build import UNDISCOVERED, check_outside_package, check_wheel, exclude_from_workspace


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
            return UNDISCOVERED if discovers_top_level(project) else ""
        beside_module = (project.root / self._package / "tools.py").exists()
        return f"{self._package}/{'forge_tools' if beside_module else 'tools'}"

    def module_of(self, folder: str) -> str:
        """The dotted name that imports `folder`."""
        return folder.removeprefix(self._import_root(folder)).lstrip("/").replace("/", ".")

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
        exclude_from_workspace(self._project, plan, place)
        if self._package and folder.startswith(f"{self._package}/"):
            check_wheel(self._project, plan, self._package, folder, files, self.module_of)
        elif builds_a_package(self._project):
            check_outside_package(self._project, plan, self._package, folder)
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

    def _remember(self, plan: Plan) -> None:
        def set_folder(document: Any) -> None:
            document["tools-dir"] = self.parent or "."

        if not edit_toml(plan, SETTINGS, set_folder):
            plan.notes.append(
                Notice(f"{SETTINGS} could not be edited", f'Add `tools-dir = "{self.parent}"` at its top.')
            )
