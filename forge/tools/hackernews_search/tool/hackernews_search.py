"""Search Hacker News through its Algolia API, or read a thread."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import AliasChoices, Field

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._html_text import html_to_text
from ._http import HttpClient, HttpConfig
from ._http_reply import Payload, Reply
from ._queries import QueriesOutput, run_queries
from ._text import cut
from .filters import Condition, parse_filters

REACHABLE_HITS = 1000
_SCAN_PAGE_SIZE = 200
_THREAD = re.compile(r"(?:(?:https?://)?news\.ycombinator\.com/item\?id=|item:)([0-9]+)(?:[&#]\S*)?")


class HackerNewsSearchToolInputSchema(BaseIOSchema):
    """Search Hacker News stories and comments, or read the discussion of one item."""

    queries: list[str] = Field(
        description="Search queries. An empty one matches everything. An item's `hn_url` reads it with its comments."
    )
    tags: Literal["story", "comment", "show_hn", "ask_hn", "poll", "front_page"] = Field(
        default="story", description="The kind of items to search. 'front_page' is what is there right now."
    )
    sort_by: Literal["relevance", "date"] = Field(default="relevance", description="Best first, or newest first.")
    max_results_per_query: int = Field(default=10, ge=1, le=50, description="Items to give for each query.")
    numeric_filters: str | None = Field(
        default=None,
        description="Conditions on points, num_comments and created_at_i (Unix seconds), such as "
        "'points>100,num_comments>=10'. Comments have only created_at_i.",
    )
    author: str | None = Field(default=None, description="Only items by this user name.")
    page: int = Field(default=1, ge=1, description="Which page of results to give, from 1.")


class HackerNewsItem(BaseIOSchema):
    """A story, poll or comment."""

    query: str = Field(description="The query that found it.")
    object_id: str = Field(description="Its id.")
    title: str | None = Field(default=None, description="A story's title.")
    url: str | None = Field(default=None, description="The address that a story links to.")
    hn_url: str = Field(description="Its page on Hacker News.")
    author: str | None = Field(default=None, description="Who posted it.")
    points: int | None = Field(default=None, description="A story's score.")
    num_comments: int | None = Field(default=None, description="How many comments a story has.")
    created_at: str | None = Field(default=None, description="When it was posted, in ISO 8601.")
    story_text: str | None = Field(default=None, description="A story's own text.")
    comment_text: str | None = Field(default=None, description="A comment's text.")
    parent_id: str | None = Field(default=None, description="The id of the item that a comment replies to.")
    story_id: str | None = Field(default=None, description="The id of the story that it belongs to.")
    story_title: str | None = Field(default=None, description="The title of the story that a comment belongs to.")
    truncated: bool = Field(default=False, description="Whether its text was cut at the configured length.")


class HackerNewsSearchToolOutputSchema(QueriesOutput):
    """The results of a Hacker News search."""

    results: list[HackerNewsItem] = Field(description="The items found, query by query.")
    notes: list[str] = Field(default_factory=list, description="Why the results may be incomplete.")


class HackerNewsSearchToolConfig(HttpConfig):
    """Settings for the Hacker News tool."""

    base_url: str = Field(default="https://hn.algolia.com/api/v1", description="The API's address.")
    timeout: float = Field(default=15.0, ge=1.0, le=120.0, description="Seconds for the whole call, retries included.")
    max_text_chars: int = Field(default=8000, ge=1, description="The length at which an item's text is cut.")


class _Hit(Payload):
    object_id: str = Field(validation_alias=AliasChoices("objectID", "id"))
    title: str | None = None
    url: str | None = None
    author: str | None = None
    points: int | None = None
    num_comments: int | None = None
    created_at: str | None = None
    created_at_i: int | None = None
    story_text: str | None = None
    comment_text: str | None = None
    parent_id: str | None = None
    story_id: str | None = None
    story_title: str | None = None


class _Hits(Payload):
    hits: list[_Hit]
    nbPages: int = 1
    nbHits: int = 0


class _Thread(_Hit):
    type: str
    text: str | None = None
    children: list["_Thread"] = Field(default_factory=list)

    def in_reading_order(self) -> list["_Thread"]:
        replies = [item for child in self.children for item in child.in_reading_order()]
        is_deleted = self.type == "comment" and not self.text
        return replies if is_deleted else [self, *replies]


@dataclass
class _Found:
    query: str
    hits: list[_Hit]
    note: str | None = None


class HackerNewsSearchTool(BaseTool[HackerNewsSearchToolInputSchema, HackerNewsSearchToolOutputSchema]):
    """Searches Hacker News."""

    input_schema = HackerNewsSearchToolInputSchema
    output_schema = HackerNewsSearchToolOutputSchema
    config: HackerNewsSearchToolConfig

    def __init__(self, config: HackerNewsSearchToolConfig | None = None) -> None:
        super().__init__(config or HackerNewsSearchToolConfig())
        self._http = HttpClient(self.config, service="Hacker News search", allow_private_hosts=True)

    def run(self, params: HackerNewsSearchToolInputSchema) -> HackerNewsSearchToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        window = slice((params.page - 1) * params.max_results_per_query, params.page * params.max_results_per_query)

        def answer(query: str) -> _Found:
            if thread := _THREAD.fullmatch(query.strip()):
                return self._read_thread(query, thread[1], window, deadline)
            return self._search(query, params, window, deadline)

        outcome = run_queries(params.queries, answer, allow_blank=True)
        return HackerNewsSearchToolOutputSchema(
            results=[self._item(hit, found.query) for found in outcome.found for hit in found.hits],
            notes=[found.note for found in outcome.found if found.note],
            **outcome.errors,
        )

    async def run_async(self, params: HackerNewsSearchToolInputSchema) -> HackerNewsSearchToolOutputSchema:
        return await in_thread(self.run, params)

    def _search(self, query: str, params: HackerNewsSearchToolInputSchema, window: slice, deadline: Deadline) -> _Found:
        conditions = parse_filters(params.numeric_filters)
        on_dates = [each for each in conditions if each.field == "created_at_i"]
        _check(params, window, on_scores=on_dates != conditions)

        def get(sent: list[Condition], page: int, size: int) -> Reply:
            return self._get(
                "search" if params.sort_by == "relevance" else "search_by_date",
                deadline,
                query=query.strip(),
                tags=f"{params.tags},author_{params.author}" if params.author else params.tags,
                numericFilters=",".join(map(str, sent)) or None,
                page=page,
                hitsPerPage=size,
            )

        def matching(found: _Hits) -> list[_Hit]:
            return [hit for hit in found.hits if all(each.holds_for(hit) for each in conditions)]

        reply = get(conditions, params.page - 1, params.max_results_per_query)
        if reply.status != 400 or on_dates == conditions:
            return _Found(query, matching(_checked(reply).parse(_Hits))[: params.max_results_per_query])
        # The service has at times refused filters on points and comments. Then its hits are sifted here.
        hits: dict[str, _Hit] = {}
        for page in range(REACHABLE_HITS // _SCAN_PAGE_SIZE):
            found = _checked(get(on_dates, page, _SCAN_PAGE_SIZE)).parse(_Hits)
            hits |= {hit.object_id: hit for hit in matching(found)}
            if len(hits) >= window.stop or page + 1 >= found.nbPages:
                break
        ran_out = len(hits) < window.stop and found.nbHits > REACHABLE_HITS
        note = f"Only the first {REACHABLE_HITS:,} hits for {query!r} could be filtered. Narrow it with created_at_i."
        return _Found(query, list(hits.values())[window], note if ran_out else None)

    def _read_thread(self, query: str, item_id: str, window: slice, deadline: Deadline) -> _Found:
        root = _checked(self._get(f"items/{item_id}", deadline)).parse(_Thread)
        items = root.in_reading_order()
        if root.type != "comment":
            root.num_comments = len(items) - 1
        for item in items:
            if item.type == "comment":
                item.comment_text, item.story_title = item.text, root.title
            else:
                item.story_text = item.text
        note = f"Thread {item_id} has {len(items)} items. Ask for the next page to read on."
        return _Found(query, list(items[window]), note if len(items) > window.stop else None)

    def _get(self, path: str, deadline: Deadline, **params: Any) -> Reply:
        return self._http.request("GET", f"{self.config.base_url.rstrip('/')}/{path}", deadline, params=params)

    def _item(self, hit: _Hit, query: str) -> HackerNewsItem:
        story_text, story_cut = cut(html_to_text(hit.story_text or ""), self.config.max_text_chars)
        comment_text, comment_cut = cut(html_to_text(hit.comment_text or ""), self.config.max_text_chars)
        return HackerNewsItem(
            **hit.model_dump(include=set(_Hit.model_fields) - {"created_at_i", "url", "story_text", "comment_text"}),
            query=query,
            url=hit.url or None,
            hn_url=f"https://news.ycombinator.com/item?id={hit.object_id}",
            story_text=story_text or None,
            comment_text=comment_text or None,
            truncated=story_cut or comment_cut,
        )


def _check(params: HackerNewsSearchToolInputSchema, window: slice, on_scores: bool) -> None:
    """The service answers each of these with an empty list, which would read as "nothing found"."""
    if window.start >= REACHABLE_HITS:
        raise ToolError("invalid_input", f"Only {REACHABLE_HITS:,} hits can be reached. Narrow it with created_at_i.")
    if params.author and not re.fullmatch(r"[\w-]+", params.author):
        raise ToolError("invalid_input", "`author` must be one Hacker News user name, such as 'pg'.")
    if on_scores and params.tags == "comment":
        raise ToolError("invalid_input", "Comments have no points or comment count. Filter them by created_at_i only.")


def _checked(reply: Reply) -> Reply:
    if not reply.ok:
        raise reply.error(reply.find("message") or reply.find("error"))
    return reply
