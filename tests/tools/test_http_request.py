from http_request.tool.http_request import HttpRequestTool, HttpRequestToolConfig
from hypothesis import given
from hypothesis import strategies as st

from forge.shared._loopback import LoopbackServer, Response, server_fixture  # noqa: F401

from .readme_example import pointed_at, readme_block


def test_no_spelling_of_an_address_takes_the_key_to_another_port(server):
    server.route("*", Response("home"))
    tool = HttpRequestTool(HttpRequestToolConfig(base_url=server.url, api_key="the-key", max_retries=0))
    with LoopbackServer() as other:
        starts = [
            "",
            "/",
            "//",
            "///",
            "\\\\",
            "/\\",
            "http:",
            "http:/",
            "http://",
            " HTTP://",
            "http://a@",
            "/../",
            "\t//",
        ]
        starts += [f"{server.url}{sign}" for sign in ("@", "\\@", "#@", "?@", "/@", "%40")]

        @given(start=st.sampled_from(starts), end=st.sampled_from(["", "/", "/a?b#c"]))
        def attempt(start, end):
            reply = tool.run(tool.input_schema(url=f"{start}127.0.0.1:{other.port}{end}"))
            assert reply.body == "home" or reply.error_code in ("not_allowed", "invalid_input")

        attempt()
        assert other.requests == []


def test_the_readme_example(server, monkeypatch, capsys):
    monkeypatch.setenv("NOTES_API_KEY", "the-key")
    server.route("/v1/notes", Response(json={"id": 1}, status=201))
    exec(pointed_at(readme_block("http_request"), server.url), {})
    assert capsys.readouterr().out == '201 {"id": 1}\n'
    assert (server.requests[0].json, server.requests[0].headers["Authorization"]) == (
        {"title": "Tea"},
        "Bearer the-key",
    )
