"""Web search with Tavily."""

import re
from datetime import date
from typing import Any, Literal

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, key_field
from ._http_reply import Payload, Reply
from ._queries import QueriesOutput, run_queries
from ._text import cut

MAX_RESULTS = 20


class TavilySearchToolInputSchema(BaseIOSchema):
    """Search the web with Tavily. Gives the relevant excerpts of each page, and on request an answer or whole pages."""

    queries: list[str] = Field(description="Search queries, each under 400 characters.")
    topic: Literal["general", "news", "finance"] = Field(default="general", description="The kind of sources wanted.")
    time_range: Literal["day", "week", "month", "year"] | None = Field(
        default=None, description="Only pages from the past day, week, month or year. Not together with dates."
    )
    start_date: str | None = Field(default=None, description="Only pages published from this date, as YYYY-MM-DD.")
    end_date: str | None = Field(default=None, description="Only pages published up to this date, as YYYY-MM-DD.")
    include_domains: list[str] | None = Field(default=None, description="Only these sites, such as 'nature.com'.")
    exclude_domains: list[str] | None = Field(default=None, description="Sites to leave out.")
    include_answer: bool = Field(default=False, description="Also give a short answer written from the results.")
    include_raw_content: bool = Field(default=False, description="Also give each page's whole text, as Markdown.")


class TavilySearchResultItemSchema(BaseIOSchema):
    """A page that was found."""

    title: str = Field(description="The page's title.")
    url: str = Field(description="The page's address.")
    content: str = Field(default="", description="The parts of the page that bear on the query.")
    score: float = Field(description="Its relevance, from 0 to 1.")
    raw_content: str | None = Field(default=None, description="The page's whole text, if asked for.")
    query: str | None = Field(default=None, description="The query that found it.")
    answer: str | None = Field(default=None, description="The answer to that query, if asked for.")
    published_date: str | None = Field(default=None, description="When it was published, if known.")
    truncated: bool = Field(default=False, description="Whether its text was cut at the configured length.")


class TavilyAnswer(BaseIOSchema):
    """Tavily's answer to one query."""

    query: str = Field(description="The query.")
    answer: str = Field(description="A short answer, written by a model from the results.")


class TavilySearchToolOutputSchema(QueriesOutput):
    """The results of a Tavily search."""

    results: list[TavilySearchResultItemSchema] = Field(description="The pages found, query by query, best first.")
    answers: list[TavilyAnswer] = Field(default_factory=list, description="An answer for each query, if asked for.")


class TavilySearchToolConfig(HttpConfig):
    """Settings for the Tavily tool."""

    api_key: str = key_field("TAVILY_API_KEY")
    base_url: str = Field(default="https://api.tavily.com", description="The service's address.")
    max_results: int = Field(default=5, ge=1, le=MAX_RESULTS, description="Results a query.")
    search_depth: Literal["basic", "advanced", "fast", "ultra-fast"] = Field(
        default="basic", description="`advanced` costs two credits, the others one."
    )
    include_domains: list[str] | None = Field(default=None, description="Only these sites. An input can narrow them.")
    exclude_domains: list[str] | None = Field(default=None, description="Never these sites. An input can add more.")
    max_text_chars: int = Field(default=20_000, ge=1, description="The length at which a page's text is cut.")
    timeout: float = Field(default=60.0, gt=0, le=3600, description="Seconds for the whole call, retries included.")


class _Hit(Payload):
    url: str
    title: str | None = None
    content: str | None = None
    score: float
    raw_content: str | None = None
    published_date: str | None = None


class _Search(Payload):
    results: list[_Hit]
    answer: str | None = None


class TavilySearchTool(BaseTool[TavilySearchToolInputSchema, TavilySearchToolOutputSchema]):
    """Searches the web with Tavily."""

    input_schema = TavilySearchToolInputSchema
    output_schema = TavilySearchToolOutputSchema
    config: TavilySearchToolConfig

    def __init__(self, config: TavilySearchToolConfig | None = None) -> None:
        super().__init__(config or TavilySearchToolConfig())
        self._http = HttpClient(self.config, service="Tavily", allow_private_hosts=True, secrets=[self.config.api_key])

    def run(self, params: TavilySearchToolInputSchema, max_results: int | None = None) -> TavilySearchToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        try:
            options = self._options(params, self.config.max_results if max_results is None else max_results)
        except ToolError as error:
            return TavilySearchToolOutputSchema(results=[], error=error.message, error_code=error.code)
        outcome = run_queries(params.queries, lambda query: (query, self._search(query, options, deadline)))
        return TavilySearchToolOutputSchema(
            results=[self._result(hit, query, found.answer) for query, found in outcome.found for hit in found.results],
            answers=[TavilyAnswer(query=query, answer=found.answer) for query, found in outcome.found if found.answer],
            **outcome.errors,
        )

    async def run_async(
        self, params: TavilySearchToolInputSchema, max_results: int | None = None
    ) -> TavilySearchToolOutputSchema:
        return await in_thread(self.run, params, max_results)

    def _options(self, params: TavilySearchToolInputSchema, max_results: int) -> dict[str, Any]:
        if not self.config.api_key:
            raise ToolError("not_configured", "Tavily needs a key. Set TAVILY_API_KEY, or `api_key` in the config.")
        if not 1 <= max_results <= MAX_RESULTS:
            raise ToolError("invalid_input", f"`max_results` must be from 1 to {MAX_RESULTS}.")
        dates = _date_options(params)
        options = {
            "max_results": max_results,
            "search_depth": self.config.search_depth,
            "topic": params.topic,
            "include_answer": params.include_answer,
            "include_raw_content": params.include_raw_content and "markdown",
            "include_domains": _narrow(_domains(self.config.include_domains), _domains(params.include_domains)),
            "exclude_domains": _domains((self.config.exclude_domains or []) + (params.exclude_domains or [])),
            "include_published_date": True,
            # Otherwise undated pages pass every date filter.
            "filter_by_published_date": any(dates.values()),
        }
        return {name: value for name, value in (options | dates).items() if value}

    def _search(self, query: str, options: dict[str, Any], deadline: Deadline) -> _Search:
        reply = self._http.request(
            "POST",
            self.config.base_url.rstrip("/") + "/search",
            deadline,
            headers={"Authorization": f"Bearer {self.config.api_key}"},
            json={"query": query, **options},
            idempotent=True,
        )
        if not reply.ok:
            raise _failure(reply)
        return reply.parse(_Search)

    def _result(self, hit: _Hit, query: str, answer: str | None) -> TavilySearchResultItemSchema:
        content, content_cut = cut(hit.content or "", self.config.max_text_chars)
        raw_content, raw_cut = cut(hit.raw_content or "", self.config.max_text_chars)
        return TavilySearchResultItemSchema(
            title=hit.title or "",
            url=hit.url,
            content=content,
            score=hit.score,
            raw_content=raw_content or None,
            query=query,
            answer=answer,
            published_date=_iso_time(hit.published_date) if hit.published_date else None,
            truncated=content_cut or raw_cut,
        )


def _date_options(params: TavilySearchToolInputSchema) -> dict[str, str | None]:
    try:
        start, end = (str(date.fromisoformat(day)) if day else None for day in (params.start_date, params.end_date))
    except ValueError:
        raise ToolError("invalid_input", "Give dates as YYYY-MM-DD, such as 2026-03-31.") from None
    if start and end and start > end:
        raise ToolError("invalid_input", "`start_date` is after `end_date`. Swap them.")
    if params.time_range and (start or end):
        raise ToolError("invalid_input", "Give `time_range` or dates, not both.")
    return {"time_range": params.time_range, "start_date": start, "end_date": end}


def _domains(given: list[str] | None) -> list[str]:
    bare = (re.sub(r"^https?://", "", each.strip(), flags=re.IGNORECASE).partition("/") for each in given or [])
    return list(dict.fromkeys((host.lower() + slash + path).rstrip("/") for host, slash, path in bare if host))


def _narrow(allowed: list[str], wanted: list[str]) -> list[str]:
    """The config's sites are a limit that a model's choice stays within."""
    for site in wanted if allowed else []:
        host = site.partition("/")[0]
        if not any(f"{site}/".startswith(f"{each}/") or host.endswith("." + each.lstrip("*.")) for each in allowed):
            raise ToolError("not_allowed", f"{site} is outside the configured sites. Choose from {', '.join(allowed)}.")
    return wanted or allowed


def _iso_time(text: str) -> str:
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(text).isoformat()
    except ValueError:
        return text


def _failure(reply: Reply) -> ToolError:
    detail = reply.find("detail", "error") or reply.find("error", "message")
    if problem := reply.find("detail", 0, "msg"):
        detail = f"{reply.find('detail', 0, 'loc', -1)}: {problem}"
    return reply.error(
        detail,
        code="payment_required" if reply.status in (432, 433) else None,
        hint="Check TAVILY_API_KEY." if reply.status == 401 else None,
    )
