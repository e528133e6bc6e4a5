import asyncio

import pytest

from ..tool.searxng_search import SearXNGSearchTool, SearXNGSearchToolConfig, SearXNGSearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401


def tool(server, **config):
    return SearXNGSearchTool(SearXNGSearchToolConfig(**{"base_url": server.url, "retry_delay": 0} | config))


def search(server, *queries, config=None, **fields):
    return tool(server, **config or {}).run(SearXNGSearchToolInputSchema(queries=list(queries), **fields))


def hit(name, **fields):
    return {"url": f"https://example.org/{name}", "title": str(name), "engines": ["one"]} | fields


def page(*hits, **fields):
    return Response(json={"results": hits, **fields})


def titles(output):
    return [result.title for result in output.results]


def test_options_reach_the_instance(server):
    url = server.route("/sx/search", page(hit("a", content="tea leaves", publishedDate="2026-01-02T00:00:00")))
    config = {"base_url": url + "/", "max_results": 1, "max_text_chars": 3, "safesearch": 0}
    output = search(server, "tea & milk", category="social_media", language="de", time_range="week", config=config)
    (result,) = output.results
    assert (result.content, result.truncated, result.published_date) == ("tea", True, "2026-01-02T00:00:00")
    assert [request.query for request in server.requests] == [
        {
            "q": "tea & milk",
            "format": "json",
            "categories": "social media",
            "language": "de",
            "time_range": "week",
            "safesearch": "0",
            "pageno": "1",
        }
    ]


def test_queries_take_turns_and_duplicates_merge(server):
    again = hit("x", url="http://www.example.org/a/?utm_source=x#top", content="more", engines=["two"])
    pages = {"1": page(hit("a"), hit("b"), hit("b?id=2")), "2": page(hit("c"), again, hit("none", url=None))}
    server.route("/search", lambda request: pages[request.query["q"]])
    output = search(server, "1", "2")
    assert titles(output) == ["a", "c", "b", "b?id=2"]
    assert (output.results[0].content, output.results[0].engines) == ("more", ["one", "two"])


def test_pages_skip_and_repeat_nothing(server):
    def seven_a_page(request):
        start = 7 * (int(request.query["pageno"]) - 1)
        return page(*map(hit, range(23)[start : start + 7]))

    server.route("/search", seven_a_page)
    found = [title for number in (1, 2, 3, 4) for title in titles(search(server, "x", page=number))]
    assert found == [str(number) for number in range(23)]
    assert search(server, "x", page=21).error_code == "invalid_input"


def test_a_failing_later_page_keeps_the_earlier(server):
    server.route("/search", lambda request: page(hit("a")) if request.query["pageno"] == "1" else Response(status=429))
    output = search(server, "x")
    assert (titles(output), output.error) == (["a"], None)
    assert "429" in output.notes[0]
    assert search(server, "x", page=2).error_code == "rate_limited"


def test_one_failed_query_keeps_the_other(server):
    server.route("/search", lambda request: Response(status=429) if request.query["q"] == "b" else page(hit("a")))
    output = search(server, "a", "b")
    assert (titles(output), output.error_code, output.failures[0].query) == (["a"], "rate_limited", "b")
    assert [request.query["q"] for request in server.requests].count("b") == 1


@pytest.mark.parametrize(
    ("response", "code", "words"),
    [
        (Response("Forbidden", 403), "not_configured", "search.formats"),
        (page(unresponsive_engines=[["one", "CAPTCHA"]]), "unavailable", "one: CAPTCHA"),
        (Response("<html>"), "bad_response", "not JSON"),
        (Response(json={"error": "search error"}, status=500), "unavailable", "search error"),
    ],
)
def test_failures(server, response, code, words):
    server.route("/search", response)
    output = search(server, "x")
    assert output.error_code == code
    assert words in output.error


def test_answers_in_both_shapes(server):
    server.route("/search", page(answers=["4", {"answer": "four"}], corrections=["2+2"]))
    output = search(server, "2 + 2")
    assert (output.answers, output.suggestions, output.error) == (["4", "four"], ["2+2"], None)


def test_the_address_comes_from_the_environment(server, monkeypatch):
    server.route("/search", page(hit("a"), hit("b")))
    params = SearXNGSearchToolInputSchema(queries=["x"])
    monkeypatch.delenv("SEARXNG_BASE_URL", raising=False)
    assert SearXNGSearchTool().run(params).error_code == "not_configured"
    monkeypatch.setenv("SEARXNG_BASE_URL", server.url)
    assert titles(asyncio.run(SearXNGSearchTool().run_async(params, max_results=1))) == ["a"]
