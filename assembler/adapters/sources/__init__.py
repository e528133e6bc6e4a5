"""Where packages come from. A source lists them, and fetches one as a snapshot."""

from collections.abc import Callable
from typing import Protocol

from assembler.adapters.settings import SourceSetting
from assembler.model.errors import AtomicError
from assembler.model.index import Listing
from assembler.model.manifest import Package


class Source(Protocol):
    name: str
    versions_are_fixed: bool
    """Whether other bytes under a known version are a fault. A folder is somebody's work in progress."""
    stale: AtomicError | None
    """Why the listings come from the cache, if they do."""
    faults: list[AtomicError]
    """Packages that could not be listed."""

    def connect(self) -> None:
        """Reach the source, or raise the reason why it cannot be reached."""

    def listings(self) -> list[Listing]: ...

    def find(self, name: str) -> list[Listing]:
        """The tool of that name, or else those with that alias."""

    def versions(self, name: str) -> list[str]: ...

    def revision_of(self, name: str, version: str) -> str:
        """What identifies the package's contents without fetching it, if anything does."""

    def fetch(self, wanted: list[tuple[str, str]], advance: Callable[[], None]) -> list[Package]:
        """The packages for these names and versions, in order. `advance` is called as each arrives."""


def match_name(listings: list[Listing], name: str) -> list[Listing]:
    return [tool for tool in listings if tool.name == name] or [tool for tool in listings if name in tool.aliases]


def open_source(setting: SourceSetting, *, offline: bool) -> Source:
    if setting.kind == "git":
        from assembler.adapters.sources.git import GitSource

        return GitSource(setting, offline=offline)
    if setting.kind == "http":
        from assembler.adapters.sources.http import HttpSource

        return HttpSource(setting.name, setting.location, offline=offline)
    folder = setting.folder
    if (folder / "index.json").is_file() and (folder / "archives").is_dir():
        from assembler.adapters.sources.built import BuiltFolderSource

        return BuiltFolderSource(setting.name, folder)
    from assembler.adapters.sources.folder import FolderSource

    return FolderSource(setting.name, folder, setting.tools_path)
