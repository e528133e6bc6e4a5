"""Fetches a web page and gives its main content as Markdown."""

from functools import partial
from typing import Annotated

from pydantic import Field, HttpUrl, WithJsonSchema

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, parse_url
from ._http_reply import Reply
from ._text import cut

_ACCEPT = "text/html,application/xhtml+xml,text/markdown;q=0.9,text/plain;q=0.8,*/*;q=0.5"
_MAX_REFRESHES = 3


class WebpageScraperToolInputSchema(BaseIOSchema):
    """Read a web page. Gives its main content as Markdown, without menus, adverts and other clutter."""

    # Strict function calling refuses the "uri" format that HttpUrl would declare.
    url: Annotated[HttpUrl, WithJsonSchema({"type": "string"})] = Field(description="The page's http(s) address.")
    include_links: bool = Field(default=True, description="Keep links and images. Turn it off for shorter text.")
    offset: int = Field(default=0, ge=0, description="To read on after a cut, the `next_offset` of the last call.")


class WebpageMetadata(BaseIOSchema):
    """What the page says about itself."""

    title: str = Field(description="The page's title. Empty if it has none.")
    author: str | None = Field(default=None, description="Who wrote it.")
    description: str | None = Field(default=None, description="The page's own summary.")
    site_name: str | None = Field(default=None, description="The name of the site.")
    domain: str = Field(description="The host that served the page, with its port if that is not the usual one.")
    published: str | None = Field(default=None, description="When it was published, as the page writes it.")
    language: str | None = Field(default=None, description="The language that the page declares, such as `en-GB`.")


class WebpageScraperToolOutputSchema(ToolOutput):
    """A page's main content."""

    content: str = Field(description="The main content as Markdown. Plain text and JSON come as they are.")
    metadata: WebpageMetadata = Field(description="The title, author and site.")
    url: str | None = Field(default=None, description="The page's address after redirects.")
    truncated: bool = Field(default=False, description="Whether the content was cut.")
    next_offset: int | None = Field(default=None, description="The `offset` that gives the rest, if it was cut.")


class WebpageScraperToolConfig(HttpConfig):
    """Limits on what is fetched and returned."""

    user_agent: str = Field(default="Mozilla/5.0 (compatible; atomic-forge/1.0)", description="The User-Agent header.")
    max_content_length: int = Field(default=10_000_000, ge=1, description="The largest page to download, in bytes.")
    max_chars: int = Field(default=500_000, ge=1, description="The length at which `content` is cut.")
    allow_private_hosts: bool = Field(default=False, description="Allow local and private addresses.")


class WebpageScraperTool(BaseTool[WebpageScraperToolInputSchema, WebpageScraperToolOutputSchema]):
    """Fetches a web page and gives its main content as Markdown."""

    input_schema = WebpageScraperToolInputSchema
    output_schema = WebpageScraperToolOutputSchema
    config: WebpageScraperToolConfig

    def __init__(self, config: WebpageScraperToolConfig | None = None) -> None:
        super().__init__(config or WebpageScraperToolConfig())

    def run(self, params: WebpageScraperToolInputSchema) -> WebpageScraperToolOutputSchema:
        metadata = WebpageMetadata(title="", domain=params.url.host or "")
        try:
            url, text, metadata = self._read(str(params.url), params.include_links)
            if not text:
                raise ToolError("no_content", "The page holds no text. It may need JavaScript: try another source.")
            if params.offset >= len(text):
                raise ToolError("invalid_input", f"The content has {len(text)} characters. Give a smaller offset.")
        except ToolError as error:
            return WebpageScraperToolOutputSchema(
                content="", metadata=metadata, error=str(error), error_code=error.code
            )
        content, truncated = cut(text[params.offset :], self.config.max_chars)
        # A stretch of nothing but spaces is cut to nothing, and the reader must still move on.
        end = params.offset + (len(content) or self.config.max_chars)
        return WebpageScraperToolOutputSchema(
            content=content, metadata=metadata, url=url, truncated=truncated, next_offset=end if truncated else None
        )

    async def run_async(self, params: WebpageScraperToolInputSchema) -> WebpageScraperToolOutputSchema:
        return await in_thread(self.run, params)

    def _read(self, url: str, include_links: bool) -> tuple[str, str, WebpageMetadata]:
        deadline = Deadline(self.config.timeout)
        for _ in range(_MAX_REFRESHES + 1):
            reply = self._fetch(url, deadline)
            from .reading import read_reply  # The parsers load with the first page.

            text, facts = deadline.wait_for(partial(read_reply, reply, include_links, deadline))
            if facts.moved_to is None:
                domain = parse_url(reply.url).netloc.decode()
                return reply.url, text, WebpageMetadata.model_validate({**vars(facts), "domain": domain})
            url = facts.moved_to
        raise reply.unreadable("its pages keep redirecting")

    def _fetch(self, url: str, deadline: Deadline) -> Reply:
        config = self.config
        http = HttpClient(config, allow_private_hosts=config.allow_private_hosts, max_bytes=config.max_content_length)
        reply = http.request("GET", url, deadline, headers={"Accept": _ACCEPT})
        if reply.status in (401, 403):
            raise reply.error(hint="The page needs a login, or the site turns programs away. Try another source.")
        return reply.raise_for_status()
