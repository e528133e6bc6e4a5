"""The child process in which tools are loaded: the bundled `toolbox`, on the project's Python.

The requests and replies are described in the toolbox's `tool/commands.py`.
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from assembler.adapters import bundled
from assembler.adapters.environment import Environment
from assembler.adapters.overlay import python_over
from assembler.adapters.project import Project
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST
from assembler.model.text import decode, parse_toml, table

_TOOLBOX = bundled.FORGE / "tools" / "toolbox"
# -P keeps the script's own folder off the import path, where its modules would shadow the project's.
_LAUNCH = ["-P", str(_TOOLBOX / "tool" / "launch.py")]


def ask(
    project: Project, environment: Environment, command: str, request: dict[str, Any], seconds: float | None = None
) -> dict[str, Any]:
    """Send one request and return the reply. What a tool prints goes to our standard error."""
    python = python_over(environment, [], project.root, offline=False)
    try:
        child = subprocess.run(
            [*python.command, *_LAUNCH, command],
            input=json.dumps(request, default=str).encode(),
            stdout=subprocess.PIPE,
            cwd=project.root,
            env=_with_env_file(project, python.variables),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise AtomicError(
            f"the tool had not loaded after {seconds} s", hint="Move slow work from its import and `__init__` to `run`."
        ) from None
    try:
        # The last line, since a `sitecustomize` may print before the child can take over its streams.
        return dict(json.loads(child.stdout.rpartition(b"\n")[2]))
    except ValueError:
        raise AtomicError(
            f"the tool's process ended with status {child.returncode} and no result",
            hint="See what it printed above. `atomic doctor` checks the project's environment.",
        ) from None


def prepare_server(project: Project, environment: Environment, request: dict[str, Any]) -> Callable[[], NoReturn]:
    """Get the server's libraries ready, and return the function that hands this process over to the server."""
    extras = table(parse_toml((_TOOLBOX / MANIFEST).read_bytes(), MANIFEST), "project", "optional-dependencies")
    requirements = extras["mcp"] + (extras["http"] if request["address"] else [])
    python = python_over(environment, requirements, project.root, offline=False)
    command = [*python.command, *_LAUNCH, "serve"]
    variables = _with_env_file(project, python.variables) | {"ATOMIC_REQUEST": json.dumps(request, default=str)}

    def start() -> NoReturn:
        os.chdir(project.root)
        if os.name == "nt":  # There, exec would return to the caller at once and leave the server detached.
            sys.exit(subprocess.call(command, env=variables))
        os.execve(command[0], command, variables)

    return start


def _with_env_file(project: Project, inherited: dict[str, str]) -> dict[str, str]:
    """The project's `.env` fills in what is not set."""
    variables = dict(inherited)
    if not (project.root / ".env").is_dir() and (file := project.read(".env")):  # Some name their environment so.
        from dotenv import dotenv_values

        for name, value in dotenv_values(stream=io.StringIO(decode(file.data))).items():
            if value is not None and not variables.get(name):
                variables[name] = value
    return variables
