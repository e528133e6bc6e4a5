"""A Python that has what a package needs, with nothing added to the project."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import Requirement

from assembler.adapters import bundled, uv
from assembler.adapters.environment import Environment
from assembler.adapters.processes import child_environment
from assembler.model.errors import AtomicError
from assembler.model.requirements import applies

IMPORT_SECONDS = 60


class Python(NamedTuple):
    command: list[str]
    variables: dict[str, str]

    def run_pytest(self, folder: Path, arguments: list[str], cwd: Path, *, to_stderr: bool) -> int:
        """The project's own pytest settings and conftest files stay out of it, as they would in any other project."""
        apart = ["-c", str(folder / "pyproject.toml"), f"--rootdir={folder}", f"--confcutdir={folder}"]
        command = [*self.command, "-m", "pytest", "-q", "-p", "no:cacheprovider", *apart, str(folder / "tests")]
        return subprocess.call(
            [*command, *arguments], cwd=cwd, env=self.variables, stdout=sys.stderr if to_stderr else None
        )

    def probe(self, folder: Path, entry: str, examples: list[Any]) -> dict[str, Any]:
        """What `probe.py` finds. It runs in an empty folder, because making a tool may make files."""
        toolbox = bundled.FORGE / "tools" / "toolbox" / "tool"
        request = json.dumps({"toolbox": toolbox, "folder": folder, "entry": entry, "examples": examples}, default=str)
        command = [*self.command, "-P", str(Path(__file__).with_name("probe.py"))]
        with tempfile.TemporaryDirectory(prefix="atomic-", ignore_cleanup_errors=True) as empty:
            try:
                child = subprocess.run(
                    command,
                    input=request.encode(),
                    capture_output=True,
                    cwd=empty,
                    env=self.variables,
                    timeout=IMPORT_SECONDS,
                )
                return dict(json.loads(child.stdout.rpartition(b"\n")[2]))
            except subprocess.TimeoutExpired:
                cause = f"it had not finished after {IMPORT_SECONDS} s"
            except ValueError:
                cause = (
                    f"its process ended with status {child.returncode}. {child.stderr.decode(errors='replace')[-300:]}"
                )
        return {"sites": [], "failure": {"file": "", "line": None, "cause": cause.strip()}}


def unmet(environment: Environment, lines: Iterable[str]) -> list[Requirement]:
    """The requirements that hold for the environment's Python, and that it does not meet."""
    needs = [need for need in map(Requirement, lines) if applies(need, environment.version)]
    return [need for need in needs if not environment.meets(need)]


def python_over(environment: Environment, lines: list[str], cwd: Path, *, offline: bool) -> Python:
    """The environment's Python, with whatever it lacks on top."""
    # What is installed does not tell whether its extras are.
    if unmet(environment, lines) or any(Requirement(line).extras for line in lines):
        python = Python(uv.overlay_command(environment, lines), uv.overlay_variables(environment))
        return _ready(python, lines, cwd, offline=offline)
    variables = child_environment()
    variables["PATH"] = os.pathsep.join([str(environment.scripts), variables.get("PATH", os.defpath)])
    return Python([str(environment.python)], variables)


def python_apart(request: str, lines: list[str], cwd: Path, *, offline: bool) -> Python:
    """A Python with these requirements alone, for a forge or a project that has no environment."""
    extras = [word for line in lines for word in ("--with", line)]
    command = [uv.executable(), "run", "--quiet", "--no-project", "--isolated", "--python", request, *extras, "python"]
    return _ready(Python(command, child_environment()), lines, cwd, offline=offline)


def _ready(python: Python, lines: list[str], cwd: Path, *, offline: bool) -> Python:
    """uv first runs on its own, so that its failure is not taken for the tool's."""
    # The project's uv settings, such as its index, count wherever the command then runs.
    extra = {"UV_PROJECT": str(cwd)} | ({"UV_OFFLINE": "1"} if offline else {})
    python = python._replace(variables=python.variables | extra)
    loud = [word for word in python.command if word != "--quiet"]
    trial = subprocess.run([*loud, "-c", ""], env=python.variables, stdin=subprocess.DEVNULL, capture_output=True)
    if trial.returncode:
        failure = uv.Failure(trial.stderr.decode(errors="replace"))
        raise AtomicError(
            f"uv could not supply {' '.join(lines)}: {failure.cause}",
            hint="Correct the range that uv names, or upgrade that package in the project."
            if failure.is_conflict
            else "Check the names, and try again with a network.",
        )
    return python
