"""What every benchmark starts from: a temporary folder, with atomic installed from a wheel of this checkout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv"] if find_spec("uv") else [shutil.which("uv") or "uv"]
UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")


class Workshop:
    """Environments and projects in one folder, with the CLI installed from a wheel of this checkout."""

    def __init__(self, folder: Path, python: str) -> None:
        self.folder, self.python = folder, python
        self.variables = {name: value for name, value in os.environ.items() if name not in UNSET}
        self.variables |= {
            "ATOMIC_HOME": str(folder / "home"),
            "UV_COMPILE_BYTECODE": "1",
            "LANGSMITH_TRACING": "false",
        }
        self.run([*UV, "build", "--wheel", "--out-dir", folder / "wheel", REPOSITORY])
        self.atomic = self.environment("cli", *(folder / "wheel").glob("*.whl")).with_stem("atomic")

    def run(self, command: Sequence[str | Path], cwd: Path | None = None) -> str:
        done = subprocess.run(command, cwd=cwd or self.folder, env=self.variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def environment(self, name: str, *packages: str | Path) -> Path:
        """Returns its interpreter."""
        self.run([*UV, "venv", "--python", self.python, self.folder / name])
        self.run([*UV, "pip", "install", "--python", self.folder / name, *packages])
        return self.folder / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def project(self, *tools: str) -> Path:
        self.run([self.atomic, "download", *tools, "--project", self.folder / "project"])
        return self.folder / "project"
