"""Queries to the MediaWiki action API, with its continuation and the errors that it sends as HTTP 200."""

from typing import Any

from pydantic import AliasChoices, Field, field_validator

from ._deadline import Deadline
from ._http import HttpClient, is_transient
from ._http_reply import Payload, Reply

MAX_CONTINUATIONS = 50
_PASSING_ERRORS = {
    "ratelimited": "rate_limited",
    "maxlag": "unavailable",
    "readonly": "unavailable",
    "cirrussearch-too-busy-error": "unavailable",
    "cirrussearch-backend-error": "unavailable",
}


class Link(Payload):
    title: str


class Thumbnail(Payload):
    source: str


class Page(Payload):
    title: str
    pageid: int | None = None
    index: int = 0
    invalidreason: str | None = None
    extract: str | None = None
    snippet: str | None = None
    fullurl: str | None = None
    thumbnail: Thumbnail | None = None
    pageprops: dict[str, str] = Field(default_factory=dict)
    links: list[Link] = Field(default_factory=list)


class Redirect(Payload):
    source: str = Field(alias="from")
    to: str


class SearchInfo(Payload):
    suggestion: str | None = None


class Batch(Payload):
    pages: list[Page] = Field(default_factory=list, validation_alias=AliasChoices("pages", "search"))
    redirects: list[Redirect] = Field(default_factory=list)
    searchinfo: SearchInfo | None = None

    @field_validator("pages", mode="before")
    @classmethod
    def _as_list(cls, pages: object) -> object:
        """The API's first format keys pages by their id."""
        return list(pages.values()) if isinstance(pages, dict) else pages


class _Answer(Payload):
    query: Batch | None = None
    batchcomplete: bool | str | None = None
    continuation: dict[str, str] | None = Field(default=None, alias="continue")


class Wiki:
    """One wiki, for the length of one call."""

    def __init__(self, http: HttpClient, url: str, user_agent: str, deadline: Deadline) -> None:
        self.url = url
        self._http = http
        self._headers = {"User-Agent": user_agent}
        self._deadline = deadline

    def query(self, **params: Any) -> Batch:
        """One set of pages with all that was asked about them, which can take the API several replies."""
        pages: dict[str, Page] = {}
        first: Batch | None = None
        continuation: dict[str, str] = {}
        for _ in range(MAX_CONTINUATIONS):
            reply = self._get(params | continuation)
            answer = reply.parse(_Answer)
            if answer.query is None and answer.batchcomplete is None:
                raise reply.unreadable("it is not an answer of the MediaWiki API")
            batch = answer.query or Batch()
            first = first or batch
            for page in batch.pages:
                pages[page.title] = _combine(pages[page.title], page) if page.title in pages else page
            # After `batchcomplete`, continuing would move on to the next pages of the search.
            if answer.batchcomplete is not None or not answer.continuation:
                first.pages = sorted(pages.values(), key=lambda page: page.index)
                return first
            continuation = answer.continuation
        raise reply.unreadable("it never stops continuing")

    def _get(self, params: dict[str, Any]) -> Reply:
        reply = self._http.request(
            "GET",
            self.url,
            self._deadline,
            params={"action": "query", "format": "json", "formatversion": 2, **params},
            headers=self._headers,
            retry_if=lambda reply: is_transient(reply) or _error_name(reply) in _PASSING_ERRORS,
        )
        if reply.status in (403, 429):
            wait = f"Wait {reply.retry_after:.0f} s. " if reply.retry_after else ""
            raise reply.error(hint=f"{wait}Wikimedia allows more to clients that set WIKIPEDIA_CONTACT.")
        if name := _error_name(reply.raise_for_status()):
            raise reply.error(f"{reply.find('error', 'info')} ({name})", code=_error_code(name))
        return reply


def _combine(earlier: Page, later: Page) -> Page:
    added = {name: getattr(later, name) for name in later.model_fields_set - earlier.model_fields_set}
    return earlier.model_copy(update=added | {"links": earlier.links + later.links})


def _error_name(reply: Reply) -> str:
    return str(reply.find("error", "code") or "")


def _error_code(name: str) -> str:
    if name.startswith("internal_api_error"):
        return "unavailable"
    return "unauthorized" if name == "readapidenied" else _PASSING_ERRORS.get(name, "invalid_input")
