import asyncio

import pytest

from ..tool.tavily_search import TavilySearchTool, TavilySearchToolConfig, TavilySearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401

HIT = {"title": "Tea", "url": "https://example.org/tea", "content": "Leaves", "score": 0.5}


def search(server, config=None, **fields):
    settings = {"base_url": server.url, "api_key": "tvly-hush", "retry_delay": 0} | (config or {})
    return TavilySearchTool(TavilySearchToolConfig(**settings)).run(
        TavilySearchToolInputSchema(queries=["tea"], **fields)
    )


def test_answer_raw_content_and_dates(server):
    hit = HIT | {"raw_content": "x" * 11, "published_date": "Tue, 11 Mar 2025 17:00:00 GMT"}
    server.route("/search", Response(json={"results": [hit], "answer": "A drink."}))
    fields = {"topic": "news", "start_date": "2025-03-01", "include_answer": True, "include_raw_content": True}
    output = search(server, {"max_text_chars": 10}, **fields)
    (result,) = output.results
    assert (result.raw_content, result.truncated, result.query) == ("x" * 10, True, "tea")
    assert result.published_date == "2025-03-11T17:00:00+00:00"
    assert result.answer == output.answers[0].answer == "A drink."
    assert server.requests[0].headers["authorization"] == "Bearer tvly-hush"
    assert server.requests[0].json == fields | {
        "query": "tea",
        "max_results": 5,
        "search_depth": "basic",
        "include_raw_content": "markdown",
        "include_published_date": True,
        "filter_by_published_date": True,
    }


def test_the_configs_domains_are_a_limit(server):
    server.route("/search", Response(json={"results": []}))
    config = {"include_domains": ["example.org"], "exclude_domains": ["old.example.org"]}
    assert (
        search(server, config, include_domains=["https://Docs.example.org/"], exclude_domains=["b.org"]).error is None
    )
    assert server.requests[0].json["include_domains"] == ["docs.example.org"]
    assert server.requests[0].json["exclude_domains"] == ["old.example.org", "b.org"]
    for site in ("notexample.org", "example.org.test", "other.test/x.example.org"):
        assert search(server, config, include_domains=[site]).error_code == "not_allowed"


@pytest.mark.parametrize(
    "fields",
    [
        {"start_date": "last week"},
        {"start_date": "2026-02-02", "end_date": "2026-02-01"},
        {"end_date": "2026-02-01", "time_range": "day"},
    ],
)
def test_bad_dates_spend_no_credit(server, fields):
    assert (search(server, **fields).error_code, server.requests) == ("invalid_input", [])


@pytest.mark.parametrize(
    ("status", "code", "attempts"),
    [(401, "unauthorized", 1), (432, "payment_required", 1), (429, "rate_limited", 3), (500, "unavailable", 3)],
)
def test_failures_never_show_the_key(server, status, code, attempts):
    server.route("/search", Response(json={"detail": {"error": "Not with tvly-hush"}}, status=status))
    output = search(server)
    assert (output.error_code, len(server.requests)) == (code, attempts)
    assert "Not with ***" in output.error


def test_the_key_comes_from_the_environment(server, monkeypatch):
    server.route("/search", Response(json={"results": [HIT]}))
    params = TavilySearchToolInputSchema(queries=["a", "b"])
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    assert TavilySearchTool(TavilySearchToolConfig(base_url=server.url)).run(params).error_code == "not_configured"
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-hush\r\n")
    config = TavilySearchToolConfig(base_url=server.url)
    assert "hush" not in repr(config) + config.model_dump_json()
    output = asyncio.run(TavilySearchTool(config).run_async(params, max_results=2))
    assert [result.query for result in output.results] == ["a", "b"]
    assert server.requests[0].json["max_results"] == 2
