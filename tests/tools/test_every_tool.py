"""What holds for several packages alike."""

import asyncio
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from toolbox.tool.toolbox import Toolbox

from forge.shared._loopback import Response, server_fixture  # noqa: F401

TOOLS = Path(__file__).parents[2] / "forge/tools"
KEY = "hunter2-hunter2"


def load(name, **config):
    box = Toolbox()
    assert box.load(TOOLS / name, config) is None
    return box


@pytest.mark.parametrize(
    ("name", "config", "arguments"),
    [
        ("chat_sessions", {"user_id": "ann"}, {"action": "list_sessions"}),
        ("file_parser", {}, {"content": "[1]", "format": "json"}),
        ("sql_query", {"database_url": "sqlite:///a.db", "read_only": False}, {"sql": "SELECT 1"}),
        ("terminal", {"allowed_programs": [sys.executable]}, {"program": sys.executable, "args": ["-V"]}),
        ("workspace_files", {}, {"action": "list"}),
    ],
)
def test_an_async_call_does_not_queue_behind_the_loops_other_work(tmp_path, monkeypatch, name, config, arguments):
    monkeypatch.chdir(tmp_path)
    box, finished = load(name, **config), threading.Event()

    async def call_while_busy():
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, finished.wait)
        try:
            return await asyncio.wait_for(box.call_async(name, arguments), 20)
        finally:
            finished.set()

    assert asyncio.run(call_while_busy())["success"]


@pytest.mark.parametrize(
    ("name", "more"),
    [
        *((name, {}) for name in ("bocha_search", "fia_signals", "sparql_query", "tavily_search", "weather")),
        ("youtube_transcript_scraper", {}),
        ("http_request", {"base_url": "http://127.0.0.1:1", "headers": {"X-Token": KEY}}),
    ],
)
def test_a_key_is_neither_shown_nor_dumped(name, more):
    config = load(name, api_key=KEY, **more).get(name).tool.config
    assert config.api_key == KEY
    assert KEY not in repr(config) + config.model_dump_json()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({}, "bad_response"),
        ({"success": False, "message": "Down"}, "unavailable"),
        ({"status": "error", "message": "Down"}, "unavailable"),
    ],
)
def test_fia_takes_no_failure_behind_a_200_for_data(server, body, code):
    box = load("fia_signals", base_url=server.route("*", Response(json=body)))
    result = box.call("fia_signals", {"tool": "gas_prices"})
    assert (result["code"], result["data"]["data"]) == (code, {})
    assert body.get("message", "") in result["error"]


def test_whoever_carries_the_transport_declares_httpcore():
    manifests = [tomllib.loads(path.read_text("utf-8")) for path in TOOLS.glob("*/pyproject.toml")]
    carriers = [each for each in manifests if "_http_transport" in each["tool"]["atomic"]["shared"]]
    assert carriers
    assert all("httpcore>=1.0.9,<2" in each["project"]["dependencies"] for each in carriers)
