"""The real transcript library runs in these tests. Only YouTube is replaced, by a loopback server."""

import pytest

from ..tool.youtube_transcript_scraper import (
    YouTubeTranscriptTool,
    YouTubeTranscriptToolConfig,
    YouTubeTranscriptToolInputSchema,
)
from ._loopback import Response, server_fixture  # noqa: F401

ID = "abcDEF123_-"
PLAYER = "/youtubei/v1/player"
WATCH_PAGE = '"INNERTUBE_API_KEY": "public"'
CAPTIONS = (
    '<transcript><text start="0.5" dur="4">It&amp;#39;s\ntea</text><text start="2" dur="4">café</text>'
    '<text start="3661" dur="2.5">Bye</text></transcript>'
)


def player(*languages, **fields):
    """A language that ends in `*` is generated."""
    tracks = [
        {
            "baseUrl": f"https://www.youtube.com/api/timedtext?track={language}",
            "name": {"runs": [{"text": language}]},
            "languageCode": language.rstrip("*"),
            "kind": "asr" if language.endswith("*") else "",
        }
        for language in languages
    ]
    captions = {"playerCaptionsTracklistRenderer": {"captionTracks": tracks}}
    return Response(json={"playabilityStatus": {"status": "OK"}, "captions": captions, **fields})


def refusal(status, reason):
    return Response(json={"playabilityStatus": {"status": status, "reason": reason}})


@pytest.fixture
def fetch(server):
    server.route("/watch", Response(WATCH_PAGE, headers={"Set-Cookie": "VISITOR=1; Path=/"}))
    server.route(PLAYER, player("en"))
    server.route("/api/timedtext", Response(CAPTIONS))
    server.route("/oembed", Response(json={"title": "Tea", "author_name": "Kitchen"}))

    def run(config=None, video_url=ID, **fields):
        settings = {"base_url": server.url, "data_api_url": server.url, "api_key": None, "retry_delay": 0}
        tool = YouTubeTranscriptTool(YouTubeTranscriptToolConfig(**settings | (config or {})))
        return tool.run(YouTubeTranscriptToolInputSchema(video_url=video_url, **fields))

    return run


@pytest.mark.parametrize(
    "url",
    [
        " {} ",
        "https://www.youtube.com/watch?feature=share&v={}&t=9s#x",
        "youtube.com/watch?app=desktop&amp;v={}",
        "https://youtu.be/{}?si=x",
        "HTTP://M.YOUTUBE.COM/shorts/{}/",
        "//www.youtube-nocookie.com/embed/{}?start=1",
        "https://www.youtube.com/live/{}",
        "https://music.youtube.com/watch?v={}&list=x",
        "https://www.youtube.com/v/{}&hl=en",
        "https://www.youtube.com/attribution_link?u=%2Fwatch%3Fv%3D{}",
    ],
)
def test_every_form_of_link(url):
    assert YouTubeTranscriptTool.extract_video_id(url.format(ID)) == ID


@pytest.mark.parametrize(
    "url",
    ["", "example.org/watch?v={}", "notyoutube.com/watch?v={}", "youtu.be/{}x", "youtube.com/embed/videoseries", "//["],
)
def test_other_links(fetch, server, url):
    assert (fetch(video_url=url.format(ID)).error_code, server.requests) == ("invalid_input", [])


def test_a_transcript_needs_no_key(fetch, server):
    output = fetch()
    assert (output.transcript, output.duration, output.error) == ("It's tea café Bye", 3663.5, None)
    assert (output.metadata.title, output.metadata.channel, output.metadata.published_at) == ("Tea", "Kitchen", None)
    assert (server.requests[1].json["videoId"], server.requests[1].headers["cookie"]) == (ID, "VISITOR=1")
    assert fetch(include_timestamps=True).transcript == "[0:00] It's tea\n[0:02] café\n[1:01:01] Bye"


def test_the_players_details_save_a_request(fetch, server):
    server.route(PLAYER, player("en", videoDetails={"title": "Tea", "lengthSeconds": "3700", "viewCount": "5"}))
    output = fetch()
    assert (output.duration, output.metadata.view_count, len(server.requests)) == (3700, 5, 3)


@pytest.mark.parametrize(
    ("tracks", "asked", "given"),
    [
        (["en", "de*", "de"], "de", ("de", False)),
        (["pt-PT", "pt-BR"], "pt_br", ("pt-BR", False)),
        (["fr", "en-GB", "en*"], None, ("en-GB", False)),
        (["fr", "en"], "ja", ("en", False)),
        (["fr", "es*"], "ja", ("es", True)),
        (["fr"], None, ("fr", False)),
    ],
)
def test_language_fallback(fetch, server, tracks, asked, given):
    server.route(PLAYER, player(*tracks))
    output = fetch(language=asked)
    assert (output.language, output.is_generated) == given
    assert server.requests[2].query["track"] == given[0] + "*" * given[1]


def test_a_cut_transcript_can_be_read_on(fetch):
    first = fetch({"max_text_chars": 10})
    rest = fetch({"max_text_chars": 10}, start_seconds=first.next_start_seconds)
    assert (first.transcript, first.truncated, rest.transcript, rest.truncated) == ("It's tea", True, "café Bye", False)
    assert fetch(start_seconds=9999).error_code == "invalid_input"


def test_a_key_adds_the_date_and_comments(fetch, server):
    snippet = {"title": "Tea", "publishedAt": "2026-01-02T03:04:05.000Z"}
    server.route("/videos", Response(json={"items": [{"snippet": snippet, "contentDetails": {"duration": "P1DT2H"}}]}))
    thread = {"snippet": {"topLevelComment": {"snippet": {"textDisplay": "Nice"}}}}
    server.route("/commentThreads", Response(json={"items": [thread]}))
    output = fetch({"api_key": "hush"}, max_comments=1)
    assert (output.metadata.published_at.year, output.duration, output.comments) == (2026, 93600, ["Nice"])
    assert fetch(max_comments=1).metadata_error_code == "not_configured"


def test_missing_details_do_not_cost_the_transcript(fetch, server):
    server.route("/videos", Response(json={"error": {"message": "API key hush not valid"}}, status=400))
    output = fetch({"api_key": "hush"})
    assert (output.error, output.metadata_error_code, output.metadata.title) == (None, "unauthorized", "Tea")
    assert "hush" not in output.model_dump_json()
    server.route("/oembed", Response("Forbidden"))
    output = fetch()
    assert (output.transcript, output.metadata_error_code) == ("It's tea café Bye", "bad_response")


def test_the_consent_page_is_answered(fetch, server):
    server.route("/watch", Response('action="https://consent.youtube.com/s" name="v" value="7"'), Response(WATCH_PAGE))
    assert fetch().error is None
    assert server.requests[1].headers["cookie"] == "CONSENT=YES+7"


@pytest.mark.parametrize(
    ("path", "response", "code"),
    [
        ("/watch", Response(status=429), "blocked"),
        ("/watch", Response('<div class="g-recaptcha">'), "blocked"),
        (PLAYER, player(), "no_transcript"),
        (PLAYER, refusal("ERROR", "This video is unavailable"), "not_found"),
        (PLAYER, refusal("LOGIN_REQUIRED", "This video is private"), "not_found"),
        (PLAYER, refusal("LOGIN_REQUIRED", "This video may be inappropriate for some users."), "unauthorized"),
        (PLAYER, Response(json={}), "bad_response"),
        ("/api/timedtext", Response(""), "bad_response"),
        ("/api/timedtext", Response("<transcript/>"), "no_transcript"),
    ],
)
def test_failures(fetch, server, path, response, code):
    server.route(path, response)
    output = fetch()
    assert (output.error_code, output.transcript) == (code, "")


def test_the_library_keeps_to_the_deadline(fetch, server):
    server.route("/api/timedtext", lambda request: server.stopping.wait(10) and Response())
    assert fetch({"timeout": 0.2}).error_code == "timeout"
