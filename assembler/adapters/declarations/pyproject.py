"""`project.dependencies`."""

import json
import re
from typing import Any

from packaging.requirements import Requirement

from assembler.adapters.declarations import CannotDeclare, Declared, parse_all, parse_requirement
from assembler.adapters.project import PYPROJECT, Project
from assembler.adapters.toml_edit import edit_toml
from assembler.model.plan import Plan
from assembler.model.text import table

UNSAFE_LAYOUT = f"{PYPROJECT} is laid out in a way that atomic cannot edit safely"


class ProjectTable:
    path = PYPROJECT

    def __init__(self, project: Project, plan: Plan) -> None:
        self._pyproject = project.pyproject
        self._plan = plan
        self.python_range = str(table(project.pyproject, "project").get("requires-python", ""))

    def declared(self) -> list[Declared]:
        lines = table(self._pyproject, "project").get("dependencies")
        constraints = table(self._pyproject, "tool", "uv").get("constraint-dependencies")
        return parse_all(lines, lambda requirement: Declared(requirement, PYPROJECT)) + parse_all(
            constraints, lambda requirement: Declared(requirement, PYPROJECT, is_constraint=True)
        )

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        def change(document: Any) -> None:
            lines = document["project"].setdefault("dependencies", [])
            is_styled = type(lines) is not list
            if is_styled and add and lines.as_string() == "[]":
                lines.multiline(True)
            lines.extend(add)
            for position in reversed(range(len(lines))):
                if parse_requirement(lines[position]) in drop:
                    del lines[position]
            if is_styled and not lines.as_string().strip("[]\n\t "):
                document["project"]["dependencies"] = []

        if not edit_toml(self._plan, PYPROJECT, change):
            raise CannotDeclare(UNSAFE_LAYOUT)


class NewProject:
    """A folder that is not a Python project yet."""

    path = PYPROJECT
    python_range = ""

    def __init__(self, project: Project, plan: Plan) -> None:
        self._folder_name = project.root.name
        self._plan = plan
        self.python_floor = ""
        self.taken_names: set[str] = set()

    def declared(self) -> list[Declared]:
        return []

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        name = re.sub("[^a-z0-9]+", "-", self._folder_name.lower()).strip("-") or "agent"
        # uv refuses a project that has the name of one of its dependencies.
        if name.replace("-", "_") in self.taken_names:
            name += "-project"
        lines = "".join(f"    {json.dumps(line)},\n" for line in add)
        self._plan.write_text(
            PYPROJECT,
            f'[project]\nname = "{name}"\nversion = "0.1.0"\nrequires-python = ">={self.python_floor}"\n'
            f"dependencies = [\n{lines}]\n",
        )
