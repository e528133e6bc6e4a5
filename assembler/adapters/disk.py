"""Reading and replacing single files."""

import os
import stat
import sys
from collections.abc import Container, Iterator
from pathlib import Path

from assembler.model.snapshot import File

HAS_EXECUTABLE_BIT = os.name != "nt"
_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}


def read_file(path: Path | str) -> File | None:
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(mode):
        return None
    with open(path, "rb", buffering=0) as stream:
        return File(stream.read(), HAS_EXECUTABLE_BIT and bool(mode & stat.S_IXUSR))


def create_file(path: Path | str, file: File, *, like: Path | str | None = None, durable: bool = False) -> None:
    """Write a new file, with the permissions of the one that it is to replace."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags, 0o777 if file.executable else 0o666), "wb") as stream:
        if like and HAS_EXECUTABLE_BIT and os.path.isfile(like):
            mode = stat.S_IMODE(os.stat(like).st_mode)
            if bool(mode & stat.S_IXUSR) != file.executable:
                mode = mode | (mode & 0o444) >> 2 if file.executable else mode & ~0o111
            os.chmod(path, mode)
        stream.write(file.data)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())


def replace_file(path: Path | str, file: File, *, durable: bool = False) -> None:
    """Put a whole file in place in one step. A link at `path` stays, and its target is replaced."""
    target = os.path.realpath(path) if os.path.islink(path) else path
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".~{os.urandom(4).hex()}")
    try:
        create_file(temporary, file, like=target, durable=durable)
        os.replace(temporary, target)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def source_folders(root: Path, skip: Container[str] = (), depth: int = sys.maxsize) -> Iterator[tuple[str, list[str]]]:
    """Each folder of a project's own code with its files. Paths are relative to `root`, and end in a slash."""
    for folder, children, files in os.walk(root):
        relative = folder[len(str(root)) :].replace(os.sep, "/").strip("/")
        if relative in skip or (relative and "pyvenv.cfg" in files) or "conda-meta" in children:
            children.clear()
            continue
        unwanted = _NOT_SOURCE if relative else _NOT_SOURCE | {"build", "dist"}
        children[:] = sorted(name for name in children if name[0] != "." and name not in unwanted)
        if relative.count("/") + 1 >= depth:
            children.clear()
        yield (f"{relative}/" if relative else ""), files
