import asyncio
import json

import pytest
from pydantic import ValidationError

from ..tool.http_request import HttpRequestTool, HttpRequestToolConfig, HttpRequestToolInputSchema
from ._loopback import LoopbackServer, Response, server_fixture  # noqa: F401

KEY = "k3y/for+tests"
EVERY_METHOD = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


@pytest.fixture
def call(server):
    server.route("*", Response(json={"ok": True}))

    def send(url, config=None, **params):
        settings = {"base_url": f"{server.url}/v1", "retry_delay": 0, **(config or {})}
        return HttpRequestTool(HttpRequestToolConfig(**settings)).run(HttpRequestToolInputSchema(url=url, **params))

    return send


@pytest.fixture
def other():
    with LoopbackServer() as server:
        server.route("*", Response("elsewhere"))
        yield server


def test_a_get(call, server):
    reply = call("/items?a=1", query=["q=tea & milk=yes", "tag=x", "tag=é"], headers=["Accept: text/csv"])
    assert (reply.status, json.loads(reply.body), reply.error) == (200, {"ok": True}, None)
    assert reply.headers["content-type"] == "application/json"
    [sent] = server.requests
    assert sent.target.replace("%20", "+") == "/v1/items?a=1&q=tea+%26+milk%3Dyes&tag=x&tag=%C3%A9"
    assert sent.headers["Accept"] == "text/csv"


@pytest.mark.parametrize(
    ("url", "target"), [("a", "/v1/a"), ("", "/v1"), ("?p=2", "/v1?p=2"), ("a:run", "/v1/a:run"), ("{}/next", "/next")]
)
def test_addresses_under_a_base_url(call, server, url, target):
    call(url.format(server.url))
    assert server.requests[0].target == target


@pytest.mark.parametrize(
    ("params", "media_type", "body"),
    [
        (
            {"json_body": '{"n": 0.10000000000000000001, "s": "é"}'},
            "application/json",
            '{"n": 0.10000000000000000001, "s": "é"}',
        ),
        ({"text_body": "é"}, "text/plain; charset=utf-8", "é"),
        ({"text_body": "<a/>", "headers": ["Content-Type: text/xml"]}, "text/xml", "<a/>"),
        ({"form": ["a=b&c", "a=d"]}, "application/x-www-form-urlencoded", "a=b%26c&a=d"),
    ],
)
def test_bodies(call, server, params, media_type, body):
    assert call("/a", {"allowed_methods": "get, put"}, method="put", **params).status == 200
    [sent] = server.requests
    assert (sent.method, sent.headers.get_all("Content-Type"), sent.body.decode()) == ("PUT", [media_type], body)


@pytest.mark.parametrize(
    "params",
    [
        {"method": "POST", "json_body": "{'a': 1}"},
        {"method": "POST", "json_body": "NaN"},
        {"method": "POST", "json_body": "1", "text_body": "a"},
        {"json_body": "1"},
        {"query": ["lonely"]},
        {"headers": ["X-A: b\r\nX-B: c"]},
    ],
)
def test_bad_input_sends_nothing(call, server, params):
    assert call("/a", {"allowed_methods": EVERY_METHOD}, **params).error_code == "invalid_input"
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "params"),
    [
        *(("/a", {"method": method}) for method in EVERY_METHOD[2:]),
        ("/a", {"headers": ["X-HTTP-Method-Override: DELETE"]}),
        ("/a", {"headers": ["x_http_method: DELETE"]}),
        ("/a", {"headers": ["Host: other.test"]}),
        ("/a", {"query": ["_method=delete"]}),
        ("/a?%5Fmethod=PUT", {}),
    ],
)
def test_only_get_and_head_by_default(call, server, url, params):
    assert call(url, **params).error_code == "not_allowed"
    assert server.requests == []
    assert call("/a", method="HEAD").status == 200


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_only_public_hosts_by_default(server, host):
    params = HttpRequestToolInputSchema(url=f"http://{host}:{server.port}/")
    assert asyncio.run(HttpRequestTool().run_async(params)).error_code == "not_allowed"
    assert server.requests == []


def test_private_hosts_can_be_allowed(call, server):
    assert call(server.url, {"base_url": None, "allow_private_hosts": True}).status == 200
    assert call("/a", {"base_url": None}).error_code == "invalid_input"


@pytest.mark.parametrize(
    "url", ["http://{other}/", "//{other}/", "HTTP://{own}@{other}/", "https://{own}/", "http://a:b@{own}/", "/away"]
)
def test_requests_stay_on_the_origin(call, server, other, url):
    server.route("/v1/away", Response(status=307, headers={"Location": other.url}))
    address = url.format(own=f"127.0.0.1:{server.port}", other=f"127.0.0.1:{other.port}")
    assert call(address, {"api_key": KEY, "allow_private_hosts": True}).error_code == "not_allowed"
    assert other.requests == []


def test_a_path_cannot_become_a_host(call, server, other):
    assert call(f"@127.0.0.1:{other.port}/", {"base_url": server.url}).status == 200
    assert other.requests == []


@pytest.mark.parametrize(
    ("config", "header", "value"),
    [
        ({"api_key": KEY}, "Authorization", f"Bearer {KEY}"),
        ({"api_key_env": "NOTES_KEY", "api_key_header": "X-Api-Key"}, "X-Api-Key", KEY),
        ({"api_key": KEY, "api_key_scheme": "token"}, "Authorization", f"token {KEY}"),
        ({"headers": {"X-Auth": f"Key {KEY}"}}, "X-Auth", f"Key {KEY}"),
    ],
)
def test_the_key_is_sent_and_never_shown(call, server, monkeypatch, config, header, value):
    monkeypatch.setenv("NOTES_KEY", KEY + "\n")
    echo = f"{KEY} " + KEY.replace("/", "\\/")
    server.route("/v1/echo", Response(echo, 401, {"X-Seen": KEY, "Set-Cookie": "session=k3y"}))
    reply = call("/echo", config)
    assert server.requests[0].headers[header] == value
    assert (reply.body, reply.error_code) == ("*** ***", "unauthorized")
    assert "k3y" not in reply.model_dump_json() + repr(HttpRequestToolConfig(base_url=server.url, **config))
    assert call("/a", config, headers=[f"{header.upper()}: mine"]).error_code == "not_allowed"


def test_a_key_in_the_query(call, server):
    config = {"api_key": KEY, "api_key_param": "key"}
    assert call("/a", config).url == f"{server.url}/v1/a?key=***"
    assert (server.requests[0].query, server.requests[0].headers["Authorization"]) == ({"key": KEY}, None)
    assert call("/a?key=mine", config).error_code == "not_allowed"


@pytest.mark.parametrize(
    "config", [{"api_key": KEY}, {"headers": {"A": KEY}}, {"base_url": "https://a:k3y@x.test"}, {"base_url": "x.test"}]
)
def test_a_key_needs_a_proper_base_url(config):
    with pytest.raises(ValidationError, match="base_url") as refusal:
        HttpRequestToolConfig(**config)
    assert "k3y" not in str(refusal.value)


def test_a_missing_key(call):
    assert call("/a", {"api_key_env": "NO_SUCH_KEY_VARIABLE"}).error_code == "not_configured"


@pytest.mark.parametrize(("method", "attempts"), [("GET", 3), ("POST", 1), ("DELETE", 1)])
def test_only_reading_is_retried(call, server, method, attempts):
    server.route("/v1/a", Response("Busy", 503))
    reply = call("/a", {"allowed_methods": EVERY_METHOD}, method=method)
    assert (reply.status, reply.body, reply.error_code, len(server.requests)) == (503, "Busy", "unavailable", attempts)


def test_long_and_binary_bodies(call, server):
    server.route("/v1/long", Response("x" * 1000))
    server.route("/v1/picture", Response(b"\x89PNG\0\0"))
    for limit in ("max_chars", "max_response_bytes"):
        reply = call("/long", {limit: 10})
        assert (reply.body, reply.truncated, reply.error) == ("x" * 10, True, None)
    assert call("/picture").body is None


def test_the_deadline(call, server):
    server.route("/v1/slow", lambda request: server.stopping.wait() and Response())
    assert call("/slow", {"timeout": 0.1}).error_code == "timeout"


def test_a_model_is_told_its_bounds():
    description = HttpRequestTool(HttpRequestToolConfig(base_url="https://x.test/v1")).tool_description
    assert description.endswith("Paths start from https://x.test/v1. Allowed methods: GET, HEAD.")
