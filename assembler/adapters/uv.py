"""Running uv, which comes as a dependency so that users need none of their own."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from assembler.adapters.disk import replace_file
from assembler.adapters.environment import Environment, version_of
from assembler.adapters.home import user_folder
from assembler.adapters.processes import capture, child_environment, shell_line, without_logins
from assembler.model.names import normalize
from assembler.model.snapshot import File


class Failure(NamedTuple):
    output: str

    @property
    def is_conflict(self) -> bool:
        """The versions cannot be met, however good the network is."""
        unreachable = "not found in the (cache|package registry)|network (was|connectivity is) disabled|index URL"
        return "No solution found" in self.output and not re.search(unreachable, " ".join(self.output.split()))

    def names(self, distribution: str) -> bool:
        return distribution in map(normalize, re.findall(r"\w[\w-]*", self.cause))

    @property
    def cause(self) -> str:
        start = re.search(r"^\s*(error:|×)", self.output, re.M)
        text = self.output[start.end() if start else 0 :].partition("hint:")[0]
        return without_logins(" ".join(re.sub("[│╰├─▶]", " ", text).split()))[:600]


def executable() -> str:
    from uv import find_uv_bin

    return find_uv_bin()


def finishing_hint(command: str) -> str:
    # pipx and `uv tool` keep our copy of uv off the PATH.
    if not shutil.which("uv"):
        command = re.sub(r"(^|&& )uv ", lambda start: f"{start[1]}{shell_line([executable()])} ", command)
    return f"To finish, run: {command}"


def run(arguments: Sequence[str], cwd: Path, on_line: Callable[[str], None]) -> Failure | None:
    with subprocess.Popen(
        [executable(), "--color=never", *arguments],
        cwd=cwd,
        env=child_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        lines = []
        try:
            for line in process.stdout or ():
                lines.append(line)
                on_line(line.strip())
        except KeyboardInterrupt:
            # It must have stopped writing before its work is taken back.
            process.terminate()
            process.wait()
            raise
    return Failure("".join(lines)) if process.returncode else None


def find_python(request: str) -> tuple[str, str] | None:
    """The path and version of an installed interpreter that meets `request`."""
    path = os.fsdecode(capture([executable(), "python", "find", "--no-project", "--system", request]).stdout.strip())
    version = version_of(path) if path else None
    return (path, version) if version else None


def tool_program(name: str, *, offline: bool) -> str | None:
    """The path of a program from the package index, in uv's cache."""
    command = [executable(), "tool", "run", "--quiet", *(["--offline"] if offline else []), "--from", name, "python"]
    result = capture([*command, "-I", "-c", f"import shutil; print(shutil.which({name!r}))"])
    return None if result.returncode else os.fsdecode(result.stdout.strip())


def constraints_file(lines: Iterable[str]) -> Path:
    """uv takes constraints only as a file. It is named by its content, so that uv's own cache can reuse its work."""
    data = "".join(f"{line}\n" for line in sorted(lines)).encode()
    path = user_folder("cache") / "constraints" / f"{hashlib.sha256(data).hexdigest()[:20]}.txt"
    if not path.exists():
        replace_file(path, File(data))
    return path


def overlay_command(environment: Environment, requirements: Iterable[str]) -> list[str]:
    """Starts the environment's Python with `requirements` on top, at the versions that it has installed.

    The environment is not changed and no lock file is left. Run it with `overlay_variables`.
    """
    extras = [word for line in requirements for word in ("--with", line)]
    return [executable(), "run", "--quiet", "--no-project", "--python", str(environment.python), *extras, "python"]


def overlay_variables(environment: Environment) -> dict[str, str]:
    pins = (f"{name}=={version}" for name, version in environment.installed.items())
    # uv splits this variable at spaces, which a URL does not have.
    return child_environment(UV_CONSTRAINT=constraints_file(pins).as_uri())
