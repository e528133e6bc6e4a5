"""Time and peak memory of the file, terminal, SQL and chat tools as their data grows.

    python benchmarks/large_files.py

Needs those five tools' dependencies, Linux or macOS, and 700 MB in the temporary folder. Each figure is the median of
fresh processes, with the data in the system's file cache.
"""

import argparse
import importlib
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[1] / "forge" / "tools"
RECORD = '007,Zoë Müller,"Köln, Altstadt",1234.50,2024-02-01,a note of ordinary length\n'


@dataclass
class Job:
    title: str
    tool: str
    request: dict[str, Any]
    is_right: Callable[[dict[str, Any]], bool]
    config: dict[str, Any] = field(default_factory=dict)


def load_tool(name: str, config: dict[str, Any]) -> Any:
    sys.path.insert(0, str(TOOLS))
    module = importlib.import_module(f"{name}.tool.{name}")
    class_name = name.title().replace("_", "") + "Tool"
    return getattr(module, class_name)(getattr(module, class_name + "Config")(**config))


def parser_jobs(folder: Path, megabytes: int) -> Iterator[Job]:
    block = RECORD.encode() * (1_000_000 // len(RECORD.encode()) + 1)
    with open(folder / "orders.csv", "wb") as file:
        file.write(b"id,customer,city,price,ordered,note\n")
        file.writelines(block for _ in range(megabytes))
    yield Job(
        f"first page of a {megabytes} MB CSV",
        "file_parser",
        {"path": "orders.csv"},
        lambda result: [row["id"] for row in result["rows"]] == ["007"] * 100,
    )


def workspace_jobs(folder: Path, scale: int) -> Iterator[Job]:
    files, lines = 1000 * scale, 100_000 * scale
    for number in range(files):
        path = folder / f"src/package{number // 25}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("total = price * quantity  # an ordinary line\n" * 200 + f"marker_{number}_end\n")
    (folder / "log.txt").write_text("a line of an ordinary log file\n" * (lines - 1) + "last\n")
    yield Job(
        f"search {files:,} files of 9 kB",
        "workspace_files",
        {"action": "search", "path": "src", "pattern": "marker_7_end"},
        lambda result: len(result["matches"]) == 1,
    )
    yield Job(
        f"read line {lines:,}",
        "workspace_files",
        {"action": "read", "path": "log.txt", "start_line": lines},
        lambda result: result["content"] == "last\n",
    )


def terminal_jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield Job(
        f"a program that prints {10 * scale} MB",
        "terminal",
        {"program": "head", "args": ["-c", str(10_000_000 * scale), "/dev/zero"]},
        lambda result: result["exit_code"] == 0 and result["truncated"],
        {"allowed_programs": ["head"]},
    )


def sql_jobs(folder: Path, scale: int) -> Iterator[Job]:
    rows, config = 100_000 * scale, {"database_url": "sqlite:///shop.db"}
    with closing(sqlite3.connect(folder / "shop.db")) as connection, connection:
        connection.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT)")
        connection.executemany("INSERT INTO orders VALUES (?, 'an ordinary note')", zip(range(rows)))
    yield Job(
        f"SELECT * on {rows:,} rows",
        "sql_query",
        {"sql": "SELECT * FROM orders"},
        lambda result: len(result["rows"]) == 200 and result["truncated"],
        config,
    )
    yield Job(
        f"a sum over {rows:,} rows",
        "sql_query",
        {"sql": "SELECT sum(id) FROM orders"},
        lambda result: result["rows"] == [[rows * (rows - 1) // 2]],
        config,
    )


def chat_jobs(folder: Path, scale: int) -> Iterator[Job]:
    count, config = 10_000 * scale, {"user_id": "user", "database": str(folder / "chat.db")}
    tool = load_tool("chat_sessions", config)
    session = tool.run(tool.input_schema(action="create_session")).session
    with closing(sqlite3.connect(config["database"])) as connection, connection:
        messages = ((session.id, number + 1, RECORD, session.created_at) for number in range(count))
        connection.executemany("INSERT INTO messages VALUES (?, ?, 'user', ?, ?)", messages)
        connection.execute("UPDATE sessions SET message_count = ?", (count,))
    yield Job(
        f"latest 50 of {count:,} messages",
        "chat_sessions",
        {"action": "get_history", "session_id": session.id},
        lambda result: result["messages"][-1]["position"] == count,
        config,
    )
    yield Job(
        f"add to {count:,} messages",
        "chat_sessions",
        {"action": "add_message", "session_id": session.id, "role": "user", "content": RECORD},
        lambda result: result["session"]["message_count"] > count,
        config,
    )


def peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, ru_maxrss would start from the parent's peak.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def call_twice(name: str, config: dict[str, Any], request: dict[str, Any]) -> None:
    """The child's part. A monotonic clock is the same in both processes."""
    tool = load_tool(name, config)
    result = tool.run(tool.input_schema(**request))
    first = time.monotonic()
    tool.run(tool.input_schema(**request))
    again = time.monotonic() - first
    print(json.dumps({"first": first, "again": again, "peak": peak_megabytes(), "result": result.model_dump()}))


def measure(job: Job, folder: Path, runs: int) -> str:
    command = [sys.executable, str(Path(__file__).resolve()), "--call", json.dumps([job.tool, job.config, job.request])]
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")}
    figures = []
    for _ in range(runs + 1):
        started = time.monotonic()
        report = json.loads(subprocess.check_output(command, cwd=folder, env=env))
        if report["result"]["error"] or not job.is_right(report["result"]):
            sys.exit(f"{job.title} gave a wrong result: {str(report['result'])[:500]}")
        figures.append(((report["first"] - started) * 1000, report["again"] * 1000, report["peak"]))
    # The first run only fills the bytecode cache.
    first, again, peak = map(statistics.median, zip(*figures[1:], strict=True))
    return f"| `{job.tool}` | {job.title} | {first:,.0f} | {again:,.1f} | {peak:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5, help="processes for each figure (default: 5)")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call:
        call_twice(*options.call)
        return
    print("| Tool | Job | Python's start to first result, ms | A second call, ms | Peak memory, MB |")
    print("| --- | --- | ---: | ---: | ---: |")
    plans = [(parser_jobs, 50), *((jobs, 1) for jobs in (workspace_jobs, terminal_jobs, sql_jobs, chat_jobs))]
    with tempfile.TemporaryDirectory() as scratch:
        for jobs, usual in plans:
            for size in (usual, usual * 10):
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    for job in jobs(Path(folder), size):
                        print(measure(job, Path(folder), options.runs), flush=True)


if __name__ == "__main__":
    main()
