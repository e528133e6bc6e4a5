"""Web search with BoCha."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient, key_field
from ._http_reply import Payload, Reply
from ._queries import QueriesOutput, run_queries
from ._text import cut

MAX_COUNT = 50
_PERIODS = {period.lower(): period for period in ("noLimit", "oneDay", "oneWeek", "oneMonth", "oneYear")}
_FRESHNESS = "noLimit, oneDay, oneWeek, oneMonth, oneYear, a date such as 2026-04-06, or 2026-01-01..2026-04-06"


def _checked_freshness(text: str) -> str:
    if period := _PERIODS.get(text.strip().lower()):
        return period
    with suppress(ValueError):
        days = [date.fromisoformat(day.strip()) for day in text.split("..")]
        if len(days) <= 2 and days == sorted(days):
            return "..".join(map(str, days))
    raise ValueError(f"`freshness` must be {_FRESHNESS}, with the earlier date first.")


class BoChaSearchToolInputSchema(BaseIOSchema):
    """Search the web with BoCha, which covers Chinese sites well. Gives the title, address and summary of each page."""

    queries: list[str] = Field(description="Search queries.")
    freshness: str | None = Field(
        default=None, description=f"When pages were published: {_FRESHNESS}. Leave it null unless the date matters."
    )


class BoChaSearchResultItemSchema(BaseIOSchema):
    """A page that was found."""

    name: str = Field(description="The page's title.")
    url: str = Field(description="The page's address.")
    snippet: str | None = Field(default=None, description="A short excerpt.")
    query: str | None = Field(default=None, description="The query that found it.")
    summary: str | None = Field(default=None, description="A longer summary.")
    site_name: str | None = Field(default=None, description="The name of the site.")
    published_date: str | None = Field(default=None, description="When it was published, in ISO 8601.")
    truncated: bool = Field(default=False, description="Whether its text was cut at the configured length.")


class BoChaSearchToolOutputSchema(QueriesOutput):
    """The results of a BoCha search."""

    results: list[BoChaSearchResultItemSchema] = Field(description="The pages found, query by query, best first.")


class BoChaSearchToolConfig(HttpConfig):
    """Settings for the BoCha tool."""

    api_key: str = key_field("BOCHA_API_KEY")
    base_url: str = Field(default="https://api.bochaai.com/v1", description="The service's address.")
    freshness: Annotated[str, AfterValidator(_checked_freshness)] = Field(
        default="noLimit", description=f"Used when the input gives none: {_FRESHNESS}."
    )
    include: str | None = Field(default=None, description="Only these domains, joined by `|` or `,`.")
    exclude: str | None = Field(default=None, description="Never these domains, joined by `|` or `,`.")
    count: int = Field(default=10, ge=1, le=MAX_COUNT, description="Results a query.")
    summary: bool = Field(default=True, description="Whether to ask for each page's summary.")
    max_text_chars: int = Field(default=4000, ge=1, description="The length at which a summary or snippet is cut.")


class _Hit(Payload):
    url: str
    name: str | None = None
    snippet: str | None = None
    summary: str | None = None
    siteName: str | None = None
    datePublished: str | None = None
    dateLastCrawled: str | None = None


class _WebPages(Payload):
    value: list[_Hit] | None = None


class _Data(Payload):
    webPages: _WebPages | None = None


class _Search(Payload):
    data: _Data


class BoChaSearchTool(BaseTool[BoChaSearchToolInputSchema, BoChaSearchToolOutputSchema]):
    """Searches the web with BoCha."""

    input_schema = BoChaSearchToolInputSchema
    output_schema = BoChaSearchToolOutputSchema
    config: BoChaSearchToolConfig

    def __init__(self, config: BoChaSearchToolConfig | None = None) -> None:
        super().__init__(config or BoChaSearchToolConfig())
        self._http = HttpClient(self.config, service="BoCha", allow_private_hosts=True, secrets=[self.config.api_key])

    def run(self, params: BoChaSearchToolInputSchema, count: int | None = None) -> BoChaSearchToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        try:
            options = self._options(params, self.config.count if count is None else count)
        except ToolError as error:
            return BoChaSearchToolOutputSchema(results=[], error=error.message, error_code=error.code)
        outcome = run_queries(params.queries, lambda query: self._search(query, options, deadline), at_once=4)
        return BoChaSearchToolOutputSchema(results=[hit for hits in outcome.found for hit in hits], **outcome.errors)

    async def run_async(
        self, params: BoChaSearchToolInputSchema, count: int | None = None
    ) -> BoChaSearchToolOutputSchema:
        return await in_thread(self.run, params, count)

    def _options(self, params: BoChaSearchToolInputSchema, count: int) -> dict[str, Any]:
        if not self.config.api_key:
            raise ToolError("not_configured", "BoCha needs a key. Set BOCHA_API_KEY, or `api_key` in the config.")
        if not 1 <= count <= MAX_COUNT:
            raise ToolError("invalid_input", f"`count` must be from 1 to {MAX_COUNT}.")
        try:
            freshness = _checked_freshness(params.freshness or self.config.freshness)
        except ValueError as error:
            raise ToolError("invalid_input", str(error)) from None
        sites = {"include": self.config.include, "exclude": self.config.exclude}
        return {"count": count, "freshness": freshness, "summary": self.config.summary} | {
            name: "|".join(re.findall(r"[^\s|,]+", domains)) for name, domains in sites.items() if domains
        }

    def _search(self, query: str, options: dict[str, Any], deadline: Deadline) -> list[BoChaSearchResultItemSchema]:
        reply = self._http.request(
            "POST",
            self.config.base_url.rstrip("/") + "/web-search",
            deadline,
            headers={"Authorization": f"Bearer {self.config.api_key}"},
            json={"query": query, **options},
            idempotent=True,
            retry_if=lambda reply: is_transient(_with_inner_status(reply)),
        )
        reply = _with_inner_status(reply)
        if not reply.ok:
            raise _failure(reply)
        pages = reply.parse(_Search).data.webPages
        return [self._result(hit, query) for hit in (pages.value or [] if pages else [])]

    def _result(self, hit: _Hit, query: str) -> BoChaSearchResultItemSchema:
        snippet, snippet_cut = cut(hit.snippet or "", self.config.max_text_chars)
        summary, summary_cut = cut(hit.summary or "", self.config.max_text_chars)
        return BoChaSearchResultItemSchema(
            name=hit.name or "",
            url=hit.url,
            snippet=snippet or None,
            query=query,
            summary=summary or None,
            site_name=hit.siteName,
            # Despite its name and its Z, dateLastCrawled is the publication time in Beijing.
            published_date=hit.datePublished or (hit.dateLastCrawled or "").replace("Z", "+08:00") or None,
            truncated=snippet_cut or summary_cut,
        )


def _with_inner_status(reply: Reply) -> Reply:
    """BoCha repeats the status as `code` in the body, where a failure can hide behind HTTP 200."""
    code = reply.find("code") if reply.ok else None
    if code is None or str(code) == "200":
        return reply
    return replace(reply, status=int(code) if re.fullmatch(r"[45][0-9][0-9]", str(code)) else 500)


def _failure(reply: Reply) -> ToolError:
    message = str(reply.find("message") or reply.find("msg") or "")
    detail = f"{message} (log id {log_id})" if (log_id := reply.find("log_id")) else message
    if reply.status == 401 or (reply.status == 400 and "api key" in message.lower()):
        return reply.error(detail, code="unauthorized", hint="Check BOCHA_API_KEY.")
    return reply.error(detail, code="payment_required" if reply.status == 403 else None)
