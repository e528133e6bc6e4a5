import asyncio
import time
from typing import Any

import pytest

from ..tool.my_tool import (
    MyTool,
    MyToolConfig,
    MyToolInputSchema,
)
from ._loopback import LoopbackServer, Request, Response, server_fixture  # noqa: F401

KEY = "not-a-real-key"
RECORD = MyToolInputSchema(id="7")


def tool_for(server: LoopbackServer, **settings: Any) -> MyTool:
    usual = {"base_url": f"{server.url}/orders", "api_key": KEY, "retry_delay": 0, "pause": 0}
    return MyTool(MyToolConfig.model_validate(usual | settings))


def test_a_record_is_fetched_with_the_key(server: LoopbackServer) -> None:
    server.route("/orders/7", Response(json={"total": 12}))
    output = asyncio.run(tool_for(server).run_async(RECORD))
    assert (output.record, output.error) == ({"total": 12}, None)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_the_key_comes_from_the_environment_and_is_not_shown(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MY_TOOL_API_KEY", KEY)
    config = MyToolConfig()
    assert config.api_key == KEY
    assert KEY not in repr(config) + config.model_dump_json()


@pytest.mark.parametrize("setting", ["api_key", "base_url"])
def test_nothing_is_sent_until_it_is_configured(server: LoopbackServer, setting: str) -> None:
    assert tool_for(server, **{setting: ""}).run(RECORD).error_code == "not_configured"
    assert server.requests == []


def test_an_id_stays_inside_the_collection(server: LoopbackServer) -> None:
    tool = tool_for(server)
    assert tool.run(MyToolInputSchema(id="..")).error_code == "invalid_input"
    tool.run(MyToolInputSchema(id="a/b?c"))
    assert [request.target for request in server.requests] == ["/orders/a%2Fb%3Fc"]


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Response(f"{KEY} is wrong", status=401), "unauthorized"),
        (Response(status=404), "not_found"),
        (Response(status=429), "rate_limited"),
        (Response(status=503), "unavailable"),
        (Response("<html>"), "bad_response"),
        (Response(json="x" * 200_000), "too_large"),
    ],
)
def test_failures_have_codes(server: LoopbackServer, response: Response, code: str) -> None:
    server.route("/orders/7", response)
    output = tool_for(server).run(RECORD)
    assert (output.record, output.error_code) == (None, code)
    assert KEY not in str(output.error)


def test_a_passing_failure_is_retried_after_the_pause(server: LoopbackServer) -> None:
    server.route("/orders/7", Response(status=503), Response(json={"total": 12}))
    started = time.monotonic()
    assert tool_for(server, pause=0.1).run(RECORD).record == {"total": 12}
    assert time.monotonic() - started > 0.08


def test_a_stalled_service_times_out(server: LoopbackServer) -> None:
    def stall(request: Request) -> Response:
        server.stopping.wait()
        return Response()

    server.route("/orders/7", stall)
    assert tool_for(server, timeout=0.2).run(RECORD).error_code == "timeout"
