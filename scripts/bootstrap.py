"""Sets up a fresh clone with nothing but Python."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def python_in(environment: Path) -> str:
    return str(environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def run(*command: str, cwd: Path = ROOT) -> None:
    if code := subprocess.call(command, cwd=cwd):
        sys.exit(code)


def install(*requirements: str) -> str:
    """Put this checkout and `requirements` into `.venv`, and return its Python."""
    environment = Path(os.environ.get("ATOMIC_DEV_ENVIRONMENT", ROOT / ".venv"))
    python = python_in(environment)
    if not Path(python).exists():
        run(sys.executable, "-m", "venv", str(environment))
    if subprocess.call([python, "-c", "import uv"], stderr=subprocess.DEVNULL):
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    run(python, "-m", "uv", "pip", "install", "--quiet", "--python", python, "--editable", ".", *requirements)
    return python


def tool_requirements() -> list[str]:
    """What the first-party tools need to run and to be tested."""
    lines = set()
    for path in ROOT.glob("forge/tools/*/pyproject.toml"):
        manifest = tomllib.loads(path.read_text("utf-8"))
        lines |= {*manifest["project"]["dependencies"], *manifest.get("dependency-groups", {}).get("dev", [])}
    return sorted(lines)
