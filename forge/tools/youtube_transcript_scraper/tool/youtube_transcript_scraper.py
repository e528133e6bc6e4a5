"""The transcript and details of a YouTube video."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient, key_field
from ._http_reply import Reply
from ._text import cut
from .metadata import DataApi, VideoMetadata, from_oembed, from_player
from .video_id import extract_video_id

if TYPE_CHECKING:
    from .captions import Captions

__all__ = [
    "VideoMetadata",
    "YouTubeTranscriptTool",
    "YouTubeTranscriptToolConfig",
    "YouTubeTranscriptToolInputSchema",
    "YouTubeTranscriptToolOutputSchema",
]

YOUTUBE = "https://www.youtube.com"


class YouTubeTranscriptToolInputSchema(BaseIOSchema):
    """Fetch what is said in a YouTube video, from its captions, with its title, channel and length."""

    video_url: str = Field(description="Any link to the video, or its id.")
    language: str | None = Field(
        default=None,
        description="The language wanted, as a code such as 'de'. If the video lacks it, another is given.",
    )
    include_timestamps: bool = Field(default=False, description="Start each line with its time in the video.")
    start_seconds: float = Field(default=0, ge=0, description="Leave out what is said before this time.")
    max_comments: int = Field(default=0, ge=0, le=100, description="How many top comments to give. Needs an API key.")


class YouTubeTranscriptToolOutputSchema(ToolOutput):
    """A video's transcript and details."""

    transcript: str = Field(description="What is said in the video.")
    duration: float = Field(description="The video's length in seconds, or else the end of its last caption.")
    comments: list[str] = Field(default_factory=list, description="The top comments, if asked for.")
    metadata: VideoMetadata = Field(description="What is known about the video.")
    language: str | None = Field(default=None, description="The transcript's language, which may not be the one asked.")
    is_generated: bool | None = Field(default=None, description="Whether the captions come from speech recognition.")
    available_languages: list[str] = Field(default_factory=list, description="The languages that it has captions in.")
    truncated: bool = Field(default=False, description="Whether the transcript was cut at the configured length.")
    next_start_seconds: float | None = Field(default=None, description="The `start_seconds` that reads on after a cut.")
    metadata_error: str | None = Field(default=None, description="Why details or comments are missing.")
    metadata_error_code: str | None = Field(default=None, description="A stable name for that failure.")


class YouTubeTranscriptToolConfig(HttpConfig):
    """Settings for the YouTube transcript tool."""

    api_key: str | None = key_field("YOUTUBE_API_KEY")
    base_url: str = Field(default=YOUTUBE, description="YouTube's address.")
    data_api_url: str = Field(
        default="https://youtube.googleapis.com/youtube/v3", description="The Data API's address."
    )
    fallback_languages: list[str] = Field(default=["en"], description="Tried in order after the input's language.")
    max_text_chars: int = Field(default=100_000, ge=1, description="The length at which a transcript is cut.")


class YouTubeTranscriptTool(BaseTool[YouTubeTranscriptToolInputSchema, YouTubeTranscriptToolOutputSchema]):
    """Fetches the transcript of a YouTube video."""

    input_schema = YouTubeTranscriptToolInputSchema
    output_schema = YouTubeTranscriptToolOutputSchema
    config: YouTubeTranscriptToolConfig

    extract_video_id = staticmethod(extract_video_id)

    def __init__(self, config: YouTubeTranscriptToolConfig | None = None) -> None:
        super().__init__(config or YouTubeTranscriptToolConfig())
        key = self.config.api_key
        self._base_url = self.config.base_url.rstrip("/")
        self._http = HttpClient(self.config, service="YouTube", allow_private_hosts=True, secrets=[key])
        self._data_api = DataApi(self._http, self.config.data_api_url, key) if key else None

    def run(self, params: YouTubeTranscriptToolInputSchema) -> YouTubeTranscriptToolOutputSchema:
        from .captions import fetch_captions

        deadline = Deadline(self.config.timeout)
        output = YouTubeTranscriptToolOutputSchema(transcript="", duration=0, metadata=VideoMetadata(id=""))
        try:
            output.metadata.id = _video_id(params.video_url)
            languages = _requested_language(params.language) + self.config.fallback_languages
            captions = fetch_captions(output.metadata.id, languages, partial(self._send, deadline))
            self._add_transcript(output, captions, params)
        except ToolError as error:
            output.error, output.error_code = error.message, error.code
            return output
        self._add_details(output, captions, params.max_comments, deadline)
        # Captions overlap, so their durations do not add up to the video's.
        output.duration = output.metadata.duration or max(each.start + each.duration for each in captions.track)
        return output

    async def run_async(self, params: YouTubeTranscriptToolInputSchema) -> YouTubeTranscriptToolOutputSchema:
        return await in_thread(self.run, params)

    def fetch_video_metadata(self, video_id: str) -> VideoMetadata:
        """A video's details alone. Unlike `run()`, it raises `ToolError` on failure."""
        deadline = Deadline(self.config.timeout)
        if self._data_api:
            return self._data_api.video(_video_id(video_id), deadline)
        return from_oembed(self._http, self._base_url, _video_id(video_id), deadline)

    def _send(self, deadline: Deadline, method: str, url: str, headers: dict[str, str], body: bytes | None) -> Reply:
        http = self._http
        if url.startswith(f"{YOUTUBE}/"):
            url = self._base_url + url.removeprefix(YOUTUBE)
        elif not url.startswith(f"{self._base_url}/"):  # A caption's address comes from a reply, so it is guarded.
            http = HttpClient(self.config, service="YouTube")
        # The library's own User-Agent is the one that it is kept working with.
        if "user_agent" in self.config.model_fields_set:
            headers["User-Agent"] = self.config.user_agent
        return http.request(
            method,
            url,
            deadline,
            headers=headers,
            content=body,
            idempotent=True,
            retry_if=lambda reply: reply.status != 429 and is_transient(reply),
        )

    def _add_transcript(
        self, output: YouTubeTranscriptToolOutputSchema, captions: "Captions", params: YouTubeTranscriptToolInputSchema
    ) -> None:
        # Captions that start together stay together, so that reading on after a cut repeats and loses nothing.
        said: dict[float, list[str]] = {}
        for snippet in sorted(captions.track, key=lambda snippet: snippet.start):
            if snippet.start >= params.start_seconds and snippet.text.strip():
                said.setdefault(snippet.start, []).extend(snippet.text.split())
        if not said:
            raise ToolError("invalid_input", f"Nothing is said after {params.start_seconds:g} s. Start earlier.")
        lines: list[str] = []
        size = -1
        for start, words in said.items():
            line = " ".join([f"[{_clock(start)}]", *words] if params.include_timestamps else words)
            size += len(line) + 1
            if lines and size > self.config.max_text_chars:
                output.next_start_seconds = start
                break
            lines.append(line)
        separator = "\n" if params.include_timestamps else " "
        output.transcript, was_cut = cut(separator.join(lines), self.config.max_text_chars)
        output.truncated = was_cut or output.next_start_seconds is not None
        output.language, output.is_generated = captions.track.language_code, captions.track.is_generated
        output.available_languages = captions.available_languages

    def _add_details(
        self, output: YouTubeTranscriptToolOutputSchema, captions: "Captions", max_comments: int, deadline: Deadline
    ) -> None:
        video_id = output.metadata.id
        output.metadata = from_player(video_id, captions.player_reply) or output.metadata
        if self._data_api:
            with _noting_failure(output):
                output.metadata = self._data_api.video(video_id, deadline)
        if not output.metadata.title:
            with _noting_failure(output):
                output.metadata = from_oembed(self._http, self._base_url, video_id, deadline)
        if max_comments:
            with _noting_failure(output):
                if not self._data_api:
                    raise ToolError("not_configured", "Comments need a key. Set YOUTUBE_API_KEY.")
                output.comments = self._data_api.comments(video_id, max_comments, deadline)


@contextmanager
def _noting_failure(output: YouTubeTranscriptToolOutputSchema) -> Iterator[None]:
    """Missing details do not cost the transcript."""
    try:
        yield
    except ToolError as error:
        if not output.metadata_error:
            output.metadata_error, output.metadata_error_code = error.message, error.code


def _video_id(url: str) -> str:
    try:
        return extract_video_id(url)
    except ValueError as error:
        raise ToolError("invalid_input", str(error)) from None


def _requested_language(language: str | None) -> list[str]:
    if language and not re.fullmatch(r"[A-Za-z]{2,3}([-_][\w-]+)?", language.strip()):
        raise ToolError("invalid_input", "`language` must be a language code, such as 'en', 'de' or 'pt-BR'.")
    return [language.strip()] if language else []


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
