import pytest

from ..tool.bocha_search import BoChaSearchTool, BoChaSearchToolConfig, BoChaSearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401


def search(server, config=None, count=None, **fields):
    settings = {"base_url": server.url, "api_key": "sk-hush", "retry_delay": 0} | (config or {})
    tool = BoChaSearchTool(BoChaSearchToolConfig(**settings))
    return tool.run(BoChaSearchToolInputSchema(queries=["茶"], **fields), count)


def found(*hits):
    return Response(json={"code": 200, "data": {"webPages": {"value": hits}}})


def test_summaries_dates_and_domains(server):
    dated = {"url": "https://example.org/a", "summary": "绿茶与红茶", "datePublished": "2026-01-02T08:00:00+08:00"}
    server.route(
        "/web-search", found(dated, {"url": "https://example.org/b", "dateLastCrawled": "2026-01-02T08:00:00Z"})
    )
    config = {"freshness": "2026-01-01..2026-02-01", "include": "a.cn, b.cn", "max_text_chars": 2}
    first, second = search(server, config, count=3).results
    assert (first.summary, first.truncated, first.query) == ("绿茶", True, "茶")
    assert first.published_date == second.published_date == "2026-01-02T08:00:00+08:00"
    assert server.requests[0].headers["authorization"] == "Bearer sk-hush"
    sent = {"query": "茶", "count": 3, "freshness": "2026-01-01..2026-02-01", "summary": True, "include": "a.cn|b.cn"}
    assert server.requests[0].json == sent


@pytest.mark.parametrize(("given", "sent"), [("oneweek", "oneWeek"), ("2026-04-06", "2026-04-06")])
def test_the_inputs_freshness_wins(server, given, sent):
    server.route("/web-search", found())
    search(server, {"freshness": "oneYear"}, freshness=given)
    assert server.requests[0].json["freshness"] == sent


@pytest.mark.parametrize("freshness", ["YYYY-MM-DD", "2026-02-30", "2026-02-02..2026-02-01", "2026-01-01.."])
def test_bad_freshness(server, freshness):
    assert (search(server, freshness=freshness).error_code, server.requests) == ("invalid_input", [])
    with pytest.raises(ValueError, match="oneWeek"):
        BoChaSearchToolConfig(freshness=freshness)


@pytest.mark.parametrize("data", [{}, {"webPages": None}, {"webPages": {"value": None}}, {"webPages": {"value": []}}])
def test_no_results(server, data):
    server.route("/web-search", Response(json={"code": 200, "data": data}))
    output = search(server)
    assert (output.results, output.error) == ([], None)


@pytest.mark.parametrize(
    ("inner", "code", "attempts"),
    [("401", "unauthorized", 1), (403, "payment_required", 1), ("429", "rate_limited", 3), (200, "bad_response", 1)],
)
def test_errors_inside_a_200(server, inner, code, attempts):
    server.route("/web-search", Response(json={"code": inner, "message": "No sk-hush", "log_id": "7f"}))
    output = search(server)
    assert (output.error_code, len(server.requests)) == (code, attempts)
    assert "hush" not in output.error


def test_refusals_before_any_request(server):
    assert search(server, {"api_key": ""}).error_code == "not_configured"
    assert search(server, count=51).error_code == "invalid_input"
    assert server.requests == []
