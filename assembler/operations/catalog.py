"""All sources as one catalog: which tool a name means, and fetching it."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from assembler.adapters.parallel import in_parallel
from assembler.adapters.project import Project
from assembler.adapters.settings import OFFICIAL, SourceSetting, user_settings
from assembler.adapters.sources import Source, open_source
from assembler.model.errors import AtomicError
from assembler.model.index import Listing
from assembler.model.manifest import Package
from assembler.model.names import Request, did_you_mean
from assembler.model.plan import Notice

if TYPE_CHECKING:
    from assembler.operations.context import Progress


class Choice(NamedTuple):
    """One version of one tool of one source."""

    source: str
    name: str
    version: str


class Catalog:
    def __init__(self, project: Project, progress: "Progress", *, offline: bool) -> None:
        self._project = project
        self._progress = progress
        self._offline = offline
        self._opened: dict[str, Source | AtomicError] = {}
        self._told: set[str] = set()

    @cached_property
    def settings(self) -> dict[str, SourceSetting]:
        return {OFFICIAL.name: OFFICIAL} | user_settings().sources | self._project.settings.sources

    def source(self, name: str) -> Source:
        """The source, ready to list. One that is down raises the same error each time, and is asked only once."""
        if name not in self.settings:
            raise AtomicError(
                f"there is no source named `{name}`",
                hint=did_you_mean(name, list(self.settings)) + f"Add it with `atomic sources add {name} LOCATION`.",
            )
        self._open([name])
        opened = self._opened[name]
        if isinstance(opened, AtomicError):
            raise opened
        return opened

    def listings(self, only: str | None = None) -> list[Listing]:
        """What the sources offer. One that is down is reported and passed over, unless it is the `only` one."""
        sources, down = ([self.source(only)], {}) if only else self._all_sources()
        listings = [listing for source in sources for listing in source.listings()]
        for name, error in down.items():
            self._tell(f"source `{name}` is left out: {error}", error.hint)
        for source in sources:
            self._tell_if_stale(source)
            for fault in source.faults:
                self._tell(fault.message, fault.hint)
        return listings

    def resolve(self, request: Request) -> Listing:
        sources, down = ([self.source(request.source)], {}) if request.source else self._all_sources()
        found = [listing for source in sources for listing in source.find(request.name)]
        qualified = " or ".join(f"`{listing.source}/{listing.name}`" for listing in found)
        if len(found) > 1:
            raise AtomicError(f"more than one tool is called `{request.name}`", hint=f"Say which: {qualified}.")
        for name, error in down.items():
            # The source that is down may be the one that was meant.
            raise AtomicError(
                f"source `{name}` may offer `{request.name}`, but {error}",
                hint=(f"To do without it, ask for {qualified}. " if found else "") + error.hint,
            )
        if not found:
            tools = [tool for source in sources for tool in source.listings()]
            known = sorted({name for tool in tools for name in (tool.name, *tool.aliases)})
            place = f"source `{request.source}` has no tool" if request.source else "there is no tool"
            raise AtomicError(
                f"{place} named `{request.name}`",
                hint=did_you_mean(request.name, known) + "`atomic search WORDS` finds tools.",
            )
        return found[0]

    def choose(self, listing: Listing, versions: str | None) -> Choice:
        """The newest version within a range. Pre-releases count only where nothing else does."""
        from packaging.specifiers import SpecifierSet
        from packaging.version import Version

        offered = sorted(self.source(listing.source).versions(listing.name), key=Version)
        suitable = list(SpecifierSet(versions or "").filter(offered))
        if not suitable:
            raise AtomicError(
                f"`{listing.source}/{listing.name}` has no version {versions}",
                hint=f"It has {', '.join(offered[-10:])}.",
            )
        return Choice(listing.source, listing.name, suitable[-1])

    def fetch(self, choices: list[Choice]) -> list[Package]:
        wanted: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for source, name, version in choices:
            wanted[source].append((name, version))
        fetched: dict[Choice, Package] = {}
        with self._progress.task("Fetching", len(choices)) as advance:
            for source, tools in wanted.items():
                packages = self.source(source).fetch(tools, lambda: advance(""))
                fetched |= {Choice(source, *tool): package for tool, package in zip(tools, packages, strict=True)}
        for source in wanted:
            self._tell_if_stale(self.source(source))
        return [fetched[choice] for choice in choices]

    def _all_sources(self) -> tuple[list[Source], dict[str, AtomicError]]:
        self._open(list(self.settings))
        opened = {name: self._opened[name] for name in self.settings}
        down = {name: error for name, error in opened.items() if isinstance(error, AtomicError)}
        return [source for source in opened.values() if not isinstance(source, AtomicError)], down

    def _open(self, names: list[str]) -> None:
        def open_one(name: str) -> None:
            try:
                source = open_source(self.settings[name], offline=self._offline)
                source.connect()
                self._opened[name] = source
            except AtomicError as error:
                self._opened[name] = error

        names = [name for name in names if name not in self._opened]
        remote = [name for name in names if self.settings[name].kind != "folder"]
        for name in names:
            if name not in remote:
                open_one(name)
        if remote:
            with self._progress.task(f"Asking {', '.join(remote)}"):
                in_parallel(open_one, remote, len(remote))

    def _tell_if_stale(self, source: Source) -> None:
        if source.stale and not self._offline:
            self._tell(f"using the cached copy of `{source.name}`: {source.stale}", source.stale.hint)

    def _tell(self, message: str, hint: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._progress.tell(Notice(message, hint))
