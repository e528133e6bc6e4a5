"""`atomic.toml`, in a project and in the user's settings folder."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from assembler.adapters import bundled
from assembler.adapters.disk import read_file
from assembler.adapters.home import user_folder
from assembler.model.errors import AtomicError
from assembler.model.names import normalize
from assembler.model.snapshot import path_fault
from assembler.model.text import parse_toml

SETTINGS = "atomic.toml"
_KINDS = ("folder", "http", "git")


class SourceSetting(NamedTuple):
    name: str
    kind: str
    location: str
    branch: str
    tools_path: str
    scope: str
    """`bundled`, `project` or `global`."""
    relative_to: Path

    @property
    def folder(self) -> Path:
        return self.relative_to / os.path.expanduser(self.location)


OFFICIAL = SourceSetting(bundled.OFFICIAL, "folder", str(bundled.FORGE), "", "", "bundled", bundled.FORGE)


class Settings:
    def __init__(self, folder: Path, scope: str) -> None:
        self.path = folder / SETTINGS
        self._scope = scope
        file = read_file(self.path)
        self.values: dict[str, Any] = parse_toml(file.data, str(self.path)) if file else {}

    @property
    def tools_dir(self) -> str | None:
        folder = self.values.get("tools-dir")
        if not isinstance(folder, str | None):
            raise AtomicError(f"`tools-dir` in {self.path} must be text", hint='Write `tools-dir = "tools"`.')
        return folder

    @property
    def sources(self) -> dict[str, SourceSetting]:
        tables = self.values.get("sources", {})
        if not isinstance(tables, dict) or not all(map(_is_source_table, tables.values())):
            raise AtomicError(
                f"`sources` in {self.path} is not valid",
                hint='Each source is a table `[sources.NAME]` with `location = "..."`, and perhaps a `kind`, '
                "`branch` and `tools-path`.",
            )
        sources = [source_setting(name, fields, self._scope, self.path.parent) for name, fields in tables.items()]
        return {source.name: source for source in sources}


def user_settings() -> Settings:
    return Settings(user_folder("config"), "global")


def source_setting(name: str, fields: dict[str, str], scope: str, relative_to: Path) -> SourceSetting:
    """A checked source. No error repeats the location, which may hold a secret."""
    name, location, branch = normalize(name), fields["location"].strip(), fields.get("branch", "")
    tools_path = fields.get("tools-path", "").replace("\\", "/").removeprefix("./").strip("/")
    kind = fields.get("kind", "").lower() or _kind_of(location, branch, tools_path)
    if not re.fullmatch(r"[a-z0-9_]{1,64}", name) or name == bundled.OFFICIAL:
        raise AtomicError(
            f"`{name}` cannot be the name of a source", hint="Choose another, of letters, digits and `_`."
        )
    if re.match(r"(git\+)?https?://([^/]*@|.*[?#])|[\w+]+://[^/@]*:[^/@]*@", location, re.I):
        raise AtomicError(
            f"the address of source `{name}` holds credentials or a query",
            hint="Give the plain address. Put a token in ATOMIC_TOKEN_<host>, .netrc or git's credential helper.",
        )
    if kind not in _KINDS:
        raise AtomicError(f"source `{name}` has the unknown kind `{kind}`", hint=f"Use one of: {', '.join(_KINDS)}.")
    if not location or not location.isprintable() or location.removeprefix("git+").startswith(("-", "ext::", "fd::")):
        raise AtomicError(f"source `{name}` has no usable location", hint="Give a folder, a URL or a git address.")
    if branch and not re.fullmatch(r"\w[^\s:~^?*\[\\]*", branch):
        raise AtomicError(f"`{branch}` is not a branch's name", hint="Give a branch, a tag or a full commit hash.")
    if tools_path not in ("", ".") and path_fault(tools_path):
        raise AtomicError(f"`{tools_path}` is not a path inside the source", hint="Give one such as `forge/tools`.")
    return SourceSetting(name, kind, location, branch, "" if tools_path == "." else tools_path, scope, relative_to)


def _is_source_table(fields: object) -> bool:
    known = {"location", "kind", "branch", "tools-path"}
    return (
        isinstance(fields, dict)
        and {"location"} <= fields.keys() <= known
        and all(isinstance(value, str) for value in fields.values())
    )


def _kind_of(location: str, branch: str, tools_path: str) -> str:
    if branch or location.rstrip("/").endswith(".git"):
        return "git"
    if re.match("https?://", location, re.I):
        return "git" if tools_path else "http"
    # Any other URL, or git's `user@host:path`. One letter before the colon is a Windows drive.
    return "git" if re.match(r"[^/\\]{2,}:", location) else "folder"
