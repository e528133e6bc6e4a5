"""Captions through youtube-transcript-api, whose requests are carried by our own HTTP client."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import ParseError

import requests
import youtube_transcript_api as library
from requests.adapters import BaseAdapter

from ._base import ToolError
from ._http_reply import Reply

Send = Callable[[str, str, dict[str, str], bytes | None], Reply]

_BLOCKED = "YouTube is blocking this address, as it does most cloud hosts. Wait, or set `proxy` in the config."
_FAILURES: list[tuple[type[Exception], str, str]] = [
    (library.RequestBlocked, "blocked", _BLOCKED),
    (library.PoTokenRequired, "blocked", "YouTube wants proof of a real browser for this video. Try again later."),
    (library.TranscriptsDisabled, "no_transcript", "This video has no captions."),
    (library.VideoUnavailable, "not_found", "This video does not exist or was removed. Check the link."),
    (library.AgeRestricted, "unauthorized", "This video is age-restricted, and cannot be read without signing in."),
]
_UNREADABLE = "The reply of YouTube cannot be read. Try again later, or upgrade youtube-transcript-api."


@dataclass
class Captions:
    track: library.FetchedTranscript
    available_languages: list[str]
    player_reply: Reply | None


class _Adapter(BaseAdapter):
    """The library sets no timeout or size limit. This gives it the call's."""

    def __init__(self, send: Send, session: requests.Session) -> None:
        super().__init__()
        self._send = send
        self._cookies = session.cookies
        self.player_reply: Reply | None = None

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        headers = {name: str(value) for name, value in request.headers.items()}
        body = request.body if isinstance(request.body, bytes) else None
        reply = self._send(request.method or "GET", request.url or "", headers, body)
        if reply.status == 429:
            raise ToolError("blocked", _BLOCKED)
        reply.raise_for_status()
        if request.path_url.startswith("/youtubei/v1/player"):
            self.player_reply = reply
        for cookie in reply.headers.get_list("set-cookie"):
            name, _, value = cookie.partition(";")[0].partition("=")
            self._cookies.set(name, value, domain=".youtube.com")
        response = requests.Response()
        response.status_code, response.raw = reply.status, io.BytesIO(reply.content)
        response.encoding = reply.charset or "utf-8"
        return response

    def close(self) -> None:
        """The connections are not this adapter's."""


def fetch_captions(video_id: str, languages: list[str], send: Send) -> Captions:
    # Neither a session nor the library is safe to share among threads, so each call has its own.
    with requests.Session() as session:
        session.trust_env = False
        adapter = _Adapter(send, session)
        session.mount("https://", adapter)
        session.mount("http://", adapter)
        try:
            tracks = list(library.YouTubeTranscriptApi(http_client=session).list(video_id))
            if not tracks:
                raise library.TranscriptsDisabled(video_id)
            track = _choose(tracks, languages).fetch()
        except library.YouTubeTranscriptApiException as error:
            raise _failure(error) from None
        # The library lets these through when a reply is not shaped as it expects.
        except (ParseError, ValueError, LookupError, AttributeError, TypeError):
            raise ToolError("bad_response", _UNREADABLE) from None
    if not any(snippet.text.strip() for snippet in track):
        raise ToolError("no_transcript", "This video's captions are empty.")
    return Captions(track, list(dict.fromkeys(each.language_code for each in tracks)), adapter.player_reply)


def _choose(tracks: list[library.Transcript], languages: list[str]) -> library.Transcript:
    """The first language that there is, in any regional form. People's captions come before automatic ones."""
    spoken = [track.language_code for track in tracks if track.is_generated]
    for language in languages + spoken:
        wanted = language.lower().replace("_", "-")
        related = [track for track in tracks if track.language_code.lower().split("-")[0] == wanted.split("-")[0]]
        if related:
            return min(related, key=lambda track: (track.is_generated, track.language_code.lower() != wanted))
    return tracks[0]


def _failure(error: Exception) -> ToolError:
    if isinstance(error, library.VideoUnplayable):
        reasons = " ".join(filter(None, [error.reason, *error.sub_reasons]))
        return ToolError("not_found", f"YouTube will not play this video: {reasons or 'it gives no reason'}")
    known = (ToolError(code, message) for kind, code, message in _FAILURES if isinstance(error, kind))
    return next(known, ToolError("bad_response", _UNREADABLE))
