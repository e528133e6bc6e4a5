"""`doctor`: what stands between a tool and its first call. It changes nothing."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from assembler.adapters.disk import source_folders
from assembler.adapters.environment import Environment, is_variable_set, manager_of, runtime_environment
from assembler.adapters.local_git import ignored_paths
from assembler.adapters.overlay import unmet
from assembler.adapters.parallel import in_parallel
from assembler.adapters.processes import shell_line
from assembler.adapters.project import Project
from assembler.adapters.working_copy import broken_manifests, forge_around
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST
from assembler.model.plan import Mode, Plan
from assembler.model.record import base_path, record_path
from assembler.operations.context import Context, Progress
from assembler.operations.dependencies import DependencyPlanner
from assembler.operations.interpreter import choose_interpreter
from assembler.operations.inventory import LocalTool, local_tools, require_folder
from assembler.operations.use import load_package, tool_settings

_OUR_SCRIPT = b"assembler.cli.main"
_AT_ONCE = 4


class Problem(NamedTuple):
    kind: str
    tool: str
    """Empty for one that concerns no single tool."""
    cause: str
    fix: str


class Diagnosis(NamedTuple):
    environment: Environment | None
    tools: list[str]
    sources: list[str]
    problems: list[Problem]


def diagnose(context: Context) -> Diagnosis:
    project, environment = context.project, runtime_environment(context.project)
    # A forge's packages are there to be published, not called.
    tools = [tool for tool in local_tools(project) if tool.record or not forge_around(project.root / tool.path)]
    problems = [
        Problem("manifest", folder.name, error.message, error.hint) for folder, error in broken_manifests(project.root)
    ]
    for tool in tools:
        problems += _tool_problems(context, environment, tool)
    unfit = {problem.tool for problem in problems if problem.kind not in ("key", "git")}
    if environment and environment.version:
        fit = [tool for tool in tools if tool.name not in unfit and "pydantic" in environment.installed]
        problems += _load_problems(context, fit)
    problems += [*_source_problems(context), *_script_problems()]
    return Diagnosis(environment, [tool.name for tool in tools], list(context.catalog.settings), problems)


def _tool_problems(context: Context, environment: Environment | None, tool: LocalTool) -> Iterator[Problem]:
    project = context.project
    try:
        require_folder(project, tool)
    except AtomicError as error:
        yield Problem("missing", tool.name, error.message, error.hint)
        return
    try:
        choose_interpreter(project, environment, SpecifierSet(), [tool.manifest])
    except AtomicError as error:
        yield Problem("python", tool.name, error.message, error.hint)
    else:
        yield from _dependency_problems(context, environment, tool)
    for key in tool.manifest.env:
        if key.required and not is_variable_set(project, key.name):
            fix = f"Set it in the environment or in .env. {key.description}".strip()
            yield Problem("key", tool.name, f"`{tool.name}` needs {key.name}, which is not set", fix)
    code = (
        f"{tool.path}/{folder}{name}" for folder, names in source_folders(project.root / tool.path) for name in names
    )
    paths = [path for path in code if path.endswith((".py", MANIFEST))]
    paths += [record_path(tool.name), base_path(tool.name)] if tool.record else []
    if ignored := ignored_paths(project.root, paths):
        cause = f"git ignores {ignored[0]}{' and more' if ignored[1:] else ''}, so a clone will lack it"
        fix = f"Take out the rule that `git check-ignore -v {ignored[0]}` shows, or commit with `git add -f`."
        yield Problem("git", tool.name, cause, fix)


def _dependency_problems(context: Context, environment: Environment | None, tool: LocalTool) -> Iterator[Problem]:
    """The plan that a download would make, left unapplied, tells what is not declared and how to install it."""
    project, plan, name = context.project, context.new_plan("doctor"), tool.name
    try:
        DependencyPlanner(context, plan, [tool.manifest], project.records).plan(Mode.DECLARE, ensure_environment=True)
    except AtomicError as error:
        yield Problem("dependency", name, error.message, re.sub(", or use --no-deps.*", ".", error.hint))
        return
    if environment and not environment.version:
        yield Problem(
            "python", name, f"the Python of {environment.folder} is gone", "Make it again with `uv venv --clear`."
        )
        return
    lacking = list(map(str, unmet(environment, tool.manifest.dependencies))) if environment else []
    if not environment and tool.manifest.dependencies:
        cause = f"`{name}` needs {'  '.join(tool.manifest.dependencies)}, and the project has no environment"
    elif lacking:
        cause = f"`{name}` needs {'  '.join(lacking)}, which the environment lacks"
    elif plan.declared and not plan.dropped:
        cause = f"`{name}` needs {'  '.join(plan.declared)}, which the project does not declare"
    else:
        return
    yield Problem("dependency", name, cause, _install_advice(project, tool, plan))


def _install_advice(project: Project, tool: LocalTool, plan: Plan) -> str:
    manager = manager_of(project)
    if tool.record and not manager and not plan.todo:
        return f"`atomic download {tool.name}` declares and installs them, and keeps your edits."
    if MANIFEST in plan.changes and not project.read(MANIFEST):
        return f"Start a project: uv init --bare && {shell_line(['uv', 'add', *plan.declared])}"
    steps = [f"Add to the project's dependencies: {'  '.join(plan.declared)}."] if plan.declared else []
    finish = [note.hint for note in (*plan.todo, *plan.notes) if note.hint]
    return " ".join([*steps, *(finish or [f"Run `{manager or 'uv'} sync`."])])


def _load_problems(context: Context, tools: list[LocalTool]) -> list[Problem]:
    try:
        tool_settings(context)
    except AtomicError as error:  # It would stop each tool alike.
        return [Problem("load", "", error.message, error.hint)]
    with context.progress.task("Loading the tools"):
        return list(filter(None, in_parallel(lambda tool: _load_problem(context.project, tool), tools, _AT_ONCE)))


def _load_problem(project: Project, tool: LocalTool) -> Problem | None:
    try:
        load_package(Context(project.root, Progress()), tool.name)
    except AtomicError as error:
        cause = error.message if f"`{tool.name}`" in error.message else f"`{tool.name}`: {error.message}"
        return Problem("load", tool.name, cause, error.hint)
    return None


def _source_problems(context: Context) -> Iterator[Problem]:
    catalog = context.catalog

    def fault(name: str) -> AtomicError | None:
        try:
            return catalog.source(name).stale
        except AtomicError as error:
            return error

    names = [name for name, source in catalog.settings.items() if source.kind == "folder" or not context.offline]
    for name, error in zip(names, in_parallel(fault, names, len(names)), strict=True):
        if error:
            yield Problem("source", "", f"source `{name}` cannot be reached: {error.message}", error.hint)


def _script_problems() -> Iterator[Problem]:
    found = shutil.which("atomic")
    # A version manager's shim stands for whichever script is active, and does not tell which.
    if found and Path(found).parent.name != "shims" and _OUR_SCRIPT not in Path(found).read_bytes():
        fix = "Type `atomic-forge`, which is the same command as ours, or put our folder first on the PATH."
        yield Problem("script", "", f"`atomic` on the PATH is {found}, which another package installed", fix)
