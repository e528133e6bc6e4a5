"""Web search through a SearXNG instance."""

import os
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient
from ._http_reply import Payload, Reply
from ._queries import QueriesOutput, run_queries
from ._text import cut

MAX_DEPTH = 200
MAX_INSTANCE_PAGES = 20

Category = Literal["general", "news", "social_media", "science", "it", "images", "videos", "music", "files", "map"]


class SearXNGSearchToolInputSchema(BaseIOSchema):
    """Search the web with SearXNG. Gives the title, address and an excerpt of each page found."""

    queries: list[str] = Field(description="Search queries. Their results are merged into one list.")
    category: Category | None = Field(default="general", description="The kind of results wanted.")
    language: str | None = Field(default=None, description="A language code such as 'de' or 'en-GB'. Null for any.")
    time_range: Literal["day", "week", "month", "year"] | None = Field(
        default=None, description="Only results from the past day, week, month or year."
    )
    page: int = Field(default=1, ge=1, description="Which page of results to give, from 1.")


class SearXNGSearchResultItemSchema(BaseIOSchema):
    """A page that was found."""

    url: str = Field(description="The page's address.")
    title: str = Field(description="The page's title.")
    content: str | None = Field(default=None, description="An excerpt of the page.")
    query: str = Field(description="The query that ranked it highest.")
    published_date: str | None = Field(default=None, description="When it was published, if known.")
    engines: list[str] = Field(default_factory=list, description="The search engines that found it.")
    truncated: bool = Field(default=False, description="Whether the excerpt was cut at the configured length.")


class SearXNGSearchToolOutputSchema(QueriesOutput):
    """The results of a SearXNG search."""

    results: list[SearXNGSearchResultItemSchema] = Field(description="The pages found, best first, each once.")
    category: str | None = Field(default=None, description="The category that was searched.")
    answers: list[str] = Field(default_factory=list, description="Direct answers and fact boxes.")
    suggestions: list[str] = Field(default_factory=list, description="Corrected and related queries.")
    notes: list[str] = Field(default_factory=list, description="Why the results may be incomplete.")


class SearXNGSearchToolConfig(HttpConfig):
    """Settings for the SearXNG tool."""

    base_url: str = Field(
        default_factory=lambda: os.environ.get("SEARXNG_BASE_URL", "").strip(),
        repr=False,
        description="The instance's address, which may hold `user:password@`. By default SEARXNG_BASE_URL.",
    )
    max_results: int = Field(default=10, ge=1, le=MAX_DEPTH, description="Results a call, over all its queries.")
    safesearch: Literal[0, 1, 2] | None = Field(default=None, description="0 is off, 1 moderate, 2 strict.")
    max_text_chars: int = Field(default=2000, ge=1, description="The length at which an excerpt or answer is cut.")


class _Hit(Payload):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    publishedDate: str | None = None
    engines: list[str] = Field(default_factory=list)


class _Page(Payload):
    results: list[_Hit]
    answers: list[str | dict[str, Any]] = Field(default_factory=list)
    infoboxes: list[dict[str, Any]] = Field(default_factory=list)
    corrections: list[str] = Field(default_factory=list)
    suggestions: list[str] = Field(default_factory=list)
    unresponsive_engines: list[list[Any]] = Field(default_factory=list)

    def direct_answers(self) -> list[str]:
        answers = [each if isinstance(each, str) else each.get("answer") for each in self.answers]
        boxes = [f"{box.get('infobox')}: {box['content']}" for box in self.infoboxes if box.get("content")]
        return [str(each) for each in answers + boxes if each]

    def failed_engines(self) -> list[str]:
        return [": ".join(map(str, pair[:2])) for pair in self.unresponsive_engines]


@dataclass
class _Found:
    first_page: _Page
    results: list[SearXNGSearchResultItemSchema] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class SearXNGSearchTool(BaseTool[SearXNGSearchToolInputSchema, SearXNGSearchToolOutputSchema]):
    """Searches a SearXNG instance."""

    input_schema = SearXNGSearchToolInputSchema
    output_schema = SearXNGSearchToolOutputSchema
    config: SearXNGSearchToolConfig

    def __init__(self, config: SearXNGSearchToolConfig | None = None) -> None:
        super().__init__(config or SearXNGSearchToolConfig())
        self._http = HttpClient(self.config, service="SearXNG", allow_private_hosts=True)

    def run(
        self, params: SearXNGSearchToolInputSchema, max_results: int | None = None
    ) -> SearXNGSearchToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        size = self.config.max_results if max_results is None else max_results
        window = slice((params.page - 1) * size, params.page * size)
        try:
            self._check(window)
        except ToolError as error:
            return SearXNGSearchToolOutputSchema(results=[], error=error.message, error_code=error.code)
        outcome = run_queries(params.queries, lambda query: self._search(query, params, window, deadline))
        by_rank = chain.from_iterable(zip_longest(*(found.results for found in outcome.found)))
        pages = [found.first_page for found in outcome.found]
        answers = [cut(answer, self.config.max_text_chars) for page in pages for answer in page.direct_answers()]
        return SearXNGSearchToolOutputSchema(
            results=_merge([result for result in by_rank if result])[window],
            category=params.category,
            answers=list(dict.fromkeys(text + " [cut]" * was_cut for text, was_cut in answers)),
            suggestions=list(dict.fromkeys(each for page in pages for each in page.corrections + page.suggestions)),
            notes=list(dict.fromkeys(note for found in outcome.found for note in found.notes)),
            **outcome.errors,
        )

    async def run_async(
        self, params: SearXNGSearchToolInputSchema, max_results: int | None = None
    ) -> SearXNGSearchToolOutputSchema:
        return await in_thread(self.run, params, max_results)

    def _check(self, window: slice) -> None:
        if not self.config.base_url.lower().startswith(("http://", "https://")):
            raise ToolError(
                "not_configured",
                "Set SEARXNG_BASE_URL, or `base_url` in the config, to your instance, such as http://localhost:8080.",
            )
        if not 1 <= window.stop <= MAX_DEPTH:
            raise ToolError("invalid_input", f"`page` times `max_results` must be from 1 to {MAX_DEPTH}.")

    def _search(self, query: str, params: SearXNGSearchToolInputSchema, window: slice, deadline: Deadline) -> _Found:
        """The instance's pages have no fixed size, so ours are cut from as many of them as it takes."""
        page = self._fetch(query, params, 1, deadline)
        failed = page.failed_engines()
        if failed and not (page.results or page.direct_answers()):
            raise ToolError(
                "unavailable", f"SearXNG found nothing because its engines failed ({'; '.join(failed)}). Try later."
            )
        found = _Found(page, notes=[f"An engine failed ({each})." for each in failed])
        for following in range(2, MAX_INSTANCE_PAGES + 2):
            before = len(found.results)
            found.results = _merge(found.results + [self._result(hit, query) for hit in page.results if hit.url])
            if len(found.results) >= window.stop or len(found.results) == before or following > MAX_INSTANCE_PAGES:
                break
            try:
                page = self._fetch(query, params, following, deadline)
                if not page.results and len(page.failed_engines()) > len(failed):
                    raise ToolError("unavailable", f"SearXNG's engines failed ({'; '.join(page.failed_engines())}).")
            except ToolError as error:
                if len(found.results) <= window.start:
                    raise
                found.notes.append(f"Further results could not be fetched. {error.message}")
                break
        return found

    def _fetch(self, query: str, params: SearXNGSearchToolInputSchema, number: int, deadline: Deadline) -> _Page:
        reply = self._http.request(
            "GET",
            self.config.base_url.rstrip("/").removesuffix("/search") + "/search",
            deadline,
            params={
                "q": query,
                "format": "json",
                "categories": params.category and params.category.replace("_", " "),
                "language": params.language or None,
                "time_range": params.time_range,
                "safesearch": self.config.safesearch,
                "pageno": number,
            },
            # A query such as "!!g tea" is answered with a redirect to another site.
            same_origin=True,
            # The limiter counts by the hour.
            retry_if=lambda reply: reply.status != 429 and is_transient(reply),
        )
        if not reply.ok:
            raise _failure(reply)
        return reply.parse(_Page)

    def _result(self, hit: _Hit, query: str) -> SearXNGSearchResultItemSchema:
        content, truncated = cut(hit.content or "", self.config.max_text_chars)
        return SearXNGSearchResultItemSchema(
            url=hit.url or "",
            title=hit.title or "",
            content=content or None,
            query=query,
            published_date=hit.publishedDate or None,
            engines=hit.engines,
            truncated=truncated,
        )


def _failure(reply: Reply) -> ToolError:
    if reply.status == 403:
        hint = "Its JSON output is probably off: add `json` to `search.formats` in its settings.yml, and restart it."
        return reply.error(code="not_configured", hint=hint)
    if reply.status == 429:
        return reply.error(hint="Wait, or let this address past the instance's limiter (`server.limiter`).")
    return reply.error(reply.find("error"))


def _merge(results: list[SearXNGSearchResultItemSchema]) -> list[SearXNGSearchResultItemSchema]:
    """Each page once, at its best rank, with what its duplicates add."""
    merged: dict[object, SearXNGSearchResultItemSchema] = {}
    for result in results:
        kept = merged.setdefault(_page_identity(result.url), result)
        kept.engines = list(dict.fromkeys(kept.engines + result.engines))
        kept.published_date = kept.published_date or result.published_date
        if not kept.content:
            kept.content, kept.truncated = result.content, result.truncated
    return list(merged.values())


def _page_identity(url: str) -> object:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    query = tuple(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith("utm_"))
    # A fragment is a place within a page, unless an app routes by it.
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return parts.netloc.lower().removeprefix("www."), parts.path.rstrip("/"), query, route
