"""Which kind of project this is."""

from packaging.requirements import Requirement

from assembler.adapters.declarations import CannotDeclare, Declarations, Declared
from assembler.adapters.declarations.pyproject import NewProject, ProjectTable
from assembler.adapters.declarations.requirements_file import RequirementsFile
from assembler.adapters.project import PYPROJECT, REQUIREMENTS, Project
from assembler.model.plan import Plan
from assembler.model.snapshot import path_fault
from assembler.model.text import table

_OTHER_MANIFESTS = ("Pipfile", "environment.yml", "environment.yaml", "pixi.toml", "setup.py")


class Elsewhere:
    """Dependencies that only the user can declare."""

    def __init__(self, path: str, reason: str, python_range: str = "") -> None:
        self.path = path
        self.python_range = python_range
        self._reason = reason

    def declared(self) -> list[Declared]:
        return []

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        raise CannotDeclare(self._reason)


def declarations_of(project: Project, plan: Plan) -> Declarations:
    fields, poetry = table(project.pyproject, "project"), table(project.pyproject, "tool", "poetry")
    is_dynamic = "dependencies" in fields.get("dynamic", [])
    poetry_holds_them = table(poetry, "dependencies").keys() - {"python"} and not fields.get("dependencies")
    if poetry and (not fields or is_dynamic or poetry_holds_them):
        from assembler.adapters.declarations.poetry import PoetryTable

        return PoetryTable(project, plan)
    if is_dynamic:
        return _dynamic(project, plan, str(fields.get("requires-python", "")))
    if fields:
        return ProjectTable(project, plan)
    if project.read(REQUIREMENTS) or project.read("requirements.in"):
        return _requirements(project, plan, REQUIREMENTS)
    for name in _OTHER_MANIFESTS:
        if project.read(name):
            return Elsewhere(name, f"atomic does not edit {name}")
    if (setup := project.read("setup.cfg")) and b"[options]" in setup.data:
        return Elsewhere("setup.cfg", "atomic does not edit setup.cfg")
    if project.read(PYPROJECT):
        return Elsewhere(PYPROJECT, f"{PYPROJECT} has no [project] table")
    return NewProject(project, plan)


def _dynamic(project: Project, plan: Plan, python_range: str) -> Declarations:
    named = table(project.pyproject, "tool", "setuptools", "dynamic", "dependencies").get("file")
    hatch = table(project.pyproject, "tool", "hatch", "metadata", "hooks", "requirements_txt")
    named = named or hatch.get("files") or hatch.get("filename")
    path = str(named[0] if isinstance(named, list) else named).removeprefix("./") if named else ""
    if not path:
        return Elsewhere(PYPROJECT, "the build backend computes this project's dependencies", python_range)
    if path_fault(path) or not project.read(path):
        return Elsewhere(path, f"the dependencies come from {path}, which is not in the project", python_range)
    return _requirements(project, plan, path, python_range)


def _requirements(project: Project, plan: Plan, path: str, python_range: str = "") -> RequirementsFile:
    """The file, or the `.in` file that it is compiled from."""
    compiled, source = RequirementsFile(plan, path, python_range), path.removesuffix(".txt") + ".in"
    if project.read(source) and (compiled.is_generated or not project.read(path)):
        return RequirementsFile(plan, source, python_range)
    return compiled
