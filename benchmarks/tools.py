"""Times each tool's import and call, and the libraries that the tools are measured against.

    ATOMIC_TEST_DATA=/path/to/samples python benchmarks/tools.py

It makes two environments in a temporary folder, so it needs uv, a package index and a Python 3.12. Services are played
by a loopback server, so a call's time is the tool's own cost. It exits with 1 if a ratio misses its target.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from tool_jobs import Job, jobs, replies, serving
from workshop import Workshop

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "forge" / "tools"
BASELINES = ("readability-lxml", "markdownify", "pypdf", "sympy")
IMPORT_TARGET = 2
TIME_IMPORT = "import time; start = time.perf_counter(); import {}; print((time.perf_counter() - start) * 1000)"


class Bench:
    """Copies of the tools, one environment with their dependencies and the baselines, and one with atomic-agents."""

    def __init__(self, folder: Path, python: str) -> None:
        self._shop = shop = Workshop(folder, python)
        self.work, source = folder / "work", folder / "tools"
        self.work.mkdir()
        shop.variables["PYTHONPATH"] = str(source)
        shutil.copytree(TOOLS, source, ignore=shutil.ignore_patterns("tests", "__pycache__", ".*"))
        requirements = [f"--requirement={path}" for path in source.glob("*/requirements.txt")]
        self.ours = shop.environment("ours", *requirements, *BASELINES)
        self.theirs = shop.environment("theirs", "atomic-agents")
        self.run(self.ours, "-m", "compileall", "-q", source)
        self.run(self.ours, "-c", "import importlib.util as u; assert not u.find_spec('atomic_agents')")

    def run(self, *command: str | Path) -> str:
        return self._shop.run(command, self.work)

    def probe(self, *arguments: object) -> Any:
        return json.loads(self.run(self.ours, HERE / "tool_probe.py", json.dumps(arguments, default=str)))

    def import_times(self, modules: list[str], rounds: int) -> dict[str, float]:
        """Medians of fresh processes, taken in turn so that a slow moment falls on all alike."""
        pythons = {"atomic_agents": self.theirs} | dict.fromkeys(modules, self.ours)
        samples = [
            [float(self.run(python, "-c", TIME_IMPORT.format(module))) for module, python in pythons.items()]
            for _ in range(rounds)
        ]
        return dict(zip(pythons, map(statistics.median, zip(*samples, strict=True)), strict=True))


def entries() -> dict[str, tuple[str, str]]:
    """The module and class of every tool."""
    found = {}
    for manifest in sorted(TOOLS.glob("*/pyproject.toml")):
        module, _, name = tomllib.loads(manifest.read_text("utf-8"))["tool"]["atomic"]["entry"].partition(":")
        found[manifest.parent.name] = f"{manifest.parent.name}.{module}", name
    return found


def print_tools(bench: Bench, work: dict[str, Job], rounds: int) -> tuple[str, float, float]:
    """Returns the tool that is slowest to import, its time, and that of atomic-agents."""
    tools = entries()
    if untimed := tools.keys() - work.keys():
        sys.exit(f"No job for {', '.join(sorted(untimed))}. Add one to tool_jobs.py.")
    imports = bench.import_times([module for module, _ in tools.values()], rounds)
    baseline = imports["atomic_agents"]
    print("| Tool | Import, ms | Times faster than `import atomic_agents` | Job | First call, ms | Later calls, ms |")
    print("| --- | --: | --: | --- | --: | --: |")
    for name, (module, class_name) in tools.items():
        job, took = work[name], imports[module]
        first, later = bench.probe("call", module, class_name, job.config, job.request, job.proof)
        print(f"| `{name}` | {took:.0f} | {baseline / took:.1f} | {job.title} | {first:.1f} | {later:.2f} |")
    slowest = max(tools, key=lambda name: imports[tools[name][0]])
    return slowest, imports[tools[slowest][0]], baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=os.environ.get("ATOMIC_TEST_PYTHON312", "3.12"))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not os.environ.get("ATOMIC_TEST_DATA"):
        parser.error("set ATOMIC_TEST_DATA to the folder of third-party sample files")
    samples = Path(os.environ["ATOMIC_TEST_DATA"]).resolve()
    with tempfile.TemporaryDirectory() as folder, serving(replies(samples)) as url:
        bench = Bench(Path(folder), options.python)
        slowest, ours, theirs = print_tools(bench, jobs(url, samples, bench.work, bench.ours), options.rounds)
        rows: list[list[Any]] = [
            bench.probe("pages", url, samples, options.rounds),
            bench.probe("pdf", samples, options.rounds),
            bench.probe("arithmetic", options.rounds),
            [f"The slowest import, `{slowest}`", ours, "`import atomic_agents`", theirs, IMPORT_TARGET],
        ]
    print(
        "\n| Work | Ours, ms | Baseline | Baseline, ms | Times faster | Target |\n| --- | --: | --- | --: | --: | --: |"
    )
    for title, ours, baseline, theirs, target in rows:
        verdict = "" if theirs / ours >= target else ", missed"
        print(f"| {title} | {ours:.3g} | {baseline} | {theirs:.3g} | {theirs / ours:.1f} | {target}{verdict} |")
    sys.exit(any(theirs / ours < target for _, ours, _, theirs, target in rows))


if __name__ == "__main__":
    main()
