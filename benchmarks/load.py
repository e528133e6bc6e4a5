"""`atomic serve --http` under load: 64 connections for 30 seconds on REST and on MCP, then schemathesis.

    python benchmarks/load.py

It installs this checkout into a temporary folder, so it needs uv, a package index, and Linux or macOS. It exits with 1
on any wrong reply, on memory that keeps growing, or on a finding of schemathesis.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

KEY = "a-key-for-the-load-run"
CONNECTIONS = 64
MOST_GROWTH_MB = 5
# Only tools that reach no other host, since schemathesis makes up their input.
LOCAL_TOOLS = ("calculator", "datetime_tool", "file_parser", "chat_sessions")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"

# A tool with which the server reports its own peak memory.
GAUGE = {
    "gauge/pyproject.toml": '[project]\nname = "gauge"\nversion = "1"\n[tool.atomic]\nentry = "main:Gauge"\n',
    "gauge/main.py": '''
import resource, sys
from pydantic import BaseModel

class Nothing(BaseModel):
    """Report the peak memory of this process."""

class Memory(BaseModel):
    megabytes: float

class Gauge:
    input_schema, output_schema = Nothing, Memory

    def run(self, params):
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return Memory(megabytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)
''',
}


class Load(NamedTuple):
    calls: int
    wrong: int
    warm_mb: float
    """After the first third, by when the threads and caches are made."""
    final_mb: float


@contextmanager
def serving(command: Sequence[Any], project: Path, variables: Mapping[str, str]) -> Iterator[tuple[int, Path]]:
    """Run a server until the block ends. Gives its port and its log."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        path = Path(log.name)
        server = subprocess.Popen(command, cwd=project, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 240
            while not (found := re.search(r"http://127\.0\.0\.1:(\d+)\D", path.read_text(errors="replace"))):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start:\n{path.read_text(errors='replace')}")
                time.sleep(0.05)
            yield int(found[1]), path
        finally:
            server.terminate()
            server.wait(30)


async def post(streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], path: str, body: object) -> Any:
    """One request on an open connection. An HTTP library would cost more than the server that is measured."""
    reader, writer = streams
    data = json.dumps(body)
    writer.write(
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {KEY}\r\nContent-Type: application/json\r\n"
        f"Accept: application/json, text/event-stream\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode()
    )
    head = await reader.readuntil(b"\r\n\r\n")
    reply = await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
    return json.loads(reply) if head.startswith(b"HTTP/1.1 200") else {}


async def load(port: int, protocol: str, seconds: float) -> Load:
    """Every call asks another sum, and its answer is checked."""
    numbers, wrong, end = count(), 0, time.monotonic() + seconds

    async def keep_calling() -> None:
        nonlocal wrong
        streams = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < end:
            number = next(numbers)
            arguments = {"expression": f"{number} * 2"}
            if protocol == "REST":
                output = (await post(streams, "/tools/calculator", arguments)).get("data", {})
            else:
                params = {"name": "calculator", "arguments": arguments}
                reply = await post(
                    streams, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                )
                output = reply.get("result", {}).get("structuredContent", {})
            wrong += output.get("result") != str(number * 2)
        streams[1].close()

    async def memory(after: float) -> float:
        await asyncio.sleep(after)
        streams = await asyncio.open_connection("127.0.0.1", port)
        reply = await post(streams, "/tools/gauge", {})
        streams[1].close()
        return float(reply["data"]["megabytes"])

    callers = asyncio.gather(*(keep_calling() for _ in range(CONNECTIONS)))
    warm, _ = await asyncio.wait_for(asyncio.gather(memory(seconds / 3), callers), seconds + 120)
    return Load(next(numbers), wrong, warm, await memory(0))


def fuzz(python: Path, port: int, examples: int) -> subprocess.CompletedProcess[str]:
    command = [str(python.with_stem("schemathesis")), "run", f"http://127.0.0.1:{port}/openapi.json", "--no-color"]
    command += [
        "-H",
        f"Authorization: Bearer {KEY}",
        "--checks",
        CHECKS,
        "--max-examples",
        str(examples),
        "--seed",
        "1",
    ]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def main() -> None:
    from workshop import Workshop

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--examples", type=int, default=500, help="How many schemathesis makes for each tool.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shop = Workshop(Path(folder), sys.executable)
        project = shop.project(*LOCAL_TOOLS)
        (project / "gauge").mkdir()
        for path, text in GAUGE.items():
            (project / path).write_text(text)
        variables = shop.variables | {"ATOMIC_API_KEY": KEY, "CHAT_SESSIONS_USER_ID": "load"}
        with serving([shop.atomic, "serve", "--http", "--port", "0"], project, variables) as (port, _):
            loads = {protocol: asyncio.run(load(port, protocol, options.seconds)) for protocol in ("REST", "MCP")}
            fuzzed = fuzz(shop.environment("schemathesis", "schemathesis"), port, options.examples)
    print("| Protocol | Calls | A second | Wrong | Peak memory, warm | At the end |\n" + "| --- " * 6 + "|")
    for protocol, run in loads.items():
        rate = run.calls / options.seconds
        print(
            f"| {protocol} | {run.calls:,} | {rate:,.0f} | {run.wrong} | {run.warm_mb:.1f} MB | {run.final_mb:.1f} MB |"
        )
    print(
        fuzzed.stdout + fuzzed.stderr
        if fuzzed.returncode
        else f"\nschemathesis: {re.findall(r'.* generated.*', fuzzed.stdout)[-1].strip()}"
    )
    sys.exit(
        bool(fuzzed.returncode)
        or any(run.wrong or run.final_mb - run.warm_mb > MOST_GROWTH_MB for run in loads.values())
    )


if __name__ == "__main__":
    main()
