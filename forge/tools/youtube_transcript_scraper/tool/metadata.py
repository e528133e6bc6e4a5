"""What is known about a video: from the Data API with a key, and from the player or oEmbed without one."""

import re
from datetime import datetime, timedelta
from typing import Any

from pydantic import Field

from ._base import BaseIOSchema, ToolError
from ._deadline import Deadline
from ._http import HttpClient, is_transient
from ._http_reply import Payload, Reply


class VideoMetadata(BaseIOSchema):
    """What is known about a video."""

    id: str = Field(description="The video's id.")
    title: str = Field(default="", description="Its title. Empty if unknown.")
    channel: str = Field(default="", description="The name of its channel. Empty if unknown.")
    published_at: datetime | None = Field(default=None, description="When it was published. Needs an API key.")
    description: str | None = Field(default=None, description="The text below the video.")
    duration: float | None = Field(default=None, description="Its length in seconds.")
    view_count: int | None = Field(default=None, description="How often it was watched.")
    tags: list[str] = Field(default_factory=list, description="The tags that its owner gave it.")


class _PlayerDetails(Payload):
    title: str
    author: str = ""
    shortDescription: str | None = None
    lengthSeconds: int | None = None
    viewCount: int | None = None
    keywords: list[str] = Field(default_factory=list)


class _Embed(Payload):
    title: str
    author_name: str = ""


class _Snippet(Payload):
    title: str
    channelTitle: str = ""
    publishedAt: datetime | None = None
    description: str | None = None
    tags: list[str] = Field(default_factory=list)


class _Figures(Payload):
    duration: timedelta | None = None
    viewCount: int | None = None


class _Video(Payload):
    snippet: _Snippet
    contentDetails: _Figures = Field(default_factory=_Figures)
    statistics: _Figures = Field(default_factory=_Figures)


class _Videos(Payload):
    items: list[_Video]


class _Threads(Payload):
    items: list[Any]


def from_player(video_id: str, reply: Reply | None) -> VideoMetadata | None:
    """The reply that lists the captions describes the video too, which saves a request."""
    try:
        details = _PlayerDetails.model_validate(reply.find("videoDetails") if reply else None)
    except ValueError:
        return None
    return VideoMetadata(
        id=video_id,
        title=details.title,
        channel=details.author,
        description=details.shortDescription,
        duration=details.lengthSeconds or None,
        view_count=details.viewCount,
        tags=details.keywords,
    )


def from_oembed(http: HttpClient, base_url: str, video_id: str, deadline: Deadline) -> VideoMetadata:
    params = {"format": "json", "url": f"https://www.youtube.com/watch?v={video_id}"}
    embed = http.request("GET", f"{base_url}/oembed", deadline, params=params).raise_for_status().parse(_Embed)
    return VideoMetadata(id=video_id, title=embed.title, channel=embed.author_name)


class DataApi:
    """The YouTube Data API, version 3."""

    def __init__(self, http: HttpClient, url: str, key: str) -> None:
        self._http = http
        self._url = url.rstrip("/")
        self._key = key

    def video(self, video_id: str, deadline: Deadline) -> VideoMetadata:
        reply = self._get("videos", deadline, id=video_id, part="snippet,contentDetails,statistics")
        if not (videos := _checked(reply).parse(_Videos).items):
            raise ToolError("not_found", f"The YouTube Data API knows no public video {video_id}. Check the link.")
        snippet, length = videos[0].snippet, videos[0].contentDetails.duration
        return VideoMetadata(
            id=video_id,
            title=snippet.title,
            channel=snippet.channelTitle,
            published_at=snippet.publishedAt,
            description=snippet.description,
            duration=length.total_seconds() if length else None,  # A live stream's is zero.
            view_count=videos[0].statistics.viewCount,
            tags=snippet.tags,
        )

    def comments(self, video_id: str, count: int, deadline: Deadline) -> list[str]:
        options = {"part": "snippet", "maxResults": count, "order": "relevance", "textFormat": "plainText"}
        reply = self._get("commentThreads", deadline, videoId=video_id, **options)
        if _reason(reply) == "commentsDisabled":
            return []
        threads = _checked(reply).parse(_Threads).items
        try:
            return [str(thread["snippet"]["topLevelComment"]["snippet"]["textDisplay"]) for thread in threads]
        except (LookupError, TypeError):
            raise reply.unreadable("a comment has no text") from None

    def _get(self, resource: str, deadline: Deadline, **params: Any) -> Reply:
        return self._http.request(
            "GET",
            f"{self._url}/{resource}",
            deadline,
            params={**params, "key": self._key},
            # Failed calls count against the quota too.
            retry_if=lambda reply: reply.status != 429 and is_transient(reply),
        )


def _reason(reply: Reply) -> str:
    return str(reply.find("error", "errors", 0, "reason") or "")


def _checked(reply: Reply) -> Reply:
    if reply.ok:
        return reply
    detail = f"{reply.find('error', 'message') or ''} {_reason(reply)}".strip()
    if re.search("quotaExceeded|LimitExceeded", detail):
        raise reply.error(detail, code="rate_limited", hint="The daily quota is renewed at midnight, Pacific time.")
    if re.search("keyInvalid|keyExpired|API key", detail):  # A bad key gets 400.
        raise reply.error(detail, code="unauthorized", hint="Check YOUTUBE_API_KEY.")
    raise reply.error(detail)
