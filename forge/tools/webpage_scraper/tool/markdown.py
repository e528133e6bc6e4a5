"""Writes a part of a page as GitHub-flavoured Markdown."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from urllib.parse import quote

from lxml import etree
from lxml.html import HtmlElement

from .code_blocks import code_span, fenced_code
from .page import BLOCKS, HEADINGS, absolute_url, is_data_table, number_attribute, plain_text
from .tables import pipe_table

_MAX_NESTING = 32  # Deeper lists and quotes are written as plain paragraphs.
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CODE = {"code", "kbd", "samp", "tt"}
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# Only what Markdown would take for markup is escaped: backslashes cost a model tokens and get copied into code.
_MARKUP = re.compile(r"[*`]|\\(?!\w)|\\(?=_)|(?<![^\W_])_|_(?![^\W_])|<(?![ \d=])|&(?=#?\w+;)|\](?=[(:]|$)|~(?=~)")
_BRACKET = re.compile(r"\\.|[\[\]]")
_LINE_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+](?: |$)|[-=|:][-=|: ]*$))", re.MULTILINE)
_LIST_START = re.compile(r"(?:-|1\.) ")


class _Block(str):
    """Finished Markdown that stands on lines of its own. An empty one just ends a paragraph."""


class _Item(_Block):
    """A list item, before its list gives it a marker."""


_BREAK = _Block()


def to_markdown(root: HtmlElement, base_url: str, include_links: bool) -> str:
    return _Writer(base_url, include_links).write(root)


class _Writer:
    """Walks without recursion, since unclosed tags nest real pages hundreds deep.

    Text gathers in `parts`. When an element that Markdown can express ends, what it added is rewritten in place.
    """

    def __init__(self, base_url: str, include_links: bool) -> None:
        self.base_url = base_url
        self.include_links = include_links
        self.parts: list[str] = []
        self.open: list[tuple[HtmlElement, int]] = []
        self.marks: list[str] = []
        self.link: str | None = None
        self.cells: dict[HtmlElement, str] | None = None

    def write(self, root: HtmlElement) -> str:
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                if self.open and self.open[-1][0] is element:
                    self._close(*self.open.pop())
                if element.tag in BLOCKS:
                    self.parts.append(_BREAK)
                if element is not root:
                    self._add_text(element.tail)
            elif (whole := self._leaf(element)) is not None:
                self.parts.append(whole)
                walk.skip_subtree()
            else:
                if element.tag in BLOCKS:
                    self.parts.append(_BREAK)
                if len(self.open) < _MAX_NESTING and self._opens(element):
                    self.open.append((element, len(self.parts)))
                self._add_text(element.text)
        return "\n\n".join(_blocks(self.parts))

    def _add_text(self, text: str | None) -> None:
        if text:
            self.parts.append(" " if text.isspace() else _escape(text))

    def _leaf(self, element: HtmlElement) -> str | None:
        """The Markdown of an element whose children are not walked."""
        tag = element.tag
        if tag == "br":
            return "\n"
        if tag == "pre":
            return _Block(fenced_code(element))
        if tag in _CODE and (len(element) == 0 or element.find(".//pre") is None):
            return self._code(element)
        if tag == "img":
            label = _escape(element.get("alt", "")).strip()
            address = label and self._address(element.get("data-src") or element.get("src"))
            return f"![{_label(label)}]({address})" if address and not self.link else label if self.link else ""
        if tag == "math":
            source = element.get("alttext") or element.findtext(".//annotation[@encoding='application/x-tex']")
            return f"${' '.join(source.split()).replace('<', '< ')}$" if source else None
        return None

    def _code(self, element: HtmlElement) -> str:
        text = _SPACE.sub(" ", "".join(element.itertext()))
        span = _around(text, code_span)
        inner = element[0] if len(element) == 1 and not self.link else None
        if inner is not None and plain_text(inner) == text and (address := self._address(inner.get("href"))):
            return f"[{span}]({address})"
        # Two spans that touch would read as one with backticks inside.
        return f" {span}" if self.parts and self.parts[-1].endswith("`") else span

    def _opens(self, element: HtmlElement) -> bool:
        tag = element.tag
        if tag == "a":
            if self.link:
                return False
            self.link = self._address(element.get("href"))
            return self.link is not None
        if tag in _EMPHASIS:
            if self.marks and (_EMPHASIS[tag] in self.marks or "dt" in self.marks):
                return False
            self.marks.append(_EMPHASIS[tag])
        elif tag == "dt":
            self.marks.append(tag)
        elif tag == "table":
            if not is_data_table(element):
                return False
            self.cells = {}
        elif tag in ("td", "th"):
            return self.cells is not None
        else:
            return tag in HEADINGS or tag in ("ul", "ol", "li", "blockquote", "sup")
        return True

    def _close(self, element: HtmlElement, start: int) -> None:
        tag, parts = str(element.tag), self.parts[start:]
        del self.parts[start:]
        if tag == "a":
            self.parts += self._linked(parts)
        elif tag in _EMPHASIS or tag == "dt":
            mark = self.marks.pop().replace("dt", "**")
            self.parts += _map_runs(parts, lambda text: text if "\n" in text else f"{mark}{text}{mark}")
        elif tag == "sup":
            self.parts += _map_runs(parts, lambda text: f"^{text}" if re.fullmatch(r"[-−+]?\d+|\w", text) else text)
        elif tag in HEADINGS:
            if text := _one_line("".join(self._linked([_one_line(*parts)]))):
                self.parts.append(_Block(f"{'#' * int(tag[1])} {re.sub(r'(?<![^ ])(?=#+$)', _backslash, text)}"))
        elif tag == "li":
            self.parts.append(_Item(_item_body(parts)))
        elif tag in ("ul", "ol"):
            self.parts.append(_Block(_list(element, parts)))
        elif tag == "blockquote":
            quoted = "\n\n".join(_blocks(parts))
            self.parts.append(_Block("\n".join(f"> {line}".rstrip() for line in quoted.split("\n")) if quoted else ""))
        elif tag == "table":
            self.parts += [*parts, _Block(pipe_table(element, self.cells or {}))]
            self.cells = None
        elif self.cells is not None:
            self.cells[element] = _one_line(*parts).replace("|", "\\|")
        if tag == "a":
            self.link = None

    def _linked(self, parts: list[str]) -> list[str]:
        """A link around several blocks, such as a card, goes to its heading or else to its first text."""

        def link_once(text: str) -> str:
            address, self.link = self.link, None
            return f"[{_label(text)}]({address})" if address else text

        if self.link and self.parts and self.parts[-1].endswith("!"):
            self.parts[-1] = self.parts[-1][:-1] + "\\!"
        return _map_runs(parts, link_once)

    def _address(self, reference: str | None) -> str | None:
        if not reference or not self.include_links:
            return None
        address = absolute_url(self.base_url, reference) or ""
        if not address.lower().startswith(("http://", "https://", "mailto:", "tel:", "ftp://")):
            return None
        return quote(address, safe="%/:?#[]@!$&'*+,;=")


def _backslash(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _escape(text: str) -> str:
    return _MARKUP.sub(_backslash, _SPACE.sub(" ", text))


def _label(text: str) -> str:
    """Escape the brackets of a link's text, apart from those in code."""
    pieces = re.split(r"((?<!\\)`+[^`]*`+)", text)
    pieces[::2] = [_BRACKET.sub(lambda found: "\\" + found[0][-1], piece) for piece in pieces[::2]]
    return "".join(pieces)


def _around(text: str, wrap: Callable[[str], str]) -> str:
    """Markers must touch their text, so spaces at its ends stay outside."""
    core = text.strip()
    if not core:
        return text
    before, _, after = text.partition(core)
    return f"{before}{wrap(core)}{after}"


def _map_runs(parts: list[str], wrap: Callable[[str], str]) -> list[str]:
    mapped: list[str] = []
    for is_block, run in groupby(parts, lambda part: isinstance(part, _Block)):
        members = list(run)
        mapped += members if is_block else [_around("".join(members), wrap)]
    return mapped


def _one_line(*parts: str) -> str:
    return " ".join("".join(f" {part} " if isinstance(part, _Block) else part for part in parts).split())


def _blocks(parts: list[str]) -> Iterator[str]:
    for is_block, run in groupby(parts, lambda part: isinstance(part, _Block)):
        if is_block:
            yield from filter(None, run)
        elif text := "".join(run).strip():
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
            for paragraph in re.split(r"\n\n+", _LINE_MARKUP.sub(r"\g<0>\\", text)):
                yield paragraph.replace("\n", "  \n")


def _item_body(parts: list[str]) -> str:
    return "".join(("\n" if _LIST_START.match(block) else "\n\n") + block for block in _blocks(parts)).lstrip("\n")


def _list(element: HtmlElement, parts: list[str]) -> str:
    items: list[list[str]] = []
    for is_item, run in groupby(parts, lambda part: isinstance(part, _Item)):
        members = list(run)
        if is_item:
            items += ([item] for item in members if item)
        elif stray := _item_body(members):
            # Pages often put a nested list beside its item, not inside it.
            items = items or [[]]
            items[-1].append(stray)
    lines = []
    for number, item in enumerate(items, number_attribute(element, "start")):
        marker = f"{number}. " if element.tag == "ol" else "- "
        lines.append(marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), "\n".join(item)))
    return "\n".join(lines)
