"""What a page says about itself, in its meta tags and its JSON-LD."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from .page import absolute_url, plain_text

_ARTICLE_TYPE = re.compile(r"Article|BlogPosting")
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_LONGEST_VALUE = 1000


@dataclass(frozen=True)
class Facts:
    title: str = ""
    author: str | None = None
    description: str | None = None
    site_name: str | None = None
    published: str | None = None
    language: str | None = None
    is_article: bool = False
    base_url: str = ""
    moved_to: str | None = None


def read_facts(root: HtmlElement, url: str) -> Facts:
    meta: dict[str, str] = {}
    for tag in root.iter("meta"):
        if content := tag.get("content", "").strip():
            meta.setdefault((tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(), content)
    nodes = list(_linked_data(root))
    article = next((node for node in nodes if _ARTICLE_TYPE.search(str(node.get("@type")))), {})
    names = {node["@id"]: node.get("name") for node in nodes if isinstance(node.get("@id"), str)}
    titles = map(plain_text, root.xpath("(//title[not(ancestor::svg)])[1] | (//h1)[1]"))
    # Open Graph wants a profile's address here, and many pages give a name.
    byline = meta.get("article:author", "")
    return Facts(
        title=_first(*titles, meta.get("og:title"), article.get("headline")) or "",
        author=_first(meta.get("author"), _names(article.get("author"), names), "" if "/" in byline else byline),
        description=_first(meta.get("description"), meta.get("og:description"), article.get("description")),
        site_name=_first(meta.get("og:site_name"), _names(article.get("publisher"), names)),
        published=_first(meta.get("article:published_time"), article.get("datePublished"), meta.get("datepublished")),
        language=_first(root.get("lang")),
        is_article=bool(article) or meta.get("og:type") == "article",
        base_url=absolute_url(url, root.xpath("string(//base/@href)")) or url,
    )


def refresh_target(root: HtmlElement, base_url: str) -> str | None:
    """Where the page sends its reader at once, which is how static sites redirect."""
    for tag in root.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
        if tag.get("http-equiv").lower() == "refresh" and (found := _REFRESH.match(tag.get("content", ""))):
            return absolute_url(base_url, found[1])
    return None


def _linked_data(root: HtmlElement) -> Iterator[dict[str, Any]]:
    for script in root.iterfind(".//script[@type='application/ld+json']"):
        try:
            data = json.loads(script.text or "", strict=False)
        except (ValueError, RecursionError):
            continue
        for node in _as_list(data):
            if isinstance(node, dict):
                yield from (item for item in (node, *_as_list(node.get("@graph"))) if isinstance(item, dict))


def _names(value: object, names_by_id: dict[str, Any]) -> str:
    found = (
        item.get("name") or names_by_id.get(str(item.get("@id"))) if isinstance(item, dict) else item
        for item in _as_list(value)
    )
    return ", ".join(html.unescape(name) for name in found if isinstance(name, str))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first(*values: object) -> str | None:
    text = next((value for value in values if isinstance(value, str) and value.strip()), "")
    # JSON can spell half of a surrogate pair, which no output could encode.
    return " ".join(text[:_LONGEST_VALUE].encode(errors="replace").decode().split()) or None
