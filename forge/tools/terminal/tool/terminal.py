"""Run the programs that the config allows. This is not a sandbox."""

import os
import re
import threading
from pathlib import Path

from pydantic import ConfigDict, Field, SecretStr

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import in_thread
from ._paths import PathConfig, PathPolicy, file_errors

# What programs need in order to start and find their files. None of these holds a key.
_INHERITED = (
    *("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
)
_PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
_WINDOWS_SUFFIXES = (".exe", ".com", ".cmd", ".bat")


class TerminalToolInputSchema(BaseIOSchema):
    """Run one program and get its exit code and output. There is no shell: no pipes, wildcards or variables."""

    program: str = Field(description="The program's name alone, such as git. Only some are allowed.")
    args: list[str] = Field(default_factory=list, description="Its arguments, one an item, with no shell quoting.")
    cwd: str = Field(default=".", description="The folder to run in, relative to the project.")
    stdin: str | None = Field(default=None, description="Text for the program's standard input.")
    timeout: float | None = Field(default=None, gt=0, description="Seconds to wait, if fewer than the tool's limit.")


class TerminalToolOutputSchema(ToolOutput):
    """How a program ended, and what it printed."""

    exit_code: int | None = Field(
        default=None, description="0 for success; negative if a signal ended it; null if it did not run to its end."
    )
    stdout: str = Field(default="", description="Its standard output.")
    stderr: str = Field(default="", description="Its standard error.")
    truncated: bool = Field(default=False, description="Whether the middle of long output was left out.")


def _programs_from_environment() -> list[str]:
    return [name.strip() for name in os.environ.get("TERMINAL_ALLOWED_PROGRAMS", "").split(",") if name.strip()]


class TerminalToolConfig(PathConfig):
    """What may run, where, and for how long."""

    model_config = ConfigDict(hide_input_in_errors=True)

    allowed_programs: list[str] = Field(
        default_factory=_programs_from_environment, description="Names found on PATH, or paths of programs."
    )
    env: dict[str, SecretStr] = Field(default_factory=dict, description="Variables to set for the program.")
    pass_env: list[str] = Field(default_factory=list, description="More of this process's variables to hand on.")
    timeout: float = Field(default=60.0, gt=0, le=86_400, description="Seconds before the program is ended.")
    max_output_bytes: int = Field(default=30_000, ge=2, description="The most that is kept of each output stream.")
    encoding: str = Field(default="utf-8", description="The encoding of the program's input and output.")


class TerminalTool(BaseTool[TerminalToolInputSchema, TerminalToolOutputSchema]):
    """Runs an allowed program with no shell, a minimal environment and a deadline."""

    input_schema = TerminalToolInputSchema
    output_schema = TerminalToolOutputSchema
    config: TerminalToolConfig

    def __init__(self, config: TerminalToolConfig | None = None) -> None:
        super().__init__(config or TerminalToolConfig())
        self._policy = PathPolicy(self.config.allowed_roots)

    def run(self, params: TerminalToolInputSchema) -> TerminalToolOutputSchema:
        return self._run_until(params, threading.Event())

    async def run_async(self, params: TerminalToolInputSchema) -> TerminalToolOutputSchema:
        """Cancelling the call ends the program."""
        stop = threading.Event()
        try:
            return await in_thread(self._run_until, params, stop)
        finally:
            stop.set()

    def _run_until(self, params: TerminalToolInputSchema, stop: threading.Event) -> TerminalToolOutputSchema:
        from .process import run_program

        timeout = min(params.timeout or self.config.timeout, self.config.timeout)
        most, encoding = self.config.max_output_bytes, self.config.encoding
        try:
            env = self._environment()
            command = [self._locate(params.program, env["PATH"]), *params.args]
            check_batch_arguments(command)
            cwd = self._policy.folder(params.cwd)
            with file_errors(params.program):
                outcome = run_program(command, cwd, env, (params.stdin or "").encode(encoding), timeout, most, stop)
        except ToolError as error:
            return TerminalToolOutputSchema(error=error.message, error_code=error.code)
        except ValueError:
            message = "An argument or the input holds a character that cannot be passed to a program. Remove it."
            return TerminalToolOutputSchema(error=message, error_code="invalid_input")
        result = TerminalToolOutputSchema(
            exit_code=outcome.exit_code,
            stdout=outcome.stdout.text(encoding),
            stderr=outcome.stderr.text(encoding),
            truncated=max(outcome.stdout.size, outcome.stderr.size) > most,
        )
        if outcome.exit_code is None:
            result.error = f"{params.program} was ended after {timeout:g} s. Give it less to do."
            result.error_code = "timeout"
        return result

    def _environment(self) -> dict[str, str]:
        env = {name: os.environ[name] for name in (*_INHERITED, *self.config.pass_env) if name in os.environ}
        # A relative entry would find programs in whichever folder the model chose.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        chosen = {name: value.get_secret_value() for name, value in self.config.env.items()}
        return {**_PLAIN_OUTPUT, **env, "PATH": path or os.defpath, **chosen}

    def _locate(self, name: str, search_path: str) -> str:
        """The model only picks an entry of the config: its own text never becomes a path."""
        allowed = self.config.allowed_programs
        if not allowed:
            raise ToolError(
                "not_configured", "No program is allowed. Set allowed_programs, or TERMINAL_ALLOWED_PROGRAMS."
            )
        entry = (
            name if name in allowed else next((item for item in allowed if _name_of(item) == _comparable(name)), None)
        )
        if entry is None:
            raise ToolError(
                "not_allowed",
                f"{name[:200]!r} is not allowed. Give one of these alone, with its arguments in args: "
                f"{', '.join(map(_name_of, allowed))}.",
            )
        if os.path.dirname(entry):
            places = [self._policy.roots[0] / Path(entry).expanduser()]
        else:
            places = [Path(folder, entry) for folder in search_path.split(os.pathsep) if os.path.isabs(folder)]
        for place in places:
            needs_suffix = os.name == "nt" and place.suffix.lower() not in _WINDOWS_SUFFIXES
            for file in [f"{place}{suffix}" for suffix in _WINDOWS_SUFFIXES] if needs_suffix else [str(place)]:
                if os.path.isfile(file) and os.access(file, os.X_OK):
                    return file
        raise ToolError("not_found", f"{entry!r} is allowed but not installed. Install it, or allow its full path.")


def check_batch_arguments(command: list[str]) -> None:
    """Windows hands a batch file's arguments to cmd.exe, and no quoting keeps these signs as text."""
    if command[0].lower().endswith((".bat", ".cmd")) and any(re.search(r'["%!^&|<>()\r\n]', a) for a in command[1:]):
        raise ToolError("not_allowed", "A batch file's arguments cannot hold \" % ! ^ & | < > ( ) or a line break.")


def _name_of(entry: str) -> str:
    return _comparable(os.path.basename(entry))


def _comparable(name: str) -> str:
    return os.path.normcase(name).removesuffix(".exe")
