"""Tells an article's prose from the clutter around it.

An article extractor is good at that, but loses headings, code and tables. So trafilatura only votes on which passages
are prose, and what is kept is the page's own markup.
"""

import copy
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree
from lxml.html import HtmlElement

from .furniture import furniture_test
from .page import BLOCKS, HEADINGS, drop, element_count, is_data_table, parent, text_length

_PROBE = 24  # Characters. A shorter text may be found in the prose by chance.
_MOST_ELEMENTS = 20_000
_too_deep = etree.XPath("/".join(["*"] * 120))
_menus = etree.XPath("descendant::ul[not(descendant::text()[normalize-space()][not(ancestor::a)])]")
_textless = etree.XPath("descendant::*[not(self::br or self::td or descendant::text()[normalize-space()][1])]")

# Importing trafilatura warns about proxies for its own downloader, which is not used here.
warnings.filterwarnings("ignore", message="SOCKS support in urllib3")


@dataclass
class Passage:
    """The text that a block element holds itself, outside the blocks within it."""

    block: HtmlElement
    places: list[tuple[HtmlElement, str]] = field(default_factory=list)
    text: str = ""
    linked: int = 0
    kept: bool = False

    @property
    def is_sentence(self) -> bool:
        return len(self.text) - 2 * self.linked > 2 * _PROBE


def can_be_judged(body: HtmlElement) -> bool:
    """The extractor recurses, and its time grows faster than the page."""
    return element_count(body) <= _MOST_ELEMENTS and not _too_deep(body)


def judged_passages(body: HtmlElement) -> list[Passage]:
    passages = _passages(body)
    _vote(body, passages)
    _keep_later_parts(passages)
    return passages


def _passages(body: HtmlElement) -> list[Passage]:
    passages: list[Passage] = []
    inside: list[Passage] = []
    links = 0
    for event, element in etree.iterwalk(body, events=("start", "end")):
        tag = element.tag
        if event == "start":
            links += tag == "a"
            if tag in BLOCKS:
                inside.append(Passage(element))
            place, text = "text", element.text
        else:
            links -= tag == "a"
            if tag in BLOCKS:
                inside.pop()
            place, text = "tail", element.tail
        if text and inside and (squeezed := "".join(text.split())):
            passage = inside[-1]
            if not passage.places:
                passages.append(passage)
            passage.places.append((element, place))
            passage.text += squeezed
            passage.linked += len(squeezed) if links else 0
    return passages


def _vote(body: HtmlElement, passages: list[Passage]) -> None:
    import trafilatura  # Slow to import, and documentation does without it.

    # Menus, pictures and empty boxes are most of a page's elements and none of its prose.
    ballot = body.makeelement("html")
    ballot.append(copy.copy(body))
    drop(ballot, _menus(ballot))
    drop(ballot, _textless(ballot))
    etree.strip_tags(ballot, "b", "i", "em", "strong")
    # The extractor writes out every cell that a span covers, without limit.
    etree.strip_attributes(ballot, "colspan", "rowspan")
    found = trafilatura.bare_extraction(ballot, fast=True, include_comments=False)
    if not isinstance(found, trafilatura.settings.Document):
        return
    prose = "".join("".join(found.body.itertext()).split())
    lines = {
        "".join("".join(line.itertext()).split()) for line in found.body.iter("p", "head", "item", "cell", "quote")
    }
    for passage in passages:
        text = passage.text
        if text in lines:
            passage.kept = True
        elif len(text) >= _PROBE:
            starts = (0, (len(text) - _PROBE) // 2, len(text) - _PROBE)
            passage.kept = sum(text[start : start + _PROBE] in prose for start in starts) >= 2


def _keep_later_parts(passages: list[Passage]) -> None:
    """An article split by adverts repeats one kind of container, and the extractor may stop after the first."""

    def kind(passage: Passage) -> tuple[str | None, HtmlElement | None]:
        return parent(passage.block).get("class"), next(passage.block.iterancestors("article"), None)

    paragraphs = [passage for passage in passages if passage.block.tag == "p" and passage.is_sentence]
    for (name, article), count in Counter(kind(passage) for passage in paragraphs if passage.kept).items():
        if name and article is not None and count >= 3:
            for passage in paragraphs:
                passage.kept = passage.kept or kind(passage) == (name, article)


def innermost_holder(weights: dict[HtmlElement, int], share: float) -> HtmlElement:
    """The innermost element that holds this share of the weight."""
    totals: Counter[HtmlElement] = Counter()
    for element, weight in weights.items():
        for holder in (element, *element.iterancestors()):
            totals[holder] += weight
    enough = share * sum(weights.values())
    holders = (holder for holder, total in totals.items() if total >= enough)
    return max(holders, key=lambda holder: sum(1 for _ in holder.iterancestors()))


def article_within(core: HtmlElement, passages: list[Passage]) -> HtmlElement:
    """Blank every passage that lost the vote, except the structure among the prose."""
    if core.tag in ("p", "li", "td", "tr", "tbody", "ul", "ol"):
        core = next(core.iterancestors("div", "section", "article", "main", "body"))
    within, in_furniture = set(core.iter()), furniture_test(core)
    structure = {part for element in _lists_and_tables(core, passages) for part in element.iter()}
    in_core = {passage.text for passage in passages if passage.kept and passage.block in within}
    following: HtmlElement | None = None
    for passage in reversed(passages):
        block = passage.block
        if block not in within:
            passage.kept = passage.kept and len(passage.text) >= _PROBE and passage.text not in in_core
        elif not passage.kept:
            titles_prose = following is not None and block.tag in HEADINGS and _titles(passage, following)
            passage.kept = (titles_prose or block in structure) and not in_furniture(block)
        following = block if passage.kept else following
    root = innermost_holder({core: 1} | {passage.block: 1 for passage in passages if passage.kept}, 1)
    shown = set(root.iter())
    for passage in passages:
        if not passage.kept and passage.block in shown:
            for element, place in passage.places:
                setattr(element, place, " ")
    figures = {image for image in core.iter("img") if not in_furniture(image) and not image.xpath("ancestor::a")}
    drop(root, set(root.iter("img")) - figures)
    return root


def _lists_and_tables(core: HtmlElement, passages: list[Passage]) -> Iterator[HtmlElement]:
    """Those that belong to the text. A bare list of links does only as a section of a text in sections."""
    yield from filter(is_data_table, core.iter("table"))
    beside_prose = {parent(passage.block) for passage in passages if passage.kept and passage.is_sentence}
    in_sections = len(list(core.iter(*HEADINGS))) >= 3
    for element in core.iter("ul", "ol", "dl"):
        if parent(element) in beside_prose:
            titled = in_sections and element.xpath(
                "preceding-sibling::*[1]/descendant-or-self::*[self::h2 or self::h3]"
            )
            if titled or sum(map(text_length, element.iter("a"))) < text_length(element) / 2:
                yield element


def _titles(heading: Passage, block: HtmlElement) -> bool:
    """A heading in a box of its own, such as a sign-up form, is not the title of what follows the box."""
    box = parent(heading.block)
    if text_length(box) < text_length(heading.block) + _PROBE and box.tag != "body":
        box = parent(box)
    return not heading.linked and box in block.iterancestors()
