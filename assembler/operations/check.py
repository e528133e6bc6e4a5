"""`check`: whether a package will work wherever it is downloaded."""

import ast
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import Requirement

from assembler.adapters.disk import read_file
from assembler.adapters.environment import Environment
from assembler.adapters.parallel import in_parallel
from assembler.adapters.working_copy import manifest_in, read_package, shown_path
from assembler.model.conformance import Finding, imports, layout
from assembler.model.conformance.interface import Places, check_interface
from assembler.model.conformance.secrets import check_secrets
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST, Package, entry_of
from assembler.model.names import normalize
from assembler.model.plan import Plan
from assembler.model.requirements import python_floor, python_range
from assembler.model.text import parse_toml, plain
from assembler.operations.authored import Pythons, optional_dependencies, testing_dependencies
from assembler.operations.context import Context


class Report(NamedTuple):
    name: str
    path: str
    findings: list[Finding]


def check(context: Context, folders: list[Path]) -> list[Report]:
    pythons = Pythons(context)
    with context.progress.task("Checking", len(folders)) as advance:

        def check_one(folder: Path) -> Report:
            findings = sorted(_findings(folder, pythons), key=lambda found: (found.file, found.line or 0))
            advance(folder.name)
            return Report(folder.name, shown_path(folder), findings)

        return in_parallel(check_one, folders, os.cpu_count() or 1)


def plan_fix(context: Context, folders: list[Path]) -> Plan:
    """Write again what is derived from other files: `requirements.txt`, and copies of shared modules."""
    project, plan = context.project, context.new_plan("check --fix")
    for folder in folders:
        try:
            package = read_package(folder)
        except AtomicError:
            continue  # The check that follows reports it.
        fixed = {path: package.files[path].data for path in _stale_copies(folder, package)}
        if any(layout.check_requirements(package.manifest, package.files)):
            fixed[layout.REQUIREMENTS] = layout.requirements_text(package.manifest).encode()
        if fixed and not folder.is_relative_to(project.root):
            raise AtomicError(f"{folder} is outside the project", hint="Run the command there, or add --project.")
        project.refuse_links(project.relative(folder), list(fixed))
        for name, data in fixed.items():
            path = project.relative(folder / name)
            if name != layout.REQUIREMENTS and (copy := project.read(path)):
                plan.discarded[path] = copy
            plan.write_text(path, plain(data).decode(errors="surrogateescape"))
    return plan


def _findings(folder: Path, pythons: Pythons) -> Iterator[Finding]:
    rule, file = "manifest", MANIFEST
    try:
        manifest_in(folder)
        rule, file = "layout", ""
        package = read_package(folder)
    except AtomicError as error:
        cause = error.message.partition(" is refused: ")[2] or error.message
        yield Finding(rule, file, cause, "Correct that first: no forge can publish the package as it is.")
        return
    manifest, files = package.manifest, package.files
    document = parse_toml(files[MANIFEST].data, MANIFEST)
    yield from layout.check_layout(folder.name, manifest, files)
    yield from layout.check_manifest(document, manifest, files)
    yield from layout.check_requirements(manifest, files)
    for path in _stale_copies(folder, package):
        cause = f"it is not the forge's shared/{manifest.shared[path]}, which is what a download gets"
        yield Finding("shared", path, cause, "Make it a link to that file, or copy it with `atomic check --fix`.")
    trees, faults = _parse(package)
    yield from faults
    yield from check_secrets(trees)
    found = imports.find_imports(trees)
    yield from imports.check_relative(found, manifest, files)
    if not faults:
        yield from _findings_on_import(folder, package, document, trees, found, pythons)


def _findings_on_import(
    folder: Path,
    package: Package,
    document: dict[str, Any],
    trees: dict[str, ast.Module],
    found: list[imports.Import],
    pythons: Pythons,
) -> Iterator[Finding]:
    manifest, files = package.manifest, package.files
    module, _, class_name = (entry := entry_of(manifest, files)).partition(":")
    groups = (manifest.dependencies, optional_dependencies(document), testing_dependencies(document))

    def probe(besides: list[str]) -> tuple[dict[str, Any], list[Finding]]:
        python = pythons.for_package(manifest, ["pydantic", *besides])
        facts = python.probe(folder, entry, [example.input for example in manifest.examples])
        available = imports.Available(*(_modules_of(lines, facts["sites"]) for lines in groups))
        return facts, list(imports.check_declared(found, manifest, files, available))

    try:
        facts, undeclared = probe([])
        others = [line for line in (*groups[1], *groups[2]) if Requirement(line).name != "pytest"]
        if undeclared and others:
            # Only an installed package tells which modules it has: `pyyaml` has `yaml`.
            undeclared = probe(others)[1]
    except AtomicError as error:
        yield Finding("import", MANIFEST, error.message, error.hint)
        return
    yield from undeclared
    if module and (main := layout.module_file(files, module)):
        explained = {(finding.file, finding.line) for finding in undeclared}
        for finding in check_interface(facts, manifest, class_name, Places(trees, main)):
            if (finding.file, finding.line) not in explained:
                yield finding._replace(file=finding.file or main)


def _modules_of(lines: list[str], sites: list[str]) -> set[str]:
    environment = Environment(Path())
    environment.site_packages = list(map(Path, sites))
    names = {normalize(Requirement(line).name) for line in lines}
    return names.union(*map(environment.modules_of, names))


def _parse(package: Package) -> tuple[dict[str, ast.Module], list[Finding]]:
    trees, faults = {}, []
    may_be_newer = python_floor(python_range(package.manifest.requires_python)) > sys.version_info.minor
    for path in (path for path in package.files if path.endswith(".py")):
        try:
            trees[path] = ast.parse(package.files[path].data, path)
        except (SyntaxError, ValueError, RecursionError) as error:
            if not may_be_newer:
                cause = f"it is not valid Python: {getattr(error, 'msg', error)}"
                faults.append(Finding("syntax", path, cause, "Correct it.", getattr(error, "lineno", None)))
    return trees, faults


def _stale_copies(folder: Path, package: Package) -> list[str]:
    copies = {path: read_file(folder / path) for path in package.manifest.shared}
    return [path for path, copy in copies.items() if not copy or plain(copy.data) != plain(package.files[path].data)]
