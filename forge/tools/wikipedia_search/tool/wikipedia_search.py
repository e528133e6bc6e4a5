"""Search Wikipedia, or any MediaWiki with the TextExtracts extension."""

import os
import re
from typing import Any
from urllib.parse import quote, urljoin

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError
from ._deadline import Deadline, in_thread
from ._html_text import html_to_text
from ._http import HttpClient, HttpConfig
from ._queries import QueriesOutput, run_queries
from ._text import cut
from .mediawiki import Batch, Page, Wiki

# Any other code with a hyphen, such as pt-BR, is a regional form of the edition before the hyphen.
_HYPHENATED_EDITIONS = re.compile(
    "bat-smg|be-tarask|be-x-old|cbk-zam|fiu-vro|map-bms|nds-nl|roa-rup|roa-tara|zh-classical|zh-min-nan|zh-yue"
)
_SUMMARIES = {
    "prop": "extracts|info|pageprops|pageimages",
    "redirects": 1,
    "exintro": 1,
    "explaintext": 1,
    "exlimit": "max",
    "inprop": "url",
    "ppprop": "disambiguation|wikibase-shortdesc",
    "piprop": "thumbnail",
    "pithumbsize": 330,
}


class WikipediaSearchToolInputSchema(BaseIOSchema):
    """Search Wikipedia in any language. Gives each article's opening section, and on request its whole text."""

    queries: list[str] = Field(description="Search queries, or article titles if `exact_title` is true.")
    language: str = Field(default="en", description="The edition's language code, such as 'en', 'de' or 'simple'.")
    max_results_per_query: int = Field(default=3, ge=1, le=20, description="Articles to give for each query.")
    full_text: bool = Field(default=False, description="Also give each article's whole text.")
    exact_title: bool = Field(default=False, description="Fetch the article with each title, in place of searching.")
    page: int = Field(default=1, ge=1, le=500, description="Which page of search results to give, from 1.")


class WikipediaArticle(BaseIOSchema):
    """A Wikipedia article."""

    query: str = Field(description="The query that found it.")
    title: str = Field(description="The article's title.")
    page_url: str = Field(description="The article's address.")
    summary: str = Field(description="Its opening section, or the matching passage if it has none.")
    description: str | None = Field(default=None, description="A one-line description.")
    full_text: str | None = Field(default=None, description="Its whole text, if asked for.")
    thumbnail_url: str | None = Field(default=None, description="The address of its main picture.")
    redirected_from: str | None = Field(default=None, description="The title that redirects here, if one was followed.")
    is_disambiguation: bool = Field(default=False, description="Whether it only lists articles of a similar name.")
    may_refer_to: list[str] = Field(default_factory=list, description="The titles that a disambiguation page lists.")
    truncated: bool = Field(default=False, description="Whether its text was cut at the configured length.")


class WikipediaSearchToolOutputSchema(QueriesOutput):
    """The results of a Wikipedia search."""

    results: list[WikipediaArticle] = Field(description="The articles found, query by query, best first.")
    suggestions: list[str] = Field(default_factory=list, description="Other spellings that Wikipedia suggests.")


class WikipediaSearchToolConfig(HttpConfig):
    """Settings for the Wikipedia tool."""

    base_url: str = Field(
        default="https://{language}.wikipedia.org/w/api.php",
        description="The API's address. `{language}` is filled in.",
    )
    contact: str = Field(
        default_factory=lambda: os.environ.get("WIKIPEDIA_CONTACT", "").strip(),
        description="Your email address or URL, added to the User-Agent. By default WIKIPEDIA_CONTACT.",
    )
    timeout: float = Field(default=15.0, ge=1.0, le=120.0, description="Seconds for the whole call, retries included.")
    max_text_chars: int = Field(default=50_000, ge=1, description="The length at which an article's text is cut.")


class WikipediaSearchTool(BaseTool[WikipediaSearchToolInputSchema, WikipediaSearchToolOutputSchema]):
    """Searches Wikipedia."""

    input_schema = WikipediaSearchToolInputSchema
    output_schema = WikipediaSearchToolOutputSchema
    config: WikipediaSearchToolConfig

    def __init__(self, config: WikipediaSearchToolConfig | None = None) -> None:
        super().__init__(config or WikipediaSearchToolConfig())
        # Wikimedia asks for one request at a time.
        self._http = HttpClient(self.config, service="Wikipedia", allow_private_hosts=True, pause=0)

    def run(self, params: WikipediaSearchToolInputSchema) -> WikipediaSearchToolOutputSchema:
        try:
            url = self.config.base_url.replace("{language}", _edition(params.language))
        except ToolError as error:
            return WikipediaSearchToolOutputSchema(results=[], error=error.message, error_code=error.code)
        user_agent = self.config.user_agent + (f" ({self.config.contact})" if self.config.contact else "")
        wiki = Wiki(self._http, url, user_agent, Deadline(self.config.timeout))
        outcome = run_queries(params.queries, lambda query: self._search(wiki, query, params), at_once=1)
        return WikipediaSearchToolOutputSchema(
            results=[article for articles, _ in outcome.found for article in articles],
            suggestions=[suggestion for _, suggestion in outcome.found if suggestion],
            **outcome.errors,
        )

    async def run_async(self, params: WikipediaSearchToolInputSchema) -> WikipediaSearchToolOutputSchema:
        return await in_thread(self.run, params)

    def _search(
        self, wiki: Wiki, query: str, params: WikipediaSearchToolInputSchema
    ) -> tuple[list[WikipediaArticle], str | None]:
        batch = _by_title(wiki, query) if params.exact_title else _by_search(wiki, query, params)
        pages = [page for page in batch.pages if page.pageid]
        # The mark's value is empty: only its presence counts.
        ambiguous = [page for page in pages if "disambiguation" in page.pageprops]
        listings = _details(wiki, ambiguous, prop="links", plnamespace=0, pllimit="max")
        texts = _details(wiki, pages if params.full_text else [], prop="extracts", explaintext=1)
        sources = {redirect.to: redirect.source for redirect in batch.redirects}
        articles = []
        for page in pages:
            article = self._article(wiki, query, page, texts.get(page.pageid))
            article.redirected_from = sources.get(page.title)
            article.is_disambiguation = page in ambiguous
            article.may_refer_to = [link.title for link in listings.get(page.pageid, page).links]
            articles.append(article)
        return articles, batch.searchinfo.suggestion if batch.searchinfo else None

    def _article(self, wiki: Wiki, query: str, page: Page, whole: Page | None) -> WikipediaArticle:
        limit = self.config.max_text_chars
        summary, summary_cut = cut((page.extract or "").strip() or html_to_text(page.snippet or ""), limit)
        full_text, text_cut = cut(whole.extract.strip(), limit) if whole and whole.extract else (None, False)
        return WikipediaArticle(
            query=query,
            title=page.title,
            page_url=page.fullurl or urljoin(wiki.url, "index.php?title=" + quote(page.title.replace(" ", "_"))),
            summary=summary,
            description=page.pageprops.get("wikibase-shortdesc"),
            full_text=full_text,
            thumbnail_url=page.thumbnail.source if page.thumbnail else None,
            truncated=summary_cut or text_cut,
        )


def _edition(language: str) -> str:
    """The language becomes part of a host name, so nothing but a code may pass."""
    code = language.strip().lower().replace("_", "-")
    if not re.fullmatch(r"simple|[a-z]{2,3}(-[a-z0-9]{1,9}){0,2}", code):
        raise ToolError("invalid_input", "`language` must be a language code, such as 'en', 'de' or 'simple'.")
    return code if _HYPHENATED_EDITIONS.fullmatch(code) else code.partition("-")[0]


def _by_search(wiki: Wiki, query: str, params: WikipediaSearchToolInputSchema) -> Batch:
    return wiki.query(
        generator="search",
        gsrsearch=query,
        gsrwhat="text",
        gsrlimit=params.max_results_per_query,
        gsroffset=(params.page - 1) * params.max_results_per_query,
        gsrprop="snippet",
        gsrinfo="suggestion",
        **_SUMMARIES,
    )


def _by_title(wiki: Wiki, title: str) -> Batch:
    if "|" in title or "\x1f" in title:  # The API would read several titles.
        raise ToolError("invalid_input", "A title cannot hold '|'. Give each title as a query of its own.")
    batch = wiki.query(titles=title, converttitles=1, **_SUMMARIES)
    if batch.pages and batch.pages[0].invalidreason:
        raise ToolError("invalid_input", batch.pages[0].invalidreason)
    if not any(page.pageid for page in batch.pages):
        raise ToolError("not_found", f"No article is titled {title!r}. Search for it with `exact_title` false.")
    return batch


def _details(wiki: Wiki, pages: list[Page], **params: Any) -> dict[int | None, Page]:
    if not pages:
        return {}
    batch = wiki.query(pageids="|".join(str(page.pageid) for page in pages), **params)
    return {page.pageid: page for page in batch.pages}
