"""Where a path that a model chose may lead.

It stays under the allowed roots, links resolved. It never reaches `.git`, `.env` files, `.atomic` or `atomic.toml`,
and never writes into a Python environment or a tool's source, or over the name of an installed module. Open the path
that the policy returns, not the one given.
"""

import os
import re
import stat
import sys
import sysconfig
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path, PurePath, PureWindowsPath

from pydantic import Field

from ._base import BaseToolConfig, ToolError

__all__ = ["PathConfig", "PathPolicy", "file_errors", "is_protected"]

_PROTECTED = re.compile(r"\.git|\.atomic|atomic\.toml|\.envrc|\.env([-._~ ].*)?|.*\.env", re.DOTALL)
_ENV_TEMPLATES = {".env.example", ".env.sample", ".env.template"}
_ENVIRONMENT_NAMES = {"site-packages", "dist-packages", "pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_FOLDERS = {"bin", "scripts", "lib", "lib64", "include"}
_TRIED_IMPORTS = {"atomic_agents", "sitecustomize", "usercustomize"}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


class PathConfig(BaseToolConfig):
    """The settings of a tool that takes paths."""

    allowed_roots: list[Path] = Field(
        default_factory=lambda: [Path.cwd()],
        min_length=1,
        description="The folders that paths must stay in; the working directory by default. "
        "A relative path starts from the first.",
    )


class PathPolicy:
    """Turns a model's path into a real one, or raises `ToolError`."""

    def __init__(self, allowed_roots: Sequence[str | Path] | None = None) -> None:
        given = [Path.cwd()] if allowed_roots is None else [Path(root).expanduser() for root in allowed_roots]
        if not given:
            raise ValueError("allowed_roots needs at least one folder")
        self.roots = [Path(os.path.realpath(root)) for root in given]
        self._drives = {root.absolute().drive for root in (*given, *self.roots)}

    def resolve(self, path: str | Path) -> Path:
        """The real place of a path that may be read. It need not exist."""
        text = os.fspath(path)
        if os.name == "nt":
            check_windows_path(text, self._drives)
        given = PurePath(text)
        with file_errors(text):
            start = Path(text).expanduser() if given.parts[:1] == ("~",) else self.roots[0] / given
            try:
                real = Path(os.path.realpath(start))
            except ValueError:
                raise ToolError("invalid_input", f"{text!r} holds a character that no file name can have.") from None
            # realpath() gives up at a loop of links, and leaves the rest of the path unresolved.
            if Path(os.path.realpath(real)) != real:
                raise ToolError("not_allowed", f"{text!r} passes through a link that cannot be resolved.")
            names = self._names_from_root(real)
        if names is None:
            roots = ", ".join(map(str, self.roots))
            raise ToolError("not_allowed", f"{text!r} is outside the allowed folders. Use a path under {roots}.")
        # A link is as protected as its own name, wherever it leads.
        named = Path(os.path.normpath(start))
        if any(map(is_protected, (*names, *(self._names_from_root(named) or [named.name])))):
            raise ToolError(
                "not_allowed",
                f"{text!r} is protected: .git, .env files, .atomic and atomic.toml are always out of reach.",
            )
        return real

    def readable_file(self, path: str | Path) -> Path:
        """An ordinary file that exists and may be read."""
        real = self.resolve(path)
        with file_errors(path):
            _require_ordinary_file(real, path)
        return real

    def writable_file(self, path: str | Path) -> Path:
        """A place where a file may be made or replaced. Its folder need not exist."""
        real = self.resolve(path)
        with file_errors(path):
            if self._in_environment(real):
                raise ToolError("not_allowed", f"{str(path)!r} is in a Python environment. Write somewhere else.")
            if any(map(_is_tool_source, real.parents)):
                raise ToolError("not_allowed", f"{str(path)!r} is in a tool's own source. Write somewhere else.")
            if os.path.lexists(real):
                _require_ordinary_file(real, path)
            elif module := self._module_hidden_by(real):
                raise ToolError("not_allowed", f"{str(path)!r} would run in place of `{module}`. Use another name.")
        return real

    def folder(self, path: str | Path) -> Path:
        """A folder that exists and may be listed."""
        real = self.resolve(path)
        with file_errors(path):
            if not stat.S_ISDIR(real.stat().st_mode):
                raise ToolError("invalid_input", f"{str(path)!r} is not a folder. Give the folder that holds it.")
        return real

    def entries(self, folder: str | Path) -> list[os.DirEntry[str]]:
        """What may be seen in a folder that `folder()` returned, or one found under it, sorted by name."""
        with file_errors(folder), os.scandir(folder) as found:
            return sorted(filter(self._visible, found), key=lambda entry: entry.name)

    def display(self, real: str | Path) -> str:
        """A path as a model should see it and give it back: relative to the first root where it can be."""
        path = Path(real)
        return (path.relative_to(self.roots[0]) if path.is_relative_to(self.roots[0]) else path).as_posix()

    def _visible(self, entry: os.DirEntry[str]) -> bool:
        if is_protected(entry.name):
            return False
        # A Windows junction leads elsewhere as a link does, but passes for a plain folder.
        if entry.is_symlink() or (os.name == "nt" and entry.is_dir()):
            try:
                self.resolve(entry.path)
            except ToolError:
                return False
        return True

    def _names_from_root(self, real: Path) -> tuple[str, ...] | None:
        """The names from the outermost root that holds the path, that root's own included."""
        for folder in (*reversed(real.parents), real):
            if any(_same_place(folder, root) for root in self.roots):
                return real.parts[len(folder.parts) - 1 :]
        return None

    def _module_hidden_by(self, real: Path) -> str | None:
        """A new `json.py` beside the program is imported in place of the real one, without anyone running it."""
        name, _, suffix = _fold(real.name).partition(".")
        folder = real.parent
        if name == "__init__":
            name, folder = _fold(folder.name), folder.parent
        if not f".{suffix}".endswith((".py", ".pyw", ".pyc", ".pyd", ".so")) or not name.isidentifier():
            return None
        importable = [*self.roots, *(Path(os.path.realpath(place)) for place in sys.path)]
        if not any(_same_place(folder, place) for place in importable):
            return None
        if name in sys.stdlib_module_names or name in _TRIED_IMPORTS:
            return name
        installed = PathFinder.find_spec(name, [place for place in sys.path if Path(os.path.realpath(place)) != folder])
        return name if installed and installed.origin else None

    def _in_environment(self, real: Path) -> bool:
        if any(_fold(name) in _ENVIRONMENT_NAMES for name in real.parts):
            return True
        running = [Path(os.path.realpath(sysconfig.get_path(name))) for name in ("stdlib", "scripts")]
        for folder in real.parents:
            if any(_same_place(folder, place) for place in running):
                return True
            if os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta"):
                # After `python -m venv .` the project is the environment, and only part of it is Python's.
                holds_project = any(root.is_relative_to(folder) for root in self.roots)
                if not holds_project or _fold(real.parts[len(folder.parts)]) in _ENVIRONMENT_FOLDERS:
                    return True
        return False


def is_protected(name: str) -> bool:
    """Whether some file system would take this name for one that is out of reach."""
    folded = _fold(name)
    return folded not in _ENV_TEMPLATES and _PROTECTED.fullmatch(folded) is not None


def check_windows_path(text: str, drives: set[str]) -> None:
    """Refuse what Windows acts on as soon as it is looked at: another machine's share, a device or a stream."""
    path = PureWindowsPath(text)
    if path.drive and path.drive.casefold() not in {drive.casefold() for drive in drives}:
        raise ToolError("not_allowed", f"{text!r} is outside the allowed folders. Use a relative path.")
    for name in path.parts[1:] if path.anchor else path.parts:
        if ":" in name or _WINDOWS_DEVICE.fullmatch(name) or (name != ".." and name.endswith((".", " "))):
            raise ToolError("not_allowed", f"{name!r} is not an ordinary file name on Windows. Use another.")


@contextmanager
def file_errors(path: str | Path) -> Iterator[None]:
    """Report what the operating system says about a path as a `ToolError`."""
    try:
        yield
    except FileNotFoundError:
        raise ToolError("not_found", f"{str(path)!r} does not exist. Check its spelling and its folder.") from None
    except PermissionError:
        raise ToolError("not_allowed", f"The system denies access to {str(path)!r}. Check its permissions.") from None
    except OSError as error:
        raise ToolError("invalid_input", f"{str(path)[:300]!r} cannot be used: {error.strerror or error}.") from None


def _fold(name: str) -> str:
    """One spelling for all that name the same file: macOS skips invisible signs, Windows a stream and last dots."""
    if not name.isascii():
        name = "".join(sign for sign in unicodedata.normalize("NFKC", name) if unicodedata.category(sign) != "Cf")
    return name.upper().lower().partition(":")[0].rstrip(". ")


def _same_place(one: Path, other: Path) -> bool:
    """Only the file system knows whether two spellings of a folder are one."""
    if str(one) == str(other):
        return True
    try:
        return _fold(one.name) == _fold(other.name) and os.path.samefile(one, other)
    except OSError:
        return False


def _is_tool_source(folder: Path) -> bool:
    if _same_place(folder, Path(__file__).resolve().parent):
        return True
    manifest = folder / "pyproject.toml"
    if not os.path.isfile(manifest):
        return False
    declares_tool = re.search(rb"(?m)^[ \t]*\[+tool\.atomic[].]", manifest.read_bytes())
    return bool(declares_tool) or os.path.lexists(folder / "tool" / "_base.py")


def _require_ordinary_file(real: Path, given: str | Path) -> None:
    mode = real.stat().st_mode
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket or device"
        raise ToolError("invalid_input", f"{str(given)!r} is {kind}. Give the path of a file.")
