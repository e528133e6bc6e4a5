"""Starting other programs."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence

# A git hook exports these, and they would point a child git at the user's own repository.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}


def child_environment(**extra: str) -> dict[str, str]:
    """Our environment without forge tokens or a git hook's variables, and with git's prompts off."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in _REPOSITORY_VARIABLES and not name.upper().startswith("ATOMIC_TOKEN_")
    }
    return inherited | {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"} | extra


def capture(
    command: Sequence[str], *, cwd: os.PathLike[str] | str | None = None, stdin: bytes = b"", timeout: float = 120
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, env=child_environment(), timeout=timeout)


def without_logins(output: str) -> str:
    """A program's output without the `user:password@` of any URL in it."""
    return re.sub(r"//[^/@\s]+@", "//", output)


def shell_line(words: Sequence[str]) -> str:
    """A command as the user would type it."""
    if os.name == "nt":
        return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)
    return shlex.join(words)
