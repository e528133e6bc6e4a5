"""Reading a long text on a screen of its own, from its top."""

from prompt_toolkit import ANSI, Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window

_HELP = " ↑↓ scroll · space next page · any other key goes back "


def read(text: str) -> None:
    """`text` is laid out and styled already."""
    lines, top = text.splitlines(), 0

    def height() -> int:
        return max(1, application.output.get_size().rows - 1)

    def scroll(step: int) -> None:
        nonlocal top
        top = max(0, min(top + step, len(lines) - height()))

    keys = KeyBindings()
    keys.add("up")(lambda event: scroll(-1))
    keys.add("down")(lambda event: scroll(1))
    keys.add("pageup")(lambda event: scroll(-height()))
    keys.add("pagedown")(lambda event: scroll(height()))
    keys.add("space")(lambda event: scroll(height()))
    keys.add("c-c")(lambda event: event.app.exit(exception=KeyboardInterrupt))
    for key in (Keys.Any, "left", "enter", "escape"):
        keys.add(key)(lambda event: event.app.exit())
    page = Window(FormattedTextControl(lambda: ANSI("\n".join(lines[top : top + height()]))), always_hide_cursor=True)
    footer = Window(FormattedTextControl(_HELP), height=1, style="reverse")
    application: Application[None] = Application(Layout(HSplit([page, footer])), key_bindings=keys, full_screen=True)
    application.ttimeoutlen = application.timeoutlen = 0.05
    application.run()
