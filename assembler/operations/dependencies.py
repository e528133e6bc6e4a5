"""Keeping a project's declared dependencies in step with its tools.

A line is ours while a record lists it and the project still has it unchanged. Ours are rewritten or dropped as the
tools' needs change. Every other line is the user's, and is never touched.
"""

from collections import defaultdict

from packaging.requirements import Requirement

from assembler.adapters.declarations import CannotDeclare, Declared, parse_requirement
from assembler.adapters.declarations.detect import declarations_of
from assembler.adapters.declarations.pyproject import NewProject
from assembler.adapters.environment import project_environment, uv_environment
from assembler.adapters.processes import shell_line
from assembler.model.errors import UnmetNeed
from assembler.model.manifest import Manifest
from assembler.model.names import requirement_name
from assembler.model.plan import Mode, Notice, Plan
from assembler.model.record import Record
from assembler.model.requirements import Need, applies, lines_for, python_floor, python_range
from assembler.operations.context import Context
from assembler.operations.importers import importers
from assembler.operations.install_plan import InstallPlanner
from assembler.operations.interpreter import choose_interpreter
from assembler.operations.inventory import current_manifest


class DependencyPlanner:
    def __init__(self, context: Context, plan: Plan, tools: list[Manifest], records: dict[str, Record]) -> None:
        """`tools` are those that arrive or change, and `records` are the project's as they will be."""
        self._context, self._project, self._plan = context, context.project, plan
        self._tools, self._records = tools, records
        self._declarations = declarations_of(self._project, plan)
        is_new = isinstance(self._declarations, NewProject)
        self._environment = uv_environment(self._project) if is_new else project_environment(self._project)
        allowed = python_range(self._declarations.python_range)
        self._floor = python_floor(allowed) if self._declarations.python_range else None
        self._interpreter = choose_interpreter(self._project, self._environment, allowed, tools)

        recorded = {
            parse_requirement(line): line for record in self._project.records.values() for line in record.dependencies
        }
        self._ours: dict[str, list[str]] = defaultdict(list)
        self._theirs: dict[str, list[Declared]] = defaultdict(list)
        for declared in self._declarations.declared():
            if declared.requirement in recorded and declared.where == self._declarations.path:
                self._ours[declared.name].append(recorded[declared.requirement])
            else:
                self._theirs[declared.name].append(declared)

    def plan(self, mode: Mode, *, ensure_environment: bool) -> dict[str, Record]:
        """Add the edits and the install to the plan, and return the records with their lines brought up to date."""
        own_needs = [need for tool in self._tools for need in _needs_of(tool)]
        changed = {tool.name for tool in self._tools} | (self._project.records.keys() - self._records.keys())
        before = [record for record in self._project.records.values() if record.name in changed]
        names = {need.name for need in own_needs} | {
            requirement_name(line) for record in before for line in record.dependencies
        }
        needs = own_needs + (self._needs_of_others(changed) if names & self._ours.keys() else [])
        for need in own_needs:
            self._check_pins(need)

        lines = {name: self._lines([need for need in needs if need.name == name]) for name in sorted(names)}
        unneeded = {name for name in lines if not lines[name] and name not in {need.name for need in needs}}
        imported = self._still_imported({name for name in unneeded if self._ours.get(name)})
        add = [line for name in lines for line in lines[name] if line not in self._ours.get(name, [])]
        drop = [
            line for name in lines.keys() - imported for line in self._ours.get(name, []) if line not in lines[name]
        ]
        installer = InstallPlanner(self._context, self._plan, self._declarations, self._environment, self._interpreter)
        try:
            if add or drop:
                self._edit(add, sorted(drop), own_needs)
        except CannotDeclare as reason:
            # The user was told when these needs first came, and their own edit may be somewhere that we cannot read.
            if drop or self._has_new_needs() or (ensure_environment and installer.lacks(own_needs)):
                self._plan.todo.append(_by_hand(reason, add, sorted(drop)))
            return self._records
        user_lines = [declared for name in self._theirs for declared in self._theirs[name]]
        # Where the user's own line stands in for a URL, nobody has consented to that URL.
        approved = [need for need in own_needs if not need.requirement.url or " @ " in "".join(lines[need.name])]
        installer.plan(approved, user_lines, run=mode is Mode.INSTALL, ensure_environment=ensure_environment)
        return self._updated_records(lines, needs, changed)

    def _needs_of_others(self, changed: set[str]) -> list[Need]:
        others = [record for record in self._records.values() if record.name not in changed]
        manifests = [current_manifest(self._project, record)._replace(name=record.name) for record in others]
        return [need for manifest in manifests for need in _needs_of(manifest)]

    def _applying(self, need: Need) -> list[Declared]:
        python = self._interpreter.version
        lines = self._theirs.get(need.name, [])
        return [line for line in lines if applies(line.requirement, python) or not applies(need.requirement, python)]

    def _check_pins(self, need: Need) -> None:
        for line in self._applying(need) if applies(need.requirement, self._interpreter.version) else ():
            if not line.admits(need.requirement.specifier):
                [wanted] = lines_for([need], None)
                raise UnmetNeed(
                    need.tool,
                    f"{wanted}, but {line.where} has {line.requirement}",
                    hint=f"Loosen that pin, or use --no-deps to take the files and see to {need.name} yourself.",
                )

    def _lines(self, needs: list[Need]) -> list[str]:
        def is_met(need: Need) -> bool:
            lines = [line.requirement for line in self._applying(need) if not line.is_constraint]
            return bool(lines) and need.requirement.extras <= {extra for line in lines for extra in line.extras}

        return lines_for([need for need in needs if not is_met(need)], self._floor)

    def _still_imported(self, names: set[str]) -> set[str]:
        """Those of `names` that some code in the project imports. Their lines become the user's."""
        found = importers(self._project, self._plan, {name: self._modules_of(name) for name in names})
        self._plan.notes += [
            Notice(f"{name} stays declared, because {path} imports it") for name, path in found.items()
        ]
        return set(found)

    def _modules_of(self, name: str) -> set[str]:
        installed = self._environment.modules_of(name) if self._environment else set()
        return installed or {name, name.removeprefix("python_"), name.removeprefix("py")}

    def _edit(self, add: list[str], drop: list[str], needs: list[Need]) -> None:
        plan, declarations = self._plan, self._declarations
        if isinstance(declarations, NewProject):
            version = self._interpreter.version or f"3.{max(need.python_floor for need in needs)}"
            declarations.python_floor = ".".join(version.split(".")[:2])
            declarations.taken_names = {need.name for need in needs}
        declarations.edit(add, list(map(Requirement, drop)))
        plan.declared, plan.dropped = add, drop
        plan.needs_consent += [f"install {line}" for line in add if Requirement(line).url]
        if self._floor is not None and any(self._floor < need.python_floor for need in needs) and add:
            plan.notes.append(
                Notice(
                    "the project allows older Pythons than these tools do, so their lines have a python_version marker"
                )
            )

    def _has_new_needs(self) -> bool:
        known = self._project.records
        return any(
            tool.name not in known
            or set(tool.dependencies) - set(current_manifest(self._project, known[tool.name]).dependencies)
            for tool in self._tools
        )

    def _updated_records(self, lines: dict[str, list[str]], needs: list[Need], changed: set[str]) -> dict[str, Record]:
        needed = {(need.tool, need.name) for need in needs}
        known = {need.tool for need in needs} | changed
        records = dict(self._records)
        for name in known & records.keys():
            kept = [line for line in records[name].dependencies if requirement_name(line) not in lines]
            current = [line for dependency in lines if (name, dependency) in needed for line in lines[dependency]]
            records[name] = records[name]._replace(dependencies=tuple(sorted([*kept, *current])))
        return records


def _by_hand(reason: CannotDeclare, add: list[str], drop: list[str]) -> Notice:
    steps = [f"Drop {'  '.join(drop)}."] if drop else []
    if add:
        steps.append(f"Declare these yourself, and install them: {shell_line(['pip', 'install', *add])}")
    return Notice(f"the dependencies were not changed: {reason}", " ".join(steps))


def _needs_of(tool: Manifest) -> list[Need]:
    floor = python_floor(python_range(tool.requires_python))
    return [Need(tool.name, need, floor) for need in map(parse_requirement, tool.dependencies) if need]
