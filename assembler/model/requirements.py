"""What tools need from Python and from other distributions, and how we write it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from assembler.model.errors import AtomicError
from assembler.model.names import normalize


class Need(NamedTuple):
    tool: str
    requirement: Requirement
    python_floor: int
    """The oldest Python 3 that the tool runs on: 11 for 3.11."""

    @property
    def name(self) -> str:
        return normalize(self.requirement.name)


def python_range(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise AtomicError(f"`{text}` is not a range of Python versions", hint='Write one such as ">=3.11".') from None


def admits_python(versions: SpecifierSet, version: str) -> bool:
    """`version` may be as short as `3.12`, which stands for any release of it."""
    if version.count(".") > 1:
        return versions.contains(version, prereleases=True)
    return not (versions & SpecifierSet(f"=={version}.*")).is_unsatisfiable()


def python_floor(versions: SpecifierSet) -> int:
    bounds = [
        Version(bound.version.removesuffix(".*")) for bound in versions if bound.operator in (">=", ">", "==", "~=")
    ]
    return max((bound.minor for bound in bounds if bound.major == 3), default=0)


def applies(requirement: Requirement, python: str | None) -> bool:
    """Whether its marker holds on this machine, under that version of Python."""
    if not requirement.marker:
        return True
    environment = {"python_version": ".".join(python.split(".")[:2]), "python_full_version": python} if python else {}
    try:
        return requirement.marker.evaluate(environment)
    except (ValueError, KeyError):
        return False


def range_text(versions: SpecifierSet) -> str:
    """Lower bounds first, and without the bounds that another makes needless."""
    bounds = sorted(
        versions, key=lambda bound: (not bound.operator.startswith(">"), bound.operator == "!=", str(bound))
    )
    for operator, tightest in ((">=", max), ("<", min)):
        if alike := [bound for bound in bounds if bound.operator == operator]:
            kept = tightest(alike, key=lambda bound: Version(bound.version))
            bounds = [bound for bound in bounds if bound.operator != operator or bound is kept]
    return ",".join(map(str, bounds))


def marker_text(requirement: Requirement) -> str:
    return str(requirement.marker or "").replace('"', "'")


def lines_for(needs: Iterable[Need], project_floor: int | None) -> list[str]:
    """The lines that meet all needs of one distribution, marked for newer Pythons if the project admits older."""
    by_marker: dict[str, list[Need]] = defaultdict(list)
    for need in needs:
        by_marker[marker_text(need.requirement)].append(need)
    return [_line(group, marker, project_floor) for marker, group in by_marker.items()]


def _line(needs: list[Need], marker: str, project_floor: int | None) -> str:
    requirements = [need.requirement for need in needs]
    versions = SpecifierSet(",".join(str(requirement.specifier) for requirement in requirements))
    urls = {requirement.url for requirement in requirements if requirement.url}
    if len(urls) > 1 or (len(set(requirements)) > 1 and versions.is_unsatisfiable()):
        wants = " and ".join(f"`{need.tool}` needs {need.requirement}" for need in needs)
        raise AtomicError(f"no version suits every tool: {wants}", hint="Update or remove one of these tools.")
    floor = min(need.python_floor for need in needs)
    if project_floor is not None and project_floor < floor:
        own = [f"({marker})" if " or " in marker else marker] if marker else []
        marker = " and ".join([*own, f"python_version >= '3.{floor}'"])
    extras = sorted({extra for requirement in requirements for extra in requirement.extras})
    line = requirements[0].name + (f"[{','.join(extras)}]" if extras else "")
    line += f" @ {urls.pop()} " if urls else range_text(versions)
    return f"{line}; {marker}" if marker else line.rstrip()
