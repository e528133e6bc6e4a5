"""From the bytes of a reply to its text, by way of the kind of content that it is."""

import re

from w3lib.encoding import html_to_unicode

from ._base import ToolError
from ._deadline import Deadline
from ._http_reply import Reply
from .main_content import main_content
from .markdown import to_markdown
from .metadata import Facts, read_facts, refresh_target
from .page import parse, readable_body, text_length

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_UNNAMED_TYPES = ("", "application/octet-stream")
_TEXT_TYPE = re.compile(r"text/.*|.*[/+](json|xml|yaml|toml|javascript|x-ndjson)")
_LONGEST_NOTICE = 500


def read_reply(reply: Reply, include_links: bool, deadline: Deadline) -> tuple[str, Facts]:
    kind = reply.media_type
    if reply.content.startswith(b"%PDF-") or kind == "application/pdf":
        raise ToolError("unsupported_content", "The address gives a PDF, not a page. Read it with `pdf_reader`.")
    if not (kind in _HTML_TYPES or kind in _UNNAMED_TYPES or _TEXT_TYPE.fullmatch(kind)):
        raise ToolError("unsupported_content", f"The address gives {kind[:80]}, not a page. Give a page's address.")
    _, text = html_to_unicode(reply.headers.get("content-type"), reply.content)
    if "\0" in text[:512]:
        raise ToolError("unsupported_content", "The address gives binary data, not a page. Give a page's address.")
    if not (kind in _HTML_TYPES or (kind in _UNNAMED_TYPES and text.lstrip().startswith("<"))):
        return text.replace("\r\n", "\n").rstrip(), Facts()
    root = parse(text)
    facts = read_facts(root, reply.url)
    target = refresh_target(root, facts.base_url)
    body = readable_body(root)
    if target not in (None, reply.url) and text_length(body) < _LONGEST_NOTICE:
        return "", Facts(moved_to=target)
    deadline.remaining()
    content = main_content(body, facts.is_article)
    deadline.remaining()
    return to_markdown(content, facts.base_url, include_links), facts
