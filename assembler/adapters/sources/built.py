"""A built forge: an index, and archives that are checked against it."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from assembler.adapters.sources import match_name
from assembler.model import archive, limits
from assembler.model.errors import AtomicError
from assembler.model.index import INDEX, Index, Listing, Release
from assembler.model.manifest import Package, manifest_of
from assembler.model.snapshot import refusal


def is_intact(data: bytes, release: Release) -> bool:
    return len(data) == release.size and hashlib.sha256(data).hexdigest() == release.sha256


class BuiltSource:
    """The packages of a built forge, wherever its files are kept."""

    versions_are_fixed = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.stale: AtomicError | None = None
        self.faults: list[AtomicError] = []

    def read_index(self) -> Index:
        raise NotImplementedError

    def read_archives(self, releases: list[Release], advance: Callable[[], None]) -> list[bytes]:
        raise NotImplementedError

    def connect(self) -> None:
        self.index = self.read_index()

    def listings(self) -> list[Listing]:
        return self.index.listings

    def find(self, name: str) -> list[Listing]:
        return [self._by_name[name]] if name in self._by_name else match_name(self.listings(), name)

    def versions(self, name: str) -> list[str]:
        return [release.version for release in self.index.releases(name)]

    def revision_of(self, name: str, version: str) -> str:
        return self._release(name, version).sha256

    def fetch(self, wanted: list[tuple[str, str]], advance: Callable[[], None]) -> list[Package]:
        releases = [self._release(name, version) for name, version in wanted]
        archives = self.read_archives(releases, advance)
        return [self._unpack(*parts) for parts in zip((name for name, _ in wanted), releases, archives, strict=True)]

    @cached_property
    def _by_name(self) -> dict[str, Listing]:
        return {listing.name: listing for listing in self.listings()}

    def _release(self, name: str, version: str) -> Release:
        release = next(release for release in self.index.releases(name) if release.version == version)
        if release.size > limits.ARCHIVE_BYTES:
            raise refusal(
                f"`{self.name}/{name}`", f"its archive is larger than {limits.megabytes(limits.ARCHIVE_BYTES)}"
            )
        return release

    def _unpack(self, name: str, release: Release, data: bytes) -> Package:
        label = f"`{self.name}/{name}`"
        if not is_intact(data, release):
            fault = "SHA-256" if len(data) == release.size else "length"
            raise AtomicError(
                f"the archive of {label} {release.version} does not have the {fault} that the index gives",
                hint="It was damaged or changed after it was published. Tell the forge's owner.",
            )
        files = archive.unpack(data, label)
        manifest = manifest_of(files, label)
        if (manifest.name, manifest.version) != (name, release.version):
            raise refusal(label, f"its archive holds {manifest.name} {manifest.version}, not {release.version}")
        return Package(self.name, manifest, files, release.sha256)


class BuiltFolderSource(BuiltSource):
    def __init__(self, name: str, root: Path) -> None:
        super().__init__(name)
        self._root = root

    def read_index(self) -> Index:
        path = self._root / INDEX
        if path.stat().st_size > limits.INDEX_BYTES:
            raise AtomicError(f"{path} is larger than {limits.megabytes(limits.INDEX_BYTES)}", hint="Split the forge.")
        return Index(path.read_bytes(), self.name, str(path))

    def read_archives(self, releases: list[Release], advance: Callable[[], None]) -> list[bytes]:
        archives = []
        for release in releases:
            with (self._root / release.path).open("rb") as stream:
                archives.append(stream.read(release.size + 1))
            advance()
        return archives
