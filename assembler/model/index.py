"""What a source offers, and `index.json`, which says so for a built forge."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from assembler.model import limits
from assembler.model.errors import AtomicError, check_format
from assembler.model.manifest import Manifest
from assembler.model.names import is_tool_name

INDEX = "index.json"
FORMAT = 1
_REBUILD = "Check that the address is the folder that `atomic forge build` wrote, or build it again."


class Release(NamedTuple):
    version: str
    sha256: str
    size: int

    @property
    def path(self) -> str:
        return f"archives/{self.sha256}.zip"


class Listing(NamedTuple):
    """A tool as it is listed and searched, at its newest version."""

    source: str
    name: str
    version: str
    description: str
    category: str
    tags: list[str]
    aliases: list[str]

    @classmethod
    def of(cls, source: str, tool: Manifest) -> "Listing":
        return cls(source, tool.name, tool.version, tool.description, tool.category, tool.tags, tool.aliases)


class Index:
    """A parsed index. A tool's releases are checked when asked for, so that a large forge lists quickly."""

    def __init__(self, data: bytes, source: str, where: str) -> None:
        self._where = where
        document = self._document(data)
        try:
            self.listings = [_listing(source, tool) for tool in document["tools"]]
            self._releases = {tool["name"]: tool["releases"] for tool in document["tools"]}
        except (KeyError, TypeError, ValueError):
            raise self._invalid("has an entry that is not a tool") from None
        if len(self._releases) < len(self.listings):
            raise self._invalid("lists one name twice")

    def releases(self, name: str) -> list[Release]:
        from packaging.version import Version

        try:
            releases = [Release(entry["version"], entry["sha256"], entry["size"]) for entry in self._releases[name]]
            valid = all(
                Version(version) and re.fullmatch("[0-9a-f]{64}", sha256) and type(size) is int and size > 0
                for version, sha256, size in releases
            )
        except (KeyError, TypeError, ValueError):
            valid = False
        if not valid or not releases:
            raise self._invalid(f"has no valid releases of `{name}`")
        return releases

    def _document(self, data: bytes) -> dict[str, Any]:
        if data[:200].lstrip().startswith(b"<"):
            raise self._invalid("is a web page, not a forge's index")
        if data.count(b"[") + data.count(b"{") > limits.INDEX_CONTAINERS:
            raise self._invalid(f"holds more than {limits.INDEX_CONTAINERS:,} lists and objects")
        try:
            document = json.loads(data)
        except (ValueError, RecursionError):
            raise self._invalid("is not valid JSON") from None
        if not isinstance(document, dict):
            raise self._invalid("is not a forge's index")
        check_format(document.get("format"), FORMAT, self._where, hint=_REBUILD)
        return document

    def _invalid(self, cause: str) -> AtomicError:
        return AtomicError(f"{self._where} {cause}", hint=_REBUILD)


def dump_index(tools: Iterable[tuple[Listing, list[Release]]]) -> bytes:
    entries = [
        {key: value for key, value in listing._asdict().items() if key != "source"}
        | {"releases": [release._asdict() for release in releases]}
        for listing, releases in sorted(tools, key=lambda tool: tool[0].name)
    ]
    lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
    return f'{{"format":{FORMAT},"tools":[\n{lines}\n]}}\n'.encode()


def _listing(source: str, tool: dict[str, Any]) -> Listing:
    name, version, description, category = tool["name"], tool["version"], tool["description"], tool["category"]
    tags, aliases = tool["tags"], tool["aliases"]
    # Joining raises TypeError unless every part is text, and is the quickest way to find out.
    "".join([name, version, description, category, *tags, *aliases])
    if not (type(tags) is type(aliases) is list and is_tool_name(name)):
        raise ValueError(name)
    return Listing(source, name, version, description, category, tags, aliases)
