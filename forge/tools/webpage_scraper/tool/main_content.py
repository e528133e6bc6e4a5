"""Finds a page's main content: a whole region for documentation and listings, and the prose for an article."""

from itertools import filterfalse

from lxml import etree
from lxml.html import HtmlElement

from .article import article_within, can_be_judged, innermost_holder, judged_passages
from .furniture import furniture_test, without_furniture
from .page import ANCHORED, parent, text_length

_SHORTEST_ARTICLE = 250  # Characters. Less prose than this is a listing, a form or a notice.
_structure = etree.XPath(f"descendant::*[self::pre or @{ANCHORED}]")


def main_content(body: HtmlElement, declared_article: bool) -> HtmlElement:
    """The element that holds the content, with the clutter inside it removed."""
    region = _marked_region(body)
    if region is not None and _is_technical(region):
        return without_furniture(region)
    whole = body if region is None else region
    if text_length(body) < _SHORTEST_ARTICLE or not can_be_judged(body):
        return without_furniture(whole)
    passages = judged_passages(body)
    prose = {passage.block: len(passage.text) for passage in passages if passage.kept}
    amount = sum(prose.values())
    if amount < _SHORTEST_ARTICLE and not (declared_article and amount):
        return without_furniture(whole)
    # A little prose on a long page is one teaser of many, or one section of a reference.
    if (
        not declared_article
        and amount < text_length(whole) / 3
        and (region is not None or amount < 4 * _SHORTEST_ARTICLE)
    ):
        return without_furniture(whole)
    core = innermost_holder(prose, 0.9)
    code = list(filterfalse(furniture_test(core), _structure(body)))
    if code and _is_technical(around := innermost_holder(dict.fromkeys([core, *code], 1), 1)):
        return without_furniture(_with_title(around))
    return article_within(core, passages)


def _marked_region(body: HtmlElement) -> HtmlElement | None:
    """The main landmark, or the article that makes up most of it."""
    main = max(body.xpath("descendant::*[self::main or @role = 'main']"), key=text_length, default=None)
    scope = body if main is None else main
    articles = list(scope.iter("article"))
    # The one article with a title is the post, even when its comments are longer.
    titled = [article for article in articles if article.find(".//h1") is not None and _structure(article)]
    article = max(titled if len(titled) == 1 else articles, key=text_length, default=None)
    if article is not None and (len(titled) == 1 or text_length(article) > text_length(scope) * 0.6):
        outside = set(_structure(scope)) - set(_structure(article))
        if all(map(furniture_test(article), outside)):
            return article
    return main if main is not None and text_length(main) else None


def _with_title(region: HtmlElement) -> HtmlElement:
    """Widen a region for as long as that adds no more than a title's worth of text."""
    most = text_length(region) + _SHORTEST_ARTICLE
    while region.find(".//h1") is None and region.tag != "body" and text_length(parent(region)) < most:
        region = parent(region)
    return region


def _is_technical(region: HtmlElement) -> bool:
    return not all(map(furniture_test(region), _structure(region)))
