"""Recovers source code from the markup that highlighters wrap it in."""

import re

from lxml import etree
from lxml.html import HtmlElement

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#-]+)")
_NO_LANGUAGE = {"default", "none", "plain", "plaintext", "text"}
_LINE_NUMBER = re.compile(r"line-?n(o|um)|gutter|\blnt?\b", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def fenced_code(pre: HtmlElement) -> str:
    code = _CONTROL.sub("", _source(pre)).replace("\xa0", " ").strip("\n").rstrip()
    if not code or _is_gutter(pre, code):
        return ""
    fence = "`" * max(3, _longest_backticks(code) + 1)
    return f"{fence}{_language(pre)}\n{code}\n{fence}"


def code_span(code: str) -> str:
    ticks = "`" * (_longest_backticks(code) + 1)
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)


def _source(pre: HtmlElement) -> str:
    pieces: list[str] = []
    for event, element in etree.iterwalk(pre, events=("start", "end")):
        if event == "start":
            text = element.text
            if text and not (text.strip().isdecimal() and _LINE_NUMBER.search(element.get("class", ""))):
                pieces.append(text)
        elif element is not pre:
            tail = element.tail or ""
            line_ended = tail.startswith("\n") or not pieces or pieces[-1].endswith("\n")
            variant = element.tag == "code" and not tail and "\n" in "".join(element.itertext())
            if element.tag == "br" or ((variant or element.tag in ("div", "p", "li", "tr")) and not line_ended):
                pieces.append("\n")
            if tail:
                pieces.append(tail)
    return "".join(pieces)


def _is_gutter(pre: HtmlElement, code: str) -> bool:
    """Line numbers in a table cell of their own, to the left of the code."""
    cell = next(pre.iterancestors("td"), None)
    beside = None if cell is None else cell.getnext()
    return beside is not None and beside.find(".//pre") is not None and all(map(str.isdecimal, code.split()))


def _language(pre: HtmlElement) -> str:
    for element in (*pre.iterchildren("code"), pre, *list(pre.iterancestors())[:3]):
        declared = element.get("data-lang") or element.get("data-language")
        found = _LANGUAGE.search(f"lang-{declared}" if declared else element.get("class", ""))
        if found:
            return "" if found[1] in _NO_LANGUAGE else found[1]
    return ""
