import pytest

from ..tool.hackernews_search import HackerNewsSearchTool, HackerNewsSearchToolConfig, HackerNewsSearchToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401


def search(server, query="tea", config=None, **fields):
    tool = HackerNewsSearchTool(HackerNewsSearchToolConfig(base_url=server.url, retry_delay=0, **config or {}))
    return tool.run(HackerNewsSearchToolInputSchema(queries=[query], **fields))


def ids(output):
    return [int(item.object_id) for item in output.results]


def refusing_scores(request):
    """5,000 stories, each with as many points as its id, of which 1,000 can be reached."""
    if "points" in request.query.get("numericFilters", ""):
        return Response(json={"message": "invalid numeric attribute(points)"}, status=400)
    size, page = int(request.query["hitsPerPage"]), int(request.query["page"])
    hits = [{"objectID": str(n), "points": n, "created_at_i": 9} for n in range(page * size, (page + 1) * size)]
    return Response(json={"hits": hits, "nbPages": 1000 // size, "nbHits": 5000})


def test_html_becomes_text(server):
    html = (
        'It&#x27;s <i>1 &lt; 2</i><p>See <a href="https:&#x2F;&#x2F;example.org&#x2F;long">https://example.org/l...</a>'
        "<p><pre><code>  if a:\n    b</code></pre>Done"
    )
    server.route("/search_by_date", Response(json={"hits": [{"objectID": "7", "comment_text": html, "parent_id": 6}]}))
    (item,) = search(server, "", tags="comment", sort_by="date", author="some_one").results
    assert item.comment_text == "It's 1 < 2\n\nSee https://example.org/long\n\n  if a:\n    b\n\nDone"
    assert (item.parent_id, item.hn_url) == ("6", "https://news.ycombinator.com/item?id=7")
    assert server.requests[0].query == {
        "query": "",
        "tags": "comment,author_some_one",
        "page": "0",
        "hitsPerPage": "10",
    }
    (item,) = search(server, sort_by="date", config={"max_text_chars": 4}).results
    assert (item.comment_text, item.truncated) == ("It's", True)


def test_filters_hold_when_the_service_refuses_them(server):
    server.route("/search", refusing_scores)
    fields = {"numeric_filters": "points >= 198, created_at_i>5", "max_results_per_query": 3}
    assert ids(search(server, **fields)) == [198, 199, 200]
    assert [each.query["numericFilters"] for each in server.requests[1:]] == ["created_at_i>5"] * 2
    assert ids(search(server, page=2, **fields)) == [201, 202, 203]


def test_filtering_says_when_it_ran_out_of_reach(server):
    server.route("/search", refusing_scores)
    output = search(server, numeric_filters="points>998")
    assert ids(output) == [999]
    assert "first 1,000 hits" in output.notes[0]


def test_filters_hold_when_the_service_ignores_them(server):
    server.route(
        "/search", Response(json={"hits": [{"objectID": "1", "points": 9}, {"objectID": "2", "points": None}]})
    )
    assert ids(search(server, numeric_filters="points<10")) == [1]


@pytest.mark.parametrize(
    "fields",
    [
        {"numeric_filters": "karma>1"},
        {"numeric_filters": "points>1", "tags": "comment"},
        {"author": "a,story"},
        {"page": 101},
    ],
)
def test_input_that_could_only_find_nothing(server, fields):
    assert (search(server, **fields).error_code, server.requests) == ("invalid_input", [])


def test_a_thread_is_read_in_order(server):
    def comment(number, *children, text="Hi"):
        return {"id": number, "type": "comment", "text": text, "children": children}

    children = [comment(2, comment(3)), comment(4, comment(5), text=None)]
    server.route("/items/1", Response(json={"id": 1, "type": "story", "title": "Tea", "children": children}))
    output = search(server, "https://news.ycombinator.com/item?id=1", max_results_per_query=3)
    assert (ids(output), output.results[0].num_comments, output.results[1].story_title) == ([1, 2, 3], 3, "Tea")
    assert "4 items" in output.notes[0]
    assert ids(search(server, "item:1", max_results_per_query=3, page=2)) == [5]
    assert search(server, "item:9").error_code == "not_found"
