"""The rules of `atomic check`. Each takes what was read from a package, and yields findings."""

from typing import NamedTuple


class Finding(NamedTuple):
    rule: str
    file: str
    """Relative to the package. Empty for the package as a whole."""
    cause: str
    hint: str
    line: int | None = None
