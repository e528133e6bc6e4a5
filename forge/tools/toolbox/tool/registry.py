"""The registry: holding tools by name, finding them, calling them and telling listeners."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, get_args

from .discovery import find_sources, load_source, source_name
from .entry import TOOL_FAULTS, Entry, make_entry
from .errors import ToolboxError
from .outcome import Outcome, Result, describe_exception, raised_at
from .shape import name_key

logger = logging.getLogger("toolbox")

EventKind = Literal["registered", "removed", "called", "failed"]


@dataclass(frozen=True, slots=True)
class Event:
    """`called` follows every call, and `failed` follows that when the call did not succeed."""

    kind: EventKind
    name: str
    arguments: object = None
    result: Result | None = None
    seconds: float = 0
    exception: BaseException | None = None


class Registry:
    def __init__(self, tools: Iterable[Any] = ()) -> None:
        self._entries: dict[str, Entry] = {}
        self._listeners: dict[EventKind, list[Callable[[Event], object]]] = {kind: [] for kind in get_args(EventKind)}
        self.load_errors: dict[str, ToolboxError] = {}
        self.register_many(tools)

    def __iter__(self) -> Iterator[Entry]:
        return iter(list(self._entries.values()))

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._entries

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self]

    def register(self, tool: Any, **details: Any) -> Entry:
        """Add a tool. `details` sets any field of its `Entry`, such as `name`, `category` or `rate_limit`."""
        return self.register_many([make_entry(tool, **details)])[0]

    def register_many(self, tools: Iterable[Any]) -> list[Entry]:
        """Add all of the tools, or none if one is refused."""
        added: dict[str, Entry] = {}
        for tool in tools:
            entry = tool if isinstance(tool, Entry) else make_entry(tool)
            if entry.name in self or name_key(entry.name) in added:
                raise ToolboxError(
                    f"Two tools are named `{entry.name}`", "Give one another `name=`, or a `title` in its config"
                )
            added[name_key(entry.name)] = entry
        self._entries.update(added)
        for entry in added.values():
            self._emit(Event("registered", entry.name))
        return list(added.values())

    def discover(self, folder: str | Path, config: Mapping[str, Any] | None = None) -> Self:
        """Add the tools in a folder, with `config` by package or file name.

        One that fails to load is logged and kept in `load_errors`, and the others are still added.
        """
        sources = find_sources(Path(folder))
        settings = {name_key(name): values for name, values in (config or {}).items()}
        if unknown := settings.keys() - {source_name(source) for source in sources}:
            known = ", ".join(map(source_name, sources)) or "nothing"
            raise ToolboxError(f"There is config for `{min(unknown)}`, which is not in {folder}", f"It holds {known}")
        for source in sources:
            if error := self.load(source, settings.get(source_name(source))):
                logger.warning("%s", error)
        return self

    def load(self, source: Path, config: Any = None) -> ToolboxError | None:
        """Add the tools of one package or file. A failure is returned, and kept in `load_errors`."""
        name = source_name(source)
        self.load_errors.pop(name, None)
        try:
            entries = load_source(source, config)
            for entry in entries:
                entry.input_json_schema()  # A schema that cannot be shown would later stop the export of all.
            self.register_many(entries)
        except TOOL_FAULTS as error:
            if isinstance(error, ToolboxError):
                cause, hint = error.message, error.hint
            else:
                place = ":".join(map(str, raised_at(error, source) or [source]))
                cause = describe_exception(error, config)
                hint = f"Check the code and config of {place}"
                if isinstance(error, ModuleNotFoundError):
                    hint = f"Add that library to the project and install it, or correct the import in {place}"
            self.load_errors[name] = ToolboxError(f"`{name}` did not load: {cause}", hint)
            self.load_errors[name].__cause__ = error
        return self.load_errors.get(name)

    def remove(self, name: str) -> Entry:
        entry = self._entries.pop(name_key(self.get(name).name))
        self._emit(Event("removed", entry.name))
        return entry

    def clear(self) -> None:
        for name in self.names:
            self.remove(name)

    def get(self, name: str) -> Entry:
        if entry := self._entries.get(name_key(name)):
            return entry
        raise self._no_such_tool(name)

    def by_category(self, category: str) -> list[Entry]:
        return [entry for entry in self if (entry.category or "").casefold() == category.casefold()]

    def by_tag(self, tag: str) -> list[Entry]:
        return [entry for entry in self if tag.casefold() in map(str.casefold, entry.tags)]

    def search(self, query: str) -> list[Entry]:
        """The tools that have every word: first by name, then by category or tag, then by description."""
        ranks = {}
        for entry in self:
            places = [
                text.casefold()
                for text in (entry.name, " ".join([entry.category or "", *entry.tags]), entry.description)
            ]
            found = [[rank for rank, text in enumerate(places) if word in text] for word in query.casefold().split()]
            if all(found):
                ranks[entry] = sum(map(min, found))
        return sorted(ranks, key=ranks.__getitem__)

    def only(self, *tools: str | Entry) -> Self:
        """Some of the tools, with the same listeners and rate limits."""
        subset = type(self)(dict.fromkeys(self.get(tool) if isinstance(tool, str) else tool for tool in tools))
        subset._listeners = self._listeners
        return subset

    def on(self, kind: EventKind, listener: Callable[[Event], object]) -> Callable[[], None]:
        """Listen for one kind of event. Call what this returns to stop."""
        if kind not in self._listeners:
            raise ToolboxError(f"There is no {kind!r} event", f"The events are: {', '.join(self._listeners)}")
        self._listeners[kind].append(listener)
        return lambda: self._listeners[kind].remove(listener)

    def call(self, name: str, arguments: object = None) -> Result:
        """Validate and run. `arguments` is a mapping, its JSON or the input schema's instance. Never raises."""
        return self.outcome(name, arguments).result()

    async def call_async(self, name: str, arguments: object = None) -> Result:
        """`call()`, through the tool's `run_async` if it has one and otherwise in a thread."""
        return (await self.outcome_async(name, arguments)).result()

    def outcome(self, name: str, arguments: object) -> Outcome:
        started = time.perf_counter()
        entry = self._entries.get(name_key(str(name)))
        return self._report(entry or name, arguments, entry.run(arguments) if entry else self._unknown(name), started)

    async def outcome_async(self, name: str, arguments: object) -> Outcome:
        started = time.perf_counter()
        entry = self._entries.get(name_key(str(name)))
        outcome = await entry.run_async(arguments) if entry else self._unknown(name)
        return self._report(entry or name, arguments, outcome, started)

    def _unknown(self, name: str) -> Outcome:
        return Outcome(None, str(self._no_such_tool(name)), "unknown_tool")

    def _no_such_tool(self, name: str) -> ToolboxError:
        return ToolboxError(
            f"No tool is named {str(name)[:100]!r}", f"The tools are: {', '.join(self.names) or 'none'}"
        )

    def _report(self, tool: Entry | str, arguments: object, outcome: Outcome, started: float) -> Outcome:
        kinds: tuple[EventKind, ...] = ("called",) if outcome.error is None else ("called", "failed")
        for kind in kinds:
            if self._listeners[kind]:
                name = tool.name if isinstance(tool, Entry) else tool
                seconds = time.perf_counter() - started
                self._emit(Event(kind, name, arguments, outcome.result(), seconds, outcome.exception))
        return outcome

    def _emit(self, event: Event) -> None:
        for listener in list(self._listeners[event.kind]):
            try:
                listener(event)
            except Exception:
                logger.exception("A listener for %r failed", event.kind)
