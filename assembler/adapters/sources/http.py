"""A built forge on a web server, with the cache that makes it quick and usable offline."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from assembler.adapters.disk import read_file, replace_file
from assembler.adapters.home import user_folder
from assembler.adapters.parallel import in_parallel
from assembler.adapters.sources.built import BuiltSource, is_intact
from assembler.model import limits
from assembler.model.errors import AtomicError
from assembler.model.index import INDEX, Index, Release
from assembler.model.snapshot import File

if TYPE_CHECKING:
    from assembler.adapters.sources.web import Client


class _CachedIndex(NamedTuple):
    body: bytes
    conditions: dict[str, str]


class HttpSource(BuiltSource):
    def __init__(self, name: str, location: str, *, offline: bool) -> None:
        super().__init__(name)
        self._base = location.removesuffix(INDEX).removesuffix("index.html").rstrip("/") + "/"
        self._offline = offline
        self._cache = user_folder("cache")
        self._index_cache = self._cache / "indexes" / hashlib.sha256(self._base.encode()).hexdigest()[:32]

    @cached_property
    def _client(self) -> "Client":
        if self._offline:
            raise self._not_cached()
        from assembler.adapters.sources.web import Client

        return Client(self._base)

    def read_index(self) -> Index:
        url, cached = self._base + INDEX, self._cached_index()
        if self._offline and cached:
            self.stale = AtomicError("--offline was given", hint="Run the command again without --offline.")
            return Index(cached.body, self.name, url)
        client = self._client
        from assembler.adapters.sources.web import Unreachable

        try:
            reply = client.get(url, limits.INDEX_BYTES, cached.conditions if cached else {})
        except Unreachable as error:
            if not cached:
                raise
            self.stale, reply = error, None
        if reply is None:
            return Index(cached.body if cached else b"", self.name, url)
        index = Index(reply.body, self.name, url)
        header = json.dumps({"sha256": hashlib.sha256(reply.body).hexdigest(), "conditions": reply.conditions})
        _store(self._index_cache, header.encode() + b"\n" + reply.body)
        return index

    def read_archives(self, releases: list[Release], advance: Callable[[], None]) -> list[bytes]:
        def download(release: Release) -> bytes:
            reply = client.get(self._base + release.path, release.size, {})
            body = reply.body if reply else b""
            if is_intact(body, release):
                _store(self._cache / release.path, body)
            advance()
            return body

        archives = {}
        for release in releases:
            if (cached := read_file(self._cache / release.path)) and is_intact(cached.data, release):
                archives[release] = cached.data
                advance()
        if missing := [release for release in releases if release not in archives]:
            client = self._client
            archives.update(zip(missing, in_parallel(download, missing, client.connections), strict=True))
        return [archives[release] for release in releases]

    def _cached_index(self) -> _CachedIndex | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            line, _, body = self._index_cache.read_bytes().partition(b"\n")
            header = json.loads(line)
            if hashlib.sha256(body).hexdigest() == header["sha256"]:
                return _CachedIndex(body, header["conditions"])
        return None

    def _not_cached(self) -> AtomicError:
        return AtomicError(
            f"the cache does not hold what is needed from `{self.name}`, and --offline was given",
            hint="Run the command once without --offline.",
        )


def _store(path: Path, data: bytes) -> None:
    # A cache that cannot be written costs time later, and is no reason to fail now.
    with suppress(OSError):
        replace_file(path, File(data))
