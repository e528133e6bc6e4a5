"""The two things that we ask of the user's git. Neither needs a repository."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from assembler.adapters.processes import capture
from assembler.adapters.project import upward

_MOST_CONFLICTS = 127


class Merged(NamedTuple):
    data: bytes
    is_clean: bool


def merge_file(mine: bytes, base: bytes, new: bytes, new_label: str) -> Merged | None:
    """None where git is missing or cannot merge this file."""
    git = shutil.which("git")
    if not git:
        return None
    with tempfile.TemporaryDirectory(prefix="atomic-", ignore_cleanup_errors=True) as folder:
        for name, data in (("mine", mine), ("base", base), ("new", new)):
            Path(folder, name).write_bytes(data)
        labels = ("-L", "yours", "-L", "base", "-L", new_label)
        result = capture([git, "merge-file", "-p", *labels, "mine", "base", "new"], cwd=folder)
    return Merged(result.stdout, result.returncode == 0) if 0 <= result.returncode <= _MOST_CONFLICTS else None


def ignored_paths(root: Path, paths: list[str]) -> list[str]:
    """Those of `paths` that git would not commit."""
    if not (paths and root.is_dir() and (upward(root)[-1] / ".git").exists() and (git := shutil.which("git"))):
        return []
    result = capture([git, "check-ignore", "-z", "--stdin"], cwd=root, stdin=b"\0".join(map(os.fsencode, paths)))
    return [os.fsdecode(path) for path in result.stdout.split(b"\0") if path]
