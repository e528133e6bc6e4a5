"""The nine tools that call a service: third-party replies, their READMEs, and what all of them promise."""

import asyncio
import base64
import importlib
import json
import re
import socket
import threading
import tomllib
from functools import partial
from pathlib import Path

import pytest
from arxiv_search.tool._base import ToolError
from arxiv_search.tool.query import search_query
from hypothesis import given
from hypothesis import strategies as st

from forge.shared._html_text import html_to_text
from forge.shared._loopback import Response, server_fixture  # noqa: F401

TOOLS = Path(__file__).parents[2] / "forge" / "tools"
NAMES = [
    "arxiv_search",
    "bocha_search",
    "fia_signals",
    "hackernews_search",
    "searxng_search",
    "tavily_search",
    "weather",
    "wikipedia_search",
    "youtube_transcript_scraper",
]


class Service:
    """A tool whose every address is the loopback server's, even when it is made with no config."""

    def __init__(self, name, server, monkeypatch):
        self.manifest = tomllib.loads((TOOLS / name / "pyproject.toml").read_text("utf-8"))["tool"]["atomic"]
        path, _, class_name = self.manifest["entry"].partition(":")
        module = importlib.import_module(f"{name}.{path}")
        self.tool_class, config = getattr(module, class_name), getattr(module, f"{class_name}Config")
        settings = {field: server.url for field in config.model_fields if field.endswith("_url")}
        settings |= {"retry_delay": 0, "request_interval": 0, "forecast_url": f"{server.url}/forecast"}
        settings["api_key"] = "key" if name in ("bocha_search", "tavily_search") else ""
        self.config = partial(config, **{key: value for key, value in settings.items() if key in config.model_fields})
        monkeypatch.setattr(module, f"{class_name}Config", self.config)
        self.example = self.tool_class.input_schema(**self.manifest["examples"][0]["input"])

    def tool(self, **config):
        return self.tool_class(self.config(**config))

    def run(self, config=None, **fields):
        return self.tool(**config or {}).run(self.tool_class.input_schema(**fields) if fields else self.example)


@pytest.fixture
def service(server, monkeypatch):
    real = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host != "127.0.0.1":
            raise socket.gaierror
        return real(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    return lambda name: Service(name, server, monkeypatch)


@pytest.fixture
def recorded(sample_data):
    return lambda name, status=200: Response((sample_data / "responses" / name).read_bytes(), status)


def serve_captions(server):
    track = {"baseUrl": "https://www.youtube.com/text", "name": {"runs": [{"text": "English"}]}, "languageCode": "en"}
    captions = {"playerCaptionsTracklistRenderer": {"captionTracks": [track]}}
    server.route("/watch", Response('"INNERTUBE_API_KEY": "public"'))
    server.route("/youtubei/v1/player", Response(json={"playabilityStatus": {"status": "OK"}, "captions": captions}))
    server.route("/text", Response('<transcript><text start="1" dur="2">Hello</text></transcript>'))


@pytest.mark.parametrize(
    ("name", "file", "status", "code", "words"),
    [
        ("arxiv_search", "arxiv/error_400_bad_id.xml", 400, "invalid_input", "incorrect id format for abc"),
        ("arxiv_search", "arxiv/error_400_bad_id.xml", 200, "invalid_input", "incorrect id format for abc"),
        ("bocha_search", "bocha/error_400_key_missing.json", 400, "unauthorized", "API KEY is missing"),
        ("bocha_search", "bocha/error_401_bad_key.json", 401, "unauthorized", "c66aac17eab1bb7e"),
        ("bocha_search", "bocha/error_403_no_credit.json", 403, "payment_required", "enough money"),
        ("bocha_search", "bocha/error_403_no_credit.json", 200, "payment_required", "enough money"),
        ("bocha_search", "bocha/error_429_rate_limit.json", 429, "rate_limited", "request limit"),
        ("fia_signals", "fia_signals/quote_402_partial.json", 402, "payment_required", "0.005 USDC on eip155:8453"),
        ("fia_signals", "fia_signals/x402_v1_body.json", 402, "payment_required", "0.01 USDC on base-sepolia"),
        ("hackernews_search", "hackernews/error_400_points_filter.json", 400, "invalid_input", "numeric attribute"),
        ("searxng_search", "searxng/searx_engine_failed.json", 200, "unavailable", "broken: HTTP error"),
        ("searxng_search", "searxng/searx_error_400_no_query.json", 400, "invalid_input", "No query"),
        ("tavily_search", "tavily/error_401.json", 401, "unauthorized", "TAVILY_API_KEY"),
        ("tavily_search", "tavily/error_422.json", 422, "invalid_input", "query: Input should be a valid string"),
        ("tavily_search", "tavily/error_433.json", 433, "payment_required", "pay-as-you-go"),
        ("weather", "open_meteo/error_400.json", 400, "invalid_input", "lksdfj"),
        ("weather", "open_meteo/geocoding_empty.json", 200, "not_found", "Paris, Texas"),
        ("wikipedia_search", "wikipedia/error_200_missingparam.json", 200, "invalid_input", "must be set"),
    ],
)
def test_recorded_errors(service, server, recorded, name, file, status, code, words):
    server.route("*", recorded(file, status))
    output = service(name).run()
    assert output.error_code == code
    assert words in output.error


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("arxiv_search", "arxiv/empty.xml"),
        ("searxng_search", "searxng/searx_empty.json"),
        ("wikipedia_search", "wikipedia/search_empty_with_suggestion.json"),
    ],
)
def test_recorded_empty_results(service, server, recorded, name, file):
    server.route("*", recorded(file))
    output = service(name).run()
    assert (output.results, output.error) == ([], None)


def test_arxiv(service, server, recorded):
    arxiv = service("arxiv_search")
    server.route("*", *map(recorded, ["arxiv/search_10.xml", "arxiv/old_style_id.xml", "arxiv/empty.xml"]))
    papers = arxiv.run(queries=["testing"], max_results_per_query=10).results
    assert (len(papers), papers[0].arxiv_id, papers[0].doi) == (10, "2202.12139", "10.1109/ICSTW55395.2022.00035")
    assert (papers[0].categories, papers[0].primary_category) == (["cs.SE", "cs.LG"], "cs.SE")
    (paper,) = arxiv.run(queries=["astro-ph/0601001"]).results
    assert (paper.arxiv_id, paper.pdf_url) == ("astro-ph/0601001", "https://arxiv.org/pdf/astro-ph/0601001v1")
    assert (len(paper.authors), paper.authors[0], paper.published) == (4, "Andrew Gould", "2006-01-02T14:57:58Z")
    assert paper.summary.startswith("We derive") and "V_max<17.5" in paper.summary
    assert arxiv.run(queries=["0000.0000"]).error_code == "not_found"


def test_bocha(service, server, recorded):
    server.route("*", recorded("bocha/search_ok.json"))
    results = service("bocha_search").run().results
    assert (len(results), results[1].site_name, results[1].summary) == (7, "大鱼号", None)
    assert results[1].published_date == "2024-07-22T11:54:00+08:00"
    assert results[0].name.startswith("阿里巴巴发布2024年ESG报告")


def test_fia_quote_in_a_header(service, server, recorded):
    header = base64.b64encode(recorded("fia_signals/x402_v2_header_decoded.json").body).decode()
    server.route("*", Response("{}", 402, {"PAYMENT-REQUIRED": header}))
    output = service("fia_signals").run()
    assert (output.error_code, output.data) == ("payment_required", {})
    assert [(quote.price_usdc, quote.network) for quote in output.quotes] == [("0.01", "eip155:84532")]


def test_hackernews(service, server, recorded):
    news = service("hackernews_search")
    stories = recorded("hackernews/stories_2026_trimmed.json")
    server.route("/search", recorded("hackernews/error_400_points_filter.json", 400), stories)
    server.route("/search_by_date", recorded("hackernews/comments_2018.json"))
    server.route("/items/18562744", recorded("hackernews/item_thread.json"))
    (story,) = news.run(queries=["x"], numeric_filters="points>100").results
    assert (story.object_id, story.points, story.num_comments, story.author) == ("50463399", 299, 155, "envoked")
    assert [each.points for each in news.run(queries=["x"]).results] == [299, 9]
    comment = news.run(queries=[""], tags="comment", sort_by="date").results[1]
    assert comment.comment_text == "Not sure I'd want to try moonshine from Monsanto..."
    assert (comment.title, comment.points, comment.parent_id, comment.story_id) == (None, None, "18463255", "18462671")
    story, *comments = news.run(queries=["item:18562744"]).results
    assert story.story_text.startswith("Hello HN. We're happy") and "https://notebooks.rmotr.com/" in story.story_text
    assert [each.author for each in comments[:3]] == ["ynotcomb", "nealpatil", "santiagobasulto"]


def test_searxng(service, server, recorded):
    searxng = service("searxng_search")
    server.route("*", recorded("searxng/search_2024.json"))
    output = searxng.run()
    assert (len(output.results), output.results[0].url) == (10, "https://www.python.org/")
    assert (output.answers, len(output.suggestions)) == (["Python: general-purpose programming language"], 8)
    server.route("*", recorded("searxng/search_2026_trimmed.json"))
    output = searxng.run()
    assert [(bool(each.content), each.published_date) for each in output.results] == [(True, None)] * 2 + [
        (False, None)
    ]
    assert (output.error, output.notes[0]) == (None, "An engine failed (duckduckgo: CAPTCHA).")


def test_tavily(service, server, recorded):
    tavily = service("tavily_search")
    server.route("*", recorded("tavily/search_basic.json"), recorded("tavily/search_include_domains.json"))
    results = tavily.run().results
    assert (len(results), results[1].url, results[1].score) == (5, "https://ai.pydantic.dev/", 0.99997807)
    assert (results[1].answer, results[1].raw_content) == (None, None)
    results = tavily.run(queries=["transformer architectures"], include_domains=["arxiv.org"]).results
    assert (len(results), results[0].url) == (5, "https://arxiv.org/abs/2507.13043")


def test_weather(service, server, recorded):
    weather = service("weather")
    server.route("/", recorded("open_meteo/geocoding_hollywood.json"))
    server.route("/forecast", recorded("open_meteo/forecast_weather_codes.json"))
    assert weather.run(location="Hollywood").region == "Florida"
    output = weather.run(location="Hollywood, California", forecast_days=7, include_hourly=True)
    assert (output.latitude, output.longitude, output.country) == (34.09834, -118.32674, "United States")
    assert (output.current.weather_description, output.current.temperature) == ("Overcast", None)
    assert (len(output.daily), len(output.hourly), output.daily[0].weather_description) == (
        7,
        168,
        "Slight rain showers",
    )


def test_wikipedia(service, server, recorded):
    wikipedia = service("wikipedia_search")
    files = ["search", "search_empty_with_suggestion", "extract_intro", "disambiguation"]
    server.route("*", *(recorded(f"wikipedia/{file}.json") for file in files))
    articles = wikipedia.run(queries=["Python programming"], max_results_per_query=10).results
    assert (len(articles), articles[1].title) == (10, "History of Python")
    assert articles[0].summary.startswith("Python is a high-level, general-purpose programming language.")
    assert wikipedia.run(queries=["hallelulejah"]).suggestions == ["hallelujah"]
    (article,) = wikipedia.run(queries=["Celtuce"], exact_title=True).results
    assert article.summary.startswith("Celtuce (/ˈsɛlt.əs/)") and not article.is_disambiguation
    (article,) = wikipedia.run(queries=["Template"], exact_title=True).results
    assert (article.is_disambiguation, article.description) == (True, "Topics referred to by the same term")
    assert article.page_url == "https://en.wikipedia.org/wiki/Template"


def test_youtube(service, server, recorded):
    youtube = service("youtube_transcript_scraper")
    serve_captions(server)
    server.route("/oembed", recorded("youtube/oembed.json"))
    assert (
        youtube.run().metadata.channel == youtube.tool().fetch_video_metadata("dQw4w9WgXcQ").channel == "RickAstleyVEVO"
    )
    failures = [recorded("youtube/data_api_empty.json"), recorded("youtube/data_api_error_400.json", 400)]
    server.route("/videos", recorded("youtube/data_api_video.json"), *failures)
    output = youtube.run({"api_key": "hush"})
    assert (output.duration, output.metadata.channel, output.metadata.view_count) == (176, "Cherry Bloom", 8360)
    assert output.metadata.published_at.isoformat() == "2008-04-12T22:34:48+00:00"
    for code in ("not_found", "unauthorized"):
        output = youtube.run({"api_key": "hush"})
        assert (output.transcript, output.metadata_error_code) == ("[0:01] Hello", code)
    server.route("/youtubei/v1/player", recorded("youtube/player_request_blocked.json"))
    assert youtube.run().error_code == "blocked"


def test_no_recorded_reply_goes_untested(sample_data):
    source = Path(__file__).read_text("utf-8")
    files = list((sample_data / "responses").glob("*/*"))
    assert files
    assert [
        file for file in files if f"{file.parent.name}/{file.name}" not in source and f'"{file.stem}"' not in source
    ] == []


PLACE = {"name": "Hollywood", "admin1": "California", "latitude": 34, "longitude": -118}
SUCCESSES = {
    "arxiv_search": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>/abs/1</id><title>Hello</title></entry></feed>',
    "bocha_search": {"code": 200, "data": {"webPages": {"value": [{"url": "u", "summary": "Hello"}]}}},
    "fia_signals": {"signal": "Hello"},
    "hackernews_search": {"hits": [{"objectID": "1", "points": 101, "title": "Hello"}]},
    "searxng_search": {"results": [{"url": "https://example.org/Hello"}]},
    "tavily_search": {"results": [{"url": "u", "score": 1}], "answer": "Hello"},
    "weather": {"results": [PLACE], "daily": {"time": ["2026-01-01"], "sunrise": ["Hello"]}},
    "wikipedia_search": {"query": {"pages": [{"pageid": 1, "title": "T", "extract": "Hello"}]}},
    "youtube_transcript_scraper": {"title": "T"},
}


def success(name):
    return Response(SUCCESSES[name] if name == "arxiv_search" else json.dumps(SUCCESSES[name]))


@pytest.mark.parametrize("name", NAMES)
def test_the_readme_example(service, server, capsys, name):
    service(name)
    serve_captions(server)
    server.route("*", success(name))
    (example,) = re.findall(r"```python\n(.*?)```", (TOOLS / name / "README.md").read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert "Hello" in capsys.readouterr().out


@pytest.mark.parametrize("name", NAMES)
def test_an_outage_is_never_an_empty_result(service, server, name):
    tool = service(name)
    for status, code in {503: "unavailable", 401: "unauthorized", 200: "bad_response"}.items():
        server.route("*", Response("<html>Sorry</html>", status))
        assert tool.run().error_code == code
    for body in ("", "null", "7", *(() if name == "fia_signals" else ("{}", "[]"))):
        server.route("*", Response(body))
        assert tool.run().error_code == "bad_response"


@pytest.mark.parametrize("name", NAMES)
def test_both_ways_of_running_inside_an_event_loop(service, server, name):
    each = service(name)
    loop_moved_on = threading.Event()
    serve_captions(server)
    server.route("*", lambda request: success(name) if loop_moved_on.wait(10) else Response(status=400))

    async def main():
        task = asyncio.create_task(each.tool().run_async(each.example))
        while not server.requests:
            await asyncio.sleep(0.005)
        loop_moved_on.set()
        return await task, each.run()

    awaited, called = asyncio.run(main())
    assert (awaited.error, awaited) == (None, called)


@pytest.mark.parametrize("name", ["bocha_search", "hackernews_search", "searxng_search", "tavily_search"])
def test_queries_run_at_once(service, server, name):
    together = threading.Barrier(3, timeout=10)
    server.route("*", lambda request: [together.wait(), success(name)][1])
    assert service(name).run(queries=["a", "b", "c"]).error is None


@given(st.lists(st.sampled_from(["a", "b:", "ti:", "AND", "OR", "NOT", "(", ")", '"', "\\", " ", " ", "é", "."])))
def test_arxiv_is_sent_only_well_formed_queries(pieces):
    try:
        sent = search_query("".join(pieces))
    except ToolError as error:
        assert error.code == "invalid_input"
        return
    reduced, before = re.sub(r'(?:all|ti):(?:"[^"\\]+"|[\w.*-]+)', "T", sent), None
    while reduced != before:
        before, reduced = reduced, re.sub(r"T (?:ANDNOT|AND|OR) T|\(T\)", "T", reduced)
    assert reduced == "T"


@given(st.text("ab <>&;#/![-\"'"))
def test_escaped_text_survives_the_way_back_from_html(text):
    from html import escape

    assert html_to_text(f"<p><i>{escape(text)}</i>") == text.rstrip()
    assert len(html_to_text(text)) <= 2 * len(text)
