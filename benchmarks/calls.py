"""What it costs to call a tool: `atomic run` beside `import atomic_agents`, and `call()` beside LangChain's `invoke`.

    python benchmarks/calls.py

It installs this checkout and the peers into a temporary folder, so it needs uv, a package index and a Python 3.12. The
two sides of a row run in turn, with bytecode compiled. It exits with 1 if a ratio misses its bar.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from workshop import Workshop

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
