"""Search arXiv, or look papers up by id."""

import re
from functools import cache
from typing import Literal, Self
from urllib.parse import urlsplit
from xml.etree import ElementTree

from pydantic import Field, model_validator

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient
from ._http_reply import Reply
from ._queries import QueriesOutput, run_queries
from ._text import cut
from .query import paper_id, search_query, split_ids

REQUIRED_INTERVAL = 3.0
_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}


class ArxivSearchToolInputSchema(BaseIOSchema):
    """Search arXiv for scientific papers, or look them up by id. Gives titles, authors, abstracts and links."""

    queries: list[str] = Field(
        description="Keywords, all of which must match, or an arXiv id or URL. A query may use quoted phrases, AND, "
        "OR, ANDNOT, parentheses, and the prefixes ti: (title), au: (author), abs: (abstract) and cat: (category)."
    )
    max_results_per_query: int = Field(default=5, ge=1, le=50, description="Papers to give for each query.")
    sort_by: Literal["relevance", "lastUpdatedDate", "submittedDate"] = Field(
        default="relevance", description="What to order the papers by."
    )
    sort_order: Literal["ascending", "descending"] = Field(default="descending", description="The order's direction.")
    category: str | None = Field(default=None, description="Search only this category, such as 'cs.AI' or 'math'.")
    page: int = Field(default=1, ge=1, le=199, description="Which page of results to give, from 1.")


class ArxivPaper(BaseIOSchema):
    """A paper on arXiv."""

    query: str = Field(description="The query that found it.")
    arxiv_id: str = Field(description="Its id, without the version.")
    title: str = Field(description="Its title.")
    summary: str = Field(description="Its abstract.")
    authors: list[str] = Field(description="Its authors' names.")
    published: str = Field(description="When its first version was submitted.")
    updated: str = Field(description="When this version was submitted.")
    categories: list[str] = Field(description="Its arXiv categories.")
    primary_category: str | None = Field(default=None, description="Its main category.")
    pdf_url: str = Field(description="The address of its PDF.")
    abs_url: str = Field(description="The address of its page.")
    comment: str | None = Field(default=None, description="The authors' note.")
    journal_ref: str | None = Field(default=None, description="Where it was published.")
    doi: str | None = Field(default=None, description="The DOI of the published paper.")
    version: int | None = Field(default=None, description="The number of this version.")
    truncated: bool = Field(default=False, description="Whether the abstract was cut at the configured length.")


class ArxivSearchToolOutputSchema(QueriesOutput):
    """The results of an arXiv search."""

    results: list[ArxivPaper] = Field(description="The papers found, query by query.")


class ArxivSearchToolConfig(HttpConfig):
    """Settings for the arXiv tool."""

    base_url: str = Field(default="https://export.arxiv.org/api/query", description="The API's address.")
    timeout: float = Field(
        default=20.0, ge=1.0, le=120.0, description="Seconds for the whole call, besides the pauses between queries."
    )
    request_interval: float = Field(default=REQUIRED_INTERVAL, ge=0, description="Seconds between requests.")
    max_text_chars: int = Field(default=4000, ge=1, description="The length at which an abstract is cut.")

    @model_validator(mode="after")
    def _keep_to_the_terms(self) -> Self:
        at_arxiv = f".{urlsplit(self.base_url).hostname}".endswith(".arxiv.org")
        if at_arxiv and self.request_interval < REQUIRED_INTERVAL:
            raise ValueError("arXiv's terms require a `request_interval` of 3 seconds or more.")
        return self


class ArxivSearchTool(BaseTool[ArxivSearchToolInputSchema, ArxivSearchToolOutputSchema]):
    """Searches arXiv."""

    input_schema = ArxivSearchToolInputSchema
    output_schema = ArxivSearchToolOutputSchema
    config: ArxivSearchToolConfig

    def __init__(self, config: ArxivSearchToolConfig | None = None) -> None:
        super().__init__(config or ArxivSearchToolConfig())
        self._http = HttpClient(
            self.config, service="arXiv", allow_private_hosts=True, pause=self.config.request_interval
        )

    def run(self, params: ArxivSearchToolInputSchema) -> ArxivSearchToolOutputSchema:
        queries = [part for query in params.queries for part in split_ids(query)]
        ids = {query: found for query in queries if (found := paper_id(query))}
        request_count = len(set(queries) - set(ids)) + bool(ids)
        deadline = Deadline(self.config.timeout + self.config.request_interval * (request_count - 1))

        @cache
        def looked_up() -> list[ArxivPaper] | ToolError:
            """Every request costs a pause, so all the ids share one."""
            try:
                id_list = ",".join(dict.fromkeys(ids.values()))
                return self._fetch("", deadline, id_list=id_list, max_results=len(ids))
            except ToolError as error:
                return error

        def answer(query: str) -> list[ArxivPaper]:
            return [_pick(looked_up(), ids[query], query)] if query in ids else self._search(query, params, deadline)

        outcome = run_queries(queries, answer, at_once=1)
        papers = [paper for found in outcome.found for paper in found]
        for paper in papers:
            paper.summary, paper.truncated = cut(paper.summary, self.config.max_text_chars)
        return ArxivSearchToolOutputSchema(results=papers, **outcome.errors)

    async def run_async(self, params: ArxivSearchToolInputSchema) -> ArxivSearchToolOutputSchema:
        return await in_thread(self.run, params)

    @classmethod
    def parse_feed(cls, xml_text: str, query: str) -> list[ArxivPaper]:
        """The papers of an Atom feed. Raises `ToolError` for arXiv's error feed, and for what is no feed at all."""
        try:
            feed = ElementTree.fromstring(xml_text.lstrip())
        except ElementTree.ParseError:
            feed = None
        if feed is None or feed.tag != f"{{{_NAMESPACES['']}}}feed":
            raise ToolError("bad_response", "The reply of arXiv is not an Atom feed. Try again later.")
        entries = feed.findall("entry", _NAMESPACES)
        if entries and "/api/errors" in _text(entries[0], "id"):
            raise ToolError("invalid_input", f"arXiv refused the request: {_text(entries[0], 'summary')}.")
        return [_paper(entry, query) for entry in entries if "/abs/" in _text(entry, "id")]

    def _search(self, query: str, params: ArxivSearchToolInputSchema, deadline: Deadline) -> list[ArxivPaper]:
        return self._fetch(
            query,
            deadline,
            search_query=search_query(query, params.category),
            start=(params.page - 1) * params.max_results_per_query,
            max_results=params.max_results_per_query,
            sortBy=params.sort_by,
            sortOrder=params.sort_order,
        )

    def _fetch(self, query: str, deadline: Deadline, start: int = 0, **params: str | int) -> list[ArxivPaper]:
        def lost_its_entries(reply: Reply) -> bool:
            """At times arXiv sends an empty page although its count says there are more."""
            total = re.search(rb"totalResults[^>]*>(\d{1,12})<", reply.content)
            return total is not None and int(total[1]) > start and b"<entry" not in reply.content

        reply = self._http.request(
            "GET",
            self.config.base_url,
            deadline,
            params={"start": start, **params},
            retry_if=lambda reply: is_transient(reply) or lost_its_entries(reply),
        )
        if not reply.ok and (reply.status != 400 or b"/api/errors" not in reply.content):
            raise reply.error()
        if lost_its_entries(reply):
            raise ToolError("unavailable", "arXiv counted results but sent none. Try again later.")
        return self.parse_feed(reply.text, query)


def _pick(papers: list[ArxivPaper] | ToolError, wanted: str, query: str) -> ArxivPaper:
    if isinstance(papers, ToolError):
        raise papers
    for paper in sorted(papers, key=lambda paper: paper.version or 0, reverse=True):
        if wanted in (paper.arxiv_id, f"{paper.arxiv_id}v{paper.version}"):
            return paper.model_copy(update={"query": query})
    raise ToolError("not_found", f"arXiv has no paper {wanted}. Check the id, or search by title.")


def _text(element: ElementTree.Element, path: str) -> str:
    return " ".join(element.findtext(path, "", _NAMESPACES).split())


def _attributes(entry: ElementTree.Element, path: str, name: str) -> list[str]:
    return [value for element in entry.findall(path, _NAMESPACES) if (value := element.get(name))]


def _paper(entry: ElementTree.Element, query: str) -> ArxivPaper:
    versioned = _text(entry, "id").partition("/abs/")[2]
    version = re.search(r"v(\d+)$", versioned)
    return ArxivPaper(
        query=query,
        arxiv_id=versioned[: version.start()] if version else versioned,
        title=_text(entry, "title"),
        summary=_text(entry, "summary"),
        authors=[_text(author, "name") for author in entry.findall("author", _NAMESPACES)],
        published=_text(entry, "published"),
        updated=_text(entry, "updated"),
        categories=_attributes(entry, "category", "term"),
        primary_category=next(iter(_attributes(entry, "arxiv:primary_category", "term")), None),
        pdf_url=next(iter(_attributes(entry, "link[@title='pdf']", "href")), f"https://arxiv.org/pdf/{versioned}"),
        abs_url=next(iter(_attributes(entry, "link[@rel='alternate']", "href")), f"https://arxiv.org/abs/{versioned}"),
        comment=_text(entry, "arxiv:comment") or None,
        journal_ref=_text(entry, "arxiv:journal_ref") or None,
        doi=_text(entry, "arxiv:doi") or None,
        version=int(version[1]) if version else None,
    )
