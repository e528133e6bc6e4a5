import time

import pytest

from ..tool.arxiv_search import ArxivSearchTool, ArxivSearchToolConfig, ArxivSearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401


def search(server, *queries, interval=0, **fields):
    config = ArxivSearchToolConfig(base_url=server.url, request_interval=interval, retry_delay=0)
    return ArxivSearchTool(config).run(ArxivSearchToolInputSchema(queries=list(queries), **fields))


def feed(*ids, total=None):
    entries = "".join(f"<entry><id>http://arxiv.org/abs/{each}</id><title>On\n  tea</title></entry>" for each in ids)
    return Response(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{total or len(ids)}</o:totalResults>{entries}</feed>"
    )


@pytest.mark.parametrize(
    ("query", "category", "sent"),
    [
        ("tea", None, "all:tea"),
        ("green tea", "q-bio.BM", "(all:green AND all:tea) AND cat:q-bio.BM"),
        ("tea", "math", "all:tea AND (cat:math OR cat:math.*)"),
        ("“green tea” GPT-4 C++", None, 'all:"green tea" AND all:GPT-4 AND all:"C++"'),
        ("BERT: a study of tea?", None, "all:BERT AND all:study AND all:tea"),
        ("green tea OR coffee", "cs.AI", "((all:green AND all:tea) OR all:coffee) AND cat:cs.AI"),
        ("ti:(green tea) au:del_maestro", None, "(ti:green AND ti:tea) AND au:del_maestro"),
        ("(tea OR coffee) AND NOT ti:milk", None, "(all:tea OR all:coffee) ANDNOT ti:milk"),
        (
            "x submittedDate:[202601010000 TO 202602010000]",
            None,
            "all:x AND submittedDate:[202601010000 TO 202602010000]",
        ),
    ],
)
def test_every_word_is_required_and_grouped(server, query, category, sent):
    server.route("/", feed())
    assert search(server, query, category=category).error is None
    assert server.requests[0].query["search_query"] == sent


@pytest.mark.parametrize("query", ['"tea', "(tea", "tea)", "tea AND", "OR tea", "ti:", "?!", "(" * 999 + "tea"])
def test_malformed_queries(server, query):
    assert (search(server, query).error_code, server.requests) == ("invalid_input", [])


def test_a_category_cannot_change_the_query(server):
    assert search(server, "tea", category="cs.AI OR all:x").error_code == "invalid_input"


def test_ids_share_one_request(server):
    server.route("/", feed("2202.12139v3", "solv-int/9901001v1", "2202.12139v2", "math/0309136v1"))
    queries = ["arXiv:solv-int/9901001v1", "https://arxiv.org/pdf/2202.12139v2.pdf", "2202.12139, 2301.00001"]
    output = search(server, *queries, "math.GT/0309136")
    assert [(paper.arxiv_id, paper.version) for paper in output.results] == [
        ("solv-int/9901001", 1),
        ("2202.12139", 2),
        ("2202.12139", 3),
        ("math/0309136", 1),
    ]
    assert output.results[0].title == "On tea"
    assert [(each.query, each.error_code) for each in output.failures] == [("2301.00001", "not_found")]
    (request,) = server.requests
    assert request.query["id_list"] == "solv-int/9901001v1,2202.12139v2,2202.12139,2301.00001,math/0309136"


def test_requests_keep_their_distance(server):
    moments = []
    server.route("/", lambda request: moments.append(time.monotonic()) or feed())
    search(server, "a", "b", interval=0.1)
    search(server, "c", interval=0.1)
    assert min(moments[1] - moments[0], moments[2] - moments[1]) >= 0.1
    assert ArxivSearchToolConfig().request_interval == 3
    with pytest.raises(ValueError, match="terms"):
        ArxivSearchToolConfig(request_interval=1)


def test_a_page_that_lost_its_entries_is_fetched_again(server):
    server.route("/", feed(total=9), feed("2202.12139v1"), feed(total=9))
    assert len(search(server, "tea", page=2).results) == 1
    assert server.requests[0].query["start"] == "5"
    assert search(server, "tea", page=2).error_code == "unavailable"
    assert search(server, "tea", page=3).error is None


@pytest.mark.parametrize(
    ("response", "code"),
    [(Response("Rate exceeded.", 429), "rate_limited"), (Response("<html></html>"), "bad_response")],
)
def test_failures(server, response, code):
    server.route("/", response)
    assert search(server, "tea").error_code == search(server, "2202.12139").error_code == code
