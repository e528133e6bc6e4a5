"""What it costs to call a tool: `atomic run` beside `import atomic_agents`, and `call()` beside LangChain's `invoke`.

    python benchmarks/calls.py

It installs this checkout and the peers into a temporary folder, so it needs uv, a package index and a Python 3.12. The
two sides of a row run in turn, with bytecode compiled. It exits with 1 if a ratio misses its bar.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv"] if find_spec("uv") else [shutil.which("uv") or "uv"]
UNSET = ("PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")

# The same function on both sides. Its own time is taken off, which leaves what the wrapper adds.
OVERHEAD = '''
import json, timeit
from langchain_core.tools import StructuredTool
from toolbox.tool.toolbox import Toolbox, tool

def add(left: int, right: int) -> int:
    """Add two numbers.

    Args:
        left: One number.
        right: The other.
    """
    return left + right

box, peer, given = Toolbox([tool(add)]), StructuredTool.from_function(add), {"left": 2, "right": 3}
assert box.call("add", given)["data"]["result"] == peer.invoke(given) == 5
ways = [lambda: add(**given), lambda: box.call("add", given), lambda: peer.invoke(given)]
rounds = [[timeit.timeit(way, number=1000) * 1000 for way in ways] for _ in range(9)]
print(json.dumps([[ours - bare, theirs - bare] for bare, ours, theirs in rounds]))
'''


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

    def run(self, command: list[str | Path], cwd: Path | None = None) -> str:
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


def start_up(shop: Workshop, project: Path, rounds: int) -> list[list[float]]:
    sides: list[list[str | Path]] = [
        [shop.atomic, "run", "calculator", "expression=2 + 2"],
        [shop.environment("atomic-agents", "atomic-agents"), "-c", "import atomic_agents"],
    ]

    def milliseconds(command: list[str | Path]) -> float:
        started = time.perf_counter()
        output = shop.run(command, project)
        elapsed = time.perf_counter() - started
        if command is sides[0] and json.loads(output)["result"] != "4":
            sys.exit(f"atomic run gave {output}")
        return elapsed * 1000

    return [[milliseconds(command) for command in sides] for _ in range(rounds + 1)][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=os.environ.get("ATOMIC_TEST_PYTHON312", "3.12"))
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shop = Workshop(Path(folder), options.python)
        project = shop.project("calculator", "toolbox")
        starts = start_up(shop, project, options.rounds)
        calls = json.loads(shop.run([shop.environment("langchain", "langchain-core"), "-c", OVERHEAD], project))
    print("| Ours | Median | Peer | Median | Ratio | Bar |\n| --- | --- | --- | --- | --- | --- |")
    missed = False
    for ours, peer, unit, bar, samples in (
        ("`atomic run calculator`", "`import atomic_agents`", "ms", 1.0, starts),
        ("`call()`, overhead", "`StructuredTool.invoke`, overhead", "µs", 0.5, calls),
    ):
        mine, theirs = map(statistics.median, zip(*samples, strict=True))
        missed |= mine / theirs > bar
        print(f"| {ours} | {mine:.1f} {unit} | {peer} | {theirs:.1f} {unit} | {mine / theirs:.2f} | {bar} |")
    sys.exit(missed)


if __name__ == "__main__":
    main()
