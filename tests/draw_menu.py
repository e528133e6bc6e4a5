"""Draws the README's picture from the real menu: `python -m tests.draw_menu`."""

import itertools
import tempfile
from html import escape

from tests.harness import REPOSITORY, atomic
from tests.terminal import DOWN, ENTER, terminal

COLOURS = {"default": "#e6e8eb", "cyan": "#6cd4e0", "green": "#7ed491", "brightblack": "#8b939e"}
COLUMNS, CELL, LINE = 112, 8.4, 19


def text_of(screen, row):
    cells = ((column, screen.buffer[row][column]) for column in range(COLUMNS))
    for (colour, bold), run in itertools.groupby(cells, lambda cell: (cell[1].fg, cell[1].bold)):
        columns, characters = zip(*run, strict=True)
        if text := "".join(character.data for character in characters).rstrip().replace(" ", "\xa0"):
            yield (
                f'<text x="{16 + columns[0] * CELL:.1f}" y="{8 + row * LINE}" textLength="{len(text) * CELL:.1f}" '
                f'fill="{COLOURS.get(colour, f"#{colour}")}" font-weight="{700 if bold else 400}">{escape(text)}</text>'
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        atomic(folder, "download", "calculator", "--no-deps")
        with terminal(folder, rows=17, columns=COLUMNS) as menu:
            menu.sees("Quit").press(ENTER).sees("type to filter").press(" ", *[DOWN] * 4, " ", DOWN, DOWN)
            menu.sees("2 ticked").sees("» ○ file_parser").read()
            # The first row holds the project's path.
            texts = "\n".join(text for row in range(1, 15) for text in text_of(menu.screen, row))
    width, height = 32 + COLUMNS * CELL, 15 * LINE + 8
    (REPOSITORY / "docs/menu.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" '
        f'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#16181d"/>\n{texts}\n</svg>\n',
        "utf-8",
    )
