"""Where a project declares its dependencies, and how to edit that place."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from assembler.model.names import normalize


class Declared(NamedTuple):
    requirement: Requirement
    where: str
    alternatives: tuple[SpecifierSet, ...] = ()
    """Poetry's `a || b`, which no single requirement can say."""
    is_constraint: bool = False
    """It limits the version, but does not ask for the package."""

    @property
    def name(self) -> str:
        return normalize(self.requirement.name)

    def admits(self, versions: SpecifierSet) -> bool:
        ranges = self.alternatives or (self.requirement.specifier,)
        return any(not (own & versions).is_unsatisfiable() for own in ranges)


class CannotDeclare(Exception):
    """Says why the user must add the lines by hand."""


class Declarations(Protocol):
    path: str
    python_range: str
    """The Pythons that the project admits, where its tools resolve for all of them."""

    def declared(self) -> list[Declared]: ...

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        """Put the edit into the plan, or raise `CannotDeclare` and leave the plan as it was."""


def parse_requirement(line: Any) -> Requirement | None:
    try:
        return Requirement(line) if isinstance(line, str) else None
    except InvalidRequirement:
        return None


def parse_all(lines: Any, make: Callable[[Requirement], Declared]) -> list[Declared]:
    requirements = map(parse_requirement, lines if isinstance(lines, list) else [])
    return [make(requirement) for requirement in requirements if requirement]
