"""`test`."""

from pathlib import Path
from typing import Literal, NamedTuple

from assembler.adapters.overlay import unmet
from assembler.adapters.working_copy import forge_around, manifest_in, shown_path
from assembler.model.manifest import MANIFEST
from assembler.model.plan import Notice
from assembler.model.text import parse_toml
from assembler.operations.authored import Pythons, testing_dependencies
from assembler.operations.context import Context

_PYTEST_FOUND_NONE = 5


class Outcome(NamedTuple):
    name: str
    path: str
    result: Literal["passed", "failed", "no tests"]


def run_tests(context: Context, pythons: Pythons, folder: Path, arguments: list[str], *, to_stderr: bool) -> Outcome:
    """One package's tests, in a process of their own, which writes to our streams."""
    manifest = manifest_in(folder)
    if not (folder / "tests").is_dir():
        return Outcome(manifest.name, shown_path(folder), "no tests")
    lacking = unmet(pythons.environment, manifest.dependencies) if pythons.environment else []
    if lacking and not forge_around(folder):
        message = f"the project lacks {', '.join(need.name for need in lacking)}, which `{manifest.name}` needs"
        context.progress.tell(Notice(message, "It is supplied for this run only. `atomic doctor` gives the fix."))
    besides = testing_dependencies(parse_toml((folder / MANIFEST).read_bytes(), MANIFEST))
    with context.progress.task("Getting the test dependencies"):
        python = pythons.for_package(manifest, besides)
    status = python.run_pytest(folder, arguments, context.project.root, to_stderr=to_stderr)
    failure: Literal["failed", "no tests"] = "no tests" if status == _PYTEST_FOUND_NONE else "failed"
    return Outcome(manifest.name, shown_path(folder), failure if status else "passed")
