"""Deciding how declared dependencies get into the project's environment."""

import re

from assembler.adapters import uv
from assembler.adapters.declarations import Declarations, Declared
from assembler.adapters.declarations.pyproject import NewProject, ProjectTable
from assembler.adapters.environment import Environment, manager_of, pinned_python, uv_environment_folder
from assembler.adapters.processes import shell_line
from assembler.model.names import normalize
from assembler.model.plan import Install, Notice, Plan
from assembler.model.requirements import Need, applies, lines_for, marker_text
from assembler.operations.context import Context
from assembler.operations.interpreter import Interpreter, pinned_version


class InstallPlanner:
    def __init__(
        self,
        context: Context,
        plan: Plan,
        declarations: Declarations,
        environment: Environment | None,
        interpreter: Interpreter,
    ) -> None:
        self._project, self._plan, self._declarations = context.project, plan, declarations
        self._environment, self._interpreter = environment, interpreter
        self._lock_file = self._project.relative(self._project.uv_root / "uv.lock")
        self._lock = self._project.read(self._lock_file)

    def plan(self, needs: list[Need], user_lines: list[Declared], *, run: bool, ensure_environment: bool) -> None:
        """`ensure_environment` asks for an install even where nothing was declared and no environment exists."""
        plan, environment = self._plan, self._environment
        needs = [need for need in needs if applies(need.requirement, self._interpreter.version)]
        is_edited = bool(plan.declared or plan.dropped)
        is_lacking = (environment or ensure_environment) and self.lacks(needs)
        if self._declarations.path.endswith(".in") and is_edited:
            compiled = self._declarations.path.removesuffix(".in") + ".txt"
            plan.todo.append(Notice(f"{compiled} is out of date", f"Compile it again from {self._declarations.path}."))
        if manager := manager_of(self._project):
            if is_edited or (environment and is_lacking):
                command = (
                    "poetry lock && poetry install" if manager == "poetry" else "pdm lock --update-reuse && pdm install"
                )
                self._leave_to_user(f"this project is managed by {manager}", command, is_urgent=run and bool(needs))
            return
        if plan.declared or is_lacking:
            syncs = self._lock or isinstance(self._declarations, NewProject)
            syncs = syncs or (isinstance(self._declarations, ProjectTable) and not environment)
            install = self._sync(needs) if syncs else self._pip_install(needs, user_lines)
        elif plan.dropped and self._lock:
            install = Install([["lock", "--python", self._interpreter.request]], "uv lock", self._lock_file)
        else:
            return
        if not run:
            self._leave_to_user("nothing was installed", install.by_hand, is_urgent=False)
        elif obstacle := self._obstacle(syncs=bool(install.lock_file)):
            self._leave_to_user(obstacle, install.by_hand, is_urgent=True)
        elif install.commands:
            plan.install = install

    def lacks(self, needs: list[Need]) -> bool:
        wanted = (need.requirement for need in needs if applies(need.requirement, self._interpreter.version))
        return not all(self._environment and self._environment.meets(requirement) for requirement in wanted)

    def _sync(self, needs: list[Need]) -> Install:
        # The user's range may be wide enough for the tool while the locked version is too old for it.
        locked = re.findall(
            r'^name = "(.+)"\r?\nversion = "(.+)"', self._lock.data.decode() if self._lock else "", re.M
        )
        upgrades = set()
        for need in needs:
            versions = [version for name, version in locked if normalize(name) == need.name]
            if versions and not any(need.requirement.specifier.filter(versions, prereleases=True)):
                upgrades.add(f"--upgrade-package={need.requirement.name}{need.requirement.specifier}")
        command = ["sync", "--inexact", *sorted(upgrades)]
        folder = uv_environment_folder(self._project)
        return Install(
            [[*command, "--python", self._interpreter.request]],
            shell_line(["uv", *command]),
            self._lock_file,
            new_environment=None if folder.exists() else folder,
        )

    def _pip_install(self, needs: list[Need], user_lines: list[Declared]) -> Install:
        names = sorted({need.name for need in needs})
        lines = [line for name in names for line in lines_for([need for need in needs if need.name == name], None)]
        # Without these, uv would be free to upgrade what the user has pinned.
        pins = tuple(
            f"{pin.name}{pin.specifier}" + (f"; {marker_text(pin)}" if pin.marker else "")
            for pin in (line.requirement for line in user_lines)
            if pin.specifier
        )
        by_hand = shell_line(["uv", "pip", "install", *lines])
        if not lines:
            return Install([], by_hand)
        environment, folder = self._environment, uv_environment_folder(self._project)
        target = ["pip", "install", "--python", str(environment.python if environment else folder)]
        wanted = [line for line in user_lines if not line.is_constraint and not line.requirement.url]
        # Naming what the user has installed makes uv keep their packages working with what it changes.
        present = [line.name for line in wanted if environment and line.name in environment.installed]
        others = [str(line.requirement) for line in wanted if line.name not in present]
        trial = [*target, "--dry-run", "--no-build", *lines, *present, *others] if others else None
        install = Install([[*target, *lines, *present]], by_hand, constraints=pins, trial=trial)
        if environment:
            return install
        if others:
            self._plan.notes.append(Notice(f"the new {folder.name} gets the tools' dependencies, and not yet your own"))
        create = ["venv", "--no-project", "--python", self._interpreter.request, str(folder)]
        return install._replace(
            commands=[create, *install.commands], by_hand=f"uv venv && {by_hand}", new_environment=folder
        )

    def _obstacle(self, *, syncs: bool) -> str | None:
        """Why uv would delete the environment and make another."""
        environment, folder = self._environment, uv_environment_folder(self._project)
        if not environment:
            is_taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
            return f"{folder.name} exists but is not an environment" if is_taken else None
        if not environment.version:
            return f"the Python of {environment.folder.name} is gone"
        pin = pinned_python(self._project) if syncs else None
        wanted = pin and pinned_version(pin)
        if wanted and not all(a == b for a, b in zip(wanted.split("."), environment.version.split("."), strict=False)):
            return (
                f"uv would replace {environment.folder.name}, which has Python {environment.version}, to get {wanted}"
            )
        return None

    def _leave_to_user(self, reason: str, command: str, *, is_urgent: bool) -> None:
        (self._plan.todo if is_urgent else self._plan.notes).append(Notice(reason, uv.finishing_hint(command)))
