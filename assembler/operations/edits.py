"""What the user has really changed in a tool. Line endings and a formatter's work are not edits."""

from assembler.adapters.formatters import Formatters
from assembler.model.formatting import is_python, looks_reformatted, only_reformatted
from assembler.model.plan import Change
from assembler.model.snapshot import Snapshot
from assembler.model.text import is_binary, plain, saved_like


def edits_of(formatters: Formatters, folder: str, base: Snapshot, mine: Snapshot) -> dict[str, Change]:
    """By path in the package. `before` is the base's file, styled and saved the way that the user's is."""
    edits = {}
    for path, original in base.items():
        file = mine.get(path)
        if file == original:
            continue
        if file:
            styled = _styled_like(formatters, f"{folder}/{path}", plain(original.data), plain(file.data))
            original = original._replace(
                data=file.data if styled == plain(file.data) else saved_like(file.data, styled)
            )
        if file != original:
            edits[path] = Change(original, file)
    return edits


def _styled_like(formatters: Formatters, path: str, base: bytes, mine: bytes) -> bytes:
    if base == mine or is_binary(base) or is_binary(mine):
        return base
    if is_python(path) and only_reformatted(base, mine):
        return mine
    return formatters.restyle(path, mine, base)[0] if looks_reformatted(base, mine) else base
