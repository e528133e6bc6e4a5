import pytest

from ..tool.wikipedia_search import WikipediaSearchTool, WikipediaSearchToolConfig, WikipediaSearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401


def search(server, query="tea", config=None, **fields):
    settings = WikipediaSearchToolConfig(base_url=server.url + "/{language}", retry_delay=0, **config or {})
    return WikipediaSearchTool(settings).run(WikipediaSearchToolInputSchema(queries=[query], **fields))


def batch(*pages, more=None, complete=True, **query):
    body = {"query": {"pages": pages, **query}, "continue": more, "batchcomplete": complete}
    return Response(json={name: value for name, value in body.items() if value})


def page(number, **fields):
    return {"pageid": number, "title": f"Page {number}", "index": number} | fields


def test_one_request_gives_ranked_summaries(server):
    first = page(1, extract="One.", pageprops={"wikibase-shortdesc": "A drink"}, thumbnail={"source": "t.png"})
    second = page(2, snippet='<span class="searchmatch">Tea</span> &amp; milk')
    server.route("/en", batch(second, first, more={"gsroffset": 6}, redirects=[{"from": "Cha", "to": "Page 1"}]))
    one, two = search(server, page=2, config={"contact": "me@example.org"}).results
    assert (one.summary, one.description, one.thumbnail_url, one.redirected_from) == ("One.", "A drink", "t.png", "Cha")
    assert two.summary == "Tea & milk"
    (request,) = server.requests
    assert (request.query["gsrsearch"], request.query["gsroffset"]) == ("tea", "3")
    assert request.headers["user-agent"].endswith(" (me@example.org)")


def test_whole_texts_come_by_continuation(server):
    server.route(
        "/en",
        batch(page(1, extract="a"), page(2, extract="b")),
        batch(page(1, extract="short"), page(2), more={"excontinue": 1, "continue": "||"}, complete=False),
        batch(page(1), page(2, extract="x" * 11)),
    )
    results = search(server, full_text=True, config={"max_text_chars": 10}).results
    assert [(each.full_text, each.truncated) for each in results] == [("short", False), ("x" * 10, True)]
    assert server.requests[2].query["excontinue"] == "1"


def test_a_disambiguation_page_lists_its_articles(server):
    server.route(
        "/en",
        batch(page(1, pageprops={"disambiguation": ""})),
        batch(page(1, links=[{"title": "A"}]), more={"plcontinue": "1|0|B"}, complete=False),
        batch(page(1, links=[{"title": "B"}])),
    )
    (article,) = search(server).results
    assert (article.is_disambiguation, article.may_refer_to) == (True, ["A", "B"])


@pytest.mark.parametrize(
    ("language", "edition"), [("DE", "de"), ("pt_BR", "pt"), ("simple", "simple"), ("zh-min-nan", "zh-min-nan")]
)
def test_editions(server, language, edition):
    server.route(f"/{edition}", Response(json={"batchcomplete": True}))
    output = search(server, language=language)
    assert (output.results, output.error) == ([], None)


@pytest.mark.parametrize("language", ["example.org/", "en.x", "en#", "a@b", "", "English"])
def test_a_language_is_only_ever_a_code(server, language):
    assert (search(server, language=language).error_code, server.requests) == ("invalid_input", [])


@pytest.mark.parametrize(
    ("response", "code", "attempts"),
    [
        (Response(json={"error": {"code": "ratelimited", "info": "Slow"}}), "rate_limited", 3),
        (Response(json={"error": {"code": "badvalue", "info": "No"}}), "invalid_input", 1),
        (Response(status=503), "unavailable", 3),
        (Response("Set a user agent", 403), "unauthorized", 1),
        (batch({"title": "Tea", "missing": True}), "not_found", 1),
    ],
)
def test_failures(server, response, code, attempts):
    server.route("/en", response)
    assert (search(server, exact_title=True).error_code, len(server.requests)) == (code, attempts)
