"""`atomic serve`, with the official MCP client and over plain HTTP."""

import asyncio
import json
import os
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from benchmarks import load
from tests.harness import ATOMIC, atomic, python_of, refused, run, tree, write
from tests.integration.agent_projects import (  # noqa: F401
    atomic_agents_project,
    examples,
    frameworks_project,
    made_once,
    plain_project,
    python_in,
)
from tests.sample_tools import BROKEN, own_tool

pytestmark = [pytest.mark.integration]

CALLS = [
    ["calculator", {"expression": "6 * 7"}],
    ["echo", {"words": ["é"]}],
    ["calculator", {"expression": "1/0"}],
    ["echo", {"words": ["a"], "times": 0}],
    ["echo", {"words": ["a"], "then": "raise"}],
    ["echo", {"words": ["a"], "config": {"prefix": "mine"}}],
    ["absent", {}],
]


@pytest.fixture
def beside(project, request):
    """Makes a copy of a shared project, with more tools, that borrows its environment."""

    def copy(name):
        original = request.getfixturevalue(name)
        shutil.copytree(original, project, ignore=shutil.ignore_patterns(".venv"), dirs_exist_ok=True)
        (project / ".venv").symlink_to(original / ".venv", target_is_directory=True)
        return write(project, {**own_tool("echo"), **BROKEN, "atomic.toml": '[config.echo]\nprefix = "> "\n'})

    return copy


@contextmanager
def http_server(project, *names, key=load.KEY, command=None):
    command = command or [*ATOMIC, "serve", *names, "--http", "--port", "0"]
    with load.serving(command, project, os.environ | {"ATOMIC_API_KEY": key}) as (port, log):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False) as client:
            yield client, log


def mcp_client(project, job, cwd):
    script = Path(__file__).with_name("mcp_client.py")
    return run([python_of(project / ".venv"), "-P", script, json.dumps(job)], cwd)


def over(transport, project, client_project, calls):
    """Returns what the client saw, and the server's log."""
    if transport == "stdio":
        (server,) = atomic(project, "serve", "--print-config").json["mcpServers"].values()
        done = mcp_client(client_project, {**server, "calls": calls}, project.parent)
        return done.json, done.err
    with http_server(project) as (client, log):
        job = {"url": str(client.base_url.join("/mcp")), "key": load.KEY, "calls": calls}
        return mcp_client(client_project, job, project.parent).json, log.read_text()


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    ("served", "client", "major"),
    [("plain_project", "frameworks_project", 2), ("atomic_agents_project", "atomic_agents_project", 1)],
)
def test_the_official_client_lists_and_calls(beside, request, transport, served, client, major):
    project = beside(served)
    before = tree(project), sorted((project / ".venv").glob("lib/*/site-packages/*.dist-info"))
    seen, log = over(transport, project, request.getfixturevalue(client), CALLS)
    assert (seen["major"], seen["faults"]) == (major, [])
    tools = {tool["name"]: tool for tool in seen["tools"]}
    assert list(tools) == ["calculator", "datetime_tool", "echo"]
    assert "result" in tools["calculator"]["outputSchema"]["properties"]
    assert tools["calculator"]["inputSchema"]["required"] == ["expression"]
    product, echoed, *failures = seen["results"]
    assert (product["structuredContent"]["result"], echoed["structuredContent"]["text"]) == ("42", "> é")
    assert [result["isError"] for result in seen["results"]] == [False] * 2 + [True] * 5
    codes = [json.loads(failure["content"][0]["text"])["code"] for failure in failures]
    assert codes == ["undefined", "invalid_input", "exception", "invalid_input", "unknown_tool"]
    for line in ("`broken` did not load", "noise on import", "noise from a child", "`echo` raised RuntimeError"):
        assert line in log
    assert (tree(project), sorted((project / ".venv").glob("lib/*/site-packages/*.dist-info"))) == before


def test_a_tool_from_atomic_new_is_served_at_once(project, frameworks_project):  # noqa: F811
    atomic(project, "new", "my-tool")
    (example, *_) = atomic(project, "schema").json[0]["examples"]
    seen, _ = over("stdio", project, frameworks_project, [["my_tool", example["input"]]])
    assert [tool["name"] for tool in seen["tools"]] == ["my_tool"]
    assert seen["results"][0]["structuredContent"]["error"] is None


def test_rest(beside):
    with http_server(beside("plain_project")) as (client, log):
        assert load.KEY not in log.read_text()
        assert [tool["name"] for tool in client.get("/tools").json()["tools"]] == [
            "calculator",
            "datetime_tool",
            "echo",
        ]
        assert "/tools/echo" in client.get("/openapi.json").json()["paths"]
        reply = client.post("/tools/echo", json={"words": ["é"]})
        assert reply.json() == {"success": True, "data": {"text": "> é", "secret": None, "error": None}}
        check_the_key(client)
        check_the_failures(client)
        check_the_cap(client)


def check_the_key(client):
    for header in (None, "Bearer", "Bearer wrong", f"Bearer {load.KEY}x", f"Basic {load.KEY}", b"Bearer \xff"):
        for method, path in (("GET", "/tools"), ("GET", "/openapi.json"), ("POST", "/tools/echo"), ("POST", "/mcp")):
            headers = {"Authorization": header} if header else {}
            reply = client.send(httpx.Request(method, client.base_url.join(path), headers=headers))
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def check_the_failures(client):
    for body, field in (({}, "words"), ({"words": [1]}, "words.0"), ({"words": [], "config": {}}, "config")):
        reply = client.post("/tools/echo", json=body)
        assert (reply.status_code, list(reply.json()["fields"])) == (422, [field])
    for content in (b"{", b"\xff", b"[" * 100_000, b'{"words": ["\\ud800"]}', b'{"times": ' + b"9" * 9000 + b"}"):
        assert client.post("/tools/echo", content=content).status_code == 422
    statuses = [client.post("/tools/echo", json={"words": [], "then": then}).status_code for then in ("fail", "raise")]
    assert statuses == [424, 500]
    assert client.post("/tools/absent", json={}).status_code == 404
    assert {client.request(method, "/tools").status_code for method in ("POST", "PUT", "DELETE")} == {405}


def check_the_cap(client):
    full = b'{"words": []}'.ljust(4 * 2**20)
    assert client.post("/tools/echo", content=full).status_code == 200
    for path in ("/tools/echo", "/mcp"):
        assert client.post(path, content=full + b" ").status_code == 413
        assert client.post(path, content=iter([full, b" "])).status_code == 413


def test_a_key_is_made_and_printed_and_a_slow_tool_blocks_no_other(beside, tmp_path):
    waiting = tmp_path / "waiting"
    with http_server(beside("plain_project"), key="") as (client, log), ThreadPoolExecutor(70) as threads:
        assert client.get("/tools").status_code == 401
        client.headers["Authorization"] = f"Bearer {re.search(r'Key +(.{40,}?) ', log.read_text())[1]}"
        slow = [
            threads.submit(client.post, "/tools/echo", json={"words": [str(waiting)], "then": "wait"})
            for _ in range(64)
        ]
        try:
            deadline = time.monotonic() + 50
            while len(list(waiting.glob("*"))) < 64 and time.monotonic() < deadline:
                time.sleep(0.05)
            assert client.post("/tools/calculator", json={"expression": "6 * 7"}).json()["data"]["result"] == "42"
            assert len(list(waiting.glob("*"))) == 64
            assert not any(call.done() for call in slow)
        finally:
            shutil.rmtree(waiting)
        assert {call.result().status_code for call in slow} == {200}


def test_what_stops_a_server_says_why(beside, tmp_path):
    project = beside("plain_project")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refused(project, "serve", "calculator", "--http", "--port", taken.getsockname()[1])
    assert "not_installed_anywhere" in refused(project, "serve", "broken")
    assert "with a network" in refused(
        project, "serve", env={"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "cache")}
    )


def test_a_short_load_and_schemathesis(beside, frameworks_project):  # noqa: F811
    project = write(beside("plain_project"), load.GAUGE)
    with http_server(project, "calculator", "datetime", "gauge") as (client, _):
        for protocol in ("REST", "MCP"):
            result = asyncio.run(load.load(client.base_url.port, protocol, 3))
            assert (result.wrong, result.calls >= load.CONNECTIONS) == (0, True)
            assert result.final_mb - result.warm_mb < 4 * load.MOST_GROWTH_MB  # Three seconds may not warm it up.
        fuzzed = load.fuzz(python_of(frameworks_project / ".venv"), client.base_url.port, 20)
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr


def test_the_app_factory_runs_on_several_workers(beside):
    project = write(beside("frameworks_project"), {"server.py": examples("serving.md")["Several workers"]})
    command = [
        python_of(project / ".venv"),
        "-m",
        "uvicorn",
        "server:create_app",
        "--factory",
        "--workers",
        "2",
        "--port",
        "0",
    ]
    with http_server(project, command=command) as (client, log):
        deadline = time.monotonic() + 60
        while log.read_text().count("startup complete") < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        assert client.post("/tools/echo", json={"words": ["a"]}).json()["data"]["text"] == "> a"
        job = {"url": str(client.base_url.join("/mcp")), "key": load.KEY, "calls": CALLS[:1] * 5}
        assert {
            result["structuredContent"]["result"] for result in mcp_client(project, job, project).json["results"]
        } == {"42"}
    keyless = python_in(project, "import server; server.create_app()", code=1, env={"ATOMIC_API_KEY": None})
    assert "The server has no key" in keyless.err


def test_a_toolbox_serves_its_own_tools_on_the_standard_streams(beside):
    project = write(beside("frameworks_project"), {"server.py": examples("serving.md")["Your own MCP server"]})
    job = {"command": str(python_of(project / ".venv")), "args": ["server.py"], "calls": CALLS[:1]}
    assert mcp_client(project, job, project).json["results"][0]["structuredContent"]["result"] == "42"


@pytest.mark.parametrize(("flags", "ready"), [([], "standard streams"), (["--http", "--port", "0"], "/mcp")])
def test_one_ctrl_c_ends_a_server(beside, flags, ready):
    pexpect = pytest.importorskip("pexpect")
    arguments = [*ATOMIC[1:], "serve", "calculator", *flags]
    server = pexpect.spawn(ATOMIC[0], arguments, cwd=str(beside("plain_project")), encoding="utf-8", timeout=120)
    server.expect_exact(ready)
    if not flags:
        server.sendline('{"jsonrpc": "2.0", "id": 1, "method": "ping"}')
        server.expect('"result"|"error"')
    server.sendintr()
    server.expect(pexpect.EOF, timeout=30)
    assert "Traceback" not in server.before
    assert server.wait() == 130
