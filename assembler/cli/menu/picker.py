"""Choosing tools: type to filter, tick several, read a README.

questionary's checkbox draws every choice on each key, which lags in a large forge. This draws one screenful, with
prompt_toolkit, on which questionary is built.
"""

from typing import Literal

from prompt_toolkit import Application
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window

from assembler.cli.output import one_line
from assembler.operations.discover import Row
from assembler.operations.search import Searcher

Outcome = Literal["take", "read", "back"]
_HELP = "type to filter · ↑↓ move · space tick · → README · enter {verb} · esc back"
_MOST_ROWS = 24
_OTHER_LINES = 7
ESCAPE_SECONDS = 0.05


class Picker:
    def __init__(self, rows: list[Row], verb: str) -> None:
        self._rows = {(row.listing.source, row.listing.name): row for row in rows}
        self._searcher = Searcher([row.listing for row in rows])
        self._qualify = len({row.listing.source for row in rows}) > 1
        self._verb = verb
        self._query, self._cursor, self._top = "", 0, 0
        self._searched, self._found = "", rows
        self._ticked: dict[str, Row] = {}

    @property
    def current(self) -> Row | None:
        return self._shown[self._cursor] if self._shown else None

    @property
    def chosen(self) -> list[Row]:
        """The ticked tools or, with none ticked, the one under the cursor."""
        return list(self._ticked.values()) or ([self.current] if self.current else [])

    def ask(self) -> Outcome:
        listing = Window(FormattedTextControl(self._draw), always_hide_cursor=True, dont_extend_height=True)
        summary = Window(FormattedTextControl(self._describe), height=2, wrap_lines=True, style="italic")
        self._application: Application[Outcome] = Application(
            Layout(HSplit([listing, summary])), key_bindings=self._keys(), erase_when_done=True
        )
        self._application.ttimeoutlen = ESCAPE_SECONDS
        return self._application.run()

    @property
    def _shown(self) -> list[Row]:
        # Searched when drawn and not on each key, so that quick typing never queues up searches.
        if self._searched != self._query:
            found = self._searcher.search(self._query)
            self._searched, self._found = self._query, [self._rows[tool.source, tool.name] for tool in found]
        return self._found

    @property
    def _height(self) -> int:
        return max(3, min(_MOST_ROWS, len(self._rows), self._application.output.get_size().rows - _OTHER_LINES))

    def _label(self, row: Row) -> str:
        return f"{row.listing.source}/{row.listing.name}" if self._qualify else row.listing.name

    def _draw(self) -> StyleAndTextTuples:
        shown, height = self._shown, self._height
        self._top = max(self._cursor - height + 1, min(self._top, self._cursor))
        page = shown[self._top : self._top + height]
        tally = f"  {len(shown):,} of {len(self._rows):,}" + (f", {len(self._ticked)} ticked" if self._ticked else "")
        parts: StyleAndTextTuples = [
            ("fg:#5f819d", "? "),
            ("bold", f"Tools to {self._verb}: "),
            ("", self._query),
            ("reverse", " "),
        ]
        parts += [("fg:ansibrightblack", f"{tally}\n  {_HELP.format(verb=self._verb)}\n")]
        width = max((len(self._label(row)) for row in page), default=0) + 2
        room = max(10, self._application.output.get_size().columns - width - 16)
        for place, row in enumerate(page, self._top):
            label, is_current = self._label(row), place == self._cursor
            description = one_line(row.listing.description)
            parts += [
                (
                    "fg:ansicyan bold" if is_current else "",
                    f" {'»' if is_current else ' '} {'●' if label in self._ticked else '○'} {label:<{width}}",
                ),
                ("fg:ansigreen", f"{'installed' if row.path else '':<10}"),
                ("", (description if len(description) <= room else description[: room - 1] + "…") + "\n"),
            ]
        return [*parts, ("", "\n" * (height - len(page)))]

    def _describe(self) -> str:
        return one_line(self.current.listing.description) if self.current else "No tool matches."

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        def move(step: int) -> None:
            self._cursor = max(0, min(len(self._shown) - 1, self._cursor + step))

        def filter_by(query: str) -> None:
            self._query, self._cursor = query, 0

        def tick(event: KeyPressEvent) -> None:
            if (row := self.current) and not self._ticked.pop(self._label(row), None):
                self._ticked[self._label(row)] = row
                # The next letters start the search for the next tool.
                if self._query:
                    filter_by("")
                    self._cursor = self._shown.index(row)

        keys.add("up")(lambda event: move(-1))
        keys.add("down")(lambda event: move(1))
        keys.add("pageup")(lambda event: move(-self._height))
        keys.add("pagedown")(lambda event: move(self._height))
        keys.add("backspace")(lambda event: filter_by(self._query[:-1]))
        keys.add("c-u")(lambda event: filter_by(""))
        keys.add(Keys.Any)(lambda event: filter_by(self._query + event.data) if event.data.isprintable() else None)
        keys.add(Keys.BracketedPaste)(lambda event: filter_by(self._query + one_line(event.data)))
        keys.add("space")(tick)
        keys.add("tab")(tick)
        keys.add("right")(lambda event: event.app.exit("read") if self.current else None)
        keys.add("enter")(lambda event: event.app.exit("take") if self.chosen else None)
        keys.add("escape", eager=True)(lambda event: event.app.exit("back"))
        keys.add("c-c")(lambda event: event.app.exit(exception=KeyboardInterrupt))
        return keys
