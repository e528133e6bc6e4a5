"""Parses a page, and takes out what no reader sees or wants."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urljoin

from lxml import etree
from lxml.html import HtmlElement

from ._base import ToolError

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset(
    (
        *HEADINGS,
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"),
        *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav"),
        *("noscript", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
    )
)
# Set on a heading that linked to itself, which documentation does and news does not.
ANCHORED = "data-had-permalink"
_NOT_TEXT = (
    *("script", "style", "template", "svg", "canvas", "iframe", "video", "audio", "select", "textarea", "datalist"),
    *("title", "meta", "link", "noembed", "noframes"),
)
_CONTROL_ROLES = {"navigation", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar", "contentinfo"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_LONGEST_CELL = 1000
_LONGEST_URL = 4000
_MAX_ELEMENTS = 500_000
_PERMALINK_SIGNS = "#¶§🔗⚓\u200b\uf0c1 "

# XPath here has no unions, since libxml2 takes quadratic time to merge them.
text_length = etree.XPath("string-length(normalize-space())")
element_count = etree.XPath("count(descendant::*)")
_may_be_hidden = etree.XPath("descendant::*[@hidden or @aria-hidden or @role or @style]")


def parse(html: str) -> HtmlElement:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # lxml.html's own parser picks each element's class in Python, which slows every later step.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    # Browsers read on past these end tags, and libxml2 does not.
    source = re.sub(rb"</(?:body|html|BODY|HTML)\s*>", b"", html.encode(errors="replace"))
    root = etree.fromstring(source.strip() or b"<html>", parser)
    if any(problem.type_name == "ERR_RESOURCE_LIMIT" for problem in parser.error_log):
        raise ToolError("too_large", "The page nests its elements over 2,000 deep. Try another source.")
    if not isinstance(root, HtmlElement):
        return parse("")
    if element_count(root) > _MAX_ELEMENTS:
        raise ToolError("too_large", f"The page has over {_MAX_ELEMENTS:,} elements. Look for one split into parts.")
    return root


def readable_body(root: HtmlElement) -> HtmlElement:
    """The page without scripts, hidden parts and controls. This changes the tree."""
    etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
    # libxml2 leaves elements that it does not know in the head when a page omits <body>.
    etree.strip_tags(root, "head", "body")
    body = root
    body.tag = "body"
    drop(body, body.xpath("descendant::noscript[string-length(normalize-space()) < 250]"))  # "Turn on JavaScript."
    unwanted = [*filter(_is_hidden_or_control, _may_be_hidden(body)), *body.iter("nav", "dialog", "noscript")]
    # A button in a heading, or around one, opens a section.
    unwanted += body.xpath("descendant::button[not(parent::dt or parent::h2 or parent::h3 or parent::h4 or h2 or h3)]")
    drop_minor(body, unwanted)
    anchors = body.xpath("descendant::a[starts-with(@href, '#')]")
    for anchor in anchors:
        _unlink_heading(anchor)
    drop(body, [anchor for anchor in anchors if not plain_text(anchor).strip(_PERMALINK_SIGNS)])
    return body


def drop_minor(region: HtmlElement, elements: Iterable[HtmlElement]) -> None:
    """Drop elements, but none with most of the text: a page may be hidden until a script runs, or be in one form."""
    half = text_length(region) / 2
    drop(region, [element for element in elements if text_length(element) <= half])


def drop(region: HtmlElement, elements: Iterable[HtmlElement]) -> None:
    """All at once: one by one, each would copy the text between its neighbours again."""
    for element in elements:
        element.tag = "dropped"
    etree.strip_elements(region, "dropped", with_tail=False)


def is_data_table(table: HtmlElement) -> bool:
    """Whether a table holds values, as opposed to laying out the page."""
    if table.get("role") == "presentation" or next(table.iterdescendants("table", "pre"), None) is not None:
        return False
    if table.find(".//th") is not None:
        return True
    if next(table.iter(*HEADINGS), None) is not None or not table.xpath("count(.//tr[td[2]]) > 1"):
        return False
    return all(text_length(cell) < _LONGEST_CELL for cell in table.iter("td"))


def absolute_url(base_url: str, reference: str) -> str | None:
    try:
        url = urljoin(base_url, reference.strip())
    except ValueError:
        return None
    return url if len(url) <= _LONGEST_URL else None


def parent(element: HtmlElement) -> HtmlElement:
    return next(element.iterancestors(), element)


def number_attribute(element: HtmlElement, name: str) -> int:
    value = element.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 9 else 1


def plain_text(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _unlink_heading(anchor: HtmlElement) -> None:
    heading = next(anchor.iterancestors(*HEADINGS), None)
    if heading is not None:
        names = heading.xpath("../@id | ../../@id | preceding-sibling::*[1]/@id | .//@id | .//@name")
        if unquote(anchor.get("href", ""))[1:] in names:
            heading.set(ANCHORED, "")
            del anchor.attrib["href"]


def _is_hidden_or_control(element: HtmlElement) -> bool:
    if element.get("role") in _CONTROL_ROLES:
        return True
    hidden = (
        element.get("hidden") not in (None, "until-found")
        or element.get("aria-hidden") == "true"
        or _HIDING_STYLE.search(element.get("style", ""))
    )
    # Tabs that are not in front, and the source of a formula, are hidden and still content.
    return bool(hidden) and element.get("role") != "tabpanel" and next(element.iter("pre", "math"), None) is None
