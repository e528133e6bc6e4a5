"""Running a plan's install, once its files are written."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from assembler.adapters import uv
from assembler.model.errors import AtomicError
from assembler.model.names import requirement_name
from assembler.model.plan import Change, Install, Notice, Plan
from assembler.operations.context import Context


def run_install(context: Context, plan: Plan, install: Install) -> None:
    """Run uv after the files are written. Ctrl-C, or versions that cannot be met, take the whole command back."""
    try:
        with _lock_file_journalled(context, install.lock_file if plan.changes else None):
            failure = _run_commands(context, plan, install)
    except KeyboardInterrupt:
        _take_back(context, plan, install)
        raise
    if failure and failure.is_conflict and plan.changes:
        _take_back(context, plan, install)
        raise AtomicError(
            f"the dependencies conflict with the project's, so nothing was changed: {failure.cause}",
            hint="Loosen the pin that uv names, or use --no-deps to take the files alone.",
        )
    if failure:
        plan.install = None
        plan.todo.append(Notice(f"uv could not finish: {failure.cause}", uv.finishing_hint(install.by_hand)))


@contextmanager
def _lock_file_journalled(context: Context, path: str | None) -> Iterator[None]:
    before = context.project.read(path) if path else None
    try:
        yield
    finally:
        if path and (after := context.project.read(path)) != before:
            context.writer.add_to_last(path, Change(before, after))


def _take_back(context: Context, plan: Plan, install: Install) -> None:
    if plan.changes:
        context.writer.take_back_last()
    if install.new_environment:
        shutil.rmtree(install.new_environment, ignore_errors=True)


def _run_commands(context: Context, plan: Plan, install: Install) -> uv.Failure | None:
    offline = ["--offline"] if context.offline else []
    constraints = ["--constraint", uv.constraints_file(install.constraints).as_uri()] if install.constraints else []
    with context.progress.task("Running uv") as report:

        def run(command: list[str]) -> uv.Failure | None:
            return uv.run(
                [*command, *(constraints if command[0] == "pip" else []), *offline], context.project.root, report
            )

        for command in install.commands:
            trial = run(install.trial) if install.trial and command[0] == "pip" else None
            # The user's lines may fail for reasons of their own, such as a private index.
            if trial and trial.is_conflict and any(map(trial.names, map(requirement_name, plan.declared))):
                return trial
            if failure := run(command):
                return failure
    return None
