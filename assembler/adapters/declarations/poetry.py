"""`tool.poetry.dependencies`, which has its own way to write versions."""

import re
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from assembler.adapters.declarations import CannotDeclare, Declared, parse_requirement
from assembler.adapters.declarations.pyproject import UNSAFE_LAYOUT
from assembler.adapters.project import PYPROJECT, Project
from assembler.adapters.toml_edit import edit_toml, inline_table, subtable
from assembler.model.names import normalize
from assembler.model.plan import Plan
from assembler.model.requirements import marker_text, range_text
from assembler.model.text import table


class PoetryTable:
    path = PYPROJECT

    def __init__(self, project: Project, plan: Plan) -> None:
        self._plan = plan
        self._entries = dict(table(project.pyproject, "tool", "poetry", "dependencies"))
        ranges = _ranges(str(self._entries.pop("python", "*")))
        own_range = str(ranges[0]) if len(ranges) == 1 else ""
        # Where no Python is named, Poetry resolves for all of them.
        self.python_range = own_range or str(table(project.pyproject, "project").get("requires-python", ">=2.7"))

    def declared(self) -> list[Declared]:
        return [
            declared
            for name, entry in self._entries.items()
            for case in (entry if isinstance(entry, list) else [entry])
            if (declared := _declared(name, case if isinstance(case, dict) else {"version": case}))
        ]

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        dropped = {normalize(requirement.name) for requirement in drop}
        kept = [name for name in map(normalize, self._entries) if name not in dropped]
        added = list(map(Requirement, add))
        for requirement in added:
            if normalize(requirement.name) in kept or requirement.url:
                raise CannotDeclare(f"the entry for `{requirement.name}` in Poetry's table takes your own edit")
            kept.append(normalize(requirement.name))

        def change(document: Any) -> None:
            entries = subtable(document, "tool", "poetry", "dependencies")
            for name in [name for name in entries if normalize(name) in dropped]:
                del entries[name]
            for requirement in added:
                fields = _fields(requirement)
                entries[requirement.name] = inline_table(fields, entries) if len(fields) > 1 else fields["version"]

        if not edit_toml(self._plan, PYPROJECT, change):
            raise CannotDeclare(UNSAFE_LAYOUT)


def _fields(requirement: Requirement) -> dict[str, Any]:
    fields = {
        "version": range_text(requirement.specifier) or "*",
        "extras": sorted(requirement.extras),
        "markers": marker_text(requirement),
    }
    return {key: value for key, value in fields.items() if value}


def _declared(name: str, fields: dict[str, Any]) -> Declared | None:
    ranges = _ranges(str(fields.get("version", "*")))
    pythons = _ranges(str(fields.get("python", "*")))
    conditions = [f"python_full_version {bound.operator} '{bound.version}'" for bound in pythons[0]]
    conditions = conditions if len(pythons) == 1 else []
    if markers := fields.get("markers"):
        conditions.append(f"({markers})" if conditions else markers)
    extras = f"[{','.join(fields['extras'])}]" if fields.get("extras") else ""
    line = f"{name}{extras}{ranges[0] if len(ranges) == 1 else ''}"
    requirement = parse_requirement(f"{line}; {' and '.join(conditions)}" if conditions else line)
    if not requirement:
        return None
    return Declared(requirement, PYPROJECT, ranges, is_constraint=bool(fields.get("optional")))


def _ranges(constraint: str) -> tuple[SpecifierSet, ...]:
    """Poetry's constraint as PEP 440 ranges, any of which will do."""
    try:
        return tuple(
            SpecifierSet(",".join(_bounds(*clause) for clause in re.findall(r"([\^~<>=!]*) *(\d[^\s,]*)", choice)))
            for choice in re.split(r"\|+", constraint)
        )
    except InvalidSpecifier:
        return (SpecifierSet(),)


def _bounds(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    numbers = [int(number) for number in re.split(r"[^\d.]", version)[0].strip(".").split(".")]
    if operator == "^":
        held = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    else:
        held = min(1, len(numbers) - 1)
    ceiling = ".".join(map(str, [*numbers[:held], numbers[held] + 1]))
    return f">={version.removesuffix('.*')},<{ceiling}"
