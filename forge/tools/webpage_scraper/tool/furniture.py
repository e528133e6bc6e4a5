"""Recognises what surrounds content, such as sidebars and comments, by the names that pages commonly give it."""

import re
from collections.abc import Callable
from functools import cache
from itertools import takewhile

from lxml.html import HtmlElement

from .page import ANCHORED, HEADINGS, drop_minor, parent, text_length

# Not "comment" alone: that is a post of a forum, or the description in an API reference.
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:comments|comment[_-]?(?:list|section|area|form|respond)|disqus|share|sharing|social|related"
    r"|newsletter|subscribe|promo|ads?|advert\w*|sponsor\w*|cookies?|consent|sidebar|breadcrumbs?|pagination|pager"
    r"|navbar|nav|navigation|menu|footer|skip|sr-only|visually-?hidden|screen-reader|editsection|noprint)(?:$|[\s_-])",
    re.IGNORECASE,
)


def _is_furniture(element: HtmlElement) -> bool:
    tag = element.tag
    if tag == "footer":
        return parent(element).tag not in ("blockquote", "figure")
    if tag in ("aside", "header", "form"):
        # Inside the content these are notes, titles and examples.
        if next(element.iterancestors("article", "section", "main"), None) is None and element.find(".//h1") is None:
            return not element.xpath("ancestor::*[@role = 'main']")
        if tag == "aside" and element.find(".//pre") is not None:
            return False
    elif tag in HEADINGS:
        return False
    names = element.get("class", "")
    # A section's id is made from its title, which may well be "Comments" or "Sharing state".
    if tag in ("div", "section") and "id" in element.attrib and not _is_titled_section(element):
        names += " " + element.get("id", "")
    return bool(names and _FURNITURE.search(names)) and next(element.iterancestors("pre", "code"), None) is None


def _is_titled_section(element: HtmlElement) -> bool:
    return "section" in element.get("class", "") or element.find(f"*[@{ANCHORED}]") is not None


def furniture_test(content: HtmlElement) -> Callable[[HtmlElement], bool]:
    """Tells whether an element lies in furniture. Wrappers of the content do not count, whatever they are called."""
    wrappers = {content, *content.iterancestors()}
    half = text_length(content) / 2

    @cache
    def counts(box: HtmlElement) -> bool:
        return _is_furniture(box) and (content not in box.iterancestors() or text_length(box) <= half)

    return lambda element: any(map(counts, takewhile(lambda box: box not in wrappers, element.iterancestors())))


def without_furniture(region: HtmlElement) -> HtmlElement:
    candidates = region.iterdescendants("div", "section", "aside", "header", "footer", "form", "ul", "ol", "p", "a")
    unread = region.xpath("descendant::span[contains(@class, 'sr-only') or contains(@class, 'editsection')]")
    drop_minor(region, [*filter(_is_furniture, candidates), *unread])
    return region
