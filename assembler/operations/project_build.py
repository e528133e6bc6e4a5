"""Keeping the project's own workspace and wheel right when a tool's folder arrives."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assembler.adapters.layout import discovers_top_level, left_out_of_wheel
from assembler.adapters.packing import join
from assembler.adapters.project import PYPROJECT, Project
from assembler.adapters.toml_edit import edit_toml
from assembler.model.errors import AtomicError
from assembler.model.plan import Notice, Plan
from assembler.model.snapshot import Snapshot, parents

UNDISCOVERED = "tools"
"""A top-level folder that setuptools never takes for the project's package."""


def exclude_from_workspace(project: Project, plan: Plan, place: Path) -> None:
    workspace = project.workspace
    if not workspace or not workspace.holds(place):
        return
    path, entry = project.relative(workspace.root / PYPROJECT), place.relative_to(workspace.root).as_posix()

    def exclude(document: Any) -> None:
        document["tool"]["uv"]["workspace"].setdefault("exclude", []).append(entry)

    if edit_toml(plan, path, exclude):
        plan.notes.append(Notice(f"{entry} is excluded from the uv workspace, which would take it for a member"))
    else:
        hint = f'Add "{entry}" to `exclude` under [tool.uv.workspace] in {path}.'
        plan.todo.append(Notice(f"the uv workspace would take {entry} for a member", hint))


def check_wheel(
    project: Project, plan: Plan, package: str, folder: str, files: Snapshot, module_of: Callable[[str], str]
) -> None:
    inside = {join(folder, path.rpartition("/")[0]) for path in files if path.endswith(".py")}
    above = [place for place in parents(folder) if len(place) > len(package)]
    places = sorted(place for place in {*above, folder, *inside} if not f"{place}/".startswith(f"{folder}/tests/"))
    if missing := left_out_of_wheel(project, [module_of(place) for place in places]):
        key, entries = missing
        quoted = ", ".join(f'"{entry}"' for entry in entries)
        plan.todo.append(Notice(f"your wheel would leave out {folder}", f"In {PYPROJECT}, add to {key}: {quoted}"))


def check_outside_package(project: Project, plan: Plan, package: str | None, folder: str) -> None:
    top, is_guessed = folder.partition("/")[0], discovers_top_level(project)
    better = f"{package}/tools" if package else UNDISCOVERED
    if is_guessed and top != UNDISCOVERED:
        raise AtomicError(
            f"setuptools would take {top}/ for the project's package, which would break its build",
            hint=f"Use `--dir {better}`.",
        )
    modules = sorted(path.stem for path in project.root.glob("*.py") if path.stem != "conftest")
    message = f"your wheel and its scripts may not see {top}/, which is outside the project's package"
    if is_guessed and modules and not package:
        lines = f'py-modules = {json.dumps(modules)} and packages.find.include = ["{top}*"]'
        notices, hint = plan.todo, f"In {PYPROJECT}, add under [tool.setuptools]: {lines}"
    else:
        notices, hint = plan.notes, f"If they need the tool, use `--dir {better}`." if package else ""
    if Notice(message, hint) not in notices:
        notices.append(Notice(message, hint))
