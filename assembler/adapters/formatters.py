"""The project's ruff or black, used to give upstream's files the style of the user's."""

import shutil
import subprocess
from functools import cached_property

from assembler.adapters import uv
from assembler.adapters.environment import project_environment
from assembler.adapters.processes import capture
from assembler.adapters.project import Project, upward
from assembler.model.formatting import distance, is_python, same_program

_COMMANDS = {"ruff": ["format", "--no-cache"], "black": []}
_CONFIG_FILES = ("pyproject.toml", ".pre-commit-config.yaml")


class Formatters:
    def __init__(self, project: Project, *, offline: bool) -> None:
        self._project = project
        self._offline = offline

    def restyle(self, path: str, mine: bytes, base: bytes, *others: bytes) -> list[bytes]:
        """`base` and `others`, put through the formatter that brings `base` closest to `mine`, if one does."""
        best, best_command = base, None
        for name, command in self._commands.items():
            # ruff also formats the code blocks of Markdown files.
            if best != mine and (is_python(path) or (name == "ruff" and path.endswith(".md"))):
                formatted = self._format(command, path, base)
                if distance(formatted, mine) < distance(best, mine):
                    best, best_command = formatted, command
        return [best, *(self._format(best_command, path, other) if best_command else other for other in others)]

    def _format(self, command: list[str], path: str, source: bytes) -> bytes:
        try:
            result = capture(
                [*command, "--quiet", f"--stdin-filename={path}", "-"], cwd=self._project.root, stdin=source
            )
        except (OSError, subprocess.TimeoutExpired):
            return source
        formatted = result.stdout.replace(b"\r\n", b"\n")
        if result.returncode or not formatted or formatted == source:
            return source
        return formatted if not is_python(path) or same_program(source, formatted) else source

    @cached_property
    def _commands(self) -> dict[str, list[str]]:
        environment = project_environment(self._project)
        commands = {}
        for name, arguments in _COMMANDS.items():
            program = (environment and shutil.which(name, path=environment.scripts)) or shutil.which(name)
            if not program and self._is_configured(name):
                # Run by pre-commit, uvx or an editor, so not installed where we can see it.
                program = uv.tool_program(name, offline=self._offline)
            if program:
                commands[name] = [program, *arguments]
        return commands

    def _is_configured(self, name: str) -> bool:
        for folder in upward(self._project.root):
            if any((folder / sign).exists() for sign in (f"{name}.toml", f".{name}.toml", f".{name}_cache")):
                return True
            texts = [(folder / file).read_bytes() for file in _CONFIG_FILES if (folder / file).is_file()]
            if any(sign.encode() in text for text in texts for sign in (f"[tool.{name}", f"id: {name}")):
                return True
        return False
