"""Lays a table's cells out as a Markdown grid."""

from lxml.html import HtmlElement

from .page import number_attribute

_SPAN_ALLOWANCE = 200_000  # Characters that spans may add to one table, so that a small page cannot give a huge text.


def pipe_table(table: HtmlElement, cells: dict[HtmlElement, str]) -> str:
    rows = [[row.get(column, "") for column in range(max(row) + 1)] for row in _grid(table, cells) if any(row.values())]
    if rows:
        width = max(map(len, rows))
        rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
    outside_any_row = filter(None, cells.values())
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), *outside_any_row])


def _grid(table: HtmlElement, cells: dict[HtmlElement, str]) -> list[dict[int, str]]:
    """Moves the cells into rows. One that spans rows is repeated in each, so that every row can be read alone."""
    row_elements = list(table.iter("tr"))
    grid: list[dict[int, str]] = [{} for _ in row_elements]
    allowance = _SPAN_ALLOWANCE
    for index, row_element in enumerate(row_elements):
        column = 0
        for cell in row_element.iter("td", "th"):
            while column in grid[index]:
                column += 1
            text = cells.pop(cell, "")
            width = number_attribute(cell, "colspan") or 1
            height = min(number_attribute(cell, "rowspan") or 1, len(grid) - index)
            added = (height - 1) * (len(text) + column) + 3 * (width * height - 1)
            if added > allowance:
                width = height = 1
            else:
                allowance -= added
            for row in grid[index : index + height]:
                row.update(dict.fromkeys(range(column, column + width), ""))
                row[column] = text
            column += width
    return grid
