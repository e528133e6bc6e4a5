"""Tool names, and the `SOURCE/NAME@VERSION` that users type."""

import keyword
import re
from typing import NamedTuple

from assembler.model import limits
from assembler.model.errors import AtomicError

WINDOWS_DEVICES = {"con", "prn", "aux", "nul", "conin$", "conout$"} | {
    port + digit for port in ("com", "lpt") for digit in "123456789¹²³"
}


def normalize(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(".", "_")


def requirement_name(line: str) -> str:
    return normalize(re.split(r"[^\w.-]", line.strip(), maxsplit=1)[0])


def is_module_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def is_tool_name(name: str) -> bool:
    """A tool's name is also a folder and a Python package, on every system."""
    return (
        name.isascii()
        and is_module_name(name)
        and name == name.lower()
        and len(name) <= limits.NAME_LENGTH
        and name not in WINDOWS_DEVICES
    )


def did_you_mean(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name, known, n=3, cutoff=0.7) or [other for other in known if name in other][:3]
    return f"Did you mean {' or '.join(f'`{other}`' for other in nearest)}? " if nearest else ""


class Request(NamedTuple):
    """A tool as asked for. `versions` is a PEP 440 range: empty for the newest, None when none was named."""

    name: str
    source: str | None = None
    versions: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Request":
        qualified, at, version = text.partition("@")
        source, _, name = qualified.rpartition("/")
        if not name.strip():
            raise AtomicError(f"`{text}` names no tool", hint="Write NAME, SOURCE/NAME or NAME@VERSION.")
        return cls(normalize(name), normalize(source) or None, _version_range(version.strip()) if at else None)

    def admits(self, version: str) -> bool:
        from packaging.specifiers import SpecifierSet

        return SpecifierSet(self.versions or "").contains(version, prereleases=True)


def _version_range(text: str) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    if text.lower() == "latest":
        return ""
    if re.fullmatch(r"v?\d+(\.\d+)?", text):
        return f"=={text.removeprefix('v')}.*"
    versions = text if text.startswith(tuple("<>=!~")) else f"=={text}"
    try:
        SpecifierSet(versions)
    except InvalidSpecifier:
        raise AtomicError(
            f"`{text}` is not a version or a range", hint="Write NAME@1.2.0, NAME@1, 'NAME@>=1.2,<2' or NAME@latest."
        ) from None
    return versions
