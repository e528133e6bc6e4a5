"""Plain text from the small pieces of HTML that search services put in their JSON."""

import re
from html.parser import HTMLParser

_BREAKS = {"p": "\n\n", "pre": "\n\n", "br": "\n", "li": "\n"}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._link: tuple[int, str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.pieces.append(_BREAKS.get(tag, ""))
        if tag == "a" and (address := dict(attrs).get("href")):
            self._link = len(self.pieces), address

    def handle_endtag(self, tag: str) -> None:
        if tag in ("p", "pre"):
            self.pieces.append("\n\n")
        elif tag == "a" and self._link:
            start, address = self._link
            label = "".join(self.pieces[start:])
            # A label is often the address itself, shortened with dots.
            self.pieces[start:] = [address if label.removesuffix("...") in address else f"{label} ({address})"]
            self._link = None

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def html_to_text(html: str) -> str:
    """Paragraphs become blank lines, code keeps its indentation, and links keep their whole address."""
    reader = _Reader()
    # Older Pythons raise on a malformed marked section.
    reader.feed(html.replace("<![", "&lt;!["))
    reader.close()
    return re.sub(r"\n{3,}", "\n\n", "".join(reader.pieces)).strip("\n").rstrip()
