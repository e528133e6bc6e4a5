"""Which Python a project's tools will run on."""

import platform
import re
import sys
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from assembler.adapters import uv
from assembler.adapters.environment import Environment, pinned_python
from assembler.adapters.project import Project
from assembler.model.errors import UnmetNeed
from assembler.model.manifest import Manifest
from assembler.model.requirements import admits_python, python_floor, python_range, range_text


class Interpreter(NamedTuple):
    request: str
    """What to give uv as `--python`."""
    version: str | None


def choose_interpreter(
    project: Project, environment: Environment | None, project_range: SpecifierSet, tools: list[Manifest]
) -> Interpreter:
    """The project's Python, if it has one. Otherwise one that suits both it and the tools."""
    wanted = project_range
    for tool in tools:
        wanted &= python_range(tool.requires_python)
        if wanted.is_unsatisfiable():
            raise UnmetNeed(
                tool.name,
                f"Python {tool.requires_python}, and the project has {range_text(project_range)}",
                hint="Allow that version of Python in the project first.",
            )
    own = Interpreter(sys.executable, platform.python_version())
    if environment:
        interpreter = Interpreter(str(environment.python), environment.version)
    elif pin := pinned_python(project):
        interpreter = Interpreter(pin, pinned_version(pin))
    elif admits_python(wanted, platform.python_version()):
        return own
    elif not admits_python(project_range, platform.python_version()):
        return Interpreter(range_text(wanted), None)
    else:
        interpreter = Interpreter(*(uv.find_python(range_text(wanted)) or own))
    for tool in tools:
        versions = python_range(tool.requires_python)
        if interpreter.version and not admits_python(versions, interpreter.version):
            newer = f"3.{python_floor(versions)}"
            raise UnmetNeed(
                tool.name,
                f"Python {tool.requires_python}, and the project's is {interpreter.version}",
                hint=f"Give the project such a Python, for example with `uv python pin {newer}` and `uv venv`.",
            )
    return interpreter


def pinned_version(pin: str) -> str | None:
    """The version that a `.python-version` line asks for."""
    if found := re.fullmatch(r"(?:c?python[-@]?)?(\d+\.\d+(?:\.\d+)?)(?:[-+t].*)?", pin):
        return found[1]
    installed = uv.find_python(pin)
    return installed and installed[1]
